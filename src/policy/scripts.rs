//! Finds everything in a node that n8n runs as code.

use super::{each_text, family, plain};
use crate::catalog::AI_PACKAGE;
use crate::workflow::Node;
use crate::workflow::script::{self, Part, TEMPLATES};

/// The path of each script that does more than work on data, and what it does.
pub(super) fn excesses(node: &Node) -> Vec<(String, String)> {
    let may_be = |name: &str, start: &str| {
        let value = node.parameters.get(name).and_then(|value| value.as_str());
        value.is_some_and(|value| value.starts_with(start) || value.starts_with('='))
    };
    let unread = match family(node) {
        "code" if node.type_name.starts_with(AI_PACKAGE) => Some(("code", "runs LangChain code")),
        "code" | "toolCode" if may_be("language", "python") => Some(("language", "runs Python")),
        "merge" if may_be("mode", "combineBySql") => Some(("mode", "runs SQL inside n8n")),
        _ => None,
    };
    let unread = unread.map(|(name, reason)| (format!("parameters.{name}"), reason.to_owned()));
    let mut found = Vec::from_iter(unread);
    each_text(node, &mut |path, key, text| {
        found.extend(excess(node, key, text).map(|reason| (path.to_owned(), reason)));
    });
    found
}

fn excess(node: &Node, key: &str, text: &str) -> Option<String> {
    let given: &[&str] = match (family(node), key) {
        ("toolCode", "jsCode") => &["query"],
        (_, "jsCode" | "functionCode") => &["items", "item"],
        ("sort" | "itemLists", "code") => &["a", "b", "items"],
        (family, _) if text.starts_with('=') || TEMPLATES.contains(&key) || family == "ldap" => {
            return template(text).map(|what| format!("has an expression that uses {what}"));
        }
        _ => return None,
    };
    if text.starts_with('=') && text.contains("{{") {
        return Some("runs code that is computed".to_owned());
    }
    let source = text.trim_prefix('=');
    plain::code(source, given).map(|what| format!("runs code that uses {what}"))
}

fn template(text: &str) -> Option<String> {
    let whole = |text: &str| {
        let mut parts = script::split(text).into_iter().filter(Part::is_code);
        parts.find_map(|part| plain::expression(&text[part.span]))
    };
    // Nodes that look for braces themselves pay no heed to a backslash before them.
    let escaped = text.match_indices("\\{{").map(|(at, _)| &text[at + 1..]);
    let mut escaped = escaped.filter_map(|rest| rest.split_inclusive("}}").next());
    match text.matches("\\{{").count() {
        0 => whole(text),
        1..100 => whole(text).or_else(|| escaped.find_map(whole)),
        _ => Some("too many escaped braces to review".to_owned()),
    }
}
