//! Tells the model what was learned before, and keeps its mistakes for next time.

use super::{Composer, Composition, Request};
use crate::catalog::Operation;
use crate::memory::{Lesson, Memory, Recalled};

impl Composer<'_> {
    /// Keeps what went wrong while a request was composed. A dry run does not call this.
    pub async fn note_mistakes(&self, request: &Request, composition: &Composition) {
        let Some(caller) = &self.caller else { return };
        let lesson = Lesson {
            request: &request.words(),
            secrets: caller.secrets,
            mistakes: &[&composition.repaired[..], &composition.diagnostics].concat(),
            workflow: composition.workflow.as_ref().or(composition.attempt.as_ref()),
            mended: composition.plan.as_ref().filter(|_| composition.workflow.is_some()),
        };
        Memory::of(caller.services).note_mistakes(caller.user, &lesson).await;
    }

    pub(super) async fn remember(&self, request: &Request, operations: &[&Operation]) -> Recalled {
        let Some(caller) = self.caller.as_ref().filter(|_| self.rails.memory) else {
            return Recalled::default();
        };
        let ids: Vec<_> = operations.iter().map(|operation| operation.id.as_str()).collect();
        Memory::of(caller.services).recall(caller.user, &request.words(), &ids).await
    }

    pub(super) fn warned(&self, mut composition: Composition, recalled: &Recalled) -> Composition {
        if let Some(workflow) = &composition.workflow {
            composition.diagnostics.extend(recalled.warnings(workflow, self.catalog));
        }
        composition
    }
}

/// The request stays last, where a model heeds it most.
pub fn before(recalled: &Recalled, briefing: String) -> String {
    match recalled.to_string() {
        nothing if nothing.is_empty() => briefing,
        memory => format!("{memory}\n\n{briefing}"),
    }
}
