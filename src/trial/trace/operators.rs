//! What an operator says about the data on its sides.

use super::script::Reader;
use crate::trial::flow::{Flow, Op, Test};
use crate::trial::wants::Kind;
use oxc_ast::ast::*;
use serde_json::Value;

impl Reader<'_, '_> {
    pub(super) fn binary(&mut self, it: &BinaryExpression<'_>) -> Flow {
        use BinaryOperator::*;
        let (left, right) = (self.eval(&it.left), self.eval(&it.right));
        let is_text = |flow: &Flow| matches!(flow, Flow::Text(_) | Flow::Literal(Value::String(_)));
        let is_data = |flow: &Flow| !flow.places().is_empty();
        let test = match it.operator {
            Addition if is_text(&left) || is_text(&right) => return Flow::Text(Vec::new()),
            Addition | Subtraction | Multiplication | Division | Remainder | Exponential => {
                for side in [&left, &right] {
                    match it.operator {
                        Addition => self.wants.suspect(side, Kind::Number),
                        _ => self.wants.expect(side, Kind::Number),
                    }
                }
                let places = [left.sources(), right.sources()].concat();
                return Flow::Number { places, exact: false };
            }
            Equality | StrictEquality
                if self.callbacks > 0 && is_data(&left) && is_data(&right) =>
            {
                [left, right].iter().for_each(|side| self.wants.expect_key(side));
                Test::Unknown
            }
            Equality | StrictEquality => self.wants.compare(&left, Op::Equals, &right),
            Inequality | StrictInequality => {
                self.wants.compare(&left, Op::Equals, &right).negated()
            }
            GreaterThan => self.wants.compare(&left, Op::Above, &right),
            LessThan => self.wants.compare(&left, Op::Below, &right),
            GreaterEqualThan => self.wants.compare(&left, Op::Below, &right).negated(),
            LessEqualThan => self.wants.compare(&left, Op::Above, &right).negated(),
            _ => Test::Unknown,
        };
        Flow::Test(test)
    }

    pub(super) fn logical(&mut self, it: &LogicalExpression<'_>) -> Flow {
        let left = self.eval(&it.left);
        let is_spare = it.operator == LogicalOperator::Coalesce && !left.places().is_empty();
        self.wants.spare += usize::from(is_spare);
        let sides = [left, self.eval(&it.right)];
        self.wants.spare -= usize::from(is_spare);
        if is_spare {
            self.wants.fallbacks.push((sides[0].places(), sides[1].places()));
        }
        if let Flow::Literal(fallback) = &sides[1] {
            Kind::of(fallback).into_iter().for_each(|kind| self.wants.suspect(&sides[0], kind));
        }
        let is_fallback = !sides.iter().any(|side| matches!(side, Flow::Test(_)));
        let mut tests = || sides.each_ref().map(|side| self.wants.test(side, Op::Truthy));
        match it.operator {
            LogicalOperator::And => Flow::Test(Test::All(tests().into())),
            LogicalOperator::Or if !is_fallback => Flow::Test(Test::any(tests())),
            _ => Flow::either(sides),
        }
    }

    pub(super) fn unary(&mut self, it: &UnaryExpression<'_>) -> Flow {
        match (it.operator, self.eval(&it.argument)) {
            (UnaryOperator::LogicalNot, flow) => {
                Flow::Test(self.wants.test(&flow, Op::Truthy).negated())
            }
            (UnaryOperator::UnaryNegation, Flow::Literal(Value::Number(number))) => {
                Flow::Literal(crate::trial::number(-number.as_f64().unwrap_or_default()))
            }
            (UnaryOperator::UnaryPlus | UnaryOperator::UnaryNegation, flow) => self.number(&flow),
            _ => Flow::Unknown,
        }
    }

    pub(super) fn assign(&mut self, it: &AssignmentExpression<'_>) -> Flow {
        let value = self.eval(&it.right);
        if it.operator != AssignmentOperator::Assign {
            self.wants.suspect(&value, Kind::Number);
        }
        if let AssignmentTarget::AssignmentTargetIdentifier(name) = &it.left {
            self.widen(name.name.as_str(), value.clone());
        }
        value
    }
}
