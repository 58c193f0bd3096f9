//! Counting. What every request adds to is counted once, and shared out over time by looking at it on each tick.

use std::ops::ControlFlow;

use super::Sim;
use super::actions::{Action, Cell, End, Progress};
use super::event::{Event, Stage};
use super::requests::Phase;
use crate::model::{Model, QueueId};
use crate::observer::Verdict;
use crate::outcome::{Bin, LimitOutcome, Minute, Outcome, Series, Tally};
use crate::plan::{Plan, is_contended};
use crate::units::{Span, Time};

const MOST_BINS: u64 = 360;
/// The widths of bins, in seconds. Beyond the last, whole days.
const WIDTHS: [u64; 16] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
const DAY: u64 = 86_400;

pub(super) struct Recorder {
    pub(super) outcome: Outcome,
    /// Takes the warm-up's counts, so that counting needs no test.
    uncounted: Tally,
    minutes: usize,
    /// Each cell's requests and actions at the last tick.
    shared_out: Vec<(u64, u64)>,
    last_tick: Time,
    /// The bin that now is in.
    bin: usize,
    pub(super) is_warm: bool,
    /// Users that only a log has, who are not concurrent.
    pub(super) extra_users: u64,
}

impl Recorder {
    pub(super) fn new(model: &Model, plan: &Plan<'_>, has_series: bool) -> Self {
        let errors = vec![0; model.service.errors.len()];
        let mut cells = plan.cells.clone();
        cells.iter_mut().for_each(|cell| cell.tally.errors.clone_from(&errors));
        let series = has_series.then(|| {
            let least = model.duration.0.div_ceil(MOST_BINS).div_ceil(Span::from_secs(1).0);
            let width = WIDTHS.into_iter().find(|&width| width >= least).unwrap_or(least.next_multiple_of(DAY));
            let width = Span::from_secs(width);
            let (lost, deepest_queue) = (vec![0; model.workloads.len()], vec![0; model.service.queues.len()]);
            let bin = Bin { errors, lost, deepest_queue, ..Bin::default() };
            Series { width, bins: vec![bin; model.duration.0.div_ceil(width.0) as usize] }
        });
        Self {
            shared_out: vec![(0, 0); cells.len()],
            outcome: Outcome {
                cells,
                limits: vec![LimitOutcome::default(); model.service.limits.len()],
                series,
                ..Outcome::default()
            },
            uncounted: Tally::default(),
            minutes: model.duration.0.div_ceil(Span::MINUTE.0) as usize,
            last_tick: Time::ZERO,
            bin: 0,
            is_warm: false,
            extra_users: 0,
        }
    }

    #[inline(always)]
    pub(super) fn tally(&mut self, cell: Cell) -> &mut Tally {
        self.outcome.cells.get_mut(cell.0 as usize).map_or(&mut self.uncounted, |cell| &mut cell.tally)
    }

    fn minute(&mut self, cell: Cell, at: Time) -> &mut Minute {
        let count = self.minutes;
        let minutes = &mut self.tally(cell).minutes;
        if minutes.is_empty() {
            minutes.resize(count, Minute::default());
        }
        &mut minutes[(at.0 / Span::MINUTE.0) as usize]
    }

    fn bin_at(&mut self, at: Time) -> Option<&mut Bin> {
        let series = self.outcome.series.as_mut()?;
        series.bins.get_mut((at.0 / series.width.0) as usize)
    }

    fn bin_of(&mut self, action: &Action<'_>) -> Option<&mut Bin> {
        self.bin_at(action.start).filter(|_| action.cell != Cell::UNCOUNTED)
    }

    fn current_bin(&mut self) -> Option<&mut Bin> {
        self.outcome.series.as_mut()?.bins.get_mut(self.bin)
    }

    pub(super) fn note_queue(&mut self, queue: QueueId, depth: usize, in_all: u64) {
        if let Some(bin) = self.current_bin() {
            bin.deepest_queue[queue.index()] = bin.deepest_queue[queue.index()].max(depth as u32);
            bin.waiting = bin.waiting.max(in_all);
        }
    }

    /// `age` is given for an action that was cut off.
    pub(super) fn lost(&mut self, action: &Action<'_>, age: Option<Span>) {
        let tally = self.tally(action.cell);
        tally.lost += 1;
        age.into_iter().for_each(|age| tally.durations.record(age));
        if let Some(bin) = self.bin_of(action) {
            bin.lost[action.workload.id.index()] += 1;
        }
    }

    pub(super) fn loaded(&mut self, action: &Action<'_>, took: Span) {
        if let Some(bin) = self.bin_of(action) {
            bin.loads += 1;
            bin.load_seconds += took.as_secs_f64();
            bin.longest_load = bin.longest_load.max(took);
        }
    }

    pub(super) fn lost_play(&mut self, action: &Action<'_>, play: Span) {
        self.tally(action.cell).play_lost_seconds += play.as_secs_f64();
        if let Some(bin) = self.bin_of(action) {
            bin.play_lost_seconds += play.as_secs_f64();
        }
    }

    /// Gives the requests and actions since the last tick to its minute and its bin.
    fn share_out(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.last_tick, now);
        for index in 0..self.shared_out.len() {
            let tally = &self.outcome.cells[index].tally;
            let (requests, actions) = (tally.requests, tally.actions);
            let before = std::mem::replace(&mut self.shared_out[index], (requests, actions));
            if requests > before.0 {
                self.minute(Cell(index as u32), since).requests += requests - before.0;
            }
            if let Some(bin) = self.current_bin() {
                bin.requests += requests - before.0;
                bin.actions += actions - before.1;
            }
        }
        self.bin = self.outcome.series.as_ref().map_or(0, |series| (now.0 / series.width.0) as usize);
    }
}

