//! Known issues and the circuit breaker.

use super::{recorded, slack_plan, user};
use crate::support::Sandbox;
use flowright::catalog::Catalog;
use flowright::diagnostic::Diagnostic;
use flowright::memory::{Lesson, Memory, Ran};
use flowright::redact::Secrets;
use flowright::services::Services;
use flowright::workflow::compile::compile;

const SLACK: &[&str] = &["slack.message.post"];
const FAILED: Ran<'_> = Ran::Failed { step: Some("Tell"), why: "channel is archived" };

async fn is_open(services: &Services, id: u64) -> bool {
    !Memory::of(services).recall(user(id), "", SLACK).await.failing.is_empty()
}

#[tokio::test]
async fn three_failures_in_a_row_open_the_breaker_until_it_recovers() {
    for sandbox in [Sandbox::new(), Sandbox::new().with_postgres().await] {
        let services = sandbox.services().await;
        let memory = Memory::of(&services);
        let record = recorded(&services, user(1), &slack_plan()).await;
        let elsewhere = Ran::Failed { step: Some("Webhook"), why: "no" };
        for ran in [FAILED, FAILED, Ran::Succeeded { times: 1 }, FAILED, elsewhere, FAILED] {
            memory.record_run(&record, ran).await;
            assert!(!is_open(&services, 1).await);
        }
        memory.record_run(&record, FAILED).await;

        let restarted = sandbox.services().await;
        assert_eq!((is_open(&restarted, 1).await, is_open(&restarted, 2).await), (true, false));
        let recalled = memory.recall(user(1), "", SLACK).await;
        let workflow = compile(slack_plan(), Catalog::builtin()).workflow;
        let warning = &recalled.warnings(&workflow, Catalog::builtin())[0];
        assert!(
            warning.alternatives.len() > 1 && recalled.to_string().contains("archived"),
            "{recalled}"
        );
        assert_eq!(memory.recall(user(1), "", &["gmail.message.send"]).await.to_string(), "");

        let later = sandbox.with_settings_file("[memory]\nbreaker_recovery_s = 0");
        assert!(!is_open(&later.services().await, 1).await);
        memory.record_run(&record, Ran::Succeeded { times: 1 }).await;
        assert!(!is_open(&services, 1).await);
    }
}

#[tokio::test]
async fn a_mistake_and_its_fix_reach_only_the_prompts_that_they_concern() {
    for sandbox in [Sandbox::new(), Sandbox::new().with_postgres().await] {
        let services = sandbox.services().await;
        let (memory, plan) = (Memory::of(&services), slack_plan());
        let mistakes = [
            Diagnostic::error("unknown-argument", "there is no argument `room`").on("Tell"),
            Diagnostic::error("unknown-field", "no field `heat`").on("Webhook"),
            Diagnostic::error("no-change", "these edits change nothing"),
            Diagnostic::question("missing-parameter", "Which channel?").on("Tell"),
        ];
        let lesson = Lesson {
            request: "Report the pottery kiln's heat",
            secrets: &Secrets::default(),
            mistakes: &mistakes,
            workflow: Some(&compile(plan.clone(), Catalog::builtin()).workflow),
            mended: Some(&plan),
        };
        memory.note_mistakes(user(1), &lesson).await;
        memory.note_mistakes(user(1), &lesson).await;
        let issues =
            async |id, request, offered| memory.recall(user(id), request, offered).await.issues;
        let about_slack = issues(1, "Greet newcomers", SLACK).await;
        assert!(
            matches!(&about_slack[..], [it] if it.contains("`room`") && it.contains("channelId"))
        );
        assert_eq!(issues(1, "Log the heat of the kiln", &[]).await.len(), 2);
        assert_eq!(issues(1, "Greet newcomers", &[]).await.len(), 0);
        assert_eq!(issues(2, "Log the heat of the kiln", SLACK).await.len(), 0);
    }
}
