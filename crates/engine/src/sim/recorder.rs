//! Counting. What every request adds to is counted once, and shared out over time by looking at it on each tick.

use std::ops::ControlFlow;

use super::Sim;
use super::actions::{Action, Cell};
use super::event::{Event, Stage};
use super::hot_spots::HotSpots;
use super::requests::Request;
use crate::cause::Cause;
use crate::compiled::{Compiled, is_contended};
use crate::model::{Model, QueueId};
use crate::observer::RequestResult;
use crate::outcome::{Bin, LimitOutcome, Minute, Outcome, Series, Tally};
use crate::units::{Span, Time};

const MOST_BINS: u64 = 360;
/// The widths of bins, in seconds. Beyond the last, whole days.
const WIDTHS: [u64; 16] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
const DAY: u64 = 86_400;

/// How a lost action ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Loss {
    Attempts,
    Deadline,
    Shutdown,
}

/// The counts in which a user is among those who lost an action.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Affected {
    in_run: bool,
    /// The last such stretch after the run's end, from 1.
    in_stretch: u8,
}

impl Affected {
    pub(super) const NEVER_COUNTED: Self = Self { in_run: true, in_stretch: u8::MAX };
}

pub(super) struct Recorder {
    /// The counts of the run, and after its end those of the current stretch.
    pub(super) outcome: Outcome,
    /// After the run's end: its counts, which the actions that were under way still add to.
    pub(super) settled: Outcome,
    /// Takes the warm-up's counts, so that counting needs no test.
    uncounted: Tally,
    /// A request counts if it is made from then on.
    from: Time,
    /// When the warm-up, the run or the current stretch ends.
    pub(super) until: Time,
    /// The run's own `from` and `until`.
    run: (Time, Time),
    /// 0 until the run's end.
    stretch: u8,
    /// Each cell's requests and actions at the last tick.
    shared_out: Vec<(u64, u64)>,
    last_tick: Time,
    /// The bin that now is in.
    bin: usize,
    pub(super) is_warm: bool,
    /// Users that only a log has, who are not concurrent.
    pub(super) extra_users: u64,
    pub(super) hot_spots: Vec<HotSpots>,
}

fn empty_outcome(model: &Model, plan: &Compiled<'_>) -> Outcome {
    let mut cells = plan.cells.clone();
    cells.iter_mut().for_each(|cell| cell.tally.errors = vec![0; model.service.errors.len()]);
    Outcome { cells, limits: vec![LimitOutcome::default(); model.service.limits.len()], ..Outcome::default() }
}

impl Recorder {
    pub(super) fn new(model: &Model, plan: &Compiled<'_>, has_series: bool) -> Self {
        let errors = vec![0; model.service.errors.len()];

        let series = has_series.then(|| {
            let least = model.duration.0.div_ceil(MOST_BINS).div_ceil(Span::from_secs(1).0);
            let width = WIDTHS.into_iter().find(|&width| width >= least).unwrap_or(least.next_multiple_of(DAY));
            let width = Span::from_secs(width);
            let (lost, deepest_queue) = (vec![0; model.workloads.len()], vec![0; model.service.queues.len()]);
            let bin = Bin { errors, lost, deepest_queue, ..Bin::default() };
            Series { width, bins: vec![bin; model.duration.0.div_ceil(width.0) as usize] }
        });
        let run = (Time::at(model.warmup), Time::at(model.duration));
        Self {
            shared_out: vec![(0, 0); plan.cells.len()],
            outcome: Outcome { series, ..empty_outcome(model, plan) },
            settled: Outcome::default(),
            uncounted: Tally::default(),
            from: run.0,
            until: run.0.min(run.1),
            run,
            stretch: 0,
            last_tick: Time::ZERO,
            bin: 0,
            is_warm: false,
            extra_users: 0,
            hot_spots: vec![HotSpots::default(); model.service.limits.len()],
        }
    }

