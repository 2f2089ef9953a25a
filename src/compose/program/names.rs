//! What a program's variables stand for, in the language of plans.

use super::statement::{EVENT, Shape, Term};
use crate::compose::values::Values;
use crate::workflow::compile::text_of;
use crate::workflow::script::{self, Link};
use regex::Regex;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

const LIST_MEMBERS: [&str; 12] = [
    "length", "map", "filter", "reduce", "find", "some", "every", "slice", "sort", "join",
    "flatMap", "at",
];
/// Variables are written out wherever they are used, which a chain of them could make huge.
const MAX_CODE_BYTES: usize = 4000;

/// What [`Names::code`] and [`Names::list`] write for a name that may mean the whole body or list.
static GUESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\w+ \?\? body\)|\w+\.(\w+) \?\? all\(").expect("a valid pattern")
});

#[derive(Clone)]
pub struct Names<'a> {
    values: &'a Values<'a>,
    bound: HashMap<String, Meaning>,
    /// What an undeclared name in a service's arguments must mean: the one field that the program asks for and never uses.
    pub spare: Option<String>,
}

#[derive(Clone)]
pub enum Meaning {
    /// The item of a step.
    Item(String),
    /// What a step fetched: one item, or an item for each element of a list.
    Reply(String),
    Value {
        code: String,
        value: Value,
    },
}

impl Meaning {
    pub fn computed(code: String) -> Self {
        Self::Value { value: format!("{{{{{code}}}}}").into(), code }
    }
}

impl<'a> Names<'a> {
    pub fn new(values: &'a Values<'a>) -> Self {
        Self { values, bound: HashMap::new(), spare: None }
    }

    pub fn bind(&mut self, name: &str, meaning: Meaning) {
        self.bound.insert(name.into(), meaning);
    }

