//! What a command found, in no particular format.

use std::collections::HashSet;

use crate::text::spans;
use crate::{Cell, Chart, DataFile, Table, shell_command};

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
    /// Whether the verdict needs a second look, as a pass beside losses that no threshold limits does.
    pub has_warning: bool,
    /// The rest of the decision: what breaks first and why, and what is lost.
    pub answers: Vec<Answer>,
    /// What to do next, the most useful first.
    pub steps: Vec<Step>,
    /// Further sentences, for a reader who wants the details.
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
    /// Each is explained where the page names it.
    pub terms: Vec<Term>,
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

    /// The word before the verdict, such as `PASS`; empty if there is none.
    pub(crate) fn badge(&self) -> &'static str {
        match (self.status, self.has_warning) {
            (Status::Fail, _) => "FAIL",
            (Status::Pass, false) => "PASS",
            (Status::Pass, true) => "PASS, WITH A WARNING",
            (Status::Neutral, true) => "WARNING",
            (Status::Neutral, false) => "",
        }
    }

    /// A step's whole command, with the user's own file and settings.
    pub(crate) fn command_of(&self, step: &Step) -> Option<String> {
        let Command { verb, flags } = step.command.as_ref().filter(|_| !self.source.subject.is_empty())?;
        Some(format!("quotasim {verb} {} {}", self.source.subject, shell_command(flags)).trim_end().to_owned())
    }

    pub(crate) fn meaning(&self, name: &str) -> Option<&Term> {
        self.terms.iter().find(|term| term.name == name)
    }

    /// The terms that the verdict and the answers name, in that order.
    pub(crate) fn opening_terms(&self) -> Vec<&Term> {
        let sentences = [&self.verdict].into_iter().chain(self.answers.iter().map(|answer| &answer.text));
        let names = sentences.flat_map(|sentence| spans(sentence)).filter(|(is_code, _)| *is_code);
        each_once(names.filter_map(|(_, name)| self.meaning(&name)))
    }

    /// The term that a cell holds. An error's key may be followed by its label.
    pub(crate) fn term_in(&self, cell: &Cell) -> Option<&Term> {
        let Cell::Text(text) = cell else { return None };
        self.meaning(text).or_else(|| self.meaning(text.split_once(' ')?.0).filter(|term| term.is_error))
    }

    /// The errors that a table names.
    pub(crate) fn errors_in(&self, table: &Table) -> Vec<&Term> {
        each_once(table.rows.iter().flatten().filter_map(|cell| self.term_in(cell)).filter(|term| term.is_error))
    }

    /// The tables for the terminal and the Markdown summary.
    pub(crate) fn brief_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| !table.detail && !table.rows.is_empty())
    }
}

fn each_once<'a>(terms: impl Iterator<Item = &'a Term>) -> Vec<&'a Term> {
    let mut seen = HashSet::new();
    terms.filter(|term| seen.insert(&term.name)).collect()
}

/// One part of the decision.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// A few words, such as `What breaks first`.
    pub question: &'static str,
    pub text: String,
}

impl Answer {
    /// The sentences that there are, as one answer; `None` if there are none.
    pub fn of(question: &'static str, sentences: impl IntoIterator<Item = Option<String>>) -> Option<Self> {
        let sentences: Vec<String> = sentences.into_iter().flatten().collect();
        (!sentences.is_empty()).then(|| Self { question, text: sentences.join(" ") })
    }
}

/// Something to do next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub text: String,
    pub command: Option<Command>,
    /// Lines for the caller's own code.
    pub code: Vec<String>,
}

impl Step {
    /// A step that is a command on the page's scenario, with some more settings.
    pub fn new<'a>(text: impl Into<String>, verb: &'static str, set: impl IntoIterator<Item = &'a String>) -> Self {
        let flags = set.into_iter().flat_map(|setting| ["--set".to_owned(), setting.clone()]).collect();
        Self { text: text.into(), command: Some(Command { verb, flags }), code: Vec::new() }
    }

    #[must_use]
    pub fn flag(mut self, flag: &str) -> Self {
        self.command.iter_mut().for_each(|command| command.flags.push(flag.to_owned()));
        self
    }
}

/// A command without its [`Source::subject`].
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub verb: &'static str,
    pub flags: Vec<String>,
}

/// An error's key, a limit's path or an `assumption=choice`, and what it means.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub name: String,
    pub meaning: String,
    pub is_error: bool,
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
    /// The part of it that names the scenario: the file, and the `--set` and `--seed` flags.
    pub subject: String,
    /// The scenarios, and their platform and library files.
    pub scenarios: Vec<Listing>,
    /// The other files that the command reads, such as logs. They may be private, so the page only names them.
    pub not_included: Vec<String>,
}

impl Source {
    /// Adds a file that the command reads, unless it is known. Without its text, it is only named.
    pub fn add_file(&mut self, name: &str, text: Option<&str>) {
        let mut known = self.scenarios.iter().map(|listing| &listing.title).chain(&self.not_included);
        match text {
            _ if known.any(|known| known == name) => {}
            Some(text) => self.scenarios.push(Listing::new(name, text)),
            None => self.not_included.push(name.to_owned()),
        }
    }
}
