//! Decides which nodes run for real. Whatever is not known to be pure is stood in.

use crate::catalog::{AI_PACKAGE, BASE_PACKAGE, Catalog, Output, Resolved};
use crate::policy;
use crate::workflow::{Graph, Node, Wire, Workflow, script, strings};
use regex::Regex;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Stood in, these hand on the items that they get.
const PASS_ITEMS_ON: [&str; 13] = [
    "executionData",
    "filter",
    "if",
    "limit",
    "noOp",
    "removeDuplicates",
    "respondToWebhook",
    "sentimentAnalysis",
    "sort",
    "splitInBatches",
    "switch",
    "textClassifier",
    "wait",
];
const READING_VERBS: [&str; 8] =
    ["get", "read", "search", "list", "select", "find", "lookup", "execute"];

pub struct Steps<'a> {
    pub workflow: &'a Workflow,
    pub graph: Graph<'a>,
    /// In the order of the workflow's nodes.
    pub all: Vec<Step<'a>>,
    /// Those that a trigger leads to, each before those that it leads to.
    pub order: Vec<usize>,
    rank: Vec<usize>,
}

pub struct Step<'a> {
    pub node: &'a Node,
    pub resolved: Option<Resolved<'a>>,
    /// The type without its package, for a node of n8n's own; else empty.
    pub kind: &'a str,
    pub role: Role,
    pub output: Option<&'a Output>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Trigger,
    /// Runs as it is.
    Real,
    /// A read of the outside that the user asked for.
    Live,
    /// Stood in by something that hands its input on.
    Passes,
    /// Stood in by something that gives a sample reply.
    Answers,
    /// Turned off, out of reach, or attached to an AI node.
    Idle,
}

impl<'a> Steps<'a> {
    /// `may_read` says whether a node that only reads may do so for real.
    pub fn of(
        workflow: &'a Workflow,
        catalog: &'a Catalog,
        may_read: impl Fn(&Node) -> bool,
    ) -> Self {
        let graph = Graph::new(workflow);
        let mut all: Vec<_> =
            workflow.nodes.iter().map(|node| Step::new(node, catalog, &may_read)).collect();
        let triggers = (0..all.len()).filter(|&at| all[at].role == Role::Trigger);
        let reached = graph.reachable(triggers);
        let mut order = graph.in_order();
        order.retain(|&at| {
            reached[at] && (all[at].role == Role::Trigger || graph.inputs(at).next().is_some())
        });
        let mut rank = vec![usize::MAX; all.len()];
        order.iter().enumerate().for_each(|(place, &at)| rank[at] = place);
        for (step, _) in all.iter_mut().zip(&rank).filter(|(_, rank)| **rank == usize::MAX) {
            step.role = Role::Idle;
        }
        Self { workflow, graph, all, order, rank }
    }

    pub fn triggers(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().filter(|&at| self.all[at].role == Role::Trigger)
    }

    pub fn name(&self, at: usize) -> &'a str {
        &self.all[at].node.name
    }

    pub fn is_connected(&self, at: usize) -> bool {
        self.rank[at] != usize::MAX
    }

    /// The connections that can bring a step items.
    pub fn inputs(&self, at: usize) -> impl Iterator<Item = &Wire<'a>> {
        let takes_items = self.all[at].role != Role::Trigger;
        self.graph.inputs(at).filter(move |wire| takes_items && self.is_connected(wire.from))
    }

    /// The outputs of a step that lead somewhere.
    pub fn exits(&self, at: usize) -> BTreeSet<usize> {
        self.graph.outputs(at).map(|wire| wire.output).collect()
    }

    pub fn closes_loop(&self, wire: &Wire<'_>) -> bool {
        self.rank[wire.to] <= self.rank[wire.from]
    }
}

impl<'a> Step<'a> {
    fn new(node: &'a Node, catalog: &'a Catalog, may_read: impl Fn(&Node) -> bool) -> Self {
        let definition = catalog.node(&node.type_name).and_then(|it| it.running(node.version()));
        let package = node.type_name.rsplit_once('.').map(|(package, _)| package);
        let is_own = definition.is_some() && matches!(package, Some(BASE_PACKAGE | AI_PACKAGE));
        // The AI package has a `code` of its own, which is no Code node.
        let is_namesake = package == Some(AI_PACKAGE) && node.short_type() == "code";
        let mut step = Self {
            node,
            resolved: definition.map(|it| it.resolve(&node.parameters, node.version())),
            kind: if is_own && !is_namesake { node.short_type() } else { "" },
            role: Role::Answers,
            output: catalog.output_fields(&node.type_name, node.version(), &node.parameters),
        };
        let is_trigger = definition.map_or(node.type_name.ends_with("Trigger"), |it| it.trigger);
        step.role = match () {
            _ if node.is_disabled() => Role::Idle,
            _ if is_trigger => Role::Trigger,
            _ if package == Some(BASE_PACKAGE) && step.is_pure() && is_tame(node) => Role::Real,
            _ if step.is_open_read() && is_tame(node) && may_read(node) => Role::Live,
            _ if PASS_ITEMS_ON.contains(&step.kind) && !step.waits_for_data() => Role::Passes,
            _ => Role::Answers,
        };
        step
    }

