//! A pass must survive the clock running on.

use serde_json::{Value, json};

use crate::support::{Scratch, result_of};

/// Each user makes 240 calls a day, so the quota serves 100.
const DAILY: &str = "\
duration: 1h
calls: {get: {charges: [account.daily]}}
limits: {account: {daily: {algorithm: fixed_window, base: 24000, period: 1d}}}
users: {concurrent: 200}
workloads:
  browse: {per: user, every: 6m, call: get}
thresholds: [drop_rate < 1%]
";

/// The client asks for 120 a minute. It gains 100, and has saved 600.
const BUCKET: &str = "\
duration: 10m
calls: {get: {charges: [api.rate]}}
limits: {api: {rate: {algorithm: token_bucket, base: 100, period: 1m, cap: 600}}}
clients: {app: {}}
workloads:
  poll: {per: app, every: 500ms, call: get}
thresholds: [dropped == 0]
";

/// 120 calls a minute meet a pacer of 100.
const PACED: &str = "\
duration: 10m
calls: {get: {charges: [api.rate]}}
limits: {api: {rate: {algorithm: sliding_log, base: 600, period: 1m}}}
pacers: {out: {rate: 100/min}}
clients: {app: {}}
workloads:
  send: {per: app, every: 500ms, pace: out, call: get}
thresholds: [lost == 0]
";

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    let value = value.as_f64().unwrap_or(f64::NAN);
    assert!((value - expected).abs() <= expected * tolerance, "{value} is not {expected}");
}

fn later(result: &Value) -> &Value {
    &result["thresholds"][0]["later"]
}

#[test]
fn a_daily_quota_breaks_when_it_is_used_up() {
    let result = result_of("run", DAILY);
    assert_eq!((&result["passed"], &result["dropped"]), (&json!(false), &json!(0)));
    assert_eq!((&result["cause"], &later(&result)["by"]), (&json!("account.daily"), &json!("steady_load")));
    assert_near(&later(&result)["at"], 12.0 * 3600.0, 0.01);
    assert_near(&later(&result)["value"], 0.5, 0.01);
    Scratch::with(DAILY).run("run scenario.yaml --no-report").exits(99).prints("fails after the run ends, from 12h");
}

#[test]
fn a_quota_that_is_exceeded_by_too_little_to_break_the_threshold_passes() {
    let at = |users: u32| result_of(&format!("run --set users.concurrent={users}"), &DAILY.replace("1%", "5%"));
    assert_eq!([100, 104, 107].map(|users| at(users)["passed"] == true), [true, true, false]);
}

#[test]
fn a_quota_too_long_to_simulate_is_skipped_to() {
    // 3,000,000 in 30 days is 100,000 a day, and 500 users ask for 120,000: it lasts 25 days.
    let monthly = DAILY.replace("24000, period: 1d", "3000000, period: 30d").replace("200", "500");
    for algorithm in ["fixed_window", "sliding_log", "anchored_window"] {
        let result = result_of("run", &monthly.replace("fixed_window", algorithm));
        assert_near(&later(&result)["at"], 25.0 * 86_400.0, 0.01);
        assert_near(&later(&result)["value"], 5.0 / 30.0, 0.21);
    }
    assert_eq!(result_of("run", &monthly.replace("1%", "25%"))["passed"], true);
    assert_eq!(result_of("run --set users.concurrent=410", &monthly)["passed"], true);
    assert_eq!(result_of("run --set workloads.browse.until=20d", &monthly)["passed"], true);
}

#[test]
fn a_saved_budget_is_not_capacity() {
    let result = result_of("run", BUCKET);
    assert_eq!((&result["passed"], &result["overdrawn_limits"]), (&json!(false), &json!(["api.rate"])));
    assert_near(&later(&result)["at"], 30.0 * 60.0, 0.01);
    // 20 a minute, in a stretch as long as the run.
    assert_near(&later(&result)["value"], 200.0, 0.02);
}

