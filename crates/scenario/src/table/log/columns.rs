//! Where a log keeps each field.

use super::format::LogLayout;
use super::objects::HAR_TIME;
use super::options::LogOptions;
use crate::diagnostics::Parsed;
use crate::table::errors::{invalid, quoted};
use crate::table::header::{Header, words};
use crate::table::numbers::Numbers;
use crate::table::record::Record;
use crate::table::times::TimeColumn;
use crate::units::bytes_in;

pub(super) const CALL_NAMES: &[&str] = &["call", "call name", "command", "operation", "function", "method", "endpoint"];

/// A column that a log may have beside its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Server,
    /// The caller, if it is no game server.
    Client,
    User,
    Project,
    Device,
    DeviceType,
    /// What really happened.
    Outcome,
    Store,
    Scope,
    Key,
    Size,
    /// How many calls the row stands for.
    Count,
    Call,
    Method,
    Path,
}

pub(super) const FIELDS: usize = Field::ALL.len();
/// So many of the first fields have labels that a row gives by position.
pub(super) const LABELLED: usize = Field::Outcome as usize + 1;

impl Field {
    pub const ALL: [Self; 15] = {
        use Field::*;
        [Server, Client, User, Project, Device, DeviceType, Outcome, Store, Scope, Key, Size, Count, Call, Method, Path]
    };

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Server => &["server", "server_id", "server_name", "job_id"],
            Self::Client => {
                &["client", "client_id", "client_name", "client_ip", "remote_addr", "remote_ip", "request_client_ip"]
            }
            Self::User => &["user", "user_id", "user_name", "player", "player_id"],
            Self::Project => &["project", "project_id", "project_name"],
            Self::Device => &["device", "device_id", "device_name"],
            Self::DeviceType => &["device_type"],
            Self::Outcome => &[
                "outcome",
                "status",
                "status_code",
                "http_status",
                "response_status",
                "response_code",
                "result",
                "error",
                "error_code",
            ],
            Self::Store => &["store", "store_name", "data_store", "data_store_name"],
            Self::Scope => &["scope"],
            Self::Key => &["key", "key_name"],
            Self::Size => &["size", "bytes", "size_bytes", "size_in_bytes", "size_b", "size_kb", "size_mb"],
            Self::Count => &[
                "count",
                "counts",
                "requests",
                "request_count",
                "num_requests",
                "total_requests",
                "calls",
                "call_count",
                "hits",
            ],
            Self::Call => &CALL_NAMES[..5],
            Self::Method => &["method", "http_method", "request_method"],
            Self::Path => {
                &["path", "endpoint", "url", "uri", "route", "request_path", "request_url", "request_uri", "request"]
            }
        }
    }
}

/// A log's columns, and what has been learned of their spelling.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub(super) times: TimeColumn,
    pub(super) numbers: Numbers,
    fields: [Option<usize>; FIELDS],
    /// For each of the options' amounts, the columns that add up to it.
    pub(super) amounts: Vec<Vec<usize>>,
    pub(super) size_unit: u64,
    /// In a column of errors, an empty cell is a success.
    pub(super) outcomes_are_errors: bool,
}

impl Columns {
    pub(super) fn of(layout: &LogLayout, options: &LogOptions) -> Parsed<Self> {
        let header = layout.header();
        let mapped = |field| {
            let names = options.mapped(field)?;
            Some(names.iter().map(|name| header.named(name)).collect::<Parsed<Vec<usize>>>())
        };
        let taken =
            options.columns.iter().filter_map(|mapping| mapped(&mapping.field)).collect::<Parsed<Vec<_>>>()?.concat();
        let find = |field, names: &[&str]| {
            let by_name = || Ok(header.find(names)?.into_iter().filter(|column| !taken.contains(column)).collect());
            mapped(field).unwrap_or_else(by_name)
        };
        let mut fields = [None; FIELDS];
        for field in Field::ALL {
            fields[field as usize] = find(field.name(), field.names())?.first().copied();
        }
        let amounts = options.amounts.iter().map(|name| find(name, &[&words(name)])).collect::<Parsed<_>>()?;
        let times = match (mapped("time").transpose()?.as_deref(), layout) {
            (Some(&[column]), _) => TimeColumn::named(header)
                .filter(|times| times.column() == column)
                .unwrap_or_else(|| TimeColumn::at(header, column)),
            (_, LogLayout::Har(_)) => TimeColumn::at(header, header.named(HAR_TIME)?),
            _ => header.find(&["time"]).map(|_| TimeColumn::named(header))?.ok_or_else(|| {
                header.lacks("column of times").help("name it, as in `replay: {file: FILE, columns: {time: NAME}}`")
            })?,
        };
        let name = |field: Field| fields[field as usize].map_or("", |column| header.name(column));
        let columns = Self {
            times: times.in_unit(options.time_unit),
            numbers: Numbers::default(),
            fields,
            amounts,
            size_unit: name(Field::Size).split(' ').find_map(bytes_in).unwrap_or(1),
            outcomes_are_errors: name(Field::Outcome).starts_with("error"),
        };
        if layout.has_own_columns() {
            columns.check_misspellings(header, options)?;
        }
        Ok(columns)
    }

    pub(super) fn column(&self, field: Field) -> Option<usize> {
        self.fields[field as usize]
    }

    pub(super) fn uses(&self, column: usize) -> bool {
        self.times.uses(column)
            || self.fields.contains(&Some(column))
            || self.amounts.iter().flatten().any(|&used| used == column)
    }

    /// Empty if the log has no such column.
    #[inline(always)]
    pub(super) fn cell<'a>(&self, record: &'a Record, field: Field) -> Parsed<&'a str> {
        let Some(column) = self.column(field) else { return Ok("") };
        record.cell(column)
    }

    /// Unknown columns are ignored, so a column that is one letter away from a missing field must be reported.
    /// Many games log a `score`, which is not a typo for `scope` or `store`.
    fn check_misspellings(&self, header: &Header, options: &LogOptions) -> Parsed<()> {
        let is_missing = |field: &&Field| self.column(**field).is_none() && options.mapped(field.name()).is_none();
        for field in Field::ALL[..=Field::Call as usize].iter().filter(is_missing).map(|field| field.name()) {
            let near =
                header.all(|name| name != "score" && name.len() < 20 && strsim::osa_distance(name, &words(field)) == 1);
            if let Some(&column) = near.iter().find(|&&column| !self.uses(column)) {
                let message = format!("the column {} would not be read", quoted(&header.cells[column]));
                let help = format!("name it `{field}`; if it holds other data, write `columns: {{{field}: none}}`");
                return Err(invalid(message, help).at_line(header.line));
            }
        }
        Ok(())
    }
}
