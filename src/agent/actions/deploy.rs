//! Deploys the draft, if the consent is to the revision that the user saw.

use super::team::{self, waiting};
use super::{Acted, edit, stale};
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome};
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::agent::{Failure, preview, status};
use crate::deploy::{Approves, DeployError, Deployed, Order, Proposal};
use crate::draft::Draft;
use crate::memory::Memory;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::n8n::N8nError;
use crate::workflow::{Workflow, check};

pub async fn run(turn: &mut Turn<'_>, revision: Option<String>, publish: bool) -> Acted {
    match (turn.context.draft.clone(), revision) {
        (None, None) => Ok(waiting::offer(turn).await?.unwrap_or_else(preview::no_draft)),
        (Some(draft), None) if !turn.context.has_seen(draft.revised_at) => {
            Ok(preview::present(turn).after(phrase!("Please look at the draft first.")))
        }
        (Some(draft), None) => run_in_hand(turn, draft, publish).await,
        (Some(draft), Some(revision)) if revision == draft.revision => {
            run_in_hand(turn, draft, publish).await
        }
        (in_hand, Some(revision)) => {
            let Some(draft) = waiting::find(turn, &revision).await? else { return Ok(stale()) };
            turn.context.draft = Some(draft.clone());
            let acted = run_in_hand(turn, draft, publish).await;
            turn.context.draft = in_hand.or(turn.context.draft.take());
            acted
        }
    }
}

async fn run_in_hand(turn: &mut Turn<'_>, draft: Draft, publish: bool) -> Acted {
    let Some(workflow) = draft.settled().filter(|_| !draft.has_errors()) else {
        return Ok(preview::present(turn).after(phrase!("The draft is not ready to be deployed.")));
    };
    if let Some(outcome) = edit::hold_back(turn, &draft, publish) {
        return Ok(outcome);
    }
    let publish = publish && check::can_publish(workflow, turn.services.catalog());
    match Box::pin(connect_and_deploy(turn, &draft, workflow, publish)).await {
        Ok(deployed) => {
            waiting::end(turn, &draft.revision).await?;
            turn.context.draft = None;
            turn.context.conversation.subject = Some(deployed.id.clone());
            Ok(match &draft.base {
                Some(base) => edit::applied(turn, base, &deployed, workflow),
                None => status::report(turn, &deployed, workflow),
            })
        }
        Err(Failure::Deploy(DeployError::ChangedMeanwhile)) if let Some(base) = &draft.base => {
            waiting::end(turn, &draft.revision).await?;
            Ok(edit::overtaken(turn, &draft, base))
        }
        Err(failure) => Ok(match waiting::begin(turn, &draft, publish, &failure).await? {
            Some(outcome) => outcome,
            None => not_deployed(turn, &draft, &failure, publish),
        }),
    }
}

/// What the user pasted becomes a credential where it can.
async fn connect_and_deploy(
    turn: &mut Turn<'_>,
    draft: &Draft,
    workflow: &Workflow,
    publish: bool,
) -> Result<Deployed, Failure> {
    let answers = draft.answered.iter().map(|(_, answer)| answer);
    let said = draft.said.iter().chain(answers).cloned().collect::<Vec<_>>().join(" ");
    let (credentials, mut workflow) = (turn.services.deployer()?.credentials(), workflow.clone());
    credentials.lift(&mut turn.actor, &mut workflow, &draft.secrets, &said).await?;
    let deployed = deploy(turn, draft, &workflow, publish).await;
    if let Err(Failure::Deploy(DeployError::MissingCredentials(missing))) = &deployed
        && team::connect_pasted(turn, &draft.secrets, missing).await?
    {
        return deploy(turn, draft, &workflow, publish).await;
    }
    deployed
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
    let memory = Memory::of(turn.services);
    // After a crash the workflow may exist already, and count against the quota.
    let deployed = match deployer.deployed_as(turn.user, &order.key).await? {
        Some(deployed) => deployed,
        None => {
            let proposal = Proposal::new(&turn.actor, workflow, &draft.secrets);
            let ready = deployer.prepare(Proposal { approves, publish, ..proposal }).await?;
            turn.hold_lock().await?;
            let deployed = deployer.deploy(ready, &order).await;
            if let Err(DeployError::N8n(N8nError::Rejected(why))) = &deployed {
                memory.note_refusal(turn.user, &order.summary, &draft.secrets, why).await;
            }
            deployed?
        }
    };
    if let Some(plan) = &draft.plan {
        memory.learn(turn.user, &order.summary, plan, &draft.secrets, &deployed.id).await;
    }
    Ok(deployed)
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
