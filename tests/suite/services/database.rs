//! Databases and keys that must be refused, and what is written to disk.

use super::store::deployment;
use crate::support::{Sandbox, Server, required};
use flowright::message::UserId;
use flowright::store::{Store, StoreError};
use futures::FutureExt;
use sqlx::{AnyConnection, Connection, Executor, Row};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

const LONG: Duration = Duration::from_secs(600);

async fn open(sandbox: &Sandbox) -> Result<Store, StoreError> {
    Store::open(&sandbox.settings()).await
}

fn in_data(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.settings().data_dir.join(name)
}

async fn connect(sandbox: &Sandbox) -> AnyConnection {
    let file = format!("sqlite://{}", in_data(sandbox, "flowright.db").display());
    let url = sandbox.settings().database_url.map_or(file, |url| url.expose().to_owned());
    AnyConnection::connect(&url).await.unwrap()
}

#[tokio::test]
async fn a_newer_database_or_another_key_is_refused() {
    for mut sandbox in [Sandbox::new(), Sandbox::new().with_postgres().await] {
        sandbox.set("FLOWRIGHT_SECRET_KEY", "short");
        assert!(matches!(open(&sandbox).await, Err(StoreError::WeakKey(_))));
        sandbox.set("FLOWRIGHT_SECRET_KEY", "the first key, long enough");
        open(&sandbox).await.unwrap().put("kept", &1, LONG).await.unwrap();
        sandbox.set("FLOWRIGHT_SECRET_KEY", "another key, long enough");
        assert!(matches!(open(&sandbox).await, Err(StoreError::WrongKey(_))));
        sandbox.set("FLOWRIGHT_SECRET_KEY", "the first key, long enough");
        assert_eq!(open(&sandbox).await.unwrap().get("kept").await.unwrap(), Some(1));

        let future = "INSERT INTO flowright_migrations (name) VALUES ('teleportation')";
        connect(&sandbox).await.execute(future).await.unwrap();
        assert!(matches!(open(&sandbox).await, Err(StoreError::TooNew(_))));
    }
}

#[tokio::test]
async fn a_lost_key_is_not_replaced() {
    let sandbox = Sandbox::new();
    open(&sandbox).await.unwrap();
    #[cfg(unix)]
    for name in ["secret.key", "flowright.db"] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(in_data(&sandbox, name).metadata().unwrap().mode() & 0o077, 0, "{name}");
    }
    std::fs::remove_file(in_data(&sandbox, "secret.key")).unwrap();
    assert!(matches!(open(&sandbox).await, Err(StoreError::LostKey(_))));
    assert!(!in_data(&sandbox, "secret.key").exists());
}

#[tokio::test]
async fn a_damaged_database_is_refused_and_left_alone() {
    let healthy = Sandbox::new();
    let _store = open(&healthy).await.unwrap();
    connect(&healthy).await.execute("PRAGMA wal_checkpoint(FULL)").await.unwrap();
    let whole = std::fs::read(in_data(&healthy, "flowright.db")).unwrap();
    let mut overwritten = whole.clone();
    overwritten[whole.len() / 2..].fill(0xAB);

    for bytes in
        [b"not a database, only words".repeat(9), whole[..whole.len() / 2].to_vec(), overwritten]
    {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.settings().data_dir).unwrap();
        std::fs::write(in_data(&sandbox, "flowright.db"), &bytes).unwrap();
        let error = open(&sandbox).await.err().unwrap();
        assert!(matches!(error, StoreError::Damaged(_)), "{error}");
        assert!(std::fs::read(in_data(&sandbox, "flowright.db")).unwrap() == bytes);
    }
}

#[tokio::test]
async fn any_folder_name_will_do() {
    let mut sandbox = Sandbox::new();
    sandbox.set("FLOWRIGHT_DATA_DIR", sandbox.path().join("my döcs?#%20").display());
    let _store = open(&sandbox).await.unwrap();
    assert!(in_data(&sandbox, "flowright.db-wal").exists());
}

#[tokio::test]
async fn a_server_that_is_down_is_named_without_its_password() {
    let address = Server::stopped_url().replace("http://", "user:hunter2@");
    for (variable, scheme, name) in [
        ("DATABASE_URL", "postgres", "database"),
        ("REDIS_URL", "redis", "Redis"),
        ("DATABASE_URL", "mysql", "DATABASE_URL"),
    ] {
        let sandbox = Sandbox::new().with(variable, format!("{scheme}://{address}"));
        let said = open(&sandbox).await.err().unwrap().to_string();
        assert!(said.contains(name) && !said.contains("hunter2"), "{said}");
    }
}

