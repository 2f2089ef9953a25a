//! Which fields a step can read, and how an expression reaches each of them.

mod past;

use super::element::element;
use super::expression::quoted;
use super::yields::Yield;
use crate::catalog::Catalog;
use crate::diagnostic::{Diagnostic, nearest};
use crate::workflow::{Graph, MAIN, Workflow};
use past::{Past, Reach};
use std::cell::Cell;
use std::collections::HashSet;

/// What one step can see of the steps before it.
#[derive(Debug, Default)]
pub struct Scope {
    /// Every earlier step. Those that have surely run come first, nearest first.
    origins: Vec<Origin>,
    reads_all: Cell<bool>,
    reads_each: Cell<bool>,
}

#[derive(Debug)]
struct Origin {
    step: String,
    /// The expression for the step's item, such as `$json`.
    item: String,
    /// `None` for a step that passes its input on.
    yields: Option<Yield>,
    /// Fields of the payload that earlier steps already read, which shows that they are there.
    read: HashSet<String>,
    /// Whether bare names are looked for here. A step on another branch may not have run.
    on_path: bool,
}

impl Scope {
    pub fn of(workflow: &Workflow, catalog: &Catalog, step: &str) -> Self {
        let graph = Graph::new(workflow);
        let Some(mut at) = graph.find(step) else { return Self::default() };
        // A sub-node reads the items of the node that it serves.
        for _ in 0..workflow.nodes.len() {
            let Some(wire) = graph.outgoing(at).iter().find(|wire| wire.kind != MAIN) else {
                break;
            };
            at = wire.to;
        }
        let past = Past::new(workflow, catalog, &graph, at);
        let mut origins = past.on_path(at);
        let listed: HashSet<String> = origins.iter().map(|origin| origin.step.clone()).collect();
        for node in (0..workflow.nodes.len()).filter(|&node| graph.leads_to(node, at)) {
            if !listed.contains(&workflow.nodes[node].name) {
                origins.push(Origin { on_path: false, ..past.origin(node, Reach::Paired) });
            }
        }
        Self { origins, ..Self::default() }
    }

    /// Whether the step summed up other steps' items, and read nothing that differs between items.
    pub fn runs_once(&self) -> bool {
        self.reads_all.get() && !self.reads_each.get()
    }

    /// Whether several items may arrive.
    pub fn gets_many(&self) -> bool {
        let mut makers = self.origins.iter().filter(|it| it.on_path).flat_map(|it| &it.yields);
        makers.find(|yields| yields.single || yields.multiplies).is_some_and(|it| it.multiplies)
    }

    /// The expression for `name.members…`, where `name` is a field, a step or the input.
    pub fn field(&self, name: &str, members: &[&str]) -> Result<String, Diagnostic> {
        let is_field = self.declares(name);
        if let Some(at) = self.step(name).filter(|_| !is_field || !members.is_empty())
            && (!members.is_empty() || self.origins[at].step == name)
        {
            return Ok(self.element(at, members).unwrap_or_else(|| self.of_step(at, members)));
        }
        if !is_field && let Some(at) = self.whole(name) {
            let item = self.of_step(at, members);
            return Ok(match self.element(at, members) {
                Some(element) => element,
                // Outside a loop, `item` is more likely a field that someone sent.
                None if name == "item" && members.is_empty() => {
                    let mut places = self.places(name, members);
                    places.push(item);
                    format!("({})", places.join(" ?? "))
                }
                None => item,
            });
        }
        let places = self.places(name, members);
        match &places[..] {
            [] => Err(self.unknown(name)),
            [only] => Ok(only.clone()),
            _ => Ok(format!("({})", places.join(" ?? "))),
        }
    }

    /// The expression for all the items of a step, by default the one before.
    pub fn all(&self, step: Option<&str>) -> Result<String, Diagnostic> {
        let at = step.map_or(Some(0), |step| self.step(step));
        let origin = at.and_then(|at| self.origins.get(at)).ok_or_else(|| {
            let steps: Vec<_> = self.origins.iter().map(|origin| origin.step.as_str()).collect();
            let message = format!("all() takes an earlier step: {}", steps.join(", "));
            Diagnostic::error("unknown-step", message).offering(steps)
        })?;
        self.reads_all.set(true);
        Ok(format!("$({}).all().map(item => item.json)", quoted(&origin.step)))
    }

    /// The whole of what a caller sent, if that is what `name` means.
    pub fn payload_named(&self, name: &str) -> Option<String> {
        let is_it =
            |origin: &&Origin| origin.yields.as_ref().is_some_and(|it| it.payload == [name]);
        self.origins.iter().find(is_it).map(|origin| access(&origin.item, &[name]))
    }

    /// Whether an earlier step is known to give a field of this name.
    pub fn declares(&self, name: &str) -> bool {
        self.sources().any(|(origin, yields)| yields.has(name) || origin.read.contains(name))
    }

    pub fn has_step(&self, name: &str) -> bool {
        self.step(name).is_some()
    }

