//! A scanned log's rows, streamed in order of time.

use std::collections::BinaryHeap;
use std::sync::Arc;

use quotasim_engine::Time;
use quotasim_engine::model::{DeviceTypeId, Log, ProjectId, Row, Rows};

use super::LogFile;
use super::columns::{Columns, Field};
use super::order::Earliest;
use crate::diagnostics::Diagnostic;
use crate::table::errors::invalid;
use crate::table::reader::{Record, Table};

/// A log, with what each of its labels means.
#[derive(Debug)]
pub(super) struct BoundLog {
    pub(super) file: Arc<LogFile>,
    pub(super) projects: Vec<ProjectId>,
    pub(super) default_scope: String,
    pub(super) devices: Vec<(DeviceTypeId, u32)>,
    pub(super) was_refused: Vec<bool>,
}

impl BoundLog {
    fn describe(&self, error: &Diagnostic) -> String {
        format!("{}: {}", self.file.source.path.display(), error.one_line())
    }
}

impl Log for BoundLog {
    fn open(&self) -> Result<Box<dyn Rows + '_>, String> {
        Ok(Box::new(Pass {
            log: self,
            table: self.file.layout.open(&self.file.source).map_err(|error| self.describe(&error))?,
            columns: self.file.columns.clone(),
            record: Record::default(),
            left: self.file.rows,
            held: BinaryHeap::new(),
            latest: Time::ZERO,
        }))
    }

    fn has_keys_beyond_ascii(&self) -> bool {
        self.file.keys_beyond_ascii
    }
}

struct Pass<'a> {
    log: &'a BoundLog,
    table: Table<'a>,
    columns: Columns,
    record: Record,
    /// Rows that the scan saw and this pass has not. A log that is still being written may have more by now.
    left: u64,
    /// Rows that are held back until no earlier one can follow.
    held: BinaryHeap<Earliest>,
    latest: Time,
}

impl Rows for Pass<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool, String> {
        self.next_in_time(row).map_err(|error| self.log.describe(&error))
    }
}

fn changed() -> Diagnostic {
    invalid("the log has changed since it was checked", "replay a copy of it")
}

impl Pass<'_> {
    fn next_in_time(&mut self, row: &mut Row) -> Result<bool, Diagnostic> {
        let disorder = self.log.file.disorder;
        let found = if disorder == 0 {
            self.next_in_file(row)?
        } else {
            while self.held.len() <= disorder && self.next_in_file(row)? {
                self.held.push(Earliest(std::mem::take(row)));
            }
            self.held.pop().map(|earliest| *row = earliest.0).is_some()
        };
        if found && std::mem::replace(&mut self.latest, row.at) > row.at {
            return Err(changed());
        }
        Ok(found)
    }

    fn next_in_file(&mut self, row: &mut Row) -> Result<bool, Diagnostic> {
        if self.left == 0 {
            return Ok(false);
        }
        self.left -= 1;
        if !self.table.read(&mut self.record)? {
            return Err(changed());
        }
        self.fill(row).map_err(|error| error.at_line(self.record.line))?;
        Ok(true)
    }

    fn fill(&mut self, row: &mut Row) -> Result<(), Diagnostic> {
        let (log, file, record) = (self.log, &*self.log.file, &self.record);
        row.line = record.line;
        row.at = Time(u64::try_from(self.columns.time(record)? - file.zero).map_err(|_| changed())?);
        row.size = self.columns.size(record)?;
        let columns = &self.columns;
        let position = |field: Field| match columns.cell(record, field)? {
            "" => Ok(None),
            text => file.labels[field as usize].position(text).map(Some).ok_or_else(changed),
        };
        let (call, store) = (record.cell(columns.call)?, columns.cell(record, Field::Store)?);
        row.step = file.call_index.position(call, store).ok_or_else(changed)?;
        row.server = position(Field::Server)?;
        row.client = position(Field::Client)?;
        row.user = position(Field::User)?;
        row.device = position(Field::Device)?.and_then(|device| log.devices.get(device as usize).copied());
        let project = position(Field::Project)?.and_then(|project| log.projects.get(project as usize).copied());
        row.project = project.unwrap_or(ProjectId(0));
        let outcome = position(Field::Outcome)?.map(|outcome| log.was_refused[outcome as usize]);
        row.was_refused = outcome.or(columns.outcomes_are_errors.then_some(false));
        row.key.clear();
        let (scope, key) = (columns.cell(record, Field::Scope)?, columns.cell(record, Field::Key)?);
        if !key.is_empty() && !scope.is_empty() && scope != log.default_scope {
            row.key.extend([scope, "/"]);
        }
        row.key.push_str(key);
        Ok(())
    }
}
