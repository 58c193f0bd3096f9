//! A hidden folder in which a report is made whole before it replaces the earlier one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::manifest::Manifest;
use super::stand_in::{self, StandIn};
use super::swap;
use super::{At, FolderError, Owner};

const PREFIX: &str = ".quotasim-unfinished-";
const LOCK: &str = ".lock";

/// When it is dropped, a swap that did not finish is undone, and it is removed.
#[derive(Debug)]
pub(super) struct Staging {
    /// Held for as long as this process lives, so that others can tell what a killed one left.
    _lock: File,
    directory: TempDir,
    folder: PathBuf,
}

impl Staging {
    /// Call this while the folder is locked, so that nobody takes it for a leftover before it is locked.
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder)?;
        let lock = File::create(directory.path().join(LOCK))?;
        // On a file system without locks, leftovers are merely never cleared.
        let _ = lock.lock();
        Ok(Self { _lock: lock, directory, folder: folder.to_owned() })
    }

    /// Undoes and removes what killed processes left in the folder. Call this while the folder is locked.
    pub(super) fn clear_leftovers(folder: &Path) -> Result<(), FolderError> {
        stand_in::clear(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && File::options()
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .open(entry.path().join(LOCK))
                    .is_ok_and(|lock| lock.try_lock().is_ok())
            {
                swap::undo(&entry.path(), folder)?;
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Puts the staged files in place of the `earlier` ones, or else leaves those as they were.
    pub(super) fn commit(
        self,
        staged: &[String],
        earlier: &[String],
        before: &Manifest,
        owner: &Owner,
    ) -> Result<(), FolderError> {
        let moves = swap::prepare(self.directory.path(), &self.folder, staged, earlier, before, owner)?;
        let stand_in = cfg!(unix).then(|| StandIn::over(&self.folder, earlier).ok()).flatten();
        let folder = stand_in.as_ref().map_or(&self.folder, |stand_in| &stand_in.aside);
        let moved = moves.iter().try_for_each(|step| step.make(folder));
        stand_in.map_or(Ok(()), StandIn::remove).at(&self.folder).and(moved)
    }

    /// Leaves it as a kill would.
    #[cfg(test)]
    pub(super) fn abandon(self) {
        self._lock.unlock().expect("it was locked");
        std::mem::forget(self);
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // It may hold the only copy of an earlier file, and the next command will try again.
        let is_needed = swap::undo(self.directory.path(), &self.folder).is_err();
        self.directory.disable_cleanup(is_needed);
    }
}
