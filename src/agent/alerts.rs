//! Words what the watcher finds, and sends it to each workflow's owner.

use super::intent::{Followup, Intent, Target, Verb};
use super::language::Language;
use super::outcome::Outcome;
use super::phrase::{bold, code, phrase};
use super::providers::Profile;
use super::status::timed;
use super::{Agent, buttons};
use crate::llm::Budget;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::message::{Platform, Recipient};
use crate::services::Services;
use crate::store::{StoreError, WorkflowRecord};
use crate::watch::{Alert, Breakdown, Cause, Teller, Watcher};
use chrono::Utc;
use chrono_tz::Tz;
use std::time::Duration;

/// An alert in English is better than a late one.
const WORDING_TIME: Duration = Duration::from_secs(20);

/// Watches every workflow that is on, for as long as it is polled. One process should do so.
pub async fn keep_watch(services: Services) {
    let agent = Agent::new(services.clone());
    let Ok(watcher) = Watcher::new(&services, &agent) else { return };
    let mut was_working = true;
    loop {
        let looked = watcher.look(Utc::now()).await;
        match &looked {
            Err(error) if was_working => tracing::warn!(%error, "cannot watch the workflows"),
            Ok(()) if !was_working => tracing::info!("watching the workflows again"),
            _ => {}
        }
        was_working = looked.is_ok();
        let interval = services.settings.watch.interval_s.get();
        tokio::time::sleep(Duration::from_secs(interval.into())).await;
    }
}

#[async_trait::async_trait]
impl Teller for Agent {
    async fn tell(&self, workflow: &WorkflowRecord, alert: Alert) -> Result<(), StoreError> {
        let (store, owner) = (&self.services.store, workflow.owner);
        let profile = Profile::load(store, owner).await?;
        let zone = profile.timezone.or(self.services.settings.timezone).unwrap_or(Tz::UTC);
        let outcome = worded(workflow, &alert, zone);
        if owner.platform == Platform::Terminal {
            let text = outcome.in_english().replace('\n', " ");
            tracing::warn!(workflow = workflow.id, "{text}");
            return Ok(());
        }
        let offer = buttons::offer(store, owner, &outcome, buttons::FOR_A_NOTICE).await?;
        let language = profile.language.unwrap_or_else(Language::english);
        let mut budget = Budget::new(WORDING_TIME);
        let wording = self.responder.word(outcome, offer.as_deref(), &language, Some(&mut budget));
        self.outbox.post(Recipient::User(owner), &wording.await).await.map(drop)
    }
}

fn worded(workflow: &WorkflowRecord, alert: &Alert, zone: Tz) -> Outcome {
    let name = bold(&workflow.name);
    match alert {
        Alert::Failed { breakdown, failures, is_unsteady } => {
            let mut outcome = explanation(workflow, breakdown, zone);
            if *failures > 1 {
                outcome.say(phrase!("{count} runs have failed so far.", count = *failures));
            }
            outcome.say(match is_unsteady {
                true => phrase!("It fails on and off. I will tell you when an hour has gone well."),
                false => phrase!("I will tell you when it works again, and not of each repeat."),
            });
            with_quieting(with_remedies(outcome, workflow, breakdown), workflow)
        }
        Alert::Recovered { failures: 0 | 1 } => {
            Outcome::saying(phrase!("✅ {name} works again.", name = name))
        }
        Alert::Recovered { failures } => Outcome::saying(phrase!(
            "✅ {name} works again, after {count} failed runs.",
            name = name,
            count = *failures,
        )),
        Alert::Missed { due } => {
            let missed = phrase!("⏰ {name} should have run by {time} ({zone}), and has not.");
            let outcome = Outcome::saying(timed(missed, *due, zone).with("name", name))
                .ending(phrase!("n8n may have been down. If not, turn it off and on again."))
                .offering(Primary, phrase!("Run now"), manage(Verb::Run, workflow));
            with_quieting(outcome, workflow)
        }
        Alert::SwitchedOff => Outcome::saying(phrase!(
            "⏰ {name} did not run, because it was switched off or deleted in n8n.",
            name = name,
        ))
        .offering(Primary, phrase!("Turn on"), manage(Verb::Activate, workflow)),
    }
}

/// When and why a run failed.
pub fn explanation(workflow: &WorkflowRecord, breakdown: &Breakdown, zone: Tz) -> Outcome {
    let headline = phrase!("❌ {name} failed on {time} ({zone}).", name = bold(&workflow.name));
    let mut outcome = Outcome::saying(timed(headline, breakdown.at, zone));
    let why = match breakdown.cause {
        Cause::Credential => phrase!(
            "The step {step} could not sign in. Its credential has expired, was withdrawn or lacks \
             a permission."
        ),
        Cause::Outage => phrase!("The service that the step {step} calls is down or out of reach."),
        Cause::RateLimit => {
            phrase!("The service that the step {step} calls has had too many requests.")
        }
        Cause::Crash => phrase!("n8n itself stopped during the run, or ran out of memory."),
        Cause::TooSlow => phrase!("The run took too long, and was cut off."),
        Cause::Stopped => {
            phrase!("The step {step} stopped the run, as it is meant to in such a case.")
        }
        Cause::NotFound => phrase!("The step {step} asked for something that is not there."),
        Cause::Refused => phrase!("The service turned down what the step {step} sent."),
        Cause::Step => phrase!("The step {step} could not work with what it was given."),
        Cause::Unknown => phrase!("n8n kept no reason."),
    };
    outcome.say(why.with("step", bold(breakdown.step.as_deref().unwrap_or("?"))));
    if !breakdown.message.is_empty() {
        outcome.say(phrase!("The error: {error}", error = code(&breakdown.message)));
    }
    outcome.private()
}

pub fn with_remedies(outcome: Outcome, workflow: &WorkflowRecord, failed: &Breakdown) -> Outcome {
    let (fix, retry) = match failed.cause.is_the_workflows_fault() {
        true => (Primary, Plain),
        false => (Plain, Primary),
    };
    let follow = |step| Intent::Follow { id: workflow.id.clone(), step };
    let run = || failed.run.clone();
    outcome.offering(fix, phrase!("Fix"), follow(Followup::Fix { run: run() })).offering(
        retry,
        phrase!("Retry"),
        follow(Followup::Retry { run: run(), is_agreed: false }),
    )
}

fn with_quieting(outcome: Outcome, workflow: &WorkflowRecord) -> Outcome {
    let step = Followup::Pause { as_of: workflow.updated_at };
    outcome
        .offering(Plain, phrase!("Pause"), Intent::Follow { id: workflow.id.clone(), step })
        .offering(Plain, phrase!("Mute"), manage(Verb::Mute, workflow))
}

fn manage(verb: Verb, workflow: &WorkflowRecord) -> Intent {
    Intent::Manage { verb, target: Target::Picked(workflow.id.clone()) }
}
