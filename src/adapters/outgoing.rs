//! Turns a reply into what a chat platform takes: messages of limited length, and files.

use crate::catalog::Catalog;
use crate::message::{Block, File, Reply, Span, Text};
use crate::workflow::diagram::{self, Diagram};
use std::sync::LazyLock;
use std::thread::available_parallelism;
use tokio::sync::Semaphore;

/// A text that needs more messages than this goes as a file instead of flooding the chat.
const MAX_MESSAGES: usize = 5;

/// A drawing takes a thread and up to 48 MB, and more of them than cores would end no sooner.
static EASELS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, usize::from)));

/// A platform's way of writing text. What each method returns is complete in itself, so that a
/// message can end after any of them.
pub trait Markup {
    /// The span holds no line break.
    fn span(span: &Span) -> String;
    fn code_block(language: &str, code: &str) -> String;
    fn fits(message: &str) -> bool;
}

pub struct Outgoing {
    /// At least one.
    pub messages: Vec<String>,
    pub files: Vec<File>,
    pub diagram: Option<Diagram>,
}

impl Outgoing {
    pub async fn new<M: Markup>(reply: &Reply, catalog: &Catalog) -> Self {
        let mut messages = split::<M>(&reply.text);
        let mut files = reply.files.clone();
        if messages.len() > MAX_MESSAGES {
            messages.truncate(1);
            files.push(File {
                name: "whole-message.txt".to_owned(),
                content: reply.text.to_string(),
            });
        }
        Self { messages, files, diagram: draw(reply, catalog).await }
    }
}

/// A reply is worth sending without its picture.
async fn draw(reply: &Reply, catalog: &Catalog) -> Option<Diagram> {
    let (workflow, catalog) = (reply.diagram.clone()?, catalog.clone());
    let _easel = EASELS.acquire().await.ok()?;
    let drawn =
        tokio::task::spawn_blocking(move || diagram::draw(&workflow, &catalog)).await.ok()?;
    drawn.inspect_err(|error| tracing::info!(%error, "replying without a diagram")).ok()
}

/// As much of a text as one message holds.
pub fn first_message<M: Markup>(text: &Text) -> String {
    split::<M>(text).swap_remove(0)
}

/// Ends a message between lines where it can, else between spans, else between words.
fn split<M: Markup>(text: &Text) -> Vec<String> {
    let mut messages = vec![String::new()];
    let mut add = |separator: &str, piece: &str| {
        let last = messages.len() - 1;
        let longer = [&messages[last], separator, piece].concat();
        if M::fits(&longer) { messages[last] = longer } else { messages.push(piece.to_owned()) }
    };
    for block in &text.0 {
        match block {
            Block::Line(spans) => {
                for line in lines(spans) {
                    for (at, piece) in line_pieces::<M>(&line).iter().enumerate() {
                        add(if at == 0 { "\n" } else { "" }, piece);
                    }
                }
            }
            Block::Code { language, code } => {
                let language: String =
                    language.chars().filter(char::is_ascii_alphanumeric).take(20).collect();
                for piece in cut::<M>(code, '\n', |code| M::code_block(&language, code)) {
                    add("\n", &piece);
                }
            }
        }
    }
    // Both platforms refuse a message that shows nothing.
    let shown = messages.iter().map(|message| message.trim_matches('\n'));
    let shown: Vec<_> =
        shown.filter(|message| !message.trim().is_empty()).map(str::to_owned).collect();
    if shown.is_empty() { vec!["…".to_owned()] } else { shown }
}

/// Breaks spans that hold line breaks, and drops those that hold nothing.
fn lines(spans: &[Span]) -> Vec<Vec<Span>> {
    let mut lines = vec![Vec::new()];
    for span in spans {
        for (at, text) in text_of(span).split('\n').enumerate() {
            if at > 0 {
                lines.push(Vec::new());
            }
            let span = if text.trim().is_empty() {
                Span::Plain(text.to_owned())
            } else {
                with_text(span, text)
            };
            let last = lines.len() - 1;
            match (lines[last].last_mut(), span) {
                // Markup could otherwise be put together from two harmless halves.
                (Some(Span::Plain(before)), Span::Plain(text))
                | (Some(Span::Bold(before)), Span::Bold(text))
                | (Some(Span::Code(before)), Span::Code(text)) => before.push_str(&text),
                (_, Span::Plain(text)) if text.is_empty() => {}
                (_, span) => lines[last].push(span),
            }
        }
    }
    lines
}

