//! A link that signs the user in to the web page.

use super::Acted;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Fact, phrase};
use crate::agent::turn::Turn;
use crate::message::Platform;
use crate::sign_in::{self, LINK_LASTS, Visitor};

pub async fn run(turn: &Turn<'_>) -> Acted {
    let settings = &turn.services.settings;
    // From the page itself, a session could renew itself for ever.
    let in_a_chat = turn.message.chat.platform != Platform::Terminal;
    let Some(visitor) = Visitor::who_sent(turn.message).filter(|_| in_a_chat) else {
        return Ok(Outcome::saying(phrase!(
            "I give sign-in links in Discord and Telegram. `flowright web` prints the operator's."
        )));
    };
    if !cfg!(feature = "web") || !settings.web.enabled {
        return Ok(Outcome::saying(phrase!(
            "The web page is off. An admin can turn it on in my settings."
        )));
    }
    let code = sign_in::invite(&turn.services.store, &visitor).await?;
    let link = sign_in::link(&sign_in::page_url(settings), &code);
    let caution = phrase!(
        "The link works once, within {count} minutes. Whoever opens it acts as you, so keep it to yourself.",
        count = (LINK_LASTS.as_secs() / 60) as usize,
    );
    Ok(Outcome::saying(Fact::Link(phrase!("Open the web page"), link)).ending(caution).private())
}
