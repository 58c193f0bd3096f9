//! What advice must leave as it is.

use quotasim_engine::model::Limit;
use quotasim_scenario::Scenario;

use super::{Change, ChangeKind};

/// Whether `changed`, which is `original` with `changes`, has the same requirements and the same conditions.
///
/// A change can reach further than its own setting, through a variable or by replacing a map.
pub(super) fn are_kept(original: &Scenario, changed: &Scenario, changes: &[Change]) -> bool {
    let has = |kind| changes.iter().any(|change| change.kind == kind);
    let (old, new) = (&original.model, &changed.model);
    let bounds = |scenario: &Scenario| scenario.thresholds.iter().map(|it| it.bound).collect::<Vec<_>>();
    let keeps_workloads = old.workloads.len() == new.workloads.len()
        && old.workloads.iter().zip(&new.workloads).all(|(old, new)| {
            (old.deadline, old.from, old.until, old.count, old.chance, old.role, &old.stream)
                == (new.deadline, new.from, new.until, new.count, new.chance, new.role, &new.stream)
        });
    keeps_workloads
        && bounds(original) == bounds(changed)
        && (old.duration, old.warmup, &old.incidents) == (new.duration, new.warmup, &new.incidents)
        && (has(ChangeKind::SmallerServers) || old.people == new.people)
        && (has(ChangeKind::DividedBudget)
            || has(ChangeKind::PaidQuota)
            || service_limits(original).eq(service_limits(changed)))
}

fn service_limits(scenario: &Scenario) -> impl Iterator<Item = &Limit> {
    scenario.model.service.limits.iter().filter(|limit| limit.is_charged())
}
