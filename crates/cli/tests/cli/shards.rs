//! `sweep --shard` and `merge`.

use crate::support::{RANDOM, Scratch, assert_same_files};

/// A sweep of six points.
fn scenario() -> Scratch {
    Scratch::with(&format!(
        "{RANDOM}replications: 2
thresholds: [drop_rate < 5%]
sweep:
  clients.app.count: [1, 2, 3]
  workloads.poll.rate: [0.7/s, 1/s]
"
    ))
}

#[test]
fn merged_shards_are_the_whole_sweep_byte_for_byte() {
    let scratch = scenario();
    let whole = scratch.run("sweep scenario.yaml --seed 7 --out whole --json").exits(0);
    for number in 1..=4 {
        scratch.run(&format!("sweep scenario.yaml --seed 7 --shard {number}/4 --out {number}")).exits(0);
    }
    std::fs::remove_file(scratch.path("scenario.yaml")).unwrap();
    assert_eq!(scratch.run("merge 3 1 4 2 --out merged --json").exits(0).stdout, whole.stdout);
    assert_same_files(&scratch, "whole", "merged");
}

#[test]
fn a_shard_may_have_no_points() {
    let scratch = Scratch::with(&format!("{RANDOM}sweep: {{clients.app.count: [1]}}\n"));
    scratch.run("sweep scenario.yaml --shard 1/2").exits(0);
    scratch.run("sweep scenario.yaml --shard 2/2").exits(0);
    let merged =
        scratch.run("merge reports/scenario-sweep/shard-1-of-2 reports/scenario-sweep/shard-2-of-2 --json").exits(0);
    assert_eq!(merged.json()["points"].as_array().unwrap().len(), 1);
    assert!(scratch.path("reports/scenario-sweep/sweep.csv").exists());
}

#[test]
fn shards_that_do_not_make_one_sweep_are_refused_by_name() {
    let scratch = scenario();
    for (folder, flags) in [("a", "1/3"), ("b", "2/3"), ("other", "3/3 --seed 2"), ("half", "2/2")] {
        scratch.run(&format!("sweep scenario.yaml --shard {flags} --out {folder}")).exits(0);
    }
    let refuses = |folders: &str| scratch.run(&format!("merge {folders} --out merged")).exits(2);
    refuses("a b").says("shard 3/3 is missing");
    refuses("b").says("shards 1/3, 3/3 are missing");
    refuses("a b b/shard.json").says("shard 2/3 is repeated");
    refuses("other a b").says("other (shard 3/3) and a (shard 1/3) are of different scenarios").says("--seed 2");
    refuses("a half").says("divide the sweep differently");
    refuses("a b nowhere").says("cannot read nowhere");
    assert!(!scratch.path("merged").exists());
}

#[test]
fn a_shard_is_numbered_from_1() {
    for shard in ["0/2", "3/2", "1/0", "2"] {
        scenario().run(&format!("sweep scenario.yaml --shard {shard}")).exits(2).says("I from 1 to N");
    }
}

#[test]
fn an_error_keeps_its_platforms_colour_in_merged_shards() {
    let scratch = Scratch::with(
        "duration: 1m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 5, period: 1m, error: Busy}}}
errors: {Busy: {colour: 10}}
users: {concurrent: 10}
workloads: {poll: {per: user, every: 10s, call: get}}
sweep: {users.concurrent: [10, 20]}
",
    );
    scratch.run("sweep scenario.yaml --shard 1/1 --out shard").exits(0);
    scratch.run("merge shard --out merged").exits(0);
    scratch.run("sweep scenario.yaml --set errors.Busy.colour=9 --out other").exits(0);
    assert!(scratch.files("merged")["errors.png"] == scratch.files("shard")["errors.png"]);
    assert!(scratch.files("merged")["errors.png"] != scratch.files("other")["errors.png"]);
}
