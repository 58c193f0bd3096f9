//! Durations, sizes, rates, shares and counts: alone, and as the value of a setting.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{run_with, text, valid};
use quotasim_scenario::units::{format, parse};
use quotasim_scenario::{Document, Unit};

const UNITS: [Unit; 6] = [Unit::Seconds, Unit::Bytes, Unit::Count, Unit::PerSecond, Unit::Share, Unit::Number];
const SCENARIO: &str = include_str!("../seeds/scenario/own-api.yaml");
const PATHS: [&str; 24] = [
    "duration",
    "warmup",
    "users.concurrent",
    "users.session",
    "servers.capacity",
    "servers.fill_time",
    "service.latency",
    "service.failure_rate",
    "queues.main",
    "limits.host.budget.base",
    "limits.host.budget.per_user",
    "limits.host.budget.period",
    "limits.host.budget.cap",
    "limits.account.bytes.base",
    "limits.account.bytes.period",
    "limits.account.bytes.round",
    "workloads.save.every",
    "workloads.save.size",
    "workloads.save.retry.wait",
    "workloads.save.retry.factor",
    "workloads.poll.rate",
    "workloads.poll.count",
    "workloads.job.pace.rate",
    "events.incident.outage",
];

static DOCUMENT: LazyLock<Document> = LazyLock::new(|| valid(SCENARIO));

fuzz_target!(|input: &[u8]| {
    let Some((&choice, Some(text))) = input.split_first().map(|(choice, rest)| (choice, text(rest))) else { return };
    for unit in UNITS {
        if let Ok(number) = parse(text, unit) {
            assert!(number.is_finite() && number >= 0.0, "{text:?} is the {unit:?} {number}");
            let written = format(number, unit);
            let again =
                parse(&written, unit).unwrap_or_else(|_| panic!("{text:?} is written as the {unit:?} {written:?}"));
            assert!(
                (again - number).abs() <= number * 1e-9,
                "{text:?} is the {unit:?} {number}, but {written:?} is {again}"
            );
        }
    }
    run_with(&DOCUMENT, PATHS[usize::from(choice) % PATHS.len()], text);
});
