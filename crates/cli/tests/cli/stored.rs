//! Files that earlier releases wrote must open whole. Each format has its folder of fixtures, which never change.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Scratch;

fn formats() -> Vec<PathBuf> {
    let fixtures = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")).unwrap();
    let folders = fixtures.map(|entry| entry.unwrap().path());
    let formats: Vec<_> =
        folders.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("format-")).collect();
    assert_eq!(serde_json::json!(formats.len()), serde_json::json!(quotasim_planner::Format::CURRENT));
    formats
}

/// Asserts that `opened` has everything that `stored` has. It may have gained fields.
#[track_caller]
fn assert_holds(opened: &Value, stored: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_holds(&opened[name], value, &format!("{path}.{name}")));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&opened[at], item, &format!("{path}.{at}")));
        }
        _ => assert_eq!(opened, stored, "{path}"),
    }
}

fn copy(folder: &Path, name: &str) -> (Scratch, Value) {
    let (scratch, text) = (Scratch::new(), fs::read_to_string(folder.join(name)).unwrap());
    scratch.write(&format!("old/{name}"), &text);
    (scratch, serde_json::from_str(&text).unwrap())
}

#[test]
fn a_result_of_each_format_opens() {
    for folder in formats() {
        let (scratch, stored) = copy(&folder, "summary.json");
        let comparison = scratch.run("compare --baseline old old/summary.json --json").exits(0).json();
        assert_holds(&comparison["sides"][0]["result"], &stored, "result");
    }
}

#[test]
fn a_shard_of_each_format_merges() {
    for folder in formats() {
        let (scratch, stored) = copy(&folder, "shard.json");
        assert_holds(&scratch.run("merge old --json").exits(0).json(), &stored["sweep"], "sweep");
    }
}
