//! Reads JavaScript into statements.

use super::statement::{EVENT, Program, Shape, Statement, Term};
use crate::workflow::script::{ScriptError, with_stack};
use oxc_allocator::Allocator;
use oxc_ast::ast::{
    Argument, ArrowFunctionExpression, AssignmentOperator, AssignmentTarget, BinaryOperator,
    BindingPattern, CallExpression, ConditionalExpression, Expression, ForStatementLeft,
    LogicalExpression, ObjectPropertyKind, Statement as Js, UnaryExpression, UnaryOperator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};
use serde_json::Value;

const PURE_FUNCTIONS: [&str; 4] = ["parseInt", "parseFloat", "isNaN", "encodeURIComponent"];

type Read<T = ()> = Result<T, String>;

pub fn parse(answer: &str) -> Read<Program> {
    let fenced = answer.split("```").nth(1).and_then(|block| Some(block.split_once('\n')?.1));
    let source = fenced.unwrap_or(answer).trim();
    with_stack(source, || Ok::<_, ScriptError>(read(source))).map_err(|it| it.to_string())?
}

fn read(source: &str) -> Read<Program> {
    let arena = Allocator::default();
    let options = ParseOptions { preserve_parens: false, ..ParseOptions::default() };
    let parsed = Parser::new(&arena, source, SourceType::mjs()).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        return Err(format!("that is not JavaScript: {}", error.message));
    }
    let call = match &parsed.program.body[..] {
        [Js::ExpressionStatement(only)] => as_call(&only.expression),
        _ => None,
    };
    let (call, trigger) = (call.and_then(|call| Some((call, function_of(call)?))))
        .ok_or("write one call of onGet, onPost or onSchedule")?;
    let mut reader = Reader { source, results: Vec::new(), out: Vec::new(), in_for: false };
    let mut arguments = Vec::new();
    for argument in call.arguments.iter().filter_map(Argument::as_expression) {
        match argument {
            Expression::ArrowFunctionExpression(handler) => reader.function(handler, EVENT)?,
            other => arguments.push(reader.term(other)),
        }
    }
    let after = &source[call.span.end as usize..];
    let name = after.split_once("//").and_then(|(_, it)| it.lines().next()).unwrap_or_default();
    Ok(Program { name: name.trim().into(), trigger: trigger.into(), arguments, body: reader.out })
}

struct Reader<'s> {
    source: &'s str,
    /// The calls that were lifted out of expressions, each with the name of its result.
    results: Vec<(Span, String)>,
    out: Vec<Statement>,
    /// There a `return` would have to stop the other rounds and all that follows.
    in_for: bool,
}

