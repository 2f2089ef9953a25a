//! The user's workflows, a page at a time.

use super::Acted;
use crate::agent::intent::Intent;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::agent::{find, status};
use crate::message::ButtonStyle::Plain;
use chrono_tz::Tz;

const PAGE: usize = 15;

pub async fn run(turn: &Turn<'_>, search: String, page: usize) -> Acted {
    let (store, user) = (&turn.services.store, turn.user);
    if turn.context.workflows.is_empty() {
        let none = phrase!("You have no workflows yet. Tell me what you would like to automate.");
        return Ok(Outcome::saying(none));
    }
    let fitting = match search.is_empty() {
        true => None,
        false => Some(find::search(store, user, &search).await?),
    };
    let count = match &fitting {
        Some(records) => records.len(),
        None => store.workflow_count(user).await?,
    };
    let page = page.min(count.saturating_sub(1) / PAGE);
    let shown = match fitting {
        Some(records) => records.into_iter().skip(page * PAGE).take(PAGE).collect(),
        None => store.workflow_page(user, page * PAGE, PAGE).await?,
    };
    if shown.is_empty() {
        return Ok(Outcome::saying(phrase!("None of your workflows fits those words.")));
    }
    turn.statuses.refresh(turn.services).await;
    let (last_runs, zone) = (turn.statuses.of(&shown), turn.timezone().unwrap_or(Tz::UTC));
    let (first, last) = (page * PAGE + 1, page * PAGE + shown.len());
    let mut outcome = Outcome::saying(match count > PAGE {
        true => phrase!(
            "Your workflows, {first} to {last} of {count}. Put words after /list to search them.",
            first = first,
            last = last,
            count = count,
        ),
        false => phrase!("Your workflows:"),
    });
    shown.iter().for_each(|it| outcome.point(status::line(it, last_runs.get(&it.id), zone)));
    if last < count {
        outcome = outcome.offering(Plain, phrase!("More"), Intent::List { search, page: page + 1 });
    }
    Ok(outcome.private())
}
