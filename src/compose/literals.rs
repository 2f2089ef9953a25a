//! Lifts the literal values out of a text. It never reads what the words mean.

use crate::redact::PLACEHOLDER_START;
use regex::Regex;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Url,
    Email,
    /// Such as `/orders`, without its slash.
    Path,
    /// A long word with a digit in it, or a secret's placeholder.
    Id,
}

pub fn literals(text: &str) -> impl Iterator<Item = (Kind, &str)> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        let url = r#"(https?://(?:<[\w -]{1,30}>|[^\s"'`，。])+)"#;
        let email = r"([A-Za-z0-9][A-Za-z0-9._%+-]*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+)";
        let path = r#"(?:^|[\s("'`])/([A-Za-z0-9][A-Za-z0-9_/:.-]*)"#;
        Regex::new(&format!("{url}|{email}|{path}|([A-Za-z0-9_][A-Za-z0-9_-]*)"))
            .expect("a valid pattern")
    });
    LITERAL.captures_iter(text).filter_map(|found| {
        let kinds = [Kind::Url, Kind::Email, Kind::Path, Kind::Id].into_iter().zip(1..);
        let (kind, value) =
            kinds.into_iter().find_map(|(kind, at)| Some((kind, found.get(at)?.as_str())))?;
        let value = value.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let digits = value.chars().filter(char::is_ascii_digit).count();
        let is_id = (value.len() >= 6 && digits >= 2) || value.starts_with(PLACEHOLDER_START);
        (kind != Kind::Id || is_id).then_some((kind, value))
    })
}

/// The values of one kind, each once.
pub fn of_kind(text: &str, wanted: Kind) -> Vec<&str> {
    let values = literals(text).filter(|(kind, _)| *kind == wanted).map(|(_, value)| value);
    values.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Whether the text has a URL or a path, which the building blocks know what to do with.
pub fn any_address(text: &str) -> bool {
    literals(text).any(|(kind, _)| matches!(kind, Kind::Url | Kind::Path))
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    #[test]
    fn finds_values_without_the_punctuation_around_them() {
        let text = "At 11pm POST /a/b?x=1 (to https://h.example/p?q=2), mail jo@x.example, \
                    and/or chat 40506070.";
        let expected = [
            (Path, "a/b"),
            (Url, "https://h.example/p?q=2"),
            (Email, "jo@x.example"),
            (Id, "40506070"),
        ];
        assert_eq!(literals(text).collect::<Vec<_>>(), expected);
    }
}
