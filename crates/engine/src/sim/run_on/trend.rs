//! Whether a count shows the state that its load leads to, or something is still changing at its end.

use std::collections::BTreeMap;

use super::View;
use crate::cause::Cause;
use crate::limiter::{Drain, LoadCurve, Sample, Shortfall};
use crate::model::{Algorithm, Limit, LimitId, PlaceId, Trigger, WorkloadId};
use crate::units::{Span, Time};

/// A count that holds so many periods of a limit has seen them all.
const PERIODS_SEEN: u64 = 4;
/// A rise is real if it is more than so many standard deviations of a Poisson count,
const RISE_IN_DEVIATIONS: f64 = 2.0;
/// and this share of the greater count on top.
const RISE_AS_SHARE: f64 = 0.02;
/// Shortages come in clusters, so their rise must also be so many times their own spread from slice to slice.
const RISE_IN_SPREADS: f64 = 3.0;
/// Fewer waiters than this at a limit of concurrency may rise twice in a row by chance.
const LEAST_RISING_LINE: u64 = 10;

/// For each cause, the requests that it has refused or held up so far, and the actions that it has skipped.
pub(super) type Shortages = BTreeMap<Cause, u64>;

/// What each cause has done up to some instant of a count.
#[derive(Clone, Debug, Default)]
pub(super) struct Snapshot {
    pub(super) causes: BTreeMap<Cause, Pressure>,
    /// For each workload, the actions that are under way.
    pub(super) open: Vec<u64>,
}

/// What one cause has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pressure {
    pub(super) lost: u64,
    /// Actions that ended after waiting mainly for it.
    pub(super) slowed: u64,
    /// Actions that wait for it now. Those of loops are left out, since a loop waits for its last action.
    pub(super) waiting: u64,
}

/// A count's start, middle and end.
pub(super) struct Course<'a> {
    pub(super) from: Time,
    /// When the load last changed, if it did within the count.
    pub(super) changed: Option<Time>,
    pub(super) is_after_end: bool,
    pub(super) snapshots: [&'a Snapshot; 3],
    /// At the ends of an even number of equal slices of the count.
    pub(super) shortages: &'a [Shortages],
}

/// What is still changing.
#[derive(Debug, Default)]
pub(super) struct Trend {
    pub(super) growing: Vec<Cause>,
    /// The limits whose reserve may be running out.
    pub(super) draining: Vec<LimitId>,
    /// The limits that have room to work off a backlog.
    pub(super) unsaturated: Vec<Cause>,
    pub(super) outlooks: BTreeMap<LimitId, Outlook>,
    /// The longest period among those that are windows.
    pub(super) longest_period: Option<Span>,
}

/// What a count shows of a limit's future.
#[derive(Debug)]
pub(super) struct Outlook {
    pub(super) drain: Drain,
    pub(super) load: LoadCurve,
    pub(super) sessions: Vec<Span>,
    /// False if retries after a shortage, or a timer that has not come round, may have distorted the demand.
    pub(super) is_reliable: bool,
}

impl Outlook {
    pub(super) fn shortfall(&self) -> Option<Shortfall> {
        self.drain.shortfall(&self.load, &self.sessions)
    }
}

impl Snapshot {
    pub(super) fn of(&self, cause: Cause) -> Pressure {
        self.causes.get(&cause).copied().unwrap_or_default()
    }
}

/// Whether more load brings more of it. An outage ends as written, and the rest does not depend on the load.
fn follows_load(cause: Cause) -> bool {
    matches!(cause, Cause::Limit(_) | Cause::Lock | Cause::Conflict)
}

pub(super) fn has_risen(before: u64, after: u64) -> bool {
    let (before, after) = (before as f64, after as f64);
    after - before > RISE_IN_DEVIATIONS * (before + after).sqrt() + RISE_AS_SHARE * after
}

/// Whether a count, given at the end of each slice, rose faster in its second half than in its first, and still does.
fn is_speeding_up(totals: &[u64]) -> bool {
    let (half, all) = (totals[totals.len() / 2 - 1], totals[totals.len() - 1]);
    let slices: Vec<u64> = [0].iter().chain(totals).zip(totals).map(|(before, after)| after - before).collect();
    // The median step between slices measures their spread, and a change of level does not move it.
    let mut steps: Vec<u64> = slices.windows(2).map(|pair| pair[0].abs_diff(pair[1])).collect();
    steps.sort_unstable();
    let spread = steps[steps.len() / 2] as f64 * (slices.len() as f64).sqrt();
    // A shortage that has passed again is only diluted by running on.
    let is_still_on = (all - totals[totals.len() - 3]) * totals.len() as u64 > 2 * all;
    is_still_on && has_risen(half, all - half) && (all - half - half) as f64 > RISE_IN_SPREADS * spread
}

impl View<'_, '_> {
    pub(super) fn shortages(&self) -> Shortages {
        let (outcome, mut shortages) = (self.outcome, Shortages::new());
        let harms = outcome.cells.iter().flat_map(|cell| &cell.tally.causes);
        let limits = (0..).map(LimitId::from_index).map(Cause::Limit).zip(&outcome.limits);
        let counts = harms
            .map(|(cause, harm)| (*cause, harm.refused + harm.skipped))
            .chain(limits.map(|(cause, seen)| (cause, seen.queued)));
        for (cause, count) in counts.filter(|&(cause, count)| count > 0 && follows_load(cause)) {
            *shortages.entry(cause).or_default() += count;
        }
        shortages
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot { open: vec![0; self.model.workloads.len()], ..Snapshot::default() };
        let outcome = self.outcome;
        for (cause, harm) in outcome.cells.iter().flat_map(|cell| &cell.tally.causes) {
            let pressure = snapshot.causes.entry(*cause).or_default();

            pressure.lost += harm.lost.total();
            pressure.slowed += harm.durations.count();
        }

        for action in self.traffic.open_actions() {
            snapshot.open[action.workload.index()] += 1;
            if let Some(cause) = action
                .blocked_on
                .filter(|_| !matches!(self.model.workloads[action.workload.index()].trigger, Trigger::Loop(_)))
            {
                snapshot.causes.entry(cause).or_default().waiting += 1;
            }
        }
        snapshot.causes.retain(|cause, _| follows_load(*cause));
        snapshot
    }

