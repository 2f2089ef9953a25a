//! Compiled workflows, run on a real n8n.

use super::compiled;
use crate::support::{Recorder, Sandbox, http};
use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

const AWKWARD: &str = "a \"quoted\" \\ <b>&</b> {{ 1 + 1 }} =x/../?y#z\nline";

struct Endpoint {
    url: String,
    _sandbox: Sandbox,
}

impl Endpoint {
    /// A webhook followed by these steps.
    async fn of(steps: Value) -> Self {
        let hook = json!({"op": "webhook", "args": {"method": "POST"}});
        let steps: Vec<_> = [hook].into_iter().chain(steps.as_array().unwrap().clone()).collect();
        let sandbox = Sandbox::new().with_n8n();
        let file = json!(compiled(steps.into())).to_string();
        let ran = sandbox.run_with_input(&["deploy", "-", "--activate", "--json"], &file).await;
        assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
        let url = ran.json_lines()[0]["addresses"][0]["url"].as_str().unwrap().to_owned();
        Self { url, _sandbox: sandbox }
    }

    async fn post(&self, body: Value) -> (u16, Value) {
        let response =
            http().post(&self.url).header("X-Team", "blue").json(&body).send().await.unwrap();
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        (status, serde_json::from_str(&text).unwrap_or(text.into()))
    }
}

#[tokio::test]
async fn data_and_literals_stay_text_in_bodies_urls_and_queries() {
    let service = Recorder::start().await;
    let body = json!({"note": "{{note}}", "in": {"deep": {"text": "}} {{n}} \\{{n}}"}}, "formula": "=1+1"});
    let url = format!("{}/notes/{{{{note}}}}", service.url);
    let endpoint = Endpoint::of(json!([
        {"op": "http", "args": {"url": url, "json": body, "headers": {"x-f": "=a"}}},
        {"op": "set", "args": {"twice": "{{n * 2}}", "team": "{{headers.X-Team}}"}},
        {"op": "respond", "args": {"status": 201, "json": {"twice": "{{twice}}", "team": "{{team}}", "note": "{{note}}"}}},
    ]))
    .await;
    let answer = endpoint.post(json!({"note": AWKWARD, "n": 4})).await;
    assert_eq!(answer, (201, json!({"twice": 8, "team": "blue", "note": AWKWARD})));
    let sent = &service.requests()[0];
    assert_eq!(
        sent.json(),
        json!({"note": AWKWARD, "in": {"deep": {"text": "}} 4 \\4"}}, "formula": "=1+1"})
    );
    assert_eq!(sent.header("x-f"), Some("=a"));
    assert!(
        sent.path.starts_with("/notes/a%20%22") && sent.path.ends_with("%3Fy%23z%0Aline"),
        "{}",
        sent.path
    );
}

#[tokio::test]
async fn conditions_take_the_right_branch() {
    let endpoint = Endpoint::of(json!([
        {"op": "if", "args": {"when": "!tag.startsWith('#')"}},
        {"op": "respond", "args": {"status": 400, "text": "no tag"}},
        {"op": "switch", "args": {"cases": {"low": "n < 3", "gold": "n >= 9 && tag == '#gold'"}}, "after": "If.false"},
        {"op": "respond", "args": {"text": "low"}},
        {"op": "respond", "args": {"text": "gold"}, "after": "Switch.gold"},
        {"op": "respond", "args": {"text": "other {{n}}"}, "after": "Switch.else"},
    ]))
    .await;
    for (body, status, text) in [
        (json!({}), 400, "no tag"),
        (json!({"tag": "#a", "n": "2"}), 200, "low"),
        (json!({"tag": "#gold", "n": 9}), 200, "gold"),
        (json!({"tag": "#a", "n": 9}), 200, "other 9"),
        (json!({"tag": "#a"}), 200, "other "),
    ] {
        assert_eq!(endpoint.post(body).await, (status, text.into()));
    }
}