    /// The same names, without a guess at those that were not declared.
    pub fn strict(&self) -> Self {
        Self { spare: None, ..self.clone() }
    }

    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.bound.get(name)
    }

    pub fn declare(&mut self, name: &str, term: &Term) -> Result<(), String> {
        let meaning = match self.bound.get(&term.code) {
            Some(meaning) => meaning.clone(),
            None => Meaning::Value { code: self.code(&term.code)?, value: self.value(term)? },
        };
        self.bind(name, meaning);
        Ok(())
    }

    /// A term as the argument of a step.
    pub fn value(&self, term: &Term) -> Result<Value, String> {
        Ok(match (&term.shape, self.bound.get(&term.code)) {
            (Shape::Constant(Value::String(text)), _) => self.with_blanks(text).into(),
            (Shape::Constant(value), _) | (_, Some(Meaning::Value { value, .. })) => value.clone(),
            (Shape::Text(parts), _) => {
                let part = |part| match self.value(part)? {
                    Value::Object(_) => {
                        Ok(format!("{{{{JSON.stringify({})}}}}", self.code(&part.code)?))
                    }
                    value => Ok(text_of(&value)),
                };
                parts.iter().map(part).collect::<Result<String, String>>()?.into()
            }
            (Shape::Object(fields), _) => {
                let field = |(key, term): &(String, Term)| Ok((key.clone(), self.value(term)?));
                Value::Object(fields.iter().map(field).collect::<Result<_, String>>()?)
            }
            (Shape::Other, _) if let Some(url) = self.values.url(&term.code) => url.into(),
            (Shape::Other, _) => format!("{{{{{}}}}}", self.code(&term.code)?).into(),
        })
    }

    /// An expression with its variables written out.
    pub fn code(&self, source: &str) -> Result<String, String> {
        let parsed = script::expression(source).map_err(|error| format!("`{source}`: {error}"))?;
        let (mut code, mut done) = (String::new(), 0);
        for name in &parsed.identifiers {
            let member = |at: usize| match name.chain.get(at) {
                Some(Link::Member { name, span }) => Some((name.as_str(), span.end)),
                _ => None,
            };
            let is_list = |at: usize| {
                member(at).is_some_and(|it| LIST_MEMBERS.contains(&it.0))
                    || name.chain.get(at) == Some(&Link::Index)
            };
            let (written, end) = match (self.bound.get(&name.name), member(0)) {
                (Some(Meaning::Reply(step)), _) if is_list(0) => {
                    (self.list(step, &name.name), name.span.end)
                }
                (Some(Meaning::Reply(step)), Some((field, end)))
                    if is_list(1) && source[..end].ends_with(&format!(".{field}")) =>
                {
                    (self.list(step, field), end)
                }
                // It also forgets which of two steps a field came from.
                (Some(Meaning::Reply(step)), Some((field, end)))
                    if let Some(Meaning::Value { code, .. }) = self.bound.get(field)
                        && is_path(code)
                        && !code.starts_with(step)
                        && source[..end].ends_with(&format!(".{field}")) =>
                {
                    (format!("({step}.{field} ?? {code})"), end)
                }
                (Some(Meaning::Reply(step) | Meaning::Item(step)), _) => {
                    (step.clone(), name.span.end)
                }
                (Some(Meaning::Value { code, .. }), _) if is_path(code) || name.name == source => {
                    (code.clone(), name.span.end)
                }
                (Some(Meaning::Value { code, .. }), _) => (format!("({code})"), name.span.end),
                // As in `lead.name`, where the lead is what was posted.
                (None, Some(_)) if !is_list(0) && self.may_name_the_body(&name.name) => {
                    (format!("({} ?? body)", name.name), name.span.end)
                }
                // A function that is called here has not become a step, and is no field either.
                (None, None) if matches!(name.chain.first(), Some(Link::Call { .. })) => {
                    (self.strict().undeclared(&name.name)?, name.span.end)
                }
                (None, _) => (self.undeclared(&name.name)?, name.span.end),
            };
            code += &source[done..name.span.start];
            if name.shorthand {
                code += &format!("{}: ", name.name);
            }
            code += &written;
            done = end;
        }
        if code.len() > MAX_CODE_BYTES {
            return Err("write shorter expressions".into());
        }
        Ok(code + &source[done..])
    }

    /// A text in which each blank, such as `<guest>`, holds the variable of that name.
    fn with_blanks(&self, text: &str) -> String {
        self.bound.iter().fold(as_text(text), |text, (name, meaning)| match meaning {
            Meaning::Value { value, .. } if !self.values.text.contains(&format!("</{name}>")) => {
                text.replace(&format!("<{name}>"), &text_of(value))
            }
            _ => text,
        })
    }

    /// A URL in which each blank that is named after a variable holds that variable.
    pub fn filled(&self, url: &str) -> String {
        self.bound.iter().fold(url.to_owned(), |url, (name, meaning)| match meaning {
            Meaning::Value { value, .. } => {
                url.replace(&format!("{{{{{name}}}}}"), &text_of(value))
            }
            _ => url,
        })
    }

    /// The list that a step fetched. A small model mixes up a list and an object that holds one, so
    /// where the request has the name, both are allowed for.
    pub fn list(&self, step: &str, name: &str) -> String {
        match self.values.keys().contains(&name) {
            true => format!("({step}.{name} ?? all({step}))"),
            false => format!("all({step})"),
        }
    }

    fn may_name_the_body(&self, name: &str) -> bool {
        matches!(self.bound.get(EVENT), Some(Meaning::Item(step)) if step == "Webhook")
            && name.starts_with(char::is_lowercase)
            && !["headers", "query", "body"].contains(&name)
            && self.values.fields().contains(&name)
    }

    fn undeclared(&self, name: &str) -> Result<String, String> {
        let is_built_in = name.starts_with(char::is_uppercase) && !name.starts_with("URL")
            || [
                "headers",
                "query",
                "undefined",
                "parseInt",
                "parseFloat",
                "isNaN",
                "encodeURIComponent",
            ]
            .contains(&name);
        match (&self.spare, self.values.url(name)) {
            (_, Some(url)) if !url.contains("{{") => Ok(Value::from(url).to_string()),
            _ if is_built_in => Ok(name.into()),
            (Some(spare), _) => Ok(spare.clone()),
            _ if name == "body" || self.values.fields().contains(&name) => Ok(name.into()),
            _ if name.starts_with("result_") => Err("use only what the request gives".into()),
            _ => Err(format!("there is no `{name}`")),
        }
    }
}

/// The names by which some code reads fetched lists.
pub fn guessed_lists(code: &str) -> BTreeSet<String> {
    GUESS.captures_iter(code).filter_map(|it| Some(it.get(1)?.as_str().to_owned())).collect()
}

pub fn without_guesses(code: &str) -> Cow<'_, str> {
    GUESS.replace_all(code, "")
}

/// Braces around a name are how people write a blank. Any others are not to become an expression.
fn as_text(text: &str) -> String {
    let mut parts = text.split("{{");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| match part.split_once("}}") {
        Some((name, _)) if is_path(name.trim()) => text + "{{" + part,
        _ => text + "{{'{'.repeat(2)}}" + part,
    })
}

pub fn is_path(code: &str) -> bool {
    code.starts_with(char::is_alphabetic)
        && code.chars().all(|it| it.is_alphanumeric() || "._".contains(it))
}
