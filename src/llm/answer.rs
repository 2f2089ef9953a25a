//! Finds the JSON in an answer. Nothing is repaired: a guess could change what a workflow does.

use serde::de::DeserializeOwned;

const THINKING: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

pub(super) fn without_thinking(text: &str) -> &str {
    let text = text.trim();
    // Tags inside JSON are the user's data. Some templates open the block for the model.
    if text.starts_with('{') {
        return text;
    }
    for (open, close) in THINKING {
        match text.split_once(close) {
            Some((_, after)) => return after.trim(),
            None if text.starts_with(open) => return "",
            None => {}
        }
    }
    text
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let json = unwrapped(text).ok_or("it holds no JSON")?;
    let mut values = serde_json::Deserializer::from_str(json).into_iter();
    let value = values.next().ok_or("it holds no JSON")?.map_err(|error| error.to_string())?;
    // Closing words are harmless, but more JSON means that this value ended too early.
    if json[values.byte_offset()..].trim_start().starts_with(['{', '[', ',', '"']) {
        return Err("more JSON follows the first value".into());
    }
    Ok(value)
}

/// From the start of the JSON on, past any opening words and code fence.
fn unwrapped(text: &str) -> Option<&str> {
    if text.starts_with(['{', '[']) {
        return Some(text);
    }
    let fenced = text.split_once("```").filter(|(before, _)| !before.contains("{\""));
    let rest = fenced.map_or(text, |(_, inside)| inside);
    rest.find(['{', '[']).map(|start| &rest[start..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn read(text: &str) -> Result<Value, String> {
        parse(without_thinking(text))
    }

    #[test]
    fn json_is_found_among_thoughts_fences_and_words() {
        for text in [
            r#"{"a": "```"}"#,
            r#"<think>perhaps {"b": 2}</think> {"a": "```"}"#,
            "hmm {b}</think>\n{\"a\": \"```\"}",
            "Here is {it}:\n```json\n{\"a\": \"```\"}\n```\nEnjoy!",
            r#"Sure: {"a": "```"}"#,
        ] {
            assert_eq!(read(text), Ok(json!({ "a": "```" })), "{text}");
        }
        assert_eq!(read(r#"{"a": "</think>"}"#), Ok(json!({ "a": "</think>" })));
    }

    #[test]
    fn broken_json_is_never_guessed_at() {
        for text in [r#"{"a": [1, 2"#, r#"{"a": 1}, "b": 2}"#, "I cannot.", r#"<think>{"a": 1}"#] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
