//! `compare`, with and without a baseline.

use serde_json::Value;

use crate::support::{RANDOM, Scratch, TWO_BURSTS};

fn second(comparison: &Value, metric: &str) -> Value {
    comparison["rows"].as_array().unwrap().iter().find(|row| row["metric"] == metric).unwrap()["cells"][1].clone()
}

/// `baseline.json` is the saved result of `scenario.yaml`.
fn with_baseline(scenario: &str) -> Scratch {
    let scratch = Scratch::with(scenario);
    scratch.write("baseline.json", scratch.run("run scenario.yaml --json --no-report").stdout);
    scratch
}

#[test]
fn sides_share_their_luck() {
    let scratch = Scratch::with(RANDOM);
    scratch.write("roomy.yaml", format!("{}seed: 9\n", RANDOM.replace("110", "120")));
    let comparison = scratch.run("compare scenario.yaml roomy.yaml --json --no-report").exits(0).says("seed: 1").json();
    // The same arrivals meet another limit.
    assert_eq!(second(&comparison, "requests")["interval"], serde_json::json!({"low": 0.0, "high": 0.0}));
    assert!(second(&comparison, "drop_rate")["interval"]["high"].as_f64().unwrap() < 0.0);
    assert_eq!(comparison["sides"][1]["result"]["replications"], 5);
    assert!(comparison["passed"].is_null());
}

#[test]
fn a_saved_result_equals_its_scenario() {
    let scratch = with_baseline(&format!("{RANDOM}replications: 3\nseed: 4\n"));
    let comparison = scratch.run("compare --baseline baseline.json scenario.yaml --tolerance 0% --json --no-report");
    let comparison = comparison.exits(0).json();
    assert_eq!(comparison["sides"][0]["result"], comparison["sides"][1]["result"]);
    assert_eq!(comparison["sides"][0]["label"], "baseline.json");
}

#[test]
fn a_regression_beyond_the_tolerance_exits_99() {
    let scratch = with_baseline(TWO_BURSTS);
    // One more request a burst takes the drop rate from 5/20 to 7/22, which is 27% more.
    let guard = |count: u32, tolerance: &str| {
        let set = format!("--set workloads.burst.count={count}");
        scratch.run(&format!("compare --baseline baseline.json scenario.yaml {set} {tolerance} --no-report"))
    };
    guard(11, "").exits(99).prints("drop_rate");
    guard(11, "--tolerance 26%").exits(99);
    guard(11, "--tolerance 28%").exits(0);
    guard(9, "--tolerance 0%").exits(0);
    guard(11, "--tolerance 5").exits(2).says("5%");
}

#[test]
fn a_baseline_guards_the_thresholds_figures_in_their_direction() {
    let scratch = with_baseline(&format!("{TWO_BURSTS}thresholds: [completed >= 1]\n"));
    let ran =
        scratch.run("compare --baseline baseline.json scenario.yaml --set workloads.burst.count=2 --json --no-report");
    assert_eq!(second(&ran.exits(99).json(), "completed")["regressed"], true);
}

#[test]
fn random_failures_alone_are_no_regression() {
    let scratch =
        with_baseline(&RANDOM.replace("110", "1000").replace("latency: {exponential: 100ms}", "failure_rate: 1%"));
    let guard =
        |flags: &str| scratch.run(&format!("compare --baseline baseline.json scenario.yaml --no-report {flags}"));
    for seed in 2..10 {
        guard(&format!("--seed {seed}")).exits(0);
    }
    guard("--set service.failure_rate=5%").exits(99);
}

#[test]
fn a_scenario_that_counts_nothing_does_not_pass() {
    let scratch = with_baseline(RANDOM);
    scratch
        .run("compare --baseline baseline.json scenario.yaml --set workloads.poll.rate=0.000001/h --no-report")
        .exits(99);
}

#[test]
fn a_result_that_a_windows_shell_saved_opens() {
    let scratch = with_baseline(TWO_BURSTS);
    let text = format!("\u{feff}{}", scratch.read("baseline.json").replace('\n', "\r\n"));
    scratch.write("wide.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.run("compare --baseline wide.json baseline.json --tolerance 0% --no-report").exits(0);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let scratch = with_baseline(TWO_BURSTS);
    scratch.run("compare scenario.yaml").exits(2).says("nothing to compare with");
    scratch.run("compare baseline.json baseline.json --seed 2").exits(2).says("cannot change saved results");
    scratch.write("later.json", scratch.read("baseline.json").replace("\"format\": 1", "\"format\": 99"));
    scratch.run("compare later.json scenario.yaml").exits(2).says("format 99");
    scratch.run("run scenario.yaml --out kept").exits(0);
    scratch.run("compare kept scenario.yaml --out kept").exits(2).says("would replace");
}
