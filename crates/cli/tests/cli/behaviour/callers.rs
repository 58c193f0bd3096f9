//! What careful callers do: use the cache, pace themselves, and look at the budget.

use super::case::{Case, roblox, scenario};

fn polling() -> Case {
    roblox(
        "
        duration: 1m
        servers: {count: 2}
        workloads:
          poll: {per: server, every: 1500ms, phase: 0s, call: GetAsync, key: motd}
        ",
    )
}

#[test]
fn each_server_answers_from_its_own_cache_for_four_seconds() {
    // A fetch every 4.5 s: 14 of each server's 40 reads.
    polling().run().is("ok", 80).is("cached", 2 * 26);
    polling().set("workloads.poll.cache=false").run().is("cached", 0);
}

#[test]
fn a_write_refreshes_the_cache() {
    let case = roblox(
        "
        duration: 1m
        servers: {count: 1}
        workloads:
          write: {per: server, every: 3s, phase: 0s, call: SetAsync, key: motd}
          read: {per: server, every: 3s, phase: 2s, call: GetAsync, key: motd}
        ",
    );
    case.run().is("cached", 20);
}

fn job_beside_players() -> Case {
    roblox(
        "
        duration: 3m
        users: {concurrent: 15}
        servers: {count: 1}
        clients: {worker: {count: 2}}
        workloads:
          backfill: {per: worker, at: 0s, count: 400, call: CreateDataStoreEntry, key: 'row{n}'}
          save: {per: user, at: 20s, call: SetAsync}
        ",
    )
}

#[test]
fn an_open_cloud_job_and_the_players_starve_each_other() {
    job_beside_players().run().is("workloads.backfill.ok", 300 + 20 * 15).is("workloads.save.lost", 15);
    let players_first = job_beside_players().set("workloads.backfill.at=30s").set("workloads.save.count=8").run();
    players_first.is("workloads.save.ok", 120).is("workloads.backfill.ok", 600 - 120);
}

#[test]
fn a_pace_is_each_workers_own_unless_they_share_a_pacer() {
    let own = job_beside_players().set("workloads.backfill.pace={rate: 240/min, burst: 1}");
    own.run().is("dropped", 0).is("workloads.backfill.max", 399.0 / 4.0);
    let shared = job_beside_players().set("pacers.all={rate: 300/min, burst: 10}").set("workloads.backfill.pace=all");
    shared.run().is("dropped", 0).is("workloads.backfill.max", 790.0 / 5.0);
}

fn guarded(otherwise: &str) -> Case {
    roblox(&format!(
        "
        duration: 3m
        servers: {{count: 1}}
        workloads:
          bulk: {{per: server, at: 0s, count: 200, call: SetAsync, budget: {{reserve: 20, otherwise: {otherwise}}}}}
          urgent: {{per: server, at: 500ms, count: 20, call: SetAsync}}
        "
    ))
}

#[test]
fn a_budget_guard_leaves_its_reserve_to_others() {
    guarded("skip").run().is("workloads.bulk.ok", 100).is("skipped", 100).is("workloads.urgent.max", 0);
    guarded("wait").run().is("ok", 220).is("workloads.bulk.max", 100 + 20).is("workloads.urgent.max", 0);
}

#[test]
fn a_retry_that_keeps_its_place_at_a_guard_goes_before_later_requests() {
    // The budget gains one request a second. The first request fails, and five more come before its retry.
    let waiting = |otherwise: &str| {
        roblox(&format!(
            "
            duration: 1m
            servers: {{count: 1}}
            limits: {{server: {{StandardWrite: {{base: 60, per_user: 0, start: 1}}}}}}
            events: {{down: {{at: 0s, outage: 50ms}}}}
            workloads:
              old: {{per: server, at: 0s, call: SetAsync, retry: {{attempts: 2, wait: 500ms}}, budget: {{otherwise: {otherwise}}}}}
              new: {{per: server, at: 0s, delay: 100ms, count: 5, call: SetAsync, budget: {{otherwise: {otherwise}}}}}
            "
        ))
    };
    waiting("wait").run().is("workloads.old.max", 6).is("workloads.new.max", 5);
    waiting("keep_place").run().is("workloads.old.max", 1).is("workloads.new.max", 6);
}

#[test]
fn a_dear_call_pays_its_cost_and_a_level_charges_all_of_its_limits_or_none() {
    // Two exports fit the cap; the third is refused there, and so keeps its 30 credits for the searches.
    scenario(
        "
        duration: 1m
        service: {latency: 5s}
        calls:
          export: {charges: [account.credits: 30, account.running]}
          search: {charges: [account.credits]}
        limits:
          account:
            credits: {algorithm: fixed_window, base: 100, period: 1h}
            running: {algorithm: concurrency, base: 2}
        clients: {app: {count: 1}}
        workloads:
          export: {per: app, at: 0s, count: 3, call: export}
          search: {per: app, at: 1s, count: 50, call: search}
        ",
    )
    .run()
    .is("limits.account.running.dropped", 1)
    .is("workloads.search.ok", 100 - 2 * 30);
}
