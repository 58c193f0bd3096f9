//! Data files as people save them: the users curve, the log of real calls, and a dashboard's counts of requests.
//!
//! A file is read whatever its separator, line ends, title rows and spelling of numbers and dates. What could be read
//! in two ways is decided from the whole file, or refused. No row is skipped silently.

mod analytics;
mod convention;
mod curve;
mod dates;
mod errors;
mod header;
mod json;
mod log;
mod numbers;
mod reader;
mod record;
mod requests;
mod series;
#[cfg(test)]
mod tests;
mod times;

pub use curve::Curve;
pub use log::{
    Binding, ErrorNames, Field, Format, Label, LogFile, LogOptions, LoggedCall, LoggedDevice, Mapping, Route, Status,
};
pub(crate) use reader::line_of;
pub use requests::{CountedSeries, RequestCounts};
