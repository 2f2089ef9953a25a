//! Ranks a user's workflows by the words that they share with a query.

use rust_stemmers::{Algorithm, Stemmer};
use std::collections::HashSet;

/// Words that point at a workflow, or say what to do with it, without saying which one.
const EMPTY_WORDS: &[&str] = &[
    "a",
    "an",
    "the",
    "my",
    "me",
    "i",
    "it",
    "that",
    "this",
    "one",
    "thing",
    "to",
    "of",
    "in",
    "on",
    "off",
    "for",
    "with",
    "about",
    "and",
    "is",
    "please",
    "workflow",
    "automation",
    "turn",
    "activate",
    "deactivate",
    "delete",
    "show",
];

/// A workflow that scores at least this share of the best one is its rival.
const RIVAL_SHARE: f64 = 0.75;
const MOST_FRAGMENTS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    pub index: usize,
    score: f64,
    /// Whether every word of the query is in the name.
    pub whole: bool,
}

/// The `(name, summary)` pairs that share a word with the query, best first. `unread` counts the
/// user's other workflows, which share none.
pub fn rank<'a>(
    query: &str,
    workflows: impl Iterator<Item = (&'a str, &'a str)>,
    unread: usize,
) -> Vec<Match> {
    let stemmer = Stemmer::create(Algorithm::English);
    let has = |text: &str, stem: &str| {
        // Scripts without spaces have no words to compare.
        if !stem.is_ascii() {
            return text.contains(stem) || words(text).any(|it| it.len() > 5 && stem.contains(it));
        }
        words(text).any(|word| word.starts_with(fragment(stem)) && stemmer.stem(word) == stem)
    };
    let texts: Vec<_> =
        workflows.map(|(name, summary)| (name.to_lowercase(), summary.to_lowercase())).collect();
    let mut matches: Vec<_> =
        (0..texts.len()).map(|index| Match { index, score: 0.0, whole: true }).collect();
    for stem in &stems(query) {
        let places: Vec<_> =
            texts.iter().map(|(name, summary)| (has(name, stem), has(summary, stem))).collect();
        let holders = places.iter().filter(|(name, summary)| *name || *summary).count();
        let rarity = (1.0 + (texts.len() + unread) as f64 / holders.max(1) as f64).ln();
        for (found, (in_name, in_summary)) in matches.iter_mut().zip(places) {
            found.score += rarity * if in_name { 2.0 } else { f64::from(in_summary) };
            found.whole &= in_name;
        }
    }
    matches.retain(|found| found.score > 0.0);
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
}

/// Whatever [`rank`] finds holds one of these. `None` if no short list of them can tell.
pub fn fragments(query: &str) -> Option<Vec<String>> {
    let stems = stems(query);
    let can_tell = stems.len() <= MOST_FRAGMENTS && stems.iter().all(|stem| stem.is_ascii());
    can_tell.then(|| stems.iter().map(|stem| fragment(stem).to_owned()).collect())
}

/// The best match and its rivals.
pub fn leaders(ranked: &[Match]) -> &[Match] {
    let Some(best) = ranked.first() else { return ranked };
    &ranked[..ranked.partition_point(|found| found.score >= best.score * RIVAL_SHARE)]
}

pub fn names_something(query: &str) -> bool {
    words(&query.to_lowercase()).any(|word| !EMPTY_WORDS.contains(&word))
}

fn stems(query: &str) -> HashSet<String> {
    let (stemmer, query) = (Stemmer::create(Algorithm::English), query.to_lowercase());
    let telling = words(&query).filter(|word| !EMPTY_WORDS.contains(word));
    telling.map(|word| stemmer.stem(word).into_owned()).collect()
}

/// How every word with this stem begins. Stemming may write the end anew: "daily" gives "daili".
fn fragment(stem: &str) -> &str {
    stem.trim_end_matches(['e', 'i', 'l', 'y'])
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKFLOWS: [(&str, &str); 4] = [
        ("Stripe payment alerts", "tell Slack about each charge"),
        ("Stripe refund log", "add refunds to a sheet"),
        ("Weekly digest", "mail me the Stripe totals and the weather"),
        ("天気予報", ""),
    ];

    fn leading(query: &str) -> Vec<usize> {
        leaders(&rank(query, WORKFLOWS.into_iter(), 0)).iter().map(|found| found.index).collect()
    }

    #[test]
    fn a_word_that_two_names_share_leaves_both() {
        assert_eq!(leading("turn off the Stripe one"), [0, 1]);
        assert_eq!(leading("stripe refunds"), [1]);
    }

    #[test]
    fn every_word_begins_with_its_stems_fragment() {
        let stemmer = Stemmer::create(Algorithm::English);
        let text = include_str!("../../../catalog/facts.tsv").to_lowercase();
        let odd = ["dying", "skies", "visibility", "hoping", "early", "daily"];
        for word in words(&text).filter(|it| it.is_ascii()).chain(odd).collect::<HashSet<_>>() {
            assert!(word.starts_with(fragment(&stemmer.stem(word))), "{word}");
        }
    }

    #[test]
    fn the_request_behind_a_workflow_counts_too() {
        assert_eq!(leading("the weather thing"), [2]);
        assert_eq!(leading("天気予報を止めて"), [3]);
        assert!(leading("that one").is_empty());
    }
}
