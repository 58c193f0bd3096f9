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
fn new_users_follow_their_curve() {
    // A triangle of 100 users over 10 days, whose mean age on day 20 is 20 − 10/3 days.
    let launch = "new_users: {0d: 20/day, 10d: 0/day}, size: 1MB";
    assert_eq!([5, 10, 20].map(|day| stored_on(day, launch)), [75.0, 100.0, 100.0]);
    let grown = stored_on(20, &format!("{launch}, daily_growth: 1MB")) - 100.0;
    assert!((grown / (100.0 * (20.0 - 10.0 / 3.0)) - 1.0).abs() < 0.002, "{grown}");
}

#[test]
fn only_the_data_of_users_who_still_play_grows() {
    // These points lie on 1 / (1 + age)², so a user has played 1 − 1 / (1 + age) days.
    let curve = "size: 0MB, daily_growth: 1MB, retention: {1d: 25%, 9d: 1%}";
    let is_near = |found: f64, expected: f64| assert!((found / expected - 1.0).abs() < 0.001, "{found} for {expected}");
    is_near(stored_on(99, &format!("lifetime_users: 100, {curve}")), 99.0);
    is_near(stored_on(99, &format!("new_users: 10/day, {curve}")), 10.0 * (99.0 - 100_f64.ln()));
    is_near(stored_on(99, &format!("lifetime_users: 90, age: 9d, {curve}")), 10.0 * (10_f64.ln() - 1.09_f64.ln()));
    let days = &result_of("storage", &game(&format!("new_users: 1000/day, {curve}")))["days"];
    assert_eq!(days[99]["active_users"], 990.0);
}

#[test]
fn retention_decides_whether_storage_runs_out() {
    let all = "new_users: 5000/day, size: 40KB, daily_growth: 15KB";
    Scratch::with(&game(all))
        .run("storage scenario.yaml --no-report")
        .exits(0)
        .prints("runs out on day")
        .prints("`retention:");
    let some = game(&format!("{all}, retention: {{1d: 30%, 7d: 10%, 30d: 3%}}"));
    assert_eq!(result_of("storage", &some)["storage"]["runs_out"], false);
    Scratch::with(&game(&format!("{all}, retention: {{1d: 30%}}")))
        .run("storage scenario.yaml")
        .exits(2)
        .says("two points");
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
