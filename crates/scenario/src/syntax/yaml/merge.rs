//! One layer of settings over another.

use rustc_hash::FxHashMap;

use super::{Entry, Node, Value, same_name};

/// A map with one of these keys is a single value, and does not mix with another distribution.
pub(crate) const DISTRIBUTIONS: [&str; 3] = ["uniform", "exponential", "lognormal"];

/// Merges `over` into `base`, field by field. In `over`, `null` removes a setting, the key `*` matches every key of
/// `base`, and a map with numbers for keys changes the items of a list.
pub(crate) fn merge(base: &Node, over: &Node) -> Node {
    match (&base.value, &over.value) {
        (Value::Map(_), Value::Blank) => base.clone(),
        (Value::Blank, Value::Map(above)) if above.iter().any(|entry| entry.node.entry("*").is_some()) => {
            Node::map(merge_entries(&[], above), &over.at)
        }
        (_, Value::Null) => Node { value: Value::Removed, at: over.at.clone() },
        (Value::Map(below), Value::Map(above)) if !changes_distribution(base, above) => {
            Node::map(merge_entries(below, above), &base.at)
        }
        (Value::List(items), Value::Map(changes)) => merge_items(items, changes)
            .map_or_else(|| over.clone(), |items| Node { value: Value::List(items.into()), at: base.at.clone() }),
        _ => over.clone(),
    }
}

fn changes_distribution(base: &Node, above: &[Entry]) -> bool {
    let is_distribution = |key: &str| DISTRIBUTIONS.iter().any(|name| same_name(name, key));
    above.iter().any(|entry| is_distribution(&entry.key) && base.entry(&entry.key).is_none())
}

fn merge_entries(below: &[Entry], above: &[Entry]) -> Vec<Entry> {
    let mut entries = below.to_vec();
    let positions: FxHashMap<String, usize> =
        below.iter().map(|entry| entry.key.to_ascii_lowercase()).zip(0..).collect();
    if let Some(all) = above.iter().find(|change| &*change.key == "*") {
        for entry in entries.iter_mut().filter(|entry| !entry.node.is_null()) {
            entry.node = merge(&entry.node, &all.node);
        }
    }
    for change in above.iter().filter(|change| &*change.key != "*") {
        match positions.get(&change.key.to_ascii_lowercase()) {
            Some(&position) => entries[position].node = merge(&entries[position].node, &change.node),
            // As in `workloads.*.steps.*`, at a workload that has no `steps`.
            None if same_name(&change.key, "steps") && change.node.entry("*").is_some() => {}
            None => entries.push(change.clone()),
        }
    }
    entries
}

fn merge_items(items: &[Node], changes: &[Entry]) -> Option<Vec<Node>> {
    let mut items = items.to_vec();
    for change in changes {
        let chosen = match &*change.key {
            "*" => &mut items[..],
            index => std::slice::from_mut(items.get_mut(index.parse::<usize>().ok()?)?),
        };
        chosen.iter_mut().for_each(|item| *item = merge(item, &change.node));
    }
    Some(items)
}
