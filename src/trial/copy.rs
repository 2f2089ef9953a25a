//! Builds the copy that n8n runs. It holds only pure nodes, and keeps every step's name.
//!
//! A stand-in is a Set that evaluates the step's expressions and picks its reply, a Split Out that
//! turns the reply into items, and a Switch if the step has several outputs.

use super::steps::{Role, Step, Steps, is_tame};
use super::trace::{Leaf, Trace, with_program};
use crate::catalog::BASE_PACKAGE;
use crate::escape::pointer_key;
use crate::workflow::{Edge, MAIN, Node, Workflow};
use oxc_ast::AstKind;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// What code throws when one of its loops does not end.
pub const ENDLESS_CODE: &str = "a loop in its code did not end";
const MOST_CODE_ROUNDS: usize = 1_000_000;
/// A loop whose items multiply is cut before it fills n8n's memory.
const MOST_LOOP_ITEMS: usize = 2_000;
const MOST_EXITS: usize = 100;
const MOST_PROBED: usize = 60;
/// These have a value only inside the real node, or need a file.
const NOT_IN_A_STAND_IN: [&str; 6] =
    ["$response", "$request", "$pageCount", "$parameter", "$fromAI", "binary"];

pub struct Copy {
    pub workflow: Workflow,
    /// The name of the webhook that starts it.
    pub start: String,
    pub path: String,
    /// By step.
    pub probes: HashMap<usize, Probe>,
    /// Each node that cuts a loop short, with the step to which the loop returns.
    pub guards: Vec<(String, usize)>,
    /// The step that each added node works for.
    pub owners: HashMap<String, usize>,
}

/// A node that evaluates a step's expressions.
pub struct Probe {
    pub name: String,
    /// The JSON pointer of each value in the step's parameters. It comes out as `value0`, `value1`…
    pub values: Vec<String>,
    /// The index of each in the step's facts. It comes out as `leaf0`, `leaf1`…
    pub leaves: Vec<usize>,
}

impl Copy {
    /// No loop goes round more than `rounds` times.
    pub fn of(steps: &Steps<'_>, trace: &Trace<'_>, rounds: usize) -> Self {
        let path = format!("flowright-trial-{}", uuid::Uuid::new_v4().simple());
        let mut settings = steps.workflow.settings.clone();
        settings.retain(|key, _| matches!(key.as_str(), "timezone" | "executionOrder"));
        let mut copy = Self {
            workflow: Workflow { settings, ..Workflow::default() },
            start: format!("Trial {}", &path[path.len() - 8..]),
            path,
            probes: HashMap::new(),
            guards: Vec::new(),
            owners: HashMap::new(),
        };
        let hook = json!({ "httpMethod": "POST", "path": copy.path, "options": {} });
        let mut start = node(&copy.start, "webhook", 2.0, hook);
        start.rest.insert("webhookId".into(), uuid::Uuid::new_v4().to_string().into());
        copy.workflow.nodes.push(start);
        let entries: Vec<_> = (0..steps.all.len()).map(|at| copy.add(steps, trace, at)).collect();
        copy.start_triggers(steps, &entries);
        for wire in steps.order.iter().flat_map(|&at| steps.inputs(at)) {
            let (mut from, mut output) = (steps.name(wire.from).to_owned(), wire.output);
            if output >= MOST_EXITS {
                continue;
            }
            if steps.closes_loop(wire) {
                let name = format!("{} guard {}", copy.start, copy.guards.len());
                let test = format!("$runIndex < {rounds} && $itemIndex < {MOST_LOOP_ITEMS}");
                copy.place(steps, wire.to, switch(&name, 2, &format!("{test} ? 0 : 1")));
                copy.link((&from, output), (&name, 0));
                copy.guards.push((name.clone(), wire.to));
                (from, output) = (name, 0);
            }
            let is_real =
                !steps.all[wire.to].is_stood_in() && steps.all[wire.to].role != Role::Idle;
            copy.link((&from, output), (&entries[wire.to], if is_real { wire.input } else { 0 }));
            let beside = copy.probes.get(&wire.to).filter(|_| is_real).map(|it| it.name.clone());
            beside.into_iter().for_each(|probe| copy.link((&from, output), (&probe, 0)));
        }
        copy
    }

