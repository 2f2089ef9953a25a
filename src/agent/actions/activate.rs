//! Turns a deployed workflow on.

use super::Acted;
use crate::agent::status;
use crate::agent::turn::Turn;
use crate::store::WorkflowRecord;

pub async fn run(turn: &Turn<'_>, record: &WorkflowRecord) -> Acted {
    let deployer = turn.services.deployer()?;
    let workflow = deployer.workflow(turn.user, &record.id).await?;
    let deployed = deployer.publish(turn.user, &record.id).await?;
    Ok(status::report(turn, &deployed, &workflow))
}
