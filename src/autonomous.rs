//! From a goal to a deployed workflow, with nobody to ask.

use crate::compose::{Caller, ComposeError, Composer, Composition, Progress, Request};
use crate::deploy::{Approves, DeployError, Deployed, Order, Proposal};
use crate::diagnostic::Diagnostic;
use crate::llm::Usage;
use crate::memory::Memory;
use crate::message::UserId;
use crate::n8n::N8nError;
use crate::plan::Plan;
use crate::redact::Secrets;
use crate::services::Services;
use crate::team::Actor;
use crate::trial::{self, Report};
use crate::workflow::Workflow;
use serde_json::json;

/// How far a goal is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    /// Composed, checked and tried; n8n is left as it was.
    DryRun,
    Saved,
    Published,
}

/// What came of one goal.
#[derive(Debug, Default)]
pub struct Achievement {
    pub ok: bool,
    /// With placeholders for its secrets. When not `ok`, the last try, if there was one.
    pub workflow: Option<Workflow>,
    pub secrets: Secrets,
    pub plan: Option<Plan>,
    pub trial: Option<Report>,
    pub deployed: Option<Deployed>,
    pub questions: Vec<String>,
    pub assumptions: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub usage: Usage,
}

/// Every failure is among the diagnostics, so that a batch can go on to its next goal.
pub async fn achieve(
    services: &Services,
    goal: &str,
    finish: Finish,
    progress: Progress<'_>,
) -> Achievement {
    let model = match services.model() {
        Ok(model) => model,
        Err(error) => return Achievement::default().failed("no-model", &error),
    };
    let mut secrets = Secrets::default();
    let mut request =
        Request { timezone: services.settings.timezone, ..Request::new(secrets.hide(goal)) };
    let trial = trial::Options::default();
    let caller = Some(Caller { services, user: UserId::OPERATOR, secrets: &secrets, trial });
    let composer = Composer { caller, ..Composer::new(services.catalog(), model) };
    let mut budget = model.budget();
    let mut retries_left = model.retries().repair;
    loop {
        let composed = composer.create(&request, &mut budget, progress).await;
        if let Some(composition) = composed.as_ref().ok().filter(|_| finish != Finish::DryRun) {
            composer.note_mistakes(&request, composition).await;
        }
        let mut result = Achievement {
            secrets: secrets.clone(),
            usage: budget.usage,
            ..Achievement::of(composed)
        };
        if !result.ok {
            return result;
        }
        let finished = result.finish(services, goal, &request.text, finish).await;
        if let Err(DeployError::N8n(N8nError::Rejected(why))) = &finished {
            Memory::of(services).note_refusal(UserId::OPERATOR, &request.text, &secrets, why).await;
        }
        match finished {
            Ok(()) => return result,
            Err(DeployError::N8n(N8nError::Rejected(why))) if retries_left > 0 => {
                retries_left -= 1;
                request.evidence = format!("n8n refused {}: {why}", json!(result.plan));
                request.refusal = Some(why);
            }
            Err(error) => match error.diagnostics() {
                Some(problems) => {
                    result.diagnostics.extend(problems);
                    return Achievement { ok: false, ..result };
                }
                None => return result.failed("deploy-failed", &error),
            },
        }
    }
}

impl Achievement {
    fn of(composed: Result<Composition, ComposeError>) -> Self {
        let composition = match composed {
            Ok(composition) => composition,
            Err(error @ ComposeError::TooLong) => {
                return Self::default().failed("goal-too-long", &error);
            }
            Err(error @ ComposeError::Model(_)) => {
                return Self::default().failed("model-failed", &error);
            }
        };
        let Composition {
            workflow,
            attempt,
            questions,
            assumptions,
            mut diagnostics,
            trial,
            plan,
            ..
        } = composition;
        let doubts = trial.iter().flat_map(|it| &it.diagnostics).filter(|it| !it.is_error());
        diagnostics.extend(doubts.cloned());
        let ok = workflow.is_some();
        let workflow = workflow.or(attempt);
        let result = Self {
            ok,
            workflow,
            plan,
            trial,
            questions,
            assumptions,
            diagnostics,
            ..Self::default()
        };
        match composition.impossible {
            Some(why) => result.failed("impossible", &format!("n8n cannot do that: {why}")),
            None => result,
        }
    }

    /// `summary` is the goal without its secrets.
    async fn finish(
        &mut self,
        services: &Services,
        goal: &str,
        summary: &str,
        finish: Finish,
    ) -> Result<(), DeployError> {
        let Some(workflow) = &self.workflow else { return Ok(()) };
        let actor = Actor::operator(&services.settings, &services.store).await?;
        let proposal = Proposal {
            approves: Approves::HostsIn(goal),
            publish: finish == Finish::Published,
            ..Proposal::new(&actor, workflow, &self.secrets)
        };
        if finish == Finish::DryRun {
            self.diagnostics.extend(services.approval_notes(proposal).await?);
            return Ok(());
        }
        let deployer = services.deployer()?;
        let ready = deployer.prepare(proposal).await?;
        let deployed = deployer.deploy(ready, &Order::once(summary)).await?;
        if let Some(plan) = &self.plan {
            Memory::of(services)
                .learn(actor.user, summary, plan, &self.secrets, &deployed.id)
                .await;
        }
        self.diagnostics.extend(deployed.notes.clone());
        self.deployed = Some(deployed);
        Ok(())
    }

    fn failed(mut self, code: &'static str, cause: &impl ToString) -> Self {
        self.diagnostics.push(Diagnostic::error(code, cause.to_string()));
        Self { ok: false, ..self }
    }
}
