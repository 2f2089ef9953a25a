#![cfg(all(feature = "discord", feature = "telegram"))]

use crate::platforms::bot::Bot;
use crate::stand_ins::{Discord, StandIn, Telegram};
use crate::support::{Recorder, Sandbox, ScriptedModel, Server, required};
use axum::response::{Html, IntoResponse};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

struct World {
    model: ScriptedModel,
    discord: Discord,
    telegram: Telegram,
}

impl World {
    async fn start() -> Self {
        let model = ScriptedModel::with_standing_answers(|request| {
            (request["model"] == "scripted").then(|| json!({ "ok": true }).to_string())
        });
        Self {
            model: model.await,
            discord: Discord::start().await,
            telegram: Telegram::start().await,
        }
    }

    fn installation(&self) -> Sandbox {
        let sandbox = Sandbox::new()
            .with_n8n()
            .with_model(&self.model)
            .with("FLOWRIGHT_LISTEN", "127.0.0.1:0")
            .with("FLOWRIGHT_ADMINS", "discord:1,telegram:1");
        let variables = self.discord.variables().into_iter().chain(self.telegram.variables());
        variables.fold(sandbox, |sandbox, (name, value)| sandbox.with(name, value))
    }
}

/// Each as `subject: message`.
async fn failures(sandbox: &Sandbox) -> Vec<String> {
    let ran = sandbox.run(&["doctor", "--json"]).await;
    assert!(!ran.stdout.contains("mistyped-secret"), "{ran:?}");
    let findings: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let failed = findings.iter().filter(|finding| finding["verdict"] == "failed");
    let line =
        |it: &Value| [&it["subject"], &it["message"]].map(|it| it.as_str().unwrap()).join(": ");
    let failed: Vec<_> = failed.map(line).collect();
    assert_eq!(ran.code, i32::from(!failed.is_empty()));
    failed
}

async fn fails_only_with(sandbox: Sandbox, words: &[&str]) {
    let failures = failures(&sandbox).await;
    let [only] = &failures[..] else { panic!("wanted {words:?}, got {failures:#?}") };
    assert!(words.iter().all(|word| only.contains(word)), "wanted {words:?}, got {only}");
}

#[tokio::test]
async fn a_sound_set_up_passes() {
    let world = World::start().await;
    let ran = world.installation().with_redis().run(&["doctor"]).await;
    assert!(ran.code == 0 && ran.stdout.lines().all(|line| line.starts_with("ok")), "{ran:?}");
    for words in ["and Redis", "fits n8n 2.", "n8n reaches Flowright", "scripted answers", "t.me/"]
    {
        assert!(ran.stdout.contains(words), "no `{words}` in {ran:?}");
    }
    world.discord.assert_well_behaved();
    world.telegram.assert_well_behaved();
}

#[tokio::test]
async fn it_works_beside_the_daemon() {
    let telegram = Telegram::start().await;
    let mut bot = Bot::start(&telegram).await;
    bot.model.say(json!({ "ok": true }));
    bot.sandbox.set("FLOWRIGHT_LISTEN", bot.url.trim_start_matches("http://"));
    assert_eq!(failures(&bot.sandbox).await, [""; 0]);
}

#[tokio::test]
async fn each_broken_set_up_has_its_cause_named() {
    let (world, other) = (World::start().await, Recorder::start().await);
    let nowhere = Server::stopped_url();
    let cases: [(&str, &str, &[&str]); 11] = [
        ("N8N_BASE_URL", &nowhere, &["n8n: ", "Connection refused", "N8N_BASE_URL"]),
        ("N8N_BASE_URL", &other.url, &["n8n: ", "is not n8n's API"]),
        ("N8N_API_KEY", "mistyped-secret", &["n8n: ", "refused the API key"]),
        ("OPENAI_BASE_URL", &nowhere, &["Model: ", "cannot be reached"]),
        ("TELEGRAM_BOT_TOKEN", "1:mistyped-secret", &["Telegram: ", "@BotFather"]),
        ("DISCORD_TOKEN", "mistyped-secret", &["Discord: ", "developer portal"]),
        ("REDIS_URL", &nowhere.replace("http", "redis"), &["Storage: Redis", "REDIS_URL"]),
        ("FLOWRIGHT_PUBLIC_URL", &nowhere, &["n8n does not reach", "ECONNREFUSED"]),
        ("FLOWRIGHT_PUBLIC_URL", &other.url, &["n8n does not reach", "another program"]),
        ("FLOWRIGHT_LISTEN", &other.url["http://".len()..], &["in use", "FLOWRIGHT_LISTEN"]),
        ("FLOWRIGHT_TIMEZONE", "Europe/Berlinn", &["Settings: ", "`Europe/Berlin`"]),
    ];
    for (variable, value, words) in cases {
        fails_only_with(world.installation().with(variable, value), words).await;
    }
    let provider = format!("[credential_provider]\nurl = '{nowhere}'\ntoken = 'mistyped-secret'");
    let files: [(&str, &[&str]); 4] = [
        (&provider, &["Credential provider: ", "Connection refused"]),
        ("[workflows.credentials]\nslackApi = 'gone'", &["`slackApi`", "does not know"]),
        ("[workflows.credentials]\nslakApi = 'gone'", &["did you mean `slackApi`"]),
        ("[model]\nlarge_fallback = 'spare'", &["Model: spare"]),
    ];
    for (file, words) in files {
        fails_only_with(world.installation().with_settings_file(file), words).await;
    }
    world.discord.forbid_files();
    fails_only_with(world.installation(), &["Discord: ", "\"Team\"", "lacks: Attach Files;"]).await;
}

#[tokio::test]
async fn an_older_n8n_is_noticed_and_the_test_workflow_is_deleted() {
    let n8n = Recorder::answering(|mut request| async move {
        if request.path == "/" {
            let release = BASE64_STANDARD.encode(json!({ "release": "n8n@1.99.0" }).to_string());
            return Html(format!("<meta name=\"n8n:config:sentry\" content=\"{release}\">"))
                .into_response();
        }
        request.headers.remove("host");
        let url = required("FLOWRIGHT_TEST_N8N_URL") + &request.path;
        let forwarded = crate::support::http().request(request.method, url);
        let reply = forwarded.headers(request.headers).body(request.body).send().await.unwrap();
        (reply.status(), reply.bytes().await.unwrap()).into_response()
    })
    .await;
    let world = World::start().await;
    let sandbox = world.installation().with("N8N_BASE_URL", &n8n.url);
    fails_only_with(sandbox, &["Catalog: ", "catalog sync --npm 1.99.0"]).await;

    let published = n8n.requests().into_iter().find(|it| it.path.ends_with("/publish")).unwrap();
    let id = published.path.rsplit('/').nth(1).unwrap();
    assert!(Sandbox::real_n8n().workflow(id).await.is_err());
}
