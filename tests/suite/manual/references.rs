//! Each reference lists all that the code has, and nothing else.

use super::{Page, files, matches, read, rows, section};
use flowright::Settings;
use flowright::config::variable_for;
use flowright::message::COMMANDS;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const CODE_SPAN: &str = "`([^`]+)`";

/// The program's source, without its unit tests.
fn sources() -> Vec<Page> {
    let is_test = |it: &Page| it.path.ends_with("tests.rs") || it.path.ends_with("measure.rs");
    let mut all = files("src", "rs");
    all.retain(|it| !is_test(it));
    for Page { text, .. } in &mut all {
        text.truncate(text.find("#[cfg(test)]\nmod tests {").unwrap_or(text.len()));
    }
    all
}

#[track_caller]
fn assert_same(listed: &BTreeSet<String>, real: &BTreeSet<String>) {
    let [stale, missing] = [listed - real, real - listed];
    assert!(listed == real, "only in the manual: {stale:?}; only in the code: {missing:?}");
}

#[test]
fn settings_with_their_variables_and_defaults() {
    let mut defaults = BTreeMap::new();
    for (name, value) in json!(Settings::default()).as_object().unwrap() {
        match value.as_object() {
            Some(all) => {
                defaults.extend(all.iter().map(|(k, v)| (format!("{name}.{k}"), v.clone())))
            }
            None => defaults.extend([(name.clone(), value.clone())]),
        }
    }
    let manual = read("docs/settings.md");
    let (mut settings, mut variables) = (BTreeSet::new(), BTreeSet::new());
    for row in rows(&manual) {
        let (own, default) = match row[..] {
            [_, own, default, _] => (matches(CODE_SPAN, own), default),
            _ => (BTreeSet::new(), row[1]),
        };
        for key in matches(CODE_SPAN, row[0]) {
            assert!(variable_for(&key).is_none_or(|it| own.contains(it)), "{key}'s variable");
            let stated = default.trim_matches('`');
            match defaults.get(&key) {
                Some(it @ (Value::Number(_) | Value::Bool(_))) => {
                    assert_eq!(stated, it.to_string(), "{key}")
                }
                Some(Value::String(it)) if key != "data_dir" => assert_eq!(stated, it, "{key}"),
                _ => {}
            }
            settings.insert(key);
        }
        variables.extend(own);
    }
    assert_same(&settings, &defaults.into_keys().collect());

    let mut real = matches(r#"\("([A-Z0-9_]+)", ""#, &read("src/config/load.rs"));
    real.extend(sources().iter().flat_map(|it| matches(r#"env::var(?:_os)?\("(\w+)""#, &it.text)));
    assert_same(&variables, &real);
}

#[cfg(all(feature = "mcp", feature = "web"))]
#[test]
fn subcommands_and_their_flags() {
    fn usages(command: &clap::Command, words: &str) -> BTreeSet<String> {
        let flags = command.get_arguments().filter_map(|it| it.get_long());
        let mut all: BTreeSet<_> = flags.map(|flag| format!("{words}--{flag}")).collect();
        all.extend((!command.has_subcommands()).then(|| words.to_owned()));
        all.extend(command.get_subcommands().flat_map(|it| usages(it, &format!("{words}{it} "))));
        all
    }
    let real = usages(&<flowright::cli::Cli as clap::CommandFactory>::command(), "");
    let usages_in = |command: &str, flags: &str| {
        let is_name = |word: &&str| word.chars().all(|it| it.is_ascii_lowercase());
        let words: String =
            command.split(' ').take_while(is_name).flat_map(|it| [it, " "]).collect();
        let flags = matches("(--[a-z-]+)", flags).into_iter().map(|flag| format!("{words}{flag}"));
        let flags: Vec<_> = flags.collect();
        flags.into_iter().chain([words])
    };
    let manual = section("docs/commands.md", "The command line");
    let mut listed = matches("Every command takes `(--[a-z]+)", &manual);
    listed.extend(rows(&manual).flat_map(|row| usages_in(row[0].trim_matches('`'), row[1])));
    assert_same(&listed, &real);

    for page in super::pages() {
        for mention in matches("`flowright ([a-z][^`]*)`", &page.prose()) {
            let is_real = |usage: String| real.contains(&usage) || usage.ends_with("--config");
            assert!(usages_in(&mention, &mention).all(is_real), "{:?}: {mention}", page.path);
        }
    }
}

#[test]
fn chat_commands() {
    for (heading, admins_only) in [("In a chat", false), ("In a chat, for admins", true)] {
        let own = COMMANDS.iter().filter(|it| it.admins_only == admins_only);
        let manual = section("docs/commands.md", heading);
        let listed = rows(&manual).flat_map(|row| matches("`/([a-z]+)", row[0])).collect();
        assert_same(&listed, &own.map(|it| it.name.to_owned()).collect());
    }
    let in_terminal = matches(r#"name == "(\w+)""#, &read("src/adapters/terminal.rs"));
    assert_same(
        &matches("`/([a-z]+)", &section("docs/commands.md", "In the terminal")),
        &in_terminal,
    );

    for guide in ["docs/chat.md", "docs/admin.md", "docs/teams.md", "docs/upkeep.md"] {
        for name in matches("`/([a-z]+)", &read(guide)) {
            assert!(COMMANDS.iter().any(|it| it.name == name), "{guide}: /{name}");
        }
    }
}

#[test]
fn diagnostic_codes() {
    const MAKERS: &str = r"Diagnostic::(?:error|warning|note|question)\(\s*";
    let (sources, mut real) = (sources(), BTreeSet::new());
    let all: String = sources.iter().map(|it| it.text.as_str()).collect();
    real.extend(matches(&format!(r#"(?:{MAKERS}|\.failed\()"([a-z0-9-]+)""#), &all));
    for constant in matches(&format!("{MAKERS}([A-Z_]+),"), &all) {
        real.extend(matches(&format!(r#"const {constant}: &str = "([a-z-]+)""#), &all));
    }
    // The checker's rules hand their codes around, and have few other such words.
    let is_rule = |it: &&Page| it.path.to_string_lossy().starts_with("src/workflow/check");
    for rule in sources.iter().filter(is_rule) {
        real.extend(matches(r#""([a-z]+(?:-[a-z]+)+)""#, &rule.text));
    }
    real.remove("string-alphanumeric");
    assert_same(&matches(r"(?m)^\| `([^`]+)`", &read("docs/diagnostics.md")), &real);
}

#[test]
fn mcp_tools_and_their_arguments() {
    let tools: Vec<Value> = serde_json::from_str(&read("src/adapters/mcp/tools.json")).unwrap();
    let (mut listed, mut real) = (BTreeSet::new(), BTreeSet::new());
    for tool in tools {
        let arguments = tool["inputSchema"]["properties"].as_object().unwrap().keys();
        real.extend(arguments.map(|it| format!("{} {it}", tool["name"].as_str().unwrap())));
    }
    for row in rows(&section("docs/mcp.md", "Tools")) {
        for tool in matches(CODE_SPAN, row[0]) {
            listed.extend(matches(CODE_SPAN, row[1]).iter().map(|it| format!("{tool} {it}")));
        }
    }
    assert_same(&listed, &real);
}

#[test]
fn modules_import_only_from_their_own_layer_and_those_below() {
    let manual = section("docs/architecture.md", "Layers");
    let mut layers = BTreeMap::new();
    for (layer, row) in rows(&manual).enumerate() {
        layers.extend(matches(CODE_SPAN, row[0]).into_iter().map(|module| (module, layer)));
    }
    let modules = matches(r"(?m)^(?:pub )?mod (\w+);", &read("src/lib.rs"));
    assert_same(&layers.keys().cloned().collect(), &modules);

    let mut upward = BTreeSet::new();
    for Page { path, text } in sources() {
        let module = path.iter().nth(1).unwrap().to_string_lossy().replace(".rs", "");
        let Some(own) = layers.get(&module) else { continue };
        let imports = matches(r"crate::(\w+|\{[^}]*)", &text);
        for used in imports.iter().flat_map(|it| matches(r"(\w+)", it)) {
            if layers.get(&used).is_some_and(|layer| layer < own) {
                upward.insert(format!("{module} uses {used}"));
            }
        }
    }
    assert_eq!(Vec::from_iter(upward), ["policy uses config"]);
}
