//! Tells owners and admins what happens outside a turn: in the form, on the command line, over MCP.

use super::actions::team::{self, Notices, waiting};
use super::outcome::Outcome;
use super::{Agent, Failure};
use crate::credentials::Reason;
use crate::deploy::{Approval, DeployError};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::services::Services;

/// Sets about what a blocked deploy lacks, for a front end that has no drafts. The diagnostics hold
/// the user's links, or say that the admins were asked. They are empty if a service was at fault.
pub async fn ask_for(
    services: &Services,
    user: UserId,
    error: &DeployError,
) -> anyhow::Result<Vec<Diagnostic>> {
    let mut diagnostics = error.diagnostics().unwrap_or_default();
    match error {
        DeployError::MissingCredentials(all) => {
            let credentials = services.deployer()?.credentials();
            for (missing, diagnostic) in all.iter().zip(&mut diagnostics) {
                if matches!(missing.reason, Reason::NeedsAuth(_)) {
                    continue;
                }
                if let Some(link) = credentials.link(user, missing).await? {
                    diagnostic.message = format!(
                        "{}: have the user open {link}, then deploy again",
                        missing.problem()
                    );
                } else if !matches!(missing.reason, Reason::ProviderFailed(_)) {
                    post(services, team::ask_admins_to_connect(services, user, missing).await?)
                        .await?;
                }
            }
        }
        DeployError::NeedsApproval(approval) => {
            post(services, team::ask_admins(services, approval).await?).await?;
            let message = format!(
                "the admins are asked, and can also run `flowright approve {}`; once they have, \
                 deploy the very same workflow again",
                approval.id
            );
            diagnostics.push(Diagnostic::note("approval-requested", message));
        }
        _ => {}
    }
    Ok(diagnostics)
}

pub async fn tell_verdict(
    services: &Services,
    approval: &Approval,
    approves: bool,
) -> anyhow::Result<()> {
    Ok(post(services, team::verdict_for_owner(services, approval, approves).await?).await?)
}

/// Tells an owner which of their drafts can go. A failure is made up for by the next look.
pub async fn release_waiting(services: &Services, owner: UserId) {
    let releasing = async { post(services, waiting::release(services, owner).await?).await };
    if let Err(error) = releasing.await {
        tracing::warn!(%owner, %error, "could not look at a waiting draft");
    }
}

/// A sign-in at the provider and a change of settings reach us only by looking.
pub async fn release_all_waiting(services: &Services) -> Result<(), crate::store::StoreError> {
    services.store.sweep_waiting().await?;
    for owner in services.store.waiting_owners().await? {
        release_waiting(services, owner).await;
    }
    Ok(())
}

async fn post(services: &Services, notices: Notices) -> Result<(), Failure> {
    let mut outcome = Outcome { notices, ..Outcome::default() };
    Ok(Agent::new(services.clone()).post_notices(&mut outcome).await?)
}
