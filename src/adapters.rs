//! The front ends. Each translates between its platform and [`crate::message`], and no more.

pub mod delivery;
#[cfg(feature = "discord")]
pub mod discord;
pub mod health;
#[cfg(any(feature = "discord", feature = "telegram"))]
mod incoming;
#[cfg(any(feature = "discord", feature = "telegram"))]
mod outgoing;
#[cfg(feature = "telegram")]
pub mod telegram;
pub mod terminal;
