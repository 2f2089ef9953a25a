//! Admins list, grant and revoke the team's credentials.

use super::{AdminIntent, confirm, usage, waiting};
use crate::agent::Failure;
use crate::agent::actions::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, code, phrase};
use crate::agent::turn::Turn;
use crate::team::grants::{self, Grantee};

pub async fn list(turn: &Turn<'_>) -> Acted {
    let mut outcome = Outcome::saying(phrase!(
        "Change these with /grant and /revoke. Members are the users admitted by id or role."
    ));
    if !tell_grants(turn, &mut outcome).await? {
        let none = phrase!("The team has no credentials. They go under {table} in my settings.");
        return Ok(Outcome::saying(none.with("table", code("[workflows.credentials]"))));
    }
    Ok(outcome)
}

pub async fn grant(turn: &Turn<'_>, words: &str) -> Acted {
    let Some((service, to, id)) = read(turn, words) else {
        return Ok(usage("/grant slackApi telegram:123"));
    };
    turn.services.deployer()?.grant(&turn.actor, &service, to, id).await?;
    let mut outcome = Outcome::saying(phrase!("Granted to {who}.", who = code(to.to_string())));
    tell_grants(turn, &mut outcome).await?;
    for owner in turn.services.store.waiting_owners().await? {
        outcome.notices.extend(waiting::release(turn.services, owner).await?);
    }
    Ok(outcome)
}

pub async fn revoke(turn: &Turn<'_>, words: &str) -> Acted {
    let Some((service, from, None)) = read(turn, words) else {
        return Ok(usage("/revoke slackApi members"));
    };
    let live = turn.services.deployer()?.revoke(&turn.actor, &service, from).await?;
    let mut outcome = Outcome::saying(phrase!("Revoked from {who}.", who = code(from.to_string())));
    tell_grants(turn, &mut outcome).await?;
    if live.is_empty() {
        return Ok(outcome);
    }
    let lines = live.iter().map(|it| {
        phrase!("{name}, of {owner}", name = bold(&it.name), owner = code(it.owner.to_string()))
    });
    outcome.section(phrase!("These are on, and still use it"), lines);
    outcome.gap();
    let pause = AdminIntent::Pause { ids: live.into_iter().map(|record| record.id).collect() };
    Ok(confirm(outcome, phrase!("Shall I pause them?"), phrase!("Pause them"), pause.into()))
}

pub async fn pause(turn: &Turn<'_>, ids: &[String]) -> Acted {
    turn.hold_lock().await?;
    let mut outcome = Outcome::saying(phrase!("These are off now:"));
    for id in ids {
        let record = turn.services.deployer()?.pause(&turn.actor, id).await?;
        outcome.point(bold(&record.name));
        let notice = phrase!(
            "An admin turned {name} off, because you may no longer use one of its credentials.",
            name = bold(&record.name),
        );
        outcome.notices.push((record.owner, Outcome::saying(notice)));
    }
    Ok(outcome)
}

/// Whether there are any.
async fn tell_grants(turn: &Turn<'_>, outcome: &mut Outcome) -> Result<bool, Failure> {
    let all = grants::list(&turn.services.settings, &turn.services.store).await?;
    outcome.section(phrase!("Who may use which credential"), all.iter().map(ToString::to_string));
    Ok(!all.is_empty())
}

/// A service, which may take several words, then who, and perhaps a credential's id.
fn read<'w>(turn: &Turn<'_>, words: &'w str) -> Option<(String, Grantee, Option<&'w str>)> {
    let words: Vec<_> =
        words.split_whitespace().filter(|it| !matches!(*it, "to" | "from")).collect();
    let parse = |at: usize| Some((at, Grantee::parse(words[at], Some(turn.message.chat))?));
    let (at, grantee) = (1..words.len()).find_map(parse).filter(|(at, _)| words.len() <= at + 2)?;
    Some((words[..at].join(" "), grantee, words.get(at + 1).copied()))
}
