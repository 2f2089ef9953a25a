//! Patterns: learning, redaction, scope, sharing and their record.

use super::{plan, recorded, slack_plan, user};
use crate::support::Sandbox;
use flowright::memory::{Listed, Memory, Ran, Status};
use flowright::redact::Secrets;
use serde_json::json;

const REQUEST: &str = "Tell Slack how hot the pottery kiln is";

async fn learned(memory: Memory<'_>, id: u64) -> Vec<Listed> {
    let all = memory.patterns(Some(user(id)), "").await.unwrap();
    all.into_iter().filter(|it| it.status != Status::BuiltIn).collect()
}

#[tokio::test]
async fn a_pattern_is_its_owners_and_real_runs_promote_and_retire_it() {
    for sandbox in [Sandbox::new(), Sandbox::new().with_postgres().await] {
        let services = sandbox.services().await;
        let (memory, secrets) = (Memory::of(&services), Secrets::default());
        let record = recorded(&services, user(1), &slack_plan()).await;
        memory.learn(user(1), "Kiln alerts", &slack_plan(), &secrets, "gone").await;
        memory.learn(user(1), REQUEST, &slack_plan(), &secrets, &record.id).await;
        let example = async |id| {
            let recalled =
                memory.recall(user(id), "Say in Slack when the pottery kiln is hot", &[]).await;
            recalled.to_string().contains("#kiln")
        };
        assert_eq!((example(1).await, example(2).await), (true, false));
        assert_eq!((learned(memory, 1).await.len(), learned(memory, 2).await.len()), (1, 0));

        let mut statuses = Vec::new();
        let (good, bad) = (Ran::Succeeded { times: 1 }, Ran::Failed { step: None, why: "no" });
        for ran in [[good; 5], [bad; 5]].concat() {
            memory.record_run(&record, ran).await;
            statuses.push(learned(memory, 1).await[0].status);
        }
        let expected = [&[Status::Experimental; 4][..], &[Status::Proven; 5], &[Status::Retired]];
        assert_eq!(statuses, expected.concat());
        assert!(!example(1).await);
        let counts = memory.counts().await.unwrap();
        assert_eq!((counts.workflows, counts.versions, counts.retired_patterns), (1, 1, 1));
    }
}

#[tokio::test]
async fn four_kinds_of_secret_are_kept_out() {
    let sandbox = Sandbox::new();
    let services = sandbox.services().await;
    let mut secrets = Secrets::default();
    let placeholder = secrets.placeholder("known7value");
    let plan = plan(json!([{"op": "http", "args": {
        "url": "https://api.example.com/v1?access_token=inurl12345&page=2",
        "headers": {"x-api-key": "in-a-field"},
        "json": {"a": "known7value", "b": placeholder, "c": "ghp_abcdefghijklmnopqrstuvwx12"},
    }}]));
    let memory = Memory::of(&services);
    memory.learn(user(1), "Call it with known7value", &plan, &secrets, "none").await;
    let kept = json!(learned(memory, 1).await).to_string();
    assert!(kept.contains("page=2"), "{kept}");
    for secret in ["known7value", "__SECRET_", "inurl12345", "in-a-field", "ghp_"] {
        assert!(!kept.contains(secret), "{secret} in {kept}");
    }
}

#[tokio::test]
async fn an_admin_shares_a_pattern_without_what_is_personal() {
    let sandbox = Sandbox::new();
    let services = sandbox.services().await;
    let memory = Memory::of(&services);
    let plan = plan(json!([
        {"op": "webhook", "args": {"method": "POST", "path": "mirela"}},
        {"name": "Ask Mirela", "op": "http", "args": {"url": "https://mirela.example/{{id}}", "json": {"mirela@x.example": 1}}},
        {"name": "Who", "op": "switch", "args": {"cases": {"mirela": "who == 'Mirela' && pay > 48151", "b": "/Mirela/.test(who)"}}},
        {"op": "telegram.message.sendMessage", "after": "Who.mirela", "args": {"chatId": 48151623, "text": "Dear Mirela, {{Ask_Mirela.sum}}"}},
    ]));
    memory.learn(user(1), "Text Mirela her pay", &plan, &Secrets::default(), "none").await;
    let id = learned(memory, 1).await[0].id.clone();
    assert!(!sandbox.run(&["patterns"]).await.stdout.contains(&id));
    assert!(sandbox.run(&["patterns", "--all", "pay"]).await.stdout.starts_with(&id));

    let ran = sandbox.run(&["patterns", "--share", &id, "--as", "Text wages by Telegram"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    let told = memory.recall(user(2), "Text the wages on Telegram", &[]).await.to_string();
    for kept in ["\"POST\"", "<text> {{Step2.sum}}", "Step3.case1", "who == '<text>'"] {
        assert!(told.contains(kept), "{kept} in {told}");
    }
    let shared = json!(learned(memory, 2).await).to_string().to_lowercase();
    assert!(!shared.contains("mirela") && !shared.contains("48151"), "{shared}");

    let stats = sandbox.run(&["stats", "--json"]).await.json_lines().remove(0);
    assert!(stats["shared_patterns"] == 1 && stats["built_in_patterns"].as_u64() >= Some(30));
    assert_eq!(
        sandbox.run(&["patterns", "--forget", &learned(memory, 2).await[0].id]).await.code,
        0
    );
    assert!(learned(memory, 2).await.is_empty());
    assert!(
        sandbox.run(&["patterns", "--share", "none"]).await.stderr.contains("no learned pattern")
    );
}
