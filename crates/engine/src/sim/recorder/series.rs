//! Counts over time. Requests and actions are counted once, and divided among minutes and bins on each tick.

use super::{CellIndex, Recorder};
use crate::model::{LimitId, Model, QueueId};
use crate::outcome::{Bin, Minute, Series, Tally, WorkloadBin};
use crate::units::{Span, Time};

pub(super) struct Ticks {
    /// Each cell's requests and actions at the last tick.
    counts: Vec<(u64, u64)>,
    last: Time,
    /// The bin that the last tick was in.
    bin: usize,
}

impl Ticks {
    pub(super) fn new(cells: usize) -> Self {
        Self { counts: vec![(0, 0); cells], last: Time::ZERO, bin: 0 }
    }

    pub(super) fn forget_counts(&mut self) {
        self.counts.fill((0, 0));
    }
}

pub(super) fn empty(model: &Model) -> Series {
    let width = Series::width_for(model.duration);
    let (errors, workloads) =
        (vec![0; model.service.errors.len()], vec![WorkloadBin::default(); model.workloads.len()]);
    let bin = Bin { errors, workloads, deepest_queue: vec![0; model.service.queues.len()], ..Bin::default() };
    Series { width, bins: vec![bin; model.duration.0.div_ceil(width.0) as usize] }
}

impl Recorder<'_> {
    /// A stretch's minutes are numbered from the minute in which it begins.
    pub(super) fn minute(&mut self, cell: CellIndex, at: Time) -> Option<&mut Minute> {
        let is_of_run = self.stretch == 0 || cell.is_carried();
        let (from, until) =
            if is_of_run { (Time::ZERO, Time::at(self.model.duration)) } else { (self.from, self.until) };
        let (first, minutes) = (from.0 / Span::MINUTE.0, &mut self.tally(cell).minutes);
        if minutes.is_empty() {
            minutes.resize((until.0.div_ceil(Span::MINUTE.0) - first) as usize, Minute::default());
        }
        minutes.get_mut((at.0 / Span::MINUTE.0 - first) as usize).filter(|_| at < until)
    }

    pub(super) fn bin_at(&mut self, at: Time) -> Option<&mut Bin> {
        let series = self.outcome.series.as_mut()?;
        series.bins.get_mut((at.0 / series.width.0) as usize)
    }

    pub(super) fn bin_of_action(&mut self, cell: CellIndex, triggered: Time) -> Option<&mut Bin> {
        self.bin_at(triggered.max(self.from)).filter(|_| cell != CellIndex::UNCOUNTED)
    }

    fn current_bin(&mut self) -> Option<&mut Bin> {
        self.outcome.series.as_mut()?.bins.get_mut(self.series.bin)
    }

    #[inline(never)]
    pub(super) fn note_completion(&mut self, cell: CellIndex, took: Span) {
        let Some(workload) = self.outcome.cells.get(cell.0 as usize).map(|cell| cell.workload) else { return };
        if let Some(bin) = self.current_bin() {
            bin.workloads[workload.index()].completed += 1;
            bin.durations.record(took);
        }
    }

    pub(super) fn note_drop(&mut self, cell: CellIndex, made: Time, limit: LimitId) {
        let Some(workload) = self.outcome.cells.get(cell.0 as usize).map(|cell| cell.workload) else { return };
        let limits = self.model.service.limits.len();
        if let Some(bin) = self.bin_at(made) {
            bin.workloads[workload.index()].dropped += 1;
            bin.dropped_by_limit.resize(limits, 0);
            bin.dropped_by_limit[limit.index()] += 1;
        }
    }

    pub(in crate::sim) fn note_queue(&mut self, queue: QueueId, depth: usize, in_all_queues: u64) {
        if self.is_warm {
            let deepest = &mut self.outcome.deepest_queues[queue.index()];
            *deepest = (*deepest).max(depth as u32);
        }
        if let Some(bin) = self.current_bin() {
            bin.deepest_queue[queue.index()] = bin.deepest_queue[queue.index()].max(depth as u32);
            bin.waiting = bin.waiting.max(in_all_queues);
        }
    }

    pub(in crate::sim) fn note_population(&mut self, users: u32, servers: u32) {
        if self.is_warm {
            let people = &mut self.outcome.people;
            (people.peak_users, people.peak_servers) = (people.peak_users.max(users), people.peak_servers.max(servers));
        }
        if let Some(bin) = self.current_bin() {
            (bin.users, bin.servers) = (bin.users.max(users), bin.servers.max(servers));
        }
    }

    pub(in crate::sim) fn next_tick(&self, now: Time) -> Time {
        let width = self.outcome.series.as_ref().map_or(Span::MINUTE, |series| series.width.min(Span::MINUTE));
        Time(now.0 - now.0 % width.0) + width
    }

    /// Gives the requests and actions since the last tick to its minute and its bin. Returns true if a new bin begins.
    pub(in crate::sim) fn tick(&mut self, now: Time) -> bool {
        let since = std::mem::replace(&mut self.series.last, now);
        for index in 0..self.series.counts.len() {
            let Tally { requests, actions, .. } = self.outcome.cells[index].tally;
            let before = std::mem::replace(&mut self.series.counts[index], (requests, actions));
            if requests > before.0
                && let Some(minute) = self.minute(CellIndex(index as u32), since)
            {
                minute.requests += requests - before.0;
            }
            let workload = self.outcome.cells[index].workload;
            if let Some(bin) = self.current_bin() {
                bin.requests += requests - before.0;
                bin.workloads[workload.index()].requests += requests - before.0;
                bin.actions += actions - before.1;
            }
        }
        let bin = self.outcome.series.as_ref().map_or(0, |series| (now.0 / series.width.0) as usize);
        std::mem::replace(&mut self.series.bin, bin) != bin
    }
}
