//! The names that a path may hold: workloads, limits, errors and so on.

use quotasim_engine::model::{Limit, Trigger, WhenFull};
use quotasim_scenario::Scenario;

use crate::{Summary, pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameKind {
    Workload,
    Place,
    Project,
    DeviceType,
    Level,
    Limit,
    Pacer,
    Pool,
    Queue,
    Service,
    Call,
    Amount,
    Price,
    Store,
    Audit,
    Account,
    Cap,
    Error,
    Cause,
}

impl NameKind {
    /// The kind that a part of a pattern stands for; `None` for a plain word.
    pub(super) fn of_placeholder(part: &str) -> Option<Self> {
        Some(match part {
            "{workload}" => Self::Workload,
            "{place}" => Self::Place,
            "{project}" => Self::Project,
            "{device_type}" => Self::DeviceType,
            "{level}" => Self::Level,
            "{limit}" => Self::Limit,
            "{pacer}" => Self::Pacer,
            "{pool}" => Self::Pool,
            "{queue}" => Self::Queue,
            "{service}" => Self::Service,
            "{call}" => Self::Call,
            "{amount}" => Self::Amount,
            "{price}" => Self::Price,
            "{store}" => Self::Store,
            "{audit}" => Self::Audit,
            "{account}" => Self::Account,
            "{cap}" => Self::Cap,
            "{error}" => Self::Error,
            "{cause}" => Self::Cause,
            _ => return None,
        })
    }
}

/// Where the names in a path are looked up.
#[derive(Clone, Copy)]
pub(crate) enum Names<'a> {
    /// Everything that the scenario's result could have.
    Scenario(&'a Scenario),
    /// What a result has, and any error or cause, since it leaves out those that did not occur.
    Summary(&'a Summary),
    Any,
}

impl Names<'_> {
    /// Whether `name` is known. `parent` is the name before it in the path: a limit's level, or a cap's account.
    pub(super) fn has(self, kind: NameKind, parent: &str, name: &str) -> bool {
        let summary = match self {
            Self::Scenario(scenario) if kind == NameKind::Workload => {
                return scenario.model.workloads.iter().any(|workload| workload.name == name);
            }
            Self::Scenario(_) => return self.all(kind, parent).iter().any(|known| known == name),
            Self::Summary(summary) => summary,
            Self::Any => return true,
        };
        match kind {
            NameKind::Workload => summary.workloads.contains_key(name),
            NameKind::Place => summary.places.contains_key(name),
            NameKind::Project => summary.projects.contains_key(name),
            NameKind::DeviceType => summary.device_types.contains_key(name),
            NameKind::Level => summary.limits.contains_key(name),
            NameKind::Limit => summary.limits.get(parent).is_some_and(|limits| limits.contains_key(name)),
            NameKind::Pacer => summary.pacers.contains_key(name),
            NameKind::Store => summary.stores.contains_key(name),
            NameKind::Audit => summary.audit.contains_key(name),
            NameKind::Account => summary.accounts.contains_key(name),
            NameKind::Cap => summary.accounts.get(parent).is_some_and(|caps| caps.contains_key(name)),
            NameKind::Pool => summary.pools.contains_key(name),
            NameKind::Service => summary.services.contains_key(name),
            NameKind::Call => summary.calls.contains_key(name),
            NameKind::Error | NameKind::Cause | NameKind::Queue | NameKind::Amount | NameKind::Price => true,
        }
    }

    /// A scenario's names of one kind. Only a scenario has a complete list.
    pub(super) fn all(self, kind: NameKind, parent: &str) -> Vec<String> {
        let Self::Scenario(scenario) = self else { return Vec::new() };
        let (model, people) = (&scenario.model, &scenario.model.people);
        let limits = |is_meant: fn(&Limit) -> bool| model.service.limits.iter().filter(move |limit| is_meant(limit));
        let called = || {
            model
                .workloads
                .iter()
                .flat_map(|workload| &workload.steps)
                .map(|step| &model.service.calls[step.call.index()])
        };
        let names: indexmap::IndexSet<&String> = match kind {
            NameKind::Workload => model.workloads.iter().map(|workload| &workload.name).collect(),
            NameKind::Place => {
                people.places.iter().map(|place| &place.name).filter(|_| people.places.len() > 1).collect()
            }
            NameKind::Project => people.projects.iter().collect(),
            NameKind::DeviceType => people.device_types.iter().collect(),
            NameKind::Level => limits(Limit::is_charged).map(|limit| &limit.level).collect(),
            NameKind::Limit => {
                limits(Limit::is_charged).filter(|limit| limit.level == parent).map(|limit| &limit.name).collect()
            }
            NameKind::Pacer => limits(|limit| limit.when_full == WhenFull::Pace).map(|limit| &limit.name).collect(),
            NameKind::Pool => {
                limits(|limit| matches!(limit.when_full, WhenFull::Pool { .. })).map(|limit| &limit.name).collect()
            }
            NameKind::Queue => model.service.queues.iter().map(|queue| &queue.name).collect(),
            NameKind::Service => called().map(|call| &call.service).collect(),
            NameKind::Call => called().map(|call| &call.name).collect(),
            NameKind::Amount => model.service.amounts.iter().collect(),
            NameKind::Price => scenario.platform.prices.iter().map(|price| &price.name).collect(),
            NameKind::Error => model.service.errors.iter().map(|error| &error.key).collect(),
            NameKind::Audit => scenario.game.iter().flat_map(|game| &game.audits).map(|audit| &audit.name).collect(),
            NameKind::Account => scenario.accounts.iter().map(|account| &account.name).collect(),
            NameKind::Cap => {
                return pool::accounts(scenario).swap_remove(parent).unwrap_or_default().into_keys().collect();
            }
            NameKind::Cause => {
                let others = pool::OTHER_CAUSES.map(|cause| pool::cause_name(model, cause));
                return model.service.limits.iter().map(|limit| limit.label()).chain(others).collect();
            }
            NameKind::Store => return pool::store_names(model),
        };
        names.into_iter().cloned().collect()
    }

    /// Whether the result has the section with which a path begins. Any other word is taken to be there.
    pub(super) fn has_section(self, word: &str) -> bool {
        let Self::Scenario(scenario) = self else { return true };
        let mut workloads = scenario.model.workloads.iter();
        let has_any = |kind| !self.all(kind, "").is_empty();
        match word {
            "players" => workloads.any(|workload| workload.role.is_some()),
            "replay" => workloads.any(|workload| matches!(workload.trigger, Trigger::Replay(_))),
            "game" => scenario.game.is_some(),
            "audit" => has_any(NameKind::Audit),
            "storage" => scenario.storage.is_some(),
            "intervals" => scenario.replications > 1,
            "places" => has_any(NameKind::Place),
            "projects" => has_any(NameKind::Project),
            "device_types" => has_any(NameKind::DeviceType),
            "pacers" => has_any(NameKind::Pacer),
            "pools" => has_any(NameKind::Pool),
            "queues" => has_any(NameKind::Queue),
            "cost" => has_any(NameKind::Price),
            "stores" => has_any(NameKind::Store),
            "accounts" => has_any(NameKind::Account),
            _ => true,
        }
    }
}
