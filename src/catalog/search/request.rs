//! Cuts a request into clauses, without the literal values that would pass for words.

use super::aliases;
use super::vocabulary::{Typos, Vocabulary, Word};
use regex::{Captures, Regex};
use std::collections::HashSet;
use std::sync::LazyLock;

/// Far more than anyone writes; it bounds the work on a pasted document.
const MAX_CLAUSES: usize = 100;
const MAX_CLAUSE_WORDS: usize = 80;

type WordSet = LazyLock<HashSet<&'static str>>;
static EVENT_WORDS: WordSet = LazyLock::new(|| aliases::word_list("event").collect());
static EVENT_OPENERS: WordSet = LazyLock::new(|| aliases::word_list("event-opener").collect());
static BEFORE_NAMES: WordSet = LazyLock::new(|| aliases::word_list("before-name").collect());
static VERBS: WordSet = LazyLock::new(|| aliases::word_list("verb").collect());

/// Links, quotations, addresses, paths, channels, `{field, lists}` and snake_case names.
static LITERAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let literals = [
        r"https?://(?<link>[!#-~]*[0-9A-Za-z/])",
        r#""[^"]*"|“[^”]*”|«[^»]*»|„[^“”]*[“”]|「[^」]*」|`[^`]*`|\{[^}]*\}"#,
        r"(?:^| )'[^']*'",
        r"[0-9A-Za-z.+_-]*[@#_][0-9A-Za-z._-]*[0-9A-Za-z]",
        r"(?:^| )/[!-~]*[0-9A-Za-z]",
    ];
    Regex::new(&literals.join("|")).ok()
});

pub fn clauses(request: &str, vocabulary: &Vocabulary) -> Vec<Vec<Word>> {
    let text = match &*LITERAL {
        Some(literal) => literal.replace_all(request, |found: &Captures<'_>| {
            format!(" {} ", found.name("link").map_or("", |link| service_of(link.as_str())))
        }),
        None => request.into(),
    };
    let mut clauses = Vec::new();
    let stretches = text.split([',', ';', '!', '?', '\n', '，', '。', '；', '→']);
    for stretch in stretches.flat_map(|it| it.split(". ")).take(MAX_CLAUSES) {
        let end = stretch.floor_char_boundary(MAX_CLAUSE_WORDS * 20);
        let words = vocabulary.read(&stretch[..end], Typos::NamesOnly);
        let opens_clause = |before: &Word, word: &Word| {
            word.text == "when"
                || (VERBS.contains(word.text.as_str())
                    && matches!(before.text.as_str(), "and" | "then" | "or" | "otherwise"))
        };
        let parts = words.chunk_by(|before, word| !opens_clause(before, word));
        clauses.extend(parts.flat_map(|it| it.chunks(MAX_CLAUSE_WORDS)).map(<[Word]>::to_vec));
    }
    clauses.truncate(MAX_CLAUSES);
    clauses
}

/// The service that a pasted link belongs to, if it is one whose links people paste.
fn service_of(link: &str) -> &'static str {
    let link = link.trim_start_matches("www.");
    let host = link.split('/').next().unwrap_or_default();
    let is_at = |site: &str| {
        link.starts_with(site) || host.strip_suffix(site).is_some_and(|it| it.ends_with('.'))
    };
    let mut sites = aliases::word_list("site").filter_map(|site| site.split_once('|'));
    sites.find(|(site, _)| is_at(site)).map_or("", |(_, service)| service)
}

/// Whether the words tell of something that happens, rather than something to do.
pub fn tells_of_event(words: &[Word]) -> bool {
    let opening = words.iter().take_while(|word| !VERBS.contains(word.text.as_str()));
    words.iter().any(|word| EVENT_WORDS.contains(word.text.as_str()))
        || opening.take(3).any(|word| EVENT_OPENERS.contains(word.text.as_str()))
}

/// Whether an everyday word stands where a name would: "in linear", or "the Box folder".
pub fn reads_as_name(words: &[Word], at: usize) -> bool {
    at > 0 && (words[at].capitalized || BEFORE_NAMES.contains(words[at - 1].text.as_str()))
}
