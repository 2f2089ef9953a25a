//! What the manual shows is what happens.

use super::{matches, pages, read};
use crate::conversation::bot::{scripted_model, verdict};
use crate::setup::help::arguments;
use crate::support::{Sandbox, eventually, http, required};
use flowright::{Catalog, Diagnostic, Settings, check, compile, eval};
use regex::Regex;
use serde_json::{Value, json};

/// Each fenced block in one of these languages, with its page.
fn blocks(languages: &[&str]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for page in pages() {
        let own = page.blocks().filter(|(language, _)| languages.contains(language));
        found.extend(own.map(|(_, text)| (page.path.display().to_string(), text.to_owned())));
    }
    assert!(!found.is_empty());
    found
}

/// What follows `$ command` on a page, to the end of its block.
fn shown_for(page: &str, command: &str) -> String {
    let text = read(page);
    let (_, rest) = text.split_once(&format!("$ {command}\n")).unwrap();
    rest.split("```").next().unwrap().to_owned()
}

#[tokio::test]
async fn the_readmes_conversation_is_real() {
    let model = scripted_model().await;
    let answer = |shipping: Value| json!({ "json": { "shipping": shipping } });
    model.say(json!({ "name": "Shipping quote", "steps": [
        { "name": "New order", "op": "webhook", "args": { "method": "POST" } },
        { "name": "Large order", "op": "if", "args": { "when": "total >= 50" } },
        { "name": "Free", "op": "respond", "args": answer(json!(0)) },
        { "name": "Charged", "op": "respond", "args": answer(json!(4.9)), "after": "Large order.false" },
    ]}));
    model.say(verdict("edit", 1, ""));
    model.say(json!({ "edits": [{ "do": "set", "step": "Large order", "args": { "when": "total >= 75" } }] }));

    let shown = shown_for("README.md", "flowright chat");
    let typed = shown.lines().filter_map(|line| Some(line.strip_prefix("> ")?.to_owned() + "\n"));
    let sandbox = Sandbox::new().with_n8n().with_model(&model);
    let ran = sandbox.run_with_input(&["chat"], &typed.collect::<String>()).await;
    let said = ran.stdout.replace(&required("FLOWRIGHT_TEST_N8N_URL"), "http://127.0.0.1:5678");
    let random = Regex::new(r"(/webhook/|/workflow/)[\w-]+").unwrap();
    let [expected, actual] = [&shown, &said].map(|it| random.replace_all(it.trim(), "$1"));
    assert!(expected == actual, "the README should show:\n{said}{}", ran.stderr);

    let address = matches(r"Its address: (\S+)", &ran.stdout).pop_first().unwrap();
    eventually("an order of 60 to be charged", async || {
        let reply = http().post(&address).json(&json!({ "total": 60 })).send().await.ok()?;
        (reply.json::<Value>().await.ok()? == json!({ "shipping": 4.9 })).then_some(())
    })
    .await;
}

#[tokio::test]
async fn the_search_example_is_real() {
    let command = "flowright search add a row to a spreadsheet --limit 1";
    let ran = Sandbox::new().run(&arguments(command)[1..]).await;
    assert_eq!(ran.stdout, shown_for("docs/catalog.md", command));
}

#[cfg(all(feature = "mcp", feature = "web"))]
#[test]
fn command_lines_parse() {
    let cli = <flowright::cli::Cli as clap::CommandFactory>::command();
    for (page, block) in blocks(&["sh", "console"]) {
        for line in block.lines().filter(|line| line.split(' ').any(|word| word == "flowright")) {
            // Alone at the end, it names a user or a service.
            if let words @ [_, _, ..] = &arguments(line)[..] {
                let parsed = cli.clone().try_get_matches_from(words);
                parsed.unwrap_or_else(|error| panic!("{page}: {line}\n{error}"));
            }
        }
    }
}

#[test]
fn settings_load() {
    let sandbox = Sandbox::new();
    for (page, toml) in blocks(&["toml"]).iter().filter(|it| !it.1.starts_with("[dependencies]")) {
        let file = sandbox.write("example.toml", toml);
        let named = |name: &str| toml.contains(&format!("env:{name}")).then(|| name.repeat(4));
        Settings::from_sources(Some(&file), &named).unwrap_or_else(|it| panic!("{page}: {it}"));
    }
}

#[test]
fn json_parses_and_plans_compile_to_sound_workflows() {
    let (catalog, mut plans) = (Catalog::builtin(), 0);
    for (page, text) in blocks(&["json"]) {
        let value: Value = serde_json::from_str(&text).unwrap_or_else(|it| panic!("{page}: {it}"));
        if value.get("goal").is_some() {
            eval::Goal::read(&text).unwrap_or_else(|it| panic!("{page}: {it}"));
        } else if value.get("steps").is_some() {
            let compiled = compile(serde_json::from_value(value).unwrap(), catalog);
            let found = [check(&compiled.workflow, catalog), compiled.diagnostics].concat();
            assert!(!found.iter().any(Diagnostic::is_error), "{page}: {found:?}");
            plans += 1;
        }
    }
    assert!(plans > 0);
}

#[test]
fn rust_stands_only_where_it_is_compiled() {
    assert!(blocks(&["rust", "rust,no_run"]).iter().all(|(page, _)| page == "docs/library.md"));
}
