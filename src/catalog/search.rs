//! Finds operations from the words that people use.
//!
//! As in BM25, a word counts for more the fewer nodes have it, and once however often it comes.
//! In place of document length, a phrase counts by how much of it the query has.

mod aliases;
mod index;
mod recall;
mod request;
mod vocabulary;

pub(super) use index::Index;

use super::variant::Variant;
use super::{Catalog, Operation};
use index::{Clarity, Entry, Job, Phrase};
use vocabulary::{Term, Typos, Word};

/// Words past this many add nothing to a search.
const MAX_QUERY_WORDS: usize = 64;

const NAME_WEIGHT: f32 = 3.5;
/// For a name that is also an everyday word, in a query that has more to say.
const EVERYDAY_NAME_WEIGHT: f32 = 2.0;
/// For the words of an operation's label. Hundreds of nodes can "update" a "product", so such words
/// pick a job once the node is known, and say less of which node is meant.
const OBJECT_WEIGHT: f32 = 0.8;
const VERB_WEIGHT: f32 = 0.4;
const RELATED_WORD_WEIGHT: f32 = 0.7;

#[derive(Debug, Clone, Copy)]
pub struct Hit<'a> {
    pub operation: &'a Operation,
    /// Comparable only within one answer.
    pub score: f32,
    /// Whether the text names the service, as against only describing a job that it can do.
    pub named: bool,
}

impl Catalog {
    /// The best operation of each node type that fits, best first.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Hit<'_>> {
        let index = self.search_index();
        let mut words = index.vocabulary.read(query, Typos::AnyWord);
        words.truncate(MAX_QUERY_WORDS);
        let query = Query::new(index, &words);
        let mut hits = Vec::new();
        for (place, entry) in index.entries.iter().enumerate() {
            let Some((job, score)) = query.score(place, entry) else { continue };
            let node = &self.nodes[entry.node];
            let named = query.names.iter().any(|(named, ..)| *named == place);
            if let Some(tool) = node.variant(Variant::Tool).filter(|_| query.wants_tool && named) {
                hits.push(Hit { operation: &tool.operations()[job], score: score * 1.05, named });
            }
            hits.push(Hit { operation: &node.operations()[job], score, named });
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        hits
    }

    fn search_index(&self) -> &Index {
        self.search_index.get_or_init(|| Index::of(self))
    }
}

struct Query<'a> {
    index: &'a Index,
    words: &'a [Word],
    /// How much each word tells; nothing for a filler or a repeat.
    worth: Vec<f32>,
    /// An entry, the words that name it, and what that counts for.
    names: Vec<(usize, std::ops::Range<usize>, f32)>,
    wants_trigger: bool,
    wants_tool: bool,
}

impl<'a> Query<'a> {
    fn new(index: &'a Index, words: &'a [Word]) -> Self {
        let is_repeat = |at: usize| words[..at].iter().any(|it| it.text == words[at].text);
        let mut worth: Vec<f32> = (words.iter().enumerate())
            .map(|(at, word)| match word.term {
                Some(term) if !is_repeat(at) => index.rarity(term) * word.weight,
                _ => 0.0,
            })
            .collect();
        let mut names = Vec::new();
        for mention in index.mentions(words) {
            let alone = mention.words.len() == words.len();
            let sure = mention.clarity == Clarity::Name
                || alone
                || request::reads_as_name(words, mention.words.start);
            let weight = if sure { NAME_WEIGHT } else { EVERYDAY_NAME_WEIGHT };
            // The halves of a name that was typed apart may be no words at all.
            if mention.words.len() > 1 || alone || words[mention.words.start].term.is_none() {
                let floor = index.highest_rarity() / mention.words.len() as f32;
                worth[mention.words.clone()].iter_mut().for_each(|it| *it = it.max(floor));
            }
            names.extend(
                mention.entries.iter().map(|&entry| (entry, mention.words.clone(), weight)),
            );
        }
        let wants_tool = words.iter().any(|word| matches!(word.text.as_str(), "tool" | "tools"));
        Self {
            index,
            words,
            worth,
            names,
            wants_trigger: request::tells_of_event(words, true),
            wants_tool,
        }
    }

    /// The entry's best job and its score, if any word fits.
    fn score(&self, place: usize, entry: &Entry) -> Option<(usize, f32)> {
        let mut credit = vec![0.0; self.words.len()];
        for (_, words, weight) in self.names.iter().filter(|(named, ..)| *named == place) {
            credit[words.clone()].iter_mut().for_each(|it: &mut f32| *it = it.max(*weight));
        }
        self.credit_phrases(&entry.phrases, &mut credit);

        let mut with_job = credit.clone();
        let mut score_job = |job: &Job| {
            with_job.copy_from_slice(&credit);
            self.credit_phrases(&job.phrases, &mut with_job);
            let words = self.words.iter().zip(&with_job).zip(&self.worth);
            let fit: f32 = words
                .map(|((word, &credit), worth)| {
                    let own = (OBJECT_WEIGHT * word.likeness(&job.objects))
                        .max(VERB_WEIGHT * word.likeness(&job.verbs));
                    worth * (credit.max(own) + 0.1 * credit.min(own))
                })
                .sum();
            if fit > 0.0 { fit + 0.3 * job.fit(self.words).score.max(-1.0) } else { 0.0 }
        };
        let (job, score) = (entry.jobs.iter().map(&mut score_job).enumerate())
            .reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        let role = match (entry.trigger, self.wants_trigger) {
            (true, true) => 1.2,
            (true, false) if entry.has_twin => 0.75,
            (true, false) => 0.95,
            (false, true) if entry.has_twin => 0.85,
            (false, _) if entry.sub_node => 0.9,
            (false, _) => 1.0,
        };
        (score > 0.0).then_some((job, score * role * entry.popularity))
    }

    fn credit_phrases(&self, phrases: &[Phrase], credit: &mut [f32]) {
        let is_asked = |term: &&Term| self.words.iter().any(|word| word.term == Some(**term));
        for phrase in phrases {
            let asked: f32 =
                phrase.terms.iter().filter(is_asked).map(|&it| self.index.rarity(it)).sum();
            if asked == 0.0 {
                continue;
            }
            let share = asked / phrase.terms.iter().map(|&it| self.index.rarity(it)).sum::<f32>();
            // "Speech to text" is not "text to speech".
            let place = |term: &Term| self.words.iter().position(|word| word.term == Some(*term));
            let order = if phrase.terms.iter().filter_map(place).is_sorted() { 1.0 } else { 0.85 };
            let earned = phrase.weight * order * (0.3 + 0.7 * share * share);
            for (word, credit) in self.words.iter().zip(&mut *credit) {
                if word.term.is_some_and(|term| phrase.terms.contains(&term)) {
                    *credit = credit.max(earned);
                }
            }
        }
    }
}
