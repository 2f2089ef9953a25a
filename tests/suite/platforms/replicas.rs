//! Two daemons on one real Redis and PostgreSQL.

use super::bot::{Bot, USER, call_webhook, has_button, upload_draft, webhook_in, workflow_file};
use super::cable::Cable;
use super::relay::{Phase, Relay};
use crate::stand_ins::{Discord, StandIn, Telegram};
use crate::support::{Sandbox, Server, eventually, http, required, unique};
use serde_json::json;
use std::time::Instant;

pub async fn shared_store() -> Sandbox {
    Sandbox::new().with_n8n().with_redis().with_postgres().await
}

/// `variables` override those of the store.
pub async fn replica(
    store: &Sandbox,
    platforms: &[&dyn StandIn],
    variables: &[(&str, &str)],
) -> Bot {
    let settings = store.settings();
    let shared = [
        ("DATABASE_URL", settings.database_url.as_ref().unwrap().expose()),
        ("REDIS_URL", settings.redis_url.as_ref().unwrap().expose()),
        ("FLOWRIGHT_REDIS_PREFIX", &settings.redis_prefix),
        ("FLOWRIGHT_SECRET_KEY", "one key for all the replicas"),
    ];
    Bot::launch(platforms, &[&shared, variables].concat()).await
}

async fn copies_in_n8n(name: &str) -> usize {
    let named = Sandbox::real_n8n().workflows_named(name).await.unwrap();
    named.iter().filter(|workflow| workflow.name == name).count()
}

