//! A node's inputs and outputs.
//!
//! Where they depend on parameters, n8n computes them with JavaScript. We run none, so each such
//! node of n8n's own packages has a rule here, and a community node's ports stay unknown.

use super::{AI_PACKAGE, BASE_PACKAGE, Resolved, is_default, split_type};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;

/// A count of ports above this is taken for nonsense.
const MAX_PORTS: u64 = 1000;

/// The kind of connection that carries items. The others, such as `ai_tool`, attach sub-nodes.
pub const MAIN: &str = "main";
pub(super) const TOOL: &str = "ai_tool";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Ports {
    Fixed(Vec<Port>),
    /// Ask [`Resolved::inputs`] or [`Resolved::outputs`].
    #[default]
    Computed,
}

/// An edge's index counts only the ports of its own kind.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Port {
    /// `main`, or what a sub-node supplies, such as `ai_languageModel`.
    pub kind: String,
    /// Such as `true`, `done` or `Fallback Model`; often empty.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub max_connections: Option<usize>,
    /// It takes a chat model (`lmChat…`), and not one that only completes text.
    #[serde(skip)]
    pub chat_model_only: bool,
}

impl<'a> Resolved<'a> {
    /// `None` when they cannot be known without running JavaScript.
    pub fn inputs(&self) -> Option<Cow<'a, [Port]>> {
        self.ports(&self.definition().inputs, inputs)
    }

    /// Without the last output that `onError` can add. `None` when they cannot be known.
    pub fn outputs(&self) -> Option<Cow<'a, [Port]>> {
        self.ports(&self.definition().outputs, outputs)
    }

    fn ports(
        &self,
        declared: &'a Ports,
        rule: fn(&str, &Resolved<'_>) -> Option<Vec<Port>>,
    ) -> Option<Cow<'a, [Port]>> {
        match (declared, split_type(&self.definition().type_name)) {
            (Ports::Fixed(ports), _) => Some(Cow::Borrowed(ports)),
            (Ports::Computed, (BASE_PACKAGE | AI_PACKAGE, name)) => {
                rule(name, self).map(Cow::Owned)
            }
            (Ports::Computed, _) => None,
        }
    }
}

impl Port {
    pub fn is_main(&self) -> bool {
        self.kind == MAIN
    }

    pub(super) fn new(kind: &str, name: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), name: name.into(), ..Self::default() }
    }

    pub(super) fn required(self) -> Self {
        Self { required: true, ..self }
    }

    fn single(kind: &str, name: impl Into<String>) -> Self {
        Self { max_connections: Some(1), ..Self::new(kind, name) }
    }
}

fn inputs(name: &str, node: &Resolved<'_>) -> Option<Vec<Port>> {
    let is = |path, value| node.text(path) == Some(value);
    // Versions from before a switch existed behave as if it were on.
    let parser = || node.get("hasOutputParser").is_none_or(|on| on == true).then(output_parser);
    let ports = match name {
        "merge" => {
            return numbered(node.get("numberInputs"), |n| named(format!("Input {}", n + 1)));
        }
        "modelSelector" => {
            return numbered(node.get("numberInputs"), |n| {
                model(&format!("Model {}", n + 1)).required()
            });
        }
        "code" => return declared_ports(node.get("inputs.input")),
        "agent" if node.version() < 2.0 => {
            let agent = node.text("agent")?;
            let chats =
                matches!(agent, "toolsAgent" | "conversationalAgent" | "openAiFunctionsAgent");
            vec![
                Some(main()),
                Some(if chats { chat_model("Chat Model") } else { model("Model").required() }),
                (chats || agent == "sqlAgent").then(memory),
                (agent != "sqlAgent").then(tools),
                parser().filter(|_| agent != "sqlAgent"),
            ]
        }
        "agent" | "agentTool" | "microsoftAgent365Trigger" => vec![
            (name == "agent").then(main),
            Some(chat_model("Chat Model")),
            node.is_on("needsFallback").then(|| chat_model("Fallback Model")),
            Some(memory()),
            Some(tools()),
            parser(),
        ],
        "chainLlm" => vec![
            Some(main()),
            Some(model("Model").required()),
            node.is_on("needsFallback").then(|| model("Fallback Model").required()),
            parser(),
        ],
        "chainSummarization" => vec![
            Some(main()),
            Some(model("Model").required()),
            match is("operationMode", "documentLoader") {
                true => Some(document()),
                false => is("chunkingMode", "advanced").then(text_splitter),
            },
        ],
        "openAi" | "anthropic" | "googleGemini" | "ollama" | "alibabaCloud" | "minimax"
        | "moonshot" => {
            let talks = matches!(node.text("operation"), Some("message" | "response"));
            let assistant = talks && is("resource", "assistant");
            let text = talks && is("resource", "text") && !is("hideTools", "hide");
            vec![
                Some(main()),
                (assistant || text).then(tools),
                (assistant && !is("memory", "threadId")).then(memory),
            ]
        }
        "evaluation" => {
            let judged = matches!(node.text("metric"), Some("correctness" | "helpfulness"));
            vec![Some(main()), (judged && is("operation", "setMetrics")).then(|| model("Model"))]
        }
        "guardrails" => {
            let judged = match node.version() < 2.0 {
                true => !is("operation", "sanitize"),
                false => ["nsfw", "topicalAlignment", "custom", "jailbreak"]
                    .iter()
                    .any(|check| node.get(&format!("guardrails.{check}")).is_some()),
            };
            vec![Some(main()), judged.then(|| chat_model("Chat Model"))]
        }
        "documentDefaultDataLoader" | "documentGithubLoader" => {
            let custom = node.text("textSplittingMode").is_none_or(|mode| mode == "custom");
            vec![custom.then(|| text_splitter().required())]
        }
        "outputParserStructured" => vec![node.is_on("autoFix").then(|| model("Model").required())],
        "chatTrigger" => {
            let loads = node.get("mode").is_some() && is("options.loadPreviousSession", "memory");
            vec![loads.then(|| memory().required())]
        }
        "chat" => vec![Some(main()), node.is_on("options.memoryConnection").then(memory)],
        _ if is_vector_store(name) => {
            let mode = node.text("mode")?;
            vec![
                Some(Port::single("ai_embedding", "Embedding").required()),
                node.is_on("useReranker")
                    .then(|| Port::single("ai_reranker", "Reranker").required()),
                matches!(mode, "insert" | "load" | "update").then(main),
                (mode == "insert").then(document),
            ]
        }
        _ => return None,
    };
    Some(ports.into_iter().flatten().collect())
}

