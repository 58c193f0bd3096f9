//! How long a run must warm up before it is steady, and how long it must then be measured. No reported figure comes
//! from these estimates.

use quotasim_engine::model::{Hosting, Owners, People, Trigger, Workload};
use quotasim_engine::{Model, Span, Varying};

use super::small_model::{follow_ups, scaled};
use crate::queries::{pacers, timer_interval};

/// No run covers more.
pub(super) const LONGEST: Span = Span::from_secs(800 * 86_400);

/// Loops, and timers behind a cache or a merge, start in step. A part of one cycle must not show in their mean.
const CYCLES: f64 = 150.0;

/// A length that few draws exceed.
fn long(length: Varying<Span>) -> Span {
    length.quantile(0.99)
}

/// The mean length of the longest kind of visit; `None` if nobody leaves.
pub(super) fn visit(people: &People) -> Option<Span> {
    longest_visit(people, |length| length.mean())
}

fn longest_visit(people: &People, measure: fn(Varying<Span>) -> Span) -> Option<Span> {
    let session = people.users.as_ref().and_then(|users| users.session).map(measure);
    let ends = people.places.iter().map(|place| [place.stay.map(measure), place.lifetime.map(measure), session]);
    ends.filter_map(|ends| ends.into_iter().flatten().min()).max().or(session)
}

/// Whether the users of a place, or of a server, change at a constant load. In a single place without stays or rounds,
/// a user who leaves is replaced at once.
pub(super) fn servers_change(people: &People) -> bool {
    let has_sessions = people.users.as_ref().is_some_and(|users| users.session.is_some());
    people.places.iter().any(|place| {
        let fills_slowly = matches!(place.hosting, Hosting::OnDemand { fill_time, .. } if fill_time > Span::ZERO);
        place.stay.is_some() || place.lifetime.is_some() || (has_sessions && (fills_slowly || people.places.len() > 1))
    })
}

/// The warm-up and the measured time, for the population alone.
pub(super) fn of_people(people: &People) -> (Span, Span) {
    let round = people.places.iter().filter_map(|place| Some(place.lifetime?.mean())).max().unwrap_or_default();
    let visit = visit(people).unwrap_or_default();
    // The state at 0s is only close to the steady one in how full the servers are.
    let settle = if servers_change(people) { scaled(round.max(visit), 2.0) } else { Span::ZERO };
    (settle, scaled(round.max(visit), 2.0))
}

pub(super) fn has_turnover(people: &People, workload: &Workload) -> bool {
    match workload.owners {
        Owners::Users => visit(people).is_some(),
        Owners::Servers => people.places.iter().any(|place| place.lifetime.is_some()),
        _ => false,
    }
}

/// About the longest that one action takes when no limit holds it up.
fn action(model: &Model, workload: &Workload) -> Span {
    let steps = workload.steps.iter();
    let waits = steps.flat_map(|step| model.service.legs(step).iter().map(|leg| leg.latency).chain(step.wait));
    waits.chain(workload.delay).map(long).fold(Span::FRAME, |sum, wait| sum + wait)
}

/// About the longest from a firing to the last request of its own actions.
pub(super) fn firing(model: &Model, workload: &Workload) -> Span {
    let gaps = workload.gap.map_or(Span::ZERO, |gap| scaled(gap.mean(), 1.5 * f64::from(workload.count)));
    let merged = workload.merge.iter().flat_map(|merge| &merge.gaps).fold(Span::ZERO, |sum, gap| sum + *gap);
    scaled(action(model, workload), workload.laps.unwrap_or(1) as f64) + gaps + merged
}

