//! Asks each configured model one question.

use super::Finding;
use crate::config::Settings;
use crate::llm::{Model, Prompt, Role};
use serde_json::{Map, Value};

const SUBJECT: &str = "Model";

/// Each is asked by itself, since a fallback would cover for a model that is down.
pub async fn check(settings: &Settings) -> Vec<Finding> {
    let mut alone = settings.clone();
    let fallbacks = [alone.model.large_fallback.take(), alone.model.small_fallback.take()];
    let model = match Model::new(&alone) {
        Ok(model) => model,
        Err(error) => return vec![Finding::failed(SUBJECT, error)],
    };
    let mut findings = vec![ask(&model, Role::Large).await];
    if model.name(Role::Small) != model.name(Role::Large) {
        findings.push(ask(&model, Role::Small).await);
    }
    for fallback in fallbacks.into_iter().flatten() {
        alone.model.small = Some(fallback);
        findings.push(match Model::new(&alone) {
            Ok(model) => ask(&model, Role::Small).await,
            Err(error) => Finding::failed(SUBJECT, error),
        });
    }
    findings
}

async fn ask(model: &Model, role: Role) -> Finding {
    let question = Prompt::new(role, "Answer with JSON only.", r#"Repeat this: {"ok": true}"#);
    let (prompt, name) = (Prompt { max_tokens: 50, ..question }, model.name(role));
    match model.ask_json::<Map<String, Value>>(&prompt, &mut model.budget()).await {
        Ok(_) if role == Role::Large && model.role_is_small(role).await => Finding::warning(
            SUBJECT,
            format!("{name} answers, but is small: use a larger one for more than simple requests"),
        ),
        Ok(_) => Finding::ok(SUBJECT, format!("{name} answers")),
        Err(error) if error.is_outage() => Finding::failed(SUBJECT, format!("{name}: {error}")),
        Err(error) => {
            Finding::failed(SUBJECT, format!("{name}: {error}; choose an instruction-tuned model"))
        }
    }
}
