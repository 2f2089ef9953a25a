//! Gathers what a workflow expects of the outside data, from the way in which it uses it.

use super::flow::{Flow, Key, Op, Origin, Place, Test};
use super::steps::Steps;
use indexmap::IndexMap;
use serde_json::Value;
use std::collections::HashMap;

const DEEPEST: usize = 12;
/// The parts of a request in which all is text.
pub const TEXT_PARTS: [&str; 3] = ["query", "headers", "params"];

pub struct Wants<'a> {
    pub steps: &'a Steps<'a>,
    roots: HashMap<Origin, Want>,
    /// Tests by which lists are searched. Samples pass them where they can.
    pub preferences: Vec<Test>,
    /// The places on the two sides of each `??`.
    pub fallbacks: Vec<(Vec<Place>, Vec<Place>)>,
    /// Above zero while a fallback is read that the samples will not need.
    pub spare: usize,
}

#[derive(Debug, Default)]
pub struct Want {
    pub fields: IndexMap<String, Want>,
    pub each: Option<Box<Want>>,
    /// It is read, and not only as a fallback.
    pub is_needed: bool,
    pub kind: Option<Kind>,
    /// Counts only where nothing says more.
    pub likely: Option<Kind>,
    /// It is matched with another field, so the two get equal values.
    pub is_key: bool,
    /// Of an origin: its items are treated as a list.
    pub is_many: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Boolean,
    Date,
    Url,
    Email,
    JsonText,
    List,
    Object,
}

impl<'a> Wants<'a> {
    pub fn new(steps: &'a Steps<'a>) -> Self {
        Self {
            steps,
            roots: HashMap::new(),
            preferences: Vec::new(),
            fallbacks: Vec::new(),
            spare: 0,
        }
    }

    pub fn of(&self, origin: Origin) -> Option<&Want> {
        self.roots.get(&origin)
    }

    pub fn member(&mut self, flow: &Flow, name: &str) -> Flow {
        match flow {
            Flow::Missing => Flow::Missing,
            Flow::Either(choices) => Flow::either(choices.iter().map(|it| self.member(it, name))),
            Flow::Items(data) if name == "item" => Flow::item((**data).clone()),
            Flow::Object { fields, rest } => match fields.iter().rfind(|(key, _)| key == name) {
                Some((_, field)) => field.clone(),
                None => self.member(rest, name),
            },
            Flow::Text(places) if name == "length" => Flow::Length(places.clone()),
            Flow::Text(_) => Flow::Missing,
            Flow::Data(place) if name == "length" && place.path.len() > self.envelope(place) => {
                self.at(place).likely.get_or_insert(Kind::List);
                Flow::Length(vec![place.clone()])
            }
            Flow::Data(place) if self.lacks(place, name) => Flow::Missing,
            Flow::Data(place) => self.enter(place, Key::Field(name.to_owned())),
            _ => Flow::Unknown,
        }
    }

    /// By a dotted path, as the nodes that take a field's name do.
    pub fn path(&mut self, flow: &Flow, path: &str) -> Flow {
        if path.contains(['=', '[', '$']) || path.trim().is_empty() {
            return Flow::Unknown;
        }
        let nested = path.trim().split('.').fold(flow.clone(), |it, name| self.member(&it, name));
        match flow {
            Flow::Object { fields, .. } if fields.iter().any(|(key, _)| key == path) => {
                self.member(flow, path)
            }
            _ => nested,
        }
    }

    pub fn element(&mut self, flow: &Flow) -> Flow {
        match flow {
            Flow::Missing => Flow::Missing,
            Flow::List(element) => (**element).clone(),
            Flow::Either(choices) => Flow::either(choices.iter().map(|it| self.element(it))),
            Flow::Data(place) if !place.path.is_empty() => self.enter(place, Key::Each),
            _ => Flow::Unknown,
        }
    }

