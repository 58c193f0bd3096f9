//! `storage`, and thresholds on it.

use crate::support::{Scratch, result_of};

const MB: f64 = 1024.0 * 1024.0;

fn game(storage: &str) -> String {
    format!(
        "platform: roblox\nduration: 1m\nusers: {{concurrent: 10}}\nservers: {{count: 1}}\n\
         workloads: {{save: {{per: user, every: 30s, call: SetAsync}}}}\nstorage: {{{storage}}}\n"
    )
}

fn stored_on(day: usize, storage: &str) -> f64 {
    result_of("storage", &game(storage))["days"][day]["stored_bytes"].as_f64().unwrap() / MB
}

#[test]
fn runs_out_when_users_have_used_up_the_base() {
    // Each of 10 users a day stores 1.5 MB and brings 1 MB: 500 MB last for 100 days.
    let figures = &result_of("storage", &game("new_users: 10/day, size: 3MB, compressed_to: 50%"))["storage"];
    assert_eq!((&figures["days_left"], &figures["runs_out"]), (&101.into(), &true.into()));
    assert_eq!(result_of("storage", &game("new_users: 10/day, size: 1MB"))["storage"]["runs_out"], false);
}

#[test]
fn data_grows_with_its_users_age() {
    assert_eq!(stored_on(10, "lifetime_users: 7, new_users: 0/day, size: 1MB, daily_growth: 2MB"), 7.0 * 21.0);
    // 40 users, of ages spread evenly up to 10 days.
    assert_eq!(stored_on(10, "new_users: 4/day, size: 1MB, daily_growth: 1MB"), 40.0 + 40.0 * 5.0);
    // 32 of them have had their two days of growth, and 8 have had one on average.
    assert_eq!(stored_on(10, "new_users: 4/day, size: 1MB, daily_growth: 1MB, grows_for: 2d"), 40.0 + 64.0 + 8.0);
}

#[test]
fn a_deleted_key_stops_counting_at_once_and_a_deleted_store_after_thirty_days() {
    assert_eq!(stored_on(10, "new_users: 4/day, size: 1MB, deleted_keys: 1/day"), 30.0);
    let store = "lifetime_users: 1, new_users: 0/day, size: 1MB, deleted_stores: {old: {at: 5d, size: 100MB}}";
    assert_eq!([34, 35].map(|day| stored_on(day, store)), [101.0, 1.0]);
}

#[test]
fn thresholds_name_it_in_storage_run_and_plan() {
    let scenario = game("new_users: 10/day, size: 2MB")
        + "thresholds: [storage.days_left > 365]\nplan: {maximize: storage.size, between: [100KB, 4MB]}";
    let scratch = Scratch::with(&scenario);
    scratch.run("storage scenario.yaml --out report").exits(99).prints("day 51");
    assert!(scratch.files("report").contains_key("storage.png"));
    assert_eq!(scratch.read("report/storage.csv").lines().count(), 1 + 731);
    scratch.run("run scenario.yaml --no-report").exits(99);
    let plan = result_of("plan --no-assumptions", &scenario);
    let (size, most) = (plan["value"].as_f64().unwrap() / MB, 1.0 + 500.0 / 3650.0);
    assert!(size <= most && size * 1.01 >= most, "{size}");
    assert_eq!(plan["binding_limit"], "storage");
}

#[test]
fn storage_starts_the_threads_that_it_is_asked_for() {
    let scratch = Scratch::with("platform: roblox\nduration: 1m\nstorage: {new_users: 5000/day, size: 200KB}\n");
    let mut command = scratch.command("storage scenario.yaml --no-report --threads 2");
    // No system can give a thread this much stack, which shows whether any thread is started.
    let ran: crate::support::Ran = command.env("RUST_MIN_STACK", (usize::MAX / 4).to_string()).output().unwrap().into();
    ran.exits(1).says("cannot start threads");
}
