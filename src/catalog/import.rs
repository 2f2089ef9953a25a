//! Turns n8n's own descriptions of its nodes into a catalog's facts.

mod definition;
mod operations;
mod package;
mod schemas;

use super::facts::{Part, Record, Writer};
use super::node_type::Summary;
use super::output::Rule;
use super::variant::Variant;
use super::{
    AI_PACKAGE, BASE_PACKAGE, Catalog, CredentialType, Definition, Port, Ports, resolve, split_type,
};
use definition::{list, text};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// In n8n's packages, but loaded only if the admin takes them off `NODES_EXCLUDE`.
const EXCLUDED_BY_DEFAULT: [&str; 2] = ["executeCommand", "localFileTrigger"];

/// Meant for n8n's own tests and features, though not marked as hidden.
const INTERNAL: [&str; 3] = ["e2eTest", "e2eTestPollingTrigger", "dynamicCredentialCheck"];

/// Gathers descriptions from packages or from an instance's lists, then writes the facts.
#[derive(Default)]
pub struct Import {
    /// A type has a description for each group of its versions.
    nodes: BTreeMap<String, Vec<Value>>,
    credentials: BTreeMap<String, Value>,
    outputs: HashMap<String, Vec<Rule>>,
    /// An instance lists exactly what it has. Packages leave tool variants and exclusions to n8n.
    from_packages: bool,
}

/// Whether n8n's descriptions, prompts and sample code are kept. They are not ours to ship.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prose {
    Kept,
    Omitted,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it is not a JSON list of n8n's descriptions")]
    Json(#[from] serde_json::Error),
    #[error("the package cannot be unpacked")]
    Archive(#[from] std::io::Error),
    #[error(
        "entry {0} is not the description of a node: it needs a name, a version and properties"
    )]
    NotANode(usize),
    #[error("`{0}` does not name its package, as the types in an instance's nodes.json do")]
    NoPackage(String),
    #[error("it describes no nodes")]
    Empty,
}

impl Import {
    /// Adds a `nodes.json` of an instance, or what `n8n export:nodes` writes.
    pub fn add_nodes(&mut self, json: &str) -> Result<(), ImportError> {
        self.add_descriptions(json, "")
    }

    /// Adds a `credentials.json`.
    pub fn add_credentials(&mut self, json: &str) -> Result<(), ImportError> {
        for description in serde_json::from_str::<Vec<Value>>(json)? {
            if let Some(name) = name_of(&description) {
                self.credentials.insert(name.to_owned(), description);
            }
        }
        Ok(())
    }

    fn add_descriptions(&mut self, json: &str, prefix: &str) -> Result<(), ImportError> {
        let descriptions: Vec<Value> = serde_json::from_str(json)?;
        if descriptions.is_empty() {
            return Err(ImportError::Empty);
        }
        for (index, description) in descriptions.into_iter().enumerate() {
            let whole = description["properties"].is_array()
                && !definition::versions(&description).is_empty();
            let name = name_of(&description).filter(|_| whole);
            let name = format!("{prefix}{}", name.ok_or(ImportError::NotANode(index + 1))?);
            if !name.contains('.') {
                return Err(ImportError::NoPackage(name));
            }
            self.nodes.entry(name).or_default().push(description);
        }
        Ok(())
    }

    /// The text for [`Catalog::from_facts`]. The same descriptions always give the same text.
    pub fn finish(self, n8n_version: Option<&str>, prose: Prose) -> Result<String, ImportError> {
        let mut facts = Writer::default();
        if let Some(version) = n8n_version {
            facts.add(Record::Version, version, &())?;
        }
        let mut taken_ids = Vec::new();
        let (own, community): (Vec<_>, Vec<_>) = (self.nodes.iter())
            .filter(|(name, _)| !self.is_variant(name))
            .partition(|(name, _)| matches!(split_type(name).0, BASE_PACKAGE | AI_PACKAGE));
        for (name, descriptions) in own.into_iter().chain(community) {
            let definitions = self.definitions(name, prose);
            let mut summary = self.summary(name, descriptions, &definitions, prose);
            let latest = definitions.iter().find(|it| it.versions.contains(&summary.latest));
            if let Some(latest) = latest.filter(|latest| !latest.hidden) {
                let (package, short_name) = split_type(name);
                let id = match taken_ids.contains(&short_name) {
                    true => format!("{short_name}@{}", package.replace('.', "-")),
                    false => short_name.to_owned(),
                };
                taken_ids.push(short_name);
                (summary.operations, summary.default_operation) =
                    operations::list(&id, latest, summary.latest);
            }
            facts.add(Record::Node(Part::Summary), name, &summary)?;
            facts.add(Record::Node(Part::Definitions), name, &definitions)?;
            let outputs = schemas::applicable(self.outputs.get(name), &definitions);
            if !outputs.is_empty() {
                facts.add(Record::Node(Part::Outputs), name, &outputs)?;
            }
        }
        for credential in self.credential_types(prose) {
            facts.add(Record::Credential, &credential.name, &credential)?;
        }
        Ok(facts.finish())
    }

