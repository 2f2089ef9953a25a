//! What an action has to say, before it is worded.

use super::intent::Intent;
use super::phrase::{Fact, Phrase, Wording};
use crate::message::{ButtonStyle, File, UserId};
use crate::workflow::Workflow;

#[derive(Debug, Default)]
pub struct Outcome {
    pub lines: Vec<Line>,
    pub choices: Vec<Choice>,
    /// What the user's next message may be answering.
    pub asks: Option<Asking>,
    pub privacy: Privacy,
    pub files: Vec<File>,
    pub diagram: Option<Workflow>,
    /// Messages for other people, which leave through the outbox.
    pub notices: Vec<(UserId, Outcome)>,
}

#[derive(Debug)]
pub enum Line {
    Text(Fact),
    Code { language: &'static str, code: String },
}

/// A button, and what pressing it means.
#[derive(Debug)]
pub struct Choice {
    pub label: Fact,
    pub intent: Intent,
    pub style: ButtonStyle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Asking {
    /// A yes stands for the first choice.
    Consent,
    /// A number or a name stands for one of the choices.
    Pick,
    /// The next text completes the intent of the first choice.
    Text,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Privacy {
    #[default]
    Public,
    /// A shared chat gets the first line only.
    Details,
    Private,
}

impl Outcome {
    pub fn saying(line: impl Into<Fact>) -> Self {
        let mut outcome = Self::default();
        outcome.say(line);
        outcome
    }

    pub fn say(&mut self, line: impl Into<Fact>) {
        self.lines.push(Line::Text(line.into()));
    }

    /// Starts a paragraph.
    pub fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.say(Fact::Sequence(Vec::new()));
        }
    }

    pub fn code(&mut self, language: &'static str, code: impl Into<String>) {
        self.lines.push(Line::Code { language, code: code.into() });
    }

    /// A heading and its points, or nothing when there are none.
    pub fn section(&mut self, heading: Phrase, points: impl IntoIterator<Item = impl Into<Fact>>) {
        let mut points = points.into_iter().peekable();
        if points.peek().is_some() {
            self.gap();
            self.say(Fact::Heading(heading));
            points.for_each(|point| self.point(point));
        }
    }

    pub fn point(&mut self, point: impl Into<Fact>) {
        self.say(Fact::Sequence(vec!["• ".into(), point.into()]));
    }

    pub fn indented(&mut self, line: impl Into<Fact>) {
        self.say(Fact::Sequence(vec!["    ".into(), line.into()]));
    }

    pub fn ending(mut self, line: impl Into<Fact>) -> Self {
        self.say(line);
        self
    }

    /// These lines, and then all of another outcome.
    pub fn then(self, mut next: Self) -> Self {
        next.lines.splice(..0, self.lines);
        next
    }

    /// Puts a paragraph in front.
    pub fn after(mut self, line: impl Into<Fact>) -> Self {
        let opening = [line.into(), Fact::Sequence(Vec::new())];
        self.lines.splice(..0, opening.map(Line::Text));
        self
    }

    pub fn offering(mut self, style: ButtonStyle, label: impl Into<Fact>, intent: Intent) -> Self {
        self.choices.push(Choice { label: label.into(), intent, style });
        self
    }

    pub fn asking(self, asks: Asking) -> Self {
        Self { asks: Some(asks), ..self }
    }

    /// Without lines nothing is sent.
    pub fn silence() -> Self {
        Self::default()
    }

    /// Its lines as plain text.
    pub fn in_english(&self) -> String {
        let lines = self.lines.iter().map(|line| match line {
            Line::Text(fact) => Wording::default().plain(fact),
            Line::Code { code, .. } => code.clone(),
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn private(self) -> Self {
        Self { privacy: Privacy::Private, ..self }
    }

    pub fn private_if(self, is_private: bool) -> Self {
        if is_private { self.private() } else { self }
    }
}