fn outputs(name: &str, node: &Resolved<'_>) -> Option<Vec<Port>> {
    let is = |path, value| node.text(path) == Some(value);
    let two_if = |condition, first, second| match condition {
        true => vec![named(first), named(second)],
        false => vec![main()],
    };
    Some(match name {
        "switch" if is("mode", "expression") => {
            let count = node.get("numberOutputs").or(node.get("outputsAmount"));
            numbered(count, |n| named(n.to_string()))?
        }
        "switch" => {
            let rules = node.get("rules.values").filter(|_| node.version() >= 3.0);
            let old_rules = node.get("rules.rules").filter(|_| node.version() < 3.0);
            let mut ports = branches(rules.or(old_rules), "outputKey");
            if is("options.fallbackOutput", "extra") {
                ports.push(named(node.text("options.renameFallbackOutput").unwrap_or("Fallback")));
            }
            ports
        }
        "textClassifier" => {
            let mut ports = branches(node.get("categories.categories"), "category");
            ports.extend(is("options.fallback", "other").then(|| named("Other")));
            ports
        }
        "sentimentAnalysis" => {
            let categories = node.text("options.categories").unwrap_or("Positive,Neutral,Negative");
            if categories.starts_with('=') && categories.contains("{{") {
                return None;
            }
            categories.split(',').map(|category| named(category.trim())).collect()
        }
        "webhook" => match node.get("httpMethod") {
            Some(Value::Array(methods)) => {
                methods.iter().map(|method| named(method.as_str().unwrap_or_default())).collect()
            }
            _ => vec![named(node.text("httpMethod").unwrap_or_default())],
        },
        "respondToWebhook" => {
            let both = node.version() == 1.3 || node.is_on("enableResponseOutput");
            two_if(both, "Input Data", "Response")
        }
        "evaluation" => two_if(is("operation", "checkIfEvaluating"), "Evaluation", "Normal"),
        "guardrails" => two_if(!is("operation", "sanitize"), "Pass", "Fail"),
        "code" => declared_ports(node.get("outputs.output"))?,
        _ if is_vector_store(name) => vec![match node.text("mode")? {
            "retrieve" => Port::new("ai_vectorStore", "Vector Store"),
            "retrieve-as-tool" => Port::new(TOOL, "Tool"),
            _ => main(),
        }],
        _ => return None,
    })
}

fn is_vector_store(name: &str) -> bool {
    name.starts_with("vectorStore") || name.starts_with("chatHubVectorStore")
}

fn numbered(count: Option<&Value>, port: impl Fn(u64) -> Port) -> Option<Vec<Port>> {
    let count = count.map_or(Some(2), Value::as_u64).filter(|count| *count <= MAX_PORTS)?;
    Some((0..count).map(port).collect())
}

/// An output for each entry, named by its `key` or else by its index.
fn branches(entries: Option<&Value>, key: &str) -> Vec<Port> {
    let entries = entries.and_then(Value::as_array).into_iter().flatten();
    let port = |(index, entry): (usize, &Value)| match entry[key].as_str() {
        None | Some("") => named(index.to_string()),
        Some(name) => named(name),
    };
    entries.enumerate().map(port).collect()
}

/// The LangChain Code node lists its own ports.
fn declared_ports(entries: Option<&Value>) -> Option<Vec<Port>> {
    let port = |entry: &Value| {
        let limit = entry["maxConnections"].as_u64().and_then(|limit| limit.try_into().ok());
        let port = Port::new(entry["type"].as_str()?, "");
        Some(Port { required: entry["required"] == true, max_connections: limit, ..port })
    };
    entries.and_then(Value::as_array).into_iter().flatten().map(port).collect()
}

fn main() -> Port {
    named("")
}

fn named(name: impl Into<String>) -> Port {
    Port::new(MAIN, name)
}

fn model(name: &str) -> Port {
    Port::single("ai_languageModel", name)
}

fn chat_model(name: &str) -> Port {
    Port { chat_model_only: true, ..model(name).required() }
}

fn memory() -> Port {
    Port::single("ai_memory", "Memory")
}

fn tools() -> Port {
    Port::new(TOOL, "Tool")
}

fn output_parser() -> Port {
    Port::single("ai_outputParser", "Output Parser")
}

fn document() -> Port {
    Port::single("ai_document", "Document").required()
}

fn text_splitter() -> Port {
    Port::single("ai_textSplitter", "Text Splitter")
}
