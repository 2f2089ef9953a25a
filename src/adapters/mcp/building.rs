//! The tools that make, check, try, deploy and edit a workflow.
//!
//! What is composed is kept as a draft, so that a model passes on a short id and never a secret.

use super::arguments::entries;
use super::failure::compact;
use super::managing::report;
use super::{Answer, Arguments, Failure, Server, wiring};
use crate::agent::changes_in_words;
use crate::deploy::{Approves, Base, Order, Proposal, Status};
use crate::diagnostic::Diagnostic;
use crate::memory::Memory;
use crate::plan::Plan;
use crate::redact::{Secrets, digest};
use crate::team::Actor;
use crate::trial::{self, Verdict};
use crate::workflow::compile::{Compiled, compile};
use crate::workflow::read::{self, ReadError};
use crate::workflow::{Workflow, check, edit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

const DRAFT_PREFIX: &str = "draft-";
const DRAFT_HOURS: u64 = 2;
const APPROVAL_WAIT: Duration = Duration::from_hours(7 * 24);
const MOST_EDITS: usize = 200;

/// A workflow with placeholders, and what they stand for.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Draft {
    workflow: Workflow,
    secrets: Secrets,
    /// What was asked for.
    summary: String,
    /// To be learned as a pattern, unless the workflow has been changed since.
    plan: Option<Plan>,
}

/// Where the workflow that a call names is from.
enum Origin {
    Json,
    Draft(String),
    Deployed(Box<Base>),
}

impl Server {
    pub(super) async fn compose(&self, actor: &Actor, mut arguments: Arguments) -> Answer {
        let catalog = self.services.catalog();
        let name: String = arguments.optional("name")?.unwrap_or_default();
        let summary: String = arguments.optional("description")?.unwrap_or_default();
        let steps: Vec<Value> = arguments.required("steps")?;
        let connections: Vec<Value> = arguments.optional("connections")?.unwrap_or_default();
        let mut draft = Draft::default();
        draft.summary = draft.secrets.hide(&summary);
        let compiled = if steps.first().is_none_or(|step| step.get("op").is_some()) {
            if !connections.is_empty() {
                return Err("steps with `op` are joined by `after`, not by `connections`".into());
            }
            let plan = Plan { name, steps: entries("steps", steps)?, ..Plan::default() };
            compile(draft.plan.insert(plan).clone(), catalog)
        } else {
            let (steps, connections) =
                (entries("steps", steps)?, entries("connections", connections)?);
            let workflow = wiring::assemble(name, steps, connections, catalog)?;
            Compiled { workflow, diagnostics: Vec::new() }
        };
        let mut found = draft.take_up(compiled)?;
        found.extend(check::readiness(&draft.workflow, catalog, false));
        found.extend(self.examine(actor, &draft).await?);
        if found.iter().any(Diagnostic::is_error) {
            return Err(Failure::mistakes(&found, &draft.secrets));
        }
        let id = self.keep(&draft).await?;
        // If this JSON comes back in place of the id, it leads to the draft's secrets.
        draft.workflow.rest.insert("meta".into(), json!({ "draft": id }));
        let found = compact(&found, &draft.secrets);
        Ok(json!({ "ok": true, "draft": id, "diagnostics": found, "workflow": draft.workflow })
            .to_string())
    }

    pub(super) async fn check(&self, actor: &Actor, mut arguments: Arguments) -> Answer {
        let (mut draft, _) = self.named_in(&mut arguments).await?;
        let mut found = match arguments.flag("fix")? {
            true => check::fix(&mut draft.workflow, self.services.catalog()),
            false => Vec::new(),
        };
        let fixed = if found.is_empty() { None } else { Some(self.keep(&draft).await?) };
        found.extend(self.examine(actor, &draft).await?);
        let mut answer = verdict(&found, &draft.secrets);
        if let Some(id) = fixed {
            answer["draft"] = id.into();
        }
        Ok(answer.to_string())
    }

    pub(super) async fn try_out(&self, mut arguments: Arguments) -> Answer {
        let (draft, _) = self.named_in(&mut arguments).await?;
        self.services.n8n()?;
        let report = self.trial(&draft, arguments.optional("input")?).await;
        match report.verdict {
            Verdict::Passed => Ok(report.to_string()),
            _ => Err(Failure::Said(report.to_string())),
        }
    }

    pub(super) async fn deploy(&self, actor: &Actor, mut arguments: Arguments) -> Answer {
        let deployer = self.services.deployer()?;
        let (Draft { workflow, secrets, summary, plan }, origin) =
            self.named_in(&mut arguments).await?;
        let publish = arguments.flag("activate")?;
        let order = match origin {
            Origin::Json => Order::once(summary),
            // A call that is repeated after a timeout makes no second workflow.
            Origin::Draft(key) => Order { key, ..Order::once(summary) },
            Origin::Deployed(_) => {
                return Err("that is deployed already; activate_workflow turns it on".into());
            }
        };
        let proposal = Proposal { publish, ..Proposal::new(actor, &workflow, &secrets) };
        let ready = deployer.prepare(proposal).await?;
        let warnings = ready.warnings().to_vec();
        let mut deployed = deployer.deploy(ready, &order).await?;
        if publish && deployed.status == Status::Off {
            deployed = deployer.publish(self.user, &deployed.id).await?;
        }
        if let Some(plan) = plan {
            let request = if order.summary.is_empty() { &workflow.name } else { &order.summary };
            Memory::of(&self.services)
                .learn(self.user, request, &plan, &secrets, &deployed.id)
                .await;
        }
        deployed.notes.extend(warnings);
        Ok(report(&deployed).to_string())
    }

