//! A failure names its real cause.

use serde_json::{Value, json};

use crate::support::{Scratch, result_of};

/// A client of a service that allows ten calls a minute. The workload and the thresholds follow.
fn client(workload: &str, threshold: &str) -> String {
    format!(
        "duration: 10m\nservice: {{latency: 100ms}}\ncalls: {{get: {{charges: [api.rate]}}}}\n\
         limits: {{api: {{rate: {{algorithm: fixed_window, base: 10, period: 1m}}}}}}\nclients: {{app: {{}}}}\n\
         workloads:\n  work: {{per: app, call: get, {workload}}}\nthresholds: [{threshold}]\n"
    )
}

/// 100 servers write 100 KB to one key at once, and the key takes 40 of them.
const LEDGER: &str = "\
platform: roblox
assume: {failures: none}
duration: 8m
users: {concurrent: 2000}
servers: {capacity: 20}
workloads:
  ledger: {per: server, at: 5m, call: SetAsync, key: ledger, size: 100KB}
thresholds: [workloads.ledger.lost == 0]
";

/// After a restart, each new server asks for 400 reads at once and has 120.
const LOADS: &str = "  load: {per: user, when: join, count: 20, call: GetAsync, key: \"page_{n}\", retry: {attempts: unlimited, wait: 2s}}
events: {update: {at: 1m, restart: 100%}}
thresholds";

fn headline(scenario: &str) -> String {
    Scratch::with(scenario).run("run scenario.yaml --no-report").stdout.lines().next().unwrap().to_owned()
}

#[test]
fn losses_are_counted_by_cause_and_by_how_they_end() {
    let gave_up = result_of("run", &client("at: 0s, count: 25", "lost == 0"));
    let limit = &gave_up["causes"]["api.rate"];
    assert_eq!([&limit["lost"], &limit["out_of_attempts"], &limit["past_deadline"]], [15, 15, 0]);
    let retry = "at: 0s, count: 25, deadline: 90s, retry: {attempts: unlimited, wait: 20s}";
    let too_late = result_of("run", &client(retry, "lost == 0"));
    let limit = &too_late["workloads"]["work"]["causes"]["api.rate"];
    assert_eq!([&limit["lost"], &limit["out_of_attempts"], &limit["past_deadline"]], [5, 0, 5]);
}

#[test]
fn each_kind_of_cause_is_named() {
    let outage = client("every: 10s", "lost == 0") + "events: {down: {at: 1m, outage: 1m}}";
    let chance = client("every: 10s", "lost == 0").replace("latency: 100ms", "failure_rate: 50%");
    let too_large = LEDGER.replace("100KB", "{uniform: [4MB, 5MB]}");
    let conflict = LEDGER.replace("SetAsync", "UpdateAsync").replace("100KB", "1KB").replace("lost == 0", "p99 < 2s");
    for (scenario, cause) in [
        (outage, "outage"),
        (chance, "random_failures"),
        (too_large, "too_large"),
        (conflict, "conflict"),
        (client("every: 10s, delay: 1m", "p50 < 10s"), "delay"),
        (client("every: 10s, delay: 1m, deadline: 30s", "lost == 0"), "delay"),
        (client("every: 10s", "p99 < 50ms"), "latency"),
    ] {
        let result = result_of("run", &scenario);
        assert_eq!((&result["cause"], &result["thresholds"][0]["cause"]), (&json!(cause), &json!(cause)));
        assert_eq!(result["binding_limit"], Value::Null, "{cause}");
    }
}

#[test]
fn a_wait_between_tries_at_a_lock_belongs_to_the_lock() {
    let scenario = "\
platform: roblox
duration: 5m
users: {concurrent: 40}
servers: {capacity: 20}
libraries: {ProfileService: {size: 10KB}}
workloads: {ProfileService/release: {enabled: false}}
events: {update: {at: 1m, restart: 100%}}
thresholds: [players.load_p99 < 20s]
";
    assert_eq!(result_of("run", scenario)["cause"], "lock");
}

#[test]
fn the_headline_names_the_failed_thresholds_cause_and_not_the_largest_drop() {
    let scenario = LEDGER.replace("thresholds", LOADS);
    let result = result_of("run", &scenario);
    assert_eq!(result["first_drop"]["limit"], "server.StandardRead");
    assert_eq!([&result["cause"], &result["binding_limit"]], ["key.write", "key.write"]);
    assert!(headline(&scenario).ends_with("The cause is the limit `key.write`, on the key `default/ledger`."));
}

