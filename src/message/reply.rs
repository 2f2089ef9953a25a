//! What the bot says. Text is structured, so that nothing in it is ever read as markup.

use crate::workflow::Workflow;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: Text,
    /// At most ten.
    pub buttons: Vec<Button>,
    /// The user's next message is an answer, and must arrive even where the bot cannot read along.
    pub expects_answer: bool,
    /// Not for a shared chat. The runtime sees to this, so adapters need not.
    pub private: bool,
    pub files: Vec<File>,
    /// A workflow to draw.
    pub diagram: Option<Workflow>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text(pub Vec<Block>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Block {
    /// An empty line separates paragraphs.
    Line(Vec<Span>),
    Code {
        language: String,
        code: String,
    },
}

/// Any of these may hold any character, and an adapter escapes them all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Span {
    Plain(String),
    Bold(String),
    Code(String),
    Link { label: String, url: String },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Button {
    /// At most 64 bytes of ASCII, and unique in its reply.
    pub id: String,
    /// At most 80 characters.
    pub label: String,
    pub style: ButtonStyle,
    /// Whether a press leads to typing. A platform with forms may open one at once.
    pub asks: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ButtonStyle {
    Primary,
    Plain,
    Danger,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub content: String,
}

impl From<Text> for Reply {
    fn from(text: Text) -> Self {
        Self { text, ..Self::default() }
    }
}

impl File {
    /// A workflow as JSON, under a name that any system takes.
    pub fn of(workflow: &Workflow) -> Self {
        let words = workflow.name.split(|c: char| !c.is_ascii_alphanumeric());
        let stem = words.filter(|word| !word.is_empty()).take(8).collect::<Vec<_>>().join("-");
        let name =
            format!("{}.json", if stem.is_empty() { "workflow" } else { &stem }).to_lowercase();
        Self { name, content: format!("{:#}\n", serde_json::json!(workflow)) }
    }
}

impl Text {
    pub fn plain(text: &str) -> Self {
        Self(text.lines().map(|line| Block::Line(vec![Span::Plain(line.to_owned())])).collect())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, block) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str("\n")?;
            }
            match block {
                Block::Line(spans) => spans.iter().try_for_each(|span| span.fmt(f))?,
                Block::Code { code, .. } => f.write_str(code)?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) | Self::Bold(text) | Self::Code(text) => f.write_str(text),
            Self::Link { label, url } if label == url => f.write_str(url),
            Self::Link { label, url } => write!(f, "{label}: {url}"),
        }
    }
}

/// The text on one line, of at most `chars` characters.
pub fn shortened(text: &str, chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.chars().nth(chars) {
        Some(_) => line.chars().take(chars - 1).chain(['…']).collect(),
        None => line,
    }
}