fn line_pieces<M: Markup>(spans: &[Span]) -> Vec<String> {
    let whole: String = spans.iter().map(M::span).collect();
    if M::fits(&whole) {
        return vec![whole];
    }
    let pieces = spans.iter().flat_map(|span| match span {
        Span::Link { .. } if !M::fits(&M::span(span)) => {
            cut::<M>(&span.to_string(), ' ', |text| M::span(&Span::Code(text.to_owned())))
        }
        _ => cut::<M>(text_of(span), ' ', |text| M::span(&with_text(span, text))),
    });
    pieces.collect()
}

/// Cuts text into pieces that each fit a message once written, by preference after a `boundary`.
fn cut<M: Markup>(mut text: &str, boundary: char, write: impl Fn(&str) -> String) -> Vec<String> {
    /// No platform takes more bytes than this in a message.
    const LONGEST: usize = 16 * 1024;
    let mut pieces = Vec::new();
    while !text.trim().is_empty() {
        let mut end = text.floor_char_boundary(LONGEST);
        let piece = loop {
            if end < text.len() {
                let after_boundary = text[..end].rfind(boundary).map(|at| at + 1);
                end = after_boundary.filter(|&at| at > end / 2).unwrap_or(end);
            }
            let piece = write(&text[..end]);
            let shorter = text.floor_char_boundary(end * 7 / 8);
            if M::fits(&piece) || shorter == 0 {
                break piece;
            }
            end = shorter;
        };
        pieces.push(piece);
        text = &text[end..];
    }
    pieces
}

fn text_of(span: &Span) -> &str {
    match span {
        Span::Plain(text)
        | Span::Bold(text)
        | Span::Code(text)
        | Span::Link { label: text, .. } => text,
    }
}

fn with_text(span: &Span, text: &str) -> Span {
    let text = text.to_owned();
    match span {
        Span::Plain(_) => Span::Plain(text),
        Span::Bold(_) => Span::Bold(text),
        Span::Code(_) => Span::Code(text),
        Span::Link { url, .. } => Span::Link { label: text, url: url.clone() },
    }
}

/// The address, if a platform will let a label stand for it. Both ignore links to a bare host name
/// such as `localhost`, and the address would be lost with the link.
pub fn linkable(url: &str) -> Option<url::Url> {
    let url = url::Url::parse(url).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.host_str()?.contains('.')).then_some(url)
}

/// Both platforms count in UTF-16 units at worst.
pub fn is_within(message: &str, units: usize) -> bool {
    message.len() <= units || message.encode_utf16().count() <= units
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    struct Brackets;

    impl Markup for Brackets {
        fn span(span: &Span) -> String {
            match span {
                Span::Plain(text) => text.clone(),
                other => format!("({})", text_of(other)),
            }
        }

        fn code_block(_: &str, code: &str) -> String {
            format!("({code})")
        }

        fn fits(message: &str) -> bool {
            is_within(message, 20)
        }
    }

    fn code(code: &str) -> Block {
        Block::Code { language: String::new(), code: code.to_owned() }
    }

    #[test]
    fn splits_between_lines_and_reopens_code() {
        let mut text = Text::plain("first line\nsecond\nthird line");
        text.0.push(code("let a = 1;\nlet b = 2;"));
        let expected = ["first line\nsecond", "third line", "(let a = 1;\n)", "(let b = 2;)"];
        assert_eq!(split::<Brackets>(&text), expected);
    }

    #[test]
    fn an_empty_text_still_makes_a_message() {
        assert_eq!(split::<Brackets>(&Text::plain(" \n")), ["…"]);
    }

    fn block() -> impl Strategy<Value = Block> {
        let text = || "[ab é😀\n]{0,70}";
        let span = prop_oneof![text().prop_map(Span::Plain), text().prop_map(Span::Bold)];
        prop_oneof![
            prop::collection::vec(span, 0..5).prop_map(Block::Line),
            text().prop_map(|it| code(&it))
        ]
    }

    proptest! {
        #[test]
        fn every_message_fits_and_is_whole_and_nothing_is_lost(blocks in prop::collection::vec(block(), 0..6)) {
            let text = Text(blocks);
            let messages = split::<Brackets>(&text);
            for message in &messages {
                prop_assert!(Brackets::fits(message));
                prop_assert_eq!(message.matches('(').count(), message.matches(')').count());
            }
            let letters = |text: &str| text.replace([' ', '\n', '(', ')', '…'], "");
            prop_assert_eq!(letters(&messages.concat()), letters(&text.to_string()));
        }
    }
}
