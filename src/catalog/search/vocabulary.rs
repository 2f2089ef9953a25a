//! Turns text into the terms that the index knows: stemmed, translated, and with typos mended.

use super::{RELATED_WORD_WEIGHT, aliases};
use rust_stemmers::{Algorithm, Stemmer};
use std::collections::{HashMap, HashSet};

/// A stem, by its number.
pub type Term = u32;

/// The longest Chinese word that is looked for, in characters.
const MAX_IDEOGRAPHS: usize = 5;

pub struct Vocabulary {
    stems: HashMap<String, Term>,
    /// Every spelling that the index has; `None` for fillers.
    spellings: HashMap<String, Option<Term>>,
    /// Spellings that are, or are part of, a service's name.
    names: HashSet<String>,
    related: HashMap<Term, Vec<Term>>,
    /// To English. A key that ends in `*` stands for every word that starts so.
    translations: HashMap<&'static str, &'static str>,
}

#[derive(Debug, Clone)]
pub struct Word {
    /// In lower case, and in English if we could translate it.
    pub text: String,
    pub capitalized: bool,
    pub term: Option<Term>,
    /// Terms that an operation may use for the same thing.
    pub related: Vec<Term>,
    /// Below 1 when we guessed at a typo, or its place makes it tell less.
    pub weight: f32,
}

/// A long request is full of honest words that the index lacks, so it is mended less boldly.
#[derive(Clone, Copy, PartialEq)]
pub enum Typos {
    AnyWord,
    NamesOnly,
}

impl Vocabulary {
    pub fn new() -> Self {
        let mut vocabulary = Self {
            stems: HashMap::new(),
            spellings: aliases::word_list("filler").map(|word| (word.to_owned(), None)).collect(),
            names: HashSet::new(),
            related: HashMap::new(),
            translations: HashMap::new(),
        };
        for line in aliases::about_words().filter(|line| line.sign != '>') {
            for word in line.subjects() {
                let term = vocabulary.learn_word(word);
                if line.sign == '=' {
                    vocabulary.translations.extend(line.words().map(|foreign| (foreign, word)));
                } else if let Some(term) = term {
                    let others: Vec<_> =
                        line.words().filter_map(|it| vocabulary.learn_word(it)).collect();
                    vocabulary.related.entry(term).or_default().extend(others);
                }
            }
        }
        vocabulary
    }

    pub fn len(&self) -> usize {
        self.stems.len()
    }

