//! What an action works with. Nothing that it changes here is stored before the turn ends.

use super::conversation::{self, Asked};
use super::intent::Intent;
use super::language::Language;
use super::outcome::Outcome;
use super::phrase::Phrase;
use super::providers::{Context, Profile, Statuses, draft_key};
use super::respond::Response;
use super::{Agent, Failure, Surroundings, buttons, failure};
use crate::deploy::DeployError;
use crate::llm::{Budget, Role};
use crate::message::{Channel, Content, Message, Platform, UserId};
use crate::services::Services;
use crate::store::{Change, StoreError};
use crate::team::{Actor, Standing, spending};
use crate::{draft, metrics};
use chrono::Utc;
use chrono_tz::Tz;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

pub struct Turn<'a> {
    pub services: &'a Services,
    pub statuses: &'a Statuses,
    pub message: &'a Message,
    pub user: UserId,
    pub standing: Standing,
    pub actor: Actor,
    pub context: Context,
    pub budget: Budget,
    pub stop: CancellationToken,
    /// False once the model has failed, so that wording the error does not wait for it again.
    pub model_works: bool,
    around: &'a Surroundings<'a>,
    stored_revision: Option<String>,
    stored_profile: Profile,
    spent_offer: Option<String>,
}

/// Only waiting for the model may be cut short: it has no effects to undo.
pub async fn unless_stopped<T>(
    stop: &CancellationToken,
    work: impl Future<Output = T>,
) -> Result<T, Failure> {
    stop.run_until_cancelled(work).await.ok_or(Failure::Stopped)
}

impl<'a> Turn<'a> {
    pub(super) fn new(
        agent: &'a Agent,
        message: &'a Message,
        actor: Actor,
        context: Context,
        around: &'a Surroundings<'a>,
    ) -> Self {
        let services = &agent.services;
        Self {
            services,
            statuses: &agent.statuses,
            message,
            user: actor.user,
            standing: actor.standing,
            actor,
            budget: services.model().map_or(Budget::new(Duration::ZERO), |model| model.budget()),
            stop: around.stop.clone(),
            model_works: true,
            around,
            stored_revision: context.draft.as_ref().map(|draft| draft.revision.clone()),
            stored_profile: context.profile.clone(),
            spent_offer: None,
            context,
        }
    }

    /// Holds the turn to what is left of the user's quota.
    pub(super) async fn limit_spending(&mut self) -> Result<(), StoreError> {
        let Services { settings, store, .. } = self.services;
        spending::limit(settings, store, &self.actor, &mut self.budget).await
    }

    pub fn channel(&self) -> &'a dyn Channel {
        self.around.channel
    }

    /// Call it before changing anything on n8n.
    pub async fn hold_lock(&self) -> Result<(), StoreError> {
        self.around.lock.check().await
    }

    /// Shows what is being done, if it takes a while.
    pub fn progress(&self) -> impl Fn(Phrase) + Sync + use<'a> {
        let (progress, language) = (self.around.progress, self.language());
        move |phrase| drop(progress.send_replace(Some((phrase, language.clone()))))
    }

    pub fn language(&self) -> Language {
        let known = self.context.profile.language.clone();
        known.unwrap_or_else(|| Language::of_app(self.message.sender.as_ref()))
    }

    pub fn learn_language(&mut self, language: Option<Language>) {
        if language.is_some() && !self.context.profile.language_is_chosen {
            self.context.profile.language = language;
        }
    }

    /// Someone at a terminal is where the machine is.
    pub fn timezone(&self) -> Option<Tz> {
        let of_machine = || {
            let is_local = self.user.platform == Platform::Terminal;
            is_local.then(|| iana_time_zone::get_timezone().ok()?.parse().ok())?
        };
        self.context.profile.timezone.or(self.services.settings.timezone).or_else(of_machine)
    }

    /// A terminal is gone by the time a workflow runs.
    pub fn has_chat_to_post_in(&self) -> bool {
        self.message.chat.platform != Platform::Terminal
    }

    /// Whether what the model made of the message may be acted on without asking back.
    pub async fn trusts_routing(&self) -> bool {
        match self.services.model() {
            Ok(model) => !model.role_is_small(Role::Small).await,
            Err(_) => false,
        }
    }

    /// Retires the buttons that this message settles, be it a press or a typed answer.
    pub(super) fn spend_buttons(&mut self, intent: &Intent) {
        if intent.is_final() {
            self.spent_offer = match &self.message.content {
                Content::Button { id, .. } => buttons::offer_of(id).map(str::to_owned),
                _ => self.context.conversation.asked.as_ref().and_then(Asked::final_offer),
            };
        }
    }

    pub(super) fn explain(&mut self, failure: &Failure) -> Outcome {
        self.spent_offer = None;
        self.model_works &= !failure.is_about_the_model();
        let mut outcome = failure.outcome();
        if matches!(failure, Failure::Stopped) {
            self.context.conversation.stopped_at = Some(Utc::now());
        } else {
            tracing::info!(%failure, "a turn failed");
        }
        match failure {
            Failure::Model(_) => metrics::turn_failed("model"),
            Failure::N8n(_) | Failure::Deploy(DeployError::N8n(_)) => metrics::turn_failed("n8n"),
            Failure::Store(_) => metrics::turn_failed("store"),
            _ => {}
        }
        if self.context.draft.is_some() {
            outcome.say(Phrase::new(failure::DRAFT_KEPT));
        }
        outcome
    }

    /// The draft changes together with the conversation, which keeps a turn from being taken twice.
    pub(super) async fn commit(
        mut self,
        asked: Option<Asked>,
        response: &Response,
    ) -> Result<(), StoreError> {
        let store = &self.services.store;
        spending::record(store, self.user, self.budget.usage).await?;
        let Context { draft, conversation, profile, .. } = &mut self.context;
        if *profile != self.stored_profile {
            store.save_profile(self.user, profile).await?;
        }
        conversation.end_turn(&self.message.id, asked, response);
        let mut changes =
            vec![store.change(&conversation::key(self.user), conversation, draft::LIFETIME)?];
        if draft.as_ref().map(|it| &it.revision) != self.stored_revision.as_ref() {
            changes.push(match draft {
                Some(draft) => store.change(&draft_key(self.user), draft, draft::LIFETIME)?,
                None => Change::delete(&draft_key(self.user)),
            });
        }
        changes.extend(self.spent_offer.map(|it| Change::delete(&buttons::key(self.user, &it))));
        self.around.lock.write(&changes).await
    }
}
