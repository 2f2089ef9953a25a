//! Keys that n8n ignores: unknown, misplaced or hidden.

use super::{Level, Path, Walk, is_blank};
use crate::catalog::{Kind, Property};
use crate::workflow::check::{nodes, spelling};
use serde_json::Value;

impl Walk<'_> {
    pub(super) fn unknown_key(&mut self, level: &Level<'_>, value: &Value, path: &Path<'_>) {
        let key = path.name();
        let shown = level.values.fields().iter().map(|field| field.property);
        let shown: Vec<_> = shown.filter(|property| property.kind != Kind::Notice).collect();
        let names: Vec<_> = shown.iter().map(|property| property.name.as_str()).collect();
        let home = self.home_of(key, &shown).filter(|_| !is_blank(value));
        match home.filter(|_| spelling::restyled(key, &names).is_none()) {
            Some(home) => {
                let message = format!("{key:?} is ignored here; it belongs {home}");
                self.error(path, "misplaced-parameter", message);
            }
            None => self.stray_key(value, path, &names),
        }
    }

    /// Reports a key that is none of the `known` ones.
    pub(super) fn stray_key(&mut self, value: &Value, path: &Path<'_>, known: &[&str]) {
        let key = path.name();
        let is_slip = spelling::meant(key, known.iter().copied()).is_some();
        let is_comment = key.starts_with(['_', '/']) || matches!(key, "comment" | "notes");
        if (is_blank(value) || is_comment) && !is_slip {
            return;
        }
        let message =
            format!("{} has no parameter {key:?} here, and ignores it", self.step.label());
        // What n8n has dropped are switches, and settings that it moved into the credential.
        let is_leftover =
            self.is_antique() && !is_slip && (value.is_boolean() || self.is_in_credential(key));
        self.error(path, "unknown-parameter", message)
            .only_if(!is_leftover)
            .key_choices(key, known.iter().copied());
    }

    /// Reports each key of an object that is none of the `known` ones.
    pub(super) fn stray_keys(&mut self, object: &Value, path: &Path<'_>, known: &[&str]) {
        for (key, value) in object.as_object().into_iter().flatten() {
            if !known.contains(&key.as_str()) {
                self.stray_key(value, &path.key(key), known);
            }
        }
    }

    /// Where else the key would mean something.
    fn home_of(&self, key: &str, siblings: &[&Property]) -> Option<String> {
        let holds = |properties: &[Property]| properties.iter().any(|it| it.name == key);
        let inside = siblings.iter().find_map(|sibling| {
            let group = sibling.groups.iter().find(|group| holds(&group.properties));
            let in_group = group.map(|group| format!("inside {}.{}", sibling.name, group.name));
            let is_parent = holds(&sibling.children) || sibling.group(key).is_some();
            is_parent.then(|| format!("inside {}", sibling.name)).or(in_group)
        });
        let at_top = || self.step.values.as_ref()?.field(key).map(|_| "at the top of parameters");
        let on_node = || nodes::is_node_setting(key).then_some("on the node, beside parameters");
        inside.or_else(|| at_top().or_else(on_node).map(str::to_owned))
    }

    pub(super) fn hidden_key(&mut self, level: &Level<'_>, value: &Value, path: &Path<'_>) {
        let key = path.name();
        let namesakes = level.declared.iter().filter(|property| property.name == key);
        if is_blank(value)
            || namesakes.clone().any(|it| it.default == *value || it.kind == Kind::Notice)
        {
            return;
        }
        let (definition, version) = (level.values.definition(), level.values.version());
        let possible = namesakes.filter(|it| it.display.is_possible(definition, version));
        let message = match possible.map(|it| unmet(level, it)).min_by_key(Vec::len) {
            Some(needs) if needs.is_empty() => format!("{key:?} is ignored as the node is set"),
            Some(needs) => format!("{key:?} is ignored unless {}", needs.join(" and ")),
            None => format!("{key:?} belongs to another version; {} ignores it", self.step.label()),
        };
        // Optional extras come and go as n8n changes, and the node works without them.
        let is_leftover = level.is_optional || self.is_antique();
        self.error(path, "hidden-parameter", message).only_if(!is_leftover);
    }

    fn is_in_credential(&self, key: &str) -> bool {
        let slots = self.step.values.iter().flat_map(|values| &values.definition().credentials);
        let mut types = slots.filter_map(|slot| self.catalog.credential(&slot.name));
        types.any(|credential| credential.properties.iter().any(|property| property.name == key))
    }

    /// Whether this is a service's node that was saved before nodes had ids. n8n has since changed
    /// such nodes without a new version, so what they carry may once have been right.
    fn is_antique(&self) -> bool {
        let node = self.step.node;
        node.version() == 1.0
            && !node.rest.contains_key("id")
            && node.rest.contains_key("credentials")
            && self.step.kind() != "httpRequest"
    }
}

/// The conditions for showing a property that do not hold, in words.
fn unmet(level: &Level<'_>, property: &Property) -> Vec<String> {
    let shown = property.display.show.iter().map(|condition| (condition, true));
    let hidden = property.display.hide.iter().map(|condition| (condition, false));
    let describe = |((key, tests), is_wanted): ((&String, &Vec<Value>), bool)| {
        let mut alone = crate::catalog::Display::default();
        let side = if is_wanted { &mut alone.show } else { &mut alone.hide };
        side.insert(key.clone(), tests.clone());
        let values: Vec<_> =
            tests.iter().filter(|it| !it.is_object()).map(Value::to_string).collect();
        let verb = if is_wanted { "is" } else { "is not" };
        (!level.values.shows(&alone) && !values.is_empty())
            .then(|| format!("{} {verb} {}", key.trim_start_matches('/'), values.join(" or ")))
    };
    shown.chain(hidden).filter_map(describe).collect()
}
