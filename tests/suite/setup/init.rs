#![cfg(all(feature = "discord", feature = "telegram"))]

use crate::stand_ins::{Discord, Person, StandIn, Telegram};
use crate::support::{PATIENCE, Sandbox, ScriptedModel, Server, required};
use flowright::config::Settings;
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

async fn model() -> ScriptedModel {
    ScriptedModel::with_standing_answers(|_| Some(json!({ "ok": true }).to_string())).await
}

#[tokio::test]
async fn it_tests_each_answer_finds_the_admins_and_writes_a_private_file() {
    let (model, discord, telegram) =
        (model().await, Discord::start().await, Telegram::start().await);
    let mut sandbox = Sandbox::new().with("FLOWRIGHT_LISTEN", "127.0.0.1:0");
    for (name, value) in discord.variables().into_iter().chain(telegram.variables()) {
        if name.ends_with("_API_URL") {
            sandbox.set(name, value);
        }
    }
    let (n8n, key) = (required("FLOWRIGHT_TEST_N8N_URL"), required("FLOWRIGHT_TEST_N8N_KEY"));
    let answers: [&[&str]; 6] = [
        &[&n8n, "wrong-key", "yes"],
        &["", &key],
        &["9", "5", &model.url, "", "say \"hi\" \\ now"],
        &["", "1:mistyped", ""],
        &[Telegram::TOKEN, ""],
        &["y", Discord::TOKEN, ""],
    ];
    let mut init = sandbox.command(&["init"]).spawn().unwrap();
    let typed = answers.concat().join("\r\n") + "\r\n";
    init.stdin.take().unwrap().write_all(typed.as_bytes()).await.unwrap();

    let mut lines = BufReader::new(init.stdout.take().unwrap()).lines();
    let (mut shown, mut waiting) = (String::new(), vec![&discord as &dyn StandIn, &telegram]);
    while let Some(line) = tokio::time::timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap()
    {
        if let Some((_, code)) = line.split_once("in a private chat: ") {
            let platform = waiting.pop().unwrap();
            platform.say(Person::new(666), "/start");
            platform.say(Person::new(42), code);
        }
        shown += &format!("{line}\n");
    }
    assert!(init.wait().await.unwrap().success(), "{shown}");
    for words in ["refused the API key", "@BotFather and set", "oauth2/authorize", "n8n reaches"] {
        assert!(shown.contains(words), "no `{words}` in:\n{shown}");
    }
    assert!(!shown.contains(&key) && !shown.contains(Telegram::TOKEN));
    assert_eq!(telegram.unconfirmed().len(), 2, "the daemon is still to get them");

    let file = shown.split_once("Wrote ").unwrap().1.split(',').next().unwrap();
    assert_eq!(std::fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    let settings = Settings::from_sources(Some(file.as_ref()), &|_| None).unwrap();
    assert_eq!(settings.access.admins, ["telegram:42", "discord:42"].map(|id| id.parse().unwrap()));
    assert_eq!(settings.openai.model.unwrap(), "say \"hi\" \\ now");
    let doctor = sandbox.run(&["doctor"]).await;
    assert!(doctor.code == 0 && !doctor.stdout.contains("warning"), "{doctor:?}");
}

#[tokio::test]
async fn it_never_overwrites_settings_unasked() {
    let (model, old) = (model().await, "secret_key = 'the one that must not be lost'");
    let sandbox = Sandbox::new().with_settings_file(old);
    let files = || {
        let entries = std::fs::read_dir(sandbox.path()).unwrap();
        let mut texts: Vec<_> =
            entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
        texts.sort();
        texts
    };
    let nowhere = Server::stopped_url();
    for input in ["", "\n", "no\n", &format!("yes\n{nowhere}\n")] {
        assert_ne!(sandbox.run_with_input(&["init"], input).await.code, 0);
        assert_eq!(files(), [old]);
    }

    let input = format!("yes\nftp://n8n\nkey\n{nowhere}\n\nno\n5\n{}\n\n\nno\nno\n", model.url);
    let ran = sandbox.run_with_input(&["init"], &input).await;
    assert!(ran.code == 0 && ran.stdout.contains("Next: flowright chat"), "{ran:?}");
    assert_eq!(sandbox.settings().n8n.base_url.unwrap().as_str(), nowhere);
    assert_eq!(files()[1], old);
}
