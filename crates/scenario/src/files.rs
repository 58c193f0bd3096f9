//! How this crate reads files. It never touches the file system itself, so it also runs in a browser.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;

use crate::diagnostics::Diagnostic;
use crate::game::{GameSetup, LoadedGame};

/// Opens a scenario and the platforms, libraries, curves and logs that it names.
pub trait Files: Debug + Send + Sync {
    /// Starts to read a file. Every run streams its log again, so a file may be open several times at once.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>>;

    /// False for a folder, a pipe or a device, which cannot be read twice.
    fn is_file(&self, path: &Path) -> io::Result<bool> {
        self.open(path).map(|_| true)
    }

    /// The paths of what a folder holds, in order.
    fn list(&self, _folder: &Path) -> io::Result<Vec<PathBuf>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Reads a game's project, and makes the driver that runs its scripts.
    fn load_game(&self, _setup: &GameSetup) -> Result<LoadedGame, Diagnostic> {
        let help = "use the command line, built with its default features";
        Err(Diagnostic::new("this build of quotasim cannot run a game's scripts").help(help))
    }
}

#[derive(Debug, Default)]
pub struct MemoryFiles(pub BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    pub fn single(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        Arc::new(Self(BTreeMap::from([(path.into(), bytes.into())])))
    }
}

impl Files for MemoryFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no such file was given with the scenario");
        Ok(Box::new(self.0.get(path).ok_or_else(missing)?.as_slice()))
    }

    fn is_file(&self, path: &Path) -> io::Result<bool> {
        if self.0.keys().any(|file| file != path && file.starts_with(path)) {
            Ok(false)
        } else {
            self.open(path).map(|_| true)
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let first_part = |file: &PathBuf| Some(folder.join(file.strip_prefix(folder).ok()?.components().next()?));
        let mut entries: Vec<PathBuf> = self.0.keys().filter_map(first_part).collect();
        entries.dedup();
        Ok(entries)
    }
}

/// A path, and the [`Files`] that can open it.
#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    pub files: Arc<dyn Files>,
}

/// A file's bytes, converted to UTF-8 if they start with a byte order mark.
pub(crate) type Decoded<'a> = DecodeReaderBytes<Box<dyn Read + 'a>, Vec<u8>>;

impl File {
    pub(crate) fn open(&self) -> io::Result<Decoded<'_>> {
        self.files.open(&self.path).map(DecodeReaderBytes::new)
    }

    pub(crate) fn is_file(&self) -> io::Result<bool> {
        self.files.is_file(&self.path)
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}