#[test]
fn a_load_ends_as_it_is_written() {
    let until = |time: &str| result_of(&format!("run --set workloads.poll.until={time}"), BUCKET)["passed"] == true;
    assert_eq!([until("25m"), until("35m")], [true, false]);
    let falling = DAILY.replace("concurrent: 200", "concurrent: 200, shape: {0s: 100%, 2h: 100%, 3h: 25%}");
    assert_eq!(result_of("run", &falling)["passed"], true);
    let job = BUCKET.replace("every: 500ms", "loop: 3000, pace: {rate: 120/min}");
    assert_eq!(result_of("run", &job)["passed"], true);
    assert_eq!(result_of("run", &job.replace("3000", "5000"))["passed"], false);
}

#[test]
fn nothing_new_begins_after_the_end() {
    // 100 users fit, and the shape would go on to 200.
    let rising = DAILY.replace("concurrent: 200", "concurrent: 200, shape: {0s: 49%, 1h: 49%, 2h: 100%}");
    assert_eq!(result_of("run", &rising)["passed"], true);
    let burst = DAILY
        .replace("200", "99")
        .replace("thresholds", "  big: {per: user, at: [0s, 2h], count: 1, call: get}\nthresholds");
    assert_eq!(result_of("run", &burst)["passed"], true);
}

#[test]
fn a_load_that_begins_just_before_the_end_is_followed() {
    let result = result_of("run --set workloads.poll.from=599s", BUCKET);
    assert_near(&later(&result)["at"], 599.0 + 30.0 * 60.0, 0.01);
}

#[test]
fn an_overload_in_the_last_minutes_is_not_diluted_by_the_run() {
    // From 8m on, 60 of 660 a minute are dropped: 5% of the run, and 9% of what goes on.
    let scenario = PACED
        .replace("pace: out, ", "")
        .replace("lost == 0", "drop_rate < 7%")
        .replace("pacers: {out: {rate: 100/min}}\n", "");
    let scenario = scenario.replace("thresholds", "  more: {per: app, from: 8m, every: 111ms, call: get}\nthresholds");
    let result = result_of("run", &scenario);
    assert!(result["drop_rate"].as_f64().unwrap() < 0.07);
    assert_near(&later(&result)["value"], 60.5 / 660.5, 0.05);
}

#[test]
fn a_server_that_closes_before_its_budget_runs_out_passes() {
    let rounds = "\
platform: roblox
assume: {failures: none}
duration: 10m
users: {concurrent: 40}
places: {arena: {capacity: 20, lifetime: 15m, next: arena}}
limits: {server: {OrderedWrite: {start: 390}}, experience: {OrderedWrite: {base: unlimited}}}
workloads:
  score: {per: user, every: 8.5s, call: OrderedDataStore.SetAsync}
thresholds: [dropped == 0, max < 5s]
";
    // 141 a minute against 130: 390 last 35 minutes.
    assert_eq!(result_of("run", rounds)["passed"], true);
    assert_eq!(result_of("run --set places.arena.lifetime=1h", rounds)["cause"], "server.OrderedWrite");
}

#[test]
fn a_backlog_fails_although_every_threshold_holds() {
    let result = result_of("run", PACED);
    assert_eq!((&result["passed"], &result["thresholds"][0]["passed"]), (&json!(false), &json!(true)));
    assert_eq!((&result["cause"], &result["binding_limit"]), (&json!("pacers.out"), &json!("pacers.out")));
    assert_near(&result["backlog"]["per_minute"], 20.0, 0.01);
    let scratch = Scratch::with(PACED);
    scratch.run("run scenario.yaml --out report").exits(99).prints("backlog of `send` keeps growing");
    assert!(scratch.read("report/junit.xml").contains("failures=\"1\""));
}

#[test]
fn work_that_waits_but_ends_is_no_backlog() {
    for trigger in ["at: 0s, count: 5000", "every: 500ms, until: 30m", "loop: forever", "every: 700ms, delay: 1h"] {
        assert_eq!(result_of("run", &PACED.replace("every: 500ms", trigger))["passed"], true, "{trigger}");
    }
}

#[test]
fn actions_in_progress_are_followed_to_their_end() {
    // The pacer sends 100 a minute and one at once, so 499 of 2,000 are left after 15 minutes.
    let job =
        PACED.replace("every: 500ms", "at: 0s, count: 2000, deadline: 15m").replace("100/min", "100/min, burst: 1");
    let result = result_of("run", &job);
    assert_eq!((&result["lost"], &result["cause"]), (&json!(0), &json!("pacers.out")));
    assert_eq!(later(&result), &json!({"by": "actions_in_progress", "at": 900.0, "value": 499}));
}

