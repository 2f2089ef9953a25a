//! Finds the mistakes in a workflow without running it.
//!
//! An error means that the workflow will fail or misbehave, and a doubt is a warning. Every rule runs
//! on every workflow, so one pass reports everything. `docs/diagnostics.md` lists the codes.

mod braces;
mod code;
mod connections;
mod credentials;
mod expressions;
mod fields;
mod findings;
mod fix;
mod flow;
mod members;
mod nodes;
mod parameters;
mod path;
mod references;
mod requests;
mod responses;
mod schedules;
mod sequences;
mod settings;
mod spelling;
mod sub_nodes;
mod subject;
mod units;

pub use fix::{FIXED, fix, fix_document};

use super::read::Document;
use super::{MAX_NAME_CHARS, Workflow};
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use findings::Findings;
use subject::Subject;

const RULES: &[fn(&Subject<'_>, &mut Findings)] = &[
    settings::check,
    nodes::check,
    parameters::check,
    credentials::check,
    requests::check,
    schedules::check,
    expressions::check,
    code::check,
    fields::check,
    connections::check,
    sub_nodes::check,
    flow::check,
    responses::check,
];

/// Errors first, then in the order of the nodes.
pub fn check(workflow: &Workflow, catalog: &Catalog) -> Vec<Diagnostic> {
    run_rules(workflow, catalog).into_diagnostics()
}

/// What is malformed in a document, and then the mistakes in as much as could be read.
pub fn check_document(document: &Document, catalog: &Catalog) -> Vec<Diagnostic> {
    let mistakes = document.workflow.iter().flat_map(|workflow| check(workflow, catalog));
    document.problems.iter().cloned().chain(mistakes).collect()
}

/// What [`check`] lets pass, but n8n needs in order to save the workflow, or to `publish` it.
pub fn readiness(workflow: &Workflow, catalog: &Catalog, publish: bool) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if workflow.name.trim().is_empty() {
        errors.push(Diagnostic::error("missing-name", "the workflow needs a name").at("name"));
    } else if workflow.name.chars().count() > MAX_NAME_CHARS {
        let message = format!("the workflow's name is longer than {MAX_NAME_CHARS} characters");
        errors.push(Diagnostic::error("long-name", message).at("name"));
    }
    if publish && !can_publish(workflow, catalog) {
        let message = "to be published, the workflow needs a trigger that is not manual, such as \
                       a schedule or a webhook";
        errors.push(Diagnostic::error("missing-trigger", message));
    }
    errors
}

/// Whether anything but a click in n8n's editor can start the workflow.
pub fn can_publish(workflow: &Workflow, catalog: &Catalog) -> bool {
    workflow.nodes.iter().any(|node| {
        let is_manual = matches!(node.short_type(), "manualTrigger" | "manualChatTrigger");
        subject::is_trigger(node, catalog) && !is_manual && !node.is_disabled()
    })
}

fn run_rules(workflow: &Workflow, catalog: &Catalog) -> Findings {
    let subject = Subject::new(workflow, catalog);
    let mut findings = Findings::default();
    RULES.iter().for_each(|rule| rule(&subject, &mut findings));
    findings
}
