//! `plan`, and `run --each-assumption`.

use serde_json::{Value, json};

use crate::support::{POLLS, Scratch, assert_same_files, result_of};

/// A key takes 4 MB a minute, which is 51 writes of 80 KB: 51 servers of 20.
const HOT_KEY: &str = "\
platform: roblox
service: {latency: 0s, failure_rate: 0%}
duration: 5m
users: {concurrent: 500}
servers: {capacity: 20}
workloads:
  publish: {per: server, every: 1m, call: SetAsync, key: world, size: 80KB}
thresholds: [dropped == 0]
plan: {maximize: users.concurrent, between: [100, 100000]}
";

/// A new server has 120 reads and a queue of 30, or 600 reads as Studio has it.
const JOINS: &str = "\
platform: roblox
service: {failure_rate: 0%}
duration: 1m
users: {concurrent: 10}
servers: {count: 1}
workloads:
  load: {per: server, at: 0s, count: 200, call: GetAsync, key: 'part_{n}'}
thresholds: [dropped == 0]
plan: {maximize: workloads.load.count, between: [10, 5000]}
";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn probes(plan: &Value) -> &[Value] {
    plan["probes"].as_array().unwrap()
}

fn alternative<'a>(result: &'a Value, assumption: &str) -> &'a Value {
    result["alternatives"].as_array().unwrap().iter().find(|other| other["assumption"] == assumption).unwrap()
}

#[test]
fn finds_the_most_users_on_the_safe_side_in_twenty_probes() {
    let plan = result_of("plan --no-assumptions", HOT_KEY);
    let value = number(&plan["value"]);
    assert!((1020.0 / 1.01..=1020.0).contains(&value), "{value}");
    assert!(number(&plan["beyond"]) > 1020.0);
    assert_eq!((&plan["binding_limit"], &plan["outcome"]), (&json!("key.write"), &json!("edge")));
    assert_eq!(number(&plan["headroom"]), (value - 500.0) / 500.0);
    assert_eq!((&plan["monotone"], &plan["untested_limits"]), (&json!(true), &json!(["store.requests"])));
    assert!(probes(&plan).len() <= 20);
    assert_eq!(probes(&plan)[0]["value"], 100);
    assert!(probes(&plan).iter().all(|probe| number(&probe["value"]) < 5.0 * value));
}

#[test]
fn finds_the_shortest_interval() {
    // 50 users may each poll twice a minute.
    let scenario = POLLS.replace(
        "maximize: users.concurrent, between: [10, 10000]",
        "minimize: workloads.poll.every, between: [1s, 2m]",
    );
    let value = number(&result_of("plan", &scenario)["value"]);
    assert!((29.8..=30.3).contains(&value), "{value}");
}

#[test]
fn stops_a_probe_that_must_fail_but_runs_the_edge_to_its_end() {
    for threshold in ["dropped == 0", "drop_rate < 1%", "workloads.poll.loss_rate < 1%"] {
        let plan = result_of("plan", &POLLS.replace("dropped == 0", threshold));
        let (stopped, whole): (Vec<_>, Vec<_>) =
            probes(&plan).iter().partition(|probe| probe["stopped_at"].is_number());
        assert!(!stopped.is_empty() && stopped.iter().all(|probe| number(&probe["value"]) > 101.0), "{threshold}");
        for side in ["value", "beyond"] {
            assert!(whole.iter().any(|probe| probe["value"] == plan[side] && number(&probe["replications"]) >= 4.0));
        }
    }
}

#[test]
fn the_answer_for_random_traffic_is_on_the_safe_side_of_erlang_s_formula() {
    let scenario = "\
duration: 30m
calls: {call: {charges: [host.lines]}}
limits: {host: {lines: {algorithm: concurrency, base: 10}}}
service: {latency: {exponential: 1s}}
clients: {app: {count: 1}}
workloads:
  calls: {per: app, rate: 1/s, call: call}
thresholds: [drop_rate < 5%]
plan: {maximize: workloads.calls.rate, between: [1/s, 100/s]}
";
    let blocking =
        |load: f64| (1..=10).fold(1.0, |blocked, lines| load * blocked / (f64::from(lines) + load * blocked));
    for seed in 1..=3 {
        let blocked = blocking(number(&result_of(&format!("plan --seed {seed}"), scenario)["value"]));
        assert!((0.043..0.0505).contains(&blocked), "{blocked} with seed {seed}");
    }
}

#[test]
fn says_when_nothing_fits_and_when_everything_does() {
    let plan = |range| Scratch::with(&POLLS.replace("10, 10000", range)).run("plan scenario.yaml --json --no-report");
    let nothing = plan("200, 400").exits(99).json();
    assert_eq!((&nothing["value"], &nothing["outcome"]), (&Value::Null, &json!("nothing_fits")));
    assert_eq!(nothing["binding_limit"], "host.minute");
    let all = plan("10, 90").exits(0).json();
    assert_eq!((&all["value"], &all["outcome"], &all["binding_limit"]), (&json!(90), &json!("all_fits"), &Value::Null));
}

#[test]
fn says_when_the_answer_is_not_monotone() {
    let scenario = POLLS.replace("dropped == 0", "dropped == 0, completed > 150");
    assert_eq!(result_of("plan", &scenario)["value"], 100);
    Scratch::with(&scenario)
        .run("plan scenario.yaml --no-report")
        .exits(0)
        .prints("Passing and failing values are mixed");
}

