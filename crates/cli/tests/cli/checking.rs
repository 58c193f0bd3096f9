//! `check`.

use serde_json::{Value, json};

use crate::support::{Scratch, result_of};

const GAME: &str = "\
platform: roblox
duration: 1h
users: {concurrent: 2000, session: {lognormal: {median: 10m, p95: 30m}}, groups: {whale: 20%, regular: 80%}}
servers: {capacity: 40}
clients: {job: {count: 2}}
workloads:
  load: {per: user, when: join, call: UpdateAsync, size: 20KB}
  autosave: {per: user, every: 2m, call: UpdateAsync, size: 20KB}
  shop: {per: user, only: whale, rate: 2/min, chance: 50%, call: IncrementAsync, store: Coins}
  config: {per: user, rate: 1/min, call: GetAsync, key: config}
  round: {per: server, every: 5m, each: user, call: OrderedDataStore.SetAsync, store: Board}
  board: {per: server, every: 30s, call: GetSortedAsync, store: Board}
  migrate: {per: job, loop: forever, call: DeleteDataStoreEntry, key: 'old_{n}', pace: {rate: 60/min, burst: 1}}
";

const FLEET: &str = "\
platform: roblox
duration: 10m
users: {concurrent: 400}
servers: {count: 10}
workloads:
  save: {per: user, every: 10s, call: SetAsync}
  world: {per: server, every: 20s, call: SetAsync, key: world, size: 100KB}
  board: {per: server, every: 5s, call: GetSortedAsync, store: Board}
";

const HOMES: &str = "\
platform: nest-sandbox
duration: 3h
homes: {family: {count: 2, users: 2, devices: {thermostat: 2, camera: 1}}}
projects: {a: {}, b: {}}
workloads:
  poll: {project: a, per: user, every: 20s, call: devices.list}
  heat: {project: a, per: thermostat, every: 1m, call: ThermostatTemperatureSetpoint.SetHeat}
  eco: {project: b, per: home, every: 2m, each: thermostat, call: ThermostatEco.SetMode}
  look: {project: b, per: device, every: 30s, call: devices.get}
";

fn steady<'a>(estimate: &'a Value, limit: &str) -> &'a Value {
    estimate["limits"].as_array().unwrap().iter().find(|steady| steady["limit"] == limit).unwrap()
}

fn warnings(scenario: &str, kind: &str) -> Vec<Value> {
    let estimate = result_of("check", scenario);
    estimate["warnings"].as_array().unwrap().iter().filter(|warning| warning["kind"] == kind).cloned().collect()
}

#[track_caller]
fn assert_near(reckoned: &Value, simulated: f64, limit: &str) {
    let reckoned = reckoned.as_f64().unwrap();
    assert!((reckoned / simulated - 1.0).abs() < 0.03, "{limit}: {reckoned} reckoned, {simulated} simulated");
}

#[test]
fn agrees_with_the_busiest_counters_of_a_simulation_on_both_platforms() {
    // A peak of thirty requests moves by more than 3% if one comes a little late, so nothing here takes time.
    for (scenario, limits) in [(FLEET, 6), (HOMES, 6)] {
        let scenario = format!("{scenario}service: {{latency: 0s, failure_rate: 0%}}");
        let (estimate, result) = (result_of("check", &scenario), result_of("run", &scenario));
        let mut compared = 0;
        for steady in estimate["limits"].as_array().unwrap() {
            let (level, name) = steady["limit"].as_str().unwrap().split_once('.').unwrap();
            // Where a period does not hold a whole number of firings, the worst one is above the average.
            if steady["demand"].as_f64().unwrap().fract().abs() < 1e-6 && steady["use"].is_number() {
                assert_near(&steady["use"], result["limits"][level][name]["peak_use"].as_f64().unwrap(), name);
                compared += 1;
            }
        }
        assert!(compared >= limits - 1, "{estimate}");
    }
}

#[test]
fn agrees_with_the_mean_traffic_of_a_game_with_churn_a_cache_and_a_job() {
    let (estimate, result) = (result_of("check", GAME), result_of("run --set warmup=20m --set replications=3", GAME));
    for name in ["StandardRead", "StandardWrite", "StandardRemove", "OrderedWrite", "OrderedList"] {
        let a_minute = result["limits"]["experience"][name]["offered"].as_f64().unwrap() / 40.0;
        assert_near(&steady(&estimate, &format!("experience.{name}"))["demand"], a_minute, name);
    }
}

#[test]
fn agrees_where_visits_cut_loops_and_timers_short_and_workloads_share_a_cached_key() {
    let scenario = "\
platform: roblox
duration: 70m
users: {concurrent: 1000, session: {uniform: [1m, 5m]}}
servers: {count: 50}
workloads:
  intro: {per: user, loop: 3, wait: 20s, call: SetAsync}
  board: {per: user, every: 5m, first: {uniform: [50%, 150%]}, count: 5, call: OrderedDataStore.SetAsync, store: Board}
  often: {per: user, rate: 10/min, call: GetAsync, key: config}
  seldom: {per: user, rate: 1/min, call: GetAsync, key: config}
";
    let (estimate, result) = (result_of("check", scenario), result_of("run --set warmup=10m", scenario));
    for name in ["StandardRead", "StandardWrite", "OrderedWrite"] {
        let a_minute = result["limits"]["experience"][name]["offered"].as_f64().unwrap() / 60.0;
        assert_near(&steady(&estimate, &format!("experience.{name}"))["demand"], a_minute, name);
    }
}

