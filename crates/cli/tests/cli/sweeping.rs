//! `sweep`: its points, what it refuses, and resuming.

use serde_json::json;

use crate::support::{RANDOM, Scratch, TWO_BURSTS, assert_same_files, result_of};

#[test]
fn the_last_path_varies_fastest_and_failing_points_exit_0() {
    let sweep = "thresholds: [dropped == 0]
sweep:
  workloads.burst.count: [5, 10]
  limits.host.minute.period: [1m, 2m]
";
    let result =
        Scratch::with(&format!("{TWO_BURSTS}{sweep}")).run("sweep scenario.yaml --json --no-report").exits(0).json();
    let field = |name: &str| json!(result["points"].as_array().unwrap().iter().map(|p| &p[name]).collect::<Vec<_>>());
    assert_eq!(field("dropped"), json!([0, 2, 5, 12]));
    assert_eq!(field("passed"), json!([true, false, false, false]));
    assert_eq!(result["points"][1]["set"], json!({"workloads.burst.count": 5, "limits.host.minute.period": 120}));
}

#[test]
fn a_point_is_the_run_with_its_values() {
    let scenario = format!("{RANDOM}replications: 2\nsweep: {{clients.app.count: [1, 3]}}\n");
    let mut point = result_of("sweep", &scenario)["points"][1].take();
    point.as_object_mut().unwrap().retain(|field, _| field != "set" && field != "index");
    assert_eq!(point, result_of("run --set clients.app.count=3", &scenario));
}

#[test]
fn run_says_that_it_leaves_the_sweep_aside() {
    let scratch = Scratch::with(&format!("{TWO_BURSTS}sweep: {{workloads.burst.count: [1, 2]}}\n"));
    assert_eq!(
        scratch.run("run scenario.yaml --json --no-report").says("ignores the scenario's sweep").json()["requests"],
        20
    );
    scratch.run("sweep scenario.yaml --no-report --set workloads.burst.count=4").exits(0).says("has no effect");
}

#[test]
fn a_bad_point_is_found_before_anything_is_written() {
    let scratch = Scratch::with(&format!("{TWO_BURSTS}sweep: {{limits.host.minute.period: [1m, 0s]}}\n"));
    scratch.run("sweep scenario.yaml").exits(2).says("scenario.yaml:9");
    assert!(!scratch.path("reports").exists());
}

#[test]
fn a_threshold_must_name_something_at_every_point() {
    let sweep = "thresholds: [errors.Busy == 0]
sweep: {workloads.burst.count: [1, 2, 3], limits.host.minute.error: [Busy, Other, Busy]}
";
    Scratch::with(&format!("{TWO_BURSTS}{sweep}")).run("sweep scenario.yaml").exits(2).says("no `Busy`");
}

#[test]
fn a_sweep_that_changes_nothing_is_refused() {
    let refuses = |sweep: &str| Scratch::with(&format!("{TWO_BURSTS}{sweep}")).run("sweep scenario.yaml").exits(2);
    refuses("").says("has no `sweep`");
    refuses("sweep: {name: [a, b], workloads.burst.count: [1, 2]}\n").says("sweeping `name` changes nothing");
    refuses("sweep: {limits.host.minute.period: [1m, 60s]}\n").says("changes nothing");
    let unpaid =
        "platform: roblox\nduration: 1m\nservers: {count: 1}\nworkloads: {a: {per: server, at: 0s, call: GetAsync}}\n";
    let scenario = format!("{unpaid}sweep: {{limits.server.OrderedWrite.base: [10, 20]}}\n");
    Scratch::with(&scenario).run("sweep scenario.yaml --no-report").exits(2).says("changes nothing");
}

#[test]
fn a_sweep_that_could_never_finish_is_refused() {
    let sweep = "replications: 10000\nsweep: {workloads.burst.count: {from: 1000000, to: 1099999, step: 1}}\n";
    Scratch::with(&format!("{TWO_BURSTS}{sweep}")).run("sweep scenario.yaml").exits(2).says("more than 1e13 requests");
}

/// A sweep of three points over a curve, as a kill leaves it while the last point is being recorded.
fn interrupted() -> Scratch {
    let scratch = Scratch::with(
        "duration: 5m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 100, period: 1m}}}
users: {shape: curve.csv}
workloads: {poll: {per: user, every: 10s, call: get}}
sweep: {workloads.poll.every: [5s, 10s, 20s]}
",
    );
    scratch.write("curve.csv", "time,users\n0,10\n300,30\n");
    scratch.run("sweep scenario.yaml --shard 1/1 --out whole").exits(0);
    let shard: serde_json::Value = serde_json::from_str(&scratch.read("whole/shard.json")).unwrap();
    let lines: String = shard["sweep"]["points"].as_array().unwrap().iter().map(|point| format!("\n{point}")).collect();
    std::fs::create_dir(scratch.path("out")).unwrap();
    let journal = format!("out/.quotasim-progress-1-of-1-{}.jsonl", shard["fingerprint"].as_str().unwrap());
    scratch.write(&journal, &lines[..lines.len() - 100]);
    scratch
}

#[test]
fn an_interrupted_sweep_resumes_to_the_same_files() {
    let scratch = interrupted();
    scratch.run("sweep scenario.yaml --out out").exits(0).says("finished 2 of its points");
    scratch.run("sweep scenario.yaml --out fresh").exits(0);
    assert_same_files(&scratch, "out", "fresh");
}

#[test]
fn a_sweep_never_resumes_from_other_input() {
    let starts_afresh = |change: fn(&Scratch), flags: &str| {
        let scratch = interrupted();
        change(&scratch);
        let ran = scratch.run(&format!("sweep scenario.yaml --json --out out {flags}")).exits(0);
        assert!(!ran.stderr.contains("resuming"));
        assert_eq!(ran.stdout, scratch.run(&format!("sweep scenario.yaml --json --no-report {flags}")).stdout);
        assert!(scratch.files("out").keys().all(|name| !name.ends_with(".jsonl")));
    };
    starts_afresh(|scratch| scratch.write("curve.csv", "time,users\n0,10\n300,90\n"), "");
    starts_afresh(|scratch| scratch.write("scenario.yaml", scratch.read("scenario.yaml").replace("100", "50")), "");
    starts_afresh(|_| (), "--seed 2");
}
