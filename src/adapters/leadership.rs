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
    role: watch::Sender<Role>,
    withdrawn: CancellationToken,
    campaign: Option<JoinHandle<()>>,
}

#[derive(Clone)]
pub struct Leadership(watch::Sender<Role>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Follower,
    Leader,
    /// It led until its lease ran out, and cannot reach the store to learn who leads now. If the store
    /// is down nobody does, so it stays connected: to tell users, and to keep what Discord would
    /// not send again.
    Caretaker,
}

impl Election {
    /// A process that shares no server has no replicas. It leads at once, and need not wait after a
    /// crash for its own lease to run out.
    pub fn start(services: &Services) -> Self {
        let settings = &services.settings;
        let is_alone = settings.database_url.is_none() && settings.redis_url.is_none();
        metrics::leads(is_alone);
        let role = watch::Sender::new(if is_alone { Role::Leader } else { Role::Follower });
        let withdrawn = CancellationToken::new();
        let campaign =
            campaign(services.store.clone(), Leadership(role.clone()), withdrawn.clone());
        Self { role, withdrawn, campaign: (!is_alone).then(|| tokio::spawn(campaign)) }
    }

    pub fn leadership(&self) -> Leadership {
        Leadership(self.role.clone())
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

    /// Call it when a platform shows that another process receives too. One that has lost its lease
    /// then makes way.
    pub fn note_rival(&self) {
        self.change(|role| if role == Role::Caretaker { Role::Follower } else { role });
    }

    fn change(&self, next: impl FnOnce(Role) -> Role) {
        self.0.send_if_modified(|role| {
            let before = std::mem::replace(role, next(*role));
            if before != *role {
                metrics::leads(*role == Role::Leader);
                tracing::info!("this replica {}", role.news());
            }
            before != *role
        });
    }

    async fn until(&self, leads: bool) {
        // Waiting fails only without a sender, and we hold one.
        drop(self.0.subscribe().wait_for(|&role| (role != Role::Follower) == leads).await);
    }
}

impl Role {
    fn news(self) -> &'static str {
        match self {
            Self::Follower => "no longer leads",
            Self::Leader => "leads",
            Self::Caretaker => "has lost its lease, and stays connected until another takes over",
        }
    }
}

async fn campaign(store: Store, leadership: Leadership, withdrawn: CancellationToken) {
    while let Some(attempt) = withdrawn.run_until_cancelled(store.try_lock(LEASE_NAME)).await {
        match attempt {
            Ok(Some(lease)) => {
                leadership.change(|_| Role::Leader);
                if withdrawn.run_until_cancelled(lease.lost()).await.is_none() {
                    return lease.release().await;
                }
                leadership.change(|_| Role::Caretaker);
                continue;
            }
            Ok(None) => leadership.change(|_| Role::Follower),
            Err(error) => tracing::debug!(%error, "the lease is out of reach"),
        }
        withdrawn.run_until_cancelled(tokio::time::sleep(TRY_EVERY)).await;
    }
}
