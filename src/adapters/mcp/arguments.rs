//! A call's arguments, read so that each mistake names the argument and what it should be.

use super::Failure;
use crate::message::shortened;
use rmcp::model::{JsonObject, Tool};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub struct Arguments {
    given: JsonObject,
    /// The schema of each argument that the tool takes.
    known: &'static Value,
}

impl Arguments {
    pub fn new(tool: &'static Tool, mut given: JsonObject) -> Result<Self, Failure> {
        let known = &tool.input_schema["properties"];
        given.retain(|_, value| !value.is_null());
        let Some(unknown) = given.keys().find(|name| known.get(name).is_none()) else {
            return Ok(Self { given, known });
        };
        let names = known.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let (unknown, names) = (shortened(unknown, 60), names.collect::<Vec<_>>().join(", "));
        Err(format!("{} has no argument `{unknown}`, only: {names}", tool.name).into())
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        self.given.remove(name).map(|value| parse(name, value)).transpose()
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Failure> {
        let missing = format!("the argument `{name}` is required: {}", self.known[name]);
        self.optional(name)?.ok_or(missing.into())
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, Failure> {
        Ok(self.optional(name)?.unwrap_or_default())
    }
}

/// Reads the entries of the list `name`, so that a mistake names its entry.
pub fn entries<T: DeserializeOwned>(name: &str, list: Vec<Value>) -> Result<Vec<T>, Failure> {
    list.into_iter().enumerate().map(|(at, entry)| parse(&format!("{name}[{at}]"), entry)).collect()
}

fn parse<T: DeserializeOwned>(name: &str, value: Value) -> Result<T, Failure> {
    serde_json::from_value(value).map_err(|error| {
        format!("`{name}` is wrong: {}", crate::redact::excerpt(&error.to_string())).into()
    })
}