    pub fn expect(&mut self, flow: &Flow, kind: Kind) {
        for place in flow.places() {
            let known = &mut self.at(&place).kind;
            let refines = matches!(kind, Kind::Date | Kind::Url | Kind::Email | Kind::JsonText);
            if known.is_none() || refines && *known == Some(Kind::Text) {
                *known = Some(kind);
            }
        }
    }

    pub fn suspect(&mut self, flow: &Flow, kind: Kind) {
        flow.places().iter().for_each(|place| _ = self.at(place).likely.get_or_insert(kind));
    }

    pub fn expect_key(&mut self, flow: &Flow) {
        flow.places().iter().for_each(|place| self.at(place).is_key = true);
    }

    /// For items that are filtered, sorted, counted or joined.
    pub fn expect_many(&mut self, items: &Flow) {
        for place in items.sources().iter().filter(|place| !place.path.contains(&Key::Each)) {
            self.roots.entry(place.origin).or_default().is_many = true;
        }
    }

    pub fn is_surely_text(&self, flow: &Flow) -> bool {
        match flow {
            Flow::Text(_) => true,
            Flow::Data(place) => self.is_in_text_part(place) && place.path.len() == 2,
            Flow::Either(choices) => choices.iter().all(|it| self.is_surely_text(it)),
            _ => false,
        }
    }

    pub fn test(&mut self, flow: &Flow, op: Op) -> Test {
        let kind = match &op {
            Op::Equals(value) | Op::Above(value) | Op::Below(value) => Kind::of(value),
            Op::StartsWith(_) | Op::EndsWith(_) | Op::Matches(_) => Some(Kind::Text),
            _ => None,
        };
        kind.into_iter().for_each(|kind| self.expect(flow, kind));
        match (flow, op) {
            (Flow::Missing, _) => Test::Fixed(false),
            (Flow::Test(test), Op::Truthy | Op::Equals(Value::Bool(true))) => test.clone(),
            (Flow::Test(test), Op::Equals(Value::Bool(false))) => test.clone().negated(),
            (Flow::Length(places), op) if !places.is_empty() => length_test(places, &op),
            (Flow::Number { places, exact: false }, op) => rough_test(places, &op),
            (Flow::Either(choices), op) if flow.places().is_empty() => {
                let known =
                    choices.iter().find(|it| !matches!(it, Flow::Unknown | Flow::Literal(_)));
                known.map_or(Test::Unknown, |choice| self.test(choice, op))
            }
            _ if flow.places().is_empty() => Test::Unknown,
            (_, op) => Test::Is(flow.places(), op),
        }
    }

    /// `relation` is made of the right side's value, such as [`Op::Above`].
    pub fn compare(&mut self, left: &Flow, relation: fn(Value) -> Op, right: &Flow) -> Test {
        let mirrored = |value| match relation(value) {
            Op::Above(value) => Op::Below(value),
            Op::Below(value) => Op::Above(value),
            other => other,
        };
        let is_equality = matches!(relation(Value::Null), Op::Equals(_));
        match (left, right) {
            (_, Flow::Literal(Value::Null)) if is_equality => self.test(left, Op::Exists).negated(),
            (_, Flow::Literal(value)) => self.test(left, relation(value.clone())),
            (Flow::Literal(value), _) => self.test(right, mirrored(value.clone())),
            _ if left.places().is_empty() || right.places().is_empty() => Test::Unknown,
            _ => {
                let is_text = self.at(&left.places()[0]).kind == Some(Kind::Text);
                let mut set = |values: [u8; 2]| {
                    let value = |n: u8| if is_text { n.to_string().into() } else { n.into() };
                    let sides = [left, right].into_iter().zip(values);
                    Test::All(sides.map(|(it, n)| self.test(it, Op::Equals(value(n)))).collect())
                };
                Test::Roughly(Box::new(match relation(Value::Null) {
                    Op::Above(_) => [set([20, 10]), set([10, 20])],
                    Op::Below(_) => [set([10, 20]), set([20, 10])],
                    _ => [set([1, 1]), set([1, 2])],
                }))
            }
        }
    }

