//! One walk over a syntax tree, which gathers a [`Script`].

use super::results::returned;
use super::{Identifier, Link, Literal, Member, Owner, Script, ScriptError, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use std::collections::HashMap;

pub(super) struct Collector<'a> {
    /// Where the source starts in the text that spans refer to.
    start: usize,
    script: Script,
    scopes: Vec<Scope<'a>>,
    /// How the names now being bound are declared.
    binding: Binding,
    /// The value that they are given.
    value: Span,
    guards: usize,
    mistake: Option<ScriptError>,
}

struct Scope<'a> {
    is_function: bool,
    /// How many functions it is inside, itself included.
    functions: usize,
    names: HashMap<&'a str, Declared>,
    /// How many identifiers were found before the scope began.
    first_identifier: usize,
    outer_binding: Binding,
}

struct Declared {
    binding: Binding,
    /// Where its name stands.
    at: usize,
    /// What gives it its value, and so runs before it has one.
    value: Span,
}

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Var,
    Let,
    Const,
    /// A parameter, function or class.
    Other,
}

impl<'a> Collector<'a> {
    pub(super) fn new(start: usize) -> Self {
        let mut collector = Self {
            start,
            script: Script::default(),
            scopes: Vec::new(),
            binding: Binding::Other,
            value: 0..0,
            guards: 0,
            mistake: None,
        };
        collector.open_scope(true);
        collector
    }

    pub(super) fn finish(mut self) -> Result<Script, ScriptError> {
        self.close_scope();
        self.script.identifiers.sort_by_key(|identifier| identifier.span.start);
        self.mistake.map_or(Ok(self.script), Err)
    }

    fn open_scope(&mut self, is_function: bool) {
        self.scopes.push(Scope {
            is_function,
            functions: self.functions() + usize::from(is_function),
            names: HashMap::new(),
            first_identifier: self.script.identifiers.len(),
            outer_binding: std::mem::replace(&mut self.binding, Binding::Other),
        });
    }

    fn functions(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.functions)
    }

    /// Names are resolved only now, since a use may come before its declaration.
    fn close_scope(&mut self) {
        let Some(scope) = self.scopes.pop() else { return };
        self.binding = scope.outer_binding;
        if !scope.names.is_empty() {
            let declared = |it: &mut Identifier| scope.names.contains_key(it.name.as_str());
            for it in self.script.identifiers.extract_if(scope.first_identifier.., declared) {
                let Declared { binding, at, value } = &scope.names[it.name.as_str()];
                if it.assigned && *binding == Binding::Const {
                    let message = format!("`{}` is a constant, and cannot be assigned", it.name);
                    self.mistake
                        .get_or_insert(ScriptError::Syntax { message, offset: it.span.start });
                }
                // A function that uses it may well be called later.
                if matches!(binding, Binding::Let | Binding::Const)
                    && it.functions == scope.functions
                    && (it.span.start < *at || value.contains(&it.span.start))
                {
                    self.script.premature.push(it);
                }
            }
        }
    }

    fn declare(&mut self, name: &BindingIdentifier<'a>, binding: Binding) {
        let offset = self.span(name.span).start;
        let mut scopes = self.scopes.iter_mut().rev();
        let Some(scope) = scopes.find(|it| it.is_function || binding != Binding::Var) else {
            return;
        };
        let declared = Declared { binding, at: offset, value: self.value.clone() };
        let earlier = scope.names.insert(name.name.as_str(), declared).map(|it| it.binding);
        if matches!(
            (earlier, binding),
            (Some(Binding::Let | Binding::Const), Binding::Let | Binding::Const)
        ) {
            let message = format!("`{}` has already been declared", name.name);
            self.mistake.get_or_insert(ScriptError::Syntax { message, offset });
        }
    }

    fn span(&self, span: oxc_span::Span) -> Span {
        self.start + span.start as usize..self.start + span.end as usize
    }

    fn found(&mut self, reference: &IdentifierReference<'a>) -> &mut Identifier {
        let identifier = Identifier {
            name: reference.name.to_string(),
            span: self.span(reference.span),
            chain: Vec::new(),
            shorthand: false,
            assigned: false,
            guarded: self.guards > 0,
            functions: self.functions(),
        };
        self.script.identifiers.push_mut(identifier)
    }

    fn text(&self, expression: &Expression<'a>) -> Option<(String, Span)> {
        let text = match expression {
            Expression::StringLiteral(literal) => literal.value,
            Expression::TemplateLiteral(template) => template.single_quasi()?,
            _ => return None,
        };
        Some((text.as_str()?.to_owned(), self.span(expression.span())))
    }

    /// Follows `a.b[c](d)` from its last link down to `a`.
    fn follow_chain(&mut self, mut at: &Expression<'a>) {
        let mut chain = Vec::new();
        let (mut optional, mut pending_call) = (false, None);
        loop {
            let (call, member) = match at {
                Expression::CallExpression(call) => (Some(&**call), None),
                Expression::ChainExpression(it) => {
                    optional = true;
                    match &it.expression {
                        ChainElement::CallExpression(call) => (Some(&**call), None),
                        element => (None, element.as_member_expression()),
                    }
                }
                _ => (None, at.as_member_expression()),
            };
            if let Some(call) = call {
                chain.push(self.call_link(call));
                pending_call = Some(call);
                at = &call.callee;
            } else if let Some(member) = member {
                let link = self.member_link(member);
                let call = pending_call.take();
                let is_dotted = matches!(member, MemberExpression::StaticMemberExpression(_));
                if let Some(name) = link.member().filter(|_| is_dotted || call.is_some()) {
                    self.script.members.push(Member {
                        name: name.to_owned(),
                        owner: Owner::of(member.object()),
                        arguments: call.map(|it| it.arguments.iter().map(Literal::of).collect()),
                        is_last: chain.is_empty(),
                    });
                }
                chain.push(link);
                at = member.object();
            } else {
                break;
            }
        }
        let Expression::Identifier(root) = at else { return walk::walk_expression(self, at) };
        chain.reverse();
        let identifier = self.found(root);
        identifier.chain = chain;
        identifier.guarded |= optional;
    }

    fn call_link(&mut self, call: &CallExpression<'a>) -> Link {
        let guards = matches!(&call.callee, Expression::Identifier(callee)
            if matches!(callee.name.as_str(), "$if" | "$ifEmpty"));
        self.guards += usize::from(guards);
        self.visit_arguments(&call.arguments);
        self.guards -= usize::from(guards);
        let first = call.arguments.first().and_then(Argument::as_expression);
        Link::Call { arguments: call.arguments.len(), text: first.and_then(|it| self.text(it)) }
    }

    fn member_link(&mut self, member: &MemberExpression<'a>) -> Link {
        match member {
            MemberExpression::StaticMemberExpression(it) => Link::Member {
                name: it.property.name.to_string(),
                span: self.span(it.property.span),
            },
            MemberExpression::ComputedMemberExpression(it) => match self.text(&it.expression) {
                Some((name, span)) => Link::Member { name, span },
                None if it.expression.is_number_literal() => Link::Index,
                None => {
                    self.visit_expression(&it.expression);
                    Link::Computed
                }
            },
            MemberExpression::PrivateFieldExpression(_) => Link::Computed,
        }
    }
}

