mod curves;
mod formats;
mod logs;

use crate::Diagnostics;
use crate::files::{File, MemoryFiles};

fn saved(bytes: impl AsRef<[u8]>) -> File {
    saved_as("table.csv", bytes)
}

fn saved_as(path: &str, bytes: impl AsRef<[u8]>) -> File {
    File { path: path.into(), files: MemoryFiles::single(path, bytes.as_ref()) }
}

#[track_caller]
fn assert_names(errors: &Diagnostics, line: Option<u64>, words: &str) {
    let found = errors.0.iter().any(|error| error.line() == line && error.one_line().contains(words));
    assert!(found, "expected {words:?} at line {line:?} in:\n{errors}");
}