    /// Adds the nodes for one step, and gives the name of the first.
    fn add(&mut self, steps: &Steps<'_>, trace: &Trace<'_>, at: usize) -> String {
        let (step, name) = (&steps.all[at], steps.name(at));
        let feed = format!("$('{}').first().json.body", self.start);
        let mut chain = match step.role {
            Role::Idle => vec![node(name, "noOp", 1.0, json!({}))],
            Role::Real | Role::Live => {
                if step.kind == "set" || step.role == Role::Live {
                    let mut probe = self.probe(step, trace, at, None);
                    probe.rest.insert("onError".into(), "continueRegularOutput".into());
                    self.place(steps, at, probe);
                }
                vec![real(step)]
            }
            Role::Trigger => vec![split(name, "body.items")],
            Role::Passes | Role::Answers => {
                let by_input =
                    format!("({feed}.replies[{at}][$runIndex] ?? {feed}.replies[{at}][0])");
                let passed = format!("[{{ ...$json, ...{feed}.additions[{at}] }}]");
                let reply = format!(
                    "{feed}.replies[{at}] ? ({by_input}[$itemIndex] ?? {by_input}[0]) : {passed}"
                );
                vec![self.probe(step, trace, at, Some(reply)), split(name, "reply")]
            }
        };
        let exits = steps.exits(at).last().map_or(1, |last| MOST_EXITS.min(last + 1));
        if exits > 1 && (step.is_stood_in() || step.role == Role::Trigger) {
            chain.iter_mut().last().into_iter().for_each(|it| it.name = self.helper("items", at));
            chain.push(switch(name, exits, &format!("{feed}.exits[{at}]")));
        }
        for pair in chain.windows(2) {
            self.link((&pair[0].name, 0), (&pair[1].name, 0));
        }
        let first = chain[0].name.clone();
        chain.into_iter().for_each(|node| self.place(steps, at, node));
        first
    }

    fn start_triggers(&mut self, steps: &Steps<'_>, entries: &[String]) {
        let (start, name) = (self.start.clone(), format!("{} choice", self.start));
        let triggers: Vec<_> = steps.triggers().collect();
        let chosen = format!("{triggers:?}.indexOf($json.body.trigger)");
        self.workflow.nodes.push(switch(&name, triggers.len(), &chosen));
        self.link((&start, 0), (&name, 0));
        for (output, &at) in triggers.iter().enumerate() {
            self.link((&name, output), (&entries[at], 0));
        }
    }

    fn probe(
        &mut self,
        step: &Step<'_>,
        trace: &Trace<'_>,
        at: usize,
        reply: Option<String>,
    ) -> Node {
        let mut found = Vec::new();
        for (name, value) in step.evaluated_parameters().filter(|_| step.role != Role::Real) {
            expressions(format!("/{}", pointer_key(name)), &value, &mut found);
        }
        found.retain(|(_, text)| may_evaluate(text));
        let braced = |leaf: &Leaf| format!("={{{{ ({}) }}}}", leaf.source);
        let leaves = trace.facts[at].leaves.iter().map(|(_, leaf)| braced(leaf)).enumerate();
        let leaves: Vec<_> = leaves.take(MOST_PROBED).filter(|(_, it)| may_evaluate(it)).collect();
        let values = found.iter().enumerate().map(|(n, (_, it))| (format!("value{n}"), it.clone()));
        let assignments = values
            .chain(leaves.iter().map(|(n, text)| (format!("leaf{n}"), text.clone())))
            .chain(reply.map(|reply| ("reply".to_owned(), format!("={{{{ {reply} }}}}"))));
        let mut node = set(&self.helper("values", at), assignments);
        node.rest.extend(kept(step, &["executeOnce"]));
        let probe = Probe {
            name: node.name.clone(),
            values: found.into_iter().map(|(pointer, _)| pointer).collect(),
            leaves: leaves.into_iter().map(|(n, _)| n).collect(),
        };
        self.probes.insert(at, probe);
        node
    }

    fn helper(&self, job: &str, at: usize) -> String {
        format!("{} {job} {at}.", self.start)
    }

