//! A platform's layers: the files that extend each other, the chosen assumptions, and the scenario's own sections.

use std::sync::Arc;

use super::{Platform, assumptions};
use crate::bounds;
use crate::builtin::{Builtin, PLATFORMS};
use crate::facts::PlatformFacts;
use crate::loader::Loader;
use crate::names;
use crate::read::{At, Log, Name, Read, items};
use crate::spec::{PLATFORM_SECTIONS, PlatformHeadSpec};
use crate::variables::Variables;
use crate::yaml::{Node, merge};

const HEAD: [&str; 4] = ["description", "extends", "vars", "assumptions"];

/// A platform's file, and those that it extends after it. Without a platform there are none.
#[derive(Default)]
pub(crate) struct PlatformFiles {
    name: Option<At<Name>>,
    trees: Vec<Node>,
}

/// All that a [`Platform`] is made from, within one document.
#[derive(Debug, PartialEq)]
pub(crate) struct PlatformKey(Option<(Name, crate::source::Location)>, Node);

pub(crate) fn read_files(name: Option<At<Name>>, files: &mut Loader<'_>, log: &mut Log) -> Option<PlatformFiles> {
    let mut trees: Vec<Node> = Vec::new();
    let mut next = name.clone();
    while let Some(name) = next {
        if trees.len() == bounds::CHAIN {
            let fault = name.at.error(format!("more than {} platform files extend each other", bounds::CHAIN));
            return log.fail(fault.help("check that none of them extends itself"));
        }
        let tree = log.ok(files.tree(&name, PLATFORMS, "platform"))?;
        if !tree.is_map() {
            return log.mismatch(&tree, "a platform, with `calls` and `limits`");
        }
        next = tree.get("extends").and_then(|node| At::read(node, log));
        trees.push(tree);
    }
    Some(PlatformFiles { name, trees })
}

impl PlatformFiles {
    /// The file that has the calls, whose names may hold dots.
    pub(crate) fn base(&self) -> Option<&Node> {
        self.trees.last()
    }

    /// The platform under a scenario's `assume` and its own sections. Most points of a sweep share one.
    /// After a fault it holds stand-ins, against which the rest of the scenario can still be checked.
    pub(crate) fn for_scenario(&self, scenario: &Node, files: &Loader<'_>, log: &mut Log) -> Option<Arc<Platform>> {
        let own =
            scenario.filter(|key| names::position(key, PLATFORM_SECTIONS.into_iter().chain(["assume"])).is_some());
        let key = PlatformKey(self.name.clone().map(|name| (name.value, name.at)), own.clone());
        let faults_before = log.fault_count;
        let build = || match self.build(&own, log).map(Arc::new) {
            Some(sound) if log.fault_count == faults_before => Ok(sound),
            faulty => Err(faulty),
        };
        files.cache.platforms.get_or_make(key, build).map_or_else(|faulty| faulty, Some)
    }

    pub(super) fn build(&self, own: &Node, log: &mut Log) -> Option<Platform> {
        let merged = self.trees.iter().rev().fold(Node::map(Vec::new(), &own.at), |base, tree| merge(&base, tree));
        let merged = Variables::new(merged.get("vars").map_or(&[], Node::entries)).fill(&merged, log);
        let is_head = |key: &str| names::position(key, HEAD).is_some();
        let head = PlatformHeadSpec::read(&merged.filter(is_head), log)?;
        let unknowns = items(&head.assumptions);
        let chosen = assumptions::choose(unknowns, own.get("assume"), log);

        let mut tree = merged.filter(|key| !is_head(key));
        for ((_, unknown), &chosen) in unknowns.iter().zip(&chosen) {
            if let Some(set) = items(&unknown.choices).get(chosen).and_then(|(_, choice)| choice.set.as_ref()) {
                tree = merge(&tree, &set.0);
            }
        }
        let sections = own.filter(|key| names::position(key, PLATFORM_SECTIONS).is_some());
        let spelled =
            |name: &At<Name>| Builtin::among(PLATFORMS, name).map_or(&*name.value, |builtin| builtin.name).to_owned();
        let facts = PlatformFacts {
            name: self.name.as_ref().map(spelled),
            description: names::text(&head.description).trim().to_owned(),
            ..PlatformFacts::default()
        };
        let mut platform = Platform::from_tree(merge(&tree, &sections), facts, log)?;
        for ((name, unknown), chosen) in unknowns.iter().zip(chosen) {
            assumptions::add(&mut platform, name, unknown, chosen, &sections);
        }
        Some(platform)
    }
}
