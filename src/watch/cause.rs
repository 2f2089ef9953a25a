//! Sorts a failed run by who can put it right.

use chrono::DateTime;
use regex::Regex;
use serde::Serialize;
use serde_json::Value;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// A service did not accept the sign-in, or the credential is gone.
    Credential,
    /// A service could not be reached, or failed on its side.
    Outage,
    RateLimit,
    /// n8n itself stopped or ran out of memory.
    Crash,
    /// The run reached its time limit.
    TooSlow,
    /// A step whose job it is to stop the run did so.
    Stopped,
    /// A service does not have what was asked for.
    NotFound,
    /// A service turned down what was sent.
    Refused,
    /// A step could not work with its data or its settings.
    Step,
    /// n8n kept no error.
    Unknown,
}

static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
    let signs = "credential|invalid_grant|invalid_auth|not_authed|token_(expired|revoked)|\
                 (access|refresh) token|authentication failed|unauthori[sz]ed|invalid api key|\
                 invalid login";
    Regex::new(&format!("(?i){signs}")).expect("the pattern is valid")
});
static UNREACHABLE: LazyLock<Regex> = LazyLock::new(|| {
    let codes = "ECONN[A-Z]+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH";
    let words = "offline|connection (refused|timed out|cannot be established)|socket hang up";
    Regex::new(&format!(r"\b({codes})\b|(?i:{words})")).expect("the pattern is valid")
});

/// Their errors come from the workflow's own data and code, whatever words are in them.
const LOCAL_STEPS: [&str; 6] = ["code", "set", "if", "filter", "switch", "respondToWebhook"];

impl Cause {
    /// `run` is a whole execution as n8n gives it. `None` if someone stopped it by hand.
    pub fn of(run: &Value) -> Option<Self> {
        let error = &run["data"]["resultData"]["error"];
        let message = error["message"].as_str().unwrap_or_default();
        match run["status"].as_str() {
            Some("crashed") => return Some(Self::Crash),
            Some("canceled") if message.contains("timed out") || reached_its_limit(run) => {
                return Some(Self::TooSlow);
            }
            Some("canceled") if message.contains("shutting down") => return Some(Self::Crash),
            Some("canceled") => return None,
            _ if message.is_empty() => return Some(Self::Unknown),
            _ => {}
        }
        let code = &error["httpCode"];
        let status = code.as_u64().or_else(|| code.as_str()?.parse().ok());
        let said = [&error["message"], &error["description"], &error["messages"], code];
        let said = said.map(Value::to_string).join(" ");
        let kind = failed_type(run).and_then(|it| it.rsplit('.').next()).unwrap_or_default();
        Some(match status {
            _ if kind == "stopAndError" => Self::Stopped,
            Some(401 | 403 | 407) => Self::Credential,
            Some(429) => Self::RateLimit,
            Some(408 | 500..) => Self::Outage,
            Some(404 | 410) => Self::NotFound,
            _ if LOCAL_STEPS.contains(&kind) => Self::Step,
            _ if SIGN_IN.is_match(&said) => Self::Credential,
            Some(400..) => Self::Refused,
            _ if UNREACHABLE.is_match(&said) => Self::Outage,
            _ => Self::Step,
        })
    }

    /// Whether a change to the workflow could help.
    pub fn is_the_workflows_fault(self) -> bool {
        matches!(self, Self::TooSlow | Self::Stopped | Self::NotFound | Self::Refused | Self::Step)
    }
}

/// A run that was cut off names only the last step that ended.
pub fn failed_step(run: &Value) -> Option<&str> {
    let result = &run["data"]["resultData"];
    let last = result["lastNodeExecuted"].as_str().filter(|_| result["error"].is_object());
    result["error"]["node"]["name"].as_str().or(last)
}

/// n8n often saves a run that it cut off without any error.
fn reached_its_limit(run: &Value) -> bool {
    let time = |key: &str| DateTime::parse_from_rfc3339(run[key].as_str()?).ok();
    let took = time("startedAt").zip(time("stoppedAt")).map(|(start, stop)| stop - start);
    let limit = run["workflowData"]["settings"]["executionTimeout"].as_u64().filter(|it| *it > 0);
    // Its timer starts a moment before the run does.
    took.zip(limit).is_some_and(|(took, limit)| took.as_seconds_f64() > 0.9 * limit as f64)
}

fn failed_type(run: &Value) -> Option<&str> {
    let (name, nodes) = (failed_step(run)?, run["workflowData"]["nodes"].as_array()?);
    nodes.iter().find(|node| node["name"] == name)?["type"].as_str()
}
