//! Admins let people in, and take that back.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{code, joined, phrase};
use crate::agent::turn::Turn;
use crate::team::{Standing, Subject};

const MOST_LISTED: usize = 50;

pub async fn admit(turn: &Turn<'_>, who: &str) -> Acted {
    let Some(subject) = subject(turn, who) else { return guidance(turn).await };
    let name = subject.to_string();
    let store = &turn.services.store;
    let is_back = match subject.user() {
        Some(user) => store.lift_removal(user).await?,
        None => false,
    };
    let is_new =
        !subject.is_configured(&turn.services.settings) && store.admit(&name, turn.user).await?;
    if !is_new && !is_back {
        return Ok(Outcome::saying(phrase!("{who} was admitted before.", who = code(name))));
    }
    store.audit(turn.user, "admit", &name, "").await?;
    let mut outcome = Outcome::saying(phrase!("{who} is admitted.", who = code(name)));
    if let Subject::User(user) = subject {
        let welcome = phrase!("An admin has let you in. Tell me what you would like to automate.");
        outcome.notices.push((user, Outcome::saying(welcome)));
    }
    Ok(outcome)
}

pub async fn dismiss(turn: &Turn<'_>, who: &str) -> Acted {
    let Some(subject) = subject(turn, who) else { return guidance(turn).await };
    let was_admitted = turn.services.store.dismiss(&subject.to_string()).await?;
    if was_admitted {
        turn.services.store.audit(turn.user, "dismiss", &subject.to_string(), "").await?;
    }
    let phrase = match was_admitted {
        _ if subject.is_configured(&turn.services.settings) => {
            phrase!("{who} is admitted by the settings, and must be removed there.")
        }
        true => phrase!("{who} is no longer admitted. Workflows that are on keep running."),
        false => phrase!("{who} was not admitted."),
    };
    Ok(Outcome::saying(phrase.with("who", code(subject.to_string()))))
}

/// `None` also for anyone but an admin.
fn subject(turn: &Turn<'_>, who: &str) -> Option<Subject> {
    Subject::parse(who, Some(turn.message.chat)).filter(|_| turn.standing == Standing::Admin)
}

async fn guidance(turn: &Turn<'_>) -> Acted {
    if turn.standing != Standing::Admin {
        return Ok(Outcome::saying(phrase!("Only an admin can do that.")));
    }
    let examples = ["telegram:123", "discord:456", "role:789", "telegram:chat:-100123", "here"];
    let mut outcome = Outcome::saying(phrase!(
        "Name a user, a Discord role or a chat, like one of these: {examples}",
        examples = joined(examples.map(code), ", "),
    ));
    let admitted = turn.services.store.admissions().await?;
    outcome.section(
        phrase!("Admitted most recently"),
        admitted.into_iter().take(MOST_LISTED).map(code),
    );
    Ok(outcome.private())
}
