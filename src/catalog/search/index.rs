//! What is known of each node that is on offer, as terms.

use super::aliases;
use super::vocabulary::{Term, Vocabulary, Word, camel_parts, squashed, words_of};
use crate::catalog::{Catalog, NodeType, Operation};
use std::collections::HashMap;
use std::ops::Range;

const MAX_NAME_WORDS: usize = 5;

/// For the words of a name, when the query does not have all of them in order.
const NAME_PART_WEIGHT: f32 = 2.2;
const ALIAS_WEIGHT: f32 = 2.4;
const DESCRIPTION_WEIGHT: f32 = 0.8;

/// The head start of the job that a service is mostly used for.
const USUAL: f32 = 0.6;

pub struct Index {
    pub vocabulary: Vocabulary,
    pub entries: Vec<Entry>,
    /// Squashed names, each with the entries that go by it: a service's node, its trigger, its model.
    names: HashMap<String, Vec<usize>>,
    /// Phrases that call for an operation wherever they come in a request.
    pub signals: Vec<Signal>,
    rarities: Vec<f32>,
}

pub struct Entry {
    /// Its place in the catalog.
    pub node: usize,
    pub trigger: bool,
    pub sub_node: bool,
    /// The service has both a trigger and a plain node, and a query mostly means only one.
    pub has_twin: bool,
    /// A building block that every prompt has anyway.
    pub core: bool,
    /// A trigger that is meant whenever it is named, unless something else starts the workflow.
    pub starting: bool,
    pub popularity: f32,
    pub phrases: Vec<Phrase>,
    /// In the order of the node's operations.
    pub jobs: Vec<Job>,
}

#[derive(Default)]
pub struct Job {
    pub verbs: Vec<Term>,
    pub objects: Vec<Term>,
    pub phrases: Vec<Phrase>,
    /// It fetches many things rather than one by its id.
    many: bool,
    /// How likely it is meant when the words do not say.
    prior: f32,
}

pub struct Phrase {
    pub terms: Vec<Term>,
    pub weight: f32,
}

pub struct Signal {
    pub terms: Vec<Term>,
    /// Entries, the usual one first, each with a job if the phrase picks one.
    pub targets: Vec<(usize, Option<usize>)>,
}

pub struct Mention<'a> {
    pub words: Range<usize>,
    pub entries: &'a [usize],
    pub clarity: Clarity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clarity {
    Name,
    /// A service's name that is also a plain word, as "Linear" and "Box" are.
    Everyday,
    /// A node that is named for its job, as "Sort" and "Email" are.
    Generic,
}

/// How well some words describe a job.
#[derive(Clone, Copy)]
pub struct Fit {
    pub score: f32,
    pub verb: f32,
    pub objects: f32,
    /// For the words of the job's label that were not said.
    pub missing: f32,
}

impl Index {
    pub fn of(catalog: &Catalog) -> Self {
        let mut index = Self {
            vocabulary: Vocabulary::new(),
            entries: Vec::new(),
            names: HashMap::new(),
            signals: Vec::new(),
            rarities: Vec::new(),
        };
        let mut places = Places { catalog, entries: HashMap::new() };
        for (at, node) in catalog.nodes.values().enumerate() {
            if let Some(operation) = node.operations().first() {
                places.entries.insert(operation.node_id(), (index.entries.len(), at));
                index.add_node(at, node);
            }
        }
        for (id, &(trigger, _)) in &places.entries {
            if let Some((plain, _)) = id.strip_suffix("Trigger").and_then(|id| places.find(id)) {
                index.entries[trigger].has_twin = true;
                index.entries[plain].has_twin = true;
            }
        }
        index.add_aliases(&places);
        index.count_rarities();
        index
    }

    fn add_node(&mut self, at: usize, node: &NodeType) {
        let summary = node.summary();
        let own_terms = self.vocabulary.learn(words_of(&summary.display_name));
        let mut jobs: Vec<_> =
            node.operations().iter().map(|it| self.job(it, &own_terms)).collect();
        jobs[summary.default_operation].prior = 0.15;
        let parts = self.vocabulary.learn(camel_parts(node.short_name()));
        let described = words_of(&summary.description).flat_map(|it| self.vocabulary.learn([it]));
        let described =
            described.map(|term| Phrase { terms: vec![term], weight: DESCRIPTION_WEIGHT });
        let mut phrases: Vec<_> = described.collect();
        phrases.push(Phrase { terms: parts, weight: NAME_PART_WEIGHT * 0.7 });
        self.entries.push(Entry {
            node: at,
            trigger: summary.trigger,
            sub_node: summary.sub_node,
            has_twin: false,
            core: false,
            starting: false,
            popularity: 1.0,
            phrases,
            jobs,
        });

        let entry = self.entries.len() - 1;
        let name = summary.display_name.split(" (").next().unwrap_or_default();
        self.add_name(entry, name);
        self.add_name(entry, name.trim_end_matches(" Trigger").trim_end_matches(" Chat Model"));
        self.add_name(entry, node.short_name());
    }

