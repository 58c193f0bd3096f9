//! What advice may change, and what it must leave alone.

use serde_json::Value;

use crate::advising::{HOT_KEY, JOB, followed, kinds, list};
use crate::support::{Scratch, result_of};

/// Of 50 calls at once, 5 fit at once and one more each second.
const BURST: &str = "\
duration: 20m
clients: {app: {count: 50}}
calls: {get: {charges: [api.rate]}}
limits: {api: {rate: {algorithm: token_bucket, base: 60, period: 1m, cap: 5}}}
workloads:
  load: {per: app, at: [1m, 5m, 10m], call: get, retry: {wait: 1s, deadline: 3s}}
thresholds: [lost == 0]
";

/// A slider sends eight setpoints in four seconds, and a thermostat takes five a minute.
const SLIDER: &str = "\
platform: nest-sandbox
duration: 2h
homes: {house: {devices: {thermostat: 1}}}
workloads:
  slider: {per: thermostat, every: 20m, count: 8, gap: 500ms, call: ThermostatTemperatureSetpoint.SetHeat}
thresholds: [lost == 0, max < 20s]
";

/// Every change that was proposed, or tried alone and found wanting.
fn tried(advice: &Value) -> Vec<&Value> {
    let proposed = list(&advice["proposals"]).iter().flat_map(|proposal| list(&proposal["changes"]));
    proposed.chain(list(&advice["not_enough"])).collect()
}

fn proposal_to<'a>(advice: &'a Value, kind: &str) -> &'a Value {
    let found = list(&advice["proposals"]).iter().find(|proposal| kinds(proposal) == [kind]);
    found.unwrap_or_else(|| panic!("no {kind} in {}", advice["proposals"]))
}

fn with_advice(scenario: &str, proposal: &Value) -> Value {
    let flags = list(&proposal["set"]).iter().flat_map(|setting| ["--set", setting.as_str().unwrap()]);
    let scratch = Scratch::with(scenario);
    let output = scratch.command("run scenario.yaml --json --no-report").args(flags).output().unwrap();
    crate::support::Ran::from(output).json()
}

#[test]
fn a_deadline_stays() {
    let advice = Scratch::with(BURST).run("advise scenario.yaml --json --no-report").exits(99).json();
    let back_off = tried(&advice).into_iter().find(|change| change["kind"] == "back_off").unwrap();
    assert!(back_off["set"].to_string().contains("deadline: 3s"), "{back_off}");
}

#[test]
fn a_variable_that_also_sets_a_requirement_is_left_alone() {
    let scenario = HOT_KEY.replace("every: 1m", "every: $round, deadline: $round") + "vars: {round: 1m}";
    let advice = followed(&scenario);
    assert!(
        proposal_to(&advice, "longer_interval")["set"][0].as_str().unwrap().starts_with("workloads.publish.every=")
    );
    let free = followed(&scenario.replace(", deadline: $round", ""));
    assert!(proposal_to(&free, "longer_interval")["set"][0].as_str().unwrap().starts_with("vars.round="));
}

#[test]
fn a_random_delay_is_never_shorter_than_the_scenario_s_own() {
    let advice =
        followed(&BURST.replace("retry: {wait: 1s, deadline: 3s}", "delay: 7s, retry: {attempts: 3, wait: 1s}"));
    let delay = tried(&advice).into_iter().find(|change| change["kind"] == "random_delay").unwrap();
    assert!(delay["set"][0].as_str().unwrap().contains("[7s, "), "{delay}");
}

#[test]
fn setpoints_are_debounced() {
    for bound in ["20s", "5s"] {
        let advice = result_of("advise", &SLIDER.replace("20s", bound));
        assert_eq!(kinds(&advice["proposals"][0]), ["merge"]);
        assert_eq!(with_advice(SLIDER, &advice["proposals"][0])["passed"], true);
    }
}

#[test]
fn only_overwrites_of_one_key_are_debounced() {
    let tries_merge = |step: &str| {
        let workload = format!("{{per: server, every: 10m, count: 900, gap: 10ms, {step}}}");
        let scenario = format!(
            "{{platform: roblox, duration: 20m, servers: {{count: 1}}, workloads: {{w: {workload}}}, thresholds: [dropped == 0]}}"
        );
        tried(&result_of("advise --replications 1", &scenario)).iter().any(|change| change["kind"] == "merge")
    };
    assert!(tries_merge("call: SetAsync"));
    for step in [
        "call: IncrementAsync",
        "call: UpdateAsync",
        "call: GetAsync, cache: false",
        "call: SetAsync, key: 'receipt_{n}'",
    ] {
        assert!(!tries_merge(step), "{step}");
    }
}

#[test]
fn random_failures_get_a_plain_retry() {
    let scenario = "\
platform: roblox
duration: 10m
users: {concurrent: 1000}
servers: {capacity: 20}
workloads: {save: {per: user, every: 1m, call: SetAsync}}
thresholds: [lost == 0]
";
    assert_eq!(kinds(&followed(scenario)["proposals"][0]), ["retry"]);
}

