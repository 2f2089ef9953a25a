//! Secrets that are pasted in a chat.

use super::*;
use crate::conversation::bot::scripted_model;
use crate::support::Recorder;
use flowright::redact::Secrets;

/// Words around a secret, and the secret. Built from parts, so that no scanner takes this for a leak.
fn each_kind() -> Vec<(&'static str, String)> {
    let starts = "sk- sk-ant- sk_live_ rk_test_ whsec_ ghp_ github_pat_ glpat- xoxb- xapp- AIza ya29. \
                  GOCSPX- frd_ ntn_ secret_ hf_ npm_ gsk_ shpat_ shpss_ lin_api_ n8n_api_ dop_v1_ 123456789:AA";
    let noise = || uuid::Uuid::new_v4().simple().to_string();
    let shaped = starts.split_whitespace().map(|start| format!("{start}{}", noise())).chain([
        format!("-----BEGIN {0}-----\\n{1}\\n-----END {0}-----", "RSA PRIVATE KEY", noise()),
        format!("eyJ{}.{}.{}", noise(), noise(), noise()),
        format!("AKIA{}", &noise().to_uppercase()[..16]),
        format!("SG.{}.{}", noise(), noise()),
        format!("pat{}.{}", &noise()[..14], noise()),
        format!("pat-eu1-{}", noise()),
        format!("M{}.{}.{}", &noise()[..24], &noise()[..6], noise()),
    ]);
    let places = [
        "postgres://app:{}@db.example.com/shop",
        "https://shop.example/a?api_key={}",
        "https://hooks.slack.com/services/{}",
        "https://discord.com/api/webhooks/42/{}",
        "Bearer {}",
        r#""client_secret": "{}""#,
        "my API key is {}",
        "password: {}",
    ];
    shaped
        .map(|secret| ("{}", secret))
        .chain(places.map(|place| (place, format!("x1{}", noise()))))
        .collect()
}

#[tokio::test]
async fn planted_secrets_reach_n8n_and_no_log_prompt_reply_pattern_or_row() {
    let (kinds, model) = (each_kind(), scripted_model().await);
    let sandbox = Sandbox::new().with_n8n().with_model(&model).with("FLOWRIGHT_LOG", "debug");
    let text = kinds
        .iter()
        .map(|(place, secret)| place.replace("{}", secret))
        .collect::<Vec<_>>()
        .join(" , ");
    let steps = json!([
        { "op": "webhook", "args": { "method": "GET" } },
        { "op": "respond", "args": { "text": Secrets::default().hide(&text) } },
    ]);
    model.say(json!({ "name": "Vault", "steps": steps }));
    let first = sandbox
        .run_with_input(&["chat"], &format!("/new a webhook that answers {text}\n/json\n/deploy\n"))
        .await;
    let address = first.stdout.lines().find_map(|line| line.strip_prefix("Its address: "));
    let answer =
        http().get(address.unwrap_or_else(|| panic!("{}", first.stdout))).send().await.unwrap();
    assert_eq!(answer.text().await.unwrap(), text);

    let later = sandbox
        .run_with_input(&["chat"], "/show Vault\n/json Vault\n/executions Vault\n/list\n/audit\n")
        .await;
    let mut places = vec![("the prompts".to_owned(), json!(model.requests()).to_string())];
    for ran in [first, later, sandbox.run(&["patterns"]).await, sandbox.run(&["export"]).await] {
        places.extend([("a reply".to_owned(), ran.stdout), ("the log".to_owned(), ran.stderr)]);
    }
    let data = sandbox.settings().data_dir;
    for folder in [sandbox.path(), &data] {
        for file in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = std::fs::read(&file).unwrap_or_default();
            places.push((file.display().to_string(), String::from_utf8_lossy_owned(bytes)));
        }
    }
    assert!(places.iter().any(|(place, text)| place.ends_with(".db") && !text.is_empty()));
    for (place, text) in &places {
        for (_, secret) in &kinds {
            let core = secret
                .split(|c: char| !c.is_ascii_alphanumeric())
                .max_by_key(|it| it.len())
                .unwrap();
            assert!(!text.contains(core), "{place} has {secret}");
        }
    }
}

#[tokio::test]
async fn a_pasted_header_becomes_a_credential_for_its_host() {
    let (team, service) = (Team::with("").await, Recorder::start().await);
    let ann = team.bot.member();
    let request =
        json!({ "url": service.url, "headers": { "Authorization": "Bearer __SECRET_1__" } });
    let steps = json!([{ "op": "webhook", "args": { "method": "GET" } }, { "op": "http", "args": request }]);
    team.bot.model.say(json!({ "name": "Caller", "steps": steps }));
    ann.say(&format!("/new when called, get {} with Bearer pasted9f8e7d6c", service.url))
        .await
        .has("delete your message");
    call(&ann.say("yes").await.has("is live")).await;
    assert_eq!(service.wait_for(1).await[0].header("authorization"), Some("Bearer pasted9f8e7d6c"));
    let stored =
        api(Method::GET, &format!("workflows/{}", ann.workflows().await[0].id), None).await;
    assert!(!stored.to_string().contains("pasted9f8e7d6c"));
    ann.say("/connections").await.has("yours, for 127.0.0.1");
    team.finish().await;
}

#[tokio::test]
async fn a_pasted_key_connects_its_service_and_the_bots_own_is_refused() {
    let team = Team::with("").await;
    let [ann, bob] = team.members();
    let noise = "a1B2c3D4e5".repeat(3);
    ann.upload(hook("Poster", [slack()])).await;
    ann.say("/save").await.has("needs an account");
    let own = required("FLOWRIGHT_TEST_N8N_KEY");
    ann.say(&format!("use {own}")).await.has("my own keys").has("delete your message");
    ann.say(&format!("here it is: xoxb-{noise}"))
        .await
        .has("I connected Slack")
        .has("delete your message")
        .lacks(&noise);
    ann.press(&team.notice_for(ann).await, "Deploy").await.has("is saved");

    bob.upload(hook("Own", [crate::support::nodes::set("Keep", &own)])).await.lacks(&own);
    bob.say("/save").await.has("own keys");
    assert!(team.bot.model.requests().is_empty());

    let post =
        json!({ "op": "slack.message.post", "args": { "channelId": "#sales", "text": "Hi" } });
    team.bot.model.say(json!({ "name": "Poster", "steps": [{ "op": "webhook", "args": { "method": "GET" } }, post] }));
    bob.say(&format!("/new when called, post Hi to #sales in Slack, with xoxb-{noise}"))
        .await
        .has("Draft: Poster")
        .lacks(&noise);
    bob.say("/save").await.has("is saved");
    bob.say("/connections").await.has("Slack API: yours");
    team.finish().await;
}

#[tokio::test]
async fn a_key_that_could_be_for_either_of_two_services_never_reaches_the_model() {
    let team = Team::with("").await;
    let (ann, key) = (team.bot.member(), "q7Zp2Lk9Xw4Rt8Vb3Nm6Yc1H");
    ann.upload(hook("Both", [slack(), ask("http://127.0.0.1:9/")])).await;
    ann.say("/save").await.has("Slack");
    ann.say(key).await.has("cannot tell which service").has("delete your message").lacks(key);
    assert!(team.bot.model.requests().is_empty());
    assert!(team.bot.services.store.credentials_of(ann.id).await.unwrap().is_empty());
}