    /// Counts afresh, for a stretch after the run's end.
    pub(super) fn begin_stretch(&mut self, model: &Model, plan: &Compiled<'_>, from: Time, until: Time) {
        self.outcome = empty_outcome(model, plan);
        (self.from, self.until, self.stretch) = (from, until, self.stretch + 1);
        self.shared_out.fill((0, 0));
    }

    #[inline(always)]
    pub(super) fn tally(&mut self, cell: Cell) -> &mut Tally {
        match self.outcome.cells.get_mut(cell.0 as usize) {
            Some(cell) => &mut cell.tally,
            None => {
                let carried = self.settled.cells.get_mut((cell.0 ^ Cell::CARRIED) as usize);
                carried.map_or(&mut self.uncounted, |cell| &mut cell.tally)
            }
        }
    }

    pub(super) fn outcome_of(&mut self, cell: Cell) -> Option<&mut Outcome> {
        if cell.is_carried() { Some(&mut self.settled) } else { (cell != Cell::UNCOUNTED).then_some(&mut self.outcome) }
    }

    /// Where a request's current attempt counts.
    #[inline(always)]
    pub(super) fn cell_of(&self, action: &Action<'_>, request: &Request<'_>) -> Cell {
        let counts = request.made >= self.from || (action.cell.is_carried() && request.made >= self.run.0);
        if counts { action.cell } else { Cell::UNCOUNTED }
    }

    #[inline(always)]
    pub(super) fn request_tally(&mut self, action: &Action<'_>, request: &Request<'_>) -> &mut Tally {
        self.tally(self.cell_of(action, request))
    }

    /// Whether a request's current attempt counts in `outcome`.
    pub(super) fn is_current(&self, action: &Action<'_>, request: &Request<'_>) -> bool {
        self.cell_of(action, request).0 & Cell::CARRIED == 0
    }

    /// A stretch's minutes are numbered from the one in which it begins.
    fn minute(&mut self, cell: Cell, at: Time) -> Option<&mut Minute> {
        let (from, until) = match self.stretch {
            1.. if !cell.is_carried() => (self.from, self.until),
            _ => (Time::ZERO, self.run.1),
        };
        let first = from.0 / Span::MINUTE.0;
        let minutes = &mut self.tally(cell).minutes;
        if minutes.is_empty() {
            minutes.resize((until.0.div_ceil(Span::MINUTE.0) - first) as usize, Minute::default());
        }
        minutes.get_mut((at.0 / Span::MINUTE.0 - first) as usize).filter(|_| at < until)
    }

    fn bin_at(&mut self, at: Time) -> Option<&mut Bin> {
        let series = self.outcome.series.as_mut()?;
        series.bins.get_mut((at.0 / series.width.0) as usize)
    }

