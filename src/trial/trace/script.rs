//! Follows data through JavaScript without running it.

use crate::trial::flow::{Flow, Op, Test};
use crate::trial::wants::Wants;
use crate::workflow::compile::HTML_ESCAPE;
use crate::workflow::script;
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::GetSpan;
use serde_json::Value;
use std::collections::HashMap;

/// Deeper expressions count as unknown, which spares the stack.
const DEEPEST: usize = 60;

pub struct Reader<'t, 'w> {
    pub wants: &'t mut Wants<'w>,
    pub input: &'t Flow,
    /// The data of each step's items, by its name.
    pub outputs: &'t HashMap<&'w str, Flow>,
    /// The clear conditions of the `? :` that it has met.
    pub forks: Vec<Test>,
    /// Scopes are not told apart: the latest binding of a name counts.
    names: HashMap<String, Flow>,
    returned: Vec<Flow>,
    depth: usize,
    /// How many functions it is inside.
    pub(super) callbacks: usize,
}

/// A part of an expression that should have a value of its own.
#[derive(Debug, Clone)]
pub struct Leaf {
    pub source: String,
    pub flow: Flow,
    /// It has a fallback or a condition, so empty text may be meant.
    pub is_guarded: bool,
}

/// Gives `None` for code that does not parse.
pub fn with_program<T: Send>(code: &str, read: impl FnOnce(&Program<'_>) -> T + Send) -> Option<T> {
    let parse = || {
        let arena = Allocator::default();
        let parsed = parser(&arena, code).parse();
        let is_sound = parsed.diagnostics.errors().next().is_none();
        Ok(is_sound.then(|| read(&parsed.program)))
    };
    script::with_stack(code, parse).ok().flatten()
}

fn parser<'a>(arena: &'a Allocator, source: &'a str) -> Parser<'a> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    Parser::new(arena, source, SourceType::mjs()).with_options(options)
}

impl<'t, 'w> Reader<'t, 'w> {
    pub fn new(
        wants: &'t mut Wants<'w>,
        input: &'t Flow,
        outputs: &'t HashMap<&'w str, Flow>,
    ) -> Self {
        let (names, returned) = (HashMap::new(), Vec::new());
        Self { wants, input, outputs, forks: Vec::new(), names, returned, depth: 0, callbacks: 0 }
    }

    /// What the body of a Code node returns.
    pub fn code(&mut self, source: &str) -> Flow {
        with_program(source, |program| self.visit_program(program));
        Flow::either(std::mem::take(&mut self.returned))
    }

    /// The value of a parameter, which may be an expression.
    pub fn parameter(&mut self, value: &Value) -> Flow {
        let Some(text) = value.as_str().filter(|text| text.starts_with('=')) else {
            return Flow::Literal(value.clone());
        };
        let parts = script::split(text);
        let code = parts.iter().filter(|part| part.is_code());
        let mut flows: Vec<_> = code
            .map(|part| self.parsing(&text[part.span.clone()], |it, whole| it.eval(whole)))
            .collect();
        match (parts.len(), flows.pop()) {
            (_, None) => Flow::Literal(text[1..].into()),
            (1, Some(only)) => only.unwrap_or_default(),
            _ => Flow::Text(Vec::new()),
        }
    }

