//! Takes a workflow file as the draft.

use super::{Acted, try_out};
use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::agent::{access, preview};
use crate::draft::Draft;
use crate::message::{Attachment, MAX_FILE_BYTES, shortened};
use crate::redact;
use crate::workflow::{MAX_NAME_CHARS, Workflow, check, read};

pub async fn run(turn: &mut Turn<'_>, attachment: &Attachment) -> Acted {
    if attachment.bytes > MAX_FILE_BYTES {
        let megabytes = (MAX_FILE_BYTES >> 20) as usize;
        let too_large =
            phrase!("That file is too large. I take up to {size} MB.", size = megabytes);
        return refuse(turn, Outcome::saying(too_large)).await;
    }
    let bytes = turn.channel().download(attachment).await?;
    let mut workflow = match read_workflow(&bytes) {
        Ok(workflow) => workflow,
        Err(cause) => {
            let unreadable =
                phrase!("I cannot read that as an n8n workflow: {cause}", cause = cause);
            return Ok(Outcome::saying(unreadable));
        }
    };
    // Pinned data may hold secrets, and credentials are the user's own or none.
    workflow.rest.clear();
    for node in &mut workflow.nodes {
        node.rest.shift_remove("credentials");
    }
    let name = [&*workflow.name, attachment.name.trim_end_matches(".json"), "Imported workflow"];
    let name = name.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_default();
    workflow.name = shortened(&redact::scrub(name), MAX_NAME_CHARS);

    let mut draft = Draft::new(turn.message.chat);
    draft.secrets.hide_workflow(&mut workflow);
    draft.diagnostics = check::check(&workflow, turn.services.catalog());
    draft.workflow = Some(workflow);
    if !draft.has_errors() {
        try_out::test(turn, &mut draft).await?;
    }
    turn.context.draft = Some(draft.revised());
    Ok(preview::present(turn))
}

/// Guessing at other encodings would put wrong letters into the workflow's texts and addresses.
fn read_workflow(bytes: &[u8]) -> Result<Workflow, String> {
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
    read::workflow(text).map_err(|error| redact::excerpt(&error.to_string()))
}

async fn refuse(turn: &Turn<'_>, outcome: Outcome) -> Acted {
    let about = format!("{}:file", turn.user);
    let is_due = access::is_due_a_refusal(turn.services, turn.message, &about).await?;
    Ok(if is_due { outcome } else { Outcome::silence() })
}
