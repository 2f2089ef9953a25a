//! The command line.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod auto;
mod catalog;
mod chat;
mod check;
mod completions;
mod context;
mod deploy;
mod doctor;
mod eval;
mod files;
mod forget;
mod init;
#[cfg(feature = "mcp")]
mod mcp;
mod patterns;
mod search;
mod serve;
mod stats;
mod team;
mod trial;
#[cfg(feature = "web")]
mod web;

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
    /// Run a copy of a workflow file with its effects stood in
    Try(trial::Args),
    /// List or search the patterns that serve as examples
    Patterns(patterns::Args),
    /// Count what is stored
    Stats(stats::Args),
    /// Measure how many goals become workflows that work
    Eval(eval::Args),
    /// Serve the Model Context Protocol
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    /// Serve the web page
    #[cfg(feature = "web")]
    Web(web::Args),
    /// Ask for the settings, test them and write the file
    Init(init::Args),
    /// Check the set-up, and say how to mend it
    Doctor(doctor::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Erase all of one user's data, here and in n8n
    Forget(forget::Args),
    #[command(flatten)]
    Team(team::Command),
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
            Command::Try(args) => args.run(config),
            Command::Patterns(args) => args.run(config),
            Command::Stats(args) => args.run(config),
            Command::Eval(args) => args.run(config),
            #[cfg(feature = "mcp")]
            Command::Mcp(args) => args.run(config),
            #[cfg(feature = "web")]
            Command::Web(args) => args.run(config),
            Command::Init(args) => args.run(config),
            Command::Doctor(args) => args.run(config),
            Command::Completions(args) => args.run(config),
            Command::Forget(args) => args.run(config),
            Command::Team(command) => command.run(config),
        }
    }
}
