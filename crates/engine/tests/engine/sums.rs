//! In any model the counts add up, and looking at a run does not change it.

use std::collections::BTreeMap;

use quotasim_engine::model::WorkloadId;
use quotasim_engine::outcome::{Bin, CallOutcome, LimitOutcome, Tally};
use quotasim_engine::{Harm, Model, Options, Outcome, RequestResult, simulate};

use crate::random::{self, Dice, seeds};
use crate::record::{Line, trace};
use crate::shrink::check;

type Count = fn(&Tally) -> u64;

const SHOULD_BE_REACHED: [(&str, Count); 9] = [
    ("dropped", |tally| tally.dropped),
    ("abandoned", |tally| tally.abandoned),
    ("merged", |tally| tally.merged),
    ("lock waits", |tally| tally.lock_waits),
    ("locks stolen", |tally| tally.locks_stolen),
    ("kicks", |tally| tally.kicks),
    ("streams", |tally| tally.streams),
    ("streams cut short", |tally| tally.streams_cut_short),
    ("play lost", |tally| tally.play_lost_seconds as u64),
];

fn total(outcome: &Outcome, count: impl Fn(&Tally) -> u64) -> u64 {
    outcome.cells.iter().map(|cell| count(&cell.tally)).sum()
}

fn total_of(outcome: &Outcome, workload: usize, count: Count) -> u64 {
    outcome.cells.iter().filter(|cell| cell.workload.index() == workload).map(|cell| count(&cell.tally)).sum()
}

fn check_tally(tally: &Tally, model: &Model) {
    assert_eq!(tally.requests, tally.ok + tally.dropped + tally.failed + tally.abandoned + tally.pending);
    assert_eq!(tally.actions, tally.completed + tally.lost + tally.skipped + tally.unfinished);
    assert_eq!(tally.errors.iter().sum::<u64>(), tally.dropped + tally.failed);
    assert_eq!(tally.minutes.iter().map(|minute| minute.requests).sum::<u64>(), tally.requests);
    assert_eq!(tally.minutes.iter().map(|minute| minute.dropped).sum::<u64>(), tally.dropped);
    assert!(tally.minutes.iter().all(|minute| minute.dropped <= minute.requests));
    assert!(tally.cached + tally.lock_waits <= tally.ok && tally.unknown_writes <= tally.failed);
    assert!(tally.merged <= tally.skipped && tally.kicks <= tally.lost);
    assert!(tally.streams_cut_short <= tally.streams && tally.streams <= tally.completed);
    let of_causes = |count: fn(&Harm) -> u64| tally.causes.iter().map(|(_, harm)| count(harm)).sum::<u64>();
    assert_eq!(of_causes(|harm| harm.lost.total()), tally.lost);
    assert_eq!(of_causes(|harm| harm.unfinished), tally.unfinished);
    assert_eq!(of_causes(|harm| harm.refused), tally.dropped + tally.failed + tally.lock_waits);
    assert!(of_causes(|harm| harm.skipped) <= tally.skipped);
    assert_eq!(tally.durations.count(), tally.completed + tally.unfinished);
    assert_eq!(tally.cut_off.count(), of_causes(|harm| harm.lost.deadline + harm.lost.shutdown));
    assert!(tally.durations.max().max(tally.cut_off.max()).unwrap_or_default() <= model.duration);
}

fn check_limits(outcome: &Outcome, model: &Model) {
    let of_calls = |count: fn(&CallOutcome) -> u64| outcome.calls.iter().map(count).sum::<u64>();
    assert_eq!(of_calls(|call| call.requests), total(outcome, |tally| tally.requests));
    assert_eq!(of_calls(CallOutcome::ok), total(outcome, |tally| tally.ok));
    assert_eq!(of_calls(|call| call.dropped), total(outcome, |tally| tally.dropped));
    for workload in 0..model.workloads.len() {
        let charged = outcome.limits.iter().zip(&model.service.limits).filter(|(_, limit)| limit.is_charged());
        let dropped = charged.filter_map(|(seen, _)| seen.dropped_by_workload.get(workload));
        assert_eq!(dropped.sum::<u64>(), total_of(outcome, workload, |tally| tally.dropped));
    }
    for limit in &outcome.limits {
        assert_eq!(limit.dropped, limit.dropped_by_workload.iter().sum::<u64>());
        assert_eq!(limit.dropped > 0, limit.first_drop.is_some());
        assert!(limit.dropped_on_new_servers <= limit.dropped && limit.dropped <= limit.offered);
        assert!(limit.filled_by.iter().flatten().all(|part| (0.0..=limit.offered as f64).contains(part)));
        assert!(limit.peak.is_none() || limit.peaks.contains(&limit.peak));
    }
}

