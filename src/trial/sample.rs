//! Makes up the items of triggers and stand-ins.

use super::choice::Demands;
use super::flow::{Key, Place};
use super::wants::{Kind, TEXT_PARTS, Want, Wants};
use crate::catalog::Shape;
use crate::workflow::compile::text_of;
use serde_json::{Map, Value, json};

/// Two elements show whether a list is handled as one.
pub const ELEMENTS: usize = 2;
/// Below this depth, a known field that nothing reads is left out.
const DEEPEST_UNREAD: usize = 2;

pub struct Sampler<'a> {
    pub wants: &'a Wants<'a>,
    pub demands: &'a Demands,
}

impl Sampler<'_> {
    /// An item of a step. Values differ with `nth`, and matched fields agree for the same one.
    pub fn item(&self, step: usize, failed: bool, nth: usize) -> Value {
        let place = Place::root(step, failed);
        let step = &self.wants.steps.all[step];
        let error = Shape::from(json!({ "error": { "message": "string" } }));
        let shape = if failed { Some(&error) } else { step.output.map(|it| &it.fields) };
        let mut item = self.object(&place, self.wants.of(place.origin), shape, nth);
        if step.kind == "webhook" {
            if step.text("authentication") != "jwtAuth" {
                item.shift_remove("jwtPayload");
            }
            if step.takes_query() {
                item.insert("body".into(), json!({}));
            }
            for part in TEXT_PARTS {
                item.get_mut(part).into_iter().for_each(make_text);
            }
        }
        item.into()
    }

    fn value(
        &self,
        place: &Place,
        want: Option<&Want>,
        shape: Option<&Shape>,
        nth: usize,
    ) -> Value {
        let name = (0..place.path.len()).rev().find_map(|at| place.field(at)).unwrap_or("value");
        let usual = match kind_of(name, want, shape) {
            Kind::Object => self.object(place, want, shape, nth).into(),
            Kind::List => {
                let inner =
                    if let Some(Shape::List(inner)) = shape { Some(&**inner) } else { None };
                let (place, want) = (place.join(Key::Each), want.and_then(|it| it.each.as_deref()));
                let count = if place.path.iter().filter(|it| **it == Key::Each).count() > 2 {
                    1
                } else {
                    ELEMENTS
                };
                (0..count).map(|nth| self.value(&place, want, inner, nth)).collect()
            }
            Kind::Number if want.is_some_and(|it| it.is_key) => (nth + 1).into(),
            _ if want.is_some_and(|it| it.is_key) => (nth + 1).to_string().into(),
            Kind::Number if shape == Some(&Shape::String) => {
                scalar(Kind::Number, name, nth).to_string().into()
            }
            kind => scalar(kind, name, nth),
        };
        self.demands.choose(place, usual.clone()).unwrap_or(usual)
    }

    fn object(
        &self,
        place: &Place,
        want: Option<&Want>,
        shape: Option<&Shape>,
        nth: usize,
    ) -> Map<String, Value> {
        let read = want.into_iter().flat_map(|it| it.needed().map(|(name, _)| name.as_str()));
        let known = shape.filter(|_| place.path.len() <= DEEPEST_UNREAD);
        let known = known.into_iter().flat_map(Shape::fields).map(|(name, _)| name);
        let mut object = Map::new();
        for name in read.chain(known) {
            if !object.contains_key(name) {
                let want = want.and_then(|it| it.fields.get(name));
                let shape = shape.and_then(|it| it.field(name));
                let place = place.join(Key::Field(name.to_owned()));
                object.insert(name.to_owned(), self.value(&place, want, shape, nth));
            }
        }
        // It is used whole, so it should hold something that shows where it went.
        if object.is_empty() && (want.is_some_and(|it| it.is_needed) || place.path.is_empty()) {
            object.insert("sample".into(), (nth + 1).into());
        }
        object.retain(|_, value| !value.is_null());
        object
    }
}

/// As a request's query and headers are.
pub fn make_text(fields: &mut Value) {
    let values = fields.as_object_mut().into_iter().flat_map(Map::values_mut);
    values.filter(|it| it.is_number() || it.is_boolean()).for_each(|it| *it = text_of(it).into());
}

/// What the catalog knows comes first, then the way in which the value is used, then its name.
fn kind_of(name: &str, want: Option<&Want>, shape: Option<&Shape>) -> Kind {
    let used = want.and_then(|want| match () {
        _ if want.each.is_some() => Some(Kind::List),
        _ if !want.fields.is_empty() => Some(Kind::Object),
        _ => want.kind,
    });
    let is_text =
        |kind: &Kind| matches!(kind, Kind::Date | Kind::Url | Kind::Email | Kind::JsonText);
    let named = kind_named(name);
    match (shape, used) {
        (Some(Shape::Number), _) | (Some(Shape::String), Some(Kind::Number)) => Kind::Number,
        (Some(Shape::Boolean), _) => Kind::Boolean,
        (Some(Shape::List(_)), _) => Kind::List,
        (Some(Shape::Object(known)), Some(Kind::List)) if known.is_empty() => Kind::List,
        (Some(Shape::Object(_)), _) => Kind::Object,
        (Some(Shape::String), _) | (_, Some(Kind::Text)) => {
            used.filter(is_text).or(named.filter(is_text)).unwrap_or(Kind::Text)
        }
        (_, Some(kind)) => kind,
        _ if want.is_some_and(|it| it.is_key) => Kind::Number,
        _ => named.or(want.and_then(|it| it.likely)).unwrap_or(Kind::Text),
    }
}

fn kind_named(name: &str) -> Option<Kind> {
    let lower = name.to_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    Some(match () {
        _ if ends(&["email", "e-mail"]) => Kind::Email,
        _ if ends(&["url", "link"]) => Kind::Url,
        _ if ends(&["date", "_at", "timestamp"]) || name.ends_with("At") => Kind::Date,
        _ if ends(&["amount", "price", "total", "quantity", "_count", "_id"]) => Kind::Number,
        _ if matches!(lower.as_str(), "id" | "count" | "number") => Kind::Number,
        _ => return None,
    })
}

fn scalar(kind: Kind, name: &str, nth: usize) -> Value {
    match kind {
        // Different fields get different numbers, so that a mix-up shows.
        Kind::Number => (2 + name.bytes().map(usize::from).sum::<usize>() % 40 + nth).into(),
        Kind::Boolean => true.into(),
        Kind::Date => format!("2026-03-{}T09:30:00.000Z", 14 + nth).into(),
        Kind::Url => format!("https://example.com/{}", nth + 1).into(),
        Kind::Email => ["ada@example.com", "bo@example.com"][nth % 2].into(),
        Kind::JsonText => "{}".into(),
        _ if nth == 0 => format!("Sample {name}").into(),
        _ => format!("Sample {name} {}", nth + 1).into(),
    }
}
