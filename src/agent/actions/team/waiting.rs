//! A draft that lacks a credential or an approval is kept for days, apart from the draft in hand.

use super::{Notices, TeamIntent, approvals, confirm, connect};
use crate::agent::actions::{Acted, stale};
use crate::agent::intent::Intent;
use crate::agent::outcome::{Asking, Outcome, Privacy};
use crate::agent::phrase::{bold, phrase};
use crate::agent::turn::Turn;
use crate::agent::{Failure, preview};
use crate::credentials::{Keyring, Missing, Reason};
use crate::deploy::DeployError;
use crate::draft::Draft;
use crate::message::ButtonStyle::{Plain, Primary};
use crate::message::{UserId, shortened};
use crate::services::Services;
use crate::store::teams::{Verdict, WAITING_DAYS};
use crate::store::{Store, StoreError};
use crate::team::Actor;
use serde::{Deserialize, Serialize};

/// One reply has room for a button for each.
const MOST_WAITING: usize = 10;

#[derive(Serialize, Deserialize)]
struct Waiting {
    draft: Draft,
    publish: bool,
    lack: Lack,
}

#[derive(Serialize, Deserialize)]
enum Lack {
    Credentials(Vec<Missing>),
    Approval(String),
}

/// Keeps the draft and says what it needs. `None` if that is nothing that waiting brings.
pub async fn begin(
    turn: &Turn<'_>,
    draft: &Draft,
    publish: bool,
    failure: &Failure,
) -> Result<Option<Outcome>, Failure> {
    let (store, name) = (&turn.services.store, bold(draft.title()));
    let (mut outcome, lack) = match failure {
        Failure::Deploy(DeployError::MissingCredentials(missing)) => {
            let mut outcome =
                Outcome::saying(phrase!("{name} needs an account connected first.", name = name));
            connect::tell_remedies(turn, &mut outcome, missing).await?;
            (outcome, Lack::Credentials(missing.clone()))
        }
        Failure::Deploy(DeployError::NeedsApproval(approval)) => {
            let asked = match turn.services.settings.access.admins.is_empty() {
                true => phrase!(
                    "{name} needs the approval of whoever runs me. Ask them to look at /approvals."
                ),
                false => phrase!("{name} needs an admin's approval, and I have asked for it."),
            };
            let mut outcome = Outcome::saying(asked.with("name", name));
            preview::problems(approval.reasons.iter()).into_iter().for_each(|it| outcome.point(it));
            outcome.notices = approvals::ask_admins(turn.services, approval).await?;
            (outcome, Lack::Approval(approval.id.clone()))
        }
        _ => return Ok(None),
    };
    outcome.gap();
    let others =
        all(store, turn.user).await?.into_iter().filter(|it| it.0.draft.revision != draft.revision);
    let waiting = Waiting { draft: draft.clone(), publish, lack };
    if others.count() < MOST_WAITING {
        store.keep_waiting(turn.user, &draft.revision, &waiting).await?;
        outcome.say(phrase!(
            "I keep the draft for {days} days, and tell you when it can go.",
            days = WAITING_DAYS
        ));
    } else {
        outcome.say(phrase!(
            "Too many of your drafts are /waiting, so this one lasts only 30 minutes."
        ));
    }
    outcome.privacy = Privacy::Details;
    Ok(Some(
        outcome.offering(Primary, phrase!("Try again"), waiting.deploy()).asking(Asking::Consent),
    ))
}

pub async fn find(turn: &Turn<'_>, revision: &str) -> Result<Option<Draft>, StoreError> {
    let mut drafts = all(&turn.services.store, turn.user).await?.into_iter().map(|it| it.0.draft);
    Ok(drafts.find(|draft| draft.revision == revision))
}

/// The revision in hand, if this intent may change or drop it. A new request does neither.
pub fn at_stake(turn: &Turn<'_>, intent: &Intent) -> Option<String> {
    let draft = turn.context.draft.as_ref()?;
    matches!(intent, Intent::Change { .. } | Intent::Cancel(_)).then(|| draft.revision.clone())
}

pub async fn end_if_gone(turn: &Turn<'_>, at_stake: Option<String>) -> Result<(), StoreError> {
    let in_hand = turn.context.draft.as_ref().map(|draft| &draft.revision);
    match at_stake.filter(|revision| in_hand != Some(revision)) {
        Some(revision) => end(turn, &revision).await,
        None => Ok(()),
    }
}

/// The revision was deployed, changed or dropped, so nobody need approve it any more.
pub async fn end(turn: &Turn<'_>, revision: &str) -> Result<(), StoreError> {
    let store = &turn.services.store;
    for (waiting, _) in
        all(store, turn.user).await?.iter().filter(|it| it.0.draft.revision == revision)
    {
        if let Lack::Approval(id) = &waiting.lack {
            store.withdraw_approval(id).await?;
        }
        store.drop_waiting(turn.user, revision).await?;
    }
    Ok(())
}

