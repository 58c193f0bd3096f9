//! The stretches after a run's end: how long each is, when to stop, and skipping ahead.

use std::collections::BTreeMap;

use super::trend::{Outlook, Snapshot, has_risen};
use super::{Count, Sim};
use crate::RunError;
use crate::cause::Cause;
use crate::model::{Limit, LimitId};
use crate::outcome::{Backlog, Later, Outcome, SkippedTo, Stretch};
use crate::units::{Span, Time};

/// Following a trend may take this many times the work so far, or so many events if that is more.
const WORK_FACTOR: u64 = 2;
const LEAST_WORK: u64 = 600_000;
/// Reaching a load that the run has not seen yet may take this many times as much.
const UNSEEN_LOAD_FACTOR: u64 = 6;
/// A trend is followed for this many times the run's length, unless a limit's period is longer.
const LENGTH_FACTOR: u64 = 64;
/// A backlog has grown if it gained more than so many standard deviations of the number of actions that waited.
const GROWTH_IN_DEVIATIONS: f64 = 1.5;
/// With less than that but more than this, a longer run might find that it grows.
const DOUBT_IN_DEVIATIONS: f64 = 0.5;
/// More measuring would not change a shortfall of this share.
const CLEAR_SHORTFALL: f64 = 0.1;

struct RunningOn<'a, 'm> {
    sim: &'a mut Sim<'m>,
    counted: &'a Outcome,
    /// The run's end, and the length of its count.
    end: Time,
    length: Span,
    at_end: Snapshot,
    last: Count,
    /// For each cause, the actions that it has slowed since the end.
    slowed: BTreeMap<Cause, u64>,
    /// The best that is known of each limit.
    outlooks: BTreeMap<LimitId, Outlook>,
    later: Later,
}

/// Runs on from the run's own `count`. `brief` is given if the load rose too late in the run to have been measured.
/// Returns what it found, and the work up to which the actions in progress may still be followed.
pub(super) fn run_on(
    sim: &mut Sim<'_>,
    counted: &Outcome,
    mut count: Count,
    ahead: &[(Time, Span)],
    brief: Option<Span>,
) -> (Later, u64) {
    let (end, at_end, outlooks) = (sim.clock.now(), count.end.clone(), std::mem::take(&mut count.trend.outlooks));
    let length = end - Time::at(sim.model.warmup);
    let mut run = RunningOn {
        sim,
        counted,
        end,
        length,
        at_end,
        last: count,
        slowed: BTreeMap::new(),
        outlooks,
        later: Later::default(),
    };
    let most_work = match run.follow_load(ahead, brief) {
        Ok(most_work) => most_work,
        Err(error) => {
            let now = run.sim.view().snapshot();
            let most = now.causes.iter().max_by_key(|(_, pressure)| pressure.waiting);
            let most = most.filter(|_| matches!(error, Some(RunError::Backlog { .. })));
            run.later.backlog = most.map(|(&cause, _)| run.backlog(cause, &now));
            0
        }
    };
    run.later.peak_use = run.outlooks.iter().map(|(&id, of)| (id, of.drain.peak_use(&of.load, &of.sessions))).collect();
    run.later.growing.sort();
    run.later.growing.dedup();
    let most_work = if run.later.backlog.is_some() { 0 } else { most_work };
    (run.later, most_work)
}

/// The causes that a new load has met. Such a load has no earlier trend to show what it strains.
fn strained(outcome: &Outcome, is_in_outage: bool) -> impl Iterator<Item = Cause> {
    let causes = outcome.cells.iter().flat_map(|cell| &cell.tally.causes).map(|(cause, _)| *cause);
    causes.filter(move |cause| match cause {
        Cause::Limit(_) | Cause::Lock | Cause::Conflict | Cause::Race | Cause::TooLarge => true,
        Cause::Outage | Cause::Crash => is_in_outage,
        Cause::Delay | Cause::Latency | Cause::RandomFailures => false,
    })
}

/// `None` if the observer stopped the run.
type Interrupted = Option<RunError>;

impl RunningOn<'_, '_> {
    fn now(&self) -> Time {
        self.sim.clock.now()
    }

    fn allowed_work(&self, factor: u64) -> u64 {
        self.sim.work + (self.sim.work * WORK_FACTOR).max(LEAST_WORK) * factor
    }

    fn can_reach(&self, time: Time, most_work: u64) -> bool {
        self.sim.work as f64 * time.as_secs_f64() / self.now().as_secs_f64() <= most_work as f64
    }

