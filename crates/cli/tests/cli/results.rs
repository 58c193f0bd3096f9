//! What `run` reports, on scenarios small enough to work out by hand.

use serde_json::json;

use crate::support::{Scratch, TWO_BURSTS, result_of};

#[test]
fn counts_are_integers_and_add_up() {
    let result = result_of("run", TWO_BURSTS);
    for (field, count) in [("requests", 20), ("ok", 15), ("dropped", 5), ("actions", 20), ("lost", 5)] {
        assert_eq!(result[field].as_u64(), Some(count), "{field}");
        assert_eq!(result["workloads"]["burst"][field].as_u64(), Some(count), "{field}");
    }
    assert_eq!(result["drop_rate"], 0.25);
    assert_eq!(result["errors"], json!({"Busy": 4, "OverQuota": 1}));
    assert!(result["passed"].is_null());
}

#[test]
fn the_worst_minute_and_the_limit_that_binds_are_named() {
    let result = result_of("run", TWO_BURSTS);
    assert_eq!(result["worst_minute"], json!({"drop_rate": 0.3, "at": 60.0, "requests": 10, "dropped": 3}));
    assert_eq!(result["binding_limit"], "host.minute");
    assert_eq!(result["limits"]["host"]["minute"]["peak_use"], 10.0 / 8.0);
    assert_eq!(result["limits"]["account"]["hour"]["drops"]["first_at"], 70.0);
    let first =
        json!({"at": 0.0, "limit": "host.minute", "workload": "burst", "error": "Busy", "on_new_servers": false});
    assert_eq!(result["first_drop"], first);
}

#[test]
fn without_drops_the_fullest_limit_binds() {
    let result = result_of("run --set workloads.burst.count=6 --set limits.host.minute.base=100", TWO_BURSTS);
    assert_eq!(result["binding_limit"], "account.hour");
    assert!(result["first_drop"].is_null() && result["worst_minute"]["at"].is_null());
}

#[test]
fn a_limit_that_is_off_is_untested() {
    let result = result_of("run --set limits.account.hour.base=unlimited", TWO_BURSTS);
    assert_eq!(result["untested_limits"], json!(["account.hour"]));
    assert!(result["limits"]["account"]["hour"]["peak_use"].is_null());
}

#[test]
fn a_workload_that_never_fired_is_named() {
    let result = result_of("run", &format!("{TWO_BURSTS}  rare: {{per: app, rate: 0.000001/h, call: get}}\n"));
    assert_eq!(result["never_fired"], json!(["rare"]));
    assert!(result["workloads"]["rare"]["drop_rate"].is_null());
}

#[test]
fn a_full_queue_is_counted_under_its_code_and_each_store_has_its_busiest_minute() {
    let result = result_of(
        "run",
        "platform: roblox
service: {latency: 0s, failure_rate: 0%}
duration: 2m
servers: {count: 1}
workloads:
  flood: {per: server, at: 0s, count: 200, call: SetAsync, store: items, key: 'item_{n}'}
  peek: {per: server, at: 0s, count: 7, call: GetAsync, store: config, key: 'key_{n}'}
",
    );
    assert_eq!(result["first_drop"]["error"], "302");
    assert!(result["error_names"]["302"]["label"].as_str().unwrap().contains("SetAsync"));
    // The 120 of the first budget, and the queue's 30 at one a second.
    assert_eq!(result["stores"], json!({"items": {"busiest_minute": 150}, "config": {"busiest_minute": 7}}));
}

const TWO_PROJECTS: &str = "\
platform: nest-sandbox
duration: 1m
homes: {family: {count: 1, users: 1, devices: {thermostat: 1}}}
projects: {early: {}, late: {}}
workloads:
  first: {project: early, per: thermostat, at: 0s, count: 4, call: ThermostatMode.SetMode}
  second: {project: late, per: thermostat, at: 10s, count: 3, call: ThermostatMode.SetMode}
";

#[test]
fn a_refusal_at_a_device_tells_whose_commands_filled_its_window() {
    let result = result_of("run", TWO_PROJECTS);
    assert_eq!(result["projects"]["late"]["dropped"], 2);
    assert_eq!(result["device_types"]["thermostat"]["requests"], 7);
    let filled_by = &result["limits"]["device"]["thermostat_minute"]["drops"]["filled_by"];
    assert_eq!(*filled_by, json!({"late": {"early": 0.8, "late": 0.2}}));
    assert_eq!(result["accounts"]["default"]["projects"], json!({"used": 2, "cap": 3, "left": 1}));
}

#[test]
fn the_busiest_device_is_followed_by_project() {
    let document = quotasim_scenario::Document::from_text(TWO_PROJECTS, "home.yaml".as_ref()).unwrap();
    let scenario = quotasim_planner::compile(&document, &[]).unwrap();
    let device = quotasim_planner::run(&scenario, true, &()).unwrap().device.unwrap();
    let counts = |name: &str| {
        let period = &device.limits.iter().find(|limit| limit.limit == name).unwrap().periods[0];
        (period.admitted.clone(), period.refused.clone())
    };
    assert_eq!(counts("device.thermostat_minute"), (vec![4, 1], vec![0, 2]));
    assert_eq!(counts("device.thermostat_hour"), (vec![4, 1], vec![0, 0]));
}

#[test]
fn the_stored_summary_is_what_json_prints() {
    let scratch = Scratch::with(TWO_BURSTS);
    let ran = scratch.run("run scenario.yaml --json").exits(0);
    assert_eq!(ran.stdout, scratch.read("reports/scenario/summary.json"));
}
