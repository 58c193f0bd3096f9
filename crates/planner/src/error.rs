//! Why work did not finish.

use std::io;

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
    #[error("cannot write the sweep's journal: {0}")]
    Journal(io::Error),
    #[error("interrupted")]
    Cancelled,
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error.into())
    }
}
