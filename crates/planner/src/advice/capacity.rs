//! Making room instead of asking for less: more workers, a faster pacer, items that expire sooner, and paid quota.

use quotasim_engine::model::{Algorithm, Limit, WhenFull};
use quotasim_scenario::{Scenario, path_segment};

use super::candidates::{FACTORS, Series, readable, seconds};
use super::paces::per_minute;
use super::target::Target;
use super::{Change, ChangeKind};
use crate::Summary;

/// The budgets that are tried, as multiples of the measured cost. The first leaves room for a busier month.
const BUDGET_FACTORS: [f64; 3] = [1.25, 2.0, 5.0];
/// Money is the last resort: it ranks with making an interval eight times as long.
const SIZE_OF_PAYING: f64 = 3.0;

impl Target<'_> {
    pub(super) fn more_capacity(&self) -> Vec<Series> {
        let mut own: Vec<&Limit> = self.workload.steps.iter().flat_map(|step| self.congested(step)).collect();
        own.retain(|limit| !limit.is_charged());
        let of_limits = own.into_iter().flat_map(|limit| match limit.when_full {
            WhenFull::Pool { queue } => vec![self.more_workers(limit), self.longer_queue(limit, queue)],
            _ => vec![self.faster_pace(limit)],
        });
        of_limits.chain([self.shorter_expiry()]).collect()
    }

    /// Each of `FACTORS` times a whole number, without repeats.
    fn grown(old: u64) -> Vec<u64> {
        let mut grown =
            FACTORS.map(|factor| readable(old as f64 * factor).ceil().max(old as f64 + 1.0) as u64).to_vec();
        grown.dedup();
        grown
    }

    fn more_workers(&self, pool: &Limit) -> Series {
        let (old, path) =
            (pool.quota.base.floor(), self.source_of(format!("pools.{}.workers", path_segment(&pool.name))));
        let change = |new: u64| {
            let description = format!("Give the pool `{}` {new} workers instead of {old}", pool.name);
            let size = 0.1 + 0.5 * libm::log2(new as f64 / old as f64);
            self.change(ChangeKind::MoreWorkers, size, description, vec![format!("{path}={new}")])
        };
        Self::grown(old).into_iter().map(change).collect()
    }

    fn longer_queue(&self, pool: &Limit, queue: Option<u32>) -> Series {
        let has_dropped =
            self.result.and_then(|result| result.pools.get(&pool.name)).is_some_and(|it| it.dropped.any());
        let Some(old) = queue.filter(|_| has_dropped) else { return Vec::new() };
        let path = self.source_of(format!("pools.{}.queue", path_segment(&pool.name)));
        let change = |new: u64| {
            let description = format!("Let {new} actions wait for the pool `{}` instead of {old}", pool.name);
            let size = 0.1 * libm::log2(1.0 + new as f64 / f64::from(old.max(1)));
            self.change(ChangeKind::LongerQueue, size, description, vec![format!("{path}={new}")])
        };
        Self::grown(u64::from(old).max(pool.quota.base.floor())).into_iter().map(change).collect()
    }

    fn faster_pace(&self, pacer: &Limit) -> Series {
        let owners = [format!("pacers.{}", path_segment(&pacer.name)), format!("workloads.{}.pace", pacer.name)];
        let mut paths = owners.into_iter().map(|owner| format!("{owner}.rate"));
        let Some(path) = paths.find(|path| self.document.setting(path).number.is_some()) else { return Vec::new() };
        let path = self.source_of(path);
        let change = |factor: f64| {
            let rate = format!("{}/min", readable(per_minute(pacer) * factor));
            let description = format!("Speed up the pacer `{}` to {rate}", pacer.name);
            self.change(
                ChangeKind::FasterPace,
                0.1 + 0.3 * libm::log2(factor),
                description,
                vec![format!("{path}={rate}")],
            )
        };
        FACTORS.into_iter().map(change).collect()
    }

    fn shorter_expiry(&self) -> Series {
        let steps =
            || self.steps(|limit| limit.algorithm == Algorithm::Held).filter(|(step, _)| step.expires.is_some());
        let Some(old) = steps().filter_map(|(step, _)| step.expires).max() else { return Vec::new() };
        let change = |new: f64| {
            let (name, old) = (&self.workload.name, old.as_secs_f64());
            let description =
                format!("Let the items of `{name}` expire after {} instead of {}", seconds(new), seconds(old));
            let longer = steps().filter(|(step, _)| step.expires.is_some_and(|own| own.as_secs_f64() > new));
            let set = longer.map(|(_, path)| format!("{}={}", self.source_of(format!("{path}.expires")), seconds(new)));
            self.change(ChangeKind::ShorterExpiry, 0.2 + 0.1 * libm::log2(old / new), description, set.collect())
        };
        let minutes = [10_080.0, 1_440.0, 360.0, 120.0, 60.0, 30.0, 15.0, 10.0, 5.0, 2.0, 1.0];
        minutes.into_iter().map(|minutes| minutes * 60.0).filter(|new| *new < old.as_secs_f64()).map(change).collect()
    }
}

/// Budgets for all the limits that are for sale and that the load would exceed.
pub(super) fn paid_quota(scenario: &Scenario, result: Option<&Summary>) -> Option<Series> {
    let result = result?;
    let mut costs = crate::cost::to_lift(scenario, result);
    let spent = result.cost.iter().flat_map(|cost| &cost.items).filter(|(_, item)| item.budget_lasts_days.is_some());
    costs.extend(spent.map(|(name, item)| (name.clone(), item.monthly)));
    let change = |factor: f64| {
        let budget = |monthly: f64| readable((monthly * factor).ceil());
        let (names, currency) = (costs.keys().cloned().collect::<Vec<_>>().join("`, `"), &scenario.platform.currency);
        let monthly = readable(costs.values().sum());
        let description =
            format!("Pay for use beyond the limit (`{names}`): about {monthly} {currency} a month at this load");
        let set =
            costs.iter().map(|(name, monthly)| format!("prices.{}.budget={}", path_segment(name), budget(*monthly)));
        Change::new(ChangeKind::PaidQuota, SIZE_OF_PAYING + libm::log2(factor), description, set.collect())
    };
    (!costs.is_empty()).then(|| BUDGET_FACTORS.map(change).to_vec())
}
