//! Who a request is from.

use super::Web;
use super::problem::Problem;
use crate::adapters::guard::bearer;
use crate::message::{COMMANDS, Content, MAX_FILE_BYTES, UserId};
use crate::sign_in::{self, Visitor};
use crate::team::Actor;
use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Knock {
    code: String,
}

/// Admission is checked on every request, so a user who is dismissed loses the page at once.
impl FromRequestParts<Web> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Result<Self, Problem> {
        let token = bearer(&parts.headers).ok_or(Problem::SignedOut)?;
        let visitor = match web.is_the_operators(token) {
            true => Self::new(UserId::OPERATOR),
            false => {
                sign_in::visitor(&web.services.store, token).await?.ok_or(Problem::SignedOut)?
            }
        };
        web.admit(&visitor).await?;
        Ok(visitor)
    }
}

pub async fn open(
    State(web): State<Web>,
    Json(Knock { code }): Json<Knock>,
) -> Result<Json<Value>, Problem> {
    // The operator's token is its own session, so that changing it signs every browser out.
    if web.is_the_operators(&code) {
        return Ok(Json(json!({ "token": code })));
    }
    let token = sign_in::redeem(&web.services.store, &code).await?.ok_or(Problem::BadCode)?;
    Ok(Json(json!({ "token": token.secret().expose() })))
}

pub async fn show(State(web): State<Web>, visitor: Visitor) -> Result<Json<Value>, Problem> {
    let is_admin = web.admit(&visitor).await?.is_admin();
    let commands = COMMANDS.iter().filter(|it| it.name != "web" && (is_admin || !it.admins_only));
    let commands = commands.map(|it| json!({ "name": it.name, "description": it.description }));
    let user = visitor.sender.id;
    Ok(Json(json!({
        "user": user.to_string(),
        "name": if user == UserId::OPERATOR { "Operator" } else { &visitor.sender.name },
        "commands": commands.collect::<Value>(),
        "maxFileBytes": MAX_FILE_BYTES,
    })))
}

pub async fn close(State(web): State<Web>, headers: HeaderMap) -> Result<StatusCode, Problem> {
    sign_in::sign_out(&web.services.store, bearer(&headers).ok_or(Problem::SignedOut)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Web {
    fn is_the_operators(&self, token: &str) -> bool {
        self.services.settings.web.token.as_ref().is_some_and(|own| own.is(token))
    }

    async fn admit(&self, visitor: &Visitor) -> Result<Actor, Problem> {
        let (services, message) = (&self.services, visitor.message(Content::Unsupported));
        let actor = Actor::admit(&services.settings, &services.store, &message, &visitor.sender);
        actor.await?.ok_or(Problem::NotAdmitted)
    }
}
