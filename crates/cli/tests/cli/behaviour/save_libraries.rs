//! The save libraries of Roblox games, against the rules in their sources and the times seen on live servers.

use super::case::{Case, roblox, scenario};

/// One server fills at 10s.
fn game(library: &str, players: u32) -> Case {
    roblox(&format!(
        "
        duration: 5m
        users: {{concurrent: {players}, shape: {{0s: 0%, 9999999us: 0%, 10s: 100%}}}}
        servers: {{capacity: {players}}}
        libraries: {{data: {{use: {library}, size: 10KB}}}}
        "
    ))
}

fn steady(library: &str) -> Case {
    roblox(&format!(
        "duration: 30m\nusers: {{concurrent: 600}}\nservers: {{capacity: 30}}\nlibraries: {{data: {{use: {library}}}}}"
    ))
}

#[test]
fn each_library_saves_at_its_own_interval() {
    for (library, seconds) in [
        ("ProfileStore", 300),
        ("ProfileService", 30),
        ("Lapis", 300),
        ("DocumentService", 150),
        ("Lyra", 300),
        ("Suphi", 30),
    ] {
        steady(library).run().is("workloads.data/autosave.ok", 600 * 1800 / seconds).is("dropped", 0);
    }
    steady("ProfileStore").set("libraries.data.autosave=1m").run().is("workloads.data/autosave.ok", 600 * 30);
}

#[test]
fn profilestore_passes_over_profiles_younger_than_150_seconds() {
    game("ProfileStore", 100).set("duration=159s").run().is("workloads.data/autosave.actions", 0);
    game("ProfileStore", 100).set("duration=459s").run().is("workloads.data/autosave.actions", 100);
}

#[test]
fn a_young_profiles_turn_goes_to_an_older_one() {
    let short = steady("ProfileStore").set("users.session={exponential: 3m}");
    short.run().near("workloads.data/autosave.actions", 600 * 1800 / 300, 2);
    short.set("users.session=2m").run().is("workloads.data/autosave.actions", 0);
}

#[test]
fn saves_that_wait_are_discarded_folded_or_queued() {
    // Five saves at once, of which each takes two seconds.
    let burst = |library| {
        game(library, 1)
            .set("service.latency=1s")
            .set("workloads.buy={per: user, at: 25s, count: 5, call: data/save}")
            .set("libraries.data.autosave=1h")
            .run()
    };
    burst("ProfileStore").is("workloads.buy.completed", 5).is("workloads.buy.max", 5 * 2);
    burst("Lapis").is("workloads.buy.completed", 2).is("workloads.buy.skipped", 3).is("workloads.buy.max", 2 * 2);
    burst("ProfileService")
        .is("workloads.buy.completed", 2)
        .is("workloads.buy.skipped", 3)
        .is("workloads.buy.max", 7 + 2);
}

#[test]
fn loads_stop_when_their_server_closes() {
    // Lapis tries at 10, 11 and 12 s. The run ends before the player has joined another server.
    let events = "events={down: {at: 0s, outage: 5m}, update: {at: 12500ms, restart: 100%, rejoin: 1h}}";
    for (library, tries) in [("ProfileStore", 2), ("ProfileService", 1), ("Lapis", 3)] {
        game(library, 1)
            .set(events)
            .run()
            .is("workloads.data/load.requests", tries)
            .is("causes.outage.out_of_attempts", 1);
    }
}

#[test]
fn documentservice_goes_on_closing_until_its_server_shuts_down() {
    let outage = |length| {
        game("DocumentService", 20)
            .set(&format!("events={{down: {{at: 2m, outage: {length}}}, update: {{at: 2m, restart: 100%}}}}"))
            .run()
    };
    // It tries at 0, 1, 3, 7 and 15 s, and again at 16, 17, 19, 23 and 31 s.
    outage("22s").is("players.final_saves_lost", 0).is("workloads.data/release.max", 23);
    outage("24s").is("players.final_saves_lost", 20);
}

#[test]
fn documentservice_saves_a_document_that_failed_to_close_later() {
    // Ten of the twenty leave at 100 s, and their five attempts end at 115 s.
    let case = game("DocumentService", 20)
        .set("users.shape={0s: 0%, 9999999us: 0%, 10s: 100%, 99999999us: 100%, 100s: 50%}")
        .set("events.down={at: 90s, outage: 1m}");
    case.run().is("players.final_saves_lost", 0).is("workloads.data/release.max", 15 + 150);
    let closed = case.set("events.update={at: 200500ms, restart: 100%}").run();
    closed.is("players.final_saves_lost", 0).is("workloads.data/release.max", 101);
}

