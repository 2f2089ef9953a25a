//! What the bot can do, and what to do instead of what it cannot.

use super::{Acted, stale};
use crate::agent::access::{self, Standing};
use crate::agent::intent::Unusable;
use crate::agent::outcome::Outcome;
use crate::agent::phrase::{Phrase, phrase};
use crate::agent::route::MAX_TEXT_CHARS;
use crate::agent::turn::Turn;
use crate::diagnostic::nearest;
use crate::message::COMMANDS;

pub fn run(turn: &Turn<'_>) -> Outcome {
    let mut outcome = Outcome::saying(phrase!(
        "Tell me what to automate, in your own words. I build it in n8n and show you what it will \
         do. Nothing runs until you agree. You can also send me a workflow's JSON file."
    ));
    let reminder = phrase!("Remind me here every Monday at 9 to send the report");
    let examples = turn.has_chat_to_post_in().then_some(reminder).into_iter().chain([
        phrase!("Make a web address that answers with the current time"),
        phrase!("When a Stripe payment fails, tell the billing channel in Slack"),
        phrase!("Turn off the Stripe one"),
    ]);
    outcome.section(phrase!("For example"), examples);
    let commands = COMMANDS.iter().filter(|it| !it.admins_only || turn.standing == Standing::Admin);
    let commands = commands.map(|command| {
        phrase!("/{name}: {what}", name = command.name, what = Phrase::new(command.description))
    });
    outcome.section(phrase!("Commands"), commands);
    outcome
}

pub async fn unusable(turn: &Turn<'_>, what: Unusable) -> Acted {
    Ok(Outcome::saying(match what {
        Unusable::StaleButton => return Ok(stale()),
        Unusable::Empty => phrase!("Tell me what you would like to automate, or ask for /help."),
        Unusable::OffTopic => phrase!(
            "I build and look after automations. Tell me what should happen and when, or ask for /help."
        ),
        Unusable::TooLong => phrase!(
            "That is too long for me. Keep it under {count} characters, or send a workflow as a file.",
            count = MAX_TEXT_CHARS,
        ),
        Unusable::UnknownCommand(name) => {
            let near = nearest(&name, COMMANDS.iter().map(|command| command.name), 1).concat();
            phrase!(
                "I have no such command. Did you mean /{near}? /help lists them all.",
                near = near
            )
        }
        Unusable::Media => {
            let about = format!("{}:media", turn.user);
            if !access::is_due_a_refusal(turn.services, turn.message, &about).await? {
                return Ok(Outcome::silence());
            }
            phrase!("I can only read text, and workflow files in JSON.")
        }
    }))
}
