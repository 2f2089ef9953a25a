//! A closed schema for a step's arguments, whose choices are the values in the request.

use super::{any_of, closed, escaped};
use crate::catalog::{Catalog, Kind as Type, Property};
use crate::compose::Pattern;
use crate::compose::literals::{Kind, of_kind};
use crate::plan::Step;
use crate::workflow::compile::{Job, text_of};
use indexmap::IndexSet;
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Fields that steps give without the request having to name them.
const COMMON_FIELDS: [&str; 9] =
    ["input", "body", "headers", "items", "output", "title", "link", "text", "subject"];
const MAX_WORDS: usize = 120;
const MAX_ARGUMENTS: usize = 6;

pub struct Forms<'a> {
    catalog: &'a Catalog,
    request: &'a str,
    /// The words that could name a field.
    fields: Vec<&'a str>,
}

impl<'a> Forms<'a> {
    pub fn new(catalog: &'a Catalog, request: &'a str) -> Self {
        let words = request.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let words =
            words.filter(|word| word.starts_with(|first: char| first.is_ascii_alphabetic()));
        let fields: IndexSet<_> = COMMON_FIELDS.into_iter().chain(words).take(MAX_WORDS).collect();
        Self { catalog, request, fields: fields.into_iter().collect() }
    }

    pub fn schema(&self, step: &Step) -> Value {
        let given = |name: &str| step.args.get(name).map(text_of);
        let status = json!({ "type": "integer", "minimum": 200, "maximum": 599 });
        match step.op.as_str() {
            "webhook" => {
                let path = self.choice(Kind::Path).unwrap_or(json!({ "const": "" }));
                closed([
                    ("method", json!({ "enum": ["GET", "POST", "PUT", "PATCH", "DELETE"] })),
                    ("path", path),
                ])
            }
            "schedule" => self.schedule(),
            "http" => {
                let method = given("method")
                    .map_or(json!({ "enum": ["GET", "POST"] }), |it| json!({ "const": it }));
                let call = [("method", method), ("url", self.url(given("url")))];
                match given("method").as_deref() {
                    Some("GET") => closed(call),
                    _ => optional(closed(call), [("json", self.body())]),
                }
            }
            "respond" => {
                let bodies = [("json", self.body()), ("text", self.template())];
                let with_status =
                    bodies.clone().map(|body| closed([("status", status.clone()), body]));
                let alone = bodies.map(|body| closed([body]));
                json!({ "anyOf": ([&alone[..], &with_status, &[closed([("status", status)])]].concat()) })
            }
            "if" | "filter" => {
                closed([("when", json!({ "type": "string", "minLength": 1, "maxLength": 120 }))])
            }
            "split" => closed([("list", json!({ "enum": self.fields }))]),
            "dedupe" => closed([("by", json!({ "enum": self.fields }))]),
            "collect" => closed([]),
            "agent" => closed([("prompt", self.template())]),
            "chat.send" => closed([("text", self.template())]),
            _ => self.operation(step),
        }
    }

