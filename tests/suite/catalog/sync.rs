//! `flowright catalog sync`, from each of its sources.

use crate::support::{Ran, Sandbox, Server, http, required};
use flowright::catalog::import::{Import, Prose};
use flowright::catalog::{BASE_PACKAGE, Catalog, Parameters, Shape};
use serde_json::{Value, json};

const ACME: &str = "n8n-nodes-acme.anvil";

fn anvil(name: &str) -> Value {
    json!({
        "name": name, "displayName": "Anvil", "description": "Forges horseshoes", "version": [1, 2],
        "group": ["output"], "inputs": ["main"], "outputs": "={{ $parameter.ports }}",
        "usableAsTool": true,
        "properties": [
            {"name": "operation", "type": "options", "default": "drop", "options": [
                {"name": "Drop", "value": "drop"}, {"name": "Lift", "value": "lift"},
            ]},
            {"name": "novel", "type": "fromTheFuture", "options": 7, "displayOptions": []},
        ],
    })
}

async fn sync_file(sandbox: &Sandbox, contents: impl AsRef<[u8]>) -> Ran {
    let file = sandbox.write("nodes.json", contents);
    sandbox.run(&["catalog", "sync", "--file", file.to_str().unwrap()]).await
}

fn catalog_of(sandbox: &Sandbox) -> Catalog {
    Catalog::load(&sandbox.settings().data_dir).unwrap()
}

#[tokio::test]
async fn a_synced_file_is_all_that_is_offered_until_reset() {
    let sandbox = Sandbox::new();
    let nodes = json!([anvil(ACME), anvil("n8n-nodes-other.anvil")]);
    let ran = sync_file(&sandbox, format!("\u{feff}{nodes:#}\r\n")).await;
    assert!(ran.stdout.contains("2 nodes with 4 operations, 0 tool variants"), "{ran:?}");

    let found = sandbox.run(&["search", "lift a horseshoe", "--json"]).await.json_lines();
    assert_eq!(found[0][0]["type"], ACME);
    assert_eq!(found[0][0]["operation"], "anvil.lift");
    assert_eq!(sandbox.run(&["search", "slack", "--json"]).await.stdout, "[]\n");

    let catalog = catalog_of(&sandbox);
    assert_eq!(catalog.recall("every day, lift it with Anvil", 1)[0].operation.id, "anvil.lift");
    let namesake = catalog.operation("anvil@n8n-nodes-other.lift").unwrap();
    assert_eq!(namesake.type_name, "n8n-nodes-other.anvil");
    let (version, definition) = catalog.node(ACME).unwrap().latest();
    assert_eq!(definition.resolve(&Parameters::new(), version).outputs(), None);
    assert!(catalog.credential("httpHeaderAuth").is_some());

    assert_eq!(sandbox.run(&["catalog", "reset"]).await.code, 0);
    assert!(catalog_of(&sandbox).node(ACME).is_none());
}