    fn job(&mut self, operation: &Operation, own_terms: &[Term]) -> Job {
        let mut job = Job::default();
        let Some((_, selected)) = operation.id.split_once('.') else { return job };
        let action = selected.rsplit('.').next().unwrap_or_default();
        let first_words =
            words_of(&operation.label).take(1).filter(|_| !operation.label.contains(':'));
        job.verbs = self.vocabulary.learn(first_words.chain(camel_parts(action).take(1)));
        let words = words_of(&operation.label).chain(words_of(selected).flat_map(camel_parts));
        let (many, words): (Vec<_>, Vec<_>) =
            words.partition(|word| ["many", "all"].iter().any(|it| word.eq_ignore_ascii_case(it)));
        job.many = !many.is_empty() || action.starts_with("search") || action == "list";
        // "Messages posted to a channel" are not what "post a message" asks for.
        let is_participle = |word: &str| {
            word.strip_suffix("ed").is_some_and(|it| super::aliases::is_listed("verb", it))
        };
        job.objects = self.vocabulary.learn(words.into_iter().filter(|word| !is_participle(word)));
        job.objects.retain(|term| !job.verbs.contains(term) && !own_terms.contains(term));
        job
    }

    fn add_name(&mut self, entry: usize, name: &str) {
        let entries = self.names.entry(squashed(name)).or_default();
        if !entries.contains(&entry) {
            entries.push(entry);
            let terms = self.vocabulary.learn_name(name);
            self.entries[entry].phrases.push(Phrase { terms, weight: NAME_PART_WEIGHT });
        }
    }

    fn add_aliases(&mut self, places: &Places<'_>) {
        for line in aliases::about_nodes().filter(|line| line.sign != '>') {
            let targets: Vec<_> = line.subjects().filter_map(|id| places.find(id)).collect();
            let triggers = line.subjects().map(|id| places.find(&format!("{id}Trigger")));
            let triggers: Vec<_> = triggers.flatten().collect();
            for phrase in line.phrases() {
                if line.sign == '=' {
                    targets.iter().chain(&triggers).for_each(|(at, _)| self.add_name(*at, phrase));
                    continue;
                }
                let terms = self.vocabulary.learn(words_of(phrase));
                for (rank, &(at, job)) in
                    targets.iter().enumerate().chain(triggers.iter().enumerate())
                {
                    let weight = ALIAS_WEIGHT * 0.94_f32.powi(rank.min(8) as i32);
                    let entry = &mut self.entries[at];
                    let phrases =
                        job.map_or(&mut entry.phrases, |job| &mut entry.jobs[job].phrases);
                    phrases.push(Phrase { terms: terms.clone(), weight });
                }
                if line.sign == '!' && !targets.is_empty() {
                    self.signals.push(Signal { terms, targets: targets.clone() });
                }
            }
        }
        for id in aliases::node_list("popular") {
            for (at, _) in places.find(id).into_iter().chain(places.find(&format!("{id}Trigger"))) {
                self.entries[at].popularity = 1.15;
            }
        }
        for (at, _) in aliases::node_list("core").filter_map(|id| places.find(id)) {
            self.entries[at].core = true;
            self.entries[at].popularity = 1.15;
        }
        for (at, _) in aliases::node_list("starting").filter_map(|id| places.find(id)) {
            self.entries[at].starting = true;
        }
        for (at, job) in aliases::node_list("usual").filter_map(|id| places.find(id)) {
            self.entries[at].jobs[job.unwrap_or(0)].prior = USUAL;
        }
    }

