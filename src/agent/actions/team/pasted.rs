//! Secrets that arrive in a message.

use super::waiting;
use crate::agent::Failure;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{Phrase, bold, phrase};
use crate::agent::route::MAX_TEXT_CHARS;
use crate::agent::turn::Turn;
use crate::credentials::{Missing, service_name, type_of_key};
use crate::message::{Content, Platform};
use crate::redact::{self, Secrets};

/// With more words around it, a key is part of a request.
const MOST_WORDS_AROUND_A_KEY: usize = 7;

pub enum Pasted {
    Nothing,
    /// The message goes on to be read, and its reply gets this advice.
    InRequest(Phrase),
    Settled(Box<Outcome>),
}

/// Deals with a message that is only a key, or that holds one of our own, before a model sees it.
pub async fn take_pasted(turn: &mut Turn<'_>) -> Result<Pasted, Failure> {
    let text = match &turn.message.content {
        Content::Text(text)
        | Content::Command { argument: text, .. }
        | Content::Button { text: Some(text), .. } => text.trim(),
        _ => return Ok(Pasted::Nothing),
    };
    if text.chars().nth(MAX_TEXT_CHARS).is_some() {
        return Ok(Pasted::Nothing);
    }
    let advice = match turn.message.chat.platform {
        Platform::Terminal => {
            phrase!("Next time use /connect, so that a secret need not pass through here.")
        }
        _ => phrase!("Please delete your message: it holds a secret, and the chat keeps it."),
    };
    if redact::holds_own_secret(text) {
        let refusal = phrase!(
            "That holds one of my own keys or tokens, which no workflow may use, so I did nothing. \
             Tell an admin to replace it."
        );
        return Ok(Pasted::Settled(Box::new(Outcome::saying(refusal).ending(advice))));
    }
    let mut secrets = Secrets::default();
    let is_short = secrets.hide(text).split_whitespace().count() <= MOST_WORDS_AROUND_A_KEY + 1;
    let key = match secrets.iter().collect::<Vec<_>>()[..] {
        [] if redact::could_be_a_key(text) => Some(text),
        [(_, key)] if is_short => Some(key),
        _ => None,
    };
    let is_answer = turn.context.asks() == Some(Asking::Text) || turn.context.has_questions();
    let is_free = match &turn.message.content {
        Content::Command { name, .. } => name == "connect",
        content => matches!(content, Content::Text(_)) && !is_answer,
    };
    if let Some(key) = key.filter(|_| is_free)
        && let Some(outcome) = connect_alone(turn, key).await?
    {
        return Ok(Pasted::Settled(Box::new(outcome.ending(advice))));
    }
    if key.is_some() && is_free && secrets.is_empty() && !waiting::lacking(turn).await?.is_empty() {
        let unplaced = phrase!(
            "I cannot tell which service that key is for, so I kept nothing. /connect gives you each one's form."
        );
        return Ok(Pasted::Settled(Box::new(Outcome::saying(unplaced).ending(advice))));
    }
    Ok(if secrets.is_empty() { Pasted::Nothing } else { Pasted::InRequest(advice) })
}

/// Connects what is missing with the keys that the draft holds. Whether it connected any.
pub async fn connect_pasted(
    turn: &mut Turn<'_>,
    secrets: &Secrets,
    missing: &[Missing],
) -> Result<bool, Failure> {
    let (credentials, mut is_any) = (turn.services.deployer()?.credentials(), false);
    // A key goes only to the service that issued it.
    for type_name in
        missing.iter().filter(|it| it.hosts.is_empty()).filter_map(|it| it.by_form.as_deref())
    {
        let mut keys = secrets.iter().filter(|(_, key)| type_of_key(key) == Some(type_name));
        if let (Some((_, key)), None) = (keys.next(), keys.next()) {
            is_any |= credentials.connect_key(&mut turn.actor, type_name, key, &[]).await?;
        }
    }
    Ok(is_any)
}

async fn connect_alone(turn: &mut Turn<'_>, key: &str) -> Result<Option<Outcome>, Failure> {
    let (lacking, by_shape) = (waiting::lacking(turn).await?, type_of_key(key));
    let is_awaited = |it: &&Missing| match by_shape {
        Some(type_name) => it.by_form.as_deref() == Some(type_name),
        // Only what was just asked for can be meant.
        None => lacking.len() == 1 && turn.context.draft.is_some(),
    };
    let (type_name, hosts) = match (lacking.iter().find(is_awaited), by_shape) {
        (Some(Missing { by_form: Some(type_name), hosts, .. }), _) => {
            (type_name.as_str(), &hosts[..])
        }
        // With a draft in hand, it may be a change to that.
        (_, Some(type_name)) if turn.context.draft.is_none() => (type_name, &[][..]),
        _ => return Ok(None),
    };
    let credentials = turn.services.deployer()?.credentials();
    if !credentials.connect_key(&mut turn.actor, type_name, key, hosts).await? {
        let more = phrase!(
            "That service needs more than a key, so I kept nothing. /connect gives you its form."
        );
        return Ok(Some(Outcome::saying(more)));
    }
    let service = bold(service_name(turn.services.catalog(), type_name));
    let mut outcome =
        Outcome::saying(phrase!("I connected {service} with that key.", service = service));
    outcome.notices = waiting::release(turn.services, turn.user).await?;
    Ok(Some(outcome))
}
