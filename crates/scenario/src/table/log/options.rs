//! What a scenario says about how to read its log.

use quotasim_engine::Span;

use super::format::Format;
use super::routes::Route;

/// A log is scanned again only for different options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogOptions {
    /// If `None`, the file's ending decides.
    pub format: Option<Format>,
    pub columns: Vec<Mapping>,
    /// The unit of times that are bare numbers.
    pub time_unit: Option<Span>,
    /// Tried in order.
    pub routes: Vec<Route>,
    /// The call of a row that has no route and names no call.
    pub call: Option<String>,
    /// The names and aliases of the platform's calls.
    pub calls: Vec<String>,
    /// The names of the service's amounts, in its order.
    pub amounts: Vec<String>,
}

/// The file's own columns for one of our fields or for an amount.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub field: String,
    /// Empty if no column is to be read for it. The values of several are added.
    pub columns: Vec<String>,
}

impl LogOptions {
    pub(super) fn mapped(&self, field: &str) -> Option<&[String]> {
        self.columns.iter().find(|mapping| mapping.field == field).map(|mapping| mapping.columns.as_slice())
    }
}