    pub(super) async fn edit(&self, actor: &Actor, mut arguments: Arguments) -> Answer {
        let catalog = self.services.catalog();
        let (before, origin) = self.named_in(&mut arguments).await?;
        let edits: Vec<Value> = arguments.required("edits")?;
        if edits.len() > MOST_EDITS {
            return Err(format!("one call takes at most {MOST_EDITS} edits").into());
        }
        let repeat = digest(&json!([before, edits]).to_string());
        let mut after = Draft { plan: None, ..before.clone() };
        let mut found =
            after.take_up(edit::apply(&before.workflow, entries("edits", edits)?, catalog))?;
        if after.workflow == before.workflow {
            return Err("these edits change nothing; get_workflow shows the steps".into());
        }
        found.extend(self.examine(actor, &after).await?);
        let changes = changes_in_words(&before.workflow, &after.workflow, catalog);
        let mut answer = verdict(&found, &after.secrets);
        answer["changes"] = changes.as_str().into();
        let Origin::Deployed(base) = origin else {
            answer["draft"] = self.keep(&after).await?.into();
            return Ok(answer.to_string());
        };
        // New steps get fresh ids each time, and an admin approves one exact revision.
        let after = self.kept(&repeat).await?.unwrap_or(after);
        self.services.store.put(&self.key(&repeat), &after, APPROVAL_WAIT).await?;
        let tried = self.trial(&after, None).await;
        let breaks_it = tried.verdict == Verdict::Failed
            && self.trial(&before, None).await.verdict != Verdict::Failed;
        if breaks_it {
            return Err(Failure::Said(format!(
                "Nothing was changed, since the trial failed.\n{tried}"
            )));
        }
        if !arguments.flag("preview")? {
            let (deployer, order) = (self.services.deployer()?, Order::once(changes.as_str()));
            let Draft { workflow, secrets, .. } = &after;
            let revised =
                deployer.revise(actor, Approves::Nothing, &base, workflow, secrets, &order);
            answer = report(&revised.await?);
            answer["changes"] = changes.into();
        }
        answer["trial"] = tried.to_string().into();
        Ok(answer.to_string())
    }

    /// The checker's findings, and what policy would want approved.
    async fn examine(&self, actor: &Actor, draft: &Draft) -> Result<Vec<Diagnostic>, Failure> {
        let mut found = check::check(&draft.workflow, self.services.catalog());
        let proposal = Proposal::new(actor, &draft.workflow, &draft.secrets);
        found.extend(self.services.approval_notes(proposal).await?);
        Ok(found)
    }

    async fn trial(&self, draft: &Draft, input: Option<Value>) -> trial::Report {
        let options = trial::Options { input, ..trial::Options::default() };
        trial::run(&self.services, self.user, &draft.workflow, &draft.secrets, &options).await
    }

    async fn named_in(&self, arguments: &mut Arguments) -> Result<(Draft, Origin), Failure> {
        let text = match arguments.required("workflow")? {
            Value::String(text) => text,
            json => json.to_string(),
        };
        let id = text.trim();
        if !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            return Ok((self.read(&text).await?, Origin::Json));
        }
        if id.starts_with(DRAFT_PREFIX) {
            let gone = format!(
                "there is no such draft; one lasts {DRAFT_HOURS} hours, so compose it again"
            );
            return Ok((self.kept(id).await?.ok_or(gone)?, Origin::Draft(id.to_owned())));
        }
        let base = self.services.deployer()?.base(self.user, id).await?;
        let (workflow, secrets) = (base.workflow.clone(), base.secrets.clone());
        Ok((Draft { workflow, secrets, ..Draft::default() }, Origin::Deployed(base.into())))
    }

    async fn read(&self, json: &str) -> Result<Draft, Failure> {
        let mut workflow = read::workflow(json).map_err(|error| match error {
            ReadError::Malformed(problems) => Failure::mistakes(&problems, &Secrets::default()),
            other => other.to_string().into(),
        })?;
        let composed_as = workflow.rest.get("meta").and_then(|meta| meta["draft"].as_str());
        let mut draft = match composed_as {
            Some(id) => self.kept(id).await?.unwrap_or_default(),
            None => Draft::default(),
        };
        draft.secrets.hide_workflow(&mut workflow);
        Ok(Draft { workflow, plan: None, ..draft })
    }

    async fn keep(&self, draft: &Draft) -> Result<String, Failure> {
        let id = format!("{DRAFT_PREFIX}{}", &uuid::Uuid::new_v4().simple().to_string()[..12]);
        let lifetime = Duration::from_hours(DRAFT_HOURS);
        self.services.store.put(&self.key(&id), draft, lifetime).await?;
        Ok(id)
    }

    async fn kept(&self, id: &str) -> Result<Option<Draft>, Failure> {
        Ok(self.services.store.get(&self.key(id)).await?)
    }

    fn key(&self, draft: &str) -> String {
        format!("mcp_draft:{}:{draft}", self.user)
    }
}

impl Draft {
    /// Takes the compiler's workflow and gives its remarks. After an error there is no whole one.
    fn take_up(&mut self, compiled: Compiled) -> Result<Vec<Diagnostic>, Failure> {
        self.workflow = compiled.workflow;
        self.secrets.hide_workflow(&mut self.workflow);
        match compiled.diagnostics.iter().any(Diagnostic::is_error) {
            true => Err(Failure::mistakes(&compiled.diagnostics, &self.secrets)),
            false => Ok(compiled.diagnostics),
        }
    }
}

fn verdict(found: &[Diagnostic], secrets: &Secrets) -> Value {
    json!({ "ok": !found.iter().any(Diagnostic::is_error), "diagnostics": compact(found, secrets) })
}
