//! Cuts a request into clauses, without the literal values that would pass for words.

use super::aliases::{self, is_listed};
use super::vocabulary::{Typos, Vocabulary, Word};
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// Far more than anyone writes; it bounds the work on a pasted document.
const MAX_CLAUSES: usize = 100;
const MAX_CLAUSE_WORDS: usize = 80;

/// Links, quotations, addresses, paths, channels, `{field, lists}` and snake_case names.
static LITERAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let literals = [
        r"https?://(?<link>[!#-~]*[0-9A-Za-z/])",
        r#""[^"]*"|“[^”]*”|«[^»]*»|„[^“”]*[“”]|「[^」]*」|`[^`]*`|\{[^}]*\}"#,
        r"(?:^| )'[^']*'",
        r"[0-9A-Za-z.+_-]*[@#_][0-9A-Za-z._-]*[0-9A-Za-z]",
        r"(?:^| )(?<path>/[!-~]*[0-9A-Za-z])",
    ];
    Regex::new(&literals.join("|")).ok()
});

pub fn clauses(request: &str, vocabulary: &Vocabulary) -> Vec<Vec<Word>> {
    let stand_in = |found: &Captures<'_>| match (found.name("link"), found.name("path")) {
        (Some(link), _) => format!(" {} ", service_of(link.as_str())),
        (_, Some(_)) => " webhook ".to_owned(),
        _ => " ".to_owned(),
    };
    let text = LITERAL.as_ref().map_or(request.into(), |it| it.replace_all(request, stand_in));
    let mut clauses = Vec::new();
    let stretches = text.split([',', ';', '!', '?', '\n', '，', '。', '；', '→']);
    for stretch in stretches.flat_map(|it| it.split(". ")).take(MAX_CLAUSES) {
        let end = stretch.floor_char_boundary(MAX_CLAUSE_WORDS * 20);
        let mut words = vocabulary.read(&stretch[..end], Typos::NamesOnly);
        let opens_clause = |at: usize| {
            matches!(words[at].text.as_str(), "when" | "whenever")
                || (is_verb(&words, at) && words[at - 1].is("joiner"))
        };
        let starts: Vec<_> = (1..words.len()).filter(|&at| opens_clause(at)).collect();
        let later: Vec<_> = starts.into_iter().rev().map(|at| words.split_off(at)).collect();
        clauses.extend(std::iter::once(words).chain(later.into_iter().rev()));
    }
    clauses.retain(|clause| !clause.is_empty());
    clauses.truncate(MAX_CLAUSES);
    for clause in &mut clauses {
        clause.truncate(MAX_CLAUSE_WORDS);
        // "Email me the total" is "send email".
        if let Some(at) = first_verb(clause).filter(|&at| clause[at].text == "email") {
            clause.insert(at, vocabulary.word("send", false));
        }
        weigh(clause);
    }
    clauses
}

/// In "post the total in the channel", what follows "in" only says where, so it tells less of the job.
fn weigh(clause: &mut [Word]) {
    let verb = first_verb(clause).unwrap_or(clause.len());
    let rest = clause[verb..].iter_mut().skip_while(|word| !word.is("preposition"));
    rest.for_each(|word| word.weight *= 0.5);
}

pub fn first_verb(words: &[Word]) -> Option<usize> {
    (0..words.len()).find(|&at| is_verb(words, at))
}

/// Where the verb is, if the clause opens by saying what to do.
pub fn order(words: &[Word]) -> Option<usize> {
    first_verb(words).filter(|&at| words[..at].iter().all(|word| word.term.is_none()))
}

fn is_verb(words: &[Word], at: usize) -> bool {
    let has_object = || words.get(at + 1).is_some_and(|next| next.is("object-opener"));
    words[at].is("verb") || (words[at].is("verb-or-noun") && has_object())
}

/// The name of the node that a pasted link calls for.
fn service_of(link: &str) -> &'static str {
    let link = link.trim_start_matches("www.");
    let host = link.split('/').next().unwrap_or_default();
    let is_at = |site: &str| {
        link.starts_with(site) || host.strip_suffix(site).is_some_and(|it| it.ends_with('.'))
    };
    let mut sites = aliases::word_list("site").filter_map(|site| site.split_once('|'));
    let is_feed = link.split(['/', '.', '?']).any(|part| matches!(part, "rss" | "feed" | "atom"));
    let service = sites.find(|(site, _)| is_at(site)).map_or("http", |(_, service)| service);
    if is_feed { "rss" } else { service }
}

/// Whether the words tell of something that happens, rather than something to do.
pub fn tells_of_event(words: &[Word], opens_request: bool) -> bool {
    let opening = (0..words.len().min(3)).take_while(|&at| !is_verb(words, at));
    words.iter().any(|word| word.is("event"))
        || (opens_request && opening.into_iter().any(|at| words[at].is("event-opener")))
}

/// Whether an everyday word stands where a name would: "in linear", or "the Box folder".
pub fn reads_as_name(words: &[Word], at: usize) -> bool {
    at > 0 && (words[at].capitalized || words[at - 1].is("preposition"))
}

impl Word {
    /// Whether it is on this list in `catalog/words.txt`.
    pub fn is(&self, list: &str) -> bool {
        is_listed(list, &self.text)
    }
}
