//! Credentials, grants, shares and approvals.

mod approvals;
mod connect;
mod grants;
mod outlook;
mod ownership;
mod pasted;
pub mod waiting;

pub use approvals::{ask_admins, verdict_for_owner};
pub use connect::ask_admins_to_connect;
pub use outlook::outlook;
pub use pasted::{Pasted, connect_pasted, take_pasted};

use super::Acted;
use crate::agent::Failure;
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::{Phrase, code, phrase};
use crate::agent::turn::Turn;
use crate::credentials::CredentialError;
use crate::message::ButtonStyle::{Danger, Plain};
use crate::message::UserId;
use crate::services::Services;
use crate::team::Subject;
use serde::{Deserialize, Serialize};

const MOST_AUDITED: u32 = 30;

/// Texts are as the user typed them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TeamIntent {
    Connect {
        service: String,
    },
    Connections,
    Disconnect {
        service: String,
        is_agreed: bool,
    },
    Waiting,
    OpenWaiting {
        revision: String,
    },
    /// Opens it at the cost of the draft in hand.
    SwapForWaiting {
        revision: String,
    },
    Shared {
        workflow: String,
    },
    Give {
        gift: Gift,
        words: String,
    },
    GiveAgreed {
        gift: Gift,
        id: String,
        to: UserId,
    },
    Admin(AdminIntent),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum AdminIntent {
    Approvals,
    Review { id: String },
    Decide { id: String, approves: bool },
    Grants,
    Grant { words: String },
    Revoke { words: String },
    Pause { ids: Vec<String> },
    Adopt { words: String },
    Remove { who: String, is_agreed: bool },
    Audit { about: String },
}

/// What is done with a workflow and another user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gift {
    Share,
    Unshare,
    HandOver,
}

/// Messages for other people.
pub type Notices = Vec<(UserId, Outcome)>;

impl TeamIntent {
    pub fn of_command(name: &str, argument: &str) -> Option<Self> {
        let words = argument.to_owned();
        Some(match name {
            "connect" => Self::Connect { service: words },
            "connections" => Self::Connections,
            "disconnect" => Self::Disconnect { service: words, is_agreed: false },
            "waiting" => Self::Waiting,
            "shared" => Self::Shared { workflow: words },
            "share" => Self::Give { gift: Gift::Share, words },
            "unshare" => Self::Give { gift: Gift::Unshare, words },
            "handover" => Self::Give { gift: Gift::HandOver, words },
            "approvals" => Self::Admin(AdminIntent::Approvals),
            "grants" => Self::Admin(AdminIntent::Grants),
            "grant" => Self::Admin(AdminIntent::Grant { words }),
            "revoke" => Self::Admin(AdminIntent::Revoke { words }),
            "adopt" => Self::Admin(AdminIntent::Adopt { words }),
            "remove" => Self::Admin(AdminIntent::Remove { who: words, is_agreed: false }),
            "audit" => Self::Admin(AdminIntent::Audit { about: words }),
            _ => return None,
        })
    }

    /// A request for approval outlasts a press, because the first verdict settles it.
    pub fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Disconnect { is_agreed: true, .. }
                | Self::SwapForWaiting { .. }
                | Self::GiveAgreed { .. }
                | Self::Admin(
                    AdminIntent::Grant { .. }
                        | AdminIntent::Pause { .. }
                        | AdminIntent::Remove { is_agreed: true, .. }
                )
        )
    }
}

impl From<CredentialError> for Failure {
    fn from(error: CredentialError) -> Self {
        Self::Deploy(error.into())
    }
}

impl From<AdminIntent> for Intent {
    fn from(intent: AdminIntent) -> Self {
        Self::Team(TeamIntent::Admin(intent))
    }
}

pub async fn perform(turn: &mut Turn<'_>, intent: TeamIntent) -> Acted {
    match intent {
        TeamIntent::Connect { service } => connect::connect(turn, &service).await,
        TeamIntent::Connections => Ok(connect::list(turn)),
        TeamIntent::Disconnect { service, is_agreed } => {
            connect::disconnect(turn, service, is_agreed).await
        }
        TeamIntent::Waiting => waiting::list(turn).await,
        TeamIntent::OpenWaiting { revision } => waiting::open(turn, &revision, false).await,
        TeamIntent::SwapForWaiting { revision } => waiting::open(turn, &revision, true).await,
        TeamIntent::Shared { workflow } => ownership::shared(turn, &workflow).await,
        TeamIntent::Give { gift, words } => ownership::offer(turn, gift, &words).await,
        TeamIntent::GiveAgreed { gift, id, to } => ownership::give(turn, gift, &id, to).await,
        TeamIntent::Admin(intent) if turn.actor.is_admin() => administer(turn, intent).await,
        TeamIntent::Admin(_) => Ok(Outcome::saying(phrase!("Only an admin can do that."))),
    }
}

async fn administer(turn: &mut Turn<'_>, intent: AdminIntent) -> Acted {
    let outcome = match intent {
        AdminIntent::Approvals => approvals::list(turn).await,
        AdminIntent::Review { id } => approvals::review(turn, &id).await,
        AdminIntent::Decide { id, approves } => approvals::decide(turn, &id, approves).await,
        AdminIntent::Grants => grants::list(turn).await,
        AdminIntent::Grant { words } => grants::grant(turn, &words).await,
        AdminIntent::Revoke { words } => grants::revoke(turn, &words).await,
        AdminIntent::Pause { ids } => grants::pause(turn, &ids).await,
        AdminIntent::Adopt { words } => ownership::adopt(turn, &words).await,
        AdminIntent::Remove { who, is_agreed } => ownership::remove(turn, &who, is_agreed).await,
        AdminIntent::Audit { about } => audit(turn, &about).await,
    };
    outcome.map(Outcome::private)
}

async fn audit(turn: &Turn<'_>, about: &str) -> Acted {
    let named = turn.context.workflows.iter().find(|it| it.name.eq_ignore_ascii_case(about));
    let about = (named.map(|record| record.id.clone()))
        .or_else(|| user_named(turn, about).map(|user| user.to_string()))
        .unwrap_or_else(|| about.to_owned());
    let entries = turn.services.store.audit_log(&about, MOST_AUDITED).await?;
    let mut outcome = Outcome::saying(match entries.is_empty() {
        true => phrase!("The audit log has nothing about that. Name a user or a workflow's id."),
        false => phrase!("The latest entries of the audit log:"),
    });
    entries.iter().for_each(|entry| outcome.point(entry.to_string()));
    Ok(outcome)
}

fn user_named(turn: &Turn<'_>, word: &str) -> Option<UserId> {
    Subject::parse(word, Some(turn.message.chat))?.user()
}

fn usage(example: &str) -> Outcome {
    Outcome::saying(phrase!("Write it like this: {example}", example = code(example)))
}

/// Ends an outcome with a question, to which a yes means `intent`.
fn confirm(outcome: Outcome, question: Phrase, label: Phrase, intent: Intent) -> Outcome {
    let outcome = outcome.ending(question).offering(Danger, label, intent);
    outcome.offering(Plain, phrase!("No"), Intent::Decline).asking(Asking::Consent)
}

fn to_admins(services: &Services, notice: impl Fn() -> Outcome) -> Notices {
    services.settings.access.admins.iter().map(|admin| (*admin, notice())).collect()
}
