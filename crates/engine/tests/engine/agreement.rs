//! The engine and the reference give the same outcome for every request, and the same counts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use quotasim_engine::outcome::Tally;
use quotasim_engine::{Cause, Model};

use crate::coverage::{Reached, Run};
use crate::random::{self, Dice, seeds};
use crate::record::{CellName, HarmCounts, Record};
use crate::reference;
use crate::shrink::check;

/// Seeds that showed a difference too rare for the usual number of cases.
const ONCE_DIFFERED: [u64; 2] = [40_811, 134_583];

fn first_difference<T: PartialEq + Debug>(what: &str, engine: &[T], reference: &[T]) -> Option<String> {
    let at = (0..engine.len().max(reference.len())).find(|at| engine.get(*at) != reference.get(*at))?;
    Some(format!("{what} {at}:\n   engine {:?}\nreference {:?}", engine.get(at), reference.get(at)))
}

/// What each cause did, with times rounded. In the `open` cells, all that depends on waits is put under one cause.
fn harms(record: &Record, open: &BTreeSet<CellName>) -> Vec<((CellName, Cause), HarmCounts)> {
    let mut harms = Record { harms: record.harms.clone(), ..Record::default() };
    for &(cell, cause) in record.harms.keys() {
        let harm = harms.harm(cell, cause);
        // The offset keeps times of a whole number of nanoseconds away from a tie.
        harm.waited_seconds =
            if open.contains(&cell) { 0.0 } else { (harm.waited_seconds * 1e3 + 0.123_456_5).floor() / 1e3 };
        if open.contains(&cell) {
            let moved = [&mut harm.lost.deadline, &mut harm.lost.shutdown, &mut harm.unfinished].map(std::mem::take);
            let all = harms.harm(cell, Cause::Latency);
            all.lost.deadline += moved[0];
            all.lost.shutdown += moved[1];
            all.unfinished += moved[2];
        }
    }
    harms.harms.into_iter().filter(|(_, harm)| *harm != HarmCounts::default()).collect()
}

fn difference(engine: &Record, reference: &Record) -> Option<String> {
    let counts = |record: &Record| -> Vec<_> {
        let each = record.tallies.iter();
        each.map(|(cell, tally)| {
            (
                *cell,
                Tally {
                    durations: Default::default(),
                    cut_off: Default::default(),
                    play_lost_seconds: 0.0,
                    ..tally.clone()
                },
            )
        })
        .collect()
    };
    let durations = |record: &Record| -> Vec<_> {
        let each = record.tallies.values().flat_map(|tally| [&tally.durations, &tally.cut_off]);
        each.map(|all| (all.count(), [0.0, 0.25, 0.5, 0.75, 0.95].map(|share| all.quantile(share)), all.max()))
            .collect()
    };
    let open = &reference.overlapping_waits;
    first_difference("request", &engine.lines, &reference.lines)
        .or_else(|| first_difference("tally", &counts(engine), &counts(reference)))
        .or_else(|| first_difference("durations", &durations(engine), &durations(reference)))
        .or_else(|| first_difference("cause", &harms(engine, open), &harms(reference, open)))
        .or_else(|| first_difference("limit", &engine.limits, &reference.limits))
        .or_else(|| first_difference("people", &[engine.people], &[reference.people]))
        .or_else(|| first_difference("log", &[engine.replay], &[reference.replay]))
}

/// The run that both agree on; `None` if it is too large for the reference.
fn compare<const MOST: u64>(model: &Model, seed: u64) -> Option<Record> {
    let engine = Record::of_engine(model, seed, MOST)?;
    if let Some(difference) = difference(&engine, &reference::simulate(model, seed)) {
        panic!("{difference}");
    }
    Some(engine)
}

/// Compares a model for each seed. At least 1% of them must reach each of the things that `reached` lists.
fn compare_many<const MOST: u64>(
    seeds: impl Iterator<Item = u64>,
    make: fn(&mut Dice) -> Model,
    reached: fn(Run<'_>) -> Reached,
) {
    let (mut made, mut compared, mut requests, mut reach) = (0, 0, 0, BTreeMap::<String, u64>::new());
    for seed in seeds {
        let model = make(&mut Dice::new(seed));
        made += 1;
        let Some(record) = check(&model, seed, compare::<MOST>) else { continue };
        (compared, requests) = (compared + 1, requests + record.lines.len());
        for (what, happened) in reached(Run { model: &model, record: &record }) {
            *reach.entry(what).or_default() += u64::from(happened);
        }
    }
    println!("{compared} models and {requests} requests compared, reaching {reach:#?}");
    assert!(compared * 10 > made * 8, "only {compared} models were small enough");
    assert!(reach.values().all(|models| models * 100 >= compared), "under 1% of models reach some of {reach:#?}");
}

#[test]
fn random_models_give_the_same_requests_and_counts() {
    compare_many::<2000>(seeds(1000).chain(ONCE_DIFFERED), random::plain, |run| run.outcomes());
}

#[test]
fn places_homes_and_logs_agree() {
    compare_many::<1200>(seeds(800), random::wide, |run| [run.homes(), run.places(), run.logs()].concat());
}

#[test]
fn locks_kicks_and_workloads_that_depend_on_others_agree() {
    compare_many::<1200>(seeds(800), random::linked, |run| run.ties());
}

#[test]
fn series_leases_handovers_and_races_agree() {
    compare_many::<1200>(seeds(800), random::saves, |run| run.saves());
}

#[test]
fn pools_bans_amounts_held_items_and_services_agree() {
    compare_many::<1200>(seeds(1000), random::back_end, |run| run.back_end());
}

#[test]
fn runs_long_enough_to_sweep_keys_and_counters_agree_too() {
    let seeds = seeds(24);
    let records = seeds.clone().filter_map(|seed| check(&random::long(&mut Dice::new(seed)), seed, compare::<30_000>));
    let keys: Vec<_> = records.map(|record| record.lines.iter().map(|line| line.action).max().unwrap_or(0)).collect();
    println!("{} long models compared", keys.len());
    assert!(keys.iter().filter(|keys| **keys > 1500).count() * 2 >= seeds.count(), "too few keys: {keys:?}");
}
