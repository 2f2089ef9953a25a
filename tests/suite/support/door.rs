//! `flowright web` or `flowright mcp --http`, running, and the real clients in `tests/clients`.

use super::{PATIENCE, Sandbox, required};
use serde_json::Value;
use std::path::Path;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

pub struct Door {
    /// The address that it printed.
    pub url: String,
    lines: Lines<BufReader<ChildStdout>>,
    _process: Child,
}

impl Door {
    pub async fn open(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut command = sandbox.command(arguments);
        let mut process = command.stderr(std::process::Stdio::inherit()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut door = Self { url: String::new(), lines, _process: process };
        let line = door.next_line().await;
        door.url = line.split(' ').find(|word| word.starts_with("http://")).unwrap().to_owned();
        door
    }

    pub async fn next_line(&mut self) -> String {
        let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await;
        line.unwrap().unwrap().expect("the program ended")
    }
}

/// Runs a script of `tests/clients`, whose own assertions must hold.
pub async fn run_client(script: &str, argument: Value) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients").join(script);
    let mut node = Command::new(required("FLOWRIGHT_TEST_NODE"));
    let running = node.arg(script).arg(argument.to_string()).kill_on_drop(true).output();
    let output = tokio::time::timeout(PATIENCE * 4, running).await.unwrap().unwrap();
    print!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
