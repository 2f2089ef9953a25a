//! Every place in a node's nested parameters where a flat argument can go.

use crate::catalog::{Definition, Display, Group, Kind, Parameters, Property};
use serde_json::Value;

/// A node whose job has been chosen.
pub struct Job<'a> {
    pub definition: &'a Definition,
    pub version: f64,
    /// The parameters that choose the job, which no argument changes.
    pub selectors: &'a Parameters,
}

/// A property, or one group of a fixed collection, and the containers that it is in.
#[derive(Debug, Clone)]
pub struct Slot<'a> {
    pub within: Vec<Hop<'a>>,
    pub own: Hop<'a>,
}

#[derive(Debug, Clone, Copy)]
pub struct Hop<'a> {
    pub property: &'a Property,
    pub group: Option<&'a Group>,
    /// The properties beside it, which its display conditions name.
    pub siblings: &'a [Property],
}

/// A condition that keeps a property hidden, and the values that would lift it.
pub struct Need<'a> {
    pub key: &'a str,
    pub values: Vec<&'a Value>,
}

impl<'a> Job<'a> {
    /// Shallowest first.
    pub fn slots(&self, properties: &'a [Property]) -> Vec<Slot<'a>> {
        let mut slots = self.level(properties, &[]);
        let mut next = 0;
        while let Some(slot) = slots.get(next) {
            let within = [&slot.within[..], &[slot.own]].concat();
            slots.extend(self.level(slot.own.inner(), &within));
            next += 1;
        }
        slots
    }

    fn level(&self, siblings: &'a [Property], within: &[Hop<'a>]) -> Vec<Slot<'a>> {
        let is_top = std::ptr::eq(siblings, &self.definition.properties[..]);
        let mut slots = Vec::new();
        for property in siblings.iter().filter(|property| self.allows(property, is_top)) {
            if is_top && self.selectors.contains_key(&property.name) {
                continue;
            }
            let groups = property.groups.iter().map(Some);
            for group in groups.chain(property.groups.is_empty().then_some(None)) {
                slots
                    .push(Slot { within: within.to_vec(), own: Hop { property, group, siblings } });
            }
        }
        slots
    }

    /// Whether some choice of the other arguments would show the property.
    pub fn allows(&self, property: &Property, is_top: bool) -> bool {
        let chosen =
            |key: &str| self.selectors.get(key.strip_prefix('/').or(is_top.then_some(key))?);
        let Display { show, hide } = &property.display;
        !matches!(property.kind, Kind::Notice | Kind::Hidden)
            && property.display.is_possible(self.definition, self.version)
            && show.iter().all(|(key, tests)| chosen(key).is_none_or(|it| may_pass(tests, it)))
            && hide.iter().all(|(key, tests)| chosen(key).is_none_or(|it| !tests.contains(it)))
    }

    /// What must change among a property's siblings for it to be shown.
    pub fn needs(&self, hop: Hop<'a>, values: Option<&Parameters>) -> Vec<Need<'a>> {
        let current = |key: &str| {
            let switch = self.switch(hop.siblings, key)?;
            Some((switch, values.and_then(|values| values.get(key)).unwrap_or(&switch.default)))
        };
        let Display { show, hide } = &hop.property.display;
        let shows = show.iter().filter_map(|(key, tests)| {
            let (_, value) = current(key)?;
            (!may_pass(tests, value)).then(|| Need { key, values: tests.iter().collect() })
        });
        let hides = hide.iter().filter_map(|(key, tests)| {
            let (switch, value) = current(key)?;
            let choices = switch.choices.iter().map(|choice| &choice.value);
            let flags = [&Value::Bool(true), &Value::Bool(false)].into_iter();
            let others = choices.chain(flags.filter(|_| switch.kind == Kind::Boolean));
            let values = others.filter(|other| !tests.contains(other)).collect();
            tests.contains(value).then_some(Need { key, values })
        });
        shows.chain(hides).collect()
    }

    /// The sibling of this name, if it is one that chooses between others.
    pub fn switch(&self, siblings: &'a [Property], name: &str) -> Option<&'a Property> {
        let is_top = std::ptr::eq(siblings, &self.definition.properties[..]);
        if is_top && self.selectors.contains_key(name) {
            return None;
        }
        let mut named = siblings.iter().filter(|it| it.name == name && self.allows(it, is_top));
        named.find(|it| matches!(it.kind, Kind::Boolean | Kind::Options))
    }
}

impl<'a> Hop<'a> {
    pub fn inner(&self) -> &'a [Property] {
        self.group.map_or(&self.property.children, |group| &group.properties)
    }

    /// Whether it holds a list of entries.
    pub fn is_list(&self) -> bool {
        self.property.multiple && self.property.is_container()
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let group = self.group.map(|group| group.name.as_str());
        [self.property.name.as_str()].into_iter().chain(group)
    }
}

impl<'a> Slot<'a> {
    pub fn path(&self) -> Vec<&'a str> {
        self.within.iter().chain([&self.own]).flat_map(Hop::names).collect()
    }

    /// The shortest name that it goes by.
    pub fn name(&self) -> String {
        match self.own.group.filter(|_| self.own.property.groups.len() > 1) {
            Some(group) => format!("{}.{}", self.own.property.name, group.name),
            None => self.own.property.name.clone(),
        }
    }

    /// How well an argument's name fits: 0 is exactly, and `None` not at all.
    pub fn fit(&self, argument: &str) -> Option<u8> {
        let property = self.own.property;
        if self.path().join(".") == argument {
            return Some(0);
        }
        let (containers, last) = argument.rsplit_once('.').unwrap_or(("", argument));
        let mut path = self.path().into_iter();
        let mut containers = containers.split('.').filter(|name| !name.is_empty());
        if !containers.all(|name| path.any(|known| known == name)) {
            return None;
        }
        let plain = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
        let stem = |name: &str| {
            let name = plain(name);
            let stem = ["ids", "id", "ui"].iter().find_map(|suffix| name.strip_suffix(suffix));
            stem.filter(|stem| !stem.is_empty()).unwrap_or(&name).to_owned()
        };
        let is_group = self.own.group.is_some_and(|it| it.name == last && argument != last);
        let fits = [
            property.name == last || is_group,
            plain(&property.name) == plain(last),
            plain(&property.display_name) == plain(last),
            stem(&property.name) == stem(last),
        ];
        fits.iter().position(|&fits| fits).map(|rank| rank as u8 + 1)
    }
}

/// Tests by operator, and values that are expressions, get the benefit of the doubt.
fn may_pass(tests: &[Value], value: &Value) -> bool {
    let same =
        |test: &Value| test == value || test.as_f64().is_some_and(|n| Some(n) == value.as_f64());
    tests.iter().any(|test| same(test) || test.is_object())
        || value.as_str().is_some_and(|text| text.starts_with('='))
}
