//! Why a turn could not do what was asked.

use super::outcome::Outcome;
use super::phrase::{Phrase, phrase};
use super::preview;
use crate::compose::ComposeError;
use crate::deploy::DeployError;
use crate::llm::{LlmError, SetupError};
use crate::message::ChannelError;
use crate::n8n::N8nError;
use crate::redact;
use crate::store::StoreError;
use crate::watch::WatchError;

const STOPPED: &str = "Stopped.";
const MODEL_DOWN: &str = "I cannot use my language model now. Commands and buttons still work.";
const MODEL_CONFUSED: &str = "My language model gave no usable answer. Try other words.";
const CAUSE: &str = "Cause: {cause}";
pub const DRAFT_KEPT: &str = "Your draft is as it was.";

/// What is said when the model cannot be asked to word it.
pub const MODEL_FRAMES: &[&str] = &[STOPPED, MODEL_DOWN, MODEL_CONFUSED, CAUSE, DRAFT_KEPT];

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the user stopped it")]
    Stopped,
    #[error(transparent)]
    NoModel(#[from] SetupError),
    #[error(transparent)]
    Model(#[from] LlmError),
    #[error(transparent)]
    Compose(ComposeError),
    #[error(transparent)]
    N8n(#[from] N8nError),
    #[error(transparent)]
    Deploy(#[from] DeployError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Download(#[from] ChannelError),
}

impl Failure {
    pub fn is_about_the_model(&self) -> bool {
        matches!(self, Self::Stopped | Self::NoModel(_) | Self::Model(_))
    }

    /// What happened, and then its technical cause, which no model rewords.
    pub fn outcome(&self) -> Outcome {
        if let Self::Deploy(error) = self
            && let Some(obstacles) = error.diagnostics()
        {
            let mut outcome = Outcome::saying(phrase!("It cannot go ahead yet:"));
            preview::problems(obstacles.iter()).into_iter().for_each(|it| outcome.point(it));
            return outcome;
        }
        let what = match self {
            Self::Stopped => return Outcome::saying(Phrase::new(STOPPED)),
            Self::Model(error) if !error.is_outage() => Phrase::new(MODEL_CONFUSED),
            Self::NoModel(_) | Self::Model(_) => Phrase::new(MODEL_DOWN),
            Self::Compose(_) => phrase!("I could not work on that request."),
            Self::N8n(_) | Self::Deploy(_) => phrase!("I could not get that done on n8n."),
            Self::Store(_) => phrase!("I could not reach my own records. Try again shortly."),
            Self::Download(_) => phrase!("I could not read that file."),
        };
        Outcome::saying(what)
            .ending(Phrase::new(CAUSE).with("cause", redact::excerpt(&self.to_string())))
    }
}

impl From<WatchError> for Failure {
    fn from(error: WatchError) -> Self {
        match error {
            WatchError::N8n(error) => error.into(),
            WatchError::Store(error) => error.into(),
        }
    }
}

impl From<ComposeError> for Failure {
    fn from(error: ComposeError) -> Self {
        match error {
            ComposeError::Model(error) => Self::Model(error),
            other => Self::Compose(other),
        }
    }
}
