//! `flowright web`.

use super::serve::Daemon;
use crate::adapters::web::Web;
use crate::adapters::{connect, delivery};
use crate::agent::{Agent, Runtime};
use crate::config::{Settings, Token};
use crate::services::Services;
use crate::{app, sign_in};
use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  flowright web
  flowright web 8080")]
pub struct Args {
    /// The port to listen on [default: 3000]
    port: Option<u16>,
}

impl Args {
    pub fn run(self, config: Option<&Path>) -> anyhow::Result<ExitCode> {
        app::run(serve(Settings::load(config)?, self.port))?;
        Ok(ExitCode::SUCCESS)
    }
}

async fn serve(mut settings: Settings, port: Option<u16>) -> anyhow::Result<()> {
    let mut address = settings.web.listen;
    address.set_port(port.unwrap_or(address.port()));
    let mut daemon = Daemon::listen(address, "PORT or `web.listen`").await?;
    settings.listen = daemon.address()?;
    // The address of a `serve` beside us would not know this run's token.
    let own = settings.web.url.clone().filter(|_| !settings.web.enabled);
    let page = own.unwrap_or(settings.listen.into());
    let greeting = match &settings.web.token {
        Some(_) => format!("Open {} and sign in with the token from `web.token`.", page.join("")),
        None => {
            format!("Open {}", sign_in::link(&page, settings.web.token.insert(Token::random())))
        }
    };
    let services = app::start(settings).await?;
    let runtime = Runtime::new(Agent::new(services.clone()));
    mount(&mut daemon, &services, &runtime);
    daemon.route(connect::routes(services.clone()));
    daemon.route(delivery::routes(services.store.clone(), runtime.clone()));
    daemon.background(app::upkeep(services));
    println!("{greeting}");
    daemon.run(runtime.shutdown()).await
}

pub(super) fn mount(daemon: &mut Daemon, services: &Services, runtime: &Runtime) {
    let web = Web::new(services.clone(), runtime.clone(), daemon.work());
    daemon.route(web.routes());
    daemon.front_end("web", |reporter| web.run(reporter));
}
