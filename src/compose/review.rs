//! Decides what is wrong with a model's answer, and who can put it right.

use super::card::card;
use super::grounding::{self, INVENTED, UNUSED};
use super::{Composer, Composition, Rails, Request};
use crate::catalog::Catalog;
use crate::credentials;
use crate::diagnostic::{Audience, Diagnostic, Severity};
use crate::plan::{DELIVERY_PLACEHOLDER, Remarks};
use crate::redact::Secrets;
use crate::workflow::compile::{Block, Compiled, operation_of};
use crate::workflow::schedule::SCHEDULE_TRIGGER;
use crate::workflow::{Workflow, check};
use indexmap::IndexSet;
use serde_json::json;
use std::collections::HashSet;

const MAX_PROBLEMS_SHOWN: usize = 10;
const REPAIR_CARD_CHARS: usize = 1500;

pub struct Review<'a> {
    pub catalog: &'a Catalog,
    pub request: &'a Request,
    /// The workflow that is being changed.
    pub original: Option<&'a Workflow>,
    rails: Rails,
    secrets: Option<&'a Secrets>,
    /// Doubts that the model has heard once. It may know better, so they are not repeated.
    raised: HashSet<String>,
}

impl<'a> Review<'a> {
    pub fn new(
        composer: &Composer<'a>,
        request: &'a Request,
        original: Option<&'a Workflow>,
    ) -> Self {
        let Composer { catalog, rails, .. } = *composer;
        let secrets = composer.caller.as_ref().map(|caller| caller.secrets);
        Self { catalog, request, original, rails, secrets, raised: HashSet::new() }
    }

    /// A review that gives no benefit of the doubt, for a model that was not told of any.
    pub fn afresh(&self) -> Self {
        Self { raised: HashSet::new(), ..*self }
    }

    pub fn judge(&mut self, remarks: Remarks, compiled: Compiled) -> Composition {
        let mut composition = Composition {
            assumptions: remarks.assume,
            suggestions: remarks.suggest,
            impossible: remarks.cannot.filter(|why| !why.trim().is_empty()),
            ..Composition::default()
        };
        if composition.impossible.is_some() {
            return composition;
        }
        if !remarks.ask.is_empty() {
            let is_answered = |question: &String| {
                self.request.answered.iter().any(|(asked, _)| asked.contains(question))
            };
            composition.questions = remarks.ask.into_iter().filter(|it| !is_answered(it)).collect();
            if composition.questions.is_empty() {
                let message = "the user has answered that already; go by their answer";
                composition.diagnostics.push(Diagnostic::error("repeated-question", message));
            }
            return composition;
        }

        let Compiled { mut workflow, mut diagnostics } = compiled;
        // The checker would only report the holes that the compiler's errors left.
        if !diagnostics.iter().any(Diagnostic::is_error) {
            self.set_timezone(&mut workflow);
            diagnostics.extend(self.examine(&workflow));
        }
        for doubt in diagnostics.iter_mut().filter(|it| matches!(&*it.code, UNUSED | INVENTED)) {
            if !self.raised.insert(doubt.message.clone()) {
                settle(doubt);
            }
        }
        Composition { attempt: Some(workflow), diagnostics, ..composition }
    }

    /// A doubt as a mistake, unless the model has heard it.
    pub fn raise_once(&mut self, doubt: &Diagnostic) -> Option<Diagnostic> {
        let (severity, audience) = (Severity::Error, Audience::Model);
        self.raised.insert(doubt.message.clone()).then(|| Diagnostic {
            severity,
            audience,
            ..doubt.clone()
        })
    }

