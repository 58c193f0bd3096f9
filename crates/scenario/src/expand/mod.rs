//! The second phase: applies overrides, variables, the platform's layers and libraries to a scenario's tree.

mod conflicts;
mod extends;
mod joining;
pub(crate) mod layers;
mod libraries;
pub(crate) mod rewrite;
pub(crate) mod variables;
mod wildcards;

use std::sync::Arc;

use self::layers::PlatformFiles;
use crate::bounds;
use crate::diagnostics::nearest;
use crate::expand::variables::Variables;
use crate::loader::Loader;
use crate::lower::platform::Platform;
use crate::overrides::{Origin, Override};
use crate::syntax::{
    Entry, Layer, Many, Node, PlatformSpec, Read, ScenarioSpec, Sink, Value, items, merge, same_name, same_word,
};

/// Parts with errors are left out or replaced, so that the rest can still be checked.
pub(crate) struct Expanded {
    pub(crate) tree: Node,
    pub(crate) platform: Arc<Platform>,
    pub(crate) platform_is_valid: bool,
    pub(crate) has_all_libraries: bool,
    pub(crate) is_point: bool,
}

impl Expanded {
    /// Whether the population has errors, which would make every workload seem to have no owners.
    pub(crate) fn people_have_errors(&self, spec: &ScenarioSpec) -> bool {
        let has_none = spec.users.is_none() && spec.homes.is_none() && spec.clients.is_none() && spec.servers.is_none();
        let lacks_servers = spec.users.is_some() != (spec.servers.is_some() || spec.places.is_some());
        (spec.has_errors && (has_none || lacks_servers))
            || spec.users.as_ref().is_some_and(|users| users.has_errors && users.concurrent.is_none())
            || items(&spec.places).iter().any(|(_, place)| place.has_errors)
            || items(&spec.homes).iter().any(|(_, homes)| homes.has_errors)
    }
}

fn section(change: &Override) -> &str {
    change.path().split('.').next().unwrap_or_default()
}

pub(crate) fn expand(root: &Node, overrides: &[&Override], files: &mut Loader, sink: &mut Sink) -> Option<Expanded> {
    if !root.is_map() {
        let error =
            root.at.error("this is not a scenario, which is a map with fields such as `duration` and `workloads`");
        return sink.fail(error.help("`quotasim init` writes one to start from"));
    }
    let is_var = |change: &&&Override| same_name(section(change), "vars");
    let mut tree = fix_section_names(&extends::inherit(root, overrides, files, sink)?, sink);
    for change in overrides.iter().filter(is_var) {
        tree = sink.ok(tree.set(change.path(), &change.at, &change.node, None)).unwrap_or(tree);
    }

    let vars = tree.entry("vars").cloned();
    let declared = vars.as_ref().map_or(&[][..], |vars| vars.node.entries());
    let mut variables = Variables::new(declared);
    tree = variables.fill(&tree.filter(|key| !same_name(key, "vars")), sink);
    let others = overrides.iter().filter(|change| !is_var(change));
    let changes: Vec<(&Override, Node)> = others.map(|change| (*change, variables.fill(&change.node, sink))).collect();

    for unused in variables.unused() {
        report_unused(unused, overrides, declared, sink);
    }

    let last_platform = changes.iter().rev().find(|(change, _)| same_name(change.path(), "platform"));
    let name = last_platform.map(|(_, node)| node).or(tree.get("platform")).filter(|node| !node.is_null());
    let errors_before = sink.error_count;
    let names = name.and_then(|node| Many::read(node, sink)).map(|names| names.0).unwrap_or_default();
    let layers = layers::read_files(&names, files, sink);
    let layers = layers.filter(|_| sink.error_count == errors_before);
    for (change, node) in &changes {
        tree = apply(tree, change, node, layers.as_ref().and_then(PlatformFiles::base), sink)?;
    }
    tree = sink.ok(conflicts::rebalance_shares(tree, overrides))?;
    let errors_before = sink.error_count;
    let platform = match &layers {
        Some(layers) => layers.for_scenario(&tree, files, sink)?,
        None => PlatformFiles::default().for_scenario(&tree.filter(|_| false), files, sink)?,
    };
    let platform_is_valid = layers.is_some() && sink.error_count == errors_before;
    let (mut tree, has_all_libraries) = libraries::expand(&tree, files, sink)?;
    if vars.is_some() {
        tree = Node::map(tree.entries().iter().cloned().chain(vars).collect(), &tree.at);
    }
    let is_point = overrides.iter().any(|change| change.origin != Origin::Flag);
    Some(Expanded { tree, platform, platform_is_valid, has_all_libraries, is_point })
}

