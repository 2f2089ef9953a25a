//! From a goal to a deployed workflow, with nobody to ask.

use crate::compose::{ComposeError, Composer, Composition, Progress, Request};
use crate::deploy::{Approves, DeployError, Deployed, Order, Proposal};
use crate::diagnostic::Diagnostic;
use crate::llm::{Budget, Usage};
use crate::redact::Secrets;
use crate::services::Services;
use crate::team::Actor;
use crate::workflow::Workflow;

/// How far a goal is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    /// Composed and checked; n8n is left as it was.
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
    let mut result = Achievement::default();
    let text = result.secrets.hide(goal);
    let model = match services.model() {
        Ok(model) => model,
        Err(error) => return result.failed("no-model", &error),
    };
    let mut budget: Budget = model.budget();
    let request = Request { timezone: services.settings.timezone, ..Request::new(text) };
    let composer = Composer { catalog: services.catalog(), model };
    let composed = composer.create(&request, &mut budget, progress).await;
    result.usage = budget.usage;
    let Composition { workflow, attempt, questions, assumptions, impossible, diagnostics, .. } =
        match composed {
            Ok(composition) => composition,
            Err(error @ ComposeError::TooLong) => return result.failed("goal-too-long", &error),
            Err(error @ ComposeError::Model(_)) => return result.failed("model-failed", &error),
        };
    result = Achievement {
        ok: workflow.is_some(),
        workflow: workflow.or(attempt),
        questions,
        assumptions,
        diagnostics,
        ..result
    };
    if let Some(why) = impossible {
        return result.failed("impossible", &format!("n8n cannot do that: {why}"));
    }
    let Some(workflow) = result.workflow.as_ref().filter(|_| result.ok && finish != Finish::DryRun)
    else {
        return result;
    };
    let deploying = async {
        let deployer = services.deployer()?;
        let publish = finish == Finish::Published;
        let actor = Actor::operator(&services.settings, &services.store).await?;
        let proposal = Proposal::new(&actor, workflow, &result.secrets);
        let approves = Approves::HostsIn(goal);
        let ready = deployer.prepare(Proposal { approves, publish, ..proposal }).await?;
        deployer.deploy(ready, &Order::once(&request.text)).await
    };
    let outcome: Result<Deployed, DeployError> = deploying.await;
    match outcome {
        Ok(deployed) => {
            result.diagnostics.extend(deployed.notes.clone());
            Achievement { deployed: Some(deployed), ..result }
        }
        Err(error) => match error.diagnostics() {
            Some(problems) => {
                result.diagnostics.extend(problems);
                Achievement { ok: false, ..result }
            }
            None => result.failed("deploy-failed", &error),
        },
    }
}

impl Achievement {
    fn failed(mut self, code: &'static str, cause: &impl ToString) -> Self {
        self.diagnostics.push(Diagnostic::error(code, cause.to_string()));
        Self { ok: false, ..self }
    }
}
