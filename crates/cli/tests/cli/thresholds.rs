//! Thresholds: when they hold, and when they are refused.

use crate::support::{RANDOM, Ran, Scratch, TWO_BURSTS};

fn judge_in(scenario: &str, threshold: &str) -> Ran {
    Scratch::with(&format!("{scenario}thresholds:\n  - {threshold}\n")).run("run scenario.yaml --json --no-report")
}

fn judge(threshold: &str) -> Ran {
    judge_in(TWO_BURSTS, threshold)
}

#[test]
fn any_number_of_the_result_can_be_named() {
    for threshold in [
        "drop_rate <= 25%",
        "drop_rate < 0.26",
        "worst_minute.drop_rate == 30%",
        "errors.Busy == 4",
        "workloads.burst.errors.OverQuota == 1",
        "workloads.burst.p50 < 1ms",
        "limits.host.minute.peak_use > 100%",
        "limits.account.hour.drops.workloads.burst == 1",
        "servers.peak == 0",
    ] {
        assert_eq!(judge(threshold).exits(0).json()["passed"], true, "{threshold}");
    }
}

#[test]
fn one_that_fails_exits_99_with_what_was_measured() {
    let result = judge("drop_rate < 25%").exits(99).json();
    assert_eq!(result["passed"], false);
    assert_eq!(result["thresholds"][0]["value"], 0.25);
}

#[test]
fn an_error_that_did_not_occur_counts_as_zero() {
    let calm = TWO_BURSTS.replace("count: 10", "count: 1");
    judge_in(&calm, "errors.OverQuota == 0").exits(0);
    judge_in(&calm, "limits.host.minute.drops.on_new_servers == 0").exits(0);
}

#[test]
fn the_end_of_an_interval_can_be_named_with_replications() {
    judge_in(&format!("{RANDOM}replications: 3\n"), "intervals.drop_rate.high < 50%").exits(0);
    judge_in(RANDOM, "intervals.drop_rate.high < 50%").exits(2);
}

#[test]
fn one_with_nothing_to_measure_fails() {
    let with_idle = format!("{TWO_BURSTS}  rare: {{per: app, rate: 0.000001/h, call: get}}\n");
    for threshold in ["workloads.rare.p99 < 5s", "workloads.rare.lost == 0", "users.affected < 1%"] {
        assert!(judge_in(&with_idle, threshold).exits(99).json()["thresholds"][0]["value"].is_null());
    }
    judge_in(&with_idle, "workloads.rare.actions == 0").exits(0);
}

#[test]
fn no_user_is_affected_or_spared_where_no_workload_belongs_to_one() {
    let game = |per: &str| {
        let people = "platform: roblox\nduration: 2m\nusers: {concurrent: 20}\nservers: {capacity: 10}";
        format!("{people}\nworkloads:\n  read: {{{per}, every: 30s, call: GetAsync, key: motd}}\n")
    };
    assert!(judge_in(&game("per: server"), "users.affected < 50%").exits(99).json()["users"]["affected"].is_null());
    judge_in(&game("per: user"), "users.affected < 50%").exits(0);
    judge_in(&game("per: server, each: user"), "users.affected < 50%").exits(0);
}

#[test]
fn a_run_that_counts_nothing_does_not_pass() {
    judge_in(&RANDOM.replace("1/s", "0.000001/h"), "dropped == 0").exits(99);
}

#[test]
fn an_unknown_name_is_refused_with_its_line_and_the_nearest() {
    judge("workloads.bursts.lost == 0").exits(2).says("scenario.yaml:10").says("did you mean `burst`?");
    judge("droprate < 1%").exits(2).says("did you mean `drop_rate`?");
    judge("errors.Bussy == 0").exits(2).says("did you mean `Busy`?");
    judge("limits.host.hour.dropped == 0").exits(2).says("no `hour` under `limits.host`");
    judge("workloads.burst < 1").exits(2).says("not a number");
    judge("players.final_saves_lost == 0").exits(2).says("`players`");
}

#[test]
fn a_workloads_name_does_not_change_the_unit() {
    for name in ["warmup", "max", "v1.5", "drop_rate", "log.errors"] {
        let scenario = TWO_BURSTS.replace("burst:", &format!("{name}:"));
        let drops = format!("limits.host.minute.drops.workloads.{name} == 4");
        assert_eq!(judge_in(&scenario, &drops).exits(0).json()["thresholds"][0]["unit"], "count");
        judge_in(&scenario, &format!("{drops}s")).exits(2).says("plain number");
        judge_in(&scenario, &format!("workloads.{name}.p50 < 1s")).exits(0);
    }
}

#[test]
fn only_an_averaged_figure_has_an_interval() {
    let replicated = format!("{RANDOM}replications: 3\n");
    judge_in(&replicated, "intervals.completed.low > 0").exits(0);
    judge_in(&replicated, "intervals.max.high < 1s").exits(2).says("`max` has no interval");
    judge_in(&replicated, "intervals.p99 < 1s").exits(2).says("`intervals.p99.high`");
    judge_in(&replicated, "intervals.p99.hihg < 1s").exits(2).says("did you mean `high`?");
    judge_in(&replicated, "intervals.high < 1s").exits(2).says("no `high` under `intervals`");
}

#[test]
fn a_bound_in_the_wrong_unit_is_refused() {
    judge("drop_rate < 1").exits(2).says("drop_rate < 1%");
    judge("p99 < 500").exits(2).says("is a time");
    judge("dropped < 1%").exits(2).says("plain number");
    judge("loss_rate < 5s").exits(2).says("is a share");
}

#[test]
fn a_name_of_any_kind_may_hold_capitals_and_dots() {
    let scratch = Scratch::with(
        "duration: 1m
services: {Big.Service: {}}
calls: {Map.Get: {service: Big.Service, charges: [Host.PerMinute, Host.Tokens]}}
queues: {Main.Queue: 1}
limits:
  Host:
    PerMinute: {algorithm: token_bucket, by: [client], base: 100, period: 1m, queue: Main.Queue}
    Tokens: {algorithm: fixed_window, base: 50, period: 1m, unit: Words}
prices: {Per.Word: {calls: [Map.Get], unit: Words, price: 1}}
pools: {Big.Pool: {workers: 20}}
clients: {app: {}}
workloads:
  read: {per: app, at: 1s, count: 8, call: Map.Get, pool: Big.Pool, amounts: {Words: 10}}
thresholds:
  - calls.Map.Get.requests == 8
  - CALLS.map.get.amounts.words == 50
  - services.Big.Service.dropped == 3
  - causes.Host.Tokens.lost == 3
  - causes.outage.lost == 0
  - pools.Big.Pool.offered == 8
  - queues.Main.Queue.deepest == 0
  - cost.items.Per.Word.total == 50
",
    );
    scratch.run("run scenario.yaml --no-report").exits(0).prints("all 8 thresholds hold");
}

#[test]
fn a_store_may_have_a_workloads_name_in_other_letters() {
    let scenario = "platform: roblox\nduration: 1m\nservers: {count: 1}\n\
        workloads: {config: {per: server, at: 1s, call: GetAsync, store: Config, key: all}}\n";
    judge_in(scenario, "stores.Config.busiest_minute == 1").exits(0);
}
