//! Plans that were deployed, kept as examples beside the built-in ones.

use super::anonymous::anonymous;
use super::likeness::likeness;
use super::{Memory, or_nothing, redact_args};
use crate::message::UserId;
use crate::plan::{Pattern, Plan, normalize};
use crate::redact::{Secrets, digest};
use crate::store::StoreError;
use crate::store::memory::{EVERYONE, PatternRow};
use serde::Serialize;
use serde_json::json;
use std::sync::LazyLock;

const PROVEN_AFTER: i64 = 5;
const RETIRED_AFTER: i64 = 5;
/// An example that is less alike misleads more than it helps.
const LEAST_LIKENESS: f32 = 0.3;
/// Read tokens are a cost on every request.
const LONGEST_EXAMPLE: usize = 1000;
const LONGEST_REQUEST: usize = 400;

static BUILT_IN: LazyLock<Vec<Listed>> = LazyLock::new(|| {
    let listed = |pattern: &Pattern| Listed {
        status: Status::BuiltIn,
        owner: None,
        ..row(String::new(), pattern.clone()).into()
    };
    Pattern::builtin().iter().map(listed).collect()
});

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub status: Status,
    /// A user, or `everyone` for a shared pattern. `None` for a built-in one.
    pub owner: Option<String>,
    pub request: String,
    pub plan: Plan,
    pub successes: i64,
    pub failures: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    BuiltIn,
    Experimental,
    Proven,
    /// No longer recalled.
    Retired,
}

impl Memory<'_> {
    /// Keeps the plan of a workflow that was just deployed. The same steps are kept once.
    pub async fn learn(
        &self,
        user: UserId,
        request: &str,
        plan: &Plan,
        secrets: &Secrets,
        workflow_id: &str,
    ) {
        if !self.settings.learn {
            return;
        }
        let (name, steps) = (secrets.scrub(&plan.name), plan.steps.clone());
        let mut plan = normalize(Plan { name, steps, ..Plan::default() });
        for step in &mut plan.steps {
            redact_args(&mut step.args, secrets);
            step.name = secrets.scrub(&step.name);
            step.after.iter_mut().for_each(|after| *after = secrets.scrub(after));
        }
        let request = secrets.scrub(request).split_whitespace().collect::<Vec<_>>().join(" ");
        let request = request.chars().take(LONGEST_REQUEST).collect();
        let row = row(user.to_string(), Pattern { request, plan });
        let saving = async {
            self.store.save_pattern(&row, &row.id).await?;
            self.store.link_pattern(&row.id, workflow_id).await
        };
        or_nothing(saving.await);
    }

    /// Those that a user may see, or with `None` everyone's. A query keeps and ranks those like it.
    pub async fn patterns(
        &self,
        user: Option<UserId>,
        query: &str,
    ) -> Result<Vec<Listed>, StoreError> {
        let ranked = self.ranked(user, query).await?.into_iter();
        let fitting = ranked.filter(|(score, _)| *score > 0.0 || query.trim().is_empty());
        Ok(fitting.map(|(_, pattern)| pattern).collect())
    }

    /// Gives everyone a copy of a learned pattern, without its values or its owner's words.
    ///
    /// Only an admin may ask for this. The copy is found by `description`, or else by its steps.
    pub async fn share(
        &self,
        id: &str,
        description: Option<&str>,
    ) -> Result<Option<Listed>, StoreError> {
        let all: Vec<PatternRow<Pattern>> = self.store.patterns(None).await?;
        let Some(source) = all.into_iter().find(|row| row.id == id && row.owner != EVERYONE) else {
            return Ok(None);
        };
        let plan = anonymous(&source.content.plan, self.catalog);
        let request = description.map_or_else(|| operations(&plan).join(", then "), str::to_owned);
        let pattern = Pattern { request: Secrets::default().scrub(&request), plan };
        let (successes, failures) = (source.successes, source.failures);
        let shared = PatternRow { successes, failures, ..row(EVERYONE.to_owned(), pattern) };
        self.store.save_pattern(&shared, id).await?;
        Ok(Some(shared.into()))
    }

    /// Whether there was such a learned or shared pattern.
    pub async fn forget(&self, id: &str) -> Result<bool, StoreError> {
        self.store.delete_pattern(id).await
    }

    pub(super) async fn example(
        &self,
        user: UserId,
        request: &str,
    ) -> Result<Option<Pattern>, StoreError> {
        let is_fit = |(score, it): &(f32, Listed)| {
            *score >= LEAST_LIKENESS
                && it.status != Status::Retired
                && it.request.len() + json!(it.plan.steps).to_string().len() <= LONGEST_EXAMPLE
        };
        let best = self.ranked(Some(user), request).await?.into_iter().find(is_fit);
        Ok(best.map(|(_, it)| Pattern { request: it.request, plan: it.plan }))
    }

    async fn ranked(
        &self,
        user: Option<UserId>,
        query: &str,
    ) -> Result<Vec<(f32, Listed)>, StoreError> {
        let learned = self.store.patterns(user).await?.into_iter().map(Listed::from);
        let all: Vec<_> = learned.chain(BUILT_IN.iter().cloned()).collect();
        let text = |it: &Listed| {
            format!("{} {} {}", it.request, it.plan.name, operations(&it.plan).join(" "))
        };
        let scores = likeness(query, &all.iter().map(text).collect::<Vec<_>>());
        let weighted = scores.into_iter().zip(all).map(|(score, it)| match it.status {
            Status::Proven => (score * 1.2, it),
            _ => (score, it),
        });
        let mut ranked: Vec<_> = weighted.collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ranked)
    }
}

impl Listed {
    pub fn is_shared(&self) -> bool {
        self.owner.as_deref() == Some(EVERYONE)
    }
}

impl From<PatternRow<Pattern>> for Listed {
    fn from(row: PatternRow<Pattern>) -> Self {
        let PatternRow { id, owner, content: Pattern { request, plan }, successes, failures } = row;
        let status = match (successes, failures) {
            (_, RETIRED_AFTER..) => Status::Retired,
            (PROVEN_AFTER.., _) => Status::Proven,
            _ => Status::Experimental,
        };
        Self { id, status, owner: Some(owner), request, plan, successes, failures }
    }
}

fn row(owner: String, content: Pattern) -> PatternRow<Pattern> {
    let mut identity = json!([owner, content.plan.steps]);
    identity.sort_all_objects();
    let id = digest(&identity.to_string())[..16].to_owned();
    PatternRow { id, owner, content, successes: 0, failures: 0 }
}

fn operations(plan: &Plan) -> Vec<&str> {
    plan.steps.iter().map(|step| step.op.as_str()).collect()
}
