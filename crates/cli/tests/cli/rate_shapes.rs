//! A rate that follows a shape, in `run`, `check` and the verdict.

use crate::support::{Scratch, result_of};

/// 10 clients, whose rate rises to 600 a minute in all and falls again within an hour.
const PEAK: &str = "
duration: 1h
calls: {get: {charges: [api.minute, api.day]}}
limits:
  api:
    minute: {algorithm: sliding_log, base: 1000, period: 1m}
    day: {algorithm: sliding_log, base: 100000, period: 1d}
clients: {app: {count: 10}}
workloads:
  browse: {per: app, rate: 1/s, shape: {0s: 0%, 30m: 100%, 1h: 0%}, call: get}
thresholds: [dropped == 0]
";

fn assert_near(found: &serde_json::Value, expected: f64, share: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < share, "{found} is not {expected}");
}

#[test]
fn the_requests_are_the_area_under_the_shape() {
    assert_near(&result_of("run", PEAK)["requests"], 18_000.0, 0.03);
    assert_near(&result_of("run --set duration=15m --set thresholds=[]", PEAK)["requests"], 2_250.0, 0.07);

    let timer = PEAK.replace("rate: 1/s", "every: 1s");
    Scratch::with(&timer).run("run scenario.yaml").exits(2).says("`rate`");
}

#[test]
fn a_file_s_peak_is_the_whole_rate() {
    let scratch = Scratch::with(&PEAK.replace("{0s: 0%, 30m: 100%, 1h: 0%}", "hits.csv"));
    scratch.write("hits.csv", "time,requests\n2026-11-13 20:00,0\n2026-11-13 20:30,740\n2026-11-13 21:00,0\n");
    let requests =
        |flags: &str| scratch.run(&format!("run scenario.yaml --json --no-report {flags}")).json()["requests"].clone();
    assert_eq!(requests(""), result_of("run", PEAK)["requests"]);
    scratch.write("scenario.yaml", PEAK.replace("{0s: 0%, 30m: 100%, 1h: 0%}", "{file: hits.csv, start: '20:30'}"));
    assert_near(&requests(""), 9_000.0, 0.04);
}

#[test]
fn check_takes_each_limits_fullest_period() {
    let demand = |scenario: &str, limit: &str| {
        let result = result_of("check", scenario);
        result["limits"].as_array().unwrap().iter().find(|of| of["limit"] == limit).unwrap()["demand"].clone()
    };
    assert_near(&demand(PEAK, "api.minute"), 595.0, 0.01);
    assert_near(&demand(PEAK, "api.day"), 18_000.0, 0.01);
    // A second rate falls as the first rises, so together they are level.
    let other = "  other: {per: app, rate: 1/s, shape: {0s: 100%, 30m: 0%, 1h: 100%}, call: get}\nthresholds";
    assert_near(&demand(&PEAK.replace("thresholds", other), "api.minute"), 600.0, 0.01);
}

#[test]
fn after_the_run_a_rate_falls_with_its_shape_and_never_rises() {
    let passes = |shape: &str| result_of("run", &PEAK.replace("30m: 100%, 1h: 0%", shape))["passed"].clone();
    // At 600 a minute, the day's quota lasts for under three hours.
    assert_eq!(passes("30m: 100%"), false);
    assert_eq!(passes("30m: 100%, 2h: 100%, 2h 10m: 0%"), true);
    assert_eq!(passes("30m: 100%, 4h: 100%, 4h 10m: 0%"), false);
    assert_eq!(passes("30m: 5%, 1h: 5%, 2h: 100%"), true);
}
