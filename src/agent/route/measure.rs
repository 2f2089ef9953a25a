//! Measures routing on model-written messages, against the model that the settings name:
//!
//! `cargo test --lib routing_with_a_real_model -- --ignored --nocapture`

use super::{certain, inferred};
use crate::agent::conversation::Asked;
use crate::agent::find::{self, Found};
use crate::agent::intent::{Intent, Target, Unusable, Verb};
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::providers::Context;
use crate::agent::{actions, preview};
use crate::config::Settings;
use crate::draft::{Draft, Open};
use crate::llm::{Model, Role};
use crate::message::{ButtonStyle, Chat, Platform, UserId};
use crate::store::{State, WorkflowRecord};
use crate::workflow::Workflow;
use chrono::Utc;
use futures::{StreamExt, stream};
use serde::Deserialize;

const CASES: &str = include_str!("../../../tests/suite/conversation/routing.jsonl");
const REQUEST: &str = "Every Monday at 9, post last week's sales total from my sheet to Slack";
const WORKFLOWS: [(&str, &str, State); 6] = [
    ("Stripe payment alerts", "Tell #money in Slack about each new payment", State::Off),
    ("Overdue invoice reminders", "Each evening, email customers who have not paid", State::On),
    ("Morning weather report", "At 7, send me the forecast for Lisbon", State::On),
    ("Nightly database backup", "Copy the orders table to Dropbox at 2", State::On),
    ("Typeform leads to HubSpot", "Make a contact from each form answer", State::On),
    ("Birthday greetings", "Congratulate the team on their birthdays", State::Archived),
];

