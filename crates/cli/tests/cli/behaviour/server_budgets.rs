//! A Roblox server's budgets, its queues of 30, and the codes 301 to 306.

use super::case::{Case, roblox, scenario};

/// One empty server makes so many calls at once.
fn burst(call: &str, count: u32) -> Case {
    roblox(&format!(
        "
        duration: 500ms
        servers: {{count: 1}}
        workloads:
          burst: {{per: server, at: 0s, count: {count}, call: {call}, key: 'k{{n}}'}}
        "
    ))
}

#[test]
fn the_startup_budget_goes_at_once_and_the_queue_drains_at_the_refill_rate() {
    let result = burst("SetAsync", 175).set("duration=45s").set("servers.count=2").run();
    result.is("requests", 350).is("ok", 2 * (120 + 30)).is("errors.302", 50).is("lost", 50);
    result.is("limits.server.StandardWrite.queued", 60).is("max", 30).is("drop_rate", 50.0 / 350.0);
}

#[test]
fn each_function_has_its_own_budget_and_code() {
    for (call, budget, error) in [
        ("GetAsync", 120, "301"),
        ("SetAsync", 120, "302"),
        ("IncrementAsync", 120, "303"),
        ("UpdateAsync", 120, "304"),
        ("GetSortedAsync", 6, "305"),
        ("RemoveAsync", 120, "306"),
        ("OrderedDataStore.GetAsync", 120, "301"),
        ("OrderedDataStore.SetAsync", 15, "302"),
        ("OrderedDataStore.IncrementAsync", 15, "303"),
        ("OrderedDataStore.RemoveAsync", 15, "306"),
        ("ListKeysAsync", 6, "ListKeysAsyncThrottle"),
    ] {
        burst(call, 170)
            .run()
            .is("ok", budget)
            .is("dropped", 170 - budget - 30)
            .is(&format!("errors.{error}"), 140 - budget);
    }
    // 120 reads go at once, and their writes meet the ordered budget.
    burst("OrderedDataStore.UpdateAsync", 120).run().is("ok", 15).is("errors.304", 120 - 15 - 30);
}

#[test]
fn the_refill_follows_the_players() {
    burst("GetAsync", 150)
        .set("duration=1m")
        .set("users.concurrent=5")
        .run()
        .is("max", 30.0 * 60.0 / (60.0 + 40.0 * 5.0));
}

#[test]
fn an_idle_budget_stops_at_three_minutes_unless_assumed_otherwise() {
    let later = burst("GetAsync", 260).set("duration=21m").set("workloads.burst.at=20m");
    later.run().is("errors.301", 260 - 3 * 60 - 30);
    later.set("assume.budget_cap=unlimited").run().is("dropped", 0).is("max", 0);
}

#[test]
fn studio_starts_with_larger_budgets() {
    for (call, budget) in [("GetAsync", 600), ("OrderedDataStore.SetAsync", 120), ("GetSortedAsync", 35)] {
        let case = burst(call, 700).set("users.concurrent=50").set("duration=1ms");
        case.set("assume.startup_burst=studio").run().is("ok", budget).is("pending", 30);
    }
}

fn lists_then_gets(lists: u32, gets: u32) -> Case {
    roblox(&format!(
        "
        duration: 10m
        servers: {{count: 1}}
        workloads:
          list: {{per: server, at: 0s, count: {lists}, call: ListKeysAsync}}
          get: {{per: server, at: 0s, count: {gets}, call: GetAsync, key: 'k{{n}}'}}
        "
    ))
}

#[test]
fn request_types_that_share_a_queue_share_its_places() {
    let case = lists_then_gets(6 + 18, 120 + 20);
    case.run().is("errors.301", 18 + 20 - 30).is("workloads.list.max", 18 * 12).is("workloads.get.max", 12);
    case.set("assume.queues=per_request_type").run().is("dropped", 0);
}