    fn bin_of(&mut self, action: &Action<'_>) -> Option<&mut Bin> {
        self.bin_at(action.triggered.max(self.from)).filter(|_| action.cell != Cell::UNCOUNTED)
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

    pub(super) fn refused(&mut self, action: &Action<'_>, request: &Request<'_>, cause: Cause, now: Time) {
        self.request_tally(action, request).harm(cause).refuse(now);
    }

    pub(super) fn lost(&mut self, action: &Action<'_>, at: Time, cause: Cause, loss: Loss, play: Span) {
        let tally = self.tally(action.cell);
        tally.lost += 1;
        tally.play_lost_seconds += play.as_secs_f64();
        if loss != Loss::Attempts {
            tally.cut_off.record(at - action.triggered);
        }
        let harm = tally.harm(cause);
        *match loss {
            Loss::Attempts => &mut harm.lost.attempts,
            Loss::Deadline => &mut harm.lost.deadline,
            Loss::Shutdown => &mut harm.lost.shutdown,
        } += 1;
        harm.play_lost_seconds += play.as_secs_f64();
        harm.first_loss = Some(harm.first_loss.map_or(at, |first| first.min(at)));
        if let Some(bin) = self.bin_of(action) {
            bin.lost[action.workload.id.index()] += 1;
            bin.play_lost_seconds += play.as_secs_f64();
        }
    }

    pub(super) fn affect_user(&mut self, cell: Cell, user: &mut Affected) {
        let is_new = match self.stretch {
            _ if cell == Cell::UNCOUNTED => false,
            1.. if !cell.is_carried() => {
                let last = user.in_stretch;
                user.in_stretch = last.max(self.stretch);
                last < self.stretch
            }
            _ => !std::mem::replace(&mut user.in_run, true),
        };
        if let Some(outcome) = self.outcome_of(cell) {
            outcome.people.users_affected += u64::from(is_new);
        }
    }

    pub(super) fn loaded(&mut self, action: &Action<'_>, took: Span) {
        if let Some(bin) = self.bin_of(action) {
            bin.loads += 1;
            bin.load_seconds += took.as_secs_f64();
            bin.longest_load = bin.longest_load.max(took);
        }
    }

    /// Gives the requests and actions since the last tick to its minute and its bin.
    pub(super) fn share_out(&mut self, now: Time) {
        let since = std::mem::replace(&mut self.last_tick, now);
        for index in 0..self.shared_out.len() {
            let tally = &self.outcome.cells[index].tally;
            let (requests, actions) = (tally.requests, tally.actions);
            let before = std::mem::replace(&mut self.shared_out[index], (requests, actions));
            if requests > before.0
                && let Some(minute) = self.minute(Cell(index as u32), since)
            {
                minute.requests += requests - before.0;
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
        self.schedule_in_order(Time(self.now.0 - self.now.0 % width.0) + width, Stage::Expiry.order(1), Event::Tick);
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
        let recorder = &self.recorder;
        let flow =
            self.observer.progress(self.now, if recorder.stretch == 0 { &recorder.outcome } else { &recorder.settled });
        if flow.is_break() {
            self.recorder.outcome.stopped_at = Some(self.now);
        }
        flow
    }

    pub(super) fn end_warmup(&mut self) {
        (self.recorder.is_warm, self.recorder.until) = (true, self.recorder.run.1);
        self.count_those_present();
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

    pub(super) fn is_on_new_server(&self, action: &Action<'_>) -> bool {
        let opened = self.servers.slab[self.owners[action.owner].server].opened;
        opened.is_some_and(|opened| self.now - opened < Span::MINUTE)
    }

    #[inline(never)]
    pub(super) fn count_verdict(&mut self, action: &Action<'_>, request: &Request<'_>, verdict: RequestResult) {
        let (cell, made) = (self.recorder.cell_of(action, request), request.made);
        if cell == Cell::UNCOUNTED {
            return;
        }
        let tally = self.recorder.tally(cell);
        tally.cached += u64::from(verdict == RequestResult::Cached);
        tally.lock_waits += u64::from(verdict == RequestResult::Locked);
        match verdict {
            RequestResult::Ok | RequestResult::Cached | RequestResult::Locked => tally.ok += 1,
            RequestResult::Dropped { .. } => tally.dropped += 1,
            RequestResult::Failed(_) => tally.failed += 1,
            RequestResult::Abandoned => tally.abandoned += 1,
            RequestResult::Pending => tally.pending += 1,
        }
        if let RequestResult::Dropped { error, .. } | RequestResult::Failed(error) = verdict {
            tally.errors[error.index()] += 1;
            if let Some(bin) = self.recorder.bin_at(made) {
                bin.errors[error.index()] += 1;
                bin.dropped += u64::from(matches!(verdict, RequestResult::Dropped { .. }));
            }
        }
        if let RequestResult::Dropped { limit, .. } = verdict {
            self.recorder.minute(cell, made).into_iter().for_each(|minute| minute.dropped += 1);
            let is_on_new_server = self.is_on_new_server(action);
            let Some(outcome) = self.recorder.outcome_of(cell) else { return };
            let limit = &mut outcome.limits[limit.index()];
            limit.dropped += 1;
            limit.first_drop.get_or_insert(self.now);
            limit.dropped_on_new_servers += u64::from(is_on_new_server);
            limit.dropped_by_workload.resize(self.model.workloads.len(), 0);
            limit.dropped_by_workload[action.workload.id.index()] += 1;
        }
    }
}
