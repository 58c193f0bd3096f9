//! The limits that all of a Roblox game's callers share: the experience's, a store's and a key's.

use super::case::{Case, on, roblox};

#[test]
fn servers_within_their_budgets_can_exhaust_the_experience() {
    let allowance = 300 + 20 * 40;
    roblox(
        "
        duration: 1m
        users: {concurrent: 40}
        servers: {capacity: 10}
        workloads:
          save: {per: user, at: 5s, count: 35, call: SetAsync, key: 'k{n}'}
        ",
    )
    .run()
    .is("ok", allowance)
    .is("errors.302", 0)
    .is("errors.StandardWriteExperienceThrottled", 1400 - allowance)
    .is("limits.experience.StandardWrite.peak_use", 1400.0 / f64::from(allowance));
}

#[test]
fn an_update_spends_a_read_and_a_write_for_one_minute() {
    roblox(
        "
        duration: 2m
        servers: {count: 5}
        workloads:
          update: {per: server, at: 10s, count: 60, call: UpdateAsync, key: 'k{n}'}
          read: {per: server, at: [69999ms, 70s], call: GetAsync, key: 'r{n}'}
          write: {per: server, at: [69999ms, 70s], call: SetAsync, key: 'w{n}'}
        ",
    )
    .run()
    .is("workloads.update.ok", 300)
    .is("errors.StandardReadExperienceThrottled", 5)
    .is("errors.StandardWriteExperienceThrottled", 5)
    .is("ok", 310);
}

fn job(at: &str, count: u32) -> Case {
    roblox(&format!(
        "
        duration: 2m
        clients: {{job: {{count: 1}}}}
        workloads:
          write: {{per: job, at: {at}, count: {count}, call: UpdateDataStoreEntry, key: 'k{{n}}'}}
        "
    ))
}

#[test]
fn the_experiences_window_is_an_assumption() {
    for (window, ok) in [("sliding", 300), ("fixed", 600), ("bucket", 300 + 100)] {
        job("[50s, 70s]", 300).set(&format!("assume.experience_window={window}")).run().is("ok", ok);
    }
}

#[test]
fn a_lagging_user_count_misses_those_who_came_within_the_minute() {
    let case = job("[30s, 100s]", 1000).set("users={concurrent: 100, shape: {0s: 0%, 10s: 100%}}");
    case.run().is("ok", 2000);
    case.set("assume.user_count=lagged").run().is("ok", 300 + 1000);
}

#[test]
fn what_the_experience_refuses_may_go_back_to_the_queue() {
    let case = roblox(
        "
        duration: 2m
        servers: {count: 1}
        limits: {experience: {StandardWrite: {base: 50}}}
        workloads:
          save: {per: server, at: 0s, count: 95, call: SetAsync, key: 'k{n}'}
        ",
    );
    case.run().is("errors.StandardWriteExperienceThrottled", 45);
    let queued = case.set("assume.experience_throttle=queue").run();
    queued.is("requests", 95).is("ok", 80).is("errors.302", 15).is("dropped", 15).is("max", 60);
}

fn one_key(call: &str, size: &str, servers: u32) -> Case {
    roblox(&format!(
        "
        duration: 2m
        servers: {{count: {servers}}}
        workloads:
          touch: {{per: server, at: [1s, 60s, 61s], call: {call}, key: hot, size: {size}}}
        "
    ))
}

#[test]
fn a_key_takes_4_mb_of_writes_and_25_mb_of_reads_from_all_servers() {
    one_key("SetAsync", "500KB", 10).run().is("ok", 2 * (4096 / 500)).is("errors.KeyThrottled", 14);
    one_key("GetAsync", "3MB", 10).run().is("ok", 2 * (25 / 3)).is("limits.key.read.dropped", 14);
}

#[test]
fn each_request_is_rounded_up_to_a_kilobyte() {
    for (size, fits) in [("1B", 6), ("1024B", 6), ("1025B", 3), ("2.1KB", 2)] {
        one_key("SetAsync", size, 10).set("duration=30s").set("limits.key.write.base=6KB").run().is("ok", fits);
    }
}

