//! A workflow that waits for its owner's consent.

use crate::deploy::Base;
use crate::diagnostic::Diagnostic;
use crate::message::Chat;
use crate::plan::Plan;
use crate::redact::Secrets;
use crate::trial;
use crate::workflow::Workflow;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Counted from the last change.
pub const LIFETIME: Duration = Duration::from_mins(30);

/// How many messages and answers are kept for the model.
const REMEMBERED: usize = 12;

/// All its texts hold placeholders for `secrets`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// New with every change. Consent is to one revision.
    pub revision: String,
    pub revised_at: DateTime<Utc>,
    /// What "here" means in the request.
    pub chat: Chat,
    /// The request, and then each change that was made.
    pub said: Vec<String>,
    pub answered: Vec<(String, String)>,
    /// `None` until the first questions are answered.
    pub workflow: Option<Workflow>,
    /// What the workflow was compiled from, until it is changed.
    pub plan: Option<Plan>,
    pub open: Option<Open>,
    pub assumptions: Vec<String>,
    pub suggestions: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub secrets: Secrets,
    /// The deployed workflow that it changes, if it is an edit.
    pub base: Option<Base>,
    /// What the model is shown of the failed run that it is to fix.
    pub evidence: String,
    pub tried_on: trial::Options,
    pub trial: Option<trial::Report>,
    /// The draft before it, which comes back if this one is given up while something is open.
    pub displaced: Option<Box<Draft>>,
}

/// What the user must tell us before the draft can be previewed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Open {
    /// `request` is carried out once they are answered.
    Questions {
        request: String,
        questions: Vec<String>,
    },
    Timezone,
}

impl Draft {
    pub fn new(chat: Chat) -> Self {
        Self {
            revision: String::new(),
            revised_at: Utc::now(),
            chat,
            said: Vec::new(),
            answered: Vec::new(),
            workflow: None,
            plan: None,
            open: None,
            assumptions: Vec::new(),
            suggestions: Vec::new(),
            diagnostics: Vec::new(),
            secrets: Secrets::default(),
            base: None,
            evidence: String::new(),
            tried_on: trial::Options::default(),
            trial: None,
            displaced: None,
        }
        .revised()
    }

    pub fn editing(chat: Chat, base: Base) -> Self {
        let (workflow, secrets) = (Some(base.workflow.clone()), base.secrets.clone());
        Self { workflow, secrets, base: Some(base), ..Self::new(chat) }
    }

    /// The id of the deployed workflow that it changes.
    pub fn edited_id(&self) -> Option<&str> {
        self.base.as_ref().map(|base| base.id.as_str())
    }

    /// Whether it is an edit that changes nothing so far.
    pub fn is_unchanged(&self) -> bool {
        self.base.as_ref().is_some_and(|base| self.workflow.as_ref() == Some(&base.workflow))
    }

    /// Whether others would read it there, though it was begun elsewhere.
    pub fn is_foreign_to(&self, chat: Chat) -> bool {
        chat.shared && chat != self.chat
    }

    /// Its next revision, in the place of `current`: its own last one, or another draft.
    pub fn succeeding(mut self, current: Option<Self>) -> Self {
        if let Some(mut other) = current.filter(|it| it.revision != self.revision) {
            let holds_work = other.workflow.is_some() && !other.is_unchanged();
            self.displaced = other.displaced.take().or_else(|| holds_work.then(|| other.into()));
        }
        self.revised()
    }

    pub fn revised(mut self) -> Self {
        if self.open.is_none() {
            self.displaced = None;
        }
        Self { revision: uuid::Uuid::new_v4().simple().to_string(), revised_at: Utc::now(), ..self }
    }

    /// The workflow, if nothing is open.
    pub fn settled(&self) -> Option<&Workflow> {
        self.workflow.as_ref().filter(|_| self.open.is_none())
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn title(&self) -> &str {
        match (&self.workflow, &self.open) {
            (Some(workflow), _) => &workflow.name,
            (None, Some(Open::Questions { request, .. })) => request,
            (None, _) => "",
        }
    }

    pub fn record_request(&mut self, text: String) {
        self.said.push(text);
        if self.said.len() > REMEMBERED {
            self.said.remove(1);
        }
    }

    pub fn record_answer(&mut self, questions: &[String], answer: String) {
        self.answered.push((questions.join(" "), answer));
        if self.answered.len() > REMEMBERED {
            self.answered.remove(0);
        }
    }
}
