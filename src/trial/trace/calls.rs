//! What calling a function or a method says about the data that it is called on.

use super::script::Reader;
use crate::trial::flow::{Flow, Op, Test};
use crate::trial::wants::Kind;
use oxc_ast::ast::{Argument, CallExpression, Expression, NewExpression};
use serde_json::Value;

impl Reader<'_, '_> {
    pub(super) fn call(&mut self, call: &CallExpression<'_>) -> Flow {
        let name = call.callee_name().unwrap_or_default();
        let Some(member) = call.callee.as_member_expression() else {
            let arguments = self.arguments(&call.arguments);
            self.apply(&call.callee, &arguments);
            return self.function(name, &arguments);
        };
        let object = member.object();
        if let Expression::Identifier(owner) = object
            && ["Math", "JSON", "Number", "Array", "Object", "DateTime", "Date"]
                .contains(&owner.name.as_str())
        {
            let arguments = self.arguments(&call.arguments);
            let is_date = owner.name.as_str().starts_with("Date") && name == "parse";
            return self.function(if is_date { "fromISO" } else { name }, &arguments);
        }
        let receiver = self.eval(object);
        let callback = call.arguments.first().and_then(Argument::as_expression);
        if let Some(callback) = callback.filter(|it| it.is_function()) {
            return self.iterate(&receiver, name, callback);
        }
        let first = self.arguments(&call.arguments).into_iter().next().unwrap_or_default();
        match (object, name) {
            (Expression::RegExpLiteral(regex), "test") => {
                let pattern = regex.regex.pattern.text.to_string();
                Flow::Test(self.wants.test(&first, Op::Matches(pattern)))
            }
            (Expression::Identifier(list), "push") => {
                self.widen(list.name.as_str(), Flow::list(first));
                Flow::Unknown
            }
            _ => self.method(&receiver, name, &first),
        }
    }

    pub(super) fn construct(&mut self, it: &NewExpression<'_>) -> Flow {
        let first = self.arguments(&it.arguments).into_iter().next().unwrap_or_default();
        if it.callee.is_specific_id("Date") {
            self.wants.expect(&first, Kind::Date);
        } else if it.callee.is_specific_id("Set") {
            return Flow::list(self.wants.element(&first));
        }
        Flow::Unknown
    }

    pub(super) fn number(&mut self, flow: &Flow) -> Flow {
        self.wants.expect(flow, Kind::Number);
        match flow {
            Flow::Number { .. } | Flow::Length(_) | Flow::Missing => flow.clone(),
            _ => Flow::Number { places: flow.places(), exact: true },
        }
    }

