//! When workloads fire, and what the result counts.

use super::case::{Case, roblox, scenario};

/// So many clients of an API without limits, for ten minutes.
fn callers(count: u32, workload: &str) -> Case {
    scenario(&format!(
        "
        duration: 10m
        calls: {{ping: {{charges: []}}}}
        clients: {{app: {{count: {count}}}}}
        workloads:
          work: {{per: app, {workload}}}
        "
    ))
}

#[test]
fn triggers_fire_within_a_half_open_window() {
    for (trigger, actions) in [
        ("at: [0s, 5m, 599s]", 3),
        ("every: 1m", 10),
        ("every: 1m, phase: 0s", 10),
        ("every: 1m, phase: 5s, from: 65s, until: 185s", 2),
        ("every: 1m, phase: 5s, from: 66s, until: 186s, count: 7", 14),
        ("loop: 25, wait: 1s", 25),
        ("loop: forever, from: 9m, wait: 2s", 30),
    ] {
        callers(3, &format!("call: ping, {trigger}")).run().is("actions", 3 * actions);
    }
}

#[test]
fn a_loop_that_takes_no_time_goes_round_once_a_frame() {
    callers(1, "call: ping, loop: 1000").set("duration=2s").run().within("actions", 120, 121);
}

#[test]
fn timers_of_those_present_at_the_start_are_spread_over_their_interval() {
    callers(20_000, "call: ping, every: 40m").run().near("actions", 5_000, 4);
}

#[test]
fn a_newcomers_timer_first_fires_one_interval_later() {
    let case = roblox(
        "
        duration: 71s
        users: {concurrent: 20, shape: {0s: 0%, 10s: 0%, 10001ms: 100%}}
        servers: {capacity: 20}
        workloads:
          hello: {per: user, when: join, call: GetAsync}
          save: {per: user, every: 1m, call: SetAsync}
        ",
    );
    case.run().is("workloads.save.actions", 20);
    case.set("duration=70s").run().is("workloads.save.actions", 0);
}

#[test]
fn rates_and_chances_thin_traffic_in_proportion() {
    callers(1000, "call: ping, rate: 3/min").run().near("actions", 30_000, 2);
    callers(1000, "call: ping, at: 0s, count: 100, chance: 20%").run().near("actions", 20_000, 2);
}

#[test]
fn the_warm_up_is_simulated_but_not_counted() {
    // The first burst spends the budget; ten seconds refill ten.
    roblox(
        "
        duration: 1m
        warmup: 10s
        servers: {count: 1}
        workloads:
          burst: {per: server, at: [0s, 10s], count: 120, call: SetAsync}
        ",
    )
    .run()
    .is("requests", 120)
    .is("ok", 10 + 30);
}

#[test]
fn a_delay_spreads_a_burst_until_it_fits() {
    let points = roblox(
        "
        duration: 4m
        vars: {over: 1s}
        users: {concurrent: 40}
        servers: {count: 1}
        workloads:
          rank: {per: user, at: 0s, count: 4, delay: {uniform: [0s, $over]}, call: OrderedDataStore.SetAsync}
        sweep: {vars.over: [10ms, 3m]}
        ",
    )
    .sweep();
    points[0].is("errors.302", 160 - 15 - 30);
    points[1].is("ok", 160);
}

#[test]
fn steps_follow_each_other_with_their_pauses() {
    let job = callers(1, "loop: forever, steps: [{call: ping, wait: 1s}, {call: ping, wait: 3s}]");
    job.set("service.latency=500ms").run().is("actions", 600 / 5).is("requests", 240).is("max", 2);
}

#[test]
fn a_sweep_varies_its_last_path_fastest_and_marks_each_point() {
    let points = roblox(
        "
        duration: 1m
        servers: {count: 1}
        workloads:
          burst: {per: server, at: 0s, count: 1, call: SetAsync}
        thresholds: [errors.302 == 0]
        sweep:
          workloads.burst.count: [60, 100]
          limits.server.StandardWrite.start: {from: 20, to: 60, step: 20}
        ",
    )
    .sweep();
    let dropped = [10, 0, 0, 50, 30, 10];
    assert_eq!(points.len(), dropped.len());
    for (point, dropped) in points.iter().zip(dropped) {
        assert_eq!(point.is("errors.302", dropped).0["passed"], dropped == 0);
    }
}

#[test]
fn the_worst_minute_shows_what_the_average_hides() {
    roblox(
        "
        duration: 30m
        servers: {count: 1}
        workloads:
          tick: {per: server, every: 3s, phase: 0s, call: GetAsync, key: 'k{n}'}
          reset: {per: server, at: 20m, count: 230, call: SetAsync}
        thresholds: [drop_rate < 3%, worst_minute.drop_rate < 3%]
        ",
    )
    .run_failing()
    .is("drop_rate", 20.0 / 830.0)
    .is("worst_minute.drop_rate", 20.0 / 250.0);
}

#[test]
fn a_clients_first_firing_counts_from_the_start() {
    let poll = "duration: 10m\ncalls: {get: {}}\nclients: {app: {count: 20}}\n\
        workloads: {poll: {per: app, every: 5m, first: 9m, call: get}}";
    super::case::scenario(poll).run().is("actions", 20);
}
