//! From what the engine's limits saw to the result's figures.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use quotasim_engine::model::{Dimension, Limit, LimitId, Measure, Piece, QueueId, Template, WhenFull};
use quotasim_engine::outcome::{LimitOutcome, Peak};
use quotasim_engine::{Amount, Model, Span};

use super::counted::Counted;
use crate::Count;
use crate::summary::{
    Drops, FirstDrop, HotSpot, LimitFigures, NewServers, PeakPeriod, QueueFigures, StoreFigures, Waiting,
};

impl<'a> Counted<'a> {
    pub(super) fn service_limits(self) -> impl Iterator<Item = (&'a Limit, &'a LimitOutcome)> + Clone {
        self.model.service.limits.iter().zip(&self.sum.limits).filter(|(limit, _)| limit.is_charged())
    }

    pub(super) fn limits(self) -> IndexMap<String, IndexMap<String, LimitFigures>> {
        let mut levels = IndexMap::<String, IndexMap<_, _>>::new();
        for (limit, seen) in self.service_limits() {
            levels.entry(limit.level.clone()).or_default().insert(limit.name.clone(), self.limit(limit, seen));
        }
        levels.values_mut().for_each(IndexMap::shrink_to_fit);
        levels
    }

    /// The pacers or the pools.
    pub(super) fn callers_own(self, is_meant: fn(WhenFull) -> bool) -> IndexMap<String, LimitFigures> {
        let limits =
            self.model.service.limits.iter().zip(&self.sum.limits).filter(|(limit, _)| is_meant(limit.when_full));
        limits.map(|(limit, seen)| (limit.name.clone(), self.limit(limit, seen))).collect()
    }

    pub(super) fn queues(self) -> IndexMap<String, QueueFigures> {
        let queues = self.model.service.queues.iter().zip(&self.sum.deepest_queues).zip((0..).map(QueueId));
        let figures = queues.filter(|((_, deepest), _)| **deepest > 0).map(|((queue, &deepest), id)| {
            let own = self.service_limits().filter(|(limit, _)| limit.when_full == WhenFull::Wait(id));
            let (waited, offered) =
                own.fold((0.0, 0), |sum, (_, seen)| (sum.0 + seen.waited_seconds, sum.1 + seen.offered));
            (
                queue.name.clone(),
                QueueFigures { length: queue.length, deepest, mean_wait: waited / offered.max(1) as f64 },
            )
        });
        figures.collect()
    }

    /// The mean share of the allowance that was in use, for a limit without a period that has one counter.
    fn mean_use(self, limit: &Limit, seen: &LimitOutcome) -> Option<f64> {
        let seconds = (self.model.duration.as_secs_f64() - self.model.warmup.as_secs_f64()) * self.lengths;
        let allowance = allowance(seen.peak.as_ref()?).filter(|allowance| *allowance > 0.0)?;
        (!limit.algorithm.has_period() && limit.by.is_empty()).then(|| seen.used_seconds / seconds / allowance)
    }

    fn limit(self, limit: &Limit, seen: &LimitOutcome) -> LimitFigures {
        LimitFigures {
            offered: self.mean(seen.offered),
            dropped: self.mean(seen.dropped),
            queued: self.mean(seen.queued),
            peak_use: seen.peak.as_ref().and_then(peak_use),
            mean_use: self.mean_use(limit, seen),
            waiting: (seen.deepest_line > 0).then(|| Waiting {
                deepest: seen.deepest_line,
                mean_wait: seen.waited_seconds / seen.offered.max(1) as f64,
            }),
            hot_spot: seen.hot_spot.clone().map(|spot| {
                Box::new(HotSpot { name: spot.name, is_key: limit.by.contains(&Dimension::Key), share: spot.share })
            }),
            new_servers: self.new_servers(limit, seen),
            peak: seen.peak.map(|peak| {
                Box::new(PeakPeriod {
                    at: peak.at.as_secs_f64(),
                    period: period(limit),
                    demand: peak.demand,
                    allowance: allowance(&peak).map(Count),
                    bytes: limit.counts.is_bytes(),
                    unit: self.model.service.unit_of(limit).map(str::to_owned),
                })
            }),
            drops: seen.first_drop.filter(|_| seen.dropped > 0).map(|first| {
                let name = |workload: usize| self.model.workloads[workload].name.clone();
                Box::new(Drops {
                    first_at: first.as_secs_f64(),
                    on_new_servers: self.mean(seen.dropped_on_new_servers),
                    workloads: most_dropped(seen).into_iter().map(|(w, count)| (name(w), self.mean(count))).collect(),
                    filled_by: self.filled_by(seen),
                })
            }),
        }
    }

    fn new_servers(self, limit: &Limit, seen: &LimitOutcome) -> Option<NewServers> {
        let is_felt = limit.by == [Dimension::Server] && seen.dropped_on_new_servers + seen.queued_on_new_servers > 0;
        let start = limit.quota.first_balance(limit.quota.allowance(0)).filter(|_| is_felt)?;
        Some(NewServers { starting_budget: Count(start.as_f64()), queued: self.mean(seen.queued_on_new_servers) })
    }

    fn filled_by(self, seen: &LimitOutcome) -> IndexMap<String, IndexMap<String, f64>> {
        let projects = &self.model.people.projects;
        let shares = |parts: &Vec<f64>| {
            let whole: f64 = parts.iter().sum();
            let fillers = projects.iter().zip(parts).filter(|(_, part)| **part > 0.0);
            fillers.map(|(filler, part)| (filler.clone(), part / whole)).collect::<IndexMap<_, _>>()
        };
        let refused = projects.iter().zip(&seen.filled_by).map(|(project, parts)| (project.clone(), shares(parts)));
        refused.filter(|(_, fillers)| !fillers.is_empty()).collect()
    }

