//! `flowright context`.

use super::files;
use crate::catalog::Catalog;
use crate::compose::{self, Request};
use crate::redact::Secrets;
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright context add each new Typeform answer to a sheet")]
pub struct Args {
    /// The request, in plain language
    #[arg(required = true)]
    query: Vec<String>,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let catalog = Catalog::load(&crate::config::data_dir(config)?)?;
        let request = Request::new(Secrets::default().hide(&self.query.join(" ")));
        files::print(&mut std::io::stdout(), &compose::context(&catalog, &request))?;
        Ok(ExitCode::SUCCESS)
    }
}
