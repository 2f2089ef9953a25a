//! Parameters that hold JSON as text.

use super::{Path, Walk};
use crate::catalog::Property;
use crate::workflow::check::findings::excerpt;
use crate::workflow::script::{self, Part};
use serde::de::IgnoredAny;
use serde_json::Value;

impl Walk<'_> {
    pub(super) fn json(&mut self, property: &Property, value: &Value, path: &Path<'_>) {
        let Some(written) = value.as_str().filter(|_| *value != property.default) else { return };
        let kind = self.step.kind();
        let is_strict = kind.starts_with("httpRequest") || kind == "respondToWebhook";
        // These hold placeholders or a query language, whatever the editor calls them.
        if kind == "toolHttpRequest" || !is_strict && property.name.to_lowercase().contains("query")
        {
            return;
        }
        let parts = script::split(written);
        let (text, holes) = with_holes_filled(written, &parts);
        let Err(error) = serde_json::from_str::<IgnoredAny>(&text) else {
            if holes.iter().any(|&hole| text[..hole].ends_with('"')) && property.name == "jsonBody"
            {
                let message = "a quote or line break in a value will break this JSON; write it as one expression, ={{ {key: value} }}";
                self.error(path, "invalid-json-value", message).only_if(false);
            }
            return;
        };
        let line_start: usize =
            text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
        let at = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
        // An expression may yield several members, or the commas between them.
        let is_by_hole =
            |&hole: &usize| hole == at || hole < at && text[hole + 1..at].trim().is_empty();
        if text.trim().is_empty() || !error.is_eof() && holes.iter().any(is_by_hole) {
            return;
        }
        // Many nodes also read a JavaScript object, with single quotes or bare keys.
        let reads_as_object =
            text.trim_start().starts_with(['{', '[']) && script::expression(&text).is_ok();
        let near = excerpt(&text[text.floor_char_boundary(at.saturating_sub(20))..]);
        let message = format!("{} is not valid JSON: {error}, near `{near}`", property.name);
        self.error(path, "invalid-json-value", message).only_if(is_strict || !reads_as_object);
    }
}

/// The text with a digit for each expression, which fits inside a string and outside one, and the
/// places of those digits.
fn with_holes_filled(written: &str, parts: &[Part]) -> (String, Vec<usize>) {
    if !written.starts_with('=') {
        return (written.to_owned(), Vec::new());
    }
    let (mut text, mut holes) = (String::new(), Vec::new());
    for part in parts {
        holes.extend(part.is_code().then_some(text.len()));
        text.push_str(if part.is_code() { "1" } else { &written[part.span.clone()] });
    }
    (text, holes)
}