/// Telegram's webhook lets a test choose which replicas get an update.
async fn hand_latest_update_to(bots: &[&Bot], telegram: &Telegram) {
    let update = telegram.unconfirmed().pop().unwrap();
    let posts = bots.iter().map(|bot| {
        let request = http().post(format!("{}/telegram", bot.url));
        request.header("X-Telegram-Bot-Api-Secret-Token", "hook-secret").json(&update).send()
    });
    for response in futures::future::join_all(posts).await {
        assert_eq!(response.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn either_takes_a_turn_and_one_press_at_both_makes_one_workflow() {
    let (store, telegram) = (shared_store().await, Telegram::start().await);
    let webhook = [
        ("TELEGRAM_MODE", "webhook"),
        ("TELEGRAM_WEBHOOK_SECRET", "hook-secret"),
        ("FLOWRIGHT_PUBLIC_URL", &Server::stopped_url()),
    ];
    let one = replica(&store, &[&telegram], &webhook).await;
    let two = replica(&store, &[&telegram], &webhook).await;
    tokio::join!(one.wait_until(&telegram, "up"), two.wait_until(&telegram, "up"));

    let name = unique("Once");
    let file = workflow_file(&name, &[]);
    telegram.upload(USER, "workflow.json", &file, file.len());
    hand_latest_update_to(&[&one], &telegram).await;
    let preview = telegram.screen().next(USER, has_button("Deploy")).await;
    for replicas in [[&one, &two], [&two, &one]] {
        telegram.press(USER, &preview, "Deploy");
        hand_latest_update_to(&replicas, &telegram).await;
    }
    telegram.sees(USER, "is live").await;
    telegram.sees(USER, "nothing changed").await;
    assert_eq!(copies_in_n8n(&name).await, 1);

    // Whichever of them works on the request, the other gets the cancel.
    for bot in [&one, &two] {
        bot.model.reply_later(std::future::pending());
    }
    telegram.command(USER, "new", "something slow");
    hand_latest_update_to(&[&one], &telegram).await;
    let idle =
        async || [(&one, &two), (&two, &one)].into_iter().find(|it| it.0.model.unused() == 0);
    let (_, idle) = eventually("a call to the model", idle).await;
    telegram.command(USER, "cancel", "");
    hand_latest_update_to(&[idle], &telegram).await;
    telegram.sees(USER, "Stopped").await;
    let history = telegram.screen().history(USER);
    assert_eq!(history.iter().filter(|post| post.holds("is live")).count(), 1);
}

#[tokio::test]
async fn another_takes_over_when_the_leader_dies_or_stops() {
    let (store, discord, telegram) =
        (shared_store().await, Discord::start().await, Telegram::start().await);
    let platforms: [&dyn StandIn; 2] = [&discord, &telegram];
    let start = async |state| {
        let bot = replica(&store, &platforms, &[]).await;
        tokio::join!(bot.wait_until(&discord, state), bot.wait_until(&telegram, state));
        bot
    };
    let mut first = start("up").await;
    let mut second = start("standby").await;
    let mut previews = Vec::new();
    for platform in platforms {
        let name = unique("Survivor");
        previews.push((
            platform,
            upload_draft(platform, USER, &workflow_file(&name, &[])).await,
            name,
        ));
    }
    assert!(!first.log().contains("another program") && !second.log().contains("leads"));

    first.kill().await;
    let killed = Instant::now();
    for (platform, preview, name) in previews {
        platform.press(USER, &preview, "Deploy");
        platform.sees(USER, "is live").await;
        println!("{} deployed {:.1?} after the leader died", platform.name(), killed.elapsed());
        assert_eq!(copies_in_n8n(&name).await, 1);
    }

    let third = start("standby").await;
    second.terminate();
    assert_eq!(second.exit_code().await, 0);
    let stopped = Instant::now();
    third.logs("this replica leads").await;
    println!("the lead passed on {:.1?} after the leader stopped", stopped.elapsed());
    for platform in platforms {
        platform.command(USER, "list", "");
        platform.sees(USER, "Survivor").await;
    }
}

#[tokio::test]
async fn a_replica_that_wakes_without_its_lock_changes_nothing() {
    let (store, telegram, relay) =
        (shared_store().await, Telegram::start().await, Relay::start().await);
    let sleeper = replica(&store, &[&telegram], &[("N8N_BASE_URL", &relay.url)]).await;
    let name = unique("Contested");
    let preview = upload_draft(&telegram, USER, &workflow_file(&name, &[])).await;
    relay.set_trap(Some(("publish", Phase::After)));
    telegram.press(USER, &preview, "Deploy");
    relay.sprung().await;
    sleeper.signal("STOP");

    let other = replica(&store, &[&telegram], &[]).await;
    let live = telegram.sees(USER, "is live").await;
    // The turn's lock can lapse before the lease is taken, which the sleeper would then take back.
    other.logs("this replica leads").await;
    relay.release();
    sleeper.signal("CONT");
    sleeper.logs("a message stays in the inbox").await;
    sleeper.wait_until(&telegram, "standby").await;
    assert_eq!(copies_in_n8n(&name).await, 1);
    assert!(call_webhook(&webhook_in(&live), json!({})).await.contains("started"));
    let mut replies = telegram.screen().history(USER);
    replies.retain(|post| !post.silent);
    assert_eq!(replies.len(), 2, "{replies:#?}");
}

#[tokio::test]
async fn a_leader_that_is_cut_off_makes_way_once_a_platform_shows_another() {
    let (discord, telegram) = (Discord::start().await, Telegram::start().await);
    let stores = [shared_store().await, shared_store().await];
    let mut cable = Cable::to(&required("FLOWRIGHT_TEST_REDIS_URL")).await;
    let on_telegram = replica(&stores[0], &[&telegram], &[("REDIS_URL", &cable.url)]).await;
    let on_discord = replica(&stores[1], &[&discord], &[("REDIS_URL", &cable.url)]).await;
    tokio::join!(on_telegram.wait_until(&telegram, "up"), on_discord.wait_until(&discord, "up"));
    let successor = replica(&stores[0], &[&telegram], &[]).await;

    cable.cut().await;
    successor.logs("this replica leads").await;
    on_telegram.wait_until(&telegram, "standby").await;
    telegram.say(USER, "/help");
    assert!(telegram.sees(USER, "").await.holds("/executions"));

    on_discord.logs("has lost its lease").await;
    on_discord.wait_until(&discord, "up").await;
    // Discord's answer when another connection has responded first.
    discord.fail_next(&["/callback"], 400, 40060);
    discord.command(USER, "help", "");
    on_discord.wait_until(&discord, "standby").await;
}

#[tokio::test]
async fn a_replica_on_a_copy_of_the_leaders_folder_takes_none_of_its_locks() {
    let (store, telegram) = (shared_store().await, Telegram::start().await);
    let leader = replica(&store, &[&telegram], &[]).await;
    leader.wait_until(&telegram, "up").await;
    let seat = std::fs::read(leader.sandbox.settings().data_dir.join("daemon.lock")).unwrap();
    store.write("daemon.lock", seat);
    let folder = store.path().to_str().unwrap();
    let clone = replica(&store, &[&telegram], &[("FLOWRIGHT_DATA_DIR", folder)]).await;
    clone.wait_until(&telegram, "standby").await;
    telegram.say(USER, "/help");
    telegram.sees(USER, "/executions").await;
    assert!(!clone.log().contains("leads"));
}
