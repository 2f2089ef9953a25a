//! What a script takes from other nodes.

use super::{Identifier, Link, Script, Span};

/// A mention of a node by name: `$('A')`, `$node['A']`, `$node.A` or `$items('A')`.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeReference<'a> {
    pub name: &'a str,
    /// The name as written, with its quotes. Only `$node.A` has none.
    pub span: Span,
    /// What follows, such as `.item.json.email`.
    pub chain: &'a [Link],
    pub root: &'a Identifier,
}

/// A read of an item's data, such as `$json.body.email` or `$('A').first().json.id`.
#[derive(Debug, Clone, PartialEq)]
pub struct Read<'a> {
    pub source: Source<'a>,
    /// The fields, up to the first index, computed key or method. Empty for the whole item.
    pub fields: Vec<&'a str>,
    pub root: &'a Identifier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source<'a> {
    Input,
    Node(&'a str),
}

impl Script {
    pub fn node_references(&self) -> impl Iterator<Item = NodeReference<'_>> {
        self.identifiers.iter().filter_map(Identifier::node_reference)
    }

    pub fn reads(&self) -> impl Iterator<Item = Read<'_>> {
        self.identifiers.iter().filter_map(Identifier::read)
    }
}

impl Identifier {
    pub fn node_reference(&self) -> Option<NodeReference<'_>> {
        let (name, span, chain) = match (self.name.as_str(), self.chain.as_slice()) {
            ("$" | "$items", [Link::Call { text: Some((name, span)), .. }, chain @ ..])
            | ("$node", [Link::Member { name, span }, chain @ ..]) => (name, span, chain),
            ("$item", [Link::Call { .. }, node, Link::Member { name, span }, chain @ ..])
                if node.member() == Some("$node") =>
            {
                (name, span, chain)
            }
            _ => return None,
        };
        (!name.is_empty()).then(|| NodeReference { name, span: span.clone(), chain, root: self })
    }

    fn read(&self) -> Option<Read<'_>> {
        let (source, chain) = match (self.name.as_str(), self.node_reference()) {
            (_, Some(node)) => (Source::Node(node.name), after_json(node.chain)?),
            ("$json", _) => (Source::Input, self.chain.as_slice()),
            ("$input", _) => (Source::Input, after_json(&self.chain)?),
            _ => return None,
        };
        let mut fields: Vec<_> = chain.iter().map_while(Link::member).collect();
        if matches!(chain.get(fields.len()), Some(Link::Call { .. })) {
            fields.pop();
        }
        Some(Read { source, fields, root: self })
    }
}

impl Link {
    pub fn member(&self) -> Option<&str> {
        match self {
            Link::Member { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// Skips the links that pick an item, and its `.json`.
fn after_json(chain: &[Link]) -> Option<&[Link]> {
    let picks_item = |link: &Link| {
        matches!(link.member(), None | Some("item" | "first" | "last" | "all" | "itemMatching"))
    };
    let json = chain.iter().position(|link| !picks_item(link))?;
    (chain[json].member() == Some("json")).then(|| &chain[json + 1..])
}

#[cfg(test)]
mod tests {
    use super::super::expression;
    use super::*;

    #[test]
    fn finds_each_way_to_name_a_node() {
        let source =
            r#"[$('A').item, $node["B"].json, $node.C, $items(`D`), $(name), ($ => $('E'))]"#;
        let script = expression(source).unwrap();
        let found: Vec<_> =
            script.node_references().map(|it| (it.name, &source[it.span])).collect();
        assert_eq!(found, [("A", "'A'"), ("B", "\"B\""), ("C", "C"), ("D", "`D`")]);
    }

    #[test]
    fn fields_stop_at_methods_and_indices() {
        let source = "$json.a['b c'].trim() + $('N').all()[0].json.list[1].x + $input.item.json?.z";
        let script = expression(source).unwrap();
        let reads: Vec<_> =
            script.reads().map(|it| (it.source, it.fields.join("/"), it.root.guarded)).collect();
        let expected = [
            (Source::Input, "a/b c".to_owned(), false),
            (Source::Node("N"), "list".to_owned(), false),
            (Source::Input, "z".to_owned(), true),
        ];
        assert_eq!(reads, expected);
    }
}
