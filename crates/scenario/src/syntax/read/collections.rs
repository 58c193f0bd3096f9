//! Lists, maps of names, and settings with a short and a long form.

use std::ops::Deref;

use serde_json::json;

use super::{At, Name, NumberType, Read, Schema, Sink};
use crate::syntax::yaml::{Node, Value};

/// A list, or one item by itself.
#[derive(Clone, Debug)]
pub(crate) struct Many<T>(pub(crate) Vec<At<T>>);

impl<T> Deref for Many<T> {
    type Target = [At<T>];
    fn deref(&self) -> &[At<T>] {
        &self.0
    }
}

impl<T: Read> Read for Many<T> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        let nodes = if let Value::List(items) = &node.value { items } else { std::slice::from_ref(node) };
        let kept = nodes.iter().filter(|node| node.value != Value::Removed);
        Some(Self(kept.filter_map(|node| At::read(node, sink)).collect()))
    }

    fn schema() -> Schema {
        json!({"anyOf": [{"type": "array", "items": T::schema()}, T::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        match path {
            [index, rest @ ..] if *index == "*" || index.parse::<usize>().is_ok() => T::number_at(rest),
            _ => T::number_at(path),
        }
    }
}

/// A map from the user's names to values, in the order written, with at most `MOST` entries.
#[derive(Clone, Debug)]
pub(crate) struct Named<T, const MOST: usize> {
    entries: Vec<(At<Name>, T)>,
    /// The names that a `null` removed.
    pub(crate) removed: Vec<Name>,
}

impl<T, const MOST: usize> Deref for Named<T, MOST> {
    type Target = [(At<Name>, T)];
    fn deref(&self) -> &[(At<Name>, T)] {
        &self.entries
    }
}

impl<T: Read, const MOST: usize> Read for Named<T, MOST> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if matches!(node.value, Value::Text(_) | Value::List(_)) {
            return sink.mismatch(node, "a map of names, as in `{first: ..., second: ...}`");
        }
        if let Some(extra) = node.entries().get(MOST) {
            return sink.fail(extra.at.error(format!("this map can have at most {MOST} entries")));
        }
        let mut named = Self { entries: Vec::with_capacity(node.entries().len()), removed: Vec::new() };
        for entry in node.entries() {
            if entry.node.value == Value::Removed {
                named.removed.push(entry.key.clone());
            } else if entry.key.trim().is_empty() || entry.key.contains(char::is_control) {
                sink.report(entry.at.error("a name must not be empty or contain control characters"));
            } else if let Some(value) = T::read(&entry.node, sink) {
                named.entries.push((At { value: entry.key.clone(), at: entry.at.clone() }, value));
            }
        }
        Some(named)
    }

    fn schema() -> Schema {
        json!({"type": ["object", "string", "null"], "pattern": "^\\$", "additionalProperties": T::schema()})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        // A name may hold dots, so it may be several segments long.
        (1..=path.len()).find_map(|length| T::number_at(&path[length..]))
    }
}

/// A plain value or a map.
#[derive(Clone, Debug)]
pub(crate) enum Either<S, L> {
    Short(S),
    Long(L),
}

impl<S: Read, L: Read> Read for Either<S, L> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if node.is_map() { L::read(node, sink).map(Self::Long) } else { S::read(node, sink).map(Self::Short) }
    }

    fn schema() -> Schema {
        json!({"anyOf": [S::schema(), L::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        S::number_at(path).or_else(|| L::number_at(path))
    }
}

impl<T: Read> Read for [T; 2] {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        match &node.value {
            Value::List(items) if items.len() == 2 => {
                let (low, high) = (T::read(&items[0], sink), T::read(&items[1], sink));
                Some([low?, high?])
            }
            _ => sink.fail(node.at.error("expected a list of two values, as in `[low, high]`")),
        }
    }

    fn schema() -> Schema {
        json!({"type": ["array", "string"], "pattern": "^\\$", "items": T::schema(), "minItems": 2, "maxItems": 2})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        T::number_at(path.get(1..)?)
    }
}
