//! Trials that the user asks for, of the draft or of a deployed workflow.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Phrase, bold, phrase};
use crate::agent::turn::{Turn, unless_stopped};
use crate::agent::{Failure, preview};
use crate::draft::Draft;
use crate::redact::Secrets;
use crate::store::WorkflowRecord;
use crate::trial::{self, Options, Report};
use crate::workflow::Workflow;
use serde_json::{Map, Value};

pub const TRYING: &str = "Trying it out…";

pub async fn draft(turn: &mut Turn<'_>, sample: &str) -> Acted {
    let Some(mut draft) = turn.context.draft.clone().filter(|it| it.settled().is_some()) else {
        return Ok(preview::present(turn));
    };
    let options = match options(sample) {
        Ok(options) => options,
        Err(why) => return Ok(unreadable(&why)),
    };
    match options.input {
        Some(_) => draft.tried_on = options,
        None => draft.tried_on.live_reads = options.live_reads,
    }
    test(turn, &mut draft).await?;
    // Later changes are tried on the same sample, but a live read is asked for each time.
    draft.tried_on.live_reads = false;
    turn.context.draft = Some(draft.revised());
    Ok(preview::present(turn))
}

pub async fn deployed(turn: &Turn<'_>, record: &WorkflowRecord, sample: &str) -> Acted {
    let options = match options(sample) {
        Ok(options) => options,
        Err(why) => return Ok(unreadable(&why)),
    };
    let base = turn.services.deployer()?.base(turn.user, &record.id).await?;
    let report = run(turn, &base.workflow, &base.secrets, &options).await?;
    let mut outcome =
        Outcome::saying(phrase!("I tried a copy of {name}.", name = bold(&record.name)));
    preview::trial::tell(&mut outcome, Some(&report), &options);
    Ok(outcome.private())
}

/// Gives a draft the trial of its workflow.
pub async fn test(turn: &Turn<'_>, draft: &mut Draft) -> Result<(), Failure> {
    if let Some(workflow) = &draft.workflow {
        draft.trial = Some(run(turn, workflow, &draft.secrets, &draft.tried_on).await?);
    }
    Ok(())
}

async fn run(
    turn: &Turn<'_>,
    workflow: &Workflow,
    secrets: &Secrets,
    options: &Options,
) -> Result<Report, Failure> {
    turn.progress()(Phrase::new(TRYING));
    let trying = Box::pin(trial::run(turn.services, turn.user, workflow, secrets, options));
    unless_stopped(&turn.stop, trying).await
}

/// Reads `[live] [JSON | name=value, …]`.
fn options(text: &str) -> Result<Options, String> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let live_reads = first.eq_ignore_ascii_case("live");
    let text = if live_reads { rest } else { text }.trim().trim_matches('`');
    let text = text.trim_prefix("json\n").trim();
    let input = match text.chars().next() {
        None => None,
        Some('{' | '[') => {
            // Phones turn quotation marks into curly ones.
            let straightened = || serde_json::from_str(&text.replace(['“', '”', '„'], "\""));
            Some(
                serde_json::from_str(text)
                    .or_else(|_| straightened())
                    .map_err(|it| it.to_string())?,
            )
        }
        Some(_) => Some(pairs(text).ok_or("it is neither JSON nor names with values")?.into()),
    };
    Ok(Options { input, live_reads, ..Options::default() })
}

fn pairs(text: &str) -> Option<Map<String, Value>> {
    let pairs = text.split([',', '\n']).filter(|pair| !pair.trim().is_empty()).map(|pair| {
        let (name, value) = pair.split_once(['=', ':'])?;
        let value = serde_json::from_str(value).unwrap_or_else(|_| value.trim().into());
        Some((name.trim().to_owned(), value))
    });
    pairs.collect()
}

fn unreadable(why: &str) -> Outcome {
    let mut outcome = Outcome::saying(phrase!("I cannot read that sample: {why}", why = why));
    outcome.say(phrase!("Write it in one of these ways:"));
    outcome.code("", "/try name=Ana, total=120\n/try {\"name\": \"Ana\", \"items\": [1, 2]}");
    outcome
}
