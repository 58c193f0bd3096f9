//! A hidden folder in which a report is made whole before it replaces the earlier one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::manifest::{self, Manifest};
use super::{At, FolderError};

const PREFIX: &str = ".quotasim-unfinished-";
const LOCK: &str = ".lock";

/// It is removed when dropped.
#[derive(Debug)]
pub(super) struct Staging {
    /// Held for as long as this process lives, so that others can tell what a killed one left.
    _lock: File,
    directory: TempDir,
    folder: PathBuf,
}

impl Staging {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder)?;
        let unlocked = directory.path().join(".unlocked");
        fs::write(&unlocked, "A report that quotasim has not finished writing.\n")?;
        let lock = File::open(&unlocked)?;
        // On a file system without locks, leftovers are merely never cleared.
        let _ = lock.lock();
        fs::rename(unlocked, directory.path().join(LOCK))?;
        Ok(Self { _lock: lock, directory, folder: folder.to_owned() })
    }

    /// Removes what killed processes left in the folder.
    pub(super) fn clear_leftovers(folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Puts the staged files in place of the `earlier` ones, or else leaves those as they were.
    pub(super) fn commit(self, staged: &[String], earlier: &[String], mut both: Manifest) -> Result<(), FolderError> {
        let mut after = Manifest::empty();
        for name in staged {
            let checksum = manifest::checksum(&self.path(name)).at(&self.folder.join(name))?;
            both.add(name, checksum);
            after.add(name, checksum);
        }
        let manifest = self.folder.join(manifest::NAME);
        fs::write(self.path(".both"), both.bytes()).at(&manifest)?;
        fs::write(self.path(".after"), after.bytes()).at(&manifest)?;
        let spare = |name: &str| self.path(&format!(".earlier-{name}"));
        for name in earlier {
            let path = self.folder.join(name);
            fs::hard_link(&path, spare(name)).or_else(|_| fs::copy(&path, spare(name)).map(drop)).at(&path)?;
        }

        // Nothing below needs room on the disk, and at each step the manifest owns every file of either report.
        fs::rename(self.path(".both"), &manifest).at(&manifest)?;
        let mut stale = earlier.iter().filter(|name| !staged.contains(name)).map(|name| self.folder.join(name));
        let mut placed = Vec::new();
        let swapped = stale.try_for_each(|path| fs::remove_file(&path).at(&path)).and_then(|()| {
            staged.iter().try_for_each(|name| {
                let path = self.folder.join(name);
                fs::rename(self.path(name), &path).at(&path).map(|()| placed.push(path))
            })
        });
        if swapped.is_err() {
            // As when a spreadsheet holds one of the files open on Windows.
            placed.iter().for_each(|path| drop(fs::remove_file(path)));
            earlier.iter().for_each(|name| drop(fs::rename(spare(name), self.folder.join(name))));
            return swapped;
        }
        fs::rename(self.path(".after"), &manifest).at(&manifest)
    }
}
