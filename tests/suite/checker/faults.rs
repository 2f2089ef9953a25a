//! Ways to break a workflow. Where one is planted does not depend on what the checker can see.

mod bed;

pub use bed::Bed;

use bed::{Site, misspell};
use flowright::catalog::Kind;
use serde_json::{Value, json};

/// A name, and a function that gives `None` if the workflow has no place for the fault.
pub type Fault = (&'static str, fn(&mut Bed) -> Option<()>);

/// After these, the workflow is wrong whatever its author meant.
pub const CERTAIN: &[Fault] = &[
    ("misspelt type", |bed| {
        bed.edit_node(any, |it| it["type"] = json!(misspell(text(&it["type"]))))
    }),
    ("type without its package", |bed| {
        bed.edit_node(any, |it| it["type"] = json!(text(&it["type"]).rsplit('.').next()))
    }),
    ("version 99", |bed| bed.edit_node(any, |it| it["typeVersion"] = json!(99))),
    ("no version", |bed| bed.edit_node(any, |it| remove(it, "typeVersion"))),
    ("no position", |bed| bed.edit_node(any, |it| remove(it, "position"))),
    ("invalid onError", |bed| bed.edit_node(any, |it| it["onError"] = json!("continue"))),
    ("duplicate node", |bed| {
        let copy = bed.node(any)?.clone();
        bed.workflow["nodes"].as_array_mut().map(|nodes| nodes.push(copy))
    }),
    ("node renamed alone", |bed| {
        let name = bed.target(any_kind)?["node"].clone();
        bed.edit_node(|it| it["name"] == name, |it| it["name"] = json!("Renamed"))
    }),
    ("edge to a missing node", |bed| bed.target(any_kind).map(|it| it["node"] = json!("Ghost"))),
    ("input that does not exist", |bed| bed.target(any_kind).map(|it| it["index"] = json!(11))),
    ("output that does not exist", |bed| {
        bed.outputs(is_main)?.as_array_mut().map(|all| drop(all.splice(..0, vec![json!([]); 30])))
    }),
    ("flat connection list", |bed| bed.outputs(any_kind).map(|all| *all = all[0].take())),
    ("sub-node connected as main", |bed| bed.rekind(|kind| !is_main(kind), "main")),
    ("items connected as a tool", |bed| bed.rekind(is_main, "ai_tool")),
    ("model detached", |bed| {
        bed.outputs(|kind| kind == "ai_languageModel").map(|it| *it = json!([]))
    }),
    ("error output without onError", |bed| {
        let connections = bed.workflow["connections"].clone();
        let uses_it = |it: &Value| {
            it["onError"] == "continueErrorOutput"
                && connections[text(&it["name"])]["main"][1][0].is_object()
                && !["if", "switch"].iter().any(|kind| is_type(it, kind))
        };
        bed.edit_node(uses_it, |it| remove(it, "onError"))
    }),
    ("loop outputs swapped", |bed| {
        let is_loop = |it: &Value| is_type(it, "splitInBatches") && it["typeVersion"] == 3;
        let name = text(&bed.node(is_loop)?["name"]).to_owned();
        bed.workflow["connections"].get_mut(name)?["main"].as_array_mut().map(|all| all.reverse())
    }),
    ("misspelt parameter", |bed| bed.rename(|site| site.depth == 1)),
    ("misspelt nested key", |bed| bed.rename(|site| site.depth > 1 && site.property.is_some())),
    ("invented parameter", |bed| {
        bed.edit_node(any, |it| it["parameters"]["turboLevel"] = json!("high"))
    }),
    ("invented option", |bed| {
        bed.value(|site| site.is(Kind::Collection) && site.value.is_object())
            .map(|it| it["turboLevel"] = json!(3))
    }),
    ("option moved to the top", |bed| {
        let is_set =
            |it: &Value| it["parameters"]["options"].as_object().is_some_and(|it| !it.is_empty());
        let parameters = &mut bed.node(is_set)?["parameters"];
        let options = std::mem::replace(&mut parameters["options"], json!({}));
        parameters.as_object_mut()?.extend(options.as_object()?.clone());
        Some(())
    }),
    ("invalid choice", |bed| {
        let is_closed = |site: &Site| {
            site.is(Kind::Options) && site.property.is_some_and(|it| !it.loads_options)
        };
        bed.value(is_closed).map(|it| *it = json!("somethingElse"))
    }),
    ("text for a number", |bed| {
        bed.value(|site| site.is(Kind::Number)).map(|it| *it = json!("many"))
    }),
    ("text for a switch", |bed| {
        bed.value(|site| site.is(Kind::Boolean)).map(|it| *it = json!("yes"))
    }),
    ("object for text", |bed| {
        bed.value(|site| site.is(Kind::String)).map(|it| *it = json!({"a": 1}))
    }),
    ("text for a collection", |bed| {
        bed.value(|site| site.is(Kind::Collection)).map(|it| *it = json!("on"))
    }),
    ("one entry for a list", |bed| {
        bed.value(|site| site.key != "schema" && site.value[0].is_object())
            .map(|it| *it = it[0].take())
    }),
    ("list without its wrapper", |bed| {
        let inner =
            |value: &Value| value.as_object()?.values().find(|it| it[0].is_object()).cloned();
        let wrapper = bed.value(|site| site.property.is_some() && inner(site.value).is_some())?;
        inner(wrapper).map(|list| *wrapper = list)
    }),
    ("required value emptied", |bed| {
        let is_required =
            |site: &Site| site.depth == 1 && site.property.is_some_and(|it| it.required);
        bed.value(|site| is_required(site) && site.value.is_string()).map(|it| *it = json!(""))
    }),
    ("locator emptied", |bed| bed.value(is_locator).map(|it| it["value"] = json!(""))),
    ("locator as bare text", |bed| bed.value(is_locator).map(|it| *it = it["value"].take())),
    ("invalid locator mode", |bed| bed.value(is_locator).map(|it| it["mode"] = json!("lookup"))),
    ("no mapping mode", |bed| {
        bed.value(|site| site.value["mappingMode"].is_string()).map(|it| remove(it, "mappingMode"))
    }),
    ("invalid operator", |bed| {
        bed.value(|site| site.key == "operator" && site.value.is_object())
            .map(|it| it["operation"] = json!("greaterThan"))
    }),
    ("assignment without a type", |bed| {
        bed.value(|site| site.key == "assignments" && site.value[0].is_object())
            .map(|it| remove(&mut it[0], "type"))
    }),
    ("send switch removed", |bed| {
        bed.edit_node(
            |it| it["parameters"]["sendBody"] == true,
            |it| remove(&mut it["parameters"], "sendBody"),
        )
    }),
    ("shape of a newer version", |bed| {
        let is_reshaped = |it: &Value| {
            ["if", "set", "switch", "httpRequest"].iter().any(|kind| is_type(it, kind))
                && it["typeVersion"].as_f64() > Some(2.0)
        };
        bed.edit_node(is_reshaped, |it| it["typeVersion"] = json!(1))
    }),
    ("credential of another service", |bed| {
        let has_one = |it: &Value| it["credentials"].as_object().is_some_and(|all| !all.is_empty());
        bed.edit_node(has_one, |it| {
            it["credentials"] = json!({"zulipApi": {"id": "1", "name": "Z"}})
        })
    }),
    ("response mode flipped", |bed| {
        let parameters = &mut bed.node(|it| is_type(it, "webhook"))?["parameters"];
        let responds = parameters["responseMode"] == "responseNode";
        parameters["responseMode"] = json!(if responds { "onReceived" } else { "responseNode" });
        Some(())
    }),
    ("invalid cron", |bed| {
        schedule(bed, json!({"field": "cronExpression", "expression": "0 25 * * *"}))
    }),
    ("interval out of range", |bed| {
        schedule(bed, json!({"field": "minutes", "minutesInterval": 90}))
    }),
    ("misspelt time zone", |bed| {
        bed.workflow["settings"]["timezone"] = json!("Europe/Berlinn");
        Some(())
    }),
    ("no = before an expression", |bed| bed.replace_in_expression("=", "")),
    ("one closing brace", |bed| bed.replace_in_expression("}}", "}")),
    ("no closing braces", |bed| bed.replace_in_expression("}}", "")),
    ("one opening brace", |bed| bed.replace_in_expression("{{", "{")),
    ("expression syntax", |bed| bed.replace_in_expression("}}", "+ ( }}")),
    ("misspelt variable", |bed| bed.replace_in_expression("$json", "$jsn")),
    ("field without $json", |bed| bed.replace_in_expression("$json.", "")),
    ("reference to a missing node", |bed| bed.replace_in_expression("$('", "$('Old ")),
    ("item without json", |bed| bed.replace_in_expression(".item.json.", ".item.")),
    ("unknown method", |bed| bed.replace_in_expression("}}", ".toShoutCase() }}")),
    ("code syntax", |bed| edit_code(bed, |code| format!("{code}\nif (x {{"))),
    ("unknown variable in code", |bed| {
        edit_code(bed, |code| format!("const n = rows.lenght + tally;\n{code}"))
    }),
    ("code without return", |bed| edit_code(bed, |code| code.replace("return ", "void "))),
    ("constant reassigned", |bed| edit_code(bed, |code| format!("const n0 = 0; n0 = 1;\n{code}"))),
    ("misspelt method in code", |bed| edit_code(bed, |code| code.replacen(".map(", ".mpa(", 1))),
    ("method of the wrong kind of date", |bed| bed.replace_in_expression("$now", "$now.getTime()")),
    ("invented node setting", |bed| bed.edit_node(any, |it| it["retries"] = json!(3))),
    ("tool detached", |bed| bed.outputs(|kind| kind == "ai_tool").map(|it| *it = json!([]))),
    ("URL without a host", |bed| {
        bed.edit_node(
            |it| is_type(it, "httpRequest"),
            |it| it["parameters"]["url"] = json!("https://"),
        )
    }),
    ("misspelt column", |bed| {
        let is_mapped = |site: &Site| site.value["mappingMode"] == "defineBelow";
        let row = bed.value(is_mapped)?["value"].as_object_mut()?;
        let name = row.keys().next()?.clone();
        let value = row.shift_remove(&name)?;
        row.insert(misspell(&name), value);
        Some(())
    }),
];

/// What these leave is often something that an author could mean, so many must pass.
pub const AMBIGUOUS: &[Fault] = &[
    ("edge removed", |bed| {
        let outputs = bed.outputs(is_main)?.as_array_mut()?;
        outputs.iter_mut().find_map(|targets| targets.as_array_mut()?.pop()).map(drop)
    }),
    ("edge back to the node before", |bed| {
        let name = bed.node(|it| it["type"] == "n8n-nodes-base.set")?["name"].clone();
        let connections = &mut bed.workflow["connections"];
        let next = text(&connections[text(&name)]["main"][0].get(0)?["node"]).to_owned();
        connections[next]["main"] = json!([[{"node": name, "type": "main", "index": 0}]]);
        Some(())
    }),
    ("memory detached", |bed| bed.outputs(|kind| kind == "ai_memory").map(|it| *it = json!([]))),
    ("edge redirected", |bed| {
        let other = bed.node(any)?["name"].clone();
        bed.target(is_main).map(|it| it["node"] = other)
    }),
    ("reference to another node", |bed| {
        let other = text(&bed.node(any)?["name"]).to_owned();
        bed.replace_in_expression("$json", &format!("$({other:?}).item.json"))
    }),
    ("misspelt field", |bed| bed.replace_in_expression("$json.", "$json.x")),
    ("parameter removed", |bed| {
        bed.value(|site| site.depth == 1 && !site.is(Kind::Collection))?;
        bed.take_chosen().map(drop)
    }),
    ("number for text", |bed| bed.value(|site| site.is(Kind::String)).map(|it| *it = json!(12345))),
    ("code mode flipped", |bed| {
        let parameters = &mut bed
            .node(|it| it["parameters"]["jsCode"].is_string() && is_type(it, "code"))?["parameters"];
        let for_each = parameters["mode"] == "runOnceForEachItem";
        parameters["mode"] =
            json!(if for_each { "runOnceForAllItems" } else { "runOnceForEachItem" });
        Some(())
    }),
];

fn schedule(bed: &mut Bed, rule: Value) -> Option<()> {
    let node = bed.node(|it| is_type(it, "scheduleTrigger"))?;
    node["parameters"]["rule"] = json!({ "interval": [rule] });
    Some(())
}

fn edit_code(bed: &mut Bed, edit: fn(&str) -> String) -> Option<()> {
    let is_code = |site: &Site| site.depth == 1 && matches!(site.key, "jsCode" | "functionCode");
    bed.value(is_code).map(|code| *code = json!(edit(text(code))))
}

fn is_locator(site: &Site) -> bool {
    site.depth == 1 && site.value["__rl"] == true
}

fn is_type(node: &Value, short_type: &str) -> bool {
    node["type"] == format!("n8n-nodes-base.{short_type}")
}

fn is_main(kind: &str) -> bool {
    kind == "main"
}

fn any(_node: &Value) -> bool {
    true
}

fn any_kind(_kind: &str) -> bool {
    true
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().shift_remove(key);
}
