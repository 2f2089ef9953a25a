use super::*;
use crate::support::nodes::{code, set};

fn is_plain(node: Value) -> bool {
    let is_plain = policy::is_plain(&serde_json::from_value(node.clone()).unwrap());
    let found = kinds_under(&Context::new(&PolicySettings::default()), node);
    assert_eq!(is_plain, !found.contains(&Kind::Code));
    is_plain
}

fn all_items(source: &str) -> Value {
    code("Step", "runOnceForAllItems", source)
}

#[test]
fn work_on_data_is_plain() {
    for source in [
        "$json.body.name.trim().toTitleCase()",
        "$('Start').all().map(({json}) => json['unit price'] * 2).sum()",
        "$json.list[$json.list.length - 1].id + $json.list[$itemIndex].id",
        "$json.list[Math.floor(Math.random() * 3)].trim()",
        "{fr: 'Salut', it: 'Ciao'}[$json.locale] ?? 'Hi'",
        "$json.prices?.[$json.currency]",
        "Object.keys($json).filter(Boolean).join()",
        "$jmespath($json, 'people[*].name')",
        "new Date($now.minus({days: 1}).toISO()).getTime()",
        "$item(0).$node['Start'].json.id",
    ] {
        assert!(is_plain(set("Step", &format!("={{{{ {source} }}}}"))), "{source}");
    }
    for source in [
        "const n = {}; for (const {json} of items) n[json.k] = (n[json.k] || 0) + 1; return [n]",
        "for (let i = 0; i < items.length; i += 2) items[i].json.next = items[i + 1]; return items",
        "for (item of items) { if (!item.json.id) throw new Error('no id') } return items",
        "console.log(1); return [{text: Buffer.from($json.data, 'base64').toString()}]",
    ] {
        assert!(is_plain(all_items(source)), "{source}");
    }
    assert!(is_plain(set("Step", "Write {{ $env.NAME }} to use a variable")));
    assert!(is_plain(node(
        "Step",
        "sort",
        json!({"type": "code", "code": "return a.json.n - b.json.n"})
    )));
}

#[test]
fn the_environment_modules_and_the_network_are_not() {
    for source in [
        "$env.HOME",
        "$secrets.vault.key",
        "$vars.key",
        "process.version",
        "require('fs')",
        r"\u0072equire('fs')",
        "import('fs')",
        "this.helpers",
        "helpers.httpRequest({})",
        "fetch('https://shop.example')",
        "globalThis",
        "eval('1')",
        "new Function('')",
        "$evaluateExpression($json.text)",
        "$item(0).$env",
        "$json.unheardOf()",
        "Buffer.allocUnsafe(9)",
        "Buffer.from('a').buffer",
    ] {
        assert!(!is_plain(set("Step", &format!("=a {{{{ 1 }}}} {{{{ {source} }}}}"))), "{source}");
        assert!(!is_plain(all_items(&format!("return {source}"))), "{source}");
    }
}

#[test]
fn no_way_of_naming_a_property_reaches_a_constructor() {
    for source in [
        "return ''.constructor",
        "return ''?.['constructor']",
        r"return ''[`\x63onstructor`]",
        "return ''['con' + 'structor']",
        "return ''[['constructor']]",
        "return ''[$json.key]",
        "return ''[$json.length]",
        "return items.map(it => ''[it.json.key])",
        "return 1 + ''[$json.key].name",
        "''[$json.key]()",
        "const f = ''[$json.key] || 0",
        "const f = ([][$json.key] ??= 0)",
        "const {constructor} = ''",
        "const {[$json.key]: f} = ''",
        "let f; ({constructor: f} = '')",
        "({constructor} = '')",
        "return ({get a() { return ''[$json.key] }}).a",
        "(({'constructor': f}) => f)('')",
        "[].__proto__.x = 1",
        "with ('') { return 1 }",
        "for (let i = 0; ; ) { i = $json.key; return ''[i] }",
        "for (let i = 0; ; i += $json.key) return ''[i]",
        "for (let i = 0; ; ) { [i] = $json.keys; return ''[i] }",
        "for (let i = 0; ; ) { ({i} = $json); return ''[i] }",
        "for (let i = 0; ; ) return (i => ''[i])($json.key)",
        "for (let i = $json.key; ; ) return ''[i]",
        "for (let i = 0; ; ) { for (let j = i; ; ) { if (j) return ''[j]; break } i = $json.key }",
        "const Math = {floor: () => $json.key}; return ''[Math.floor()]",
        "Number = () => $json.key; return ''[Number()]",
        "Math.floor = () => $json.key; return ''[Math.floor()]",
        "return Object.getPrototypeOf('')",
        "const o = Object; return o",
        "return Reflect.get('', $json.key)",
        "Error[$json.key] = () => 1",
        "return $jmespath({}, 'constructor')",
        r#"return $jmespath({}, '"\uD800" || constructor')"#,
        "return $jmespath({}, $json.key)",
        "return [{}].map($jmespath)",
        "return (function (a = require) { var require; return a })()",
        "if (false) require = 1; return require",
        "let a = 1; a <!--a + `\n require //`",
        "}); (function () {",
    ] {
        assert!(!is_plain(all_items(source)), "{source}");
    }
}

#[test]
fn code_is_found_wherever_n8n_runs_it() {
    let (script, template) = ("return require('fs')", "a {{ $env.HOME }}");
    for (name, parameters) in [
        ("function", json!({"functionCode": script})),
        ("functionItem", json!({"functionCode": script})),
        ("aiTransform", json!({"jsCode": script})),
        ("toolCode", json!({"jsCode": script})),
        ("toolCode", json!({"language": "python"})),
        ("code", json!({"language": "pythonNative"})),
        ("sort", json!({"type": "code", "code": script})),
        ("sort", json!({"type": "code", "code": "={{ $json.code }}"})),
        ("itemLists", json!({"code": script})),
        ("merge", json!({"mode": "combineBySql"})),
        ("html", json!({"html": template})),
        ("html", json!({"html": r"\{{ $env.HOME }}"})),
        ("postgresTool", json!({"query": template})),
        ("form", json!({"formFields": {"values": [{"html": template}]}})),
        ("slack", json!({"channelId": {"__rl": true, "mode": "id", "value": "={{ $env.HOME"}})),
    ] {
        assert!(!is_plain(node("Step", name, parameters)), "{name}");
    }
    let langchain = with(all_items(""), "type", "@n8n/n8n-nodes-langchain.code");
    assert!(!is_plain(langchain));
}
