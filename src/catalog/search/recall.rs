//! Picks the few operations that a whole request needs. Each one costs the model a card to read.

use super::index::{Clarity, Fit, Index, Mention, Signal};
use super::vocabulary::Word;
use super::{Hit, request};
use crate::catalog::Catalog;

/// A job this close to the best one is offered too, as the words cannot tell them apart.
const CLOSE: f32 = 0.5;

/// The words of a signal may have this many others between them, fillers aside: "send Ana a short email".
const MAX_GAP: usize = 2;

/// Why an operation is offered. A tight limit drops the last of these first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Named,
    Described,
    FollowUp,
    RunnerUp,
}

struct Pick {
    entry: usize,
    job: usize,
    reason: Reason,
    named: bool,
}

struct Recall<'a> {
    index: &'a Index,
    /// The entries of every service named so far, the latest last.
    named: Vec<usize>,
    /// Whether the request has said what starts the workflow.
    started: bool,
    /// Whether an agent does the talking, so that a model's maker means its chat model.
    has_agent: bool,
    picks: Vec<Pick>,
}

impl Catalog {
    /// The triggers and operations for a request that may name several services, surest first.
    /// The core building blocks are left out, as every prompt has them.
    pub fn recall(&self, request: &str, limit: usize) -> Vec<Hit<'_>> {
        let index = self.search_index();
        let clauses = request::clauses(request, &index.vocabulary);
        let has_agent = clauses.iter().flatten().any(|word| word.is("agent"));
        let mut recall =
            Recall { index, named: Vec::new(), started: false, has_agent, picks: Vec::new() };
        for (at, clause) in clauses.iter().enumerate() {
            recall.read_names(clause, at == 0, clauses.len() == 1);
        }
        for clause in &clauses {
            recall.read_signals(clause);
        }
        recall.picks.sort_by_key(|pick| pick.reason);

        let mut hits: Vec<Hit<'_>> = Vec::new();
        for pick in recall.picks {
            let node = &self.nodes[index.entries[pick.entry].node];
            let operation = &node.operations()[pick.job];
            if !node.is_excluded_by_default()
                && hits.iter().all(|it| it.operation.id != operation.id)
            {
                let score = 1.0 - 0.2 * f32::from(pick.reason as u8);
                hits.push(Hit { operation, score, named: pick.named });
            }
        }
        hits.truncate(limit);
        hits
    }
}

impl<'a> Recall<'a> {
    fn read_names(&mut self, clause: &[Word], opens_request: bool, is_alone: bool) {
        let index = self.index;
        let is_event = request::tells_of_event(clause, opens_request);
        let starts_itself = clause.iter().any(|word| word.is("starter"));
        let (blocks, services): (Vec<_>, Vec<_>) = (self.mentions(clause).into_iter())
            .partition(|mention| mention.entries.iter().any(|&entry| index.entries[entry].core));
        if blocks.is_empty() && services.is_empty() {
            self.follow_up(clause);
        }
        let is_told = clause.iter().any(|word| word.is("event"));
        self.started |= starts_itself && (!is_told || services.is_empty());
        for (at, mention) in services.iter().enumerate() {
            let is_known = mention.entries.iter().all(|entry| self.named.contains(entry));
            self.named.extend(mention.entries);
            let (triggers, others): (Vec<usize>, Vec<usize>) =
                mention.entries.iter().partition(|&&entry| index.entries[entry].trigger);
            let is_source = (is_event && at == 0)
                || is_recurring(clause, mention)
                || triggers.iter().any(|&entry| index.entries[entry].starting);
            let is_bot = clause.get(mention.words.end).is_some_and(|next| next.is("bot"));
            let feeds_another = services.iter().any(|other| is_destination(clause, other))
                && !is_destination(clause, mention);
            if others.is_empty() || (!self.started && (is_source || is_bot || feeds_another)) {
                let pick = |&entry| Pick { entry, job: 0, reason: Reason::Named, named: true };
                self.picks.extend(triggers.iter().map(pick));
                self.started |= !triggers.is_empty();
                // Typed without a comma, one clause holds both the event and what to do.
                let holds_both = is_alone && is_event;
                if is_source && !is_bot && !holds_both && !triggers.is_empty() {
                    continue;
                }
            }
            // As in "open a Jira ticket with the GitHub issue's title".
            if is_known
                && (request::order(clause).is_none()
                    || (at > 0 && !is_destination(clause, mention)))
            {
                continue;
            }
            let has_model = others.iter().any(|&entry| index.entries[entry].sub_node);
            for entry in others {
                if !(self.has_agent && has_model) || index.entries[entry].sub_node {
                    let words = self.words_for(entry, clause, mention, feeds_another || is_source);
                    self.pick_jobs(entry, &words, Reason::Named, true);
                }
            }
        }
    }

