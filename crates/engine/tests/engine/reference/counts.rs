//! The result, counted at the end from all that happened.

use std::collections::BTreeMap;

use quotasim_engine::model::{LimitId, ProjectId, WorkloadId};
use quotasim_engine::outcome::{Minute, Tally};
use quotasim_engine::{Amount, RequestResult, Span, Time};

use super::World;
use super::actions::{Action, End};
use super::attempts::Request;
use super::firing::Firing;
use super::limits::Claim;
use crate::record::{CellName, LimitCounts, Line, Record};

impl World<'_> {
    fn is_warm(&self, at: Time) -> bool {
        at >= Time::at(self.model.warmup)
    }

    pub(super) fn is_counted(&self, request: &Request) -> bool {
        request.made.is_some_and(|made| self.is_warm(made))
    }

    /// Whether the action had ended, or had lost its server, before the warm-up did.
    fn is_over_in_warmup(&self, action: &Action) -> bool {
        let gone = self.gone_since(action.who).map(|gone| gone.max(action.triggered));
        action.end.map(|(at, _)| at).into_iter().chain(gone).any(|at| !self.is_warm(at))
    }

    pub(super) fn note_demand(&mut self, claims: &[Claim]) {
        if self.is_warm(self.now) {
            for claim in claims {
                let allowance = self.rule(claim.limit, claim.who).allowance(self.now);
                if self.model.service.limits[claim.limit.index()].algorithm.has_period() {
                    self.demand.push((claim.clone(), self.now, allowance));
                } else {
                    let waiting = self.waiters.iter().filter(|waiter| waiter.on.same_counter(claim)).count() as u64;
                    self.note_level(claim.limit, self.in_use(claim) + waiting + claim.units);
                }
            }
        }
    }

    pub(super) fn note_level(&mut self, limit: LimitId, level: u64) {
        self.levels.extend(self.is_warm(self.now).then_some((limit, level)));
    }

    pub(super) fn record(&self) -> Record {
        let mut record = Record {
            lines: self.requests.iter().filter_map(|request| self.line(request)).collect(),
            limits: (0..self.model.service.limits.len()).map(|limit| self.demand_of(limit)).collect(),
            people: self.people_counts,
            replay: self.compare_with_log(),
            ..Record::default()
        };
        for request in &self.requests {
            self.count_request(request, &mut record);
        }
        for &(at, action, is_full) in self.met_busy_pools.iter().filter(|(at, ..)| self.is_warm(*at)) {
            let action = &self.actions[action];
            let pool = &mut record.limits[self.model.workloads[action.workload].pool.unwrap().index()];
            *if is_full { &mut pool.dropped } else { &mut pool.queued } += 1;
            let opened = action.who.server.and_then(|server| self.server(server).opened);
            pool.dropped_on_new_servers +=
                u64::from(is_full && opened.is_some_and(|opened| at < opened + Span::MINUTE));
            pool.first_drop = pool.first_drop.or(is_full.then_some(at));
        }
        let mut affected = Vec::new();
        for action in self.actions.iter().filter(|action| !self.is_over_in_warmup(action)) {
            self.count_causes(action, self.cell_of(action.firing, action.project), &mut record);
            let tally = self.tally_of(action.firing, action.project, &mut record.tallies);
            let end = self.end_of(action);
            tally.actions += 1;
            tally.kicks += u64::from(action.has_kicked);
            match end.map(|(_, end)| end) {
                None => tally.unfinished += 1,
                Some(End::Completed) => tally.completed += 1,
                Some(End::Skipped) => tally.skipped += 1,
                Some(End::GaveUp | End::CutOff) => {
                    tally.lost += 1;
                    affected.extend(action.who.user.filter(|user| !affected.contains(user)));
                }
            }
            match end.unwrap_or((self.now, End::Completed)) {
                (at, End::Completed) => tally.durations.record(at - action.triggered),
                (at, End::CutOff) => tally.cut_off.record(at - action.triggered),
                (_, End::Skipped | End::GaveUp) => {}
            }
        }
        for (_, firing) in self.gates.skipped.iter().filter(|(at, _)| self.is_warm(*at)) {
            let spec = &self.model.workloads[firing.workload];
            let tally = self.tally_of(*firing, spec.project, &mut record.tallies);
            tally.actions += u64::from(spec.count);
            tally.skipped += u64::from(spec.count);
        }
        record.people.users_affected = affected.len() as u64;
        record.people.users_seen = record.people.users_seen.max(record.people.users_affected);
        record.sorted()
    }

    fn cell_of(&self, firing: Firing, project: ProjectId) -> CellName {
        CellName {
            workload: WorkloadId::from_index(firing.workload),
            place: self.place_of(firing.actor.who),
            project,
            device_type: firing.actor.who.device.map(|(device_type, _)| device_type),
        }
    }

    fn tally_of<'a>(
        &self,
        firing: Firing,
        project: ProjectId,
        tallies: &'a mut BTreeMap<CellName, Tally>,
    ) -> &'a mut Tally {
        let blank = || Tally { errors: vec![0; self.model.service.errors.len()], ..Tally::default() };
        tallies.entry(self.cell_of(firing, project)).or_insert_with(blank)
    }

    fn line(&self, request: &Request) -> Option<Line> {
        let action = &self.actions[request.action];
        Some(Line {
            made: request.made?,
            workload: WorkloadId::from_index(action.workload),
            action: action.number,
            step: if action.firing.row.is_some() { 1 } else { request.step as u32 + 1 },
            part: request.part,
            attempt: request.attempt,
            sent: request.sent,
            answered: request.outcome.map(|(at, _)| at),
            verdict: request.outcome.map_or(RequestResult::Pending, |(_, verdict)| verdict),
            waited_for: request.waited_for,
            counted: self.is_counted(request),
            server: action.who.server,
            user: action.who.user,
            client: action.who.client,
            home: action.who.home,
            device: action.who.device,
            project: action.project,
            key: request.full_key().split_once('/')?.1.to_owned(),
            size: request.size,
        })
    }

    fn count_request(&self, request: &Request, record: &mut Record) {
        // An attempt waits at a pacer before it is made, and in a queue after.
        for (_, limit) in request.queued_by.iter().filter(|(at, _)| self.is_warm(request.made.unwrap_or(*at).min(*at)))
        {
            record.limits[limit.index()].queued += 1;
        }
        let Some(made) = request.made.filter(|_| self.is_counted(request)) else { return };
        let action = &self.actions[request.action];
        if let Some(cause) = request.refused_for {
            record.harm(self.cell_of(action.firing, action.project), cause).refused += 1;
        }
        let tally = self.tally_of(action.firing, action.project, &mut record.tallies);
        let step = self.step_of(request);
        let adds_up_twice = self.model.service.calls[step.call.index()].cumulative && !step.idempotent;
        tally.minutes.resize(self.model.duration.0.div_ceil(Span::MINUTE.0) as usize, Minute::default());
        let minute = &mut tally.minutes[(made.0 / Span::MINUTE.0) as usize];
        minute.requests += 1;
        tally.requests += 1;
        tally.locks_stolen += u64::from(request.has_stolen_lock);
        tally.conflicts += request.conflicts;
        tally.unknown_writes += u64::from(request.is_unknown_write);
        tally.risky_retries += u64::from(request.follows_unknown_write && adds_up_twice);
        match request.outcome {
            None => tally.pending += 1,
            Some((_, RequestResult::Abandoned)) => tally.abandoned += 1,
            Some((_, RequestResult::Failed(error))) => {
                tally.failed += 1;
                tally.errors[error.index()] += 1;
            }
            Some((at, RequestResult::Dropped { limit, error })) => {
                tally.dropped += 1;
                tally.errors[error.index()] += 1;
                minute.dropped += 1;
                let opened = action.who.server.and_then(|server| self.server(server).opened);
                let limit = &mut record.limits[limit.index()];
                limit.dropped += 1;
                limit.dropped_on_new_servers += u64::from(opened.is_some_and(|opened| at < opened + Span::MINUTE));
                limit.first_drop = Some(limit.first_drop.unwrap_or(at).min(at));
            }
            Some((_, verdict)) => {
                tally.ok += 1;
                tally.cached += u64::from(verdict == RequestResult::Cached);
                tally.lock_waits += u64::from(verdict == RequestResult::Locked);
            }
        }
    }

    fn demand_of(&self, limit: usize) -> LimitCounts {
        let spec = &self.model.service.limits[limit];
        let mut demand: Vec<_> = self.demand.iter().filter(|(claim, ..)| claim.limit.index() == limit).collect();
        let clock = self.model.clock.filter(|_| spec.algorithm == quotasim_engine::model::Algorithm::FixedWindow);
        let start = clock.map_or(0, |clock| clock.since_epoch.0);
        let period_of = |(claim, at, _): &&(Claim, Time, u128)| (claim.counter, (start + at.0) / spec.period.0);
        demand.sort_by_cached_key(period_of);
        let uses = demand.chunk_by(|a, b| period_of(a) == period_of(b)).filter_map(|asked| {
            let units: u64 = asked.iter().map(|(claim, ..)| claim.units).sum();
            let allowance = asked.iter().map(|(.., allowance)| *allowance).max()?;
            let allowance = u64::try_from(allowance).map_or(Amount::UNLIMITED, Amount);
            (units > 0).then(|| if allowance == Amount::UNLIMITED { 0.0 } else { units as f64 / allowance.as_f64() })
        });
        let levels = self.levels.iter().filter(|level| level.0.index() == limit);
        let (offered, peak_use) =
            ((demand.len() + levels.clone().count()) as u64, uses.reduce(f64::max).map(|used| used as f32));
        // A level's peak is compared as its demand, since which allowance it met depends on the bins.
        let has_one_allowance =
            spec.quota.per_user.0 == 0 && spec.quota.per_server.0 == 0 && spec.place_quotas.is_empty();
        let peak_level = levels.map(|level| level.1).max().filter(|level| *level > 0 && has_one_allowance);
        LimitCounts { offered, peak_use, peak_level, ..LimitCounts::default() }
    }
}