    pub fn leaves(&mut self, text: &str) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        for part in script::split(text).into_iter().filter(script::Part::is_code) {
            let source = text[part.span].trim();
            let escaped = source.strip_prefix(HTML_ESCAPE.0);
            let source = escaped.and_then(|it| it.strip_suffix(HTML_ESCAPE.1)).unwrap_or(source);
            self.parsing(source, |it, whole| it.split(whole, source, &mut leaves));
        }
        leaves
    }

    fn parsing<T: Send>(
        &mut self,
        source: &str,
        read: impl FnOnce(&mut Self, &Expression<'_>) -> T + Send,
    ) -> Option<T> {
        let parse = || {
            let arena = Allocator::default();
            Ok(parser(&arena, source).parse_expression().ok().map(|whole| read(self, &whole)))
        };
        script::with_stack(source, parse).ok().flatten()
    }

    /// Goes through whatever only puts values together, where a missing one would not show.
    fn split(&mut self, whole: &Expression<'_>, source: &str, leaves: &mut Vec<Leaf>) {
        let mut pending = vec![whole];
        while let Some(expression) = pending.pop() {
            if let Some(parts) = parts_of(expression) {
                pending.extend(parts.into_iter().rev());
            } else if !expression.is_literal() {
                let is_guarded = matches!(
                    expression,
                    Expression::LogicalExpression(_) | Expression::ConditionalExpression(_)
                );
                let text = expression.span().source_text(source).to_owned();
                leaves.push(Leaf { source: text, flow: self.eval(expression), is_guarded });
            }
        }
    }

    pub(super) fn eval(&mut self, expression: &Expression<'_>) -> Flow {
        if self.depth == DEEPEST {
            return Flow::Unknown;
        }
        self.depth += 1;
        let flow = self.flow_of(expression);
        self.depth -= 1;
        flow.bounded()
    }

    /// What a function returns for these arguments.
    pub(super) fn apply(&mut self, function: &Expression<'_>, arguments: &[Flow]) -> Flow {
        match function {
            Expression::FunctionExpression(it) => self.apply_function(it, arguments),
            Expression::ArrowFunctionExpression(it) => {
                self.enter(&it.params, arguments, |this| match it.body.as_expression() {
                    Some(value) => {
                        let flow = this.eval(value);
                        this.returned.push(flow);
                    }
                    None => this.visit_arrow_function_body(&it.body),
                })
            }
            _ => Flow::Unknown,
        }
    }

    fn apply_function(&mut self, function: &Function<'_>, arguments: &[Flow]) -> Flow {
        self.enter(&function.params, arguments, |this| {
            function.body.iter().for_each(|body| this.visit_function_body(body));
        })
    }

    fn enter(
        &mut self,
        parameters: &FormalParameters<'_>,
        arguments: &[Flow],
        read_body: impl FnOnce(&mut Self),
    ) -> Flow {
        for (at, parameter) in parameters.items.iter().enumerate() {
            self.bind(&parameter.pattern, arguments.get(at).cloned().unwrap_or_default());
        }
        let outer = std::mem::take(&mut self.returned);
        self.callbacks += 1;
        read_body(self);
        self.callbacks -= 1;
        Flow::either(std::mem::replace(&mut self.returned, outer))
    }

    fn flow_of(&mut self, expression: &Expression<'_>) -> Flow {
        if let Some(member) = expression.as_member_expression() {
            return self.member(member);
        }
        match expression {
            Expression::StringLiteral(it) if let Some(text) = it.value.as_str() => {
                Flow::Literal(text.into())
            }
            Expression::NumericLiteral(it) => Flow::Literal(crate::trial::number(it.value)),
            Expression::BooleanLiteral(it) => Flow::Literal(it.value.into()),
            Expression::NullLiteral(_) => Flow::Literal(Value::Null),
            Expression::Identifier(it) => self.named(it.name.as_str()),
            Expression::CallExpression(call) => self.call(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call),
                other => other.as_member_expression().map_or(Flow::Unknown, |it| self.member(it)),
            },
            Expression::NewExpression(it) => self.construct(it),
            Expression::AwaitExpression(it) => self.eval(&it.argument),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::ArrayExpression(list) => self.list(list),
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => self.logical(it),
            Expression::UnaryExpression(it) => self.unary(it),
            Expression::ConditionalExpression(it) => {
                let test = self.eval(&it.test);
                let test = self.wants.test(&test, Op::Truthy);
                if test.is_clear() && !self.forks.contains(&test) {
                    self.forks.push(test);
                }
                Flow::either([self.eval(&it.consequent), self.eval(&it.alternate)])
            }
            Expression::AssignmentExpression(it) => self.assign(it),
            Expression::ArrowFunctionExpression(_) | Expression::FunctionExpression(_) => {
                self.apply(expression, &[]);
                Flow::Unknown
            }
            _ => {
                walk::walk_expression(self, expression);
                Flow::Unknown
            }
        }
    }

    fn named(&mut self, name: &str) -> Flow {
        match (self.names.get(name), name) {
            (Some(flow), _) => flow.clone(),
            (_, "$json") => self.input.clone(),
            (_, "$input") => Flow::Items(Box::new(self.input.clone())),
            (_, "items") => Flow::list(Flow::item(self.input.clone())),
            (_, "item") => Flow::item(self.input.clone()),
            (_, "undefined") => Flow::Literal(Value::Null),
            _ => Flow::Unknown,
        }
    }

    fn member(&mut self, member: &MemberExpression<'_>) -> Flow {
        let name = member.static_property_name().and_then(|name| name.as_str());
        if let (true, Some(name)) = (member.object().is_specific_id("$node"), name) {
            return Flow::item(self.outputs.get(name).cloned().unwrap_or_default());
        }
        let object = self.eval(member.object());
        match (name, member) {
            (Some(name), _) => self.wants.member(&object, name),
            (_, MemberExpression::ComputedMemberExpression(it)) => {
                let is_index = matches!(self.eval(&it.expression), Flow::Literal(Value::Number(_)));
                let is_list = is_index || matches!(object, Flow::List(_));
                if is_list { self.wants.element(&object) } else { Flow::Unknown }
            }
            _ => Flow::Unknown,
        }
    }

    fn object(&mut self, object: &ObjectExpression<'_>) -> Flow {
        let (mut fields, mut rest) = (Vec::new(), Vec::new());
        for property in &object.properties {
            let (key, value) = match property {
                ObjectPropertyKind::ObjectProperty(it) => (&it.key, self.eval(&it.value)),
                ObjectPropertyKind::MethodProperty(it) => {
                    self.apply_function(&it.value, &[]);
                    (&it.key, Flow::Unknown)
                }
                ObjectPropertyKind::SpreadProperty(it) => {
                    rest.push(self.eval(&it.argument));
                    continue;
                }
            };
            match key.static_name().and_then(|name| name.into_cow_str()) {
                Some(name) => fields.push((name.into_owned(), value)),
                None => rest.push(Flow::Unknown),
            }
        }
        Flow::object(fields, Flow::either(rest))
    }

    fn list(&mut self, list: &ArrayExpression<'_>) -> Flow {
        let elements = list.elements.iter().map(|element| match element {
            ArrayExpressionElement::SpreadElement(spread) => {
                let inner = self.eval(&spread.argument);
                self.wants.element(&inner)
            }
            _ => element.as_expression().map_or(Flow::Unknown, |it| self.eval(it)),
        });
        Flow::list(Flow::either(elements))
    }

    /// Adds to what a variable may hold.
    pub(super) fn widen(&mut self, name: &str, value: Flow) {
        let earlier = self.names.remove(name).unwrap_or_default();
        self.names.insert(name.to_owned(), Flow::either([earlier, value]));
    }

    fn bind(&mut self, pattern: &BindingPattern<'_>, flow: Flow) {
        match pattern {
            BindingPattern::BindingIdentifier(it) => {
                self.names.insert(it.name.to_string(), flow);
            }
            BindingPattern::AssignmentPattern(it) => self.bind(&it.left, flow),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let name = property.key.static_name().and_then(|name| name.into_cow_str());
                    let field = name.map_or(Flow::Unknown, |name| self.wants.member(&flow, &name));
                    self.bind(&property.value, field);
                }
            }
            BindingPattern::ArrayPattern(list) => {
                let element = self.wants.element(&flow);
                for pattern in list.elements.iter().filter_map(|it| it.as_binding_pattern()) {
                    self.bind(pattern, element.clone());
                }
            }
        }
    }
}

