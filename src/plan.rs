//! What a model writes in place of n8n's JSON: a flat list of steps, or edits to a workflow.
//!
//! `docs/plans.md` describes the language.

mod normalize;
mod patterns;

pub use normalize::normalize;
pub use patterns::Pattern;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// Where `chat.send` posts until a deploy swaps in the address of the owner's chat.
pub const DELIVERY_PLACEHOLDER: &str = "flowright://this-chat";

/// Far more than a request describes, and few enough to preview.
pub const MAX_STEPS: usize = 100;

pub type Args = Map<String, Value>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub steps: Vec<Step>,
    #[serde(flatten)]
    pub remarks: Remarks,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A building block such as `if`, or an operation of the catalog such as `slack.message.post`.
    pub op: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub args: Args,
    /// `Step` or `Step.output`. When empty, the step before.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

/// What a model has to say beside its steps or edits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Remarks {
    /// Questions about facts that only the user knows.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub ask: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub assume: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub suggest: Vec<String>,
    /// Why n8n cannot do what was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cannot: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    #[serde(default)]
    pub edits: Vec<Edit>,
    #[serde(flatten)]
    pub remarks: Remarks,
}

/// One change to a workflow. Whatever it does not name stays as it was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "lowercase", deny_unknown_fields)]
pub enum Edit {
    /// Changes some of a step's arguments. `null` takes one away.
    Set { step: String, args: Args },
    /// Adds a step. What followed its `after` follows the new step only if `before` names it.
    Add {
        #[serde(default)]
        name: String,
        op: String,
        #[serde(default)]
        args: Args,
        #[serde(default, deserialize_with = "one_or_many")]
        after: Vec<String>,
        #[serde(default, deserialize_with = "one_or_many")]
        before: Vec<String>,
    },
    /// Puts another operation in a step's place, keeping its name and connections.
    Replace {
        step: String,
        op: String,
        #[serde(default)]
        args: Args,
    },
    /// Takes a step out, and joins what came before it to what came after.
    Remove { step: String },
    /// Makes a step follow other steps.
    Move {
        step: String,
        #[serde(deserialize_with = "one_or_many")]
        after: Vec<String>,
    },
    /// Renames a step, or the workflow when there is no `step`.
    Rename {
        #[serde(default)]
        step: Option<String>,
        to: String,
    },
}

impl Plan {
    pub(crate) fn has_error_branch(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.after).any(|it| it.ends_with(".error"))
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a string or a list of strings")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    let mut texts = match Option::deserialize(deserializer)? {
        None => Vec::new(),
        Some(Texts::One(text)) => vec![text],
        Some(Texts::Many(texts)) => texts,
    };
    texts.retain(|text| !text.trim().is_empty());
    Ok(texts)
}

impl Step {
    /// An argument that is a text, or else nothing.
    pub(crate) fn argument(&self, name: &str) -> String {
        self.args.get(name).and_then(serde_json::Value::as_str).unwrap_or_default().to_owned()
    }
}
