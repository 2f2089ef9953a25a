//! Checks on published workflows, which are not part of the repository.

use super::errors;
use super::faults::{self, Fault};
use flowright::workflow::read;
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// The records, each `{id, complete, workflow}`.
fn corpus() -> Option<Vec<Value>> {
    let shared = std::env::var_os("FLOWRIGHT_SHARED_DIR").unwrap_or_else(|| "../shared".into());
    let path = PathBuf::from(shared).join("corpus/workflows.jsonl");
    let Ok(text) = std::fs::read_to_string(&path) else {
        eprintln!("skipped: there is no corpus at {}", path.display());
        return None;
    };
    Some(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn nothing_is_lost_in_reading_and_writing() {
    for mut record in corpus().unwrap_or_default() {
        let written = json!(read::workflow(&record.to_string()).unwrap());
        let original = record["workflow"].as_object_mut().unwrap();
        // These two are always written.
        original.entry("name").or_insert(json!(""));
        original.entry("settings").or_insert(json!({}));
        assert_eq!(written, record["workflow"], "{}", record["id"]);
    }
}

#[test]
fn planted_faults_give_new_errors() {
    let Some(records) = corpus() else { return };
    let complete = records.iter().filter(|record| record["complete"] == true);
    let cases: Vec<_> = complete.map(|record| (record, errors(&record["workflow"]))).collect();
    let score = |faults: &[Fault]| {
        let (mut caught, mut planted) = (0, 0);
        for (name, plant) in faults {
            let (mut own_caught, mut own_planted) = (0, 0);
            for (record, before) in &cases {
                let mut hasher = DefaultHasher::new();
                (name, record["id"].as_str()).hash(&mut hasher);
                let mut bed = faults::Bed::new(record["workflow"].clone(), hasher.finish());
                if plant(&mut bed).is_some() && bed.workflow != record["workflow"] {
                    let is_caught = errors(&bed.workflow).iter().any(|it| !before.contains(it));
                    own_planted += 1;
                    own_caught += usize::from(is_caught);
                    if !is_caught && std::env::var_os("FLOWRIGHT_SHOW_MISSES").is_some() {
                        println!("  missed {name}: {} {}", record["id"], bed.place);
                    }
                }
            }
            println!("{own_caught:4} of {own_planted:4}  {name}");
            assert!(own_planted > 0, "{name} was never planted");
            caught += own_caught;
            planted += own_planted;
        }
        println!("{caught} of {planted}, in {} kinds\n", faults.len());
        caught as f64 / planted as f64
    };
    let certain = score(faults::CERTAIN);
    score(faults::AMBIGUOUS);
    assert!(certain >= 0.95, "only {certain:.3} of the faults were caught");
}
