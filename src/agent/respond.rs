//! Words an outcome in the user's language.

mod translate;

use super::buttons;
use super::language::Language;
use super::outcome::{Asking, Line, Outcome, Privacy};
use super::phrase::{Fact, Wording, phrase};
use crate::llm::Budget;
use crate::message::{
    Block, Button, ButtonStyle, File, Message, Platform, Reply, Span, Text, shortened,
};
use crate::services::Services;
use serde::{Deserialize, Serialize};
use translate::Translator;

/// About three of Discord's messages. The whole of a longer text goes into a file.
const MAX_CHAT_BYTES: usize = 6000;
const MAX_LABEL_CHARS: usize = 60;

pub struct Responder {
    translator: Translator,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Response {
    pub reply: Reply,
    /// Set if the reply must go by direct message.
    pub in_public: Option<InPublic>,
}

/// What the shared chat is told in place of a private reply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InPublic {
    pub if_sent: Text,
    pub if_refused: Text,
}

impl Responder {
    pub fn new(services: Services) -> Self {
        Self { translator: Translator::new(services) }
    }

    /// Without a budget, what has not been translated before stays English.
    pub async fn respond(
        &self,
        outcome: Outcome,
        offer: Option<&str>,
        to: &Message,
        language: &Language,
        mut budget: Option<&mut Budget>,
    ) -> Response {
        let privacy = outcome.privacy;
        let mut reply = self.word(outcome, offer, language, budget.as_deref_mut()).await;
        if to.chat.platform != Platform::Terminal && reply.text.to_string().len() > MAX_CHAT_BYTES {
            let note = Outcome::saying(phrase!("… The whole text is in the attached file."));
            let note = self.word(note, None, language, budget.as_deref_mut()).await;
            abridge(&mut reply, note.text);
        }
        if !reply.private || !to.chat.shared || to.ephemeral {
            return Response { reply, in_public: None };
        }
        let mut notes = Outcome::saying(phrase!("I sent you the details in a direct message."));
        notes.say(match to.chat.platform {
            Platform::Discord => phrase!(
                "The details are private, and I cannot message you. Allow direct messages in this \
                 server's privacy settings, then ask me again."
            ),
            _ => phrase!(
                "The details are private, and I cannot message you. Open a private chat with me \
                 and press Start, then ask me again."
            ),
        });
        let notes = self.word(notes, None, language, budget).await.text.0;
        let headline = &reply.text.0[..usize::from(privacy == Privacy::Details)];
        let public = |note: &[Block]| Text([headline, note].concat());
        let in_public = InPublic { if_sent: public(&notes[..1]), if_refused: public(&notes[1..]) };
        Response { reply, in_public: Some(in_public) }
    }

    pub async fn word(
        &self,
        outcome: Outcome,
        offer: Option<&str>,
        language: &Language,
        budget: Option<&mut Budget>,
    ) -> Reply {
        let mut wording = Wording::default();
        if !language.is_english() {
            let texts = outcome.lines.iter().filter_map(|line| match line {
                Line::Text(fact) => Some(fact),
                Line::Code { .. } => None,
            });
            let mut frames = Vec::new();
            let facts = outcome.choices.iter().map(|choice| &choice.label).chain(texts);
            facts.for_each(|fact| fact.frames(&mut frames));
            wording = self.translator.translate(&frames, language, budget).await;
        }
        let blocks = outcome.lines.into_iter().map(|line| match line {
            Line::Text(fact) => Block::Line(merged(fact.spans(&wording))),
            Line::Code { language, code } => Block::Code { language: language.to_owned(), code },
        });
        let buttons = outcome.choices.iter().enumerate().map(|(index, choice)| Button {
            id: buttons::id(offer.unwrap_or_default(), index),
            label: label(&choice.label, choice.style, &wording),
            style: choice.style,
            asks: choice.intent.wants_text(),
        });
        Reply {
            text: Text(blocks.collect()),
            buttons: buttons.collect(),
            expects_answer: outcome.asks == Some(Asking::Text),
            private: outcome.privacy != Privacy::Public,
            files: outcome.files,
            diagram: outcome.diagram,
        }
    }
}

impl Response {
    /// Without what is bulky. `None` for an export, which is harmless to make again.
    pub fn for_keeping(&self) -> Option<Self> {
        let Reply { text, buttons, expects_answer, private, files, .. } = &self.reply;
        let reply = Reply {
            buttons: buttons.clone(),
            expects_answer: *expects_answer,
            private: *private,
            ..text.clone().into()
        };
        files.is_empty().then(|| Self { reply, in_public: self.in_public.clone() })
    }
}

/// The marks keep a button's meaning plain even if a weak model mistranslates its label.
fn label(label: &Fact, style: ButtonStyle, wording: &Wording) -> String {
    let mark = match style {
        ButtonStyle::Primary => "✓ ",
        ButtonStyle::Danger => "✕ ",
        ButtonStyle::Plain => "",
    };
    format!("{mark}{}", shortened(&wording.plain(label), MAX_LABEL_CHARS))
}

fn merged(spans: Vec<Span>) -> Vec<Span> {
    let mut merged = Vec::new();
    for span in spans {
        match (merged.last_mut(), span) {
            (Some(Span::Plain(text)), Span::Plain(more)) => *text += &more,
            (_, span) => merged.push(span),
        }
    }
    merged
}

/// Keeps the opening, and the last line, which may be a question.
fn abridge(reply: &mut Reply, note: Text) {
    reply.files.push(File { name: "details.txt".to_owned(), content: reply.text.to_string() });
    let size = |block: &Block| Text(vec![block.clone()]).to_string().len() + 1;
    let blocks = &mut reply.text.0;
    let last = blocks.pop().filter(|last| size(last) < MAX_CHAT_BYTES / 10);
    let mut total = 0;
    blocks.retain(|block| {
        total += size(block);
        total < MAX_CHAT_BYTES / 2
    });
    blocks.extend(note.0.into_iter().chain(last));
}
