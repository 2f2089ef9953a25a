//! Runs a copy of a workflow on n8n, with every outside effect replaced by a stand-in.
//!
//! `trace` learns what the workflow expects of its data, `routes` and `feed` make samples that take
//! each branch, `copy` builds what n8n runs, and `findings` judges the result.

mod choice;
mod copy;
mod feed;
mod findings;
mod flow;
mod gaps;
mod outcome;
mod recording;
mod report;
mod routes;
mod sample;
mod session;
mod steps;
mod trace;
mod wants;

pub use recording::Recording;
pub use report::{Case, Effect, Report, Response, Verdict};
pub use session::{mark_for_sweep, sweep};

use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::n8n::{Ended, N8n};
use crate::policy;
use crate::redact::{PLACEHOLDER_START, Secrets};
use crate::services::Services;
use crate::workflow::{Node, Workflow, strings_mut};
use copy::Copy;
use feed::Given;
use findings::{Judge, RUN_FAILED, STOPPED};
use outcome::Outcome;
use routes::Routes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use session::Halt;
use std::cmp::Reverse;
use std::time::{Duration, Instant};
use steps::Steps;
use trace::Trace;
use tracing::Instrument;

/// What a secret's placeholder starts with in the copy.
const SECRET_STAND_IN: &str = "__HIDDEN_";
const MOST_NODES: usize = 500;
const MOST_INPUT_BYTES: usize = 2_000_000;
const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// How often a loop may go round with made-up data, whose lists are short, and with given data.
const ROUNDS: (usize, usize) = (25, 250);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// A webhook's body (its query, if it takes GET), or another trigger's item or list of items.
    pub input: Option<Value>,
    /// The trigger and the stand-ins give what they gave in this run.
    pub recorded: Option<Recording>,
    /// Make the GET requests that need no credential and that policy has nothing against.
    pub live_reads: bool,
}

/// Tries a workflow that holds placeholders for its `secrets`. Their values never reach the copy.
///
/// The copy is deleted even if this future is dropped.
pub async fn run(
    services: &Services,
    user: UserId,
    workflow: &Workflow,
    secrets: &Secrets,
    options: &Options,
) -> Report {
    let started = Instant::now();
    let n8n = match services.n8n() {
        _ if !services.settings.trial.enabled => return Report::untested("trials are turned off"),
        Ok(n8n) => n8n.clone(),
        Err(error) => return Report::untested(error),
    };
    if workflow.nodes.len() > MOST_NODES {
        return Report::untested(format!("a trial takes at most {MOST_NODES} steps"));
    }
    let (workflow, given) = harmless(workflow, secrets, options);
    if given.to_string().len() > MOST_INPUT_BYTES {
        return Report::untested(format!("its input is over {} MB", MOST_INPUT_BYTES / 1_000_000));
    }
    let (services, live_reads) = (services.clone(), options.live_reads);
    let work = async move {
        let trying = attempt(&services, &n8n, workflow, &given, live_reads);
        // A sweep reads every copy whole, those of all the trials under way too.
        let sweeping = async {
            match services.store.first_sight("trials swept", SWEEP_EVERY).await {
                Ok(false) => Ok(()),
                _ => sweep(&n8n).await,
            }
        };
        let (report, swept) = tokio::join!(trying, sweeping);
        if let Err(error) = swept {
            tracing::debug!(%error, "could not sweep old trial copies");
        }
        report
    };
    let report = tokio::spawn(work.instrument(tracing::debug_span!("trial", %user))).await;
    let report = report.unwrap_or_else(|_| Report::untested("the trial ran into a bug"));
    Report { millis: started.elapsed().as_millis() as u64, ..report }
}

