//! How a script gets at properties, and whether its text shows all of them.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use std::collections::HashSet;

const COMPUTED: &str = "a property whose name is computed";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reach {
    /// Every property that it names: after a dot, in brackets, in a pattern or in a JMESPath query.
    pub properties: Vec<String>,
    pub declared: Vec<String>,
    /// Where each name that follows `new` starts.
    pub constructed: HashSet<usize>,
    /// The first construct that could reach what the text does not name.
    pub opaque: Option<&'static str>,
    /// The text with which the value of an expression surely begins.
    pub prefix: String,
}

#[derive(Default)]
struct Walk {
    reach: Reach,
    /// Values that are tested, turned into text or dropped, so that the script never holds them.
    spent: HashSet<Span>,
    /// Those of the loops around the current place.
    counters: Vec<Counter>,
    /// Targets that are given a number.
    counted: HashSet<Span>,
}

/// The `i` of `for (let i = 0; …)`.
struct Counter {
    name: String,
    declaration: Span,
    is_key: bool,
    may_be_text: bool,
}

impl Reach {
    pub(super) fn of_program(program: &Program<'_>) -> Self {
        let mut walk = Walk::default();
        walk.visit_program(program);
        let start = match (&program.directives[..], &program.body[..]) {
            ([text], []) => Some(text.expression.value.encode_utf16().collect()),
            ([], [Statement::ExpressionStatement(it)]) => prefix(&it.expression),
            _ => None,
        };
        walk.reach.prefix = String::from_utf16_lossy(&start.unwrap_or_default());
        walk.reach
    }

    pub(super) fn of_value(value: &Expression<'_>) -> Self {
        let mut walk = Walk::default();
        walk.spend(value);
        walk.visit_expression(value);
        walk.reach
    }
}

impl Walk {
    fn hide(&mut self, construct: &'static str) {
        self.reach.opaque.get_or_insert(construct);
    }

    fn spend(&mut self, value: &Expression<'_>) {
        // An optional chain has the span of its last link.
        if !self.spent.insert(value.span()) {
            return;
        }
        match value {
            Expression::LogicalExpression(it) => [&it.left, &it.right].map(|side| self.spend(side)),
            Expression::ConditionalExpression(it) => {
                [&it.consequent, &it.alternate].map(|side| self.spend(side))
            }
            _ => return,
        };
    }

    /// No number spells `constructor`.
    fn is_number(&mut self, value: &Expression<'_>) -> bool {
        match value {
            Expression::NumericLiteral(_) | Expression::UpdateExpression(_) => true,
            Expression::UnaryExpression(it) => it.operator.is_arithmetic(),
            Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
                self.is_number(&it.left) && self.is_number(&it.right)
            }
            Expression::BinaryExpression(_) => true,
            Expression::CallExpression(call) => match &call.callee {
                Expression::StaticMemberExpression(it) => it.object.is_specific_id("Math"),
                callee => callee.is_specific_id("Number") || callee.is_specific_id("parseInt"),
            },
            Expression::Identifier(it) => match self.counter(&it.name) {
                Some(counter) => {
                    counter.is_key = true;
                    true
                }
                None => matches!(it.name.as_str(), "$itemIndex" | "$runIndex" | "$pageCount"),
            },
            _ => false,
        }
    }

    fn counter(&mut self, name: &str) -> Option<&mut Counter> {
        self.counters.iter_mut().rfind(|counter| counter.name == name)
    }

    fn bind(&mut self, name: &str, span: Span) {
        let is_counted = self.counted.contains(&span);
        if let Some(counter) = self.counter(name) {
            counter.may_be_text |= !is_counted && counter.declaration != span;
        }
    }

    fn key(&mut self, key: &PropertyKey<'_>) {
        match key.static_name().and_then(|name| name.into_cow_str()) {
            Some(name) => self.reach.properties.push(name.into_owned()),
            None => self.hide(COMPUTED),
        }
    }

    fn member(&mut self, member: &ComputedMemberExpression<'_>) {
        match text(&member.expression) {
            Some(name) => self.reach.properties.push(name.to_owned()),
            None if self.spent.contains(&member.span) || self.is_number(&member.expression) => {}
            None => self.hide(COMPUTED),
        }
    }

    fn assignment(&mut self, it: &AssignmentExpression<'_>) {
        // `a[k] ||= 1` gives back what was there.
        if !it.operator.is_logical() {
            self.spent.insert(it.left.span());
            if it.right.is_number_literal() {
                self.counted.insert(it.left.span());
            }
        }
    }

    /// JMESPath reads properties by the names in a text.
    fn query(&mut self, call: &CallExpression<'_>) {
        let query = call.arguments.get(1).and_then(Argument::as_expression).and_then(text);
        let is_spread = call.arguments.iter().any(Argument::is_spread);
        let Some(query) = query.filter(|it| !it.contains('\\') && !is_spread) else {
            return self.hide("a JMESPath query that is computed");
        };
        let words = query.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        self.reach.properties.extend(words.map(str::to_owned));
    }
}

