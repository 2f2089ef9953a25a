//! Turns JSON into a workflow, naming each malformed part and reading on past it.

use super::{Document, MAX_NODES};
use crate::diagnostic::Diagnostic;
use crate::workflow::{Connections, Node, Target, Workflow, json_type, whole_number};
use serde_json::{Map, Number, Value};

type Object = Map<String, Value>;

pub(super) fn document(mut record: Object) -> Document {
    let Some(Value::Array(nodes)) = record.shift_remove("nodes") else {
        return Document::unreadable(None, not_a_workflow());
    };
    if nodes.len() > MAX_NODES {
        let message = format!("it has {} nodes, over the limit of {MAX_NODES}", nodes.len());
        return Document::unreadable(None, Diagnostic::error("too-large", message).at("nodes"));
    }
    let mut reader = Reader { problems: Vec::new(), node: None, is_whole: true };
    let nodes = nodes.into_iter().enumerate().filter_map(|(at, it)| reader.node(at, it)).collect();
    reader.node = None;
    let name = match record.shift_remove("name") {
        Some(Value::String(name)) => name,
        None | Some(Value::Null) => String::new(),
        Some(other) => {
            reader.lose("name", "text", &other);
            String::new()
        }
    };
    let connections = reader.object("connections", record.shift_remove("connections"));
    let connections = reader.connections(connections);
    let settings = reader.object("settings", record.shift_remove("settings"));
    Document {
        workflow: Some(Workflow { name, nodes, connections, settings, rest: record }),
        problems: reader.problems,
        is_whole: reader.is_whole,
        ..Document::default()
    }
}

pub(super) fn not_a_workflow() -> Diagnostic {
    Diagnostic::error("not-a-workflow", "this is not a workflow: it has no list of \"nodes\"")
}

struct Reader {
    problems: Vec<Diagnostic>,
    /// The node being read.
    node: Option<String>,
    is_whole: bool,
}

impl Reader {
    fn node(&mut self, at: usize, value: Value) -> Option<Node> {
        self.node = None;
        let Value::Object(mut rest) = value else {
            self.lose(&format!("nodes[{at}]"), "an object", &value);
            return None;
        };
        let name = self.text(&mut rest, "name", || format!("nodes[{at}].name"))?;
        self.node = Some(name.clone());
        Some(Node {
            name,
            // An empty type and version 0 stand for ones that were not given.
            type_name: self.text(&mut rest, "type", || "type".to_owned()).unwrap_or_default(),
            type_version: match rest.shift_remove("typeVersion") {
                Some(version) => self.number(version, || "typeVersion".to_owned()),
                None => None,
            }
            .unwrap_or_else(|| 0.into()),
            position: self.position(at, rest.shift_remove("position").unwrap_or_default()),
            parameters: self.object("parameters", rest.shift_remove("parameters")),
            rest,
        })
    }

    fn position(&mut self, at: usize, value: Value) -> [Number; 2] {
        if let Some([Value::Number(x), Value::Number(y)]) = value.as_array().map(Vec::as_slice) {
            return [x.clone(), y.clone()];
        }
        self.mend("position", "a list of two numbers", &value);
        [(at * 220).into(), 0.into()]
    }

    fn connections(&mut self, sources: Object) -> Connections {
        let mut connections = Connections::with_capacity(sources.len());
        for (from, kinds) in sources {
            self.node = Some(from.clone());
            let Value::Object(kinds) = kinds else {
                self.lose(
                    &format!("connections.{from}"),
                    "an object like {\"main\": [[…]]}",
                    &kinds,
                );
                continue;
            };
            let kinds = kinds.into_iter().map(|(kind, outputs)| {
                let outputs = self.outputs(&format!("connections.{from}.{kind}"), &kind, outputs);
                (kind, outputs)
            });
            let kinds = kinds.collect();
            connections.insert(from, kinds);
        }
        self.node = None;
        connections
    }

