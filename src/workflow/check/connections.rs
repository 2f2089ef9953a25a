//! Each connection by itself: its ends, its kind and its indices.

use super::findings::Findings;
use super::path::Path;
use super::subject::{Step, Subject};
use crate::catalog::Port;
use crate::workflow::{MAIN, Target};
use std::collections::HashSet;

const KINDS: &[&str] = &[
    MAIN,
    "ai_agent",
    "ai_chain",
    "ai_document",
    "ai_embedding",
    "ai_languageModel",
    "ai_memory",
    "ai_outputParser",
    "ai_reranker",
    "ai_retriever",
    "ai_textSplitter",
    "ai_tool",
    "ai_vectorStore",
];

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    let connections = Path::top("connections");
    for (name, kinds) in &subject.workflow.connections {
        let path = connections.key(name);
        let Some(from) = subject.step(name) else {
            let message = format!("a connection starts at {name:?}, but no node has that name");
            out.refusal(None, &path, "unknown-node", message).key_choices(name, subject.names());
            continue;
        };
        for (kind, outputs) in kinds {
            let path = path.key(kind);
            if !KINDS.contains(&kind.as_str()) {
                let message = format!("there is no kind of connection {kind:?}");
                out.refusal(Some(from), &path, "wrong-connection-kind", message)
                    .key_choices(kind, KINDS.iter().copied());
                continue;
            }
            for (output, targets) in outputs.iter().enumerate() {
                let (path, targets) = (path.index(output), targets.as_deref().unwrap_or_default());
                if !targets.is_empty() {
                    source(from, kind, output, &path, out);
                }
                let mut seen = HashSet::new();
                for (at, target) in targets.iter().enumerate() {
                    let path = path.index(at);
                    if !seen.insert((&target.node, target.index)) {
                        let message = format!("it is connected to {:?} twice", target.node);
                        out.error(from, &path, "duplicate-connection", message)
                            .only_if(kind == MAIN);
                    }
                    destination(subject, from, kind, target, &path, out);
                }
            }
        }
    }
}

fn source(from: &Step<'_>, kind: &str, output: usize, path: &Path<'_>, out: &mut Findings) {
    let Some(ports) = &from.outputs else { return };
    let mut names = port_names(ports, kind);
    if kind == MAIN && from.node.has_error_output() && !names.is_empty() {
        names.push("error");
    }
    if names.is_empty() {
        let message = match ports.first() {
            Some(port) => format!("{} gives {}, not {kind}", from.label(), port.kind),
            None => format!("{} has no outputs", from.label()),
        };
        out.error(from, path, "wrong-connection-kind", message);
    } else if output >= names.len() {
        let message = format!(
            "nothing ever leaves by output {output}, since {} has {}",
            from.label(),
            listed("output", &names)
        );
        // These two send what they discard to an output that the editor does not show.
        let is_undeclared = output == 1 && matches!(from.kind(), "filter" | "removeDuplicates");
        let finding = out.error(from, path, "unknown-output", message).only_if(!is_undeclared);
        if kind == MAIN && output == names.len() && !from.node.has_error_output() {
            finding.append("; an error output needs \"onError\": \"continueErrorOutput\"");
        }
    }
}

fn destination(
    subject: &Subject<'_>,
    from: &Step<'_>,
    kind: &str,
    target: &Target,
    path: &Path<'_>,
    out: &mut Findings,
) {
    let name = &target.node;
    let Some(to) = subject.step(name) else {
        let message = format!("it is connected to {name:?}, but no node has that name");
        out.refusal(Some(from), &path.key("node"), "unknown-node", message)
            .value_choices(name, subject.names());
        return;
    };
    let gives = |ports: &[Port]| ports.iter().any(|port| port.kind == kind);
    if target.kind != kind {
        let message = format!("a connection under {kind:?} has the type {:?}", target.kind);
        out.error(from, &path.key("type"), "wrong-connection-kind", message)
            .repair(from.outputs.as_deref().is_some_and(gives).then_some(kind));
    }
    let Some(ports) = &to.inputs else { return };
    let names = port_names(ports, kind);
    let matters = !to.node.is_disabled();
    if names.is_empty() {
        let message = match kind {
            MAIN if to.is_trigger => format!("{name:?} is a trigger, and takes no input"),
            MAIN => format!("{name:?} ({}) takes no items", to.label()),
            "ai_outputParser" if to.get("hasOutputParser").is_some() => {
                format!("{name:?} ignores this parser until its hasOutputParser is true")
            }
            _ => format!("{name:?} ({}) has no {kind} input as it is set", to.label()),
        };
        out.error(from, path, "wrong-connection-kind", message).only_if(matters);
    } else if target.index >= names.len() {
        let message = format!(
            "it is connected to input {} of {name:?}, which has {}",
            target.index,
            listed("input", &names)
        );
        out.error(from, &path.key("index"), "unknown-input", message)
            .only_if(matters)
            .repair((names.len() == 1 && kind == MAIN).then_some(0));
    }
}

fn port_names<'a>(ports: &'a [Port], kind: &str) -> Vec<&'a str> {
    ports.iter().filter(|port| port.kind == kind).map(|port| port.name.as_str()).collect()
}

/// As in "outputs 0 (true), 1 (false)".
fn listed(noun: &str, names: &[&str]) -> String {
    let entry = |(index, name): (usize, &&str)| match *name {
        "" => index.to_string(),
        name => format!("{index} ({name})"),
    };
    match names {
        [_] => format!("only {noun} 0"),
        _ => format!(
            "{noun}s {}",
            names.iter().enumerate().map(entry).collect::<Vec<_>>().join(", ")
        ),
    }
}
