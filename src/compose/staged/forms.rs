//! A closed schema for a step's arguments, whose choices are the values in the request.

use super::formula::{Formulas, WHOLE, read_object};
use super::schema::{any_of, closed, escaped, matching};
use crate::catalog::{Catalog, Kind as Type, Property};
use crate::compose::essentials::essential_arguments;
use crate::compose::literals::{Kind, of_kind};
use crate::compose::values::{METHODS, Values, url_label};
use crate::plan::Args;
use indexmap::IndexSet;
use serde_json::{Value, json};

pub struct Forms<'a> {
    catalog: &'a Catalog,
    values: &'a Values<'a>,
    formulas: Formulas<'a>,
}

impl<'a> Forms<'a> {
    pub fn new(catalog: &'a Catalog, values: &'a Values<'a>) -> Self {
        Self { catalog, values, formulas: Formulas::new(values) }
    }

    pub fn schema(&self, op: &str) -> Value {
        let field = || matching(&self.formulas.field());
        match op {
            "webhook" => closed([
                ("method", json!({ "enum": METHODS })),
                ("path", self.choice(Kind::Path).unwrap_or(json!({ "enum": [""] }))),
            ]),
            "schedule" => self.schedule(),
            "http" => closed([
                ("method", json!({ "enum": METHODS })),
                ("url", self.url()),
                ("json", self.body()),
            ]),
            "respond" => {
                let status = ("status", json!({ "enum": self.statuses() }));
                let bodies = [("json", self.body()), ("text", self.template())];
                json!({ "anyOf": bodies.map(|body| closed([status.clone(), body])) })
            }
            "if" | "filter" => closed([("when", matching(&self.formulas.condition()))]),
            "split" => closed([("list", field())]),
            "dedupe" => closed([("by", field())]),
            "collect" => closed([]),
            "agent" => closed([("prompt", self.template())]),
            "chat.send" => closed([("text", self.template())]),
            _ => closed(
                essential_arguments(self.catalog, op)
                    .into_iter()
                    .map(|it| (it.name.as_str(), self.value(it))),
            ),
        }
    }

    /// The arguments that an answer to [`Self::schema`] stands for.
    pub fn read(&self, mut answer: Args) -> Args {
        answer.retain(|name, value| name != "json" || value != "");
        for (name, value) in &mut answer {
            match value.as_str() {
                Some(short) if name == "json" => *value = read_object(short),
                Some(label) if let Some(url) = self.values.url(label) => *value = url.into(),
                _ => {}
            }
        }
        answer
    }

    fn schedule(&self) -> Value {
        let numbers: Vec<u32> = self
            .values
            .numbers()
            .iter()
            .flat_map(|it| it.split('.'))
            .flat_map(str::parse)
            .collect();
        let below = |limit: u32| numbers.iter().copied().filter(move |it| *it < limit);
        let two_digits = |all: IndexSet<u32>| any_of(all.iter().map(|it| format!("{it:02}")));
        let hours: IndexSet<_> = below(24).flat_map(|hour| [hour, (hour + 12) % 24]).collect();
        let is_in_words = hours.is_empty();
        let mut hours = if is_in_words { (0..24).collect() } else { hours };
        // Noon and midnight are words, even in a request that has numbers for other things.
        hours.extend([0, 12].into_iter().filter(|_| self.values.clock_times() == 0));
        // A number that is the hour, and stands only once, is not the minute too.
        let is_minute = |it: &u32| {
            [':', '.', 'h'].iter().any(|sign| self.values.shown.contains(&format!("{sign}{it:02}")))
        };
        let minutes: IndexSet<_> = below(60).filter(is_minute).collect();
        let minutes = match (is_in_words, minutes.is_empty()) {
            (true, _) => [0, 15, 30, 45].into(),
            (false, true) => [0].into(),
            (false, false) => minutes,
        };
        let time = matching(&format!("{}:{}", two_digits(hours), two_digits(minutes)));
        let at = match self.values.clock_times() {
            0 | 1 => ("at", time),
            most => {
                ("at", json!({ "type": "array", "items": time, "minItems": 1, "maxItems": most }))
            }
        };
        let counts =
            any_of(below(1000).chain([1, 30]).map(|it| it.to_string()).collect::<IndexSet<_>>());
        let every = match self.values.durations() {
            given if given.is_empty() => matching(&format!("{counts} (seconds|minutes|hours)")),
            given => matching(&any_of(given.into_iter().chain(["1 hours", "1 minutes"]))),
        };
        let every = ("every", every);
        let day_names = json!({ "enum": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] });
        let days =
            ("days", json!({ "type": "array", "items": day_names, "minItems": 1, "maxItems": 7 }));
        let day: IndexSet<_> = below(32).filter(|it| *it > 0).chain([1]).collect();
        let day = ("day", json!({ "enum": day }));
        let zones = self.values.zones();
        let zone = (!zones.is_empty()).then(|| ("timezone", json!({ "enum": zones })));
        let timed = [None, Some(days), Some(day)]
            .map(|more| closed([at.clone()].into_iter().chain(more).chain(zone.clone())));
        let may_repeat = self.values.clock_times() == 0 || self.values.has_short_unit();
        let interval = may_repeat.then(|| closed([every]));
        json!({ "anyOf": interval.into_iter().chain(timed).collect::<Value>() })
    }

    /// The statuses in the request, and 200.
    fn statuses(&self) -> Vec<u64> {
        self.values.statuses().into_iter().flat_map(str::parse).chain([200]).collect()
    }

    fn url(&self) -> Value {
        match self.values.urls.len() {
            0 => self.template(),
            count => json!({ "enum": (0..count).map(url_label).collect::<Vec<_>>() }),
        }
    }

    fn body(&self) -> Value {
        let whole = WHOLE.into_iter();
        matching(&format!("{}?", any_of(whole.map(str::to_owned).chain([self.formulas.object()]))))
    }

    fn template(&self) -> Value {
        matching(&self.formulas.template())
    }

    fn choice(&self, kind: Kind) -> Option<Value> {
        let values = of_kind(self.values.text, kind);
        (!values.is_empty()).then(|| json!({ "enum": values }))
    }

    fn value(&self, property: &Property) -> Value {
        let name = property.name.to_lowercase();
        let choices: Vec<_> = property.choices.iter().map(|choice| &choice.value).collect();
        let emails = of_kind(self.values.text, Kind::Email);
        match property.kind {
            Type::Boolean => json!({ "type": "boolean" }),
            Type::Number => json!({ "type": "number" }),
            Type::ResourceMapper => {
                json!({ "type": "object", "additionalProperties": self.template() })
            }
            _ if !choices.is_empty() => json!({ "enum": choices }),
            _ if name.ends_with("url") => self.url(),
            _ if (name.contains("email") || name == "sendto") && !emails.is_empty() => {
                let computed = format!("[{{][{{]{}[}}][}}]", self.formulas.field());
                matching(&any_of(emails.into_iter().map(escaped).chain([computed])))
            }
            _ if name.ends_with("id") => self.choice(Kind::Id).unwrap_or_else(|| self.template()),
            _ => self.template(),
        }
    }
}
