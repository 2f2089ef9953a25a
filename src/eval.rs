//! Measures how many goals become workflows that work, and what each guard rail is worth.
//!
//! Nothing is deployed, and memory is a scratch one that starts empty.

mod goal;
mod judge;
mod round;

pub use goal::{Check, Goal, GoalError, Sending};
pub use round::{Round, Scored, Summary, table};

use crate::app;
use crate::compose::{Caller, Composer, Composition, Rails, Request};
use crate::config::Settings;
use crate::diagnostic::Diagnostic;
use crate::llm::Role;
use crate::message::{Platform, UserId};
use crate::redact::Secrets;
use crate::services::Services;
use crate::trial::{self, Verdict};
use crate::workflow::compile::compile;
use crate::workflow::{Workflow, check};
use std::time::{Duration, Instant};

/// Is told the first round's mistakes. That round is another user's, who learns nothing.
const TAUGHT: UserId = UserId { platform: Platform::Terminal, id: 1 };
const SAVED_COPY_LIFE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Rail {
    /// Answers are held to a schema, and a small model works in stages
    Schema,
    /// An answer that does not parse is sent back
    Retry,
    /// Mistakes in a plan are sent back
    Repair,
    /// The checker
    Checker,
    /// The user's values must be used, and none made up
    Grounding,
    /// The trial run
    Trial,
    /// A small model must write the same program twice
    Agreement,
    /// Examples and known issues in the prompt
    Memory,
}

#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// A name at the configured provider, or `provider:name`. `None` is the configured model.
    pub model: Option<String>,
    pub without: Vec<Rail>,
    /// Run again, with the first round's mistakes as known issues.
    pub feedback: bool,
}

/// One round, or two with feedback. `progress` hears of each goal as it is scored.
pub async fn run(
    settings: &Settings,
    goals: &[Goal],
    setup: &Setup,
    progress: &(dyn Fn(&Scored) + Sync),
) -> anyhow::Result<Vec<Round>> {
    let scratch = tempfile::tempdir()?;
    let services = scratch_services(settings, setup, scratch.path()).await?;
    let model = services.model()?.name(Role::Large).to_owned();
    let is_on = |rail| !setup.without.contains(&rail);
    let rails = Rails {
        schema: is_on(Rail::Schema),
        repair: is_on(Rail::Repair),
        checker: is_on(Rail::Checker),
        grounding: is_on(Rail::Grounding),
        trial: is_on(Rail::Trial),
        agreement: is_on(Rail::Agreement),
        memory: is_on(Rail::Memory),
    };
    let names: Vec<_> = setup.without.iter().map(|it| format!("{it:?}").to_lowercase()).collect();
    let label =
        if names.is_empty() { "all rails".into() } else { format!("without {}", names.join(", ")) };
    let mut rounds = Vec::new();
    for is_taught in [false, true].into_iter().take(1 + usize::from(setup.feedback)) {
        let mut scored = Vec::new();
        for goal in goals {
            let user = if is_taught { TAUGHT } else { UserId::OPERATOR };
            progress(scored.push_mut(score(&services, rails, user, goal).await?));
        }
        let label = if is_taught { format!("{label}, with feedback") } else { label.clone() };
        rounds.push(Round::new(model.clone(), label, scored));
    }
    Ok(rounds)
}

async fn scratch_services(
    settings: &Settings,
    setup: &Setup,
    folder: &std::path::Path,
) -> anyhow::Result<Services> {
    let catalog = crate::catalog::Catalog::load(&settings.data_dir)?;
    let mut settings = Settings {
        data_dir: folder.to_owned(),
        database_url: None,
        redis_url: None,
        ..settings.clone()
    };
    // The judge needs trials, and feedback needs learning. A fallback would blur the figures.
    (settings.trial.enabled, settings.memory.learn) = (true, true);
    (settings.model.large_fallback, settings.model.small_fallback) = (None, None);
    if setup.model.is_some() {
        (settings.model.large, settings.model.small) = (setup.model.clone(), None);
    }
    if setup.without.contains(&Rail::Retry) {
        settings.retries.format = 0;
    }
    let store = app::start(settings.clone()).await?.store;
    Ok(Services::new(settings, store, catalog))
}

