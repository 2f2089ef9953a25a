//! What a preview says about credentials and approval.

use crate::agent::outcome::Outcome;
use crate::agent::phrase::phrase;
use crate::agent::turn::Turn;
use crate::credentials::{self, Keyring, service_name};
use crate::deploy::Proposal;
use crate::draft::Draft;
use crate::workflow::Workflow;
use indexmap::IndexSet;

/// An admin who confirms a preview has approved it, so no reason is left out.
pub fn outlook(outcome: &mut Outcome, turn: &Turn<'_>, draft: &Draft, workflow: &Workflow) {
    let (settings, catalog) = (&turn.services.settings, turn.services.catalog());
    let keyring = Keyring::new(settings, catalog, &turn.actor);
    let own: Vec<_> = turn.context.workflows.iter().map(|record| record.id.clone()).collect();
    let base = draft.base.as_ref();
    let current = base.and_then(|base| draft.secrets.restore(&base.bound(&base.workflow)).ok());
    let workflow = base.map_or_else(|| workflow.clone(), |base| base.bound(workflow));
    let proposal = Proposal::new(&turn.actor, &workflow, &draft.secrets);
    let proposal = Proposal { replaces: current.as_ref().or(base.map(|_| &workflow)), ..proposal };
    let foreseen = proposal.foresee(settings, keyring, &own);

    let bound = foreseen.workflow.nodes.iter().flat_map(credentials::bound);
    let bound: IndexSet<_> = bound.map(|(type_name, id)| (type_name, keyring.is_own(id))).collect();
    let had = bound.into_iter().map(|(type_name, is_own)| {
        let line =
            if is_own { phrase!("{service}: yours") } else { phrase!("{service}: the team's") };
        line.with("service", service_name(catalog, type_name))
    });
    let lacking: IndexSet<_> = foreseen.missing.iter().map(|it| it.service.as_str()).collect();
    let lacking = lacking.into_iter().map(|service| {
        phrase!(
            "{service}: not connected yet; I will help with that when you deploy",
            service = service
        )
    });
    outcome.section(phrase!("Accounts that it uses"), had.chain(lacking));

    let reasons = foreseen.unapproved.iter().map(ToString::to_string);
    if !turn.actor.is_admin() {
        return outcome.section(phrase!("I will ask an admin first"), reasons);
    }
    // Straight after the headline, since a long preview is cut short in a chat.
    let rest = outcome.lines.split_off(outcome.lines.len().min(1));
    outcome.section(phrase!("By deploying it you approve this, as an admin"), reasons);
    outcome.lines.extend(rest);
}
