//! Writes overrides into a scenario's own text, for editors.

use std::path::Path;
use std::sync::Arc;

use super::{apply, conflicts, expand, extends};
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::files::Files;
use crate::loader::{Cache, Loader};
use crate::overrides::Override;
use crate::syntax::yaml::edit::{next_splice, same};
use crate::syntax::{Layer, Node, Sink, Source, Value, yaml};

/// Far more than any advice changes. A text that needs more is not getting nearer.
const MOST_SPLICES: usize = 500;

/// A scenario's text, as it is being edited. It need only be valid YAML.
#[derive(Debug)]
pub struct Draft<'a> {
    path: &'a Path,
    root: Node,
}

impl<'a> Draft<'a> {
    pub fn parse(text: &str, path: &'a Path) -> Result<Self, Diagnostics> {
        let root = yaml::parse(&Source::of_file(path, text.to_owned(), Layer::Scenario), 0)?;
        Ok(Self { path, root })
    }

    /// The values as they are written, here or in what this scenario `extends`. Every scalar is a string, and variables
    /// are not filled in.
    pub fn values(&self, files: Arc<dyn Files>) -> serde_json::Value {
        let mut loader = Loader { cache: &Cache::new(files), read: Vec::new() };
        to_json(extends::inherit(&self.root, &[], &mut loader, &mut Sink::default()).as_ref().unwrap_or(&self.root))
    }

    /// The text that means what this one means with `overrides`. Its comments and layout are kept.
    pub fn text_with(&self, overrides: &[Override], files: Arc<dyn Files>) -> Result<String, Diagnostics> {
        let (overrides, cache) = (overrides.iter().collect::<Vec<_>>(), Cache::new(files));
        let meaning = |root: &Node, overrides: &[&Override]| {
            let mut sink = Sink::default();
            let expanded = expand(root, overrides, &mut Loader { cache: &cache, read: Vec::new() }, &mut sink)?;
            (sink.error_count == 0).then(|| [&expanded.tree, &expanded.platform.tree].map(without_nulls))
        };
        // A scenario with errors has no meaning to compare, and must still take the edit that fixes it.
        let wanted = meaning(&self.root, &overrides);
        let is_right = |root: &Node| {
            let Some(wanted) = &wanted else { return true };
            meaning(root, &[]).is_some_and(|found| found.iter().zip(wanted).all(|(a, b)| same(a, b)))
        };
        let changed = self.changed(&overrides)?;
        // A removed setting stays as `null` only where a platform or a library would otherwise supply it.
        let candidates = [changed.clone(), with_nulls(&changed)];
        let written = candidates.iter().filter_map(|tree| self.written(tree)).find(is_right).ok_or_else(|| {
            let settings: Vec<String> = overrides.iter().map(|change| format!("`{change}`")).collect();
            Diagnostic::new(format!("cannot write {} into {}", settings.join(", "), self.path.display()))
                .help("make this change in the YAML itself")
        })?;
        Ok(written.at.source.text.clone())
    }

    fn changed(&self, overrides: &[&Override]) -> Result<Node, Diagnostics> {
        let mut sink = Sink::default();
        let tree = overrides.iter().try_fold(self.root.clone(), |tree, change| {
            let tree = sink.ok(open_variable(tree, change))?;
            apply(tree, change, &change.node, None, &mut sink)
        });
        Ok(conflicts::rebalance_shares(sink.finish(tree)?, overrides)?)
    }

    /// The tree of a text that holds `wanted`.
    fn written(&self, wanted: &Node) -> Option<Node> {
        let mut root = self.root.clone();
        for _ in 0..MOST_SPLICES {
            if same(&root, wanted) {
                return Some(root);
            }
            let (range, new) = next_splice(&root, wanted)?;
            let text = &root.at.source.text;
            root =
                Self::parse(&[text.get(..range.start)?, &new, text.get(range.end..)?].concat(), self.path).ok()?.root;
        }
        None
    }
}

/// If the path leads into a variable's value, as `retry.attempts` does after `retry: $usual`, puts a copy there.
fn open_variable(tree: Node, change: &Override) -> Result<Node, Diagnostic> {
    let (node, rest) = tree.descend(change.path());
    let value = node.as_text().and_then(|text| tree.get("vars")?.get(text.strip_prefix('$')?));
    match value.zip(change.path().strip_suffix(rest).and_then(|path| path.strip_suffix('.'))) {
        Some((value, path)) => tree.set(path, &change.at, value, None),
        None => Ok(tree),
    }
}

fn with_nulls(node: &Node) -> Node {
    match &node.value {
        Value::Removed => Node { value: Value::Null, at: node.at.clone() },
        Value::Map(entries) => Node::map(entries.iter().map(|it| it.with(with_nulls(&it.node))).collect(), &node.at),
        _ => node.clone(),
    }
}

fn without_nulls(node: &Node) -> Node {
    let Value::Map(entries) = &node.value else { return node.clone() };
    let kept = entries.iter().filter(|entry| !entry.node.is_null());
    Node::map(kept.map(|entry| entry.with(without_nulls(&entry.node))).collect(), &node.at)
}

fn to_json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Blank | Value::Null | Value::Removed => serde_json::Value::Null,
        Value::Text(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (&*entry.key, to_json(&entry.node))).collect(),
    }
}
