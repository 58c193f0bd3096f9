//! A log of real calls. It is scanned once for errors and labels, and then streamed by each run.

mod columns;
mod labels;
mod order;
mod outcomes;
mod rows;
mod scan;

use std::sync::Arc;

use crate::files::File;
use quotasim_engine::Span;
use quotasim_engine::model::{DeviceTypeId, ProjectId, Replay};

pub use self::columns::Field;
use self::columns::{Columns, FIELDS};
pub use self::labels::Label;
use self::labels::{Calls, Labels};
use self::rows::BoundLog;
use super::reader::Layout;
use crate::diagnostics::{Diagnostic, Diagnostics};

/// What a scan found in a log. It holds the labels, but neither the rows nor their keys.
#[derive(Debug)]
pub struct LogFile {
    source: File,
    layout: Layout,
    columns: Columns,
    /// The earliest row's time, in the time column's own count.
    zero: i128,
    /// No row is further than this from its place in order of time.
    disorder: usize,
    call_index: Calls,
    labels: [Labels; FIELDS],
    keys_beyond_ascii: bool,
    pub rows: u64,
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
    /// The names and codes of the errors with which limits and full queues refuse.
    pub refusals: Vec<String>,
    /// The names and codes of all other errors.
    pub failures: Vec<String>,
    /// The scope that is the same as none.
    pub default_scope: String,
    /// Rows' times are divided by this.
    pub speed: f64,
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
        let was_refused = outcomes::interpret(self.labels(Field::Outcome), &binding)?;
        let mut counts = vec![0; binding.device_type_count];
        let place = |&device_type: &DeviceTypeId| {
            counts[device_type.index()] += 1;
            (device_type, counts[device_type.index()] - 1)
        };
        let devices = binding.device_types.iter().map(place).collect();
        let Binding { projects, default_scope, speed, .. } = binding;
        Ok(Replay {
            log: Arc::new(BoundLog { file: Arc::clone(self), projects, default_scope, devices, was_refused }),
            users: self.labels(Field::User).len() as u32,
            clients: self.labels(Field::Client).len() as u32,
            devices: counts,
            speed,
        })
    }
}