    fn arguments(&mut self, arguments: &[Argument<'_>]) -> Vec<Flow> {
        let flows = arguments.iter().map(|argument| match argument {
            Argument::SpreadElement(spread) => {
                let list = self.eval(&spread.argument);
                self.wants.element(&list)
            }
            _ => argument.as_expression().map_or(Flow::Unknown, |it| self.eval(it)),
        });
        flows.collect()
    }

    fn function(&mut self, name: &str, arguments: &[Flow]) -> Flow {
        let first = arguments.first().unwrap_or(&Flow::Unknown);
        let mut expecting = |kind| {
            self.wants.expect(first, kind);
            Flow::Unknown
        };
        match (name, first) {
            ("$", Flow::Literal(Value::String(step))) => {
                Flow::Items(Box::new(self.outputs.get(step.as_str()).cloned().unwrap_or_default()))
            }
            ("$items", Flow::Literal(Value::String(step))) => {
                Flow::list(Flow::item(self.outputs.get(step.as_str()).cloned().unwrap_or_default()))
            }
            ("$if", _) => Flow::either(arguments.iter().skip(1).cloned()),
            ("$ifEmpty", _) => Flow::either(arguments.iter().cloned()),
            ("parse", _) => expecting(Kind::JsonText),
            ("fromISO", _) => expecting(Kind::Date),
            ("keys" | "values" | "entries", _) => expecting(Kind::Object),
            ("isArray", _) => {
                expecting(Kind::List);
                Flow::Test(self.wants.test(first, Op::Exists))
            }
            ("Boolean", _) => Flow::Test(self.wants.test(first, Op::Truthy)),
            ("String" | "encodeURIComponent" | "encodeURI", _) => Flow::Text(first.places()),
            ("stringify", _) => Flow::Text(Vec::new()),
            ("from", _) => Flow::list(self.wants.element(first)),
            ("Number" | "parseInt" | "parseFloat" | "round" | "floor" | "ceil" | "abs", _) => {
                self.number(first)
            }
            ("min" | "max" | "pow" | "sqrt" | "isNaN" | "isFinite" | "isInteger", _) => {
                arguments.iter().for_each(|it| self.wants.expect(it, Kind::Number));
                Flow::Unknown
            }
            _ => Flow::Unknown,
        }
    }

    /// A method that is given a function.
    fn iterate(&mut self, list: &Flow, name: &str, callback: &Expression<'_>) -> Flow {
        let element = self.wants.element(list);
        let arguments = match name {
            "reduce" => vec![Flow::Unknown, element.clone()],
            "sort" | "toSorted" => vec![element.clone(), element.clone()],
            _ => vec![element.clone()],
        };
        let result = self.apply(callback, &arguments);
        let test = self.wants.test(&result, Op::Truthy);
        if matches!(name, "filter" | "find" | "findLast" | "findIndex") {
            self.wants.preferences.push(test.clone());
        }
        match name {
            _ if *list == Flow::Missing => Flow::Missing,
            "map" => Flow::list(result),
            "flatMap" => Flow::list(self.wants.element(&result)),
            "filter" | "sort" | "toSorted" => Flow::list(element),
            "find" | "findLast" => element,
            "some" | "every" if test.constant().is_none() => Flow::Test(test),
            "reduce" if matches!(result, Flow::Number { .. }) => result,
            _ => Flow::Unknown,
        }
    }

    fn method(&mut self, receiver: &Flow, name: &str, argument: &Flow) -> Flow {
        let literal = if let Flow::Literal(value) = argument { Some(value) } else { None };
        let text = literal.and_then(Value::as_str).map(str::to_owned);
        let test = |it: &mut Self, op: Option<Op>| {
            Flow::Test(op.map_or(Test::Unknown, |op| it.wants.test(receiver, op)))
        };
        match (receiver, name) {
            (Flow::Items(data), "all") => {
                self.wants.expect_many(data);
                Flow::list(Flow::item((**data).clone()))
            }
            (Flow::Items(data), "first" | "last" | "itemMatching") => Flow::item((**data).clone()),
            (Flow::List(choices), "includes") if literal.is_none() => {
                let choices = match &**choices {
                    Flow::Either(choices) => choices.as_slice(),
                    only => std::slice::from_ref(only),
                };
                let equal = choices.iter().map(|it| self.wants.compare(argument, Op::Equals, it));
                Flow::Test(Test::any(equal))
            }
            (_, "includes") => test(self, literal.cloned().map(Op::Contains)),
            (_, "startsWith") => test(self, text.map(Op::StartsWith)),
            (_, "endsWith") => test(self, text.map(Op::EndsWith)),
            (_, "isNotEmpty") => test(self, Some(Op::Filled)),
            (_, "isEmpty") => Flow::Test(self.wants.test(receiver, Op::Filled).negated()),
            (_, "isEmail") => {
                self.wants.expect(receiver, Kind::Email);
                test(self, Some(Op::Contains("@".into())))
            }
            (Flow::Missing, _) => Flow::Missing,
            _ => self.transform(receiver, name, text.as_deref()),
        }
    }

    fn transform(&mut self, receiver: &Flow, name: &str, argument: Option<&str>) -> Flow {
        let mut expecting = |kind, result| {
            self.wants.expect(receiver, kind);
            result
        };
        let some_text = Flow::Text(Vec::new());
        match name {
            "toString" => Flow::Text(receiver.places()),
            "trim" | "toLowerCase" | "toUpperCase" => {
                expecting(Kind::Text, Flow::Text(receiver.places()))
            }
            "replace" | "replaceAll" | "substring" | "padStart" | "padEnd" | "toTitleCase" => {
                expecting(Kind::Text, some_text)
            }
            "split" => {
                let joint = Op::Contains(argument.unwrap_or_default().into());
                self.wants.expect(receiver, Kind::Text);
                let test = self.wants.test(receiver, joint);
                self.wants.preferences.push(test);
                Flow::list(some_text)
            }
            "match" | "charAt" | "localeCompare" => expecting(Kind::Text, Flow::Unknown),
            "toFixed" => expecting(Kind::Number, some_text),
            "toDateTime" => expecting(Kind::Date, Flow::Unknown),
            "parseJson" => expecting(Kind::JsonText, Flow::Unknown),
            "extractDomain" | "extractUrlPath" => expecting(Kind::Url, Flow::Unknown),
            "join" => expecting(Kind::List, some_text),
            "round" | "floor" | "ceil" | "abs" | "toNumber" | "toInt" | "toFloat" => {
                self.number(receiver)
            }
            "slice" | "concat" => receiver.clone(),
            "reverse" | "sort" | "unique" | "removeDuplicates" | "compact" => {
                expecting(Kind::List, receiver.clone())
            }
            "first" | "last" | "at" | "pop" | "shift" | "randomItem" => {
                self.wants.element(receiver)
            }
            "pluck" => {
                let element = self.wants.element(receiver);
                Flow::list(self.wants.path(&element, argument.unwrap_or_default()))
            }
            "sum" | "min" | "max" | "average" => {
                let element = self.wants.element(receiver);
                self.wants.expect(&element, Kind::Number);
                Flow::Number { places: element.sources(), exact: false }
            }
            _ => Flow::Unknown,
        }
    }
}
