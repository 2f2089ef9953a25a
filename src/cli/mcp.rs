//! `flowright mcp`.

use super::serve::Daemon;
use crate::adapters::{connect, mcp};
use crate::app;
use crate::config::{BaseUrl, Settings, Token};
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright mcp
  flowright mcp --http 3001")]
pub struct Args {
    /// Serve over HTTP, with a token, in place of standard input and output
    #[arg(long, value_name = "PORT")]
    http: Option<Option<u16>>,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        let settings = Settings::load(config)?;
        match self.http {
            Some(port) => app::run_logging("info", over_http(settings, port))?,
            None => app::run(async {
                let services = app::start(settings).await?;
                tokio::spawn(app::upkeep(services.clone()));
                mcp::serve_stdio(services).await
            })?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn over_http(mut settings: Settings, port: Option<u16>) -> anyhow::Result<()> {
    let mut address = settings.mcp.listen;
    address.set_port(port.unwrap_or(address.port()));
    let mut daemon = Daemon::listen(address, "--http PORT or `mcp.listen`").await?;
    settings.listen = daemon.address()?;
    let made = settings.mcp.callers().next().is_none().then(Token::random);
    settings.mcp.token = settings.mcp.token.or(made.clone());
    let services = app::start(settings).await?;
    daemon.route(mcp::routes(services.clone(), daemon.work()));
    daemon.front_end("mcp", |mut reporter| {
        reporter.up();
        std::future::pending::<Result<(), !>>()
    });
    daemon.route(connect::routes(services.clone()));
    daemon.background(app::upkeep(services.clone()));
    println!("MCP is at {}", BaseUrl::from(services.settings.listen).join(mcp::PATH));
    if let Some(token) = made {
        println!("Until this stops, its token is {}", token.secret().expose());
    }
    daemon.run(async {}).await
}
