//! A workflow to plant a fault in, and a seeded choice of where.

use flowright::catalog::{Catalog, Kind, Property};
use serde_json::{Value, json};

pub struct Bed {
    pub workflow: Value,
    /// A JSON pointer to the last place chosen.
    pub place: String,
    seed: u64,
}

/// A value somewhere in a node's parameters.
pub struct Site<'a> {
    pub key: &'a str,
    pub value: &'a Value,
    /// How many keys down it is.
    pub depth: usize,
    pub property: Option<&'a Property>,
    pointer: String,
}

impl Site<'_> {
    pub fn is(&self, kind: Kind) -> bool {
        self.property.is_some_and(|property| property.kind == kind)
    }
}

impl Bed {
    pub fn new(workflow: Value, seed: u64) -> Self {
        Self { workflow, place: String::new(), seed }
    }

    pub fn node(&mut self, fits: impl Fn(&Value) -> bool) -> Option<&mut Value> {
        let places = self.nodes().filter(|(_, node)| fits(node)).map(|(pointer, _)| pointer);
        self.choose(places.collect())
    }

    pub fn edit_node(
        &mut self,
        fits: impl Fn(&Value) -> bool,
        edit: impl Fn(&mut Value),
    ) -> Option<()> {
        self.node(fits).map(edit)
    }

    pub fn value(&mut self, fits: impl Fn(&Site) -> bool) -> Option<&mut Value> {
        let mut sites = Vec::new();
        for (pointer, node) in self.nodes() {
            let node_type = Catalog::builtin().node(node["type"].as_str()?);
            let version = node["typeVersion"].as_f64()?;
            let Some(definition) = node_type.and_then(|it| it.running(version)) else { continue };
            let shown = definition.resolve(node["parameters"].as_object()?, version);
            let properties: Vec<_> = shown.fields().iter().map(|field| field.property).collect();
            gather(
                &node["parameters"],
                &properties,
                &format!("{pointer}/parameters"),
                1,
                &mut sites,
            );
        }
        self.choose(sites.into_iter().filter(|site| fits(site)).map(|site| site.pointer).collect())
    }

    pub fn replace_in_expression(&mut self, old: &str, new: &str) -> Option<()> {
        let value = self.value(|site| {
            let text = site.value.as_str().unwrap_or_default();
            let is_label = site.key.starts_with("cachedResult");
            text.starts_with('=') && text.contains("{{") && text.contains(old) && !is_label
        })?;
        *value = json!(value.as_str()?.replacen(old, new, 1));
        Some(())
    }

    pub fn rename(&mut self, fits: impl Fn(&Site) -> bool) -> Option<()> {
        self.value(fits)?;
        let (parent, key, value) = self.take_chosen()?;
        parent[misspell(&key)] = value;
        Some(())
    }

    /// Removes the last choice, and gives the object that held it, its key and its value.
    pub fn take_chosen(&mut self) -> Option<(&mut Value, String, Value)> {
        let (parent, key) = self.place.rsplit_once('/')?;
        let parent = self.workflow.pointer_mut(parent)?;
        let value = parent.as_object_mut()?.shift_remove(key)?;
        Some((parent, key.to_owned(), value))
    }

    /// The outputs of one node, for a kind of connection that it uses.
    pub fn outputs(&mut self, fits: impl Fn(&str) -> bool) -> Option<&mut Value> {
        let mut places = Vec::new();
        for (_, node) in self.nodes() {
            let name = node["name"].as_str()?;
            let kinds = self.workflow["connections"][name].as_object().into_iter().flatten();
            let used = kinds.filter(|(kind, outputs)| fits(kind) && outputs[0][0].is_object());
            places.extend(used.map(|(kind, _)| format!("/connections/{}/{kind}", escape(name))));
        }
        self.choose(places)
    }

    pub fn target(&mut self, fits: impl Fn(&str) -> bool) -> Option<&mut Value> {
        self.outputs(fits).map(|outputs| &mut outputs[0][0])
    }

    pub fn rekind(&mut self, fits: impl Fn(&str) -> bool, kind: &str) -> Option<()> {
        self.target(fits)?["type"] = json!(kind);
        let (kinds, _, outputs) = self.take_chosen()?;
        kinds[kind] = outputs;
        Some(())
    }

    /// Notes and disabled nodes do nothing, so nothing in them is a fault.
    fn nodes(&self) -> impl Iterator<Item = (String, &Value)> {
        let nodes = self.workflow["nodes"].as_array().into_iter().flatten().enumerate();
        nodes
            .filter(|(_, node)| {
                node["type"] != "n8n-nodes-base.stickyNote" && node["disabled"] != true
            })
            .map(|(at, node)| (format!("/nodes/{at}"), node))
    }

    fn choose(&mut self, mut places: Vec<String>) -> Option<&mut Value> {
        let at = self.seed.checked_rem(places.len() as u64)?;
        self.seed = self.seed.rotate_right(17);
        self.place = places.swap_remove(at as usize);
        self.workflow.pointer_mut(&self.place)
    }
}

fn gather<'a>(
    value: &'a Value,
    properties: &[&'a Property],
    pointer: &str,
    depth: usize,
    sites: &mut Vec<Site<'a>>,
) {
    for (at, entry) in value.as_array().into_iter().flatten().enumerate() {
        gather(entry, properties, &format!("{pointer}/{at}"), depth, sites);
    }
    for (key, value) in value.as_object().into_iter().flatten() {
        let pointer = format!("{pointer}/{}", escape(key));
        let property = properties.iter().copied().find(|property| property.name == *key);
        match property {
            Some(property) if property.kind == Kind::FixedCollection => {
                for group in &property.groups {
                    let inner: Vec<_> = group.properties.iter().collect();
                    let pointer = format!("{pointer}/{}", group.name);
                    let entries = &value[&group.name];
                    gather(entries, &inner, &pointer, depth + 2, sites);
                    let site = Site {
                        key: &group.name,
                        value: entries,
                        depth: depth + 1,
                        property: None,
                        pointer,
                    };
                    sites.extend((!entries.is_null()).then_some(site));
                }
            }
            _ => {
                let children: Vec<_> = property.iter().flat_map(|it| &it.children).collect();
                gather(value, &children, &pointer, depth + 1, sites);
            }
        }
        sites.push(Site { key, value, depth, property, pointer });
    }
}

/// Doubles the last letter.
pub fn misspell(name: &str) -> String {
    name.chars().chain(name.chars().last()).collect()
}

fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