    fn schedule(&self) -> Value {
        let every = ("every", matching("[1-9][0-9]{0,2} (seconds|minutes|hours)"));
        let at = ("at", matching("([01][0-9]|2[0-3]):[0-5][0-9]"));
        let day_names = json!({ "enum": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] });
        let days =
            ("days", json!({ "type": "array", "items": day_names, "minItems": 1, "maxItems": 7 }));
        let day = ("day", json!({ "type": "integer", "minimum": 1, "maximum": 31 }));
        let zones = chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()).filter(|name| {
            let place = name.rsplit('/').next().unwrap_or_default().replace('_', " ");
            let is_word = self.fields.contains(&place.split(' ').next().unwrap_or_default());
            is_word && self.request.contains(&place) && (name.contains('/') || *name == "UTC")
        });
        let zones: Vec<_> = zones.collect();
        let zone = (!zones.is_empty()).then(|| ("timezone", json!({ "enum": zones })));
        let timed = [None, Some(days), Some(day)]
            .map(|more| closed([at.clone()].into_iter().chain(more).chain(zone.clone())));
        json!({ "anyOf": ([&[closed([every])][..], &timed].concat()) })
    }

    /// A URL of the request. The parts that it gave as an example or a blank become fields.
    fn url(&self, settled: Option<String>) -> Value {
        static BLANK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[<{]+(\w+)[>}]+").expect("a valid pattern"));
        static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:^|[\s(])(?:/[\w/-]*)?\?(\w+)=([\w-]+)").expect("a valid pattern")
        });
        let all = || of_kind(self.request, Kind::Url).into_iter().map(str::to_owned).collect();
        let generalized = |url: String| {
            let url = BLANK.replace_all(&url, "{{$1}}").into_owned();
            EXAMPLE.captures_iter(self.request).fold(url, |url, example| {
                let parts = url.split_inclusive(['/', '=', '&', '?']).map(|part| {
                    let value = part.trim_end_matches(['/', '&', '?']);
                    if value == &example[2] {
                        part.replacen(value, &format!("{{{{{}}}}}", &example[1]), 1)
                    } else {
                        part.into()
                    }
                });
                parts.collect()
            })
        };
        let urls: Vec<_> =
            settled.map_or_else(all, |url| vec![url]).into_iter().map(generalized).collect();
        if urls.is_empty() { self.template() } else { json!({ "enum": urls }) }
    }

    fn body(&self) -> Value {
        let value =
            json!({ "anyOf": [self.template(), { "type": "number" }, { "type": "boolean" }] });
        let fields = json!({ "type": "object", "additionalProperties": value });
        json!({ "anyOf": [fields, { "enum": ["{{input}}", "{{body}}"] }] })
    }

    /// Text in which an expression starts with a word of the request.
    fn template(&self) -> Value {
        let field = any_of(self.fields.iter().map(|field| escaped(field)));
        matching(&format!(r#"([^{{}}"\\\n]|[{{][{{][(]?{field}([ .][^{{}}"\\\n]+)?[}}][}}])+"#))
    }

    fn choice(&self, kind: Kind) -> Option<Value> {
        let values = of_kind(self.request, kind);
        (!values.is_empty()).then(|| json!({ "enum": values }))
    }

    /// The arguments that an example gives this operation, or else those that it cannot do without.
    fn operation(&self, step: &Step) -> Value {
        let operation = self.catalog.operation(&step.op);
        let definition = operation.and_then(|it| self.catalog.node(&it.type_name)?.at(it.version));
        let (Some(operation), Some(definition)) = (operation, definition) else {
            return closed([]);
        };
        let job = Job { definition, version: operation.version, selectors: &operation.selectors };
        let mut slots = job.slots(&definition.properties);
        slots.retain(|slot| slot.within.is_empty() && !slot.own.property.is_container());
        let mut examples = Pattern::builtin().iter().flat_map(|pattern| &pattern.plan.steps);
        let properties: Vec<&Property> = match examples.find(|example| example.op == step.op) {
            Some(example) => {
                let named = |name: &String| slots.iter().find(|slot| slot.name() == *name);
                example.args.keys().filter_map(named).map(|slot| slot.own.property).collect()
            }
            None => {
                let shown = slots.iter().filter(|slot| job.needs(slot.own, None).is_empty());
                let is_blank = |it: &&Property| {
                    matches!(&*text_of(it.default.get("value").unwrap_or(&it.default)), "" | "[]")
                };
                let is_wanted = |it: &&Property| it.required || it.kind == Type::String;
                shown
                    .map(|slot| slot.own.property)
                    .filter(is_blank)
                    .filter(is_wanted)
                    .take(MAX_ARGUMENTS)
                    .collect()
            }
        };
        closed(
            properties
                .into_iter()
                .map(|property| (property.name.as_str(), self.value(property, step))),
        )
    }

    fn value(&self, property: &Property, step: &Step) -> Value {
        let name = property.name.to_lowercase();
        let computed = || matching(&format!("[{{][{{]{}[}}][}}]", any_of(&self.fields)));
        let given = |kind| self.choice(kind).map(|choice| json!({ "anyOf": [choice, computed()] }));
        let choices: Vec<_> = property.choices.iter().map(|choice| &choice.value).collect();
        match property.kind {
            Type::Boolean => json!({ "type": "boolean" }),
            Type::Number => json!({ "type": "number" }),
            Type::ResourceMapper => {
                json!({ "type": "object", "additionalProperties": self.template() })
            }
            _ if !choices.is_empty() => json!({ "enum": choices }),
            _ if name.ends_with("url") => self.url(step.args.get("url").map(text_of)),
            _ if name.contains("email") || name == "sendto" => {
                given(Kind::Email).unwrap_or_else(|| self.template())
            }
            _ if name.ends_with("id") => self.choice(Kind::Id).unwrap_or_else(|| self.template()),
            _ => self.template(),
        }
    }
}

pub fn optional<'n>(
    mut object: Value,
    properties: impl IntoIterator<Item = (&'n str, Value)>,
) -> Value {
    for (name, schema) in properties {
        object["properties"][name] = schema;
    }
    object
}

fn matching(pattern: &str) -> Value {
    json!({ "type": "string", "pattern": format!("^{pattern}$") })
}