    fn at(&mut self, place: &Place) -> &mut Want {
        place.path.iter().fold(self.roots.entry(place.origin).or_default(), |want, key| match key {
            Key::Field(name) => want.fields.entry(name.clone()).or_default(),
            Key::Each => &mut **want.each.get_or_insert_default(),
        })
    }

    fn enter(&mut self, place: &Place, key: Key) -> Flow {
        if place.path.len() == DEEPEST {
            return Flow::Unknown;
        }
        let inner = place.join(key);
        self.at(&inner).is_needed |= self.spare == 0;
        Flow::Data(inner)
    }

    /// How many levels above the data are the node's own, as `body` is a webhook's.
    fn envelope(&self, place: &Place) -> usize {
        usize::from(self.steps.all[place.origin.step].kind == "webhook")
    }

    fn is_in_text_part(&self, place: &Place) -> bool {
        self.envelope(place) == 1 && place.field(0).is_some_and(|part| TEXT_PARTS.contains(&part))
    }

    fn lacks(&self, place: &Place, name: &str) -> bool {
        let step = &self.steps.all[place.origin.step];
        match place.path.len() {
            0 if !place.origin.failed && !step.passes_failures() => {
                step.output.is_some_and(|it| it.complete && it.fields.field(name).is_none())
            }
            // n8n puts the names of headers in lower case.
            1 if step.kind == "webhook" && place.field(0) == Some("headers") => {
                name.contains(char::is_uppercase)
            }
            _ => false,
        }
    }
}

impl Want {
    pub fn needed(&self) -> impl Iterator<Item = (&String, &Want)> {
        self.fields.iter().filter(|(_, want)| want.is_needed)
    }
}

impl Kind {
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(_) => Some(Self::Text),
            Value::Number(_) => Some(Self::Number),
            Value::Bool(_) => Some(Self::Boolean),
            Value::Array(_) => Some(Self::List),
            Value::Object(_) => Some(Self::Object),
            Value::Null => None,
        }
    }

    /// By n8n's name for a type.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "string" => Self::Text,
            "number" => Self::Number,
            "boolean" => Self::Boolean,
            "dateTime" => Self::Date,
            "array" => Self::List,
            "object" => Self::Object,
            _ => return None,
        })
    }
}

fn length_test(places: &[Place], op: &Op) -> Test {
    let longer = |than: usize| Test::Is(places.to_vec(), Op::LongerThan(than));
    let at_least = |n: usize| n.checked_sub(1).map_or(Test::Unknown, longer);
    let count = |value: &Value| value.as_u64().map(|n| n as usize);
    let test = match op {
        Op::Truthy => Some(longer(0)),
        Op::Above(n) => count(n).map(longer),
        Op::Below(n) => count(n).map(|n| at_least(n).negated()),
        Op::Equals(n) if *n == 0 => Some(longer(0).negated()),
        Op::Equals(n) => count(n).map(|n| Test::All(vec![at_least(n), longer(n).negated()])),
        _ => None,
    };
    test.unwrap_or(Test::Unknown)
}

/// A sum or a product is steered by making all its parts far larger or far smaller.
fn rough_test(places: &[Place], op: &Op) -> Test {
    let (Op::Above(limit) | Op::Below(limit)) = op else { return Test::Unknown };
    let limit = limit.as_f64().unwrap_or_default();
    let large = Test::Is(places.to_vec(), Op::Above((limit.abs() * 10.0).into()));
    let small = Test::Is(places.to_vec(), Op::Below((limit / 10.0).min(2.0).into()));
    Test::Roughly(Box::new(if matches!(op, Op::Above(_)) {
        [large, small]
    } else {
        [small, large]
    }))
}
