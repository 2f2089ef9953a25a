//! Flowright turns plain language into n8n workflows that work.
//!
//! A model writes a short [`plan`], a compiler turns it into a [`workflow`] using the [`catalog`] of
//! n8n's nodes, and nothing is deployed until it has been checked and its owner has agreed.

pub mod adapters;
pub mod agent;
pub mod app;
pub mod autonomous;
pub mod catalog;
pub mod cli;
pub mod compose;
pub mod config;
pub mod credentials;
pub mod deploy;
pub mod diagnostic;
pub mod draft;
mod escape;
pub mod eval;
pub mod http;
pub mod llm;
pub mod memory;
pub mod message;
mod metrics;
pub mod n8n;
pub mod plan;
pub mod policy;
pub mod redact;
pub mod services;
pub mod setup;
pub mod store;
pub mod team;
pub mod trial;
pub mod watch;
pub mod workflow;
