//! The arguments that say what to simulate.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use quotasim_commands::Invocation;
use quotasim_scenario::{Diagnostics, Document, Override, Scenario};

use crate::console;
use crate::ending::Failure;
use crate::output::Report;

/// One scenario and its overrides.
#[derive(Debug, Args)]
pub(crate) struct Input {
    /// The scenario's YAML file
    #[arg(value_hint = ValueHint::FilePath)]
    pub(crate) scenario: PathBuf,
    #[command(flatten)]
    pub(crate) overrides: Overrides,
}

/// Settings that override a scenario's own.
#[derive(Debug, Args)]
pub(crate) struct Overrides {
    /// Change a setting, as in users.concurrent=5000; may be repeated
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Use this seed instead of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Overrides {
    pub(crate) fn parse(&self) -> Result<Vec<Override>, Diagnostics> {
        let (mut overrides, mut errors) = (Vec::<Override>::new(), Vec::new());
        for text in self.set.iter().cloned().chain(self.seed.map(|seed| format!("seed={seed}"))) {
            match text.parse() {
                Ok(parsed) => overrides.push(parsed),
                Err(Diagnostics(found)) => errors.extend(found),
            }
        }
        if errors.is_empty() { Ok(overrides) } else { Err(Diagnostics(errors)) }
    }

    /// Reads a scenario's file and applies the overrides.
    pub(crate) fn read(&self, path: &Path) -> Result<Document, Diagnostics> {
        match (Document::read(path, crate::disk::files()), self.parse()) {
            (Ok(document), Ok(overrides)) => Ok(document.with(&overrides)),
            (document, overrides) => Err(Diagnostics(
                document.err().into_iter().chain(overrides.err()).flat_map(|errors| errors.0).collect(),
            )),
        }
    }

    /// The flags as they were given.
    pub(crate) fn words(&self) -> Vec<String> {
        let set = self.set.iter().flat_map(|setting| ["--set".to_owned(), setting.clone()]);
        set.chain(self.seed.iter().flat_map(|seed| ["--seed".to_owned(), seed.to_string()])).collect()
    }
}

impl Input {
    /// The file with its overrides, not yet checked.
    pub(crate) fn document(&self) -> Result<Document, Diagnostics> {
        self.overrides.read(&self.scenario)
    }

    /// The file with its overrides, and the checked scenario. Its warnings are shown.
    pub(crate) fn load(&self) -> Result<(Document, Scenario), Failure> {
        let document = self.document()?;
        let scenario = compile(&document)?;
        Ok((document, scenario))
    }

    /// `flags` are the command's own that change its result.
    pub(crate) fn invoke<'a>(
        &self,
        flags: &[String],
        document: &'a Document,
        scenario: &'a Scenario,
    ) -> Invocation<'a> {
        Invocation { document, scenario, overrides: self.overrides.words(), flags: flags.to_vec() }
    }

    /// The report of a command that runs the scenario once, and so ignores its sweep.
    pub(crate) fn single_report(&self, command: &str, scenario: &Scenario) -> Report {
        if !scenario.swept_paths.is_empty() {
            let paths = scenario.swept_paths.join(", ");
            console::note(&format!("`{command}` ignores the scenario's sweep of {paths}; `quotasim sweep` runs it"));
        }
        self.report(command, &scenario.files)
    }

    /// The report of `command` on this scenario, which reads `files` besides its own.
    pub(crate) fn report<'a>(&'a self, command: &str, files: impl IntoIterator<Item = &'a PathBuf>) -> Report {
        Report::on(command, &self.scenario, files.into_iter().chain([&self.scenario]).cloned().collect())
    }
}

/// Checks a scenario and shows its warnings.
pub(crate) fn compile(document: &Document) -> Result<Scenario, Diagnostics> {
    quotasim_planner::compile(document, &[]).inspect(show_warnings)
}

pub(crate) fn show_warnings(scenario: &Scenario) {
    for warning in &scenario.warnings {
        console::tell(format_args!("{}\n", warning.render(true)));
    }
}