    fn count_rarities(&mut self) {
        // For each term, how many entries have it and which was the last.
        let mut counts = vec![(0.0, usize::MAX); self.vocabulary.len()];
        for (at, entry) in self.entries.iter().enumerate() {
            let phrases =
                entry.phrases.iter().chain(entry.jobs.iter().flat_map(|job| &job.phrases));
            let of_jobs = entry.jobs.iter().flat_map(|job| job.verbs.iter().chain(&job.objects));
            for &term in phrases.flat_map(|phrase| &phrase.terms).chain(of_jobs) {
                let (count, last) = &mut counts[term as usize];
                if std::mem::replace(last, at) != at {
                    *count += 1.0;
                }
            }
        }
        self.rarities = counts.iter().map(|(count, _)| self.rarity_of_count(*count)).collect();
    }

    /// BM25's inverse document frequency, flattened for the rarest words, since a service with one
    /// node is no more surely meant than a service with three.
    fn rarity_of_count(&self, count: f32) -> f32 {
        (1.0 + self.entries.len() as f32 / (count + 4.0)).ln()
    }

    pub fn rarity(&self, term: Term) -> f32 {
        self.rarities[term as usize]
    }

    pub fn highest_rarity(&self) -> f32 {
        self.rarity_of_count(1.0)
    }

    /// The names among these words, left to right. The longest wins, so that "Google Drive Trigger"
    /// is one name.
    pub fn mentions(&self, words: &[Word]) -> Vec<Mention<'_>> {
        let mut mentions = Vec::new();
        let mut start = 0;
        while start < words.len() {
            let ends = start + 1..=words.len().min(start + MAX_NAME_WORDS);
            let longest = ends.rev().find_map(|end| self.mention(words, start..end));
            start = longest.as_ref().map_or(start + 1, |mention| mention.words.end);
            mentions.extend(longest);
        }
        mentions
    }

    fn mention(&self, words: &[Word], span: Range<usize>) -> Option<Mention<'_>> {
        let written: String = words[span.clone()].iter().map(|word| word.text.as_str()).collect();
        // "Google Sheet" and "Google Sheets" are one, but "teams" is not "a team".
        let plural = (span.len() > 1).then(|| format!("{written}s"));
        let singular = written.strip_suffix('s').filter(|it| it.len() > 4);
        let mut spellings =
            [Some(written.as_str()), plural.as_deref(), singular].into_iter().flatten();
        let (name, entries) = spellings.find_map(|it| self.names.get_key_value(it))?;
        let clarity = match name {
            _ if aliases::is_listed("generic", name) => Clarity::Generic,
            _ if aliases::is_listed("everyday", name) => Clarity::Everyday,
            _ => Clarity::Name,
        };
        Some(Mention { words: span, entries, clarity })
    }
}

impl Job {
    /// The verb counts most, and the first words of a clause more than its last. What the job's
    /// label has and the words lack counts against it.
    pub fn fit(&self, words: &[Word]) -> Fit {
        let heard = |terms: &[Term]| {
            let heard = |(at, word): (usize, &Word)| {
                word.weight * word.likeness(terms) / (1.0 + 0.03 * at as f32)
            };
            words.iter().enumerate().map(heard).fold(0.0, f32::max)
        };
        let verb = heard(&self.verbs);
        let (mut objects, mut missing) = (0.0, 0.0);
        for object in self.objects.chunks(1).map(heard) {
            objects += object;
            missing += if object == 0.0 && self.prior < USUAL { 0.25 } else { 0.0 };
        }
        let is_said = |phrase: &Phrase| phrase.terms.chunks(1).all(|term| heard(term) > 0.0);
        let aliased = if self.phrases.iter().any(is_said) { 1.0 } else { 0.0 };
        let is_plural =
            |word: &Word| word.text.ends_with('s') && word.likeness(&self.objects) > 0.0;
        let many = match self.many && verb > 0.0 {
            true if words.iter().any(is_plural) => 0.8,
            true => 0.05,
            false => 0.0,
        };
        let score = 2.0 * verb + objects + 1.5 * aliased + many - missing + self.prior;
        Fit { score, verb: verb.max(aliased), objects: objects + aliased, missing }
    }
}

/// Finds what the ids in the alias file stand for. A synced catalog may lack some.
struct Places<'a> {
    catalog: &'a Catalog,
    /// By node id: the entry, and the node's place in the catalog.
    entries: HashMap<&'a str, (usize, usize)>,
}

impl Places<'_> {
    fn find(&self, id: &str) -> Option<(usize, Option<usize>)> {
        let Some((node_id, _)) = id.split_once('.') else {
            return Some((self.entries.get(id)?.0, None));
        };
        let &(entry, node) = self.entries.get(node_id)?;
        let job = self.catalog.nodes[node].operations().iter().position(|it| it.id == id)?;
        Some((entry, Some(job)))
    }
}