async fn score(
    services: &Services,
    rails: Rails,
    user: UserId,
    goal: &Goal,
) -> anyhow::Result<Scored> {
    let (model, started) = (services.model()?, Instant::now());
    let mut secrets = Secrets::default();
    let request = Request::new(secrets.hide(&goal.goal));
    let composer_for = |user| {
        let caller = Caller { services, user, secrets: &secrets, trial: trial::Options::default() };
        Composer { catalog: services.catalog(), model, caller: Some(caller), rails }
    };
    let mut budget = model.budget();
    let composed = composer_for(user).create(&request, &mut budget, &|_| ()).await;
    let has_n8n = services.n8n().is_ok();
    let mut scored = Scored {
        id: goal.id.clone(),
        json: composed.is_ok(),
        ok: composed.as_ref().is_ok_and(|it| it.workflow.is_some()),
        accepted: has_n8n.then_some(false),
        works: (has_n8n && !goal.checks.is_empty()).then_some(false),
        usage: budget.usage,
        seconds: started.elapsed().as_secs_f64(),
        ..Scored::default()
    };
    let stopped = match composed {
        Ok(composition) => {
            if user != TAUGHT {
                composer_for(TAUGHT).note_mistakes(&request, &composition).await;
            }
            climb(services, goal, &composition, &secrets, &mut scored).await.err()
        }
        Err(error) => Some(error.to_string()),
    };
    Ok(Scored { why: stopped.map(|why| secrets.scrub(&why)), ..scored })
}

/// Marks each stage that is passed. The stages are judged afresh, whichever rails were on.
async fn climb(
    services: &Services,
    goal: &Goal,
    composition: &Composition,
    secrets: &Secrets,
    scored: &mut Scored,
) -> Result<(), String> {
    let catalog = services.catalog();
    let free_of_errors = |found: &[Diagnostic]| {
        found.iter().find(|it| it.is_error()).map_or(Ok(()), |error| Err(error.to_string()))
    };
    let Some(workflow) = composition.workflow.as_ref().or(composition.attempt.as_ref()) else {
        free_of_errors(&composition.diagnostics)?;
        let said = composition.impossible.iter().chain(&composition.questions).next();
        return Err(format!("it gave no plan: {}", said.map_or("", String::as_str)));
    };
    match &composition.plan {
        Some(plan) => free_of_errors(&compile(plan.clone(), catalog).diagnostics)?,
        None => free_of_errors(&composition.diagnostics)?,
    }
    scored.plan = true;
    free_of_errors(
        &[check::check(workflow, catalog), check::readiness(workflow, catalog, true)].concat(),
    )?;
    scored.check = true;
    if scored.accepted.is_some() {
        accept(services, workflow, secrets, composition.trial.as_ref()).await?;
        scored.accepted = Some(true);
    }
    if scored.works.is_some() {
        judge::works(services, goal, workflow, secrets).await?;
        scored.works = Some(true);
    }
    Ok(())
}

/// The workflow itself is only saved, since publishing would start its real trigger.
async fn accept(
    services: &Services,
    workflow: &Workflow,
    secrets: &Secrets,
    tried: Option<&trial::Report>,
) -> Result<(), String> {
    let saving = async {
        let mut copy = trial::without_secrets(workflow.clone(), secrets);
        trial::mark_for_sweep(&mut copy, SAVED_COPY_LIFE);
        let n8n = services.n8n()?;
        n8n.delete(&n8n.create(&copy).await?.id).await
    };
    saving.await.map_err(|error| error.to_string())?;
    let report = match tried {
        Some(report) => report.clone(),
        None => trial::run(services, TAUGHT, workflow, secrets, &trial::Options::default()).await,
    };
    let why = report.diagnostics.first().filter(|_| report.verdict == Verdict::Untested);
    why.map_or(Ok(()), |why| Err(why.to_string()))
}