impl<'a> Visit<'a> for Reader<'_, '_> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.eval(expression);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let flow = it.init.as_ref().map_or(Flow::Unknown, |value| self.eval(value));
        self.bind(&it.id, flow);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        let list = self.eval(&it.right);
        let element = self.wants.element(&list);
        if let ForStatementLeft::VariableDeclaration(declared) = &it.left {
            declared.declarations.iter().for_each(|it| self.bind(&it.id, element.clone()));
        }
        self.visit_statement(&it.body);
    }

    fn visit_return_statement(&mut self, it: &ReturnStatement<'a>) {
        let flow = it.argument.as_ref().map_or(Flow::Unknown, |value| self.eval(value));
        self.returned.push(flow);
    }
}

fn parts_of<'e, 'a>(expression: &'e Expression<'a>) -> Option<Vec<&'e Expression<'a>>> {
    Some(match expression {
        Expression::TemplateLiteral(it) => it.expressions.iter().collect(),
        Expression::ArrayExpression(it) => {
            it.elements.iter().filter_map(|element| element.as_expression()).collect()
        }
        Expression::ObjectExpression(it) => {
            it.properties.iter().filter_map(|it| Some(&it.as_property()?.value)).collect()
        }
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            vec![&it.left, &it.right]
        }
        Expression::CallExpression(call) => match call.callee_name()? {
            "encodeURIComponent" | "encodeURI" | "String" | "stringify" => {
                vec![call.arguments.first()?.as_expression()?]
            }
            "join" => {
                let list = call.callee.as_member_expression()?.object();
                matches!(list, Expression::ArrayExpression(_)).then(|| vec![list])?
            }
            _ => return None,
        },
        _ => return None,
    })
}
