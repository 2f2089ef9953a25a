//! A workflow's last runs.

use super::Acted;
use crate::agent::outcome::{Outcome, Privacy};
use crate::agent::phrase::{Fact, bold, code, phrase};
use crate::agent::turn::Turn;
use crate::agent::{preview, status};
use crate::n8n::{Run, RunError};
use crate::store::WorkflowRecord;
use chrono_tz::Tz;

const SHOWN: usize = 10;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    let runs = turn.services.deployer()?.executions(turn.user, &record.id, SHOWN).await?;
    let name = bold(&record.name);
    if runs.is_empty() {
        return Ok(Outcome::saying(phrase!("{name} has not run yet.", name = name)).private());
    }
    let zone = turn.timezone().unwrap_or(Tz::UTC);
    let heading = phrase!("The last runs of {name} ({zone}):", name = name, zone = zone.name());
    let mut outcome = Outcome::saying(heading);
    for run in &runs {
        outcome.say(line(run, zone));
        tell_error(&mut outcome, run);
    }
    Ok(outcome.private())
}

/// How a run that the user asked for has ended.
pub fn ended(record: &WorkflowRecord, run: &Run) -> Outcome {
    let headline = phrase!("I ran {name}: {result}", name = bold(&record.name));
    let mut outcome = Outcome::saying(headline.with("result", status::of_run(run.status)));
    if run.error.is_some() {
        tell_error(&mut outcome, run);
        outcome.privacy = Privacy::Details;
    }
    outcome
}

fn tell_error(outcome: &mut Outcome, run: &Run) {
    if let Some(RunError { node, message }) = &run.error {
        outcome.indented(match node {
            Some(node) => phrase!("{step}: {error}", step = bold(node), error = code(message)),
            None => phrase!("{error}", error = code(message)),
        });
    }
}

fn line(run: &Run, zone: Tz) -> Fact {
    let mut line = vec![status::of_run(run.status)];
    if let Some(started) = run.started_at {
        line.extend([", ".into(), preview::moment(started.with_timezone(&zone))]);
    }
    if let Some((started, stopped)) = run.started_at.zip(run.stopped_at) {
        line.push(format!(", {:.2} s", (stopped - started).as_seconds_f64()).into());
    }
    Fact::Sequence(line)
}