impl Sim<'_> {
    pub(super) fn start_recording(&mut self) {
        self.schedule_tick();
        self.schedule(Time::at(self.model.warmup), Stage::Expiry, Event::WarmupEnd);
        let projects = self.model.people.projects.len();
        for (index, limit) in self.recorder.outcome.limits.iter_mut().enumerate() {
            if is_contended(self.model, &self.model.service.limits[index]) {
                limit.filled_by = vec![vec![0.0; projects]; projects];
            }
        }
    }

    fn schedule_tick(&mut self) {
        let width = self.recorder.outcome.series.as_ref().map_or(Span::MINUTE, |series| series.width.min(Span::MINUTE));
        // The least order but the end's, so that nothing of this instant is counted before it.
        self.schedule_in_order(self.now + width, Stage::Expiry.order(2), Event::Tick);
    }

    pub(super) fn tick(&mut self) -> ControlFlow<()> {
        let bin = self.recorder.bin;
        self.recorder.share_out(self.now);
        if self.recorder.bin != bin {
            self.note_population();
            for (queue, depth) in self.waiting.depths() {
                self.recorder.note_queue(queue, depth, self.waiting.queued);
            }
        }
        self.schedule_tick();
        self.report_progress()
    }

    pub(super) fn report_progress(&mut self) -> ControlFlow<()> {
        let flow = self.observer.progress(self.now, &self.recorder.outcome);
        if flow.is_break() {
            self.recorder.outcome.stopped_at = Some(self.now);
        }
        flow
    }

    pub(super) fn end_warmup(&mut self) {
        self.recorder.is_warm = true;
        self.recorder.outcome.people.users_seen = self.users.present.len() as u64 + self.recorder.extra_users;
        self.note_population();
    }

    pub(super) fn note_population(&mut self) {
        let (users, servers) = (self.users.present.len() as u32, self.servers.open.len() as u32);
        if self.recorder.is_warm {
            let people = &mut self.recorder.outcome.people;
            (people.peak_users, people.peak_servers) = (people.peak_users.max(users), people.peak_servers.max(servers));
        }
        if let Some(bin) = self.recorder.current_bin() {
            (bin.users, bin.servers) = (bin.users.max(users), bin.servers.max(servers));
        }
    }

    #[inline(never)]
    pub(super) fn count_verdict(&mut self, action: &Action<'_>, made: Time, verdict: Verdict) {
        if action.cell == Cell::UNCOUNTED {
            return;
        }
        let tally = self.recorder.tally(action.cell);
        tally.cached += u64::from(verdict == Verdict::Cached);
        tally.lock_waits += u64::from(verdict == Verdict::Locked);
        match verdict {
            Verdict::Ok | Verdict::Cached | Verdict::Locked => tally.ok += 1,
            Verdict::Dropped { .. } => tally.dropped += 1,
            Verdict::Failed(_) => tally.failed += 1,
            Verdict::Abandoned => tally.abandoned += 1,
            Verdict::Pending => tally.pending += 1,
        }
        if let Verdict::Dropped { error, .. } | Verdict::Failed(error) = verdict {
            tally.errors[error.index()] += 1;
            if let Some(bin) = self.recorder.bin_at(made) {
                bin.errors[error.index()] += 1;
                bin.dropped += u64::from(matches!(verdict, Verdict::Dropped { .. }));
            }
        }
        if let Verdict::Dropped { limit, .. } = verdict {
            self.recorder.minute(action.cell, made).dropped += 1;
            let opened = self.servers.slab[self.owners[action.owner].server].opened;
            let limit = &mut self.recorder.outcome.limits[limit.index()];
            limit.dropped += 1;
            limit.first_drop.get_or_insert(self.now);
            limit.dropped_on_new_servers += u64::from(opened.is_some_and(|opened| self.now - opened < Span::MINUTE));
            limit.dropped_by_workload.resize(self.model.workloads.len(), 0);
            limit.dropped_by_workload[action.workload.id.index()] += 1;
        }
    }

    /// Counts what is still under way, and hands over the outcome.
    pub(super) fn finish(mut self) -> Outcome {
        self.recorder.share_out(self.now);
        for slot in self.requests.slots() {
            let request = self.requests[slot];
            if let (Some((_, action)), Phase::Made) = (request.parked, request.phase) {
                self.conclude(&{ self.actions[action] }, &request, Verdict::Pending, self.now);
            }
        }
        for slot in self.actions.slots() {
            let action = self.actions[slot];
            if action.stamp == 0 || action.progress != Progress::Running {
                continue;
            }
            if let Some(gone) = self.server_gone(action.owner) {
                self.count_end(&action, End::CutOff, gone);
            } else {
                let tally = self.recorder.tally(action.cell);
                tally.unfinished += 1;
                tally.durations.record(self.now - action.start);
            }
        }
        let mut outcome = self.recorder.outcome;
        self.limiters.into_iter().zip(&mut outcome.limits).for_each(|(limiter, limit)| limiter.report(limit));
        // One who left during the warm-up may lose an action that was put off until after it.
        outcome.people.users_seen = outcome.people.users_seen.max(outcome.people.users_affected);
        outcome
    }
}
