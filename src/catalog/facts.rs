//! The text that a catalog is kept in: a record a line, as kind, name and JSON between tabs.
//!
//! Finding the lines takes a millisecond, where parsing them all would take a hundred.

use serde::de::DeserializeOwned;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Opens the text. Raise the number when a record changes shape, so that older syncs are refused.
const FORMAT: &str = "flowright-catalog-1";

#[derive(Clone)]
pub enum Facts {
    Embedded(&'static str),
    Synced(Arc<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Record {
    Version,
    Credential,
    Node(Part),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Summary,
    Definitions,
    Outputs,
}

/// The JSON of one record.
#[derive(Clone)]
pub struct Span {
    facts: Facts,
    range: Range<usize>,
}

/// A record that is parsed when it is first read.
#[derive(Clone)]
pub struct Lazy<T> {
    span: Span,
    value: OnceLock<T>,
}

#[derive(Default)]
pub struct Writer {
    lines: String,
}

const RECORDS: [(Record, &str); 5] = [
    (Record::Version, "n8n"),
    (Record::Credential, "credential"),
    (Record::Node(Part::Summary), "node"),
    (Record::Node(Part::Definitions), "definitions"),
    (Record::Node(Part::Outputs), "outputs"),
];

impl Facts {
    /// Records are parsed late, with nobody to tell of a failure, so damage is looked for first.
    pub fn verified(text: String) -> Option<Self> {
        let (first, lines) = text.split_once('\n')?;
        (first == header(lines)).then(|| Self::Synced(Arc::new(text)))
    }

    pub fn records(&self) -> impl Iterator<Item = (Record, &str, Span)> {
        let mut offset = 0;
        self.text().split_inclusive('\n').filter_map(move |line| {
            offset += line.len();
            let (kind, rest) = line.split_once('\t')?;
            let (name, json) = rest.split_once('\t')?;
            let (record, _) = RECORDS.iter().find(|(_, word)| *word == kind)?;
            Some((*record, name, Span { facts: self.clone(), range: offset - json.len()..offset }))
        })
    }

    fn text(&self) -> &str {
        match self {
            Self::Embedded(text) => text,
            Self::Synced(text) => text,
        }
    }
}

impl Span {
    /// The record, or an empty one if the text was not written by [`Writer`].
    pub fn parse<T: DeserializeOwned + Default>(span: Option<&Self>) -> T {
        span.and_then(|span| serde_json::from_str(&span.facts.text()[span.range.clone()]).ok())
            .unwrap_or_default()
    }
}

impl<T: DeserializeOwned + Default> Lazy<T> {
    pub fn new(span: Span) -> Self {
        Self { span, value: OnceLock::new() }
    }

    pub fn get(&self) -> &T {
        self.value.get_or_init(|| Span::parse(Some(&self.span)))
    }
}

impl Writer {
    pub fn add(
        &mut self,
        record: Record,
        name: &str,
        value: &impl serde::Serialize,
    ) -> serde_json::Result<()> {
        let json = serde_json::to_string(value)?;
        for (_, kind) in RECORDS.iter().filter(|(known, _)| *known == record) {
            self.lines.extend([kind, "\t", name, "\t", &json, "\n"]);
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        format!("{}\n{}", header(&self.lines), self.lines)
    }
}

fn header(lines: &str) -> String {
    let mut checksum = flate2::Crc::new();
    checksum.update(lines.as_bytes());
    format!("{FORMAT}\t{:08x}", checksum.sum())
}
