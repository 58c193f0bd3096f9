//! The first minutes of a run look like any others.

use super::case::{Case, roblox};

#[test]
fn timers_follow_from_how_long_users_have_been_there() {
    let case = roblox(
        "
        duration: 2m
        users: {concurrent: 20000, session: {exponential: 4m}}
        servers: {capacity: 30}
        workloads:
          checkin: {per: user, every: 10m, call: SetAsync}
        ",
    );
    // 5,000 sessions begin each minute, and a share e^(-t / 4m) of them lasts until a firing at the age t.
    let per_minute = |first: f64| 5000.0 * (-first / 4.0).exp() / (1.0 - (-2.5_f64).exp());
    case.run().near("actions", 2.0 * per_minute(10.0), 10);
    case.set("workloads.checkin.first=1m").run().near("actions", 2.0 * per_minute(1.0), 4);
    case.set("workloads.checkin.first=12m").run().near("actions", 2.0 * per_minute(12.0), 13);
    case.set("users.session=9m").run().is("actions", 0);
    // Users without an age are anywhere in their interval.
    case.set("users.session=null").run().near("actions", 20_000 / 5, 5);
}

#[test]
fn time_after_a_short_lobby_counts_towards_a_timer() {
    let case = roblox(
        "
        duration: 2m
        users: {concurrent: 6000, session: 30m}
        places:
          lobby: {share: 100%, capacity: 30, stay: 5s, next: world}
          world: {capacity: 30}
        workloads:
          reward: {per: user, in: world, every: 20m, call: SetAsync}
        ",
    );
    // Once in each session, of which 200 begin a minute.
    case.run().near("actions", 2 * 200, 15);
}

#[test]
fn no_timer_is_older_than_its_round() {
    let case = roblox(
        "
        duration: 5m
        users: {concurrent: 400}
        places:
          arena: {capacity: 20, lifetime: 5m, next: arena}
        workloads:
          late: {per: user, every: 5m, call: SetAsync}
          server_late: {per: server, every: 5m, call: SetAsync}
        ",
    );
    case.run().is("actions", 0);
}

#[test]
fn the_last_save_before_the_start_follows_the_timer() {
    let case = roblox(
        "
        duration: 1m
        users: {concurrent: 5000, session: 10m}
        servers: {capacity: 20}
        events: {down: {at: 0s, outage: 1m}}
        workloads:
          autosave: {per: user, every: 8m, role: save, call: SetAsync}
          last: {per: user, when: leave, role: final_save, call: SetAsync}
        ",
    );
    // Each leaver saved at the age of 8 minutes, which was before 0s.
    let figures = case.run();
    figures.near("players.play_minutes_lost", 2.0 * figures.get("workloads.last.lost"), 0.01);
    figures.near("workloads.last.lost", 500, 15);
}

/// Ten servers that each gain 130 ordered writes a minute, and can save 390.
fn scores(workload: &str) -> Case {
    roblox(&format!(
        "
        duration: 10m
        users: {{concurrent: 200}}
        servers: {{capacity: 20}}
        workloads:
          score: {{per: user, call: OrderedDataStore.SetAsync, {workload}}}
        "
    ))
}

#[test]
fn a_server_that_spends_all_it_gains_has_saved_nothing() {
    let case = scores("every: 2s, budget: {otherwise: skip}");
    case.run().is("dropped", 0).within("ok", 10 * (1300 - 2), 10 * 1300);
    // A fixed fleet opens at 0s, with 15 each.
    case.set("servers={count: 10, capacity: null}").run().within("ok", 10 * (1315 - 2), 10 * 1315);
}

#[test]
fn a_burst_that_begins_during_the_run_finds_a_full_budget() {
    // 480 in two minutes, against 260 gained and 390 saved.
    scores("every: 5s, from: 1s, until: 121s").run().is("ok", 4800).is("max", 0);
}
