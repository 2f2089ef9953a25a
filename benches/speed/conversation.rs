//! One person's turns, through whichever interface, each checked against what it should say.

use anyhow::{Context, ensure};
use async_trait::async_trait;
use std::collections::HashMap;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub enum Input {
    /// Plain words, or a `/command`.
    Line(String),
    /// The label of a button that was offered.
    Press(&'static str),
    File(String),
}

#[derive(Debug)]
pub struct Turn {
    pub kind: &'static str,
    pub input: Input,
    /// All must be in the answer or on its buttons, and one must be in its last message.
    pub expected: Vec<String>,
    pub draws: bool,
}

/// One message of an answer.
#[derive(Debug, Default)]
pub struct Part {
    pub text: String,
    /// Labels and ids.
    pub buttons: Vec<(String, String)>,
    pub has_picture: bool,
}

#[async_trait]
pub trait Interface: Send {
    async fn say(&mut self, line: &str) -> anyhow::Result<()>;
    async fn press(&mut self, button: &str) -> anyhow::Result<()>;
    async fn upload(&mut self, file: &str) -> anyhow::Result<()>;
    async fn receive(&mut self) -> anyhow::Result<Part>;

    fn shows_pictures(&self) -> bool {
        true
    }
}

pub struct Conversation {
    interface: Box<dyn Interface>,
    /// The latest id under each label.
    buttons: HashMap<String, String>,
}

impl Turn {
    pub fn new(kind: &'static str, input: Input, expected: &[&str]) -> Self {
        let expected = expected.iter().map(|it| it.to_string()).collect();
        Self { kind, input, expected, draws: false }
    }

    pub fn saying(kind: &'static str, line: impl Into<String>, expected: &[&str]) -> Self {
        Self::new(kind, Input::Line(line.into()), expected)
    }

    pub fn drawn(self) -> Self {
        Self { draws: true, ..self }
    }

    /// The answer is a draft with a diagram, and has passed its trial.
    pub fn previewed(mut self) -> Self {
        self.expected.extend(["It passed a trial", "Cancel"].map(String::from));
        self.drawn()
    }
}

impl Conversation {
    pub fn new(interface: impl Interface + 'static) -> Self {
        Self { interface: Box::new(interface), buttons: HashMap::new() }
    }

    /// Returns when the whole answer has come.
    pub async fn take(&mut self, turn: &Turn) -> anyhow::Result<()> {
        match &turn.input {
            Input::Line(line) => self.interface.say(line).await?,
            Input::File(file) => self.interface.upload(file).await?,
            Input::Press(label) => {
                let id = self.buttons.get(*label).with_context(|| format!("no button {label}"))?;
                self.interface.press(id).await?;
            }
        }
        let (mut answer, mut has_picture) = (String::new(), false);
        let mut missing: Vec<_> = turn.expected.iter().collect();
        while !missing.is_empty() {
            let part = tokio::time::timeout(PATIENCE, self.interface.receive()).await;
            let mut part = part.with_context(|| {
                format!("the answer to `{}` lacks {missing:?}:\n{answer}", turn.kind)
            })??;
            for (label, id) in part.buttons {
                part.text += &format!("\n[{label}]");
                self.buttons.insert(label.trim_start_matches(['✓', '✕', ' ']).to_owned(), id);
            }
            missing.retain(|words| !part.text.contains(words.as_str()));
            answer += &part.text;
            has_picture |= part.has_picture;
        }
        let should_draw = turn.draws && self.interface.shows_pictures();
        ensure!(has_picture == should_draw, "a picture is wrong or lacking in {turn:?}:\n{answer}");
        Ok(())
    }
}
