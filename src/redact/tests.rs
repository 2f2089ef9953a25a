use super::*;
use crate::workflow::Node;
use serde_json::json;

fn workflow(parameters: Value) -> Workflow {
    let mut node = Node::new("Call", "n8n-nodes-base.httpRequest", 4.2);
    node.parameters = serde_json::from_value(parameters).unwrap();
    Workflow { nodes: vec![node], ..Workflow::default() }
}

#[test]
fn each_kind_of_secret_is_hidden_and_restored() {
    // Built from parts, so that no scanner takes this file for a leak.
    let noise = "a1B2c3D4e5".repeat(4);
    let key = format!("-----BEGIN {0}-----\n{noise}\n-----END {0}-----", "RSA PRIVATE KEY");
    let cases = [
        ("use {} please", format!("sk-ant-{noise}")),
        ("stripe: {}.", format!("sk_live_{noise}")),
        ("({})", format!("ghp_{noise}")),
        ("{}", format!("xoxb-{noise}")),
        ("{}", format!("eyJ{noise}.{noise}.{noise}")),
        ("https://api.telegram.org/bot{}/getMe", format!("123456789:AA{noise}")),
        ("sign with {} now", key),
        ("GET https://example.com/a?city=Oslo&api_key={}&x=1", "plainword".into()),
        ("postgres://app:{}@db.example.com/shop", "tiger".into()),
        ("https://hooks.slack.com/services/{}", format!("T01/B02/{noise}")),
        ("https://discord.com/api/webhooks/42/{}", noise.clone()),
        ("header Authorization: Bearer {}, then post", "abc123def".into()),
        (r#"{"client_secret": "{}"}"#, "opensesame".into()),
        ("my API key is {}.", "9f8e7d6c5b".into()),
        ("X-Api-Key: {}", "k-123456".into()),
        ("password: {}", "correcthorse".into()),
    ];
    for (frame, secret) in cases {
        let text = frame.replace("{}", &secret);
        let mut secrets = Secrets::default();
        let hidden = secrets.hide(&text);
        assert_eq!(hidden, frame.replace("{}", "__SECRET_1__"));
        assert_eq!(secrets.hide(&hidden), hidden);
        assert_eq!(scrub(&text), frame.replace("{}", "[secret]"));
        let restored = secrets.restore(&workflow(json!({ "text": hidden }))).unwrap();
        assert_eq!(restored, workflow(json!({ "text": text })));
    }
}

#[test]
fn ordinary_words_and_ids_are_left_alone() {
    for text in [
        "tell me when the token is expired",
        "send a password reset mail to ann1@example.com",
        "mail the token to ann1@example.com",
        "get a token: https://id.example.com/v2/token",
        "the sheet https://docs.google.com/spreadsheets/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
        "https://example.com/?token={{ $json.token }}",
        "use Basic authentication for the task-list-of-the-whole-team",
        "Größe, 密码 and émoji 🙂",
    ] {
        assert_eq!(Secrets::default().hide(text), text);
    }
}

#[test]
fn a_workflow_loses_its_secret_fields_and_gets_them_back() {
    let original = workflow(json!({
        "headers": [
            { "name": "X-Api-Key", "value": "it's plain" },
            { "name": "Authorization", "value": "Bearer abc123def456" },
            { "name": "X-Token", "value": "={{ $json.token }}" },
        ],
        "jsCode": "const token = reply1.token; const apiKey = 'abc123def456';",
    }));
    let (mut hidden, mut secrets) = (original.clone(), Secrets::default());
    secrets.hide_workflow(&mut hidden);
    let expected = json!({
        "headers": [
            { "name": "X-Api-Key", "value": "__SECRET_1__" },
            { "name": "Authorization", "value": "Bearer __SECRET_2__" },
            { "name": "X-Token", "value": "={{ $json.token }}" },
        ],
        "jsCode": "const token = reply1.token; const apiKey = '__SECRET_2__';",
    });
    assert_eq!(hidden, workflow(expected));
    assert_eq!(secrets.restore(&hidden).unwrap(), original);
    assert!(!format!("{secrets:?}").contains("abc123"));
}

#[test]
fn a_stray_placeholder_never_gains_a_value() {
    let mut exported = workflow(json!({ "url": "https://example.com/?key=__SECRET_1__" }));
    let mut secrets = Secrets::default();
    secrets.hide_workflow(&mut exported);
    assert_eq!(secrets.hide("token: abc123def"), "token: __SECRET_2__");
    assert_eq!(secrets.restore(&exported).unwrap_err().placeholder, "__SECRET_1__");
}

#[test]
fn our_own_keys_are_recognised_whatever_their_shape() {
    register("shapeless own key");
    assert_eq!(excerpt("refused\n shapeless own key"), "refused [secret]");
    let mut secrets = Secrets::default();
    secrets.hide("here: shapeless own key");
    assert!(secrets.iter().any(|(_, value)| holds_own_secret(value)));
}

#[test]
fn a_secret_stays_text_inside_an_expression() {
    let mut secrets = Secrets::default();
    let placeholder = secrets.placeholder("a'b\n");
    let hidden = workflow(json!({ "text": format!("={placeholder}{{{{ '{placeholder}' }}}}") }));
    assert_eq!(
        secrets.restore(&hidden).unwrap(),
        workflow(json!({ "text": "=a'b\n{{ 'a\\'b\\n' }}" }))
    );
}