#[tokio::test]
async fn nothing_secret_is_stored_in_the_clear() {
    let sandbox = Sandbox::new().with_redis();
    let store = open(&sandbox).await.unwrap();
    let (intent, record, version) = deployment(UserId::OPERATOR, "w1");
    let chat = serde_json::from_str(r#"{"platform":"discord","id":1,"shared":false}"#).unwrap();
    store.record_intent(&intent).await.unwrap();
    store.fulfil_intent(&intent, &record, &version, Some(("planted-token", chat))).await.unwrap();
    store.inbox().push("lane", None, &"planted-message").await.unwrap();
    store.put("workflow_draft:ann", &"planted-draft", LONG).await.unwrap();

    let files = ["flowright.db", "flowright.db-wal"]
        .map(|name| std::fs::read(in_data(&sandbox, name)).unwrap());
    let disk = String::from_utf8_lossy_owned(files.concat());
    assert!(disk.contains(&record.name) && !disk.contains("planted"));
    let mut redis = redis::Client::open(required("FLOWRIGHT_TEST_REDIS_URL")).unwrap();
    let key = sandbox.settings().redis_prefix + "workflow_draft:ann";
    let draft: String = redis::cmd("GET").arg(key).query(&mut redis).unwrap();
    assert!(!draft.contains("planted"));
}

#[tokio::test]
async fn ten_thousand_workflows_are_reached_by_index() {
    let sandbox = Sandbox::new();
    let store = open(&sandbox).await.unwrap();
    let mut database = connect(&sandbox).await;
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
        INSERT INTO workflows SELECT 'w' || i, 'telegram:' || (i % 20), i, 'n', 's', 'on', i FROM n";
    database.execute(fill).await.unwrap();
    let owner = "telegram:0".parse().unwrap();
    assert_eq!(store.workflows_of(owner).await.unwrap().len(), 500);
    assert_eq!(store.recent_workflows_of(owner, 1).await.unwrap()[0].id, "w10000");

    let recent =
        "EXPLAIN QUERY PLAN SELECT * FROM workflows WHERE owner = 'x' ORDER BY updated_at DESC";
    let steps: Vec<String> =
        database.fetch_all(recent).await.unwrap().iter().map(|row| row.get("detail")).collect();
    assert_eq!(steps, ["SEARCH workflows USING INDEX workflows_by_owner (owner=?)"]);
}

#[tokio::test]
async fn the_log_starts_over_while_statements_and_transactions_keep_coming() {
    let sandbox = Sandbox::new();
    let store = open(&sandbox).await.unwrap();
    let counting = async {
        for round in 1..=4000 {
            assert_eq!(store.count("rounds", 1, LONG).await.unwrap(), round);
        }
    };
    let deploying = async {
        for number in 0..30 {
            let (intent, record, version) = deployment(UserId::OPERATOR, &format!("w{number}"));
            store.record_intent(&intent).await.unwrap();
            store.fulfil_intent(&intent, &record, &version, None).await.unwrap();
            // A caller that gives up must leave the connection fit for the next.
            store.count("abandoned", 1, LONG).now_or_never();
        }
    };
    tokio::join!(counting, deploying);
    assert_eq!(store.workflow_count(UserId::OPERATOR).await.unwrap(), 30);
    let pages = in_data(&sandbox, "flowright.db-wal").metadata().unwrap().len() / 4096;
    assert!(pages < 2000, "the log has {pages} pages");
}

#[test]
fn a_store_may_outlive_its_runtime() {
    let (sandbox, runtime) = (Sandbox::new(), tokio::runtime::Runtime::new().unwrap());
    let store = runtime.block_on(open(&sandbox)).unwrap();
    runtime.block_on(store.health()).unwrap();
    drop(runtime);
    drop(store);
}

/// A way to the server at `url`, and a signal that cuts every connection made so far.
async fn cuttable(url: &str) -> (String, Arc<Notify>) {
    let mut url = url::Url::parse(url).unwrap();
    let server = url.socket_addrs(|| None).unwrap()[0];
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    let cut = Arc::new(Notify::new());
    let signal = Arc::clone(&cut);
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (cut, mut far) = (Arc::clone(&signal), TcpStream::connect(server).await.unwrap());
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    () = cut.notified() => {}
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    (url.into(), cut)
}

#[tokio::test]
async fn a_dropped_connection_costs_no_call() {
    let sandbox = Sandbox::new().with_redis().with_postgres().await;
    let mut settings = sandbox.settings();
    let (redis, cut_redis) = cuttable(settings.redis_url.unwrap().expose()).await;
    let (postgres, cut_postgres) = cuttable(settings.database_url.unwrap().expose()).await;
    (settings.redis_url, settings.database_url) = (Some(redis.into()), Some(postgres.into()));
    let store = Store::open(&settings).await.unwrap();
    for round in 1..=3 {
        assert_eq!(store.count("rounds", 1, LONG).await.unwrap(), round);
        store.inbox().push("lane", None, &round).await.unwrap();
        cut_redis.notify_waiters();
        cut_postgres.notify_waiters();
    }
}
