//! What one run counted. A request counts if it is made after the warm-up, and an action unless it ended before.

use crate::cause::{Cause, Harm};
use crate::durations::Durations;
use crate::model::{DeviceTypeId, LimitId, PlaceId, ProjectId, WorkloadId};
use crate::units::{Span, Time};

/// Everything that one run counted. Tables are indexed like the model's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The counts, divided by workload, place, project and device type. Every workload has at least one cell.
    pub cells: Vec<Cell>,
    /// For each limit, pacers and pools included.
    pub limits: Vec<LimitOutcome>,
    pub calls: Vec<CallOutcome>,
    /// For each kind of queue, the most waiters in any one.
    pub deepest_queues: Vec<u32>,
    pub people: PeopleOutcome,
    /// Figures over time, if [`Options::series`](crate::Options::series) asked for them.
    pub series: Option<Series>,
    /// How a log's real outcomes compare, if it gave any.
    pub replay: Option<ReplayOutcome>,
    /// What a game's scripts did, unless the run was stopped or ran on.
    pub game: Option<Box<crate::game::GameOutcome>>,
    /// When the observer stopped the run, if it did. The counts then cover the run so far.
    pub stopped_at: Option<Time>,
    /// The limits whose steady demand is surely above their allowance, and which still have a reserve to cover it.
    pub overdrawn: Vec<LimitId>,
    /// What came after the end, if [`Options::run_on`](crate::Options::run_on) asked for it.
    pub later: Option<Box<Later>>,
}

/// What happens when the load at the end goes on. No new event begins, and the users do not rise further.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Later {
    /// The run's own counts, with the actions that were under way followed to their ends.
    pub settled: Outcome,
    /// The new actions' counts, stretch after stretch until nothing changed any more. Empty if nothing was changing.
    pub stretches: Vec<Stretch>,
    /// The causes that were growing, or whose reserve was being used up.
    pub growing: Vec<Cause>,
    /// A backlog that was still growing when the simulation stopped following it.
    pub backlog: Option<Backlog>,
    /// Whether a backlog grew, though perhaps by no more than chance explains.
    pub is_near_backlog: bool,
    /// The shortages that lay too far ahead to simulate, the greatest share first.
    pub skipped_to: Vec<SkippedTo>,
    /// For limits whose period is long beside the run: the use of the allowance that a whole period will reach.
    pub peak_use: Vec<(LimitId, f64)>,
}

/// A stretch as long as the run, which shows a later time. A limit that was skipped to before it has no reserve in it.
#[derive(Clone, Debug, PartialEq)]
pub struct SkippedTo {
    /// The limit that has no reserve from here on; `None` if a rare timer fires instead.
    pub limit: Option<LimitId>,
    /// When that would happen.
    pub at: Time,
    /// The share of the load that comes in such times.
    pub share: f64,
    pub outcome: Outcome,
}

/// A part of a run after its end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stretch {
    pub length: Span,
    pub outcome: Outcome,
}

/// Actions that pile up faster than they end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backlog {
    /// What the actions wait for.
    pub cause: Cause,
    /// The workload with the most such actions.
    pub workload: WorkloadId,
    /// How many more wait after each second.
    pub per_second: f64,
    /// When they began to wait.
    pub since: Time,
}

