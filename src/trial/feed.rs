//! What each run is given: the trigger's items, and the stand-ins' replies and exits.

use super::choice::Demands;
use super::flow::Place;
use super::routes::{Route, Routes};
use super::sample::{ELEMENTS, Sampler, make_text};
use super::steps::{Role, Steps};
use super::trace::Trace;
use super::wants::TEXT_PARTS;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashSet};

/// It travels in the request that starts a run, so that one copy serves all runs.
#[derive(Serialize)]
pub struct Feed {
    pub number: usize,
    pub trigger: usize,
    pub items: Vec<Value>,
    /// By step, then by its run, then by the item that they answer.
    pub replies: BTreeMap<usize, Value>,
    /// By step: what is added to an item that it hands on.
    pub additions: BTreeMap<usize, Value>,
    pub exits: BTreeMap<usize, usize>,
    /// The steps whose items are the user's own or a real run's.
    #[serde(skip)]
    pub given: HashSet<usize>,
    /// The user gave a webhook's body, and its headers or query are still made up.
    #[serde(skip)]
    pub is_partly_given: bool,
    #[serde(skip)]
    pub demands: Demands,
}

pub struct Given<'a> {
    pub input: Option<&'a Value>,
    pub recorded: Option<&'a Map<String, Value>>,
}

pub fn feeds(
    steps: &Steps<'_>,
    trace: &Trace<'_>,
    routes: &Routes,
    given: &Given<'_>,
) -> Vec<Feed> {
    let is_recorded = |at| given.recorded.is_some_and(|it| it.contains_key(steps.name(at)));
    let takes_input = |at: usize| given.input.is_some() && !steps.all[at].brings_no_data();
    let mut routes: Vec<_> = routes.all.iter().collect();
    if let Some(trigger) = steps.triggers().find(|&at| is_recorded(at)) {
        routes = routes.into_iter().filter(|route| route.trigger == trigger).take(1).collect();
    } else if let Some(trigger) = steps.triggers().find(|&at| takes_input(at)) {
        routes.retain(|route| route.trigger == trigger);
    }
    // Each run would read the outside again.
    if steps.all.iter().any(|step| step.role == Role::Live) {
        routes.truncate(1);
    }
    let mut feeds: Vec<Feed> = Vec::new();
    for route in routes {
        let mut feed = invent(steps, trace, route, feeds.len());
        if let Some(input) = given.input {
            feed.take_input(steps, input);
            feed.prefer_input(trace);
        }
        given.recorded.into_iter().for_each(|recorded| feed.replay(steps, recorded));
        let is_same = |it: &Feed| {
            (it.trigger, &it.items, &it.replies, &it.exits)
                == (feed.trigger, &feed.items, &feed.replies, &feed.exits)
        };
        if !feeds.iter().any(is_same) {
            feeds.push(feed);
        }
    }
    feeds
}

fn invent(steps: &Steps<'_>, trace: &Trace<'_>, route: &Route, number: usize) -> Feed {
    let sampler = Sampler { wants: &trace.wants, demands: &route.demands };
    let mut feed = Feed {
        number,
        trigger: route.trigger,
        items: vec![sampler.item(route.trigger, false, 0)],
        replies: BTreeMap::new(),
        additions: BTreeMap::new(),
        exits: BTreeMap::new(),
        given: HashSet::new(),
        is_partly_given: false,
        demands: route.demands.clone(),
    };
    for &at in &steps.order {
        let step = &steps.all[at];
        let exit = route.exits.get(&at).copied().unwrap_or_default();
        if step.is_stood_in() || at == route.trigger {
            feed.exits.insert(at, exit);
        }
        if step.is_stood_in() && step.error_output() == Some(exit) {
            feed.additions.insert(at, sampler.item(at, true, 0));
        } else if step.role == Role::Answers {
            let items: Vec<_> = (0..ELEMENTS).map(|nth| sampler.item(at, false, nth)).collect();
            let want = trace.wants.of(Place::root(at, false).origin);
            let is_list =
                want.is_some_and(|it| it.is_many) && step.reads() && !trace.varies_by_item(at);
            let by_input: Vec<_> = items.chunks(if is_list { ELEMENTS } else { 1 }).collect();
            feed.replies.insert(at, json!([by_input]));
        }
    }
    feed
}

impl Feed {
    fn take_input(&mut self, steps: &Steps<'_>, input: &Value) {
        let trigger = &steps.all[self.trigger];
        self.given.insert(self.trigger);
        let is_made_up = |part: &&str| {
            let is_replaced = *part == "query" && trigger.takes_query();
            !is_replaced && self.items[0][part].as_object().is_some_and(|it| !it.is_empty())
        };
        self.is_partly_given = trigger.kind == "webhook" && TEXT_PARTS.iter().any(is_made_up);
        if trigger.takes_query() {
            self.items[0]["query"] = input.clone();
            make_text(&mut self.items[0]["query"]);
        } else if trigger.kind == "webhook" {
            self.items[0]["body"] = input.clone();
        } else {
            let items = input.as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
            let wrapped =
                |it: &Value| if it.is_object() { it.clone() } else { json!({ "data": it }) };
            self.items = items.iter().map(wrapped).collect();
        }
    }

    /// In `reply.name ?? input.name`, a made-up reply must not hide what the user gave.
    fn prefer_input(&mut self, trace: &Trace<'_>) {
        let is_given = |place: &Place| {
            let mut fields = (0..place.path.len()).map(|depth| place.field(depth));
            let item = self.items.first().filter(|_| place.origin.step == self.trigger);
            item.and_then(|item| fields.try_fold(item, |value, name| value.get(name?))).is_some()
        };
        let hiding = trace.wants.fallbacks.iter().filter(|(_, spare)| spare.iter().any(is_given));
        let hiding: Vec<_> = hiding.flat_map(|(first, _)| first).collect();
        for place in hiding.into_iter().filter(|place| place.path.len() == 1) {
            let replies = self.replies.get_mut(&place.origin.step).map(|runs| &mut runs[0]);
            let groups = replies.and_then(Value::as_array_mut).into_iter().flatten();
            let items = groups.filter_map(Value::as_array_mut).flatten();
            for item in items.filter_map(Value::as_object_mut) {
                item.shift_remove(place.field(0).unwrap_or_default());
            }
        }
    }

    fn replay(&mut self, steps: &Steps<'_>, recorded: &Map<String, Value>) {
        for &at in &steps.order {
            let Some(step) = recorded.get(steps.name(at)) else { continue };
            if at == self.trigger {
                self.is_partly_given = false;
                let groups = step["replies"][0].as_array().into_iter().flatten();
                self.items = groups.filter_map(Value::as_array).flatten().cloned().collect();
            } else if steps.all[at].role == Role::Answers {
                self.replies.insert(at, step["replies"].clone());
            } else if steps.all[at].role != Role::Passes {
                continue;
            }
            self.exits.insert(at, step["exit"].as_u64().unwrap_or_default() as usize);
            self.additions.remove(&at);
            self.given.insert(at);
        }
    }
}
