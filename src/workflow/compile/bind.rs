//! Puts flat arguments into a node's nested parameters, and sets the switches that show them.

use super::blocks::{list_of, text_of};
use super::scope::Scope;
use super::slots::{Hop, Job, Slot};
use crate::catalog::{Kind, Parameters, Property};
use crate::diagnostic::{Diagnostic, nearest};
use crate::plan::Args;
use serde_json::{Map, Value, json};

/// Switches depend on switches, but never this deeply.
const MAX_SWITCH_DEPTH: usize = 6;

pub struct Binder<'a> {
    pub job: Job<'a>,
    pub scope: &'a Scope,
    /// Parameters whose text is HTML.
    pub html: &'a [&'a str],
}

impl<'a> Binder<'a> {
    /// Binds every argument that it can, and reports the others.
    pub fn bind(
        &self,
        properties: &'a [Property],
        values: &mut Parameters,
        args: Args,
    ) -> Vec<Diagnostic> {
        let slots = self.job.slots(properties);
        let mut args = flattened(&slots, args);
        // Switches first, since they decide which of several namesakes the others go to.
        args.sort_by_cached_key(|(name, _)| {
            let slot = self.choose(&slots, name, values);
            !slot
                .is_some_and(|slot| matches!(slot.own.property.kind, Kind::Boolean | Kind::Options))
        });
        let mut problems = Vec::new();
        for (name, value) in args {
            let bound = match self.choose(&slots, &name, values) {
                Some(slot) => self.write(slot, value, values),
                None => Err(unknown(&name, &slots)),
            };
            problems.extend(bound.err().map(|problem| problem.at(format!("args.{name}"))));
        }
        problems
    }

    fn choose<'s>(
        &self,
        slots: &'s [Slot<'a>],
        name: &str,
        values: &Parameters,
    ) -> Option<&'s Slot<'a>> {
        let rank = |slot: &'s Slot<'a>| {
            let fit = slot.fit(name)?;
            let mut level = Some(values);
            let (mut contradicted, mut unmet) = (false, 0);
            for hop in slot.within.iter().chain([&slot.own]) {
                for need in self.job.needs(*hop, level) {
                    contradicted |= level.is_some_and(|values| values.contains_key(need.key));
                    unmet += 1;
                }
                level = level.and_then(|values| inside(values, *hop));
            }
            let in_list = slot.within.iter().any(Hop::is_list);
            // Such a property only shows where n8n takes the value from by itself.
            let is_automatic =
                slot.own.property.default.as_str().is_some_and(|it| it.starts_with("={{"));
            Some(((contradicted, in_list, fit, is_automatic, slot.within.len(), unmet), slot))
        };
        slots.iter().filter_map(rank).min_by_key(|(rank, _)| *rank).map(|(_, slot)| slot)
    }

    fn write(
        &self,
        slot: &Slot<'a>,
        value: Value,
        values: &mut Parameters,
    ) -> Result<(), Diagnostic> {
        let property = slot.own.property;
        let is_removal = value.is_null();
        if is_removal && slot.within.iter().try_fold(&*values, |at, hop| inside(at, *hop)).is_none()
        {
            return Ok(());
        }
        let mut level = values;
        for hop in &slot.within {
            self.reveal(*hop, level, 0)?;
            level = enter(level, *hop);
        }
        if is_removal {
            level.shift_remove(&property.name);
            return Ok(());
        }
        self.reveal(slot.own, level, 0)?;
        let shaped = match slot.own.is_list() {
            true => self.entries(slot.own, value)?,
            false => self.shape(property, value, level.get(&property.name))?,
        };
        match slot.own.group {
            Some(group) => object(level.entry(&property.name).or_insert(json!({})))
                .insert(group.name.clone(), shaped),
            None => level.insert(property.name.clone(), shaped),
        };
        Ok(())
    }

    /// Sets the switches that a property hides behind, unless the step has set them otherwise.
    fn reveal(
        &self,
        hop: Hop<'a>,
        values: &mut Parameters,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        for need in self.job.needs(hop, Some(values)) {
            let switch = self.job.switch(hop.siblings, need.key);
            let (Some(switch), Some(&value)) = (switch, need.values.first()) else { continue };
            if values.contains_key(need.key) || depth > MAX_SWITCH_DEPTH {
                let wanted: Vec<_> = need.values.iter().map(|value| text_of(value)).collect();
                let (name, key, wanted) = (&hop.property.name, need.key, wanted.join(" or "));
                let message = format!("`{name}` applies only when `{key}` is {wanted}");
                return Err(Diagnostic::error("conflicting-arguments", message));
            }
            self.reveal(Hop { property: switch, group: None, ..hop }, values, depth + 1)?;
            values.insert(need.key.to_owned(), value.clone());
        }
        Ok(())
    }

    /// A list of entries, from objects, from bare values, or from one object of keys and values.
    fn entries(&self, hop: Hop<'a>, value: Value) -> Result<Value, Diagnostic> {
        let slots = self.job.slots(hop.inner());
        let fields: Vec<_> = slots.iter().filter(|slot| slot.within.is_empty()).collect();
        let first = fields.first().map(|slot| slot.name()).unwrap_or_default();
        let is_entry =
            |fields: &Args| fields.keys().all(|key| slots.iter().any(|it| it.fit(key).is_some()));
        let given = match value {
            Value::Object(pairs) if !is_entry(&pairs) && fields.len() > 1 => {
                let names = fields.iter().map(|slot| slot.name());
                let second =
                    names.clone().find(|name| name == "value").or(names.clone().next_back());
                let second = second.unwrap_or_default();
                pairs
                    .into_iter()
                    .map(|(key, value)| json!({ &first: key, &second: value }))
                    .collect()
            }
            other => list_of(other),
        };
        let entry = |given: Value| {
            let args = match given {
                Value::Object(args) => args,
                bare => Map::from_iter([(first.clone(), bare)]),
            };
            let mut values = Parameters::new();
            let problem = self.bind(hop.inner(), &mut values, args).into_iter().next();
            problem.map_or(Ok(Value::Object(values)), Err)
        };
        given.into_iter().map(entry).collect()
    }
}

