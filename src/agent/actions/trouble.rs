//! What an owner does about a failed run: ask why, have it fixed, retry it, or hear no more of it.

use super::{Acted, edit, executions, run_now, try_out};
use crate::agent::intent::{Followup, Intent, Target, Verb};
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::agent::{Failure, alerts};
use crate::draft::Draft;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::store::WorkflowRecord;
use crate::trial::Verdict;
use crate::watch::{self, Cause, FailedRun};
use chrono_tz::Tz;

const FIX: &str = "Fix what made the run fail, and keep what the workflow is meant to do.";

pub async fn why(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    let Some(failed) = find(turn, record, None).await? else { return Ok(no_failure(record)) };
    let mut outcome = explanation(turn, record, &failed);
    if failed.has_succeeded_since {
        outcome.say(phrase!("A later run succeeded."));
    }
    Ok(alerts::with_remedies(outcome, record, &failed.breakdown))
}

pub async fn fix(turn: &mut Turn<'_>, record: &WorkflowRecord, run: Option<&str>) -> Acted {
    let Some(failed) = find(turn, record, run).await? else { return Ok(no_failure(record)) };
    let advice = match failed.breakdown.cause {
        cause if cause.is_the_workflows_fault() => {
            let base = turn.services.deployer()?.base(turn.user, &record.id).await?;
            let mut draft = Draft::editing(turn.message.chat, base);
            draft.evidence = failed.evidence();
            draft.tried_on.recorded = Some(failed.recording());
            if !is_mended(turn, record, &failed, &draft).await? {
                return edit::begin(turn, draft, FIX.to_owned()).await;
            }
            phrase!("It has been changed since, and now passes a trial on the input that failed.")
        }
        Cause::Credential => phrase!(
            "No change to the workflow would help. Renew the account with /connect, or ask an \
             admin to, and then retry."
        ),
        Cause::Unknown => phrase!("Without a reason, I cannot tell what to change."),
        _ => phrase!("No change to the workflow would help. Retry it in a while."),
    };
    let step = Followup::Retry { run: failed.breakdown.run.clone(), is_agreed: false };
    let retry = Intent::Follow { id: record.id.clone(), step };
    Ok(explanation(turn, record, &failed).ending(advice).offering(Primary, phrase!("Retry"), retry))
}

async fn is_mended(
    turn: &Turn<'_>,
    record: &WorkflowRecord,
    failed: &FailedRun,
    draft: &Draft,
) -> Result<bool, Failure> {
    let versions = turn.services.store.version_notes(record).await?;
    let is_changed = versions.first().is_some_and(|latest| latest.saved_at > failed.breakdown.at);
    // A trial passes whatever a service would have refused.
    if !is_changed || failed.breakdown.cause != Cause::Step {
        return Ok(false);
    }
    let mut draft = draft.clone();
    try_out::test(turn, &mut draft).await?;
    Ok(draft.trial.is_some_and(|report| report.verdict == Verdict::Passed))
}

pub async fn retry(
    turn: &Turn<'_>,
    record: &WorkflowRecord,
    run: Option<&str>,
    is_agreed: bool,
) -> Acted {
    let Some(failed) = find(turn, record, run).await? else { return Ok(no_failure(record)) };
    if failed.was_retried() {
        return Ok(Outcome::saying(phrase!("That run has been retried already, and succeeded.")));
    }
    if !is_agreed {
        return Ok(warning(turn, record, &failed));
    }
    turn.hold_lock().await?;
    if let Some(outcome) = run_now::if_begun_before(turn, record).await? {
        return Ok(outcome);
    }
    let deployer = turn.services.deployer()?;
    Ok(match deployer.retry(turn.user, &record.id, &failed.breakdown.run).await? {
        Some(run) => executions::ended(record, &run),
        None => Outcome::saying(phrase!("It is still running. /executions will show how it ends.")),
    })
}

pub async fn mute(turn: &Turn<'_>, record: &WorkflowRecord, muted: bool) -> Acted {
    turn.services.store.set_muted(&record.id, muted).await?;
    let name = bold(&record.name);
    if !muted {
        return Ok(Outcome::saying(phrase!("I will tell you when {name} fails.", name = name)));
    }
    let unmute = Intent::Manage { verb: Verb::Unmute, target: Target::Picked(record.id.clone()) };
    let quiet = phrase!("I will say nothing more of {name} until you /unmute it.", name = name);
    Ok(Outcome::saying(quiet).offering(Plain, phrase!("Unmute"), unmute))
}

fn warning(turn: &Turn<'_>, record: &WorkflowRecord, failed: &FailedRun) -> Outcome {
    let step = || failed.breakdown.step.as_ref().map_or(phrase!("its last step").into(), bold);
    let mut outcome = explanation(turn, record, failed);
    outcome.gap();
    outcome.say(phrase!(
        "A retry goes on from {step}, for real, with what the earlier steps gave at the time.",
        step = step(),
    ));
    outcome.say(phrase!(
        "Whatever {step} sent or saved before it failed could happen twice. So could the later \
         steps, if the job has been done in another way since.",
        step = step(),
    ));
    if failed.has_succeeded_since {
        outcome.say(phrase!("A later run succeeded."));
    }
    let step = Followup::Retry { run: failed.breakdown.run.clone(), is_agreed: true };
    ask_to_retry(outcome, Intent::Follow { id: record.id.clone(), step })
}

pub fn ask_to_retry(outcome: Outcome, retry: Intent) -> Outcome {
    outcome
        .ending(phrase!("Shall I retry it?"))
        .offering(Primary, phrase!("Retry"), retry)
        .offering(Plain, phrase!("No"), Intent::Decline)
        .asking(Asking::Consent)
}

async fn find(
    turn: &Turn<'_>,
    record: &WorkflowRecord,
    run: Option<&str>,
) -> Result<Option<FailedRun>, Failure> {
    Ok(watch::failed_run(turn.services, record, run).await?)
}

fn explanation(turn: &Turn<'_>, record: &WorkflowRecord, failed: &FailedRun) -> Outcome {
    alerts::explanation(record, &failed.breakdown, turn.timezone().unwrap_or(Tz::UTC))
}

fn no_failure(record: &WorkflowRecord) -> Outcome {
    let change = Intent::Edit { target: Target::Picked(record.id.clone()), request: String::new() };
    Outcome::saying(phrase!(
        "n8n has no recent failed run of {name}. If it does the wrong thing, tell me what to change.",
        name = bold(&record.name),
    ))
    .offering(Plain, phrase!("Change"), change)
}