    /// The workload with the most actions that wait for a cause.
    pub(super) fn most_blocked_on(&self, cause: Cause) -> WorkloadId {
        let mut waiting = vec![0_u64; self.model.workloads.len()];
        let actions = self.traffic.open_actions();
        actions.filter(|action| action.blocked_on == Some(cause)).for_each(|a| waiting[a.workload.index()] += 1);
        WorkloadId::from_index((0..waiting.len()).max_by_key(|&index| waiting[index]).unwrap_or(0))
    }

    /// Call this before the count is taken, which clears the limits' demand.
    pub(super) fn trend(&self, course: &Course<'_>) -> Trend {
        let [start, middle, end] = course.snapshots;
        let mut trend = Trend::default();
        let shortages_of = |cause| -> Vec<u64> {
            course.shortages.iter().map(|so_far| so_far.get(&cause).copied().unwrap_or(0)).collect()
        };
        for (&cause, last) in &end.causes {
            let (first, half) = (start.of(cause), middle.of(cause));
            // The run itself starts with no waiters, which says nothing of their trend.
            let before = if course.is_after_end { first.waiting } else { half.waiting };
            let keeps_rising = first.waiting < half.waiting && half.waiting < last.waiting;
            let has_no_allowance =
                matches!(cause, Cause::Limit(id) if !self.model.service.limits[id.index()].algorithm.has_period());
            let is_piling_up = (half.waiting < last.waiting && has_risen(before, last.waiting))
                || (has_no_allowance && keeps_rising && last.lost == 0 && last.waiting >= LEAST_RISING_LINE);
            if is_piling_up || is_speeding_up(&shortages_of(cause)) {
                trend.growing.push(cause);
            }
        }
        let length = self.now - course.from;
        for &id in &self.compiled.limits_in_use {
            let (limit, cause) = (&self.model.service.limits[id.index()], Cause::Limit(id));
            let pressure = end.of(cause);
            let (is_unseen, is_backed_up) =
                (has_unseen_periods(limit, course, length), pressure.waiting > 0 && pressure.lost == 0);
            let is_held = limit.algorithm == Algorithm::Held;
            let can_drain = is_unseen || limit.algorithm.saves_up() || is_held;
            if !(can_drain || (limit.algorithm.has_period() && pressure.waiting > 0)) {
                continue;
            }
            let sessions = self.sessions_behind(id);
            let lifetime = |place: Option<PlaceId>| {
                let round = place.and_then(|place| self.model.people.places.get(place.index())?.lifetime);
                round.map(|round| round.quantile(0.95)).into_iter().chain(sessions.last().copied()).min()
            };
            let saw_shortage = course.shortages.last().is_some_and(|all| all.contains_key(&cause));
            let drain_since = |changed: Option<Time>| {
                let sample = Sample {
                    length: self.now - changed.unwrap_or(course.from),
                    since_change: changed.is_some(),
                    saw_shortage,
                };
                self.service.drain(id, sample, self.now, lifetime)
            };
            let (is_long, has_seen_timers) =
                (limit.period.0.saturating_mul(PERIODS_SEEN) > length.0, self.has_seen_timers(id, length));
            let mut drain = drain_since(course.changed.filter(|_| has_seen_timers));
            if !drain.is_tight && course.changed.is_some() && is_long {
                // What is asked once in a long period may have come before the change.
                let whole = drain_since(None);
                (drain.is_tight, drain.has_reserve) = (whole.is_tight, whole.has_reserve);
            }
            let is_draining = drain.has_reserve && can_drain;
            // Near the allowance a backlog wanders widely, so only the demand tells whether it will come down again.
            if (is_draining || (drain.is_tight && is_backed_up)) && !trend.growing.contains(&cause) {
                trend.growing.push(cause);
            }
            trend.unsaturated.extend((!drain.is_saturated).then_some(cause));
            if is_draining {
                trend.longest_period = trend.longest_period.max(is_unseen.then_some(limit.period));
                trend.draining.push(id);
            }
            if can_drain && (is_draining || is_long || is_held) && !self.is_incident_under_way() {
                let (load, is_reliable) = (self.load_curve(id, length), !saw_shortage && has_seen_timers);
                trend.outlooks.insert(id, Outlook { drain, load, sessions, is_reliable });
            }
        }
        trend
    }
}

/// Whether a count is too short to show what a window lets through in the long run. A stretch of whole periods shows
/// it, once a first period has filled the window.
fn has_unseen_periods(limit: &Limit, course: &Course<'_>, length: Span) -> bool {
    let period = limit.period.0;
    let is_window = limit.algorithm.is_window();
    let is_whole = || course.is_after_end && course.from.0 >= period && length.0.is_multiple_of(period);
    is_window && period.saturating_mul(PERIODS_SEEN) > length.0 && !is_whole()
}
