//! Resource locators: `{"__rl": true, "mode": "id", "value": …}`.

use super::{Path, Walk, is_blank, literal};
use crate::catalog::{BASE_PACKAGE, LocatorMode, Property};
use crate::workflow::check::findings::excerpt;
use serde_json::Value;

const KEYS: &[&str] = &["__rl", "mode", "value", "cachedResultName", "cachedResultUrl", "__regex"];
/// The modes of a selector of workflows, which declares none.
const SELECTOR_MODES: &[&str] = &["list", "id"];
/// The nodes whose second version also dates from before locators.
const TOOK_TEXT_AT_2: &[&str] = &["notion", "googleDrive", "todoist"];

impl Walk<'_> {
    pub(super) fn locator(&mut self, property: &Property, value: &Value, path: &Path<'_>) {
        let implied = if property.modes.is_empty() { SELECTOR_MODES } else { &[] };
        let modes =
            || property.modes.iter().map(|mode| mode.name.as_str()).chain(implied.iter().copied());
        if is_blank(value) || *value == property.default {
            return;
        }
        if !value.is_object() {
            let mode = modes().find(|mode| *mode != "list").unwrap_or("id");
            let shape =
                format!("an object like {{\"__rl\": true, \"mode\": {mode:?}, \"value\": …}}");
            // Many first versions took plain text before they had locators, and still do.
            let node = self.step.node;
            let took_text = (node.version() == 1.0
                || node.version() == 2.0 && TOOK_TEXT_AT_2.contains(&self.step.kind()))
                && node.type_name.starts_with(BASE_PACKAGE)
                && !self.step.is_sub_node()
                && !value.is_array()
                && node.parameters.values().all(|other| other.get("__rl").is_none());
            self.wrong_type(path, &shape, value).only_if(!took_text);
            return;
        }
        self.stray_keys(value, path, KEYS);
        let (name, target) = (value["mode"].as_str().unwrap_or_default(), &value["value"]);
        let mode = property.mode(name);
        if !modes().any(|known| known == name) {
            let message = match name {
                "" => format!("{} needs a mode", property.name),
                _ => format!("{name:?} is not a mode of {}", property.name),
            };
            self.error(&path.key("mode"), "invalid-locator", message).value_choices(name, modes());
        }
        if value["__rl"] != true {
            let message = format!("{} lacks \"__rl\": true, which marks a locator", property.name);
            self.error(&path.key("__rl"), "invalid-locator", message)
                .only_if(value["value"] != property.default["value"])
                .repair(Some(true));
        }
        let path = path.key("value");
        if target.is_object() || target.is_array() || target.is_boolean() {
            self.wrong_type(&path, "text or a number", target);
        } else if let Some((mode, text)) = mode.zip(literal(target))
            && target == text
            && !mode.accepts(text)
        {
            let message =
                format!("{:?} is not a valid {name} for {}", excerpt(text), property.name);
            let finding = self.error(&path, "invalid-locator", message);
            let has_rules = |it: &&LocatorMode| !it.patterns.is_empty();
            if let Some(other) = property.modes.iter().filter(has_rules).find(|it| it.accepts(text))
            {
                finding.append(&format!("; it would fit the mode {:?}", other.name));
            }
        }
    }
}
