mod curves;
mod logs;

use super::Problems;
use crate::files::{File, MemoryFiles};

fn saved(bytes: impl AsRef<[u8]>) -> File {
    File { path: "table.csv".into(), files: MemoryFiles::single("table.csv", bytes.as_ref()) }
}

#[track_caller]
fn assert_names(problems: &Problems, line: Option<u64>, words: &str) {
    let found = problems.0.iter().any(|problem| problem.line == line && problem.to_string().contains(words));
    assert!(found, "expected {words:?} at line {line:?} in:\n{problems}");
}