#[tokio::test]
async fn lists_are_split_paced_and_gathered_and_failures_take_their_own_branch() {
    let service = Recorder::answering(async |request| match request.path.as_str() {
        "/bad" => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        path => Json(json!({"length": path.len()})).into_response(),
    })
    .await;
    let endpoint = Endpoint::of(json!([
        {"op": "split", "args": {"list": "words"}},
        {"op": "loop", "args": {"size": 2}},
        {"op": "http", "args": {"url": format!("{}/{{{{item}}}}", service.url)}},
        {"op": "set", "args": {"word": "{{item}}", "size": "{{Request.length}}"}},
        {"op": "set", "args": {"word": "{{item}}", "size": 0}, "after": "Request.error"},
        {"op": "sort", "args": {"by": "size", "descending": true}, "after": "Loop.done"},
        {"op": "dedupe", "args": {"by": "word"}},
        {"op": "collect"},
        {"op": "respond", "args": {"json": {"words": "{{items}}", "of": "{{all(Split).length}}", "for": "{{owner}}"}}},
    ]))
    .await;
    let words =
        json!([{"word": "ccc", "size": 4}, {"word": "a", "size": 2}, {"word": "bad", "size": 0}]);
    let answer = endpoint.post(json!({"owner": "me", "words": ["a", "bad", "ccc", "a"]})).await;
    assert_eq!(answer, (200, json!({"words": words, "of": 4, "for": "me"})));
}

#[tokio::test]
async fn two_branches_are_merged_by_a_field() {
    let endpoint = Endpoint::of(json!([
        {"name": "Pets", "op": "split", "args": {"list": "pets"}},
        {"name": "Ages", "op": "split", "args": {"list": "ages"}, "after": "Webhook"},
        {"op": "merge", "args": {"by": "id"}, "after": ["Pets", "Ages"]},
        {"op": "respond", "args": {"json": "{{all(Merge)}}"}},
    ]))
    .await;
    let body =
        json!({"pets": [{"id": 1, "kind": "cat"}, {"id": 2}], "ages": [{"id": 1, "age": 7}]});
    assert_eq!(endpoint.post(body).await, (200, json!([{"id": 1, "kind": "cat", "age": 7}])));
}

#[tokio::test]
async fn an_element_stays_whole_though_it_has_a_field_named_like_its_list() {
    let endpoint = Endpoint::of(json!([
        {"op": "set", "args": {"parts": "{{parts}}"}},
        {"op": "split", "args": {"list": "parts"}},
        {"name": "Wrap", "op": "set", "args": {"whole": "{{Split}}"}},
        {"op": "respond", "args": {"json": "{{all(Wrap).map(it => it.whole)}}"}},
    ]))
    .await;
    let parts = json!([{"id": 1, "parts": ["bolt"]}, {"id": 2}, "nut", 0]);
    assert_eq!(endpoint.post(json!({ "parts": parts })).await, (200, parts));
}

#[tokio::test]
async fn elements_can_be_sorted_and_are_found_beside_other_fields() {
    for include in ["noOtherFields", "allOtherFields"] {
        let endpoint = Endpoint::of(json!([
            {"op": "set", "args": {"tags": "{{tags}}", "owner": "me"}},
            {"op": "split", "args": {"list": "tags", "include": include}},
            {"op": "sort", "args": {"by": "item"}},
            {"name": "Wrap", "op": "set", "args": {"whole": "{{item}}"}},
            {"op": "respond", "args": {"json": "{{all(Wrap).map(it => it.whole)}}"}},
        ]))
        .await;
        assert_eq!(endpoint.post(json!({"tags": ["b", "a"]})).await, (200, json!(["a", "b"])));
    }
}

#[tokio::test]
async fn a_field_called_item_is_that_field() {
    let endpoint = Endpoint::of(json!([{"op": "respond", "args": {"text": "One {{item}}"}}])).await;
    assert_eq!(endpoint.post(json!({"item": "lamp"})).await, (200, json!("One lamp")));
}
