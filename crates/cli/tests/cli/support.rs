//! Running the binary in a scratch folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// The root of the repository.
pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a command, such as `run` or `plan --set seed=2`, on a scenario's text, and returns what `--json` prints.
pub(crate) fn result_of(command: &str, scenario: &str) -> Value {
    Scratch::with(scenario).run(&format!("{command} scenario.yaml --json --no-report")).json()
}

/// A folder that is removed at the end of the test.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds `scenario.yaml`.
    pub(crate) fn with(scenario: &str) -> Self {
        let scratch = Self::new();
        scratch.write("scenario.yaml", scenario);
        scratch
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The files in one of its folders, hidden ones included, by name.
    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries =
            fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }

    /// The binary, to be run in this folder with these words, which are split at spaces.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quotasim"));
        command
            .current_dir(self.0.path())
            .args(words.split_whitespace())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("COLUMNS");
        command
    }

    pub(crate) fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }
}

/// What a finished process left.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds this text.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    /// Asserts that standard output holds this text.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "`{text}` is not in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}\n{}", self.stdout, self.stderr))
    }
}

/// Ten requests at 0s and ten at 70s, against a limit of eight a minute and then another of fifteen an hour.
/// So 2 are dropped in the first minute, and 3 in the second: 2 by the minute's limit and 1 by the hour's.
pub(crate) const TWO_BURSTS: &str = "\
duration: 3m
calls: {get: {charges: [host.minute, account.hour]}}
limits:
  host: {minute: {algorithm: fixed_window, base: 8, period: 1m, error: Busy}}
  account: {hour: {algorithm: fixed_window, base: 15, period: 1h, error: OverQuota}}
clients: {app: {count: 1}}
workloads:
  burst: {per: app, at: [0s, 70s], count: 10, call: get}
";

/// Random traffic of 1,200 requests in the mean, of which some are dropped.
pub(crate) const RANDOM: &str = "\
duration: 10m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 110, period: 1m}}}
service: {latency: {exponential: 100ms}}
clients: {app: {count: 2}}
workloads:
  poll: {per: app, rate: 1/s, call: get}
";

/// Asserts that two folders hold the same files with the same bytes.
#[track_caller]
pub(crate) fn assert_same_files(scratch: &Scratch, one: &str, other: &str) {
    let (one, other) = (scratch.files(one), scratch.files(other));
    assert_eq!(one.keys().collect::<Vec<_>>(), other.keys().collect::<Vec<_>>());
    assert!(one.contains_key("report.html") && one.keys().any(|name| name.ends_with(".png")));
    for (name, bytes) in &one {
        assert!(*bytes == other[name], "{name} differs");
    }
}

/// Each user polls once a minute, and 100 polls a minute are allowed.
pub(crate) const POLLS: &str = "\
duration: 5m
calls: {get: {charges: [host.minute]}}
limits: {host: {minute: {algorithm: sliding_log, base: 100, period: 1m}}}
users: {concurrent: 50}
workloads:
  poll: {per: user, every: 1m, call: get}
thresholds: [dropped == 0]
plan: {maximize: users.concurrent, between: [10, 10000]}
";
