//! The node types that n8n makes from others when it starts, for agents to use.

use super::node_type::Summary;
use super::ports::TOOL;
use super::{Choice, Definition, Display, Kind, Port, Ports, Property, WITHHELD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const SEND_AND_WAIT: &str = "sendAndWait";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Variant {
    /// The node as a tool that an agent calls.
    Tool,
    /// Sits between an agent and a tool, and asks a person before each call.
    HumanReview,
}

impl Variant {
    pub const ALL: [Self; 2] = [Self::Tool, Self::HumanReview];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Tool => "Tool",
            Self::HumanReview => "HitlTool",
        }
    }

    pub fn applies_to(self, definition: &Definition) -> bool {
        match self {
            Self::Tool => definition.usable_as_tool,
            Self::HumanReview => definition.webhooks && send_and_wait(definition).is_some(),
        }
    }

    pub fn definitions(self, mut definitions: Vec<Definition>) -> Vec<Definition> {
        definitions.retain(|definition| self.applies_to(definition));
        for definition in &mut definitions {
            definition.usable_as_tool = false;
            definition.trigger = false;
            match self {
                Self::Tool => into_tool(definition),
                Self::HumanReview => into_review(definition),
            }
        }
        definitions
    }

    pub fn adapt_summary(self, summary: &mut Summary) {
        summary.variants.clear();
        summary.trigger = false;
        summary.sub_node = true;
        if self == Self::Tool {
            summary.display_name.push_str(" Tool");
        } else {
            summary.default_operation = 0;
            summary.operations.truncate(1);
            for operation in &mut summary.operations {
                operation.id = operation.node_id().to_owned();
                operation.selectors.clear();
                operation.label = "Ask a person to approve an agent's tool call".to_owned();
            }
        }
        for operation in &mut summary.operations {
            let end_of_name = operation.id.find(['.', '@']).unwrap_or(operation.id.len());
            operation.id.insert_str(end_of_name, self.suffix());
        }
    }
}

fn into_tool(definition: &mut Definition) {
    definition.display_name.push_str(" Tool");
    definition.inputs = Ports::Fixed(Vec::new());
    definition.outputs = Ports::Fixed(vec![Port::new(TOOL, "")]);
    let has = |name| definition.properties_named(name).next().is_some();
    if has("toolDescription") {
        return;
    }
    let mut added = vec![required_text("toolDescription", "Description")];
    if has("resource") || has("operation") {
        let choice = |value: &str| Choice {
            value: value.into(),
            name: value.to_owned(),
            ..Choice::default()
        };
        added[0].display = Display {
            show: [("descriptionType".to_owned(), vec!["manual".into()])].into(),
            ..Display::default()
        };
        let switch = Property {
            display_name: "Tool Description".to_owned(),
            kind: Kind::Options,
            no_expression: true,
            choices: vec![choice("auto"), choice("manual")],
            ..fixed("descriptionType", "auto".into())
        };
        added.insert(0, switch);
    }
    definition.properties.splice(..0, added);
}

fn into_review(definition: &mut Definition) {
    let resource = send_and_wait(definition)
        .and_then(|operation| operation.display.show.get("resource")?.first().cloned());
    definition.inputs = Ports::Fixed(vec![Port::new(TOOL, "Tool").required()]);
    definition.outputs = Ports::Fixed(vec![Port::new(TOOL, "Human review")]);
    let kept =
        std::mem::take(&mut definition.properties).into_iter().filter_map(
            |property| match property.name.as_str() {
                "message" => None,
                "resource" => Some(fixed("resource", resource.clone()?)),
                "operation" => Some(fixed("operation", SEND_AND_WAIT.into())),
                "responseType" => Some(fixed("responseType", "approval".into())),
                _ => Some(property),
            },
        );
    definition.properties =
        std::iter::once(required_text("message", "Message")).chain(kept).collect();
}

fn send_and_wait(definition: &Definition) -> Option<&Property> {
    let wanted = Value::from(SEND_AND_WAIT);
    definition.properties_named("operation").find(|property| property.choice(&wanted).is_some())
}

fn fixed(name: &str, default: Value) -> Property {
    Property { name: name.to_owned(), kind: Kind::Hidden, default, ..Property::default() }
}

fn required_text(name: &str, display_name: &str) -> Property {
    Property {
        display_name: display_name.to_owned(),
        kind: Kind::String,
        required: true,
        ..fixed(name, WITHHELD.into())
    }
}