/// Spreads objects that were written the way n8n nests them into dotted names.
fn flattened(slots: &[Slot<'_>], args: Args) -> Vec<(String, Value)> {
    let mut flat = Vec::new();
    for (name, value) in args {
        let fitting = slots.iter().filter_map(|slot| Some((slot.fit(&name)?, slot)));
        let best = fitting.min_by_key(|(fit, _)| *fit).map(|(_, slot)| slot);
        let Some(slot) = best.filter(|it| it.own.property.is_container() && !value.is_null())
        else {
            flat.push((name, value));
            continue;
        };
        let (hop, path) = (slot.own, slot.path());
        let is_group = |key: &String| hop.property.group(key).is_some();
        let (container, inner) = match value {
            Value::Object(inner) if hop.group.is_some() && inner.keys().all(is_group) => {
                (&path[..path.len() - 1], inner)
            }
            value if hop.is_list() => {
                flat.push((name, value));
                continue;
            }
            Value::Object(inner) => (&path[..], inner),
            // A container with one thing in it, such as Slack's thread, takes that thing directly.
            value => {
                let first = hop.inner().first().map_or("", |first| &first.name);
                (&path[..], Map::from_iter([(first.to_owned(), value)]))
            }
        };
        let inner =
            inner.into_iter().map(|(key, it)| (format!("{}.{key}", container.join(".")), it));
        flat.extend(flattened(slots, inner.collect()));
    }
    flat
}

fn inside<'v>(values: &'v Parameters, hop: Hop<'_>) -> Option<&'v Parameters> {
    let value = values.get(&hop.property.name)?;
    let value = hop.group.map_or(value, |group| &value[&group.name]);
    value.get(0).unwrap_or(value).as_object()
}

/// The container's values, made if they are absent. Of a list, the first entry's.
fn enter<'v>(values: &'v mut Parameters, hop: Hop<'_>) -> &'v mut Parameters {
    let mut value = values.entry(&hop.property.name).or_insert(Value::Null);
    if let Some(group) = hop.group {
        value = object(value).entry(&group.name).or_insert(Value::Null);
    }
    if hop.is_list() {
        if value.get(0).is_none() {
            *value = json!([{}]);
        }
        value = &mut value[0];
    }
    object(value)
}

fn object(value: &mut Value) -> &mut Parameters {
    if !value.is_object() {
        *value = json!({});
    }
    value.as_object_mut().expect("it was just made an object")
}

fn unknown(name: &str, slots: &[Slot<'_>]) -> Diagnostic {
    let known: Vec<_> = slots.iter().map(Slot::name).collect();
    let known = nearest(name, known.iter().map(String::as_str), 8);
    let message = format!("there is no argument `{name}`; the nearest are: {}", known.join(", "));
    Diagnostic::error("unknown-argument", message).offering(known)
}
