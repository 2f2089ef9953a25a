//! The texts inside a node's nested parameters.

use serde_json::Value;

pub fn strings(value: &Value) -> Box<dyn Iterator<Item = &str> + '_> {
    match value {
        Value::String(text) => Box::new([text.as_str()].into_iter()),
        Value::Array(items) => Box::new(items.iter().flat_map(strings)),
        Value::Object(fields) => Box::new(fields.values().flat_map(strings)),
        _ => Box::new(std::iter::empty()),
    }
}

pub fn strings_mut(value: &mut Value) -> Box<dyn Iterator<Item = &mut String> + '_> {
    match value {
        Value::String(text) => Box::new([text].into_iter()),
        Value::Array(items) => Box::new(items.iter_mut().flat_map(strings_mut)),
        Value::Object(fields) => Box::new(fields.values_mut().flat_map(strings_mut)),
        _ => Box::new(std::iter::empty()),
    }
}
