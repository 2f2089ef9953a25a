//! Judges the runs.
//!
//! A finding is an error if a run showed it and no data would avoid it, or if a step failed on data
//! of which none was made up. What made-up data may have caused is a warning.

use super::copy::ENDLESS_CODE;
use super::flow::{Flow, Place};
use super::outcome::Outcome;
use super::routes::Routes;
use super::steps::{Role, Steps};
use super::trace::{Leaf, Trace};
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::n8n::RunStatus;
use crate::redact::excerpt;
use crate::workflow::compile::{outputs, text_of};
use crate::workflow::{script, strings};
use serde_json::Value;

/// The code of a finding that cut the trial short.
pub const STOPPED: &str = "trial-stopped";
pub const RUN_FAILED: &str = "run-failed";
/// Parts of the errors that n8n gives for a mistake in the workflow's own text.
const OWN_MISTAKES: [&str; 6] = [
    "invalid syntax",
    "Referenced node doesn't exist",
    "is not defined",
    "this is a function, please add ()",
    "Assignment to constant variable",
    "before initialization",
];
/// What JavaScript and Luxon write for a value that is not there.
const NON_VALUES: [&str; 4] = ["undefined", "NaN", "Invalid DateTime", "Invalid Date"];

pub struct Judge<'a> {
    pub steps: &'a Steps<'a>,
    pub trace: &'a Trace<'a>,
    pub routes: &'a Routes,
    pub catalog: &'a Catalog,
    pub outcomes: &'a [Outcome<'a>],
}

