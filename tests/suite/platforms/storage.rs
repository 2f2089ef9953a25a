//! The daemon on a full disk, and on a data folder that it must refuse.

use super::bot::{Bot, USER, upload_draft, workflow_file};
use crate::stand_ins::{StandIn, Telegram};
use crate::support::Sandbox;
use sqlx::{Connection, Executor, SqliteConnection};
use std::fs;
use std::path::Path;
use std::process::Command;

async fn refuses(sandbox: &Sandbox, words: &str) {
    let data = sandbox.settings().data_dir;
    let files = || ["flowright.db", "secret.key"].map(|name| fs::read(data.join(name)).ok());
    let (before, ran) = (files(), sandbox.run(&["serve"]).await);
    print!("{}", ran.stderr);
    assert!(ran.code == 2 && ran.stderr.contains(words), "{ran:?}");
    assert!(files() == before, "`{words}` came with a change to the files");
}

async fn execute(database: &Path, statement: &'static str) {
    let url = format!("sqlite://{}", database.display());
    let mut connection = SqliteConnection::connect(&url).await.unwrap();
    connection.execute(statement).await.unwrap();
    connection.close().await.unwrap();
}

#[tokio::test]
async fn a_folder_that_cannot_be_used_is_refused_and_works_once_it_is_mended() {
    let telegram = Telegram::start().await;
    let mut bot = Bot::start(&telegram).await;
    upload_draft(&telegram, USER, &workflow_file("Patient", &[])).await;
    bot.terminate();
    bot.exit_code().await;
    let data = bot.sandbox.settings().data_dir;
    let (database, key) = (data.join("flowright.db"), data.join("secret.key"));
    execute(&database, "PRAGMA wal_checkpoint(TRUNCATE)").await;
    let (whole, secret) = (fs::read(&database).unwrap(), fs::read(&key).unwrap());

    fs::remove_file(&key).unwrap();
    refuses(&bot.sandbox, "its key is gone").await;
    for (wrong, words) in [("", "too short"), ("another key, long enough", "another key")] {
        fs::write(&key, wrong).unwrap();
        refuses(&bot.sandbox, words).await;
    }
    fs::write(&key, secret).unwrap();

    execute(&database, "INSERT INTO flowright_migrations VALUES ('teleportation')").await;
    refuses(&bot.sandbox, "newer Flowright").await;
    let half = &whole[..whole.len() / 2];
    for damaged in [&[][..], half, &half.repeat(2), &b"only words".repeat(99)] {
        fs::write(&database, damaged).unwrap();
        refuses(&bot.sandbox, "the database is damaged").await;
    }
    fs::write(&database, whole).unwrap();

    bot.restart().await;
    bot.sandbox.set("FLOWRIGHT_LISTEN", bot.url.trim_start_matches("http://"));
    refuses(&bot.sandbox, "Address already in use").await;
    telegram.say(USER, "/deploy");
    telegram.sees(USER, "Patient is live").await;
}

/// Names a small file system, which only the test and its children see.
const DISK: &str = "FLOWRIGHT_TEST_SMALL_DISK";

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    if let Some(disk) = std::env::var_os(DISK) {
        return tokio::runtime::Runtime::new().unwrap().block_on(on_a_small_disk(disk.as_ref()));
    }
    let folder = tempfile::tempdir().unwrap();
    let with_disk = || {
        let script = format!("mount -t tmpfs -o size=8m none \"${DISK}\" && exec \"$@\"");
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
        command.env(DISK, folder.path());
        command
    };
    if !with_disk().arg("true").status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: `unshare` cannot mount a file system here");
    }
    let this_test = std::thread::current().name().unwrap().to_owned();
    let mut again = with_disk();
    let ran =
        again.arg(std::env::current_exe().unwrap()).args([&this_test, "--nocapture"]).output();
    let ran = ran.unwrap();
    let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    print!("{said}");
    assert!(ran.status.success() && said.contains("1 passed"));
}

async fn on_a_small_disk(disk: &Path) {
    let ballast = disk.join("ballast");
    let fill = async || {
        // The database's log would have room for a while.
        execute(&disk.join("data/flowright.db"), "PRAGMA wal_checkpoint(TRUNCATE)").await;
        fs::write(&ballast, vec![0; 8 << 20]).unwrap_err();
    };
    let free = || fs::remove_file(&ballast).unwrap();
    let telegram = Telegram::start().await;
    let data = disk.join("data").display().to_string();
    let mut bot = Bot::launch(&[&telegram], &[("FLOWRIGHT_DATA_DIR", &data)]).await;
    let preview = upload_draft(&telegram, USER, &workflow_file("Patient", &[])).await;

    fill().await;
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "cannot reach my own records").await;
    bot.logs("disk is full").await;
    free();
    telegram.sees(USER, "Patient is live").await;

    bot.kill().await;
    fill().await;
    refuses(&bot.sandbox, "disk is full").await;
    bot.sandbox.set("FLOWRIGHT_DATA_DIR", disk.join("new").display());
    let ran = bot.sandbox.run(&["serve"]).await;
    assert!(ran.code == 2 && ran.stderr.contains("disk is full"), "{ran:?}");
    free();
    bot.restart().await;
    bot.kill().await;
    bot.sandbox.set("FLOWRIGHT_DATA_DIR", data);
    bot.restart().await;
    telegram.say(USER, "/list");
    telegram.sees(USER, "Patient: switched on").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_log_that_cannot_be_written_stops_nothing() {
    let telegram = Telegram::start().await;
    let mut bot = Bot::start(&telegram).await;
    bot.kill().await;
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let _daemon = bot.sandbox.command(&["serve"]).stderr(full).spawn().unwrap();
    telegram.say(USER, "/help");
    telegram.sees(USER, "/executions").await;
}
