//! Telling a change that does the work from one that only hides it.

use quotasim_engine::model::{Trigger, Workload};
use quotasim_scenario::Scenario;

use super::{Change, Cheat, Remedy};
use crate::{Figures, Summary, check};

/// The share of a workload's actions by which two runs may differ without it meaning anything.
const SLACK: f64 = 0.02;

/// How `after`, the result of `scenario` with `changes`, shirks what `before` took on.
pub(super) fn cheat(
    scenario: &Scenario,
    changes: &[Change],
    before: Option<&Summary>,
    after: &Summary,
) -> Option<Cheat> {
    let is_changed_by = |name: &String, is: fn(Remedy) -> bool| {
        changes.iter().any(|change| is(change.kind) && change.workloads.contains(name))
    };
    // A reserve or a queue can cover a shortage until the run ends, and waiting for room only adds to it.
    let piles_up = check::overdrawn(&scenario.model).into_iter().any(|steady| {
        let has_ended = |name: &&String| {
            let mut workloads = scenario.model.workloads.iter();
            workloads.any(|workload| workload.name == **name && workload.until.0 < scenario.model.duration.0)
        };
        let is_hidden = after.limit(&steady.limit).is_none_or(|seen| seen.dropped.is_zero());
        let defers = |kind| matches!(kind, Remedy::BackOff | Remedy::BudgetGuard | Remedy::SlowerPace);
        let mut askers = steady.workloads.keys().filter(|name| !has_ended(name));
        askers.any(|name| is_changed_by(name, if is_hidden { |_| true } else { defers }))
    });
    let were_kicks = before.is_some_and(|before| before.total.kicks.any());
    let of_workload = |workload: &Workload| {
        let now = after.workloads.get(&workload.name)?;
        let fires_less = (were_kicks && matches!(workload.trigger, Trigger::Arrival | Trigger::Departure))
            || workload.trigger == Trigger::Called
            || is_changed_by(&workload.name, |kind| matches!(kind, Remedy::LongerInterval | Remedy::OwnPhase));
        let was = before.and_then(|before| before.workloads.get(&workload.name));
        shirking(workload, was.unwrap_or(&Figures::default()), now, fires_less)
    };
    piles_up.then_some(Cheat::PilesUpWork).or_else(|| scenario.model.workloads.iter().find_map(of_workload))
}

fn shirking(workload: &Workload, was: &Figures, now: &Figures, fires_less: bool) -> Option<Cheat> {
    let share = |of: &Figures, part: fn(&Figures) -> f64| part(of) / of.actions.0.max(1.0);
    let grew =
        |part: fn(&Figures) -> f64, by: f64| share(now, part) > share(was, part) + by && part(now) > part(was) + 1.0;
    let is_left_out = match workload.trigger {
        // A job may be slowed, but one that ended within the run must still do so.
        Trigger::Loop(Some(times)) if was.unfinished.is_zero() && was.actions.0 >= times as f64 => {
            now.actions.0 < was.actions.0 * (1.0 - SLACK)
        }
        Trigger::Loop(_) => was.completed.any() && now.completed.is_zero(),
        Trigger::Called => false,
        _ if fires_less => was.actions.any() && now.actions.is_zero(),
        _ => now.actions.0 < was.actions.0 * (1.0 - 2.0 * SLACK) - 1.0,
    };
    if is_left_out || grew(|of| of.skipped.0 - of.merged.0, SLACK / 10.0) {
        Some(Cheat::LeavesWorkOut)
    } else if grew(|of| of.lost.0, SLACK / 2.0) || grew(|of| of.streams_cut_short.0, SLACK / 2.0) {
        Some(Cheat::LosesWork)
    } else {
        let is_loop = matches!(workload.trigger, Trigger::Loop(_));
        (!is_loop && grew(|of| of.unfinished.0, SLACK)).then_some(Cheat::PilesUpWork)
    }
}
