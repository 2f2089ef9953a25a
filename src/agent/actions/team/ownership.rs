//! Sharing a workflow, handing it over, adopting one, and removing a user.

use super::{AdminIntent, Gift, TeamIntent, confirm, usage, user_named};
use crate::agent::actions::Acted;
use crate::agent::find::{self, Found};
use crate::agent::intent::{Certainty, Intent, Target, Verb};
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{Fact, Phrase, bold, code, phrase};
use crate::agent::turn::Turn;
use crate::agent::{status, viewing};
use crate::message::ButtonStyle::Plain;
use crate::message::{UserId, shortened};
use crate::store::WorkflowRecord;
use chrono_tz::Tz;

const MOST_BUTTONS: usize = 10;

/// Finds the workflow and the user. It asks first, unless the gift can be taken back and both are sure.
pub async fn offer(turn: &mut Turn<'_>, gift: Gift, words: &str) -> Acted {
    let Some((to, words)) = read(turn, words) else {
        return Ok(usage(match gift {
            Gift::Share => "/share telegram:123 Daily report",
            Gift::Unshare => "/unshare telegram:123 Daily report",
            Gift::HandOver => "/handover telegram:123 Daily report",
        }));
    };
    let store = &turn.services.store;
    let is_any = gift == Gift::HandOver && turn.actor.is_admin();
    let found = match store.any_workflow(&words).await?.filter(|_| is_any) {
        Some(record) => Found::One(record, Certainty::Named),
        None => {
            find::find(store, turn.user, &turn.context, Verb::Show, &Target::Named(words)).await?
        }
    };
    let record = match found {
        Found::One(record, certainty)
            if certainty >= Certainty::Named && gift != Gift::HandOver =>
        {
            return give(turn, gift, &record.id, to).await;
        }
        Found::One(record, _) => record,
        Found::Nothing(records) if records.is_empty() => {
            return Ok(Outcome::saying(phrase!("You have no such workflow.")));
        }
        Found::Several(records) | Found::Nothing(records) => {
            let again = |id: &str| TeamIntent::Give { gift, words: format!("{to} {id}") };
            return Ok(choose(Outcome::saying(phrase!("Which one?")), &records, again));
        }
    };
    let question = match gift {
        Gift::Share => phrase!("Shall I let {who} look at {name}?"),
        Gift::Unshare => phrase!("Shall I stop sharing {name} with {who}?"),
        Gift::HandOver => phrase!(
            "Shall I hand {name} over to {who}? It keeps its accounts and its chat, and only they can give it back."
        ),
    };
    let question = question.with("name", bold(&record.name)).with("who", who(to));
    let agreed = Intent::Team(TeamIntent::GiveAgreed { gift, id: record.id, to });
    Ok(confirm(Outcome::default(), question, phrase!("Yes"), agreed))
}

pub async fn give(turn: &Turn<'_>, gift: Gift, id: &str, to: UserId) -> Acted {
    let deployer = turn.services.deployer()?;
    let (record, said, notice) = match gift {
        Gift::Share => (
            deployer.share(turn.user, id, to).await?,
            phrase!("{who} can now look at {name}, but not change or call it."),
            Some(phrase!("{who} shared {name} with you. /shared shows it.")),
        ),
        Gift::Unshare => (
            deployer.unshare(turn.user, id, to).await?,
            phrase!("{who} can no longer look at {name}."),
            None,
        ),
        Gift::HandOver => (
            deployer.hand_over(&turn.actor, id, to).await?,
            phrase!("{name} now belongs to {who}."),
            Some(phrase!("{who} handed {name} over to you. /list shows it.")),
        ),
    };
    let say = |phrase: Phrase, about| {
        Outcome::saying(phrase.with("name", bold(&record.name)).with("who", who(about)))
    };
    let mut outcome = say(said.clone(), to);
    outcome.notices.extend(notice.map(|notice| (to, say(notice, turn.user))));
    if record.owner != turn.user {
        outcome.notices.push((record.owner, say(said, to)));
    }
    Ok(outcome)
}

