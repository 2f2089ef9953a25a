//! Picks the few operations that a whole request needs. Each one costs the model a card to read.

use super::index::{Fit, Index, Signal};
use super::vocabulary::Word;
use super::{Hit, request};
use crate::catalog::Catalog;

/// A job this close to the best one is offered too, as the words cannot tell them apart.
const CLOSE: f32 = 0.75;

/// The words of a signal may have this many others between them: "send Ana a short email".
const MAX_GAP: usize = 3;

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
    picks: Vec<Pick>,
}

impl Catalog {
    /// The triggers and operations for a request that may name several services, surest first.
    /// The core building blocks are left out, as every prompt has them.
    pub fn recall(&self, request: &str, limit: usize) -> Vec<Hit<'_>> {
        let index = self.search_index();
        let clauses = request::clauses(request, &index.vocabulary);
        let mut recall = Recall { index, named: Vec::new(), picks: Vec::new() };
        for (at, clause) in clauses.iter().enumerate() {
            recall.read_names(clause, at == 0);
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

impl Recall<'_> {
    fn read_names(&mut self, clause: &[Word], opens_request: bool) {
        let entries = &self.index.entries;
        let mut mentions = self.index.mentions(clause);
        mentions.retain(|it| !it.everyday || request::reads_as_name(clause, it.words.start));
        mentions.retain(|it| it.entries.iter().all(|&entry| !entries[entry].core));
        let is_event = request::tells_of_event(clause);
        if mentions.is_empty() && !is_event {
            return self.follow_up(clause);
        }
        for (at, mention) in mentions.iter().enumerate() {
            let is_known = mention.entries.iter().all(|entry| self.named.contains(entry));
            self.named.extend(mention.entries);
            // As in "open a Jira ticket with the GitHub issue's title".
            if is_known && at > 0 {
                continue;
            }
            let has_trigger = mention.entries.iter().any(|&entry| entries[entry].trigger);
            let only_trigger = mention.entries.iter().all(|&entry| entries[entry].trigger);
            let is_source = at == 0 && is_event && has_trigger;
            // As in "copy new Stripe payments to Airtable", where nothing says when.
            let may_be_source = at == 0 && opens_request && mentions.len() > 1;
            for &entry in mention.entries {
                if !entries[entry].trigger {
                    if !is_source {
                        self.pick_jobs(entry, clause, Reason::Named, true);
                    }
                } else if is_source || may_be_source || only_trigger {
                    self.picks.push(Pick { entry, job: 0, reason: Reason::Named, named: true });
                }
            }
        }
    }

    /// A clause with no name may go on with a service named before: "…and mark it as read".
    fn follow_up(&mut self, clause: &[Word]) {
        let clear = |&entry: &usize| {
            let (job, fit) = *self.ranked(entry, clause).first()?;
            (fit.verb > 0.6 && fit.objects > 0.6).then_some((entry, job, fit.score))
        };
        let best = self.named.iter().filter_map(clear).max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some((entry, job, _)) = best {
            self.picks.push(Pick { entry, job, reason: Reason::FollowUp, named: true });
        }
    }

    fn read_signals(&mut self, clause: &[Word]) {
        let is_event = request::tells_of_event(clause);
        let mentions = self.index.mentions(clause);
        for signal in self.index.signals.iter().filter(|signal| is_given(signal, clause)) {
            let named = signal.targets.iter().find(|(entry, _)| self.named.contains(entry));
            let (entry, job) = *named.unwrap_or(&signal.targets[0]);
            let is_settled = mentions.iter().any(|mention| mention.entries.contains(&entry));
            if is_settled || (self.index.entries[entry].trigger && !is_event) {
                continue;
            }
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
        let close = ranked[1..].iter().take(2).filter(|(_, fit)| best.score - fit.score < CLOSE);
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

/// Whether the clause has the signal's words close together, in any order, as languages differ.
fn is_given(signal: &Signal, clause: &[Word]) -> bool {
    let width = signal.terms.len() + MAX_GAP * signal.terms.len().saturating_sub(1);
    let has_all = |words: &[Word]| {
        signal.terms.iter().all(|term| words.iter().any(|word| word.term == Some(*term)))
    };
    width > 0 && !clause.is_empty() && clause.windows(width.min(clause.len())).any(has_all)
}
