//! Adding a further platform to a scenario's main one. Its main service becomes one of the `services`.

use crate::lower::platform::default_service_name;
use crate::syntax::{At, Entry, Name, Node, Sink, merge, same_name};

pub(super) fn join(main: &Node, other: &Node, name: &At<Name>, sink: &mut Sink) -> Node {
    let (at, nothing) = (&other.at, Node::map(Vec::new(), &other.at));
    let one = |key: &str, node: Node| Node::map(vec![Entry::new(key, at, node)], at);
    let settings = other.get("service").unwrap_or(&nothing);
    let service =
        settings.get("name").and_then(Node::as_text).map_or_else(|| default_service_name(Some(name)), str::to_owned);
    let settings = merge(&settings.filter(|key| !same_name(key, "name")), &other.filter(|key| same_name(key, "data")));

    let calls =
        other.get("calls").map_or(&[][..], Node::entries).iter().filter(|call| call.node.get("service").is_none());
    let calls =
        calls.filter(|call| !call.node.is_null()).map(|call| call.with(one("service", Node::text(&service, at))));
    let mut other = other.filter(|key| !same_name(key, "service") && !same_name(key, "data"));
    other = merge(&other, &one("calls", Node::map(calls.collect(), at)));
    other = merge(&other, &one("services", one(&service, settings)));

    let other = Node::map(other.entries().iter().filter(|section| !section.node.is_null()).cloned().collect(), at);
    for section in other.entries() {
        let depth = match &*section.key.to_ascii_lowercase() {
            "errors" | "hosting" => continue,
            "limits" => 2,
            "calls" | "queues" | "services" | "prices" | "accounts" => 1,
            _ => 0,
        };
        if let Some(path) = clash(main, section, depth) {
            let error = name.at.error(format!("this platform and an earlier one both have `{path}`"));
            sink.report(error.help("give it another name in one of them"));
        }
    }
    // The main platform's names and hosting win, and its levels come first.
    merge(&merge(main, &other), &main.filter(|key| same_name(key, "errors") || same_name(key, "hosting")))
}

/// The path of a name, so many levels below `entry`, that `known` has too. Two equal words do not clash.
fn clash(known: &Node, entry: &Entry, depth: usize) -> Option<String> {
    let known = known.get(&entry.key)?;
    if depth == 0 {
        return (known.as_text().is_none() || known.as_text() != entry.node.as_text()).then(|| entry.key.to_string());
    }
    let inner = entry.node.entries().iter().find_map(|inner| clash(known, inner, depth - 1))?;
    Some(format!("{}.{inner}", entry.key))
}
