//! The commands with which an admin looks after a team.

mod backup;

use crate::config::Settings;
use crate::deploy::Approval;
use crate::escape::printable;
use crate::message::UserId;
use crate::services::Services;
use crate::store::WorkflowRecord;
use crate::team::Actor;
use crate::team::grants::{self, Grantee};
use crate::{agent, app};
use anyhow::Context;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Admin(Admin),
    /// Back the records up
    #[command(after_help = "Examples:\n  flowright export backup.jsonl")]
    Export {
        /// A file that does not exist yet, or `-` for standard output
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// Read a backup into an empty database
    #[command(
        after_help = "Examples:\n  DATABASE_URL=postgres://localhost/flowright flowright import backup.jsonl"
    )]
    Import {
        /// What `export` wrote, or `-` for standard input
        file: PathBuf,
    },
}

#[derive(clap::Subcommand)]
pub enum Admin {
    /// List the team's credentials, and who may use each
    #[command(after_help = "Examples:\n  flowright grants")]
    Grants,
    /// Let someone use a credential
    #[command(
        after_help = "Examples:\n  flowright grant stripeApi role:789\n  flowright grant gmailOAuth2 telegram:123 Xq3v9fKd2LmN8pRt"
    )]
    Grant {
        /// A credential type, such as slackApi
        service: String,
        /// A user such as telegram:123, a role such as role:789, or `members`
        #[arg(value_parser = grantee)]
        who: Grantee,
        /// A credential in n8n for this one user, in place of the team's
        id: Option<String>,
    },
    /// Take a credential back, and name the live workflows that use it
    #[command(after_help = "Examples:\n  flowright revoke stripeApi members --pause")]
    Revoke {
        /// A credential type, such as slackApi
        service: String,
        /// A user such as telegram:123, a role such as role:789, or `members`
        #[arg(value_parser = grantee)]
        who: Grantee,
        /// Turn those workflows off
        #[arg(long)]
        pause: bool,
    },
    /// List what is waiting for approval
    #[command(after_help = "Examples:\n  flowright approvals --json")]
    Approvals {
        /// Print a line of JSON for each, with its workflow
        #[arg(long)]
        json: bool,
    },
    /// Approve a revision that `approvals` lists
    #[command(after_help = "Examples:\n  flowright approve 5d41402abc4b2a76b9719d911017c592")]
    Approve { id: String },
    /// Refuse a revision that `approvals` lists
    #[command(after_help = "Examples:\n  flowright refuse 5d41402abc4b2a76b9719d911017c592")]
    Refuse { id: String },
    /// Give an owner to a workflow that was made in n8n
    #[command(after_help = "Examples:\n  flowright adopt Xq3v9fKd2LmN8pRt telegram:123")]
    Adopt {
        /// Its id, or its address in the editor
        workflow: String,
        /// Its owner, if not the command line
        owner: Option<UserId>,
    },
    /// Give a workflow to another user
    #[command(after_help = "Examples:\n  flowright handover Xq3v9fKd2LmN8pRt discord:456")]
    Handover {
        /// Its id
        workflow: String,
        to: UserId,
    },
    /// Shut a user out, delete their credentials, and take over their workflows, turned off
    #[command(after_help = "Examples:\n  flowright remove telegram:123")]
    Remove { user: UserId },
    /// Show who did what, the latest first
    #[command(after_help = "Examples:\n  flowright audit telegram:123 --limit 20")]
    Audit {
        /// A user or a workflow's id
        about: Option<String>,
        #[arg(long, default_value_t = 100)]
        limit: u32,
        /// Print a line of JSON for each entry
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        app::run(async {
            match self {
                Self::Admin(command) => command.run(&app::start(settings).await?).await,
                Self::Export { file } => backup::export(&settings, &file).await,
                Self::Import { file } => backup::import(&settings, &file).await,
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Admin {
    async fn run(self, services: &Services) -> anyhow::Result<()> {
        let store = &services.store;
        let admin = Actor::operator(&services.settings, store).await?;
        match self {
            Self::Grants => print_grants(services).await?,
            Self::Grant { service, who, id } => {
                services.deployer()?.grant(&admin, &service, who, id.as_deref()).await?;
                print_grants(services).await?;
                agent::release_all_waiting(services).await?;
            }
            Self::Revoke { service, who, pause } => {
                revoke(services, &admin, &service, who, pause).await?
            }
            Self::Approvals { json } => print_approvals(&store.open_approvals().await?, json),
            Self::Approve { id } => decide(services, &admin, &id, true).await?,
            Self::Refuse { id } => decide(services, &admin, &id, false).await?,
            Self::Adopt { workflow, owner } => {
                let owner = owner.unwrap_or(admin.user);
                let record = services.deployer()?.adopt(&admin, &workflow, owner).await?;
                println!("{} now belongs to {owner}.", named(&record));
            }
            Self::Handover { workflow, to } => {
                let record = services.deployer()?.hand_over(&admin, &workflow, to).await?;
                println!("{} now belongs to {to}.", named(&record));
            }
            Self::Remove { user } => {
                let taken = services.deployer()?.remove_user(&admin, user).await?;
                println!("{user} is removed.");
                taken
                    .iter()
                    .for_each(|record| println!("{} is off, and now yours.", named(record)));
            }
            Self::Audit { about, limit, json } => {
                for entry in store.audit_log(&about.unwrap_or_default(), limit).await? {
                    let line = if json { json!(entry).to_string() } else { entry.to_string() };
                    println!("{}", printable(&line));
                }
            }
        }
        Ok(())
    }
}

async fn revoke(
    services: &Services,
    admin: &Actor,
    service: &str,
    who: Grantee,
    pause: bool,
) -> anyhow::Result<()> {
    let deployer = services.deployer()?;
    let live = deployer.revoke(admin, service, who).await?;
    print_grants(services).await?;
    for record in &live {
        if pause {
            deployer.pause(admin, &record.id).await?;
        }
        let state = if pause { "is off now" } else { "is on, and still uses it" };
        println!("{} of {} {state}.", named(record), record.owner);
    }
    if !pause && !live.is_empty() {
        println!("Run this again with --pause to turn them off.");
    }
    Ok(())
}

async fn decide(
    services: &Services,
    admin: &Actor,
    id: &str,
    approves: bool,
) -> anyhow::Result<()> {
    let approval = Approval::decide(&services.store, admin, id, approves).await?;
    let approval =
        approval.context("no request with that id is open; `flowright approvals` lists them")?;
    let verdict = if approves { "approved" } else { "refused" };
    println!("This revision of {} is {verdict}.", printable(&approval.workflow.name));
    agent::tell_verdict(services, &approval, approves).await
}

async fn print_grants(services: &Services) -> anyhow::Result<()> {
    let all = grants::list(&services.settings, &services.store).await?;
    all.iter().for_each(|listing| println!("{listing}"));
    if all.is_empty() {
        eprintln!("The team has no credentials. They go under [workflows.credentials].");
    }
    Ok(())
}

fn print_approvals(open: &[Approval], json: bool) {
    for Approval { id, owner, workflow, reasons } in open {
        if json {
            println!(
                "{}",
                json!({ "id": id, "owner": owner.to_string(), "reasons": reasons, "workflow": workflow })
            );
        } else {
            println!("{id}  {}, from {owner}", printable(&workflow.name));
            reasons.iter().for_each(|reason| println!("  {}", printable(&reason.to_string())));
        }
    }
    if open.is_empty() {
        eprintln!("Nothing is waiting for approval.");
    }
}

fn named(record: &WorkflowRecord) -> String {
    format!("{} ({})", printable(&record.name), record.id)
}

fn grantee(text: &str) -> Result<Grantee, &'static str> {
    Grantee::parse(text, None)
        .ok_or("name a user such as telegram:123, a role such as role:789, or `members`")
}
