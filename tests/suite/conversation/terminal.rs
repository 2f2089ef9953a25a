//! `flowright chat`, fed by a script.

use super::bot::{Seen, greeter, scripted_model};
use crate::support::nodes::{chain, set};
use crate::support::{Sandbox, http};
use flowright::message::{Reply, Text};

async fn chat(sandbox: &Sandbox, lines: &str) -> Seen {
    let ran = sandbox.run_with_input(&["chat"], lines).await;
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    Reply::from(Text::plain(&ran.stdout)).into()
}

#[tokio::test]
async fn a_script_deploys_with_yes_a_command_or_a_number() {
    let model = scripted_model().await;
    let sandbox = Sandbox::new().with_n8n().with_model(&model);
    for consent in ["yes", "/deploy", "/activate", "1", "/json\nyes"] {
        model.say(greeter("Piped"));
        let done =
            chat(&sandbox, &format!("\u{feff}/new Greet callers\r\n\r\n{consent}\r\n")).await;
        let answer = http().get(done.address()).query(&[("name", "Ana")]).send().await.unwrap();
        assert_eq!(answer.text().await.unwrap(), "Hello, Ana!");
    }
}

#[tokio::test]
async fn a_draft_outlives_the_process_until_it_is_reset() {
    let model = scripted_model().await;
    let sandbox = Sandbox::new().with_model(&model);
    model.say(greeter("Kept\u{1b}[2J"));
    chat(&sandbox, "/new Greet callers\n").await.lacks("\u{1b}");
    chat(&sandbox, "/json\n/deploy\n").await.has("n8n-nodes-base.webhook").has("N8N_BASE_URL");
    chat(&sandbox, "/reset\n/deploy\n").await.has("There is no draft");
}

#[tokio::test]
async fn a_missing_model_or_file_is_named() {
    let seen = chat(&Sandbox::new(), "hello\n/import absent.json\n/quit\n/help\n").await;
    seen.has("OPENAI_API_KEY").has("absent.json: No such file").lacks("/deploy");
}

#[tokio::test]
async fn a_file_in_another_encoding_is_refused_and_not_garbled() {
    let (sandbox, workflow) = (Sandbox::new(), chain([set("Greet", "Café")]).to_string());
    sandbox.write("latin.json", workflow.chars().map(|it| it as u8).collect::<Vec<_>>());
    chat(&sandbox, "/import latin.json\n").await.has("not UTF-8").lacks("Draft");
}