impl Judge<'_> {
    pub fn findings(&self) -> Vec<Diagnostic> {
        let mut found: Vec<_> = self.outcomes.iter().filter_map(|it| self.failure(it)).collect();
        found.extend(self.outcomes.iter().filter_map(|it| self.silence(it)));
        for &at in &self.steps.order {
            let mut own = [self.empty_values(at), self.dead_ends(at), self.odd_calls(at)].concat();
            own.extend(self.endless_loop(at).into_iter().chain(self.empty_results(at)));
            found.extend(own.into_iter().map(|it| it.on(self.steps.name(at))));
        }
        found.sort_by_key(|it| it.severity);
        let mut distinct: Vec<Diagnostic> = Vec::new();
        for it in found {
            // One failure, met with different samples, differs only in the values that it quotes.
            let is_repeat = |earlier: &Diagnostic| {
                (&earlier.code, &earlier.node) == (&it.code, &it.node)
                    && (it.code == RUN_FAILED || earlier.message == it.message)
            };
            if !distinct.iter().any(is_repeat) {
                distinct.push(it);
            }
        }
        distinct
    }

    fn failure(&self, outcome: &Outcome<'_>) -> Option<Diagnostic> {
        if matches!(outcome.run.status, RunStatus::Canceled | RunStatus::Waiting) {
            return Some(Diagnostic::warning(STOPPED, "a run took too long, and was stopped"));
        }
        let (at, why) = outcome.failure()?;
        let Some(at) = at else {
            return Some(Diagnostic::warning(RUN_FAILED, format!("a run failed: {why}")));
        };
        let step = &self.steps.all[at];
        let is_given = !outcome.feed.given.is_empty();
        let names_a_file = |it: &str| it.contains("binary") || it.contains("Binary");
        let needs_file = step.node.parameters.values().flat_map(strings).any(names_a_file);
        let is_runner_down =
            ["Task request timed out", "task runner"].iter().any(|it| why.contains(it));
        let is_excused = step.role == Role::Live || needs_file || is_runner_down;
        let always_fails = (self.outcomes.iter().filter(|it| it.reached(at)))
            .all(|it| it.failure().is_some_and(|(failed, _)| failed == Some(at)));
        let is_own = OWN_MISTAKES.iter().any(|mistake| why.contains(mistake))
            || self.trace.facts[at].has_wrong_type && why.contains("Wrong type")
            || why.contains("hasn't been executed") && always_fails && self.names_later_step(at);
        let finding = match () {
            _ if step.kind == "stopAndError" && !is_given => return None,
            _ if why.contains(ENDLESS_CODE) => {
                Diagnostic::warning(STOPPED, format!("{ENDLESS_CODE}, and was stopped"))
            }
            _ if step.kind == "stopAndError" || is_excused => {
                Diagnostic::warning(RUN_FAILED, format!("it failed in the trial: {why}"))
            }
            _ if is_own || self.reads_nothing(at) || !self.follows_invented(outcome, at) => {
                Diagnostic::error(RUN_FAILED, format!("it fails: {why}"))
            }
            _ => Diagnostic::warning(RUN_FAILED, format!("it fails on the sample data: {why}")),
        };
        Some(finding.on(self.steps.name(at)))
    }

    /// Whether any data in the run was made up. A step can read a branch that does not lead to it.
    fn follows_invented(&self, outcome: &Outcome<'_>, at: usize) -> bool {
        outcome.feed.is_partly_given
            || self.steps.order.iter().any(|&earlier| {
                let step = &self.steps.all[earlier];
                let is_made_up = match step.role {
                    Role::Trigger => {
                        let want = self.trace.wants.of(Place::root(earlier, false).origin);
                        !step.brings_no_data() || want.is_some_and(|it| !it.fields.is_empty())
                    }
                    Role::Answers => true,
                    Role::Passes => !matches!(step.kind, "wait" | "respondToWebhook"),
                    _ => false,
                };
                is_made_up
                    && earlier != at
                    && outcome.reached(earlier)
                    && !outcome.feed.given.contains(&earlier)
            })
    }

    /// Whether it is code that never looks at any item.
    fn reads_nothing(&self, at: usize) -> bool {
        let step = &self.steps.all[at];
        let is_data = |name: &str| name.starts_with('$') || matches!(name, "item" | "items");
        let script = script::code(step.text("jsCode")).ok().filter(|_| step.kind == "code");
        // Code that throws on purpose may sit on a branch for bad input.
        script.is_some_and(|it| {
            !it.always_throws && !it.identifiers.iter().any(|it| is_data(&it.name))
        })
    }

    fn names_later_step(&self, at: usize) -> bool {
        let texts = self.steps.all[at].node.parameters.values().flat_map(strings);
        let scripts = texts.filter_map(|text| script::parameter(text).ok());
        let graph = &self.steps.graph;
        scripts.into_iter().any(|script| {
            let mut named = script.node_references().filter_map(|it| graph.find(it.name));
            named.any(|other| graph.leads_to(at, other) && !graph.leads_to(other, at))
        })
    }

    fn silence(&self, outcome: &Outcome<'_>) -> Option<Diagnostic> {
        let hook = &self.steps.all[outcome.feed.trigger];
        let is_silent = hook.kind == "webhook"
            && hook.text("responseMode") == "responseNode"
            && outcome.run.status == RunStatus::Success
            && outcome.cut_loops().next().is_none()
            && outcome.responder().is_none();
        let message = "a run ends without an answer, so the caller gets an empty one";
        is_silent.then(|| Diagnostic::warning("no-response", message).on(&hook.node.name))
    }

    fn empty_values(&self, at: usize) -> Vec<Diagnostic> {
        let probe = self.outcomes.first().and_then(|it| it.copy.probes.get(&at));
        let probed = probe.into_iter().flat_map(|probe| &probe.leaves);
        let findings = probed.filter_map(|&n| {
            let (parameter, leaf) = &self.trace.facts[at].leaves[n];
            let finding = self.empty_value(at, n, leaf).or_else(|| self.stray_read(leaf))?;
            Some(finding.at(format!("parameters.{parameter}")))
        });
        findings.collect()
    }

    fn empty_value(&self, at: usize, n: usize, leaf: &Leaf) -> Option<Diagnostic> {
        let is_empty = |value: &Value| {
            value.is_null()
                || value == "" && !leaf.is_guarded
                || NON_VALUES.iter().any(|it| value == it)
        };
        // A sample may leave a field empty on purpose, to take a branch.
        let is_telling = |outcome: &&Outcome<'_>| {
            leaf.flow.places().iter().all(|place| {
                outcome.feed.given.contains(&place.origin.step)
                    || !outcome.feed.demands.steers(place)
            })
        };
        let values = self.outcomes.iter().filter(is_telling).flat_map(|it| it.probed(at));
        let values: Vec<_> = values.map(|it| &it[format!("leaf{n}")]).collect();
        let source = excerpt(&leaf.source);
        (!values.is_empty() && values.into_iter().all(is_empty)).then(|| match leaf.flow {
            Flow::Missing => {
                let message = format!("`{source}` is always empty: there is no such field here");
                Diagnostic::error("empty-value", message)
            }
            _ => Diagnostic::warning("empty-value", format!("`{source}` came out empty")),
        })
    }

    /// A read from the receipt of an action, which seems meant for the data before it.
    fn stray_read(&self, leaf: &Leaf) -> Option<Diagnostic> {
        let Flow::Data(place) = &leaf.flow else { return None };
        let (origin, field) = (&self.steps.all[place.origin.step], place.field(0)?);
        let is_made_up = |it: &Outcome<'_>| !it.feed.given.contains(&place.origin.step);
        if origin.role != Role::Answers
            || place.origin.failed
            || !self.outcomes.iter().all(is_made_up)
        {
            return None;
        }
        let shape = origin.output.map(|it| &it.fields).filter(|it| it.fields().next().is_some());
        let is_like_request = matches!(field, "body" | "query")
            && place.field(1).is_some()
            && self.steps.triggers().any(|at| self.steps.all[at].kind == "webhook");
        let is_stray = shape.is_none_or(|shape| shape.field(field).is_none())
            && (is_like_request || shape.is_some() && !origin.reads());
        is_stray.then(|| {
            let (source, name) = (excerpt(&leaf.source), &origin.node.name);
            let message = format!(
                "`{source}` reads the reply of {name}, which is not known to have `{field}`"
            );
            Diagnostic::warning("assumed-field", message)
        })
    }

    /// Fields that code made, and that never had a value.
    fn empty_results(&self, at: usize) -> Option<Diagnostic> {
        let step = &self.steps.all[at];
        let items = self.outcomes.iter().flat_map(|it| it.items(&step.node.name, 0));
        let items: Vec<_> =
            items.filter(|_| step.kind == "code" && step.role == Role::Real).collect();
        let mut names = items.first()?.as_object()?.keys();
        let name = names.find(|name| items.iter().all(|it| it.get(name) == Some(&Value::Null)))?;
        let message = format!("the field `{}` of its result came out empty", excerpt(name));
        Some(Diagnostic::warning("empty-value", message))
    }

    /// Outputs that lead somewhere and never had an item.
    fn dead_ends(&self, at: usize) -> Vec<Diagnostic> {
        let (step, facts) = (&self.steps.all[at], &self.trace.facts[at]);
        let is_clean = |it: &&Outcome<'_>| it.reached(at) && it.run.status == RunStatus::Success;
        let clean: Vec<_> = self.outcomes.iter().filter(is_clean).collect();
        let is_invented = clean.iter().all(|it| it.feed.given.is_empty())
            && !self.steps.all.iter().any(|step| step.role == Role::Live);
        let is_unused = |&exit: &usize| {
            self.outcomes.iter().all(|it| it.items(&step.node.name, exit).next().is_none())
        };
        let unused = self.steps.exits(at).into_iter().filter(is_unused);
        let unused = unused.filter(|&exit| step.error_output() != Some(exit));
        let unused = unused.filter(|_| step.role == Role::Real && !clean.is_empty());
        let findings = unused.filter_map(|exit| {
            let names = outputs::names(step.node, self.catalog);
            let branch = names.get(exit).filter(|_| step.kind != "filter");
            let never = branch.map_or("no item passes".to_owned(), |name| {
                format!("no item takes its branch `{name}`")
            });
            let empty = "it gave no items, so the steps after it did not run";
            Some(match facts.tests.get(exit) {
                Some(test) if test.constant() == Some(false) => Diagnostic::error(
                    "dead-branch",
                    format!("{never}: its condition reads a field that is never there"),
                ),
                Some(_) if is_invented && self.routes.tried.contains(&(at, exit)) => {
                    Diagnostic::warning("dead-branch", format!("{never}, whatever sample is tried"))
                }
                _ if facts.is_starved => {
                    Diagnostic::error("no-items", format!("{empty}: its list is never there"))
                }
                None if !step.decides() && exit == 0 && step.kind != "compareDatasets" => {
                    Diagnostic::warning("no-items", empty)
                }
                _ => return None,
            })
        });
        findings.collect()
    }

    /// What the real node would refuse, or its recipient wonder at.
    fn odd_calls(&self, at: usize) -> Vec<Diagnostic> {
        let step = &self.steps.all[at];
        let mut found = Vec::new();
        for outcome in self.outcomes.iter().filter(|_| step.is_stood_in()) {
            let calls = outcome.calls(at);
            let Some(call) = calls.first() else { continue };
            if strings(call).any(|text| text.contains("[object Object]")) {
                let message = "an object is written into its text as `[object Object]`";
                found.push(Diagnostic::warning("object-as-text", message));
            }
            let is_json_reply =
                step.kind == "respondToWebhook" && step.text("respondWith") == "json";
            let body = if is_json_reply { &call["responseBody"] } else { &call["jsonBody"] };
            if let Some(text) = body.as_str().filter(|it| !it.is_empty() && !it.starts_with('='))
                && serde_json::from_str::<Value>(text).is_err()
            {
                let message = format!("its body is not JSON: {}", excerpt(&text_of(body)));
                found.push(Diagnostic::warning("invalid-json", message));
            }
            let is_looped = self.steps.graph.leads_to(at, at);
            if step.role == Role::Answers
                && !(step.reads() || is_looped || self.trace.varies_by_item(at))
                && step.node.parameters.values().flat_map(strings).all(|it| !it.contains("autoMap"))
                && calls.len() > 1
                && matches!(step.text("operation"), "send" | "sendMessage" | "post" | "sendLegacy")
            {
                let message = "it sends the same message once for each item that it gets";
                found.push(Diagnostic::warning("repeated-message", message));
            }
        }
        found
    }

    /// A run that was meant to go round again proves nothing, so all that entered must be cut.
    fn endless_loop(&self, at: usize) -> Option<Diagnostic> {
        let mut entered = self.outcomes.iter().filter(|it| it.reached(at)).peekable();
        entered.peek()?;
        entered.all(|it| it.cut_loops().any(|cut| cut == at)).then_some(())?;
        let graph = &self.steps.graph;
        let mut round =
            self.steps.order.iter().filter(|&&it| graph.leads_to(it, at) && graph.leads_to(at, it));
        Some(match round.all(|&it| matches!(self.steps.all[it].kind, "set" | "noOp")) {
            true => Diagnostic::error("endless-loop", "a loop returns here, and nothing ends it"),
            false => Diagnostic::warning(STOPPED, "a loop kept returning here, and was stopped"),
        })
    }
}
