//! What needs an admin's approval. Except in `real_n8n`, workflows are only read.

mod corpus;
mod hosts;
mod real_n8n;
mod scripts;

use crate::support::Sandbox;
use crate::support::nodes::{chain, node, with};
use flowright::catalog::Catalog;
use flowright::config::PolicySettings;
use flowright::plan::Pattern;
use flowright::policy::{self, Concern, Context, Kind};
use flowright::workflow::compile::compile;
use serde_json::{Value, json};

fn review(workflow: Value, context: &Context<'_>) -> Vec<Concern> {
    policy::review(&serde_json::from_value(workflow).unwrap(), Catalog::builtin(), context)
}

fn kinds_under(context: &Context<'_>, node: Value) -> Vec<Kind> {
    review(chain([node]), context).iter().map(|concern| concern.kind).collect()
}

fn kinds(short_type: &str, parameters: Value) -> Vec<Kind> {
    kinds_under(&Context::new(&PolicySettings::default()), node("Step", short_type, parameters))
}

fn settings(toml: &str) -> PolicySettings {
    Sandbox::new().with_settings_file(&format!("[policy]\n{toml}")).settings().policy
}

#[test]
fn what_the_compiler_writes_needs_no_approval() {
    let settings = PolicySettings::default();
    let to_chat = json!({"steps": [
        {"op": "schedule", "args": {"every": "1 minutes"}},
        {"op": "chat.send", "args": {"text": "It is {{$now.toFormat('HH:mm')}}"}},
    ]});
    let plans = Pattern::builtin().iter().map(|pattern| pattern.plan.clone());
    for plan in plans.chain([serde_json::from_value(to_chat).unwrap()]) {
        let workflow = compile(plan, Catalog::builtin()).workflow;
        assert!(workflow.nodes.len() > 1, "{}", workflow.name);
        assert_eq!(policy::review(&workflow, Catalog::builtin(), &Context::new(&settings)), []);
    }
}

#[test]
fn every_version_and_tool_variant_of_a_restricted_node_is_held() {
    let settings = PolicySettings::default();
    let mut tools = 0;
    for (kind, names) in [
        (Kind::Shell, "executeCommand ssh git"),
        (
            Kind::Files,
            "readWriteFile readBinaryFile readBinaryFiles writeBinaryFile localFileTrigger",
        ),
        (Kind::N8nApi, "n8n"),
        (Kind::DataTable, "dataTable evaluation evaluationTrigger"),
        (Kind::OtherWorkflow, "executeWorkflow toolWorkflow retrieverWorkflow messageAnAgent"),
    ] {
        for name in names.split(' ') {
            let plain = node("Step", name, json!({}))["type"].as_str().unwrap().to_owned();
            for known in Catalog::builtin().nodes().filter(|it| it.plain_name() == plain) {
                tools += usize::from(known.name() != plain);
                for version in known.versions() {
                    let step = json!(flowright::workflow::Node::new("Step", known.name(), version));
                    let step = with(step, "disabled", version == 1.0);
                    assert_eq!(kinds_under(&Context::new(&settings), step), [kind], "{known:?}");
                }
            }
        }
    }
    assert!(tools >= 3, "{tools}");
}

#[test]
fn the_admin_api_is_held_by_its_credential_too() {
    let call = json!({"url": "https://n8n.example/api/v1/workflows",
        "authentication": "predefinedCredentialType", "nodeCredentialType": "n8nApi"});
    assert_eq!(kinds("httpRequest", call), [Kind::N8nApi]);
}

#[test]
fn only_ones_own_workflows_are_called_freely() {
    let (settings, own) = (PolicySettings::default(), ["mine".to_owned()]);
    let context = Context { own_workflows: &own, ..Context::new(&settings) };
    for name in ["executeWorkflow", "toolWorkflow", "retrieverWorkflow"] {
        let call = |parameters| kinds_under(&context, node("Step", name, parameters));
        assert_eq!(call(json!({"workflowId": "mine"})), []);
        assert_eq!(call(json!({"workflowId": {"__rl": true, "mode": "id", "value": "mine"}})), []);
        for other in [
            json!({"workflowId": "theirs"}),
            json!({"workflowId": "={{ $json.id }}"}),
            json!({"workflowId": "mine", "source": "localFile", "workflowPath": "flow.json"}),
            json!({"workflowId": "mine", "source": "url", "workflowUrl": "https://flows.example"}),
            json!({"workflowId": "mine", "source": "={{ $json.source }}"}),
        ] {
            assert_eq!(call(other.clone()), [Kind::OtherWorkflow], "{other}");
        }
    }
    let on_error = |id| review(with(chain([]), "settings", json!({"errorWorkflow": id})), &context);
    assert_eq!(on_error("mine"), []);
    assert_eq!(on_error("theirs")[0].path, "settings.errorWorkflow");
}

