//! The indirect ways that policy holds do work on a real n8n. They lead only to the test's own server.

use super::*;
use crate::support::Recorder;
use crate::support::nodes::{add, connect, run_side_by_side};

#[tokio::test]
async fn what_is_held_would_have_worked() {
    let service = Recorder::start().await;
    let call = |host: &str| {
        node("Call", "httpRequest", json!({"url": service.url.replace("127.0.0.1", host)}))
    };
    let start = node("Called", "executeWorkflowTrigger", json!({"inputSource": "passthrough"}));
    let inner = add(json!({"nodes": [start]}), call("127.0.0.1"));
    let inner = connect(inner, ("Called", 0), "main", ("Call", 0));
    let page = |html: &str| node("Page", "html", json!({"html": html}));
    let candidates = vec![
        call("127.1"),
        call("2130706433"),
        call("0x7f.0.0.01"),
        call("name@127.0.0.1"),
        node(
            "Inline",
            "executeWorkflow",
            json!({"source": "parameter", "workflowJson": inner.to_string()}),
        ),
        page("{{ $json.body['na' + 'me'].trim() }}"),
        page(r"\{{ $json.body['na' + 'me'].trim() }}"),
    ];
    let (workflow, runs) = run_side_by_side(candidates).await;

    let concerns = review(workflow, &Context::new(&PolicySettings::default()));
    for (name, item) in runs {
        let was_evaluated = item["html"].as_str().is_some_and(|html| html.ends_with("ada"));
        assert!(item["ok"] == true || was_evaluated, "{name} gave {item}");
        assert!(concerns.iter().any(|it| it.node.as_ref() == Some(&name)), "{name} is not held");
    }
}
