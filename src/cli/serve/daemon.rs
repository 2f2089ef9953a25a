//! Runs routes, front ends and background work together, until a signal or the last front end's
//! failure.

use crate::adapters::health::{Health, Reporter};
use crate::store::Store;
use anyhow::Context;
use axum::Router;
use futures::FutureExt;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// How long requests that are under way may take once the daemon stops.
const REQUEST_GRACE: Duration = Duration::from_secs(5);

pub struct Daemon {
    listener: TcpListener,
    signals: Signals,
    routes: Router,
    health: Health,
    front_ends: JoinSet<()>,
    background: JoinSet<()>,
    work: TaskTracker,
}

struct Signals([Signal; 2]);

impl Daemon {
    /// `named_by` is the setting or argument that chooses the address.
    pub async fn listen(address: SocketAddr, named_by: &str) -> anyhow::Result<Self> {
        let signals = Signals([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]);
        let listener = TcpListener::bind(address).await.with_context(|| {
            format!("cannot listen on {address} ({named_by} names the address)")
        })?;
        let health = Health::default();
        let routes = health.routes();
        Ok(Self {
            listener,
            signals,
            routes,
            health,
            front_ends: JoinSet::new(),
            background: JoinSet::new(),
            work: TaskTracker::new(),
        })
    }

    /// The address with its port, which the system chooses when the setting says 0.
    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Adds readiness and metrics.
    pub fn monitor(&mut self, store: &Store) {
        self.route(self.health.routes_over(store));
    }

    pub fn route(&mut self, routes: Router) {
        self.routes = std::mem::take(&mut self.routes).merge(routes);
    }

    /// Starts something that takes users' messages. If it fails, that is reported and the rest goes
    /// on. It is dropped at shutdown.
    #[cfg_attr(not(any(feature = "discord", feature = "telegram")), allow(dead_code))]
    pub fn front_end<F, E>(&mut self, name: &'static str, run: impl FnOnce(Reporter) -> F)
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: std::error::Error,
    {
        let reporter = self.health.reporter(name);
        let running = AssertUnwindSafe(run(reporter.clone())).catch_unwind();
        self.front_ends.spawn(async move {
            match running.await {
                Ok(Ok(())) => reporter.failed("its connection ended"),
                Ok(Err(error)) => reporter.failed(error),
                Err(_) => reporter.failed("it ran into a bug"),
            }
        });
    }

    /// Starts work that is safe to drop at shutdown.
    pub fn background(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        self.background.spawn(work);
    }

    /// For work that must end by itself, such as a deploy. It is waited for at shutdown.
    #[cfg(any(feature = "mcp", feature = "web"))]
    pub fn work(&self) -> TaskTracker {
        self.work.clone()
    }

    /// On the way out it stops taking work and then waits for `drain`, or for a second signal.
    pub async fn run(mut self, drain: impl Future<Output = ()>) -> anyhow::Result<()> {
        tracing::info!("listening on http://{}", self.address()?);
        let stop = CancellationToken::new();
        let server = axum::serve(self.listener, self.routes)
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        let server = tokio::spawn(server.into_future());

        let signalled = tokio::select! {
            () = self.signals.next() => true,
            () = async { while self.front_ends.join_next().await.is_some() {} } => false,
        };
        tracing::info!("stopping once the work in hand is done");
        stop.cancel();
        self.front_ends.shutdown().await;
        self.background.shutdown().await;
        self.work.close();
        let drain = async { tokio::join!(drain, self.work.wait()) };
        tokio::select! {
            _ = async { tokio::join!(tokio::time::timeout(REQUEST_GRACE, server), drain) } => {}
            () = self.signals.next() => tracing::warn!("stopping now; the next start finishes the rest"),
        }
        anyhow::ensure!(signalled, "no platform is left running; the log above says why");
        Ok(())
    }
}

impl Signals {
    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
