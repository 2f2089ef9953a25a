//! Deploys the draft, if the consent is to the revision that the user saw.

use super::{Acted, edit, stale};
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::agent::{Failure, preview, status};
use crate::deploy::{Approves, DeployError, Deployed, Order, Proposal};
use crate::draft::Draft;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::workflow::{Workflow, check};

pub async fn run(turn: &mut Turn<'_>, revision: Option<String>, publish: bool) -> Acted {
    let Some(draft) = turn.context.draft.clone() else {
        return Ok(if revision.is_some() { stale() } else { preview::no_draft() });
    };
    match revision {
        Some(revision) if revision != draft.revision => return Ok(stale()),
        None if !turn.context.has_seen(draft.revised_at) => {
            return Ok(preview::present(turn).after(phrase!("Please look at the draft first.")));
        }
        _ => {}
    }
    let Some(workflow) = draft.settled().filter(|_| !draft.has_errors()) else {
        return Ok(preview::present(turn).after(phrase!("The draft is not ready to be deployed.")));
    };
    if let Some(outcome) = edit::hold_back(turn, &draft, publish) {
        return Ok(outcome);
    }
    let publish = publish && check::can_publish(workflow, turn.services.catalog());
    match deploy(turn, &draft, workflow, publish).await {
        Ok(deployed) => {
            turn.context.draft = None;
            turn.context.conversation.subject = Some(deployed.id.clone());
            Ok(match &draft.base {
                Some(base) => edit::applied(turn, base, &deployed, workflow),
                None => status::report(turn, &deployed, workflow),
            })
        }
        Err(Failure::Deploy(DeployError::ChangedMeanwhile)) if let Some(base) = &draft.base => {
            Ok(edit::overtaken(turn, &draft, base))
        }
        Err(failure) => Ok(not_deployed(turn, &draft, &failure, publish)),
    }
}

async fn deploy(
    turn: &Turn<'_>,
    draft: &Draft,
    workflow: &Workflow,
    publish: bool,
) -> Result<Deployed, Failure> {
    let deployer = turn.services.deployer()?;
    // An admin's preview said what needs approval.
    let approves = Approves::Everything;
    let order = Order {
        key: draft.revision.clone(),
        summary: draft.said.join(" "),
        chat: turn.has_chat_to_post_in().then_some(draft.chat),
    };
    if let Some(base) = &draft.base {
        turn.hold_lock().await?;
        let revising =
            deployer.revise(&turn.actor, approves, base, workflow, &draft.secrets, &order);
        return Ok(Box::pin(revising).await?);
    }
    let proposal = Proposal::new(&turn.actor, workflow, &draft.secrets);
    let ready = deployer.prepare(Proposal { approves, publish, ..proposal }).await?;
    turn.hold_lock().await?;
    Ok(deployer.deploy(ready, &order).await?)
}

fn not_deployed(turn: &mut Turn<'_>, draft: &Draft, failure: &Failure, publish: bool) -> Outcome {
    let revision = Some(draft.revision.clone());
    turn.explain(failure)
        .offering(
            Primary,
            phrase!("Try again"),
            Intent::Deploy { revision: revision.clone(), publish },
        )
        .offering(Plain, phrase!("Change"), Intent::Change { revision, request: String::new() })
        .ending(phrase!("Shall I try to deploy it again?"))
        .asking(Asking::Consent)
}