/// What others share with the user and the reverse, or one workflow of the former.
pub async fn shared(turn: &Turn<'_>, words: &str) -> Acted {
    let store = &turn.services.store;
    let records = store.shared_with(turn.user).await?;
    let target = Target::Named(words.to_owned());
    if !words.is_empty()
        && let Found::One(record, _) =
            find::choose(records.clone(), &turn.context, Verb::Show, &target)
    {
        let (_, workflow) = viewing::open(turn.services, turn.user, &record.id).await?;
        let mut outcome = Outcome::saying(line(&record));
        viewing::tell(&mut outcome, turn.services, &workflow);
        return Ok(outcome.private());
    }
    let mut outcome = Outcome::saying(match records.is_empty() {
        true => phrase!("Nothing is shared with you."),
        false => phrase!("Shared with you:"),
    });
    records.iter().for_each(|record| outcome.point(line(record)));
    let own = store.shared_by(turn.user).await?.into_iter();
    let own = own
        .map(|(name, viewer)| phrase!("{name}, with {who}", name = bold(name), who = code(viewer)));
    outcome.section(phrase!("You share"), own);
    Ok(choose(outcome, &records, |id| TeamIntent::Shared { workflow: id.to_owned() }))
}

pub async fn adopt(turn: &Turn<'_>, words: &str) -> Acted {
    let (id, owner) = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [id] => (id, turn.user),
        [id, who] | [id, "for", who] if let Some(owner) = user_named(turn, who) => (id, owner),
        _ => {
            return Ok(usage(
                "/adopt https://n8n.example.com/workflow/Xq3v9fKd2LmN8pRt telegram:123",
            ));
        }
    };
    let record = turn.services.deployer()?.adopt(&turn.actor, id, owner).await?;
    let said =
        || phrase!("{name} now belongs to {who}.", name = bold(&record.name), who = who(owner));
    let mut outcome = Outcome::saying(said());
    outcome.notices.extend((owner != turn.user).then(|| (owner, Outcome::saying(said()))));
    Ok(outcome)
}

pub async fn remove(turn: &Turn<'_>, words: &str, is_agreed: bool) -> Acted {
    let Some(user) = user_named(turn, words) else { return Ok(usage("/remove telegram:123")) };
    if !is_agreed {
        let question = phrase!(
            "Shall I remove {who}? I delete their credentials, and their workflows ({count}) are \
             turned off and become yours.",
            who = who(user),
            count = turn.services.store.workflows_of(user).await?.len(),
        );
        let agreed = AdminIntent::Remove { who: user.to_string(), is_agreed: true };
        return Ok(confirm(Outcome::default(), question, phrase!("Remove"), agreed.into()));
    }
    turn.hold_lock().await?;
    let taken = turn.services.deployer()?.remove_user(&turn.actor, user).await?;
    let mut outcome =
        Outcome::saying(phrase!("{who} is removed, until you /admit them again.", who = who(user)));
    outcome.section(phrase!("Off, and now yours"), taken.iter().map(|record| bold(&record.name)));
    Ok(outcome)
}

/// A user and then a workflow, or the reverse if the user cannot be a number in its name.
fn read(turn: &Turn<'_>, words: &str) -> Option<(UserId, String)> {
    let words: Vec<_> = words.split_whitespace().collect();
    let last = words.split_last().filter(|(last, _)| last.contains([':', '@']));
    let (user, rest) = match last.and_then(|(last, rest)| Some((user_named(turn, last)?, rest))) {
        Some((user, [rest @ .., "with" | "to"] | rest)) => (user, rest),
        None => (user_named(turn, words.first()?)?, &words[1..]),
    };
    Some((user, rest.join(" ")))
}

fn choose(
    mut outcome: Outcome,
    records: &[WorkflowRecord],
    intent: impl Fn(&str) -> TeamIntent,
) -> Outcome {
    for record in records.iter().take(MOST_BUTTONS) {
        outcome =
            outcome.offering(Plain, shortened(&record.name, 40), Intent::Team(intent(&record.id)));
    }
    if records.is_empty() { outcome.private() } else { outcome.asking(Asking::Pick).private() }
}

fn line(record: &WorkflowRecord) -> Fact {
    phrase!(
        "{line} (from {who})",
        line = status::line(record, None, Tz::UTC),
        who = who(record.owner)
    )
    .into()
}

fn who(user: UserId) -> Fact {
    code(user.to_string())
}
