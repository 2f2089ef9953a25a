//! The settings of the workflow as a whole.

use super::findings::Findings;
use super::path::Path;
use super::spelling;
use super::subject::Subject;
use chrono_tz::{TZ_VARIANTS, Tz};
use serde_json::Value;

const SAVING: &[&str] = &["all", "none", "DEFAULT"];
const CALLERS: &[&str] = &["any", "none", "workflowsFromAList", "workflowsFromSameOwner"];
const CHOICES: &[(&str, &[&str])] = &[
    ("executionOrder", &["v0", "v1"]),
    ("saveDataErrorExecution", SAVING),
    ("saveDataSuccessExecution", SAVING),
    ("callerPolicy", CALLERS),
];
const OTHER_KEYS: &[&str] = &[
    "timezone",
    "errorWorkflow",
    "executionTimeout",
    "saveManualExecutions",
    "saveExecutionProgress",
    "callerIds",
    "availableInMCP",
    "binaryMode",
    "credentialResolverId",
    "customTelemetryTags",
    "engineType",
    "redactionPolicy",
    "timeSavedMode",
    "timeSavedPerExecution",
];

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    let settings = Path::top("settings");
    for (key, value) in &subject.workflow.settings {
        let path = settings.key(key);
        let text = value.as_str().unwrap_or_default();
        if let Some((_, choices)) = CHOICES.iter().find(|(name, _)| name == key) {
            if !choices.contains(&text) && !value.is_null() {
                out.refusal(
                    None,
                    &path,
                    "invalid-setting",
                    format!("{value} is not a valid {key}"),
                )
                .value_choices(text, choices.iter().copied());
            }
        } else if key == "timezone" {
            timezone(value, &path, out);
        } else if key == "executionTimeout" && !value.is_number() && !value.is_null() {
            out.refusal(
                None,
                &path,
                "invalid-setting",
                "executionTimeout must be a number of seconds",
            )
            .repair(text.parse::<i64>().ok());
        } else if !OTHER_KEYS.contains(&key.as_str()) {
            // n8n adds settings often, so only a slip for a known one is surely a mistake.
            let known = CHOICES.iter().map(|(name, _)| *name).chain(OTHER_KEYS.iter().copied());
            out.refusal(None, &path, "invalid-setting", format!("there is no setting {key:?}"))
                .only_if(spelling::meant(key, known.clone()).is_some())
                .key_choices(key, known);
        }
    }
}

/// n8n saves and publishes any text here, and a wrong one then disturbs every schedule it has.
fn timezone(value: &Value, path: &Path<'_>, out: &mut Findings) {
    let is_valid = |zone: &str| matches!(zone, "" | "DEFAULT") || zone.parse::<Tz>().is_ok();
    if !value.is_null() && !value.as_str().is_some_and(is_valid) {
        out.refusal(None, path, "invalid-timezone", format!("{value} is not an IANA time zone"))
            .value_choices(value.as_str().unwrap_or_default(), TZ_VARIANTS.map(Tz::name));
    }
}
