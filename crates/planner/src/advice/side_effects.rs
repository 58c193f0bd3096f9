//! The side effects by which a change can meet the thresholds without doing the work.

use quotasim_engine::model::{Model, Trigger, Workload};

use super::{Change, ChangeKind, SideEffect};
use crate::{Figures, Summary};

/// The share of a workload's actions by which two runs may differ by chance.
const SLACK: f64 = 0.02;

/// What `after`, the result of `model` with `changes`, leaves undone that `before` did.
pub(super) fn find(model: &Model, changes: &[Change], before: Option<&Summary>, after: &Summary) -> Option<SideEffect> {
    let is_changed_by = |name: &String, is: fn(ChangeKind) -> bool| {
        changes.iter().any(|change| is(change.kind) && change.workloads.contains(name))
    };
    if after.backlog.is_some() && before.is_some_and(|before| before.backlog.is_none()) {
        return Some(SideEffect::PilesUpWork);
    }
    let were_kicks = before.is_some_and(|before| before.total.kicks.any());
    let of_workload = |workload: &Workload| {
        let now = after.workloads.get(&workload.name)?;
        let fires_less = (were_kicks && matches!(workload.trigger, Trigger::Arrival | Trigger::Departure))
            || workload.trigger == Trigger::Called
            || is_changed_by(&workload.name, |kind| {
                matches!(kind, ChangeKind::LongerInterval | ChangeKind::OwnPhase | ChangeKind::Merge)
            });
        let was = before.and_then(|before| before.workloads.get(&workload.name));
        of_figures(workload, was.unwrap_or(&Figures::default()), now, fires_less)
    };
    model.workloads.iter().find_map(of_workload)
}

fn of_figures(workload: &Workload, was: &Figures, now: &Figures, fires_less: bool) -> Option<SideEffect> {
    let share = |of: &Figures, part: fn(&Figures) -> f64| part(of) / of.actions.0.max(1.0);
    let grew =
        |part: fn(&Figures) -> f64, by: f64| share(now, part) > share(was, part) + by && part(now) > part(was) + 1.0;
    let is_left_out = match workload.trigger {
        // A job may be slowed, but a job that ended within the run must still do so.
        Trigger::Loop(Some(times)) if was.unfinished.is_zero() && was.actions.0 >= times as f64 => {
            now.actions.0 < was.actions.0 * (1.0 - SLACK)
        }
        Trigger::Loop(_) => was.completed.any() && now.completed.is_zero(),
        Trigger::Called => false,
        _ if fires_less => was.actions.any() && now.actions.is_zero(),
        _ => now.actions.0 < was.actions.0 * (1.0 - 2.0 * SLACK) - 1.0,
    };
    if is_left_out || grew(|of| of.skipped.0 - of.merged.0, SLACK / 10.0) {
        Some(SideEffect::LeavesWorkOut)
    } else if grew(|of| of.lost.0, SLACK / 2.0) || grew(|of| of.streams_cut_short.0, SLACK / 2.0) {
        Some(SideEffect::LosesWork)
    } else {
        let is_loop = matches!(workload.trigger, Trigger::Loop(_));
        (!is_loop && grew(|of| of.unfinished.0, SLACK)).then_some(SideEffect::PilesUpWork)
    }
}
