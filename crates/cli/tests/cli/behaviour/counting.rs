//! When an action begins and ends, and what the warm-up leaves out.

use super::case::{roblox, scenario};

#[test]
fn a_cycle_of_follow_ups_ends_when_its_user_leaves() {
    let case = roblox(
        "
        duration: 10m
        users: {concurrent: 10, shape: {0s: 0%, 1s: 100%, 95s: 100%, 96s: 0%}}
        servers: {count: 1}
        workloads:
          load: {per: user, when: join, call: GetAsync, then: save}
          save: {delay: 10s, call: SetAsync, then: save}
        ",
    );
    // Nine saves during the visit, and the one that was waiting as the user left.
    case.run().is("workloads.save.actions", 10 * (9 + 1));
}

#[test]
fn a_delay_is_part_of_an_actions_time() {
    let case = roblox(
        "
        duration: 5m
        users: {concurrent: 200, shape: {0s: 0%, 10s: 100%}}
        servers: {capacity: 20}
        workloads:
          load: {per: user, when: join, role: load, delay: 60s, call: GetAsync}
        ",
    );
    case.run().near("players.load_p50", 60, 0.5).is("max", 60);
    case.set("workloads.load.deadline=30s").run().is("lost", 200).is("requests", 0);
    case.set("duration=30s").run().is("actions", 200).is("unfinished", 200);
}

#[test]
fn a_job_that_starts_in_the_warm_up_counts_after_it() {
    let case = scenario(
        "
        duration: 10m
        warmup: 1m
        calls: {get: {charges: [api.rate]}}
        limits: {api: {rate: {algorithm: fixed_window, base: 600, period: 1m}}}
        clients: {job: {}}
        workloads:
          migrate: {per: job, at: 0s, count: 9000, pace: {rate: 1000/min}, call: get}
        ",
    );
    // Eight of its nine minutes, each with 400 too many.
    case.run().is("requests", 8000).is("actions", 8000).is("dropped", 8 * 400).is("lost", 8 * 400);
}
