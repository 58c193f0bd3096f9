//! A game's own scripts.

mod audit;
mod containment;
mod learning;
mod projects;
mod services;
mod standard_audit;

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// Takes a failed load for a new player, and has no session lock.
const HASTY: &str = include_str!("../../fixtures/scripts/hasty.luau");
/// Shows 0 coins until its load works.
const PATIENT: &str = include_str!("../../fixtures/scripts/patient.luau");
const EARN: &str = include_str!("../../fixtures/scripts/earn.luau");

/// One server without players, whose requests take 100 ms.
const ONE_SERVER: &str = "\
platform: roblox
assume: {failures: none}
service: {latency: 100ms}
duration: 3m
servers: {count: 1}
game: {project: game.luau}
";

fn game(scenario: &str, script: &str) -> Scratch {
    let scratch = Scratch::with(scenario);
    scratch.write("game.luau", script);
    scratch.write("earn.luau", EARN);
    scratch
}

fn run(scenario: &str, script: &str, flags: &str) -> Ran {
    game(scenario, script).run(&format!("run scenario.yaml --json --no-report {flags}"))
}

/// Runs a script of assertions that ends with `warn("done")`, and checks that so many servers got there.
#[track_caller]
fn completes(scratch: &Scratch, flags: &str, servers: u32) -> Value {
    let result = scratch.run(&format!("run scenario.yaml --json --no-report {flags}")).exits(0).json();
    assert_eq!(result["game"]["error_lines"], serde_json::json!([]));
    assert_eq!(result["game"]["warning_lines"][0]["message"], "done");
    assert_eq!(result["game"]["warnings"], servers);
    result
}