/// The counts of one workload in one place, for one project and one device type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub workload: WorkloadId,
    /// The place of the actions' server.
    pub place: Option<PlaceId>,
    pub project: ProjectId,
    pub device_type: Option<DeviceTypeId>,
    pub tally: Tally,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// `ok + dropped + failed + abandoned + pending`.
    pub requests: u64,
    pub ok: u64,
    /// The part of `ok` that the cache served.
    pub cached: u64,
    /// Turned away by a full queue or any limit.
    pub dropped: u64,
    /// Failed for another reason.
    pub failed: u64,
    /// Not sent by a closed server's deadline.
    pub abandoned: u64,
    /// Unanswered at the end.
    pub pending: u64,
    /// `completed + lost + skipped + unfinished`.
    pub actions: u64,
    /// Every step worked.
    pub completed: u64,
    /// Gave up, ran past the deadline, or were abandoned.
    pub lost: u64,
    /// Left out by a budget guard, merged, or waiting for an action that was lost.
    pub skipped: u64,
    /// The part of `skipped` that was merged into another action.
    pub merged: u64,
    /// Under way at the end, or waiting to start.
    pub unfinished: u64,
    /// Writes that met another caller's write since their read.
    pub conflicts: u64,
    /// Writes that failed and may have been applied.
    pub unknown_writes: u64,
    /// Retries, after such a write, of a call that adds up if it is applied twice.
    pub risky_retries: u64,
    /// Tries that found a session lock held by another caller.
    pub lock_waits: u64,
    /// Session locks taken from their holder.
    pub locks_stolen: u64,
    /// Users kicked for a lost action.
    pub kicks: u64,
    pub streams: u64,
    /// Streams that died while they were wanted.
    pub streams_cut_short: u64,
    /// Seconds of play since the last save, summed over lost final saves.
    pub play_lost_seconds: f64,
    /// Dropped and failed requests, for each of the model's errors.
    pub errors: Vec<u64>,
    /// For each minute on the clock, by when requests were made. Empty if there were none.
    pub minutes: Vec<Minute>,
    /// From trigger to last answer of completed actions, and the age of unfinished ones.
    pub durations: Durations,
    /// The age of the actions that were lost to a deadline or a shutdown.
    pub cut_off: Durations,
    /// What each cause did, in no order.
    pub causes: Vec<(Cause, Harm)>,
}

impl Tally {
    /// A cause's entry, which is added if there is none.
    pub fn harm(&mut self, cause: Cause) -> &mut Harm {
        let position = self.causes.iter().position(|(known, _)| *known == cause).unwrap_or_else(|| {
            self.causes.push((cause, Harm::default()));
            self.causes.len() - 1
        });
        &mut self.causes[position].1
    }
}

/// The requests made in one minute on the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minute {
    pub requests: u64,
    /// Those requests that were dropped, then or later.
    pub dropped: u64,
}

/// The requests of one call, as in a [`Tally`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallOutcome {
    pub requests: u64,
    pub cached: u64,
    pub dropped: u64,
    pub failed: u64,
    pub abandoned: u64,
    pub pending: u64,
    /// What the successful requests used of each named amount. Empty if they used none.
    pub amounts: Vec<u64>,
}

impl CallOutcome {
    pub fn ok(&self) -> u64 {
        self.requests - self.dropped - self.failed - self.abandoned - self.pending
    }
}

/// What one limit saw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitOutcome {
    /// Legs that reached it, or for a pool actions.
    pub offered: u64,
    /// Requests that it refused, or that it would have made wait in a full queue.
    pub dropped: u64,
    /// Legs that it was the first to make wait.
    pub queued: u64,
    pub first_drop: Option<Time>,
    /// The part of `dropped` on servers that had opened within the minute before.
    pub dropped_on_new_servers: u64,
    /// The part of `queued` on such servers.
    pub queued_on_new_servers: u64,
    /// `dropped`, for each workload. Empty if there were none.
    pub dropped_by_workload: Vec<u64>,
    /// The counter and period with the greatest use; for an unlimited limit, with the greatest demand.
    /// `None` if nothing reached it.
    pub peak: Option<Peak>,
    /// With the series: the same for each stretch of `stretch` from 0s, which is a whole number of periods.
    pub peaks: Vec<Option<Peak>>,
    pub stretch: Span,
    /// For a limit by store alone: the greatest demand in a period, for each of the model's stores. Else empty.
    pub peak_demand_by_store: Vec<u64>,
    /// For a limit by device that several projects share: `[a][b]` sums, over the refusals of project `a`,
    /// the part of the window that project `b` had filled. Else empty.
    pub filled_by: Vec<Vec<f64>>,
    /// For a limit by key or by device, the one that it refused or held up most, if any stands out.
    pub hot_spot: Option<HotSpot>,
    /// The most that waited for one of its counters at once.
    pub deepest_line: u32,
    /// The time that all waited for it.
    pub waited_seconds: f64,
    /// With the series: the most that waited for it at once, in each bin. Empty after the last wait.
    pub waiting: Vec<u64>,
    /// For a limit without a period: the units in use, times the seconds for which they were.
    pub used_seconds: f64,
    /// For a limit that is lifted: the units beyond its allowance, and for held items times their seconds.
    pub excess: f64,
}

