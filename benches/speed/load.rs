//! `flowright serve` under a mix of turns, through Discord and Telegram at once.

mod person;

use crate::installation::{Daemon, Installation};
use crate::mcp::Mcp;
use crate::stand_ins::Platform;
use crate::timings::{Timings, print_heading};
use futures::{StreamExt, TryStreamExt, stream};
use person::{CHANGE, NEW, Person, ROUND};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

const PEOPLE: usize = 1000;
const TURNS_A_SECOND: [u32; 4] = [100, 250, 400, 500];
const AT_EACH_RATE: Duration = Duration::from_secs(30);
/// Enough to keep the daemon busy. With all at once, it would also send signs of progress.
const AT_ONCE: usize = 50;
const ENDURANCE_TURNS: usize = 100_000;
const STORED: [usize; 2] = [100, 10_000];
/// Twenty reach the default quota.
const OWNERS: [usize; 2] = [20, 1];
const ROUNDS_ON_STORED: usize = 20;

/// Memory when idle and with open conversations, and the delay of each turn.
pub async fn at_a_steady_rate() -> anyhow::Result<()> {
    let installation = Installation::new(&users(PEOPLE))?;
    let daemon = installation.serve().await?;
    println!("\nIdle after the start: {:.0} MB", daemon.memory()?);
    let mut people = gather(&installation, &daemon).await?;

    for rate in TURNS_A_SECOND {
        let (started, busy) = (Instant::now(), daemon.processor_time()?);
        let pause = Duration::from_secs(PEOPLE as u64) / rate;
        let turns_each = AT_EACH_RATE.div_duration_f64(pause) as usize;
        let timings = each(&mut people, PEOPLE, async |id, person, timings| {
            for turn in 0..turns_each {
                // A turn is timed from when it was due, so a late answer hides nothing behind it.
                let pauses = turn as f64 + chance(id) + chance((id, turn)) / 2.0;
                let due = started + pause.mul_f64(pauses);
                tokio::time::sleep_until(due.into()).await;
                let kind = person.take_turn().await?;
                timings.add(kind, due.elapsed());
            }
            Ok(())
        })
        .await?;
        let busy = (daemon.processor_time()? - busy) / (PEOPLE * turns_each) as u32;
        println!("\n{rate} turns a second, each with {busy:.1?} of processor time");
        print_delays(&timings);
    }

    tokio::time::sleep(Duration::from_secs(65)).await;
    println!("\nIdle 65 s later: {:.0} MB", daemon.memory()?);
    daemon.stop()
}

/// Everyone sends a request at the same moment.
pub async fn in_a_burst() -> anyhow::Result<()> {
    let installation = Installation::new(&users(PEOPLE))?;
    let daemon = installation.serve().await?;
    let mut people: Vec<_> = (0..PEOPLE).map(|at| person(&installation, at, Vec::new())).collect();
    let started = Instant::now();
    each(&mut people, PEOPLE, async |_, person, _| person.open_draft().await).await?;
    let (time, memory) = (started.elapsed(), daemon.highest_memory()?);
    println!(
        "\n{PEOPLE} requests at once: all answered in {time:.1?}, with {memory:.0} MB at most"
    );
    daemon.stop()
}

/// Turns a second, and memory over many turns.
pub async fn flat_out() -> anyhow::Result<()> {
    let installation = Installation::new(&users(PEOPLE))?;
    let daemon = installation.serve().await?;
    let mut people = gather(&installation, &daemon).await?;
    print_heading(&["Turns", "A second", "MB"]);
    let (stage, started) = (ENDURANCE_TURNS / 10, Instant::now());
    for done in (stage..=ENDURANCE_TURNS).step_by(stage) {
        let began = Instant::now();
        for _ in 0..stage / PEOPLE {
            each(&mut people, AT_ONCE, async |_, it, _| it.take_turn().await.map(drop)).await?;
        }
        let rate = stage as f64 / began.elapsed().as_secs_f64();
        println!("| {done} | {rate:.0} | {:.0} |", daemon.memory()?);
    }
    let rate = ENDURANCE_TURNS as f64 / started.elapsed().as_secs_f64();
    println!("\nIn all, {rate:.0} turns a second");
    daemon.stop()
}

