//! The recipe for GNU parallel, which must be installed: `cargo test --features recipes --test recipes`.
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "cli/support.rs"]
mod support;

use std::process::Command;

use support::{RANDOM, Ran, Scratch, assert_same_files, repository};

#[test]
fn shards_under_gnu_parallel_give_the_whole_sweep() {
    let scratch = Scratch::with(&format!("{RANDOM}sweep: {{clients.app.count: [1, 2, 3, 4, 5]}}\n"));
    let flags = ["--set", "name=it's {} {n} {.} {#} {%} {/} {1} {=1=} $HOME & ::: @SHARD@", "--threads", "2"];
    let mut recipe = Command::new(repository().join("recipes/parallel.sh"));
    recipe.current_dir(scratch.path("")).env("QUOTASIM", env!("CARGO_BIN_EXE_quotasim"));
    Ran::from(recipe.args(["scenario.yaml", "3", "in parts"]).args(flags).output().unwrap()).exits(0);
    Ran::from(scratch.command("sweep scenario.yaml --out whole").args(flags).output().unwrap()).exits(0);
    assert_same_files(&scratch, "whole", "in parts");
}
