//! Checking that thresholds name real figures, and judging them.

use std::cell::LazyCell;

use quotasim_engine::model::{DeviceTypeId, Trigger, WorkloadId};
use quotasim_engine::outcome::{Cell, LimitOutcome, Peak, ReplayOutcome, Tally};
use quotasim_engine::{Outcome, Time};
use quotasim_scenario::{Comparison, Diagnostic, Diagnostics, Document, Kind, Override, Scenario, Threshold};
use serde_json::Value;

use crate::metric::Astray;
use crate::summary::Judged;
use crate::{Count, Metrics, Pool, Summary, Unit};

/// Compiles a scenario under some overrides, and checks that each threshold names a figure that its result can have.
pub fn compile(document: &Document, overrides: &[Override]) -> Result<Scenario, Diagnostics> {
    document.compile_checking(overrides, faults)
}

fn faults(scenario: &Scenario) -> Vec<Diagnostic> {
    if scenario.thresholds.is_empty() {
        return Vec::new();
    }
    let needs_parts = scenario.thresholds.iter().any(|threshold| !Metrics::is_of_all(&metric(threshold)));
    let specimen = if needs_parts { specimen(scenario) } else { Summary::default() };
    let metrics = Metrics::of(&specimen);
    scenario.thresholds.iter().filter_map(|threshold| fault(threshold, scenario, &metrics)).collect()
}

/// The dotted path of a threshold's figure.
pub(crate) fn metric(threshold: &Threshold) -> String {
    threshold.metric.join(".")
}

pub(crate) fn judge(scenario: &Scenario, summary: &Summary) -> Vec<Judged> {
    // Most thresholds name the total or a workload, which are a tenth of the work of the whole result.
    let (total, whole) = (Metrics::of_part(&summary.total), LazyCell::new(|| Metrics::of(summary)));
    let judged = scenario.thresholds.iter().map(|threshold| {
        let metric = metric(threshold);
        let value = match &threshold.metric[..] {
            [section, name, within @ ..] if section == "workloads" => {
                summary.workloads.get(name).and_then(|workload| Metrics::of_part(workload).number(&within.join(".")))
            }
            _ => total.number(&metric).or_else(|| whole.number(&metric)),
        };
        let value = value.filter(|_| has_something_to_measure(&threshold.metric, summary));
        Judged {
            threshold: threshold.text.clone(),
            metric,
            comparison: threshold.comparison.to_string(),
            bound: threshold.bound,
            value: value.map(Count),
            passed: value.is_some_and(|value| threshold.comparison.holds(value, threshold.bound)),
        }
    });
    judged.collect()
}

/// Where nothing was tried nothing is lost, which proves nothing.
fn has_something_to_measure(metric: &[String], summary: &Summary) -> bool {
    let segments: Vec<&str> = metric.iter().map(String::as_str).collect();
    let (parts, name) = match segments[..] {
        ["storage", ..] => return true,
        ["workloads" | "places" | "projects" | "device_types", _, "actions" | "requests"] => {
            return summary.total.actions.any();
        }
        ["players", "loads_lost"] => return summary.players.is_some_and(|players| players.loads.any()),
        ["players", "final_saves_lost" | "final_saves_unfinished" | "play_minutes_lost"] => {
            return summary.players.is_some_and(|players| players.final_saves.any());
        }
        ["workloads", name, ..] => (&summary.workloads, name),
        ["places", name, ..] => (&summary.places, name),
        ["projects", name, ..] => (&summary.projects, name),
        ["device_types", name, ..] => (&summary.device_types, name),
        _ => return summary.total.actions.any(),
    };
    parts.get(name).is_some_and(|figures| figures.actions.any())
}

