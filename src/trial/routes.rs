//! Plans the runs, so that each branch is taken by one of them.

use super::choice::Demands;
use super::flow::Test;
use super::steps::{Role, Steps};
use super::trace::Trace;
use std::collections::{HashMap, HashSet};

const MOST_RUNS: usize = 12;
/// Planning looks at no more branches than this, whether or not they can be reached.
const MOST_TRIES: usize = 4 * MOST_RUNS;

/// A step, and one of its outputs.
pub type Exit = (usize, usize);

/// The way that one run is meant to go.
#[derive(Debug, Clone, Default)]
pub struct Route {
    pub trigger: usize,
    pub exits: HashMap<usize, usize>,
    pub demands: Demands,
    reached: HashSet<usize>,
}

pub struct Routes {
    pub all: Vec<Route>,
    /// Branches whose conditions we understand, and for which a sample was made or none can be.
    pub tried: HashSet<Exit>,
}

impl Routes {
    pub fn plan(steps: &Steps<'_>, trace: &Trace<'_>) -> Self {
        let planner = Planner { steps, trace };
        let mut routes = Self { all: Vec::new(), tried: HashSet::new() };
        let (mut covered, mut tries) = (HashSet::new(), 0);
        for &at in &steps.order {
            for exit in planner.choices(at) {
                if covered.contains(&(at, exit)) {
                    continue;
                }
                tries += 1;
                if routes.all.len() == MOST_RUNS || tries > MOST_TRIES {
                    break;
                }
                match planner.through((at, exit)) {
                    Some(mut route) => {
                        planner.complete(&mut route, &mut covered);
                        routes.all.push(route);
                    }
                    None => _ = routes.tried.insert((at, exit)),
                }
            }
        }
        routes.tried.extend(covered.iter().copied());
        let forks =
            steps.order.iter().flat_map(|&at| trace.facts[at].forks.iter().map(move |it| (at, it)));
        for (at, test) in forks.take(MOST_TRIES) {
            for result in [true, false] {
                routes.fork(&planner, at, test, result);
            }
        }
        for route in &mut routes.all {
            for test in trace.wants.preferences.iter().take(MOST_TRIES) {
                route.demands.require(test, true);
            }
        }
        routes.tried.retain(|&(at, exit)| {
            trace.facts[at].tests.get(exit).is_some_and(|test| test.is_clear())
        });
        routes
    }

    /// Gives a condition inside a step's expression this result, in a new run if none can.
    fn fork(&mut self, planner: &Planner<'_>, at: usize, test: &Test, result: bool) {
        let mut passing = self.all.iter_mut().filter(|route| route.reached.contains(&at));
        if !passing.any(|route| route.demands.require(test, result))
            && self.all.len() < MOST_RUNS
            && let Some(mut route) = planner.through((at, 0))
            && route.demands.require(test, result)
        {
            planner.complete(&mut route, &mut HashSet::new());
            self.all.push(route);
        }
    }
}

struct Planner<'a> {
    steps: &'a Steps<'a>,
    trace: &'a Trace<'a>,
}

impl Planner<'_> {
    /// The outputs of a step between which a sample can choose.
    fn choices(&self, at: usize) -> Vec<usize> {
        let step = &self.steps.all[at];
        let mut exits = self.steps.exits(at);
        if step.role == Role::Trigger && exits.is_empty()
            || step.is_stood_in() && step.error_output().is_some_and(|it| exits.contains(&it))
        {
            exits.insert(0);
        }
        let has_choice = step.decides()
            || step.role == Role::Trigger
            || step.is_stood_in() && exits.iter().any(|&exit| exit > 0);
        exits.into_iter().filter(|_| has_choice).collect()
    }

    /// A route from a trigger to this branch, unless its conditions rule each other out.
    fn through(&self, goal: Exit) -> Option<Route> {
        let mut route = Route::default();
        let (mut at, exit) = goal;
        self.take(&mut route, at, exit).then_some(())?;
        while self.steps.all[at].role != Role::Trigger {
            let mut wires = self.steps.inputs(at).filter(|wire| !self.steps.closes_loop(wire));
            at = wires.find(|wire| self.take(&mut route, wire.from, wire.output))?.from;
        }
        Some(Route { trigger: at, ..route })
    }

    /// Decides the other branches on the way, for those not yet taken where it can.
    fn complete(&self, route: &mut Route, covered: &mut HashSet<Exit>) {
        let mut reached = HashSet::from([route.trigger]);
        for &at in &self.steps.order {
            if !reached.contains(&at) {
                continue;
            }
            let mut choices = self.choices(at);
            let has_choice = !choices.is_empty();
            if !route.exits.contains_key(&at) {
                choices.sort_by_key(|&exit| covered.contains(&(at, exit)));
                choices.into_iter().any(|exit| self.take(route, at, exit));
            }
            let taken = route.exits.get(&at).copied().filter(|_| has_choice);
            covered.extend(taken.map(|exit| (at, exit)));
            let wires = self.steps.graph.outputs(at);
            let wires = wires.filter(|wire| !has_choice || Some(wire.output) == taken);
            reached.extend(wires.map(|wire| wire.to));
        }
        route.reached = reached;
    }

    fn take(&self, route: &mut Route, at: usize, exit: usize) -> bool {
        let test = self.trace.facts[at].tests.get(exit);
        let is_open = test.is_none_or(|test| route.demands.require(test, true));
        if is_open {
            route.exits.insert(at, exit);
        }
        is_open
    }
}