async fn attempt(
    services: &Services,
    n8n: &N8n,
    mut workflow: Workflow,
    given: &Value,
    live_reads: bool,
) -> Report {
    let (settings, catalog) = (&services.settings, services.catalog());
    if let (None, Some(zone)) = (workflow.timezone(), settings.timezone) {
        workflow.settings.insert("timezone".into(), zone.name().into());
    }
    let context = policy::Context::new(&settings.policy);
    let concerns = live_reads.then(|| policy::review(&workflow, catalog, &context));
    let may_read = |node: &Node| {
        concerns
            .as_ref()
            .is_some_and(|all| all.iter().all(|it| it.node.as_ref() != Some(&node.name)))
    };
    let steps = Steps::of(&workflow, catalog, may_read);
    let trace = Trace::of(&steps);
    let routes = Routes::plan(&steps, &trace);
    let given = Given { input: given.get("input"), recorded: given["recorded"].as_object() };
    let feeds = feed::feeds(&steps, &trace, &routes, &given);
    let Some(first) = feeds.first() else { return Report::untested("it has no trigger") };
    let copy = Copy::of(&steps, &trace, if first.given.is_empty() { ROUNDS.0 } else { ROUNDS.1 });
    let limit = Duration::from_secs(settings.trial.timeout_s.get().into());
    let runs = match session::execute(n8n, &copy, &feeds, limit).await {
        Ok(runs) => runs,
        Err(halt) => return halted(halt, limit),
    };
    let number = |run: &Ended| {
        run.nodes[&copy.start][0].pointer("/data/main/0/0/json/body/number").and_then(Value::as_u64)
    };
    let outcomes: Vec<_> = (feeds.iter())
        .filter_map(|feed| {
            let run = runs.iter().find(|run| number(run) == Some(feed.number as u64))?;
            Some(Outcome { steps: &steps, copy: &copy, feed, run })
        })
        .collect();
    match outcomes.len() == feeds.len() {
        true => judge(&Judge {
            steps: &steps,
            trace: &trace,
            routes: &routes,
            catalog,
            outcomes: &outcomes,
        }),
        false if runs.iter().any(|run| run.status == crate::n8n::RunStatus::Canceled) => {
            halted(Halt::TooSlow, limit)
        }
        false => Report::untested("n8n kept no data of its runs"),
    }
}

fn judge(judge: &Judge<'_>) -> Report {
    let Judge { steps, trace, outcomes, catalog, .. } = *judge;
    let diagnostics = judge.findings();
    let verdict = match () {
        _ if diagnostics.iter().any(Diagnostic::is_error) => Verdict::Failed,
        _ if diagnostics.iter().any(|it| it.code == STOPPED) => Verdict::Stopped,
        _ if diagnostics.iter().any(|it| it.code == RUN_FAILED)
            && outcomes.iter().all(|it| it.run.error.is_some()) =>
        {
            Verdict::Inconclusive
        }
        _ => Verdict::Passed,
    };
    let case = |it: &Outcome<'_>| (it.cut_loops().next().is_some(), it.case(catalog));
    let mut cases: Vec<_> = outcomes.iter().map(case).collect();
    cases.sort_by_key(|(was_cut, case)| {
        let is_refused = case.response.as_ref().is_some_and(|it| it.status >= 400);
        let shows_error = case.failure.is_some() && verdict == Verdict::Failed;
        (!shows_error, case.failure.is_some(), *was_cut, is_refused, Reverse(case.effects.len()))
    });
    Report {
        verdict,
        cases: cases.into_iter().map(|(_, case)| case).collect(),
        not_reached: gaps::not_reached(steps, outcomes),
        not_exercised: gaps::not_exercised(steps, trace, outcomes),
        diagnostics,
        millis: 0,
    }
}

fn halted(halt: Halt, limit: Duration) -> Report {
    let seconds = limit.as_secs();
    let why = match halt {
        Halt::N8n(error) => return Report::untested(error),
        Halt::NotStarted => {
            return Report::untested(format!("n8n did not start the copy within {seconds} s"));
        }
        Halt::TooSlow => {
            format!("its runs took too long for a trial of {seconds} s, and were stopped")
        }
        Halt::TooLarge => "its runs made megabytes of data, so they were not read".to_owned(),
    };
    Report::without_runs(Verdict::Stopped, Diagnostic::warning(STOPPED, why))
}

/// The workflow with a harmless text wherever a secret or its placeholder stood.
pub(crate) fn without_secrets(mut workflow: Workflow, secrets: &Secrets) -> Workflow {
    secrets.clone().hide_workflow(&mut workflow);
    let values = workflow.nodes.iter_mut().flat_map(|node| node.parameters.values_mut());
    for text in values.flat_map(strings_mut) {
        *text = text.replace(PLACEHOLDER_START, SECRET_STAND_IN);
    }
    workflow
}

/// The workflow and `{input, recorded}`. They lose their secrets together, so that a key which the
/// workflow compares with its input still matches.
fn harmless(workflow: &Workflow, secrets: &Secrets, options: &Options) -> (Workflow, Value) {
    let mut holder = Node::new("", "", 1.0);
    holder.parameters.extend(options.input.clone().map(|input| ("input".to_owned(), input)));
    let recorded = options.recorded.as_ref().map(|it| ("recorded".to_owned(), json!(it.steps)));
    holder.parameters.extend(recorded);
    let mut workflow = workflow.clone();
    workflow.nodes.push(holder);
    let mut workflow = without_secrets(workflow, secrets);
    let given = workflow.nodes.pop().map(|holder| holder.parameters).unwrap_or_default();
    (workflow, given.into())
}

/// A whole number is written without a fraction, as JavaScript does.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}