impl<'a> Visit<'a> for Walk {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::ThisExpression(_) | AstKind::Super(_) => self.hide("`this`"),
            AstKind::WithStatement(_) => self.hide("`with`"),
            AstKind::Class(_) => self.hide("a class"),
            AstKind::TaggedTemplateExpression(_) => self.hide("a tagged template"),
            AstKind::ImportExpression(_) | AstKind::ImportMeta(_) => self.hide("`import`"),
            AstKind::NewTarget(_) => self.hide("`new.target`"),
            // Where `await` is no keyword, the slash after it divides, and the "pattern" runs.
            AstKind::AwaitExpression(_) => self.hide("`await`"),
            // We read `a <!--b` as a comparison, and n8n reads it as a comment.
            AstKind::UnaryExpression(it)
                if it.operator.is_not()
                    && matches!(it.argument, Expression::UpdateExpression(_)) =>
            {
                self.hide("`<!--`");
            }

            AstKind::StaticMemberExpression(it) => {
                self.reach.properties.push(it.property.name.to_string());
            }
            AstKind::ComputedMemberExpression(it) => self.member(it),
            AstKind::BindingProperty(it) => self.key(&it.key),
            AstKind::AssignmentTargetPropertyProperty(it) => self.key(&it.name),
            AstKind::AssignmentTargetPropertyIdentifier(it) => {
                self.reach.properties.push(it.binding.name.to_string());
                self.bind(&it.binding.name, it.binding.span);
            }
            AstKind::CallExpression(it)
                if ["$jmespath", "$jmesPath"]
                    .into_iter()
                    .any(|name| it.callee.is_specific_id(name)) =>
            {
                self.query(it);
            }
            AstKind::BindingIdentifier(it) => {
                self.reach.declared.push(it.name.to_string());
                self.bind(&it.name, it.span);
            }
            AstKind::NewExpression(it) if matches!(it.callee, Expression::Identifier(_)) => {
                self.reach.constructed.insert(it.callee.span().start as usize);
            }

            AstKind::AssignmentExpression(it) => self.assignment(it),
            AstKind::UpdateExpression(it) => {
                self.spent.insert(it.argument.span());
                self.counted.insert(it.argument.span());
            }
            AstKind::ExpressionStatement(it) => self.spend(&it.expression),
            AstKind::IfStatement(it) => self.spend(&it.test),
            AstKind::ConditionalExpression(it) => self.spend(&it.test),
            AstKind::UnaryExpression(it) => self.spend(&it.argument),
            AstKind::LogicalExpression(it) if it.operator.is_and() => self.spend(&it.left),
            AstKind::TemplateLiteral(it) => it.expressions.iter().for_each(|it| self.spend(it)),
            AstKind::BinaryExpression(it) => {
                self.spend(&it.left);
                self.spend(&it.right);
            }
            _ => {}
        }
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(it) = target {
            self.bind(&it.name, it.span);
        }
        walk::walk_simple_assignment_target(self, target);
    }

    fn visit_for_statement(&mut self, statement: &ForStatement<'a>) {
        let outer = self.counters.len();
        if let Some(ForStatementInit::VariableDeclaration(all)) = &statement.init
            && all.kind == VariableDeclarationKind::Let
        {
            for declarator in &all.declarations {
                if let (Some(name), Some(start)) =
                    (declarator.id.get_binding_identifier(), &declarator.init)
                {
                    let may_be_text = !self.is_number(start);
                    let (name, declaration) = (name.name.to_string(), name.span);
                    self.counters.push(Counter { name, declaration, is_key: false, may_be_text });
                }
            }
        }
        walk::walk_for_statement(self, statement);
        if self.counters.split_off(outer).iter().any(|it| it.is_key && it.may_be_text) {
            self.hide(COMPUTED);
        }
    }
}

/// Half of a surrogate pair is no text to us, so a name that holds one counts as computed.
fn text<'a>(value: &Expression<'a>) -> Option<&'a str> {
    match value {
        Expression::StringLiteral(literal) => literal.value.as_str(),
        Expression::TemplateLiteral(template) => template.single_quasi()?.as_str(),
        _ => None,
    }
}

/// In UTF-16, so that a lone surrogate does not hide the host before it.
fn prefix(value: &Expression<'_>) -> Option<Vec<u16>> {
    match value {
        Expression::StringLiteral(literal) => Some(literal.value.encode_utf16().collect()),
        Expression::TemplateLiteral(template) => {
            Some(template.quasis.first()?.value.cooked?.encode_utf16().collect())
        }
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            prefix(&it.left)
        }
        _ => None,
    }
}
