//! What an attempt goes through before it counts: the review, and then a trial run.

use super::review::Review;
use super::{Composer, Composition, Phase, Progress};
use crate::diagnostic::Diagnostic;
use crate::message::UserId;
use crate::plan::Remarks;
use crate::redact::Secrets;
use crate::services::Services;
use crate::trial::{self, Report};
use crate::workflow::Workflow;
use crate::workflow::compile::Compiled;

/// For whom a workflow is composed. Without one, nothing is tried on n8n.
pub struct Caller<'a> {
    pub services: &'a Services,
    pub user: UserId,
    pub secrets: &'a Secrets,
    /// What each attempt is tried on.
    pub trial: trial::Options,
}

impl Composer<'_> {
    pub(super) async fn assess(
        &self,
        review: &mut Review<'_>,
        remarks: Remarks,
        compiled: Compiled,
        progress: Progress<'_>,
    ) -> Composition {
        progress(Phase::Checking);
        let mut composition = review.judge(remarks, compiled);
        let is_sound = !composition.diagnostics.iter().any(Diagnostic::is_error);
        let caller = self.caller.as_ref().filter(|_| is_sound && self.rails.trial);
        let (Some(caller), Some(workflow)) = (caller, &composition.attempt) else {
            return composition;
        };
        progress(Phase::Trying);
        let report = caller.run(workflow).await;
        let mut failures: Vec<_> = errors(&report).cloned().collect();
        if failures.is_empty() && report.cases.iter().all(|case| case.failure.is_some()) {
            // The samples may be to blame, and the model may know that.
            let doubts = report.diagnostics.iter().filter(|it| it.code == "run-failed");
            failures.extend(doubts.filter_map(|doubt| review.raise_once(doubt)));
        }
        // What failed before is not this change's to repair, unless it is meant as the repair.
        let is_a_fix = !review.request.evidence.is_empty();
        if let Some(original) = review.original.filter(|_| !failures.is_empty() && !is_a_fix) {
            let before = caller.run(original).await;
            failures.retain(|new| {
                !before
                    .diagnostics
                    .iter()
                    .any(|old| (&old.code, &old.node) == (&new.code, &new.node))
            });
        }
        composition.diagnostics.extend(failures);
        Composition { trial: Some(report), ..composition }
    }
}

impl Caller<'_> {
    async fn run(&self, workflow: &Workflow) -> Report {
        trial::run(self.services, self.user, workflow, self.secrets, &self.trial).await
    }
}

fn errors(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report.diagnostics.iter().filter(|it| it.is_error())
}