    pub(super) fn binding_limit(self) -> Option<String> {
        let strain = |seen: &LimitOutcome| (seen.dropped, seen.queued, seen.peak.as_ref().and_then(peak_use));
        let limits = self
            .model
            .service
            .limits
            .iter()
            .zip(&self.sum.limits)
            .filter(|(limit, _)| limit.when_full != WhenFull::Pace);
        let (limit, seen) = limits.reduce(|most, next| if strain(next.1) > strain(most.1) { next } else { most })?;
        (strain(seen) > (0, 0, None)).then(|| limit.label())
    }

    pub(super) fn first_drop(self) -> Option<FirstDrop> {
        let dropping = self.service_limits().filter(|(_, seen)| seen.dropped > 0);
        let (limit, seen) = dropping.min_by_key(|(_, seen)| (seen.first_drop, Reverse(seen.dropped)))?;
        let (workload, _) = *most_dropped(seen).first()?;
        Some(FirstDrop {
            at: seen.first_drop?.as_secs_f64(),
            limit: limit.path(),
            workload: self.model.workloads[workload].name.clone(),
            error: self.error_of(limit, workload),
            on_new_servers: seen.dropped_on_new_servers * 2 > seen.dropped,
        })
    }

    /// Of the errors that a limit's drops of a workload can be counted as, the one that the workload met most.
    fn error_of(self, limit: &Limit, workload: usize) -> String {
        let service = &self.model.service;
        let is_this = |id: LimitId| std::ptr::eq(&service.limits[id.index()], limit);
        let steps = self.model.workloads[workload].steps.iter().filter(|step| service.limits_of(step).any(is_this));
        let at_full_queue = steps
            .filter_map(|step| service.calls[step.call.index()].queue_full_error)
            .filter(|_| limit.when_full != WhenFull::Refuse);
        let tally = self.tally(|cell| cell.workload.index() == workload);
        let error = at_full_queue.chain([limit.error]).min_by_key(|error| Reverse(tally.errors.get(error.index())));
        service.errors[error.unwrap_or(limit.error).index()].key.clone()
    }

    pub(super) fn overdrawn_limits(self) -> Vec<String> {
        let limits = self.model.service.limits.iter().zip(&self.sum.limits).enumerate();
        let is_overdrawn = |index| self.sum.overdrawn.contains(&LimitId::from_index(index));
        let unseen = limits.filter(|(index, (_, seen))| seen.dropped == 0 && is_overdrawn(*index));
        unseen.map(|(_, (limit, _))| limit.label()).collect()
    }

    pub(super) fn untested_limits(self) -> Vec<String> {
        let is_off = |limit: &Limit| limit.quota.base == Amount::UNLIMITED && limit.place_quotas.is_empty();
        let untested = self.service_limits().filter(|(limit, seen)| is_off(limit) && seen.offered > 0);
        untested.map(|(limit, _)| limit.path()).collect()
    }

    pub(super) fn stores(self) -> IndexMap<String, StoreFigures> {
        let by_minute = self
            .service_limits()
            .filter(|(limit, seen)| counts_by_the_minute(limit) && !seen.peak_demand_by_store.is_empty());
        let busiest = |store: usize| by_minute.clone().map(|(_, seen)| seen.peak_demand_by_store[store]).max();
        let figures = (0..self.model.stores.len())
            .map_while(busiest)
            .map(|demand| StoreFigures { busiest_minute: Count(demand as f64) });
        // A game has a row for the busiest store of each family, whether or not its scripts use that family.
        let is_idle_family = |name: &str, of: &StoreFigures| {
            of.busiest_minute.is_zero() && self.sum.game.is_some() && name.starts_with("game/{n}")
        };
        store_names(self.model).into_iter().zip(figures).filter(|(name, of)| !is_idle_family(name, of)).collect()
    }
}

fn counts_by_the_minute(limit: &Limit) -> bool {
    limit.is_charged() && period(limit) == Span::MINUTE.as_secs_f64() && limit.counts == Measure::Requests
}

/// In seconds; zero for a limit on what is in use at once.
pub(super) fn period(limit: &Limit) -> f64 {
    if limit.algorithm.has_period() { limit.period.as_secs_f64() } else { 0.0 }
}

/// The names under `stores` in a result, in the model's order. There are none unless a limit counts by the minute.
pub(crate) fn store_names(model: &Model) -> Vec<String> {
    if !model.service.limits.iter().any(counts_by_the_minute) {
        return Vec::new();
    }
    let (mut names, mut taken) = (Vec::new(), IndexSet::new());
    for store in &model.stores {
        let name = spell(model, &store.name);
        names.push(if taken.insert(name.clone()) { name } else { format!("{name} ({})", store.family) });
    }
    names
}

fn spell(model: &Model, template: &Template) -> String {
    let pieces = template.0.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Variable(variable) => format!("{{{}}}", variable.name(&model.people)),
    });
    Some(pieces.collect::<String>()).filter(|name| !name.is_empty()).unwrap_or_else(|| "default".to_owned())
}

pub(super) fn allowance(peak: &Peak) -> Option<f64> {
    peak.allowance.is_finite().then_some(peak.allowance)
}

fn peak_use(peak: &Peak) -> Option<f64> {
    allowance(peak).filter(|allowance| *allowance > 0.0).map(|allowance| peak.demand as f64 / allowance)
}

/// The workloads that a limit dropped, each with its count, the most first.
fn most_dropped(seen: &LimitOutcome) -> Vec<(usize, u64)> {
    let mut dropped: Vec<_> = seen.dropped_by_workload.iter().copied().enumerate().filter(|(_, n)| *n > 0).collect();
    dropped.sort_by_key(|(_, count)| Reverse(*count));
    dropped
}
