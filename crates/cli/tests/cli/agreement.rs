//! The verdict's word, the exit status and `junit.xml` agree.

use crate::support::{POLLS, Scratch};

/// Runs a command and asserts that all three tell of the verdict `word`, which is empty if there is none.
#[track_caller]
fn assert_verdict(scratch: &Scratch, command: &str, word: &str) {
    let status = if word == "FAIL" { 99 } else { 0 };
    let printed = scratch.run(&format!("{command} --out out")).exits(status).stdout;
    assert_eq!(["PASS", "FAIL"].into_iter().find(|word| printed.starts_with(word)).unwrap_or(""), word, "{printed}");
    let junit = scratch.read("out/junit.xml");
    assert_eq!(junit.contains("<failure"), word == "FAIL", "{junit}");
    assert!(!word.is_empty() || junit.contains("<skipped"), "{junit}");
    scratch.run(&format!("{command} --json --no-report")).exits(status);
    std::fs::remove_dir_all(scratch.path("out")).unwrap();
}

#[test]
fn in_every_command() {
    let scratch = Scratch::with(POLLS);
    for (command, word) in [
        ("run scenario.yaml", "PASS"),
        ("run scenario.yaml --set users.concurrent=150", "FAIL"),
        ("check scenario.yaml --set users.concurrent=150", "FAIL"),
        ("plan scenario.yaml", "PASS"),
        ("plan scenario.yaml --set users.concurrent=150", ""),
        ("plan scenario.yaml --set users.concurrent=150 --set plan.between=[10,90]", ""),
        ("plan scenario.yaml --set plan.between=[200,400]", "FAIL"),
        ("plan scenario.yaml --set sweep.duration=[4m,5m]", "PASS"),
        ("advise scenario.yaml", "PASS"),
        ("advise scenario.yaml --set users.concurrent=150", ""),
        ("advise scenario.yaml --set thresholds=[completed>1000]", "FAIL"),
        ("compare --baseline scenario.yaml scenario.yaml", "PASS"),
    ] {
        assert_verdict(&scratch, command, word);
    }
}

#[test]
fn a_sweep_whose_points_fail_is_no_failure() {
    for (users, word) in [("10, 20", "PASS"), ("10, 200", ""), ("200, 300", "")] {
        let scratch = Scratch::with(&format!("{POLLS}sweep: {{users.concurrent: [{users}]}}"));
        assert_verdict(&scratch, "sweep scenario.yaml", word);
        scratch.run("sweep scenario.yaml --shard 1/1 --out shard").exits(0);
        assert_verdict(&scratch, "merge shard", word);
    }
}

#[test]
fn a_frontier_with_a_point_where_nothing_fits_is_no_pass_and_no_failure() {
    let scratch = Scratch::with(&format!("{POLLS}sweep: {{workloads.poll.every: [1s, 1m]}}"));
    assert_verdict(&scratch, "plan scenario.yaml", "");
}

#[test]
fn storage_fails_only_by_a_threshold() {
    let scratch = Scratch::with("platform: roblox\nstorage: {new_users: 1000/day, size: 2MB}\n");
    assert_verdict(&scratch, "storage scenario.yaml", "");
    assert_verdict(&scratch, "storage scenario.yaml --set thresholds=[storage.days_left>365]", "FAIL");
}
