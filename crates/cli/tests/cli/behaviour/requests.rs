//! The defaults for one request: its size, its queue, how soon it is refused, and when it may try again.

use super::case::{roblox, scenario};

#[test]
fn errors_come_back_after_the_services_latency_and_not_the_calls() {
    let case = scenario(
        "
        duration: 2m
        service: {latency: 50ms}
        calls: {generate: {latency: 8s}}
        clients: {app: {}}
        events: {blip: {at: 1m, outage: 10s}}
        workloads:
          chat: {per: app, every: 100ms, phase: 0s, until: 90s, call: generate, retry: {attempts: 3, wait: 500ms, factor: 2}}
        ",
    );
    // The third attempt comes 1.5 s and two errors after the first, and the action is lost if that is in the outage.
    case.run().is("lost", 84);
    case.set("service.refusal_latency=1s").run().is("lost", 65);
}

#[test]
fn a_size_sticks_to_its_key_only_if_the_call_stores_data() {
    let case = scenario(
        "
        duration: 1h
        calls: {upload: {charges: [org.bytes]}}
        limits: {org: {bytes: {algorithm: fixed_window, base: 10000, period: 1s, unit: bytes}}}
        clients: {backend: {}}
        workloads:
          send: {per: backend, every: 1s, phase: 0s, call: upload, size: {uniform: [100, 19900]}}
        ",
    );
    // Half of all sizes are above the allowance.
    case.run().near("dropped", 1800, 6);
    assert!([0.0, 3600.0].contains(&case.set("calls.upload.effect=write").run().get("dropped")));
}

#[test]
fn callers_share_the_queue_of_a_limit_that_they_share() {
    let case = scenario(
        "
        duration: 5m
        service: {latency: 1s}
        calls: {send: {charges: [backend.connections]}}
        queues: {jobs: 100}
        limits: {backend: {connections: {algorithm: concurrency, base: 20, queue: jobs}}}
        clients: {app: {count: 10}}
        workloads:
          burst: {per: app, at: 1m, count: 200, call: send}
        ",
    );
    case.run().is("ok", 20 + 100);
    case.set("limits.backend.connections.by=[client]").run().is("ok", 10 * (20 + 100));
}

#[test]
fn a_refusal_without_a_retry_time_costs_a_whole_period() {
    let case = scenario(
        "
        duration: 5m
        calls: {get: {charges: [api.rate]}}
        limits: {api: {rate: {algorithm: fixed_window, base: 1, period: 1m}}}
        clients: {app: {}}
        workloads:
          pair: {per: app, at: 50s, count: 2, call: get, retry: {attempts: 2, until_room: true}}
        ",
    );
    case.run().is("lost", 0).is("max", 10);
    let silent = case.set("service.retry_after=false");
    silent.run().is("lost", 0).is("max", 60);
    silent.set("calls.get.retry_after=true").run().is("max", 10);
}

#[test]
fn roblox_tells_open_cloud_when_to_try_again_but_not_a_script() {
    let case = roblox(
        "
        duration: 5m
        servers: {count: 1}
        clients: {job: {}}
        workloads:
          fill: {per: job, at: 0s, count: 300, call: UpdateDataStoreEntry, key: '{n}'}
          cloud: {per: job, at: 50s, call: UpdateDataStoreEntry, retry: &patient {attempts: 2, until_room: true}}
          script: {per: server, at: 50s, call: SetAsync, retry: *patient}
        ",
    );
    case.run().is("lost", 0).is("workloads.cloud.max", 10).is("workloads.script.max", 60);
}

#[test]
fn retries_of_idempotent_updates_are_not_risky() {
    let case = roblox(
        "
        duration: 10m
        users: {concurrent: 200, session: 2m}
        servers: {capacity: 20}
        libraries: {data: {use: ProfileStore}}
        workloads:
          coins: {per: user, every: 1m, call: UpdateAsync, store: coins, retry: {attempts: unlimited, wait: 1s}, until: 9m}
        ",
    )
    .set("service.failure_rate=20%");
    let figures = case.run();
    figures.near("risky_retries", figures.get("workloads.coins.failed"), 1);
    // 100 updates a minute, each with a quarter of a failure on average.
    figures.near("risky_retries", 900 / 4, 20);
    case.set("workloads.coins.idempotent=true").run().is("risky_retries", 0);
}
