mod curves;
mod logs;

use std::io::Write;

use tempfile::NamedTempFile;

use super::Problems;

fn saved(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

#[track_caller]
fn assert_names(problems: &Problems, line: Option<u64>, words: &str) {
    let found = problems.0.iter().any(|problem| problem.line == line && problem.to_string().contains(words));
    assert!(found, "expected {words:?} at line {line:?} in:\n{problems}");
}