/// The time after which the start of the run no longer shows.
pub(super) fn settle(model: &Model) -> Span {
    let of_workload = |workload: &Workload| {
        let own = firing(model, workload);
        let start = match workload.trigger {
            Trigger::Every { first: Some(first), .. } => long(first),
            Trigger::Loop(Some(times)) => scaled(own, times as f64).min(visit(&model.people).map_or(own, thrice)),
            _ if workload.laps.is_none() => visit(&model.people).map_or(own, thrice),
            _ => Span::ZERO,
        };
        let watch = workload.stream.as_ref().map_or(Span::ZERO, |stream| stream.watch.map_or(stream.lives, long));
        // A pacer lets its saved burst through at first.
        own + start + watch + pacers(model, workload).map(|pacer| thrice(pacer.period)).max().unwrap_or_default()
    };
    let each: Vec<Span> = model.workloads.iter().map(of_workload).collect();
    // Workloads may follow each other, but a long chain is rare.
    let chain = each.iter().fold(Span::ZERO, |sum, span| sum + *span);
    let chain = chain.min(thrice(each.iter().copied().max().unwrap_or_default()));
    let people = if involves_people(model) { of_people(&model.people).0 } else { Span::ZERO };
    // Users present at 0s have no cycle of follow-ups and no backlog at a pacer, so the warm-up lasts until they have
    // left.
    let builds_up = |workload: &Workload| {
        let is_paced = workload.steps.iter().any(|step| step.pace.is_some());
        (is_paced || follow_ups(workload).next().is_some()) && has_turnover(&model.people, workload)
    };
    let replaced = longest_visit(&model.people, long).filter(|_| model.workloads.iter().any(builds_up));
    let replaced = scaled(replaced.unwrap_or_default(), 1.5);
    (chain + thrice(cache_lifetime(model)) + replaced).max(people).min(LONGEST)
}

fn cache_lifetime(model: &Model) -> Span {
    model.service.calls.iter().map(|call| call.cache_lifetime).max().unwrap_or_default()
}

fn thrice(span: Span) -> Span {
    scaled(span, 3.0)
}

fn involves_people(model: &Model) -> bool {
    model.workloads.iter().any(|workload| matches!(workload.owners, Owners::Users | Owners::Servers))
}

/// The shortest time in which every workload does its work.
pub(super) fn window(model: &Model) -> Span {
    let of_workload = |workload: &Workload| match workload.trigger {
        Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => interval,
        Trigger::Rate { per_second } if per_second > 0.0 => scaled(Span::from_secs(1), 1.0 / per_second),
        Trigger::Arrival | Trigger::Departure => visit(&model.people).unwrap_or_default(),
        Trigger::Called if follow_ups(workload).next().is_none() => Span::ZERO,
        Trigger::Loop(Some(_)) => visit(&model.people).unwrap_or_default(),
        _ => {
            let extensions = workload.stream.iter().filter_map(|stream| Some(stream.extend.as_ref()?.every.mean()));
            scaled(extensions.fold(action(model, workload), Span::max), CYCLES)
        }
    };
    let cycle = |workload: &Workload| {
        let interval = timer_interval(workload)?;
        let is_cached = workload.steps.iter().any(|step| model.service.reads_cache(step));
        let gaps = workload.merge.iter().flat_map(|merge| merge.gaps.iter().copied());
        let held = gaps.chain(is_cached.then_some(cache_lifetime(model))).max()?;
        (interval < held + action(model, workload)).then(|| scaled(held + interval, CYCLES))
    };
    let rounds =
        model.people.places.iter().filter_map(|place| Some(place.lifetime?.mean())).filter(|_| involves_people(model));
    let cycles = model.workloads.iter().filter_map(cycle);
    model.workloads.iter().map(of_workload).chain(cycles).chain(rounds).fold(Span::FRAME, Span::max).min(LONGEST)
}

/// A time near `wanted` that is a multiple of as many timers' intervals as it can be, the longest first.
pub(super) fn in_whole_intervals(model: &Model, wanted: Span) -> Span {
    let mut intervals: Vec<Span> = model.workloads.iter().filter_map(timer_interval).collect();
    intervals.sort_unstable_by(|a, b| b.cmp(a));
    let mut unit = 1_u64;
    for interval in intervals {
        let multiple = (1..=64).map(|times| interval.0.saturating_mul(times)).find(|time| time % unit == 0);
        let multiple = if unit.is_multiple_of(interval.0) { Some(unit) } else { multiple };
        let multiple = multiple
            .or_else(|| (1..=64).map(|times| unit.saturating_mul(times)).find(|time| time.is_multiple_of(interval.0)));
        unit = multiple.filter(|&time| time <= wanted.0).unwrap_or(unit);
    }
    Span((wanted.0 / unit * unit).max(1))
}
