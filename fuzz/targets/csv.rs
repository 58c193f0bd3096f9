//! CSV files, each tried as a curve of users and as a log of calls on both platforms.
#![no_main]

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{FOLDER, document, run};
use quotasim_scenario::table::{LogFile, read_curve};

const CURVE: &str = "
duration: 10m
users: {shape: input.csv, concurrent: 20}
calls: {get: {charges: [api.requests]}}
limits: {api: {requests: {algorithm: sliding_log, base: 10, period: 1m}}}
workloads: {load: {per: user, when: join, call: get}}
";
const LOGS: [&str; 2] = [
    "{platform: roblox, duration: 10m, servers: {count: 2}, replay: input.csv}",
    "{platform: nest-sandbox, duration: 10m, replay: input.csv}",
];

fuzz_target!(|input: &[u8]| {
    let path = FOLDER.join("input.csv");
    std::fs::write(&path, input).expect("the scratch folder can be written");
    // A platform takes far longer to compile than a file to refuse.
    let curves = read_curve(&path).map(|_| &[CURVE][..]);
    let logs = LogFile::scan(&path).map(|_| &LOGS[..]);
    for scenarios in [curves, logs] {
        match scenarios {
            Ok(scenarios) => scenarios.iter().for_each(|text| run(&document(text).expect("it parses"), &[])),
            Err(problems) => assert!(!problems.to_string().is_empty(), "a refusal gives its reason"),
        }
    }
});