/// `None` if no draft waits.
pub async fn offer(turn: &Turn<'_>) -> Result<Option<Outcome>, StoreError> {
    let store = &turn.services.store;
    let all = all(store, turn.user).await?;
    let mut outcome = Outcome::saying(phrase!("These drafts are waiting:"));
    for (waiting, is_released) in &all {
        let state = match &waiting.lack {
            _ if *is_released => phrase!("it can go"),
            Lack::Credentials(missing) => {
                let services: Vec<_> = missing.iter().map(|it| it.service.as_str()).collect();
                phrase!("it needs {services}", services = services.join(", "))
            }
            Lack::Approval(id) => match store.verdict(id).await? {
                Some(Verdict::Refused(_)) => phrase!("an admin refused it"),
                _ => phrase!("it needs an admin's approval"),
            },
        };
        let (name, revision) = (waiting.draft.title(), waiting.draft.revision.clone());
        outcome.point(phrase!("{name}: {state}", name = bold(name), state = state));
        outcome = outcome.offering(
            Plain,
            shortened(name, 40),
            Intent::Team(TeamIntent::OpenWaiting { revision }),
        );
    }
    Ok((!all.is_empty()).then(|| outcome.asking(Asking::Pick).private()))
}

pub(super) async fn list(turn: &Turn<'_>) -> Acted {
    Ok(offer(turn)
        .await?
        .unwrap_or_else(|| Outcome::saying(phrase!("No draft of yours is waiting."))))
}

/// Makes it the draft in hand again. Another that is there is not lost unasked.
pub(super) async fn open(turn: &mut Turn<'_>, revision: &str, may_replace: bool) -> Acted {
    let Some(draft) = find(turn, revision).await? else { return Ok(stale()) };
    if let Some(other) = turn.context.draft.as_ref().filter(|_| !may_replace)
        && find(turn, &other.revision).await?.is_none()
    {
        let question = phrase!(
            "That replaces your draft {name}. Shall I?",
            name = bold(shortened(other.title(), 80))
        );
        let agreed = Intent::Team(TeamIntent::SwapForWaiting { revision: revision.to_owned() });
        return Ok(confirm(Outcome::default(), question, phrase!("Yes"), agreed));
    }
    turn.context.draft = Some(draft);
    Ok(preview::present(turn))
}

/// What the user's waiting drafts were last found to need.
pub(super) async fn lacking(turn: &Turn<'_>) -> Result<Vec<Missing>, StoreError> {
    let keyring = Keyring::new(&turn.services.settings, turn.services.catalog(), &turn.actor);
    let mut lacking: Vec<Missing> = Vec::new();
    for (waiting, is_released) in all(&turn.services.store, turn.user).await? {
        let (Lack::Credentials(missing), false) = (waiting.lack, is_released) else { continue };
        for missing in missing {
            let type_name = missing.by_form.as_ref().unwrap_or(&missing.type_name);
            let is_listed =
                |it: &Missing| (&it.type_name, &it.hosts) == (&missing.type_name, &missing.hosts);
            let only_n8n_knows = matches!(missing.reason, Reason::Deleted | Reason::WrongType(_));
            if (only_n8n_knows || keyring.find(type_name, &missing.hosts).is_err())
                && !lacking.iter().any(is_listed)
            {
                lacking.push(missing);
            }
        }
    }
    Ok(lacking)
}

/// Tells an owner, once, of each draft that now has what it waited for.
pub async fn release(services: &Services, owner: UserId) -> Result<Notices, Failure> {
    let (store, mut notices) = (&services.store, Notices::new());
    let Some(mut actor) = Actor::of(&services.settings, store, owner).await? else {
        return Ok(notices);
    };
    for (waiting, _) in all(store, owner).await?.iter().filter(|(_, is_released)| !is_released) {
        let news = match &waiting.lack {
            Lack::Approval(id)
                if matches!(store.verdict(id).await?, Some(Verdict::Approved(_))) =>
            {
                phrase!("An admin approved {name}, so it can go now.")
            }
            Lack::Credentials(missing)
                if waiting.is_connected(services, &mut actor, missing).await? =>
            {
                phrase!("{name} has its accounts, so it can go now.")
            }
            _ => continue,
        };
        if store.release_waiting(owner, &waiting.draft.revision).await? {
            let notice = Outcome::saying(news.with("name", bold(waiting.draft.title())));
            notices.push((owner, notice.offering(Primary, phrase!("Deploy"), waiting.deploy())));
        }
    }
    Ok(notices)
}

impl Waiting {
    fn deploy(&self) -> Intent {
        Intent::Deploy { revision: Some(self.draft.revision.clone()), publish: self.publish }
    }

    /// Only the steps that lacked something count: in an edit, the others have their own.
    async fn is_connected(
        &self,
        services: &Services,
        actor: &mut Actor,
        lacked: &[Missing],
    ) -> Result<bool, Failure> {
        let mut workflow = self.draft.workflow.clone().unwrap_or_default();
        workflow.nodes.retain(|node| lacked.iter().any(|it| it.nodes.contains(&node.name)));
        let keyring = Keyring::new(&services.settings, services.catalog(), actor);
        // Most looks find nothing new, and need not trouble n8n.
        if !services.has_credential_provider() && !keyring.bind(&mut workflow.clone()).is_empty() {
            return Ok(false);
        }
        Ok(services.deployer()?.credentials().bind(actor, &mut workflow).await?.is_empty())
    }
}

async fn all(store: &Store, owner: UserId) -> Result<Vec<(Waiting, bool)>, StoreError> {
    store.waiting_drafts(owner).await
}
