//! Conversations with the agent, with a scripted model and a real n8n.

mod access;
pub mod bot;
mod consent;
mod drafting;
mod managing;
mod runtime;
mod terminal;
mod wording;
