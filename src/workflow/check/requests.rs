//! What a request or a mail needs beyond its declared parameters.

use super::findings::{Findings, excerpt};
use super::path::Path;
use super::subject::{Step, Subject};
use crate::workflow::script::{self, PartKind};
use url::Url;

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        match step.kind().trim_end_matches("Tool") {
            "httpRequest" | "toolHttpRequest" => {
                url(step, "url", out);
                body(step, out);
                headers(step, out);
            }
            "rssFeedRead" => url(step, "url", out),
            "rssFeedReadTrigger" => url(step, "feedUrl", out),
            "graphql" => url(step, "endpoint", out),
            "emailSend" => recipient(step, "toEmail", out),
            "gmail" => recipient(step, "sendTo", out),
            _ => {}
        }
    }
}

fn url(step: &Step<'_>, name: &str, out: &mut Findings) {
    let written = step.text(name).unwrap_or_default();
    let parts = script::split(written);
    let Some(first) = parts.first().filter(|part| part.kind == PartKind::Text) else { return };
    let start = written[first.span.clone()].trim_start().to_lowercase();
    let is_whole = parts.len() == 1;
    let fits = |scheme: &str| start.starts_with(scheme) || !is_whole && scheme.starts_with(&start);
    let message = match Url::parse(&start) {
        // Placeholders stand for a value that is filled in before the request is made.
        _ if ["{", "flowright://", "__secret_"].iter().any(|it| start.starts_with(it)) => return,
        _ if !fits("http://") && !fits("https://") => "the URL must start with http:// or https://",
        Err(_) if is_whole && !start.contains('{') => "the URL has no valid host and port",
        _ => return,
    };
    out.error(step, &Path::parameters(step.at).key(name), "invalid-url", message);
}

fn recipient(step: &Step<'_>, name: &str, out: &mut Findings) {
    let written = step.text(name).unwrap_or_default().trim_start_matches('=');
    if !written.is_empty() && !written.contains(['@', '{', '$']) {
        let message = format!("{:?} is not an email address", excerpt(written));
        out.error(step, &Path::parameters(step.at).key(name), "invalid-email", message);
    }
}

fn headers(step: &Step<'_>, out: &mut Findings) {
    let parameters = Path::parameters(step.at);
    let collection = parameters.key("headerParameters");
    let list = collection.key("parameters");
    for (at, header) in step.entries("headerParameters.parameters").iter().enumerate() {
        let name = header["name"].as_str().unwrap_or_default().trim_start_matches('=').trim();
        let is_refused = |it: char| !it.is_ascii_graphic() || "\"(),/:;<=>?@[\\]{}".contains(it);
        if !name.contains("{{") && name.contains(is_refused) {
            let message = format!("{:?} cannot be the name of a header", excerpt(name));
            out.error(step, &list.index(at).key("name"), "invalid-option", message);
        }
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
