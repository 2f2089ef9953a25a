//! Reads workflows in the forms that people have them: an editor export, a copied selection, an API
//! reply, a list, or JSON Lines of `{id, workflow}`.

mod rewrite;
mod shape;

use super::Workflow;
use crate::diagnostic::Diagnostic;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::ops::Range;

/// The most JSON in one value or line. n8n refuses larger requests by default.
pub const MAX_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_NODES: usize = 5000;

/// One workflow of a file, or what stood in its place.
#[derive(Debug, Clone, Default)]
pub struct Document {
    /// The `id` of an `{id, workflow}` record.
    pub id: Option<Value>,
    /// As much as could be read, or `None` if it is no workflow at all.
    pub workflow: Option<Workflow>,
    /// What is malformed. All are errors.
    pub problems: Vec<Diagnostic>,
    /// Whether `workflow` holds all that was written, with each problem put right.
    pub is_whole: bool,
    /// Where it is in its section, as a JSON pointer.
    pointer: String,
}

/// One JSON value of a file. Sections can be read independently.
#[derive(Debug, Clone)]
pub struct Section<'a> {
    pub text: &'a str,
    /// Where `text` is in the file.
    pub span: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file holds {0} workflows, but one is needed")]
    NotOne(usize),
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Malformed(Vec<Diagnostic>),
}

/// The one, well-formed workflow of a file.
pub fn workflow(text: &str) -> Result<Workflow, ReadError> {
    match <[Document; 1]>::try_from(workflows(text)) {
        Ok([Document { workflow: Some(workflow), problems, .. }]) if problems.is_empty() => {
            Ok(workflow)
        }
        Ok([document]) => Err(ReadError::Malformed(document.problems)),
        Err(documents) => Err(ReadError::NotOne(documents.len())),
    }
}

/// Every workflow of a file, in order. There is always at least one document.
pub fn workflows(text: &str) -> Vec<Document> {
    sections(text).iter().flat_map(Section::documents).collect()
}

/// Cuts a file into its lines if it is JSON Lines, and otherwise into its JSON values.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let by_line = is_json_lines(text);
    let mut sections = Vec::new();
    let (mut at, mut line) = (0, 1);
    loop {
        let rest = skip_padding(&text[at..]);
        if rest.is_empty() && !sections.is_empty() {
            return sections;
        }
        let start = text.len() - rest.len();
        let length = if by_line { rest.find('\n') } else { first_value_length(rest) };
        let own = rest[..length.unwrap_or(rest.len())].trim_end();
        line += text[at..start].matches('\n').count();
        at = start + own.len();
        sections.push(Section { text: own, span: start..at, line });
        line += if by_line { 0 } else { own.matches('\n').count() };
    }
}

/// Skips space, byte-order marks, and the fences that come with text copied from a chat.
fn skip_padding(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
        let Some(fenced) = text.strip_prefix("```") else { return text };
        text = fenced.trim_start_matches(|it: char| it.is_ascii_alphanumeric());
    }
}

/// Any unindented line that is a whole record will do, since the first may be the broken one.
fn is_json_lines(text: &str) -> bool {
    text.lines().any(|line| {
        line.starts_with('{')
            && (line.contains("\"workflow\"") || line.contains("\"nodes\""))
            && serde_json::from_str::<IgnoredAny>(line).is_ok()
    })
}

fn first_value_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let length = values.byte_offset();
    // Anything else that follows is a mistake in this value, such as a brace too many.
    text[length..].trim_start().starts_with(['{', '[', '`']).then_some(length)
}

impl Section<'_> {
    pub fn documents(&self) -> Vec<Document> {
        let mut documents = Vec::new();
        match self.parse() {
            Ok(value) => unwrap_into(&mut documents, value, None, String::new()),
            Err(problem) => documents.push(Document::unreadable(None, *problem)),
        }
        documents
    }

    fn parse(&self) -> Result<Value, Box<Diagnostic>> {
        if self.text.len() > MAX_BYTES {
            let message = format!("the JSON is larger than the limit of {} MB", MAX_BYTES >> 20);
            return Err(Diagnostic::error("too-large", message).into());
        }
        serde_json::from_str(self.text).map_err(|error| {
            let (line, byte) = (error.line().max(1), error.column());
            let text = self.text.lines().nth(line - 1).unwrap_or_default();
            let column = text.char_indices().take_while(|(at, _)| *at < byte).count().max(1);
            let full = error.to_string();
            let cause = match full.split(" at line ").next().unwrap_or_default() {
                _ if self.text.is_empty() => "the file is empty",
                "recursion limit exceeded" => "it nests deeper than the limit of 128 levels",
                cause => cause,
            };
            let line = self.line + line - 1;
            let message = format!("invalid JSON at line {line}, column {column}: {cause}");
            Diagnostic::error("invalid-json", message).into()
        })
    }
}

