//! A sweep in sentences.

use std::collections::BTreeMap;

use quotasim_planner::Sweep;
use quotasim_planner::sweep::Point;

use super::{binding, results, spelled};
use crate::Unit::{Count, Share};
use crate::pages::errors::{self, Error};
use crate::pages::parts::{self, counted};

pub(super) fn verdict(sweep: &Sweep) -> String {
    let points = counted(sweep.points.len() as f64, "point");
    if sweep.points.is_empty() {
        return "This shard has no points.".to_owned();
    }
    if results(sweep).all(|result| result.passed.is_none()) {
        return match results(sweep).filter(|result| result.total.dropped.any()).count() {
            0 => format!("No request is dropped at any of {points}."),
            dropping => format!("Requests are dropped at {} of {points}.", Count.format(dropping as f64)),
        };
    }
    match results(sweep).filter(|result| result.passed == Some(true)).count() {
        0 => format!("The thresholds fail at each of the sweep's {points}."),
        passing if passing == sweep.points.len() => format!("The thresholds hold at each of the sweep's {points}."),
        passing => edge(sweep)
            .unwrap_or_else(|| format!("The thresholds hold at {} of {points}.", Count.format(passing as f64))),
    }
}

/// Where a sweep of one number goes from passing to failing, or the other way, if it does so just once.
fn edge(sweep: &Sweep) -> Option<String> {
    let [axis] = &sweep.axes[..] else { return None };
    let numbers = axis.numbers.as_ref()?;
    let mut points: Vec<&Point> = sweep.points.iter().collect();
    points.sort_by(|a, b| numbers[a.index].total_cmp(&numbers[b.index]));
    let mut turns = points.windows(2).filter(|pair| pair[0].result.passed != pair[1].result.passed);
    let (Some([below, above]), None) = (turns.next(), turns.next()) else { return None };
    let (path, low, high) = (&axis.path, &axis.values[below.index], &axis.values[above.index]);
    Some(if below.result.passed == Some(true) {
        format!("The thresholds hold with `{path}` up to {low}, and fail from {high}.")
    } else {
        format!("The thresholds hold with `{path}` from {high}, and fail at {low} and below.")
    })
}

pub(super) fn findings(sweep: &Sweep, errors: &[Error]) -> Vec<String> {
    let findings = [overdrawn(sweep), most_binding(sweep), worst_point(sweep), commonest_errors(sweep, errors)];
    findings.into_iter().flatten().collect()
}

/// The points that look fine only because the run ends.
fn overdrawn(sweep: &Sweep) -> Option<String> {
    let is_hidden = |point: &&Point| point.result.passed != Some(false) && !point.result.overdrawn_limits.is_empty();
    let points: Vec<&Point> = sweep.points.iter().filter(is_hidden).collect();
    let first = points.first()?;
    let note = parts::overdrawn_note(&first.result.overdrawn_limits)?;
    let others = (points.len() > 1)
        .then(|| format!(" The same is true at {}.", counted(points.len() as f64 - 1.0, "other point")));
    Some(format!("At {}: {note}{}", settings(sweep, first), others.unwrap_or_default()))
}

fn settings(sweep: &Sweep, point: &Point) -> String {
    let set = sweep.axes.iter().zip(spelled(sweep, point)).map(|(axis, value)| format!("`{}={value}`", axis.path));
    set.collect::<Vec<_>>().join(" ")
}

fn most_binding(sweep: &Sweep) -> Option<String> {
    let mut points: BTreeMap<&String, usize> = BTreeMap::new();
    for limit in results(sweep).filter_map(binding) {
        *points.entry(limit).or_default() += 1;
    }
    let mut limits: Vec<_> = points.into_iter().collect();
    limits.sort_by_key(|(_, points)| std::cmp::Reverse(*points));
    let named =
        limits.iter().take(3).map(|(limit, points)| format!("`{limit}` at {}", counted(*points as f64, "point")));
    (!limits.is_empty()).then(|| format!("Bottlenecks: {}.", named.collect::<Vec<_>>().join(", ")))
}

fn worst_point(sweep: &Sweep) -> Option<String> {
    let rates = sweep.points.iter().rev().filter_map(|point| Some((point, point.result.total.drop_rate?)));
    let (point, rate) = rates.filter(|(_, rate)| *rate > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let minute = Some(point.result.total.worst_minute).filter(|worst| !worst.has_few_requests());
    let minute = minute.and_then(|worst| Some(format!(", and {} in its worst minute", Share.format(worst.drop_rate?))));
    let (point, rate, minute) = (settings(sweep, point), Share.format(rate), minute.unwrap_or_default());
    Some(format!("The worst point, {point}, drops {rate} of its requests{minute}."))
}

fn commonest_errors(sweep: &Sweep, errors: &[Error]) -> Option<String> {
    const MOST: usize = 8;
    let points = |error: &Error| results(sweep).filter(|result| errors::count(&result.total, &error.key) > 0.0).count();
    let mut seen: Vec<_> = errors.iter().map(|error| (&error.key, points(error))).collect();
    seen.sort_by_key(|(_, points)| std::cmp::Reverse(*points));
    let named = seen.iter().take(MOST).map(|(key, points)| format!("{key} at {}", counted(*points as f64, "point")));
    (!seen.is_empty()).then(|| format!("Errors: {}.", named.collect::<Vec<_>>().join(", ")))
}

pub(super) fn notes(sweep: &Sweep) -> Vec<String> {
    let whole: usize = sweep.axes.iter().map(|axis| axis.values.len()).product();
    let part = (sweep.points.len() < whole).then(|| {
        let (here, whole) = (Count.format(sweep.points.len() as f64), counted(whole as f64, "point"));
        format!("This shard has only {here} of the sweep's {whole}; `quotasim merge` joins shards.")
    });
    let mut never_fired = results(sweep).next().map(|result| result.never_fired.clone()).unwrap_or_default();
    never_fired.retain(|name| results(sweep).all(|result| result.never_fired.contains(name)));
    let untested = parts::distinct(results(sweep).flat_map(|result| result.untested_limits.clone()));
    [part, parts::never_fired_note(&never_fired), parts::untested_note(&untested)].into_iter().flatten().collect()
}
