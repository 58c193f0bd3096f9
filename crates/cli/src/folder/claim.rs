//! Which earlier report a new one may replace.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::FolderError;
use super::manifest::{Inventory, Manifest};

/// The command and the scenario that made a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Owner {
    /// The command, such as `run`. Each shard of a sweep counts as a command of its own.
    pub(crate) command: String,
    /// The scenario's file, if the report is about one.
    pub(crate) scenario: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    pub(crate) owner: Owner,
    /// The files that the command reads. The report never replaces them.
    pub(crate) inputs: Vec<PathBuf>,
    /// True if the user did not name the folder. If it is taken, the report then goes to `NAME-2`, `NAME-3` and so on.
    pub(crate) is_default: bool,
}

/// The data file that identifies each command, for manifests of release 0.2.0, which record no owner.
const DATA_FILES: [(&str, &str); 7] = [
    ("summary.json", "run"),
    ("sweep.csv", "sweep"),
    ("plan.json", "plan"),
    ("advice.json", "advise"),
    ("check.json", "check"),
    ("storage.json", "storage"),
    ("compare.json", "compare"),
];

impl Owner {
    /// The owner of the report that a folder holds, if it holds one.
    fn of(manifest: &Manifest, inventory: &Inventory) -> Option<Self> {
        let files = || inventory.ours.iter().chain(&inventory.edited);
        files().next()?;
        manifest.owner.clone().or_else(|| {
            let (_, command) = DATA_FILES.iter().find(|(file, _)| files().any(|name| name == file))?;
            Some(Self { command: (*command).to_owned(), scenario: None })
        })
    }
}

impl Claim {
    /// Refuses a folder whose report is an input, or was made by another command or, by default, for another scenario.
    pub(super) fn check(&self, folder: &Path, manifest: &Manifest, inventory: &Inventory) -> Result<(), FolderError> {
        let earlier =
            Owner::of(manifest, inventory).filter(|earlier| !self.replaces(earlier, manifest.owner.is_some()));
        let taken = earlier.map(|earlier| FolderError::Taken { path: folder.to_owned(), command: earlier.command });
        let input = self.input_among(folder, &inventory.ours).map(|path| FolderError::Input { path: path.to_owned() });
        // A default folder that is taken is passed over, and then its files are in no danger.
        let error = if self.is_default { taken.or(input) } else { input.or(taken) };
        error.map_or(Ok(()), Err)
    }

    fn replaces(&self, earlier: &Owner, is_recorded: bool) -> bool {
        let own = &self.owner;
        if !is_recorded {
            return own.command.split(' ').next() == Some(&earlier.command);
        }
        earlier.command == own.command && (!self.is_default || earlier.scenario == own.scenario)
    }

    fn input_among(&self, folder: &Path, names: &[String]) -> Option<&Path> {
        let replaced: Vec<PathBuf> = names.iter().filter_map(|name| fs::canonicalize(folder.join(name)).ok()).collect();
        let is_replaced = |input: &&PathBuf| fs::canonicalize(input).is_ok_and(|input| replaced.contains(&input));
        self.inputs.iter().find(is_replaced).map(PathBuf::as_path)
    }
}
