//! What a script asks of its values, whether or not it is known what they are.

use super::Script;
use oxc_ast::ast::{Argument, CallExpression, ChainElement, Expression, ObjectPropertyKind};

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub name: String,
    pub owner: Owner,
    /// `None` unless it is called.
    pub arguments: Option<Vec<Literal>>,
    /// Whether nothing is asked of it in turn.
    pub is_last: bool,
}

/// What stands just before a member.
#[derive(Debug, Clone, PartialEq)]
pub enum Owner {
    /// A variable, or another member.
    Named(String),
    /// A call of this function or method.
    ResultOf(String),
    Other,
}

/// An argument, as far as it is written out.
#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Text(String),
    /// An object, with those of its keys that are not computed.
    Keys(Vec<String>),
    Other,
}

impl Script {
    /// The name of every method that it calls.
    pub fn methods(&self) -> impl Iterator<Item = &str> {
        self.members.iter().filter(|it| it.arguments.is_some()).map(|it| it.name.as_str())
    }
}

impl Owner {
    pub(super) fn of(object: &Expression<'_>) -> Self {
        let result = |call: &CallExpression<'_>| name(&call.callee).map(Self::ResultOf);
        let owner = match object {
            Expression::CallExpression(call) => result(call),
            Expression::ChainExpression(chain)
                if let ChainElement::CallExpression(call) = &chain.expression =>
            {
                result(call)
            }
            other => name(other).map(Self::Named),
        };
        owner.unwrap_or(Self::Other)
    }
}

impl Literal {
    pub(super) fn of(argument: &Argument<'_>) -> Self {
        let key = |property: &ObjectPropertyKind<'_>| {
            Some(property.as_property()?.key.static_name()?.as_str()?.to_owned())
        };
        match argument {
            Argument::StringLiteral(it) if let Some(text) = it.value.as_str() => {
                Self::Text(text.to_owned())
            }
            Argument::ObjectExpression(object) => {
                Self::Keys(object.properties.iter().filter_map(key).collect())
            }
            _ => Self::Other,
        }
    }
}

fn name(expression: &Expression<'_>) -> Option<String> {
    match expression {
        Expression::Identifier(variable) => Some(variable.name.to_string()),
        other => other.as_member_expression()?.static_property_name()?.as_str().map(str::to_owned),
    }
}