    fn follow_load(&mut self, ahead: &[(Time, Span)], brief: Option<Span>) -> Result<u64, Interrupted> {
        let is_in_outage = self.sim.view().is_incident_under_way();
        let (half, reach) = (Span((self.length.0 / 2).max(1)), self.allowed_work(UNSEEN_LOAD_FACTOR));
        let ahead: Vec<_> = ahead.iter().filter(|&&(at, cycle)| self.can_reach(at + cycle, reach)).collect();
        let mut next = if self.last.trend.growing.is_empty() { brief } else { Some(half) };
        let cycle = ahead.iter().map(|change| change.1).max().unwrap_or_default();
        if let Some(complete) = ahead.iter().map(|change| change.0).max() {
            if complete > self.now() {
                self.stretch(complete - self.now())?;
            }
            next = Some(if cycle > Span::ZERO { Span(half.0.next_multiple_of(cycle.0)) } else { half });
        }
        let (most_work, mut is_first) =
            (self.allowed_work(if cycle > self.length { UNSEEN_LOAD_FACTOR } else { 1 }), true);
        while let Some(wanted) = next {
            let period = self.last.trend.longest_period.unwrap_or_default();
            let whole = |span: Span| Span(span.0.next_multiple_of(period.0.max(1)));
            let wanted = if wanted.0 >= period.0 / 2 { whole(wanted) } else { wanted };
            let is_too_far = (self.now() - self.end).0
                > self.length.max(cycle).0.saturating_mul(LENGTH_FACTOR).max(period.0.saturating_mul(3));
            let is_clear = || {
                self.last.trend.draining.iter().all(|id| {
                    self.outlooks
                        .get(id)
                        .and_then(Outlook::shortfall)
                        .is_some_and(|ahead| ahead.share > CLEAR_SHORTFALL)
                })
            };
            let is_period_too_long = !self.can_reach(Time::at(period + period), most_work) && is_clear();
            if !std::mem::take(&mut is_first)
                && (is_too_far || is_period_too_long || !self.can_reach(self.now() + wanted, most_work))
            {
                self.later.growing.extend(&self.last.trend.growing);
                self.look_for_backlog();
                self.skip_ahead()?;
                break;
            }
            // A first stretch of whole periods may be out of reach too.
            let wanted = if self.can_reach(self.now() + wanted, most_work) { wanted } else { half.max(cycle) };
            self.stretch(wanted)?;
            next = (!self.last.trend.growing.is_empty()).then_some(wanted + wanted);
        }
        if brief.is_some() || !ahead.is_empty() {
            let causes = self.later.stretches.iter().flat_map(|stretch| strained(&stretch.outcome, is_in_outage));
            self.later.growing.extend(causes);
        }
        self.skip_to_rare_timers()?;
        Ok(most_work)
    }

    /// Fires the timers that have not come round within reach, with a stretch for each.
    fn skip_to_rare_timers(&mut self) -> Result<(), Interrupted> {
        for timer in self.sim.view().rare_timers(self.length) {
            if self.later.backlog.is_none() {
                let (traffic, mut cx) = self.sim.traffic();
                let (at, firings) = traffic.fire_early(&mut cx, timer.workload);
                let outcome = self.count(self.length)?;
                self.later.growing.extend(strained(&outcome, false));
                let share = (firings * self.length.as_secs_f64() / timer.interval.as_secs_f64()).min(1.0);
                self.later.skipped_to.push(SkippedTo { limit: None, at, share, outcome });
            }
        }
        self.later.skipped_to.sort_by(|a, b| b.share.total_cmp(&a.share));
        Ok(())
    }

    fn count(&mut self, length: Span) -> Result<Outcome, Interrupted> {
        let from = self.now();
        self.sim.begin_stretch(from + length);
        self.last = self.sim.count_until(from, from + length, None, &self.last.end, false)?;
        Some(std::mem::take(&mut self.last.outcome)).filter(|outcome| outcome.stopped_at.is_none()).ok_or(None)
    }

    fn stretch(&mut self, length: Span) -> Result<(), Interrupted> {
        self.later.growing.extend(&self.last.trend.growing);
        let outcome = self.count(length)?;
        self.later.stretches.push(Stretch { length, outcome });
        self.last
            .end
            .causes
            .iter()
            .for_each(|(&cause, pressure)| *self.slowed.entry(cause).or_default() += pressure.slowed);
        for (id, outlook) in std::mem::take(&mut self.last.trend.outlooks) {
            if outlook.is_reliable || !self.outlooks.contains_key(&id) {
                self.outlooks.insert(id, outlook);
            }
        }
        Ok(())
    }

