//! One type of node, in all its versions.

use super::facts::{Part, Span};
use super::output::Rule;
use super::variant::Variant;
use super::{Definition, Operation, is_default, resolve, split_type};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

#[derive(Clone, Default)]
pub struct NodeType {
    name: String,
    /// Set when this type is made from the records of another.
    variant: Option<Variant>,
    records: Records,
    summary: OnceLock<Summary>,
    definitions: OnceLock<Vec<Definition>>,
    outputs: OnceLock<Vec<Rule>>,
    variants: [OnceLock<Box<NodeType>>; Variant::ALL.len()],
}

#[derive(Clone, Default)]
struct Records {
    summary: Option<Span>,
    definitions: Option<Span>,
    outputs: Option<Span>,
}

/// What listing and searching need, apart from the definitions, which are twenty times the size.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    pub display_name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    pub latest: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub trigger: bool,
    /// Whether it only attaches to an AI node, as a model or a memory does.
    #[serde(skip_serializing_if = "is_default")]
    pub sub_node: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub excluded: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    #[serde(skip_serializing_if = "is_default")]
    pub default_operation: usize,
    pub operations: Vec<Operation>,
}

impl NodeType {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(super) fn attach(&mut self, part: Part, json: Span) {
        *match part {
            Part::Summary => &mut self.records.summary,
            Part::Definitions => &mut self.records.definitions,
            Part::Outputs => &mut self.records.outputs,
        } = Some(json);
    }

    /// The full name, with its package.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn short_name(&self) -> &str {
        split_type(&self.name).1
    }

    /// The full name of the node that a tool variant is made from; otherwise its own.
    pub fn plain_name(&self) -> &str {
        let suffix = self.variant.map(Variant::suffix).unwrap_or_default();
        self.name.trim_suffix(suffix)
    }

    pub fn display_name(&self) -> &str {
        &self.summary().display_name
    }

    pub fn is_trigger(&self) -> bool {
        self.summary().trigger
    }

    /// Whether it is in n8n's packages, but n8n does not load it unless its admin says so.
    pub fn is_excluded_by_default(&self) -> bool {
        self.summary().excluded
    }

    /// The definition of exactly this version.
    pub fn at(&self, version: f64) -> Option<&Definition> {
        self.definitions().iter().find(|definition| definition.versions.contains(&version))
    }

    /// The definition that n8n runs for this version: a type that has only one takes any number.
    pub fn running(&self, version: f64) -> Option<&Definition> {
        match self.definitions() {
            [only] => Some(only),
            _ => self.at(version),
        }
    }

    /// The version that n8n gives a new node. A higher one may exist, still on trial.
    pub fn latest(&self) -> (f64, &Definition) {
        let version = self.summary().latest;
        (version, self.at(version).unwrap_or(&self.definitions()[0]))
    }

    /// Lowest first.
    pub fn versions(&self) -> impl Iterator<Item = f64> {
        self.definitions().iter().flat_map(|definition| definition.versions.iter().copied())
    }

    /// Never empty.
    pub fn definitions(&self) -> &[Definition] {
        self.definitions.get_or_init(|| {
            let mut definitions: Vec<Definition> = Span::parse(self.records.definitions.as_ref());
            if let Some(variant) = self.variant {
                definitions = variant.definitions(definitions);
            }
            if definitions.is_empty() {
                definitions.push(Definition::default());
            }
            for definition in &mut definitions {
                definition.type_name.clone_from(&self.name);
                resolve::prepare(definition);
            }
            definitions
        })
    }

    pub fn operations(&self) -> &[Operation] {
        &self.summary().operations
    }

    /// What a new node does before anything is chosen.
    pub fn default_operation(&self) -> Option<&Operation> {
        self.operations().get(self.summary().default_operation)
    }

    pub(super) fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| {
            let mut summary: Summary = Span::parse(self.records.summary.as_ref());
            if let Some(variant) = self.variant {
                variant.adapt_summary(&mut summary);
            }
            for operation in &mut summary.operations {
                operation.type_name.clone_from(&self.name);
                operation.version = summary.latest;
            }
            summary
        })
    }

    pub(super) fn outputs(&self) -> &[Rule] {
        self.outputs.get_or_init(|| Span::parse(self.records.outputs.as_ref()))
    }

    pub(super) fn variant(&self, variant: Variant) -> Option<&Self> {
        self.summary().variants.contains(&variant).then(|| {
            &**self.variants[variant as usize].get_or_init(|| {
                Box::new(Self {
                    name: format!("{}{}", self.name, variant.suffix()),
                    variant: Some(variant),
                    records: self.records.clone(),
                    ..Self::default()
                })
            })
        })
    }

    pub(super) fn with_variants(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(Variant::ALL.into_iter().filter_map(|v| self.variant(v)))
    }
}

impl std::fmt::Debug for NodeType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
