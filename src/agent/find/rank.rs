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

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    pub index: usize,
    score: f64,
    /// Whether every word of the query is in the name.
    pub whole: bool,
}

/// The `(name, summary)` pairs that share a word with the query, best first.
pub fn rank<'a>(query: &str, workflows: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Match> {
    let stemmer = Stemmer::create(Algorithm::English);
    let query = query.to_lowercase();
    let wanted: HashSet<_> = words(&query)
        .filter(|word| !EMPTY_WORDS.contains(word))
        .map(|word| stemmer.stem(word))
        .collect();
    let has = |text: &str, stem: &str| {
        // Scripts without spaces have no words to compare.
        if !stem.is_ascii() {
            return text.contains(stem) || words(text).any(|it| it.len() > 5 && stem.contains(it));
        }
        words(text).any(|word| word.get(..1) == stem.get(..1) && stemmer.stem(word) == stem)
    };
    let texts: Vec<_> =
        workflows.map(|(name, summary)| (name.to_lowercase(), summary.to_lowercase())).collect();
    let mut matches: Vec<_> =
        (0..texts.len()).map(|index| Match { index, score: 0.0, whole: true }).collect();
    for stem in &wanted {
        let places: Vec<_> =
            texts.iter().map(|(name, summary)| (has(name, stem), has(summary, stem))).collect();
        let holders = places.iter().filter(|(name, summary)| *name || *summary).count();
        let rarity = (1.0 + texts.len() as f64 / holders.max(1) as f64).ln();
        for (found, (in_name, in_summary)) in matches.iter_mut().zip(places) {
            found.score += rarity * if in_name { 2.0 } else { f64::from(in_summary) };
            found.whole &= in_name;
        }
    }
    matches.retain(|found| found.score > 0.0);
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
}

/// The best match and its rivals.
pub fn leaders(ranked: &[Match]) -> &[Match] {
    let Some(best) = ranked.first() else { return ranked };
    &ranked[..ranked.partition_point(|found| found.score >= best.score * RIVAL_SHARE)]
}

pub fn names_something(query: &str) -> bool {
    words(&query.to_lowercase()).any(|word| !EMPTY_WORDS.contains(&word))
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
        leaders(&rank(query, WORKFLOWS.into_iter())).iter().map(|found| found.index).collect()
    }

    #[test]
    fn a_word_that_two_names_share_leaves_both() {
        assert_eq!(leading("turn off the Stripe one"), [0, 1]);
        assert_eq!(leading("stripe refunds"), [1]);
    }

    #[test]
    fn the_request_behind_a_workflow_counts_too() {
        assert_eq!(leading("the weather thing"), [2]);
        assert_eq!(leading("天気予報を止めて"), [3]);
        assert!(leading("that one").is_empty());
    }
}