    /// A shown value or its default, by a path such as `options.timeout`.
    pub fn get(&self, path: &str) -> &'a Value {
        self.resolved.as_ref().and_then(|it| it.get(path)).unwrap_or(&Value::Null)
    }

    pub fn text(&self, path: &str) -> &'a str {
        self.get(path).as_str().unwrap_or_default()
    }

    pub fn entries(&self, path: &str) -> &'a [Value] {
        self.get(path).as_array().map_or(&[], Vec::as_slice)
    }

    /// The parameters that it was given and that n8n does not drop as hidden.
    pub fn parameters(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let is_shown =
            |name: &str| self.resolved.as_ref().is_none_or(|it| it.field(name).is_some());
        self.node.parameters.iter().filter(move |(name, _)| is_shown(name))
    }

    /// The same, with an `=` before SQL that lacks it: the node evaluates its braces all the same.
    pub fn evaluated_parameters(&self) -> impl Iterator<Item = (&'a String, Cow<'a, Value>)> {
        let is_sql = |name: &str| {
            let field = self.resolved.as_ref().and_then(|it| it.field(name));
            field.is_some_and(|it| it.property.editor.as_deref() == Some("sqlEditor"))
        };
        self.parameters().map(move |(name, value)| match value.as_str() {
            Some(sql) if !sql.starts_with('=') && sql.contains("{{") && is_sql(name) => {
                (name, Cow::Owned(format!("={sql}").into()))
            }
            _ => (name, Cow::Borrowed(value)),
        })
    }

    pub fn is_stood_in(&self) -> bool {
        matches!(self.role, Role::Passes | Role::Answers)
    }

    pub fn decides(&self) -> bool {
        self.role == Role::Real && matches!(self.kind, "if" | "filter" | "switch")
    }

    pub fn error_output(&self) -> Option<usize> {
        let ports = self.resolved.as_ref().and_then(Resolved::outputs).unwrap_or_default();
        let count = ports.iter().filter(|port| port.is_main()).count().max(1);
        self.node.has_error_output().then_some(count)
    }

    /// Whether items that fail go on, with other fields.
    pub fn passes_failures(&self) -> bool {
        let setting = |name| self.node.rest.get(name).unwrap_or(&Value::Null);
        setting("continueOnFail") == true || setting("onError") == "continueRegularOutput"
    }

    /// Whether it brings data, rather than acting and answering with a receipt.
    pub fn reads(&self) -> bool {
        match self.kind {
            "httpRequest" => matches!(self.method(), "GET" | "HEAD"),
            "rssFeedRead" => true,
            _ => READING_VERBS.iter().any(|verb| self.text("operation").starts_with(verb)),
        }
    }

    /// Whether its items hold nothing but the time.
    pub fn brings_no_data(&self) -> bool {
        matches!(self.kind, "scheduleTrigger" | "cron" | "interval")
    }

    /// Whether it is a webhook whose callers send a query and no body.
    pub fn takes_query(&self) -> bool {
        self.kind == "webhook" && matches!(self.text("httpMethod"), "GET" | "HEAD")
    }

    fn method(&self) -> &'a str {
        self.get("method").as_str().unwrap_or(self.text("requestMethod"))
    }

    fn waits_for_data(&self) -> bool {
        self.kind == "wait" && matches!(self.text("resume"), "webhook" | "form")
    }

    /// A value that an expression computes is none of those named here, and so is not pure.
    fn is_pure(&self) -> bool {
        let is = |path, allowed: &[&str]| allowed.contains(&self.text(path));
        match self.kind {
            "if" | "filter" | "switch" | "set" | "noOp" | "limit" | "splitOut" | "aggregate"
            | "summarize" | "splitInBatches" | "stopAndError" | "dateTime" | "renameKeys"
            | "compareDatasets" | "markdown" => true,
            "sort" | "itemLists" => is("type", &["", "simple", "random"]),
            // Its other operations keep a history in n8n's database.
            "removeDuplicates" => is("operation", &["", "removeDuplicateInputItems"]),
            "merge" => self.text("mode") != "combineBySql" && !self.text("mode").starts_with('='),
            "crypto" => is("action", &["hash", "generate"]) && self.get("binaryData") != true,
            "code" => is("language", &["", "javaScript"]),
            _ => false,
        }
    }

    /// A read that needs no credential and holds no secret.
    fn is_open_read(&self) -> bool {
        matches!(self.kind, "httpRequest" | "rssFeedRead")
            && self.reads()
            && matches!(self.text("authentication"), "" | "none")
            && self.get("options.pagination").is_null()
            && !(self.node.parameters.values().flat_map(strings))
                .any(|text| text.contains(super::SECRET_STAND_IN))
    }
}

/// Whether n8n may evaluate all of a node's code and expressions.
pub fn is_tame(node: &Node) -> bool {
    // An expression runs in n8n's own process, where no timeout ends a loop.
    static LOOP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(while|for)\s*[(/]").expect("the pattern is valid"));
    let loops = |text: &str| {
        let mut parts = script::split(text).into_iter().filter(script::Part::is_code);
        text.starts_with('=') && parts.any(|part| LOOP.is_match(&text[part.span]))
    };
    policy::is_plain(node) && !node.parameters.values().flat_map(strings).any(loops)
}
