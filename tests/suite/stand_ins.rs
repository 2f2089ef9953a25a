//! Discord and Telegram on loopback, for the real client libraries to talk to. Each refuses what
//! its platform documents as wrong, and shows what people in the chat would see.
//!
//! Nothing here depends on the rest of the suite, so a benchmark can include it by path.
#![allow(dead_code, unused_imports, reason = "each includer and feature uses its own part")]

mod discord;
mod request;
mod screen;
mod specs;
mod telegram;

pub use discord::Discord;
pub use screen::{Post, Screen};
pub use telegram::Telegram;

use async_trait::async_trait;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Private,
    /// A Telegram group in privacy mode, or a Discord server's channel.
    Group,
    /// A topic of that group, or a thread of that channel.
    Thread,
}

/// Someone in a chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Person {
    pub id: u64,
    pub place: Place,
}

impl Person {
    pub const fn new(id: u64) -> Self {
        Self { id, place: Place::Private }
    }

    pub const fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }
}

/// What people can do on either platform, each in that platform's own way.
#[async_trait]
pub trait StandIn: Send + Sync {
    /// `discord` or `telegram`.
    fn name(&self) -> &'static str;
    /// The variables that point Flowright here.
    fn variables(&self) -> Vec<(&'static str, String)>;
    fn screen(&self) -> &Screen;

    /// In a group, this addresses the bot.
    fn say(&self, person: Person, text: &str);
    fn command(&self, person: Person, name: &str, argument: &str);
    fn press(&self, person: Person, post: &Post, label: &str);
    /// Answers a question, by the reply box or the form that the post offers.
    async fn answer(&self, person: Person, post: &Post, text: &str);
    /// Presses a button that asks for text, and gives it.
    async fn press_and_answer(&self, person: Person, post: &Post, label: &str, text: &str);
    /// `size` is what the platform announces.
    fn upload(&self, person: Person, name: &str, content: &[u8], size: usize);
    fn send_sticker(&self, person: Person);
    /// Delivers the last event once more.
    fn redeliver(&self);
    fn close_direct_messages(&self, person: Person);

    /// Fails if the bot broke one of the platform's rules, or a request does not match its
    /// published description.
    fn assert_well_behaved(&self);

    /// The next post in the person's chat whose text or a button of which holds `words`.
    async fn sees(&self, person: Person, words: &str) -> Post {
        self.screen().next(person, |post| post.holds(words)).await
    }
}

async fn listen(routes: axum::Router) -> (String, tokio_util::task::AbortOnDropHandle<()>) {
    use axum::serve::ListenerExt;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let routes = routes.layer(axum::extract::DefaultBodyLimit::max(50 << 20));
    let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap());
    let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
    (url, tokio_util::task::AbortOnDropHandle::new(server))
}
