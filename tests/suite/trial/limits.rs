//! Trials that loop, grow or cannot run.

use super::{codes, tried, tried_in, watched_n8n};
use crate::support::nodes::{chain, code, set};
use crate::support::{Sandbox, Server};
use axum::http::{Method, StatusCode};
use flowright::diagnostic::Severity::{Note, Warning};
use flowright::trial::{Options, Verdict};

#[tokio::test]
async fn code_that_never_ends_is_stopped() {
    let source = "let n = 0; do n++; while (n < 3); while (n > 0) for (;;) n++\nreturn [{n}]";
    let report = tried(&chain([code("Spin", "runOnceForAllItems", source)])).await;
    assert_eq!(
        (report.verdict, codes(&report)),
        (Verdict::Stopped, vec![(Warning, "trial-stopped")])
    );
    assert_eq!(report.diagnostics[0].node.as_deref(), Some("Spin"));
}

#[tokio::test]
async fn megabytes_are_not_read() {
    let report = tried(&chain([set("Big", "={{ 'x'.repeat(5000000) }}")])).await;
    assert_eq!(report.verdict, Verdict::Stopped);
    assert!(report.to_string().contains("megabytes"), "{report}");
}

#[tokio::test]
async fn without_n8n_a_workflow_is_untested() {
    let unreachable =
        Sandbox::new().with("N8N_BASE_URL", Server::stopped_url()).with("N8N_API_KEY", "k");
    for (sandbox, why) in [(Sandbox::new(), "N8N_BASE_URL"), (unreachable, "cannot be reached")] {
        let report = tried_in(&sandbox, &chain([]), Options::default()).await;
        assert_eq!((report.verdict, codes(&report)), (Verdict::Untested, vec![(Note, "untested")]));
        assert!(report.diagnostics[0].message.contains(why), "{report}");
    }
}

#[tokio::test]
async fn a_trial_ends_when_its_time_is_up_and_its_copy_is_deleted() {
    let timed_out = async |for_webhooks, verdict, why: &str| {
        let n8n = watched_n8n(Some(for_webhooks)).await;
        let sandbox = Sandbox::new().with_n8n().with("N8N_BASE_URL", &n8n.url);
        let sandbox = sandbox.with_settings_file("[trial]\ntimeout_s = 30");
        let report = tried_in(&sandbox, &chain([]), Options::default()).await;
        assert!(report.verdict == verdict && report.to_string().contains(why), "{report}");

        let requests = n8n.requests();
        let own = requests.iter().find(|it| it.path.ends_with("/publish")).unwrap();
        let id = own.path.rsplit('/').nth(1).unwrap();
        assert!(requests.iter().any(|it| it.method == Method::DELETE && it.path.ends_with(id)));
        assert!(Sandbox::real_n8n().workflow(id).await.is_err());
    };
    // The copy's webhook never appears, or takes the call and no run ever ends.
    tokio::join!(
        timed_out(StatusCode::NOT_FOUND, Verdict::Untested, "did not start the copy within 30 s"),
        timed_out(StatusCode::OK, Verdict::Stopped, "too long for a trial of 30 s"),
    );
}
