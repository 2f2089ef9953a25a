//! What HTTP Request needs beyond its declared parameters.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::workflow::script::{self, PartKind};

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        if matches!(step.kind(), "httpRequest" | "httpRequestTool" | "toolHttpRequest") {
            url(step, out);
            body(step, out);
        }
    }
}

fn url(step: &Step<'_>, out: &mut Findings) {
    let written = step.text("url").unwrap_or_default();
    let parts = script::split(written);
    let Some(first) = parts.first().filter(|part| part.kind == PartKind::Text) else { return };
    let start = written[first.span.clone()].trim_start().to_lowercase();
    let is_whole = parts.len() == 1;
    let fits = |scheme: &str| start.starts_with(scheme) || !is_whole && scheme.starts_with(&start);
    // Placeholders stand for a value that is filled in before the request is made.
    let is_placeholder = start.starts_with('{') || start.starts_with("flowright://");
    if !is_placeholder && !fits("http://") && !fits("https://") {
        let parameters = Path::parameters(step.at);
        out.error(
            step,
            &parameters.key("url"),
            "invalid-url",
            "the URL must start with http:// or https://",
        );
    }
}

fn body(step: &Step<'_>, out: &mut Findings) {
    let parameters = Path::parameters(step.at);
    for (switch, name) in [
        ("specifyBody", "jsonBody"),
        ("specifyQuery", "jsonQuery"),
        ("specifyHeaders", "jsonHeaders"),
    ] {
        if step.text(switch) == Some("json") && step.text(name) == Some("") {
            let message = format!("{switch} is \"json\", so {name} needs a value");
            out.error(step, &parameters.key(name), "missing-parameter", message);
        }
    }
}
