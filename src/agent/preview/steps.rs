//! Words a workflow's description for someone who does not know n8n.

use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, Phrase, bold, code, joined, phrase};
use crate::services::Services;
use crate::workflow::Workflow;
use crate::workflow::describe::{Branch, Condition, Detail, Job, Label, Place, Step, describe};
use chrono::{DateTime, Datelike, Utc};
use chrono_tz::Tz;

#[derive(Clone, Copy)]
pub struct Audience {
    pub sees_addresses: bool,
    /// Whether this is the chat that the workflow posts to.
    pub in_its_chat: bool,
}

pub fn tell(outcome: &mut Outcome, services: &Services, workflow: &Workflow, audience: Audience) {
    let accounts = tell_steps(outcome, services, workflow, audience);
    outcome.section(phrase!("Accounts that it uses"), accounts);
}

/// Gives the accounts that the steps use, for the caller to tell.
pub(super) fn tell_steps(
    outcome: &mut Outcome,
    services: &Services,
    workflow: &Workflow,
    audience: Audience,
) -> Vec<String> {
    let description = describe(workflow, services.catalog(), Utc::now());
    let number = |index: usize| Fact::from(index + 1);
    outcome.gap();
    for (index, step) in description.steps.iter().enumerate() {
        let mut line = vec![format!("{}. ", index + 1).into()];
        line.extend(
            place(&step.place, number).map(|place| phrase!("({place}) ", place = place).into()),
        );
        line.extend([bold(&step.name), ": ".into(), job(step, audience)]);
        line.extend(
            step.is_disabled.then(|| phrase!(" ({note})", note = phrase!("switched off")).into()),
        );
        outcome.say(Fact::Sequence(line));
        next_runs(outcome, step);
        if let Job::Webhook { method, path, sample } = &step.job
            && audience.sees_addresses
            && let Ok(n8n) = services.n8n()
        {
            let url = n8n.public_url(&format!("webhook/{}", path.trim_matches('/')));
            outcome.indented(phrase!("A call looks like this:"));
            outcome.code("sh", sample.curl(method, &url));
        }
        step.details.iter().for_each(|found| detail(outcome, found));
    }
    outcome.diagram = Some(workflow.clone());
    description.credentials
}

/// Such as `Mon 2027-01-04 09:00`.
pub fn moment(time: DateTime<Tz>) -> Fact {
    let weekday =
        Phrase::new(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][time.weekday() as usize]);
    let rest = time.format("%Y-%m-%d %H:%M").to_string();
    phrase!("{weekday} {rest}", weekday = weekday, rest = rest).into()
}

pub fn next_runs(outcome: &mut Outcome, step: &Step) {
    if let Job::Schedule { runs, .. } = &step.job
        && !runs.is_empty()
    {
        let runs = joined(runs.iter().map(|run| moment(*run)), ", ");
        outcome.indented(phrase!("Next runs: {times}", times = runs));
    }
}

/// `name` gives what to call the step at an index.
pub fn place(place: &Place, name: impl Fn(usize) -> Fact) -> Option<Fact> {
    let origin = |(index, branch): &(usize, Option<Branch>)| {
        let phrase = match branch {
            None => phrase!("after step {step}"),
            Some(Branch::Yes) => phrase!("if step {step} says yes"),
            Some(Branch::No) => phrase!("if step {step} says no"),
            Some(Branch::Failure) => phrase!("if step {step} fails"),
            Some(Branch::EachItem) => phrase!("for each batch from step {step}"),
            Some(Branch::Done) => phrase!("when step {step} is through"),
            Some(Branch::Named(path)) => {
                phrase!("path {name} of step {step}", name = path.as_str())
            }
        };
        phrase.with("step", name(*index))
    };
    Some(match place {
        Place::Next => return None,
        Place::After(origins) if origins.len() > 1 && origins.iter().all(|it| it.1.is_none()) => {
            let numbers = joined(origins.iter().map(|(index, _)| name(*index)), ", ");
            phrase!("after steps {steps}", steps = numbers).into()
        }
        Place::After(origins) => joined(origins.iter().map(origin), "; "),
        Place::Serves(index) => phrase!("used by step {step}", step = name(*index)).into(),
        Place::Unconnected => phrase!("not connected").into(),
    })
}

pub fn job(step: &Step, audience: Audience) -> Fact {
    let phrase = match &step.job {
        Job::Schedule { words, zone, runs } => {
            let zone: Fact = match zone {
                Some(zone) => zone.name().into(),
                None if runs.is_empty() => phrase!("in n8n's own time zone").into(),
                None => "UTC".into(),
            };
            phrase!("runs {when} ({zone})", when = schedule(words), zone = zone)
        }
        Job::Webhook { method, .. } => {
            phrase!("starts when its web address gets a {method} call", method = method.as_str())
        }
        Job::Request { method, url } => {
            phrase!("sends a {method} request to {url}", method = method.as_str(), url = code(url))
        }
        Job::PostInChat if audience.in_its_chat => phrase!("posts in this chat"),
        Job::PostInChat => phrase!("posts in the chat where you asked for it"),
        Job::Catalogued { short_type, .. } if let Some(frame) = building_block(short_type) => {
            Phrase::new(frame)
        }
        Job::Catalogued { service, .. } if step.is_trigger => {
            phrase!(
                "starts on an event from {service}",
                service = service.trim_end_matches(" Trigger")
            )
        }
        Job::Catalogued { service, action: Some(action), .. } if *service == step.name => {
            Phrase::new(action.clone())
        }
        Job::Catalogued { service, action: Some(action), .. } => {
            phrase!(
                "{action} ({service})",
                action = Phrase::new(action.clone()),
                service = service.as_str()
            )
        }
        Job::Catalogued { service, action: None, .. } => {
            phrase!("uses {service}", service = service.as_str())
        }
        Job::Unknown { type_name } => {
            phrase!("uses {node}, which I do not know", node = code(type_name))
        }
    };
    phrase.into()
}