#[test]
fn whoever_shares_a_split_key_uses_all_of_its_parts() {
    let hot_reads = HOT_KEY.replace("every: 1m, call: SetAsync", "every: 10s, call: GetAsync");
    for (hot, other) in [(HOT_KEY, "GetAsync"), (&hot_reads, "SetAsync")] {
        let tool =
            format!("  tool: {{per: server, at: 1m, chance: 10%, call: {other}, key: world, size: 10KB}}\nthresholds");
        let scenario = hot.replace("thresholds", &tool);
        let advice = followed(&scenario);
        let split = proposal_to(&advice, "split_key");
        let spread = list(&split["set"]).iter().find_map(|set| set.as_str()?.strip_prefix("workloads.publish.spread="));
        let tool = &with_advice(&scenario, split)["workloads"]["tool"];
        let (actions, ways) = (tool["actions"].as_u64().unwrap(), spread.unwrap().parse::<u64>().unwrap());
        assert!(actions > 0 && tool["requests"] == actions * ways, "{split}");
    }
}

#[test]
fn a_division_names_each_share_and_leaves_a_small_job_unpaced() {
    let small = "  audit: {per: bot, every: 1m, call: UpdateDataStoreEntry, key: log}\nthresholds";
    let scenario = JOB.replace("{worker:", "{bot: {count: 1}, worker:").replace("thresholds", small);
    let advice = result_of("advise", &scenario);
    let division = &advice["division"]["changes"][0];
    assert_eq!(division["workloads"], serde_json::json!(["migrate"]));
    let parties: Vec<&Value> = list(&division["shares"]).iter().map(|share| &share["party"]).collect();
    assert_eq!(parties, ["servers", "audit", "migrate"]);
    let total: f64 = list(&division["shares"]).iter().map(|share| share["amount"].as_f64().unwrap()).sum();
    assert!((1100.0..=300.0 + 20.0 * 50.0).contains(&total), "{division}");
    Scratch::with(&scenario).run("advise scenario.yaml --no-report").prints("It needs no pace");
}

#[test]
fn any_name_of_a_workload_works() {
    for name in ["misc.", "mode=fast", ".a..b", "save.v2", "say \"hi\"", " padded "] {
        let advice = followed(&HOT_KEY.replace("publish:", &format!("{}:", serde_json::json!(name))));
        assert!(list(&advice["proposals"]).len() >= 3, "{name}");
    }
    let beside = HOT_KEY.replace("thresholds", "  publish.every: {per: server, at: 1m, call: GetAsync}\nthresholds");
    proposal_to(&followed(&beside), "longer_interval");
}

#[test]
fn a_limit_or_a_pacer_that_fails_only_after_the_run_gets_advice() {
    // 100 users who poll every minute ask for twice what either allows.
    let daily = "limits: {host: {day: {algorithm: fixed_window, base: 72000, period: 1d, calls: [get]}}}";
    for (service, pace) in [(daily, ""), ("pacers: {out: {rate: 50/min}}", ", pace: out")] {
        let scenario = format!(
            "duration: 20m\ncalls: {{get: {{}}}}\n{service}\nusers: {{concurrent: 100}}\n\
             workloads: {{poll: {{per: user, every: 1m, call: get{pace}}}}}\nthresholds: [drop_rate < 1%]\n"
        );
        let advice = followed(&scenario);
        let every = proposal_to(&advice, "longer_interval")["set"][0].as_str().unwrap();
        assert!(["workloads.poll.every=2m", "workloads.poll.every=150s"].contains(&every), "{every}");
    }
}

#[test]
fn play_that_a_crash_loses_is_answered_by_more_frequent_saves() {
    // Each of 300 players loses half an interval on average: 750 minutes, and 300 at an interval of two minutes.
    let crash = "\
platform: roblox
duration: 20m
users: {concurrent: 300}
servers: {capacity: 30}
workloads:
  save: {per: user, every: 5m, call: SetAsync, role: save}
  last: {per: user, when: leave, call: SetAsync, role: final_save}
events: {boom: {at: 10m, crash: 100%}}
thresholds: [players.play_minutes_lost < 340]
";
    let advice = result_of("advise", crash);
    assert_eq!(proposal_to(&advice, "shorter_interval")["set"], serde_json::json!(["workloads.save.every=2m"]));
}

#[test]
fn a_hot_key_brings_no_advice_for_workloads_on_other_keys() {
    let others = "workloads:\n  own: {per: user, every: 1m, call: SetAsync, key: \"player_{user}\", size: 40KB}";
    let advice = result_of("advise", &HOT_KEY.replace("workloads:", others));
    let is_about_own = |change: &&Value| list(&change["workloads"]).iter().any(|name| name == "own");
    let about_own: Vec<_> = tried(&advice).into_iter().filter(is_about_own).map(|change| &change["kind"]).collect();
    assert!(about_own.is_empty(), "{about_own:?}");
    assert!(!list(&advice["proposals"]).is_empty());
}