#[test]
fn chance_is_not_extrapolated() {
    // The last 2,900 of the job would meet about 29 random failures. Of ten seeds, some meet none in the first 100.
    let job = PACED
        .replace("every: 500ms", "at: 9m, count: 3000")
        .replace("clients:", "service: {failure_rate: 1%}\nclients:");
    let results: Vec<Value> = (1..=10).map(|seed| result_of(&format!("run --set seed={seed}"), &job)).collect();
    assert!(results.iter().any(|result| result["lost"] == 0));
    results.iter().for_each(|result| assert_eq!(result["passed"], result["lost"] == 0));
}

#[test]
fn running_on_leaves_the_figures_as_they_are() {
    for scenario in [DAILY, BUCKET, PACED] {
        let [judged, plain] = ["run", "run --set thresholds=[]"].map(|command| result_of(command, scenario));
        for figure in ["requests", "ok", "pending", "actions", "unfinished", "p99", "workloads", "limits", "pacers"] {
            assert_eq!(judged[figure], plain[figure], "{figure}");
        }
    }
}

#[test]
fn every_command_gives_the_same_verdict() {
    let scratch = Scratch::with(&format!("{DAILY}sweep: {{users.concurrent: [50, 200]}}\n"));
    let json = |command: &str| scratch.run(&format!("{command} --json --no-report")).json();
    let points = json("sweep scenario.yaml")["points"].clone();
    assert_eq!([&points[0]["passed"], &points[1]["passed"]], [true, false]);
    assert_eq!(json("advise scenario.yaml")["passed"], false);
    assert_eq!(json("compare scenario.yaml scenario.yaml")["sides"][1]["result"]["passed"], false);
    let plan = result_of("plan", &format!("{DAILY}plan: {{maximize: users.concurrent, between: [10, 1000]}}"));
    assert!((100..=101).contains(&plan["value"].as_u64().unwrap()), "{}", plan["value"]);
    assert_eq!((&plan["cause"], &plan["binding_limit"]), (&json!("account.daily"), &json!("account.daily")));
}

/// A game whose 600 players all arrive in its first two minutes. The workload to test follows.
fn launch(users: &str, servers: &str, workload: &str) -> String {
    format!(
        "platform: roblox\nassume: {{failures: none}}\nduration: 10m\nusers: {{concurrent: 600, shape: {{0s: 0%, 2m: 100%}}{users}}}\n\
         servers: {{capacity: 30{servers}}}\nworkloads:\n  poll: {{per: user, every: 1m, call: GetAsync}}\n  \
         save: {{call: SetAsync, key: board, size: 400KB, {workload}}}\nthresholds: [dropped == 0]\n"
    )
}

#[test]
fn a_load_that_has_not_begun_but_must_is_followed() {
    for (scenario, begins) in [
        (launch(", session: 20m", "", "per: user, when: leave"), 20.0),
        (launch("", "", "per: user, every: 1m, first: 15m"), 15.0),
        (launch("", "", "per: user, every: 30m"), 30.0),
        (launch("", ", lifetime: 15m", "per: server, when: close, each: user, count: 3"), 15.0),
    ] {
        let result = result_of("run", &scenario);
        assert_eq!(
            (&result["workloads"]["save"]["actions"], &result["passed"]),
            (&json!(0), &json!(false)),
            "{scenario}"
        );
        assert_near(&later(&result)["at"], (begins + 1.0) * 60.0, 0.07);
    }
}

#[test]
fn a_batch_that_the_run_sees_once_comes_again() {
    // 5,000 a day use up a month's 100,000 in 20 days, and 2,500 never do.
    let monthly = DAILY
        .replace("24000, period: 1d", "100000, period: 30d")
        .replace("users: {concurrent: 200}", "clients: {job: {}}");
    let batch = |count: u32| {
        result_of(
            "run",
            &monthly.replace("per: user, every: 6m", &format!("per: job, every: 1d, first: 1m, count: {count}")),
        )
    };
    assert_near(&later(&batch(5000))["at"], 20.0 * 86_400.0, 0.01);
    assert_eq!((&batch(2500)["passed"], &batch(2500)["overdrawn_limits"]), (&json!(true), &json!([])));
}

