//! The front ends. Each translates between its platform and [`crate::message`], and no more.

pub mod connect;
pub mod delivery;
pub mod dialogue;
#[cfg(feature = "discord")]
pub mod discord;
#[cfg(any(feature = "mcp", feature = "web"))]
mod guard;
pub mod health;
#[cfg(any(feature = "discord", feature = "telegram"))]
mod incoming;
pub mod leadership;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(any(feature = "discord", feature = "telegram"))]
mod outgoing;
#[cfg(feature = "telegram")]
pub mod telegram;
pub mod terminal;
#[cfg(feature = "web")]
pub mod web;
