//! From what the engine's limits saw to the result's figures.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use quotasim_engine::model::{Dimension, Limit, LimitId, Piece, Template, WhenFull};
use quotasim_engine::outcome::{LimitOutcome, Peak};
use quotasim_engine::{Amount, Model, Span};

use super::counted::Counted;
use crate::Count;
use crate::summary::{Drops, FirstDrop, HotSpot, LimitFigures, NewServers, PeakPeriod, StoreFigures};

impl<'a> Counted<'a> {
    pub(super) fn service_limits(self) -> impl Iterator<Item = (&'a Limit, &'a LimitOutcome)> + Clone {
        self.model.service.limits.iter().zip(&self.sum.limits).filter(|(limit, _)| limit.when_full != WhenFull::Pace)
    }

    pub(super) fn limits(self) -> IndexMap<String, IndexMap<String, LimitFigures>> {
        let mut levels = IndexMap::<String, IndexMap<_, _>>::new();
        for (limit, seen) in self.service_limits() {
            levels.entry(limit.level.clone()).or_default().insert(limit.name.clone(), self.limit(limit, seen));
        }
        levels.values_mut().for_each(IndexMap::shrink_to_fit);
        levels
    }

    pub(super) fn pacers(self) -> IndexMap<String, LimitFigures> {
        let limits = self.model.service.limits.iter().zip(&self.sum.limits);
        let pacers = limits.filter(|(limit, _)| limit.when_full == WhenFull::Pace);
        pacers.map(|(limit, seen)| (limit.name.clone(), self.limit(limit, seen))).collect()
    }

    fn limit(self, limit: &Limit, seen: &LimitOutcome) -> LimitFigures {
        LimitFigures {
            offered: self.mean(seen.offered),
            dropped: self.mean(seen.dropped),
            queued: self.mean(seen.queued),
            peak_use: seen.peak.as_ref().and_then(peak_use),
            hot_spot: seen.hot_spot.clone().map(|spot| {
                Box::new(HotSpot { name: spot.name, is_key: limit.by.contains(&Dimension::Key), share: spot.share })
            }),
            new_servers: self.new_servers(limit, seen),
            peak: seen.peak.map(|peak| {
                Box::new(PeakPeriod {
                    at: peak.at.as_secs_f64(),
                    period: limit.period.as_secs_f64(),
                    demand: peak.demand,
                    allowance: allowance(&peak).map(Count),
                    bytes: limit.bytes_rounded_to.is_some(),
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
        let (limit, seen) =
            self.service_limits().reduce(|most, next| if strain(next.1) > strain(most.1) { next } else { most })?;
        (strain(seen) > (0, 0, None)).then(|| limit.path())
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
        let mut by_minute = self.service_limits().filter(|(limit, _)| counts_by_the_minute(limit));
        let Some((_, seen)) = by_minute.find(|(_, seen)| !seen.peak_demand_by_store.is_empty()) else {
            return IndexMap::new();
        };
        let figures =
            seen.peak_demand_by_store.iter().map(|&demand| StoreFigures { busiest_minute: Count(demand as f64) });
        store_names(self.model).into_iter().zip(figures).collect()
    }
}

fn counts_by_the_minute(limit: &Limit) -> bool {
    limit.when_full != WhenFull::Pace && limit.period == Span::MINUTE && limit.bytes_rounded_to.is_none()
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
