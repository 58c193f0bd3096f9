//! A scanned log's calls, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use quotasim_engine::model::{AmountId, DeviceTypeId, Log, ProjectId, Row, Rows};
use quotasim_engine::{Bytes, Time, Units};

use super::columns::{Columns, Field};
use super::entry::{Entry, Unpacked};
use super::format::Reader;
use super::order::Counted;
use super::spread::Spread;
use super::{Binding, LogFile};
use crate::diagnostics::{Diagnostic, Parsed};
use crate::table::errors::invalid;
use crate::table::record::Record;

/// A log, with what each of its labels means.
#[derive(Debug)]
pub(super) struct BoundLog {
    pub(super) file: Arc<LogFile>,
    pub(super) binding: Binding,
    pub(super) devices: Vec<(DeviceTypeId, u32)>,
    pub(super) was_refused: Vec<Option<bool>>,
}

impl BoundLog {
    fn describe(&self, error: &Diagnostic) -> String {
        format!("{}: {}", self.file.source.path.display(), error.one_line())
    }

    fn fill(&self, row: &mut Row, entry: &Entry<'_>) -> Parsed<()> {
        let label = |field: Field| entry.labels[field as usize];
        row.line = entry.line;
        row.at = Time(u64::try_from(entry.time - self.file.zero).map_err(|_| changed())?);
        (row.step, row.size) = (entry.call, entry.size.map(Bytes));
        (row.server, row.client, row.user) = (label(Field::Server), label(Field::Client), label(Field::User));
        row.device = label(Field::Device).and_then(|device| self.devices.get(device as usize).copied());
        let project = label(Field::Project).and_then(|project| self.binding.projects.get(project as usize).copied());
        row.project = project.unwrap_or(ProjectId(0));
        let without_outcome = self.file.columns.outcomes_are_errors.then_some(false);
        row.was_refused = label(Field::Outcome).map_or(without_outcome, |outcome| self.was_refused[outcome as usize]);
        row.amounts.clear();
        let amounts = entry.amounts.iter().enumerate();
        row.amounts
            .extend(amounts.filter_map(|(index, amount)| Some((AmountId::from_index(index), Units((*amount)?)))));
        row.key.clear();
        if !entry.key.is_empty() && !entry.scope.is_empty() && entry.scope != self.binding.default_scope {
            row.key.extend([entry.scope, "/"]);
        }
        row.key.push_str(entry.key);
        Ok(())
    }
}

impl Log for BoundLog {
    fn open(&self) -> Result<Box<dyn Rows + '_>, String> {
        let file = &*self.file;
        let entries = match &file.packed {
            Some(packed) => Entries::Kept(packed.entries()),
            None => {
                let reader = file.layout.open(&file.source).map_err(|error| self.describe(&error))?;
                Entries::Parsed(Box::new(Parser {
                    file,
                    reader,
                    columns: file.columns.clone(),
                    record: Record::default(),
                }))
            }
        };
        let rows = Ordered { log: self, entries, position: 0, held: BinaryHeap::new(), latest: Time::ZERO };
        let spread = file.has_counts.then(|| Spread::new(self.binding.interval, self.binding.has_totals));
        Ok(Box::new(Pass { rows, spread }))
    }

    fn has_keys_beyond_ascii(&self) -> bool {
        self.file.keys_beyond_ascii
    }
}

fn changed() -> Diagnostic {
    invalid("the log has changed since it was checked", "replay a copy of it")
}

struct Pass<'a> {
    rows: Ordered<'a>,
    spread: Option<Spread>,
}

impl Rows for Pass<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool, String> {
        self.next(row).map_err(|error| self.rows.log.describe(&error))
    }
}

impl Pass<'_> {
    fn next(&mut self, row: &mut Row) -> Parsed<bool> {
        let Some(spread) = &mut self.spread else { return Ok(self.rows.next_in_time(row)?.is_some()) };
        while spread.needs_row()
            && let Some((count, position)) = self.rows.next_in_time(row)?
        {
            spread.add(Counted { row: std::mem::take(row), count, position });
        }
        Ok(spread.next(row))
    }
}

enum Entries<'a> {
    Kept(Unpacked<'a>),
    /// The log is too large to keep.
    Parsed(Box<Parser<'a>>),
}

struct Ordered<'a> {
    log: &'a BoundLog,
    entries: Entries<'a>,
    /// The rows that were read. A log that is still being written may have more than the scan saw.
    position: u64,
    /// Rows that are held back until no earlier one can follow.
    held: BinaryHeap<Reverse<Counted>>,
    latest: Time,
}

impl Ordered<'_> {
    /// Overwrites `row`, and returns its count of calls and its position in the file.
    fn next_in_time(&mut self, row: &mut Row) -> Parsed<Option<(u32, u64)>> {
        let disorder = self.log.file.disorder;
        let found = if disorder == 0 {
            self.next_in_file(row)?
        } else {
            while self.held.len() <= disorder
                && let Some((count, position)) = self.next_in_file(row)?
            {
                self.held.push(Reverse(Counted { row: std::mem::take(row), count, position }));
            }
            self.held.pop().map(|Reverse(earliest)| {
                *row = earliest.row;
                (earliest.count, earliest.position)
            })
        };
        if found.is_some() && std::mem::replace(&mut self.latest, row.at) > row.at {
            return Err(changed());
        }
        Ok(found)
    }

    fn next_in_file(&mut self, row: &mut Row) -> Parsed<Option<(u32, u64)>> {
        if self.position == self.log.file.rows {
            return Ok(None);
        }
        self.position += 1;
        let entry = match &mut self.entries {
            Entries::Kept(entries) => entries.next().ok_or_else(changed)?,
            Entries::Parsed(parser) => parser.next()?,
        };
        self.log.fill(row, &entry)?;
        Ok(Some((entry.count, self.position)))
    }
}

struct Parser<'a> {
    file: &'a LogFile,
    reader: Reader<'a>,
    columns: Columns,
    record: Record,
}

impl Parser<'_> {
    fn next(&mut self) -> Parsed<Entry<'_>> {
        let Self { file, reader, columns, record } = self;
        let call = loop {
            reader.read(record)?.ok_or_else(changed)??;
            if let Some(call) = file.rules.call(columns, record)? {
                break file.call_index.position(call, columns.cell(record, Field::Store)?).ok_or_else(changed)?;
            }
        };
        let mut entry = Entry { call, ..columns.entry(record).map_err(|error| error.at_line(record.line))? };
        for (label, field) in entry.labels.iter_mut().zip(Field::ALL) {
            let text = columns.cell(record, field)?;
            if !text.is_empty() {
                *label = Some(file.labels[field as usize].position(text).ok_or_else(changed)?);
            }
        }
        Ok(entry)
    }
}
