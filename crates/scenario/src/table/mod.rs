//! CSV files as people save them: the users curve and the log of real calls.
//!
//! A file is read whatever its separator, line ends, title rows and spelling of numbers and dates. What could be read
//! in two ways is decided from the whole file, or refused. No row is skipped silently.

mod convention;
mod curve;
mod dates;
mod errors;
mod header;
mod log;
mod numbers;
mod reader;
#[cfg(test)]
mod tests;
mod times;

pub use curve::read_curve;
pub use log::{Binding, Field, Label, LogFile, LoggedCall, LoggedDevice};
pub(crate) use reader::line_of;
