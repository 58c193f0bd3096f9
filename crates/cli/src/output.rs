//! Where a result goes.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use quotasim_planner::sweep::Recipe;
use quotasim_report::{Folder, Listing, Page, Source, printable};
use serde::Serialize;

use crate::console;
use crate::ending::Failure;

/// The flags that never change a result.
#[derive(Debug, Args)]
pub(crate) struct Output {
    /// Write the report to this folder [default: under reports/, by the scenario's name]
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
    pub(crate) fn open(&self, default_folder: PathBuf) -> Result<Destination, Failure> {
        if self.no_report && self.out.is_some() {
            console::note("--no-report writes no files, so --out is not used");
        }
        let path = self.out.clone().unwrap_or(default_folder);
        let folder = (!self.no_report).then(|| Folder::prepare(&path)).transpose()?;
        Ok(Destination { folder, path, json: self.json })
    }
}

/// Standard output, and a folder unless `--no-report` was given.
#[derive(Debug)]
pub(crate) struct Destination {
    pub(crate) folder: Option<Folder>,
    path: PathBuf,
    json: bool,
}

impl Destination {
    /// The folder's path, if files are written.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.folder.as_ref().map(|_| self.path.as_path())
    }

    /// Prints the result and writes its report. The page is only made if it is needed.
    pub(crate) fn publish(self, result: &impl Serialize, page: impl FnOnce() -> Page) -> Result<(), Failure> {
        if self.json && self.folder.is_none() {
            return console::print_json(result);
        }
        let page = page();
        // Neither's failure keeps the other from its reader.
        let printed =
            if self.json { console::print_json(result) } else { console::print(&page.terminal(console::width())) };
        if let Some(folder) = self.folder {
            let written = folder.write(&page)?;
            written.notes.iter().for_each(|note| console::note(note));
            console::tell(format_args!("\nReport: {}", printable(&written.page.display().to_string())));
        }
        printed
    }
}

/// Adds to a page how to make it again, and what its assumptions mean.
pub(crate) fn with_recipe(mut page: Page, recipe: &Recipe) -> Page {
    page.source = Source { command: recipe.command.clone(), scenarios: vec![Listing::new(&recipe.file, &recipe.text)] };
    for assumption in &mut page.assumptions {
        if let Some(meaning) = recipe.meanings.get(&format!("{}.{}", assumption.name, assumption.choice)) {
            assumption.meaning.clone_from(meaning);
        }
    }
    page
}
