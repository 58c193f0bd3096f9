//! A scenario that `extends` another is merged over it.

use rustc_hash::FxHashMap;

use super::conflicts::remove_conflicts;
use super::wildcards::expand_wildcards;
use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::loader::Loader;
use crate::overrides::Override;
use crate::syntax::{At, Entry, Name, Node, Read, Sink, Value, merge, same_name, yaml};

/// The scenario with all that it inherits.
pub(super) fn inherit(root: &Node, overrides: &[&Override], files: &mut Loader<'_>, sink: &mut Sink) -> Option<Node> {
    let chosen = overrides.iter().rev().find(|change| same_name(change.path(), "extends"));
    let mut next = chosen.map(|change| &change.node).or(root.get("extends")).filter(|node| !node.is_null()).cloned();
    let mut chain = vec![root.clone()];
    while let Some(node) = next {
        let name: At<Name> = At::read(&node, sink)?;
        if chain.len() == bounds::CHAIN {
            let error = name.at.error(format!("more than {} scenarios extend each other", bounds::CHAIN));
            return sink.fail(error.help("check that none of them extends itself"));
        }
        let base = sink.ok(files.scenario(&name))?;
        if !base.is_map() {
            return sink.mismatch(&base, "a scenario, with fields such as `duration` and `workloads`");
        }
        next = base.get("extends").cloned();
        chain.push(base.filter(|key| !same_name(key, "name")));
    }
    let last = chain.pop()?;
    chain.iter().rev().try_fold(last, |base, variant| {
        let base = sink.ok(without_conflicts(base, variant, ""))?;
        Some(Node { at: variant.at.clone(), ..overlay(&base, variant, "") })
    })
}

fn path_of(parent: &str, key: &str) -> String {
    [parent, if parent.is_empty() { "" } else { "." }, &yaml::path_segment(key)].concat()
}

/// Whether the map at this path is one value, whose parts make sense only together.
fn is_whole(path: &str) -> bool {
    matches!(
        yaml::segments(&path.to_ascii_lowercase())[..],
        ["sweep" | "plan"]
            | ["users", "shape" | "groups"]
            | ["workloads", _, "shape"]
            | ["places", _, "next"]
            | ["events", _, "to"]
            | ["storage", "new_users" | "retention"]
    )
}

/// Like [`merge`], but a `*` stays for the platform and the libraries.
fn overlay(base: &Node, variant: &Node, path: &str) -> Node {
    if is_whole(path) && variant.is_map() {
        return variant.clone();
    }
    if !base.is_map() || !variant.is_map() {
        return merge(base, variant);
    }
    let mut entries = base.entries().to_vec();
    let (all, named): (Vec<&Entry>, Vec<_>) = variant.entries().iter().partition(|change| &*change.key == "*");
    let mut positions: FxHashMap<_, _> = entries.iter().map(|entry| entry.key.to_ascii_lowercase()).zip(0..).collect();
    for change in &all {
        for entry in entries.iter_mut().filter(|entry| !entry.node.is_null() && &*entry.key != "*") {
            entry.node = overlay(&entry.node, &change.node, &path_of(path, &entry.key));
        }
    }
    for change in all.into_iter().chain(named) {
        match positions.remove(&change.key.to_ascii_lowercase()) {
            Some(at) => {
                entries[at] = change.with(overlay(&entries[at].node, &change.node, &path_of(path, &change.key)))
            }
            None if same_name(&change.key, "steps") && change.node.entry("*").is_some() && !path.contains('/') => {}
            None => entries.push(change.clone()),
        }
    }
    Node::map(entries, &base.at)
}

/// The base scenario without the fields that conflict with the variant's fields, which are those under `parent`.
fn without_conflicts(mut base: Node, fields: &Node, parent: &str) -> Result<Node, Diagnostic> {
    for field in fields.entries().iter().filter(|field| !field.node.is_null()) {
        let path = path_of(parent, &field.key);
        let rivals: &[&str] = match path.to_ascii_lowercase().as_str() {
            "servers" => &["places"],
            "places" => &["servers"],
            "service.latency" => &["service.read_latency", "service.write_latency"],
            _ => &[],
        };
        for rival in rivals {
            if base.find(rival).is_some() {
                base = base.set(rival, &field.at, &Node { value: Value::Removed, at: field.at.clone() }, None)?;
            }
        }
        for path in expand_wildcards(&base, &path) {
            base = remove_conflicts(&base, &path, &field.at, &field.node)?;
        }
        base = without_conflicts(base, &field.node, &path)?;
    }
    Ok(base)
}
