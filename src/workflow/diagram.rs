//! A workflow as a picture for a chat. It runs from top to bottom, because a phone shrinks a wide
//! picture past reading, and ignores the positions from n8n's editor for the same reason.

mod arrange;
mod font;
mod svg;

use super::{Graph, MAIN, Node, Workflow};
use crate::catalog::{Catalog, Definition, Port};
use resvg::tiny_skia::{BYTES_PER_PIXEL, IntSize, Pixmap, Transform};
use resvg::usvg;

/// Past these a picture tells nobody anything, and takes seconds to draw.
const MAX_NODES: usize = 200;
const MAX_CONNECTIONS: usize = 600;

const SCALE: f32 = 1.5;
/// A larger picture is drawn at a smaller scale.
const MAX_PIXELS: f32 = 12e6;
const MAX_SIDE: f32 = 12_000.0;

pub struct Diagram {
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum DiagramError {
    #[error("the workflow has no steps to draw")]
    Empty,
    #[error("a diagram shows at most {MAX_NODES} nodes and {MAX_CONNECTIONS} connections")]
    TooLarge,
    #[error("the diagram could not be drawn: {0}")]
    Svg(#[from] usvg::Error),
    #[error("the diagram could not be encoded: {0}")]
    Png(#[from] png::EncodingError),
}

/// A node, and the sub-nodes that serve it.
struct Card {
    name: String,
    /// What kind of node it is.
    kind: String,
    role: Role,
    /// Each with how many sub-nodes lie between it and the card's node.
    helpers: Vec<(usize, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Trigger,
    Step,
    Fork,
    Ai,
    Disabled,
}

/// A connection between two cards.
struct Arrow {
    from: usize,
    to: usize,
    output: usize,
    label: Option<String>,
    carries_errors: bool,
}

pub fn draw(workflow: &Workflow, catalog: &Catalog) -> Result<Diagram, DiagramError> {
    rasterize(&svg(workflow, catalog)?)
}

/// The same picture, with no background, for a browser to draw.
pub fn svg(workflow: &Workflow, catalog: &Catalog) -> Result<String, DiagramError> {
    if workflow.nodes.len() > MAX_NODES || workflow.edges().count() > MAX_CONNECTIONS {
        return Err(DiagramError::TooLarge);
    }
    let (cards, arrows) = cards_and_arrows(workflow, catalog);
    if cards.is_empty() {
        return Err(DiagramError::Empty);
    }
    Ok(svg::write(&workflow.name, &cards, &arrows))
}

/// The cards come in the order in which they run, as far as loops allow.
fn cards_and_arrows(workflow: &Workflow, catalog: &Catalog) -> (Vec<Card>, Vec<Arrow>) {
    let graph = Graph::new(workflow);
    let mut steps = graph.in_order();
    steps.retain(|&node| {
        let is_helper = graph.outgoing(node).iter().any(|wire| wire.kind != MAIN);
        !is_helper && workflow.nodes[node].short_type() != "stickyNote"
    });
    // Of several triggers, the one that the workflow lists first goes on the left.
    steps.sort_by_key(|&node| if graph.inputs(node).next().is_none() { node } else { usize::MAX });

    let mut cards = Vec::new();
    let mut arrows = Vec::new();
    for (from, &step) in steps.iter().enumerate() {
        let node = &workflow.nodes[step];
        let definition = definition(node, catalog);
        let outputs = definition.map(|it| output_names(node, it)).unwrap_or_default();
        let error_output = node.has_error_output().then_some(outputs.len().max(1));
        for wire in graph.outputs(step) {
            let Some(to) = steps.iter().position(|&step| step == wire.to) else { continue };
            let carries_errors = error_output == Some(wire.output);
            let label = match outputs.get(wire.output) {
                _ if carries_errors => Some("error".to_owned()),
                name => name.filter(|_| outputs.len() > 1).cloned(),
            };
            arrows.push(Arrow { from, to, output: wire.output, label, carries_errors });
        }
        let helpers = helpers(step, &graph, workflow, catalog);
        let role = match definition {
            _ if node.is_disabled() => Role::Disabled,
            Some(definition) if definition.trigger => Role::Trigger,
            _ if outputs.len() > 1 => Role::Fork,
            _ if !helpers.is_empty() => Role::Ai,
            _ => Role::Step,
        };
        cards.push(Card {
            name: legible_name(node, catalog),
            kind: kind(node, catalog),
            role,
            helpers,
        });
    }
    (cards, arrows)
}

fn helpers(
    step: usize,
    graph: &Graph,
    workflow: &Workflow,
    catalog: &Catalog,
) -> Vec<(usize, String)> {
    let attached_to = |node: usize, depth: usize| {
        let wires = graph.incoming(node).iter().rev().filter(|wire| wire.kind != MAIN);
        wires.map(move |wire| (depth, wire.from))
    };
    let mut seen = vec![false; workflow.nodes.len()];
    let mut pending: Vec<_> = attached_to(step, 0).collect();
    let mut helpers = Vec::new();
    while let Some((depth, node)) = pending.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            helpers.push((depth, legible_name(&workflow.nodes[node], catalog)));
            pending.extend(attached_to(node, depth + 1));
        }
    }
    helpers
}

fn definition<'a>(node: &Node, catalog: &'a Catalog) -> Option<&'a Definition> {
    let node_type = catalog.node(&node.type_name)?;
    Some(node_type.at(node.version()).unwrap_or_else(|| node_type.latest().1))
}

fn output_names(node: &Node, definition: &Definition) -> Vec<String> {
    let resolved = definition.resolve(&node.parameters, node.version());
    let outputs = resolved.outputs().unwrap_or_default();
    let named = |(at, port): (usize, &Port)| match port.name.as_str() {
        "" => at.to_string(),
        name => name.to_owned(),
    };
    outputs.iter().enumerate().map(named).collect()
}

fn kind(node: &Node, catalog: &Catalog) -> String {
    let name = definition(node, catalog).map_or(node.short_type(), |it| &it.display_name);
    // Renamed nodes carry their former name in brackets.
    font::legible(name.split(" (").next().unwrap_or(name))
}

/// A name in a script that the font lacks gives way to the kind of node.
fn legible_name(node: &Node, catalog: &Catalog) -> String {
    Some(font::legible(&node.name))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| kind(node, catalog))
}

fn rasterize(svg: &str) -> Result<Diagram, DiagramError> {
    let resolvers = usvg::Resolvers { font: &font::Embedded, ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = SCALE.min((MAX_PIXELS / (width * height)).sqrt()).min(MAX_SIDE / width.max(height));
    let (width, height) = ((width * scale).ceil() as u32, (height * scale).ceil() as u32);
    let white = vec![u8::MAX; width as usize * height as usize * BYTES_PER_PIXEL];
    let pixmap = IntSize::from_wh(width, height).and_then(|size| Pixmap::from_vec(white, size));
    let mut pixmap = pixmap.ok_or(DiagramError::Empty)?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());

    // tiny-skia's own encoder copies the pixels and compresses hard, which takes longer than drawing.
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header()?.write_image_data(pixmap.data())?;
    Ok(Diagram { png, width, height })
}
