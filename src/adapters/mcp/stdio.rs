//! The protocol on standard input and output, a message a line.
//!
//! rmcp's own transport passes over a line that is not JSON, which leaves its sender waiting.

use super::{MAX_REQUEST_BYTES, Server};
use crate::services::Services;
use futures::channel::mpsc;
use futures::{SinkExt, StreamExt};
use regex::bytes::Regex;
use rmcp::model::{
    ClientJsonRpcMessage, ErrorData, GetExtensions, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::{ServerInitializeError, serve_server};
use serde_json::Value;
use std::io;
use std::sync::LazyLock;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_util::task::TaskTracker;

const QUEUED: usize = 16;
/// How much of each end of an oversized line is searched for its id.
const END_BYTES: usize = 200;

/// Serves the configured user until standard input ends, and finishes the calls in hand.
pub async fn serve_stdio(services: Services) -> anyhow::Result<()> {
    let calls = TaskTracker::new();
    let server = Server { user: services.settings.mcp.user, services, calls: calls.clone() };
    let (requests, incoming) = mpsc::channel(QUEUED);
    let (outgoing, responses) = mpsc::channel(QUEUED);
    let reading = read(requests, outgoing.clone(), calls);
    let serving = async {
        match serve_server(server, (outgoing, incoming)).await {
            Ok(running) => drop(running.waiting().await?),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error.into()),
        }
        anyhow::Ok(())
    };
    tokio::try_join!(reading, serving, write(responses))?;
    Ok(())
}

async fn read(
    mut requests: mpsc::Sender<ClientJsonRpcMessage>,
    mut refusals: mpsc::Sender<ServerJsonRpcMessage>,
    calls: TaskTracker,
) -> anyhow::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    while let Some(line) = next_line(&mut input).await? {
        match line.and_then(|line| parse(&line)) {
            Ok(Some(mut message)) => {
                if let ClientJsonRpcMessage::Request(it) = &mut message {
                    it.request.extensions_mut().insert(calls.token());
                }
                requests.send(message).await?;
            }
            Ok(None) => {}
            Err(refusal) => refusals.send(*refusal).await?,
        }
    }
    // A script closes its end at once, and rmcp waits only a few seconds after that. Each request
    // holds a token until it is handled.
    calls.close();
    calls.wait().await;
    Ok(())
}

async fn write(mut responses: mpsc::Receiver<ServerJsonRpcMessage>) -> anyhow::Result<()> {
    let mut output = tokio::io::stdout();
    while let Some(response) = responses.next().await {
        output.write_all((serde_json::to_string(&response)? + "\n").as_bytes()).await?;
        output.flush().await?;
    }
    Ok(())
}

type Refusal = Box<ServerJsonRpcMessage>;

async fn next_line(
    input: &mut BufReader<tokio::io::Stdin>,
) -> io::Result<Option<Result<Vec<u8>, Refusal>>> {
    let mut line = Vec::new();
    let mut is_oversized = false;
    while !line.ends_with(b"\n") {
        if (&mut *input).take(1 << 20).read_until(b'\n', &mut line).await? == 0 {
            break;
        }
        if line.len() > MAX_REQUEST_BYTES {
            is_oversized = true;
            line.drain(END_BYTES..line.len() - END_BYTES);
        }
    }
    if is_oversized {
        let message = format!("a request may be {} MB at most", MAX_REQUEST_BYTES >> 20);
        return Ok(Some(Err(refusal(
            ErrorData::invalid_request(message, None),
            id_at_an_end(&line),
        ))));
    }
    Ok((!line.is_empty()).then_some(Ok(line)))
}

/// `None` for what needs no answer: a blank line, a notification that we cannot read, or a response.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Refusal> {
    let line = line.trim_prefix("\u{feff}".as_bytes()).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let value: Value = serde_json::from_slice(line).map_err(|error| {
        refusal(ErrorData::parse_error(format!("not JSON: {error}"), None), id_at_an_end(line))
    })?;
    let has = |key| value.get(key).is_some();
    if has("result") || has("error") {
        return Ok(None);
    }
    let is_notification = has("method") && !has("id");
    match serde::Deserialize::deserialize(&value) {
        Ok(message) => Ok(Some(message)),
        Err(_) if is_notification => Ok(None),
        Err(_) => {
            let expected = r#"not a request such as {"jsonrpc":"2.0","id":1,"method":"ping"}"#;
            let id = serde::Deserialize::deserialize(&value["id"]).ok();
            Err(refusal(ErrorData::invalid_request(expected, None), id))
        }
    }
}

/// Clients write a request's id first or last, where it is certain to be the request's own.
fn id_at_an_end(line: &[u8]) -> Option<RequestId> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let (version, id) = (r#""jsonrpc": ?"2\.0""#, r#""id": ?([0-9]+|"[^"\\]*")"#);
        let pattern = format!(r"^\{{(?:{version}, ?)?{id},|{id}(?:, ?{version})?\}}\s*$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let found = ID.captures(line)?;
    serde_json::from_slice(found.get(1).or(found.get(2))?.as_bytes()).ok()
}

fn refusal(error: ErrorData, id: Option<RequestId>) -> Refusal {
    ServerJsonRpcMessage::error(error, id).into()
}
