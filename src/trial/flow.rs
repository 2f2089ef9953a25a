//! What is known of a value before a run: where in the outside data it comes from.

use serde_json::Value;

/// Past this many parts a value counts as unknown, so that the work stays linear.
const MOST_PARTS: usize = 400;

/// A trigger or a stand-in, whose items we make up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub step: usize,
    /// The `error` that it adds to an item which fails.
    pub failed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub origin: Origin,
    pub path: Vec<Key>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Field(String),
    /// Every element of a list.
    Each,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Flow {
    #[default]
    Unknown,
    /// Not there, whatever the data.
    Missing,
    Literal(Value),
    Data(Place),
    /// Surely text, which reads like the data at these places.
    Text(Vec<Place>),
    /// Surely a number: the one at these places if `exact`, else one that grows with them.
    Number {
        places: Vec<Place>,
        exact: bool,
    },
    Length(Vec<Place>),
    Test(Test),
    List(Box<Flow>),
    /// Other fields are looked for in `rest`.
    Object {
        fields: Vec<(String, Flow)>,
        rest: Box<Flow>,
    },
    Either(Vec<Flow>),
    /// `$input` or `$('Step')`, with the data of its items.
    Items(Box<Flow>),
}

/// A condition, as far as samples can steer it.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Unknown,
    /// It reads something that is missing, so the data has no say.
    Fixed(bool),
    Is(Vec<Place>, Op),
    Not(Box<Test>),
    All(Vec<Test>),
    /// What is likely to make it hold, and what to make it fail.
    Roughly(Box<[Test; 2]>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    Exists,
    Truthy,
    /// Not an empty text, list or object.
    Filled,
    Equals(Value),
    Above(Value),
    Below(Value),
    Contains(Value),
    StartsWith(String),
    EndsWith(String),
    Matches(String),
    LongerThan(usize),
}

impl Place {
    pub fn root(step: usize, failed: bool) -> Self {
        Self { origin: Origin { step, failed }, path: Vec::new() }
    }

    pub fn join(&self, key: Key) -> Self {
        Self { origin: self.origin, path: self.path.iter().cloned().chain([key]).collect() }
    }

    pub fn field(&self, depth: usize) -> Option<&str> {
        match self.path.get(depth)? {
            Key::Field(name) => Some(name),
            Key::Each => None,
        }
    }

    /// Such as `body.lines[].price`.
    pub fn dotted(&self) -> String {
        let written = self.path.iter().map(|key| match key {
            Key::Field(name) => format!(".{name}"),
            Key::Each => "[]".to_owned(),
        });
        written.collect::<String>().trim_start_matches('.').to_owned()
    }
}

impl Flow {
    pub fn object(fields: Vec<(String, Flow)>, rest: Flow) -> Self {
        Self::Object { fields, rest: Box::new(rest) }
    }

    pub fn list(element: Flow) -> Self {
        Self::List(Box::new(element))
    }

    /// One of n8n's items, whose data is under `json`.
    pub fn item(data: Flow) -> Self {
        Self::object(vec![("json".into(), data)], Flow::Unknown)
    }

    /// Missing only if all of them are.
    pub fn either(choices: impl IntoIterator<Item = Flow>) -> Self {
        let mut kept = Vec::new();
        for choice in choices {
            let choices = if let Self::Either(inner) = choice { inner } else { vec![choice] };
            for choice in choices {
                if choice != Self::Missing && !kept.contains(&choice) {
                    kept.push(choice);
                }
            }
        }
        match kept.len() {
            0 => Self::Missing,
            1 => kept.remove(0),
            _ => Self::Either(kept).bounded(),
        }
    }

    /// The places whose data it stands for, more or less unchanged.
    pub fn places(&self) -> Vec<Place> {
        match self {
            Self::Data(place) => vec![place.clone()],
            Self::Text(places) | Self::Number { places, exact: true } => places.clone(),
            Self::Either(choices) => choices.iter().flat_map(Self::places).collect(),
            _ => Vec::new(),
        }
    }

    /// Every place that goes into it.
    pub fn sources(&self) -> Vec<Place> {
        match self {
            Self::Data(place) => vec![place.clone()],
            Self::Text(places) | Self::Number { places, .. } | Self::Length(places) => {
                places.clone()
            }
            _ => self.parts().into_iter().flat_map(Self::sources).collect(),
        }
    }

    pub fn bounded(self) -> Self {
        if self.size() > MOST_PARTS { Self::Unknown } else { self }
    }

    /// The same, after code that may have changed it in ways that we do not follow.
    pub fn loosened(self) -> Self {
        match self {
            Self::Missing | Self::Literal(_) => Self::Unknown,
            Self::List(element) => Self::list(element.loosened()),
            Self::Object { fields, rest } => {
                let fields = fields.into_iter().map(|(name, flow)| (name, flow.loosened()));
                Self::object(fields.collect(), rest.loosened())
            }
            Self::Either(choices) => Self::either(choices.into_iter().map(Self::loosened)),
            Self::Data(_) | Self::Text(_) => Self::either([self, Self::Unknown]),
            other => other,
        }
    }

    fn parts(&self) -> Vec<&Flow> {
        match self {
            Self::List(inner) | Self::Items(inner) => vec![inner],
            Self::Object { fields, rest } => {
                fields.iter().map(|(_, flow)| flow).chain([&**rest]).collect()
            }
            Self::Either(choices) => choices.iter().collect(),
            _ => Vec::new(),
        }
    }

    fn size(&self) -> usize {
        1 + match self {
            Self::Text(places) | Self::Number { places, .. } | Self::Length(places) => places.len(),
            Self::Test(test) => test.size(),
            _ => self.parts().into_iter().map(Self::size).sum(),
        }
    }
}

impl Test {
    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn any(tests: impl IntoIterator<Item = Test>) -> Self {
        Self::All(tests.into_iter().map(Self::negated).collect()).negated()
    }

    /// Its result, if the data has no say.
    pub fn constant(&self) -> Option<bool> {
        match self {
            Self::Fixed(result) => Some(*result),
            Self::Not(inner) => inner.constant().map(|result| !result),
            Self::All(tests) => {
                let results: Vec<_> = tests.iter().map(Self::constant).collect();
                let all_hold = !results.is_empty() && !results.contains(&None);
                if results.contains(&Some(false)) { Some(false) } else { all_hold.then_some(true) }
            }
            _ => None,
        }
    }

    /// Whether we understand all of it.
    pub fn is_clear(&self) -> bool {
        match self {
            Self::Unknown | Self::Roughly(_) => false,
            Self::Fixed(_) | Self::Is(..) => true,
            Self::Not(inner) => inner.is_clear(),
            Self::All(tests) => tests.iter().all(Self::is_clear),
        }
    }

    fn size(&self) -> usize {
        1 + match self {
            Self::Unknown | Self::Fixed(_) => 0,
            Self::Is(places, _) => places.len(),
            Self::Not(inner) => inner.size(),
            Self::All(tests) => tests.iter().map(Self::size).sum(),
            Self::Roughly(tests) => tests.iter().map(Self::size).sum(),
        }
    }
}
