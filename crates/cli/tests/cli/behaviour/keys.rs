//! Batches, pages, shards, conflicts and writes of unknown outcome.

use super::case::{Case, roblox, scenario};

fn one_call(fields: &str) -> Case {
    roblox(&format!("duration: 1m\nservers: {{count: 1}}\nworkloads:\n  work: {{per: server, at: 0s, {fields}}}"))
}

#[test]
fn a_batch_is_charged_for_each_key() {
    // Two batches of 50 fit the first 120; the third waits 30 s for the rest.
    one_call("count: 3, call: BatchGetAsync, keys: 50").run().is("ok", 3).is("max", 30);
    one_call("call: BatchGetAsync, keys: 101").is_refused(&["100"]);
}

#[test]
fn a_list_takes_a_request_for_each_page() {
    one_call("call: GetSortedAsync, entries: 750, page_size: 100")
        .run()
        .is("actions", 1)
        .is("requests", 8)
        .is("max", 2 * 12);
    one_call("call: GetSortedAsync, entries: 250").run().is("requests", 250 / 50);
    one_call("call: ListVersionsAsync, entries: 2000").run().is("requests", 2);
    one_call("call: GetSortedAsync, page_size: 101").is_refused(&["100"]);
}

#[test]
fn metadata_is_held_to_its_limit() {
    let tagged = |length| one_call(&format!("call: SetAsync, metadata: {{tag: {}}}", "x".repeat(length)));
    tagged(250).run().is("ok", 1);
    tagged(251).is_refused(&["511"]);
}

#[test]
fn spreading_a_hot_key_multiplies_its_room_unless_the_spread_is_skewed() {
    let spread = |how| {
        let case = one_call(&format!("count: 10, call: SetAsync, size: 32KB, key: 'total{{shard}}', spread: {how}"));
        case.set("servers.count=100").set("users.concurrent=1000").run()
    };
    spread("4").is("ok", 4 * 128);
    spread("16").is("ok", 1000);
    // With Zipf's exponent at 2, the first two of 16 keys are over their 128, and the others are under.
    let weight = |key: u32| 1.0 / f64::from(key * key);
    let cold_share = (3..=16).map(weight).sum::<f64>() / (1..=16).map(weight).sum::<f64>();
    spread("{keys: 16, skew: 2}").near("ok", 2.0 * 128.0 + 1000.0 * cold_share, 9);
}

#[test]
fn an_update_runs_again_and_pays_again_when_another_server_wrote_first() {
    // In each round of two legs one server wins, and the others start over.
    let result = one_call("call: UpdateAsync, key: counter").set("servers.count=4").set("service.latency=100ms").run();
    result.is("requests", 4).is("ok", 4).is("conflicts", 3 + 2 + 1).is("max", 4.0 * 0.2);
    result.is("limits.server.StandardWrite.offered", 4 + 6);
}

#[test]
fn a_failed_write_is_of_unknown_outcome_and_a_repeated_increment_may_count_twice() {
    for (call, unknown, risky) in [("IncrementAsync", 3, 3), ("SetAsync", 3, 0), ("GetAsync", 0, 0)] {
        let case = one_call(&format!("call: {call}, retry: {{attempts: 9, wait: 1s}}"));
        let result = case.set("events.down={at: 0s, outage: 3s}").run();
        result.is("failed", 3).is("unknown_writes", unknown).is("risky_retries", risky);
    }
}

/// Marc Brooker, "Exponential Backoff And Jitter", AWS Architecture Blog: 100 clients update one key at once.
#[test]
fn back_off_saves_as_many_writes_as_in_the_aws_study() {
    let study = scenario(
        "
        duration: 2m
        replications: 30
        service: {latency: {lognormal: {median: 20ms, p95: 24.7ms}}, on_conflict: fail, conflict_error: Conflict}
        calls:
          update: {legs: [{effect: read, charges: []}, {effect: write, charges: []}]}
        clients: {contender: {count: 100}}
        workloads:
          update: {per: contender, at: 0s, call: update, key: row}
        ",
    );
    for (retry, writes) in [
        ("attempts: 1000, wait: 0s", 2420),
        ("attempts: unlimited, wait: 10ms, factor: 2, max_wait: 2s", 1853),
        ("attempts: unlimited, wait: 10ms, factor: 2, max_wait: 2s, jitter: equal", 812),
        ("attempts: unlimited, wait: 10ms, factor: 2, max_wait: 2s, jitter: full", 796),
        ("attempts: unlimited, wait: 5ms, max_wait: 2s, jitter: decorrelated", 996),
    ] {
        study
            .set(&format!("workloads.update.retry={{{retry}}}"))
            .run()
            .is("completed", 100)
            .near("requests", writes, 15);
    }
}

#[test]
fn a_cached_call_of_ones_own_is_a_read() {
    let api = "duration: 1m\ncalls: {get: {cached: true}}\nservice: {cache: 10s}\nclients: {app: {}}\n\
        workloads: {poll: {per: app, at: [0s, 9s, 10s], call: get}}";
    super::case::scenario(api).run().is("requests", 3).is("cached", 1);
}
