//! Changes a workflow and leaves the rest of it as it was.

use super::compile::{Builder, Compiled, outputs, quoted};
use super::{Edge, MAIN, Workflow, script, strings_mut};
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::plan::{Args, Edit, Step};
use std::collections::HashSet;

/// Applies the edits in order, as far as the first that fails.
pub fn apply(workflow: &Workflow, edits: Vec<Edit>, catalog: &Catalog) -> Compiled {
    let mut builder = Builder::new(workflow.clone(), catalog);
    for edit in edits {
        let applied = match edit {
            Edit::Set { step, args } => builder.set(&step, args),
            Edit::Add { name, op, args, after, before } => {
                builder.insert(Step { name, op, args, after }, &before)
            }
            Edit::Replace { step, op, args } => builder.replace(&step, op, args),
            Edit::Remove { step } => builder.remove(&step),
            Edit::Move { step, after } => builder.follow(&step, &after),
            Edit::Rename { step, to } => builder.rename(step.as_deref(), to.trim()),
        };
        builder.diagnostics.extend(applied.err());
        if builder.diagnostics.iter().any(Diagnostic::is_error) {
            break;
        }
    }
    builder.finish()
}

/// A connection that carries items, as (from, output, to, input).
type Link = (String, usize, String, usize);

impl Builder<'_> {
    fn set(&mut self, step: &str, args: Args) -> Result<(), Diagnostic> {
        let before = outputs::names(self.node(step)?, self.catalog);
        self.fill(step, args, false);
        let after = outputs::names(self.node(step)?, self.catalog);
        if before == after {
            return Ok(());
        }
        // A new case shifts the outputs, and each branch must stay with its own.
        let links = self.unlink(|edge| edge.from == step);
        for (from, output, to, input) in links {
            let name = before.get(output);
            let moved = after.iter().position(|other| Some(other) == name);
            let renamed = (before.len() == after.len()).then_some(output);
            self.link(moved.or(renamed).map(|output| (from, output, to, input)));
        }
        Ok(())
    }

    fn insert(&mut self, mut step: Step, before: &[String]) -> Result<(), Diagnostic> {
        for next in before {
            self.node(next)?;
        }
        let name = self.create(&step, &HashSet::new())?;
        let mut sources = Vec::new();
        if !self.is_sub_node(&name) {
            for after in &step.after {
                sources.push(self.output(after, &name)?);
            }
        }
        let displaced = self.unlink(|edge| {
            let from_source = sources.iter().any(|(from, _)| from == edge.from);
            before.iter().any(|next| next == edge.to) && (sources.is_empty() || from_source)
        });
        if step.after.is_empty() {
            let into_new =
                displaced.iter().map(|(from, output, ..)| (from.clone(), *output, name.clone(), 0));
            self.link(into_new.collect::<Vec<_>>());
        }
        let args = std::mem::take(&mut step.args);
        self.wire(&name, &step.after, None)?;
        self.fill(&name, args, true);
        for next in before {
            let input = displaced.iter().find(|link| link.2 == *next).map_or(0, |link| link.3);
            let output = outputs::usual(self.node(&name)?, self.catalog);
            self.link([(name.clone(), output, next.clone(), input)]);
            self.keep_reading(next, &displaced, &name);
        }
        Ok(())
    }

    /// A step that read its input as `$json` keeps its fields when one that makes other items is
    /// put before it.
    fn keep_reading(&mut self, reader: &str, displaced: &[Link], inserted: &str) {
        let sources: Vec<_> = displaced.iter().filter(|link| link.2 == reader).collect();
        let ([(source, ..)], true) = (&sources[..], self.hides_input(inserted)) else { return };
        let item = format!("$({}).item.json", quoted(source));
        for reader in self.with_same_input(reader) {
            let parameters = self.workflow.node_mut(&reader).map(|node| &mut node.parameters);
            for (key, value) in parameters.into_iter().flatten() {
                for text in strings_mut(value) {
                    let found = script::named_parameter(key, text).unwrap_or_default().identifiers;
                    for name in found.iter().rev().filter(|name| name.name == "$json") {
                        text.replace_range(name.span.clone(), &item);
                    }
                }
            }
        }
    }

    fn replace(&mut self, step: &str, op: String, args: Args) -> Result<(), Diagnostic> {
        let old = self.node(step)?.clone();
        self.note_kind(&old);
        let is_tool = outputs::supplied(&old, self.catalog).is_some_and(|kind| kind == "ai_tool");
        let after = is_tool.then(|| ".tool".to_owned()).into_iter().collect();
        let made = self.create(&Step { op, after, ..Step::default() }, &HashSet::new())?;
        self.added.remove(&made);
        let Some(mut new) = self.workflow.nodes.pop() else { return Ok(()) };
        // A trigger without a path has its `webhookId` in its public address.
        let address = (new.type_name == old.type_name).then_some("webhookId");
        for key in ["id", "onError", "notes"].into_iter().chain(address) {
            new.rest.extend(old.rest.get(key).map(|value| (key.to_owned(), value.clone())));
        }
        (new.name, new.position) = (old.name, old.position);
        if let Some(node) = self.workflow.node_mut(step) {
            *node = new;
        }
        self.fill(step, args, true);
        Ok(())
    }

    fn remove(&mut self, step: &str) -> Result<(), Diagnostic> {
        let node = self.node(step)?.clone();
        self.note_kind(&node);
        let usual = outputs::usual(&node, self.catalog);
        let inputs = self.unlink(|edge| edge.to == step);
        let followers = self.unlink(|edge| edge.from == step && edge.output == usual);
        for (from, output, ..) in &inputs {
            let others = followers.iter().filter(|link| link.2 != *from);
            self.link(others.map(|(_, _, to, input)| (from.clone(), *output, to.clone(), *input)));
        }
        self.workflow.disconnect(|edge| edge.to == step);
        self.workflow.connections.shift_remove(step);
        self.workflow.nodes.retain(|node| node.name != step);
        if let Some(pinned) =
            self.workflow.rest.get_mut("pinData").and_then(|it| it.as_object_mut())
        {
            pinned.shift_remove(step);
        }
        Ok(())
    }

    fn follow(&mut self, step: &str, after: &[String]) -> Result<(), Diagnostic> {
        self.node(step)?;
        let is_sub_node = self.is_sub_node(step);
        self.workflow.disconnect(|edge| match is_sub_node {
            true => edge.from == step,
            false => edge.to == step && edge.kind == MAIN,
        });
        self.wire(step, after, None)
    }

    fn rename(&mut self, step: Option<&str>, to: &str) -> Result<(), Diagnostic> {
        if to.is_empty() || (step.is_some() && self.workflow.node(to).is_some()) {
            return Err(Diagnostic::error("duplicate-name", format!("`{to}` is empty or taken")));
        }
        let Some(step) = step else {
            self.workflow.name = to.to_owned();
            return Ok(());
        };
        self.node(step)?;
        if self.added.remove(step) {
            self.added.insert(to.to_owned());
        }
        rename_node(&mut self.workflow, step, to);
        Ok(())
    }

    /// Takes out the connections for items that `picked` chooses, and gives them.
    fn unlink(&mut self, picked: impl Fn(Edge<'_>) -> bool) -> Vec<Link> {
        let picked = |edge: Edge<'_>| edge.kind == MAIN && picked(edge);
        let edges = self.workflow.edges().filter(|edge| picked(*edge));
        let links = edges.map(|it| (it.from.into(), it.output, it.to.into(), it.input)).collect();
        self.workflow.disconnect(picked);
        links
    }

    fn link(&mut self, links: impl IntoIterator<Item = Link>) {
        for (from, output, to, input) in links {
            self.workflow.connect(Edge { from: &from, kind: MAIN, output, to: &to, input });
        }
    }
}

