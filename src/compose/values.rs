//! The literal values of a request, among which a small model chooses.

use crate::compose::literals::{Kind, literals, of_kind};
use indexmap::IndexSet;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Each word is a branch of the grammar, in several places.
const MAX_WORDS: usize = 120;
const MAX_EXAMPLES: usize = 8;
pub const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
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
        static IN_BRACES: LazyLock<Regex> = LazyLock::new(|| regex(r"\{+ ?([A-Za-z_]\w*) ?\}+"));
        let mut values = Self { text, shown: String::new(), urls: of_kind(text, Kind::Url) };
        values.shown = values.masked(text);
        let blank = |(field, value)| {
            (regex(&format!(r"\b{}\b", regex::escape(value))), format!("<{field}>"))
        };
        let blanks: Vec<_> = values.query_examples().map(blank).collect();
        let with_blanks = |quotation: &Captures<'_>| {
            let fill = |text: String, (word, blank): &(Regex, String)| {
                word.replace(&text, blank).into_owned()
            };
            blanks.iter().fold(IN_BRACES.replace_all(&quotation[0], "<$1>").into_owned(), fill)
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
        static BLANK: LazyLock<Regex> =
            LazyLock::new(|| regex(r"[<{]+([\w. -]+)[>}]+|(/):([A-Za-z_]\w*)"));
        let field = |blank: &Captures<'_>| {
            let words = blank.get(1).or(blank.get(3)).map_or("", |it| it.as_str()).trim();
            let joined = words.replace([' ', '-'], "_");
            let last = words.rsplit([' ', '-']).next().unwrap_or_default();
            let name = if self.keys().contains(&&*joined) { &joined } else { last };
            format!("{}{{{{{name}}}}}", blank.get(2).map_or("", |it| it.as_str()))
        };
        // A value such as "open" or 2 may be a fixed part of the URL by chance.
        let is_called = !of_kind(self.text, Kind::Path).is_empty();
        self.urls.iter().map(move |url| {
            let is_an_id = |(_, value): &(&str, &str)| {
                let shortest = if url.contains(&format!("/{value}")) { 2 } else { 3 };
                is_called
                    && value.len() >= shortest
                    && value.contains(|it: char| it.is_ascii_digit())
            };
            let examples = self.query_examples().chain(self.json_values().filter(is_an_id));
            examples.fold(BLANK.replace_all(url, field).into_owned(), |url, (field, value)| {
                let generalized = |part: &str| match part.trim_end_matches(['/', '&', '?']) == value
                {
                    true => part.replacen(value, &format!("{{{{{field}}}}}"), 1),
                    false => part.to_owned(),
                };
                url.split_inclusive(['/', '=', '&', '?']).map(generalized).collect()
            })
        })
    }

    /// The names and values in an example query, such as `?city=Cork`.
    pub fn query_examples(&self) -> impl Iterator<Item = (&str, &str)> {
        static EXAMPLE: LazyLock<Regex> =
            LazyLock::new(|| regex(r"[?&](\w+)=([\w.+-]+@[\w-]+(?:\.[\w-]+)+|[\w-]+(?:\.\d+)?)"));
        pairs(&EXAMPLE, &self.shown).take(MAX_EXAMPLES)
    }

    /// The keys and plain values of the JSON in the text.
    pub fn json_values(&self) -> impl Iterator<Item = (&str, &str)> {
        json_values(&self.shown)
    }

    /// The values of each piece of JSON that shows a field which `is_read`, and so is only a sample.
    pub fn samples(&self, is_read: impl Fn(&str) -> bool) -> Vec<&str> {
        static JSON: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"));
        let pieces = JSON.find_iter(&self.shown).map(|found| found.as_str());
        let samples = pieces.filter(|json| json_values(json).any(|(key, _)| is_read(key)));
        samples.flat_map(json_values).chain(self.query_examples()).map(|it| it.1).collect()
    }

    /// The HTTP methods that are written in capitals, as often as they are.
    pub fn methods(&self) -> Vec<&'static str> {
        self.methods_and_addresses().into_iter().flat_map(|it| it.0).collect()
    }

    /// The methods, URL labels and paths in their order, each method paired with an address that
    /// follows it in its sentence.
    pub fn methods_and_addresses(&self) -> Vec<(Option<&'static str>, Option<&str>)> {
        static MARK: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"(?-u:\b)(GET|POST|PUT|PATCH|DELETE)[a-z]*(?-u:\b)|(URL\d+)|(?:^|\s)(/\w)|[.;!?]\s|。",
            )
        });
        let (mut pairs, mut method) = (Vec::new(), None);
        for found in MARK.captures_iter(&self.shown) {
            let address = found.get(2).or(found.get(3)).map(|it| it.as_str());
            pairs.extend((method.is_some() || address.is_some()).then_some((method, address)));
            method = METHODS
                .into_iter()
                .find(|it| found.get(1).is_some_and(|word| word.as_str() == *it));
        }
        pairs.extend(method.map(|_| (method, None)));
        pairs
    }

    /// The nested fields that are written out, such as `order.id`.
    pub fn nested_fields(&self) -> Vec<&str> {
        static NESTED: LazyLock<Regex> = LazyLock::new(|| regex(r"^[a-z_]\w+(?:\.[a-z_]\w+)+$"));
        let is_host = |it: &str| {
            [".com", ".org", ".net", ".io", ".js", ".json", ".csv"]
                .iter()
                .any(|end| it.ends_with(end))
        };
        let words = self
            .shown
            .split_whitespace()
            .map(|it| it.trim_matches(['.', ',', ';', ':', '(', ')', '<', '>']));
        words.filter(|it| NESTED.is_match(it) && !is_host(it)).collect()
    }

    /// The method in `GET /path`.
    pub fn method_at_path(&self) -> Option<&'static str> {
        METHODS.into_iter().find(|method| self.shown.contains(&format!("{method} /")))
    }

    /// The numbers that could be an HTTP status other than 200. One that is only in a path cannot.
    pub fn statuses(&self) -> Vec<&str> {
        let paths = literals(&self.shown).filter(|it| it.0 == Kind::Path);
        let in_paths: Vec<_> = paths.flat_map(|it| numbers(it.1)).collect();
        let is_elsewhere = |number: &&str| {
            numbers(&self.shown).filter(|it| it == number).count()
                > in_paths.iter().filter(|it| *it == number).count()
        };
        self.numbers().into_iter().filter(|it| is_a_status(it)).filter(is_elsewhere).collect()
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
        numbers(&self.shown).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// Numbers with a unit of time, as a plan writes them.
    pub fn durations(&self) -> Vec<&str> {
        static DURATION: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b\d+ (?:seconds|minutes|hours)\b"));
        DURATION.find_iter(&self.shown).map(|found| found.as_str()).collect()
    }

    /// Whether the text may name a unit shorter than a day, in a language that `weekdays` knows.
    pub fn has_short_unit(&self) -> bool {
        static UNIT: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"(?i)hour|\bmin|\bse[cgk]|st[uü]nd|heure|hora|\bor[ae]\b|uur|godzin|час|мин|[時小分]",
            )
        });
        UNIT.is_match(&self.shown)
    }

    /// How many times of day stand outside quotations, as in 7pm, 9:30 and 5h40.
    pub fn clock_times(&self) -> usize {
        static TIME: LazyLock<Regex> = LazyLock::new(|| {
            regex(r#"(?i)["“«„][^"”»“\n]+["”»“]|\b(\d\d?(?:[:h]\d\d| ?[ap]\.?m\b| Uhr\b))"#)
        });
        TIME.captures_iter(&self.shown).filter(|found| found.get(1).is_some()).count()
    }

    /// Words with a hyphen in them, as the names of headers have.
    pub fn hyphenated(&self) -> Vec<String> {
        static HYPHENATED: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\s([A-Za-z]+(?:-[A-Za-z]+)+|Authorization)"));
        HYPHENATED.captures_iter(&self.shown).map(|found| found[1].to_lowercase()).collect()
    }

    /// The names of the headers that are written as such.
    pub fn headers(&self) -> Vec<String> {
        static HEADER: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b(?:[Xx](?:-[A-Za-z]+)+|Authorization)\b"));
        HEADER.find_iter(&self.shown).map(|found| found.as_str().to_owned()).collect()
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

/// Whether a number is a usual HTTP status other than 200.
pub fn is_a_status(number: &str) -> bool {
    matches!(number.parse(), Ok(201..=208 | 301..=308 | 400..=431 | 500..=504))
}

pub fn url_label(at: usize) -> String {
    format!("URL{}", at + 1)
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"URL\d+|\d+(?:\.\d+)?"));
    NUMBER.find_iter(text).map(|found| found.as_str()).filter(|it| !it.starts_with("URL"))
}

fn json_values(text: &str) -> impl Iterator<Item = (&str, &str)> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| regex(r#""(\w+)":\s*("[^"\n]*"|-?\d+(?:\.\d+)?|true|false)"#));
    pairs(&PAIR, text).map(|(key, value)| (key, value.trim_matches('"')))
}

fn pairs<'t>(pattern: &Regex, text: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    pattern.captures_iter(text).map(|found| found.extract()).map(|(_, [key, value])| (key, value))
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

    #[test]
    fn a_number_that_is_only_in_a_path_is_no_status() {
        let values = Values::new("GET /a or /a-201/b404 gibt einen 404-Fehler, or 422");
        assert_eq!(values.statuses(), ["404", "422"]);
    }
}