fn unwrap_into(documents: &mut Vec<Document>, value: Value, id: Option<Value>, pointer: String) {
    match value {
        Value::Array(list) if id.is_none() && list.iter().any(is_record) => {
            for (at, entry) in list.into_iter().enumerate() {
                unwrap_into(documents, entry, None, format!("{pointer}/{at}"));
            }
        }
        Value::Object(mut record) => {
            let wrapper = ["workflow", "data"].into_iter().find(|key| record.contains_key(*key));
            match wrapper {
                Some(key)
                    if !record.contains_key("nodes") || record[key].get("nodes").is_some() =>
                {
                    let id = id.or_else(|| record.swap_remove("id"));
                    unwrap_into(documents, record[key].take(), id, format!("{pointer}/{key}"));
                }
                _ => documents.push(Document { id, pointer, ..shape::document(record) }),
            }
        }
        _ => documents.push(Document::unreadable(id, shape::not_a_workflow())),
    }
}

fn is_record(value: &Value) -> bool {
    ["nodes", "workflow", "data"].iter().any(|key| value.get(key).is_some())
}

impl Document {
    fn unreadable(id: Option<Value>, problem: Diagnostic) -> Self {
        Self { id, problems: vec![problem], ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn sample() -> Value {
        json!({
            "name": "Sample",
            "nodes": [{"name": "A", "type": "x.y", "typeVersion": 1.1, "position": [0, 0.5],
                       "parameters": {}, "novel": [1]}],
            "connections": {"A": {"main": [null, [{"node": "A", "type": "main", "index": 0, "novel": 2}]]}},
            "settings": {},
            "novel": null,
        })
    }

    #[test]
    fn every_form_gives_the_same_workflow_with_nothing_lost() {
        let sample = sample();
        for text in [
            format!("\u{feff}{sample:#}\n").replace('\n', "\r\n"),
            format!("```json\n{sample:#}\n```\n"),
            format!("```jsonl\n{sample}\n```\n"),
            json!([sample]).to_string(),
            json!({"data": [sample], "nextCursor": null}).to_string(),
            json!({"id": 7, "workflow": {"nodes": [], "workflow": sample}}).to_string(),
        ] {
            assert_eq!(json!(workflow(&text).unwrap()), sample, "{text}");
        }
        assert_eq!(workflows(&format!("{sample:#}\n{sample:#}")).len(), 2);
    }

    #[test]
    fn a_broken_line_does_not_stop_the_others() {
        let record = json!({"id": "good", "workflow": sample()});
        let documents =
            workflows(&format!("\n{{\"é\": oops\n\n{record}\n{{\"id\": 3, \"workflow\": 1}}"));
        let message = &documents[0].problems[0].message;
        assert_eq!(message, "invalid JSON at line 2, column 7: expected value");
        assert!(documents[1].problems.is_empty());
        assert_eq!(
            (&documents[2].id, &*documents[2].problems[0].code),
            (&Some(json!(3)), "not-a-workflow")
        );
    }

    #[test]
    fn malformed_parts_are_named_and_the_rest_is_read() {
        let mut broken = sample();
        broken["nodes"][0]["position"].take();
        broken["connections"]["A"]["main"] = json!([{"node": "A", "type": "main", "index": "0"}]);
        let document = workflows(&broken.to_string()).remove(0);
        let paths: Vec<_> = document.problems.iter().flat_map(|it| it.path.as_deref()).collect();
        assert_eq!(paths, ["position", "connections.A.main", "connections.A.main[0][0].index"]);
        assert!(document.is_whole);
        assert_eq!(document.workflow.unwrap().edges().count(), 1);
    }
}
