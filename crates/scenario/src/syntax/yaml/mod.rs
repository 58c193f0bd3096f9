//! YAML as a tree of text that remembers where each part was written.
//!
//! No value is taken for a number or a boolean here, so a workload may be called `2024` or `no`. Subtrees are shared,
//! so a changed copy of a tree costs only the path to the change.

pub(crate) mod edit;
mod merge;
mod parse;
mod path;

use std::fmt;
use std::sync::Arc;

pub(crate) use merge::{DISTRIBUTIONS, merge};
pub(crate) use parse::{parse, parse_with_errors};
pub use path::path_segment;
pub(crate) use path::{segments, split_assignment};

use crate::syntax::source::Location;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub(crate) value: Value,
    pub(crate) at: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// Nothing was written.
    Blank,
    /// `null` or `~`.
    Null,
    /// A `null` that removed the value of an earlier layer.
    Removed,
    Text(Arc<str>),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) key: Arc<str>,
    pub(crate) at: Location,
    pub(crate) node: Node,
}

/// Names are the same in any letter case.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

impl Node {
    pub(crate) fn text(text: &str, at: &Location) -> Self {
        Self { value: Value::Text(text.into()), at: at.clone() }
    }

    pub(crate) fn map(entries: Vec<Entry>, at: &Location) -> Self {
        Self { value: Value::Map(entries.into()), at: at.clone() }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// Empty unless this is a map.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null | Value::Removed)
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| same_name(&entry.key, key))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node).filter(|node| !node.is_null())
    }

    pub(crate) fn filter(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self::map(self.entries().iter().filter(|entry| keep(&entry.key)).cloned().collect(), &self.at)
    }
}

impl Entry {
    pub(crate) fn new(key: &str, at: &Location, node: Node) -> Self {
        Self { key: key.into(), at: at.clone(), node }
    }

    pub(crate) fn with(&self, node: Node) -> Self {
        Self { key: Arc::clone(&self.key), at: self.at.clone(), node }
    }
}

/// On one line, as `--set` takes it.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inner = |node: &Node| match node.as_text() {
            Some(text) if text.contains(|letter| ",:#{}[]&*!|>'\"".contains(letter)) => quoted(text),
            _ => node.to_string(),
        };
        match &self.value {
            Value::Blank => Ok(()),
            Value::Null | Value::Removed => formatter.write_str("null"),
            Value::Text(text) if text.starts_with(['{', '[', '"', '\'']) || matches!(&**text, "" | "null" | "~") => {
                formatter.write_str(&quoted(text))
            }
            Value::Text(text) => formatter.write_str(text),
            Value::List(items) => write!(formatter, "[{}]", items.iter().map(inner).collect::<Vec<_>>().join(", ")),
            Value::Map(entries) => {
                let pairs: Vec<_> =
                    entries.iter().map(|entry| format!("{}: {}", entry.key, inner(&entry.node))).collect();
                write!(formatter, "{{{}}}", pairs.join(", "))
            }
        }
    }
}

pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
