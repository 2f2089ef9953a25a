//! How alike two short texts are: the cosine of their stems, each weighted by its rarity.

use rust_stemmers::{Algorithm, Stemmer};
use std::collections::{HashMap, HashSet};

const MOST_WORDS: usize = 400;
/// With few texts, rarity alone would not tell these from the words that matter.
const FILLERS: &str = "a an and are as at be by each for from has have i if in is it its me my of \
                       on or our that the then to we when with you http https www com example";

/// For each text, from 0 to 1.
pub fn likeness(query: &str, texts: &[String]) -> Vec<f32> {
    let stemmer = Stemmer::create(Algorithm::English);
    let fillers: HashSet<_> = FILLERS.split_whitespace().collect();
    let stems = |text: &str| -> HashSet<String> {
        let text = text.to_lowercase();
        let words = text.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
        let words = words.take(MOST_WORDS).filter(|word| !fillers.contains(word));
        words.map(|word| stemmer.stem(word).into_owned()).collect()
    };
    let (query, texts) = (stems(query), texts.iter().map(|it| stems(it)).collect::<Vec<_>>());
    let mut counts: HashMap<&String, f32> = HashMap::new();
    texts.iter().flatten().for_each(|stem| *counts.entry(stem).or_default() += 1.0);
    let weight = |stem: &String| {
        (1.0 + texts.len() as f32 / counts.get(stem).copied().unwrap_or(1.0)).ln().powi(2)
    };
    let size = |stems: &HashSet<String>| stems.iter().map(weight).sum::<f32>().sqrt().max(1e-6);
    let cosine =
        |text| query.intersection(text).map(weight).sum::<f32>() / size(&query) / size(text);
    texts.iter().map(cosine).collect()
}