/// The key or the device at which a limit refused or held up the most requests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HotSpot {
    /// The key after its store's name, or the device's type and number.
    pub name: String,
    /// At least this share of those requests were for this key or device.
    pub share: f64,
}

/// One counter's demand, refused or not, in one period on the clock. A limit without a period has the most that was in
/// use, waiting or asked for at once, within one bin of the series.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Peak {
    /// The start of the period.
    pub at: Time,
    /// In what the limit counts.
    pub demand: u64,
    /// The greatest allowance that the demand met in that period; infinite if the limit is off.
    pub allowance: f64,
    /// For a limit by device and nothing else, the device's number.
    pub device: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PeopleOutcome {
    /// The most concurrent users, from the warm-up's end on.
    pub peak_users: u32,
    /// The most open servers, from the warm-up's end on.
    pub peak_servers: u32,
    /// Users present at the warm-up's end or later.
    pub users_seen: u64,
    /// Users seen who lost an action.
    pub users_affected: u64,
}

/// Figures over time, in bins of one width from 0s. The last bin may be cut short by the end of the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// The width: a divisor or a multiple of a minute.
    pub width: Span,
    /// The bins; a few hundred at the most.
    pub bins: Vec<Bin>,
}

impl Series {
    /// The width of the bins of a run of this length.
    pub(crate) fn width_for(duration: Span) -> Span {
        const MOST_BINS: u64 = 360;
        /// In seconds. Beyond the last, widths are whole days.
        const WIDTHS: [u64; 16] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
        const DAY: u64 = 86_400;
        let least = duration.0.div_ceil(MOST_BINS).div_ceil(Span::from_secs(1).0);
        Span::from_secs(WIDTHS.into_iter().find(|&width| width >= least).unwrap_or(least.next_multiple_of(DAY)))
    }
}

/// One stretch of a [`Series`]. Requests belong to when they were made, and actions to their trigger.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bin {
    pub requests: u64,
    pub dropped: u64,
    /// Requests dropped or failed, for each of the model's errors.
    pub errors: Vec<u64>,
    /// Actions triggered.
    pub actions: u64,
    /// Requests dropped, for each limit. Empty if there were none.
    pub dropped_by_limit: Vec<u64>,
    pub workloads: Vec<WorkloadBin>,
    /// How long the actions took that completed.
    pub durations: Durations,
    /// The most concurrent users.
    pub users: u32,
    /// The most open servers.
    pub servers: u32,
    /// For each kind of queue, the most waiters in any one caller's.
    pub deepest_queue: Vec<u32>,
    /// The most waiters in all queues together.
    pub waiting: u64,
    /// Completed loads.
    pub loads: u64,
    /// The seconds that those loads took in all.
    pub load_seconds: f64,
    pub longest_load: Span,
    /// Seconds of play lost with final saves.
    pub play_lost_seconds: f64,
}

/// One workload's part of a [`Bin`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorkloadBin {
    pub requests: u64,
    pub dropped: u64,
    /// Unlike the other counts, this one belongs to when the action ended, give or take its last request's latency.
    pub completed: u64,
    pub lost: u64,
}

/// Predictions against a log's real outcomes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReplayOutcome {
    /// Rows with a real outcome whose request ended within the run.
    pub compared: u64,
    /// Rows really refused, and predicted so.
    pub refusals_predicted: u64,
    /// Rows really refused, but predicted to pass.
    pub refusals_missed: u64,
    /// Rows that really passed, but were predicted to be refused.
    pub false_refusals: u64,
    /// The wrong prediction that is earliest in the file.
    pub first_mismatch: Option<Mismatch>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    pub line: u64,
    /// When its request was made.
    pub at: Time,
    /// The limit predicted to refuse it; `None` if it was predicted to pass and was really refused.
    pub refused_by: Option<LimitId>,
}
