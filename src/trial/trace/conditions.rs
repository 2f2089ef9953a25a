//! The tests of If, Filter and Switch, one for each output.

use super::script::Reader;
use crate::trial::flow::{Flow, Op, Test};
use crate::trial::steps::Step;
use crate::trial::wants::Kind;
use serde_json::Value;

/// Stands for the moment of the run, to which dates are mostly compared.
const PRESENT: &str = "2050-01-01T00:00:00Z";

pub struct Conditions<'r, 't, 'w> {
    pub reader: &'r mut Reader<'t, 'w>,
    pub step: &'r Step<'r>,
    /// Whether a strict comparison is given text where it takes another type.
    pub has_wrong_type: bool,
}

impl Conditions<'_, '_, '_> {
    pub fn by_output(&mut self) -> Vec<Test> {
        let step = self.step;
        if step.kind != "switch" {
            let test = self.filter(step.get("conditions"));
            return vec![test.clone(), test.negated()];
        }
        if step.text("mode") == "expression" {
            let chosen = self.reader.parameter(step.get("output"));
            let outputs = 0..step.get("numberOutputs").as_u64().unwrap_or(4).min(64);
            return outputs
                .map(|n| self.reader.wants.test(&chosen, Op::Equals(n.into())))
                .collect();
        }
        let mut rules: Vec<_> =
            step.entries("rules.values").iter().map(|it| self.filter(&it["conditions"])).collect();
        for rule in step.entries("rules.rules") {
            let (left, kind) = (step.get("value1"), step.text("dataType"));
            rules.push(self.row(left, kind, &rule["operation"], &rule["value2"], false));
        }
        let is_exclusive = step.get("options.allMatchingOutputs") != true;
        let none_of = |rules: &[Test]| Test::any(rules.iter().cloned()).negated();
        let taken = rules.iter().enumerate().map(|(at, rule)| match is_exclusive && at > 0 {
            true => Test::All(vec![rule.clone(), none_of(&rules[..at])]),
            false => rule.clone(),
        });
        taken.chain([none_of(&rules)]).collect()
    }

    fn filter(&mut self, filter: &Value) -> Test {
        let step = self.step;
        let is_loose = filter["options"]["typeValidation"] == "loose"
            || step.get("looseTypeValidation") == true
            || step.get("options.looseTypeValidation") == true;
        let rows_of = |key: &str| filter[key].as_array().into_iter().flatten();
        let mut rows = Vec::new();
        for row in rows_of("conditions") {
            let (left, right, operator) = (&row["leftValue"], &row["rightValue"], &row["operator"]);
            let kind = operator["type"].as_str().unwrap_or_default();
            rows.push(self.row(left, kind, &operator["operation"], right, !is_loose));
        }
        // The first version of If lists its rows by type.
        for kind in ["string", "number", "boolean", "dateTime"] {
            for row in rows_of(kind) {
                rows.push(self.row(&row["value1"], kind, &row["operation"], &row["value2"], false));
            }
        }
        let joints = [&filter["combinator"], step.get("combineOperation")];
        match joints.into_iter().any(|joint| joint == "or" || joint == "any") {
            _ if rows.is_empty() => Test::Unknown,
            true => Test::any(rows),
            false => Test::All(rows),
        }
    }

    fn row(
        &mut self,
        left: &Value,
        kind: &str,
        operation: &Value,
        right: &Value,
        is_strict: bool,
    ) -> Test {
        let left = self.reader.parameter(left);
        let right = match (self.reader.parameter(right), kind) {
            (Flow::Literal(Value::String(text)), "number") => {
                text.parse().map_or(Flow::Unknown, |it| Flow::Literal(crate::trial::number(it)))
            }
            (Flow::Literal(Value::Null), "boolean") => Flow::Literal(false.into()),
            (Flow::Unknown | Flow::Text(_), "dateTime") => Flow::Literal(PRESENT.into()),
            (right, _) => right,
        };
        let wants = &mut *self.reader.wants;
        if let Some(kind) = Kind::named(kind) {
            self.has_wrong_type |= is_strict
                && !matches!(kind, Kind::Text | Kind::Date)
                && wants.is_surely_text(&left);
            wants.expect(&left, kind);
            wants.suspect(&right, kind);
        }
        let literal = if let Flow::Literal(value) = &right { Some(value.clone()) } else { None };
        let text = literal.as_ref().and_then(Value::as_str).map(str::to_owned);
        let operation = operation.as_str().unwrap_or("equal");
        let (operation, is_negated) = match operation {
            "gte" | "largerEqual" | "afterOrEquals" => ("lt".to_owned(), true),
            "lte" | "smallerEqual" | "beforeOrEquals" => ("gt".to_owned(), true),
            "lengthGte" => ("lengthlt".to_owned(), true),
            "lengthLte" => ("lengthgt".to_owned(), true),
            "lengthNotEquals" => ("lengthequals".to_owned(), true),
            "isNotEmpty" => ("empty".to_owned(), true),
            _ => (operation.trim_start_matches("not").to_lowercase(), operation.starts_with("not")),
        };
        let (operation, left) = match operation.strip_prefix("length") {
            Some(operation) => (operation, wants.member(&left, "length")),
            None => (operation.as_str(), left),
        };
        let mut holds = |op: Option<Op>| op.map_or(Test::Unknown, |op| wants.test(&left, op));
        let test = match operation {
            "exists" => holds(Some(Op::Exists)),
            "empty" | "isempty" => holds(Some(Op::Filled)).negated(),
            "true" => holds(Some(Op::Equals(true.into()))),
            "false" => holds(Some(Op::Equals(false.into()))),
            "contains" => holds(literal.map(Op::Contains)),
            "startswith" => holds(text.map(Op::StartsWith)),
            "endswith" => holds(text.map(Op::EndsWith)),
            "regex" => holds(text.map(Op::Matches)),
            "equals" | "equal" => wants.compare(&left, Op::Equals, &right),
            "gt" | "larger" | "after" => wants.compare(&left, Op::Above, &right),
            "lt" | "smaller" | "before" => wants.compare(&left, Op::Below, &right),
            _ => Test::Unknown,
        };
        if is_negated { test.negated() } else { test }
    }
}
