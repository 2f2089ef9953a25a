use crate::support::Sandbox;
use flowright::config::{ChatRef, Settings, TelegramMode};
use flowright::message::Platform;
use flowright::n8n::N8n;
use serde_json::Value;

const EXAMPLE: &str = include_str!("../../../config/flowright.toml");

fn from_file(toml: &str) -> Sandbox {
    Sandbox::new().with_settings_file(toml)
}

fn complaint(sandbox: &Sandbox) -> String {
    sandbox.try_settings().unwrap_err().to_string()
}

#[test]
fn the_environment_overrides_the_file() {
    let settings = from_file(
        r#"
        timezone = "Europe/Oslo"
        [n8n]
        base_url = "http://127.0.0.1:1"
        api_key = "env:MY_KEY"
        [telegram]
        token = "env:NOT_SET"
        mode = "webhook"
        [access]
        roles = [1234567890123456789, "7"]
        chats = ["telegram:-100123"]
        [workflows.credentials]
        gmailOAuth2 = "abc"
        slackApi = 12
        "#,
    )
    .with("MY_KEY", "from-the-variable\r")
    .with("TELEGRAM_BOT_TOKEN", "wins")
    .with("N8N_HOST", "localhost:2")
    .with("OPENAI_API_KEY", "")
    .with("FLOWRIGHT_ADMINS", "telegram:1, discord:2")
    .with("FLOWRIGHT_MODEL_TIMEOUT_S", "1800")
    .settings();
    assert_eq!(settings.n8n.base_url.as_ref().unwrap().as_str(), "http://localhost:2");
    assert_eq!(settings.n8n.api_key.as_ref().unwrap().expose(), "from-the-variable");
    assert_eq!(settings.telegram.token.as_ref().unwrap().expose(), "wins");
    assert_eq!(settings.telegram.mode, TelegramMode::Webhook);
    assert!(settings.openai.api_key.is_none());
    assert_eq!(settings.model.timeout_s.get(), 1800);
    assert_eq!(settings.access.admins, ["telegram:1", "discord:2"].map(|id| id.parse().unwrap()));
    assert_eq!(settings.access.roles, [1234567890123456789, 7]);
    assert_eq!(settings.access.chats, [ChatRef { platform: Platform::Telegram, id: -100123 }]);
    assert_eq!(settings.workflows.credentials["gmailOAuth2"], "abc");
    assert_eq!(settings.workflows.credentials["slackApi"], "12");
    assert!(!format!("{settings:?}").contains("from-the-variable"));
}

#[test]
fn a_file_as_people_save_it_works() {
    for ending in ["", "/", "/api/v1", "/api/v1/", "/home/workflows"] {
        let toml = format!(
            "\u{feff}[n8n]\r\nbase_url = \"http://127.0.0.1:1/n8n{ending}\"\r\napi_key = \"k\"\r\n"
        );
        let n8n = N8n::new(&from_file(&toml).settings().n8n).unwrap();
        assert_eq!(n8n.editor_url("7"), "http://127.0.0.1:1/n8n/workflow/7");
    }
}

#[test]
fn a_mistyped_setting_is_named_with_the_nearest() {
    for (toml, wrong, right) in [
        ("[n8n]\napi_kye = 'x'", "n8n.api_kye", "n8n.api_key"),
        ("[telgram]\ntoken = 'x'", "telgram.token", "telegram.token"),
        ("admins = []", "admins", "access.admins"),
        ("N8N_API_KEY = 'x'", "N8N_API_KEY", "n8n.api_key"),
        ("[access]\ntimezone = 'UTC'", "access.timezone", "timezone"),
        ("[workflow.credentials]\nslackApi = 'x'", "workflow.credentials", "workflows.credentials"),
    ] {
        let expected = format!("there is no setting `{wrong}`; did you mean `{right}`?");
        assert_eq!(complaint(&from_file(toml)), expected);
    }
}

#[test]
fn a_wrong_value_names_its_place_and_never_a_secret() {
    for (sandbox, expected) in [
        (from_file("timezone = 'Europe/Berlinn'"), &["`timezone`", "`Europe/Berlin`"][..]),
        (from_file("[n8n]\napi_key = hunter2hunter2"), &["flowright.toml", "line 2"]),
        (from_file("[n8n]\napi_key = 'env:ABSENT'"), &["`n8n.api_key`", "ABSENT"]),
        (from_file("[n8n]\nbase_url = 'ftp://x'"), &["`n8n.base_url`", "not an address"]),
        (from_file("[n8n]\nconcurrency = 0"), &["`n8n.concurrency`"]),
        (from_file("n8n = 'hunter2hunter2'"), &["`n8n`"]),
        (from_file("[model]\nprovider = 'antropic'"), &["`model.provider`", "anthropic"]),
        (Sandbox::new().with("FLOWRIGHT_USERS", "ann"), &["FLOWRIGHT_USERS", "telegram:123"]),
        (Sandbox::new().with("FLOWRIGHT_MODEL_TIMEOUT_S", "soon"), &["FLOWRIGHT_MODEL_TIMEOUT_S"]),
        (Sandbox::new().with("FLOWRIGHT_CONFIG", "absent.toml"), &["absent.toml"]),
    ] {
        let said = complaint(&sandbox);
        assert!(expected.iter().all(|part| said.contains(part)), "{said}");
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn the_example_covers_every_setting() {
    let is_setting =
        |line: &&str| line.starts_with("#") && !line.starts_with("# ") && line.len() > 1;
    let uncommented: Vec<_> =
        EXAMPLE.lines().map(|line| if is_setting(&line) { &line[1..] } else { line }).collect();
    let sandbox = Sandbox::new();
    let file = sandbox.write("all.toml", uncommented.join("\n"));
    let only_the_files = |name: &str| EXAMPLE.contains(&format!("env:{name}")).then(|| "x".into());
    let all = Settings::from_sources(Some(&file), &only_the_files).unwrap();
    for (name, value) in serde_json::to_value(all).unwrap().as_object().unwrap() {
        let section = value.as_object().into_iter().flatten();
        let mut settings: Vec<_> =
            section.map(|(key, value)| (format!("{name}.{key}"), value)).collect();
        if settings.is_empty() {
            settings.push((name.clone(), value));
        }
        for (key, value) in settings {
            assert_ne!(value, &Value::Null, "the example lacks {key}");
        }
    }
    from_file(EXAMPLE).settings();
}

#[tokio::test]
async fn a_missing_setting_is_named() {
    let sandbox = Sandbox::new();
    let services = sandbox.services().await;
    assert!(services.n8n().err().unwrap().to_string().contains("N8N_BASE_URL"));
    assert!(services.model().err().unwrap().to_string().contains("OPENAI_API_KEY"));
}
