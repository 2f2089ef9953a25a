//! One message's worth of a reply, in each of the forms in which Discord takes one.

use super::components;
use crate::message::Button;
use serenity::all::{
    CreateActionRow, CreateAllowedMentions, CreateAttachment, CreateInteractionResponseFollowup,
    CreateMessage, EditAttachments, EditInteractionResponse, EditMessage, MessageFlags,
    MessageReference, Nonce,
};

#[derive(Clone)]
pub struct Post {
    pub content: String,
    pub rows: Vec<CreateActionRow>,
    pub files: Vec<CreateAttachment>,
    pub diagram: Option<CreateAttachment>,
    pub flags: MessageFlags,
    /// Discord takes a message with the same nonce only once, so that a retry cannot double it.
    pub nonce: Option<String>,
}

/// A preview would have Discord call the address, and some of ours start a workflow.
const NO_PREVIEW: MessageFlags = MessageFlags::SUPPRESS_EMBEDS;

impl Post {
    pub fn new(content: String, buttons: &[Button]) -> Self {
        let rows = components::rows(buttons);
        Self { content, rows, files: Vec::new(), diagram: None, flags: NO_PREVIEW, nonce: None }
    }

    pub fn into_message(self, quoting: Option<MessageReference>) -> CreateMessage {
        let mut message = CreateMessage::new()
            .content(self.content)
            .components(self.rows)
            .files(self.diagram.into_iter().chain(self.files))
            .flags(self.flags)
            .allowed_mentions(nobody());
        if let Some(quoted) = quoting {
            message = message.reference_message(quoted.fail_if_not_exists(false));
        }
        if let Some(nonce) = self.nonce {
            message = message.nonce(Nonce::String(nonce)).enforce_nonce(true);
        }
        message
    }

    pub fn into_edit(self) -> EditMessage {
        EditMessage::new().content(self.content).components(self.rows).allowed_mentions(nobody())
    }

    pub fn into_response(self) -> EditInteractionResponse {
        let files = self.diagram.into_iter().chain(self.files);
        EditInteractionResponse::new()
            .content(self.content)
            .components(self.rows)
            .attachments(files.fold(EditAttachments::new(), EditAttachments::add))
            .flags(NO_PREVIEW)
            .allowed_mentions(nobody())
    }

    pub fn into_follow_up(self) -> CreateInteractionResponseFollowup {
        CreateInteractionResponseFollowup::new()
            .content(self.content)
            .components(self.rows)
            .files(self.diagram.into_iter().chain(self.files))
            .allowed_mentions(nobody())
    }
}

/// Said on every post and edit: by default Discord pings whoever the text names.
fn nobody() -> CreateAllowedMentions {
    CreateAllowedMentions::new()
}
