//! The real save libraries, unmodified. Run `npm install` in this folder first.
//!
//! The expected figures are from another simulator: XopoIII/KeepBlox, bench/Benchmarks.md, 2026-09-29, which gives the
//! worst of 20 seeds.
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

use std::process::Command;

use serde_json::Value;

const PLAYERS: f64 = 20.0;

fn run(scenario: &str, library: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quotasim"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/libraries"));
    let output = command
        .args(["run", scenario, "--json", "--no-report", "--set", &format!("game.run=ServerScriptService.{library}")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["game"]["errors"], 0, "{}", result["game"]["error_lines"]);
    result
}

#[track_caller]
fn assert_near(found: f64, published: f64, what: &str) {
    assert!((found / published - 1.0).abs() <= 0.05, "{what}: {found} against {published}");
}

#[test]
fn each_library_writes_as_often_as_published_and_loses_nothing_in_a_calm_hour() {
    for (library, limit, writes) in [
        ("ProfileStore", "StandardWrite", 13.6),
        ("ProfileService", "StandardWrite", 122.0),
        ("Lapis", "StandardWrite", 14.0),
        ("DataStore2", "StandardWrite", 1.0),
        ("DataStore2", "OrderedWrite", 1.0),
    ] {
        let result = run("hour.yaml", library);
        assert_near(result["limits"]["server"][limit]["offered"].as_f64().unwrap() / PLAYERS, writes, library);
        assert_eq!(
            [&result["audit"]["coins"]["checked"], &result["audit"]["coins"]["rollbacks"]],
            [20, 0],
            "{library}"
        );
    }
}

#[test]
fn after_a_crash_each_library_loads_as_slowly_as_published() {
    for (library, seconds) in [("ProfileStore", 46.6), ("ProfileService", 63.7), ("DataStore2", 0.3)] {
        let result = run("crash.yaml", library);
        assert_near(result["audit"]["coins"]["slowest_load"].as_f64().unwrap(), seconds, library);
        assert_eq!(result["audit"]["coins"]["preventable"], 0);
    }

    assert_eq!(run("crash.yaml", "Lapis")["audit"]["coins"]["locked_out"], 20);
}
