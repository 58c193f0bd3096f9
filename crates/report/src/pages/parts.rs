//! The parts that the pages of several commands take from a result.

use std::collections::BTreeSet;

use quotasim_planner::Summary;
use quotasim_planner::figure::{Figure, Metric, Scope};
use quotasim_planner::summary::ThresholdResult;

use super::causes;
use crate::chart::{Axis, Plot, Rule};
use crate::{Assumption, Check, Unit};

/// Shown for a percentile that falls among lost actions.
const LOST: &str = "unknown (too many actions lost)";

pub(super) fn about(result: &Summary) -> Vec<String> {
    let mut about: Vec<String> = result.platform.iter().cloned().collect();
    about.push(format!("{} simulated", Unit::Clock.format(result.duration)));
    about.extend(result.start.as_ref().map(|start| format!("from {start}")));
    if result.warmup > 0.0 {
        about.push(format!("the first {} not counted", Unit::Clock.format(result.warmup)));
    }
    about.push(format!("seed {}", result.seed));
    about.push(counted(result.replications.into(), "replication"));
    about
}

/// `1 request`, `2,500 requests`.
pub(super) fn counted(count: f64, noun: &str) -> String {
    format!("{} {noun}{}", Unit::Count.format(count), if count == 1.0 { "" } else { "s" })
}

/// Up to five names in backticks, and how many more there are.
pub(super) fn listed(names: &[String]) -> String {
    const MOST: usize = 5;
    let mut names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    if names.len() > MOST + 1 {
        let more = format!("{} more", names.len() - MOST);
        names.splice(MOST.., [more]);
    }
    joined(names)
}

