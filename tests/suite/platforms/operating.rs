//! Outages, probes, metrics and logs.

use super::bot::{Bot, USER, greeter_plan, has_button, upload_draft, workflow_file};
use super::replicas::{replica, shared_store};
use crate::stand_ins::{Discord, StandIn, Telegram};
use crate::support::{ScriptedModel, eventually, http, required};
use serde_json::{Value, json};
use std::net::SocketAddr;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

/// Stands between the daemon and a real server that other tests need too.
struct Cable {
    /// The server's address, by way of the cable.
    url: String,
    ends: (SocketAddr, SocketAddr),
    carrying: JoinHandle<()>,
}

impl Cable {
    async fn to(server: &str) -> Self {
        let mut url = url::Url::parse(server).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let ends = (listener.local_addr().unwrap(), url.socket_addrs(|| None).unwrap()[0]);
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(ends.0.port())).unwrap();
        Self { url: url.into(), ends, carrying: tokio::spawn(carry(listener, ends.1)) }
    }

    /// Breaks every connection and refuses new ones, as a server that stops does.
    async fn cut(&mut self) {
        self.carrying.abort();
        (&mut self.carrying).await.unwrap_err();
    }

    async fn mend(&mut self) {
        let listener = eventually("the port", async || TcpListener::bind(self.ends.0).await.ok());
        self.carrying = tokio::spawn(carry(listener.await, self.ends.1));
    }
}

async fn carry(listener: TcpListener, server: SocketAddr) {
    let mut connections = JoinSet::new();
    while let Ok((mut near, _)) = listener.accept().await {
        connections.spawn(async move {
            let mut far = TcpStream::connect(server).await?;
            near.set_nodelay(true).and(far.set_nodelay(true))?;
            tokio::io::copy_bidirectional(&mut near, &mut far).await
        });
    }
}

async fn get(bot: &Bot, path: &str) -> (u16, String) {
    let response = http().get(format!("{}{path}", bot.url)).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn a_conversation_outlasts(variable: &str) {
    let (store, discord, telegram) =
        (shared_store().await, Discord::start().await, Telegram::start().await);
    let settings = store.settings();
    let server = if variable == "REDIS_URL" { settings.redis_url } else { settings.database_url };
    let mut cable = Cable::to(server.unwrap().expose()).await;
    let platforms: [&dyn StandIn; 2] = [&discord, &telegram];
    let bot = replica(&store, &platforms, &[(variable, &cable.url)]).await;
    for platform in platforms {
        upload_draft(platform, USER, &workflow_file("Patient", &[])).await;
    }
    assert_eq!(get(&bot, "/readyz").await.0, 200);

    cable.cut().await;
    platforms.iter().for_each(|platform| platform.say(USER, "/deploy"));
    for platform in platforms {
        platform.sees(USER, "cannot reach my own records").await;
    }
    assert_eq!((get(&bot, "/healthz").await.0, get(&bot, "/readyz").await.0), (200, 503));
    assert!(get(&bot, "/metrics").await.1.contains("flowright_up{part=\"store\"} 0"));

    cable.mend().await;
    for platform in platforms {
        platform.sees(USER, "Patient is live").await;
    }
}

// The sandbox cleans up through the cable, and blocks its own thread to do so.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_conversation_outlasts_redis() {
    a_conversation_outlasts("REDIS_URL").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_conversation_outlasts_postgres() {
    a_conversation_outlasts("DATABASE_URL").await;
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

#[tokio::test]
async fn turns_are_counted_and_logged_as_json_under_their_id() {
    let telegram = Telegram::start().await;
    let bot = Bot::launch(&[&telegram], &[("FLOWRIGHT_LOG_FORMAT", "json")]).await;
    bot.model.say(greeter_plan("Greeter", "Hello"));
    telegram.command(USER, "new", "a webhook that answers Hello");
    let preview = telegram.screen().next(USER, has_button("Deploy")).await;
    telegram.press(USER, &preview, "Deploy");
    telegram.sees(USER, "is live").await;

    let calls = bot.model.requests().len();
    let wanted = [
        "flowright_turns_total{platform=\"telegram\"} 2".to_owned(),
        "flowright_turn_seconds_count 2".to_owned(),
        "flowright_deploys_total{result=\"ok\"} 1".to_owned(),
        format!("flowright_model_tokens_total{{kind=\"input\"}} {}", 100 * calls),
        "flowright_queued_messages{queue=\"inbox\"} 0".to_owned(),
        "flowright_leader 1".to_owned(),
    ];
    eventually("the metrics", async || {
        let (_, metrics) = get(&bot, "/metrics").await;
        wanted.iter().all(|line| metrics.lines().any(|it| it == line)).then_some(())
    })
    .await;

    let deployed: Value = serde_json::from_str(&bot.logs("\"deployed\"").await).unwrap();
    assert_eq!(deployed["span"], json!({ "name": "turn", "id": "1001", "user": "telegram:103" }));
    assert!(bot.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}
