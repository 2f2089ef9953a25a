//! What the page reads beside the conversation. Nothing here changes anything.

use super::Web;
use super::problem::Problem;
use super::transcript::picture;
use crate::agent::viewing::{self, Listed};
use crate::catalog::Hit;
use crate::message::File;
use crate::n8n::Run;
use crate::sign_in::Visitor;
use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde_json::{Value, json};

const RUNS_SHOWN: usize = 10;
const NODES_SHOWN: usize = 15;

#[derive(Deserialize)]
pub struct Search {
    query: String,
}

pub async fn workflows(
    State(web): State<Web>,
    visitor: Visitor,
) -> Result<Json<Vec<Listed>>, Problem> {
    Ok(Json(viewing::list(&web.services, visitor.sender.id).await?))
}

pub async fn workflow(
    State(web): State<Web>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Result<Json<Value>, Problem> {
    let (user, deployer) = (visitor.sender.id, web.services.deployer()?);
    let Some(record) = web.services.store.workflow_of(user, &id).await? else {
        let (record, workflow) = viewing::open(&web.services, user, &id).await?;
        let diagram = picture(&workflow, web.services.catalog());
        return Ok(Json(json!({ "record": record, "diagram": diagram })));
    };
    let workflow = deployer.workflow(user, &id).await?;
    Ok(Json(json!({
        "record": Listed::for_user(user, record),
        "editorUrl": deployer.n8n.editor_url(&id),
        "addresses": deployer.addresses(&workflow),
        "diagram": picture(&workflow, web.services.catalog()),
        "file": File::of(&workflow),
    })))
}

pub async fn runs(
    State(web): State<Web>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Result<Json<Vec<Run>>, Problem> {
    Ok(Json(web.services.deployer()?.executions(visitor.sender.id, &id, RUNS_SHOWN).await?))
}

pub async fn nodes(
    State(web): State<Web>,
    _: Visitor,
    Query(Search { query }): Query<Search>,
) -> Json<Value> {
    let catalog = web.services.catalog();
    let row = |Hit { operation, .. }: Hit<'_>| {
        let node = catalog.node(&operation.type_name)?;
        let others = node.operations().iter().filter(|other| other.id != operation.id);
        Some(json!({
            "name": node.display_name(),
            "job": operation.label,
            "isTrigger": node.is_trigger(),
            "otherJobs": others.map(|other| other.label.as_str()).collect::<Value>(),
        }))
    };
    Json(catalog.search(&query, NODES_SHOWN).into_iter().filter_map(row).collect())
}