impl Reader<'_> {
    fn function(&mut self, function: &ArrowFunctionExpression<'_>, given: &str) -> Read {
        if let Some(parameter) = function.params.items.first() {
            self.bind(&parameter.pattern, Term::code(given))?;
        }
        match function.get_function_body() {
            Some(body) => body.statements.iter().try_for_each(|it| self.statement(it)),
            None => function.get_expression().map_or(Ok(()), |it| self.effect(it)),
        }
    }

    fn statement(&mut self, statement: &Js<'_>) -> Read {
        let read = match statement {
            Js::EmptyStatement(_) => return Ok(()),
            Js::BlockStatement(block) => {
                return block.body.iter().try_for_each(|it| self.statement(it));
            }
            Js::ExpressionStatement(it) => return self.effect(&it.expression),
            Js::VariableDeclaration(declaration) => {
                for declared in &declaration.declarations {
                    let term =
                        declared.init.as_ref().map_or(Term::code("null"), |it| self.lifted(it));
                    self.bind(&declared.id, term)?;
                }
                return Ok(());
            }
            Js::IfStatement(it) => Statement::If {
                test: self.lifted(&it.test).code,
                then: self.block(|reader| reader.statement(&it.consequent))?,
                otherwise: self
                    .block(|reader| it.alternate.iter().try_for_each(|it| reader.statement(it)))?,
            },
            Js::ForOfStatement(it) => {
                let ForStatementLeft::VariableDeclaration(left) = &it.left else {
                    return Err("declare the loop's variable with const".into());
                };
                return self.each(&it.right, |reader, element| {
                    left.declarations
                        .iter()
                        .try_for_each(|it| reader.bind(&it.id, Term::code(element)))?;
                    let outer = std::mem::replace(&mut reader.in_for, true);
                    reader.statement(&it.body)?;
                    reader.in_for = outer;
                    Ok(())
                });
            }
            Js::TryStatement(it) => Statement::Try {
                body: self
                    .block(|reader| it.block.body.iter().try_for_each(|it| reader.statement(it)))?,
                rescue: self.block(|reader| {
                    it.handler
                        .iter()
                        .flat_map(|it| &it.body.body)
                        .try_for_each(|it| reader.statement(it))
                })?,
            },
            Js::ReturnStatement(_) if self.in_for => {
                return Err("use some or find in place of return".into());
            }
            Js::ReturnStatement(it) => {
                match &it.argument {
                    Some(call) if as_call(call).and_then(function_of).is_some() => {
                        self.effect(call)?
                    }
                    Some(value) => {
                        let arguments = vec![self.lifted(value)];
                        self.out.push(Statement::Call {
                            result: String::new(),
                            function: "reply".into(),
                            arguments,
                        });
                    }
                    None => {}
                }
                Statement::Stop
            }
            Js::ContinueStatement(_) => Statement::Stop,
            _ => return Err("use only const, if, for…of and try".into()),
        };
        self.out.push(read);
        Ok(())
    }

    fn effect(&mut self, expression: &Expression<'_>) -> Read {
        let text = |span: Span| self.source[span.start as usize..span.end as usize].to_owned();
        match expression {
            Expression::UpdateExpression(it) => {
                let name = text(it.argument.span());
                let term = Term::code(format!("{name} {} 1", &it.operator.as_str()[..1]));
                self.out.push(Statement::Assign { name, term });
            }
            Expression::AssignmentExpression(it)
                if matches!(it.left, AssignmentTarget::AssignmentTargetIdentifier(_)) =>
            {
                let (name, term) = (text(it.left.span()), self.lifted(&it.right));
                let term = match it.operator {
                    AssignmentOperator::Assign => term,
                    AssignmentOperator::Addition => Term::code(format!("{name} + ({})", term.code)),
                    _ => return Err("declare each value once, with const".into()),
                };
                self.out.push(Statement::Assign { name, term });
            }
            Expression::UnaryExpression(_) => drop(self.lifted(expression)),
            _ => {
                let call = as_call(expression).ok_or("declare each value once, with const")?;
                match (&call.callee, call.arguments.first()) {
                    (Expression::StaticMemberExpression(it), _)
                        if it.object.is_specific_id("console") => {}
                    (
                        Expression::StaticMemberExpression(it),
                        Some(Argument::ArrowFunctionExpression(body)),
                    ) if matches!(it.property.name.as_str(), "forEach" | "map") => {
                        self.each(&it.object, |reader, element| reader.function(body, element))?;
                    }
                    (Expression::StaticMemberExpression(it), Some(added))
                        if it.property.name == "push"
                            && let (Expression::Identifier(list), Some(added)) =
                                (&it.object, added.as_expression()) =>
                    {
                        let name = list.name.to_string();
                        let term =
                            Term::code(format!("{name}.concat([{}])", self.lifted(added).code));
                        self.out.push(Statement::Assign { name, term });
                    }
                    (Expression::Identifier(_), _) => drop(self.lifted(expression)),
                    (callee, _) => return Err(format!("do not use {}", text(callee.span()))),
                }
            }
        }
        Ok(())
    }

    fn each(&mut self, list: &Expression<'_>, body: impl FnOnce(&mut Self, &str) -> Read) -> Read {
        let element = format!("entry_{}", list.span().start);
        let list = self.lifted(list).code;
        let body = self.block(|reader| body(reader, &element))?;
        self.out.push(Statement::Each { element, list, body });
        Ok(())
    }

    fn block(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read<Vec<Statement>> {
        let outer = std::mem::take(&mut self.out);
        read(self)?;
        Ok(std::mem::replace(&mut self.out, outer))
    }

    fn bind(&mut self, pattern: &BindingPattern<'_>, term: Term) -> Read {
        match pattern {
            BindingPattern::BindingIdentifier(it) => {
                self.out.push(Statement::Let { name: it.name.to_string(), term });
                Ok(())
            }
            BindingPattern::ObjectPattern(object) if object.rest.is_none() => {
                object.properties.iter().try_for_each(|property| {
                    let key = property.key.static_name().and_then(|name| name.into_cow_str());
                    let key = key.ok_or("name each field")?;
                    self.bind(&property.value, Term::code(format!("{}.{key}", term.code)))
                })
            }
            BindingPattern::AssignmentPattern(it) => {
                let code = format!("{} ?? {}", term.code, self.term(&it.right).code);
                self.bind(&it.left, Term::code(code))
            }
            _ => Err("name each field".into()),
        }
    }

    /// A term, after the statements for the calls in it.
    fn lifted(&mut self, expression: &Expression<'_>) -> Term {
        self.visit_expression(expression);
        self.term(expression)
    }

    fn lift<'e, 'a: 'e>(
        &mut self,
        call: Span,
        function: &str,
        arguments: impl Iterator<Item = &'e Expression<'a>>,
    ) {
        let arguments = arguments.map(|it| self.term(it)).collect();
        let result = format!("result_{}", call.start);
        self.results.push((call, result.clone()));
        self.out.push(Statement::Call { result, function: function.into(), arguments });
    }

    fn term(&self, expression: &Expression<'_>) -> Term {
        let constant =
            |value: Value| Term { code: value.to_string(), shape: Shape::Constant(value) };
        let code = self.code(expression.span());
        let shape = match expression {
            Expression::AwaitExpression(it) => return self.term(&it.argument),
            Expression::StringLiteral(it) if let Some(text) = it.value.as_str() => {
                Shape::Constant(text.into())
            }
            Expression::TemplateLiteral(it)
                if let Some(texts) = it
                    .quasis
                    .iter()
                    .map(|it| it.value.cooked?.as_str())
                    .collect::<Option<Vec<_>>>() =>
            {
                let texts = texts.into_iter().map(Value::from);
                let mut values = it.expressions.iter().map(|it| self.term(it));
                Shape::Text(
                    texts
                        .flat_map(|text| [Some(constant(text)), values.next()])
                        .flatten()
                        .collect(),
                )
            }
            Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
                let (left, right) = (self.term(&it.left), self.term(&it.right));
                match left.shape {
                    Shape::Text(_) | Shape::Constant(Value::String(_)) => {
                        Shape::Text(vec![left, right])
                    }
                    _ => Shape::Other,
                }
            }
            Expression::ObjectExpression(it) => {
                let field = |field: &ObjectPropertyKind<'_>| {
                    let field = field.as_property()?;
                    Some((field.key.static_name()?.as_str()?.to_owned(), self.term(&field.value)))
                };
                it.properties
                    .iter()
                    .map(field)
                    .collect::<Option<_>>()
                    .map_or(Shape::Other, Shape::Object)
            }
            _ => code.parse().map_or(Shape::Other, Shape::Constant),
        };
        Term { code, shape }
    }

    fn code(&self, span: Span) -> String {
        let mut code = self.source[span.start as usize..span.end as usize].to_owned();
        let mut until = span.end;
        // The latest first: a call comes after those in its arguments, and to the right of the rest.
        for (call, result) in self.results.iter().rev() {
            if call.start >= span.start && call.end <= until {
                code.replace_range(
                    (call.start - span.start) as usize..(call.end - span.start) as usize,
                    result,
                );
                until = call.start;
            }
        }
        code.replace("await result_", "result_")
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        walk::walk_call_expression(self, call);
        if let Some(function) = function_of(call) {
            self.lift(
                call.span,
                function,
                call.arguments.iter().filter_map(Argument::as_expression),
            );
        }
    }

    /// To JavaScript, `delete(URL1)` is an operator before a bracket.
    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        walk::walk_unary_expression(self, it);
        match (it.operator, &it.argument) {
            (UnaryOperator::Delete, Expression::SequenceExpression(all)) => {
                self.lift(it.span, "delete", all.expressions.iter());
            }
            (UnaryOperator::Delete, only) => self.lift(it.span, "delete", [only].into_iter()),
            _ => {}
        }
    }

    /// A call that may not run stays where it is, and is refused.
    fn visit_conditional_expression(&mut self, it: &ConditionalExpression<'a>) {
        self.visit_expression(&it.test);
    }

    fn visit_logical_expression(&mut self, it: &LogicalExpression<'a>) {
        self.visit_expression(&it.left);
    }

    /// So does one in a callback, which would run any number of times.
    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
}

fn as_call<'e, 'a>(expression: &'e Expression<'a>) -> Option<&'e CallExpression<'a>> {
    match expression {
        Expression::CallExpression(call) => Some(call),
        Expression::AwaitExpression(it) => as_call(&it.argument),
        _ => None,
    }
}

/// The name of a function that has effects.
fn function_of<'e>(call: &'e CallExpression<'_>) -> Option<&'e str> {
    let Expression::Identifier(function) = &call.callee else { return None };
    let name = function.name.as_str();
    (name.starts_with(char::is_lowercase) && !PURE_FUNCTIONS.contains(&name)).then_some(name)
}
