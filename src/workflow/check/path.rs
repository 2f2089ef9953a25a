//! A place in a workflow. It lives on the stack of a walk, and costs nothing until it is reported.

#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    last: Segment<'a>,
}

#[derive(Clone, Copy)]
enum Segment<'a> {
    /// The node at this place. Only pointers show it, since diagnostics name their node.
    Node(usize),
    Parameters(usize),
    Key(&'a str),
    Index(usize),
}

impl<'a> Path<'a> {
    /// A key of the workflow itself.
    pub fn top(key: &'a str) -> Self {
        Self { parent: None, last: Segment::Key(key) }
    }

    pub fn node(at: usize) -> Self {
        Self { parent: None, last: Segment::Node(at) }
    }

    pub fn parameters(at: usize) -> Self {
        Self { parent: None, last: Segment::Parameters(at) }
    }

    pub fn key(&'a self, key: &'a str) -> Self {
        Self { parent: Some(self), last: Segment::Key(key) }
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self { parent: Some(self), last: Segment::Index(index) }
    }

    /// The last key.
    pub fn name(&self) -> &'a str {
        match self.last {
            Segment::Key(key) => key,
            _ => self.parent.map_or("parameters", Path::name),
        }
    }

    /// As in `parameters.rule.interval[0]`.
    pub fn shown(&self) -> String {
        let parent = self.parent.map(Path::shown).unwrap_or_default();
        match self.last {
            Segment::Node(_) => parent,
            Segment::Parameters(_) => "parameters".to_owned(),
            Segment::Key(key) if parent.is_empty() => key.to_owned(),
            Segment::Key(key) => format!("{parent}.{key}"),
            Segment::Index(index) => format!("{parent}[{index}]"),
        }
    }

    /// As a JSON pointer from the top of the workflow.
    pub fn pointer(&self) -> String {
        let parent = self.parent.map(Path::pointer).unwrap_or_default();
        match self.last {
            Segment::Node(at) => format!("/nodes/{at}"),
            Segment::Parameters(at) => format!("/nodes/{at}/parameters"),
            Segment::Key(key) => format!("{parent}/{}", crate::escape::pointer_key(key)),
            Segment::Index(index) => format!("{parent}/{index}"),
        }
    }
}