/// One turn at a time, with few and with many workflows in the store.
pub async fn with_many_stored() -> anyhow::Result<()> {
    for owners in OWNERS {
        let few = turns_among(STORED[0], owners).await?;
        let many = turns_among(STORED[1], owners).await?;
        let [low, high] = STORED.map(|count| format!("{count} stored"));
        print_heading(&[&format!("Median in ms, {owners} owning all"), &low, &high, "Ratio"]);
        let all = ("All turns", few.of_all(|_| true), many.of_all(|_| true));
        let kinds = few.kinds().map(|kind| (kind, few.of(kind), many.of(kind)));
        for (kind, few, many) in [all].into_iter().chain(kinds) {
            let (few, many) = (few.median(), many.median());
            println!("| {kind} | {few:.1} | {many:.1} | {:.1} |", many / few);
        }
    }
    Ok(())
}

async fn turns_among(stored: usize, owners: usize) -> anyhow::Result<Timings> {
    let mut installation = Installation::new(&users(owners))?;
    installation.configure("[quotas]\nworkflows = 0")?;
    let mut people = Vec::new();
    for (at, user) in users(owners).iter().enumerate() {
        let names = Mcp::start(&installation, user).await?.stock(stored / owners).await?;
        people.push(person(&installation, at, names));
    }
    let daemon = installation.serve().await?;
    let timings = each(&mut people, 1, async |_, person, timings| {
        for _ in 0..ROUNDS_ON_STORED / owners * ROUND {
            let started = Instant::now();
            let kind = person.take_turn().await?;
            timings.add(kind, started.elapsed());
        }
        Ok(())
    })
    .await?;
    daemon.stop().map(|()| timings)
}

/// Everyone deploys a workflow and then opens a draft, and is set at their own place in the mix.
async fn gather(installation: &Installation, daemon: &Daemon) -> anyhow::Result<Vec<Person>> {
    let mut people: Vec<_> = (0..PEOPLE).map(|at| person(installation, at, Vec::new())).collect();
    each(&mut people, AT_ONCE, async |id, person, _| {
        person.open_draft().await?;
        person.deploy_draft().await?;
        // Two by two, so that each platform has the whole mix.
        person.place = id / 2 % ROUND;
        person.open_draft().await
    })
    .await?;
    println!("\n{PEOPLE} open conversations: {:.0} MB", daemon.memory()?);
    daemon.come_to_rest().await?;
    Ok(people)
}

async fn each(
    people: &mut [Person],
    at_once: usize,
    act: impl AsyncFn(usize, &mut Person, &mut Timings) -> anyhow::Result<()>,
) -> anyhow::Result<Timings> {
    let acts = stream::iter(people.iter_mut().enumerate()).map(async |(id, person)| {
        let mut timings = Timings::default();
        act(id, person, &mut timings).await.map(|()| timings)
    });
    let (mut acts, mut all) = (acts.buffer_unordered(at_once), Timings::default());
    while let Some(timings) = acts.try_next().await? {
        all.absorb(timings);
    }
    Ok(all)
}

fn print_delays(timings: &Timings) {
    print_heading(&["Delay in ms", "Turns", "Median", "99th percentile", "Longest"]);
    let composes = |kind: &str| kind == NEW || kind == CHANGE;
    let routed = ("Routed turns", timings.of_all(|kind| !composes(kind)));
    let composing = ("Composing turns", timings.of_all(composes));
    let kinds = timings.kinds().map(|kind| (kind, timings.of(kind)));
    for (kind, spread) in [routed, composing].into_iter().chain(kinds) {
        let [median, high, longest] = [50, 99, 100].map(|percent| spread.percentile(percent));
        println!("| {kind} | {} | {median:.1} | {high:.1} | {longest:.1} |", spread.count());
    }
}

fn users(count: usize) -> Vec<String> {
    (0..count).map(|at| format!("{}:{}", ["telegram", "discord"][at % 2], at + 1)).collect()
}

fn person(installation: &Installation, at: usize, names: Vec<String>) -> Person {
    let stand_ins = &installation.stand_ins;
    let platforms: [Arc<dyn Platform>; 2] = [stand_ins.telegram.clone(), stand_ins.discord.clone()];
    Person::new(Arc::clone(&platforms[at % 2]), at as u64 + 1, names)
}

/// From 0 to 1, and the same in every run.
fn chance(seed: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() as f64 / u64::MAX as f64
}
