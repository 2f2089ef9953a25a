//! What AI nodes need attached, and what they expect of their input.

use super::fields;
use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::catalog::Port;

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        let ports = step.inputs.as_deref().unwrap_or_default();
        for (at, port) in ports.iter().enumerate().filter(|(_, port)| !port.is_main()) {
            let index = ports[..at].iter().filter(|other| other.kind == port.kind).count();
            attachments(subject, step, port, index, out);
        }
        if step.is_live() {
            chat_input(subject, step, out);
        }
    }
}

fn attachments(
    subject: &Subject<'_>,
    step: &Step<'_>,
    port: &Port,
    index: usize,
    out: &mut Findings,
) {
    let (kind, path) = (&port.kind, Path::node(step.at));
    let wires = subject.graph.incoming(step.at).iter();
    let attached: Vec<_> = (wires.filter(|wire| wire.kind == kind && wire.input == index))
        .map(|wire| &subject.steps[wire.from])
        .filter(|sub_node| !sub_node.node.is_disabled())
        .collect();
    let name = if port.name.is_empty() { kind } else { &port.name };
    if attached.is_empty() && port.required {
        let message = format!(
            "{} needs its {name}: connect a sub-node to it, from the sub-node, as {kind}",
            step.label()
        );
        out.error(step, &path, "missing-sub-node", message).only_if(step.runs);
    } else if attached.is_empty() && kind == "ai_outputParser" && step.is_on("hasOutputParser") {
        let message = "hasOutputParser is true, but no parser is attached, so the answer is text";
        out.warning(step, &path, "missing-sub-node", message);
    }
    if let Some(most) = port.max_connections.filter(|&most| attached.len() > most) {
        let message = format!("it takes {most} {name}, but {} are attached", attached.len());
        out.error(step, &path, "too-many-sub-nodes", message).only_if(step.runs);
    }
    let completes_text =
        |model: &&&Step<'_>| model.kind().starts_with("lm") && !model.kind().starts_with("lmChat");
    if let Some(model) = attached.iter().find(completes_text).filter(|_| port.chat_model_only) {
        let message = format!("it needs a chat model, and {:?} is not one", model.node.name);
        out.error(step, &path, "wrong-sub-node", message).only_if(step.runs);
    }
}

/// By default, prompts and memories read fields that only a chat trigger gives.
fn chat_input(subject: &Subject<'_>, step: &Step<'_>, out: &mut Findings) {
    for (switch, automatic, field, manual, own) in [
        ("promptType", "auto", "chatInput", "define", "text"),
        ("sessionIdType", "fromInput", "sessionId", "customKey", "sessionKey"),
    ] {
        if step.text(switch) != Some(automatic) {
            continue;
        }
        // The editor shows the field, greyed out, and the node never reads it.
        let written = step.text(own).filter(|_| step.node.parameters.contains_key(own));
        if written
            .is_some_and(|it| it.len() > 1 && !it.contains(field) && !it.contains("chat_input"))
        {
            let message = format!("{own:?} is ignored unless {switch} is {manual:?}");
            out.error(step, &Path::parameters(step.at).key(own), "hidden-parameter", message);
            continue;
        }
        if fields::input_may_have(subject, step, field) {
            continue;
        }
        let from_chat = |host: &&Step<'_>| {
            let chats =
                subject.steps_of("chatTrigger").chain(subject.steps_of("manualChatTrigger"));
            chats.into_iter().any(|chat| chat.at == host.at || subject.leads_to(chat, host))
        };
        // A memory also asks the chat trigger itself, wherever that is.
        if field == "sessionId" && subject.hosts(step).iter().any(from_chat) {
            continue;
        }
        let message = format!(
            "it reads {field} from its input, which has none; set {switch} to {manual:?} and give {own}"
        );
        out.error(step, &Path::parameters(step.at).key(switch), "missing-chat-input", message);
    }
}
