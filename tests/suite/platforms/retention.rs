//! What is deleted with age, and on request.

use super::bot::{ADMIN, Bot, STRANGER, greeter_plan, has_button, workflow_in};
use super::replicas::{replica, shared_store};
use crate::stand_ins::{Person, StandIn, Telegram};
use crate::support::{Sandbox, unique};
use flowright::config::RetentionSettings;
use flowright::message::UserId;
use flowright::store::upkeep::{NewVersion, Origin};
use sqlx::{AssertSqlSafe, Connection, Executor};

/// Their id begins like the stranger's.
const NEIGHBOUR: Person = Person::new(STRANGER.id * 10);

fn id_of(person: Person) -> UserId {
    format!("telegram:{}", person.id).parse().unwrap()
}

async fn admit_and_deploy(bot: &Bot, telegram: &Telegram, person: Person, name: &str) -> String {
    telegram.command(ADMIN, "admit", &id_of(person).to_string());
    telegram.sees(person, "let you in").await;
    telegram.command(person, "timezone", "Asia/Tokyo");
    bot.model.say(greeter_plan(name, "Hello"));
    telegram.command(person, "new", "a webhook that answers Hello");
    let preview = telegram.screen().next(person, has_button("Deploy")).await;
    telegram.press(person, &preview, "Deploy");
    workflow_in(&telegram.sees(person, "is live").await)
}

async fn on_both_databases(check: impl AsyncFn(&Bot, &Telegram)) {
    let telegram = Telegram::start().await;
    check(&Bot::start(&telegram).await, &telegram).await;
    let (store, telegram) = (shared_store().await, Telegram::start().await);
    check(&replica(&store, &[&telegram], &[]).await, &telegram).await;
}

/// A backup holds every table, so one that is added later cannot be overlooked.
#[tokio::test]
async fn a_forgotten_user_leaves_no_record_and_nobody_else_loses_any() {
    on_both_databases(async |bot, telegram| {
        let (user, name) = (id_of(STRANGER).to_string(), unique("Diary"));
        let theirs = admit_and_deploy(bot, telegram, STRANGER, &name).await;
        let kept = admit_and_deploy(bot, telegram, NEIGHBOUR, "Kept").await;
        let store = bot.sandbox.services().await.store;
        store.audit(id_of(ADMIN), "hand-over", &kept, &format!("Kept, from {user}")).await.unwrap();
        store.share(&kept, id_of(STRANGER)).await.unwrap();
        bot.model.say(greeter_plan("Unfinished", "Hello"));
        telegram.command(STRANGER, "new", "another that answers Hello");
        telegram.sees(STRANGER, "Unfinished").await;

        let listed = bot.sandbox.run(&["forget", &user]).await;
        assert!(listed.code == 1 && listed.stdout.contains(&name), "{listed:?}");
        assert!(Sandbox::real_n8n().workflow(&theirs).await.unwrap().active);
        let erased = bot.sandbox.run(&["forget", &user, "--yes"]).await;
        assert_eq!(erased.code, 0, "{erased:?}");

        assert!(Sandbox::real_n8n().workflow(&theirs).await.is_err());
        let backup = bot.sandbox.run(&["export"]).await.stdout;
        assert!(!backup.contains(&format!("{user}\"")) && !backup.contains(&name), "{backup}");
        assert!(backup.contains("forgotten"));
        for file in std::fs::read_dir(bot.sandbox.path().join("data")).into_iter().flatten() {
            let mut grep = std::process::Command::new("grep");
            assert!(
                !grep.args(["-q", &name]).arg(file.unwrap().path()).status().unwrap().success()
            );
        }
        telegram.command(NEIGHBOUR, "list", "");
        telegram.sees(NEIGHBOUR, "Kept: switched on").await;
        telegram.command(ADMIN, "admit", &user);
        telegram.sees(STRANGER, "let you in").await;
        telegram.command(STRANGER, "deploy", "");
        telegram.sees(STRANGER, "There is no draft").await;
    })
    .await;
}

#[tokio::test]
async fn old_audit_entries_and_versions_replaced_long_ago_are_pruned() {
    on_both_databases(async |bot, telegram| {
        admit_and_deploy(bot, telegram, STRANGER, "Old").await;
        let (settings, store) = (bot.sandbox.settings(), bot.sandbox.services().await.store);
        let record = store.workflows_of(id_of(STRANGER)).await.unwrap().remove(0);
        let version = &store.latest_version(&record).await.unwrap().unwrap();
        let edit = || NewVersion {
            version,
            origin: Origin::Edit,
            request: "",
            undo_to: None,
            delivery: None,
        };
        store.add_version(&record, edit()).await.unwrap();

        let file = format!("sqlite://{}/flowright.db", settings.data_dir.display());
        let url = settings.database_url.as_ref().map_or(&*file, |url| url.expose());
        let mut database = sqlx::AnyConnection::connect(url).await.unwrap();
        let month = 30 * 24 * 3600 * 1000_i64;
        let age = format!(
            "UPDATE workflow_versions SET saved_at = saved_at - {month};
             UPDATE audit_log SET at = at - {month}"
        );
        database.execute(AssertSqlSafe(age)).await.unwrap();
        store.add_version(&record, edit()).await.unwrap();
        store.audit(id_of(ADMIN), "admit", "telegram:7", "").await.unwrap();

        for (days, versions, entries) in
            [(0, &[3, 2, 1][..], 3), (31, &[3, 2, 1], 3), (29, &[3, 2], 1)]
        {
            store.prune(RetentionSettings { version_days: days, audit_days: days }).await.unwrap();
            let notes = store.version_notes(&record).await.unwrap();
            assert_eq!(notes.iter().map(|note| note.number).collect::<Vec<_>>(), versions);
            assert_eq!(store.audit_log("", 10).await.unwrap().len(), entries);
        }
    })
    .await;
}
