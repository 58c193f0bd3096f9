//! A platform's layers: the files that extend each other, the chosen assumptions, and the scenario's own sections.

use std::sync::Arc;

use crate::bounds;
use crate::builtin::{Builtin, PLATFORMS};
use crate::expand::variables::Variables;
use crate::facts::PlatformFacts;
use crate::loader::Loader;
use crate::lower::platform::{Platform, assumptions};
use crate::names;
use crate::syntax::{
    At, Location, Name, Node, PlatformHeadSpec, Read, Sink, is_platform_section, items, merge, same_name,
};

/// A platform's file, and those that it extends after it. Without a platform there are none.
#[derive(Default)]
pub(crate) struct PlatformFiles {
    name: Option<At<Name>>,
    trees: Vec<Node>,
}

/// All that a [`Platform`] is made from, within one document.
#[derive(Debug, PartialEq)]
pub(crate) struct PlatformKey(Option<(Name, Location)>, Node);

pub(crate) fn read_files(name: Option<At<Name>>, files: &mut Loader<'_>, sink: &mut Sink) -> Option<PlatformFiles> {
    let mut trees: Vec<Node> = Vec::new();
    let mut next = name.clone();
    while let Some(name) = next {
        if trees.len() == bounds::CHAIN {
            let error = name.at.error(format!("more than {} platform files extend each other", bounds::CHAIN));
            return sink.fail(error.help("check that none of them extends itself"));
        }
        let tree = sink.ok(files.tree(&name, PLATFORMS, "platform"))?;
        if !tree.is_map() {
            return sink.mismatch(&tree, "a platform, with `calls` and `limits`");
        }
        next = tree.get("extends").and_then(|node| At::read(node, sink));
        trees.push(tree);
    }
    Some(PlatformFiles { name, trees })
}

impl PlatformFiles {
    /// The file that has the calls, whose names may hold dots.
    pub(crate) fn base(&self) -> Option<&Node> {
        self.trees.last()
    }

    /// The platform with a scenario's `assume` and its own sections applied. Most points of a sweep share one platform.
    /// After an error it holds placeholders, so that the rest of the scenario can still be checked.
    pub(crate) fn for_scenario(&self, scenario: &Node, files: &Loader<'_>, sink: &mut Sink) -> Option<Arc<Platform>> {
        let own = scenario.filter(|key| is_platform_section(key) || same_name(key, "assume"));
        let key = PlatformKey(self.name.clone().map(|name| (name.value, name.at)), own.clone());
        let errors_before = sink.error_count;
        let build = || match self.build(&own, sink).map(Arc::new) {
            Some(valid) if sink.error_count == errors_before => Ok(valid),
            invalid => Err(invalid),
        };
        files.cache.platforms.get_or_make(key, build).map_or_else(|invalid| invalid, Some)
    }

    pub(crate) fn build(&self, own: &Node, sink: &mut Sink) -> Option<Platform> {
        let merged = self.trees.iter().rev().fold(Node::map(Vec::new(), &own.at), |base, tree| merge(&base, tree));
        let merged = Variables::new(merged.get("vars").map_or(&[], Node::entries)).fill(&merged, sink);
        let is_head = |key: &str| names::position(key, PlatformHeadSpec::FIELDS.iter().copied()).is_some();
        let head = PlatformHeadSpec::read(&merged.filter(is_head), sink)?;
        let unknowns = items(&head.assumptions);
        let chosen = assumptions::choose(unknowns, own.get("assume"), sink);

        let mut tree = merged.filter(|key| !is_head(key));
        for ((_, unknown), &chosen) in unknowns.iter().zip(&chosen) {
            if let Some(set) = items(&unknown.choices).get(chosen).and_then(|(_, choice)| choice.set.as_ref()) {
                tree = merge(&tree, &set.0);
            }
        }
        let sections = own.filter(is_platform_section);
        let spelled =
            |name: &At<Name>| Builtin::among(PLATFORMS, name).map_or(&*name.value, |builtin| builtin.name).to_owned();
        let facts = PlatformFacts {
            name: self.name.as_ref().map(spelled),
            description: names::text(&head.description).trim().to_owned(),
            ..PlatformFacts::default()
        };
        let mut platform = Platform::from_tree(merge(&tree, &sections), facts, sink)?;
        for ((name, unknown), chosen) in unknowns.iter().zip(chosen) {
            assumptions::add(&mut platform, name, unknown, chosen, &sections);
        }
        Some(platform)
    }
}
