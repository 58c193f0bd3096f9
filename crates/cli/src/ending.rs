//! How a command ends, and the exit status of each way.

use std::io;
use std::process::ExitCode;

use quotasim_planner::Error;
use quotasim_report::Status;
use quotasim_scenario::{Diagnostic, Diagnostics};

use crate::console;
use crate::folder::FolderError;

/// The status of a command that could not finish.
pub(crate) const UNFINISHED: u8 = 1;
/// The status of a process that Ctrl-C ended, by the shells' convention.
pub(crate) const INTERRUPTED: u8 = 130;

/// What a command that finished has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Fine,
    /// The command printed FAIL.
    Failed,
}

impl From<Status> for Answer {
    fn from(status: Status) -> Self {
        if status == Status::Fail { Self::Failed } else { Self::Fine }
    }
}

/// Why a command did not finish.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Bad usage or input.
    Input(Diagnostics),
    /// Anything else.
    Unfinished(String),
    Interrupted,
}

pub(crate) fn exit_code(ending: Result<Answer, Failure>) -> ExitCode {
    ExitCode::from(match ending {
        Ok(Answer::Fine) => 0,
        Ok(Answer::Failed) => 99,
        Err(Failure::Unfinished(message)) => {
            console::tell(Diagnostic::new(message).render(true));
            UNFINISHED
        }
        Err(Failure::Input(faults)) => {
            console::tell(faults.render(true));
            2
        }
        Err(Failure::Interrupted) => {
            console::tell("Interrupted. No report was written.");
            INTERRUPTED
        }
    })
}

impl From<Diagnostics> for Failure {
    fn from(faults: Diagnostics) -> Self {
        Self::Input(faults)
    }
}

impl From<Diagnostic> for Failure {
    fn from(fault: Diagnostic) -> Self {
        Self::Input(fault.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(faults) => Self::Input(faults),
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