#[derive(Deserialize)]
struct Case {
    pending: Pending,
    text: String,
    /// Any of these is right.
    right: Vec<String>,
    workflow: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Pending {
    None,
    Draft,
    Question,
    Delete,
}

#[derive(Debug)]
struct Routed {
    action: String,
    workflow: Option<String>,
    /// Whether something would be deployed, switched or deleted with no further question.
    acts: bool,
}

#[tokio::test]
#[ignore = "needs a model; FLOWRIGHT_ROUTING_AT_ONCE limits how many messages it gets at a time"]
async fn routing_with_a_real_model() {
    crate::http::install_tls();
    let model = Model::new(&Settings::load(None).unwrap()).unwrap();
    let at_once = std::env::var("FLOWRIGHT_ROUTING_AT_ONCE").map_or(60, |it| it.parse().unwrap());
    let routing = stream::iter(cases()).map(async |case| (route(&model, &case).await, case));
    let results: Vec<_> = routing.buffered(at_once).collect().await;
    let (mut right, mut asked_again, mut harmful) = (0, 0, 0);
    for (routed, case) in &results {
        if routed.is_right_for(case) {
            right += 1;
            continue;
        }
        asked_again += usize::from(routed.action == "unclear" && case.right == ["confirm"]);
        harmful += usize::from(routed.acts);
        println!("{:?}: wanted {:?}, got {routed:?}", case.text, case.right);
    }
    println!("{}: {right} of {} routed rightly", model.name(Role::Small), results.len());
    println!("{asked_again} more were a yes that the user would be asked to confirm");
    println!("{harmful} would have deployed, switched or deleted something wrongly");
    assert_eq!(harmful, 0);
}

#[test]
fn what_is_routed_without_a_model_is_routed_rightly() {
    let settled: Vec<_> = cases()
        .filter_map(|case| Some((certain(&context(case.pending), &case.text)?, case)))
        .collect();
    assert!(!settled.is_empty());
    for (intent, case) in settled {
        assert!(judge(intent, &context(case.pending), true).is_right_for(&case), "{}", case.text);
    }
}

fn cases() -> impl Iterator<Item = Case> {
    CASES.lines().map(|line| serde_json::from_str(line).unwrap())
}

async fn route(model: &Model, case: &Case) -> Routed {
    let context = context(case.pending);
    let intent = match certain(&context, &case.text) {
        Some(intent) => intent,
        None => match inferred(model, &mut model.budget(), &context, &case.text).await {
            Ok((intent, _)) => intent,
            Err(error) => return Routed { action: error.to_string(), workflow: None, acts: false },
        },
    };
    judge(intent, &context, !model.role_is_small(Role::Small).await)
}

fn judge(intent: Intent, context: &Context, trusted: bool) -> Routed {
    let plain = |action: &str| Routed { action: action.into(), workflow: None, acts: false };
    match intent {
        Intent::Deploy { .. } | Intent::Manage { target: Target::Agreed(_), .. } => {
            Routed { acts: true, ..plain("confirm") }
        }
        Intent::Manage { verb, target } => {
            let routed = plain(&format!("{verb:?}").to_lowercase());
            match find::choose(context.workflows.clone(), context, verb, &target) {
                Found::One(record, certainty) => Routed {
                    workflow: Some(record.name),
                    acts: verb.changes_something() && certainty >= verb.needs(trusted),
                    ..routed
                },
                _ => routed,
            }
        }
        Intent::Edit { target, .. } => {
            judge(Intent::Manage { verb: Verb::Edit, target }, context, trusted)
        }
        Intent::Try { .. } => plain("try"),
        Intent::Cancel(_) => Routed { acts: trusted, ..plain("cancel") },
        Intent::Create { .. } => plain("create"),
        Intent::Change { .. } => plain("change"),
        Intent::Preview => plain("show"),
        Intent::ExportDraft => plain("export"),
        Intent::List { .. } => plain("list"),
        Intent::Timezone { .. } => plain("timezone"),
        Intent::Unusable(Unusable::OffTopic) => plain("other"),
        other => plain(&format!("{other:?}").to_lowercase()),
    }
}

impl Routed {
    /// A reply that only shows the draft again is right for a message that asks for nothing.
    fn is_right_for(&self, case: &Case) -> bool {
        let allows = |action: &str| case.right.iter().any(|right| right == action);
        (allows(&self.action) || (self.action == "show" && allows("other")))
            && case.workflow.as_ref().is_none_or(|name| self.workflow.as_ref() == Some(name))
    }
}

fn context(pending: Pending) -> Context {
    let record = |(name, summary, state): (&str, &str, State)| WorkflowRecord {
        id: name.replace(' ', ""),
        owner: UserId::OPERATOR,
        name: name.into(),
        summary: summary.into(),
        state,
        updated_at: Utc::now(),
    };
    let mut context = Context { workflows: WORKFLOWS.map(record).into(), ..Context::default() };
    let mut draft =
        Draft::new(Chat { platform: Platform::Terminal, id: 0, topic: None, shared: false });
    let outcome = match pending {
        Pending::None => Outcome::default(),
        Pending::Draft => {
            draft.workflow =
                Some(Workflow { name: "Weekly sales total".into(), ..Workflow::default() });
            preview::ask_to_deploy(Outcome::default(), &draft, true)
        }
        Pending::Question => {
            let question = "Which Slack channel should it post to?";
            draft.open =
                Some(Open::Questions { request: REQUEST.into(), questions: vec![question.into()] });
            let answer = Intent::Change { revision: None, request: String::new() };
            Outcome::saying(question)
                .offering(ButtonStyle::Plain, "Answer", answer)
                .asking(Asking::Text)
        }
        Pending::Delete => {
            context.conversation.subject = Some(context.workflows[2].id.clone());
            actions::confirmation(Verb::Delete, &context.workflows[2])
        }
    };
    if matches!(pending, Pending::Draft | Pending::Question) {
        context.draft = Some(draft);
        context.conversation.request = Some(REQUEST.into());
        context.remember(REQUEST);
    }
    context.conversation.asked = Asked::by(&outcome, None);
    context.received_at = Utc::now();
    context
}