#[test]
fn inline_workflows_hide_nothing() {
    let inline = |inner: Value| json!({"source": "parameter", "workflowJson": inner});
    let around = |step: Value| inline(chain([step]).to_string().into());
    let shell = || node("Inner", "executeCommand", json!({"command": "true"}));
    assert_eq!(kinds("executeWorkflow", around(node("Inner", "noOp", json!({})))), []);
    assert_eq!(kinds("toolWorkflow", around(shell())), [Kind::Shell]);
    assert_eq!(kinds("executeWorkflow", inline(chain([shell()]))), [Kind::Shell]);
    let nested =
        |depth| (0..depth).fold(shell(), |it, _| node("In", "executeWorkflow", around(it)));
    assert_eq!(kinds("executeWorkflow", around(nested(2))), [Kind::Shell]);
    assert_eq!(kinds("executeWorkflow", around(nested(6))), [Kind::OtherWorkflow]);

    let signed =
        with(node("Inner", "slack", json!({})), "credentials", json!({"slackApi": {"id": 7}}));
    assert_eq!(kinds("executeWorkflow", around(signed)), [Kind::SharedCredential]);
    for unreadable in ["={{ $json.body }}", "{\"nodes\": [", "{\"nodes\": [{}]}"] {
        assert_eq!(kinds("executeWorkflow", inline(unreadable.into())), [Kind::OtherWorkflow]);
    }
}

#[test]
fn the_admin_opens_tables_and_node_types() {
    let settings = settings("allowed_tables = ['rota']\nallowed_nodes = 'ssh, n8n-nodes-pdf.pdf'");
    let under = |step| kinds_under(&Context::new(&settings), step);
    let table = |resource: &str, id: &str| {
        let id = json!({"__rl": true, "mode": "id", "value": id});
        under(node("Step", "dataTableTool", json!({"resource": resource, "dataTableId": id})))
    };
    assert_eq!(table("row", "rota"), []);
    assert_eq!(table("row", "salaries"), [Kind::DataTable]);
    assert_eq!(table("table", "rota"), [Kind::DataTable]);
    assert_eq!(kinds("vectorStoreInMemory", json!({})), [Kind::DataTable]);

    assert_eq!(under(node("Step", "ssh", json!({"command": "uptime"}))), []);
    assert_eq!(under(node("Step", "ssh", json!({"command": "={{ $env.KEY }}"}))), [Kind::Code]);
    let of_type = |name: &str| under(with(node("Step", "noOp", json!({})), "type", name));
    assert_eq!(of_type("n8n-nodes-pdf.pdf"), []);
    assert_eq!(of_type("n8n-nodes-browser.browser"), [Kind::UnknownNode]);
}

#[test]
fn schedules_and_polls_keep_their_distance() {
    let rules = |entries: Value| kinds("scheduleTrigger", json!({"rule": {"interval": entries}}));
    let cron = |pattern: &str| json!({"field": "cronExpression", "expression": pattern});
    let minutely = json!({"field": "minutes", "minutesInterval": 1});
    assert_eq!(rules(json!([minutely, cron("0 9 * * 1"), {}])), []);
    let custom = json!({"item": [{"mode": "custom", "cronExpression": "*/5 * * * * *"}]});
    for found in [
        rules(json!([{"field": "seconds"}])),
        rules(vec![json!({}); 101].into()),
        rules(json!([cron("0 * * * * *"), cron("20 * * * * *")])),
        rules(json!([minutely, cron("* * * 24 12 *")])),
        rules(json!([cron("={{ '* * * * * *' }}")])),
        kinds("cron", json!({"triggerTimes": custom})),
        kinds("gmailTrigger", json!({"pollTimes": custom})),
        kinds("interval", json!({"interval": 59})),
    ] {
        assert_eq!(found, [Kind::FrequentSchedule]);
    }
    assert_eq!(kinds("interval", json!({"unit": "minutes"})), []);

    let every_minute = node("Step", "scheduleTrigger", json!({"rule": {"interval": [minutely]}}));
    let found = review(chain([every_minute]), &Context::new(&settings("min_interval_s = 300")));
    assert_eq!(found[0].to_string(), "Step runs more often than every 300 seconds");
    assert!(!found[0].note().is_error());
}
