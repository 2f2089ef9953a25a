#![doc = include_str!("../docs/library.md")]

pub mod app;
pub mod autonomous;
pub mod catalog;
pub mod compose;
pub mod config;
pub mod credentials;
pub mod deploy;
pub mod diagnostic;
pub mod eval;
pub mod llm;
pub mod memory;
pub mod message;
pub mod n8n;
pub mod plan;
pub mod policy;
pub mod redact;
pub mod services;
pub mod trial;
pub mod workflow;

// Public for the program and its tests, and no part of the API.
#[doc(hidden)]
pub mod adapters;
#[doc(hidden)]
pub mod agent;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod http;
#[doc(hidden)]
pub mod sign_in;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod team;
#[doc(hidden)]
pub mod watch;

mod draft;
mod escape;
mod metrics;
mod setup;

#[doc(inline)]
pub use {
    adapters::dialogue::Dialogue,
    app::start,
    autonomous::{Finish, achieve},
    catalog::Catalog,
    config::Settings,
    credentials::CredentialProvider,
    diagnostic::Diagnostic,
    llm::{Model, Provider as ModelProvider},
    memory::Memory,
    message::UserId,
    n8n::N8n,
    plan::Plan,
    redact::{Secrets, scrub},
    services::Services,
    store::StoreError,
    workflow::{Workflow, check::check, compile::compile, read::workflow as read_workflow},
};
