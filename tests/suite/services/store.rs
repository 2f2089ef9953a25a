//! One set of tests, run on every kind of store.

use crate::support::{Sandbox, eventually};
use chrono::Utc;
use flowright::message::{Chat, Platform, UserId};
use flowright::redact::Secrets;
use flowright::store::{Change, Intent, Pushed, State, Store, StoreError, Version, WorkflowRecord};
use flowright::workflow::Workflow;
use futures::future::join_all;
use std::assert_matches;
use std::time::Duration;

const LONG: Duration = Duration::from_secs(600);
const BRIEF: Duration = Duration::from_millis(50);
const ANN: UserId = UserId { platform: Platform::Telegram, id: 1 };
const BOB: UserId = UserId { platform: Platform::Discord, id: 1 };

macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn sqlite() {
                super::$test(&Sandbox::new()).await;
            }

            #[tokio::test]
            async fn redis() {
                super::$test(&Sandbox::new().with_redis()).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$test(&Sandbox::new().with_postgres().await).await;
            }
        }
    )*};
}

on_every_store!(
    values_outlive_a_restart_and_expire,
    processes_that_start_together_agree,
    a_lock_has_one_holder,
    a_lost_lock_cannot_write,
    several_changes_are_written_at_once,
    a_queue_keeps_order_and_drops_repeats,
    records_belong_to_their_owner,
    some_workflows_are_read_without_the_rest,
);

async fn open(sandbox: &Sandbox) -> Store {
    Store::open(&sandbox.settings()).await.unwrap()
}

async fn values_outlive_a_restart_and_expire(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    store.put("draft", &"first", LONG).await.unwrap();
    store.put("draft", &"Größe \0 🙂", LONG).await.unwrap();
    store.put("brief", &1, BRIEF).await.unwrap();
    store.count("window", 5, BRIEF).await.unwrap();

    let store = open(sandbox).await;
    eventually("expiry", async || store.get::<u8>("brief").await.unwrap().is_none().then_some(()))
        .await;
    eventually("a new window", async || {
        (store.count("window", 0, BRIEF).await.unwrap() == 0).then_some(())
    })
    .await;
    assert!(store.first_sight("brief", LONG).await.unwrap());
    store.sweep().await.unwrap();
    assert_eq!(store.get::<String>("draft").await.unwrap().unwrap(), "Größe \0 🙂");
    store.delete("draft").await.unwrap();
    assert_eq!(store.get::<String>("draft").await.unwrap(), None);
    store.health().await.unwrap();
}

async fn processes_that_start_together_agree(sandbox: &Sandbox) {
    let stores = join_all((0..4).map(|_| open(sandbox))).await;
    let many = || stores.iter().cycle().take(20);
    let firsts = join_all(many().map(|store| store.first_sight("update", LONG))).await;
    assert_eq!(firsts.into_iter().filter(|first| *first.as_ref().unwrap()).count(), 1);
    let counts = join_all(many().map(|store| store.count("calls", 2, LONG))).await;
    assert_eq!(counts.into_iter().map(Result::unwrap).max(), Some(40));
    let pushes = join_all(many().map(|store| store.inbox().push("ann", Some("m"), &1))).await;
    assert_eq!(pushes.into_iter().filter(|pushed| matches!(pushed, Ok(Pushed::Added))).count(), 1);
    let claims = join_all(many().map(|store| store.inbox().claim::<u8>("ann", LONG))).await;
    assert_eq!(claims.into_iter().filter_map(Result::unwrap).count(), 1);
}

async fn a_lock_has_one_holder(sandbox: &Sandbox) {
    let (one, other) = (open(sandbox).await, open(sandbox).await);
    let held = one.try_lock("turn").await.unwrap().unwrap();
    assert_matches!(other.lock("turn", BRIEF).await.err(), Some(StoreError::Busy));
    drop(held);
    let add_one = async |store: &Store| {
        let lock = store.lock("turn", LONG).await.unwrap();
        let total: u32 = store.get("total").await.unwrap().unwrap_or(0);
        lock.put("total", &(total + 1), LONG).await.unwrap();
        lock.release().await;
    };
    join_all([&one, &other].into_iter().cycle().take(10).map(add_one)).await;
    assert_eq!(one.get("total").await.unwrap(), Some(10));
}

async fn a_lost_lock_cannot_write(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    let stale = store.try_lock("turn").await.unwrap().unwrap();
    // As if its lease had run out.
    store.delete("lock:turn").await.unwrap();
    let fresh = store.try_lock("turn").await.unwrap().unwrap();
    fresh.put("draft", &"fresh", LONG).await.unwrap();

    assert_matches!(stale.put("draft", &"stale", LONG).await, Err(StoreError::LockLost));
    assert_matches!(stale.delete("draft").await, Err(StoreError::LockLost));
    stale.lost().await;
    stale.release().await;
    assert_eq!(store.get::<String>("draft").await.unwrap().unwrap(), "fresh");
    fresh.delete("draft").await.unwrap();
    fresh.delete("never there").await.unwrap();
}

async fn several_changes_are_written_at_once(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    let lock = store.try_lock("turn").await.unwrap().unwrap();
    let put = |key, number: u8| store.change(key, &number, LONG).unwrap();
    lock.write(&[put("a", 1), put("b", 2)]).await.unwrap();
    lock.write(&[Change::delete("a"), put("b", 3), put("c", 4)]).await.unwrap();
    let stored = join_all(["a", "b", "c"].map(async |key| store.get(key).await.unwrap())).await;
    assert_eq!(stored, [None, Some(3), Some(4)]);
}

