use super::*;
use flowright::workflow::read;
use std::collections::{BTreeMap, BTreeSet};

/// Prints how many of the published workflows need approval, and why.
#[test]
fn most_published_workflows_need_no_approval() {
    let mut records = crate::support::corpus();
    records.retain(|record| record["complete"] == true);
    let settings = PolicySettings::default();
    let mut reasons: BTreeMap<(Kind, String), usize> = BTreeMap::new();
    let mut held = 0;
    for record in &records {
        let workflow = read::workflows(&record.to_string()).remove(0).workflow.unwrap();
        let concerns = policy::review(&workflow, Catalog::builtin(), &Context::new(&settings));
        held += usize::from(!concerns.is_empty());
        let rows =
            concerns.into_iter().flat_map(|it| [(it.kind, String::new()), (it.kind, it.reason)]);
        for row in BTreeSet::from_iter(rows) {
            *reasons.entry(row).or_default() += 1;
        }
    }
    for ((kind, reason), count) in reasons {
        println!("{count:4}  {kind:?} {reason}");
    }
    println!("{held} of {} need approval", records.len());
    assert!(held * 2 <= records.len());
}