    fn outputs(&mut self, path: &str, kind: &str, value: Value) -> Vec<Option<Vec<Target>>> {
        const SHAPE: &str = "a list that holds a list of targets for each output";
        let outputs = match value {
            Value::Array(flat) if !flat.is_empty() && flat.iter().all(Value::is_object) => {
                // Several targets could be meant for one output, or for one each.
                self.is_whole &= flat.len() == 1;
                self.report(path, format!("{path} must be {SHAPE}, but it is a flat list"));
                vec![Value::Array(flat)]
            }
            Value::Array(outputs) => outputs,
            other => {
                self.lose(path, SHAPE, &other);
                Vec::new()
            }
        };
        let read = |(output, targets): (usize, Value)| match targets {
            Value::Null => None,
            Value::Array(targets) => {
                let targets = targets.into_iter().enumerate().filter_map(|(at, target)| {
                    self.target(kind, target, |key| format!("{path}[{output}][{at}]{key}"))
                });
                Some(targets.collect())
            }
            other => {
                self.lose(&format!("{path}[{output}]"), "a list of targets", &other);
                None
            }
        };
        outputs.into_iter().enumerate().map(read).collect()
    }

    fn target(
        &mut self,
        kind: &str,
        value: Value,
        path: impl Fn(&str) -> String,
    ) -> Option<Target> {
        let Value::Object(mut rest) = value else {
            self.lose(&path(""), "an object with \"node\", \"type\" and \"index\"", &value);
            return None;
        };
        let node = self.text(&mut rest, "node", || path(".node"))?;
        let kind = match rest.shift_remove("type").unwrap_or_default() {
            Value::String(own) => own,
            other => {
                self.mend(&path(".type"), &format!("{kind:?}"), &other);
                kind.to_owned()
            }
        };
        let index = rest.shift_remove("index").unwrap_or_default();
        let index = self.number(index, || path(".index")).map_or(0, |number| {
            whole_number(&number).unwrap_or_else(|| {
                self.is_whole = false;
                let path = path(".index");
                self.report(&path, format!("{path} must be a whole number from 0, not {number}"));
                0
            })
        });
        Some(Target { node, kind, index: index as usize, rest })
    }

    fn text(
        &mut self,
        object: &mut Object,
        key: &str,
        path: impl Fn() -> String,
    ) -> Option<String> {
        match object.shift_remove(key).unwrap_or_default() {
            Value::String(text) if !text.is_empty() => Some(text),
            other => {
                self.lose(&path(), "text that is not empty", &other);
                None
            }
        }
    }

    fn number(&mut self, value: Value, path: impl Fn() -> String) -> Option<Number> {
        if let Value::Number(number) = value {
            return Some(number);
        }
        let quoted = value.as_str().and_then(|text| text.parse().ok());
        self.is_whole &= quoted.is_some();
        self.mend(&path(), "a number", &value);
        quoted
    }

    fn object(&mut self, path: &str, value: Option<Value>) -> Object {
        match value {
            Some(Value::Object(object)) => return object,
            None => {}
            // n8n's API gives null for a workflow without settings.
            Some(Value::Null) if path == "settings" => {}
            Some(other) => self.lose(path, "an object", &other),
        }
        Object::new()
    }

    /// Reports a value that is left out of the workflow.
    fn lose(&mut self, path: &str, expected: &str, found: &Value) {
        self.is_whole = false;
        self.mend(path, expected, found);
    }

    /// Reports a value that the caller replaces with what it must have meant.
    fn mend(&mut self, path: &str, expected: &str, found: &Value) {
        let found = if found.is_null() { "missing" } else { json_type(found) };
        self.report(path, format!("{path} must be {expected}, but it is {found}"));
    }

    fn report(&mut self, path: &str, message: String) {
        let problem = Diagnostic::error("malformed", message).at(path);
        self.problems.push(Diagnostic { node: self.node.clone(), ..problem });
    }
}