async fn a_queue_keeps_order_and_drops_repeats(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    let inbox = store.inbox();
    for (lane, id) in [("a:ann", "1"), ("b:bob", "2"), ("a:ann", "3")] {
        assert_eq!(inbox.push(lane, Some(id), &id).await.unwrap(), Pushed::Added);
    }
    assert_eq!(inbox.lanes("").await.unwrap(), ["a:ann", "b:bob"]);
    assert!(store.outbox().lanes("").await.unwrap().is_empty());

    let first = inbox.claim::<String>("a:ann", LONG).await.unwrap().unwrap();
    assert_eq!((first.item.as_str(), first.attempts), ("1", 1));
    assert_eq!(inbox.peek::<String>("a:ann").await.unwrap(), None);
    assert!(inbox.lanes("a:").await.unwrap().is_empty());
    inbox.postpone(first.seq, Duration::ZERO).await.unwrap();
    assert_eq!(inbox.peek("a:ann").await.unwrap(), Some(first.clone()));
    inbox.done(first.seq).await.unwrap();
    store.sweep().await.unwrap();
    assert_eq!(inbox.push("a:ann", Some("1"), &"again").await.unwrap(), Pushed::Duplicate);
    assert_eq!(inbox.peek::<String>("a:ann").await.unwrap().unwrap().item, "3");

    for _ in 0..100 {
        assert_eq!(inbox.push("flood", None, &()).await.unwrap(), Pushed::Added);
    }
    assert_eq!(inbox.push("flood", None, &()).await.unwrap(), Pushed::Full);
}

async fn records_belong_to_their_owner(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    let (intent, record, version) = deployment(ANN, "w1");
    let chat = Chat { platform: Platform::Telegram, id: -100, topic: Some(3), shared: true };
    store.record_intent(&intent).await.unwrap();
    assert_eq!(store.intents().await.unwrap()[0].marker, intent.marker);
    store.fulfil_intent(&intent, &record, &version, Some(("token", chat))).await.unwrap();
    assert!(store.intents().await.unwrap().is_empty());
    assert!(store.fulfil_intent(&intent, &record, &version, None).await.is_err());

    assert_eq!(store.workflows_of(ANN).await.unwrap()[0].name, record.name);
    assert!(store.workflow_deployed_as(ANN, &intent.key).await.unwrap().is_some());
    assert!(store.workflows_of(BOB).await.unwrap().is_empty());
    assert_eq!(store.workflow_of(BOB, "w1").await.unwrap(), None);
    assert_eq!(store.latest_version(&record).await.unwrap(), Some(version));

    assert_eq!(store.delivery_target("token").await.unwrap().unwrap().chat, chat);
    assert_eq!(store.delivery_target("guess").await.unwrap(), None);
    store.set_state(&record, State::Archived).await.unwrap();
    assert_eq!(store.delivery_target("token").await.unwrap(), None);
    store.forget_workflow(&record).await.unwrap();
    assert_eq!(store.latest_version(&record).await.unwrap(), None);
}

async fn some_workflows_are_read_without_the_rest(sandbox: &Sandbox) {
    let store = open(sandbox).await;
    let workflows = [
        (ANN, "a", "Daily REPORT", State::On),
        (ANN, "b", "Refunds", State::Off),
        (ANN, "c", "Daily report", State::Archived),
        (BOB, "d", "Daily report", State::On),
    ];
    for (second, (owner, id, name, state)) in (0..).zip(workflows) {
        let (intent, record, version) = deployment(owner, id);
        let updated_at = chrono::DateTime::from_timestamp(second, 0).unwrap();
        let record = WorkflowRecord { name: name.to_owned(), state, updated_at, ..record };
        store.record_intent(&intent).await.unwrap();
        store.fulfil_intent(&intent, &record, &version, None).await.unwrap();
    }
    let ids = |found: Result<Vec<WorkflowRecord>, StoreError>| -> String {
        found.unwrap().into_iter().map(|record| record.id).collect()
    };
    assert_eq!(store.workflow_count(ANN).await.unwrap(), 3);
    assert_eq!(ids(store.workflow_page(ANN, 0, 9).await), "bac");
    assert_eq!(ids(store.workflow_page(ANN, 1, 1).await), "a");
    for (name, expected) in [("daily Report", "ca"), ("b", "b"), ("d", ""), ("%\0", "")] {
        assert_eq!(ids(store.workflows_called(ANN, name).await), expected, "{name}");
    }
    for (words, expected) in [("report", "ca"), ("refund zebra", "b"), ("token", "cba"), ("", "")] {
        let fragments: Vec<_> = words.split_whitespace().map(str::to_owned).collect();
        assert_eq!(ids(store.workflows_holding(ANN, &fragments).await), expected, "{words}");
    }
    let mut kept = store.workflow_ids_of(ANN).await.unwrap();
    kept.sort();
    assert_eq!(kept, ["a", "b"]);
    assert!(store.workflow_ids_of(UserId::OPERATOR).await.unwrap().is_empty());
}

pub fn deployment(owner: UserId, id: &str) -> (Intent, WorkflowRecord, Version) {
    let (id, name, now) = (id.to_owned(), "Ann's 'flow'".to_owned(), Utc::now());
    let mut secrets = Secrets::default();
    let summary = secrets.hide("token: planted-4711");
    (
        Intent { marker: id.clone(), owner, key: id.clone(), name: name.clone(), started_at: now },
        WorkflowRecord { id, owner, name, summary, state: State::On, updated_at: now },
        Version { workflow: Workflow::default(), secrets, n8n_version: None },
    )
}
