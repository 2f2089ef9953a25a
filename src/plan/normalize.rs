//! Tidies a plan in ways that cannot change what it does. Everything else is left to be reported.

use super::Plan;
use std::collections::HashSet;

/// n8n refuses longer workflow names.
const MAX_NAME_CHARS: usize = 128;

pub fn normalize(mut plan: Plan) -> Plan {
    plan.name = plan.name.trim().chars().take(MAX_NAME_CHARS).collect();
    for step in &mut plan.steps {
        step.name = step.name.trim().to_owned();
        step.op = step.op.trim().to_owned();
        step.args.retain(|_, value| !value.is_null());
        let mut seen = HashSet::new();
        step.after = step.after.iter().map(|after| after.trim().to_owned()).collect();
        step.after.retain(|after| seen.insert(after.clone()));
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn drops_repeated_edges_and_empty_arguments() {
        let step = json!({"name": " B ", "op": "set ", "args": {"a": null}, "after": ["A", "A "]});
        let plan = serde_json::from_value(json!({"name": " Hi ", "steps": [step]})).unwrap();
        assert_eq!(
            serde_json::to_value(normalize(plan)).unwrap(),
            json!({"name": "Hi", "steps": [{"name": "B", "op": "set", "after": ["A"]}]})
        );
    }
}