    fn examine(&self, workflow: &Workflow) -> Vec<Diagnostic> {
        let findings = |workflow| {
            if !self.rails.checker {
                return Vec::new();
            }
            let mut found = check::check(workflow, self.catalog);
            found.extend(check::readiness(workflow, self.catalog, true));
            found
        };
        let mut found = findings(workflow);
        let mut known = self.request.words();
        let mut given = known.clone();
        if let Some(original) = self.original {
            // What was wrong before is not this change's to repair.
            let before = findings(original);
            found.retain(|new| {
                !before.iter().any(|old| {
                    (&old.code, &old.path, &old.message) == (&new.code, &new.path, &new.message)
                })
            });
            known += &json!(original.nodes).to_string();
            given.clone_from(&self.request.text);
            if workflow == original {
                found.push(Diagnostic::error("no-change", "these edits change nothing"));
            }
        }
        if self.rails.grounding {
            // A service's key becomes its credential. Asked to use it, a model would post it.
            let keys = self.secrets.map(|it| credentials::service_keys(it, workflow, self.catalog));
            given = keys.into_iter().flatten().fold(given, |given, key| given.replace(key, ""));
            found.extend(grounding::invented(workflow, self.catalog, &known));
            found.extend(grounding::unused(&given, self.original.into_iter().chain([workflow])));
        }
        let posts_here = |it: &&crate::workflow::Node| {
            it.parameters.get("url") == Some(&DELIVERY_PLACEHOLDER.into())
        };
        if !self.request.in_chat
            && self.original.is_none()
            && let Some(node) = workflow.nodes.iter().find(posts_here)
        {
            found.push(Diagnostic::error("no-chat", "there is no chat to post in").on(&node.name));
        }
        found
    }

    fn set_timezone(&self, workflow: &mut Workflow) {
        let has_schedule =
            |it: &Workflow| it.nodes.iter().any(|node| node.type_name == SCHEDULE_TRIGGER);
        // A schedule that already ran in n8n's own zone must not move.
        let is_new = has_schedule(workflow) && !self.original.is_some_and(has_schedule);
        if let Some(zone) =
            self.request.timezone.filter(|_| is_new && workflow.timezone().is_none())
        {
            workflow.settings.insert("timezone".into(), zone.name().into());
        }
    }

    /// The mistakes as the model is told them, with the cards of the operations concerned.
    pub fn complaint(&self, composition: &Composition) -> String {
        let mut problems = Vec::new();
        let mut operations = IndexSet::new();
        for mistake in composition.mistakes().take(MAX_PROBLEMS_SHOWN) {
            problems.push(format!("- {mistake}"));
            let node = composition.attempt.as_ref().zip(mistake.node.as_ref());
            let node = node.and_then(|(workflow, name)| workflow.node(name));
            let of_node = node
                .filter(|it| Block::of(it).is_none())
                .and_then(|it| operation_of(it, self.catalog));
            operations.extend(of_node.map(|operation| operation.id.as_str()));
            if mistake.code == "unknown-operation" {
                operations.extend(mistake.alternatives.iter().take(2).map(String::as_str));
            }
        }
        let words = self.request.words();
        let operations = operations.into_iter().filter_map(|id| self.catalog.operation(id));
        let cards: Vec<_> =
            operations.map(|it| card(self.catalog, it, &words, REPAIR_CARD_CHARS)).collect();
        let (start, end) =
            include_str!("../../prompts/repair.md").split_once("{problems}").unwrap_or_default();
        format!("{start}{}{}", problems.join("\n"), end.replace("{cards}", &cards.join("\n")))
    }
}

/// Ends the repairs: what is still missing is the user's to tell.
pub fn conclude(mut composition: Composition) -> Composition {
    for diagnostic in composition.diagnostics.iter_mut().filter(|it| it.audience == Audience::Model)
    {
        if diagnostic.code == INVENTED {
            settle(diagnostic);
        } else if diagnostic.code == "missing-parameter" && diagnostic.is_error() {
            let what = diagnostic.path.as_deref().and_then(|path| path.rsplit('.').next());
            ask_for(diagnostic, what.unwrap_or("value").to_owned());
        }
    }
    let errors = || composition.diagnostics.iter().filter(|it| it.is_error());
    let questions =
        errors().filter(|it| it.audience == Audience::User).map(|it| it.message.clone());
    let questions: IndexSet<_> = questions.collect();
    if errors().next().is_none() {
        composition.workflow = composition.attempt.take();
    }
    composition.questions.extend(questions);
    composition
}

/// A value that stays unused is shown to the user, and one that stays invented is asked for.
fn settle(doubt: &mut Diagnostic) {
    match doubt.alternatives.pop() {
        Some(what) => ask_for(doubt, what),
        None => (doubt.severity, doubt.audience) = (Severity::Warning, Audience::Preview),
    }
}

fn ask_for(diagnostic: &mut Diagnostic, what: String) {
    let step = diagnostic.node.as_deref().unwrap_or("the workflow");
    diagnostic.message = format!("Which {what} should the step \"{step}\" use?");
    diagnostic.audience = Audience::User;
}
