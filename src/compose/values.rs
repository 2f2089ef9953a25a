//! The literal values of a request, among which a small model chooses.

use crate::compose::literals::{Kind, of_kind};
use indexmap::IndexSet;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Each word is a branch of the grammar, in several places.
const MAX_WORDS: usize = 120;
const PROTOCOL_WORDS: [&str; 9] =
    ["GET", "POST", "POSTs", "POSTed", "PUT", "PATCH", "DELETE", "JSON", "SMTP"];

pub struct Values<'a> {
    pub text: &'a str,
    /// The text with `URL1`, `URL2`… for its URLs, whose parts a small model takes for fields.
    pub shown: String,
    pub urls: Vec<&'a str>,
}

impl<'a> Values<'a> {
    pub fn new(text: &'a str) -> Self {
        static QUOTATION: LazyLock<Regex> = LazyLock::new(|| regex(r#"["“«„][^"”»“\n]+["”»“]"#));
        let mut values = Self { text, shown: String::new(), urls: of_kind(text, Kind::Url) };
        values.shown = values.masked(text);
        let with_blanks = |quotation: &Captures<'_>| {
            values.examples().fold(quotation[0].to_owned(), |quotation, (field, value)| {
                let word = regex(&format!(r"\b{}\b", regex::escape(value)));
                word.replace(&quotation, format!("<{field}>")).into_owned()
            })
        };
        let shown = QUOTATION.replace_all(&values.shown, with_blanks).into_owned();
        Self { shown, ..values }
    }

    pub fn masked(&self, text: &str) -> String {
        // The longest first, since one may begin with another.
        let mut by_length: Vec<_> = self.urls.iter().enumerate().collect();
        by_length.sort_by_key(|(_, url)| std::cmp::Reverse(url.len()));
        by_length
            .into_iter()
            .fold(text.to_owned(), |text, (at, url)| text.replace(url, &url_label(at)))
    }

    /// The URL that a label stands for.
    pub fn url(&self, label: &str) -> Option<String> {
        self.all_urls().nth(label.strip_prefix("URL")?.parse::<usize>().ok()?.checked_sub(1)?)
    }

    /// The URLs, with a field for each part that was given as an example or a blank.
    pub fn all_urls(&self) -> impl Iterator<Item = String> {
        static BLANK: LazyLock<Regex> = LazyLock::new(|| regex(r"[<{]+([\w.]+)[>}]+"));
        self.urls.iter().map(|url| {
            self.examples().fold(
                BLANK.replace_all(url, "{{$1}}").into_owned(),
                |url, (field, value)| {
                    let generalized =
                        |part: &str| match part.trim_end_matches(['/', '&', '?']) == value {
                            true => part.replacen(value, &format!("{{{{{field}}}}}"), 1),
                            false => part.to_owned(),
                        };
                    url.split_inclusive(['/', '=', '&', '?']).map(generalized).collect()
                },
            )
        })
    }

    /// The names and values in an example query, such as `?city=Cork`.
    fn examples(&self) -> impl Iterator<Item = (&str, &str)> {
        static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| regex(r"[?&](\w+)=([\w-]+)"));
        EXAMPLE
            .captures_iter(&self.shown)
            .map(|found| found.extract())
            .map(|(_, [field, value])| (field, value))
    }

    /// The words that could be the name of a key.
    pub fn keys(&self) -> Vec<&str> {
        let is_label = |word: &str| (0..self.urls.len()).any(|at| url_label(at) == word);
        let words = words(&self.shown).filter(|it| !PROTOCOL_WORDS.contains(it) && !is_label(it));
        words.collect::<IndexSet<_>>().into_iter().take(MAX_WORDS).collect()
    }

    /// The words that could name a field: those that are not only in a quotation, path or address.
    pub fn fields(&self) -> Vec<&str> {
        static NO_FIELDS: LazyLock<Regex> =
            LazyLock::new(|| regex(r#"["“«„][^"”»“<{]*["”»“]|\s/[\w/-]+|\S+@\S+|=[\w-]+"#));
        let rest = NO_FIELDS.replace_all(&self.shown, " ");
        let outside: IndexSet<_> = words(&rest).collect();
        self.keys().into_iter().filter(|word| outside.contains(word)).collect()
    }

    /// The texts in quotation marks, but for the keys of JSON.
    pub fn quotations(&self) -> Vec<&str> {
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| regex(r#"["“«„]([^"”»“\n]+)["”»“](:\s*["\w\[{])?"#));
        let mut found = IndexSet::new();
        let mut from = 0;
        while let Some(quoted) = QUOTED.captures_at(&self.shown, from) {
            let Some(text) = quoted.get(1) else { break };
            let is_key = quoted.get(2).is_some() && self.shown[..text.start()].contains('{');
            found.extend((!is_key).then_some(text.as_str()));
            from = quoted.get(2).map_or(quoted.get_match().end(), |after| after.start());
        }
        found.into_iter().collect()
    }

    pub fn numbers(&self) -> Vec<&str> {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"URL\d+|\d+(?:\.\d+)?"));
        let numbers = NUMBER.find_iter(&self.shown).map(|found| found.as_str());
        numbers.filter(|it| !it.starts_with("URL")).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// Numbers with a unit of time, as a plan writes them.
    pub fn durations(&self) -> Vec<&str> {
        static DURATION: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b\d+ (?:seconds|minutes|hours)\b"));
        DURATION.find_iter(&self.shown).map(|found| found.as_str()).collect()
    }

    /// Words with a hyphen in them, as the names of headers have.
    pub fn hyphenated(&self) -> Vec<String> {
        static HYPHENATED: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\s([A-Za-z]+(?:-[A-Za-z]+)+|Authorization)"));
        HYPHENATED.captures_iter(&self.shown).map(|found| found[1].to_lowercase()).collect()
    }

    /// The time zones that are named after a place in the text.
    pub fn zones(&self) -> Vec<&'static str> {
        let keys = self.keys();
        let is_named = |name: &&str| {
            let place = name.rsplit('/').next().unwrap_or_default().replace('_', " ");
            let is_word = keys.contains(&place.split(' ').next().unwrap_or_default());
            is_word && self.text.contains(&place) && (name.contains('/') || *name == "UTC")
        };
        chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()).filter(is_named).collect()
    }
}

pub fn url_label(at: usize) -> String {
    format!("URL{}", at + 1)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| word.is_ascii() && word.starts_with(|it: char| it.is_ascii_alphabetic()))
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::Values;

    #[test]
    fn lifts_values_and_turns_examples_into_fields() {
        let text =
            r#"GET /tide?port=Cobh loads https://h.example/Cobh/x, or 503 {"why": "no data"}"#;
        let values = Values::new(text);
        assert_eq!(values.url("URL1").as_deref(), Some("https://h.example/{{port}}/x"));
        assert_eq!(values.fields(), ["port", "loads", "or"]);
        assert_eq!((values.quotations(), values.numbers()), (vec!["no data"], vec!["503"]));
    }
}
