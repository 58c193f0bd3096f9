//! The parts that the pages of several commands take from a result.

use quotasim_planner::Summary;
use quotasim_planner::summary::ThresholdResult;

use super::causes;
use crate::chart::{Plot, Rule};
use crate::{Assumption, Check, Unit};

/// The time of a percentile that falls among lost actions.
const LOST: &str = "never (lost)";

/// What was simulated.
pub(super) fn about(result: &Summary) -> Vec<String> {
    let mut about: Vec<String> = result.platform.iter().cloned().collect();
    about.push(format!("{} simulated", Unit::Clock.format(result.duration)));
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
    match &names[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The unit of a threshold's figure.
pub(super) fn unit_of(judged: &ThresholdResult) -> Unit {
    judged.unit().into()
}

/// The 95% interval of the figure at a path, if it has any width. No figure is below zero.
pub(super) fn interval(result: &Summary, metric: &str) -> Option<(f64, f64)> {
    let interval = result.intervals.get(metric).filter(|interval| interval.low < interval.high)?;
    Some((interval.low.max(0.0), interval.high))
}

/// A threshold's figure, with as many digits as it takes to tell it from the bound.
pub(super) fn measured(judged: &ThresholdResult) -> String {
    let unit = unit_of(judged);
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

/// The thresholds, judged, and a backlog that fails the result like one.
pub(super) fn checks(result: &Summary) -> Vec<Check> {
    let with_interval = |judged: &ThresholdResult| {
        let range = |(low, high)| format!(" (95% interval {})", unit_of(judged).range(low, high));
        let measured = measured(judged) + &interval(result, &judged.metric).map(range).unwrap_or_default();
        Check { measured: measured + &outcome(judged), ..check(judged) }
    };
    let backlog = result.backlog.iter().map(|backlog| Check {
        threshold: "no backlog grows without bound".to_owned(),
        measured: format!("{}; cause: {}", causes::piling_up(backlog).replace('`', ""), backlog.cause),
        passed: false,
    });
    result.thresholds.iter().map(with_interval).chain(backlog).collect()
}

/// One threshold, judged.
pub(super) fn check(judged: &ThresholdResult) -> Check {
    Check { threshold: judged.threshold.clone(), measured: measured(judged) + &outcome(judged), passed: judged.passed }
}

/// A plot for each of the first few thresholds, side by side if there are several.
pub(super) fn panels(mut panels: Vec<(String, Plot)>) -> Plot {
    panels.truncate(6);
    match panels.len() {
        0 | 1 => panels.pop().map_or_else(|| Plot::Empty("No run could go on to its end.".into()), |(_, plot)| plot),
        _ => Plot::Separate(panels),
    }
}

/// A line for each threshold on a metric that `wanted` picks.
pub(super) fn rules(result: &Summary, wanted: impl Fn(&str) -> bool) -> Vec<Rule> {
    let thresholds = result.thresholds.iter().filter(|judged| wanted(&judged.metric));
    thresholds.map(|judged| Rule { label: judged.threshold.clone(), at: judged.bound }).collect()
}

/// The platform's unknowns, as the run settled them.
pub(super) fn assumptions(result: &Summary) -> Vec<Assumption> {
    taken(&result.assumptions)
}

/// The choices in force, by the unknowns' names.
pub(super) fn taken<'a>(choices: impl IntoIterator<Item = (&'a String, &'a String)>) -> Vec<Assumption> {
    let assumption = |(name, choice): (&String, &String)| Assumption {
        name: name.clone(),
        choice: choice.clone(),
        meaning: String::new(),
    };
    choices.into_iter().map(assumption).collect()
}

/// That these workloads started nothing, if there are any.
pub(super) fn never_fired_note(names: &[String]) -> Option<String> {
    let (verb, pronoun) = if names.len() == 1 { ("Workload", "it") } else { ("Workloads", "them") };
    (!names.is_empty())
        .then(|| format!("{verb} {} never fired, so the result says nothing about {pronoun}.", listed(names)))
}

/// That these limits are asked for more than they allow, if there are any, although they dropped nothing.
pub(super) fn overdrawn_note(limits: &[String]) -> Option<String> {
    (!limits.is_empty()).then(|| {
        format!(
            "Steady demand is above what {} allows. A reserve or a long period covers that for this run, but not for a longer one.",
            listed(limits)
        )
    })
}

/// That these limits were off, if there are any.
pub(super) fn untested_note(limits: &[String]) -> Option<String> {
    let (were, they_are) = if limits.len() == 1 { ("was", "it is") } else { ("were", "they are") };
    (!limits.is_empty())
        .then(|| format!("{} {were} not tested: {they_are} off, with no size to test against.", listed(limits)))
}
