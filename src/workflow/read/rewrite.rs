//! Writes changed workflows back into the JSON that they came from.

use super::{Document, Section};
use serde_json::{Value, json};

impl Section<'_> {
    /// This section with the workflows of `documents` in place of those that were read, keeping its
    /// wrappers and the order of its keys.
    pub fn rewritten<'a>(&self, documents: impl IntoIterator<Item = &'a Document>) -> String {
        let Ok(mut whole) = self.parse() else { return self.text.to_owned() };
        for Document { workflow, pointer, .. } in documents {
            if let (Some(workflow), Some(old)) = (workflow, whole.pointer_mut(pointer)) {
                *old = in_order_of(old, json!(workflow));
            }
        }
        match self.text {
            text if text.contains("\r\n") => format!("{whole:#}").replace('\n', "\r\n"),
            text if text.contains('\n') => format!("{whole:#}"),
            _ => whole.to_string(),
        }
    }
}

fn in_order_of(old: &Value, new: Value) -> Value {
    match (old, new) {
        (Value::Object(old), Value::Object(mut new)) => {
            let kept = old.iter().filter_map(|(key, value)| {
                Some((key.clone(), in_order_of(value, new.shift_remove(key)?)))
            });
            let mut ordered: serde_json::Map<_, _> = kept.collect();
            // The model writes these even where the file left them out.
            let is_filler = |key: &str, value: &Value| {
                matches!(key, "name" | "settings" | "connections" | "parameters")
                    && (value == "" || *value == json!({}))
            };
            ordered.extend(new.into_iter().filter(|(key, value)| !is_filler(key, value)));
            ordered.into()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).map(|(old, new)| in_order_of(old, new)).collect()
        }
        (_, new) => new,
    }
}
