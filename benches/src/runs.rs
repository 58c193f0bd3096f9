//! Whole runs of the engine.

use criterion::{BenchmarkId, Criterion};

use crate::support::{run, scenario, slow_group};

pub(crate) fn limiters(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "limiter");
    for algorithm in ["token_bucket", "sliding_log", "fixed_window", "anchored_window", "concurrency"] {
        for (counters, duration) in [(10, "10h"), (10_000, "2m")] {
            let period = if algorithm == "concurrency" { "" } else { ", period: 1m" };
            let limit = format!("limits.account.requests={{algorithm: {algorithm}, by: [client], base: 50{period}}}");
            let scenario =
                scenario("limiter", &[&limit, &format!("vars.size={counters}"), &format!("duration={duration}")]);
            group.bench_function(BenchmarkId::new(algorithm, counters), |bencher| bencher.iter(|| run(&scenario)));
        }
    }
}

pub(crate) fn platforms(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "run");
    let runs = [
        ("fleet", "users.concurrent", [1_000, 100_000]),
        ("fleet-roblox", "users.concurrent", [1_000, 100_000]),
        ("churn", "vars.size", [1_000, 10_000]),
        ("new-keys", "vars.size", [1_000, 10_000]),
        ("retry-storm", "vars.size", [100, 3_000]),
        ("full-queues", "vars.size", [1_000, 10_000]),
        ("restart", "vars.size", [10_000, 1_000_000]),
        ("homes", "vars.size", [10_000, 1_000_000]),
        ("pool", "vars.size", [10_000, 200_000]),
    ];
    for (name, path, sizes) in runs {
        for size in sizes {
            let scenario = scenario(name, &[&format!("{path}={size}")]);
            group.bench_function(BenchmarkId::new(name, size), |bencher| bencher.iter(|| run(&scenario)));
        }
    }
}

/// Whole games and integrations, as their files have them.
pub(crate) fn realistic(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "realistic");
    for name in ["studio", "launch", "locks", "demand-response", "keyed-queue"] {
        let scenario = scenario(name, &[]);
        group.bench_function(name, |bencher| bencher.iter(|| run(&scenario)));
    }
}

/// An hour of 100,000 users on each save library.
pub(crate) fn libraries(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "library");
    for library in ["ProfileStore", "ProfileService", "DataStore2", "Lapis", "DocumentService"] {
        let scenario = scenario("library", &[&format!("libraries.players.use={library}")]);
        group.bench_function(library, |bencher| bencher.iter(|| run(&scenario)));
    }
}
