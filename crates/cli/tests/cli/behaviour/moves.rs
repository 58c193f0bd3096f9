//! Crashes, users who come back, and leaves that a server notices late.

use super::case::{Case, roblox};

/// 100 users join at 10 s, load with a lock that can be stolen after 40 s, and save every minute.
fn game(more: &str) -> Case {
    roblox(&format!(
        "
        duration: 5m
        users: {{concurrent: 100, shape: {{0s: 0%, 9.999999999s: 0%, 10s: 100%}}}}
        workloads:
          load: {{per: user, when: join, call: UpdateAsync, role: load, lock: {{retry: {{attempts: 99, wait: 10s}}, steal_after: 40s}}}}
          save: {{per: user, every: 60s, after: load, call: UpdateAsync, role: save, lock: keep}}
          last: {{per: user, when: leave, after: load, call: UpdateAsync, role: final_save, lock: release}}
          bye: {{per: user, when: leave, call: SetAsync, store: visits}}
          close: {{per: server, when: close, call: SetAsync}}
        {more}
        "
    ))
}

#[test]
fn a_crash_fires_no_leave_and_loses_the_play_since_the_last_save() {
    let case = game("servers: {capacity: 10}").set("events.boom={at: 160s, crash: 30%}");
    let result = case.set("thresholds=[players.final_saves_lost == 0]").run_failing();
    result.is("workloads.bye.actions", 0).is("workloads.close.actions", 0).is("workloads.last.requests", 0);
    // The last save was at 130 s.
    result.is("players.final_saves_lost", 30).is("players.play_minutes_lost", 30.0 * 0.5).is("causes.crash.lost", 30);
    result.is("workloads.load.completed", 130).near("workloads.load.max", 40, 1);
    assert_eq!(result.0["cause"], "crash");
    case.set("events.boom.restart=10%").is_refused(&["a restart or a crash"]);
}

#[test]
fn a_restart_sends_its_users_to_another_place_in_their_own_time() {
    let case = game("places: {lobby: {capacity: 10}, match: {share: 100%, capacity: 10}}")
        .set("workloads.welcome={per: user, in: lobby, when: join, call: GetAsync}")
        .set("events.update={at: 2m, restart: 100%, to: lobby, rejoin: 100s}");
    case.run().is("workloads.welcome.actions", 100);
    case.set("duration=219s").run().is("workloads.welcome.actions", 0);
    case.set("events.update.to=hub").is_refused(&["hub", "lobby"]);
}

#[test]
fn a_user_who_comes_back_is_the_same_user() {
    let case = game("servers: {capacity: 10}").set("users.session=100s");
    case.run().is("users.seen", 300).is("workloads.load.actions", 300);
    case.set("users.come_back={after: 2s}").run().is("users.seen", 100).is("workloads.load.actions", 300);
    // Each of the 2 × 1,000 leaves brings a new user three times in four.
    let some = case.set("users.concurrent=1000").set("users.come_back={share: 25%, after: 2s}");
    some.run().near("users.seen", 2500, 3);
}

#[test]
fn a_join_before_the_old_server_has_noticed_the_leave_waits_for_its_lock() {
    let case = game("servers: {capacity: 1}").set("users.session=200s").set("users.come_back={after: 2s}");
    case.run().is("workloads.load.max", 0);
    // The lock is freed 23 s after the join, and is tried every 10 s.
    case.set("users.late_leave={after: 25s}").run().is("workloads.load.max", 30).is("players.final_saves_lost", 0);
    case.set("users.late_leave={after: 60s}").run().is("workloads.load.max", 40).is("players.final_saves_lost", 100);
}

#[test]
fn rounds_of_drawn_length_end_at_their_steady_rate_from_the_start() {
    // The mean of these draws is 1 + 4 (e^−¼ − e^−2) = 3.574 minutes.
    let case = roblox(
        "
        duration: 4m
        replications: 4
        hosting: {rejoin: 0s}
        users: {concurrent: 20000}
        places: {arena: {capacity: 10, lifetime: {exponential: 4m, min: 1m, max: 8m}, next: arena}}
        workloads: {results: {per: server, when: close, call: SetAsync}}
        ",
    );
    case.run().near("workloads.results.actions", 2000.0 * 4.0 / 3.574, 3);
    case.set("duration=1m").run().near("workloads.results.actions", 2000.0 / 3.574, 6);
    case.set("places.arena.lifetime.min=9m").is_refused(&["`min` is above `max`"]);
}

/// Ten users move to another server at 1m. Each leg of a request takes a second.
fn hop(rejoin: &str, workloads: &str) -> Case {
    roblox(&format!(
        "
        duration: 2m
        users: {{concurrent: 10}}
        servers: {{capacity: 10}}
        events: {{update: {{at: 1m, restart: 100%, rejoin: {rejoin}}}}}
        workloads: {workloads}
        "
    ))
    .set("service.latency=1s")
}

#[test]
fn a_load_without_a_lock_that_reads_before_the_final_save_writes_loses_that_save() {
    let workloads = "{load: {per: user, when: join, call: GetAsync, role: load}, \
        last: {per: user, when: leave, call: UpdateAsync, role: final_save, then: bye}, \
        bye: {per: user, call: SetAsync, store: visits}}";
    // The save's write takes effect 1.5 s after the leave, and the load's read 0.5 s after the join.
    hop("1001ms", workloads).run().is("players.final_saves_lost", 0);
    let result = hop("999ms", workloads).set("thresholds=[players.final_saves_lost == 0]").run_failing();
    result.is("causes.race.lost", 10).is("players.play_minutes_lost", 10).is("workloads.bye.completed", 10);
    assert_eq!(result.0["cause"], "race");
    hop("999ms", workloads).set("workloads.load.store=settings").run().is("lost", 0);
}

#[test]
fn a_lock_is_free_from_halfway_through_the_write_that_releases_it() {
    let workloads = "{load: {per: user, when: join, call: UpdateAsync, role: load, lock: take, retry: {attempts: 2}}, \
        last: {per: user, when: leave, call: UpdateAsync, role: final_save, lock: release}}";
    hop("1001ms", workloads).run().is("lock_waits", 0).is("lost", 0);
    hop("999ms", workloads).run().is("lock_waits", 10).is("lost", 0);
}
