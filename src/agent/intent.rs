//! What a user wants, whether they typed it, gave a command or pressed a button.

use super::actions::team::TeamIntent;
use crate::message::Attachment;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Intent {
    /// `again` builds on the previous request.
    Create {
        request: String,
        again: bool,
    },
    /// Changes the draft, or answers its questions.
    Change {
        revision: Option<String>,
        request: String,
    },
    Import(Attachment),
    /// Without a revision it means the draft, provided that the user has seen it.
    Deploy {
        revision: Option<String>,
        publish: bool,
    },
    Preview,
    ExportDraft,
    /// The message may have been consent, which is not enough.
    Unclear,
    Decline,
    Cancel(Dropping),
    Reset,
    List {
        search: String,
        page: usize,
    },
    Manage {
        verb: Verb,
        target: Target,
    },
    /// Changes a deployed workflow. Without a request, the user is asked for one.
    Edit {
        target: Target,
        request: String,
    },
    /// Without a target it means the draft.
    Try {
        target: Option<Target>,
        sample: String,
    },
    /// A button about one run, version or state of a deployed workflow.
    Follow {
        id: String,
        step: Followup,
    },
    Timezone {
        place: String,
    },
    Language {
        name: String,
    },
    Admit {
        who: String,
    },
    Dismiss {
        who: String,
    },
    Team(TeamIntent),
    Web,
    Help,
    Unusable(Unusable),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Dropping {
    /// The work in hand, or else the draft.
    Current,
    /// The same, by a model's reading of a sentence.
    Inferred,
    Revision(String),
    /// The work in hand only.
    Work,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Followup {
    Fix {
        run: String,
    },
    Retry {
        run: String,
        is_agreed: bool,
    },
    /// Only if the workflow has not been changed since.
    Pause {
        as_of: DateTime<Utc>,
    },
    GoBack {
        number: u32,
    },
}

/// Something to do with one deployed workflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verb {
    Show,
    Export,
    Executions,
    Activate,
    Deactivate,
    Edit,
    Delete,
    Restore,
    Erase,
    Undo,
    Versions,
    Try,
    Run,
    Why,
    Fix,
    Retry,
    Mute,
    Unmute,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// A command's argument: an id, a name or some words of one.
    Named(String),
    /// A sentence, with a model's idea of the workflow that it means.
    Described { words: String, guess: Option<String> },
    /// An id from a button.
    Picked(String),
    /// An id that the user agreed to when asked.
    Agreed(String),
    /// The same, after a warning of what else comes with it.
    Warned(String),
}

/// How sure it is that a workflow is the one meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The best that there is.
    Likely,
    /// A model says so, and the user's words do not say otherwise.
    Inferred,
    /// The user gave its name or pressed its button.
    Named,
    /// The user was asked about this very action.
    Agreed,
    /// And was warned of what else comes with it.
    Warned,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Unusable {
    Empty,
    TooLong,
    Media,
    OffTopic,
    StaleButton,
    UnknownCommand(String),
}

impl Intent {
    /// Puts the text into the intent's empty place, if it has one.
    pub fn completed(mut self, text: &str) -> Self {
        if let Some(blank) = self.blank() {
            text.clone_into(blank);
        }
        self
    }

    pub fn wants_text(&self) -> bool {
        self.clone().blank().is_some()
    }

    /// Whether acting on it retires the buttons that offered it. A draft's buttons outlast a press,
    /// because their revision guards them.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Manage { verb, .. } => verb.changes_something(),
            Self::Follow { step: Followup::Retry { is_agreed, .. }, .. } => *is_agreed,
            Self::Team(intent) => intent.is_final(),
            Self::Create { .. } | Self::Decline | Self::Admit { .. } => true,
            _ => false,
        }
    }

    fn blank(&mut self) -> Option<&mut String> {
        match self {
            Self::Create { request: text, again: false }
            | Self::Change { request: text, .. }
            | Self::Timezone { place: text } => Some(text).filter(|text| text.is_empty()),
            _ => None,
        }
    }
}

impl Verb {
    /// In n8n, and at once. The others tell something, or lead to a preview or a question.
    pub fn changes_something(self) -> bool {
        use Verb::{Activate, Deactivate, Delete, Erase, Restore, Run};
        matches!(self, Activate | Deactivate | Delete | Restore | Erase | Run)
    }

    /// How sure we must be to do it without asking.
    pub fn needs(self, routing_is_trusted: bool) -> Certainty {
        match self {
            Self::Delete | Self::Erase => Certainty::Agreed,
            _ if !self.changes_something() => Certainty::Likely,
            _ if routing_is_trusted => Certainty::Inferred,
            _ => Certainty::Named,
        }
    }
}
