//! The model, n8n and both platforms. They answer at once, and keep and check as little as they
//! can, since they share the machine with what is measured. The tests have strict ones.

mod chat;
mod discord;
mod model;
mod n8n;
mod telegram;

pub use chat::{Chat, Platform};
pub use discord::Discord;
pub use n8n::N8n;
pub use telegram::Telegram;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::net::TcpSocket;
use tokio::task::JoinSet;

/// A thousand turns may connect at once.
const BACKLOG: u32 = 4096;

pub struct StandIns {
    pub n8n: N8n,
    pub telegram: Arc<Telegram>,
    pub discord: Arc<Discord>,
    /// What points Flowright here.
    pub variables: Vec<(&'static str, String)>,
    _servers: JoinSet<std::io::Result<()>>,
}

impl StandIns {
    pub fn start() -> anyhow::Result<Self> {
        let mut servers = JoinSet::new();
        let mut serve = |routes: Router| {
            let socket = TcpSocket::new_v4()?;
            socket.bind(([127, 0, 0, 1], 0).into())?;
            let url = format!("http://{}", socket.local_addr()?);
            let listener = socket.listen(BACKLOG)?.tap_io(|stream| drop(stream.set_nodelay(true)));
            let routes = routes.layer(DefaultBodyLimit::disable()).into_make_service();
            servers.spawn(axum::serve(listener, routes).into_future());
            anyhow::Ok(url)
        };
        let (n8n, telegram, discord) = (N8n::default(), Arc::default(), Arc::default());
        let variables = vec![
            ("OPENAI_BASE_URL", serve(model::routes())?),
            ("OPENAI_MODEL", "instant".into()),
            ("N8N_BASE_URL", serve(n8n.routes())?),
            ("N8N_API_KEY", "a-key-for-the-stand-in".into()),
            ("TELEGRAM_API_URL", serve(telegram::routes(Arc::clone(&telegram)))?),
            ("TELEGRAM_BOT_TOKEN", telegram::TOKEN.into()),
            ("DISCORD_API_URL", serve(discord::routes(Arc::clone(&discord)))?),
            ("DISCORD_TOKEN", "a-token.for.the-stand-in".into()),
        ];
        Ok(Self { n8n, telegram, discord, variables, _servers: servers })
    }
}

fn locked<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().expect("no stand-in has panicked")
}

fn items(value: &serde_json::Value) -> &[serde_json::Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}
