//! How alike two short texts are: the cosine of their stems, each weighted by its rarity.

use indexmap::IndexSet;
use rust_stemmers::{Algorithm, Stemmer};
use std::collections::HashMap;

const MOST_WORDS: usize = 400;
/// With few texts, rarity alone would not tell these from the words that matter.
const FILLERS: &str = "a an and are as at be by each for from has have i if in is it its me my of \
                       on or our that the then to we when with you http https www com example";

/// For each text, from 0 to 1.
pub fn likeness(query: &str, texts: &[String]) -> Vec<f32> {
    let mut stems = Stems::new();
    let (query, texts) = (stems.of(query), texts.iter().map(|it| stems.of(it)).collect::<Vec<_>>());
    let mut counts = vec![0.0_f32; stems.all.len()];
    texts.iter().flatten().for_each(|&stem| counts[stem] += 1.0);
    let weight = |count: &f32| (1.0 + texts.len() as f32 / count.max(1.0)).ln().powi(2);
    let weights: Vec<_> = counts.iter().map(weight).collect();
    let size = |stems: &[usize]| stems.iter().map(|&it| weights[it]).sum::<f32>().sqrt().max(1e-6);
    let cosine = |text: &Vec<usize>| {
        let shared = text.iter().filter(|stem| query.binary_search(stem).is_ok());
        shared.map(|&stem| weights[stem]).sum::<f32>() / size(&query) / size(text)
    };
    texts.iter().map(cosine).collect()
}

/// Numbers the stems. Most words come again and again, and stemming is the greater part of the work.
struct Stems {
    stemmer: Stemmer,
    all: IndexSet<String>,
    /// `None` for a filler.
    of_word: HashMap<String, Option<usize>>,
}

impl Stems {
    fn new() -> Self {
        let of_word = FILLERS.split_whitespace().map(|word| (word.to_owned(), None)).collect();
        Self { stemmer: Stemmer::create(Algorithm::English), all: IndexSet::new(), of_word }
    }

    /// In order, each once.
    fn of(&mut self, text: &str) -> Vec<usize> {
        let text = text.to_lowercase();
        let words = text.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
        let mut stems: Vec<_> = words.take(MOST_WORDS).filter_map(|it| self.number(it)).collect();
        stems.sort_unstable();
        stems.dedup();
        stems
    }

    fn number(&mut self, word: &str) -> Option<usize> {
        if let Some(&known) = self.of_word.get(word) {
            return known;
        }
        let (number, _) = self.all.insert_full(self.stemmer.stem(word).into_owned());
        self.of_word.insert(word.to_owned(), Some(number));
        Some(number)
    }
}
