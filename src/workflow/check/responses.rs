//! Webhooks and forms, and the nodes that answer them.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use std::collections::HashMap;

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    let responders: Vec<_> = subject.steps_of("respondToWebhook").collect();
    let waits: Vec<_> = subject.steps_of("wait").filter(|wait| awaits_response(wait)).collect();
    let is_caller =
        |step: &&Step<'_>| matches!(step.kind(), "webhook" | "formTrigger" | "chatTrigger");
    let callers: Vec<_> = subject.steps.iter().filter(is_caller).collect();
    for caller in callers.iter().filter(|caller| caller.kind() != "chatTrigger") {
        response_mode(subject, caller, &responders, &waits, out);
    }
    let has_trigger = subject.steps.iter().any(|step| step.is_trigger);
    let is_started = |step: &&Step<'_>| has_trigger && step.is_live();
    // An unknown type may be a misspelt webhook, which has its own error.
    let unknown = subject.steps.iter().filter(|step| step.values.is_none());
    let sources: Vec<_> =
        callers.iter().copied().chain(subject.steps_of("wait")).chain(unknown).collect();
    for responder in responders.iter().copied().filter(is_started) {
        if !sources.iter().any(|source| subject.leads_to(source, responder)) {
            let message = "no webhook leads here, so there is nobody to respond to";
            out.error(responder, &Path::node(responder.at), "response-mismatch", message)
                .only_if(responder.node.version() >= 1.1);
        }
    }
    for page in subject.steps_of("form").filter(is_started) {
        if !sources
            .iter()
            .any(|it| matches!(it.kind(), "formTrigger" | "") && subject.leads_to(it, page))
        {
            let message = "a form page must follow a Form Trigger";
            out.error(page, &Path::node(page.at), "response-mismatch", message);
        }
    }
    if callers.iter().any(|caller| awaits_response(caller)) {
        silent_branches(subject, &responders, out);
    }
    duplicate_paths(subject, out);
}

fn awaits_response(step: &Step<'_>) -> bool {
    step.text("responseMode") == Some("responseNode")
}

fn response_mode(
    subject: &Subject<'_>,
    caller: &Step<'_>,
    responders: &[&Step<'_>],
    waits: &[&Step<'_>],
    out: &mut Findings,
) {
    let parameters = Path::parameters(caller.at);
    let path = parameters.key("responseMode");
    let mode = caller.text("responseMode").unwrap_or_default();
    let mut reached = responders.iter().filter(|it| subject.leads_to(caller, it));
    if mode == "responseNode" && reached.clone().all(|it| it.node.is_disabled()) {
        let message = "responseMode is \"responseNode\", but no Respond to Webhook node follows";
        out.error(caller, &path, "response-mismatch", message);
    }
    let answers_a_wait = |responder: &Step<'_>| {
        waits.iter().any(|wait| subject.leads_to(caller, wait) && subject.leads_to(wait, responder))
    };
    let Some(responder) = reached.find(|it| !answers_a_wait(it)) else { return };
    let name = &responder.node.name;
    if caller.kind() == "formTrigger" && caller.node.version() > 2.1 {
        let message = format!("{name:?} cannot answer a form; end it with a Form node instead");
        out.error(caller, &path, "response-mismatch", message);
    } else if !matches!(mode, "responseNode" | "streaming") && !mode.starts_with('=') {
        let message =
            format!("{name:?} follows, so responseMode must be \"responseNode\", not {mode:?}");
        out.error(caller, &path, "response-mismatch", message);
    }
}

/// Decisions that lead to a response on one branch, and to none on another.
fn silent_branches(subject: &Subject<'_>, responders: &[&Step<'_>], out: &mut Findings) {
    let graph = &subject.graph;
    let responds = |at: usize| responders.iter().any(|it| it.at == at || graph.leads_to(at, it.at));
    for step in subject.steps_of("if").filter(|step| step.is_live() && responds(step.at)) {
        let is_silent =
            |output| graph.outputs(step.at).all(|it| it.output != output || !responds(it.to));
        if let Some(output) = (0..2).find(|&output| is_silent(output))
            && !responders.iter().any(|it| subject.leads_to(it, step))
        {
            let branch = output == 0;
            let message =
                format!("its {branch} branch has no response, so that caller gets an empty 200");
            out.warning(step, &Path::node(step.at), "response-mismatch", message);
        }
    }
}

fn duplicate_paths(subject: &Subject<'_>, out: &mut Findings) {
    let mut taken = HashMap::new();
    for webhook in subject.steps_of("webhook").filter(|step| step.is_live()) {
        let path = webhook.text("path").unwrap_or_default().trim_matches('/');
        // n8n puts the node's own id in an empty path, and before one with a variable.
        if path.is_empty() || path.contains(':') {
            continue;
        }
        for method in webhook.outputs.iter().flat_map(|ports| ports.iter()) {
            if let Some(other) = taken.insert((&method.name, path), &webhook.node.name) {
                let message = format!("{other:?} also listens for {} on this path", method.name);
                let parameters = Path::parameters(webhook.at);
                out.error(webhook, &parameters.key("path"), "duplicate-webhook", message);
            }
        }
    }
}
