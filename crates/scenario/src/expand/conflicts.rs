//! Removes the settings that conflict with an override, so that one `--set` or one swept path is enough.

use crate::diagnostics::Diagnostic;
use crate::names;
use crate::overrides::Override;
use crate::syntax::{DISTRIBUTIONS, Location, Node, TRIGGERS, same_name, yaml};
use crate::units::{self, Unit};

/// The sibling fields that conflict with a new value at `segments`.
fn conflicts(segments: &[&str], value: &Node) -> &'static [&'static str] {
    let is = |word: &str| value.as_text().is_some_and(|text| same_name(&text.replace(['-', ' '], "_"), word));
    match segments {
        ["servers", "count"] | ["places", _, "count"] => &["capacity"],
        ["servers", "capacity"] | ["places", _, "capacity"] => &["count"],
        ["workloads", _, "every"] => &["at", "rate", "when", "loop", "shape"],
        ["workloads", _, "rate"] => &["at", "every", "when", "loop", "phase", "first", "in_turn"],
        ["workloads", _, "at" | "when" | "loop"] => {
            &["at", "every", "rate", "when", "loop", "phase", "first", "in_turn", "shape"]
        }
        ["workloads", _, .., "retry", "waits"] => &["wait", "factor"],
        ["workloads", _, .., "retry", "wait"] => &["waits"],
        ["limits", _, _, "algorithm"] if is("concurrency") || is("held") => &["start", "cap", "closing_lift", "period"],
        ["limits", _, _, "algorithm"] if !is("token_bucket") => &["start", "cap", "closing_lift"],
        [_, _, .., name] | [_, _, .., name, "median" | "p95"] if DISTRIBUTIONS.contains(name) => &DISTRIBUTIONS,
        _ => &[],
    }
}

pub(super) fn remove_conflicts(tree: &Node, path: &str, at: &Location, value: &Node) -> Result<Node, Diagnostic> {
    let path = path.to_ascii_lowercase();
    let segments = yaml::segments(&path);
    let conflicts = if value.is_null() { &[] } else { conflicts(&segments, value) };
    let inner = usize::from(matches!(segments[..], [.., "lognormal", _]));
    let Some((field, parent)) = segments[..segments.len() - inner].split_last() else { return Ok(tree.clone()) };
    let parent = parent.join(".");
    match tree.find(&parent).filter(|node| node.is_map() && !conflicts.is_empty()) {
        Some(node) => {
            // A `loop` that is beside another trigger repeats that trigger's actions.
            let triggers = node.entries().iter().filter(|entry| names::position(&entry.key, TRIGGERS).is_some());
            let repeats = |key: &str| triggers.clone().count() > 1 && (same_name(key, "loop") || *field == "loop");
            let stays = |key: &str| {
                same_name(key, field) || repeats(key) || names::position(key, conflicts.iter().copied()).is_none()
            };
            tree.set(&parent, at, &node.filter(stays), None)
        }
        None => Ok(tree.clone()),
    }
}

/// A library's workload without its trigger, if the scenario's changes to it give another.
pub(super) fn remove_trigger(workload: &Node, changes: &Node) -> Node {
    let is_trigger = |key: &str| names::position(key, TRIGGERS).is_some();
    let has_trigger = changes.entries().iter().any(|entry| is_trigger(&entry.key) && !entry.node.is_null());
    if has_trigger { workload.filter(|key| !is_trigger(key) || changes.entry(key).is_some()) } else { workload.clone() }
}

/// For a path to one of several shares that add up to 100%: the path of their map, and the suffix after a name.
fn share_group(path: &str) -> Option<(String, &'static str)> {
    match yaml::segments(&path.to_ascii_lowercase())[..] {
        ["places", _, "share"] => Some(("places".to_owned(), ".share")),
        ["places", place, "next", _] => Some((format!("places.{place}.next"), "")),
        ["users", "groups", _] => Some(("users.groups".to_owned(), "")),
        _ => None,
    }
}

/// The shares without an override divide the remainder in their original proportions.
pub(super) fn rebalance_shares(mut tree: Node, changes: &[&Override]) -> Result<Node, Diagnostic> {
    for (whole, suffix) in names::distinct(changes.iter().filter_map(|change| share_group(change.path()))) {
        let share = |name: &str| {
            let path = format!("{whole}.{name}{suffix}");
            let node = tree.find(&path)?.clone();
            Some((units::parse(node.as_text()?, Unit::Share).ok()?, path, node))
        };
        let parts = tree.find(&whole).map_or(&[][..], Node::entries).iter().take(crate::bounds::KINDS);
        let (given, others): (Vec<_>, Vec<_>) = parts
            .filter_map(|part| share(&part.key))
            .partition(|(_, path, _)| changes.iter().any(|change| same_name(change.path(), path)));
        let [given_sum, others_sum] = [&given, &others].map(|parts| parts.iter().map(|part| part.0).sum::<f64>());
        if given_sum <= 1.0 && others_sum > 0.0 {
            for (share, path, node) in others {
                let text = units::format(share / others_sum * (1.0 - given_sum), Unit::Share);
                tree = tree.set(&path, &node.at, &Node::text(&text, &node.at), None)?;
            }
        }
    }
    Ok(tree)
}
