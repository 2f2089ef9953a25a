//! What n8n declares about a version of a node.

use super::resolve::Role;
use super::{Display, Ports, is_default};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::OnceLock;

/// Stands for a default that is a prompt or sample code of n8n's, which the built-in catalog omits.
pub const WITHHELD: &str = "…";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    #[serde(skip)]
    pub type_name: String,
    pub versions: Vec<f64>,
    pub display_name: String,
    /// No longer offered for new workflows, though it still runs.
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub trigger: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub polling: bool,
    /// Whether n8n serves a URL for it, in which case the node wants a `webhookId`.
    #[serde(skip_serializing_if = "is_default")]
    pub webhooks: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub usable_as_tool: bool,
    /// How many of these a workflow may hold.
    #[serde(skip_serializing_if = "is_default")]
    pub max_nodes: Option<usize>,
    /// Named switches, each with the tests on the version that turn it on.
    #[serde(skip_serializing_if = "is_default")]
    pub features: IndexMap<String, Vec<Value>>,
    pub inputs: Ports,
    pub outputs: Ports,
    #[serde(skip_serializing_if = "is_default")]
    pub credentials: Vec<CredentialSlot>,
    /// A name can come many times, under different display conditions.
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Property {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub display_name: String,
    /// Empty in the built-in catalog.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Kind,
    pub default: Value,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub display: Display,
    /// The values of `Options` and `MultiOptions`.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Vec<Choice>,
    /// The keys of a `Collection`.
    #[serde(skip_serializing_if = "is_default")]
    pub children: Vec<Property>,
    /// The keys of a `FixedCollection`.
    #[serde(skip_serializing_if = "is_default")]
    pub groups: Vec<Group>,
    /// The ways to fill a `ResourceLocator`.
    #[serde(skip_serializing_if = "is_default")]
    pub modes: Vec<LocatorMode>,
    /// The value is a list; for a `FixedCollection`, each group's value is.
    #[serde(skip_serializing_if = "is_default")]
    pub multiple: bool,
    /// The choices come from the service, or are only suggestions, so any value may be right.
    #[serde(skip_serializing_if = "is_default")]
    pub loads_options: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max: Option<f64>,
    /// Bounds on the entries of a `FixedCollection`.
    #[serde(skip_serializing_if = "is_default")]
    pub min_entries: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_entries: Option<usize>,
    /// n8n drops a leading `=` and takes the rest as plain text.
    #[serde(skip_serializing_if = "is_default")]
    pub no_expression: bool,
    /// The value is a secret.
    #[serde(skip_serializing_if = "is_default")]
    pub password: bool,
    /// The value names fields of the item, rather than holding data.
    #[serde(skip_serializing_if = "is_default")]
    pub names_fields: bool,
    /// The type that n8n holds the value to, such as `number`, `url` or `array`.
    #[serde(skip_serializing_if = "is_default")]
    pub validate_type: Option<String>,
    /// `jsEditor`, `codeNodeEditor`, `sqlEditor`, `htmlEditor` or `cssEditor`.
    #[serde(skip_serializing_if = "is_default")]
    pub editor: Option<String>,
    /// The language of a `codeNodeEditor`: `javaScript` or `python`.
    #[serde(skip_serializing_if = "is_default")]
    pub language: Option<String>,
    /// What a `ResourceMapper` does with its row: `add`, `update`, `upsert` or `map`.
    #[serde(skip_serializing_if = "is_default")]
    pub mapper_mode: Option<String>,
    /// Which credential types a `CredentialsSelect` takes; see [`super::CredentialType::fits`].
    #[serde(skip_serializing_if = "is_default")]
    pub credential_types: Vec<String>,
    #[serde(skip)]
    pub(super) role: Role,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    #[default]
    String,
    Number,
    Boolean,
    Options,
    MultiOptions,
    Json,
    DateTime,
    Color,
    /// An object that holds any of its children.
    Collection,
    /// An object of named groups, each an entry or a list of entries.
    FixedCollection,
    ResourceLocator,
    ResourceMapper,
    /// Conditions, as in If.
    Filter,
    /// Assignments, as in Set.
    AssignmentCollection,
    /// A locator of a workflow or an agent, with no declared modes.
    #[serde(alias = "agentSelector")]
    WorkflowSelector,
    /// The name of a credential type.
    CredentialsSelect,
    /// A real parameter that the editor does not show.
    Hidden,
    /// Furniture of the editor, which holds no value.
    #[serde(alias = "callout", alias = "button", alias = "curlImport", alias = "credentials")]
    Notice,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub value: Value,
    pub name: String,
    /// The label of an operation, such as "Send a message".
    #[serde(skip_serializing_if = "is_default")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub display: Option<Box<Display>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    pub name: String,
    pub display_name: String,
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LocatorMode {
    /// Such as `list`, `id`, `url` or `name`.
    pub name: String,
    /// JavaScript patterns, each of which the value must match between `^` and `$`.
    #[serde(skip_serializing_if = "is_default")]
    pub patterns: Vec<String>,
    /// A JavaScript pattern whose first group takes the id from the value.
    #[serde(skip_serializing_if = "is_default")]
    pub extract: Option<String>,
    #[serde(skip)]
    pub(super) compiled: OnceLock<Vec<regress::Regex>>,
}

/// A type of credential that a node takes while `display` holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CredentialSlot {
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub display: Display,
}

impl Definition {
    /// Every top-level property of this name, shown or not.
    pub fn properties_named(&self, name: &str) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(move |property| property.name == name)
    }
}

impl Property {
    pub fn choice(&self, value: &Value) -> Option<&Choice> {
        self.choices.iter().find(|choice| super::display::same(&choice.value, value))
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.name == name)
    }

    pub fn mode(&self, name: &str) -> Option<&LocatorMode> {
        self.modes.iter().find(|mode| mode.name == name)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.kind, Kind::Collection | Kind::FixedCollection)
    }
}

impl LocatorMode {
    /// Whether n8n takes this value. A pattern that does not compile refuses nothing.
    pub fn accepts(&self, value: &str) -> bool {
        let compile = |pattern| regress::Regex::new(&format!("^{pattern}$")).ok();
        let compiled =
            self.compiled.get_or_init(|| self.patterns.iter().filter_map(compile).collect());
        compiled.iter().all(|regex| regex.find(value).is_some())
    }
}

impl PartialEq for LocatorMode {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.patterns == other.patterns && self.extract == other.extract
    }
}
