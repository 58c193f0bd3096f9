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
fn sides_use_the_same_seeds() {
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

/// Random traffic of 1,200 actions that take a second each, well within a limit that does not bind.
const CALM: &str = "\
duration: 10m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: token_bucket, by: [client], base: 1000, period: 1m, queue: main}}}
queues: {main: 1}
service: {latency: 1s}
clients: {app: {}}
workloads:
  poll: {per: app, rate: 2/s, call: get}
";

/// The regressed metrics of `changed`. Checks that the word, the exit status and `junit.xml` agree.
#[track_caller]
fn regressions(baseline: &Scratch, changed: &str, flags: &str) -> Vec<String> {
    baseline.write("changed.yaml", changed);
    let ran = baseline.run(&format!("compare --baseline baseline.json changed.yaml --out report {flags}"));
    let comparison: Value = serde_json::from_str(&baseline.read("report/compare.json")).unwrap();
    let passed = comparison["passed"] == true;
    ran.exits(if passed { 0 } else { 99 }).prints(if passed { "PASS" } else { "FAIL" });
    assert_eq!(baseline.read("report/junit.xml").contains("<failure"), !passed);
    let rows = comparison["rows"].as_array().unwrap().iter().filter(|row| row["cells"][1]["regressed"] == true);
    rows.map(|row| row["metric"].as_str().unwrap().to_owned()).collect()
}

fn with_guard(scenario: &str) -> String {
    scenario.replace("call: get}", "call: get, budget: {otherwise: skip}}")
}

#[test]
fn skipped_work_is_a_regression_although_nothing_is_dropped() {
    let tight = with_guard(&CALM.replace("1000", "60"));
    assert!(regressions(&with_baseline(CALM), &tight, "").contains(&"skip_rate".to_owned()));
}

#[test]
fn merged_work_is_no_regression() {
    let delayed = CALM.replace("call: get}", "call: get, delay: 2s}");
    let merging = delayed.replace("delay: 2s", "delay: 2s, merge: true");
    let scratch = with_baseline(&delayed);
    assert_eq!(regressions(&scratch, &merging, ""), [""; 0]);
    assert!(scratch.run("run changed.yaml --json --no-report").json()["merged"].as_f64() > Some(100.0));
}

#[test]
fn unfinished_work_is_a_regression_but_a_shorter_run_is_not() {
    let scratch = with_baseline(&format!("{CALM}replications: 3\n"));
    assert!(regressions(&scratch, &CALM.replace("latency: 1s", "latency: 1m"), "").contains(&"unfinished_rate".into()));
    let even = CALM.replace("rate: 2/s", "every: 100ms").replace("1000", "10000");
    assert_eq!(regressions(&with_baseline(&even), &even.replace("10m", "30s"), ""), [""; 0]);
}

#[test]
fn lost_headroom_is_a_regression_once_a_limit_is_over_a_quarter_used() {
    // 120 requests a minute.
    let even = |allowance: &str| CALM.replace("rate: 2/s", "every: 500ms").replace("1000", allowance);
    let scratch = with_baseline(&even("1000"));
    assert_eq!(regressions(&scratch, &even("500"), ""), [""; 0]);
    assert_eq!(regressions(&scratch, &even("400"), ""), ["limits.host.minute.peak_use"]);
    assert_eq!(regressions(&with_baseline(&even("400")), &even("380"), ""), [""; 0]);
}

#[test]
fn another_seed_alone_skips_leaves_and_uses_no_more() {
    let busy = with_guard(&CALM.replace("1000", "115"));
    for replications in [1, 5] {
        let scratch = with_baseline(&format!("{busy}replications: {replications}\n"));
        for seed in 2..12 {
            scratch.run(&format!("compare --baseline baseline.json scenario.yaml --seed {seed} --no-report")).exits(0);
        }
    }
}

#[test]
fn another_seed_is_judged_by_the_spread_of_several_replications() {
    let scratch = with_baseline(RANDOM);
    let guard =
        |flags: &str| scratch.run(&format!("compare --baseline baseline.json scenario.yaml --no-report {flags}"));
    // Two single runs of this scenario often differ by more than the tolerance.
    let alarms = |flags| (2..22).filter(|seed| guard(&format!("--seed {seed} {flags}")).status != Some(0)).count();
    assert!(alarms("--set replications=1") >= 3);
    assert!(alarms("") <= 1);
    guard("--seed 2 --set limits.host.minute.base=70").exits(99);
}

#[test]
fn a_peak_of_tokens_varies_as_its_requests_do() {
    let scratch = with_baseline(
        "duration: 3m
calls: {chat: {charges: [org.tokens]}}
limits: {org: {tokens: {algorithm: sliding_log, base: 2000000, period: 1m, unit: tokens}}}
clients: {app: {}}
workloads:
  ask: {per: app, rate: 100/min, call: chat, amounts: {tokens: 10000}}
",
    );
    let guard =
        |flags: &str| scratch.run(&format!("compare --baseline baseline.json scenario.yaml --no-report {flags}"));
    for seed in 2..22 {
        guard(&format!("--seed {seed} --set replications=1")).exits(0);
    }
    guard("--set workloads.ask.amounts.tokens=13000").exits(99);
}

#[test]
fn the_next_command_is_for_the_side_that_needs_a_look() {
    let scratch = with_baseline(&format!("{TWO_BURSTS}thresholds: [drop_rate < 40%]\n"));
    scratch.write("tight.yaml", "extends: scenario.yaml\nlimits: {host: {minute: {base: 2}}}");
    scratch.run("compare tight.yaml scenario.yaml --no-report").prints("quotasim advise tight.yaml\n");
    let guard = |more: &str| scratch.run(&format!("compare --baseline baseline.json --no-report {more}"));
    let set = "--set workloads.burst.count=11";
    guard(&format!("scenario.yaml {set}")).exits(99).prints(&format!("quotasim run scenario.yaml {set}\n"));
    assert!(!guard("scenario.yaml").exits(0).stdout.contains("What to do next"));
}

#[test]
fn the_scenarios_own_thresholds_must_hold_even_if_nothing_regressed() {
    let failing = format!("{TWO_BURSTS}thresholds: [drop_rate < 1%]\n");
    let scratch = with_baseline(&failing);
    assert_eq!(regressions(&scratch, &failing, ""), [""; 0]);
    let guard =
        |flags: &str| scratch.run(&format!("compare --baseline baseline.json scenario.yaml --no-report {flags}"));
    guard("").exits(99).prints("own thresholds fail");
    guard("--set workloads.burst.count=2").exits(0);
}

#[test]
fn the_headline_does_not_favour_a_side_that_drops_less_by_doing_less() {
    let dropping = CALM.replace("1000", "60").replace("call: get}", "call: get, retry: {attempts: 3}}");
    let skipping = with_guard(&CALM.replace("1000", "20"));
    for (thresholds, first) in
        [("", "`skips` leaves"), ("thresholds: [completed > 400]\n", "thresholds fail in `skips`")]
    {
        let scratch = Scratch::with(&format!("name: drops\n{dropping}{thresholds}"));
        scratch.write("skips.yaml", format!("name: skips\n{skipping}{thresholds}"));
        let printed = scratch.run("compare scenario.yaml skips.yaml --no-report").exits(0).stdout;
        assert!(printed.find(first).unwrap() < printed.find("Drop rate is lowest").unwrap(), "{printed}");
    }
}

#[test]
fn a_baseline_with_the_worst_of_the_pooled_minutes_still_equals_its_scenario() {
    let scenario = format!("{RANDOM}replications: 5\n");
    let scratch = with_baseline(&scenario);
    let mut stored: Value = serde_json::from_str(&scratch.read("baseline.json")).unwrap();
    let own = std::mem::replace(&mut stored["worst_minute"]["drop_rate"], 0.01.into());
    scratch.write("baseline.json", stored.to_string());
    let comparison = scratch.run("compare --baseline baseline.json scenario.yaml --json --no-report").exits(0).json();
    let cell = second(&comparison, "worst_minute.drop_rate");
    assert_eq!((&cell["value"], cell["difference"].as_f64()), (&own, Some(0.0)));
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