#[test]
fn a_failed_read_sends_datastore2_back_to_its_list() {
    let result = game("DataStore2", 1)
        .set("service.latency=1s")
        .set("events.down={at: 0s, outage: 14s, calls: [GetAsync]}")
        .run();
    result.is("calls.GetSortedAsync.requests", 3).is("calls.GetAsync.requests", 3);
}

#[test]
fn lyra_loses_its_final_saves_when_memorystore_is_down_for_a_whole_renewal() {
    // The renewal at 70 s tries until 100 s.
    let outage = |length| {
        game("Lyra", 10)
            .set("services.memory={latency: 0s, failure_rate: 0%}")
            .set(&format!("events.down={{at: 60s, outage: {length}, service: memory}}"))
    };
    outage("39s").run().is("lost", 0);
    let result = outage("41s").set("thresholds=[players.final_saves_lost == 0]").run_failing();
    result
        .is("players.final_saves_lost", 10)
        .is("players.play_minutes_lost", 10.0 * 1.5)
        .is("workloads.data/release.requests", 0);
    assert_eq!(result.0["cause"], "outage");
}

#[test]
fn each_library_gives_up_on_a_load_in_its_own_time() {
    // ProfileStore tries at 0, 1, 3, 7, 15, 31, 51, 71, 91 and 111 s.
    for (library, tries) in [("ProfileStore", 10), ("Lapis", 20), ("DocumentService", 5)] {
        let result = game(library, 1).set("events.down={at: 0s, outage: 5m}").set("libraries.data.kick=0%");
        let result = if library == "ProfileStore" { result.set("libraries.data.timeout=120s") } else { result }.run();
        result.is("workloads.data/load.requests", tries).is("players.loads_lost", 1);
    }
    game("ProfileService", 1).set("events.down={at: 0s, outage: 4m}").run().is("players.load_max", 33 * 7);
}

#[test]
fn datastore2_loads_at_the_pace_of_the_sorted_budget_and_spins_meanwhile() {
    // Six go at once, and 54 wait for 5 + 2 x 60 a minute. The last of the 24 without a place gets one after 11.5 s.
    let result = game("DataStore2", 60).run();
    result.is("workloads.data/load.completed", 60).near("players.load_max", 54.0 * 60.0 / 125.0, 1);
    result.near("errors.305", 60.0 * 0.48 * 24.0 * 25.0 / 2.0, 2);
}

#[test]
fn libraries_that_look_at_the_budget_never_fill_the_queue() {
    game("ProfileStore", 200).run().within("errors.304", 50, 100);
    for library in ["Lapis", "DocumentService"] {
        game(library, 200).run().is("dropped", 0).is("players.loads", 200).is("players.loads_lost", 0);
    }
}

/// A restart, whose players reach their next server at 65s, while the old one holds their locks until its release.
fn hop(library: &str, release_delay: &str) -> Case {
    scenario(&format!(
        "
        platform: roblox
        duration: 3m
        assume: {{failures: none}}
        users: {{concurrent: 1000, shape: {{0s: 0%, 10s: 100%}}}}
        warmup: 1m
        servers: {{capacity: 10}}
        events: {{hop: {{at: 1m, restart: 100%}}}}
        libraries: {{data: {{use: {library}}}}}
        workloads:
          data/release: {{delay: {release_delay}}}
        "
    ))
}

/// github.com/qvyra/geode, docs/benchmarks.md.
#[test]
fn a_hop_that_meets_the_old_lock_takes_as_long_as_on_live_servers() {
    for (library, seconds) in [("ProfileStore", 5.5), ("ProfileService", 7.3)] {
        let result = hop(library, "6s").run();
        result.near("lock_waits", 1000, 5).is("locks_stolen", 0).near("players.load_p50", seconds, 15);
    }
}

