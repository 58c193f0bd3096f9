//! Where a result goes.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use quotasim_report::{Page, portable_path, printable};
use serde::Serialize;

use crate::console;
use crate::ending::{Ending, Failure};
use crate::folder::{Claim, Folder, Owner};

/// The flags that never change a result.
#[derive(Debug, Args)]
pub(crate) struct Output {
    /// Write the report to this folder [default: reports/NAME for `run`, else reports/NAME-COMMAND]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) out: Option<PathBuf>,
    /// Write no files
    #[arg(long)]
    pub(crate) no_report: bool,
    /// Print the result as JSON, and nothing else on standard output
    #[arg(long)]
    pub(crate) json: bool,
    /// Use this many threads; results are the same on any number [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Output {
    /// Applies `--threads`. Call this before any parallel work.
    pub(crate) fn start_threads(&self) -> Result<(), Failure> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        threads.build_global().map_err(|error| Failure::Unfinished(format!("cannot start threads: {error}")))
    }

    /// Makes sure that the report can be written. Call this once the input is checked, and before the long work.
    pub(crate) fn open(&self, report: Report) -> Result<Destination, Failure> {
        if self.no_report && self.out.is_some() {
            console::note("--no-report writes no files, so --out is not used");
        }
        let Report { default_folder, owner, inputs } = report;
        let claim = Claim { owner, inputs, is_default: self.out.is_none() };
        let path = self.out.as_ref().unwrap_or(&default_folder);
        let folder = (!self.no_report).then(|| Folder::claim(path, claim)).transpose()?;
        Ok(Destination { folder, json: self.json })
    }
}

/// The report that a command is about to write.
#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) default_folder: PathBuf,
    pub(crate) owner: Owner,
    /// The files that the command reads.
    pub(crate) inputs: Vec<PathBuf>,
}

impl Report {
    /// The report of `command` on a scenario's file: `reports/<stem>` for `run`, else `reports/<stem>-<command>`.
    pub(crate) fn on(command: &str, scenario: &Path, inputs: Vec<PathBuf>) -> Self {
        let stem = scenario.file_stem().filter(|stem| stem.as_encoded_bytes().iter().any(|byte| *byte != b'.'));
        let mut name = stem.unwrap_or("scenario".as_ref()).to_owned();
        if command != "run" {
            name.push(format!("-{command}"));
        }
        let owner = Owner { command: command.to_owned(), scenario: Some(identity(scenario)) };
        Self { default_folder: Path::new("reports").join(name), owner, inputs }
    }
}

/// One spelling for a file however it was typed, which stays the same when the working folder is moved or cloned.
fn identity(file: &Path) -> String {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let here = Path::new(".").canonicalize().unwrap_or_default();
    portable_path(file.strip_prefix(here).unwrap_or(&file))
}

/// Standard output, and a folder unless `--no-report` was given.
#[derive(Debug)]
pub(crate) struct Destination {
    pub(crate) folder: Option<Folder>,
    json: bool,
}

impl Destination {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.folder.as_ref().map(Folder::path)
    }

    /// Prints the result as JSON, or else its page.
    pub(crate) fn print(&self, result: &impl Serialize, page: &Page) -> Result<(), Failure> {
        if self.json { console::print_json(result) } else { console::print(&page.terminal(console::width())) }
    }

    /// Prints the result and writes its report. The answer is the page's, so FAIL and the exit status agree.
    pub(crate) fn publish(self, result: &impl Serialize, page: &Page) -> Ending {
        // The report is written even if printing fails.
        let printed = self.print(result, page);
        if let Some(folder) = self.folder {
            let written = folder.write(page)?;
            written.notes.iter().for_each(|note| console::note(note));
            console::tell(format_args!("\nReport: {}", printable(&portable_path(&written.page))));
        }
        printed.map(|()| page.status)
    }
}
