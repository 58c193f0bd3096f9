//! From the engine's counts to the result's figures.

use std::borrow::Cow;

use indexmap::IndexMap;
use quotasim_engine::model::{ErrorKind, Owners, Trigger, Workload};
use quotasim_engine::outcome::{Cell, Tally};
use quotasim_engine::{Model, Outcome, Span};

use super::sums::add_tally;
use super::worst_minute::{Breakdown, WorstMinutes};
use crate::Count;
use crate::count::ratio;
use crate::figure::Scope;
use crate::summary::{ErrorName, Figures, MismatchedRow, PlayerFigures, ReplayFigures, UserFigures};

type ByName = IndexMap<String, Figures>;

#[derive(Clone, Copy)]
pub(super) struct Counted<'a> {
    pub(super) model: &'a Model,
    pub(super) sum: &'a Outcome,
    pub(super) worst_minutes: &'a WorstMinutes,
    pub(super) runs: u32,
    /// The time that the sum covers, as a multiple of what one run counts.
    pub(super) lengths: f64,
}

impl<'a> Counted<'a> {
    pub(super) fn mean(self, sum: u64) -> Count {
        Count(sum as f64 / f64::from(self.runs))
    }

    pub(super) fn tally(self, chosen: impl Fn(&Cell) -> bool) -> Cow<'a, Tally> {
        let mut tallies = self.sum.cells.iter().filter(|cell| chosen(cell)).map(|cell| &cell.tally);
        let mut sum = tallies.next().map_or_else(Cow::default, Cow::Borrowed);
        tallies.for_each(|tally| add_tally(sum.to_mut(), tally));
        sum
    }

    /// Figures for each of `names`, which `part` makes into a part by its position.
    pub(super) fn by(self, names: impl IntoIterator<Item = &'a String>, part: fn(usize) -> Breakdown) -> ByName {
        names.into_iter().enumerate().map(|(position, name)| (name.clone(), self.figures(part(position)))).collect()
    }

    pub(super) fn figures(self, part: Breakdown) -> Figures {
        let tally = &*self.tally(|cell| Breakdown::all_of(cell).any(|of| of == part));
        let [p50, p95, p99, max] = percentiles(tally);
        let mut errors = IndexMap::<String, Count>::new();
        for (kind, &count) in self.model.service.errors.iter().zip(&tally.errors).filter(|(_, count)| **count > 0) {
            errors.entry(kind.key.clone()).or_default().0 += self.mean(count).0;
        }
        Figures {
            requests: self.mean(tally.requests),
            ok: self.mean(tally.ok),
            cached: self.mean(tally.cached),
            dropped: self.mean(tally.dropped),
            failed: self.mean(tally.failed),
            abandoned: self.mean(tally.abandoned),
            pending: self.mean(tally.pending),
            drop_rate: ratio(tally.dropped, tally.requests),
            worst_minute: self.worst_minutes.of(part),
            actions: self.mean(tally.actions),
            completed: self.mean(tally.completed),
            lost: self.mean(tally.lost),
            skipped: self.mean(tally.skipped),
            merged: self.mean(tally.merged),
            unfinished: self.mean(tally.unfinished),
            loss_rate: ratio(tally.lost, tally.actions),
            p50,
            p95,
            p99,
            max,
            errors,
            conflicts: self.mean(tally.conflicts),
            unknown_writes: self.mean(tally.unknown_writes),
            risky_retries: self.mean(tally.risky_retries),
            lock_waits: self.mean(tally.lock_waits),
            locks_stolen: self.mean(tally.locks_stolen),
            kicks: self.mean(tally.kicks),
            streams: self.mean(tally.streams),
            streams_cut_short: self.mean(tally.streams_cut_short),
            causes: self.causes(tally),
        }
    }

    pub(super) fn error_names(self, total: &Figures) -> IndexMap<String, ErrorName> {
        let occurred = self.model.service.errors.iter().filter(|kind| total.errors.contains_key(&kind.key));
        let name = |kind: &ErrorKind| ErrorName { label: kind.label.clone(), aliases: kind.aliases.clone() };
        occurred.map(|kind| (kind.key.clone(), name(kind))).collect()
    }

    pub(super) fn users(self) -> UserFigures {
        let people = self.sum.people;
        UserFigures {
            peak: people.peak_users,
            seen: self.mean(people.users_seen),
            affected: ratio(people.users_affected, people.users_seen)
                .filter(|_| self.model.workloads.iter().any(belongs_to_users)),
        }
    }

    pub(super) fn players(self) -> Option<PlayerFigures> {
        self.model.workloads.iter().find(|workload| workload.role.is_some())?;
        let in_scope = |scope: Scope| self.tally(|cell| scope.includes(self.model, cell));
        let (loads, final_saves) = (in_scope(Scope::Loads), in_scope(Scope::FinalSaves));
        let [load_p50, load_p95, load_p99, load_max] = percentiles(&loads);
        let play_lost = self.sum.cells.iter().fold(0.0, |sum, cell| sum + cell.tally.play_lost_seconds);
        Some(PlayerFigures {
            loads: self.mean(loads.actions),
            loads_lost: self.mean(loads.lost),
            load_p50,
            load_p95,
            load_p99,
            load_max,
            final_saves: self.mean(final_saves.actions),
            final_saves_lost: self.mean(final_saves.lost),
            final_saves_unfinished: self.mean(final_saves.unfinished),
            play_minutes_lost: self.mean_minutes(play_lost),
        })
    }

    pub(super) fn mean_minutes(self, seconds: f64) -> f64 {
        seconds / Span::MINUTE.as_secs_f64() / f64::from(self.runs)
    }

    pub(super) fn replay(self) -> Option<ReplayFigures> {
        let replay = self.sum.replay?;
        let agreed = replay.compared - replay.refusals_missed - replay.false_refusals;
        Some(ReplayFigures {
            compared: self.mean(replay.compared),
            agreed: self.mean(agreed),
            agreement: ratio(agreed, replay.compared),
            refusals_predicted: self.mean(replay.refusals_predicted),
            refusals_missed: self.mean(replay.refusals_missed),
            false_refusals: self.mean(replay.false_refusals),
            first_mismatch: replay.first_mismatch.map(|wrong| MismatchedRow {
                line: wrong.line,
                at: wrong.at.as_secs_f64(),
                refused_by: wrong.refused_by.map(|limit| self.model.service.limits[limit.index()].path()),
            }),
        })
    }
}

/// Whether a lost action of a workload can affect a user. A home's actions and its devices' are its first user's.
fn belongs_to_users(workload: &Workload) -> bool {
    match (workload.actors(), &workload.trigger) {
        (Owners::Servers | Owners::Clients(_), _) => false,
        (Owners::Rows, Trigger::Replay(replay)) => replay.users > 0,
        (Owners::Users | Owners::Homes | Owners::Devices(_) | Owners::Rows, _) => true,
    }
}

/// p50, p95, p99 and the longest, in seconds.
fn percentiles(tally: &Tally) -> [Option<f64>; 4] {
    let mut durations = Cow::Borrowed(&tally.durations);
    if tally.cut_off.count() > 0 {
        durations.to_mut().add(&tally.cut_off);
    }
    [durations.quantile(0.5), durations.quantile(0.95), durations.quantile(0.99), durations.max()]
        .map(|span| span.map(Span::as_secs_f64))
}
