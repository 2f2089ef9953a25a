//! The built-in facts hold together.

use super::node;
use flowright::catalog::{Catalog, Kind, Property, Shape, WITHHELD};
use serde_json::{Map, Value, json};
use std::collections::HashSet;

fn all_properties(properties: &[Property]) -> Vec<&Property> {
    let mut all: Vec<_> = properties.iter().collect();
    for property in properties {
        all.extend(all_properties(&property.children));
        all.extend(property.groups.iter().flat_map(|group| all_properties(&group.properties)));
    }
    all
}

#[test]
fn the_embedded_text_is_as_the_importer_wrote_it() {
    let text = include_str!("../../../catalog/facts.tsv");
    assert!(Catalog::from_facts(text.to_owned()).is_some(), "regenerate it: see docs/catalog.md");
}

#[test]
fn every_record_can_be_read() {
    let catalog = Catalog::builtin();
    assert!(catalog.nodes().count() > 800);
    for node in catalog.nodes() {
        assert!(!node.display_name().is_empty(), "{node:?}");
        assert!(node.at(node.latest().0).is_some(), "{node:?}");
        assert_eq!(node.operations().is_empty(), node.latest().1.hidden, "{node:?}");
    }
    for name in catalog.credential_names() {
        assert_eq!(catalog.credential(name).unwrap().name, name);
    }
}

#[test]
fn every_operation_is_found_by_its_id_and_selects_itself() {
    let catalog = Catalog::builtin();
    let mut ids = HashSet::new();
    for node in catalog.nodes() {
        for operation in node.operations() {
            assert!(ids.insert(&operation.id), "{} comes twice", operation.id);
            assert_eq!(catalog.operation(&operation.id), Some(operation));
            let resolved = node.latest().1.resolve(&operation.selectors, operation.version);
            for (name, value) in &operation.selectors {
                assert_eq!(resolved.chosen(name).map(|it| &it.value), Some(value), "{operation:?}");
            }
            assert!(resolved.inputs().is_some() && resolved.outputs().is_some(), "{operation:?}");
        }
    }
}

#[test]
fn operations_follow_whatever_chooses_the_job() {
    let selectors = |id| Value::from(Catalog::builtin().operation(id).unwrap().selectors.clone());
    assert_eq!(
        selectors("slack.message.post"),
        json!({"resource": "message", "operation": "post"})
    );
    assert_eq!(selectors("slackTool.message.post"), selectors("slack.message.post"));
    assert_eq!(selectors("crypto.hmac"), json!({"action": "hmac"}));
    assert_eq!(selectors("merge"), json!({"mode": "append"}));
    assert_eq!(selectors("stripeTrigger"), json!({}));
    assert_eq!(
        selectors("discord.sendLegacy"),
        json!({"authentication": "webhook", "operation": "sendLegacy"})
    );
    assert_eq!(Catalog::builtin().operation("slack.message"), None);
}

#[test]
fn none_of_n8ns_prose_is_embedded() {
    for node in Catalog::builtin().nodes() {
        for property in node.definitions().iter().flat_map(|it| all_properties(&it.properties)) {
            assert_eq!(property.description, "");
            assert!(property.kind != Kind::Notice || property.display_name.is_empty());
            let default = property.default.to_string();
            assert!(default.split(' ').count() < 12, "{node:?} {}: {default}", property.name);
        }
    }
    let sample = node("toolCode").latest().1.properties_named("jsCode").next().unwrap();
    assert_eq!(sample.default, WITHHELD);
}

#[test]
fn credential_types_know_their_ancestors() {
    let credential = |name| Catalog::builtin().credential(name).unwrap();
    assert_eq!(credential("gmailOAuth2").extends, ["googleOAuth2Api", "oAuth2Api"]);
    assert!(credential("gmailOAuth2").is_oauth() && !credential("slackApi").is_oauth());
    let select = |name| node("httpRequest").latest().1.properties_named(name).next().unwrap();
    assert!(credential("httpHeaderAuth").fits(select("genericAuthType")));
    assert!(credential("slackApi").fits(select("nodeCredentialType")));
    assert!(!credential("postgres").fits(select("nodeCredentialType")));
}

#[test]
fn output_fields_depend_on_the_parameters() {
    let field = |name, parameters: Value, path: &str| {
        let (node, parameters) = (node(name), parameters.as_object().unwrap());
        let output = Catalog::builtin().output_fields(node.name(), node.latest().0, parameters)?;
        path.split('.').try_fold(&output.fields, Shape::field).cloned()
    };
    assert_eq!(field("slack", json!({}), "message.ts"), Some(Shape::String));
    assert_eq!(field("slack", json!({"resource": "channel"}), "message.ts"), None);
    assert_eq!(field("githubTrigger", json!({}), "body.issue.number"), Some(Shape::Number));
    assert_eq!(field("gmailTrigger", json!({}), "Subject"), Some(Shape::String));
    assert_eq!(field("gmailTrigger", json!({"simple": false}), "Subject"), None);
    assert_eq!(field("mqttTrigger", json!({}), "topic"), Some(Shape::String));
    assert_eq!(field("mqttTrigger", json!({"options": {"onlyMessage": true}}), "topic"), None);
}

#[test]
fn our_own_output_rules_name_real_nodes_and_parameters() {
    let text = include_str!("../../../catalog/outputs.json");
    for (type_name, rules) in serde_json::from_str::<Map<String, Value>>(text).unwrap() {
        let node = Catalog::builtin().node(&type_name).unwrap();
        let properties = node.definitions().iter().flat_map(|it| all_properties(&it.properties));
        let names: HashSet<_> = properties.map(|it| it.name.as_str()).collect();
        let conditions = rules.as_array().unwrap().iter().filter_map(|it| it["when"].as_object());
        for path in conditions.flat_map(Map::keys) {
            assert!(path.split('.').all(|name| names.contains(name)), "{type_name}: {path}");
        }
    }
}
