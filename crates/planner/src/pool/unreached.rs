//! The parts of a scenario's load that a run leaves out, so that its verdict does not cover them.

use quotasim_engine::model::{Owners, Trigger, Workload};
use quotasim_engine::{Model, Outcome, Time};
use quotasim_scenario::{Scenario, path_segment};

/// A rate whose peak in the run is this near its own peak has reached it.
const NEAR_PEAK: f64 = 0.99;

/// Their paths. `counts` have all that was simulated, after the run's end too.
pub(super) fn paths<'a>(scenario: &Scenario, counts: impl Iterator<Item = &'a Outcome>) -> Vec<String> {
    let (model, end) = (&scenario.model, Time::at(scenario.model.duration));
    let mut has_run = vec![false; model.workloads.len()];
    counts.flat_map(|count| &count.cells).for_each(|cell| has_run[cell.workload.index()] |= cell.tally.actions > 0);
    let mut paths = Vec::from_iter(model.unreached_peak().map(|_| "users.shape".to_owned()));
    for ((workload, settings), has_run) in model.workloads.iter().zip(&scenario.workloads).zip(has_run) {
        let peak = |until| workload.shape.peak(workload.from, until);
        // A library has rare workloads that its user did not ask about.
        let is_asked_about = settings.library.is_none() || workload.role.is_some();
        if !has_run && is_asked_about && is_expected(model, workload) {
            paths.push(settings.path.clone());
        } else if workload.from < end && end < workload.until && peak(end) < NEAR_PEAK * peak(workload.until) {
            paths.push(format!("{}.shape", settings.path));
        }
    }
    let late = model.incidents.iter().filter(|incident| incident.at >= end);
    paths.extend(late.map(|incident| format!("events.{}", path_segment(&incident.name))));
    paths
}

/// Whether the workload is a part of the counted load, and neither turned off nor a response to something else.
fn is_expected(model: &Model, workload: &Workload) -> bool {
    let counted_from = Time::at(model.warmup);
    let fires = match &workload.trigger {
        Trigger::At(times) => times.last().is_some_and(|last| *last >= counted_from),
        Trigger::Every { .. } | Trigger::InPhase { .. } => true,
        Trigger::Rate { per_second } => *per_second > 0.0,
        Trigger::Arrival | Trigger::Departure => workload.owners == Owners::Users,
        Trigger::Loop(_) => workload.from >= Time::at(model.duration),
        Trigger::Called | Trigger::Replay(_) | Trigger::Driver(_) => false,
    };
    fires && workload.until > counted_from && workload.count > 0 && workload.chance.0 > 0.0
}
