//! The hidden file from which an interrupted sweep resumes.

use std::path::{Path, PathBuf};
use std::{fs, io};

use quotasim_planner::sweep::{Journal, Part};

use crate::ending::Failure;

/// Its name holds the input's fingerprint, so that the points of other input are never read.
pub(crate) struct JournalFile {
    path: PathBuf,
    /// How the names of this part's journals begin, whatever their input.
    prefix: String,
}

impl JournalFile {
    pub(crate) fn new(folder: &Path, fingerprint: &str, part: Part) -> Self {
        let prefix = format!(".quotasim-progress-{}-of-{}-", part.number(), part.of());
        Self { path: folder.join(format!("{prefix}{fingerprint}.jsonl")), prefix }
    }

    pub(crate) fn open(&self) -> Result<Journal, Failure> {
        let file = fs::File::options().read(true).append(true).create(true).open(&self.path);
        file.and_then(Journal::resume).map_err(|error| self.unwritable(&error))
    }

    pub(crate) fn unwritable(&self, error: &io::Error) -> Failure {
        let path = self.path.display();
        Failure::Unfinished(format!(
            "cannot write {path}: {error}; make room there and run the same command again to resume"
        ))
    }

    /// Removes the file, and the journals that other input left for the same part.
    pub(crate) fn remove(self) {
        let entries = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&self.prefix)) {
            // A journal that stays behind does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}
