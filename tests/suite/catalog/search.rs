//! Search and recall. The queries and requests are model-written.

use super::{json_lines, shared_records};
use crate::support::Sandbox;
use flowright::catalog::Catalog;
use proptest::prelude::*;
use serde_json::Value;

fn searched(query: &str) -> Vec<&'static str> {
    Catalog::builtin().search(query, 5).iter().map(|hit| hit.operation.id.as_str()).collect()
}

/// Holds the cases to nine in ten, and prints the figure.
fn assert_mostly_in_top_five(cases: &[Value]) {
    let is_missed = |case: &&Value| {
        let hits = Catalog::builtin().search(case["query"].as_str().unwrap(), 5);
        let accepted = case["accept"].as_array().unwrap();
        !hits.iter().any(|hit| accepted.iter().any(|name| *name == hit.operation.type_name))
    };
    let missed: Vec<_> = cases.iter().filter(is_missed).map(|case| &case["query"]).collect();
    println!(
        "{} of {} in the top five; missed: {missed:?}",
        cases.len() - missed.len(),
        cases.len()
    );
    assert!(missed.len() * 10 <= cases.len());
}

/// These were written after the aliases were done. Adding aliases for them would spoil the figure.
#[test]
fn the_right_node_is_in_the_top_five_for_held_out_queries() {
    assert_mostly_in_top_five(&json_lines(include_str!("held-out.jsonl")));
}

#[test]
fn the_right_node_is_in_the_top_five_for_the_tuning_queries() {
    assert_mostly_in_top_five(&json_lines(include_str!("tuning.jsonl")));
}

#[test]
fn the_right_node_is_in_the_top_five_for_the_shared_queries() {
    assert_mostly_in_top_five(&shared_records("cases/search.jsonl"));
}

#[test]
fn the_first_hit_survives_spelling_and_language() {
    for (query, first) in [
        ("send a Slack message", "slack.message.post"),
        ("deleting rows in googleSheets", "googleSheets.sheet.delete"),
        ("Git Hub create release", "github.release.create"),
        ("hubspto", "hubspot.contact.upsert"),
        ("when a stripe payment fails", "stripeTrigger"),
        ("gmail tool", "gmailTool.message.send"),
        ("отправить письмо", "emailSend.send"),
        ("发送邮件", "emailSend.send"),
        ("Tabellenblatt Zeile hinzufügen", "googleSheets.sheet.append"),
    ] {
        assert_eq!(searched(query)[0], first, "{query}");
    }
}

#[test]
fn every_node_on_offer_is_found_by_its_name_and_no_hidden_one() {
    let catalog = Catalog::builtin();
    for node in catalog.nodes().filter(|node| node.name() == node.plain_name()) {
        let hits = catalog.search(node.display_name(), 5);
        let found = hits.iter().any(|hit| hit.operation.type_name == node.name());
        assert_eq!(found, !node.latest().1.hidden, "{node:?}: {:?}", searched(node.display_name()));
    }
}

#[test]
fn recall_gives_each_service_its_part_and_little_else() {
    for (request, expected) in [
        ("Post to slack when a stripe payment comes in", "slack.message.post stripeTrigger"),
        ("create a new Trello card for each GitHub issue", "trello.card.create githubTrigger"),
        ("Every morning send me my Google Calendar events", "googleCalendar.event.getAll"),
        (
            "Copy rows from Airtable to https://docs.google.com/spreadsheets/d/1abc/edit nightly",
            "airtable.record.search googleSheets.sheet.append",
        ),
        ("When a Gmail arrives, mark it as read", "gmailTrigger gmail.message.markAsRead"),
        ("When a workflow fails, alert #ops on Slak", "slack.message.post errorTrigger"),
        (
            "Cuando se añada una fila en Google Sheets, envía un Gmail",
            "googleSheetsTrigger gmail.message.send",
        ),
        (
            "每天早上八点把天气发送到Telegram",
            "telegram.message.sendMessage openWeatherMap.currentWeather",
        ),
        (r#"Answer POST /slack with "Notion and Jira" and tell zoom@example.com nothing"#, ""),
        ("Every Monday, draw a box around the linear part of the flow", ""),
    ] {
        let hits = Catalog::builtin().recall(request, 8);
        let ids: Vec<_> = hits.iter().map(|hit| hit.operation.id.as_str()).collect();
        assert_eq!(ids.join(" "), expected, "{request}");
    }
}

#[test]
fn recall_tells_a_named_service_from_a_described_job() {
    let first = |request| {
        let hit = Catalog::builtin().recall(request, 1)[0];
        (hit.operation.id.as_str(), hit.named)
    };
    assert_eq!(first("email me the total every day"), ("emailSend.send", false));
    assert_eq!(first("email me the total with Gmail every day"), ("gmail.message.send", true));
}

#[tokio::test]
async fn the_command_prints_a_row_a_node_type() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["search", "slack", "message", "--limit", "2", "--json"]).await;
    let rows = &ran.json_lines()[0];
    assert_eq!(rows.as_array().unwrap().len(), 2);
    assert_eq!(rows[0]["type"], "n8n-nodes-base.slack");
    assert_eq!(rows[1]["operation"], "slackTrigger");
    assert!(rows[0]["score"].as_f64() > rows[1]["score"].as_f64());
    assert!(sandbox.run(&["search", "qqqq"]).await.stdout.starts_with("No node fits"));
    assert!(sandbox.run(&["search", " "]).await.stderr.contains("the query is empty"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gets_a_bounded_answer(
        text in r#"(\PC{0,6}|(when|email|me|and|to|from|new|Slack|Tweet|Google|Sheets|bot|发送) |[",/]){0,30}"#,
    ) {
        let hits = Catalog::builtin().search(&text, 5);
        prop_assert!(hits.len() <= 5 && hits.iter().all(|hit| hit.score.is_finite()));
        prop_assert!(Catalog::builtin().recall(&text, 5).len() <= 5);
    }
}

#[test]
fn posting_is_found_without_a_comma_and_apart_from_what_was_posted() {
    let catalog = Catalog::builtin();
    assert_eq!(catalog.search("post a message to Slack", 1)[0].operation.id, "slack.message.post");
    let recalled = catalog.recall("When /x is called post a message to Slack #a", 7);
    assert!(recalled.iter().any(|hit| hit.operation.id == "slack.message.post"));
}