#[test]
fn the_starting_budget_is_named_for_a_new_servers_burst() {
    let scenario = LEDGER.replace("thresholds", LOADS).replace("workloads.ledger.lost", "workloads.load.dropped");
    assert!(headline(&scenario).contains("new servers ask for more at once than their starting budget of 120"));
}

#[test]
fn the_device_and_the_project_that_filled_it_are_named() {
    let scenario = "\
platform: nest-commercial
duration: 5m
projects: {ours: {}, theirs: {}}
homes: {house: {devices: {thermostat: 1}}}
workloads:
  flood: {per: thermostat, project: theirs, at: 1m, count: 5, call: ThermostatMode.SetMode}
  adjust: {per: thermostat, project: ours, at: 70s, call: ThermostatMode.SetMode}
thresholds: [projects.ours.lost == 0]
";
    let headline = headline(scenario);
    assert!(headline.contains("on the device `thermostat 1`, where the project `theirs` has used 100%"), "{headline}");
}

#[test]
fn lost_saves_are_divided_by_cause() {
    let scenario = "\
platform: roblox
duration: 5m
users: {concurrent: 40}
servers: {capacity: 20}
libraries: {ProfileStore: {}}
events: {down: {at: 1m, outage: 2m}, update: {at: 90s, restart: 100%}}
thresholds: [players.final_saves_lost == 0]
";
    let result = result_of("run", scenario);
    assert_eq!(
        [&result["final_save_causes"]["outage"]["lost"], &result["final_save_causes"]["outage"]["at_shutdown"]],
        [40, 40]
    );
    Scratch::with(scenario)
        .run("run scenario.yaml --no-report")
        .prints("progress. The cause of every lost final save is an outage.");
}

#[test]
fn random_failures_are_blamed_only_if_they_are_enough() {
    // The limit drops 2 of 12 a minute, and 30% of the rest fail: 17% and 25% are lost.
    let scenario = |bound| client("every: 5s", bound).replace("latency: 100ms", "failure_rate: 30%");
    let judged = |bound| result_of("run --set replications=10", &scenario(bound))["thresholds"][0].clone();
    assert_eq!(judged("loss_rate < 20%")["cause"], "random_failures");
    let together = judged("loss_rate < 35%");
    assert_eq!((&together["cause"], &together["decided_by_chance"]), (&json!("api.rate"), &json!(true)));
    assert!(judged("loss_rate < 10%")["decided_by_chance"].is_null());
}

#[test]
fn a_plan_says_when_the_platforms_guess_decides_it() {
    let scenario = "\
platform: roblox
duration: 10m
users: {concurrent: 2000}
servers: {capacity: 20}
workloads: {save: {per: user, every: 1m, call: SetAsync}}
thresholds: [lost == 0]
plan: {maximize: users.concurrent, between: [2000, 4000]}
";
    let plan = result_of("plan --no-assumptions", scenario);
    assert_eq!((&plan["cause"], &plan["binding_limit"]), (&json!("random_failures"), &Value::Null));
    let (scratch, advised) = (Scratch::with(scenario), "--set service.failure_rate=0%");
    scratch.run("run scenario.yaml --no-report").exits(99).prints("may be a guess").prints(advised);
    scratch.run(&format!("run scenario.yaml --no-report {advised}")).exits(0);
}

#[test]
fn a_lost_action_is_slower_than_any_bound() {
    // 2 of 12 are refused at once.
    let judged = |threshold| result_of("run", &client("every: 5s", threshold))["thresholds"][0].clone();
    assert_eq!(judged("p50 < 1s")["passed"], true);
    let p95 = judged("p95 < 1s");
    assert_eq!(
        (&p95["passed"], &p95["too_many_lost"], &p95["cause"]),
        (&json!(false), &json!(true), &json!("api.rate"))
    );
}

#[test]
fn a_threshold_can_bound_one_cause() {
    let result = result_of("run", &client("at: 0s, count: 25", "causes.outage.lost == 0, causes.api.rate.lost < 15"));
    assert_eq!([&result["thresholds"][0]["value"], &result["thresholds"][1]["value"]], [0, 15]);
    assert_eq!(result["cause"], "api.rate");
}

#[test]
fn a_race_comes_with_its_remedy() {
    let scenario = "platform: roblox\nduration: 2m\nusers: {concurrent: 5}\nservers: {capacity: 5}\n\
        libraries: {DataStore2: {}}\nevents: {update: {at: 1m, restart: 100%, rejoin: 1ms}}\n\
        thresholds: [players.final_saves_lost == 0]\n";
    Scratch::with(scenario).run("run scenario.yaml --no-report").exits(99).prints("cause: race").prints("ProfileStore");
}
