//! Each picture is also saved under `target/tmp/diagrams`, to be looked at.

use flowright::catalog::Catalog;
use flowright::workflow::diagram::{self, Diagram, DiagramError};
use flowright::workflow::{Edge, MAIN, Node, Workflow};
use serde_json::json;
use std::path::Path;

fn workflow(name: &str, nodes: &[(&str, &str)], edges: &[(&str, usize, &str)]) -> Workflow {
    let node = |&(name, id): &(&str, &str)| match Catalog::builtin().operation(id) {
        Some(operation) => Node::new(name, operation.type_name.clone(), operation.version),
        None => Node::new(name, id, 1.0),
    };
    let mut workflow = Workflow {
        name: name.to_owned(),
        nodes: nodes.iter().map(node).collect(),
        ..Workflow::default()
    };
    for &(from, output, to) in edges {
        workflow.connect(Edge { from, kind: MAIN, output, to, input: 0 });
    }
    workflow
}

fn draw(file: &str, workflow: &Workflow) -> Diagram {
    let diagram = diagram::draw(workflow, Catalog::builtin()).unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("diagrams");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(file).with_extension("png"), &diagram.png).unwrap();
    diagram
}

fn has_colour(diagram: &Diagram, colour: [u8; 3]) -> bool {
    let mut reader = png::Decoder::new(std::io::Cursor::new(&diagram.png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels.chunks(4).any(|pixel| pixel[..3] == colour)
}

const INK: [u8; 3] = [0x1c, 0x24, 0x30];
const ERROR_INK: [u8; 3] = [0xc9, 0x37, 0x2c];

#[test]
fn branches_loops_and_errors() {
    let nodes = [
        ("New order", "webhook"),
        ("Is it large?", "if"),
        ("Tell sales", "slack"),
        ("Each item", "splitInBatches"),
        ("Reserve stock", "httpRequest"),
        ("Pause", "wait"),
        ("Report the failure", "gmail"),
        ("Join", "merge"),
        ("Answer", "respondToWebhook"),
    ];
    let edges = [
        ("New order", 0, "Is it large?"),
        ("Is it large?", 0, "Tell sales"),
        ("Is it large?", 1, "Each item"),
        ("Each item", 0, "Join"),
        ("Each item", 1, "Reserve stock"),
        ("Reserve stock", 0, "Pause"),
        ("Reserve stock", 1, "Report the failure"),
        ("Pause", 0, "Each item"),
        ("Tell sales", 0, "Join"),
        ("Join", 0, "Answer"),
    ];
    let mut orders = workflow("Orders", &nodes, &edges);
    assert!(!has_colour(&draw("orders", &orders), ERROR_INK));
    orders
        .node_mut("Reserve stock")
        .unwrap()
        .rest
        .insert("onError".to_owned(), json!("continueErrorOutput"));
    let diagram = draw("orders", &orders);
    assert!(has_colour(&diagram, ERROR_INK) && has_colour(&diagram, INK));
}

#[test]
fn sub_nodes_are_listed_in_their_node() {
    let nodes = [
        ("Question", "chatTrigger"),
        ("Assistant", "agent"),
        ("GPT", "lmChatOpenAi"),
        ("Memory", "memoryBufferWindow"),
        ("Handbook", "vectorStoreInMemory"),
        ("Embeddings", "embeddingsOpenAi"),
        ("Log it", "googleSheets"),
    ];
    let mut helpdesk =
        workflow("Help desk", &nodes, &[("Question", 0, "Assistant"), ("Assistant", 0, "Log it")]);
    let unattached = draw("sub-nodes", &helpdesk);
    for (from, kind, to) in [
        ("GPT", "ai_languageModel", "Assistant"),
        ("Memory", "ai_memory", "Assistant"),
        ("Handbook", "ai_tool", "Assistant"),
        ("Embeddings", "ai_embedding", "Handbook"),
    ] {
        helpdesk.connect(Edge { from, kind, output: 0, to, input: 0 });
    }
    let attached = draw("sub-nodes", &helpdesk);
    assert!(attached.width < unattached.width && attached.height > unattached.height);
}

#[test]
fn no_name_breaks_the_picture_or_widens_it() {
    let long = "A name that goes on and on ".repeat(500);
    let names = [
        &long,
        "</text><image href=\"x\"/>&amp;",
        "\0\u{202e}gnp.exe\n@everyone",
        "毎朝の通知",
        "שלום مرحبا Привет 🎉",
        "",
    ];
    let nodes = names.map(|name| (name, "slack"));
    let edges: Vec<_> =
        names.windows(2).map(|pair| (pair[0], 0, pair[1])).chain([("", 0, "")]).collect();
    let diagram = draw("names", &workflow(&format!("<b>{long}"), &nodes, &edges));
    assert_eq!(
        diagram.width,
        draw("one", &workflow("One", &[("Only", "community.thing")], &[])).width
    );
}

#[test]
fn draws_a_hundred_nodes_and_refuses_a_thousand() {
    let tree = |count: usize| {
        let names: Vec<_> = (0..count).map(|at| format!("Step {at}")).collect();
        let nodes: Vec<_> = names
            .iter()
            .enumerate()
            .map(|(at, name)| (name.as_str(), if at % 10 == 9 && at < 50 { "if" } else { "set" }))
            .collect();
        let edge = |at: usize| match at % 10 {
            0 => (names[(at / 10 - 1) / 2 * 10 + 9].as_str(), at / 10 % 2, names[at].as_str()),
            _ => (names[at - 1].as_str(), 0, names[at].as_str()),
        };
        workflow("Large", &nodes, &(1..count).map(edge).collect::<Vec<_>>())
    };
    assert!(draw("hundred", &tree(100)).png.len() < 5_000_000);
    assert!(matches!(diagram::draw(&tree(1000), Catalog::builtin()), Err(DiagramError::TooLarge)));
}
