//! A model's past mistakes and their fixes, for the prompts that they concern.

use super::likeness::likeness;
use super::{Memory, or_nothing, redact_args, service_operation};
use crate::diagnostic::{Audience, Diagnostic};
use crate::message::UserId;
use crate::plan::Plan;
use crate::redact::{Secrets, digest};
use crate::store::StoreError;
use crate::workflow::Workflow;
use serde::{Deserialize, Serialize};
use serde_json::json;

const MOST_NOTED: usize = 5;
const MOST_TOLD: usize = 3;
const LONGEST_PART: usize = 160;
const LONGEST_REQUEST: usize = 400;
const LEAST_LIKENESS: f32 = 0.35;
/// These say nothing about how to write a plan.
const NO_LESSONS: [&str; 3] = ["no-agreement", "no-change", "repeated-question"];

/// What went wrong while one request was composed.
pub struct Lesson<'a> {
    pub request: &'a str,
    pub secrets: &'a Secrets,
    /// Those that were repaired, and those that were left.
    pub mistakes: &'a [Diagnostic],
    /// The last try.
    pub workflow: Option<&'a Workflow>,
    /// The plan of that try, if it passed.
    pub mended: Option<&'a Plan>,
}

#[derive(Serialize, Deserialize)]
struct Issue {
    /// `None` for a building block, which every prompt offers.
    operation: Option<String>,
    request: String,
    text: String,
}

impl Memory<'_> {
    pub async fn note_mistakes(&self, user: UserId, lesson: &Lesson<'_>) {
        let teaches = |it: &&Diagnostic| {
            it.is_error() && it.audience == Audience::Model && !NO_LESSONS.contains(&&*it.code)
        };
        let mistakes = lesson.mistakes.iter().filter(|_| self.settings.learn).filter(teaches);
        let mistakes: Vec<_> = mistakes.take(MOST_NOTED).collect();
        for mistake in mistakes {
            let issue = self.issue(lesson, mistake);
            let id = digest(&json!([user, issue.operation, mistake.message]).to_string());
            or_nothing(self.store.save_issue(user, &id, &issue).await);
        }
    }

    /// Keeps the reason for which n8n would not take a workflow that had passed our checks.
    pub async fn note_refusal(&self, user: UserId, request: &str, secrets: &Secrets, why: &str) {
        let mistakes =
            &[Diagnostic::error("n8n-refused", format!("n8n refused the workflow: {why}"))];
        let lesson = Lesson { request, secrets, mistakes, workflow: None, mended: None };
        self.note_mistakes(user, &lesson).await;
    }

    /// Those about an operation on offer, and those made on a request like this one.
    pub(super) async fn issues(
        &self,
        user: UserId,
        request: &str,
        operations: &[&str],
    ) -> Result<Vec<String>, StoreError> {
        let issues: Vec<Issue> = self.store.issues(user).await?;
        let requests: Vec<_> = issues.iter().map(|issue| issue.request.clone()).collect();
        let mut scored: Vec<_> = likeness(request, &requests).into_iter().zip(issues).collect();
        scored.retain(|(score, issue)| {
            *score >= LEAST_LIKENESS
                || issue.operation.as_deref().is_some_and(|it| operations.contains(&it))
        });
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().take(MOST_TOLD).map(|(_, issue)| issue.text).collect())
    }

    fn issue(&self, lesson: &Lesson<'_>, mistake: &Diagnostic) -> Issue {
        let nodes = lesson.workflow.map_or(&[][..], |workflow| &workflow.nodes);
        let at = nodes.iter().position(|node| mistake.node.as_ref() == Some(&node.name));
        let operation = at.and_then(|at| service_operation(&nodes[at], self.catalog));
        let steps = lesson.mended.map(|plan| &plan.steps).filter(|it| it.len() == nodes.len());
        let fix = at.zip(steps).map(|(at, steps)| {
            let mut args = steps[at].args.clone();
            redact_args(&mut args, lesson.secrets);
            json!({ "op": steps[at].op, "args": args }).to_string()
        });
        let fix = fix.filter(|fix| fix.len() <= 2 * LONGEST_PART);
        let clean = |text: &str, most: usize| {
            let line = lesson.secrets.scrub(text).split_whitespace().collect::<Vec<_>>().join(" ");
            line.chars().take(most).collect::<String>()
        };
        let subject = operation.map(|id| format!("{id}: ")).unwrap_or_default();
        let fix = fix.map(|fix| format!(" What worked: {fix}")).unwrap_or_default();
        Issue {
            operation: operation.map(str::to_owned),
            request: clean(lesson.request, LONGEST_REQUEST),
            text: format!("{subject}{}.{fix}", clean(&mistake.message, LONGEST_PART)),
        }
    }
}
