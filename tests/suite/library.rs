//! What only an embedding program does. The examples in `docs/library.md` are tested as well.

use crate::conversation::bot::greeter;
use crate::support::Sandbox;
use flowright::llm::{Answer, Call, Failure, Stop};
use flowright::{Dialogue, Model, ModelProvider, UserId};
use std::sync::Arc;

struct OwnModel;

#[async_trait::async_trait]
impl ModelProvider for OwnModel {
    async fn complete(&self, call: Call<'_>) -> Result<Answer, Failure> {
        let text = match &call.prompt.schema {
            Some(schema) if schema.name == "keywords" => r#"{"keywords":[]}"#.to_owned(),
            _ => greeter("Embedded").to_string(),
        };
        Ok(Answer { text, stop: Stop::Finished, input_tokens: 1, output_tokens: 1 })
    }
}

#[tokio::test]
async fn a_dialogue_on_a_model_of_ones_own_deploys_for_those_admitted() {
    let sandbox = Sandbox::new().with_n8n();
    let model = Model::with_provider(Arc::new(OwnModel), "own");
    let dialogue = Dialogue::new(sandbox.services().await.with_model(model));
    let preview = dialogue.say(UserId::OPERATOR, "/new Greet callers").await.unwrap();
    let deploy = &preview.buttons[0];
    let refused = dialogue.press("telegram:9".parse().unwrap(), deploy).await.unwrap();
    assert!(refused.text.to_string().contains("let you in"), "{refused:?}");
    let deployed = dialogue.press(UserId::OPERATOR, deploy).await.unwrap();
    assert!(deployed.text.to_string().contains("Embedded is live"), "{deployed:?}");
}