#[tokio::test]
async fn a_failed_sync_names_the_cause_and_leaves_the_old_catalog() {
    let sandbox = Sandbox::new().with("N8N_PASSWORD", "unused");
    let whole = json!([anvil(ACME)]).to_string();
    assert_eq!(sync_file(&sandbox, &whole).await.code, 0);
    let mut failures = Vec::new();
    for (contents, cause) in [
        (&whole[..200], "line 1 column 200"),
        ("[]", "describes no nodes"),
        (r#"{"nodes": []}"#, "not a JSON list"),
        (r#"[{"name": "a.b"}]"#, "entry 1 is not"),
        (&json!([anvil("anvil")]).to_string(), "does not name its package"),
    ] {
        failures.push((sync_file(&sandbox, contents).await, cause));
    }
    let stopped = Server::stopped_url();
    let from_nowhere = ["catalog", "sync", "--instance", &stopped, "--email", "a@example.com"];
    failures.push((sandbox.run(&from_nowhere).await, "cannot reach n8n"));
    failures.push((sandbox.run(&["catalog", "sync", "--npm", "../here"]).await, "not a version"));
    for (ran, cause) in failures {
        assert!(ran.code != 0 && ran.stderr.contains(cause), "{cause}: {ran:?}");
    }
    assert!(catalog_of(&sandbox).node(ACME).is_some());
}

#[tokio::test]
async fn a_damaged_catalog_is_refused_with_the_way_out() {
    let sandbox = Sandbox::new();
    sync_file(&sandbox, json!([anvil(ACME)]).to_string()).await;
    let path = Catalog::synced_path(&sandbox.settings().data_dir);
    std::fs::write(&path, &std::fs::read(&path).unwrap()[..400]).unwrap();
    let ran = sandbox.run(&["search", "anvil"]).await;
    assert!(ran.code != 0 && ran.stderr.contains("catalog reset"), "{ran:?}");
}

#[test]
fn a_package_gives_nodes_tool_variants_and_output_fields() {
    let schema = json!({"type": "object", "properties": {"weight": {"type": "integer"}}});
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(vec![], <_>::default()));
    for (path, json) in [
        ("types/nodes.json", json!([anvil("anvil")])),
        ("known/nodes.json", json!({"anvil": {"sourcePath": "dist/nodes/Anvil/Anvil.node.js"}})),
        ("nodes/Anvil/__schema__/v1.0.0/lift.json", schema),
    ] {
        let (mut header, text) = (tar::Header::new_gnu(), json.to_string());
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("package/dist/{path}"), text.as_bytes()).unwrap();
    }
    let tarball = archive.into_inner().unwrap().finish().unwrap();
    assert!(Import::default().add_package("n8n-nodes-acme", &tarball[..100]).is_err());

    let mut import = Import::default();
    import.add_package("n8n-nodes-acme", &tarball[..]).unwrap();
    let facts = import.finish(Some("9.9.9"), Prose::Omitted).unwrap();
    assert!(!facts.contains("horseshoes"));
    let catalog = Catalog::from_facts(facts).unwrap();
    assert_eq!(catalog.operation("anvilTool.lift").unwrap().type_name, format!("{ACME}Tool"));
    let lifted =
        catalog.output_fields(ACME, 2.0, &catalog.operation("anvil.lift").unwrap().selectors);
    assert_eq!(lifted.unwrap().fields.field("weight"), Some(&Shape::Number));
    assert_eq!(catalog.output_fields(ACME, 2.0, &Parameters::new()), None);
}

#[tokio::test]
async fn a_real_n8n_has_the_nodes_and_variants_that_we_say_it_has() {
    let (url, email) = (required("FLOWRIGHT_TEST_N8N_URL"), required("FLOWRIGHT_TEST_N8N_EMAIL"));
    let password = required("FLOWRIGHT_TEST_N8N_PASSWORD");
    let sandbox = Sandbox::new().with("N8N_PASSWORD", &password);
    let ran = sandbox.run(&["catalog", "sync", "--instance", &url, "--email", &email]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    let (synced, builtin) = (catalog_of(&sandbox), Catalog::builtin());
    assert_eq!(synced.n8n_version(), builtin.n8n_version());
    assert!(synced.node(&format!("{BASE_PACKAGE}.executeCommand")).is_none());

    let login = json!({"emailOrLdapLoginId": email, "password": password});
    let session = http().post(format!("{url}/rest/login")).json(&login).send().await.unwrap();
    let cookie = session.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let listed = http().get(format!("{url}/types/nodes.json")).header("cookie", cookie).send();
    let listed: Vec<Value> = listed.await.unwrap().json().await.unwrap();
    assert!(listed.len() > 900);
    for real in listed {
        let name = real["name"].as_str().unwrap();
        let ours = builtin.node(name).unwrap_or_else(|| panic!("{name} is missing"));
        assert_eq!(synced.node(name).unwrap().operations(), ours.operations());
        let version = real["version"].as_f64().or(real["version"][0].as_f64()).unwrap();
        let properties = &ours.at(version).unwrap().properties;
        let mut our_names: Vec<_> = properties.iter().map(|it| it.name.as_str()).collect();
        let properties = real["properties"].as_array().unwrap();
        let mut real_names: Vec<_> =
            properties.iter().filter_map(|it| it["name"].as_str()).collect();
        our_names.sort_unstable();
        real_names.sort_unstable();
        assert_eq!(our_names, real_names, "{name}");
    }
}
