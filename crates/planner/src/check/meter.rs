//! One run of the engine with the service's limits measured and not enforced.

use std::ops::ControlFlow;

use indexmap::IndexMap;
use quotasim_engine::model::{DeviceTypeId, GroupId, LimitId, PlaceId, WorkloadId};
use quotasim_engine::{Demand, Model, Movement, Observer, Options, Outcome, Span, Time, simulate};
use rustc_hash::FxBuildHasher;

use crate::queries::group_count;

/// Work is counted in charges. A user's or server's arrival or departure takes as long as this many.
const WORK_OF_MOVEMENT: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Setup {
    /// Nothing is measured before this time.
    pub(super) from: Time,
    /// Keeps the charges of different instants apart.
    pub(super) is_timed: bool,
    /// The run is stopped soon after this much work.
    pub(super) most_work: f64,
    pub(super) replication: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label {
    /// Zero unless the run is timed.
    pub(super) at: u64,
    pub(super) workload: WorkloadId,
    pub(super) step: u16,
    pub(super) leg: u8,
    pub(super) limit: LimitId,
    pub(super) place: PlaceId,
    pub(super) group: GroupId,
    pub(super) device_type: Option<DeviceTypeId>,
    pub(super) is_first_shard: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    pub(super) charges: f64,
    pub(super) units: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Headcount {
    pub(super) now: f64,
    /// The integral of `now` over the measured time.
    pub(super) seconds: f64,
    since: Time,
}

impl Headcount {
    fn advance(&mut self, to: Time) {
        if to > self.since {
            self.seconds += self.now * (to - self.since).as_secs_f64();
            self.since = to;
        }
    }
}

#[derive(Debug)]
pub(super) struct Measurement {
    setup: Setup,
    pub(super) sums: IndexMap<Label, Sum, FxBuildHasher>,
    /// For each place: its servers, and then its users by group.
    headcounts: Vec<Vec<Headcount>>,
    /// For each workload, over the whole run.
    pub(super) totals: Vec<Totals>,
    /// For each workload, the highest number of an action before the measured time, and by its end.
    pub(super) numbered: Vec<[u64; 2]>,
    pub(super) work: f64,
    /// The model's duration, unless the run was stopped.
    pub(super) end: Time,
    /// The actions and requests that have been added to `work`.
    counted: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub(super) charges: f64,
    pub(super) requests: f64,
    pub(super) actions: f64,
    pub(super) conflicts: f64,
    answered: f64,
}

impl Totals {
    pub(super) fn add(&mut self, other: &Self) {
        self.charges += other.charges;
        self.requests += other.requests;
        self.actions += other.actions;
        self.conflicts += other.conflicts;
        self.answered += other.answered;
    }

    /// Whether conflicts cause further conflicts, so that requests come faster than they are answered.
    pub(super) fn diverges(&self) -> bool {
        self.conflicts > 3.0 * self.requests && self.answered < 0.97 * self.requests
    }
}

impl Measurement {
    pub(super) fn take(model: &Model, setup: Setup) -> Self {
        let groups = group_count(&model.people);
        let nobody = Headcount { since: setup.from, ..Headcount::default() };
        let mut measured = Self {
            setup,
            sums: IndexMap::default(),
            headcounts: vec![vec![nobody; 1 + groups]; model.people.places.len().max(1)],
            totals: vec![Totals::default(); model.workloads.len()],
            numbered: vec![[0; 2]; model.workloads.len()],
            work: 0.0,
            end: Time::ZERO,
            counted: 0,
        };
        let options = Options { meter_only: true, replication: setup.replication, ..Options::default() };
        // The limit on work stops a run long before this.
        let capped =
            (model.duration > Model::LONGEST_RUN).then(|| Model { duration: Model::LONGEST_RUN, ..model.clone() });
        let model = capped.as_ref().unwrap_or(model);
        debug_assert_eq!(model.validate(), Ok(()));
        // A run that ends in an error has outgrown its memory. What it measured until then stands, as if it was stopped.
        if let Ok(outcome) = simulate(model, options, &mut measured) {
            measured.note_counts(&outcome);
            measured.end = outcome.stopped_at.unwrap_or(Time::at(model.duration));
        }
        let end = measured.end;
        measured.headcounts.iter_mut().flatten().for_each(|headcount| headcount.advance(end));
        measured
    }

    pub(super) fn length(&self) -> Span {
        self.end.max(self.setup.from) - self.setup.from
    }

    pub(super) fn servers(&self, place: usize) -> Headcount {
        self.headcounts[place][0]
    }

    /// By group.
    pub(super) fn users(&self, place: usize) -> &[Headcount] {
        &self.headcounts[place][1..]
    }

    fn note_counts(&mut self, outcome: &Outcome) {
        self.totals.iter_mut().for_each(|totals| *totals = Totals { charges: totals.charges, ..Totals::default() });
        let mut counted = 0;
        for cell in &outcome.cells {
            let totals = &mut self.totals[cell.workload.index()];
            totals.requests += cell.tally.requests as f64;
            totals.answered += (cell.tally.ok + cell.tally.failed) as f64;
            totals.actions += cell.tally.actions as f64;
            totals.conflicts += cell.tally.conflicts as f64;
            counted += cell.tally.requests.max(cell.tally.actions);
        }
        self.work += counted.saturating_sub(self.counted) as f64;
        self.counted = counted;
    }
}

impl Observer for Measurement {
    fn progress(&mut self, now: Time, so_far: &Outcome) -> ControlFlow<()> {
        self.note_counts(so_far);
        self.work += 1.0;
        self.end = now;
        if self.work > self.setup.most_work { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn demand(&mut self, demand: &Demand) {
        self.work += 1.0;
        self.end = demand.at;
        self.totals[demand.workload.index()].charges += 1.0;
        let [before, by_the_end] = &mut self.numbered[demand.workload.index()];
        *by_the_end = demand.action.max(*by_the_end);
        if demand.at < self.setup.from {
            *before = *by_the_end;
        } else {
            let label = Label {
                at: if self.setup.is_timed { demand.at.0 } else { 0 },
                workload: demand.workload,
                step: demand.step,
                leg: demand.leg,
                limit: demand.limit,
                place: demand.server.map_or(PlaceId(0), |(place, _)| place),
                group: demand.group.unwrap_or_default(),
                device_type: demand.device_type,
                is_first_shard: demand.shard <= 1,
            };
            let sum = self.sums.entry(label).or_default();
            sum.charges += 1.0;
            sum.units += demand.units as f64;
        }
    }

    fn movement(&mut self, movement: &Movement) {
        self.work += WORK_OF_MOVEMENT;
        let headcount = &mut self.headcounts[movement.place.index()][movement.group.map_or(0, |id| 1 + id.index())];
        headcount.advance(movement.at);
        headcount.now += if movement.arrives { 1.0 } else { -1.0 };
    }
}
