//! The user's own time zone.

use super::Acted;
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{Phrase, bold, phrase};
use crate::agent::question::Question;
use crate::agent::turn::{Turn, unless_stopped};
use crate::agent::{Failure, preview, zone};
use crate::draft::Open;
use crate::message::ButtonStyle::Plain;
use crate::message::shortened;
use chrono::Utc;
use chrono_tz::Tz;
use serde::Deserialize;
use serde_json::json;

const PROMPT: &str = include_str!("../../../prompts/timezone.md");

pub async fn run(turn: &mut Turn<'_>, place: &str) -> Acted {
    let before = turn.timezone();
    if place.is_empty() {
        return Ok(match before {
            Some(zone) => question().after(current(zone)),
            None => question(),
        });
    }
    let Some(zone) = look_up(turn, place).await? else {
        return Ok(question().after(phrase!("I could not tell the time zone from that.")));
    };
    turn.context.profile.timezone = Some(zone);
    let follows = |open: &Option<Open>, own: Option<&str>| {
        *open == Some(Open::Timezone)
            || (open.is_none() && own.is_some() && own == before.map(|it| it.name()))
    };
    if let Some(mut draft) = turn.context.draft.clone()
        && let Some(workflow) = &mut draft.workflow
        && follows(&draft.open, workflow.timezone())
    {
        workflow.settings.insert("timezone".to_owned(), zone.name().into());
        draft.open = None;
        turn.context.draft = Some(draft.revised());
        return Ok(preview::present(turn).after(current(zone)));
    }
    Ok(Outcome::saying(current(zone)).ending(phrase!("Workflows that you have keep their times.")))
}

pub fn question() -> Outcome {
    Outcome::saying(phrase!("Which city or time zone are you in?"))
        .offering(Plain, phrase!("Answer"), Intent::Timezone { place: String::new() })
        .asking(Asking::Text)
}

/// With the time there, by which a wrong guess shows.
fn current(zone: Tz) -> Phrase {
    let time = Utc::now().with_timezone(&zone).format("%H:%M").to_string();
    phrase!(
        "Your time zone is {zone}, where it is {time} now.",
        zone = bold(zone.name()),
        time = time
    )
}

async fn look_up(turn: &mut Turn<'_>, place: &str) -> Result<Option<Tz>, Failure> {
    #[derive(Deserialize)]
    struct Guess {
        zone: String,
    }
    if let Some(zone) = zone::parse(place) {
        return Ok(Some(zone));
    }
    let question = Question {
        name: "timezone",
        system: PROMPT,
        text: shortened(&turn.context.scrub(place), 200),
        fields: json!({"zone": {"type": "string"}}),
        max_tokens: 40,
    };
    let asking = question.ask::<Guess>(turn.services.model()?, &mut turn.budget);
    Ok(zone::parse(&unless_stopped(&turn.stop, asking).await??.zone))
}
