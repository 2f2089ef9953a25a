//! Each thing that the daemon depends on stops in mid-conversation, and starts again.

use super::bot::{
    Bot, USER, call_webhook, greeter_plan, has_button, upload_draft, webhook_in, workflow_file,
};
use super::cable::Cable;
use super::operating::get;
use super::replicas::{replica, shared_store};
use crate::stand_ins::{Discord, StandIn, Telegram};
use crate::support::{ScriptedModel, Server, eventually, http, required};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use tempfile::TempDir;

const TOLD: &str = "cannot reach my own records";

/// A real server that no other test uses, run by the scripts in `deploy/local`.
struct OwnServer {
    folder: TempDir,
    /// Finds its folder in `$1`.
    start: String,
}

impl OwnServer {
    async fn new(start: impl ToString) -> Self {
        // PostgreSQL may run as another user, to whom TMPDIR is closed.
        let folder = TempDir::new_in("/tmp").unwrap();
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o711)).unwrap();
        let server = Self { folder, start: start.to_string() };
        server.start().await;
        server
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(file)).unwrap().trim().to_owned()
    }

    async fn start(&self) {
        self.run(&self.start).await;
    }

    async fn stop(&self) {
        self.run(STOP).await;
    }

    async fn run(&self, script: &str) {
        let status = tokio::process::Command::from(self.shell(script)).status().await;
        assert!(status.unwrap().success(), "{script}");
    }

    fn shell(&self, script: &str) -> Command {
        let script = format!("set -e; . ./base.sh; . ./databases.sh; . ./n8n.sh; {script}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, "bash"]).arg(self.folder.path()).stdin(Stdio::null());
        shell.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/local"));
        shell
    }
}

/// At SIGTERM, PostgreSQL would wait for its clients to leave.
const STOP: &str = "stop_server $1 INT";

impl Drop for OwnServer {
    fn drop(&mut self) {
        drop(self.shell(STOP).status());
    }
}

async fn a_conversation_outlasts(variable: &str, start: &str) {
    let (server, store) = (OwnServer::new(start).await, shared_store().await);
    let (discord, telegram) = (Discord::start().await, Telegram::start().await);
    let platforms: [&dyn StandIn; 2] = [&discord, &telegram];
    let bot = replica(&store, &platforms, &[(variable, &server.read("url"))]).await;
    for platform in platforms {
        upload_draft(platform, USER, &workflow_file("Patient", &[])).await;
    }
    assert_eq!(get(&bot, "/readyz").await.0, 200);
    let is_idle =
        async || get(&bot, "/metrics").await.1.contains("{queue=\"inbox\"} 0").then_some(());
    eventually("an empty inbox", is_idle).await;

    server.stop().await;
    platforms.iter().for_each(|platform| platform.say(USER, "/deploy"));
    for platform in platforms {
        platform.sees(USER, TOLD).await;
    }
    assert_eq!((get(&bot, "/healthz").await.0, get(&bot, "/readyz").await.0), (200, 503));
    assert!(get(&bot, "/metrics").await.1.contains("flowright_up{part=\"store\"} 0"));
    server.start().await;
    for platform in platforms {
        platform.sees(USER, "Patient is live").await;
    }

    for platform in platforms {
        assert_eq!(platform.screen().history(USER).iter().filter(|it| it.holds(TOLD)).count(), 1);
    }

    // In the middle of a turn, which may have all that it needs from this server.
    let go_on = bot.hold_a_request(&telegram).await;
    bot.model.say(greeter_plan("Greeter", "Hello"));
    server.stop().await;
    go_on();
    let mut preview = telegram.screen().next(USER, |post| !post.silent).await;
    server.start().await;
    if preview.holds(TOLD) {
        preview = telegram.screen().next(USER, has_button("Deploy")).await;
    }
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "Greeter is live").await;
}

#[tokio::test]
async fn a_conversation_outlasts_redis() {
    a_conversation_outlasts("REDIS_URL", "start_redis $1 --appendonly yes").await;
}

#[tokio::test]
async fn a_conversation_outlasts_postgres() {
    a_conversation_outlasts("DATABASE_URL", "start_postgres $1").await;
}

#[tokio::test]
async fn a_redis_that_comes_back_empty_costs_only_the_drafts() {
    let (redis, store) = (OwnServer::new("start_redis $1").await, shared_store().await);
    let telegram = Telegram::start().await;
    let bot = replica(&store, &[&telegram], &[("REDIS_URL", &redis.read("url"))]).await;
    let preview = upload_draft(&telegram, USER, &workflow_file("Kept", &[])).await;
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "Kept is live").await;
    let lost = upload_draft(&telegram, USER, &workflow_file("Lost", &[])).await;
    let go_on = bot.hold_a_request(&telegram).await;
    bot.model.say(greeter_plan("Greeter", "Hello"));

    redis.stop().await;
    redis.start().await;
    go_on();
    let preview = telegram.screen().next(USER, has_button("Deploy")).await;
    telegram.press(USER, &lost, "Deploy");
    telegram.sees(USER, "out of date").await;
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "Greeter is live").await;
    telegram.say(USER, "/list");
    telegram.sees(USER, "Kept: switched on").await;
}

