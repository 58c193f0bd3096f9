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
    for (library, seconds) in [("ProfileStore", 300), ("ProfileService", 30), ("Lapis", 300), ("DocumentService", 150)]
    {
        steady(library).run().is("workloads.data/autosave.ok", 600 * 1800 / seconds).is("dropped", 0);
    }
    steady("ProfileStore").set("libraries.data.autosave=1m").run().is("workloads.data/autosave.ok", 600 * 30);
}

#[test]
fn profilestore_passes_over_profiles_younger_than_150_seconds() {
    game("ProfileStore", 100).set("duration=160s").run().is("workloads.data/autosave.actions", 0);
    game("ProfileStore", 100).set("duration=460s").run().is("workloads.data/autosave.actions", 100);
}

#[test]
fn each_library_gives_up_on_a_load_in_its_own_time() {
    // ProfileStore tries at 0, 1, 3, 7, 15, 31, 51, 71, 91 and 111 s.
    for (library, tries) in [("ProfileStore", 10), ("Lapis", 20), ("DocumentService", 5)] {
        let result = game(library, 1).set("events.down={at: 0s, outage: 5m}").run();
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
    let crash = |library| hop(library, "40s").set("service.latency=0s").run();
    crash("ProfileStore").is("players.load_max", 45).is("locks_stolen", 1000).is("lock_waits", 5 * 1000);
    crash("ProfileService").is("players.load_max", 63).is("locks_stolen", 1000);
    crash("Lapis").is("players.loads_lost", 1000).is("lock_waits", 20 * 1000);
    crash("DocumentService").is("players.loads_lost", 1000).is("lock_waits", 5 * 1000);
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
