//! What a `return` gives, as far as its syntax tells.

use super::Returned;
use oxc_ast::ast::{Expression, ObjectExpression, ObjectPropertyKind, Statement};

pub(super) fn returned(value: Option<&Expression<'_>>) -> Returned {
    match value {
        None => Returned::Nothing,
        Some(value) if is_scalar(value) => Returned::Scalar,
        Some(value) if is_misshapen(mapped(value).unwrap_or(value)) => Returned::Misshapen,
        Some(Expression::ObjectExpression(item)) => Returned::Item(fields(item)),
        Some(Expression::ArrayExpression(list)) => {
            let elements = || list.elements.iter().map(|element| element.as_expression());
            if elements().flatten().any(is_scalar) {
                return Returned::ListOfScalars;
            }
            if elements().flatten().any(is_misshapen) {
                return Returned::Misshapen;
            }
            let each: Option<Vec<_>> = elements().map(|element| item_fields(element?)).collect();
            Returned::List(each.map(|each| each.concat()))
        }
        Some(other) => {
            mapped(other).map_or(Returned::Unknown, |item| Returned::List(item_fields(item)))
        }
    }
}

fn is_scalar(value: &Expression<'_>) -> bool {
    matches!(
        value,
        Expression::StringLiteral(_)
            | Expression::TemplateLiteral(_)
            | Expression::NumericLiteral(_)
            | Expression::BooleanLiteral(_)
    )
}

fn is_misshapen(item: &Expression<'_>) -> bool {
    let Expression::ObjectExpression(item) = item else { return false };
    let own = entries(item).unwrap_or_default();
    let is_foreign =
        |key: &str| !matches!(key, "json" | "binary" | "pairedItem" | "error" | "index");
    own.iter().find(|(key, _)| key == "json").is_some_and(|(_, json)| {
        json.is_some_and(|it| is_scalar(it) || matches!(it, Expression::ArrayExpression(_)))
            || own.iter().any(|(key, _)| is_foreign(key))
    })
}

/// The `item` of `list.map(x => item)` or `list.map(x => { …; return item })`.
fn mapped<'e, 'a>(value: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let Expression::CallExpression(call) = value else { return None };
    let method = call.callee.as_member_expression()?.static_property_name()?;
    let Expression::ArrowFunctionExpression(arrow) = call.arguments.first()?.as_expression()?
    else {
        return None;
    };
    if method != "map" || arrow.r#async {
        return None;
    }
    let oxc_ast::ast::ArrowFunctionBody::FunctionBody(body) = &arrow.body else {
        return arrow.body.as_expression();
    };
    let cannot_return = |statement: &Statement<'_>| {
        matches!(statement, Statement::VariableDeclaration(_) | Statement::ExpressionStatement(_))
    };
    match body.statements.split_last()? {
        (Statement::ReturnStatement(last), rest) if rest.iter().all(cannot_return) => {
            last.argument.as_ref()
        }
        _ => None,
    }
}

fn item_fields(item: &Expression<'_>) -> Option<Vec<String>> {
    let Expression::ObjectExpression(item) = item else { return None };
    fields(item)
}

/// The keys under `json`, or else the item's own, which n8n then puts under `json`.
fn fields(item: &ObjectExpression<'_>) -> Option<Vec<String>> {
    let own = entries(item)?;
    let data = match own.iter().find(|(key, _)| key == "json") {
        Some((_, Some(Expression::ObjectExpression(json)))) => entries(json)?,
        Some(_) => return None,
        None => own,
    };
    Some(data.into_iter().map(|(key, _)| key).collect())
}

/// A method or a getter has a key, and no value that shows.
fn entries<'e, 'a>(
    object: &'e ObjectExpression<'a>,
) -> Option<Vec<(String, Option<&'e Expression<'a>>)>> {
    let entry = |property: &'e ObjectPropertyKind<'a>| {
        let key = property.key()?.static_name()?.as_str()?.to_owned();
        Some((key, property.as_property().map(|it| &it.value)))
    };
    object.properties.iter().map(entry).collect()
}