#[test]
fn an_outage_that_has_begun_runs_its_course() {
    let scenario = DAILY.replace("200", "50").replace("drop_rate < 1%", "loss_rate < 5%");
    let lasting =
        |length: &str| result_of("run", &format!("{scenario}events: {{down: {{at: 3599s, outage: {length}}}}}"));
    assert_eq!((&lasting("1m")["passed"], &lasting("30m")["cause"]), (&json!(true), &json!("outage")));
}

#[test]
fn a_backlog_at_a_limit_of_concurrency_fails() {
    // One call at a time takes 0.6 s, so 100 a minute are served.
    let scenario = PACED
        .replace("sliding_log, base: 600, period: 1m", "concurrency, base: 1, queue: jobs")
        .replace("pace: out, ", "");
    let scenario =
        scenario.replace("pacers: {out: {rate: 100/min}}", "queues: {jobs: 1000000}\nservice: {latency: 600ms}");
    assert_near(&result_of("run", &scenario)["backlog"]["per_minute"], 20.0, 0.01);
}

#[test]
fn many_queues_that_are_still_settling_are_no_backlog() {
    let scenario = DAILY.replace("200", "5000").replace("1h", "10m").replace("24000", "unlimited");
    assert_eq!(result_of("run", &scenario.replace("every: 6m", "rate: 60/h, pace: {rate: 75/h}"))["passed"], true);
}

#[test]
fn skipping_ahead_follows_the_load_as_it_is_written() {
    // A million calls an hour, against 12 million a day: too many to simulate.
    let large = DAILY.replace("200", "100000").replace("24000", "12000000").replace("1h", "10m");
    let value = |scenario: &str| later(&result_of("run", scenario))["value"].clone();
    assert_near(&value(&large), 1.0 - 12.0 / 24.0, 0.02);
    assert_near(&value(&large.replace("every: 6m", "every: 6m, until: 15h")), 1.0 - 12.0 / 15.0, 0.02);
    // 12 hours at the peak, and 12 in which the users fall evenly to none.
    let falling = large.replace("100000", "100000, shape: {0s: 100%, 12h: 100%, 24h: 0%}");
    assert_near(&value(&falling), 1.0 - 12.0 / 18.0, 0.02);
    let job = large.replace("users: {concurrent: 100000}", "clients: {job: {}}\nservice: {latency: 4ms}");
    let job = |calls: &str| {
        result_of("run", &job.replace("user, every: 6m", &format!("job, loop: {calls}")))["passed"] == true
    };
    assert_eq!([job("11000000"), job("13000000")], [true, false]);
}

#[test]
fn skipping_ahead_does_not_count_retries_as_demand() {
    // 120 commands an hour meet a thermostat that takes 100, and a retry after 5 s does not help.
    let scenario = "\
platform: nest-commercial
duration: 5m
homes: {house: {count: 3000, devices: {thermostat: 1}}}
workloads:
  adjust: {per: thermostat, every: 30s, call: ThermostatMode.SetMode, retry: {attempts: 2, wait: 5s}}
thresholds: [loss_rate < 25%]
";
    let result = result_of("run", scenario);
    assert_eq!(result["passed"], true);
    assert_near(&result["thresholds"][0]["steady_value"], 20.0 / 120.0, 0.05);
}

#[test]
fn a_users_own_quota_runs_out_only_in_a_long_session() {
    // 100 calls last ten hours. Of sessions of up to 20 hours, a quarter of the time lies beyond that.
    let scenario = DAILY.replace("base: 24000", "by: [user], base: 100").replace("1h", "10m");
    let with = |session: &str| result_of("run", &scenario.replace("200", &format!("5000, session: {session}")));
    assert_eq!(with("6h")["passed"], true);
    assert_near(&later(&with("{uniform: [0s, 20h]}"))["value"], 0.25, 0.1);
}

