//! Our replies as Telegram's messages.

use super::cause;
use super::html::{self, Html};
use crate::adapters::incoming::read_file;
use crate::adapters::outgoing::{Outgoing, first_message};
use crate::catalog::Catalog;
use crate::message::{
    Attachment, Button, Channel, ChannelError, Content, Message, Recipient, Reply,
};
use crate::workflow::diagram::Diagram;
use futures::TryStreamExt;
use std::time::Duration;
use teloxide::net::Download;
use teloxide::payloads::setters::*;
use teloxide::requests::Requester;
use teloxide::types::{
    ChatAction, ChatId, FileId, ForceReply, InlineKeyboardButton, InlineKeyboardMarkup, InputFile,
    LinkPreviewOptions, MessageId, ParseMode, ReplyMarkup, ReplyParameters, ThreadId,
};
use teloxide::{ApiError, Bot, RequestError};

const MAX_ATTEMPTS: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Telegram shrinks a photo to this size, and refuses one over 20 times as long as it is wide.
const MAX_PHOTO_SIDE: u32 = 2560;
const MAX_PHOTO_RATIO: u32 = 20;
/// What a phone shows of one row of buttons without cutting labels short.
const ROW_CHARS: usize = 30;

/// A preview would have Telegram call the address, and some of ours start a workflow.
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

pub struct TelegramChannel {
    pub bot: Bot,
    pub catalog: Catalog,
}

struct Destination {
    chat: ChatId,
    topic: Option<ThreadId>,
    /// In a group, the message being answered.
    quoting: Option<ReplyParameters>,
}

#[async_trait::async_trait]
impl Channel for TelegramChannel {
    async fn typing(&self, message: &Message) -> Result<(), ChannelError> {
        let to = Destination::answering(message);
        let mut request = self.bot.send_chat_action(to.chat, ChatAction::Typing);
        request.message_thread_id = to.topic;
        request.await.map(drop).map_err(channel_error)
    }

    async fn progress(
        &self,
        message: &Message,
        shown: Option<&str>,
        progress: &Reply,
    ) -> Result<String, ChannelError> {
        let to = Destination::answering(message);
        let text = first_message::<Html>(&progress.text);
        let keyboard = keyboard(&progress.buttons);
        let Some(shown) = shown.and_then(message_id) else {
            let request = self.text(to.chat, &to, &text, keyboard.map(Into::into));
            let sent = request.disable_notification(true).await.map_err(channel_error)?;
            return Ok(sent.id.to_string());
        };
        let mut request = self.bot.edit_message_text(to.chat, shown, text);
        request.reply_markup = keyboard;
        match request.parse_mode(ParseMode::Html).link_preview_options(NO_PREVIEW).await {
            Ok(_) | Err(RequestError::Api(ApiError::MessageNotModified)) => Ok(shown.to_string()),
            Err(error) => Err(channel_error(error)),
        }
    }

    async fn reply(
        &self,
        message: &Message,
        shown: Option<&str>,
        reply: &Reply,
    ) -> Result<(), ChannelError> {
        let to = Destination::answering(message);
        let mut outgoing = Outgoing::new::<Html>(reply, &self.catalog).await;
        let mut markup = keyboard(&reply.buttons).map(ReplyMarkup::from);
        if reply.expects_answer && message.chat.shared {
            // In a group the bot sees replies to its own messages, and little else. The reply box
            // opens for whoever is quoted or mentioned, and after a press we quote ourselves.
            markup = Some(ForceReply::new().selective().into());
            if let (Content::Button { .. }, Some(sender), Some(last)) =
                (&message.content, &message.sender, outgoing.messages.last_mut())
            {
                last.insert_str(0, &html::mention(sender));
            }
        }
        self.post(&to, outgoing, markup).await?;
        // A new message notifies the user after a long wait, which an edit would not.
        if let Some(shown) = shown.and_then(message_id)
            && let Err(error) = self.bot.delete_message(to.chat, shown).await
        {
            tracing::debug!("a progress message stays: {}", cause(&error));
        }
        Ok(())
    }

    async fn send(&self, to: &Recipient, reply: &Reply) -> Result<(), ChannelError> {
        let (chat, topic) = match to {
            Recipient::User(user) => (teloxide::types::UserId(user.id).into(), None),
            Recipient::Chat(chat) => (ChatId(chat.id), chat.topic.map(thread_id)),
        };
        let outgoing = Outgoing::new::<Html>(reply, &self.catalog).await;
        let markup = keyboard(&reply.buttons).map(Into::into);
        self.post(&Destination { chat, topic, quoting: None }, outgoing, markup).await
    }

    async fn download(&self, attachment: &Attachment) -> Result<Vec<u8>, ChannelError> {
        let file =
            self.bot.get_file(FileId(attachment.source.clone())).await.map_err(channel_error)?;
        let chunks = self.bot.download_file_stream(&file.path);
        read_file(chunks.map_err(|error| channel_error(error.into()))).await
    }
}