    fn look_for_backlog(&mut self) {
        let Count { trend, middle, end, .. } = &self.last;
        let has_grown = |cause: Cause, deviations: f64| {
            let (last, before) = (end.of(cause), self.at_end.of(cause).waiting);
            let waited = last.waiting + self.slowed.get(&cause).unwrap_or(&0);
            // Where actions give up, their number levels off, unless it is still rising.
            (last.lost == 0 || has_risen(middle.of(cause).waiting, last.waiting))
                && !trend.unsaturated.contains(&cause)
                && last.waiting as f64 - before as f64 > deviations * (waited as f64).sqrt()
        };
        self.later.is_near_backlog = trend.growing.iter().any(|&cause| has_grown(cause, DOUBT_IN_DEVIATIONS));
        let grown = trend.growing.iter().filter(|&&cause| has_grown(cause, GROWTH_IN_DEVIATIONS));
        let cause = grown.max_by_key(|&&cause| end.of(cause).waiting);
        self.later.backlog = cause.map(|&cause| self.backlog(cause, end)).map(|backlog| {
            // Retries also fill limits with short periods, but the longest one that is full sets the throughput.
            let period = |cause: Cause| match cause {
                Cause::Limit(id) => self.sim.model.service.limits[id.index()].period,
                _ => Span::ZERO,
            };
            let is_full = |cause: &Cause| {
                period(*cause) > period(backlog.cause)
                    && end.of(*cause).waiting > 0
                    && !trend.unsaturated.contains(cause)
                    && self.sim.view().most_blocked_on(*cause) == backlog.workload
            };
            let longest = trend.growing.iter().copied().filter(is_full).max_by_key(|&cause| period(cause));
            Backlog { cause: longest.unwrap_or(backlog.cause), ..backlog }
        });
    }

    fn backlog(&self, cause: Cause, now: &Snapshot) -> Backlog {
        let counts = [self.counted].into_iter().chain(self.later.stretches.iter().map(|stretch| &stretch.outcome));
        let harms = counts
            .flat_map(|count| &count.cells)
            .flat_map(|cell| &cell.tally.causes)
            .filter(|(known, _)| *known == cause);
        let since = harms.filter_map(|(_, harm)| harm.first_seen).min().unwrap_or(self.end);
        let growth = now.of(cause).waiting.saturating_sub(self.at_end.of(cause).waiting);
        let per_second = growth as f64 / (self.now() - since.max(self.end)).max(Span::FRAME).as_secs_f64();
        Backlog { cause, workload: self.sim.view().most_blocked_on(cause), per_second, since }
    }

    /// Takes away the reserves that the load would use up in the end, one limit after another, with a stretch for each.
    fn skip_ahead(&mut self) -> Result<(), Interrupted> {
        let mut left = self.last.trend.draining.clone();
        // A limit whose whole periods have been seen takes part too, since the run itself stands for the calm times.
        let is_window = |id: &LimitId| self.sim.model.service.limits[id.index()].algorithm.is_window();
        left.extend(
            self.outlooks
                .keys()
                .filter(|id| !left.is_empty() && !left.contains(id) && is_window(id))
                .collect::<Vec<_>>(),
        );
        loop {
            let shortfalls = left.iter().filter_map(|id| Some((*id, self.outlooks.get(id)?.shortfall()?)));
            let Some((limit, mut shortfall)) = shortfalls.max_by(|a, b| a.1.share.total_cmp(&b.1.share)) else {
                return Ok(());
            };
            left.retain(|id| *id != limit);
            if let Limit { ban: Some(ban), period, .. } = self.sim.model.service.limits[limit.index()] {
                shortfall.share = shortfall.share.max(ban.as_secs_f64() / (ban + period).as_secs_f64());
            }
            let (now, cause) = (self.now(), Cause::Limit(limit));
            self.sim.service.use_up(
                limit,
                &shortfall,
                now,
                now + Span(self.length.0.saturating_mul(left.len() as u64 + 1)),
            );
            let outcome = self.count(self.length)?;
            let (middle, end) = (self.last.middle.of(cause), self.last.end.of(cause));
            if self.later.backlog.is_none()
                && end.lost == 0
                && has_risen(middle.waiting, end.waiting)
                && shortfall.lasts
            {
                let per_second =
                    (end.waiting - middle.waiting) as f64 * 2.0 / self.length.as_secs_f64() * shortfall.share;
                self.later.backlog =
                    Some(Backlog { per_second, since: shortfall.at, ..self.backlog(cause, &self.last.end) });
            }
            // What this limit refuses is never charged to a limit with a longer period.
            let limits = &self.sim.model.service.limits;
            for id in left.iter().filter(|id| limits[id.index()].period > limits[limit.index()].period) {
                let paying: Vec<_> = self.sim.view().workloads_paying(*id).map(|(index, _)| index).collect();
                let served = |count: &Outcome| {
                    count
                        .cells
                        .iter()
                        .filter(|cell| paying.contains(&cell.workload.index()))
                        .map(|cell| cell.tally.ok)
                        .sum::<u64>() as f64
                };
                let kept = 1.0 - shortfall.share * (1.0 - served(&outcome) / served(self.counted).max(1.0)).max(0.0);
                self.outlooks.entry(*id).and_modify(|outlook| outlook.load = outlook.load.scaled(kept));
            }
            self.later.growing.push(cause);
            self.later.skipped_to.push(SkippedTo {
                limit: Some(limit),
                at: shortfall.at,
                share: shortfall.share,
                outcome,
            });
        }
    }
}
