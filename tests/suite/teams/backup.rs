//! `export` and `import`.

use super::*;
use flowright::message::UserId;

const KEY: &str = "a key that is long enough";

fn keyed() -> Sandbox {
    Sandbox::new().with("FLOWRIGHT_SECRET_KEY", KEY)
}

/// Its records in any order, without the opening line.
async fn records(sandbox: &Sandbox) -> Vec<String> {
    let mut lines: Vec<_> =
        sandbox.run(&["export"]).await.stdout.lines().skip(1).map(str::to_owned).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn records_move_from_sqlite_to_postgresql_and_back() {
    let first = keyed().with_n8n();
    first.run_with_input(&["deploy", "-"], &hook("Größe \"1\"", []).to_string()).await;
    first.run_with_input(&["chat"], "/admit telegram:7\n").await;
    let exported = first.run(&["export", "backup.jsonl"]).await;
    assert!(exported.stderr.contains("Keep the encryption key"), "{exported:?}");
    assert_eq!(first.run(&["export", "backup.jsonl"]).await.code, 2);

    let (second, third) = (keyed().with_postgres().await, keyed());
    let backup = std::fs::read_to_string(first.path().join("backup.jsonl")).unwrap();
    let as_saved = format!("\u{feff}{}\r\n", backup.replace('\n', "\r\n"));
    let imported = second.run_with_input(&["import", "-"], &as_saved).await;
    assert_eq!(imported.code, 0, "{imported:?}");
    third.run_with_input(&["import", "-"], &second.run(&["export"]).await.stdout).await;
    assert_eq!(records(&third).await, records(&first).await);

    let store = second.services().await.store;
    let record = store.workflows_of(UserId::OPERATOR).await.unwrap().remove(0);
    assert_eq!(store.latest_version(&record).await.unwrap().unwrap().workflow.name, "Größe \"1\"");
    store.audit(record.owner, "counts on", &record.id, "").await.unwrap();
    assert_eq!(store.audit_log("", 1).await.unwrap()[0].action, "counts on");
}

#[tokio::test]
async fn a_backup_that_cannot_be_taken_whole_changes_nothing() {
    let source = keyed();
    source.run_with_input(&["chat"], "/admit telegram:7\n/admit telegram:8\n").await;
    let backup = source.run(&["export"]).await.stdout;
    let refuses = async |sandbox: &Sandbox, backup: &str, complaint| {
        let ran = sandbox.run_with_input(&["import", "-"], backup).await;
        assert!(ran.code == 2 && ran.stderr.contains(complaint), "{ran:?}");
    };
    refuses(&source, &backup, "has records already").await;

    let mut target = Sandbox::new();
    refuses(&target, &backup, "a key that is not here").await;
    target.set("FLOWRIGHT_SECRET_KEY", "another key, long enough");
    refuses(&target, &backup, "a key that is not here").await;
    target.set("FLOWRIGHT_SECRET_KEY", KEY);
    refuses(&target, "", "not a file that").await;
    refuses(&target, &backup[..backup.find("{\"end\"").unwrap()], "cut short").await;
    refuses(&target, &backup.replace("\"actor\"", "\"actor\\\") --\""), "is damaged").await;
    refuses(&target, &backup.replace("\"teams\"", "\"teleportation\""), "newer Flowright").await;
    assert_eq!(target.run_with_input(&["import", "-"], &backup).await.code, 0);
    assert_eq!(records(&target).await, records(&source).await);
}
