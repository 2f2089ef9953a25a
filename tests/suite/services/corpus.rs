//! Published workflows, through redaction and into n8n. They are saved and never published.

use crate::support::{Sandbox, corpus, unique};
use flowright::catalog::Catalog;
use flowright::credentials::unbind;
use flowright::redact::Secrets;
use flowright::workflow::{Workflow, check, read};
use serde_json::Value;
use std::collections::HashSet;

fn workflows() -> impl Iterator<Item = Workflow> {
    corpus().into_iter().filter_map(|record| read::workflow(&record.to_string()).ok())
}

fn errors(workflow: &Workflow) -> usize {
    check::check(workflow, Catalog::builtin()).iter().filter(|found| found.is_error()).count()
}

#[test]
fn hiding_secrets_loses_nothing_and_breaks_nothing() {
    for original in workflows() {
        let (mut hidden, mut secrets) = (original.clone(), Secrets::default());
        secrets.hide_workflow(&mut hidden);
        assert!(secrets.restore(&hidden).unwrap().nodes == original.nodes, "{}", original.name);
        if !secrets.is_empty() {
            assert!(errors(&hidden) <= errors(&original), "{}", original.name);
        }
    }
}

#[tokio::test]
async fn n8n_saves_every_kind_of_key_that_exports_hold() {
    let n8n = Sandbox::real_n8n();
    let mut met = HashSet::new();
    for mut workflow in workflows().filter(|workflow| errors(workflow) == 0) {
        let of_nodes = workflow.nodes.iter().flat_map(|node| &node.rest);
        let kind = |(key, value): (&String, &Value)| (key.clone(), std::mem::discriminant(value));
        let known = met.len();
        met.extend(of_nodes.chain(&workflow.settings).map(kind));
        if met.len() > known {
            let title = std::mem::replace(&mut workflow.name, unique("export"));
            unbind(&mut workflow);
            let stored =
                n8n.create(&workflow).await.unwrap_or_else(|error| panic!("{title}: {error}"));
            n8n.delete(&stored.id).await.unwrap();
        }
    }
}