fn check_series(outcome: &Outcome, model: &Model) {
    let bins = &outcome.series.as_ref().unwrap().bins;
    let over_time = |count: &dyn Fn(&Bin) -> u64| bins.iter().map(count).sum::<u64>();
    assert_eq!(over_time(&|bin| bin.requests), total(outcome, |tally| tally.requests));
    assert_eq!(over_time(&|bin| bin.dropped), total(outcome, |tally| tally.dropped));
    assert_eq!(over_time(&|bin| bin.actions), total(outcome, |tally| tally.actions));
    for error in 0..model.service.errors.len() {
        assert_eq!(over_time(&|bin| bin.errors[error]), total(outcome, |tally| tally.errors[error]));
    }
    for workload in 0..model.workloads.len() {
        assert_eq!(over_time(&|bin| bin.workloads[workload].lost), total_of(outcome, workload, |tally| tally.lost));
        assert_eq!(
            over_time(&|bin| bin.workloads[workload].requests),
            total_of(outcome, workload, |tally| tally.requests)
        );
        assert_eq!(
            over_time(&|bin| bin.workloads[workload].dropped),
            total_of(outcome, workload, |tally| tally.dropped)
        );
        assert_eq!(
            over_time(&|bin| bin.workloads[workload].completed),
            total_of(outcome, workload, |tally| tally.completed)
        );
    }
    for bin in bins {
        assert!(
            bin.dropped <= bin.requests
                && bin.workloads.iter().map(|of| of.lost).sum::<u64>() + bin.loads <= bin.actions
        );
        assert_eq!(bin.dropped_by_limit.iter().sum::<u64>(), bin.dropped);
        assert!(bin.deepest_queue.iter().zip(&model.service.queues).all(|(depth, queue)| *depth <= queue.length));
    }
    assert!(bins.iter().any(|bin| bin.users >= outcome.people.peak_users));
    assert!(outcome.people.users_seen >= outcome.people.peak_users.into());
}

fn check_trace(lines: &[Line], outcome: &Outcome, model: &Model) {
    for workload in 0..model.workloads.len() {
        let own = lines.iter().filter(|line| line.counted && line.workload == WorkloadId::from_index(workload));
        let dropped = own.clone().filter(|line| matches!(line.verdict, RequestResult::Dropped { .. }));
        assert_eq!(own.count() as u64, total_of(outcome, workload, |tally| tally.requests));
        assert_eq!(dropped.count() as u64, total_of(outcome, workload, |tally| tally.dropped));
    }
    for line in lines {
        assert!([Some(line.made), line.sent, line.answered].into_iter().flatten().is_sorted(), "{line:?}");
    }
    let mut names: Vec<_> = lines.iter().map(|at| (at.workload, at.action, at.step, at.part, at.attempt)).collect();
    names.sort();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "a request was traced twice");
}

/// `None` if the run is too large.
fn checked_run(model: &Model, seed: u64) -> Option<Outcome> {
    let (options, mut lines) = (Options { seed, ..Options::default() }, Vec::new());
    let watched = trace(model, Options { series: true, ..options }, 20_000, |request| lines.push(request.into()))?;
    watched.cells.iter().for_each(|cell| check_tally(&cell.tally, model));
    check_limits(&watched, model);
    check_series(&watched, model);
    check_trace(&lines, &watched, model);

    let unwatched = simulate(model, options, &mut ()).unwrap();
    let limits = watched.limits.iter().zip(&unwatched.limits);
    let limits = limits.map(|(limit, plain)| LimitOutcome {
        peaks: Vec::new(),
        waiting: Vec::new(),
        stretch: plain.stretch,
        ..limit.clone()
    });
    let watched = Outcome { series: None, limits: limits.collect(), ..watched };
    assert!(rounded(watched) == rounded(unwatched.clone()), "watching changed the run");
    Some(unwatched)
}

#[test]
fn counts_add_up_and_do_not_depend_on_being_watched() {
    let seeds = seeds(1500);
    let mut reach = BTreeMap::new();
    for seed in seeds.clone() {
        let model = random::rich(&mut Dice::new(seed));
        let Some(outcome) = check(&model, seed, checked_run) else { continue };
        let reached = SHOULD_BE_REACHED.map(|(what, count)| (what, total(&outcome, count) > 0));
        for (what, happened) in reached.into_iter().chain([("replayed", outcome.replay.is_some()), ("run", true)]) {
            *reach.entry(what).or_insert(0) += usize::from(happened);
        }
    }
    println!("models that reached {reach:#?}");
    assert!(reach["run"] * 10 > seeds.count() * 8, "only {} models were small enough", reach["run"]);
    assert!(reach.values().all(|models| models * 100 >= reach["run"]), "under 1% of models reach some of {reach:#?}");
}

/// What is under way at the end is added up in the order of its slots, which moves the last digits of a sum.
fn rounded(mut outcome: Outcome) -> Outcome {
    let round = |seconds: &mut f64| *seconds = f64::from(*seconds as f32);
    for tally in outcome.cells.iter_mut().map(|cell| &mut cell.tally) {
        round(&mut tally.play_lost_seconds);
        tally.causes.sort_by_key(|(cause, _)| *cause);
        for (_, harm) in &mut tally.causes {
            [&mut harm.waited_seconds, &mut harm.play_lost_seconds].into_iter().for_each(round);
        }
    }
    outcome
}

#[test]
fn running_on_past_the_end_changes_none_of_the_runs_own_counts() {
    let same_counts = |model: &Model, seed| {
        let options = Options { seed, ..Options::default() };
        let plain = trace(model, options, 2_000, |_| {})?;
        let longer = simulate(model, Options { run_on: true, ..options }, &mut ()).unwrap();
        let has_run_on = longer.later.as_ref().is_some_and(|later| !later.stretches.is_empty());
        assert!(rounded(Outcome { later: None, ..longer }) == rounded(plain), "running on changed the run");
        has_run_on.then_some(())
    };
    let seeds = seeds(80);
    let longer = seeds.clone().filter_map(|seed| check(&random::rich(&mut Dice::new(seed)), seed, same_counts));
    assert!(longer.count() * 10 > seeds.count(), "too few models ran on");
}

#[test]
fn counts_add_up_at_the_least_and_the_greatest_values() {
    let seeds = seeds(1000);
    let runs = seeds.clone().filter_map(|seed| check(&random::extreme(&mut Dice::new(seed)), seed, checked_run));
    assert!(runs.count() * 10 > seeds.count() * 8, "too few models were small enough");
}
