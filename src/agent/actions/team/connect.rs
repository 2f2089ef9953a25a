//! A user's own credentials: connecting, listing and disconnecting them.

use super::{AdminIntent, Notices, TeamIntent, confirm, to_admins, usage, waiting};
use crate::agent::Failure;
use crate::agent::actions::Acted;
use crate::agent::intent::Intent;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, bold, code, phrase};
use crate::agent::turn::Turn;
use crate::credentials::{
    LINK_MINUTES, Missing, Reason, is_called, service_name, type_for_service, type_named,
};
use crate::message::ButtonStyle::Primary;
use crate::message::{Platform, UserId};
use crate::services::Services;
use crate::store::teams::Origin;
use indexmap::IndexSet;
use std::time::Duration;

const ADMINS_LEFT_ALONE_FOR: Duration = Duration::from_hours(24);

pub async fn connect(turn: &mut Turn<'_>, service: &str) -> Acted {
    let catalog = turn.services.catalog();
    let is_meant = |it: &Missing| {
        let mut names = it.by_form.iter().chain([&it.type_name]);
        service.is_empty() || names.any(|name| is_called(service, name, catalog))
    };
    let mut missing = waiting::lacking(turn).await?;
    missing.retain(is_meant);
    if missing.is_empty() && service.is_empty() {
        return Ok(usage("/connect Slack"));
    } else if missing.is_empty() {
        let type_name = match type_for_service(service, catalog) {
            Ok(type_name) => type_name,
            Err(near) => {
                return Ok(Outcome::saying(phrase!(
                    "I know no such service. Did you mean {service}? Then say {command}.",
                    service = service_name(catalog, near),
                    command = code(format!("/connect {near}")),
                )));
            }
        };
        let credentials = turn.services.deployer()?.credentials();
        match credentials.ways_to_connect(&mut turn.actor, type_name).await? {
            Some(ways) => missing.push(ways),
            None => {
                let service = service_name(catalog, type_name);
                return Ok(Outcome::saying(phrase!("{service} is connected.", service = service)));
            }
        }
    }
    let mut outcome = Outcome::saying(phrase!("Here is how to connect it."));
    tell_remedies(turn, &mut outcome, &missing).await?;
    Ok(outcome.private())
}

/// Lists each service with its link, or says who was asked.
pub(super) async fn tell_remedies(
    turn: &Turn<'_>,
    outcome: &mut Outcome,
    all: &[Missing],
) -> Result<(), Failure> {
    let (services, mut has_form) = (turn.services, false);
    for missing in all {
        let link = |url| Fact::Link(phrase!("Connect"), url);
        let (mut service, mut steps) = (missing.service.as_str(), Vec::new());
        let remedy = if let Reason::NeedsAuth(url) = &missing.reason {
            link(url.clone())
        } else if let Some(url) =
            services.deployer()?.credentials().link(turn.user, missing).await?
        {
            has_form = true;
            service =
                missing.by_form.as_ref().map_or(service, |it| service_name(services.catalog(), it));
            link(url)
        } else if matches!(missing.reason, Reason::ProviderFailed(_)) {
            phrase!("try again shortly").into()
        } else if turn.actor.is_admin() {
            steps = sign_in_steps(turn.user, missing);
            phrase!("it takes a sign-in, which is done in n8n").into()
        } else if services.settings.access.admins.is_empty() {
            phrase!("it takes a sign-in, so ask whoever runs me").into()
        } else {
            outcome.notices.extend(ask_admins_to_connect(services, turn.user, missing).await?);
            phrase!("it takes an admin, and I have asked them").into()
        };
        outcome.point(phrase!("{service}: {remedy}", service = bold(service), remedy = remedy));
        steps.into_iter().chain(why(&missing.reason)).for_each(|line| outcome.indented(line));
    }
    if has_form {
        outcome.say(phrase!(
            "A link to my form works once, for {minutes} minutes; /connect gives a new one. Do not \
             paste keys in the chat.",
            minutes = LINK_MINUTES,
        ));
        if services.settings.public_url.is_none()
            && turn.message.chat.platform != Platform::Terminal
        {
            outcome.say(phrase!(
                "It opens only on the machine where I run, until an admin sets {setting}.",
                setting = code("public_url"),
            ));
        }
    }
    Ok(())
}

