//! A question for the small model, with a closed schema for its answer.

use crate::llm::{Budget, LlmError, Model, Prompt, Role, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Question {
    pub name: &'static str,
    pub system: &'static str,
    pub text: String,
    /// The schema of each field of the answer. All are required.
    pub fields: Value,
    pub max_tokens: u32,
}

impl Question {
    pub async fn ask<T: DeserializeOwned>(
        self,
        model: &Model,
        budget: &mut Budget,
    ) -> Result<T, LlmError> {
        let names: Vec<_> = self.fields.as_object().into_iter().flat_map(|it| it.keys()).collect();
        let json = json!({
            "type": "object",
            "properties": self.fields,
            "required": names,
            "additionalProperties": false,
        });
        let prompt = Prompt {
            schema: Some(Schema { name: self.name.to_owned(), json, strict: true }),
            max_tokens: self.max_tokens,
            ..Prompt::new(Role::Small, self.system, self.text)
        };
        model.ask_json(&prompt, budget).await
    }
}
