//! The JavaScript in a workflow: `{{ }}` expressions and the bodies of Code nodes.
//!
//! Parsing gives a [`Script`], a summary that owns its data. Every span is a byte range of the text
//! that was passed in.

mod collect;
pub mod globals;
mod guard;
mod members;
mod reach;
mod reads;
mod results;
mod template;

pub use guard::{MAX_BYTES, MAX_NESTING, with_stack};
pub use members::{Literal, Member, Owner};
pub use reach::Reach;
pub use reads::{NodeReference, Read, Source};
pub use template::{Part, PartKind, split};

use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use std::cell::RefCell;

/// The parameters in which nodes evaluate `{{ }}` themselves, with or without an `=`.
pub const TEMPLATES: &[&str] =
    &["query", "sqlQuery", "queryReplacement", "html", "jsonOutput", "formTitle", "buttonLabel"];

pub type Span = std::ops::Range<usize>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Script {
    /// The names that it uses without declaring them, in source order.
    pub identifiers: Vec<Identifier>,
    /// Every `.name` and every method call, on whatever value.
    pub members: Vec<Member>,
    /// The uses of a `let` or `const` before it has its value.
    pub premature: Vec<Identifier>,
    /// What each `return` outside a function gives.
    pub returns: Vec<Returned>,
    /// Whether it assigns to a property, and so may add fields to its input.
    pub sets_properties: bool,
    pub always_throws: bool,
    /// Where its first unconditional `return` ends. Only hoisted functions run past that.
    pub end: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Identifier {
    pub name: String,
    pub span: Span,
    /// What follows the name: `.a[0].b()` is four links.
    pub chain: Vec<Link>,
    /// Written as `{name}`, so a replacement must be `name: …`.
    pub shorthand: bool,
    /// The target of an assignment.
    pub assigned: bool,
    /// Under a condition, fallback or `try`, where a missing value may be expected.
    pub guarded: bool,
    /// How many functions it is inside.
    functions: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Link {
    /// `.name` or `['name']`. The span covers the name, with its quotes if it has any.
    Member { name: String, span: Span },
    /// `[0]`.
    Index,
    /// `[anything else]`.
    Computed,
    /// A call. `text` is its first argument, if that is a string literal; its span has the quotes.
    Call { arguments: usize, text: Option<(String, Span)> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Returned {
    Nothing,
    /// A literal string, number or boolean.
    Scalar,
    /// A literal list that holds a scalar.
    ListOfScalars,
    /// A list, with the fields of its items if they are all written out.
    List(Option<Vec<String>>),
    /// An object, likewise.
    Item(Option<Vec<String>>),
    /// An item whose `json` is no object, or has fields beside it.
    Misshapen,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ScriptError {
    #[error("{message}")]
    Syntax { message: String, offset: usize },
    #[error("it is longer than the limit of {} KB", MAX_BYTES / 1024)]
    TooLong,
    #[error("its brackets nest deeper than the limit of {MAX_NESTING}")]
    TooDeep,
}

/// Parses every `{{ }}` of a parameter's value. Without a leading `=`, the value is plain text.
pub fn parameter(value: &str) -> Result<Script, ScriptError> {
    named_parameter("", value)
}

/// As [`parameter`], and one of the [`TEMPLATES`] needs no `=`.
pub fn named_parameter(name: &str, value: &str) -> Result<Script, ScriptError> {
    let mut script = Script::default();
    if value.starts_with('=') || TEMPLATES.contains(&name) {
        for part in split(value).into_iter().filter(Part::is_code) {
            let inner = expression_at(value, part.span)?;
            script.identifiers.extend(inner.identifiers);
            script.members.extend(inner.members);
            script.premature.extend(inner.premature);
            script.sets_properties |= inner.sets_properties;
        }
    }
    Ok(script)
}

/// Parses what stands between `{{` and `}}`.
pub fn expression(source: &str) -> Result<Script, ScriptError> {
    expression_at(source, 0..source.len())
}

/// Parses `text[span]` as an expression, and gives spans in `text`.
pub fn expression_at(text: &str, span: Span) -> Result<Script, ScriptError> {
    read_expression(&text[span.clone()], span.start, None)
}

/// Parses the body of a Code node, which may `return` and `await`.
pub fn code(source: &str) -> Result<Script, ScriptError> {
    with_stack(source, || parse(source, 0, Form::Body, None))
}

/// As [`expression`], with a closer look that takes a second walk.
pub fn expression_reach(source: &str) -> Result<(Script, Reach), ScriptError> {
    let mut reach = Reach::default();
    Ok((read_expression(source, 0, Some(&mut reach))?, reach))
}

/// The same for [`code`].
pub fn code_reach(source: &str) -> Result<(Script, Reach), ScriptError> {
    let mut reach = Reach::default();
    Ok((with_stack(source, || parse(source, 0, Form::Body, Some(&mut reach)))?, reach))
}

fn read_expression(
    source: &str,
    start: usize,
    reach: Option<&mut Reach>,
) -> Result<Script, ScriptError> {
    // n8n drops the backslash of an escaped `}}`. A space in its place keeps the spans right.
    let unescaped = source.contains("\\}}").then(|| source.replacen("\\}}", " }}", 1));
    let source = unescaped.as_deref().unwrap_or(source);
    with_stack(source, || parse(source, start, Form::Expression, reach))
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Expression,
    Body,
}

thread_local! {
    static ARENA: RefCell<Allocator> = RefCell::default();
}

fn parse(
    source: &str,
    start: usize,
    form: Form,
    reach: Option<&mut Reach>,
) -> Result<Script, ScriptError> {
    let syntax = |message: &str, offset: usize| ScriptError::Syntax {
        message: message.to_owned(),
        offset: start + offset.min(source.len()),
    };
    let options = ParseOptions {
        allow_return_outside_function: form == Form::Body,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let parser = Parser::new(arena, source, SourceType::mjs()).with_options(options);
        let mut collector = collect::Collector::new(start);
        // n8n reads an expression as a program, unless it opens like an object.
        let errors = if form == Form::Expression && source.trim_start().starts_with('{') {
            let parsed = parser.parse_expression().map(|object| {
                collector.visit_expression(&object);
                reach.into_iter().for_each(|reach| *reach = Reach::of_value(&object));
            });
            parsed.err()
        } else {
            let parsed = parser.parse();
            let program = &parsed.program;
            if parsed.diagnostics.errors().all(|error| is_tolerated(&error.message)) {
                let has_value = !program.directives.is_empty()
                    || matches!(program.body.first(), Some(Statement::ExpressionStatement(_)));
                if form == Form::Expression && !has_value {
                    return Err(syntax("Expected an expression", 0));
                }
                if program.body.iter().any(Statement::is_module_declaration) {
                    return Err(syntax("`import` and `export` are not allowed here", 0));
                }
                collector.visit_program(program);
                reach.into_iter().for_each(|reach| *reach = Reach::of_program(program));
            }
            Some(parsed.diagnostics)
        };
        if let Some(error) =
            errors.as_ref().and_then(|all| all.errors().find(|error| !is_tolerated(&error.message)))
        {
            let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
            return Err(syntax(&error.message, offset));
        }
        collector.finish()
    })
}

/// We parse a module, for its `await`. n8n runs a script, in which `<!--` starts a comment.
fn is_tolerated(message: &str) -> bool {
    message.starts_with("HTML comments")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free(source: &str) -> Vec<String> {
        code(source).unwrap().identifiers.into_iter().map(|found| found.name).collect()
    }

    #[test]
    fn declared_names_are_not_free() {
        assert_eq!(free("list.map(({a, b: [c]}, i) => a + b + c + i)"), ["list", "b"]);
        assert_eq!(free("f(); function f() { if (1) { var v; let l } return v + l }"), ["l"]);
        assert_eq!(free("try {} catch (e) { e } for (const x of xs) x; return e"), ["xs", "e"]);
        assert_eq!(free("(function own() { own() })(); own; class A {} new A"), ["own"]);
    }

    #[test]
    fn spans_are_bytes_of_the_whole_value() {
        let value = "=é {{ {name, to: email} }}";
        let found = parameter(value).unwrap().identifiers;
        let seen: Vec<_> = found.iter().map(|it| (&value[it.span.clone()], it.shorthand)).collect();
        assert_eq!(seen, [("name", true), ("email", false)]);
    }

    #[test]
    fn expressions_follow_n8n() {
        for valid in ["a;", "'text'", " {a: {b: 1} } ", "{a: {b: 1\\}}", "a // why"] {
            assert!(expression(valid).is_ok(), "{valid}");
        }
        for invalid in ["", "a +", "a }", "const a = 1", "return 1", "a b", "{a: }"] {
            assert!(matches!(expression(invalid), Err(ScriptError::Syntax { .. })), "{invalid}");
        }
    }

    #[test]
    fn code_may_await_and_return_but_not_redeclare() {
        let script = code("const a = await f(() => { return 1 }); return [a]").unwrap();
        assert_eq!(script.returns, [Returned::List(None)]);
        assert!(code("const a = 1; { const a = 2 } var b; var b").is_ok());
        assert!(code("const a = 1; let a = 2").is_err());
        assert_eq!(free("<!-- a note -->\nreturn await a"), ["a"]);
        assert!(code("import fs from 'fs'").is_err());
    }

    #[test]
    fn a_method_is_a_key_of_the_returned_item() {
        let returned = |source| code(source).unwrap().returns;
        let fields = Some(vec!["a".into(), "b".into()]);
        assert_eq!(returned("return [{json: {a: 1, get b() {}}}]"), [Returned::List(fields)]);
        assert_eq!(returned("return [{json: {}, f() {}}]"), [Returned::Misshapen]);
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        let units = ["!", "a=", "a?b:", "a+", "a.", "x=>", "new ", "if(a)", "[/*]*/", "(')',"];
        for unit in units.into_iter().chain(["(", "[", "{", "`${", "({a:", "f("]) {
            for length in [150, 250, 500, MAX_BYTES - 1] {
                let source = unit.repeat(length / unit.len()) + "a";
                assert_ne!(code(&source), Err(ScriptError::TooLong), "{unit}");
            }
        }
        assert_eq!(code(&"(".repeat(MAX_NESTING + 1)), Err(ScriptError::TooDeep));
        assert_eq!(code(&" ".repeat(MAX_BYTES + 1)), Err(ScriptError::TooLong));
    }
}
