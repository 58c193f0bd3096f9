//! Checking that thresholds name real figures, and judging them.

use quotasim_scenario::{Comparison, Diagnostic, Diagnostics, Document, Override, Scenario, Threshold};

use crate::figure::{self, Metric, PathError};
use crate::summary::ThresholdResult;
use crate::{Count, Summary, Unit};

/// Compiles a scenario under some overrides, and checks that each threshold names a figure that its result can have.
pub fn compile(document: &Document, overrides: &[Override]) -> Result<Scenario, Diagnostics> {
    document.compile_checking(overrides, errors)
}

fn errors(scenario: &Scenario) -> Vec<Diagnostic> {
    let error = |threshold| match Metric::of_threshold(threshold, scenario) {
        Ok(metric) => unit_error(threshold, &metric),
        Err(error) => Some(path_error(threshold, scenario, error)),
    };
    scenario.thresholds.iter().filter_map(error).collect()
}

/// The thresholds with their metrics. None is left out of a scenario that came from [`compile`].
pub(crate) fn with_metrics(scenario: &Scenario) -> impl Iterator<Item = (&Threshold, Metric)> {
    scenario.thresholds.iter().filter_map(|of| Some((of, Metric::of_threshold(of, scenario).ok()?)))
}

pub(crate) fn judge(scenario: &Scenario, summary: &Summary) -> Vec<ThresholdResult> {
    let judged = scenario.thresholds.iter().map(|threshold| {
        let metric = Metric::of_threshold(threshold, scenario).ok();
        let value = metric.as_ref().and_then(|metric| metric.measured(summary));
        ThresholdResult {
            threshold: threshold.text.clone(),
            metric: threshold.metric.join("."),
            unit: metric.map(|metric| metric.figure.unit),
            comparison: threshold.comparison.to_string(),
            bound: threshold.bound,
            value: value.map(Count),
            passed: value.is_some_and(|value| threshold.comparison.holds(value, threshold.bound)),
            ..ThresholdResult::default()
        }
    });
    judged.collect()
}

fn path_error(threshold: &Threshold, scenario: &Scenario, error: PathError) -> Diagnostic {
    let path = threshold.metric.join(".");
    match error {
        PathError::NotANumber { inside } => {
            threshold.error(format!("`{path}` is not a number in the result")).help(match inside {
                Some(first) => format!("name a number inside it, such as `{path}.{first}`"),
                None => "name a figure, as in `drop_rate < 0.1%`".to_owned(),
            })
        }
        PathError::NoInterval(figure) => threshold
            .error(format!("`{figure}` has no interval, because it is not an average over replications"))
            .help(format!("write the threshold on `{figure}` instead")),
        PathError::Unknown { found, name, known, is_error_key } => {
            let error = threshold.error(match found.as_str() {
                "" => format!("this scenario's result has no `{name}`"),
                found => format!("this scenario's result has no `{name}` under `{found}`"),
            });
            let mut kinds = scenario.model.service.errors.iter().filter(|_| is_error_key);
            match kinds.find(|kind| kind.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(&name))) {
                Some(kind) => error.help(format!("that error is counted under its code: write `{found}.{}`", kind.key)),
                None if found.is_empty() && name == "intervals" => error.help("set `replications` to 2 or more"),
                None => error.suggest(&name, known.iter().map(String::as_str)),
            }
        }
    }
}

fn unit_error(threshold: &Threshold, metric: &Metric) -> Option<Diagnostic> {
    let (bound, figure) = (threshold.bound, metric.figure);
    // `drop_rate < 1` holds whatever happens, and was surely meant as 1%.
    let is_upper_bound = matches!(threshold.comparison, Comparison::Below | Comparison::AtMost);
    let is_beyond_all = bound > figure.ceiling || (bound == figure.ceiling && is_upper_bound);
    if figure.unit == Unit::Share && threshold.unit == Unit::Share && bound > figure.ceiling {
        let message = format!("`{metric}` is never above 100%, so this threshold gives the same answer in every run");
        return Some(threshold.error(message).help("write a bound from 0% to 100%"));
    }
    let may_be_bytes = [figure::PEAK_DEMAND.name, figure::PEAK_ALLOWANCE.name].contains(&figure.name);
    let (what, example) = match (figure.unit, threshold.unit) {
        (Unit::Share, Unit::Number) if is_beyond_all => ("a share", format!("{bound}%")),
        (Unit::Seconds, Unit::Number) if bound != 0.0 => ("a time", format!("{bound}s")),
        (wanted, written) if written == Unit::Number || written == wanted => return None,
        (Unit::Count, Unit::Bytes) if may_be_bytes => return None,
        (Unit::Share, _) => ("a share", "1%".to_owned()),
        (Unit::Seconds, _) => ("a time", "5s".to_owned()),
        (Unit::Bytes, _) => ("a size", "500MB".to_owned()),
        _ => ("a plain number", "10".to_owned()),
    };
    let help = format!("write it as in `{metric} {} {example}`", threshold.comparison);
    Some(threshold.error(format!("`{metric}` is {what}, so its bound must be {what} too")).help(help))
}