#[test]
fn only_a_strict_queue_holds_a_read_behind_slower_lists() {
    let case = lists_then_gets(6 + 2, 120 + 1);
    case.run().is("workloads.get.max", 1);
    case.set("assume.queue_order=strict").run().is("workloads.get.max", 2 * 12);
}

#[test]
fn a_games_own_rate_limit_replaces_the_default() {
    // 30 + 6 x 5 is one a second, from 1s to 299s, against two a second.
    roblox(
        "
        duration: 5m
        users: {concurrent: 5}
        servers: {count: 1}
        limits: {server: {StandardWrite: {base: 30, per_user: 6, start: 0}}}
        workloads:
          save: {per: user, every: 2500ms, phase: 0s, until: 299s, call: SetAsync}
        ",
    )
    .run()
    .is("requests", 600)
    .is("ok", 299)
    .is("pending", 28)
    .is("errors.302", 600 - 299 - 28);
}

#[test]
fn a_balance_above_the_cap_stays_but_is_not_refilled() {
    // The cap is 30. Of the 120, 80 are left after the first burst, and no more five minutes later.
    roblox(
        "
        duration: 301s
        servers: {count: 1}
        limits: {server: {StandardWrite: {base: 10}}}
        workloads:
          first: {per: server, at: 0s, count: 40, call: SetAsync}
          second: {per: server, at: 5m, count: 100, call: SetAsync}
        ",
    )
    .run()
    .is("workloads.second.ok", 80);
}

#[test]
fn requests_that_are_never_sent_count_in_the_times() {
    let starved = burst("SetAsync", 35).set("duration=3m").set("limits.server.StandardWrite={base: 0, start: 0}");
    let result = starved.set("thresholds=[p95 < 1m]").run_failing();
    result.is("pending", 30).is("unfinished", 30).is("errors.302", 5).is("max", 180);
}

#[test]
fn an_updates_read_is_free_from_the_cache_only_if_assumed() {
    let case = roblox(
        "
        duration: 10s
        servers: {count: 1}
        limits: {server: {StandardRead: {base: 0, start: 1}}}
        workloads:
          get: {per: server, at: 0s, call: GetAsync, key: k}
          update: {per: server, at: 1s, call: UpdateAsync, key: k}
        ",
    );
    case.run().is("workloads.update.pending", 1);
    case.set("assume.update_read=cached").run().is("workloads.update.ok", 1);
}

/// github.com/qvyra/geode, docs/benchmarks.md: 9 of 160 dropped, and the load behind them done in 31.2 to 31.7 s.
#[test]
fn a_full_queue_behaves_as_on_a_live_server() {
    scenario(
        "
        platform: roblox
        duration: 50s
        replications: 41
        assume: {failures: none}
        servers: {count: 1}
        workloads:
          flood: {per: server, at: 0s, count: 160, call: UpdateAsync, cancel: true, key: 'filler{n}'}
          load: {per: server, at: 5ms, call: UpdateAsync, key: player, retry: {attempts: 3, wait: 1s}}
        ",
    )
    .run()
    .within("workloads.flood.errors.304", 9, 10)
    .is("limits.server.StandardWrite.queued", 0)
    .is("workloads.load.dropped", 1)
    .is("workloads.load.completed", 1)
    .near("workloads.load.p50", 31.45, 2);
}

#[test]
fn a_first_balance_may_be_a_multiple_of_the_allowance() {
    let burst = "duration: 1s\nusers: {concurrent: 5}\nservers: {count: 1}\ncalls: {get: {charges: [host.budget]}}\n\
        limits: {host: {budget: {algorithm: token_bucket, by: [server], base: 10, per_user: 2, period: 1h, start: 2x}}}\n\
        workloads: {burst: {per: server, at: 0s, count: 100, call: get}}";
    super::case::scenario(burst).run().is("ok", 2 * (10 + 2 * 5));
    super::case::scenario(burst).set("limits.host.budget.start=unlimited").run().is("ok", 100);
}