#[test]
fn each_of_two_long_quotas_has_its_own_share() {
    let scenario = "\
duration: 1h
calls: {get: {charges: [plan.month]}, put: {charges: [plan.day]}}
limits: {plan: {month: {algorithm: fixed_window, base: 6000000, period: 30d}, day: {algorithm: fixed_window, base: 230000, period: 1d}}}
users: {concurrent: 1000}
workloads: {read: {per: user, every: 6m, call: get}, write: {per: user, every: 6m, call: put}}
thresholds: [workloads.read.drop_rate < 50%, workloads.write.drop_rate < 50%]
";
    let result = result_of("run", scenario);
    assert_near(&result["thresholds"][0]["steady_value"], 1.0 - 6.0 / 7.2, 0.02);
    assert_near(&result["thresholds"][1]["steady_value"], 1.0 - 23.0 / 24.0, 0.02);
}

#[test]
fn an_interval_and_a_peak_are_judged_after_the_end_too() {
    let interval = DAILY.replace("drop_rate < 1%", "intervals.drop_rate.high < 1%") + "replications: 3";
    assert_eq!(result_of("run", &interval)["cause"], "account.daily");
    let peak = DAILY.replace("drop_rate < 1%", "limits.account.daily.peak_use < 80%");
    assert_eq!(result_of("run --set users.concurrent=75", &peak)["passed"], true);
    assert_near(&later(&result_of("run --set users.concurrent=85", &peak))["value"], 0.85, 0.01);
}

#[test]
fn a_stream_that_is_open_at_the_end_is_followed() {
    let scenario = "\
platform: nest-sandbox
duration: 10m
homes: {house: {devices: {camera: 1}}}
workloads: {view: {per: camera, at: 7m, call: CameraLiveStream.GenerateRtspStream, stream: {watch: 30m}}}
thresholds: [streams_cut_short == 0]
";
    assert_eq!(later(&result_of("run", scenario))["value"], 1);
    assert_eq!(result_of("run", &scenario.replace("30m", "4m"))["passed"], true);
}

#[test]
fn a_backlog_is_put_down_to_the_limit_that_sets_the_throughput() {
    // A thermostat takes 100 commands an hour. The retries of the rest also fill the limits of 5 a minute.
    let scenario = "\
platform: nest-commercial
duration: 30m
homes: {house: {count: 10, devices: {thermostat: 1}}}
workloads:
  adjust: {per: thermostat, rate: 150/h, call: ThermostatMode.SetMode, retry: {attempts: unlimited, wait: 1m}}
thresholds: [loss_rate < 1%]
";
    assert_eq!(result_of("run", scenario)["backlog"]["cause"], "device.thermostat_hour");
}

#[test]
fn a_timer_too_far_ahead_to_reach_is_skipped_to() {
    // Once a day 5,000 calls meet a limit of 1,000, beside 28,800,000 other calls.
    let nightly = "\
duration: 10m
calls: {get: {charges: [api.rate]}, put: {charges: [api.jobs]}}
limits: {api: {rate: {algorithm: sliding_log, base: 90000, period: 1m}, jobs: {algorithm: sliding_log, base: 1000, period: 1m}}}
users: {concurrent: 20000}
clients: {job: {}}
workloads:
  poll: {per: user, every: 1m, call: get}
  nightly: {per: job, every: 1d, first: 20h, count: 5000, call: put}
thresholds: [drop_rate < 0.01%]
";
    let result = result_of("run", nightly);
    assert_near(&later(&result)["at"], 20.0 * 3600.0, 0.001);
    assert_near(&later(&result)["value"], 4000.0 / 28_805_000.0, 0.05);
    assert_eq!(result["thresholds"][0]["cause"], "api.jobs");
    // Three jobs at random times of day drop three times as much.
    let spread = result_of("run --set clients.job.count=3", &nightly.replace("first: 20h, ", ""));
    assert_near(&later(&spread)["value"], 12_000.0 / 28_815_000.0, 0.05);
    let rare_enough = result_of("run", &nightly.replace("0.01%", "0.02%"));
    assert_eq!((&rare_enough["passed"], &rare_enough["unreached"]), (&json!(true), &Value::Null));
    assert_eq!(result_of("run --set workloads.nightly.until=10h", nightly)["passed"], true);
}
