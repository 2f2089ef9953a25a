//! Reads a node's parameters as n8n does before a run: defaults in, hidden ones out.

use super::display::Subject;
use super::{Choice, Definition, Display, Kind, Parameters, Property};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// One level of a node's parameters: the top, a collection, or an entry of a fixed collection.
#[derive(Debug, Clone)]
pub struct Resolved<'a> {
    pub(super) subject: Subject<'a>,
    fields: Vec<Field<'a>>,
    /// The top level's, which `/name` conditions read from any depth.
    top_controls: Arc<Controls<'a>>,
}

/// A property that is shown.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    pub property: &'a Property,
    /// What the node says, or else the default.
    pub value: &'a Value,
    /// Whether the node says it.
    pub given: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NeededCredential<'a> {
    /// The credential type.
    pub name: &'a str,
    pub required: bool,
}

/// The values that display conditions read, whether or not they are shown themselves.
type Controls<'a> = Vec<(&'a str, Cow<'a, Value>)>;

/// A property's part in resolving, worked out once for each definition.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Role {
    /// Some condition reads it.
    control: bool,
    /// A sibling has the same name.
    shared: bool,
    /// Its name depends on a sibling that is declared later.
    looks_ahead: bool,
}

/// Whether absent keys take their defaults. In a collection they stay absent.
#[derive(Clone, Copy, PartialEq)]
enum Defaults {
    Applied,
    Omitted,
}

impl Definition {
    pub fn resolve<'a>(&'a self, parameters: &'a Parameters, version: f64) -> Resolved<'a> {
        let subject = Subject { definition: self, version };
        Resolved::level(subject, &self.properties, parameters, Defaults::Applied, None)
    }
}

impl<'a> Resolved<'a> {
    fn level(
        subject: Subject<'a>,
        properties: &'a [Property],
        values: &'a Parameters,
        defaults: Defaults,
        top: Option<&Arc<Controls<'a>>>,
    ) -> Self {
        let shown = |property: &Property, controls: &Controls<'a>| {
            property.display.holds(subject, |key| match key.strip_prefix('/') {
                Some(path) => read(top.map_or(controls, |top| top), path),
                None => read(controls, key),
            })
        };

        let mut controls = Controls::new();
        let declared = properties.iter().filter(|property| property.role.control);
        for property in declared.clone().chain(declared.filter(|it| it.role.looks_ahead)) {
            if property.role.shared && !shown(property, &controls) {
                continue;
            }
            let field = Field::of(property, values);
            if field.given || defaults == Defaults::Applied {
                controls.retain(|(name, _)| *name != property.name);
                controls.push((&property.name, field.as_control()));
            }
        }

        let mut fields: Vec<Field<'a>> = Vec::new();
        for property in properties.iter().filter(|property| shown(property, &controls)) {
            if property.role.shared {
                fields.retain(|field| field.property.name != property.name);
            }
            let mut field = Field::of(property, values);
            if !field.given && defaults == Defaults::Omitted {
                field.value = &Value::Null;
            }
            fields.push(field);
        }
        Self { subject, fields, top_controls: top.cloned().unwrap_or_else(|| Arc::new(controls)) }
    }

    /// Resolves the value of a collection, given its `children`. The keys that could be added to it
    /// are listed too, with a null value.
    pub fn collection(&self, children: &'a [Property], values: &'a Parameters) -> Self {
        Self::level(self.subject, children, values, Defaults::Omitted, Some(&self.top_controls))
    }

    /// Resolves one entry of a fixed collection, given its group's `properties`.
    pub fn entry(&self, properties: &'a [Property], values: &'a Parameters) -> Self {
        Self::level(self.subject, properties, values, Defaults::Applied, Some(&self.top_controls))
    }

    pub fn definition(&self) -> &'a Definition {
        self.subject.definition
    }

    pub fn version(&self) -> f64 {
        self.subject.version
    }

    /// The shown properties, in the editor's order, each name once.
    pub fn fields(&self) -> &[Field<'a>] {
        &self.fields
    }

    pub fn field(&self, name: &str) -> Option<Field<'a>> {
        self.fields.iter().find(|field| field.property.name == name).copied()
    }

    /// A shown value, by its name or by a path such as `options.timeout`.
    pub fn get(&self, path: &str) -> Option<&'a Value> {
        descend(path, |name| Some(self.field(name)?.value)).filter(|value| !value.is_null())
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        self.get(path)?.as_str()
    }

    pub fn is_on(&self, path: &str) -> bool {
        self.get(path) == Some(&Value::Bool(true))
    }

    /// What is chosen for an options property, such as `operation`.
    pub fn chosen(&self, name: &str) -> Option<&'a Choice> {
        let field = self.field(name)?;
        field.property.choice(field.value)
    }

    /// Whether a condition holds once the hidden values are gone. That is how n8n decides on
    /// choices, on credentials, and on whether to insist on a required field.
    pub fn shows(&self, display: &Display) -> bool {
        display.holds(self.subject, |key| match key.strip_prefix('/') {
            Some(path) => read(&self.top_controls, path),
            None => self.get(key),
        })
    }

    /// The credential types that the node uses as it is set. Ask the top level.
    pub fn credentials(&self) -> Vec<NeededCredential<'a>> {
        let declared = (self.definition().credentials.iter())
            .filter(|slot| self.shows(&slot.display))
            .map(|slot| NeededCredential { name: &slot.name, required: slot.required });
        let selected = (self.fields.iter())
            .filter(|field| field.property.kind == Kind::CredentialsSelect)
            .filter_map(|field| field.value.as_str())
            .filter(|name| !name.is_empty() && !name.starts_with('='))
            .map(|name| NeededCredential { name, required: true });
        declared.chain(selected).collect()
    }
}

