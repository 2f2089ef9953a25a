//! One turn of a conversation: message, context, intent, outcome, reply.
//!
//! The `providers` load a context, `route` reads the message as an intent, one of the `actions`
//! turns that into an outcome, and `respond` words it. The [`Runtime`] orders the turns and carries
//! replies to the platforms.

mod access;
mod actions;
mod alerts;
mod buttons;
mod conversation;
mod failure;
mod find;
mod forget;
mod intent;
mod language;
mod outcome;
mod phrase;
mod preview;
mod providers;
mod question;
mod respond;
mod route;
mod runtime;
mod status;
mod team_news;
mod turn;
pub mod viewing;
mod zone;

pub use alerts::keep_watch;
pub use forget::forget;
pub use preview::changes_in_words;
pub use runtime::Runtime;
pub use team_news::{ask_for, release_all_waiting, release_waiting, tell_verdict};

use crate::message::{Channel, Message, Recipient};
use crate::services::Services;
use crate::store::{Lock, StoreError};
use crate::team::Actor;
use actions::team;
use chrono::{DateTime, Utc};
use conversation::Asked;
use failure::Failure;
use language::Language;
use outcome::Outcome;
use phrase::Phrase;
use providers::{Context, Statuses};
use respond::{Responder, Response};
use runtime::Outbox;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use turn::Turn;

pub struct Agent {
    services: Services,
    responder: Responder,
    statuses: Statuses,
    outbox: Outbox,
}

/// A message, and when it reached us.
#[derive(Debug, Serialize, Deserialize)]
struct Received {
    message: Message,
    at: DateTime<Utc>,
}

/// What the runtime lends to a turn.
struct Surroundings<'a> {
    lock: &'a Lock,
    channel: &'a dyn Channel,
    stop: CancellationToken,
    progress: &'a watch::Sender<Option<(Phrase, Language)>>,
}

impl Agent {
    pub fn new(services: Services) -> Self {
        let responder = Responder::new(services.clone());
        let outbox = Outbox::new(services.store.clone());
        Self { services, responder, statuses: Statuses::default(), outbox }
    }

    /// `None` if the message gets no reply.
    async fn answer(
        &self,
        received: &Received,
        around: &Surroundings<'_>,
    ) -> Result<Option<Response>, StoreError> {
        let (services, message) = (&self.services, &received.message);
        let Some(sender) = &message.sender else {
            let outcome = access::turn_away_anonymous(services, message).await?;
            return self.answer_unadmitted(message, outcome).await;
        };
        match Actor::admit(&services.settings, &services.store, message, sender).await? {
            Some(actor) => self.take_turn(received, actor, around).await,
            None => {
                let outcome = access::turn_away(services, message, sender).await?;
                self.answer_unadmitted(message, outcome).await
            }
        }
    }

    async fn take_turn(
        &self,
        received: &Received,
        actor: Actor,
        around: &Surroundings<'_>,
    ) -> Result<Option<Response>, StoreError> {
        let (message, user) = (&received.message, actor.user);
        let mut context = Context::load(self, received, user).await?;
        if let Some(response) = context.conversation.take_response_to(&message.id) {
            conversation::note_late_reply(&self.services.store, around.lock, user).await?;
            return Ok(Some(response));
        }
        let mut turn = Turn::new(self, message, actor, context, around);
        if let Some(sender) = message.sender.as_ref().filter(|_| message.chat.shared) {
            turn.context.profile.last_seen = Some((message.chat, sender.name.clone()));
        }
        turn.limit_spending().await?;
        let mut advice = None;
        let acted = async {
            match team::take_pasted(&mut turn).await? {
                team::Pasted::Settled(outcome) => return Ok(*outcome),
                team::Pasted::InRequest(words) => advice = Some(words),
                team::Pasted::Nothing => {}
            }
            let intent = route::route(&mut turn).await?;
            turn.spend_buttons(&intent);
            let at_stake = team::waiting::at_stake(&turn, &intent);
            let outcome = actions::perform(&mut turn, intent).await?;
            team::waiting::end_if_gone(&turn, at_stake).await?;
            Ok(outcome)
        };
        let mut outcome = match acted.await {
            Ok(outcome) => outcome,
            Err(failure) => turn.explain(&failure),
        };
        if outcome.lines.is_empty() {
            return Ok(None);
        }
        if let Some(advice) = advice {
            outcome = outcome.after(advice);
        }
        self.post_notices(&mut outcome).await?;
        let offer = buttons::offer(&self.services.store, user, &outcome, buttons::FOR_A_REPLY);
        let offer = offer.await?;
        let asked = Asked::by(&outcome, offer.as_deref());
        let language = turn.language();
        let budget = turn.model_works.then_some(&mut turn.budget);
        let response =
            self.responder.respond(outcome, offer.as_deref(), message, &language, budget);
        let response = response.await;
        turn.commit(asked, &response).await?;
        Ok(Some(response))
    }

    async fn answer_unadmitted(
        &self,
        message: &Message,
        mut outcome: Outcome,
    ) -> Result<Option<Response>, StoreError> {
        self.post_notices(&mut outcome).await?;
        if outcome.lines.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.say_without_model(message, outcome).await))
    }

    async fn say_without_model(&self, message: &Message, outcome: Outcome) -> Response {
        let language = Language::of_app(message.sender.as_ref());
        self.responder.respond(outcome, None, message, &language, None).await
    }

    /// A stranger can cause a notice, so wording one costs no model call.
    async fn post_notices(&self, outcome: &mut Outcome) -> Result<(), StoreError> {
        let store = &self.services.store;
        for (user, notice) in std::mem::take(&mut outcome.notices) {
            let offer = buttons::offer(store, user, &notice, buttons::FOR_A_NOTICE).await?;
            let language = providers::Profile::load(store, user).await?.language;
            let language = language.unwrap_or_else(Language::english);
            let reply = self.responder.word(notice, offer.as_deref(), &language, None).await;
            self.outbox.post(Recipient::User(user), &reply).await?;
        }
        Ok(())
    }
}
