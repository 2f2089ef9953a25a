//! The programs that a small model writes, run as workflows on n8n.

use crate::support::{Recorder, Sandbox, ScriptedModel, http, unique};
use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

async fn auto(model: &ScriptedModel, sandbox: Sandbox, arguments: &[&str]) -> (Sandbox, Value) {
    let sandbox = sandbox.with_model(model).with("OPENAI_MODEL", "tiny-1b");
    let result =
        sandbox.run(&[&["auto", "--json"], arguments].concat()).await.json_lines().remove(0);
    (sandbox, result)
}

/// The address of a webhook that runs `body`, for as long as the sandbox lives.
async fn deployed(goal: &str, fields: &str, body: &str) -> (Sandbox, String) {
    let (model, path) = (ScriptedModel::start().await, unique("small"));
    model.say(format!("onPost('/{path}', async ({{ {fields} }}) => {{ {body} }}); // Test"));
    let (sandbox, result) =
        auto(&model, Sandbox::new().with_n8n(), &[&format!("POST /{path} {goal}")]).await;
    assert_eq!((&result["ok"], &result["usage"]["calls"]), (&json!(true), &json!(1)), "{result}");
    (sandbox, result["addresses"][0]["url"].as_str().unwrap().into())
}

async fn post(url: &str, body: Value) -> (u16, Value) {
    let reply = http().post(url).json(&body).send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap_or_default())
}

#[tokio::test]
async fn branches_variables_and_failures_behave_as_the_program_says() {
    let service = Recorder::answering(async |request| match request.path.as_str() {
        "/boxes/bad" => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        "/boxes/bare" => Json(json!([{"kg": 1}, {"kg": 2}])).into_response(),
        _ => Json(json!({"crates": [{"kg": 5}]})).into_response(),
    })
    .await;
    let (_sandbox, url) = deployed(
        &format!("sums the crates of {}/boxes/<shelf>", service.url),
        "shelf",
        "if (!shelf) reply({ missing: true }, 400);
         let unit = 'kg';
         if (shelf === 'bare') unit = 'lb';
         try {
           const crates = await get(`${URL1}/${shelf}`);
           let total = 0;
           crates.forEach(crate => { total += crate.kg; });
           return reply({ total, unit, count: crates.length });
         } catch { reply(503); }",
    )
    .await;
    let sum = |total, unit, count| (200, json!({"total": total, "unit": unit, "count": count}));
    assert_eq!(post(&url, json!({})).await, (400, json!({"missing": true})));
    assert_eq!(post(&url, json!({"shelf": "bare"})).await, sum(3, "lb", 2));
    assert_eq!(post(&url, json!({"shelf": "held"})).await, sum(5, "kg", 1));
    assert_eq!(post(&url, json!({"shelf": "bad"})).await.0, 503);
}

#[tokio::test]
async fn what_follows_a_loop_runs_once_after_it_even_with_no_rounds() {
    let service = Recorder::answering(async |_| Json(json!({})).into_response()).await;
    let (_sandbox, url) = deployed(
        &format!("sends each pet with an age to {}/pets", service.url),
        "pets, owner",
        "let sent = 0;
         for (const { age } of pets) { if (!age) continue; post(URL1, { age, owner }); sent++; }
         reply({ sent });",
    )
    .await;
    assert_eq!(post(&url, json!({"pets": []})).await, (200, json!({"sent": 0})));
    let pets = json!({"owner": "Bo", "pets": [{"age": 1}, {}, {"age": 3}]});
    assert_eq!(post(&url, pets).await, (200, json!({"sent": 2})));
    let mut sent: Vec<_> = service.requests().iter().map(|it| it.json().to_string()).collect();
    sent.sort();
    assert_eq!(sent, [r#"{"age":1,"owner":"Bo"}"#, r#"{"age":3,"owner":"Bo"}"#]);
}

#[tokio::test]
async fn a_departure_from_the_request_is_noted_and_the_schedule_asked_apart() {
    let model = ScriptedModel::start().await;
    model.say("onSchedule(() => { telegram({ chatId: '30405060', text: 'Water' }); });");
    model.say(json!({"at": "16:00"}));
    model.say("onSchedule(() => { telegram('30405060', 'Water the plants'); }); // Plants");
    let goal = r#"At 4pm tell Telegram chat 30405060 "Water the plants""#;
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!((&result["ok"], &result["workflow"]["name"]), (&json!(true), &json!("Plants")));
    let requests = model.requests();
    assert!(requests[1]["response_format"].to_string().contains("(04|16):(00)"));
    let asked = requests[2]["messages"].as_array().unwrap().last().unwrap()["content"].as_str();
    let advice = "Use telegram({ chatId, text })\nNote: use the exact text \"Water the plants\".";
    assert_eq!(asked, Some(&*format!("{goal}\n{advice}")));
}

#[tokio::test]
async fn what_is_no_program_gives_no_workflow() {
    let model = ScriptedModel::start().await;
    for code in [
        "Sure! Here it is:",
        "onPost('/in', () => { while (true) {} });",
        "onPost('/in', () => rm('/'));",
    ] {
        model.say(code);
    }
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", "POST /in says hi"]).await;
    assert_eq!((&result["ok"], &result["workflow"]), (&json!(false), &Value::Null));
    assert_eq!(result["diagnostics"][0]["code"], "unreadable-program");
}
