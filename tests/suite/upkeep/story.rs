//! From a service that changes its reply to a repaired workflow, with the real daemon.

use super::{Service, quoter, total_from};
use crate::platforms::bot::{Bot, USER, call_webhook, has_button, webhook_in};
use crate::stand_ins::{StandIn, Telegram};
use crate::support::{eventually, unique};
use serde_json::json;

#[tokio::test]
async fn a_changed_reply_is_told_once_and_fixed_from_the_chat() {
    let (chat, service) = (Telegram::start().await, Service::start(json!({ "price": 20 })).await);
    let settings = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    let toml = "[policy]\nallowed_hosts = ['127.0.0.1']\n[watch]\ninterval_s = 1";
    std::fs::write(&settings, toml).unwrap();
    let bot =
        Bot::launch(&[&chat], &[("FLOWRIGHT_CONFIG", settings.path().to_str().unwrap())]).await;
    bot.wait_until(&chat, "up").await;

    bot.model.say(json!({ "name": unique("Quote"), "steps": quoter(&service) }));
    chat.command(USER, "new", &format!("Answer with the price from {}/price", service.url()));
    chat.press(USER, &chat.screen().next(USER, has_button("Deploy")).await, "Deploy");
    let url = webhook_in(&chat.sees(USER, "is live").await);
    assert_eq!(call_webhook(&url, json!({})).await, "20.00");

    service.answers(200, json!({ "quote": { "amount": 21 } }));
    assert_ne!(call_webhook(&url, json!({})).await, "21.00");
    let alert = chat.screen().next(USER, has_button("Fix")).await;
    assert!(alert.text.contains("The step Total could not work"), "{}", alert.text);
    ["Retry", "Pause", "Mute"].into_iter().for_each(|label| assert!(alert.holds(label)));
    for _ in 0..3 {
        call_webhook(&url, json!({})).await;
    }

    // The first repair is wrong for the reply that failed, which only its replay can show.
    let repair = |field| json!({ "edits": [{ "do": "set", "step": "Total", "args": { "js": total_from(field) } }] });
    bot.model.say(repair("amount")).say(repair("quote.amount"));
    let calls = service.calls();
    chat.press(USER, &alert, "Fix");
    let preview = chat.screen().next(USER, has_button("Apply")).await;
    for part in ["passed a trial on the input that failed", "quote.amount", "21.00"] {
        assert!(preview.text.contains(part), "no `{part}` in {}", preview.text);
    }
    assert_eq!(service.calls(), calls);
    assert!(json!(bot.model.requests()).to_string().replace('\\', "").contains(r#""amount":21"#));

    chat.press(USER, &preview, "Apply");
    chat.sees(USER, "I changed").await;
    let is_mended = async || (call_webhook(&url, json!({})).await == "21.00").then_some(());
    eventually("the repaired workflow", is_mended).await;
    chat.sees(USER, "works again").await;
    let history = chat.screen().history(USER);
    assert_eq!(
        history.iter().filter(|post| post.text.contains("failed on") && !post.is_edit).count(),
        1
    );
    chat.press(USER, &alert, "Fix");
    chat.sees(USER, "has been changed since").await;
    chat.assert_well_behaved();
}