    fn is_variant(&self, name: &str) -> bool {
        !self.from_packages
            && Variant::ALL.into_iter().any(|variant| {
                let plain = name.strip_suffix(variant.suffix()).unwrap_or_default();
                self.definitions(plain, Prose::Omitted).iter().any(|it| variant.applies_to(it))
            })
    }

    fn definitions(&self, name: &str, prose: Prose) -> Vec<Definition> {
        let read = |description| {
            let mut definition = definition::read(description, prose);
            name.clone_into(&mut definition.type_name);
            definition.hidden |= is_one_of(name, &INTERNAL);
            resolve::prepare(&mut definition);
            definition
        };
        let mut definitions: Vec<_> =
            self.nodes.get(name).into_iter().flatten().map(read).collect();
        definitions.sort_by(|a, b| a.versions[0].total_cmp(&b.versions[0]));
        definitions
    }

    fn summary(
        &self,
        name: &str,
        descriptions: &[Value],
        definitions: &[Definition],
        prose: Prose,
    ) -> Summary {
        let versions = || definitions.iter().flat_map(|it| it.versions.iter().copied());
        let latest = (descriptions.iter().filter_map(|it| it["defaultVersion"].as_f64()))
            .filter(|default| versions().any(|version| version == *default))
            .reduce(f64::max)
            .unwrap_or_else(|| versions().fold(0.0, f64::max));
        let current = definitions.iter().find(|it| it.versions.contains(&latest));
        let current = current.unwrap_or(&definitions[0]);
        let exists = |variant: &Variant| {
            let listed = self.nodes.contains_key(&format!("{name}{}", variant.suffix()));
            // In a package, a type of that name is a node in its own right.
            listed != self.from_packages && definitions.iter().any(|it| variant.applies_to(it))
        };
        Summary {
            display_name: current.display_name.clone(),
            description: prose.filter(&descriptions[0]["description"]),
            latest,
            trigger: current.trigger,
            sub_node: matches!(&current.outputs,
                Ports::Fixed(ports) if !ports.is_empty() && !ports.iter().any(Port::is_main)),
            excluded: self.from_packages && is_one_of(name, &EXCLUDED_BY_DEFAULT),
            variants: Variant::ALL.into_iter().filter(exists).collect(),
            ..Summary::default()
        }
    }

    /// A list of nodes alone says nothing of credentials, so then the built-in types stand.
    fn credential_types(&self, prose: Prose) -> Vec<CredentialType> {
        if self.credentials.is_empty() {
            let builtin = Catalog::builtin();
            return builtin.credentials.values().map(|it| it.get().clone()).collect();
        }
        let read = |(name, description): (&String, &Value)| CredentialType {
            name: name.clone(),
            display_name: text(&description["displayName"]),
            extends: self.ancestors(name),
            generic: description["genericAuth"] == true,
            authenticates: !description["authenticate"].is_null(),
            properties: definition::properties(&description["properties"], prose),
        };
        self.credentials.iter().map(read).collect()
    }

    fn ancestors(&self, name: &str) -> Vec<String> {
        let mut line = vec![name.to_owned()];
        let mut next = 0;
        while let Some(name) = line.get(next) {
            let parents = self.credentials.get(name).map(|it| list(&it["extends"]));
            for parent in parents.unwrap_or_default().iter().map(text) {
                if !line.contains(&parent) {
                    line.push(parent);
                }
            }
            next += 1;
        }
        line.split_off(1)
    }
}

impl Prose {
    fn filter(self, value: &Value) -> String {
        match self {
            Self::Kept => text(value),
            Self::Omitted => String::new(),
        }
    }
}

/// A name with white space in it would break its line of the facts.
fn name_of(description: &Value) -> Option<&str> {
    description["name"].as_str().filter(|it| !it.is_empty() && !it.contains(char::is_whitespace))
}

fn is_one_of(type_name: &str, base_nodes: &[&str]) -> bool {
    matches!(split_type(type_name), (BASE_PACKAGE, name) if base_nodes.contains(&name))
}
