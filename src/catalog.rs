//! Facts about n8n's nodes: their versions, parameters, ports and credentials.

mod credential;
mod definition;
mod display;
mod facts;
pub mod import;
mod node_type;
mod operation;
mod output;
mod ports;
mod resolve;
mod search;
mod variant;

pub use credential::CredentialType;
pub use definition::{
    Choice, CredentialSlot, Definition, Group, Kind, LocatorMode, Property, WITHHELD,
};
pub use display::Display;
pub use node_type::NodeType;
pub use operation::Operation;
pub use output::{Output, Shape};
pub use ports::{MAIN, Port, Ports};
pub use resolve::{Field, NeededCredential, Resolved};
pub use search::Hit;

use facts::{Facts, Lazy, Record};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use variant::Variant;

pub type Parameters = serde_json::Map<String, serde_json::Value>;

pub const BASE_PACKAGE: &str = "n8n-nodes-base";
pub const AI_PACKAGE: &str = "@n8n/n8n-nodes-langchain";

/// The nodes of one n8n. A node's facts are parsed when they are first asked for.
///
/// Cheap to clone.
#[derive(Clone)]
pub struct Catalog {
    n8n_version: Option<String>,
    nodes: Arc<IndexMap<String, NodeType>>,
    credentials: Arc<IndexMap<String, Lazy<CredentialType>>>,
    search_index: Arc<OnceLock<search::Index>>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the synced catalog {}", .0.display())]
    Unreadable(PathBuf, #[source] std::io::Error),
    #[error(
        "the synced catalog {} is damaged or from another version of Flowright: \
         run `flowright catalog sync` again, or `flowright catalog reset`", .0.display()
    )]
    Damaged(PathBuf),
}

impl Catalog {
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<Catalog> = LazyLock::new(|| {
            Catalog::index(&Facts::Embedded(include_str!("../catalog/facts.tsv")))
        });
        &BUILTIN
    }

    /// The catalog that `catalog sync` put in the data folder, or else the built-in one.
    pub fn load(data_dir: &Path) -> Result<Self, LoadError> {
        let path = Self::synced_path(data_dir);
        match std::fs::read_to_string(&path) {
            Ok(text) => Self::from_facts(text).ok_or(LoadError::Damaged(path)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                Ok(Self::builtin().clone())
            }
            Err(error) => Err(LoadError::Unreadable(path, error)),
        }
    }

    pub fn synced_path(data_dir: &Path) -> PathBuf {
        data_dir.join("catalog.tsv")
    }

    /// The catalog in a text that [`import`] wrote, unless it was changed since.
    pub fn from_facts(text: String) -> Option<Self> {
        Facts::verified(text).map(|facts| Self::index(&facts))
    }

    fn index(facts: &Facts) -> Self {
        let (mut n8n_version, mut nodes, mut credentials) =
            (None, IndexMap::new(), IndexMap::new());
        for (record, name, json) in facts.records() {
            match record {
                Record::Version => n8n_version = Some(name.to_owned()),
                Record::Credential => {
                    credentials.insert(name.to_owned(), Lazy::new(json));
                }
                Record::Node(part) => {
                    let node = nodes.entry(name.to_owned());
                    node.or_insert_with(|| NodeType::named(name)).attach(part, json);
                }
            }
        }
        let (nodes, credentials) = (Arc::new(nodes), Arc::new(credentials));
        Self { n8n_version, nodes, credentials, search_index: Arc::default() }
    }

    /// The version of n8n that these facts come from. A synced file does not say.
    pub fn n8n_version(&self) -> Option<&str> {
        self.n8n_version.as_deref()
    }

    /// A node type by its full name, such as `n8n-nodes-base.slack` or `n8n-nodes-base.slackTool`.
    pub fn node(&self, type_name: &str) -> Option<&NodeType> {
        self.nodes.get(type_name).or_else(|| {
            Variant::ALL.into_iter().find_map(|variant| {
                self.nodes.get(type_name.strip_suffix(variant.suffix())?)?.variant(variant)
            })
        })
    }

    /// Every node type, hidden ones and tool variants too.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeType> {
        self.nodes.values().flat_map(NodeType::with_variants)
    }

    /// Whether the catalog has the package of this type, so that a type it lacks does not exist.
    pub fn covers(&self, type_name: &str) -> bool {
        let (package, _) = split_type(type_name);
        self.nodes.keys().any(|name| split_type(name).0 == package)
    }

    /// What a node type can do at its latest version. A hidden type offers nothing.
    pub fn operations(&self, type_name: &str) -> &[Operation] {
        self.node(type_name).map(NodeType::operations).unwrap_or_default()
    }

    /// An operation by its id. A node's bare name, such as `merge`, gives its default operation.
    pub fn operation(&self, id: &str) -> Option<&Operation> {
        let short_name = id.split(['.', '@']).next()?;
        self.nodes
            .values()
            .filter(|node| short_name.starts_with(node.short_name()))
            .flat_map(NodeType::with_variants)
            .filter(|node| node.short_name() == short_name)
            .find_map(|node| {
                let named = node.operations().iter().find(|operation| operation.id == id);
                named.or_else(|| node.default_operation().filter(|default| default.node_id() == id))
            })
    }

    pub fn credential(&self, name: &str) -> Option<&CredentialType> {
        self.credentials.get(name).map(Lazy::get)
    }

    pub fn credential_names(&self) -> impl Iterator<Item = &str> {
        self.credentials.keys().map(String::as_str)
    }

    /// What is known of the items that a node with these parameters yields.
    pub fn output_fields(
        &self,
        type_name: &str,
        version: f64,
        parameters: &Parameters,
    ) -> Option<&Output> {
        let node = self.node(type_name)?;
        // An instance does not list its output schemas, so a catalog synced from one has none.
        let sampled = match node.outputs() {
            [] => Self::builtin().node(type_name).map(NodeType::outputs).unwrap_or_default(),
            outputs => outputs,
        };
        output::find(node, sampled, version, parameters)
    }
}

/// The package and the short name of a node type.
fn split_type(type_name: &str) -> (&str, &str) {
    type_name.rsplit_once('.').unwrap_or(("", type_name))
}

/// For `skip_serializing_if`, which keeps the facts small.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