#[test]
fn keys_are_the_same_by_their_spelling_within_one_store() {
    let case = roblox(
        "
        duration: 1m
        users: {concurrent: 1}
        servers: {count: 1}
        workloads:
          first: {per: user, at: 0s, call: SetAsync, store: Main, key: 'player_{user}', size: 3MB}
          second: {per: server, at: 1s, call: SetAsync, store: Main, key: player_1, size: 3MB}
        ",
    );
    case.run().is("workloads.second.dropped", 1);
    for change in ["key=player_2", "store=Backup", "call=OrderedDataStore.SetAsync"] {
        case.set(&format!("workloads.second.{change}")).run().is("dropped", 0);
    }
}

#[test]
fn a_large_profile_stays_large() {
    // Three writes a minute: sizes from 4/3 to 2 MB lose one, and those from 2 to 4 MB lose two.
    roblox(
        "
        duration: 1m
        users: {concurrent: 30000}
        servers: {capacity: 50}
        workloads:
          save: {per: user, at: [0s, 10s], call: SetAsync, size: {uniform: [1B, 4MB]}}
          again: {per: user, at: 20s, call: SetAsync, size: {uniform: [1B, 4MB]}}
        ",
    )
    .run()
    .near("drop_rate", (1.0 / 6.0 + 2.0 / 2.0) / 3.0, 2)
    .near("users.affected", 2.0 / 3.0, 2);
}

#[test]
fn a_throttled_key_may_wait_in_the_queue_and_hold_nobody_up() {
    roblox(
        "
        duration: 3m
        assume: {key_throttle: queue}
        servers: {count: 1}
        workloads:
          big: {per: server, at: 5s, count: 5, call: SetAsync, key: hot, size: 2MB}
          small: {per: server, at: 6s, call: SetAsync, key: other}
        ",
    )
    .run()
    .is("requests", 6)
    .is("ok", 6)
    .is("workloads.big.max", 120)
    .is("workloads.small.max", 0);
}

#[test]
fn a_stores_throttle_is_off_until_it_is_given_a_size() {
    let untested = job("0s", 200).run();
    assert_eq!(
        untested.is("dropped", 0).is("stores.default.busiest_minute", 200).0["untested_limits"][0],
        "store.requests"
    );
    job("0s", 200).set("limits.store.requests.base=150").run().is("errors.DatastoreThrottled", 50);
}

#[test]
fn the_april_2026_edition_has_lower_bases_and_a_separate_open_cloud() {
    let case = on(
        "roblox-2026-04",
        "
        duration: 1m
        servers: {count: 3}
        clients: {job: {count: 1}}
        workloads:
          migrate: {per: job, at: 0s, count: 400, call: UpdateDataStoreEntry, key: 'm{n}'}
          save: {per: server, at: 1s, count: 100, call: SetAsync, key: 's{n}'}
          list: {per: server, at: 1s, count: 5, call: ListKeysAsync}
        ",
    );
    case.run().is("workloads.migrate.ok", 300).is("workloads.save.ok", 250).is("workloads.list.ok", 10);
    case.set("workloads.migrate.size=1MB").run().is("workloads.migrate.ok", 10);
}

#[test]
fn the_classic_edition_shares_one_write_budget_and_has_no_experience_limit() {
    on(
        "roblox-classic",
        "
        duration: 500ms
        servers: {count: 10}
        workloads:
          set: {per: server, at: 0s, count: 70, call: SetAsync, key: 's{n}'}
          remove: {per: server, at: 0s, count: 70, call: RemoveAsync, key: 'r{n}'}
        ",
    )
    .run()
    .is("ok", 10 * 100)
    .is("errors.306", 10 * 10);
}

#[test]
fn the_classic_edition_spaces_a_servers_writes_of_one_key_by_6_seconds() {
    on(
        "roblox-classic",
        "
        duration: 1m
        servers: {count: 2}
        workloads:
          repeated: {per: server, at: 0s, count: 4, call: SetAsync, key: shared}
          single: {per: server, at: 2s, call: SetAsync, key: other}
        ",
    )
    .run()
    .is("ok", 10)
    .is("workloads.repeated.max", 3 * 6)
    .is("workloads.single.max", 0);
}

#[test]
fn the_classic_edition_lifts_a_closing_servers_budget() {
    // 2.5 x 60 go at once, and an empty server gains one a second until its deadline.
    on(
        "roblox-classic",
        "
        duration: 1m
        servers: {count: 1}
        limits: {server: {StandardWrite: {start: 0}}}
        events: {update: {at: 1s, restart: 100%}}
        workloads:
          flush: {per: server, when: close, count: 200, call: SetAsync, key: 'k{n}'}
        ",
    )
    .run()
    .is("errors.302", 200 - 150 - 30);
}
