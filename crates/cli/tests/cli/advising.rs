//! `advise`.

use serde_json::Value;

use crate::support::{Scratch, result_of};

pub(crate) const HOT_KEY: &str = "\
platform: roblox
duration: 10m
users: {concurrent: 1200}
servers: {capacity: 20}
workloads:
  publish: {per: server, every: 1m, call: SetAsync, key: world, size: 100KB}
thresholds: [dropped == 0]
";

const JOIN_STORM: &str = "\
platform: roblox
duration: 3m
users: {concurrent: 200, shape: {0s: 0%, 10s: 0%, 10.1s: 100%}}
servers: {capacity: 50}
workloads:
  load: {per: user, when: join, count: 4, call: GetAsync, key: 'part_{n}'}
thresholds: [loss_rate < 1%]
";

pub(crate) const JOB: &str = "\
platform: roblox
duration: 5m
users: {concurrent: 50}
servers: {capacity: 25}
clients: {worker: {count: 8}}
workloads:
  autosave: {per: user, every: 30s, call: SetAsync}
  migrate: {per: worker, loop: forever, call: UpdateDataStoreEntry, key: 'old_{n}'}
thresholds: [workloads.autosave.dropped == 0]
";

/// A server of 50 has 280 ordered writes a minute, and asks for 300.
const SHORTAGE: &str = "\
platform: roblox
duration: 10m
users: {concurrent: 50}
servers: {count: 1}
workloads:
  score: {per: user, rate: 6/min, call: OrderedDataStore.IncrementAsync, store: Board}
thresholds: [dropped == 0]
";

const POLLS: &str = "\
platform: nest-sandbox
duration: 10m
homes: {family: {count: 1, users: 1, devices: {thermostat: 1}}}
workloads:
  list: {per: user, every: 10s, call: devices.list}
  get: {per: user, every: 5s, call: devices.get}
thresholds: [dropped == 0]
";

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub(crate) fn kinds(proposal: &Value) -> Vec<&str> {
    list(&proposal["changes"]).iter().map(|change| change["kind"].as_str().unwrap()).collect()
}

/// Applies each piece of advice on a seed that it did not use, and returns the advice.
pub(crate) fn followed(scenario: &str) -> Value {
    let scratch = Scratch::with(scenario);
    scratch.run("run scenario.yaml --no-report --seed 777").exits(99);
    let advice = scratch.run("advise scenario.yaml --json --no-report").exits(0).json();
    for proposal in list(&advice["proposals"]).iter().chain(Some(&advice["division"]).filter(|d| d.is_object())) {
        let flags = list(&proposal["set"]).iter().flat_map(|setting| ["--set", setting.as_str().unwrap()]);
        let output = scratch.command("run scenario.yaml --json --no-report --seed 777").args(flags).output().unwrap();
        let result = crate::support::Ran::from(output).json();
        assert_eq!(result["passed"], true, "{proposal}");
        assert!(result["completed"].as_f64() > result["actions"].as_f64().map(|all| all * 0.95), "{proposal}");
    }
    advice
}

#[track_caller]
fn assert_proposes(advice: &Value, wanted: &[&str]) {
    let found: Vec<&str> = list(&advice["proposals"]).iter().flat_map(kinds).collect();
    assert!(wanted.iter().all(|kind| found.contains(kind)), "{found:?}");
}

#[test]
fn a_hot_key_is_written_less_often_made_smaller_or_split() {
    let advice = followed(HOT_KEY);
    assert_proposes(&advice, &["longer_interval", "smaller_value", "split_key"]);
    // 60 writes a minute fit 4 MB at 68 KB, and the step below 100 KB / 1.5 would not be the smallest change.
    assert!(list(&advice["proposals"]).iter().any(|proposal| proposal["set"][0] == "workloads.publish.size=67KB"));
}

#[test]
fn a_join_storm_is_delayed_retried_or_guarded() {
    assert_proposes(&followed(JOIN_STORM), &["random_delay", "back_off", "budget_guard"]);
}

#[test]
fn a_job_is_slowed_and_the_experience_s_budget_is_divided() {
    let advice = followed(JOB);
    assert_proposes(&advice, &["slower_pace"]);
    let division = &advice["division"];
    assert!(division["changes"][0]["code"][0].as_str().unwrap().contains("SetRateLimitForRequestType"));
    let setting = |name: &str| {
        let value = list(&division["set"]).iter().find_map(|setting| setting.as_str()?.split_once(name)).unwrap().1;
        value.split('/').next().unwrap().parse::<f64>().unwrap()
    };
    let granted = 2.0 * setting(".base=") + 50.0 * setting(".per_user=") + 8.0 * setting("{rate: ");
    assert!((1100.0..=300.0 + 20.0 * 50.0).contains(&granted), "{division}");
}

#[test]
fn calls_that_share_a_limit_go_through_one_pacer() {
    let advice = followed(
        "\
platform: nest-sandbox
duration: 1h
homes: {family: {count: 1, users: 1, devices: {thermostat: 7}}}
workloads:
  heat: {per: thermostat, at: [1m, 20m], call: ThermostatTemperatureSetpoint.SetHeat}
  fan: {per: thermostat, at: [1m, 20m], call: Fan.SetTimer}
thresholds: [dropped == 0]
",
    );
    assert_eq!(advice["proposals"][0]["changes"][0]["workloads"], serde_json::json!(["heat", "fan"]));
    assert_eq!(kinds(&advice["proposals"][0]), ["slower_pace"]);
}

#[test]
fn two_troubles_take_two_changes() {
    assert_eq!(kinds(&followed(POLLS)["proposals"][0]), ["longer_interval"; 2]);
}

#[test]
fn does_not_hide_a_shortage_behind_a_guard() {
    let scratch = Scratch::with(SHORTAGE);
    let advice = scratch.run("advise scenario.yaml --json --no-report").exits(99).json();
    assert!(list(&advice["proposals"]).is_empty());
    let guard = list(&advice["not_enough"]).iter().find(|change| change["kind"] == "budget_guard").unwrap();
    assert_eq!(guard["cheat"], "piles_up_work");
    scratch.run("advise scenario.yaml --no-report").prints("No change that was tried");
}

#[test]
fn does_not_push_a_job_past_the_end_of_the_run() {
    // 8 × 1,000 writes are tried within five minutes, but 6,500 are allowed.
    let advice = result_of("advise", &JOB.replace("loop: forever", "loop: 1000"));
    assert!(list(&advice["proposals"]).iter().all(|proposal| !kinds(proposal).contains(&"slower_pace")));
}

#[test]
fn leaves_a_passing_scenario_alone() {
    let advice = result_of("advise --set users.concurrent=100", HOT_KEY);
    assert!(advice["passed"] == true && list(&advice["proposals"]).is_empty());
}

#[cfg(unix)]
#[test]
fn a_shell_reads_the_printed_flags_as_they_were_meant() {
    let scratch = Scratch::with(&HOT_KEY.replace("publish:", "\"it's a save\":"));
    let printed = scratch.run("advise scenario.yaml --no-report").exits(0).stdout;
    let lines: Vec<&str> =
        printed.lines().filter_map(|line| line.trim().strip_prefix("quotasim run scenario.yaml ")).collect();
    assert!(lines.len() >= 3, "{printed}");
    for flags in lines {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("\"$0\" run scenario.yaml --no-report {flags}"), env!("CARGO_BIN_EXE_quotasim")]);
        crate::support::Ran::from(shell.current_dir(scratch.path("")).output().unwrap()).exits(0);
    }
}