/// For a credential that neither a form nor the provider can give.
pub async fn ask_admins_to_connect(
    services: &Services,
    user: UserId,
    missing: &Missing,
) -> Result<Notices, Failure> {
    let asked = format!("asked_to_connect:{user}:{}", missing.type_name);
    if !services.store.first_sight(&asked, ADMINS_LEFT_ALONE_FOR).await? {
        return Ok(Notices::new());
    }
    Ok(to_admins(services, || {
        let mut notice = Outcome::saying(phrase!(
            "{user} needs a credential for {service}, which takes a sign-in.",
            user = code(user.to_string()),
            service = bold(&missing.service),
        ));
        sign_in_steps(user, missing).into_iter().for_each(|step| notice.say(step));
        if missing.reason != Reason::NotGranted {
            return notice;
        }
        let grant = AdminIntent::Grant { words: format!("{} {user}", missing.type_name) };
        notice.ending(phrase!("Or let them use the team's.")).offering(
            Primary,
            phrase!("Grant the team's"),
            grant.into(),
        )
    }))
}

pub fn list(turn: &Turn<'_>) -> Outcome {
    let catalog = turn.services.catalog();
    let own = turn.actor.credentials.iter().map(|it| {
        let whence = match it.origin {
            Origin::User if it.hosts.is_empty() => phrase!("yours"),
            Origin::User => phrase!("yours, for {hosts}", hosts = it.hosts.join(", ")),
            Origin::Provider => phrase!("yours, by sign-in"),
            Origin::Admin => phrase!("from an admin"),
        };
        (it.type_name.as_str(), whence)
    });
    let shared = turn.services.settings.workflows.credentials.keys();
    let shared =
        shared.filter_map(|key| type_named(key, catalog)).filter(|it| turn.actor.is_granted(it));
    let all: Vec<_> =
        own.chain(shared.map(|type_name| (type_name, phrase!("the team's")))).collect();
    let mut outcome = Outcome::saying(match all.is_empty() {
        true => phrase!("You have no accounts connected. Name a service after /connect."),
        false => {
            phrase!("Your workflows can use these accounts. /disconnect removes one of yours.")
        }
    });
    for (type_name, whence) in all {
        let service = bold(service_name(catalog, type_name));
        outcome.point(phrase!("{service}: {whence}", service = service, whence = whence));
    }
    outcome.private()
}

/// `service` may also be a host, for the keys that are for one.
pub async fn disconnect(turn: &mut Turn<'_>, service: String, is_agreed: bool) -> Acted {
    let catalog = turn.services.catalog();
    let mut own = turn.actor.credentials.clone();
    own.retain(|it| is_called(&service, &it.type_name, catalog) || it.hosts.contains(&service));
    if own.is_empty() {
        return Ok(list(turn).after(phrase!("Name one of your own accounts after /disconnect.")));
    }
    let names: IndexSet<_> = own.iter().map(|it| service_name(catalog, &it.type_name)).collect();
    let name = bold(Vec::from_iter(names).join(", "));
    let deployer = turn.services.deployer()?;
    if is_agreed {
        turn.hold_lock().await?;
        deployer.credentials().disconnect(turn.user, &own).await?;
        return Ok(Outcome::saying(phrase!("{service} is disconnected.", service = name)));
    }
    let ours = own.iter().filter(|it| it.origin == Origin::User);
    let live = deployer.live_with(&ours.map(|it| it.id.as_str()).collect::<Vec<_>>()).await?;
    let mut outcome = Outcome::default();
    outcome.section(
        phrase!("These workflows use it, and would fail"),
        live.iter().map(|it| bold(&it.name)),
    );
    let question = phrase!("Shall I disconnect {service}?", service = name);
    let agreed = Intent::Team(TeamIntent::Disconnect { service, is_agreed: true });
    Ok(confirm(outcome, question, phrase!("Disconnect"), agreed).private())
}

fn sign_in_steps(user: UserId, missing: &Missing) -> Vec<Fact> {
    vec![
        phrase!(
            "1. In n8n's editor, create a credential of the kind {service}, and sign in with the right account.",
            service = bold(&missing.service),
        )
        .into(),
        phrase!("2. Copy its id, which is the last part of its address there.").into(),
        phrase!("3. Tell me {command}", command = code(format!("/grant {} {user} ID", missing.type_name))).into(),
    ]
}

fn why(reason: &Reason) -> Option<Fact> {
    let phrase = match reason {
        Reason::NotConfigured | Reason::NeedsAuth(_) => return None,
        Reason::NotGranted => phrase!("The team has one, which an admin could grant you."),
        Reason::Deleted => phrase!("The one that I had was deleted in n8n."),
        Reason::WrongType(other) => {
            phrase!("The one in my settings is of another type, {other}.", other = code(other))
        }
        Reason::ProviderFailed(cause) => {
            phrase!("The credential provider failed: {cause}", cause = cause.as_str())
        }
    };
    Some(phrase.into())
}
