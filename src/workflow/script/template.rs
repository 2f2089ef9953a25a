//! Splits a value into text and `{{ }}` code.

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    /// For code, what is inside the braces.
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    Text,
    Code,
    /// A `{{` that is never closed. n8n takes all the rest as code.
    UnclosedCode,
}

impl Part {
    pub fn is_code(&self) -> bool {
        self.kind != PartKind::Text
    }
}

/// The parts of `value`, without a leading `=` and without empty text.
///
/// As in n8n, the first `}}` ends the code even inside a string or a nested object, and a
/// backslash escapes either pair of braces.
pub fn split(value: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut at = usize::from(value.starts_with('='));
    while at < value.len() {
        let open = find_unescaped(value, at, "{{").unwrap_or(value.len());
        if open > at {
            parts.push(Part { kind: PartKind::Text, span: at..open });
        }
        if open == value.len() {
            break;
        }
        let start = open + 2;
        let (kind, end) = match find_unescaped(value, start, "}}") {
            Some(close) => (PartKind::Code, close),
            None => (PartKind::UnclosedCode, value.len()),
        };
        parts.push(Part { kind, span: start..end });
        at = end + 2;
    }
    parts
}

fn find_unescaped(value: &str, mut from: usize, braces: &str) -> Option<usize> {
    loop {
        let found = from + value[from..].find(braces)?;
        let backslashes = value[from..found].bytes().rev().take_while(|&byte| byte == b'\\');
        if backslashes.count() % 2 == 0 {
            return Some(found);
        }
        from = found + 2;
    }
}

#[cfg(test)]
mod tests {
    use super::PartKind::*;
    use super::*;

    fn parts(value: &str) -> Vec<(PartKind, &str)> {
        split(value).into_iter().map(|part| (part.kind, &value[part.span])).collect()
    }

    #[test]
    fn splits_as_n8n_does() {
        assert_eq!(parts("=a {{ b }}{{c}}"), [(Text, "a "), (Code, " b "), (Code, "c")]);
        assert_eq!(parts("={{ {a:{b:1}} }}"), [(Code, " {a:{b:1"), (Text, " }}")]);
        assert_eq!(parts(r"=\{{ a }}"), [(Text, r"\{{ a }}")]);
        assert_eq!(parts(r"=\\{{a"), [(Text, r"\\"), (UnclosedCode, "a")]);
        assert_eq!(parts("="), []);
    }
}
