//! `flowright catalog`.

mod instance;
mod npm;

use super::files;
use crate::catalog::Catalog;
use crate::catalog::import::{Import, Prose};
use anyhow::Context;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Use the nodes of your own n8n in place of the built-in list
    #[command(after_help = "Examples:
  flowright catalog sync --npm 2.41.1
  N8N_PASSWORD=… flowright catalog sync --instance https://n8n.example.com --email me@example.com
  flowright catalog sync --file nodes.json")]
    Sync(Box<Sync>),
    /// Say which catalog is in use
    Status,
    /// Go back to the built-in catalog
    Reset,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
struct Sync {
    /// From the npm packages of this version of n8n, or `latest`
    #[arg(long, value_name = "VERSION", group = "source")]
    npm: Option<String>,
    /// From a running n8n, community nodes included; the password is read from N8N_PASSWORD
    #[arg(long, value_name = "URL", group = "source", requires = "email")]
    instance: Option<url::Url>,
    /// From a nodes.json, or what `n8n export:nodes` writes; a credentials.json beside it is read too
    #[arg(long, value_name = "FILE", group = "source")]
    file: Option<PathBuf>,
    /// Whom to sign in to the instance as, since an API key cannot list nodes
    #[arg(long, requires = "instance")]
    email: Option<String>,
    /// The current two-factor code, if the account needs one
    #[arg(long, value_name = "CODE", requires = "instance")]
    mfa_code: Option<String>,
    /// Write only the facts, without n8n's descriptions and samples, to this file and use nothing
    #[arg(long, value_name = "FILE")]
    facts_to: Option<PathBuf>,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let data_dir = crate::config::data_dir(config)?;
        let synced = Catalog::synced_path(&data_dir);
        let (catalog, path) = match self.command {
            Command::Sync(sync) => {
                let path = sync.facts_to.clone().unwrap_or(synced);
                (sync.run(&path).context("the catalog was left as it was")?, path)
            }
            Command::Status => (Catalog::load(&data_dir)?, synced),
            Command::Reset => {
                if synced.exists() {
                    std::fs::remove_file(&synced)
                        .with_context(|| format!("cannot remove {}", synced.display()))?;
                }
                (Catalog::builtin().clone(), synced)
            }
        };
        let place = if path.exists() { path.display().to_string() } else { "built in".to_owned() };
        println!("Catalog: {place}\n{}", contents(&catalog));
        Ok(ExitCode::SUCCESS)
    }
}

impl Sync {
    fn run(self, path: &Path) -> anyhow::Result<Catalog> {
        let mut import = Import::default();
        let version = if let Some(wanted) = &self.npm {
            Some(npm::fetch(wanted, &mut import)?)
        } else if let Some((url, email)) = self.instance.as_ref().zip(self.email.as_deref()) {
            instance::fetch(url, email, self.mfa_code.as_deref(), &mut import)?
        } else {
            self.file.iter().try_for_each(|file| read_files(file, &mut import))?;
            None
        };
        let prose = if self.facts_to.is_some() { Prose::Omitted } else { Prose::Kept };
        let facts = import.finish(version.as_deref(), prose)?;
        replace(path, &facts).with_context(|| format!("cannot write {}", path.display()))?;
        Catalog::from_facts(facts).context("the new catalog cannot be read back")
    }
}

fn read_files(nodes: &Path, import: &mut Import) -> anyhow::Result<()> {
    import
        .add_nodes(&files::read_unmarked(nodes)?)
        .with_context(|| format!("cannot use {}", nodes.display()))?;
    let credentials = nodes.with_file_name("credentials.json");
    if credentials.exists() {
        (import.add_credentials(&files::read_unmarked(&credentials)?))
            .with_context(|| format!("cannot use {}", credentials.display()))?;
    }
    Ok(())
}

fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
    files::replace(&path, text)
}

fn contents(catalog: &Catalog) -> String {
    let (plain, tools): (Vec<_>, Vec<_>) =
        catalog.nodes().partition(|node| node.name() == node.plain_name());
    format!(
        "n8n {}: {} nodes with {} operations, {} tool variants, {} credential types",
        catalog.n8n_version().unwrap_or("of unknown version"),
        plain.len(),
        plain.iter().map(|node| node.operations().len()).sum::<usize>(),
        tools.len(),
        catalog.credential_names().count(),
    )
}
