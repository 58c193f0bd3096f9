//! Expands libraries into workloads and pacers named `instance/name`.

use crate::bounds;
use crate::builtin::LIBRARIES;
use crate::expand::variables::Variables;
use crate::loader::Loader;
use crate::names::{self, keys};
use crate::syntax::{At, Entry, LibrarySpec, Name, Node, Raw, Read, Sink, Value, items, merge, same_name};

/// The fields that every library accepts, besides `use` and its own parameters.
const ATTACHMENTS: [&str; 3] = ["project", "in", "only"];

#[derive(Default)]
struct Expansion {
    workloads: Vec<Entry>,
    pacers: Vec<Entry>,
    /// Each instance with all its parameters, defaults included.
    instances: Vec<Entry>,
}

/// The scenario with its libraries' workloads and pacers merged in, and whether all libraries could be read.
pub(super) fn expand(scenario: &Node, files: &mut Loader<'_>, sink: &mut Sink) -> Option<(Node, bool)> {
    let (mut expansion, mut has_all) = (Expansion::default(), true);
    let mut tree = scenario.clone();
    if let Some(libraries) = scenario.get("libraries").filter(|libraries| libraries.is_map()) {
        if let Some(extra) = libraries.entries().get(bounds::KINDS) {
            return sink.fail(extra.at.error(format!("there can be at most {} libraries", bounds::KINDS)));
        }
        for instance in libraries.entries().iter().filter(|entry| entry.node.value != Value::Removed) {
            if expansion.add(instance, files, sink).is_none() {
                has_all = false;
                sink.mute(&instance.node.at);
                tree = without_mentions(&tree, &format!("{}/", instance.key), sink);
            }
        }
        let instances = Node::map(expansion.instances, &libraries.at);
        tree = sink.ok(tree.set("libraries", &libraries.at, &merge(libraries, &instances), None))?;
    }
    let scenario = &tree.clone();
    for workload in &mut expansion.workloads {
        if let Some(changes) = scenario.get("workloads").and_then(|own| own.get(&workload.key)) {
            workload.node = super::conflicts::remove_trigger(&workload.node, changes);
        }
    }
    for (section, included) in [("workloads", expansion.workloads), ("pacers", expansion.pacers)] {
        let own = scenario.get(section);
        if included.is_empty() && own.is_none_or(|own| own.entry("*").is_none()) {
            continue;
        }
        let mut all = Node::map(included, own.map_or(&scenario.at, |own| &own.at));
        if let Some(own) = own {
            // A `*` matches only names in the lower layer, so the scenario's own names are added to that layer first.
            let names = own.entries().iter().filter(|entry| &*entry.key != "*" && !entry.node.is_null());
            let blanks = names.map(|entry| entry.with(Node { value: Value::Blank, at: entry.node.at.clone() }));
            all = merge(&merge(&all, &Node::map(blanks.collect(), &own.at)), own);
        }
        tree = sink.ok(tree.set(section, &scenario.at, &all, None))?;
    }
    Some((tree, has_all))
}

/// Removes references to a library that could not be read, because they cannot be checked.
fn without_mentions(scenario: &Node, prefix: &str, sink: &mut Sink) -> Node {
    let is_of_library = |name: &str| name.get(..prefix.len()).is_some_and(|start| same_name(start, prefix));
    let mut unseen = vec![scenario];
    while let Some(node) = unseen.pop() {
        match &node.value {
            Value::Text(text) if is_of_library(text) => sink.mute(&node.at),
            Value::List(items) => unseen.extend(items.iter()),
            _ => unseen.extend(node.entries().iter().map(|entry| &entry.node)),
        }
    }
    let own = |section: &Entry| match section.node.is_map() {
        true => section.with(section.node.filter(|name| !is_of_library(name))),
        false => section.clone(),
    };
    Node::map(scenario.entries().iter().map(own).collect(), &scenario.at)
}

/// A parameter is its default, or a map of `default` and `description`.
fn default_of(parameter: &Node) -> Node {
    let is_described = parameter.entry("default").is_some() || parameter.entry("description").is_some();
    let default = if is_described { parameter.get("default") } else { Some(parameter) };
    let null = Node { value: Value::Null, at: parameter.at.clone() };
    default.filter(|node| node.value != Value::Blank).map_or(null, Node::clone)
}

impl Expansion {
    fn add(&mut self, instance: &Entry, files: &mut Loader<'_>, sink: &mut Sink) -> Option<()> {
        let given = &instance.node;
        if given.as_text().is_some() || matches!(given.value, Value::List(_)) {
            return sink.mismatch(given, "a map of the library's parameters, such as `{size: 20KB}` or `{}`");
        }
        let own_name = At { value: instance.key.clone(), at: instance.at.clone() };
        let name: At<Name> = given.get("use").map_or(Some(own_name), |node| At::read(node, sink))?;
        let library = LibrarySpec::read(&sink.ok(files.tree(&name, LIBRARIES, "library"))?, sink)?;
        let workloads = library.need(&library.workloads, "workloads: {load: ...}", sink)?;
        let declared = items(&library.parameters);
        let known = || keys(declared).chain(ATTACHMENTS).chain(["use"]);
        for entry in given.entries().iter().filter(|entry| names::position(&entry.key, known()).is_none()) {
            let error = entry.at.error(format!("the library `{}` has no parameter `{}`", name.value, entry.key));
            sink.report(error.suggest(&entry.key, known()));
        }
        let parameter = |(name, Raw(parameter)): &(At<Name>, Raw)| {
            let default = default_of(parameter);
            let value = given.entry(name).map_or_else(|| default.clone(), |given| merge(&default, &given.node));
            Entry::new(name, &name.at, value)
        };
        let mut parameters: Vec<Entry> = declared.iter().map(parameter).collect();
        let in_force = parameters.iter().filter(|entry| !entry.node.is_null()).cloned().collect();
        self.instances.push(instance.with(Node::map(in_force, &given.at)));
        parameters.push(Entry::new("name", &instance.at, Node::text(&instance.key, &instance.at)));

        let mut variables = Variables::new(&parameters);
        let is_attachment = |key: &str| {
            ATTACHMENTS.iter().any(|field| same_name(field, key)) && names::position(key, keys(declared)).is_none()
        };
        let attachments = given.filter(is_attachment);
        let mut write_out = |section: &Node, sink: &mut Sink| {
            if !section.is_map() {
                return sink.mismatch(section, "a map of names");
            }
            let named =
                |entry: &Entry| Entry::new(&format!("{}/{}", instance.key, entry.key), &entry.at, entry.node.clone());
            Some(variables.fill(section, sink).entries().iter().map(named).collect::<Vec<_>>())
        };
        self.workloads
            .extend(write_out(&workloads.0, sink)?.iter().map(|entry| entry.with(merge(&entry.node, &attachments))));
        if let Some(pacers) = &library.pacers {
            self.pacers.extend(write_out(&pacers.0, sink)?);
        }
        Some(())
    }
}