    /// Takes note of one of n8n's own variables.
    pub fn note_raw(&self, variable: &str) {
        if matches!(variable, "$" | "$json" | "$input" | "$binary" | "$node" | "$itemIndex") {
            self.reads_each.set(true);
        }
    }

    /// Where a bare name may be, in the order to look.
    fn places(&self, name: &str, members: &[&str]) -> Vec<String> {
        let mut places: Vec<(&Origin, &Yield, Vec<&str>)> = Vec::new();
        let mut last_resort = None;
        let mut settled = false;
        for (origin, yields) in self.sources() {
            let in_payload = || yields.payload.iter().map(String::as_str).chain([name]).collect();
            if origin.read.contains(name) {
                // A receipt that happens to echo a name does not hide the data that was sent.
                places.retain(|(_, yields, _)| !yields.is_receipt);
                places.push((origin, yields, in_payload()));
                break;
            }
            if settled {
                continue;
            }
            if yields.has(name) {
                // A caller's own field may be called `body` or `query`.
                if members.is_empty() && !yields.payload.is_empty() && yields.is_open {
                    places.push((origin, yields, in_payload()));
                }
                places.push((origin, yields, vec![name]));
                settled = true;
                if yields.is_receipt { continue } else { break }
            }
            if yields.is_receipt && !yields.is_open {
                last_resort.get_or_insert((origin, yields, vec![name]));
            } else if let Some(path) = yields.nested(name) {
                if yields.is_open && yields.payload.is_empty() && members.is_empty() {
                    places.push((origin, yields, vec![name]));
                }
                places.push((origin, yields, path));
                break;
            } else if yields.is_open {
                places.push((origin, yields, in_payload()));
            }
        }
        places.extend(last_resort.filter(|_| places.is_empty()));
        let several = places.len() > 1;
        let write = |(origin, yields, path): (&Origin, &Yield, Vec<&str>)| {
            self.reads_each.set(self.reads_each.get() || !yields.single);
            let field = access(&origin.item, &path);
            if several { optional_access(&field, members) } else { access(&field, members) }
        };
        places.into_iter().map(write).collect()
    }

    fn of_step(&self, at: usize, members: &[&str]) -> String {
        let origin = &self.origins[at];
        let later = self.origins[at..].iter().filter(|it| it.on_path && origin.on_path);
        let yields = origin.yields.iter().chain(later.flat_map(|it| &it.yields)).next();
        let members =
            members.strip_prefix(&["json"]).filter(|it| !it.is_empty()).unwrap_or(members);
        let prefix = match (yields, members.first()) {
            (Some(yields), Some(first)) if yields.has(first) => Vec::new(),
            (Some(yields), _) => yields.payload.iter().map(String::as_str).collect(),
            (None, _) => Vec::new(),
        };
        self.reads_each.set(self.reads_each.get() || !yields.is_some_and(|it| it.single));
        access(&access(&origin.item, &prefix), members)
    }

    /// A whole element of a Split Out.
    fn element(&self, at: usize, members: &[&str]) -> Option<String> {
        let yields = self.origins[at].yields.as_ref()?;
        let key = yields.element.as_deref()?;
        let item = members.is_empty().then(|| self.of_step(at, members))?;
        let field = access(&item, &[key]);
        Some(if yields.wraps_objects { field } else { element(&item, &field) })
    }

    fn step(&self, name: &str) -> Option<usize> {
        let squeezed = |text: &str| text.replace([' ', '_'], "");
        self.origins.iter().position(|origin| squeezed(&origin.step) == squeezed(name))
    }

    /// The step whose whole item `input` or `item` means.
    fn whole(&self, name: &str) -> Option<usize> {
        let is_split = |it: &Origin| it.yields.as_ref().is_some_and(|it| it.element.is_some());
        let split = self.origins.iter().position(|it| it.on_path && is_split(it));
        let input = (!self.origins.is_empty()).then_some(0);
        match name {
            "item" => split.or(input),
            "input" => input,
            _ => None,
        }
    }

    fn sources(&self) -> impl Iterator<Item = (&Origin, &Yield)> {
        let on_path = self.origins.iter().filter(|origin| origin.on_path);
        on_path.filter_map(|origin| Some((origin, origin.yields.as_ref()?)))
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let known = self.sources().flat_map(|(_, yields)| &yields.fields).map(String::as_str);
        let known = nearest(name, known, 8);
        let message = match &known[..] {
            [] => format!("no earlier step gives a field `{name}`"),
            _ => format!("no earlier step gives a field `{name}`; there are: {}", known.join(", ")),
        };
        Diagnostic::error("unknown-field", message).offering(known)
    }
}

fn access(base: &str, path: &[&str]) -> String {
    path.iter().fold(base.to_owned(), |code, key| match is_identifier(key) {
        true => format!("{code}.{key}"),
        false => format!("{code}[{}]", quoted(key)),
    })
}

fn optional_access(base: &str, path: &[&str]) -> String {
    path.iter().fold(base.to_owned(), |code, key| match is_identifier(key) {
        true => format!("{code}?.{key}"),
        false => format!("{code}?.[{}]", quoted(key)),
    })
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