/// `a, b and c`.
pub(super) fn joined(parts: Vec<String>) -> String {
    match &parts[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// A value that may have nothing to measure.
pub(super) fn optional(unit: Unit, value: Option<f64>) -> String {
    unit.format(value.unwrap_or(f64::NAN))
}

/// The unit of a limit's demand and allowance.
pub(super) fn amounts(bytes: bool) -> Unit {
    if bytes { Unit::Bytes } else { Unit::Count }
}

/// A demand or an allowance, with the name of what it counts if that is neither requests nor bytes.
pub(super) fn in_unit(amount: f64, bytes: bool, unit: Option<&String>) -> String {
    amounts(bytes).format(amount) + &unit.map(|unit| format!(" {unit}")).unwrap_or_default()
}

/// An axis for a setting, and what to multiply its values by. A rate keeps the period in which it is `written`.
pub(super) fn setting_axis(axis: Axis, written: &str) -> (Axis, f64) {
    match quotasim_planner::rate_period(written).filter(|_| axis.unit == Unit::PerSecond) {
        Some((seconds, _)) => {
            (Axis { label: format!("{} ({})", axis.label, per(seconds)), unit: Unit::Count, ..axis }, seconds)
        }
        None => (axis, 1.0),
    }
}

/// A setting's value with all its digits. A rate keeps the period in which it is `written`.
pub(super) fn setting_value(unit: Unit, value: f64, written: &str) -> String {
    match quotasim_planner::rate_period(written).filter(|_| unit == Unit::PerSecond) {
        Some((seconds, word)) => format!("{}/{word}", Unit::Count.exact(value * seconds)),
        None => unit.exact(value),
    }
}

/// `a minute`, `per 10s`, or for a limit without a period `at once`.
pub(super) fn per(period: f64) -> String {
    match Unit::Seconds.format(period).as_str() {
        _ if period == 0.0 => "at once".to_owned(),
        "1s" => "a second".to_owned(),
        "1m" => "a minute".to_owned(),
        "1h" => "an hour".to_owned(),
        "1d" => "a day".to_owned(),
        other => format!("per {other}"),
    }
}

/// The names sorted, each once.
pub(super) fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    BTreeSet::from_iter(names).into_iter().collect()
}

/// The 95% interval of the figure at a path, if it has any width. No figure is below zero.
pub(super) fn interval(result: &Summary, metric: &str) -> Option<(f64, f64)> {
    let interval = result.intervals.get(metric).filter(|interval| interval.low < interval.high)?;
    Some((interval.low.max(0.0), interval.high))
}

/// A threshold's figure, with as many digits as it takes to tell it from the bound.
pub(super) fn measured(judged: &ThresholdResult) -> String {
    let unit = judged.unit();
    match judged.value {
        None if judged.too_many_lost => LOST.to_owned(),
        None => "nothing to measure".to_owned(),
        Some(value) if unit.format(value.0) == unit.format(judged.bound) => unit.exact(value.0),
        Some(value) => unit.format(value.0),
    }
}

/// The figure that a threshold comes to after the run.
pub(super) fn value_later(judged: &ThresholdResult) -> String {
    measured(&ThresholdResult {
        value: judged.later.and_then(|later| later.value),
        too_many_lost: true,
        ..judged.clone()
    })
}

/// What follows a threshold's figure: how it goes on after the run, and why it fails.
fn outcome(judged: &ThresholdResult) -> String {
    let later =
        judged.later.map(|later| format!(", then {} from {}", value_later(judged), Unit::Clock.format(later.at)));
    later.unwrap_or_default() + &judged.cause.as_ref().map(|cause| format!("; cause: {cause}")).unwrap_or_default()
}

/// The thresholds' results, and the backlog, which fails a result as a threshold does.
pub(super) fn checks(result: &Summary) -> Vec<Check> {
    let with_interval = |judged: &ThresholdResult| {
        let range = |(low, high)| format!(" (95% interval {})", judged.unit().range(low, high));
        let measured = measured(judged) + &interval(result, &judged.metric).map(range).unwrap_or_default();
        Check { measured: measured + &outcome(judged), ..check(judged) }
    };
    let backlog = result.backlog.iter().map(|backlog| Check {
        threshold: "no backlog keeps growing".to_owned(),
        measured: format!("{}; cause: {}", causes::piling_up(backlog).replace('`', ""), backlog.cause),
        passed: false,
    });
    let spent = super::cost::spent_budget(result).filter(|_| result.passed.is_some());
    let spent = spent.map(|spent| Check {
        threshold: "each budget lasts the month".to_owned(),
        measured: spent.replace('`', ""),
        passed: false,
    });
    result.thresholds.iter().map(with_interval).chain(backlog).chain(spent).collect()
}

pub(super) fn check(judged: &ThresholdResult) -> Check {
    Check { threshold: judged.threshold.clone(), measured: measured(judged) + &outcome(judged), passed: judged.passed }
}

/// A plot for each of the first few thresholds, side by side if there are several.
pub(super) fn panels(mut panels: Vec<(String, Plot)>) -> Plot {
    panels.truncate(6);
    match panels.len() {
        0 | 1 => panels.pop().map_or_else(|| Plot::Empty("No run reached its end.".into()), |(_, plot)| plot),
        _ => Plot::Separate(panels),
    }
}

/// Whether a threshold is on one of these figures of the whole run.
pub(super) fn is_on(judged: &ThresholdResult, figures: &[Figure], result: &Summary) -> bool {
    Metric::parse(&judged.metric, result).is_some_and(|metric| {
        let is_listed = figures.iter().any(|figure| figure.name == metric.figure.name);
        is_listed && metric.scope == Scope::All && !metric.is_interval_end()
    })
}

/// A line for each threshold that `wanted` picks.
pub(super) fn rules(result: &Summary, wanted: impl Fn(&ThresholdResult) -> bool) -> Vec<Rule> {
    let thresholds = result.thresholds.iter().filter(|judged| wanted(judged));
    thresholds.map(|judged| Rule::new(&judged.threshold, judged.bound)).collect()
}

pub(super) fn assumptions<'a>(choices: impl IntoIterator<Item = (&'a String, &'a String)>) -> Vec<Assumption> {
    let pairs = choices.into_iter().map(|(name, choice)| (name.clone(), choice.clone()));
    pairs.map(|(name, choice)| Assumption { name, choice, meaning: String::new() }).collect()
}
