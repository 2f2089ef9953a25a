//! Trials that loop, grow or cannot run.

use super::{codes, tried, tried_in};
use crate::support::nodes::{chain, code, set};
use crate::support::{Sandbox, Server};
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
