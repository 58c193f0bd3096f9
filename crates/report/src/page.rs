//! What a command found, in no particular format.

use crate::{Cell, Chart, DataFile, Table};

/// The most rows of a table in the terminal and in the Markdown summary.
pub(crate) const BRIEF_ROWS: usize = 50;

/// One report. Parts that are left empty are not shown.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The command that made it, such as `run`.
    pub kind: &'static str,
    pub title: String,
    /// What was simulated, in short phrases: `2h simulated`, `seed 1`.
    pub about: Vec<String>,
    /// The exit status and `junit.xml` fail if and only if this does.
    pub status: Status,
    /// The answer, in one sentence.
    pub verdict: String,
    /// The sentences that a reader needs next, such as the bottleneck.
    pub findings: Vec<String>,
    pub figures: Vec<Figure>,
    /// Reasons to doubt the answer, such as a workload that never fired.
    pub notes: Vec<String>,
    /// The thresholds; each is also a JUnit test.
    pub thresholds: Vec<Check>,
    /// The charts; each is also a PNG file.
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
    /// Text to copy, such as flags or code.
    pub listings: Vec<Listing>,
    pub assumptions: Vec<Assumption>,
    pub source: Source,
    pub files: Vec<DataFile>,
}

impl Page {
    pub(crate) fn threshold_table(&self) -> Table {
        let mut table = Table::new("Thresholds", ["Result", "Threshold", "Measured"]);
        for check in &self.thresholds {
            table.row([Cell::Status(check.passed.into()), (&check.threshold).into(), (&check.measured).into()]);
        }
        table
    }

    /// The tables for the terminal and the Markdown summary.
    pub(crate) fn brief_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| !table.detail && !table.rows.is_empty())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    Pass,
    Fail,
    /// There is no threshold, or no single answer.
    #[default]
    Neutral,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::Neutral => "",
        }
    }
}

impl From<bool> for Status {
    fn from(passed: bool) -> Self {
        if passed { Self::Pass } else { Self::Fail }
    }
}

impl From<Option<bool>> for Status {
    fn from(passed: Option<bool>) -> Self {
        passed.map_or(Self::Neutral, Self::from)
    }
}

/// A headline number.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub label: String,
    pub value: String,
    /// Small print, such as its interval. May be empty.
    pub detail: String,
}

impl Figure {
    pub fn new(label: impl Into<String>, value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), detail: detail.into() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// As the scenario spells it: `drop_rate < 0.1%`.
    pub threshold: String,
    pub measured: String,
    pub passed: bool,
}

/// Lines shown exactly as they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    /// For a scenario, its file's name.
    pub title: String,
    pub text: String,
}

impl Listing {
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { title: title.into(), text: text.into() }
    }
}

/// Something that the vendor has not published, and the choice that the run used.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    pub name: String,
    pub choice: String,
    pub meaning: String,
}

/// What reproduces a page.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// The command line, from [`shell_command`](crate::shell_command), without `--threads`, `--out` and `--shard`.
    pub command: String,
    pub scenarios: Vec<Listing>,
}
