//! What a stranger is told, and what the admins hear of it.

use super::intent::Intent;
use super::outcome::Outcome;
use super::phrase::{bold, code, phrase};
use crate::message::{ButtonStyle, Content, Message, Platform, Sender, shortened};
use crate::services::Services;
use crate::store::StoreError;
pub use crate::team::Standing;
use crate::team::Subject;
use std::time::Duration;

/// How long the same refusal goes unrepeated.
const QUIET_FOR: Duration = Duration::from_secs(60);
const ADMINS_TOLD_FOR: Duration = Duration::from_hours(30 * 24);
const HOUR: Duration = Duration::from_hours(1);
const MOST_KNOCKS_AN_HOUR: i64 = 20;

pub async fn turn_away(
    services: &Services,
    message: &Message,
    sender: &Sender,
) -> Result<Outcome, StoreError> {
    let (store, id) = (&services.store, sender.id.to_string());
    if !is_due_a_refusal(services, message, &id).await? {
        return Ok(Outcome::silence());
    }
    let mut outcome = Outcome::saying(phrase!(
        "An admin has to let you in before I can help. Your id is {id}.",
        id = code(&id),
    ));
    let knock = format!("knock:{id}");
    if store.get::<bool>(&knock).await?.is_none()
        && store.count("knocks", 1, HOUR).await? <= MOST_KNOCKS_AN_HOUR
    {
        store.put(&knock, &true, ADMINS_TOLD_FOR).await?;
        for admin in &services.settings.access.admins {
            let name = bold(shortened(&sender.name, 60));
            let notice =
                phrase!("{name} ({id}) would like to use me.", name = name, id = code(&id));
            let admit = Intent::Admit { who: id.clone() };
            let notice =
                Outcome::saying(notice).offering(ButtonStyle::Primary, phrase!("Admit"), admit);
            outcome.notices.push((*admin, notice));
        }
    }
    Ok(outcome)
}

pub async fn turn_away_anonymous(
    services: &Services,
    message: &Message,
) -> Result<Outcome, StoreError> {
    let chat = Subject::Chat(message.chat.platform, message.chat.id).to_string();
    Ok(match is_due_a_refusal(services, message, &chat).await? {
        true => Outcome::saying(phrase!("I cannot tell who you are. Write from your own account.")),
        false => Outcome::silence(),
    })
}

/// Commands and buttons are always answered, because an app may show them as pending until then.
pub async fn is_due_a_refusal(
    services: &Services,
    message: &Message,
    about: &str,
) -> Result<bool, StoreError> {
    let is_awaited = matches!(message.content, Content::Command { .. } | Content::Button { .. });
    Ok(is_awaited
        || message.chat.platform == Platform::Terminal
        || services.store.first_sight(&format!("refused:{about}"), QUIET_FOR).await?)
}
