//! Why work did not finish.

use std::io;
use std::path::PathBuf;

use quotasim_engine::RunError;
use quotasim_scenario::{Diagnostic, Diagnostics};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] Diagnostics),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("at the point {point}: {source}")]
    Point { point: String, source: RunError },
    #[error("cannot write {}: {source}; make room there and run the same command again, which resumes", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("interrupted")]
    Cancelled,
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error.into())
    }
}
