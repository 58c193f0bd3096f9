//! Why work did not finish.

use std::io;
use std::path::PathBuf;

use quotasim_engine::RunError;
use quotasim_scenario::{Diagnostic, Diagnostics};

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault.
    #[error(transparent)]
    Input(#[from] Diagnostics),
    /// A run could not finish.
    #[error(transparent)]
    Run(#[from] RunError),
    /// A run could not finish, at one point of a sweep.
    #[error("at the point {point}: {source}")]
    Point {
        /// The swept values.
        point: String,
        /// What stopped it.
        source: RunError,
    },
    /// A file could not be written.
    #[error("cannot write {}: {source}; make room there and run the same command again, which resumes", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The [`Monitor`](crate::Monitor) asked to stop.
    #[error("interrupted")]
    Cancelled,
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error.into())
    }
}
