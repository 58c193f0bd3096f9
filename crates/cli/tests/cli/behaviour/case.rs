//! Runs a scenario through the binary and holds its result to expected figures.

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// A service that answers at once and never fails, so that every figure follows from the limits.
const INSTANT: &str = "service: {latency: 0s, failure_rate: 0%}\n";

/// A scenario, the files beside it, and its overrides.
#[derive(Clone)]
pub(super) struct Case {
    files: Vec<(String, Vec<u8>)>,
    overrides: Vec<String>,
}

pub(super) fn scenario(yaml: &str) -> Case {
    with_heading("", yaml)
}

/// On a platform whose service is instant.
pub(super) fn on(platform: &str, yaml: &str) -> Case {
    with_heading(&format!("platform: {platform}\n{INSTANT}"), yaml)
}

pub(super) fn roblox(yaml: &str) -> Case {
    on("roblox", yaml)
}

pub(super) fn nest(yaml: &str) -> Case {
    on("nest-sandbox", yaml)
}

fn with_heading(heading: &str, yaml: &str) -> Case {
    let lines = || yaml.lines().filter(|line| !line.trim().is_empty());
    let indent = lines().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    let body: String = lines().map(|line| format!("{}\n", &line[indent..])).collect();
    Case { files: vec![("case.yaml".into(), format!("{heading}{body}").into())], overrides: Vec::new() }
}

impl Case {
    /// The same with `--set`.
    pub(super) fn set(&self, setting: &str) -> Self {
        let mut case = self.clone();
        case.overrides.extend(["--set".into(), setting.into()]);
        case
    }

    /// The same with a file beside it.
    pub(super) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let mut case = self.clone();
        case.files.push((name.into(), content.as_ref().into()));
        case
    }

    #[track_caller]
    fn ran(&self, command: &str, status: i32) -> Ran {
        let scratch = Scratch::new();
        for (name, content) in &self.files {
            scratch.write(name, content);
        }
        let mut program = scratch.command(&format!("{command} case.yaml --json --no-report"));
        Ran::from(program.args(&self.overrides).output().unwrap()).exits(status)
    }

    #[track_caller]
    pub(super) fn run(&self) -> Figures {
        Figures(self.ran("run", 0).json())
    }

    /// Runs a scenario whose thresholds do not hold.
    #[track_caller]
    pub(super) fn run_failing(&self) -> Figures {
        Figures(self.ran("run", 99).json())
    }

    #[track_caller]
    pub(super) fn check_failing(&self) -> Figures {
        Figures(self.ran("check", 99).json())
    }

    #[track_caller]
    pub(super) fn sweep(&self) -> Vec<Figures> {
        self.ran("sweep", 0).json()["points"].as_array().into_iter().flatten().cloned().map(Figures).collect()
    }

    /// `run` exits 2, and its message has each of these, in any letter case.
    #[track_caller]
    pub(super) fn is_refused(&self, pieces: &[&str]) {
        self.is_refused_by("run", pieces);
    }

    #[track_caller]
    pub(super) fn is_refused_by(&self, command: &str, pieces: &[&str]) {
        let message = self.ran(command, 2).stderr;
        for piece in pieces {
            assert!(message.to_lowercase().contains(&piece.to_lowercase()), "no {piece:?} in:\n{message}");
        }
    }
}

/// The result of a run.
#[derive(Debug, PartialEq)]
pub(super) struct Figures(pub(super) Value);

impl Figures {
    /// The number at a dotted path. An error that never came is 0.
    #[track_caller]
    pub(super) fn get(&self, path: &str) -> f64 {
        let found = path.split('.').fold(&self.0, |value, key| match key.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[key],
        });
        let absent_error = path.rsplit('.').nth(1) == Some("errors");
        let Some(number) = found.as_f64().or(absent_error.then_some(0.0)) else { panic!("{path} is {found}") };
        number
    }

    #[track_caller]
    pub(super) fn is(&self, path: &str, expected: impl Into<f64>) -> &Self {
        let expected = expected.into();
        self.within(path, expected - 1e-4, expected + 1e-4)
    }

    /// Within so many percent.
    #[track_caller]
    pub(super) fn near(&self, path: &str, expected: impl Into<f64>, percent: impl Into<f64>) -> &Self {
        let (expected, margin) = (expected.into(), percent.into() / 100.0);
        println!("{path}: {} against {expected}", self.get(path));
        self.within(path, expected * (1.0 - margin), expected * (1.0 + margin))
    }

    #[track_caller]
    pub(super) fn within(&self, path: &str, low: impl Into<f64>, high: impl Into<f64>) -> &Self {
        let (found, low, high) = (self.get(path), low.into(), high.into());
        assert!((low..=high).contains(&found), "{path} is {found}, not from {low} to {high}");
        self
    }
}
