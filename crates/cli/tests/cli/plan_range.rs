//! What `plan` makes of its path and its range.

use serde_json::json;

use crate::support::{POLLS, Scratch, result_of};

/// Nest's sandbox allows an account five homes, and each has limits of its own.
const HOMES: &str = "\
platform: nest-sandbox
duration: 5m
homes: {flat: {count: 1, devices: {thermostat: 1}}}
workloads:
  poll: {per: user, every: 1m, call: devices.list}
thresholds: [dropped == 0]
plan: {maximize: homes.flat.count, between: [1, 1000]}
";

#[test]
fn answers_at_the_platform_s_cap() {
    for range in ["[1,1000]", "[5,6]"] {
        let plan = result_of(&format!("plan --no-assumptions --set plan.between={range}"), HOMES);
        assert_eq!((&plan["value"], &plan["outcome"]), (&json!(5), &json!("at_cap")));
        assert_eq!(plan["cap"]["name"], "accounts.structures");
    }
    let scratch = Scratch::with(HOMES);
    scratch
        .run("plan scenario.yaml --no-assumptions --no-report")
        .exits(0)
        .prints("cap `accounts.structures` allows no more");
    scratch.run("plan scenario.yaml --no-report --set plan.between=[6,9]").exits(2).says("at most 5");
}

#[test]
fn a_limit_that_binds_before_the_cap_is_the_answer() {
    let plan = result_of("plan --no-assumptions --set thresholds=[requests<18]", HOMES);
    assert_eq!((&plan["value"], &plan["outcome"]), (&json!(3), &json!("edge")));
}

#[test]
fn counts_are_whole() {
    let allowance = "--set plan.maximize=null --set plan.minimize=limits.host.minute.base --set users.concurrent=7";
    for (flags, value) in [(allowance, 7), ("--set limits.host.minute.base=7", 7)] {
        let plan = result_of(&format!("plan {flags} --set plan.between=[1,100]"), POLLS);
        assert_eq!(plan["value"], value);
        assert!(plan["probes"].as_array().unwrap().iter().all(|probe| probe["value"].is_u64()), "{plan}");
    }
}

#[test]
fn letter_case_in_the_path_makes_no_difference() {
    let scenario = POLLS.replace("maximize: users.concurrent", "maximize: Users.CONCURRENT");
    let plan = result_of("plan", &format!("{scenario}sweep: {{users.concurrent: [10, 20]}}"));
    assert_eq!((&plan["value"], &plan["own_value"]), (&json!(100), &json!(50)));
}
