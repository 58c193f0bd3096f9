//! `run --trace`.

use crate::support::{Scratch, TWO_BURSTS};

const TWO_SERVERS: &str = "\
platform: roblox
duration: 1m
servers: {count: 2}
workloads:
  read: {per: server, at: 0s, count: 3, call: GetAsync, key: 'item_{n}'}
  write: {per: server, at: 5s, call: SetAsync, key: config}
";

#[test]
fn a_trace_has_a_row_for_each_request_and_names_the_limit_that_refused() {
    let scratch = Scratch::with(TWO_BURSTS);
    scratch.run("run scenario.yaml --trace --out out").exits(0);
    let trace = scratch.read("out/trace.csv");
    assert_eq!(trace.lines().count(), 1 + 20);
    assert_eq!(trace.matches("dropped,OverQuota,account.hour").count(), 1);
}

#[test]
fn filters_keep_the_rows_that_match_all_of_them() {
    let scratch = Scratch::with(TWO_SERVERS);
    for (flags, rows) in
        [("--trace-server 2", 4), ("--trace-key config", 2), ("--trace-workload read --trace-server 1", 3)]
    {
        scratch.run(&format!("run scenario.yaml --out out {flags}")).exits(0);
        assert_eq!(scratch.read("out/trace.csv").lines().count(), 1 + rows, "{flags}");
    }
    scratch.run("run scenario.yaml --trace-key other").exits(0).says("no request matches");
}

#[test]
fn a_logged_key_beyond_ascii_marks_the_trace_for_spreadsheets() {
    for (key, marked) in [("saved", false), ("저장", true)] {
        let scratch = Scratch::with("platform: roblox\nduration: 1m\nservers: {count: 1}\nreplay: calls.csv\n");
        scratch.write("calls.csv", format!("time,server,call,key\n0,eu,GetAsync,first\n9,eu,GetAsync,{key}\n"));
        scratch.run("run scenario.yaml --trace --out out").exits(0);
        let trace = scratch.read("out/trace.csv");
        assert_eq!((trace.contains(key), trace.starts_with('\u{feff}')), (true, marked));
    }
}

#[test]
fn a_trace_that_cannot_be_made_is_refused() {
    let scratch = Scratch::with(TWO_SERVERS);
    scratch.run("run scenario.yaml --trace-workload raed").exits(2).says("did you mean `read`?");
    scratch.run("run scenario.yaml --trace --no-report").exits(2);
    scratch.run("run scenario.yaml --trace-key config --no-report").exits(2);
}
