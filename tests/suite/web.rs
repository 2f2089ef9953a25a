//! The web page.
#![cfg(feature = "web")]

use crate::conversation::bot::{scripted_model, verdict};
use crate::support::{Door, Sandbox, eventually, http, required, run_client};
use flowright::sign_in::{self, Visitor};
use serde_json::{Value, json};

/// The link that the bot would give a Telegram user.
async fn link_for(id: u64, name: &str, sandbox: &Sandbox, door: &Door) -> String {
    let mut visitor = Visitor::new(format!("telegram:{id}").parse().unwrap());
    visitor.sender.name = name.into();
    let code = sign_in::invite(&sandbox.services().await.store, &visitor).await.unwrap();
    sign_in::link(&page_of(&door.url).parse().unwrap(), &code)
}

fn page_of(link: &str) -> &str {
    link.split('#').next().unwrap()
}

async fn redeem(page: &str, link: &str) -> Option<String> {
    let code = json!({ "code": link.rsplit("code=").next() });
    let answer = http().post(format!("{page}api/session")).json(&code).send().await.unwrap();
    Some(answer.json::<Value>().await.ok()?["token"].as_str()?.to_owned())
}

#[tokio::test]
async fn in_chromium_a_request_becomes_a_live_workflow_that_others_see_only_once_it_is_shared() {
    required("FLOWRIGHT_TEST_CHROMIUM");
    let model = scripted_model().await;
    let quote =
        |shipping: f64| json!({ "json": { "customer": "{{customer}}", "shipping": shipping } });
    model.say(json!({ "name": "Shipping quote", "steps": [
        { "name": "New order", "op": "webhook", "args": { "method": "POST" } },
        { "name": "Large order", "op": "if", "args": { "when": "total >= 50" } },
        { "name": "Free", "op": "respond", "args": quote(0.0) },
        { "name": "Charged", "op": "respond", "args": quote(4.9), "after": "Large order.false" },
    ]}));
    model.say(verdict("change", 0, ""));
    model.say(json!({ "edits": [{ "do": "set", "step": "Charged", "args": quote(6.5) }] }));
    model.reply_later(std::future::pending());
    let sandbox = Sandbox::new()
        .with_n8n()
        .with_model(&model)
        .with("FLOWRIGHT_USERS", "telegram:2,telegram:3");
    let door = Door::open(&sandbox, &["web", "0"]).await;
    let people = json!({
        "ana": link_for(2, "Ana", &sandbox, &door).await,
        "ben": link_for(3, "Ben", &sandbox, &door).await,
        "hostileName": "<img src=x onerror=alert(1)>",
    });
    run_client("web.mjs", people).await;
}

#[tokio::test]
async fn without_a_token_or_from_elsewhere_a_request_gets_nothing() {
    let sandbox = Sandbox::new();
    let door = Door::open(&sandbox, &["web", "0"]).await;
    let page = page_of(&door.url);
    let token = redeem(page, &door.url).await.unwrap();
    let stranger = redeem(page, &link_for(9, "Stranger", &sandbox, &door).await).await.unwrap();
    assert_eq!(redeem(page, "guessed").await, None);

    let reads = [
        "session",
        "conversation",
        "workflows",
        "workflows/1",
        "workflows/1/runs",
        "nodes?query=a",
    ];
    let writes = ["conversation", "conversation/file?name=a", "conversation/stop"];
    let reads = reads.map(|path| http().get(format!("{page}api/{path}")));
    let writes = writes.map(|path| http().post(format!("{page}api/{path}")).json(&json!({})));
    for request in reads.into_iter().chain(writes) {
        let request = || request.try_clone().unwrap();
        for (request, status) in [
            (request(), 401),
            (request().bearer_auth("guessed"), 401),
            (request().bearer_auth(&stranger), 401),
            (request().bearer_auth(&token).header("host", "other.test"), 403),
            (request().bearer_auth(&token).header("origin", "http://127.0.0.1:1"), 403),
        ] {
            let answer = request.send().await.unwrap();
            assert_eq!(answer.status(), status, "{}", answer.url());
        }
    }
    let shell = http().get(page).send().await.unwrap();
    assert!(
        shell.headers()["content-security-policy"].as_bytes().starts_with(b"default-src 'none'")
    );
    assert_eq!(http().get(page).header("host", "other.test").send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn bad_requests_are_refused_and_the_conversation_goes_on() {
    let sandbox = Sandbox::new();
    let door = Door::open(&sandbox, &["web", "0"]).await;
    let token = redeem(page_of(&door.url), &door.url).await.unwrap();
    let url = format!("{}api/conversation", page_of(&door.url));
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let file_limit = flowright::message::MAX_FILE_BYTES as usize;
    for (path, body, status) in [
        ("", "{".to_owned(), 400),
        ("", r#"{"text": 1}"#.to_owned(), 422),
        ("", " ".repeat(128 * 1024 + 1), 413),
        ("/file?name=a.json", " ".repeat(file_limit + 1), 413),
        ("", json!({ "text": format!("Use the key {secret}") }).to_string(), 202),
    ] {
        let request =
            http().post(format!("{url}{path}")).header("content-type", "application/json");
        assert_eq!(request.bearer_auth(&token).body(body).send().await.unwrap().status(), status);
    }
    let transcript = eventually("the reply", async || {
        let text = http().get(&url).bearer_auth(&token).send().await.unwrap().text().await.unwrap();
        text.contains(r#""from":"bot""#).then_some(text)
    });
    assert!(!transcript.await.contains(&secret));
}

#[cfg(feature = "telegram")]
#[tokio::test]
async fn the_bot_gives_a_link_that_works_once_and_until_the_user_is_dismissed() {
    use crate::platforms::bot::{ADMIN, Bot, STRANGER};
    use crate::stand_ins::{StandIn, Telegram};

    let telegram = Telegram::start().await;
    let bot = Bot::launch(&[&telegram], &[("FLOWRIGHT_WEB_ENABLED", "true")]).await;
    bot.wait_until(&telegram, "up").await;
    let (page, id) = (format!("{}/", bot.url), STRANGER.id.to_string());
    telegram.command(ADMIN, "admit", &id);
    telegram.sees(ADMIN, &id).await;
    telegram.command(STRANGER, "web", "");
    let post = telegram.sees(STRANGER, "#code=").await;
    let link = post.text.split_whitespace().find(|word| word.contains("#code=")).unwrap();
    let link = link.trim_matches(['(', ')', '<', '>']);
    let token = redeem(&page, link).await.unwrap();
    assert_eq!(redeem(&page, link).await, None);

    let session =
        async || http().get(format!("{page}api/session")).bearer_auth(&token).send().await.unwrap();
    assert_eq!(session().await.json::<Value>().await.unwrap()["user"], format!("telegram:{id}"));
    telegram.command(ADMIN, "dismiss", &id);
    eventually("the session to end", async || (session().await.status() == 401).then_some(()))
        .await;
}