impl<'a> Field<'a> {
    fn of(property: &'a Property, values: &'a Parameters) -> Self {
        let keeps_null = matches!(
            property.kind,
            Kind::Boolean | Kind::Number | Kind::Options | Kind::ResourceLocator
        );
        let given = values.get(&property.name).filter(|value| keeps_null || !value.is_null());
        Self { property, value: given.unwrap_or(&property.default), given: given.is_some() }
    }

    fn as_control(self) -> Cow<'a, Value> {
        match self.value.as_str().and_then(|text| text.strip_prefix('=')) {
            Some(plain) if self.property.no_expression => Cow::Owned(plain.into()),
            _ => Cow::Borrowed(self.value),
        }
    }
}

fn read<'v>(controls: &'v Controls<'_>, path: &str) -> Option<&'v Value> {
    let named = |name: &str| controls.iter().find(|(key, _)| *key == name).map(|(_, v)| &**v);
    descend(path, named)
}

fn descend<'v>(path: &str, named: impl Fn(&str) -> Option<&'v Value>) -> Option<&'v Value> {
    named(path).or_else(|| {
        let (name, rest) = path.split_once('.')?;
        rest.split('.').try_fold(named(name)?, |value, key| value.get(key))
    })
}

/// Works out each property's [`Role`].
pub(super) fn prepare(definition: &mut Definition) {
    assign_roles(&mut definition.properties);
}

/// Returns the names that conditions at or below this level read.
fn assign_roles(properties: &mut [Property]) -> HashSet<String> {
    let mut read = HashSet::new();
    for property in properties.iter_mut() {
        read.extend(assign_roles(&mut property.children));
        for group in &mut property.groups {
            read.extend(assign_roles(&mut group.properties));
        }
        let of_choices = property.choices.iter().filter_map(|choice| choice.display.as_deref());
        for key in of_choices.chain([&property.display]).flat_map(Display::keys) {
            let name = key.trim_start_matches('/').split('.').next().unwrap_or_default();
            if !read.contains(name) {
                read.insert(name.to_owned());
            }
        }
    }

    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, property) in properties.iter().enumerate() {
        places.entry(&property.name).or_default().push(place);
    }
    let role = |(place, property): (usize, &Property)| {
        let namesakes = &places[property.name.as_str()];
        // n8n's conditions cannot see into collections.
        let control = read.contains(&property.name) && !property.is_container();
        let mut keys = namesakes.iter().flat_map(|&other| properties[other].display.keys());
        let looks_ahead =
            control && keys.any(|key| places.get(key).is_some_and(|at| at[0] > place));
        Role { control, shared: namesakes.len() > 1, looks_ahead }
    };
    let roles: Vec<Role> = properties.iter().enumerate().map(role).collect();
    for (property, role) in properties.iter_mut().zip(roles) {
        property.role = role;
    }
    read
}