fn building_block(short_type: &str) -> Option<&'static str> {
    Some(match short_type {
        "manualTrigger" => "starts by hand, in n8n's editor",
        "formTrigger" => "starts when its form is sent",
        "errorTrigger" => "starts when another workflow fails",
        "executeWorkflowTrigger" => "starts when another workflow calls it",
        "scheduleTrigger" | "cron" | "interval" => "runs on a schedule",
        "if" => "checks",
        "filter" => "keeps only the items that pass",
        "switch" => "chooses a path",
        "set" => "prepares these values",
        "code" | "function" | "functionItem" => "runs this code",
        "respondToWebhook" => "answers the caller",
        "merge" => "brings paths together",
        "splitOut" => "takes a list apart, item by item",
        "aggregate" => "gathers the items into one list",
        "splitInBatches" => "goes through the items in batches",
        "wait" => "waits",
        "stopAndError" => "stops with an error",
        "noOp" => "does nothing",
        _ => return None,
    })
}

/// The words are ours, and the numbers in them become placeholders, out of a model's reach.
fn schedule(words: &str) -> Phrase {
    let is_number = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let numbered = || words.split(' ').enumerate().map(|(at, word)| (format!("n{at}"), word));
    let frame: Vec<_> = numbered()
        .map(|(name, word)| if is_number(word) { format!("{{{name}}}") } else { word.to_owned() })
        .collect();
    let numbers = numbered().filter(|(_, word)| is_number(word));
    numbers.fold(Phrase::new(frame.join(" ")), |phrase, (name, word)| phrase.with(name, word))
}

pub fn detail(outcome: &mut Outcome, detail: &Detail) {
    match detail {
        Detail::Value { label, value } => {
            let label: Fact = match label {
                Label::Known(label) => Phrase::new(label.clone()).into(),
                Label::Own(label) => label.replace('\n', " ").into(),
            };
            // In a block, a value's lines cannot pass for lines of the preview.
            if value.contains('\n') {
                outcome.indented(phrase!("{label}:", label = label));
                outcome.code("", value.trim());
            } else {
                outcome.indented(phrase!("{label}: {value}", label = label, value = code(value)));
            }
        }
        Detail::Conditions { branch, any, conditions } => {
            let test = conditions.iter().map(condition).reduce(|first, second| {
                let both = if *any { phrase!("{a} or {b}") } else { phrase!("{a} and {b}") };
                both.with("a", first).with("b", second)
            });
            match (branch, test) {
                (Some(name), Some(test)) => {
                    outcome.indented(phrase!(
                        "path {name}: {test}",
                        name = name.as_str(),
                        test = test
                    ));
                }
                (None, Some(test)) => outcome.indented(test),
                (_, None) => {}
            }
        }
        Detail::Code { language, code } => outcome.code(language, code),
    }
}

fn condition(condition: &Condition) -> Phrase {
    let frame = match condition.operation.as_str() {
        "equals" | "equal" => "{left} = {right}",
        "notEquals" | "notEqual" => "{left} ≠ {right}",
        "gt" | "larger" => "{left} > {right}",
        "gte" | "largerEqual" => "{left} ≥ {right}",
        "lt" | "smaller" => "{left} < {right}",
        "lte" | "smallerEqual" => "{left} ≤ {right}",
        "contains" => "{left} contains {right}",
        "notContains" => "{left} does not contain {right}",
        "startsWith" => "{left} starts with {right}",
        "notStartsWith" => "{left} does not start with {right}",
        "endsWith" => "{left} ends with {right}",
        "notEndsWith" => "{left} does not end with {right}",
        "regex" => "{left} matches the pattern {right}",
        "notRegex" => "{left} does not match the pattern {right}",
        "after" => "{left} is later than {right}",
        "before" => "{left} is earlier than {right}",
        "exists" => "{left} is there",
        "notExists" => "{left} is missing",
        "empty" | "isEmpty" => "{left} is empty",
        "notEmpty" | "isNotEmpty" => "{left} is not empty",
        "true" => "{left} is true",
        "false" => "{left} is false",
        _ => "{left} {operation} {right}",
    };
    let shown = |value: &str| code(if value.is_empty() { "\"\"" } else { value });
    Phrase::new(frame)
        .with("left", shown(&condition.left))
        .with("operation", condition.operation.as_str())
        .with("right", shown(condition.right.as_deref().unwrap_or_default()))
}
