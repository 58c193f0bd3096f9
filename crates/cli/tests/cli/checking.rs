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
fn assert_near(checked: &Value, simulated: f64, limit: &str) {
    let checked = checked.as_f64().unwrap();
    assert!((checked / simulated - 1.0).abs() < 0.03, "{limit}: {checked} checked, {simulated} simulated");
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
  sweep-up: {per: job, rate: 690/min, call: DeleteDataStoreEntry, key: 'old_{n}'}
service: {failure_rate: 0%}
";
    let estimate = result_of("check", scenario);
    let crosses = |limit| &steady(&estimate, limit)["crosses"];
    // 51 writes of 80 KB fit 4 MB; 6n fits 30 + 5n up to 30; 690 fits 300 + 40n from 10.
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
fn does_not_add_up_workloads_that_take_turns() {
    let scenario = FLEET.replace("call: SetAsync}", "call: SetAsync, until: 5m}").replace("size: 100KB", "from: 5m");
    assert_near(&steady(&result_of("check", &scenario), "experience.StandardWrite")["demand"], 400.0 * 6.0, "writes");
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

#[test]
fn reads_at_one_instant_all_miss_the_cache_and_a_rare_read_does_not_hide_a_frequent_one() {
    let game = "platform: roblox\nduration: 10m\nusers: {concurrent: 2000}\nservers: {capacity: 20}\nworkloads:\n";
    let each = "  round: {per: server, every: 30s, each: user, call: GetAsync, key: config, size: 15KB}";
    let polls = "  poll: {per: server, every: 5s, call: GetAsync, key: config, size: 30KB}
  boot: {per: server, every: 1h, call: GetAsync, key: config, size: 30KB}";
    for (workloads, kilobytes) in [(each, 2000.0 * 2.0 * 15.0), (polls, 100.0 * 12.0 * 30.0)] {
        let estimate = result_of("check", &format!("{game}{workloads}"));
        assert_near(&steady(&estimate, "key.read")["demand"], kilobytes * 1024.0, workloads);
    }
}

#[test]
fn a_shared_counter_grows_with_a_million_users_and_a_servers_or_a_users_does_not() {
    let scenario = "\
platform: roblox
duration: 10m
users: {concurrent: 1000000, shape: {0s: 1%, 5m: 100%}, groups: {whale: 1%, regular: 99%}}
servers: {capacity: 50}
workloads:
  save: {per: user, rate: 2/min, call: SetAsync, size: 10KB}
  hoard: {per: user, only: whale, rate: 6/min, call: SetAsync, size: 10KB}
  shop: {per: server, rate: 1/min, call: GetAsync, key: 'shop_{shard}', spread: {keys: 3, skew: 1}, cache: false}
";
    let estimate = result_of("check", scenario);
    assert_eq!(estimate["load"], json!({"at": 1e6, "of": "users", "servers": 2e4}));
    for (limit, demand) in [
        ("experience.StandardWrite", 1e6 * 2.06),
        ("server.StandardWrite", 50.0 * 2.06),
        ("key.write", 8.0 * 10.0 * 1024.0),
        ("key.read", 2e4 * 1024.0 / (1.0 + 1.0 / 2.0 + 1.0 / 3.0)),
    ] {
        assert_near(&steady(&estimate, limit)["demand"], demand, limit);
    }
}

#[test]
fn a_long_period_holds_what_is_asked_within_it() {
    let scenario = "\
duration: 1h
limits:
  account: {day: {base: 100000, period: 24h, algorithm: fixed_window}}
  user: {day: {by: [user], base: 100, period: 24h, algorithm: fixed_window}}
calls: {get: {charges: [account.day, user.day]}}
users: {concurrent: 1000, session: 2h}
clients: {job: {}}
workloads:
  browse: {per: user, rate: 10/h, call: get}
";
    let estimate = result_of("check", scenario);
    assert_eq!(steady(&estimate, "account.day")["crosses"]["at"], (100_000.0_f64 / 240.0).floor());
    assert_near(&steady(&estimate, "user.day")["demand"], 20.0, "a session of two hours");
    let with_job = format!("{scenario}  import: {{per: job, rate: 100/s, until: 10m, call: get}}");
    assert_near(&steady(&result_of("check", &with_job), "account.day")["demand"], 240_000.0 + 60_000.0, "a day");
}

#[test]
fn counts_conflicts_as_a_run_does_and_says_when_they_feed_on_themselves() {
    let scenario = "\
platform: roblox
duration: 10h
users: {concurrent: 2000}
servers: {capacity: 20}
workloads:
  goal: {per: server, rate: 2/min, call: UpdateAsync, key: goal}
  save: {per: user, every: 1h, call: UpdateAsync}
";
    let (estimate, result) = (result_of("check", scenario), result_of("run", scenario));
    let [conflicts] = &estimate["conflicts"].as_array().unwrap()[..] else { panic!("{estimate}") };
    assert_eq!((&conflicts["workload"], &conflicts["growing"]), (&json!("goal"), &json!(false)));
    assert_near(&conflicts["per_minute"], result["workloads"]["goal"]["conflicts"].as_f64().unwrap() / 600.0, "goal");
    assert_eq!(result_of("check", &scenario.replace("2/min", "30/min"))["conflicts"][0]["growing"], true);
}

#[test]
fn bursts_collide_only_if_they_come_together() {
    let bursts = |second: &str| {
        let scenario = format!(
            "platform: roblox\nduration: 20m\nservers: {{count: 1}}\nworkloads:
  one: {{per: server, every: 5m, phase: 0s, until: 10m, count: 100, call: SetAsync, key: 'a{{n}}'}}
  two: {{per: server, {second}, count: 100, call: SetAsync, key: 'b{{n}}'}}"
        );
        let found = warnings(&scenario, "in_phase");
        found.iter().map(|warning| warning["demand"].as_f64().unwrap()).fold(0.0, f64::max)
    };
    assert_eq!(bursts("at: 5m"), 200.0);
    assert_eq!(bursts("at: 15m"), 100.0);
    assert_eq!(bursts("every: 5m, phase: 0s, from: 10m"), 100.0);
}

#[test]
fn warns_of_servers_that_close_together_until_the_restart_is_spread() {
    let scenario = "\
platform: roblox
duration: 20m
users: {concurrent: 30000}
servers: {capacity: 50}
workloads: {ledger: {per: server, when: close, call: SetAsync, key: ledger, size: 12KB}}
events: {update: {at: 5m, restart: 100%}}
";
    let found = warnings(scenario, "burst");
    assert_eq!((&found[0]["limit"], &found[0]["demand"]), (&json!("key.write"), &json!(600.0 * 12.0 * 1024.0)));
    assert!(warnings(&scenario.replace("100%", "100%, over: 5m"), "burst").is_empty());
}

#[test]
fn loops_and_cached_timers_that_start_in_step_count_at_their_mean() {
    let scenario = "\
platform: roblox
duration: 10m
service: {latency: 1s, failure_rate: 0%}
servers: {count: 5000}
workloads:
  poll: {per: server, every: 3s, call: GetAsync, key: config}
  job: {per: server, loop: forever, wait: 6s, call: SetAsync, key: 'row_{n}'}
";
    let estimate = result_of("check", scenario);
    // An answer is cached from 1s to 5s after its request, so every other poll is a miss.
    assert_near(&steady(&estimate, "experience.StandardRead")["demand"], 5000.0 * 60.0 / 6.0, "polls");
    assert_near(&steady(&estimate, "experience.StandardWrite")["demand"], 5000.0 * 60.0 / 7.0, "a loop");
}

#[test]
fn a_cycle_of_follow_ups_that_joining_starts_is_steady_traffic() {
    for session in ["", ", session: 10m", ", session: {exponential: 10m}"] {
        let scenario = format!(
            "platform: roblox\nduration: 1h\nservice: {{latency: 0s}}\nservers: {{capacity: 20}}
users: {{concurrent: 1000, shape: {{0s: 0%, 1m: 100%}}{session}}}
workloads:
  load: {{per: user, when: join, call: GetAsync, then: save, on_lost: save}}
  save: {{delay: 10s, call: SetAsync, then: save, on_lost: save}}"
        );
        assert_near(&steady(&result_of("check", &scenario), "experience.StandardWrite")["demand"], 6000.0, session);
    }
}
