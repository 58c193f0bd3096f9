//! A sweep in sentences.

use std::collections::BTreeMap;

use quotasim_planner::Sweep;
use quotasim_planner::sweep::Point;

use super::safe_range::{self, is_safe};
use super::{binding, results, spelled, value_name};
use crate::Unit::{Count, Share};
use crate::pages::errors::{self, Error};
use crate::pages::parts::{self, counted};
use crate::pages::{causes, gaps, losses};
use crate::{Answer, Step};

/// The safe range, and any other safe ranges.
pub(super) fn verdict(sweep: &Sweep) -> (String, Option<Answer>) {
    const MOST_RANGES: usize = 4;
    let points = counted(sweep.points.len() as f64, "point");
    let is_judged = results(sweep).any(|result| result.passed.is_some());
    let (good, bad) = match is_judged {
        true => ("The thresholds hold", "The thresholds fail"),
        false => ("No request is dropped", "Requests are dropped"),
    };
    let is_whole = sweep.points.len() == sweep.axes.iter().map(|axis| axis.values.len()).product::<usize>();
    let safe = results(sweep).filter(|result| is_safe(result)).count();
    let verdict = match safe {
        _ if sweep.points.is_empty() => "This shard has no points.".to_owned(),
        0 => format!("{bad} at each of the sweep's {points}."),
        _ if !is_whole => format!("{good} at {} of this shard's {points}.", Count.format(safe as f64)),
        _ if sweep.points.len() == 1 => format!("{good} at the sweep's only point."),
        _ => {
            if let Some(edge) = edge(sweep).filter(|_| is_judged) {
                return (edge, None);
            }
            let (ranges, left) = safe_range::ranges(sweep, MOST_RANGES);
            let extent = if safe == sweep.points.len() { " at every point," } else { "" };
            let others = ranges.iter().skip(1).map(|range| Some(format!("With {range}.")));
            let left = (left > 0).then(|| format!("`sweep.csv` has {}.", counted(left as f64, "more safe point")));
            return (format!("{good}{extent} with {}.", ranges[0]), Answer::of("Also safe", others.chain([left])));
        }
    };
    (verdict, None)
}

/// Where a sweep of one number goes from passing to failing, or the other way, if it does so just once.
fn edge(sweep: &Sweep) -> Option<String> {
    let [axis] = &sweep.axes[..] else { return None };
    let numbers = axis.numbers.as_ref()?;
    let mut points: Vec<&Point> = sweep.points.iter().collect();
    points.sort_by(|a, b| numbers[a.index].total_cmp(&numbers[b.index]));
    let mut turns = points.windows(2).filter(|pair| pair[0].result.passed != pair[1].result.passed);
    let (Some([below, above]), None) = (turns.next(), turns.next()) else { return None };
    let (path, low, high) = (&axis.path, value_name(axis, below.index), value_name(axis, above.index));
    Some(if below.result.passed == Some(true) {
        format!("The thresholds hold with `{path}` up to {low}, and fail from {high}.")
    } else {
        format!("The thresholds hold with `{path}` from {high}, and fail at {low} and below.")
    })
}

pub(super) fn answers(sweep: &Sweep) -> Vec<Answer> {
    let nearest = mildest_failure(sweep);
    let breaks =
        nearest.and_then(|point| Some(format!("At {}: {}", settings(sweep, point), causes::headline(&point.result)?)));
    let unchecked = sweep.points.iter().find_map(|point| Some((point, losses::unchecked(&point.result)?)));
    let unchecked = unchecked.map(|(point, sentence)| format!("At {}: {sentence}", settings(sweep, point)));
    let loss_rate = |point: &&Point| point.result.total.loss_rate.unwrap_or(0.0);
    let worst = sweep
        .points
        .iter()
        .filter(|point| !is_safe(&point.result))
        .max_by(|a, b| loss_rate(a).total_cmp(&loss_rate(b)));
    let lost = worst
        .and_then(|point| losses::answer(&point.result, Some(format!("At worst, with {}", settings(sweep, point)))));
    let answers = [
        Answer::of("Not checked", [unchecked, unreached(sweep)]),
        Answer::of("What breaks first", [breaks, overdrawn(sweep)]),
        lost,
    ];
    answers.into_iter().flatten().collect()
}

/// The load that every passing point leaves out. A single point may leave some out by design, as with no clients.
pub(super) fn unreached(sweep: &Sweep) -> Option<String> {
    let mut passing = results(sweep).filter(|result| result.passed == Some(true));
    let first = passing.next()?;
    gaps::unreached(first).filter(|_| passing.all(|result| !result.unreached.is_empty()))
}

pub(super) fn findings(sweep: &Sweep, errors: &[Error]) -> Vec<String> {
    [most_binding(sweep), worst_point(sweep), commonest_errors(sweep, errors)].into_iter().flatten().collect()
}

/// The unsafe point that drops and loses least.
fn mildest_failure(sweep: &Sweep) -> Option<&Point> {
    let harm =
        |point: &Point| point.result.total.drop_rate.unwrap_or(0.0) + point.result.total.loss_rate.unwrap_or(0.0);
    sweep.points.iter().filter(|point| !is_safe(&point.result)).min_by(|a, b| harm(a).total_cmp(&harm(b)))
}

pub(super) fn steps(sweep: &Sweep) -> Vec<Step> {
    let Some(point) = mildest_failure(sweep) else {
        let text = "To find the limit, sweep a wider range.".to_owned();
        return sweep.points.iter().take(1).map(|_| Step { text: text.clone(), ..Step::default() }).collect();
    };
    let set = sweep.axes.iter().zip(spelled(sweep, point)).map(|(axis, value)| format!("{}={value}", axis.path));
    let set: Vec<String> = set.collect();
    let run = Step::new("See the run of the failing point that drops and loses least.", "run", &set);
    let advise = point.result.passed.map(|_| Step::new("Find the smallest changes that make it fit.", "advise", &set));
    [run].into_iter().chain(advise).collect()
}

/// The points that look fine only because the run ends.
fn overdrawn(sweep: &Sweep) -> Option<String> {
    let is_hidden = |point: &&Point| point.result.passed != Some(false) && !point.result.overdrawn_limits.is_empty();
    let points: Vec<&Point> = sweep.points.iter().filter(is_hidden).collect();
    let first = points.first()?;
    let note = gaps::overdrawn_note(&first.result.overdrawn_limits)?;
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
    let named = seen.iter().take(MOST).map(|(key, points)| format!("`{key}` at {}", counted(*points as f64, "point")));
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
    let unmeasured = parts::distinct(results(sweep).flat_map(|result| result.unmeasured_limits.clone()));
    let untested = parts::distinct(results(sweep).flat_map(|result| result.untested_limits.clone()));
    [part, gaps::never_fired_note(&never_fired), gaps::untested_note(&untested, &unmeasured)]
        .into_iter()
        .flatten()
        .collect()
}
