//! The user's workflows, a page at a time.

use super::Acted;
use crate::agent::intent::Intent;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::agent::{find, status};
use crate::message::ButtonStyle::Plain;
use crate::store::State;
use chrono_tz::Tz;

const PAGE: usize = 15;

pub async fn run(turn: &Turn<'_>, search: String, page: usize) -> Acted {
    let mut records = turn.services.store.workflows_of(turn.user).await?;
    if records.is_empty() {
        let none = phrase!("You have no workflows yet. Tell me what you would like to automate.");
        return Ok(Outcome::saying(none));
    }
    records.sort_by_key(|record| record.state == State::Archived);
    if !search.is_empty() {
        let ranked = find::rank(&search, records.iter().map(|it| (&*it.name, &*it.summary)));
        records = ranked.iter().map(|found| records[found.index].clone()).collect();
    }
    let page = page.min(records.len().saturating_sub(1) / PAGE);
    let Some(shown) = records.chunks(PAGE).nth(page) else {
        return Ok(Outcome::saying(phrase!("None of your workflows fits those words.")));
    };
    turn.statuses.refresh(turn.services).await;
    let (last_runs, zone) = (turn.statuses.of(shown), turn.timezone().unwrap_or(Tz::UTC));
    let (first, last) = (page * PAGE + 1, page * PAGE + shown.len());
    let mut outcome = Outcome::saying(match records.len() > PAGE {
        true => phrase!(
            "Your workflows, {first} to {last} of {count}. Put words after /list to search them.",
            first = first,
            last = last,
            count = records.len(),
        ),
        false => phrase!("Your workflows:"),
    });
    shown.iter().for_each(|it| outcome.point(status::line(it, last_runs.get(&it.id), zone)));
    if last < records.len() {
        outcome = outcome.offering(Plain, phrase!("More"), Intent::List { search, page: page + 1 });
    }
    Ok(outcome.private())
}