#[tokio::test]
#[ignore = "starts an n8n twice"]
async fn a_conversation_outlasts_a_restart_of_n8n() {
    let (own, nowhere) = (Server::stopped_url(), Server::stopped_url());
    let launch = format!(
        "install_n8n; start_n8n $1 {} HTTP_PROXY={nowhere} HTTPS_PROXY={nowhere} NO_PROXY=127.0.0.1",
        own.rsplit(':').next().unwrap()
    );
    let n8n = OwnServer::new(format!("{launch}; await_n8n $1")).await;
    let telegram = Telegram::start().await;
    let bot =
        Bot::launch(&[&telegram], &[("N8N_BASE_URL", &own), ("N8N_API_KEY", &n8n.read("key"))])
            .await;
    let preview = upload_draft(&telegram, USER, &workflow_file("Patient", &[])).await;

    n8n.run("stop_server $1 KILL").await;
    telegram.press(USER, &preview, "Deploy");
    let mut refusal = telegram.screen().next(USER, has_button("Try again")).await;
    n8n.run(&launch).await;
    eventually("n8n's port", async || http().get(&own).send().await.ok()).await;
    let live = eventually("the deploy", async || {
        println!("result: {:?}", refusal.text);
        assert!(refusal.holds("Your draft is as it was"));
        telegram.press(USER, &refusal, "Try again");
        refusal = telegram.screen().next(USER, |post| !post.silent).await;
        tokio::time::sleep(std::time::Duration::from_secs(3)).await;
        refusal.holds("Patient is live").then(|| refusal.clone())
    })
    .await;
    assert!(call_webhook(&webhook_in(&live), json!({})).await.contains("started"));
    let client = flowright::n8n::N8n::new(&bot.sandbox.settings().n8n).unwrap();
    assert_eq!(client.workflows_named("Patient").await.unwrap().len(), 1);
}

on_both_platforms!(a_conversation_outlasts_its_platform);

async fn a_conversation_outlasts_its_platform(platform: &dyn StandIn) {
    let (variable, url) = platform.variables().pop().unwrap();
    let mut cable = Cable::to(&url).await;
    let bot = Bot::launch(&[platform], &[(variable, &cable.url)]).await;
    bot.wait_until(platform, "up").await;
    let go_on = bot.hold_a_request(platform).await;

    cable.cut().await;
    go_on();
    bot.logs("a reply will be sent later").await;
    bot.wait_until(platform, "retrying").await;
    cable.mend().await;
    let preview = platform.screen().next(USER, has_button("Deploy")).await;
    bot.wait_until(platform, "up").await;
    platform.press(USER, &preview, "Deploy");
    platform.sees(USER, "is live").await;
}

#[tokio::test]
async fn a_conversation_outlasts_n8n_and_the_model() {
    let telegram = Telegram::start().await;
    let help = json!({ "language": "English", "action": "help", "workflow": 0, "about": "" });
    let model = ScriptedModel::with_standing_answers(move |_| Some(help.to_string())).await;
    let mut to_model = Cable::to(&model.url).await;
    let mut to_n8n = Cable::to(&required("FLOWRIGHT_TEST_N8N_URL")).await;
    let cabled = [("OPENAI_BASE_URL", &*to_model.url), ("N8N_BASE_URL", &*to_n8n.url)];
    let bot = Bot::launch(&[&telegram], &cabled).await;
    let preview = upload_draft(&telegram, USER, &workflow_file("Patient", &[])).await;

    tokio::join!(to_model.cut(), to_n8n.cut());
    telegram.say(USER, "what can you do");
    telegram.sees(USER, "the model cannot be reached").await;
    telegram.press(USER, &preview, "Deploy");
    let refusal = telegram.sees(USER, "n8n cannot be reached").await;

    tokio::join!(to_model.mend(), to_n8n.mend());
    telegram.press(USER, &refusal, "Try again");
    telegram.sees(USER, "Patient is live").await;
    telegram.say(USER, "what can you do");
    telegram.sees(USER, "/executions").await;
    let (_, metrics) = get(&bot, "/metrics").await;
    for service in ["model", "n8n"] {
        assert!(
            metrics.contains(&format!("failures_total{{service=\"{service}\"}} 1")),
            "{metrics}"
        );
    }
}
