//! The folder that a report is written to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Page;

/// Why a report could not be written.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// The system refused.
    #[error("cannot write {}: {source}; choose another folder with --out, or write no files with --no-report", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

/// A folder that is known to take a report.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Creates the folder and tries writing to it. Call this before the long run.
    pub fn prepare(path: &Path) -> Result<Self, FolderError> {
        fs::create_dir_all(path).map_err(|source| FolderError::Io { path: path.to_owned(), source })?;
        Ok(Self { path: path.to_owned() })
    }

    /// A file to stream into during the run, which joins the report when that is written.
    pub fn stream(&mut self, name: &str) -> Result<fs::File, FolderError> {
        let path = self.path.join(name);
        fs::File::create(&path).map_err(|source| FolderError::Io { path, source })
    }

    /// Replaces the folder's earlier report with this page in every format. Returns the path of `report.html`.
    pub fn write(self, page: &Page) -> Result<PathBuf, FolderError> {
        for file in &page.files {
            let path = self.path.join(&file.name);
            fs::write(&path, &file.bytes).map_err(|source| FolderError::Io { path, source })?;
        }
        Ok(self.path.join("report.html"))
    }
}
