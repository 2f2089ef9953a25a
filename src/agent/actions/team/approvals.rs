//! The admins are asked to approve one revision, and the first to answer decides.

use super::{AdminIntent, Notices, to_admins, waiting};
use crate::agent::Failure;
use crate::agent::actions::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{bold, code, phrase};
use crate::agent::preview::{self, Audience};
use crate::agent::turn::Turn;
use crate::deploy::Approval;
use crate::message::ButtonStyle::{Danger, Plain, Primary};
use crate::message::{File, shortened};
use crate::services::Services;
use serde_json::json;

const MOST_LISTED: usize = 10;

/// Files the request. The admins hear of each revision once.
pub async fn ask_admins(services: &Services, approval: &Approval) -> Result<Notices, Failure> {
    if !approval.file(&services.store).await? {
        return Ok(Notices::new());
    }
    let review = AdminIntent::Review { id: approval.id.clone() };
    Ok(to_admins(services, || {
        with_verdicts(request(approval), approval).offering(
            Plain,
            phrase!("Show the steps"),
            review.clone().into(),
        )
    }))
}

pub async fn list(turn: &Turn<'_>) -> Acted {
    let open: Vec<Approval> = turn.services.store.open_approvals().await?;
    let mut outcome = Outcome::saying(match open.len() {
        0 => phrase!("Nothing is waiting for approval."),
        count => phrase!("Waiting for approval: {count}", count = count),
    });
    for Approval { id, owner, workflow, .. } in open.into_iter().take(MOST_LISTED) {
        outcome.point(phrase!(
            "{name}, from {owner}",
            name = bold(&workflow.name),
            owner = code(owner.to_string())
        ));
        outcome = outcome.offering(
            Plain,
            shortened(&workflow.name, 40),
            AdminIntent::Review { id }.into(),
        );
    }
    Ok(outcome)
}

pub async fn review(turn: &Turn<'_>, id: &str) -> Acted {
    let open: Vec<Approval> = turn.services.store.open_approvals().await?;
    let Some(approval) = open.iter().find(|it| it.id == id) else { return Ok(settled()) };
    let mut outcome = request(approval);
    let audience = Audience { sees_addresses: false, in_its_chat: false };
    preview::tell(&mut outcome, turn.services, &approval.workflow, audience);
    Ok(with_verdicts(outcome, approval))
}

pub async fn decide(turn: &Turn<'_>, id: &str, approves: bool) -> Acted {
    let Some(approval) = Approval::decide(&turn.services.store, &turn.actor, id, approves).await?
    else {
        return Ok(settled());
    };
    let said = match approves {
        true => phrase!("You approved this revision of {name}. Its owner can now deploy it."),
        false => phrase!("You refused this revision of {name}."),
    };
    let mut outcome = Outcome::saying(said.with("name", bold(&approval.workflow.name)));
    outcome.notices = verdict_for_owner(turn.services, &approval, approves).await?;
    Ok(outcome)
}

pub async fn verdict_for_owner(
    services: &Services,
    approval: &Approval,
    approves: bool,
) -> Result<Notices, Failure> {
    let (owner, name) = (approval.owner, bold(&approval.workflow.name));
    let notice = if approves {
        let released = waiting::release(services, owner).await?;
        if !released.is_empty() {
            return Ok(released);
        }
        phrase!("An admin approved {name}. Deploy it again, as it was.", name = name)
    } else {
        phrase!(
            "An admin refused {name}. You can change it and ask again; /waiting has it.",
            name = name
        )
    };
    Ok(vec![(owner, Outcome::saying(notice))])
}

fn request(approval: &Approval) -> Outcome {
    let mut outcome = Outcome::saying(phrase!(
        "{owner} asks for your approval of {name}.",
        owner = code(approval.owner.to_string()),
        name = bold(&approval.workflow.name),
    ));
    approval.reasons.iter().for_each(|reason| outcome.point(reason.to_string()));
    let content = format!("{:#}\n", json!(approval.workflow));
    outcome.files.push(File { name: "workflow.json".into(), content });
    outcome
}

/// Only a button gives a verdict: a stray yes must not.
fn with_verdicts(outcome: Outcome, approval: &Approval) -> Outcome {
    let verdict = |approves| AdminIntent::Decide { id: approval.id.clone(), approves }.into();
    outcome.offering(Primary, phrase!("Approve"), verdict(true)).offering(
        Danger,
        phrase!("Refuse"),
        verdict(false),
    )
}

fn settled() -> Outcome {
    Outcome::saying(phrase!("That request was answered or withdrawn, so nothing changed."))
}
