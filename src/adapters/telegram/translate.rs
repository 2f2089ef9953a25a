//! Telegram's updates as our messages.

use crate::message::{Attachment, Chat, Command, Content, Message, Platform, Sender, UserId};
use teloxide::types::{
    self as telegram, CallbackQuery, Me, MessageEntityKind, MessageKind, Update, UpdateKind, User,
};

/// `None` for what is not meant for the bot.
pub fn update(update: &Update, me: &Me) -> Option<Message> {
    let id = update.id.0.to_string();
    match &update.kind {
        UpdateKind::Message(message) => from_message(id, message, me),
        UpdateKind::CallbackQuery(press) => from_press(id, press),
        UpdateKind::Error(_) => {
            tracing::warn!(id, "a Telegram update could not be read");
            None
        }
        _ => None,
    }
}

fn from_message(id: String, message: &telegram::Message, me: &Me) -> Option<Message> {
    if let Some(new_id) = message.migrate_to_chat_id() {
        let old_id = message.chat.id;
        tracing::warn!(
            "Telegram group {old_id} is now {new_id}; if it was admitted, admit it again"
        );
    }
    // Behind a `sender_chat`, `from` is one fake user shared by everyone who writes that way.
    let author = message.from.as_ref().filter(|_| message.sender_chat.is_none());
    if author.is_some_and(|author| author.is_bot) || message.is_automatic_forward() {
        return None;
    }
    Some(Message {
        id,
        sender: author.map(sender),
        chat: chat(&message.chat, Some(message)),
        within: Vec::new(),
        content: content(message, me)?,
        ephemeral: false,
        handle: message.id.to_string(),
    })
}

fn from_press(id: String, press: &CallbackQuery) -> Option<Message> {
    let pressed = press.message.as_ref()?;
    Some(Message {
        id,
        sender: Some(sender(&press.from)),
        chat: chat(pressed.chat(), pressed.regular_message()),
        within: Vec::new(),
        content: Content::Button { id: press.data.clone()?, text: None },
        ephemeral: false,
        handle: pressed.id().to_string(),
    })
}

fn sender(user: &User) -> Sender {
    Sender {
        id: UserId { platform: Platform::Telegram, id: user.id.0 },
        name: user.full_name(),
        roles: Vec::new(),
        locale: user.language_code.clone(),
    }
}

fn chat(chat: &telegram::Chat, message: Option<&telegram::Message>) -> Chat {
    // A chain of replies has a thread id too, but only a topic can be posted to.
    let topic =
        message.filter(|message| message.is_topic_message).and_then(|message| message.thread_id);
    Chat {
        platform: Platform::Telegram,
        id: chat.id.0,
        topic: topic.map(|topic| topic.0.0),
        shared: !chat.is_private(),
    }
}

fn content(message: &telegram::Message, me: &Me) -> Option<Content> {
    if !matches!(message.kind, MessageKind::Common(_) | MessageKind::Dice(_)) {
        return None;
    }
    let (text, named) = read_text(message, me)?;
    let typed = Content::from_line(&text);
    let answered = message.reply_to_message().and_then(|earlier| earlier.from.as_ref());
    // A bot that is a group's admin sees everything there.
    let for_us = message.chat.is_private()
        || named
        || answered.is_some_and(|author| author.id == me.id)
        || matches!(&typed, Content::Command { name, .. } if Command::named(name).is_some());
    // An animation comes with a document too, which `document` leaves out.
    for_us.then(|| match message.document() {
        Some(document) => Content::File(Attachment {
            name: document.file_name.clone().unwrap_or_default(),
            bytes: document.file.size.into(),
            source: document.file.id.to_string(),
        }),
        None if message.text().is_some() => typed,
        None => Content::Unsupported,
    })
}

/// The text without the bot's name, and whether the name was there. `None` for a command that
/// names another bot.
fn read_text(message: &telegram::Message, me: &Me) -> Option<(String, bool)> {
    let whole = message.text().or(message.caption()).unwrap_or_default();
    let entities = message.parse_entities().or_else(|| message.parse_caption_entities());
    let is_me = |name: &str| name.eq_ignore_ascii_case(me.username());
    let mut text = whole.to_owned();
    let mut named = false;
    // From the end, so that each edit leaves the earlier offsets true.
    let mut edited_from = whole.len();
    for entity in entities.iter().flatten().rev() {
        let (start, end) = (entity.start(), entity.end());
        if end > edited_from {
            continue;
        }
        match (entity.kind(), entity.text().split_once('@')) {
            (MessageEntityKind::BotCommand, Some((_, bot))) if start == 0 && !is_me(bot) => {
                return None;
            }
            (MessageEntityKind::BotCommand | MessageEntityKind::Mention, Some((command, bot)))
                if is_me(bot) =>
            {
                text.replace_range(start..end, command);
                named = true;
            }
            // A pasted link often arrives as its title, and the ids that we need are in its address.
            (MessageEntityKind::TextLink { url }, _) => text.insert_str(end, &format!(" ({url})")),
            _ => continue,
        }
        edited_from = start;
    }
    Some((text, named))
}
