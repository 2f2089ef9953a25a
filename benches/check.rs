//! Times reading and checking on one thread: `cargo bench --bench check`.
#![allow(clippy::print_stdout)]

use flowright::catalog::Catalog;
use flowright::workflow::{check, read};
use serde_json::{Map, Value, json};
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const ROUNDS: usize = 15;

fn main() {
    let shared = std::env::var_os("FLOWRIGHT_SHARED_DIR").unwrap_or_else(|| "../shared".into());
    let corpus = PathBuf::from(shared).join("corpus/workflows.jsonl");
    match std::fs::read_to_string(&corpus) {
        Ok(text) => {
            let rate = text.lines().count() as f64 / best_time(&text).as_secs_f64();
            println!("corpus: {rate:.0} workflows a second");
        }
        Err(_) => println!("skipped: there is no corpus at {}", corpus.display()),
    }
    for count in [125, 250, 500, 1000, 2000, 4000] {
        let time = best_time(&long_workflow(count).to_string());
        println!("{count:4} nodes: {time:8.2?}, {:.1?} a node", time / count);
    }
}

fn best_time(text: &str) -> Duration {
    let once = |_| {
        let started = Instant::now();
        for document in read::sections(text).iter().flat_map(read::Section::documents) {
            black_box(check::check_document(&document, Catalog::builtin()));
        }
        started.elapsed()
    };
    (0..ROUNDS).map(once).min().unwrap_or_default()
}

/// One long chain, in which every node reads from the first.
fn long_workflow(count: u32) -> Value {
    let read = "$('0').item.json.body.id";
    let value = format!("={{{{ {read} }}}}");
    let test = json!({"leftValue": value, "operator": {"type": "number", "operation": "gt"}, "rightValue": 1});
    let kinds = [
        (
            "set",
            3.4,
            json!({"assignments": {"assignments": [{"name": "id", "value": value, "type": "number"}]}}),
        ),
        ("if", 2.2, json!({"conditions": {"combinator": "and", "conditions": [test]}})),
        ("httpRequest", 4.2, json!({"url": format!("=http://127.0.0.1/{{{{ {read} }}}}")})),
        ("code", 2.0, json!({"jsCode": format!("return [{{json: {{id: {read}}}}}]")})),
    ];
    let start = ("webhook", 2.0, json!({"path": "start"}));
    let steps = [&start].into_iter().chain(kinds.iter().cycle()).zip(0..count);
    let nodes = steps.map(|((kind, version, parameters), at)| {
        let (name, kind) = (at.to_string(), format!("n8n-nodes-base.{kind}"));
        json!({"name": name, "type": kind, "typeVersion": version, "position": [at, 0], "parameters": parameters})
    });
    let connections = (1..count).map(|at| {
        let target = json!({"node": at.to_string(), "type": "main", "index": 0});
        ((at - 1).to_string(), json!({"main": [[target]]}))
    });
    json!({"nodes": nodes.collect::<Value>(), "connections": connections.collect::<Map<_, _>>()})
}
