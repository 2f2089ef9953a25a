//! Checks on published workflows, which are not part of the repository.

use super::errors;
use super::faults::{self, Fault};
use crate::support::corpus;
use flowright::workflow::read;
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};

/// How often each kind of fault is planted.
const PER_KIND: usize = 40;

/// Whether `written` has everything that `original` has.
fn holds(written: &Value, original: &Value) -> bool {
    match (written, original) {
        (Value::Object(written), Value::Object(original)) => {
            original.iter().all(|(key, value)| written.get(key).is_some_and(|it| holds(it, value)))
        }
        (Value::Array(written), Value::Array(original)) => {
            written.len() == original.len()
                && written.iter().zip(original).all(|(a, b)| holds(a, b))
        }
        _ => written == original,
    }
}

#[test]
fn nothing_is_lost_in_reading_and_writing() {
    let mut mended = 0;
    for mut record in corpus() {
        let document = read::workflows(&record.to_string()).remove(0);
        let written = json!(document.workflow.unwrap());
        let original = record["workflow"].as_object_mut().unwrap();
        // These two are always written.
        original.entry("name").or_insert(json!(""));
        original.entry("settings").or_insert(json!({}));
        if document.problems.is_empty() {
            assert_eq!(written, record["workflow"], "{}", record["id"]);
        } else {
            mended += 1;
            assert!(holds(&written, &record["workflow"]), "{}", record["id"]);
        }
    }
    println!("{mended} gained a key without which n8n refuses them");
}

#[test]
fn planted_faults_give_new_errors() {
    let records = corpus();
    if records.is_empty() {
        return;
    }
    let complete = records.iter().filter(|record| record["complete"] == true);
    let cases: Vec<_> = complete.map(|record| (record, errors(&record["workflow"]))).collect();
    let score = |faults: &[Fault]| {
        let (mut caught, mut planted) = (0, 0);
        for (name, plant) in faults {
            let (mut own_caught, mut own_planted) = (0, 0);
            let seed = |record: &Value| {
                let mut hasher = DefaultHasher::new();
                (name, record["id"].as_str()).hash(&mut hasher);
                hasher.finish()
            };
            let mut shuffled: Vec<_> = cases.iter().collect();
            shuffled.sort_by_cached_key(|(record, _)| seed(record));
            for (record, before) in shuffled {
                if own_planted == PER_KIND {
                    break;
                }
                let mut bed =
                    faults::Bed::new(record["workflow"].clone(), seed(record).reverse_bits());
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
