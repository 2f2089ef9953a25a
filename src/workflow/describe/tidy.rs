//! Takes the compiler's escaping and plumbing out of an expression that is shown to a person.

use crate::workflow::compile::HTML_ESCAPE;

const WRAPPERS: [(&str, &str); 4] =
    [HTML_ESCAPE, ("JSON.stringify(", ")"), ("encodeURIComponent(", ")"), ("Boolean(", ")")];

/// Deeper nesting is shown as it is.
const MOST_LEVELS: usize = 8;

pub fn tidy(expression: &str) -> String {
    tidy_within(expression, MOST_LEVELS)
}

/// The text in a delivery's body, which is `{"text": …}`.
pub fn delivered_text(body: &str) -> String {
    let field = enclosed(body.trim(), "{", "}").and_then(|fields| fields.split_once(':'));
    field.map_or_else(|| body.to_owned(), |(_, text)| unquoted(text.trim()))
}

/// One field stands for itself in a sentence, and a calculation needs brackets.
pub fn inline(shown: &str) -> String {
    let is_one_field = shown.rfind('‹') == Some(0) && shown.ends_with('›');
    if is_one_field { shown.to_owned() } else { format!("({shown})") }
}

fn tidy_within(expression: &str, levels: usize) -> String {
    let expression = expression.trim();
    let Some(levels) = levels.checked_sub(1) else { return expression.to_owned() };
    let inner = |text| tidy_within(text, levels);
    if let Some(wrapped) =
        WRAPPERS.iter().find_map(|(open, close)| enclosed(expression, open, close))
    {
        return inner(wrapped);
    }
    if let Some(pieces) = enclosed(expression, "[", "].join(\"\")").and_then(elements) {
        let piece = |text: &str| {
            serde_json::from_str(text).unwrap_or_else(|_| inline(&tidy_within(text, levels)))
        };
        return serde_json::Value::String(pieces.into_iter().map(piece).collect()).to_string();
    }
    let Some(fields) = enclosed(expression, "{", "}").and_then(elements) else {
        return expression.to_owned();
    };
    let fields = fields.into_iter().map(|field| match field.split_once("\": ") {
        Some((key, value)) => format!("{key}\": {}", inner(value)),
        None => field.to_owned(),
    });
    format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
}

fn unquoted(text: &str) -> String {
    serde_json::from_str(text).unwrap_or_else(|_| text.to_owned())
}

/// What stands between `open` and `close`, if they belong together.
fn enclosed<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_circumfix(open, close).filter(|inner| elements(inner).is_some())
}

/// Splits at the commas outside brackets and strings. `None` if those do not pair up.
fn elements(list: &str) -> Option<Vec<&str>> {
    let (mut elements, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    let (mut closing, mut escaped) = (None, false);
    for (at, c) in list.char_indices() {
        match (closing, c) {
            _ if std::mem::take(&mut escaped) => {}
            (Some(_), '\\') => escaped = true,
            (Some(end), _) => closing = Some(end).filter(|end| *end != c),
            (None, '"' | '\'' | '`') => closing = Some(c),
            (None, '‹') => closing = Some('›'),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.checked_sub(1)?,
            (None, ',') if depth == 0 => {
                elements.push(list[std::mem::replace(&mut start, at + 1)..at].trim())
            }
            (None, _) => {}
        }
    }
    elements.push(list[start..].trim());
    (depth == 0 && closing.is_none()).then_some(elements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plumbing_goes_and_the_rest_stays() {
        let body = tidy(r#"{ "text": ["Hi, ", ‹name›, ": ", max(‹a›, 1)].join("") }"#);
        assert_eq!(body, r#"{"text": "Hi, ‹name›: (max(‹a›, 1))"}"#);
        assert_eq!(delivered_text(&body), "Hi, ‹name›: (max(‹a›, 1))");
        assert_eq!(tidy(&format!("{}‹x›{}", HTML_ESCAPE.0, HTML_ESCAPE.1)), "‹x›");
        assert_eq!(tidy("Boolean(‹a›) && Boolean(‹b›)"), "Boolean(‹a›) && Boolean(‹b›)");
    }
}
