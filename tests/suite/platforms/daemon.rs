use super::bot::{Bot, USER, greeter_plan, has_button};
use crate::stand_ins::{Discord, StandIn, Telegram};
use crate::support::{Sandbox, Server};

on_both_platforms!(a_turn_in_hand_is_finished_on_sigterm, a_turn_is_finished_after_a_crash);

async fn a_turn_in_hand_is_finished_on_sigterm(platform: &dyn StandIn) {
    let mut bot = Bot::start(platform).await;
    let go_on = bot.hold_a_request(platform).await;
    bot.terminate();
    bot.logs("stopping").await;
    go_on();
    platform.screen().next(USER, has_button("Deploy")).await;
    assert_eq!(bot.exit_code().await, 0);
}

async fn a_turn_is_finished_after_a_crash(platform: &dyn StandIn) {
    let mut bot = Bot::start(platform).await;
    let _never = bot.hold_a_request(platform).await;
    bot.model.say(greeter_plan("Greeter", "Hello"));
    bot.crash_and_restart().await;
    platform.screen().next(USER, has_button("Deploy")).await;
}

#[tokio::test]
async fn a_bad_token_is_reported_and_the_other_platform_runs() {
    let (discord, telegram) = (Discord::start().await, Telegram::start().await);
    let cases: [(&dyn StandIn, &dyn StandIn, _); 2] =
        [(&discord, &telegram, "DISCORD_TOKEN"), (&telegram, &discord, "TELEGRAM_BOT_TOKEN")];
    for (broken, working, variable) in cases {
        let bot = Bot::launch(&[broken, working], &[(variable, "1:mistyped-token")]).await;
        bot.wait_until(broken, "failed").await;
        bot.logs(variable).await;
        working.say(USER, "/help");
        working.sees(USER, "/executions").await;
        assert!(!bot.log().contains("mistyped-token"));
    }
}

#[tokio::test]
async fn it_exits_when_no_platform_is_left() {
    let telegram = Telegram::start().await;
    let mut bot = Bot::launch(&[&telegram], &[("TELEGRAM_BOT_TOKEN", "1:mistyped-token")]).await;
    assert_eq!(bot.exit_code().await, 2);
    bot.logs("no platform is left").await;
}

#[tokio::test]
async fn platforms_out_of_reach_are_retried_and_their_tokens_stay_out_of_the_log() {
    let (discord, telegram, nowhere) =
        (Discord::start().await, Telegram::start().await, Server::stopped_url());
    let bot = Bot::launch(
        &[&discord, &telegram],
        &[("DISCORD_API_URL", &nowhere), ("TELEGRAM_API_URL", &nowhere)],
    )
    .await;
    bot.logs("discord: Connection refused").await;
    bot.logs("telegram: Connection refused").await;
    bot.logs("again in 2 s").await;
    bot.wait_until(&discord, "retrying").await;
    assert!(!bot.log().contains(Telegram::TOKEN) && !bot.log().contains(Discord::TOKEN));
}

#[tokio::test]
async fn what_is_missing_at_the_start_is_named() {
    let (telegram, taken) = (Telegram::start().await, Server::start(axum::Router::new()).await);
    let mut sandbox = Sandbox::new();
    let refuses = async |sandbox: &Sandbox, words: &str| {
        let ran = sandbox.run(&["serve"]).await;
        assert!(ran.code == 2 && ran.stderr.contains(words), "{ran:?}");
    };
    refuses(&sandbox, "TELEGRAM_BOT_TOKEN").await;
    telegram.variables().into_iter().for_each(|(name, value)| sandbox.set(name, value));
    sandbox.set("FLOWRIGHT_LISTEN", taken.url.trim_start_matches("http://"));
    refuses(&sandbox, "Address already in use").await;
    sandbox.set("FLOWRIGHT_LISTEN", "127.0.0.1:0");
    refuses(&sandbox, "N8N_BASE_URL").await;
    let sandbox =
        sandbox.with_n8n().with("OPENAI_BASE_URL", &taken.url).with("TELEGRAM_MODE", "webhook");
    refuses(&sandbox, "FLOWRIGHT_PUBLIC_URL").await;
}