    /// n8n runs branches from the top of the canvas down, so positions are kept.
    fn place(&mut self, steps: &Steps<'_>, at: usize, mut node: Node) {
        node.position = steps.all[at].node.position.clone();
        self.owners.insert(node.name.clone(), at);
        self.workflow.nodes.push(node);
    }

    fn link(&mut self, (from, output): (&str, usize), (to, input): (&str, usize)) {
        self.workflow.connect(Edge { from, kind: MAIN, output, to, input });
    }
}

fn real(step: &Step<'_>) -> Node {
    let rest = kept(step, &["executeOnce", "alwaysOutputData", "onError", "continueOnFail"]);
    let mut node = Node { rest, ..step.node.clone() };
    if let Some(Value::String(code)) = node.parameters.get_mut("jsCode") {
        *code = with_counted_loops(code);
    }
    node
}

fn kept(step: &Step<'_>, keys: &[&str]) -> Map<String, Value> {
    let settings = step.node.rest.iter().filter(|(key, _)| keys.contains(&key.as_str()));
    settings.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn may_evaluate(expression: &str) -> bool {
    !NOT_IN_A_STAND_IN.iter().any(|name| expression.contains(name))
        && is_tame(&set("", [(String::new(), expression.to_owned())]))
}

fn expressions(pointer: String, value: &Value, found: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) if text.starts_with('=') => found.push((pointer, text.clone())),
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(at, item)| expressions(format!("{pointer}/{at}"), item, found)),
        Value::Object(fields) => (fields.iter()).for_each(|(key, it)| {
            expressions(format!("{pointer}/{}", pointer_key(key)), it, found)
        }),
        _ => {}
    }
}

fn node(name: &str, kind: &str, version: f64, parameters: Value) -> Node {
    let Value::Object(parameters) = parameters else { unreachable!("parameters are an object") };
    Node { parameters, ..Node::new(name, format!("{BASE_PACKAGE}.{kind}"), version) }
}

fn set(name: &str, values: impl IntoIterator<Item = (String, String)>) -> Node {
    let entry = |(name, value)| json!({ "id": name, "name": name, "value": value, "type": "any" });
    let entries: Vec<_> = values.into_iter().map(entry).collect();
    node(name, "set", 3.4, json!({ "assignments": { "assignments": entries }, "options": {} }))
}

fn split(name: &str, field: &str) -> Node {
    node(name, "splitOut", 1.0, json!({ "fieldToSplitOut": field, "options": {} }))
}

fn switch(name: &str, outputs: usize, chosen: &str) -> Node {
    let output = format!("={{{{ {chosen} }}}}");
    let parameters = json!({ "mode": "expression", "numberOutputs": outputs, "output": output });
    node(name, "switch", 3.2, parameters)
}

/// All of an n8n's code shares one process, which a loop without end would hold for minutes.
fn with_counted_loops(code: &str) -> String {
    struct Bodies(Vec<(u32, &'static str)>);
    impl<'a> Visit<'a> for Bodies {
        fn enter_node(&mut self, kind: AstKind<'a>) {
            let body = match kind {
                AstKind::WhileStatement(it) => &it.body,
                AstKind::DoWhileStatement(it) => &it.body,
                AstKind::ForStatement(it) => &it.body,
                AstKind::ForOfStatement(it) => &it.body,
                _ => return,
            };
            self.0.extend([(body.span().start, "{ trialRound(); "), (body.span().end, " }")]);
        }
    }
    let mut bodies = Bodies(Vec::new());
    with_program(code, |program| bodies.visit_program(program));
    if bodies.0.is_empty() {
        return code.to_owned();
    }
    bodies.0.sort();
    // It stays on the first line, so that errors name the lines that the user knows.
    let mut counted = format!(
        "let trialRounds = 0; const trialRound = () => \
         {{ if (++trialRounds > {MOST_CODE_ROUNDS}) throw new Error('{ENDLESS_CODE}') }}; "
    );
    let mut copied = 0;
    for (at, addition) in bodies.0 {
        counted += &code[copied..at as usize];
        counted += addition;
        copied = at as usize;
    }
    counted + &code[copied..]
}