impl TelegramChannel {
    /// The text goes last, so that its buttons end up at the bottom of the chat.
    async fn post(
        &self,
        to: &Destination,
        outgoing: Outgoing,
        markup: Option<ReplyMarkup>,
    ) -> Result<(), ChannelError> {
        if let Some(diagram) = outgoing.diagram
            && let Err(error) = self.post_diagram(to, diagram).await
        {
            tracing::warn!(chat = %to.chat, %error, "no diagram was sent; may the bot send photos there?");
        }
        for file in outgoing.files {
            self.post_file(to, InputFile::memory(file.content).file_name(file.name)).await?;
        }
        for (at, text) in outgoing.messages.iter().enumerate() {
            let markup = markup.as_ref().filter(|_| at + 1 == outgoing.messages.len());
            persist(to.chat, |chat| self.text(chat, to, text, markup.cloned())).await?;
        }
        Ok(())
    }

    async fn post_diagram(&self, to: &Destination, diagram: Diagram) -> Result<(), ChannelError> {
        let (long, short) = (diagram.width.max(diagram.height), diagram.width.min(diagram.height));
        let picture = InputFile::memory(diagram.png).file_name("workflow.png");
        if long > MAX_PHOTO_SIDE || long > short * MAX_PHOTO_RATIO {
            return self.post_file(to, picture).await;
        }
        persist(to.chat, |chat| {
            let mut request = self.bot.send_photo(chat, picture.clone()).disable_notification(true);
            request.message_thread_id = to.topic;
            request
        })
        .await
    }

    async fn post_file(&self, to: &Destination, file: InputFile) -> Result<(), ChannelError> {
        persist(to.chat, |chat| {
            let mut request = self.bot.send_document(chat, file.clone()).disable_notification(true);
            request.message_thread_id = to.topic;
            request
        })
        .await
    }

    fn text(
        &self,
        chat: ChatId,
        to: &Destination,
        html: &str,
        markup: Option<ReplyMarkup>,
    ) -> <Bot as Requester>::SendMessage {
        let mut request = self.bot.send_message(chat, html);
        request.message_thread_id = to.topic;
        request.reply_parameters = to.quoting.clone();
        request.reply_markup = markup;
        request.parse_mode(ParseMode::Html).link_preview_options(NO_PREVIEW)
    }
}

impl Destination {
    fn answering(message: &Message) -> Self {
        let quoted = message_id(&message.handle).filter(|_| message.chat.shared);
        Self {
            chat: ChatId(message.chat.id),
            topic: message.chat.topic.map(thread_id),
            quoting: quoted.map(|id| ReplyParameters::new(id).allow_sending_without_reply()),
        }
    }
}

/// Sends again when Telegram asks us to slow down, or says that the group has a new id.
async fn persist<T, R>(mut chat: ChatId, request: impl Fn(ChatId) -> R) -> Result<(), ChannelError>
where
    R: IntoFuture<Output = Result<T, RequestError>>,
{
    for _ in 1..MAX_ATTEMPTS {
        match request(chat).await.map(drop) {
            Err(RequestError::MigrateToChatId(new_id)) => chat = new_id,
            Err(RequestError::RetryAfter(wait)) if wait.duration() <= LONGEST_WAIT => {
                tokio::time::sleep(wait.duration()).await;
            }
            outcome => return outcome.map_err(channel_error),
        }
    }
    request(chat).await.map(drop).map_err(channel_error)
}

fn channel_error(error: RequestError) -> ChannelError {
    // teloxide drops the status, but Telegram begins each description with its name.
    let lasting = match &error {
        RequestError::Api(ApiError::Unknown(description)) => {
            description.starts_with("Bad Request") || description.starts_with("Forbidden")
        }
        RequestError::Api(_) => true,
        _ => false,
    };
    if lasting {
        ChannelError::Refused(cause(&error))
    } else {
        ChannelError::Unavailable(cause(&error))
    }
}

fn keyboard(buttons: &[Button]) -> Option<InlineKeyboardMarkup> {
    let mut rows: Vec<Vec<InlineKeyboardButton>> = Vec::new();
    for button in buttons {
        let key = InlineKeyboardButton::callback(&button.label, &button.id);
        // The buttons of a row are all as wide as each other.
        let has_room = |row: &[InlineKeyboardButton]| {
            let widest = row.iter().chain([&key]).map(|key| key.text.chars().count()).max();
            row.len() < 4 && widest.unwrap_or(0) * (row.len() + 1) <= ROW_CHARS
        };
        match rows.last_mut() {
            Some(row) if has_room(row) => row.push(key),
            _ => rows.push(vec![key]),
        }
    }
    (!rows.is_empty()).then(|| InlineKeyboardMarkup::new(rows))
}

fn message_id(text: &str) -> Option<MessageId> {
    text.parse().ok().map(MessageId)
}

fn thread_id(topic: i32) -> ThreadId {
    ThreadId(MessageId(topic))
}
