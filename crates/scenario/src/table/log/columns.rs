//! Where a log keeps each field, and the fields that are not labels.

use quotasim_engine::Bytes;

use crate::diagnostics::Diagnostic;
use crate::table::errors::{invalid, quoted};
use crate::table::header::{Header, words};
use crate::table::numbers::Numbers;
use crate::table::reader::{Record, Start};
use crate::table::times::{TimeColumn, is_time_name};
use crate::units::{ONE, bytes_in};

const CALL_NAMES: &[&str] = &["call", "call name", "command", "operation", "function", "method", "endpoint"];

/// A column that a log may have beside `time` and `call`.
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
}

pub(super) const FIELDS: usize = Field::ALL.len();

impl Field {
    pub(super) const ALL: [Self; 11] = {
        use Field::*;
        [Server, Client, User, Project, Device, DeviceType, Outcome, Store, Scope, Key, Size]
    };

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Server => &["server", "server_id", "server_name", "job_id"],
            Self::Client => &["client", "client_id", "client_name"],
            Self::User => &["user", "user_id", "user_name", "player", "player_id"],
            Self::Project => &["project", "project_id", "project_name"],
            Self::Device => &["device", "device_id", "device_name"],
            Self::DeviceType => &["device_type"],
            Self::Outcome => &["outcome", "status", "status_code", "http_status", "result", "error", "error_code"],
            Self::Store => &["store", "store_name", "data_store", "data_store_name"],
            Self::Scope => &["scope"],
            Self::Key => &["key", "key_name"],
            Self::Size => &["size", "bytes", "size_bytes", "size_in_bytes", "size_b", "size_kb", "size_mb"],
        }
    }
}

/// The first row that names a time and a call.
pub(super) fn start(rows: &[Vec<String>]) -> Option<Start> {
    let is_header = |row: &Vec<String>| {
        let names: Vec<String> = row.iter().map(|cell| words(cell)).collect();
        names.iter().any(|name| is_time_name(name)) && names.iter().any(|name| CALL_NAMES.contains(&name.as_str()))
    };
    rows.iter().position(is_header).map(Start::Header)
}

pub(super) fn no_header() -> Diagnostic {
    invalid("no row names a `time` and a `call` column", "start the log with a header such as `time,call,user`")
}

/// A log's columns, and what has been learned of their spelling.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    pub(super) times: TimeColumn,
    pub(super) numbers: Numbers,
    pub(super) call: usize,
    fields: [Option<usize>; FIELDS],
    size_unit: u64,
    /// In a column of errors, an empty cell is a success.
    pub(super) outcomes_are_errors: bool,
}

impl Columns {
    pub(super) fn of(header: &Header) -> Result<Self, Diagnostic> {
        let mut fields = [None; FIELDS];
        for field in Field::ALL {
            fields[field as usize] = header.find(field.names())?;
        }
        header.find(&["time"])?;
        check_misspellings(header, &fields)?;
        let name = |field: Field| fields[field as usize].map_or("", |column| header.name(column));
        Ok(Self {
            times: TimeColumn::named(header).ok_or_else(no_header)?,
            numbers: Numbers::default(),
            call: header.find(CALL_NAMES)?.ok_or_else(no_header)?,
            fields,
            size_unit: name(Field::Size).split(' ').find_map(bytes_in).unwrap_or(1),
            outcomes_are_errors: name(Field::Outcome).starts_with("error"),
        })
    }

    pub(super) fn column(&self, field: Field) -> Option<usize> {
        self.fields[field as usize]
    }

    /// Empty if the log has no such column.
    pub(super) fn cell<'a>(&self, record: &'a Record, field: Field) -> Result<&'a str, Diagnostic> {
        self.column(field).map_or(Ok(""), |column| record.cell(column))
    }

    pub(super) fn time(&mut self, record: &Record) -> Result<i128, Diagnostic> {
        self.times.read(record, &mut self.numbers)
    }

    pub(super) fn size(&mut self, record: &Record) -> Result<Option<Bytes>, Diagnostic> {
        let text = self.cell(record, Field::Size)?;
        if matches!(text, "" | "-") {
            return Ok(None);
        }
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = if digits == text { Some(self.size_unit) } else { bytes_in(&text[digits.len()..]) };
        let number = self.numbers.read(digits.trim_end(), record.line)?.filter(|number| *number >= 0);
        // A fraction of a byte is a number whose digit groups were taken for decimals.
        let number = number.filter(|number| unit != Some(1) || number % ONE == 0);
        let billionths =
            number.zip(unit).and_then(|(number, unit)| number.checked_mul(unit.into())?.checked_add(ONE / 2));
        match billionths.and_then(|billionths| u64::try_from(billionths / ONE).ok()) {
            Some(bytes) => Ok(Some(Bytes(bytes))),
            None => Err(invalid(format!("{} is not a size", quoted(text)), "write whole bytes, as in 1200, or 1.2KB")),
        }
    }
}

/// Unknown columns are ignored, so a column that is one letter away from a missing field must be reported.
/// Many games log a `score`, which is not a typo for `scope` or `store`.
fn check_misspellings(header: &Header, fields: &[Option<usize>]) -> Result<(), Diagnostic> {
    for field in Field::ALL.into_iter().filter(|&field| fields[field as usize].is_none()) {
        let near = header.all(|name| name != "score" && strsim::osa_distance(name, &words(field.name())) == 1);
        if let Some(&column) = near.iter().find(|&&column| !fields.contains(&Some(column))) {
            let message = format!("the column {} would not be read", quoted(&header.cells[column]));
            let help =
                format!("name it `{}`, or give it a clearly different name if it holds other data", field.name());
            return Err(invalid(message, help).at_line(header.line));
        }
    }
    Ok(())
}
