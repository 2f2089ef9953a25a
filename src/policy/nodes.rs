//! The node types that reach into n8n's own machine or account.

use super::{Kind, Review, family};
use crate::catalog::Catalog;

pub(super) fn review(it: &mut Review<'_>) {
    let credentials = it.credentials();
    let node = it.node;
    let is_allowed =
        |name: &String| [&node.type_name, node.short_type(), family(node)].contains(&name.as_str());
    if it.context.settings.allowed_nodes.iter().any(is_allowed) {
        return;
    }
    let is_listed = |name: &str| {
        let tables = &it.context.settings.allowed_tables;
        it.text(name).is_some_and(|table| tables.iter().any(|allowed| allowed == table))
    };
    let (kind, reason) = match family(node) {
        "executeCommand" | "ssh" => (Kind::Shell, "runs shell commands"),
        "git" => (Kind::Shell, "runs Git on n8n's machine"),
        "readWriteFile" | "readBinaryFile" | "readBinaryFiles" | "writeBinaryFile"
        | "localFileTrigger" => (Kind::Files, "uses the files on n8n's machine"),
        "dataTable" if it.is_left_at("resource", "row") && is_listed("dataTableId") => return,
        "dataTable" | "evaluation" | "evaluationTrigger" => {
            (Kind::DataTable, "uses n8n's data tables, which all users share")
        }
        // Earlier versions put the workflow's id before the key.
        "vectorStoreInMemory" if node.version() > 1.1 && !is_listed("memoryKey") => {
            (Kind::DataTable, "uses n8n's in-memory vector stores, which all users share")
        }
        "messageAnAgent" => {
            (Kind::OtherWorkflow, "calls an agent that is defined elsewhere in n8n")
        }
        "debugHelper" | "toolExecutor" => (Kind::Code, "is a tool for n8n's own developers"),
        name if name == "n8n" || credentials.contains(&"n8nApi") => {
            (Kind::N8nApi, "uses n8n's own API, which reaches everyone's workflows")
        }
        // A new or community node that signs in to a service is taken for an app's.
        _ if Catalog::builtin().node(&node.type_name).is_none() && credentials.is_empty() => {
            (Kind::UnknownNode, "is of a type whose effects are not known")
        }
        _ => return,
    };
    it.raise(kind, "type", reason);
}
