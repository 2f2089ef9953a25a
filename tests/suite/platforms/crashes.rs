//! `kill -9`, with the real binary and a real n8n.

mod story;

use super::bot::{Bot, USER, call_webhook};
use super::relay::Phase::{After, Before, During};
use super::replicas::shared_store;
use crate::stand_ins::{Discord, Person, StandIn};
use crate::support::eventually;
use serde_json::json;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use story::{Cut, Kill, Story, Usual};
use tokio::time::sleep;

#[tokio::test]
async fn kills_at_the_worst_moments_double_nothing_and_leave_nothing() {
    let mut story = Story::begin(None, "trial.timeout_s = 20").await;
    story.plan = Box::new(|step, _| match step {
        "request" => vec![Cut::At("publish", After)],
        "deploy" => {
            vec![Cut::At("create", After), Cut::At("publish", After), Cut::At("confirm", Before)]
        }
        "edit" => vec![Cut::At("update", After), Cut::At("confirm", Before)],
        "undo" => vec![Cut::At("save the editor's draft", After)],
        "delete" => vec![Cut::At("archive", After)],
        "erase" => vec![Cut::At("delete", After)],
        _ => Vec::new(),
    });
    story.live_through().await;
    assert_eq!(story.kills.len(), 9);
    story.end().await;
}

#[tokio::test]
async fn undoing_a_cut_edit_spares_what_someone_did_since() {
    let mut story = Story::begin(None, "trial.enabled = false").await;
    let it = story.deploy().await;
    let preview = story.ask_for_edit().await;
    story.relay.set_trap(Some(("update", After)));
    story.telegram.press(USER, &preview, "Apply");
    story.relay.sprung().await;
    story.bot.kill().await;
    story.type_in_editor(&it.id, "Theirs").await;
    story.bot.restart().await;
    story.telegram.sees(USER, "in n8n since").await;
    let draft = story.n8n.workflow(&it.id).await.unwrap().workflow().unwrap();
    assert_eq!(draft.nodes[1].parameters["responseBody"], "Theirs");
    assert_eq!(call_webhook(&it.webhook, json!({})).await, "Ahoy");
}

#[tokio::test]
#[ignore = "takes about ten minutes"]
async fn two_hundred_random_kills() {
    let (shared, mut kills) = (shared_store().await, Vec::new());
    for (name, store) in [("SQLite", None), ("PostgreSQL and Redis", Some(&shared))] {
        let mut story = Story::begin(store, "").await;
        story.live_through().await;
        story.plan = Box::new(random_cuts);
        while story.kills.len() < 100 {
            story.live_through().await;
        }
        let copies = story.end().await;
        let Story { messages, repeated_replies, .. } = story;
        println!(
            "result: {name}: {} kills, {messages} messages answered, {repeated_replies} replies \
             repeated, {copies} workflows made in n8n and none left",
            story.kills.len()
        );
        kills.append(&mut story.kills);
    }
    println!("result: by step {:?}", tally(&kills, |kill| kill.step));
    println!("result: by last call {:?}", tally(&kills, |kill| kill.call.unwrap_or("none yet")));
    kills.sort_by_key(|kill| kill.answered_in);
    let [median, longest] = [kills.len() / 2, kills.len() - 1].map(|at| kills[at].answered_in);
    println!("result: from kill to reply, median {median:.1?}, longest {longest:.1?}");
}

/// Half by the clock and half at a call, since waiting takes most of the time. Steps that write more
/// are cut more often, also while they recover.
fn random_cuts(step: &'static str, usual: Option<&Usual>) -> Vec<Cut> {
    let Usual { took, calls } = usual.unwrap();
    let mut calls = calls.clone();
    calls.dedup();
    let cut = || match random(2 * calls.len().max(1)) {
        at if at < calls.len() => Cut::At(calls[at], [Before, During, After][random(3)]),
        _ => Cut::In(*took * random(1000) as u32 / 1000),
    };
    let count = match step {
        "deploy" => 2 + random(4),
        "request" | "edit" | "undo" => random(5),
        "ask" => random(4) / 3,
        _ => random(3),
    };
    std::iter::repeat_with(cut).take(count).collect()
}

fn random(below: usize) -> usize {
    // The first bits of such an id are all random.
    uuid::Uuid::new_v4().as_fields().0 as usize % below
}

fn tally(kills: &[Kill], by: impl Fn(&Kill) -> &'static str) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    kills.iter().for_each(|kill| *counts.entry(by(kill)).or_default() += 1);
    counts
}

#[tokio::test]
#[ignore = "a measurement"]
async fn what_discord_misses() {
    const KILLS: usize = 20;
    const EVERY: Duration = Duration::from_millis(50);
    let discord = Discord::start().await;
    discord.lose_what_finds_no_bot();
    let people = (1000..5000).map(Person::new);
    let users: Vec<_> = people.clone().map(|person| format!("discord:{}", person.id)).collect();
    let mut bot = Bot::launch(&[&discord], &[("FLOWRIGHT_USERS", &users.join(","))]).await;
    bot.wait_until(&discord, "up").await;

    let (mut sent, mut gaps) = (Vec::new(), Vec::new());
    let writing = async {
        for person in people {
            discord.say(person, "help");
            sent.push((person, Instant::now()));
            sleep(EVERY).await;
        }
    };
    let killing = async {
        for _ in 0..KILLS {
            sleep(Duration::from_millis(1000 + random(1000) as u64)).await;
            let killed = Instant::now();
            bot.crash_and_restart().await;
            bot.wait_until(&discord, "up").await;
            gaps.push(killed..Instant::now());
        }
    };
    tokio::select! { () = writing => panic!("too few people"), () = killing => {} }
    let store = flowright::store::Store::open(&bot.sandbox.settings()).await.unwrap();
    discord.say(USER, "help");
    discord.sees(USER, "").await;
    eventually("an empty inbox", async || {
        (store.inbox().total().await.unwrap() == 0).then_some(())
    })
    .await;

    let total = sent.len();
    sent.retain(|(person, _)| discord.screen().history(*person).is_empty());
    let lost = sent.len();
    sent.retain(|(_, at)| gaps.iter().all(|gap| !gap.contains(at)));
    let lead = |at: &Instant| gaps.iter().find(|gap| gap.start > *at).unwrap().start - *at;
    let leads: Vec<_> = sent.iter().map(|(_, at)| lead(at)).collect();
    let away: Duration = gaps.iter().map(|gap| gap.end - gap.start).sum();
    println!(
        "result: {lost} of {total} messages unanswered in {KILLS} kills, each away for {:.1?}; \
         those sent before a kill preceded it by {leads:.0?}",
        away / KILLS as u32
    );
}
