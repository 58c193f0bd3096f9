//! A report that cannot be finished leaves the earlier one whole.
#![cfg(unix)]

use std::process::{Command, ExitStatus};

use crate::support::Scratch;

const SCENARIO: &str = "
platform: roblox
duration: 1m
users: {concurrent: 30}
servers: {count: 1}
workloads: {save: {per: user, rate: 1/s, call: SetAsync}}
";

/// A write past 20 blocks, which is less than a chart takes, kills the process.
const KILLED: &str = "ulimit -c 0; ulimit -f 20;";
/// Such a write fails instead, as on a full disk.
const DISK_FULL: &str = "trap '' XFSZ; ulimit -f 20;";

fn run(scratch: &Scratch, limits: &str, seed: u32) -> ExitStatus {
    let line = format!("{limits} exec \"$0\" run game.yaml --out report --seed {seed}");
    let ran =
        Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_quotasim")]).current_dir(scratch.path("")).output();
    ran.expect("the shell starts").status
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_earlier_report_whole() {
    let scratch = Scratch::new();
    scratch.write("game.yaml", SCENARIO);
    assert!(run(&scratch, "", 1).success());
    let earlier = scratch.files("report");

    assert_eq!(run(&scratch, DISK_FULL, 2).code(), Some(1));
    assert!(scratch.files("report") == earlier);

    assert_eq!(run(&scratch, KILLED, 2).code(), None);
    assert!(scratch.files("report") == earlier);
    let entries = || std::fs::read_dir(scratch.path("report")).unwrap().count();
    assert_eq!(entries(), earlier.len() + 1);

    assert!(run(&scratch, "", 1).success());
    assert_eq!(entries(), earlier.len(), "the next report clears what the killed one left");
}