/// A result in which everything that can happen in this scenario did, so that it has every name.
fn specimen(scenario: &Scenario) -> Summary {
    let model = &scenario.model;
    let errors = vec![1; model.service.errors.len()];
    let tally = Tally { actions: 1, errors, ..Tally::default() };
    let cell = |index| Cell { tally: tally.clone(), workload: WorkloadId::from_index(index), ..Cell::default() };
    let mut cells: Vec<Cell> = (0..model.workloads.len()).map(cell).collect();
    let typed = |index| Cell { device_type: Some(DeviceTypeId::from_index(index)), ..cell(0) };
    cells.extend((0..model.people.device_types.len()).map(typed));
    let projects = model.people.projects.len();
    let limit = LimitOutcome {
        dropped: 1,
        first_drop: Some(Time::ZERO),
        dropped_by_workload: vec![1; model.workloads.len()],
        peak: Some(Peak::default()),
        peak_demand_by_store: vec![1; model.stores.len()],
        filled_by: vec![vec![1.0; projects]; projects],
        ..LimitOutcome::default()
    };
    let has_log = model.workloads.iter().any(|workload| matches!(workload.trigger, Trigger::Replay(_)));
    let limits = vec![limit; model.service.limits.len()];
    let outcome = Outcome { cells, limits, replay: has_log.then(ReplayOutcome::default), ..Outcome::default() };
    let mut specimen = Pool::of(0, outcome).unjudged(scenario);
    if scenario.replications > 1 {
        specimen.intervals =
            crate::pool::main_metrics(&specimen).into_iter().map(|path| (path, Default::default())).collect();
    }
    specimen
}

fn fault(threshold: &Threshold, scenario: &Scenario, metrics: &Metrics) -> Option<Diagnostic> {
    let path = metric(threshold);
    let not_a_number = || threshold.error(format!("`{path}` is not a number of the result"));
    match metrics.find(&path) {
        Ok(Value::Number(_)) => unit_fault(threshold, &path),
        Ok(Value::Null) if !["passed", "platform"].contains(&path.as_str()) => unit_fault(threshold, &path),
        Ok(Value::Object(inside)) => Some(match inside.keys().next() {
            Some(first) => not_a_number().help(format!("name one inside it, such as `{path}.{first}`")),
            None => not_a_number(),
        }),
        Ok(_) => Some(not_a_number().help("name a figure, as in `drop_rate < 0.1%`")),
        Err(astray) => Some(unknown_name(threshold, scenario, &astray)),
    }
}

fn unknown_name(threshold: &Threshold, scenario: &Scenario, astray: &Astray<'_>) -> Diagnostic {
    let name = astray.rest.split('.').next().unwrap_or(astray.rest);
    let fault = threshold.error(match astray.found {
        "" => format!("this scenario's result has no `{name}`"),
        found => format!("this scenario's result has no `{name}` under `{found}`"),
    });
    let errors = scenario.model.service.errors.iter().filter(|_| astray.found.ends_with("errors"));
    let mut known_as = errors.filter(|kind| kind.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name)));
    if let Some(kind) = known_as.next() {
        return fault.help(format!("that error is counted under its code: write `{}.{}`", astray.found, kind.key));
    }
    let names = astray.reached.as_object().into_iter().flatten();
    let figures = names.filter(|(_, value)| !value.is_string() && !value.is_array());
    fault.suggest(name, figures.map(|(name, _)| name.as_str()))
}

fn unit_fault(threshold: &Threshold, path: &str) -> Option<Diagnostic> {
    let (bound, unit) = (threshold.bound, Unit::of_metric(path));
    // `drop_rate < 1` holds whatever happens, and was surely meant as 1%.
    let is_upper_bound = matches!(threshold.comparison, Comparison::Below | Comparison::AtMost);
    let is_beyond_all = (bound > 1.0 || (bound == 1.0 && is_upper_bound)) && !path.ends_with("peak_use");
    if unit == Unit::Share && threshold.kind == Kind::Share && is_beyond_all && bound > 1.0 {
        let fault =
            threshold.error(format!("`{path}` is never above 100%, so this comes out the same whatever happens"));
        return Some(fault.help("write a bound from 0% to 100%"));
    }
    let (what, example) = match (unit, threshold.kind) {
        (Unit::Share, Kind::Number) if is_beyond_all => ("a share", format!("{bound}%")),
        (Unit::Seconds, Kind::Number) if bound != 0.0 => ("a time", format!("{bound}s")),
        (_, Kind::Number)
        | (Unit::Share, Kind::Share)
        | (Unit::Seconds, Kind::Duration)
        | (Unit::Bytes, Kind::Size) => {
            return None;
        }
        (Unit::Count, Kind::Size) if path.contains(".peak.") => return None,
        (Unit::Share, _) => ("a share", "1%".to_owned()),
        (Unit::Seconds, _) => ("a time", "5s".to_owned()),
        (Unit::Bytes, _) => ("a size", "500MB".to_owned()),
        (Unit::Count | Unit::PerSecond, _) => ("a plain number", "10".to_owned()),
    };
    let help = format!("write it as in `{path} {} {example}`", threshold.comparison);
    Some(threshold.error(format!("`{path}` is {what}, and its bound must be written as one")).help(help))
}
