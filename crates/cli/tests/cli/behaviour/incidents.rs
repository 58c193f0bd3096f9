//! Restarts and outages.

use super::case::{Case, roblox, scenario};

fn restart(users: u32, event: &str) -> Case {
    roblox(&format!(
        "
        duration: 3m
        users: {{concurrent: {users}}}
        servers: {{capacity: 40}}
        events: {{update: {{at: 30s, {event}}}}}
        workloads:
          bye: {{per: user, when: leave, call: SetAsync}}
          hello: {{per: user, when: join, call: GetAsync}}
        "
    ))
}

#[test]
fn a_restart_is_a_leave_storm_and_five_seconds_later_a_join_storm() {
    let all = restart(4000, "restart: 100%");
    all.run().is("workloads.bye.ok", 4000).is("workloads.hello.ok", 4000).is("users.peak", 4000);
    all.set("duration=35s").run().is("workloads.bye.ok", 4000).is("workloads.hello.actions", 0);
    restart(4000, "restart: 25%").run().is("workloads.bye.actions", 1000).is("workloads.hello.actions", 1000);
}

#[test]
fn those_who_rejoin_meet_the_startup_budget() {
    restart(400, "restart: 100%")
        .set("workloads.hello.count=4")
        .set("workloads.hello.key=k{n}")
        .run()
        .is("errors.301", 10 * (160 - 150));
}

#[test]
fn what_a_closing_server_cannot_send_in_30_seconds_is_abandoned() {
    // Five go at once, 30 wait, and one leaves the queue every 4 s: seven before the deadline.
    let case =
        restart(40, "restart: 100%").set("limits.server.StandardWrite={base: 15, per_user: 0, start: 5, cap: 5}");
    case.run().is("workloads.bye.ok", 5 + 7).is("errors.302", 5).is("abandoned", 23).is("lost", 28);
}

fn outage(retry: &str) -> Case {
    roblox(&format!(
        "
        duration: 5m
        servers: {{count: 1}}
        limits: {{server: {{StandardWrite: {{base: 10000}}}}, experience: {{StandardWrite: {{base: unlimited}}}}}}
        events: {{down: {{at: 20s, outage: 40s}}}}
        workloads:
          save: {{per: server, every: 1s, phase: 0s, until: 100s, call: SetAsync, {retry}}}
        "
    ))
}

#[test]
fn retries_rescue_the_saves_whose_last_attempt_falls_after_an_outage() {
    for (retry, reach) in [
        ("", 0),
        ("retry: {attempts: 3, wait: 2s}", 4),
        ("retry: {attempts: 5, wait: 1s, factor: 2}", 15),
        ("retry: {attempts: 5, wait: 1s, factor: 2, max_wait: 3s}", 9),
        ("retry: {waits: [5s, 20s]}", 25),
        ("retry: {attempts: unlimited, wait: 1s}, deadline: 10500ms", 10),
    ] {
        outage(retry).run().is("actions", 100).is("lost", 40 - reach).is("dropped", 0);
    }
    outage("retry: {attempts: unlimited, wait: 1s}").run().is("lost", 0).is("max", 40).is("failed", 40 * 41 / 2);
}

#[test]
fn one_request_in_a_thousand_fails_unless_assumed_otherwise() {
    let case = scenario(
        "
        platform: roblox
        duration: 50m
        users: {concurrent: 10000}
        servers: {capacity: 50}
        workloads:
          save: {per: user, every: 1m, call: SetAsync}
        ",
    );
    case.run().near("errors.InternalServerError", 500, 15).near("p50", 0.22, 3).near("p95", 0.45, 3);
    case.set("assume.failures=none").set("duration=5m").run().is("failed", 0);
}

#[test]
fn a_rolling_restart_closes_servers_at_even_steps() {
    let rolling = restart(4000, "restart: 100%, over: 100s");
    rolling.set("duration=80s").run().near("workloads.bye.actions", 2000, 3);
    rolling.run().is("workloads.hello.actions", rolling.run().get("workloads.bye.actions"));
}

#[test]
fn a_partial_outage_strikes_a_share_of_the_calls_that_it_names() {
    let case = restart(20_000, "restart: 100%").set("events.down={at: 0s, outage: 2m, share: 30%, calls: [SetAsync]}");
    case.run().near("workloads.bye.failed", 6000, 4).is("workloads.hello.failed", 0);
}