#[test]
fn a_lock_that_is_never_released_is_stolen_or_ends_the_load() {
    let crash = |library| hop(library, "40s").set("service.latency=0s").set("libraries.data.kick=0%").run();
    crash("ProfileStore").is("players.load_max", 45).is("locks_stolen", 1000).is("lock_waits", 5 * 1000);
    crash("ProfileService").is("players.load_max", 63).is("locks_stolen", 1000);
    crash("Lapis").is("players.loads", 1000).is("players.loads_lost", 1000).is("lock_waits", 20 * 1000);
    crash("DocumentService").is("players.load_max", 15).is("locks_stolen", 1000).is("lock_waits", 5 * 1000);
}

#[test]
fn a_crashed_servers_locks_expire() {
    let crash = |library| {
        game(library, 10)
            .set("services.memory={latency: 0s, failure_rate: 0%}")
            .set("duration=40m")
            .set("events.boom={at: 20s, crash: 100%}")
    };
    // The locks are from 10 s, and the players are back at 25 s. Suphi's module tries every 6 s.
    crash("Suphi").run().is("players.load_max", (10 + 330 - 25_u32).next_multiple_of(6));
    crash("Lapis").set("duration=30m").run().is("workloads.data/load.completed", 10);
    for library in ["Lapis", "Lyra"] {
        crash(library).run().is("workloads.data/load.completed", 20);
    }
}

/// github.com/qvyra/geode, docs/benchmarks.md.
#[test]
fn a_server_that_keeps_a_profile_hands_it_over_as_on_live_servers() {
    // As in the benchmark, the new server asks about 15 s after the old one has loaded, and the old one never lets go by itself.
    let case = |library: &str| {
        scenario(&format!(
            "
        platform: roblox
        duration: 70s
        assume: {{failures: none}}
        hosting: {{rejoin: 0s}}
        users: {{concurrent: 200, shape: {{0s: 0%, 1s: 100%}}, late_leave: {{after: 1h}}}}
        places: {{old: {{share: 100%, capacity: 1, stay: 15s, next: new}}, new: {{capacity: 1}}}}
        libraries: {{data: {{use: {library}}}}}
        warmup: 8s
        "
        ))
    };
    for (library, seconds) in [("ProfileStore", 5.6), ("ProfileService", 21.35)] {
        case(library)
            .run()
            .near("players.load_p50", seconds, 5)
            .is("players.final_saves_lost", 0)
            .is("locks_stolen", 0);
    }
    let no_messages = case("ProfileStore").set("events.down={at: 0s, outage: 1h, service: messaging}").run();
    no_messages.is("locks_stolen", 200);
}

#[test]
fn profileservice_hands_over_at_a_save_that_was_already_waiting() {
    // The saves queue up behind the cooldown, which lets one go at 17 s, 24 s and so on. The player leaves at 25 s.
    let case = game("ProfileService", 1)
        .set("libraries.data.autosave=1h")
        .set("workloads.buy={per: user, at: 11s, count: 9, call: data/save, skip_if_queued: false}")
        .set("users.session=15s")
        .set("users.come_back={after: 1s}")
        .set("duration=40s");
    // The load at 26 s asks, the save at 31 s hands over, and the load at 33 s finds the lock free.
    case.run().is("players.load_max", 7).is("workloads.buy.completed", 2).is("workloads.data/release.completed", 1);
}

#[test]
fn a_lost_final_save_loses_the_play_since_the_last_save() {
    // Loaded at 10s and saved at 160s, the players are thrown out at 280s, in an outage that outlasts their server.
    let events = "events={down: {at: 270s, outage: 1m}, update: {at: 280s, restart: 100%}}";
    let result = game("DocumentService", 30).set(events).set("duration=6m").run();
    result.is("players.final_saves_lost", 30).is("players.play_minutes_lost", 30 * 2);
}

#[test]
fn a_library_can_be_used_twice_and_its_save_called() {
    let case = steady("ProfileStore").set("libraries.pets={use: ProfileStore, autosave: 10m}");
    let result = case.set("workloads.purchase={per: user, at: 1m, call: data/save}").run();
    result.is("workloads.pets/autosave.ok", 600 * 3).is("workloads.purchase.ok", 600).is("lock_waits", 0);
}

#[test]
fn a_changed_copy_of_a_library_is_used_from_a_file() {
    let copy = include_str!("../../../../scenario/libraries/Lapis.yaml").replace("default: 300s", "default: 100s");
    steady("./ours.yaml").file("ours.yaml", copy).run().is("workloads.data/autosave.ok", 600 * 18);
}
