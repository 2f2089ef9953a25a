//! The command line.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod auto;
mod catalog;
mod chat;
mod check;
mod context;
mod deploy;
mod search;
mod serve;

use clap::{Parser, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;

/// Turns plain language into n8n workflows that work.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    /// The settings file
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the bot on every configured platform
    Serve(serve::Args),
    /// Talk to Flowright in this terminal, or from piped lines
    Chat(chat::Args),
    /// Build and deploy a workflow for each goal, with nobody to ask
    Auto(auto::Args),
    /// Find the mistakes in workflow files
    Check(check::Args),
    /// Check a workflow file, bind its credentials and put it on n8n
    Deploy(deploy::Args),
    /// Find the nodes for a job
    Search(search::Args),
    /// Show what a model would be told about a request
    Context(context::Args),
    /// Manage the catalog of nodes
    Catalog(catalog::Args),
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let config = self.config.as_deref();
        match self.command {
            Command::Serve(args) => args.run(config),
            Command::Chat(args) => args.run(config),
            Command::Auto(args) => args.run(config),
            Command::Check(args) => args.run(config),
            Command::Deploy(args) => args.run(config),
            Command::Search(args) => args.run(config),
            Command::Context(args) => args.run(config),
            Command::Catalog(args) => args.run(config),
        }
    }
}
