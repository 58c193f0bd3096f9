//! The last phase: checks that need the whole model.

mod people;
mod size;
mod warnings;

use quotasim_engine::Model;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::lower::Lowered;
use crate::lower::platform::Platform;
use crate::syntax::{FieldExt, ScenarioSpec, Sink, items};
use crate::{bounds, names};

struct Linter<'a> {
    spec: &'a ScenarioSpec,
    platform: &'a Platform,
    model: &'a Model,
    pacers: &'a [String],
    logged_rows: u64,
    sink: &'a mut Sink,
}

/// Adds the warnings and the size of a run to a valid scenario. Fails if the run would be empty or too large.
pub(crate) fn lint(lowered: &mut Lowered, spec: &ScenarioSpec, platform: &Platform, sink: &mut Sink) -> Option<()> {
    let Lowered { scenario, pacers, logged_rows } = lowered;
    if scenario.model.workloads.is_empty() && scenario.storage.is_none() {
        let error = spec.workloads.at().unwrap_or(&spec.origin).error("nothing happens in this scenario");
        return sink.fail(error.help("add `workloads`, `libraries`, `game` or `replay`"));
    }
    let mut linter = Linter { spec, platform, model: &scenario.model, pacers, logged_rows: *logged_rows, sink };
    linter.warn_of_unused_settings();
    linter.check_crashes();
    linter.warn_of_moves();
    scenario.estimated_requests = linter.estimate()?;
    scenario.most_actions = linter.most_actions();
    scenario.warnings = Diagnostics::sorted(std::mem::take(&mut sink.warnings)).0;
    Some(())
}

/// Refuses workloads that wait for themselves, and more workloads than a run can count.
pub(crate) fn check_workloads(spec: &ScenarioSpec, model: &Model, sink: &mut Sink) {
    let (workloads, error) = (&model.workloads, |index, message| workload_error(spec, model, index, message));
    let mut awaited = Vec::new();
    for (index, workload) in workloads.iter().enumerate() {
        let Some(after) = workload.after else { continue };
        let chain = std::iter::successors(Some(after), |awaited| workloads[awaited.index()].after);
        if chain.take(bounds::AWAITED + 1).any(|awaited| awaited.index() == index) {
            sink.report(error(index, format!("through `after`, the workload `{}` waits for itself", workload.name)));
        } else if names::intern(&mut awaited, after) == bounds::AWAITED {
            sink.report(error(index, format!("at most {} workloads can be waited for with `after`", bounds::AWAITED)));
        }
    }
    let (count, limits, most) = (workloads.len(), model.service.limits.len(), bounds::PAIRS);
    if count > bounds::ENTRIES {
        sink.report(error(0, format!("there can be at most {} workloads", bounds::ENTRIES)));
    }
    if count * limits > most {
        let message = format!("{count} workloads times {limits} limits and pacers is more than the maximum of {most}");
        sink.report(error(0, message).help("combine similar workloads"));
    }
}

fn workload_error(spec: &ScenarioSpec, model: &Model, index: usize, message: String) -> Diagnostic {
    let written = items(&spec.workloads).iter().find(|(name, _)| *name.value == model.workloads[index].name);
    written.map(|(name, _)| &name.at).or(spec.replay.at()).unwrap_or(&spec.origin).error(message)
}