    fn mentions(&self, clause: &[Word]) -> Vec<Mention<'a>> {
        let mut mentions = self.index.mentions(clause);
        mentions.retain(|mention| match mention.clarity {
            Clarity::Name => true,
            Clarity::Everyday => request::reads_as_name(clause, mention.words.start),
            Clarity::Generic => false,
        });
        mentions
    }

    /// The clause without the service's name. Where the service only supplies the data, as in "send
    /// me my Google Calendar events", the verb is not its own, and "get" takes its place.
    fn words_for(
        &self,
        entry: usize,
        clause: &[Word],
        mention: &Mention<'_>,
        supplies: bool,
    ) -> Vec<Word> {
        let mut words = clause.to_vec();
        let is_verb = request::order(clause) == Some(mention.words.start);
        if !is_verb {
            words.drain(mention.words.clone());
        }
        let jobs = &self.index.entries[entry].jobs;
        let order = request::first_verb(&words);
        let can_obey = |at: usize| jobs.iter().any(|job| words[at].likeness(&job.verbs) > 0.0);
        let is_origin = word_before(clause, mention).is_some_and(|word| word.text == "from");
        let supplies = supplies || is_origin || order.is_some_and(|at| !can_obey(at));
        let is_reading = order.is_some_and(|at| words[at].is("reading"));
        let is_means = word_before(clause, mention).is_some_and(|word| word.is("means"));
        if supplies && !is_reading && !is_means && !is_destination(clause, mention) {
            let get = ["get", "search"].map(|verb| self.index.vocabulary.word(verb, false));
            words.splice(order.map_or(0..0, |at| at..at + 1), get);
        }
        words
    }

    /// A clause with no name may go on with a service named before: "…and mark it as read".
    fn follow_up(&mut self, clause: &[Word]) {
        let Some(verb) = request::order(clause) else { return };
        let has_pronoun = clause.iter().skip(verb).take(3).any(|word| word.is("pronoun"));
        let clear = |&entry: &usize| {
            let (job, fit) = *self.ranked(entry, clause).first()?;
            let is_clear = fit.objects > 0.6 || (has_pronoun && fit.verb > 0.8);
            (fit.verb > 0.6 && is_clear).then_some((entry, job, fit.score))
        };
        let best = self.named.iter().filter_map(clear).max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some((entry, job, _)) = best {
            self.picks.push(Pick { entry, job, reason: Reason::FollowUp, named: true });
        }
    }

    fn read_signals(&mut self, clause: &[Word]) {
        let index = self.index;
        let mentions = self.mentions(clause);
        for signal in index.signals.iter().filter(|signal| is_given(signal, clause)) {
            let is_mentioned = |entry| mentions.iter().any(|it| it.entries.contains(entry));
            let is_picked = |entry| self.picks.iter().any(|pick| pick.entry == entry);
            let is_settled = signal.targets.iter().any(|(entry, job)| {
                (is_mentioned(entry) && job.is_none())
                    || (index.entries[*entry].sub_node && is_picked(*entry))
                    || (index.entries[*entry].core && self.has_agent)
            });
            let named = signal.targets.iter().find(|(entry, _)| self.named.contains(entry));
            let (entry, job) = *named.unwrap_or(&signal.targets[0]);
            let is_trigger = index.entries[entry].trigger;
            if is_settled || (is_trigger && self.started) {
                continue;
            }
            self.started |= is_trigger;
            let named = named.is_some();
            match job {
                Some(job) => self.picks.push(Pick { entry, job, reason: Reason::Described, named }),
                None => self.pick_jobs(entry, clause, Reason::Described, named),
            }
        }
    }

    fn pick_jobs(&mut self, entry: usize, clause: &[Word], reason: Reason, named: bool) {
        let ranked = self.ranked(entry, clause);
        let Some(&(job, best)) = ranked.first() else { return };
        self.picks.push(Pick { entry, job, reason, named });
        let is_rival = |fit: &Fit| {
            let adds_something = fit.objects > best.objects || fit.missing <= best.missing;
            fit.verb > 0.0 && adds_something && best.score - fit.score < CLOSE
        };
        let close = ranked[1..].iter().take(2).filter(|(_, fit)| is_rival(fit));
        self.picks.extend(close.map(|&(job, _)| Pick {
            entry,
            job,
            reason: Reason::RunnerUp,
            named,
        }));
    }

    fn ranked(&self, entry: usize, clause: &[Word]) -> Vec<(usize, Fit)> {
        let jobs = self.index.entries[entry].jobs.iter();
        let mut ranked: Vec<_> = jobs.map(|job| job.fit(clause)).enumerate().collect();
        ranked.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        ranked
    }
}

/// The word that leads to a name, past any "the" or "my".
fn word_before<'w>(clause: &'w [Word], mention: &Mention<'_>) -> Option<&'w Word> {
    clause[..mention.words.start].iter().rev().find(|word| !word.is("article"))
}

fn is_destination(clause: &[Word], mention: &Mention<'_>) -> bool {
    word_before(clause, mention).is_some_and(|word| word.is("destination"))
}

/// "Each Stripe payment" and "new Gmail messages" come as events; "a new Trello card" does not.
fn is_recurring(clause: &[Word], mention: &Mention<'_>) -> bool {
    let is_origin = word_before(clause, mention).is_some_and(|word| word.text == "from");
    match &clause[..mention.words.start] {
        before if is_origin => {
            before.windows(2).any(|it| it[1].text == "new" && !it[0].is("article"))
        }
        [.., article, new] if new.text == "new" => !article.is("article"),
        [.., last] => matches!(last.text.as_str(), "new" | "each" | "every"),
        [] => false,
    }
}

/// Whether the clause has the signal's words close together, in any order, as languages differ.
fn is_given(signal: &Signal, clause: &[Word]) -> bool {
    let width = signal.terms.len() + MAX_GAP * signal.terms.len().saturating_sub(1);
    let clause: Vec<_> = clause.iter().filter(|word| !word.is("filler")).collect();
    let has_all = |words: &[&Word]| {
        signal.terms.iter().all(|term| words.iter().any(|word| word.term == Some(*term)))
    };
    width > 0 && !clause.is_empty() && clause.windows(width.min(clause.len())).any(has_all)
}
