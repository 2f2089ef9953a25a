//! The types of a node's credentials. Whether they are bound is for deploying to say.

use super::findings::{Findings, quoted};
use super::path::Path;
use super::subject::{Step, Subject};
use crate::catalog::Resolved;
use crate::workflow::json_type;
use serde_json::Value;

pub(super) fn check(subject: &Subject<'_>, out: &mut Findings) {
    for step in &subject.steps {
        let node = Path::node(step.at);
        let path = node.key("credentials");
        match (step.node.rest.get("credentials"), &step.values) {
            (Some(Value::Object(given)), Some(values)) => {
                let names: Vec<_> = given.keys().map(String::as_str).collect();
                types(subject, step, values, &names, &path, out);
            }
            (None | Some(Value::Null | Value::Object(_)), _) => {}
            (Some(other), _) => {
                let message = format!(
                    "credentials must be an object keyed by type, but it is {}",
                    json_type(other)
                );
                out.error(step, &path, "wrong-credential", message);
            }
        }
    }
}

fn types(
    subject: &Subject<'_>,
    step: &Step<'_>,
    values: &Resolved<'_>,
    given: &[&str],
    path: &Path<'_>,
    out: &mut Findings,
) {
    let used: Vec<_> = values.credentials().into_iter().map(|needed| needed.name).collect();
    let is_served = used.iter().any(|name| given.contains(name));
    let selects_any = values.definition().properties_named("nodeCredentialType").next().is_some();
    for &name in given.iter().filter(|name| !used.contains(name)) {
        let slot = values.definition().credentials.iter().find(|slot| slot.name == name);
        let exists = subject.catalog.credential(name).is_some();
        let message = match (used.as_slice(), exists) {
            ([], _) => {
                format!("{} uses no credential as it is set, so {name:?} is ignored", step.label())
            }
            (_, true) => {
                format!("as it is set, {} takes {}, not {name:?}", step.label(), quoted(&used))
            }
            (_, false) => {
                format!("there is no credential type {name:?}; it takes {}", quoted(&used))
            }
        };
        // The editor keeps the credential of an earlier choice of authentication.
        let is_leftover =
            used.is_empty() && exists || is_served && (slot.is_some() || selects_any && exists);
        let finding = out.error(step, &path.key(name), "wrong-credential", message);
        finding.only_if(!is_leftover).diagnostic.alternatives =
            used.iter().map(ToString::to_string).collect();
        if let Some((key, wanted)) = slot.and_then(|slot| slot.display.show.first())
            && let [wanted] = wanted.as_slice()
            && !key.starts_with('@')
        {
            finding.append(&format!("; {name:?} is for when {key} is {wanted}"));
        }
    }
}
