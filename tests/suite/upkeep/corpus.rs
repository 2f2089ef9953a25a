//! Random edits of published workflows, from a fixed seed. None is ever turned on.

use super::{bot, edited, in_n8n, record_as_owned, revise};
use crate::support::corpus;
use flowright::agent::changes_in_words;
use flowright::catalog::Catalog;
use flowright::deploy::DeployError;
use flowright::store::State;
use flowright::workflow::{MAIN, Node, Workflow, read};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const NEW: &str = "Brand new";

struct RandomEdit {
    json: Value,
    /// The step that it names, if any.
    step: String,
}

fn workflows() -> Vec<Workflow> {
    let read = |line: &Value| read::workflow(&line["workflow"].to_string()).ok();
    let named = |it: Workflow| Workflow { name: format!("Corpus {:.100}", it.name), ..it };
    corpus().iter().filter_map(read).map(named).collect()
}

fn seeded() -> TestRng {
    TestRng::deterministic_rng(RngAlgorithm::ChaCha)
}

fn pick<'a, T>(rng: &mut TestRng, all: &'a [T]) -> Option<&'a T> {
    all.get(rng.next_u32() as usize % all.len().max(1))
}

fn random_edit(workflow: &Workflow, rng: &mut TestRng) -> Option<RandomEdit> {
    let edges: Vec<_> = workflow.edges().filter(|edge| edge.kind == MAIN).collect();
    let edge = pick(rng, &edges)?;
    let node = workflow.node(edge.to)?;
    let texts = node.parameters.iter().filter(|(key, value)| {
        value.as_str().is_some_and(|text| text.contains(' ')) && !key.contains("Code")
    });
    let texts: Vec<_> = texts.map(|(key, _)| key).collect();
    let step = &node.name;
    let json = match (rng.next_u32() % 7, pick(rng, &texts)) {
        (0 | 1, Some(key)) => json!({ "do": "set", "step": step, "args": { *key: "Other words" } }),
        (0 | 1, None) => json!({ "do": "set", "step": step, "args": { "$retries": 4 } }),
        (2, _) => json!({ "do": "rename", "step": step, "to": NEW }),
        (3, _) => json!({ "do": "add", "name": NEW, "op": "noOp", "before": step }),
        (4, _) => json!({ "do": "add", "name": NEW, "op": "noOp", "after": step }),
        (5, _) => json!({ "do": "remove", "step": step }),
        _ => json!({ "do": "rename", "to": NEW }),
    };
    let step = if json["to"] == NEW && json["step"].is_null() { "" } else { step }.to_owned();
    Some(RandomEdit { json, step })
}

#[track_caller]
fn assert_only_that_changed(before: &Workflow, after: &Workflow, edit: &RandomEdit) {
    let (step, what) = (edit.step.as_str(), format!("{} in {}", edit.json, before.name));
    assert_eq!(before.settings, after.settings, "{what}");
    assert_eq!(before.name == after.name, !step.is_empty(), "{what}");
    let verb = edit.json["do"].as_str().unwrap();
    let is_renamed = verb == "rename" && !step.is_empty();
    let removes_response =
        verb == "remove" && before.node(step).unwrap().short_type() == "respondToWebhook";
    for old in &before.nodes {
        let name = if is_renamed && old.name == step { NEW } else { &old.name };
        let Some(new) = after.node(name) else {
            assert!(verb == "remove" && old.name == step, "{} is lost by {what}", old.name);
            continue;
        };
        let identity = |it: &Node| {
            let kept = ["id", "webhookId", "credentials"].map(|key| it.rest.get(key).cloned());
            (it.type_name.clone(), it.version(), it.position.clone(), kept)
        };
        assert_eq!(identity(old), identity(new), "{what}");
        if verb == "set" && old.name == step {
            let named = edit.json["args"].as_object().unwrap();
            for (key, value) in old.parameters.iter().filter(|(key, _)| !named.contains_key(*key)) {
                assert_eq!(new.parameters.get(key), Some(value), "{key} after {what}");
            }
            continue;
        }
        assert_eq!(old.rest, new.rest, "{what}");
        // A rename shows in the expressions, and a webhook waits only for a response that exists.
        let refers = is_renamed && json!(new.parameters).to_string().contains(NEW);
        if !(refers || removes_response && old.short_type() == "webhook") {
            assert_eq!(old.parameters, new.parameters, "{} after {what}", old.name);
        }
    }
    let added = usize::from(verb == "add");
    assert_eq!(after.nodes.len() + usize::from(verb == "remove"), before.nodes.len() + added);

    let wires = |workflow: &Workflow| -> BTreeSet<_> {
        let named = |name| if is_renamed && name == NEW { step } else { name };
        let all =
            workflow.edges().map(|it| (named(it.from), it.kind, it.output, named(it.to), it.input));
        all.map(|it| (it.0.to_owned(), it.1.to_owned(), it.2, it.3.to_owned(), it.4)).collect()
    };
    let (old, new) = (wires(before), wires(after));
    let touches = |from: &str, to: &str| [step, NEW].iter().any(|it| [from, to].contains(it));
    let bridges = |from: &str, to: &str| {
        old.iter().any(|it| it.0 == from && it.3 == step)
            && old.iter().any(|it| it.0 == step && it.3 == to)
    };
    for (from, _, _, to, _) in old.symmetric_difference(&new) {
        let may_differ = match verb {
            "add" => touches(from, to),
            "remove" => touches(from, to) || bridges(from, to),
            _ => false,
        };
        assert!(may_differ, "{from} to {to} after {what}");
    }
}

