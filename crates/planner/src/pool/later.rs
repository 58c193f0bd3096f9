//! What some replications counted after their end.

use std::collections::{BTreeMap, BTreeSet};

use quotasim_engine::model::LimitId;
use quotasim_engine::outcome::{Backlog, Later, Minute, SkippedTo, Stretch};
use quotasim_engine::{Cause, Outcome, Span};

use super::Sum;
use super::sums::{add_minutes, add_outcome};

/// Stretches are mixed in whole parts of this many.
const PARTS: f64 = 4096.0;

/// A replication that has no count of some kind stands in for it with the run's own, so that each keeps its weight.
#[derive(Clone, Debug, Default)]
pub(super) struct AfterEnd {
    /// The runs' own counts, with the actions that were under way followed to their ends.
    pub(super) settled: Option<Sum>,
    /// Those and all the stretches after the end, as a longer run would count them. They show a shortage that passes again.
    pub(super) onward: Option<Sum>,
    /// The last stretch, in which nothing changed any more, or the mix of the stretches that were skipped to.
    pub(super) steady: Option<Sum>,
    /// Only these causes can break a threshold in those two. Any other would do so by chance.
    pub(super) growing: BTreeSet<Cause>,
    pub(super) backlog: Option<Backlog>,
    pub(super) is_near_backlog: bool,
    /// The use that a whole period of a long limit will reach.
    pub(super) peak_use: BTreeMap<LimitId, f64>,
}

impl AfterEnd {
    /// `own` is the run's outcome, which covers `length`.
    pub(super) fn of(later: Later, own: &Outcome, length: Span) -> Self {
        let sum = |stretch: Stretch| Sum::of(stretch.outcome, stretch.length.as_secs_f64() / length.as_secs_f64());
        // Once a reserve is skipped to, the stretches before show neither the calm times nor the short ones.
        let calm = later.stretches.last().filter(|_| later.skipped_to.iter().all(|skipped| skipped.limit.is_none()));
        let steady = mix(later.skipped_to, calm, own, length).or_else(|| later.stretches.last().cloned());
        let onward = (!later.stretches.is_empty())
            .then(|| later.stretches.into_iter().fold(Stretch { length, outcome: later.settled.clone() }, append));
        let had_work_left =
            own.cells.iter().any(|cell| cell.tally.unfinished + cell.tally.pending + cell.tally.streams > 0);
        Self {
            settled: had_work_left.then(|| Sum::of(later.settled, 1.0)),
            onward: onward.map(sum),
            steady: steady.map(sum),
            growing: later.growing.into_iter().collect(),
            backlog: later.backlog,
            is_near_backlog: later.is_near_backlog,
            peak_use: later.peak_use.into_iter().collect(),
        }
    }

    /// Adds later replications. `own` and `their_own` are the two sides' counts within the run.
    pub(super) fn absorb(&mut self, own: &Sum, more: Self, their_own: &Sum) {
        let pairs =
            [(&mut self.settled, more.settled), (&mut self.onward, more.onward), (&mut self.steady, more.steady)];
        for (sum, more) in pairs.into_iter().filter(|(sum, more)| sum.is_some() || more.is_some()) {
            sum.get_or_insert_with(|| stand_in(own)).absorb(more.unwrap_or_else(|| stand_in(their_own)));
        }
        self.growing.extend(more.growing);
        self.backlog = self.backlog.or(more.backlog);
        self.is_near_backlog |= more.is_near_backlog;
        for (limit, used) in more.peak_use {
            self.peak_use.entry(limit).and_modify(|most| *most = most.max(used)).or_insert(used);
        }
    }
}

fn stand_in(own: &Sum) -> Sum {
    let mut outcome = Outcome { series: None, ..own.outcome.clone() };
    forget_first_times(&mut outcome);
    Sum { outcome, worst_minutes: own.worst_minutes.clone(), ..*own }
}

/// The long run: each stretch that was skipped to for its share of the time, and for the rest `calm`, or else the run's own counts.
fn mix(skipped_to: Vec<SkippedTo>, calm: Option<&Stretch>, own: &Outcome, length: Span) -> Option<Stretch> {
    let shares: Vec<f64> =
        [1.0].into_iter().chain(skipped_to.iter().map(|skipped| skipped.share)).chain([0.0]).collect();
    skipped_to.first()?;
    let mut times = Vec::new();
    for SkippedTo { limit, at, outcome, .. } in &skipped_to {
        let met = outcome.cells.iter().flat_map(|cell| &cell.tally.causes).map(|(cause, _)| *cause);
        let causes: BTreeSet<Cause> = limit.map_or_else(|| met.collect(), |limit| [Cause::Limit(limit)].into());
        times.extend(causes.into_iter().map(|cause| (cause, *at)));
    }
    // Of two times for one cause, the earlier is written last.
    times.sort_by_key(|&(_, at)| std::cmp::Reverse(at));
    let mut calm =
        calm.cloned().unwrap_or_else(|| Stretch { length, outcome: Outcome { series: None, ..own.clone() } });
    forget_first_times(&mut calm.outcome);
    let counts =
        [calm].into_iter().chain(skipped_to.into_iter().map(|SkippedTo { outcome, .. }| Stretch { length, outcome }));
    let parts = counts.zip(shares.windows(2)).filter_map(|(stretch, pair)| {
        let parts = (pair[0] - pair[1]) * PARTS * length.as_secs_f64() / stretch.length.as_secs_f64();
        repeated(stretch, parts.ceil() as u32)
    });
    let mut mixed = parts.reduce(append)?;
    // Those stretches show a later time than their own.
    for (cause, at) in times {
        let harms = mixed.outcome.cells.iter_mut().flat_map(|cell| &mut cell.tally.causes);
        for (_, harm) in harms.filter(|(known, _)| *known == cause) {
            (harm.first_seen, harm.first_loss) = (harm.first_seen.and(Some(at)), harm.first_loss.and(Some(at)));
        }
        if let Cause::Limit(limit) = cause {
            mixed.outcome.limits[limit.index()].first_drop = None;
        }
    }
    Some(mixed)
}

/// A stretch that counts so many times over. Its minutes stay as they are.
fn repeated(stretch: Stretch, times: u32) -> Option<Stretch> {
    let mut all = stretch.outcome.clone();
    for bit in (0..times.checked_ilog2()?).rev() {
        let half = all.clone();
        add_outcome(&mut all, half);
        if times >> bit & 1 == 1 {
            add_outcome(&mut all, stretch.outcome.clone());
        }
    }
    Some(Stretch { length: Span(stretch.length.0.saturating_mul(times.into())), outcome: all })
}

fn forget_first_times(outcome: &mut Outcome) {
    let harms = outcome.cells.iter_mut().flat_map(|cell| &mut cell.tally.causes);
    harms.for_each(|(_, harm)| (harm.first_seen, harm.first_loss) = (None, None));
    outcome.limits.iter_mut().for_each(|seen| seen.first_drop = None);
}

/// Lengthens a stretch by the one after it.
fn append(mut stretch: Stretch, mut next: Stretch) -> Stretch {
    let before = stretch.outcome.cells.iter().map(|cell| cell.tally.minutes.len()).max().unwrap_or(0);
    for (cell, later) in stretch.outcome.cells.iter_mut().zip(&mut next.outcome.cells) {
        let minutes = std::iter::repeat_n(Minute::default(), before).chain(later.tally.minutes.drain(..));
        add_minutes(&mut cell.tally.minutes, &minutes.collect::<Vec<_>>());
    }
    add_outcome(&mut stretch.outcome, next.outcome);
    Stretch { length: stretch.length + next.length, ..stretch }
}
