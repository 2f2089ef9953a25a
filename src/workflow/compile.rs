//! Turns a plan into a workflow.
//!
//! A plan is compiled by adding its steps to an empty workflow, so edits share all of this code.

mod bind;
mod blocks;
mod builder;
mod element;
mod expression;
mod fill;
mod habits;
mod links;
pub mod outputs;
mod scope;
mod shapes;
mod slots;
mod yields;

pub use blocks::{Block, text_of};
pub(super) use builder::Builder;
pub(crate) use element::with_plain_elements;
pub use expression::HTML_ESCAPE;
pub(super) use expression::quoted;
pub use fill::operation_of;
pub use links::id_in;
pub use shapes::MATCHING_COLUMNS;
pub use slots::{Job, Slot};
pub(crate) use yields::is_an_act;

use super::Workflow;
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::plan::{MAX_STEPS, Plan, normalize};
use serde_json::Map;

/// A workflow, which is whole only if none of the diagnostics is an error.
#[derive(Debug, Clone)]
pub struct Compiled {
    pub workflow: Workflow,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn compile(plan: Plan, catalog: &Catalog) -> Compiled {
    let plan = normalize(plan);
    let settings = Map::from_iter([("executionOrder".into(), "v1".into())]);
    let workflow = Workflow { name: plan.name, settings, ..Workflow::default() };
    if !(1..=MAX_STEPS).contains(&plan.steps.len()) {
        let message = format!("a plan has 1 to {MAX_STEPS} steps, not {}", plan.steps.len());
        return Compiled { workflow, diagnostics: vec![Diagnostic::error("plan-size", message)] };
    }
    let mut builder = Builder::new(workflow, catalog);
    builder.add_all(plan.steps);
    let mut compiled = builder.finish();
    if compiled.workflow.name.is_empty() {
        let names: Vec<_> = compiled.workflow.nodes.iter().take(3).map(|it| &*it.name).collect();
        compiled.workflow.name = names.join(" → ").chars().take(100).collect();
    }
    compiled
}
