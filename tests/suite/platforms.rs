//! The real daemon and its real Discord and Telegram clients, between stand-ins for the platforms
//! and a real n8n.
#![cfg(all(feature = "discord", feature = "telegram"))]

/// Makes a test for each platform from `async fn name(platform: &dyn StandIn)`.
macro_rules! on_both_platforms {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use crate::stand_ins::{Discord, StandIn, Telegram};

            #[tokio::test]
            async fn discord() {
                let platform = Discord::start().await;
                super::$name(&platform).await;
                platform.assert_well_behaved();
            }

            #[tokio::test]
            async fn telegram() {
                let platform = Telegram::start().await;
                super::$name(&platform).await;
                platform.assert_well_behaved();
            }
        }
    )+};
}

mod actions;
mod bad_input;
pub mod bot;
mod cable;
mod crashes;
mod daemon;
mod diagram;
mod discord;
mod operating;
mod outages;
mod relay;
mod reminders;
mod replicas;
mod retention;
mod storage;
mod telegram;
