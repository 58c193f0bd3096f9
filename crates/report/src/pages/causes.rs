//! Failures and their causes in words, for every page that shows a verdict.

use quotasim_planner::Summary;
use quotasim_planner::summary::{Backlog, LaterLoad, LimitFigures, RANDOM_FAILURES, ThresholdResult};

use super::parts::{self, counted};
use crate::Unit::{Clock, Count, Share};

/// A key or a device is hot if it has this share of what its limit drops and delays.
const HOT: f64 = 0.25;

/// A cause as the subject or the object of a sentence.
pub(super) fn named(cause: &str) -> String {
    let words = match cause {
        "outage" => "an outage",
        "crash" => "a server crash",
        RANDOM_FAILURES => "random failures",
        "lock" => "a session lock that another server holds",
        "conflict" => "conflicting writes",
        "too_large" => "a value that is too large",
        "delay" => "the workload's own delay",
        "latency" => "the service's latency",
        "storage" => "the storage allowance",
        _ if cause.starts_with("pools.") => return format!("the pool `{cause}`, which has no free worker"),
        _ if cause.starts_with("pacers.") => return format!("the caller's own pacer `{cause}`"),
        _ => return super::game::cause_in_words(cause).map_or_else(|| format!("the limit `{cause}`"), str::to_owned),
    };
    words.to_owned()
}

/// A cause, with where it happens if the result shows that.
pub(super) fn described(result: &Summary, cause: &str) -> String {
    named(cause) + &result.limit_or_pacer(cause).map(details).unwrap_or_default()
}

/// Where a limit drops or delays requests, to follow its name.
pub(super) fn details(limit: &LimitFigures) -> String {
    [hot_spot(limit), other_project(limit), new_servers(limit)].into_iter().flatten().collect()
}

fn hot_spot(limit: &LimitFigures) -> Option<String> {
    let spot = limit.hot_spot.as_ref().filter(|spot| spot.share >= HOT)?;
    let extent = if spot.share > 0.9 { "" } else { "most often " };
    Some(format!(", {extent}on the {} `{}`", if spot.is_key { "key" } else { "device" }, spot.name))
}

fn other_project(limit: &LimitFigures) -> Option<String> {
    let refusals = limit.drops.iter().flat_map(|drops| &drops.filled_by);
    let pairs =
        refusals.flat_map(|(refused, fillers)| fillers.iter().map(move |(filler, share)| (refused, filler, share)));
    let (refused, filler, share) =
        pairs.filter(|(refused, filler, _)| refused != filler).max_by(|a, b| a.2.total_cmp(b.2))?;
    let filled = Share.format(*share);
    (*share >= HOT)
        .then(|| format!(", where the project `{filler}` has used {filled} of the limit when `{refused}` is refused"))
}

fn new_servers(limit: &LimitFigures) -> Option<String> {
    let new = limit.new_servers?;
    let on_new = new.queued.0 + limit.drops.as_ref().map_or(0.0, |drops| drops.on_new_servers.0);
    let budget = Count.format(new.starting_budget.0);
    (on_new > (limit.queued.0 + limit.dropped.0) / 2.0)
        .then(|| format!(", because new servers ask for more at once than their starting budget of {budget}"))
}

/// How a threshold fails, as a clause.
pub(super) fn failure(judged: &ThresholdResult) -> String {
    let threshold = &judged.threshold;
    match judged.later {
        None if judged.too_many_lost => format!("`{threshold}` fails, because the actions at that percentile are lost"),
        None if judged.value.is_none() => format!("`{threshold}` has nothing to measure"),
        None => format!("`{threshold}` fails: the result is {}", parts::measured(judged)),
        Some(later) => {
            let (at, reached) = (Clock.format(later.at), parts::value_later(judged));
            let when = match later.by {
                LaterLoad::ActionsInProgress => "once the actions still in progress have ended",
                LaterLoad::SteadyLoad => "if the same load continues",
            };
            format!("`{threshold}` fails after the run ends, from {at}: it reaches {reached} {when}")
        }
    }
}

/// A backlog, as a clause.
pub(super) fn piling_up(backlog: &Backlog) -> String {
    let rate = match backlog.per_minute {
        rate if rate >= 10.0 => format!("{} a minute", counted(rate.round(), "action")),
        rate => format!("{} an hour", counted((rate * 60.0).round(), "action")),
    };
    format!("the backlog of `{}` keeps growing from {}, by {rate}", backlog.workload, Clock.format(backlog.since))
}

/// Two sentences on the first failure that has a cause, and that cause.
pub(super) fn headline(result: &Summary) -> Option<String> {
    let first = result.thresholds.iter().find(|judged| judged.cause.is_some());
    let what = first
        .map(failure)
        .or_else(|| result.backlog.as_ref().map(piling_up))
        .or_else(|| super::cost::spent_budget(result))?;
    Some(with_cause(&what, result, result.cause.as_ref()?))
}

/// A clause on a failure as a sentence, and a sentence on its cause.
pub(super) fn with_cause(failure: &str, result: &Summary, cause: &str) -> String {
    let failure = failure.strip_prefix("the ").map_or(failure.to_owned(), |rest| format!("The {rest}"));
    format!("{failure}. The cause is {}.", described(result, cause))
}

/// The note on thresholds that fail only because of random failures.
pub(super) fn chance_note(result: &Summary) -> Option<String> {
    let decided = result.thresholds.iter().filter(|judged| judged.decided_by_chance);
    let decided: Vec<String> = decided.map(|judged| judged.threshold.clone()).collect();
    (!decided.is_empty()).then(|| {
        format!(
            "Without random failures, {} would pass. They happen at any load, and only a retry recovers from them. \
             Their rate may be a guess; `--set service.failure_rate=0%` shows the result without them.",
            parts::listed(&decided)
        )
    })
}
