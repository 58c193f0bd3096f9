//! Places, and actions that depend on other actions.

use super::case::{Case, roblox};

fn lobby_and_matches() -> Case {
    roblox(
        "
        duration: 20m
        users: {concurrent: 20000}
        places:
          lobby: {share: 100%, capacity: 50, stay: 55s, next: match}
          match: {capacity: 20, lifetime: 235s, next: lobby}
        workloads:
          arrive: {per: user, when: join, call: SetAsync}
          open: {per: server, in: match, when: start, count: 160, call: GetAsync, key: 'map{n}'}
        ",
    )
}

#[test]
fn users_go_round_the_places_in_steady_state_from_the_start() {
    // With two teleports of 5 s, a round trip takes five minutes.
    for (duration, trips) in [("20m", 4.0), ("1m", 0.2)] {
        let result = lobby_and_matches().set(&format!("duration={duration}")).run();
        result.near("workloads.arrive.actions", 2.0 * 20_000.0 * trips, 5).near(
            "places.lobby.actions",
            20_000.0 * trips,
            7,
        );
        result.near("workloads.open.actions", 160.0 * 1000.0 * trips, 7).is("users.peak", 20_000);
    }
}

#[test]
fn each_match_starts_on_a_fresh_budget_which_its_place_may_change() {
    let case = lobby_and_matches().set("duration=2m");
    case.run().is("workloads.open.drop_rate", 10.0 / 160.0).is("places.lobby.dropped", 0);
    case.set("places.match.limits.server.StandardRead.start=200").run().is("dropped", 0);
}

/// Ten players join at 10s, as an outage of `length` is under way.
fn joining_in_an_outage(length: &str, workloads: &str) -> Case {
    roblox(&format!(
        "
        duration: 2m
        users: {{concurrent: 10, shape: {{0s: 0%, 9999ms: 0%, 10s: 100%}}}}
        servers: {{count: 1}}
        events: {{down: {{at: 0s, outage: {length}}}}}
        workloads: {{{workloads}}}
        "
    ))
}

#[test]
fn nothing_is_saved_before_it_is_loaded() {
    let workloads = "load: {per: user, when: join, call: GetAsync, retry: {attempts: 100, wait: 1s}}, \
        save: {per: user, every: 20s, phase: 0s, after: load, call: SetAsync}";
    let case = joining_in_an_outage("50s", workloads);
    case.run().is("workloads.save.actions", 3 * 10).is("workloads.save.failed", 0);
    case.set("workloads.load.retry.attempts=2").run().is("workloads.save.requests", 0);
}

#[test]
fn a_kicked_player_rejoins_until_the_load_works() {
    // Loads at 10, 15, 20, 25 and 30 s fail.
    let result = joining_in_an_outage("32s", "load: {per: user, when: join, call: GetAsync, kick: 100%}").run();
    result.is("kicks", 50).is("lost", 50).is("completed", 10).is("users.peak", 10);
}

#[test]
fn an_actions_end_starts_another() {
    let workloads = "buy: {per: user, at: [20s, 40s], call: SetAsync, then: thank, on_unknown: verify}, \
        thank: {per: user, call: SetAsync, key: note}, \
        verify: {per: user, delay: 15s, call: GetAsync, cache: false}";
    joining_in_an_outage("30s", workloads).run().is("workloads.verify.ok", 10).is("workloads.thank.ok", 10);
}

#[test]
fn a_step_has_its_own_chance_and_parallel_requests() {
    let workload = "craft: {per: user, at: 30s, steps: [{call: GetAsync, key: 'part{part}', count: 3}, {call: SetAsync, chance: 25%}]}";
    let case = joining_in_an_outage("1s", workload).set("users.concurrent=20000").set("servers.count=1000");
    case.set("service.latency=1s").run().near("requests", 20_000.0 * 3.25, 0.5).is("max", 2).near("p50", 1, 1);
}

#[test]
fn a_gift_is_written_to_another_players_key() {
    // The key of whoever saved 3 MB has no room for a gift of that size.
    let workloads = "save: {per: user, at: 20s, call: SetAsync, key: 'p{user}', size: 3MB}, \
        gift: {per: user, at: 21s, call: SetAsync, key: 'p{peer}', size: 3MB}";
    let case = joining_in_an_outage("1s", workloads);
    case.run().is("workloads.gift.dropped", 10);
    // Without those saves, some of 5,000 players get no gift, and the rest take only one: 1 - 1/e of the gifts arrive.
    let crowd = case.set("workloads.save.size=1KB").set("users.concurrent=5000").set("servers.count=50");
    crowd.run().near("workloads.gift.ok", 5000.0 * (1.0 - (-1.0_f64).exp()), 3);
}

#[test]
fn a_session_lock_is_waited_for_released_or_stolen() {
    let case = roblox(
        "
        duration: 3m
        servers: {count: 2}
        workloads:
          take: {per: server, at: 0s, call: UpdateAsync, key: world, lock: {retry: {attempts: 9, wait: 10s}}}
        ",
    );
    case.run().is("completed", 1).is("lost", 1).is("lock_waits", 9);
    case.set("workloads.take.lock.steal_after=30s").run().is("completed", 2).is("locks_stolen", 1).is("max", 30);
    let release = "workloads.free={per: server, delay: 15s, call: UpdateAsync, key: world, lock: release}";
    case.set(release).set("workloads.take.then=free").run().is("workloads.take.max", 20).is("locks_stolen", 0);
}
