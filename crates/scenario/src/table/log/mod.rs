//! A log of real calls. It is scanned once for errors and labels. Runs then read its rows from a compact copy, or, if
//! that would be too large, from the file again.

mod access;
mod calls;
mod columns;
mod entry;
mod format;
mod labels;
mod objects;
mod options;
mod order;
mod outcomes;
mod routes;
mod rows;
mod scan;
mod spread;
mod unused;

use std::sync::Arc;

use quotasim_engine::Span;
use quotasim_engine::model::{DeviceTypeId, ProjectId, Replay, WallClock};

use self::calls::CallRules;
pub use self::columns::Field;
use self::columns::{Columns, FIELDS};
use self::entry::Packed;
pub use self::format::Format;
use self::format::LogLayout;
pub use self::labels::Label;
use self::labels::{Calls, Labels};
pub use self::options::{LogOptions, Mapping};
pub use self::outcomes::{ErrorNames, Status};
pub use self::routes::Route;
use self::rows::BoundLog;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::files::File;

/// What a scan found in a log.
#[derive(Debug)]
pub struct LogFile {
    source: File,
    layout: LogLayout,
    rules: Arc<CallRules>,
    packed: Option<Packed>,
    columns: Columns,
    /// The earliest row's time, in the time column's own count.
    zero: i128,
    /// No row is further than this from its place in order of time.
    disorder: usize,
    call_index: Calls,
    labels: [Labels; FIELDS],
    keys_beyond_ascii: bool,
    /// Without the rows that routes leave out.
    pub rows: u64,
    /// The calls that the rows stand for.
    pub requests: u64,
    /// Whether any row stands for no call or for several.
    pub has_counts: bool,
    /// The time that a row's count seems to cover; `None` without counts, or if all rows have one time.
    pub interval: Option<Span>,
    /// The real time of the earliest row.
    pub clock: Option<WallClock>,
    /// The names of the columns of numbers that are not read.
    pub unused_numbers: Vec<String>,
    /// From the earliest row to the latest.
    pub span: Span,
    /// The distinct pairs of call and store. A row's `step` is its position here.
    pub calls: Vec<LoggedCall>,
    pub devices: Vec<LoggedDevice>,
}

/// One call on one store, as a log has it.
#[derive(Clone, Debug)]
pub struct LoggedCall {
    /// The call's name as it is written, in any letter case.
    pub call: Label,
    /// The store's name, or empty. It has no variables.
    pub store: String,
    /// The types of device that it is made on, each with the first line where it is.
    pub device_types: Vec<Label>,
    first_with: [Option<u64>; FIELDS],
    first_without: [Option<u64>; FIELDS],
    /// For each of the options' amounts, the first line that gives it, and the first that does not.
    pub amounts: Vec<[Option<u64>; 2]>,
}

impl LoggedCall {
    pub fn first_with(&self, field: Field) -> Option<u64> {
        self.first_with[field as usize]
    }

    pub fn first_without(&self, field: Field) -> Option<u64> {
        self.first_without[field as usize]
    }
}

#[derive(Clone, Debug)]
pub struct LoggedDevice {
    pub line: u64,
    /// The position of its first call in [`LogFile::calls`].
    pub call: usize,
    /// The position of its type among the labels of [`Field::DeviceType`], if any row gives it.
    pub device_type: Option<usize>,
}

/// What a log's labels mean in a model.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    /// For each label of [`Field::Project`].
    pub projects: Vec<ProjectId>,
    /// For each of [`LogFile::devices`].
    pub device_types: Vec<DeviceTypeId>,
    pub device_type_count: usize,
    pub errors: ErrorNames,
    /// The scope that is the same as none.
    pub default_scope: String,
    /// Rows' times are divided by this.
    pub speed: f64,
    /// The time over which a row's calls are spread.
    pub interval: Span,
    /// Whether a row's size and amounts are those of all its calls together.
    pub has_totals: bool,
}

impl LogFile {
    /// A field's distinct values in order of first appearance. Scopes, keys and sizes are not listed.
    pub fn labels(&self, field: Field) -> &[Label] {
        self.labels[field as usize].all()
    }

    /// Two stores with nearly the same name. A service treats them as different, so this is only a warning.
    pub fn lookalike_stores(&self) -> Option<Diagnostic> {
        self.labels[Field::Store as usize].ambiguity()
    }

    /// The log as the engine reads it. Fails on a real outcome that means nothing on this platform.
    pub fn bind(self: &Arc<Self>, binding: Binding) -> Result<Replay, Diagnostics> {
        let was_refused = binding.errors.interpret(self.labels(Field::Outcome))?;
        let mut counts = vec![0; binding.device_type_count];
        let place = |&device_type: &DeviceTypeId| {
            counts[device_type.index()] += 1;
            (device_type, counts[device_type.index()] - 1)
        };
        let devices = binding.device_types.iter().map(place).collect();
        let speed = binding.speed;
        Ok(Replay {
            log: Arc::new(BoundLog { file: Arc::clone(self), binding, devices, was_refused }),
            users: self.labels(Field::User).len() as u32,
            clients: self.labels(Field::Client).len() as u32,
            devices: counts,
            speed,
        })
    }
}
