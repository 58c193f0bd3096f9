//! From the engine's series to the charts' timeline.

use std::cmp::Ordering;

use quotasim_engine::model::{Incident, IncidentKind, Limit, Restart, Role, Trigger, WhenFull, Workload};
use quotasim_engine::outcome::{Bin, LimitOutcome};
use quotasim_engine::{Model, Span};

use super::counted::Counted;
use super::limits::allowance;
use super::sums::fullness;
use crate::count::ratio;
use crate::timeline::{Demand, DroppingLimit, Event, EventKind, LimitTimeline, TimeBin, Timeline, WorkloadBin};

impl Counted<'_> {
    pub(super) fn timeline(self) -> Option<Timeline> {
        let (model, series) = (self.model, self.sum.series.as_ref()?);
        let occurred = |error: &usize| series.bins.iter().any(|bin| entry(&bin.errors, *error) > 0);
        let errors: Vec<usize> = (0..model.service.errors.len()).filter(occurred).collect();
        let dropping: Vec<usize> =
            (0..self.sum.limits.len()).filter(|&limit| self.sum.limits[limit].dropped > 0).collect();
        let (width, end) = (series.width.as_secs_f64(), model.duration.as_secs_f64());
        let bins = series.bins.iter().enumerate().map(|(index, bin)| {
            let at = index as f64 * width;
            self.bin(bin, at, width.min(end - at), &errors, &dropping)
        });
        Some(Timeline {
            clock: model.clock,
            errors: errors.iter().map(|&error| model.service.errors[error].key.clone()).collect(),
            workloads: model.workloads.iter().map(|workload| workload.name.clone()).collect(),
            dropping_limits: dropping
                .iter()
                .map(|&limit| dropping_limit(model, &model.service.limits[limit]))
                .collect(),
            final_saves: (0..model.workloads.len())
                .filter(|&index| is_final_save(model, &model.workloads[index]))
                .collect(),
            queues: model.service.queues.iter().map(|queue| (queue.name.clone(), queue.length)).collect(),
            bins: bins.filter(|bin| bin.width > 0.0).collect(),
            limits: self.limit_timelines(),
            events: model.incidents.iter().map(event).collect(),
            worst_server: None,
        })
    }

    fn bin(self, bin: &Bin, at: f64, width: f64, errors: &[usize], dropping: &[usize]) -> TimeBin {
        let loaded = bin.loads > 0;
        TimeBin {
            at,
            width,
            requests: self.mean(bin.requests).0,
            dropped: self.mean(bin.dropped).0,
            drop_rate: ratio(bin.dropped, bin.requests),
            errors: errors.iter().map(|&error| self.mean(entry(&bin.errors, error)).0).collect(),
            actions: self.mean(bin.actions).0,
            dropped_by: dropping.iter().map(|&limit| self.mean(entry(&bin.dropped_by_limit, limit)).0).collect(),
            workloads: (bin.workloads.iter())
                .map(|of| {
                    let [requests, dropped, completed, lost] =
                        [of.requests, of.dropped, of.completed, of.lost].map(|count| self.mean(count).0);
                    WorkloadBin { requests, dropped, completed, lost }
                })
                .collect(),
            p50: bin.durations.quantile(0.5).map(Span::as_secs_f64),
            p99: bin.durations.quantile(0.99).map(Span::as_secs_f64),
            max: bin.durations.max().map(Span::as_secs_f64),
            users: bin.users,
            servers: bin.servers,
            deepest_queue: (0..self.model.service.queues.len()).map(|queue| entry(&bin.deepest_queue, queue)).collect(),
            waiting: bin.waiting,
            mean_load: loaded.then(|| bin.load_seconds / bin.loads as f64),
            longest_load: loaded.then(|| bin.longest_load.as_secs_f64()),
            play_minutes_lost: self.mean_minutes(bin.play_lost_seconds),
        }
    }

    fn limit_timelines(self) -> Vec<LimitTimeline> {
        let mut reached: Vec<_> =
            self.model.service.limits.iter().zip(&self.sum.limits).filter(|(_, seen)| seen.peak.is_some()).collect();
        let rank = |seen: &LimitOutcome| seen.peak.as_ref().map(fullness);
        reached.sort_by(|a, b| rank(b.1).partial_cmp(&rank(a.1)).unwrap_or(Ordering::Equal));
        let timelines = reached.into_iter().map(|(limit, seen)| LimitTimeline {
            limit: limit.label(),
            period: super::limits::period(limit),
            bytes: limit.counts.is_bytes(),
            unit: self.model.service.unit_of(limit).map(str::to_owned),
            waiting: seen.waiting.clone(),
            stretch: seen.stretch.as_secs_f64(),
            phase: self.model.phase(limit).as_secs_f64(),
            peaks: (seen.peaks.iter())
                .map(|peak| peak.map(|peak| Demand { demand: peak.demand as f64, allowance: allowance(&peak) }))
                .collect(),
        });
        timelines.collect()
    }
}

fn dropping_limit(model: &Model, limit: &Limit) -> DroppingLimit {
    // At a full queue, a call may have an error of its own.
    let has_own_error = |limit: &Limit| {
        limit.when_full == WhenFull::Refuse
            || (limit.is_charged() && model.service.calls.iter().all(|call| call.queue_full_error.is_none()))
    };
    let alike = model.service.limits.iter().filter(|other| other.error == limit.error && has_own_error(other));
    let is_shared = has_own_error(limit) && alike.count() > 1;
    DroppingLimit {
        limit: limit.label(),
        shared_error: is_shared.then(|| model.service.errors[limit.error.index()].key.clone()),
    }
}

fn is_final_save(model: &Model, workload: &Workload) -> bool {
    let writes = || workload.steps.iter().any(|step| crate::queries::writes(model, step));
    matches!(workload.role, Some((Role::FinalSave, _))) || (workload.trigger == Trigger::Departure && writes())
}

fn entry<T: Copy + Default>(table: &[T], index: usize) -> T {
    table.get(index).copied().unwrap_or_default()
}

fn event(incident: &Incident) -> Event {
    let (kind, length) = match incident.kind {
        IncidentKind::Restart(Restart { is_crash: true, over, .. }) => (EventKind::Crash, over),
        IncidentKind::Restart(Restart { over, .. }) => (EventKind::Restart, over),
        IncidentKind::Outage { length, .. } => (EventKind::Outage, length),
    };
    Event { name: incident.name.clone(), at: incident.at.as_secs_f64(), length: length.as_secs_f64(), kind }
}
