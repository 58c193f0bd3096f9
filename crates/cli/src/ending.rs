//! How a command ends, and the exit status of each way.

use std::io;
use std::process::ExitCode;

use quotasim_engine::RunError;
use quotasim_planner::Error;
use quotasim_report::Status;
use quotasim_scenario::{Diagnostic, Diagnostics};

use crate::console;
use crate::folder::FolderError;

pub(crate) const UNFINISHED: u8 = 1;
pub(crate) const BAD_USAGE: u8 = 2;
/// The status of a process that Ctrl-C ended, by the shells' convention.
pub(crate) const INTERRUPTED: u8 = 130;

/// Why a command did not finish.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad usage or input.
    Input(Diagnostics),
    Unfinished(String),
    Interrupted,
}

/// The status that a command printed, or why it did not finish.
pub(crate) type Ending = Result<Status, Failure>;

pub(crate) fn exit_code(ending: Ending) -> ExitCode {
    ExitCode::from(match ending {
        Ok(Status::Pass | Status::Neutral) => 0,
        Ok(Status::Fail) => 99,
        Err(Failure::Unfinished(message)) => {
            console::tell(Diagnostic::new(message).render(true));
            UNFINISHED
        }
        Err(Failure::Input(errors)) => {
            console::tell(errors.render(true));
            BAD_USAGE
        }
        Err(Failure::Interrupted) => {
            console::tell("Interrupted. No report was written.");
            INTERRUPTED
        }
    })
}

impl From<Diagnostics> for Failure {
    fn from(errors: Diagnostics) -> Self {
        Self::Input(errors)
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(errors) => Self::Input(errors),
            Error::Run(RunError::Script { message, help })
            | Error::Point { source: RunError::Script { message, help }, .. } => {
                let mut lines = message.lines();
                let first = Diagnostic::new(lines.next().unwrap_or_default());
                lines.fold(first, Diagnostic::note).help(help).into()
            }
            Error::Cancelled => Self::Interrupted,
            other => Self::Unfinished(other.to_string()),
        }
    }
}

impl From<FolderError> for Failure {
    fn from(error: FolderError) -> Self {
        match error {
            FolderError::Taken { .. } | FolderError::Input { .. } => Diagnostic::new(error.to_string()).into(),
            _ => Self::Unfinished(error.to_string()),
        }
    }
}

impl Failure {
    /// For `map_err` on a write to `what`.
    pub(crate) fn writing(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Unfinished(format!("cannot write {what}: {error}"))
    }
}