    /// Adds the words of a text, and returns its terms, each once.
    pub fn learn<'t>(&mut self, words: impl IntoIterator<Item = &'t str>) -> Vec<Term> {
        let mut terms = Vec::new();
        for word in words {
            let term = self.learn_word(&word.to_lowercase());
            terms.extend(term.filter(|term| !terms.contains(term)));
        }
        terms
    }

    pub fn learn_name(&mut self, name: &str) -> Vec<Term> {
        self.names.extend(words_of(name).map(str::to_lowercase));
        self.names.insert(squashed(name));
        self.learn(words_of(name))
    }

    fn learn_word(&mut self, word: &str) -> Option<Term> {
        if let Some(known) = self.spellings.get(word) {
            return *known;
        }
        let next = self.stems.len() as Term;
        let term = *self.stems.entry(stem(word)).or_insert(next);
        self.spellings.insert(word.to_owned(), Some(term));
        Some(term)
    }

    pub fn read(&self, text: &str, typos: Typos) -> Vec<Word> {
        let mut words = Vec::new();
        for written in words_of(&text.replace("-mail", "mail").replace("-Mail", "mail")) {
            let plain = folded(written);
            if written.starts_with(is_ideograph) {
                words.extend(self.chinese(written).into_iter().map(|it| self.word(it, false)));
            } else if self.knows(&plain) || !is_camel_case(written) {
                words.push(self.understand(&plain, written.starts_with(char::is_uppercase), typos));
            } else {
                let parts = camel_parts(written);
                words.extend(parts.map(|part| self.understand(&folded(part), true, typos)));
            }
        }
        words
    }

    fn understand(&self, word: &str, capitalized: bool, typos: Typos) -> Word {
        let exact = self.spellings.contains_key(word) || self.names.contains(word);
        let translated = self.translations.get(word).copied().filter(|_| !exact);
        if translated.is_some() || self.knows(word) {
            return self.word(translated.unwrap_or(word), capitalized);
        }
        let mut beginnings = word.char_indices().map(|(at, c)| &word[..at + c.len_utf8()]).rev();
        if let Some(english) = beginnings.find_map(|it| self.translations.get(&*format!("{it}*"))) {
            return self.word(english, capitalized);
        }
        match self.mend(word, capitalized, typos) {
            Some(mended) => Word { weight: 0.7, ..self.word(mended, capitalized) },
            None => self.word(word, capitalized),
        }
    }

    fn knows(&self, word: &str) -> bool {
        self.spellings.contains_key(word)
            || self.names.contains(word)
            || self.stems.contains_key(&stem(word))
    }

    pub fn word(&self, text: &str, capitalized: bool) -> Word {
        let term = match self.spellings.get(text) {
            Some(term) => *term,
            None => self.stems.get(&stem(text)).copied(),
        };
        let related = term.and_then(|term| self.related.get(&term)).cloned().unwrap_or_default();
        Word { text: text.to_owned(), capitalized, term, related, weight: 1.0 }
    }

    /// The nearest known spelling; a name wins a tie. The first letter is seldom the wrong one.
    fn mend(&self, word: &str, capitalized: bool, typos: Typos) -> Option<&str> {
        let allowed = match (typos, word.len()) {
            (_, ..4 | 30..) => return None,
            (Typos::NamesOnly, ..7) if !capitalized => return None,
            (Typos::AnyWord, 8..) => 2,
            _ => 1,
        };
        let any_word = typos == Typos::AnyWord;
        let names = self.names.iter().filter(|it| any_word || it.len() > 4).map(|it| (it, 0));
        let others = self.spellings.keys().filter(|_| any_word).map(|it| (it, 1));
        let distance = |known: &str| {
            let near = known.len().abs_diff(word.len()) <= allowed;
            let edits = near.then(|| strsim::osa_distance(word, known)).filter(|it| *it <= allowed);
            edits.or((any_word && known.starts_with(word)).then_some(allowed + 1))
        };
        (names.chain(others))
            .filter(|(known, _)| known.chars().next() == word.chars().next())
            .filter_map(|(known, rank)| Some((distance(known)?, rank, known.as_str())))
            .min()
            .map(|(.., known)| known)
    }

    /// Chinese has no spaces, so take the longest word that we know at each place.
    fn chinese(&self, mut run: &str) -> Vec<&'static str> {
        let mut english = Vec::new();
        while let Some(first) = run.chars().next() {
            let ends = run.char_indices().take(MAX_IDEOGRAPHS).map(|(at, c)| at + c.len_utf8());
            let known =
                ends.filter_map(|end| Some((end, *self.translations.get(&run[..end])?))).last();
            english.extend(known.map(|(_, word)| word));
            run = &run[known.map_or(first.len_utf8(), |(end, _)| end)..];
        }
        english
    }
}

impl Word {
    /// 1 if the word is among these terms, less if only a related word is, else 0.
    pub fn likeness<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> f32 {
        let like = |term: &Term| match self.term == Some(*term) {
            true => 1.0,
            false if self.related.contains(term) => RELATED_WORD_WEIGHT,
            false => 0.0,
        };
        terms.into_iter().map(like).fold(0.0, f32::max)
    }
}

/// Runs of letters and digits. Chinese is parted from the Latin names that it runs into.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|run| split_between(run, |a, b| is_ideograph(a) != is_ideograph(b)))
}

pub fn camel_parts(word: &str) -> impl Iterator<Item = &str> {
    split_between(word, |a, b| a.is_lowercase() && b.is_uppercase())
}

/// An id such as `Kx7pQ2aB` is not.
fn is_camel_case(word: &str) -> bool {
    camel_parts(word).nth(1).is_some() && !word.contains(|c: char| c.is_ascii_digit())
}

/// A name as one lower-case word, so that "Git Hub", "GitHub" and "github" are the same.
pub fn squashed(name: &str) -> String {
    words_of(name).collect::<String>().to_lowercase()
}

fn split_between(mut rest: &str, parts: fn(char, char) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let end = pairs.find(|&(a, (_, b))| parts(a, b)).map_or(rest.len(), |(_, (at, _))| at);
        let (part, after) = rest.split_at(end);
        rest = after;
        (!part.is_empty()).then_some(part)
    })
}

fn stem(word: &str) -> String {
    // The stemmer would make "bit" of Bitly.
    if word.ends_with("ly") {
        return word.to_owned();
    }
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn is_ideograph(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c)
}

/// Lower case without accents, which people often leave off.
fn folded(word: &str) -> String {
    let plain = |c| match c {
        'á' | 'à' | 'â' | 'ã' | 'ä' => 'a',
        'é' | 'è' | 'ê' | 'ë' => 'e',
        'í' | 'î' | 'ï' => 'i',
        'ó' | 'ô' | 'õ' | 'ö' => 'o',
        'ú' | 'ù' | 'û' | 'ü' => 'u',
        'ç' => 'c',
        'ñ' => 'n',
        'ё' => 'е',
        other => other,
    };
    word.to_lowercase().chars().map(plain).collect()
}