/// Renames a node, with the connections, expressions and code that name it.
pub fn rename_node(workflow: &mut Workflow, from: &str, to: &str) {
    for node in &mut workflow.nodes {
        if node.name == from {
            to.clone_into(&mut node.name);
        }
        for (key, value) in &mut node.parameters {
            strings_mut(value).for_each(|text| rename_references(key, text, from, to));
        }
    }
    if let Some((at, _, kinds)) = workflow.connections.shift_remove_full(from) {
        workflow.connections.shift_insert(at, to.to_owned(), kinds);
    }
    let outputs = workflow.connections.values_mut().flat_map(|kinds| kinds.values_mut()).flatten();
    for target in outputs.flatten().flatten().filter(|target| target.node == from) {
        to.clone_into(&mut target.node);
    }
    if let Some(pinned) = workflow.rest.get_mut("pinData").and_then(|it| it.as_object_mut())
        && let Some(items) = pinned.shift_remove(from)
    {
        pinned.insert(to.to_owned(), items);
    }
}

fn rename_references(key: &str, text: &mut String, from: &str, to: &str) {
    if !text.contains('$') {
        return;
    }
    let is_code = matches!(key, "jsCode" | "functionCode" | "code");
    let parsed = if is_code && !text.starts_with('=') {
        script::code(text)
    } else {
        script::named_parameter(key, text)
    };
    let parsed = parsed.unwrap_or_default();
    let named = parsed.node_references().filter(|reference| reference.name == from);
    let mut spans: Vec<_> = named.map(|reference| reference.span).collect();
    spans.sort_by_key(|span| span.start);
    let name = quoted(to).replace("}}", "}\\u007d");
    for span in spans.into_iter().rev() {
        match text[span.clone()].starts_with(['"', '\'', '`']) {
            true => text.replace_range(span, &name),
            // `$node.Name`, whose dot goes too.
            false => text.replace_range(span.start - 1..span.end, &format!("[{name}]")),
        }
    }
}