#[test]
fn the_binding_limit_is_the_one_behind_the_threshold() {
    let scenario = POLLS
        .replace("calls: {", "calls: {spam: {charges: [other.tiny]}, ")
        .replace("limits: {", "limits: {other: {tiny: {algorithm: fixed_window, base: 1, period: 1m}}, ")
        .replace("thresholds: [", "  noise: {per: user, every: 5s, call: spam}\nthresholds: [workloads.poll.");
    let plan = result_of("plan", &scenario);
    assert_eq!(
        (&plan["binding_limit"], &plan["result"]["binding_limit"]),
        (&json!("host.minute"), &json!("other.tiny"))
    );
}

#[test]
fn a_limit_that_drops_as_much_on_the_safe_side_does_not_bind() {
    // The first limit refuses every second try, and the retry always gets through it.
    let scenario = POLLS
        .replace("charges: [", "charges: [own.gap, ")
        .replace("limits: {", "limits: {own: {gap: {algorithm: sliding_log, by: [user], base: 1, period: 1s}}, ")
        .replace("call: get}", "count: 2, call: get, retry: {attempts: 2, wait: 2s}}")
        .replace("dropped == 0", "loss_rate < 1%");
    let plan = result_of("plan", &scenario);
    assert_eq!((&plan["binding_limit"], &plan["result"]["binding_limit"]), (&json!("host.minute"), &json!("own.gap")));
}

#[test]
fn with_a_sweep_it_draws_the_frontier_alike_on_any_number_of_threads() {
    let scratch = Scratch::with(&format!("{POLLS}sweep: {{workloads.poll.every: [20s, 30s, 1m]}}"));
    let frontier = scratch.run("plan scenario.yaml --json --threads 1 --out one").exits(0).json();
    let values: Vec<f64> = frontier["points"].as_array().unwrap().iter().map(|point| number(&point["value"])).collect();
    assert_eq!(values, [33.0, 50.0, 100.0]);
    scratch.run("plan scenario.yaml --threads 7 --out seven").exits(0);
    assert_same_files(&scratch, "one", "seven");
    assert!(scratch.files("one").contains_key("frontier.png"));
}

#[test]
fn threads_that_probe_ahead_leave_no_trace() {
    let scratch = Scratch::with(&POLLS.replace("every: 1m", "rate: 1/min"));
    scratch.run("plan scenario.yaml --replications 2 --threads 1 --out one").exits(0);
    scratch.run("plan scenario.yaml --replications 2 --threads 9 --out nine").exits(0);
    assert_same_files(&scratch, "one", "nine");
}

#[test]
fn names_the_assumptions_that_move_the_answer() {
    let plan = result_of("plan", JOINS);
    assert_eq!(plan["value"], 150);
    assert_eq!(alternative(&plan, "startup_burst")["effect"], "better");
    assert_eq!(alternative(&plan, "budget_cap")["effect"], "same");
    let hopeful = result_of("plan --set assume.startup_burst=studio", JOINS);
    assert_eq!(alternative(&hopeful, "startup_burst")["effect"], "worse");
}

#[test]
fn plans_under_each_assumption_on_request() {
    let plan = result_of("plan --each-assumption --replications 1", JOINS);
    let value = number(&alternative(&plan, "startup_burst")["plan"]["value"]);
    assert!((630.0 / 1.01..=630.0).contains(&value), "{value}");
}

#[test]
fn run_names_the_assumptions_that_change_its_verdict() {
    let result = Scratch::with(JOINS).run("run scenario.yaml --each-assumption --json --no-report").exits(99).json();
    assert_eq!(result["dropped"], 50);
    assert_eq!(alternative(&result, "startup_burst")["changes_verdict"], true);
    assert_eq!(alternative(&result, "budget_cap")["changes_verdict"], false);
}

#[test]
fn refuses_a_question_that_has_no_answer() {
    let refused = |scenario: String| Scratch::with(&scenario).run("plan scenario.yaml --no-report").exits(2);
    refused(POLLS.replace("thresholds: [dropped == 0]\n", "")).says("thresholds");
    refused(POLLS.replace("plan:", "# plan:")).says("no `plan`");
    refused(POLLS.replace("maximize: users.concurrent", "maximize: vars.idle") + "vars: {idle: 1}").says("idle");
}

#[test]
fn an_assumption_that_is_not_simulated_at_the_edge_would_not_have_moved_the_answer() {
    let (at_edge, each) =
        (result_of("plan --replications 1", JOINS), result_of("plan --each-assumption --replications 1", JOINS));
    let effects = |plan: &Value| {
        plan["alternatives"].as_array().unwrap().iter().map(|it| it["effect"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(effects(&at_edge), effects(&each));
}

#[test]
fn replications_end_early_only_where_the_verdict_is_clear() {
    let scenario = |limit: u32| format!("{}thresholds: [drop_rate < 1%]", steady_calls(limit));
    // Of 600 calls a minute at random, an allowance of 6,000 refuses none, 60 refuses most, and 630 refuses a few.
    assert_eq!(result_of("advise", &scenario(6000))["before"]["replications"], 4);
    assert_eq!(result_of("advise", &scenario(60))["before"]["replications"], 4);
    assert_eq!(result_of("advise", &scenario(630))["before"]["replications"], 10);
}

fn steady_calls(limit: u32) -> String {
    format!(
        "duration: 30m
calls: {{get: {{charges: [api.calls]}}}}
limits: {{api: {{calls: {{algorithm: fixed_window, base: {limit}, period: 1m}}}}}}
clients: {{app: {{}}}}
workloads: {{poll: {{per: app, rate: 600/min, call: get}}}}
"
    )
}

#[test]
fn a_frontier_warns_if_the_scenario_s_own_value_does_not_fit() {
    let scratch = Scratch::with(&format!("{}sweep: {{workloads.poll.every: [10s, 1m]}}", crate::support::POLLS));
    let ran = scratch.run("plan scenario.yaml --no-report").exits(0);
    ran.prints("WARNING The scenario's own value, 50, does not fit at 1 of 2 points.");
}
