//! The few arguments of an operation that a small model is asked for.

use crate::catalog::{Catalog, Kind as Type, Property};
use crate::plan::Pattern;
use crate::workflow::compile::{Job, text_of};

const MAX_ARGUMENTS: usize = 6;

/// The arguments that an example gives an operation, or else those that it cannot do without.
pub fn essential_arguments<'c>(catalog: &'c Catalog, op: &str) -> Vec<&'c Property> {
    let operation = catalog.operation(op);
    let definition = operation.and_then(|it| catalog.node(&it.type_name)?.at(it.version));
    let (Some(operation), Some(definition)) = (operation, definition) else {
        return Vec::new();
    };
    let job = Job { definition, version: operation.version, selectors: &operation.selectors };
    let mut slots = job.slots(&definition.properties);
    slots.retain(|slot| slot.within.is_empty() && !slot.own.property.is_container());
    let mut examples = Pattern::builtin().iter().flat_map(|pattern| &pattern.plan.steps);
    match examples.find(|example| example.op == op) {
        Some(example) => {
            let named = |name: &String| slots.iter().find(|slot| slot.name() == *name);
            example.args.keys().filter_map(named).map(|slot| slot.own.property).collect()
        }
        None => {
            let shown = slots.iter().filter(|slot| job.needs(slot.own, None).is_empty());
            let is_blank = |it: &&Property| {
                matches!(&*text_of(it.default.get("value").unwrap_or(&it.default)), "" | "[]" | "0")
            };
            let is_wanted = |it: &&Property| it.required || it.kind == Type::String;
            let wanted = shown.map(|slot| slot.own.property).filter(is_blank).filter(is_wanted);
            wanted.take(MAX_ARGUMENTS).collect()
        }
    }
}