impl<'a> Visit<'a> for Collector<'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::Function(function) if function.is_declaration() => {
                function.id.iter().for_each(|name| self.declare(name, Binding::Var));
            }
            AstKind::ReturnStatement(statement)
                if !self.scopes.iter().skip(1).rev().any(|scope| scope.is_function) =>
            {
                self.script.returns.push(returned(statement.argument.as_ref()));
                if self.scopes.len() == 1 && self.guards == 0 {
                    self.script.end.get_or_insert(self.start + statement.span.end as usize);
                }
            }
            AstKind::ThrowStatement(_) if self.scopes.len() == 1 && self.guards == 0 => {
                self.script.always_throws = true;
            }
            _ => {}
        }
        if let Some(is_function) = scope_of(kind) {
            self.open_scope(is_function);
        }
        self.guards += usize::from(is_guard(kind));
    }

    fn leave_node(&mut self, kind: AstKind<'a>) {
        self.guards -= usize::from(is_guard(kind));
        if scope_of(kind).is_some() {
            self.close_scope();
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.follow_chain(expression);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        let binding = match declaration.kind {
            VariableDeclarationKind::Var => Binding::Var,
            VariableDeclarationKind::Let => Binding::Let,
            _ => Binding::Const,
        };
        for declarator in &declaration.declarations {
            self.binding = binding;
            self.value = declarator.init.as_ref().map_or(0..0, |it| self.span(it.span()));
            self.visit_binding_pattern(&declarator.id);
            self.binding = Binding::Other;
            declarator.init.iter().for_each(|value| self.visit_expression(value));
        }
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        self.declare(name, self.binding);
    }

    /// Every other use of a name is the root of a chain.
    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        self.found(reference).assigned = true;
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        self.script.sets_properties |= target.is_member_expression();
        walk::walk_simple_assignment_target(self, target);
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        match &property.value {
            Expression::Identifier(name) if property.shorthand => self.found(name).shorthand = true,
            _ => walk::walk_object_property(self, property),
        }
    }
}

/// Whether a node opens a scope, and if so whether it is a function's.
fn scope_of(kind: AstKind<'_>) -> Option<bool> {
    match kind {
        AstKind::Function(_)
        | AstKind::ArrowFunctionExpression(_)
        | AstKind::StaticBlock(_)
        | AstKind::PropertyDefinition(_) => Some(true),
        AstKind::BlockStatement(_)
        | AstKind::ForStatement(_)
        | AstKind::ForInStatement(_)
        | AstKind::ForOfStatement(_)
        | AstKind::SwitchStatement(_)
        | AstKind::CatchClause(_) => Some(false),
        _ => None,
    }
}

fn is_guard(kind: AstKind<'_>) -> bool {
    match kind {
        AstKind::LogicalExpression(_)
        | AstKind::ConditionalExpression(_)
        | AstKind::IfStatement(_)
        | AstKind::TryStatement(_) => true,
        AstKind::UnaryExpression(unary) => unary.operator.is_typeof() || unary.operator.is_not(),
        _ => false,
    }
}