#[test]
fn gives_the_load_at_which_demand_crosses_its_allowance() {
    let scenario = "\
platform: roblox
duration: 10m
users: {concurrent: 500}
servers: {capacity: 20}
clients: {job: {count: 1}}
workloads:
  publish: {per: server, every: 1m, call: SetAsync, key: world, size: 80KB}
  score: {per: user, every: 10s, call: OrderedDataStore.SetAsync, store: Board}
  sweep-up: {per: job, rate: 700/min, call: DeleteDataStoreEntry, key: 'old_{n}'}
";
    let estimate = result_of("check", scenario);
    let crosses = |limit| &steady(&estimate, limit)["crosses"];
    // 51 writes of 80 KB fit 4 MB; 6n fits 30 + 5n up to 30; 700 fits 300 + 40n from 10.
    assert_eq!(crosses("key.write"), &json!({"at": 1020.0, "of": "users", "over_above": true}));
    assert_eq!(crosses("server.OrderedWrite"), &json!({"at": 30.0, "of": "users_per_server", "over_above": true}));
    assert_eq!(crosses("experience.StandardRemove"), &json!({"at": 10.0, "of": "users", "over_above": false}));
    assert_eq!(crosses("server.StandardWrite"), &Value::Null);
}

const PACED: &str = "\
duration: 10m
calls: {get: {}}
users: {concurrent: 2000}
pacers: {shared: {rate: 90/min}}
workloads: {browse: {per: user, rate: 1/min, call: get, pace: shared}}
thresholds: [loss_rate < 0.1%]
";

#[test]
fn a_shared_pacer_is_crossed_like_a_limit() {
    let crosses = json!({"at": 90.0, "of": "users", "over_above": true});
    assert_eq!(steady(&result_of("check", PACED), "pacers.shared")["crosses"], crosses);
}

#[test]
fn a_run_that_passes_says_what_it_only_put_off() {
    let run = |scenario: &str| Scratch::with(scenario).run("run scenario.yaml --no-report").exits(0);
    run(PACED).prints("are unfinished at the end").prints("above what `pacers.shared` allows");
    let hourly = "platform: nest-sandbox\nduration: 10m\nhomes: {flat: {devices: {thermostat: 1}}}\n\
        workloads: {nudge: {per: thermostat, every: 15s, call: ThermostatMode.SetMode}}";
    run(hourly).prints("above what `device.thermostat_hour` allows");
    let scratch =
        Scratch::with(&format!("{hourly}\nthresholds: [dropped == 0]\nsweep: {{workloads.nudge.every: [1m, 15s]}}"));
    scratch.run("sweep scenario.yaml --no-report").exits(0).prints("At `workloads.nudge.every=15s`: Steady demand");
    scratch.run("advise scenario.yaml --no-report").exits(0).prints("Steady demand is above");
    assert_eq!(result_of("run", hourly)["overdrawn_limits"], json!(["device.thermostat_hour"]));
    assert!(!run(&hourly.replace("15s", "1m")).stdout.contains("Steady demand"));
}

#[test]
fn does_not_add_up_workloads_that_take_turns() {
    let scenario = FLEET.replace("call: SetAsync}", "call: SetAsync, until: 5m}").replace("size: 100KB", "from: 5m");
    assert_eq!(steady(&result_of("check", &scenario), "experience.StandardWrite")["demand"], 400.0 * 6.0);
}

#[test]
fn warns_of_a_join_storm_until_a_delay_spreads_it() {
    let storm = GAME.replace("when: join,", "when: join, count: 4,");
    let found = warnings(&storm, "join_storm");
    assert_eq!((&found[0]["room"], &found[0]["queue"]), (&json!(120.0), &json!(30)));
    assert_near(&found[0]["demand"], 4.0 * 40.0, "a join storm");
    assert!(warnings(GAME, "join_storm").is_empty());
    assert!(warnings(&storm.replace("count: 4,", "count: 4, delay: {uniform: [0s, 10s]},"), "join_storm").is_empty());
}

#[test]
fn warns_of_timers_in_phase_and_of_servers_that_together_exceed_the_experience() {
    assert!(warnings(FLEET, "in_phase").is_empty());
    let found = warnings(&FLEET.replace("every: 20s", "every: 10m, phase: 0s").replace("100KB", "500KB"), "in_phase");
    assert_eq!((&found[0]["limit"], &found[0]["demand"]), (&json!("key.write"), &json!(10.0 * 500.0 * 1024.0)));
    let together = warnings(FLEET, "servers_together");
    let writes = together.iter().find(|warning| warning["limit"] == "experience.StandardWrite").unwrap();
    assert_eq!(
        (&writes["demand"], &writes["room"]),
        (&json!(10.0 * 60.0 + 400.0 * 40.0), &json!(300.0 + 400.0 * 20.0))
    );
}

#[test]
fn validates_the_sweep_and_the_plan_too() {
    let check = |more: &str| Scratch::with(&format!("{FLEET}{more}")).run("check scenario.yaml --no-report");
    check("").exits(0).prints("key.write");
    check("sweep: {workloads.save.every: [10s, soon]}").exits(2).says("soon");
    check("plan: {maximize: users.concurrent, between: [1, 9]}").exits(2).says("thresholds");
}
