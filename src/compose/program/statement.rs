//! The few kinds of statement that a workflow has.

use crate::workflow::script;
use serde_json::Value;

/// The name of what the trigger gives.
pub const EVENT: &str = "event_";

pub struct Program {
    pub name: String,
    pub trigger: String,
    pub arguments: Vec<Term>,
    pub body: Vec<Statement>,
}

#[derive(Debug, Clone)]
pub enum Statement {
    Call {
        result: String,
        function: String,
        arguments: Vec<Term>,
    },
    Let {
        name: String,
        term: Term,
    },
    /// Gives a new value to a variable that may have been declared outside a loop.
    Assign {
        name: String,
        term: Term,
    },
    If {
        test: String,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Each {
        element: String,
        list: String,
        body: Vec<Statement>,
    },
    Try {
        body: Vec<Statement>,
        rescue: Vec<Statement>,
    },
    /// `return` or `continue`.
    Stop,
}

/// An expression with no effects in it.
#[derive(Debug, Clone)]
pub struct Term {
    pub code: String,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub enum Shape {
    Constant(Value),
    Text(Vec<Term>),
    Object(Vec<(String, Term)>),
    Other,
}

impl Program {
    /// The trigger's fields that no statement reads.
    pub fn unused_fields(&self) -> impl Iterator<Item = &str> {
        let fields = self.body.iter().filter_map(|statement| match statement {
            Statement::Let { name, term } if term.code.starts_with(&format!("{EVENT}.")) => {
                Some(name.as_str())
            }
            _ => None,
        });
        fields.filter(|name| !self.body.iter().any(|it| it.mentions(name)))
    }
}

impl Term {
    pub fn code(code: impl Into<String>) -> Self {
        Self { code: code.into(), shape: Shape::Other }
    }
}

impl Statement {
    /// Whether it, or a statement in it, calls such a function.
    pub fn calls(&self, is_meant: &dyn Fn(&str) -> bool) -> bool {
        matches!(self, Self::Call { function, .. } if is_meant(function))
            || self.nested().any(|it| it.calls(is_meant))
    }

    /// How many statements fit, of it and those in it.
    pub fn count(&self, fits: &dyn Fn(&Self) -> bool) -> usize {
        usize::from(fits(self)) + self.nested().map(|it| it.count(fits)).sum::<usize>()
    }

    pub fn mentions(&self, name: &str) -> bool {
        let has = |code: &str| {
            script::expression(code).is_ok_and(|it| it.identifiers.iter().any(|it| it.name == name))
        };
        self.nested().any(|it| it.mentions(name))
            || match self {
                Self::Call { arguments, .. } => arguments.iter().any(|it| has(&it.code)),
                Self::Let { term: Term { code, .. }, .. }
                | Self::Assign { term: Term { code, .. }, .. }
                | Self::If { test: code, .. }
                | Self::Each { list: code, .. } => has(code),
                Self::Try { .. } | Self::Stop => false,
            }
    }

    /// The variables that it gives a new value.
    pub fn assigned(&self) -> Vec<&str> {
        match self {
            Self::Assign { name, .. } => vec![name],
            _ => self.nested().flat_map(Self::assigned).collect(),
        }
    }

    fn nested(&self) -> impl Iterator<Item = &Self> {
        let (first, second): (&[Self], &[Self]) = match self {
            Self::If { then, otherwise, .. } => (then, otherwise),
            Self::Try { body, rescue } => (body, rescue),
            Self::Each { body, .. } => (body, &[]),
            _ => (&[], &[]),
        };
        first.iter().chain(second)
    }
}
