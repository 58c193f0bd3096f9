//! A platform's assumptions: which choice is in use, and what the other choices would change.

use std::sync::Arc;

use quotasim_engine::model::{CallId, LimitId};

use super::Platform;
use crate::facts::{Assumption, Choice, Unknown};
use crate::names::{self, keys, text};
use crate::syntax::{At, ChoiceSpec, Name, Node, Read, Sink, UnknownSpec, items, same_name};

/// An assumption is relevant only to a scenario that uses one of its dependencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dependency {
    Limit(LimitId),
    /// The part of a limit's allowance that follows the users.
    UserCount(LimitId),
    Call(CallId),
    Queues,
    ServersOnDemand,
    Scripts,
    Anything,
}

/// For each unknown, the position of its choice.
pub(crate) fn choose(unknowns: &[(At<Name>, UnknownSpec)], assume: Option<&Node>, sink: &mut Sink) -> Vec<usize> {
    let mut chosen = vec![0; unknowns.len()];
    for (name, unknown) in
        unknowns.iter().filter(|(_, unknown)| items(&unknown.choices).is_empty() && !unknown.has_errors)
    {
        let error = unknown.origin.error(format!("the assumption `{}` has no `choices`", name.value));
        sink.report(error.help("add them; the first is the default"));
    }
    for entry in assume.map_or(&[][..], Node::entries).iter().filter(|entry| !entry.node.is_null()) {
        let name = At { value: entry.key.clone(), at: entry.at.clone() };
        if let (Some(index), Some(choice)) =
            (names::find(&name, "assumption", keys(unknowns), sink), At::read(&entry.node, sink))
        {
            let what = format!("choice for `{}`", name.value);
            chosen[index] = names::find(&choice, &what, keys(items(&unknowns[index].1.choices)), sink).unwrap_or(0);
        }
    }
    chosen
}

/// `own` are the scenario's sections, which win over every choice.
pub(crate) fn add(platform: &mut Platform, name: &str, spec: &UnknownSpec, chosen: usize, own: &Node) {
    let mut dependencies = Vec::new();
    for set in items(&spec.choices).iter().filter_map(|(_, choice)| choice.set.as_ref()) {
        collect_dependencies(platform, &set.0, own, &mut dependencies);
    }
    let limit = |dependency: &Dependency| match *dependency {
        Dependency::Limit(limit) | Dependency::UserCount(limit) => Some(limit),
        _ => None,
    };
    let choice = |(name, choice): &(At<Name>, ChoiceSpec)| Choice {
        name: name.to_string(),
        description: text(&choice.description),
    };
    let unknown = Unknown {
        name: name.to_owned(),
        description: text(&spec.description),
        choices: items(&spec.choices).iter().map(choice).collect(),
        limits: dependencies.iter().filter_map(limit).collect(),
    };
    platform.assumptions.push(Assumption { unknown: Arc::new(unknown), chosen, is_relevant: true });
    platform.dependencies.push(dependencies);
}

fn collect_dependencies(platform: &Platform, set: &Node, own: &Node, dependencies: &mut Vec<Dependency>) {
    let mut add = |dependency| _ = names::intern(dependencies, dependency);
    let matches = |pattern: &str, name: &str| pattern == "*" || same_name(pattern, name);
    for section in set.entries() {
        for entry in section.node.entries() {
            match (&*section.key, &*entry.key) {
                ("limits", level) => {
                    let limits = platform.service.limits.iter().zip((0..).map(LimitId::from_index));
                    for (limit, id) in limits.filter(|(limit, _)| matches(level, &limit.level)) {
                        let changes = entry.node.entries().iter().filter(|change| matches(&change.key, &limit.name));
                        let fields = changes.flat_map(|change| change.node.entries()).map(|field| &*field.key);
                        for field in fields.filter(|key| own.find(&format!("limits.{}.{key}", limit.path())).is_none())
                        {
                            add(if field == "users_lag" { Dependency::UserCount(id) } else { Dependency::Limit(id) });
                        }
                    }
                }
                ("services", service) => {
                    let calls = platform.service.calls.iter().zip((0..).map(CallId::from_index));
                    let is_changed = |name: &str| {
                        name != platform.services[0].name
                            && matches(service, name)
                            && entry
                                .node
                                .entries()
                                .iter()
                                .any(|field| own.find(&format!("services.{name}.{}", field.key)).is_none())
                    };
                    calls.filter(|(call, _)| is_changed(&call.service)).for_each(|(_, id)| add(Dependency::Call(id)));
                }
                ("calls", call) => add(platform.call_id(call).map_or(Dependency::Anything, Dependency::Call)),
                (section, field) if own.get(section).and_then(|section| section.get(field)).is_some() => {}
                ("queues", _) | ("service", "queue_order") => add(Dependency::Queues),
                ("scripts", _) => add(Dependency::Scripts),
                ("hosting", _) => add(Dependency::ServersOnDemand),
                _ => add(Dependency::Anything),
            }
        }
    }
}
