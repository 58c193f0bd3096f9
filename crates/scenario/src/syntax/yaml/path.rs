//! Dotted paths into a tree. Names may hold dots, so the longest name that is there wins.
//!
//! A segment in double quotes is exactly one name, whatever it holds: `workloads."mode=fast".every`.

use std::borrow::Cow;

use super::{Entry, Node, Value, quoted, same_name};
use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::syntax::source::Location;

/// A name as one segment of a path, in quotes if it would otherwise be misread.
pub fn path_segment(name: &str) -> String {
    let is_special = |letter: char| matches!(letter, '.' | '=' | '"') || letter.is_control();
    if name.is_empty() || name.contains(is_special) || name.trim() != name { quoted(name) } else { name.to_owned() }
}

/// The name in quotes that a path begins with, and its length with the quotes.
fn quoted_name(path: &str) -> Option<(String, usize)> {
    let mut names = serde_json::Deserializer::from_str(path.starts_with('"').then_some(path)?).into_iter::<String>();
    let (name, length) = (names.next()?.ok()?, names.byte_offset());
    (length == path.len() || path[length..].starts_with(['.', '='])).then_some((name, length))
}

/// Splits at the first of the `marks` that is not within a quoted name.
fn split_outside_quotes<'a>(path: &'a str, marks: &[char]) -> (&'a str, Option<&'a str>) {
    let start = quoted_name(path).map_or(0, |(_, length)| length);
    path[start..].find(marks).map_or((path, None), |at| (&path[..start + at], Some(&path[start + at + 1..])))
}

/// A path's segments as they are written, with their quotes.
pub(crate) fn segments(path: &str) -> Vec<&str> {
    let first = Some(split_outside_quotes(path, &['.']));
    let splits = std::iter::successors(first, |(_, rest)| Some(split_outside_quotes((*rest)?, &['.'])));
    splits.map(|(segment, _)| segment).collect()
}

/// The two sides of `PATH=VALUE`.
pub(crate) fn split_assignment(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = split_outside_quotes(rest, &['.', '=']).1?;
        if let Some(path) = text[..text.len() - rest.len()].strip_suffix('=') {
            return Some((path, rest));
        }
    }
}

/// What follows `name` in a path that begins with it.
fn after<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    if path.starts_with('"') && quoted_name(path).is_some() {
        let (first, rest) = first_segment(path);
        return same_name(&first, name).then_some(rest);
    }
    let (head, rest) = path.split_at_checked(name.len())?;
    rest.strip_prefix('.').or(rest.is_empty().then_some(rest)).filter(|_| same_name(head, name))
}

fn first_segment(path: &str) -> (Cow<'_, str>, &str) {
    let (first, rest) = split_outside_quotes(path, &['.']);
    (quoted_name(first).map_or(first.into(), |(name, _)| name.into()), rest.unwrap_or_default())
}

impl Node {
    /// The position of the entry that a path begins with, and the rest of the path.
    fn step<'a>(&self, path: &'a str) -> Option<(usize, &'a str)> {
        let matches =
            self.entries().iter().enumerate().filter_map(|(index, entry)| Some((index, after(path, &entry.key)?)));
        matches.min_by_key(|(_, rest)| rest.len())
    }

    /// The deepest node on a path, and what is left of the path there.
    pub(crate) fn descend<'a>(&self, path: &'a str) -> (&Node, &'a str) {
        let next = match &self.value {
            _ if path.is_empty() => None,
            Value::List(items) => {
                let (index, rest) = first_segment(path);
                index.parse().ok().and_then(|index: usize| items.get(index)).map(|item| (item, rest))
            }
            _ => self.step(path).map(|(index, rest)| (&self.entries()[index].node, rest)),
        };
        next.map_or((self, path), |(node, rest)| node.descend(rest))
    }

    /// The paths of all values that were written `at`. A variable's value keeps its location wherever it is used.
    pub(crate) fn paths_of(&self, at: &Location) -> Vec<String> {
        let below = |name: &str, node: &Node| {
            let own = (node.at == *at).then(|| path_segment(name));
            node.paths_of(at).iter().map(|rest| format!("{}.{rest}", path_segment(name))).chain(own).collect::<Vec<_>>()
        };
        match &self.value {
            Value::List(items) => (0..).zip(items.iter()).flat_map(|(n, item)| below(&n.to_string(), item)).collect(),
            _ => self.entries().iter().flat_map(|entry| below(&entry.key, &entry.node)).collect(),
        }
    }

    pub(crate) fn find(&self, path: &str) -> Option<&Node> {
        Some(self.descend(path)).filter(|(node, rest)| rest.is_empty() && !node.is_null()).map(|(node, _)| node)
    }

    /// This tree with `new` at `path`, which was written `at`. Missing maps on the path are created. Their keys
    /// are single segments, unless the layer `below` has a longer name there.
    pub(crate) fn set(&self, path: &str, at: &Location, new: &Node, below: Option<&Node>) -> Result<Node, Diagnostic> {
        if path.is_empty() {
            return Ok(new.clone());
        }
        if path.matches('.').count() > bounds::NESTING {
            return Err(at.error(format!("this path is nested more than {} deep", bounds::NESTING)));
        }
        if let Value::List(items) = &self.value {
            let (index, rest) = first_segment(path);
            let Some(index) = index.parse().ok().filter(|index: &usize| *index < items.len()) else {
                let help = format!("the list has {} items, numbered from 0", items.len());
                return Err(at.error(format!("the list has no item `{index}`")).help(help));
            };
            let mut items = items.to_vec();
            items[index] = items[index].set(rest, at, new, None)?;
            return Ok(Node { value: Value::List(items.into()), at: self.at.clone() });
        }
        let mut entries = self.entries().to_vec();
        let (index, rest) = self.step(path).unwrap_or_else(|| {
            let known = below.and_then(|below| {
                below.step(path).map(|(index, rest)| (Cow::from(&*below.entries()[index].key), rest))
            });
            let (key, rest) = known.unwrap_or_else(|| first_segment(path));
            entries.push(Entry::new(&key, at, Node { value: Value::Blank, at: at.clone() }));
            (entries.len() - 1, rest)
        });
        let Entry { key, node, .. } = &entries[index];
        let takes_away = rest.is_empty() && new.is_null() && index < self.entries().len();
        entries[index].node = if takes_away {
            Node { value: Value::Removed, at: new.at.clone() }
        } else {
            node.set(rest, at, new, below.and_then(|below| below.get(key)))?
        };
        Ok(Node::map(entries, if self.is_map() { &self.at } else { at }))
    }
}
