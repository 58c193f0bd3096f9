//! CSV files, each tried as a curve of users and as a log of calls on both platforms.
#![no_main]

use libfuzzer_sys::fuzz_target;
use quotasim_fuzz::{document, run};
use quotasim_scenario::table::{LogFile, read_curve};
use quotasim_scenario::{File, MemoryFiles};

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
    let file = File { path: "input.csv".into(), files: MemoryFiles::single("input.csv", input) };
    // A platform takes far longer to compile than a file to refuse.
    let curves = read_curve(&file).map(|_| &[CURVE][..]);
    let logs = LogFile::scan(&file).map(|_| &LOGS[..]).map_err(Into::into);
    for scenarios in [curves, logs] {
        match scenarios {
            Ok(scenarios) => scenarios
                .iter()
                .for_each(|text| run(&document(text).expect("it parses").with_files(file.files.clone()), &[])),
            Err(errors) => assert!(!errors.to_string().is_empty(), "a refusal gives its reason"),
        }
    }
});
