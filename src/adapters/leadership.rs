//! Of several replicas, one leads: it holds the connections that a platform allows only once, and
//! does the rounds that must not be doubled. Any of them takes turns.

use crate::metrics;
use crate::services::Services;
use crate::store::Store;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

const LEASE_NAME: &str = "leader";
const TRY_EVERY: Duration = Duration::from_secs(2);

/// This process's bid for the lead.
pub struct Election {
    leads: watch::Sender<bool>,
    withdrawn: CancellationToken,
    campaign: Option<JoinHandle<()>>,
}

#[derive(Clone)]
pub struct Leadership(watch::Receiver<bool>);

impl Election {
    /// A process that shares no server has no replicas. It leads at once, and need not wait after a
    /// crash for its own lease to run out.
    pub fn start(services: &Services) -> Self {
        let settings = &services.settings;
        let is_alone = settings.database_url.is_none() && settings.redis_url.is_none();
        metrics::leads(is_alone);
        let (leads, withdrawn) = (watch::Sender::new(is_alone), CancellationToken::new());
        let campaign = campaign(services.store.clone(), leads.clone(), withdrawn.clone());
        Self { leads, withdrawn, campaign: (!is_alone).then(|| tokio::spawn(campaign)) }
    }

    pub fn leadership(&self) -> Leadership {
        Leadership(self.leads.subscribe())
    }

    /// Hands the lease back, so that another replica need not wait for it to run out.
    pub async fn withdraw(self) {
        self.withdrawn.cancel();
        if let Some(campaign) = self.campaign {
            drop(campaign.await);
        }
    }
}

impl Leadership {
    /// Waits for the lead, and then does the work. `None` if the lead is lost before it ends.
    pub async fn term<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.until(true).await;
        tokio::select! {
            output = work => Some(output),
            () = self.until(false) => None,
        }
    }

    /// Starts the work afresh in each term.
    pub async fn duty<F: Future<Output = ()>>(self, work: impl Fn() -> F) {
        while self.term(work()).await.is_none() {}
    }

    async fn until(&self, wanted: bool) {
        let is_over = self.0.clone().wait_for(|&leads| leads == wanted).await.is_err();
        if is_over {
            std::future::pending().await
        }
    }
}

async fn campaign(store: Store, leads: watch::Sender<bool>, withdrawn: CancellationToken) {
    let announce = |won: bool| {
        metrics::leads(won);
        if leads.send_replace(won) != won {
            tracing::info!("this replica {}", if won { "leads" } else { "no longer leads" });
        }
    };
    while let Some(attempt) = withdrawn.run_until_cancelled(store.try_lock(LEASE_NAME)).await {
        match attempt {
            Ok(Some(lease)) => {
                announce(true);
                if withdrawn.run_until_cancelled(lease.lost()).await.is_none() {
                    return lease.release().await;
                }
                continue;
            }
            Ok(None) => announce(false),
            // While the store is away nobody can write, or take over. A leader stays connected, to
            // tell users so and to keep what Discord would not send again.
            Err(error) => tracing::debug!(%error, "the lease is out of reach"),
        }
        withdrawn.run_until_cancelled(tokio::time::sleep(TRY_EVERY)).await;
    }
}
