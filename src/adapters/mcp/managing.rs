//! The tools for workflows that are deployed.

use super::failure::compact;
use super::{Answer, Arguments, Server};
use crate::agent::changes_in_words;
use crate::agent::viewing::{self, Listed};
use crate::compose::outline;
use crate::deploy::{Approves, DeployError, Deployed, Order, Status};
use crate::redact::Secrets;
use crate::team::Actor;
use serde_json::{Value, json};

const USUAL_WORKFLOWS: usize = 50;
const USUAL_RUNS: usize = 10;
const MOST_RUNS: usize = 50;

impl Server {
    pub(super) async fn list(&self, mut arguments: Arguments) -> Answer {
        let query = arguments.optional::<String>("query")?.unwrap_or_default().to_lowercase();
        let limit = arguments.optional("limit")?.unwrap_or(USUAL_WORKFLOWS);
        let offset = arguments.optional("offset")?.unwrap_or_default();
        let mut records = viewing::list(&self.services, self.user).await?;
        records.retain(|record| {
            let text = format!("{} {}", record.name, record.summary).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        });
        let rows: Value = records.iter().skip(offset).take(limit).map(row).collect();
        Ok(json!({ "total": records.len(), "workflows": rows }).to_string())
    }

    pub(super) async fn get(&self, mut arguments: Arguments) -> Answer {
        let (deployer, id) = (self.services.deployer()?, arguments.required::<String>("id")?);
        let wants_json = arguments.flag("json")?;
        let Some(record) = self.services.store.workflow_of(self.user, &id).await? else {
            return self.view(&id, wants_json).await;
        };
        let mut answer = row(&Listed::for_user(self.user, record));
        let workflow = deployer.workflow(self.user, &id).await?;
        answer["editor_url"] = deployer.n8n.editor_url(&id).into();
        answer["addresses"] = json!(deployer.addresses(&workflow));
        match wants_json {
            true => answer["workflow"] = json!(workflow),
            false => answer["steps"] = outline(&workflow, self.services.catalog(), "").into(),
        }
        Ok(answer.to_string())
    }

    async fn view(&self, id: &str, wants_json: bool) -> Answer {
        let (listed, workflow) = viewing::open(&self.services, self.user, id).await?;
        if wants_json {
            return Err("it is shared only to be looked at; leave out `json` for its steps".into());
        }
        let mut answer = row(&listed);
        answer["steps"] = viewing::steps_in_words(&self.services, &workflow).into();
        Ok(answer.to_string())
    }

    pub(super) async fn undo(&self, actor: &Actor, mut arguments: Arguments) -> Answer {
        let (deployer, id) = (self.services.deployer()?, arguments.required::<String>("id")?);
        let earlier = deployer.earlier(self.user, &id, None).await?;
        let (base, workflow) = earlier.ok_or("it has no earlier version")?;
        let changes = changes_in_words(&base.workflow, &workflow, self.services.catalog());
        let (secrets, order) = (&base.secrets, Order::once(changes.as_str()));
        let revised = deployer.revise(actor, Approves::Nothing, &base, &workflow, secrets, &order);
        let mut answer = report(&revised.await?);
        answer["changes"] = changes.into();
        Ok(answer.to_string())
    }

    pub(super) async fn activate(&self, mut arguments: Arguments) -> Answer {
        let id: String = arguments.required("id")?;
        Ok(report(&self.services.deployer()?.publish(self.user, &id).await?).to_string())
    }

    pub(super) async fn deactivate(&self, mut arguments: Arguments) -> Answer {
        let id: String = arguments.required("id")?;
        self.services.deployer()?.unpublish(self.user, &id).await?;
        self.state_of(&id).await
    }

    pub(super) async fn archive(&self, mut arguments: Arguments) -> Answer {
        let id: String = arguments.required("id")?;
        self.services.deployer()?.archive(self.user, &id).await?;
        self.state_of(&id).await
    }

    pub(super) async fn restore(&self, mut arguments: Arguments) -> Answer {
        let id: String = arguments.required("id")?;
        self.services.deployer()?.restore(self.user, &id).await?;
        self.state_of(&id).await
    }

    pub(super) async fn executions(&self, mut arguments: Arguments) -> Answer {
        let id: String = arguments.required("id")?;
        let most = arguments.optional("limit")?.unwrap_or(USUAL_RUNS).clamp(1, MOST_RUNS);
        Ok(json!(self.services.deployer()?.executions(self.user, &id, most).await?).to_string())
    }

    async fn state_of(&self, id: &str) -> Answer {
        let record = self.services.store.workflow_of(self.user, id).await?;
        Ok(row(&Listed::for_user(self.user, record.ok_or(DeployError::NotFound)?)).to_string())
    }
}

fn row(Listed { id, name, summary, state, shared_by }: &Listed) -> Value {
    match shared_by {
        Some(owner) => json!({ "id": id, "name": name, "shared_by": owner, "state": state }),
        None => json!({ "id": id, "name": name, "purpose": summary, "state": state }),
    }
}

pub fn report(deployed: &Deployed) -> Value {
    let status = match deployed.status {
        Status::Off => "off".to_owned(),
        Status::Live => "live".to_owned(),
        Status::Published { first_run: None } => "published, and has not run yet".to_owned(),
        Status::Published { first_run: Some(due) } => format!("published, first run due at {due}"),
    };
    json!({
        "ok": true, "id": deployed.id, "name": deployed.name, "status": status,
        "addresses": deployed.addresses, "editor_url": deployed.editor_url,
        "diagnostics": compact(&deployed.notes, &Secrets::default()),
    })
}
