//! Defaults, display conditions, credentials and ports.

use super::node;
use flowright::catalog::{Port, Resolved};
use serde_json::{Value, json};

fn resolved<T>(name: &str, version: f64, parameters: Value, read: fn(&Resolved<'_>) -> T) -> T {
    read(&node(name).at(version).unwrap().resolve(parameters.as_object().unwrap(), version))
}

fn names(ports: &[Port]) -> Vec<String> {
    let name = |port: &Port| if port.name.is_empty() { &port.kind } else { &port.name }.clone();
    ports.iter().map(name).collect()
}

#[test]
fn defaults_come_in_and_hidden_values_go() {
    let body = |it: &Resolved<'_>| (it.get("method").cloned(), it.get("jsonBody").cloned());
    let mut parameters = json!({"specifyBody": "json", "jsonBody": "{}"});
    assert_eq!(resolved("httpRequest", 4.2, parameters.clone(), body), (Some(json!("GET")), None));
    parameters["sendBody"] = true.into();
    assert_eq!(resolved("httpRequest", 4.2, parameters, body).1, Some(json!("{}")));
}

#[test]
fn a_name_that_comes_twice_takes_the_default_of_the_one_shown() {
    let operation = |it: &Resolved<'_>| it.get("operation").cloned();
    assert_eq!(resolved("slack", 2.3, json!({}), operation), Some(json!("post")));
    assert_eq!(
        resolved("slack", 2.3, json!({"resource": "file"}), operation),
        Some(json!("upload"))
    );
}

#[test]
fn conditions_read_the_version_and_whether_it_is_a_tool() {
    let loose = |it: &Resolved<'_>| it.field("looseTypeValidation").is_some();
    assert!(!resolved("if", 2.0, json!({}), loose) && resolved("if", 2.1, json!({}), loose));
    let optimizes = |it: &Resolved<'_>| it.field("optimizeResponse").is_some();
    assert!(resolved("httpRequestTool", 4.2, json!({}), optimizes));
    assert!(!resolved("httpRequest", 4.2, json!({}), optimizes));
}

#[test]
fn an_expression_shows_what_depends_on_it() {
    let shown = |it: &Resolved<'_>| it.field("jsonBody").is_some();
    assert!(resolved(
        "httpRequest",
        4.2,
        json!({"sendBody": true, "specifyBody": "={{ $json.a }}"}),
        shown
    ));
    assert!(!resolved(
        "httpRequest",
        4.2,
        json!({"sendBody": true, "specifyBody": "keypair"}),
        shown
    ));
}

#[test]
fn entries_take_defaults_and_collections_do_not() {
    let parameters = json!({"rule": {"interval": [{"field": "hours"}]}});
    resolved("scheduleTrigger", 1.2, parameters, |top| {
        let rule = top.field("rule").unwrap();
        let values = rule.value["interval"][0].as_object().unwrap();
        let entry = top.entry(&rule.property.group("interval").unwrap().properties, values);
        assert_eq!(entry.get("hoursInterval"), Some(&json!(1)));
        assert_eq!(entry.get("minutesInterval"), None);
    });
    resolved("httpRequest", 4.2, json!({"options": {}}), |top| {
        let options = top.field("options").unwrap();
        let inside = top.collection(&options.property.children, options.value.as_object().unwrap());
        assert!(inside.field("timeout").is_some() && inside.get("timeout").is_none());
    });
}

#[test]
fn credentials_follow_the_chosen_authentication() {
    let needed = |it: &Resolved<'_>| -> Vec<String> {
        it.credentials().iter().map(|it| it.name.to_owned()).collect()
    };
    assert_eq!(resolved("slack", 2.3, json!({}), needed), ["slackApi"]);
    assert_eq!(
        resolved("slack", 2.3, json!({"authentication": "oAuth2"}), needed),
        ["slackOAuth2Api"]
    );
    let mut http = json!({"genericAuthType": "httpHeaderAuth"});
    assert_eq!(resolved("httpRequest", 4.2, http.clone(), needed), [""; 0]);
    http["authentication"] = "genericCredentialType".into();
    assert_eq!(resolved("httpRequest", 4.2, http, needed), ["httpHeaderAuth"]);
}

#[test]
fn outputs_are_computed_from_the_parameters() {
    let outputs = |it: &Resolved<'_>| it.outputs().map(|ports| names(&ports).join(","));
    let switch = json!({
        "rules": {"values": [{"outputKey": "high"}, {}]}, "options": {"fallbackOutput": "extra"},
    });
    let count = |count: Value| json!({"mode": "expression", "numberOutputs": count});
    for (name, version, parameters, expected) in [
        ("if", 2.2, json!({}), Some("true,false")),
        ("splitInBatches", 3.0, json!({}), Some("done,loop")),
        ("switch", 3.2, switch, Some("high,1,Fallback")),
        ("switch", 3.2, count(json!(2)), Some("0,1")),
        ("switch", 3.2, count(json!("={{ 1 + 1 }}")), None),
        ("switch", 3.2, count(json!(1_000_000_000)), None),
        ("sentimentAnalysis", 1.0, json!({"options": {"categories": "A, B"}}), Some("A,B")),
        ("vectorStoreQdrant", 1.3, json!({"mode": "retrieve-as-tool"}), Some("Tool")),
        ("gmailTool", 2.1, json!({}), Some("ai_tool")),
    ] {
        assert_eq!(resolved(name, version, parameters, outputs).as_deref(), expected, "{name}");
    }
}

#[test]
fn inputs_are_computed_from_the_parameters() {
    let inputs = |it: &Resolved<'_>| names(&it.inputs().unwrap()).join(",");
    for (name, version, parameters, expected) in [
        ("merge", 3.2, json!({"numberInputs": 3}), "Input 1,Input 2,Input 3"),
        ("agent", 3.1, json!({}), "main,Chat Model,Memory,Tool"),
        ("chainLlm", 1.9, json!({"hasOutputParser": true}), "main,Model,Output Parser"),
        ("vectorStoreQdrant", 1.3, json!({"mode": "insert"}), "Embedding,main,Document"),
        ("gmailTool", 2.1, json!({}), ""),
    ] {
        assert_eq!(resolved(name, version, parameters, inputs), expected, "{name}");
    }
}
