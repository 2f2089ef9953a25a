//! Who may use the bot. Nobody may, until the settings or an admin say so.

use super::intent::Intent;
use super::outcome::Outcome;
use super::phrase::{bold, code, phrase};
use crate::message::{ButtonStyle, Content, Message, Platform, Sender, UserId, shortened};
use crate::services::Services;
use crate::store::StoreError;
use std::fmt;
use std::time::Duration;

/// How long the same refusal goes unrepeated.
const QUIET_FOR: Duration = Duration::from_secs(60);
const ADMINS_TOLD_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const HOUR: Duration = Duration::from_secs(3600);
const MOST_KNOCKS_AN_HOUR: i64 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Writes in an admitted chat.
    Guest,
    /// Admitted by id or role.
    Member,
    Admin,
}

/// What can be admitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    User(UserId),
    Role(u64),
    Chat(Platform, i64),
}

/// `None` for a stranger.
pub async fn standing(
    services: &Services,
    message: &Message,
    sender: &Sender,
) -> Result<Option<Standing>, StoreError> {
    if sender.id == UserId::OPERATOR || services.settings.access.admins.contains(&sender.id) {
        return Ok(Some(Standing::Admin));
    }
    let roles = sender.roles.iter().map(|role| Subject::Role(*role));
    let chats = [message.chat.id].into_iter().chain(message.within.iter().copied());
    let chats = chats.map(|id| Subject::Chat(message.chat.platform, id));
    let subjects: Vec<_> =
        [Subject::User(sender.id)].into_iter().chain(roles).chain(chats).collect();
    let configured = subjects.iter().filter(|subject| subject.is_configured(services));
    let by_settings = configured.map(Subject::standing).max();
    if by_settings == Some(Standing::Member) {
        return Ok(by_settings);
    }
    let names: Vec<_> = subjects.iter().map(Subject::to_string).collect();
    let stored = services.store.admitted_among(&names).await?;
    let admitted = subjects.iter().zip(&names).filter(|(_, name)| stored.contains(name));
    Ok(admitted.map(|(subject, _)| subject.standing()).max().max(by_settings))
}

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

impl Subject {
    /// Reads `telegram:1`, `role:2`, `telegram:chat:-3`, a Discord mention, `here`, or a bare id on
    /// the platform of the message.
    pub fn parse(text: &str, message: &Message) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let text = text.replace("<@&", "role:").replace("<#", "chat:").replace("<@", "");
        let (platform, rest) = match text.trim_end_matches('>') {
            "here" => return Some(Self::Chat(message.chat.platform, message.chat.id)),
            text => match text.split_once(':') {
                Some(("discord", rest)) => (Platform::Discord, rest),
                Some(("telegram", rest)) => (Platform::Telegram, rest),
                _ => (message.chat.platform, text),
            },
        };
        match rest.split_once(':') {
            Some(("role", id)) => Some(Self::Role(id.parse().ok()?)),
            _ if platform == Platform::Terminal => None,
            Some(("chat", id)) => Some(Self::Chat(platform, id.parse().ok()?)),
            None if rest.starts_with('-') => Some(Self::Chat(platform, rest.parse().ok()?)),
            None => Some(Self::User(UserId { platform, id: rest.parse().ok()? })),
            Some(_) => None,
        }
    }

    pub fn is_configured(&self, services: &Services) -> bool {
        let access = &services.settings.access;
        match *self {
            Self::User(user) => access.users.contains(&user) || access.admins.contains(&user),
            Self::Role(role) => access.roles.contains(&role),
            Self::Chat(platform, id) => {
                access.chats.iter().any(|chat| (chat.platform, chat.id) == (platform, id))
            }
        }
    }

    fn standing(&self) -> Standing {
        if matches!(self, Self::Chat(..)) { Standing::Guest } else { Standing::Member }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(user) => user.fmt(f),
            Self::Role(role) => write!(f, "discord:role:{role}"),
            Self::Chat(platform, id) => write!(f, "{platform}:chat:{id}"),
        }
    }
}