/// The tree with one override, whose value is `node`. `below` is the platform's tree.
fn apply(mut tree: Node, change: &Override, node: &Node, below: Option<&Node>, sink: &mut Sink) -> Option<Node> {
    if same_name(section(change), "replay")
        && let Some(file) = tree.get("replay").filter(|node| !node.is_map())
    {
        tree = sink.ok(tree.set("replay.file", &file.at, file, None))?;
    }
    let paths = wildcards::expand_wildcards(&tree, change.path());
    if paths.is_empty() {
        sink.report(change.error("this `*` matches nothing in the scenario").help("check the path before it"));
    } else if paths.len() > bounds::ENTRIES {
        return sink.fail(change.error(format!("a `*` can match at most {} settings", bounds::ENTRIES)));
    }
    for path in paths {
        tree = sink.ok(conflicts::remove_conflicts(&tree, &path, &change.at, node))?;
        // A map that is set through `*` changes only the fields that it has.
        let merged = tree.find(&path).filter(|old| old.is_map() && node.is_map() && path != change.path());
        let value = merged.map_or_else(|| node.clone(), |old| merge(old, node));
        tree = sink.ok(tree.set(&path, &change.at, &value, below)).unwrap_or(tree);
    }
    Some(tree)
}

/// Reports a misspelled section, and then corrects its name to avoid follow-up errors.
fn fix_section_names(root: &Node, sink: &mut Sink) -> Node {
    let sections = || ScenarioSpec::FIELDS.iter().chain(PlatformSpec::FIELDS).copied();
    let is_known = |entry: &Entry| sections().any(|section| same_word(&entry.key, section));
    if root.entries().iter().all(is_known) {
        return root.clone();
    }
    let mut entries = root.entries().to_vec();
    for index in (0..entries.len()).filter(|index| !is_known(&root.entries()[*index])).take(bounds::KINDS) {
        let Entry { key, at, .. } = &root.entries()[index];
        let is_absent = |section: &&str| entries.iter().all(|entry| !same_word(&entry.key, section));
        if let Some(meant) = nearest(key, sections()).filter(is_absent).filter(|_| !key.contains(':')) {
            sink.report(at.error(format!("unknown field `{key}`")).suggest(key, [meant]));
            entries[index].key = meant.into();
        }
    }
    Node::map(entries, &root.at)
}

fn report_unused(unused: &Entry, overrides: &[&Override], all: &[Entry], sink: &mut Sink) {
    let message = format!("no setting uses the variable `{}`", unused.key);
    let help = format!("write `${}` where its value belongs", unused.key);
    let sets_it = |change: &&&Override| same_name(change.path(), &format!("vars.{}", unused.key));
    match overrides.iter().find(sets_it) {
        Some(change) => {
            let others = all.iter().filter(|other| other.key != unused.key).map(|other| &*other.key);
            let error = change.error(message).help(help);
            sink.report(if unused.at == change.at { error.suggest(&unused.key, others) } else { error });
        }
        None if unused.node.value != Value::Removed && unused.at.layer() == Layer::Scenario => {
            sink.warn(unused.at.error(message).help(help))
        }
        None => {}
    }
}