#[test]
fn a_random_edit_changes_only_what_it_names_and_the_preview_tells_it() {
    let (all, mut rng, mut applied) = (workflows(), seeded(), 0);
    for workflow in all.iter().flat_map(|workflow| [workflow; 2]) {
        let Some(edit) = random_edit(workflow, &mut rng) else { continue };
        let result = edited(workflow, json!([edit.json]));
        if result.diagnostics.iter().any(|it| it.is_error()) || result.workflow == *workflow {
            continue;
        }
        assert_only_that_changed(workflow, &result.workflow, &edit);
        let told = changes_in_words(workflow, &result.workflow, Catalog::builtin());
        assert!(told.contains(NEW) || told.contains(&edit.step), "{} is told as {told}", edit.json);
        assert!(!told.is_empty());
        applied += 1;
    }
    println!("{applied} edits of {} workflows", all.len());
    assert!(applied >= all.len());
}

/// `FLOWRIGHT_TEST_EVERY=1` takes the whole corpus.
#[tokio::test]
async fn in_n8n_too_and_undo_gives_back_the_original() {
    let every = std::env::var("FLOWRIGHT_TEST_EVERY").map_or(40, |it| it.parse().unwrap());
    let (bot, mut rng) = (bot().await, seeded());
    let (deployer, owner) = (bot.services.deployer().unwrap(), bot.member().id);
    let sample: Vec<_> = workflows().into_iter().step_by(every).collect();
    let (mut undone, mut refused) = (0, 0);
    for workflow in &sample {
        let created = deployer.n8n.create(workflow).await;
        let Ok(stored) = created.inspect_err(|it| println!("{}: {it}", workflow.name)) else {
            continue;
        };
        let id = &stored.id;
        let record = record_as_owned(&bot, id, workflow.clone(), State::Off).await;
        let (original, base) = (in_n8n(id).await, deployer.base(owner, id).await.unwrap());
        let tries = (0..5).filter_map(|_| random_edit(&base.workflow, &mut rng));
        let mut tries = tries.map(|edit| (edited(&base.workflow, json!([edit.json])), edit));
        let sound = tries.find(|(result, _)| {
            result.diagnostics.iter().all(|it| !it.is_error()) && result.workflow != base.workflow
        });
        if let Some((result, edit)) = sound {
            match revise(&bot, &base, &result.workflow).await {
                Ok(_) => {
                    let as_read = |json: &Value| read::workflow(&json.to_string()).unwrap();
                    assert_only_that_changed(
                        &as_read(&original),
                        &as_read(&in_n8n(id).await),
                        &edit,
                    );
                    let (base, earlier) = deployer.earlier(owner, id, None).await.unwrap().unwrap();
                    let undoing = revise(&bot, &base, &earlier).await;
                    undoing.unwrap_or_else(|it| panic!("{} in {}: {it}", edit.json, workflow.name));
                    undone += 1;
                }
                // Such as the removal of a step that others read.
                Err(DeployError::Blocked(_)) => refused += 1,
                Err(error) => panic!("{} in {}: {error}", edit.json, workflow.name),
            }
        }
        assert_eq!(in_n8n(id).await, original);
        deployer.n8n.delete(id).await.unwrap();
        bot.services.store.forget_workflow(&record).await.unwrap();
    }
    println!("of {} workflows, {undone} were edited and undone, {refused} refused", sample.len());
    assert!(undone >= sample.len() / 2);
}
