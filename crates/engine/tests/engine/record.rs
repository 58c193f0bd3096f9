//! All that a run shows of itself, in a form that the engine and the reference can both fill in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use quotasim_engine::model::{DeviceTypeId, LimitId, PlaceId, ProjectId, WorkloadId};
use quotasim_engine::outcome::{Cell, PeopleOutcome, ReplayOutcome, Tally};
use quotasim_engine::{
    Bytes, Cause, Harm, Losses, Model, Observer, Options, Outcome, RequestResult, RunError, Time, TracedRequest,
    simulate,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(crate) lines: Vec<Line>,
    /// For each cell in which something was counted.
    pub(crate) tallies: BTreeMap<CellName, Tally>,
    /// The tallies' causes, which are taken out of them.
    pub(crate) harms: BTreeMap<(CellName, Cause), HarmCounts>,
    /// The cells for which the rules leave open how waits divide among causes. Only the reference knows.
    pub(crate) overlapping_waits: BTreeSet<CellName>,
    pub(crate) limits: Vec<LimitCounts>,
    pub(crate) people: PeopleOutcome,
    pub(crate) replay: Option<ReplayOutcome>,
}

/// See [`Cell`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CellName {
    pub(crate) workload: WorkloadId,
    pub(crate) place: Option<PlaceId>,
    pub(crate) project: ProjectId,
    pub(crate) device_type: Option<DeviceTypeId>,
}

/// One request; see [`TracedRequest`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub(crate) made: Time,
    pub(crate) workload: WorkloadId,
    pub(crate) action: u64,
    pub(crate) step: u32,
    pub(crate) part: u32,
    pub(crate) attempt: u32,
    pub(crate) sent: Option<Time>,
    pub(crate) answered: Option<Time>,
    pub(crate) verdict: RequestResult,
    pub(crate) waited_for: Option<LimitId>,
    pub(crate) counted: bool,
    pub(crate) server: Option<u32>,
    pub(crate) user: Option<u32>,
    pub(crate) client: Option<u32>,
    pub(crate) home: Option<u32>,
    pub(crate) device: Option<(DeviceTypeId, u32)>,
    pub(crate) project: ProjectId,
    /// `store/key`.
    pub(crate) key: String,
    pub(crate) size: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LimitCounts {
    pub(crate) offered: u64,
    pub(crate) dropped: u64,
    pub(crate) queued: u64,
    pub(crate) first_drop: Option<Time>,
    pub(crate) dropped_on_new_servers: u64,
    /// In single precision, so that two equal fractions are equal.
    pub(crate) peak_use: Option<f32>,
    /// For a limit without a period whose allowance does not change.
    pub(crate) peak_level: Option<u64>,
}

/// See [`Harm`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HarmCounts {
    pub(crate) lost: Losses,
    pub(crate) skipped: u64,
    pub(crate) unfinished: u64,
    pub(crate) refused: u64,
    pub(crate) waited_seconds: f64,
}

impl Record {
    pub(crate) fn harm(&mut self, cell: CellName, cause: Cause) -> &mut HarmCounts {
        self.harms.entry((cell, cause)).or_default()
    }

    pub(crate) fn sorted(mut self) -> Self {
        self.lines.sort_by_key(|line| (line.made, line.workload, line.action, line.step, line.part, line.attempt));
        self
    }

    /// The engine's run, unless it makes more than `most` requests and actions.
    pub(crate) fn of_engine(model: &Model, seed: u64, most: u64) -> Option<Self> {
        let mut lines = Vec::new();
        let outcome = trace(model, Options { seed, ..Options::default() }, most, |request| lines.push(request.into()))?;
        let limits = outcome.limits.iter().zip(&model.service.limits).map(|(limit, spec)| LimitCounts {
            offered: limit.offered,
            dropped: limit.dropped,
            queued: limit.queued,
            first_drop: limit.first_drop,
            dropped_on_new_servers: limit.dropped_on_new_servers,
            peak_level: limit.peak.map(|peak| peak.demand).filter(|_| {
                !spec.algorithm.has_period()
                    && spec.quota.per_user.0 == 0
                    && spec.quota.per_server.0 == 0
                    && spec.place_quotas.is_empty()
            }),
            peak_use: limit
                .peak
                .filter(|_| spec.algorithm.has_period())
                .map(|peak| (peak.demand as f64 / peak.allowance) as f32),
        });
        let blank = Tally { errors: vec![0; model.service.errors.len()], ..Tally::default() };
        let mut record =
            Self { lines, limits: limits.collect(), people: outcome.people, replay: outcome.replay, ..Self::default() };
        for Cell { workload, place, project, device_type, mut tally } in outcome.cells {
            let cell = CellName { workload, place, project, device_type };
            for (cause, Harm { lost, skipped, unfinished, refused, waited_seconds, .. }) in
                std::mem::take(&mut tally.causes)
            {
                *record.harm(cell, cause) = HarmCounts { lost, skipped, unfinished, refused, waited_seconds };
            }
            record.tallies.extend((tally != blank).then_some((cell, tally)));
        }
        Some(record.sorted())
    }
}

impl From<&TracedRequest<'_>> for Line {
    fn from(request: &TracedRequest<'_>) -> Self {
        let TracedRequest { made, workload, action, step, part, attempt, sent, answered, verdict, .. } = *request;
        let TracedRequest {
            waited_for, counted, server, user, client, home, device, project, store, key, size, ..
        } = *request;
        let key = format!("{store}/{key}");
        #[rustfmt::skip]
        return Self {
            made, workload, action, step, part, attempt, sent, answered, verdict,
            waited_for, counted, server, user, client, home, device, project, key, size,
        };
    }
}

/// Runs the engine and shows each request to `see`. `None` if it makes more than `most` requests and actions.
pub(crate) fn trace(
    model: &Model,
    options: Options,
    most: u64,
    see: impl FnMut(&TracedRequest<'_>),
) -> Option<Outcome> {
    let mut watcher = Watcher { see, most, requests: 0, calls_at: (Time::ZERO, 0) };
    let outcome = match simulate(model, Options { trace: true, ..options }, &mut watcher) {
        // Actions that set off two more each can get there in the warm-up, where the watcher cannot count them.
        Err(RunError::Backlog { .. }) => return None,
        result => result.unwrap(),
    };
    Some(outcome).filter(|outcome| outcome.stopped_at.is_none() && !watcher.has_seen_too_much(outcome))
}

struct Watcher<F> {
    see: F,
    most: u64,
    requests: u64,
    /// How often progress was reported at the latest instant.
    calls_at: (Time, u32),
}

impl<F> Watcher<F> {
    fn has_seen_too_much(&self, so_far: &Outcome) -> bool {
        self.requests + so_far.cells.iter().map(|cell| cell.tally.actions).sum::<u64>() > self.most
    }
}

impl<F: FnMut(&TracedRequest<'_>)> Observer for Watcher<F> {
    fn progress(&mut self, now: Time, so_far: &Outcome) -> ControlFlow<()> {
        self.calls_at = (now, if self.calls_at.0 == now { self.calls_at.1 + 1 } else { 0 });
        assert!(self.calls_at.1 < 20, "time stands still at {now:?}");
        let is_moving = self.calls_at.1 == 0;
        if is_moving && self.has_seen_too_much(so_far) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn request(&mut self, request: &TracedRequest<'_>) {
        self.requests += 1;
        (self.see)(request);
    }
}
