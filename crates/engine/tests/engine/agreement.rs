//! The engine and the reference give the same outcome for every request, and the same counts.

use std::collections::BTreeMap;
use std::fmt::Debug;

use quotasim_engine::model::WhenFull;
use quotasim_engine::outcome::Tally;
use quotasim_engine::{Model, Verdict};

use crate::random::{self, Dice, seeds};
use crate::record::Record;
use crate::reference;
use crate::shrink::check;

/// Seeds that showed a difference too rare for the usual number of cases.
const ONCE_DIFFERED: [u64; 2] = [40_811, 134_583];

fn first_difference<T: PartialEq + Debug>(what: &str, engine: &[T], reference: &[T]) -> Option<String> {
    let at = (0..engine.len().max(reference.len())).find(|at| engine.get(*at) != reference.get(*at))?;
    Some(format!("{what} {at}:\n   engine {:?}\nreference {:?}", engine.get(at), reference.get(at)))
}

fn difference(engine: &Record, reference: &Record) -> Option<String> {
    let counts = |record: &Record| -> Vec<Tally> {
        record.tallies.iter().map(|tally| Tally { durations: Default::default(), ..tally.clone() }).collect()
    };
    let durations = |record: &Record| -> Vec<_> {
        let each = record.tallies.iter().map(|tally| &tally.durations);
        each.map(|all| (all.count(), [0.0, 0.25, 0.5, 0.75, 0.95].map(|share| all.quantile(share)), all.max()))
            .collect()
    };
    first_difference("request", &engine.lines, &reference.lines)
        .or_else(|| first_difference("tally", &counts(engine), &counts(reference)))
        .or_else(|| first_difference("durations", &durations(engine), &durations(reference)))
        .or_else(|| first_difference("limit", &engine.limits, &reference.limits))
        .or_else(|| first_difference("people", &[engine.people], &[reference.people]))
}

/// The run that both agree on; `None` if it is too large for the reference.
fn compare<const MOST: u64>(model: &Model, seed: u64) -> Option<Record> {
    let engine = Record::of_engine(model, seed, MOST)?;
    if let Some(difference) = difference(&engine, &reference::simulate(model, seed)) {
        panic!("{difference}");
    }
    Some(engine)
}

/// What happened in a run, of the things that the comparison should reach.
fn reached(model: &Model, record: &Record) -> Vec<(String, bool)> {
    let counted = |count: fn(&Tally) -> u64| record.tallies.iter().any(|tally| count(tally) > 0);
    let mut reached = vec![
        ("cached".to_owned(), counted(|tally| tally.cached)),
        ("failed".into(), counted(|tally| tally.failed)),
        ("abandoned".into(), counted(|tally| tally.abandoned)),
        ("pending".into(), counted(|tally| tally.pending)),
        ("lost".into(), counted(|tally| tally.lost)),
        ("skipped".into(), counted(|tally| tally.skipped)),
        ("conflicts".into(), counted(|tally| tally.conflicts)),
        ("risky retries".into(), counted(|tally| tally.risky_retries)),
        ("warm-up".into(), record.lines.iter().any(|line| !line.counted)),
        ("retry that worked".into(), record.lines.iter().any(|line| line.attempt > 1 && line.verdict == Verdict::Ok)),
    ];
    for (index, (limit, counts)) in model.service.limits.iter().zip(&record.limits).enumerate() {
        let mut waited = record.lines.iter().filter(|line| line.waited_for.is_some_and(|id| id.index() == index));
        let was_served = waited.any(|line| line.verdict == Verdict::Ok);
        let algorithm = limit.algorithm;
        match limit.when_full {
            WhenFull::Refuse => reached.push((format!("{algorithm:?} refused"), counts.dropped > 0)),
            WhenFull::SendBack => reached.push(("sent back and served".into(), was_served)),
            WhenFull::Pace => reached.push(("paced".into(), was_served)),
            WhenFull::Wait(_) => reached.extend([
                (format!("{algorithm:?} queued and served"), was_served),
                (format!("{algorithm:?} overflowed"), counts.dropped > 0),
            ]),
        }
    }
    reached
}

#[test]
fn random_models_give_the_same_requests_and_counts() {
    let seeds = seeds(1000);
    let (mut compared, mut requests, mut reach) = (0, 0, BTreeMap::<String, u64>::new());
    for seed in seeds.clone().chain(ONCE_DIFFERED) {
        let model = random::plain(&mut Dice::new(seed));
        let Some(record) = check(&model, seed, compare::<2000>) else { continue };
        (compared, requests) = (compared + 1, requests + record.lines.len());
        for (what, happened) in reached(&model, &record) {
            *reach.entry(what).or_default() += u64::from(happened);
        }
    }
    println!("{compared} models and {requests} requests compared, reaching {reach:#?}");
    assert!(compared * 10 > seeds.count() as u64 * 8, "only {compared} models were small enough");
    assert!(reach.values().all(|models| models * 100 >= compared), "under 1% of models reach some of {reach:#?}");
}

#[test]
fn runs_long_enough_to_sweep_keys_and_counters_agree_too() {
    let seeds = seeds(24);
    let records = seeds.clone().filter_map(|seed| check(&random::long(&mut Dice::new(seed)), seed, compare::<30_000>));
    let keys: Vec<_> = records.map(|record| record.lines.iter().map(|line| line.action).max().unwrap_or(0)).collect();
    println!("{} long models compared", keys.len());
    assert!(keys.iter().filter(|keys| **keys > 1500).count() * 2 >= seeds.count(), "too few keys: {keys:?}");
}
