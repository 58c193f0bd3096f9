//! What some replications counted after their end.

use std::collections::BTreeSet;

use quotasim_engine::outcome::{Backlog, Later, Minute, Stretch};
use quotasim_engine::{Cause, Outcome, Span};

use super::Sum;
use super::sums::{add_minutes, add_outcome};

/// A replication that has no count of some kind stands in for it with the run's own, so that each keeps its weight.
#[derive(Clone, Debug, Default)]
pub(super) struct AfterEnd {
    /// The runs' own counts, with the actions that were under way followed to their ends.
    pub(super) settled: Option<Sum>,
    /// All that the load did after the end, which shows a shortage that passes again.
    pub(super) onward: Option<Sum>,
    /// The last stretch, in which nothing changed any more.
    pub(super) steady: Option<Sum>,
    /// Only these causes can break a threshold in those two. Any other would do so by chance.
    pub(super) growing: BTreeSet<Cause>,
    pub(super) backlog: Option<Backlog>,
}

impl AfterEnd {
    /// `own` is the run's outcome, which covers `length`.
    pub(super) fn of(mut later: Later, own: &Outcome, length: Span) -> Self {
        if let Some(last) = later.stretches.last_mut() {
            for &(limit, at) in &later.used_up {
                // The stretch shows a later time than its own.
                let harms = last.outcome.cells.iter_mut().flat_map(|cell| &mut cell.tally.causes);
                for (_, harm) in harms.filter(|(cause, _)| *cause == Cause::Limit(limit)) {
                    (harm.first_seen, harm.first_loss) = (harm.first_seen.and(Some(at)), harm.first_loss.and(Some(at)));
                }
                let seen = &mut last.outcome.limits[limit.index()];
                seen.first_drop = seen.first_drop.and(Some(at));
            }
            (0..later.calm_stretches).for_each(|_| append(last, Stretch { length, outcome: as_later_stretch(own) }));
        }
        let sum = |stretch: Stretch| Sum::of(stretch.outcome, stretch.length.as_secs_f64() / length.as_secs_f64());
        let steady = later.stretches.last().cloned().map(sum);
        let onward = later.stretches.into_iter().reduce(|mut all, next| {
            append(&mut all, next);
            all
        });
        let had_work_left = own.cells.iter().any(|cell| cell.tally.unfinished + cell.tally.pending > 0);
        Self {
            settled: had_work_left.then(|| Sum::of(later.settled, 1.0)),
            onward: onward.map(sum),
            steady,
            growing: later.growing.into_iter().collect(),
            backlog: later.backlog,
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
    }
}

fn stand_in(own: &Sum) -> Sum {
    let mut outcome = Outcome { series: None, ..own.outcome.clone() };
    forget_first_times(&mut outcome);
    Sum { outcome, worst_minutes: own.worst_minutes.clone(), ..*own }
}

/// The run's own counts as a stretch after its end.
fn as_later_stretch(own: &Outcome) -> Outcome {
    let mut outcome = Outcome { series: None, ..own.clone() };
    outcome.cells.iter_mut().for_each(|cell| cell.tally.minutes.clear());
    forget_first_times(&mut outcome);
    outcome
}

fn forget_first_times(outcome: &mut Outcome) {
    let harms = outcome.cells.iter_mut().flat_map(|cell| &mut cell.tally.causes);
    harms.for_each(|(_, harm)| (harm.first_seen, harm.first_loss) = (None, None));
    outcome.limits.iter_mut().for_each(|seen| seen.first_drop = None);
}

/// Lengthens a stretch by the one after it.
fn append(stretch: &mut Stretch, mut next: Stretch) {
    let before = stretch.outcome.cells.iter().map(|cell| cell.tally.minutes.len()).max().unwrap_or(0);
    for (cell, later) in stretch.outcome.cells.iter_mut().zip(&mut next.outcome.cells) {
        let minutes = std::iter::repeat_n(Minute::default(), before).chain(later.tally.minutes.drain(..));
        add_minutes(&mut cell.tally.minutes, &minutes.collect::<Vec<_>>());
    }
    add_outcome(&mut stretch.outcome, next.outcome);
    stretch.length = stretch.length + next.length;
}
