//! Small workflows, and a short way to deploy them.

use crate::support::{Sandbox, http, required, unique};
use flowright::deploy::{Approves, DeployError, Deployed, Order, Proposal};
use flowright::message::{Platform, UserId};
use flowright::redact::Secrets;
use flowright::services::Services;
use flowright::team::{Actor, Standing};
use flowright::workflow::{Edge, MAIN, Node, Workflow};
use serde_json::{Value, json};

pub const ANN: UserId = UserId { platform: Platform::Telegram, id: 1 };
pub const BOB: UserId = UserId { platform: Platform::Discord, id: 1234567890123456789 };

pub fn node(name: &str, short_type: &str, version: f64, parameters: Value) -> Node {
    let mut node = Node::new(name, format!("n8n-nodes-base.{short_type}"), version);
    node.parameters = serde_json::from_value(parameters).unwrap();
    node
}

/// The nodes one after another, under a name of its own.
pub fn chain<const N: usize>(nodes: [Node; N]) -> Workflow {
    let name = format!("{} (50% \\ done)", unique("deploy").replace('-', ""));
    let mut workflow = Workflow { name, ..Workflow::default() };
    for pair in nodes.windows(2) {
        workflow.connect(Edge {
            from: &pair[0].name,
            kind: MAIN,
            output: 0,
            to: &pair[1].name,
            input: 0,
        });
    }
    workflow.nodes = nodes.into();
    workflow
}

pub fn webhook(path: &str) -> Node {
    node(
        "Hook",
        "webhook",
        2.1,
        json!({ "httpMethod": "POST", "path": path, "responseMode": "lastNode" }),
    )
}

pub fn greeter(path: &str) -> Workflow {
    let greeting =
        json!({ "name": "text", "type": "string", "value": "=Hi {{ $json.body.name }}" });
    chain([
        webhook(path),
        node("Greet", "set", 3.4, json!({ "assignments": { "assignments": [greeting] } })),
    ])
}

pub async fn deploy(
    services: &Services,
    owner: UserId,
    workflow: &Workflow,
    order: &Order,
) -> Result<Deployed, DeployError> {
    let (mut workflow, mut secrets) = (workflow.clone(), Secrets::default());
    secrets.hide_workflow(&mut workflow);
    let deployer = services.deployer()?;
    // These tests are not about approval, so the owner is an admin who gives it.
    let actor =
        Actor::new(&services.settings, &services.store, owner, Standing::Admin, &[]).await?;
    let proposal = Proposal::new(&actor, &workflow, &secrets);
    let proposal = Proposal { approves: Approves::Everything, publish: true, ..proposal };
    deployer.deploy(deployer.prepare(proposal).await?, order).await
}

pub async fn publish(services: &Services, workflow: &Workflow) -> Result<Deployed, DeployError> {
    deploy(services, ANN, workflow, &Order::once("a test")).await
}

pub async fn call(deployed: &Deployed) -> reqwest::Response {
    http().post(&deployed.addresses[0].url).json(&json!({ "name": "Ann" })).send().await.unwrap()
}

pub async fn copies_in_n8n(workflow: &Workflow) -> usize {
    let first_word = workflow.name.split(' ').next().unwrap();
    Sandbox::real_n8n().workflows_named(first_word).await.unwrap().len()
}

/// A call to the real n8n's API that goes round our own client.
pub fn api(method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
    let url = format!("{}/api/v1/{path}", required("FLOWRIGHT_TEST_N8N_URL"));
    http().request(method, url).header("X-N8N-API-KEY", required("FLOWRIGHT_TEST_N8N_KEY"))
}
