//! A platform's layers: the files that extend each other, the chosen assumptions, and the scenario's own sections.

use std::sync::Arc;

use crate::bounds;
use crate::builtin::{Builtin, PLATFORMS};
use crate::expand::joining::join;
use crate::expand::variables::Variables;
use crate::facts::PlatformFacts;
use crate::loader::Loader;
use crate::lower::platform::{Platform, assumptions};
use crate::names;
use crate::syntax::{
    At, Location, Name, Node, PlatformHeadSpec, Read, Sink, is_platform_section, items, merge, same_name,
};

/// The files of a scenario's platforms, the main one first.
#[derive(Default)]
pub(crate) struct PlatformFiles {
    chains: Vec<Chain>,
    base: Option<Node>,
}

/// A platform's file, and those that it extends after it.
struct Chain {
    name: At<Name>,
    trees: Vec<Node>,
}

/// All that a [`Platform`] is made from, within one document.
#[derive(Debug, PartialEq)]
pub(crate) struct PlatformKey(Vec<(Name, Location)>, Node);

pub(crate) fn read_files(names: &[At<Name>], files: &mut Loader<'_>, sink: &mut Sink) -> Option<PlatformFiles> {
    if let Some(extra) = names.get(bounds::CHAIN) {
        return sink.fail(extra.at.error(format!("a scenario can have at most {} platforms", bounds::CHAIN)));
    }
    let chains: Vec<Chain> = names.iter().map(|name| read_chain(name, files, sink)).collect::<Option<_>>()?;
    let base = chains.iter().filter_map(|chain| chain.trees.last().cloned()).reduce(|all, next| merge(&all, &next));
    Some(PlatformFiles { chains, base })
}

fn read_chain(first: &At<Name>, files: &mut Loader<'_>, sink: &mut Sink) -> Option<Chain> {
    let mut trees: Vec<Node> = Vec::new();
    let mut next = Some(first.clone());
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
    Some(Chain { name: first.clone(), trees })
}

impl Chain {
    fn spelled(&self) -> &str {
        Builtin::among(PLATFORMS, &self.name).map_or(&self.name.value, |builtin| builtin.name)
    }

    /// Its head, and its other sections.
    fn merged(&self, sink: &mut Sink) -> Option<(PlatformHeadSpec, Node)> {
        let merged =
            self.trees.iter().rev().fold(Node::map(Vec::new(), &self.name.at), |base, tree| merge(&base, tree));
        let merged = Variables::new(merged.get("vars").map_or(&[], Node::entries)).fill(&merged, sink);
        let is_head = |key: &str| names::position(key, PlatformHeadSpec::FIELDS.iter().copied()).is_some();
        Some((PlatformHeadSpec::read(&merged.filter(is_head), sink)?, merged.filter(|key| !is_head(key))))
    }
}

impl PlatformFiles {
    /// The files that have the calls, whose names may hold dots.
    pub(crate) fn base(&self) -> Option<&Node> {
        self.base.as_ref()
    }

    /// The platform with a scenario's `assume` and its own sections applied. Most points of a sweep share one platform.
    /// After an error it holds placeholders, so that the rest of the scenario can still be checked.
    pub(crate) fn for_scenario(&self, scenario: &Node, files: &Loader<'_>, sink: &mut Sink) -> Option<Arc<Platform>> {
        let own = scenario.filter(|key| is_platform_section(key) || same_name(key, "assume"));
        let names = self.chains.iter().map(|chain| (chain.name.value.clone(), chain.name.at.clone()));
        let key = PlatformKey(names.collect(), own.clone());
        let errors_before = sink.error_count;
        let build = || match self.build(&own, sink).map(Arc::new) {
            Some(valid) if sink.error_count == errors_before => Ok(valid),
            invalid => Err(invalid),
        };
        files.cache.platforms.get_or_make(key, build).map_or_else(|invalid| invalid, Some)
    }

    pub(crate) fn build(&self, own: &Node, sink: &mut Sink) -> Option<Platform> {
        let parts: Vec<_> = self.chains.iter().map(|chain| chain.merged(sink)).collect::<Option<_>>()?;
        let unknowns: Vec<_> = parts.iter().flat_map(|(head, _)| items(&head.assumptions)).cloned().collect();
        let chosen = assumptions::choose(&unknowns, own.get("assume"), sink);
        let (mut choices, mut all) = (chosen.iter(), None);
        for (chain, (head, tree)) in self.chains.iter().zip(&parts) {
            let sets = items(&head.assumptions)
                .iter()
                .zip(&mut choices)
                .filter_map(|((_, unknown), &chosen)| items(&unknown.choices).get(chosen)?.1.set.as_ref());
            let tree = sets.fold(tree.clone(), |tree, set| merge(&tree, &set.0));
            all = Some(all.map_or_else(|| tree.clone(), |all| join(&all, &tree, &chain.name, sink)));
        }
        let (sections, main) = (own.filter(is_platform_section), self.chains.first().map(Chain::spelled));
        let facts = PlatformFacts {
            name: main.map(str::to_owned),
            description: parts
                .first()
                .map(|(head, _)| names::text(&head.description).trim().to_owned())
                .unwrap_or_default(),
            ..PlatformFacts::default()
        };
        let tree = merge(&all.unwrap_or_else(|| Node::map(Vec::new(), &own.at)), &sections);
        let mut platform = Platform::from_tree(tree, facts, sink)?;
        for ((name, unknown), chosen) in unknowns.iter().zip(chosen) {
            assumptions::add(&mut platform, name, unknown, chosen, &sections);
        }
        Some(platform)
    }
}
