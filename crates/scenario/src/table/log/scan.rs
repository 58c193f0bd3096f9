//! The pass that checks a log, gathers its labels and packs its rows.

use std::sync::Arc;

use quotasim_engine::Span;

use super::calls::CallRules;
use super::columns::{Columns, FIELDS, Field, LABELLED};
use super::entry::{Entry, Packed};
use super::format::LogLayout;
use super::labels::{Calls, Label};
use super::order::Disorder;
use super::spread::Intervals;
use super::unused::UnusedNumbers;
use super::{LogFile, LogOptions, LoggedCall, LoggedDevice};
use crate::bounds;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::files::File;
use crate::table::errors::{invalid, quoted};
use crate::table::record::Record;

/// The most memory for a log's packed rows: several million of them.
const MOST_KEPT: usize = 128 << 20;

struct Scan<'a> {
    source: &'a File,
    layout: LogLayout,
    rules: Arc<CallRules>,
    most_kept: usize,
}

impl Scan<'_> {
    fn pass(&self, columns: Columns) -> Result<(LogFile, Diagnostics), Diagnostic> {
        let header = self.layout.header();
        let mut unused = UnusedNumbers::new(header, &columns, self.layout.has_own_columns());
        let mut file = LogFile {
            source: self.source.clone(),
            layout: self.layout.clone(),
            rules: Arc::clone(&self.rules),
            packed: Some(Packed::default()),
            columns,
            zero: 0,
            disorder: 0,
            call_index: Calls::default(),
            labels: Default::default(),
            keys_beyond_ascii: false,
            rows: 0,
            requests: 0,
            has_counts: false,
            interval: None,
            clock: None,
            unused_numbers: Vec::new(),
            span: Span::ZERO,
            calls: Vec::new(),
            devices: Vec::new(),
        };
        let (mut reader, mut record) = (self.layout.open(self.source)?, Record::default());
        let (mut errors, mut disorder, mut intervals) =
            (Diagnostics::default(), Disorder::default(), Intervals::default());
        while !errors.is_full()
            && let Some(checked) = reader.read(&mut record)?
        {
            let call = checked.and_then(|()| self.rules.call(&file.columns, &record));
            match call.and_then(|call| call.map(|call| file.note(&record, call)).transpose()) {
                Ok(Some(entry)) => {
                    disorder.note(entry.time).map_err(|error| error.at_line(record.line))?;
                    unused.note(&record);
                    if file.columns.column(Field::Count).is_some() {
                        intervals.note(entry.time);
                    }
                    file.packed = file.packed.take().and_then(|packed| packed.with(entry, self.most_kept));
                }
                Ok(None) => {}
                Err(error) => errors.add(error.at_line(record.line)),
            }
        }
        let (earliest, latest) = disorder.range.unwrap_or_default();
        (file.zero, file.span, file.disorder) = (earliest, Span((latest - earliest) as u64), disorder.most);
        file.interval = intervals.interval().filter(|_| file.has_counts);
        (file.clock, file.unused_numbers) = (file.columns.times.clock_at(earliest), unused.names(header));
        file.columns.times.rewind();
        Ok((file, errors))
    }
}

impl LogFile {
    /// Reads the whole log. The result describes the valid rows, and comes with the errors of the other rows.
    pub fn scan(source: &File, options: &LogOptions) -> Result<(LogFile, Diagnostics), Diagnostic> {
        Self::scan_keeping(source, options, MOST_KEPT)
    }

    pub(in crate::table) fn scan_keeping(
        source: &File,
        options: &LogOptions,
        most_kept: usize,
    ) -> Result<(LogFile, Diagnostics), Diagnostic> {
        let layout = LogLayout::find(source, options)?;
        let columns = Columns::of(&layout, options)?;
        let rules = Arc::new(CallRules::new(options, &columns, layout.header())?);
        let scan = Scan { source, layout, rules, most_kept };
        let (mut file, mut errors) = scan.pass(columns)?;
        if file.columns.times.guessed_wrong() || file.columns.numbers.guessed_wrong() {
            file.packed = None;
            (file, errors) = scan.pass(file.columns)?;
        }
        // A count has no decimals, so "1,200" is twelve hundred even where commas separate the cells.
        let numbers = &file.columns.numbers;
        let number = numbers.ambiguity(scan.layout.decimal_mark());
        let number = number.filter(|_| {
            scan.layout.decimal_mark().is_none() || !file.has_counts || numbers.ambiguity(Some(',')).is_some()
        });
        // In a CSV file whose own header names the time, bare numbers are seconds.
        let is_foreign = !matches!(scan.layout, LogLayout::Csv(_)) || options.mapped("time").is_some();
        let unit = file.columns.times.unknown_unit().filter(|_| is_foreign);
        let lookalikes = [Field::Server, Field::Client, Field::User, Field::Device]
            .map(|field| file.labels[field as usize].ambiguity());
        [file.columns.times.ambiguity(), unit, number]
            .into_iter()
            .chain(lookalikes)
            .flatten()
            .for_each(|ambiguity| errors.add(ambiguity));
        if file.requests == 0 && errors.0.is_empty() {
            let error =
                invalid("the log has no rows with a call to replay", "add a row for each call, or skip fewer rows");
            errors.add(error.at_line(scan.layout.header().line));
        }
        Ok((file, errors))
    }

    /// Records one row.
    fn note<'a>(&mut self, record: &'a Record, call: &str) -> Result<Entry<'a>, Diagnostic> {
        let mut entry = self.columns.entry(record)?;
        let call = self.note_call(record, call)?;
        entry.call = call as u16;
        for field in Field::ALL.into_iter().take(Field::Size as usize + 1) {
            let Some(column) = self.columns.column(field) else { continue };
            let (text, index) = (record.cell(column)?, field as usize);
            let is_given = if field == Field::Size { entry.size.is_some() } else { !text.is_empty() };
            let logged = &mut self.calls[call];
            let firsts = if is_given { &mut logged.first_with } else { &mut logged.first_without };
            firsts[index].get_or_insert(record.line);
            if is_given && index < LABELLED {
                entry.labels[index] = Some(self.note_label(field, text, record.line)?);
            }
        }
        for (firsts, amount) in self.calls[call].amounts.iter_mut().zip(&entry.amounts) {
            firsts[usize::from(amount.is_none())].get_or_insert(record.line);
        }
        let position = |field: Field| entry.labels[field as usize].map(|position| position as usize);
        if let Some(device) = position(Field::Device) {
            self.note_device(device, position(Field::DeviceType), call, record.line)?;
        }
        self.keys_beyond_ascii |= !entry.key.is_ascii() || !entry.scope.is_ascii();
        self.has_counts |= entry.count != 1;
        (self.rows, self.requests) = (self.rows + 1, self.requests.saturating_add(entry.count.into()));
        Ok(entry)
    }

    fn note_call(&mut self, record: &Record, call: &str) -> Result<usize, Diagnostic> {
        let store = self.columns.cell(record, Field::Store)?;
        if let Some(position) = self.call_index.position(call, store) {
            return Ok(position.into());
        }
        if self.calls.len() == bounds::ENTRIES {
            let help = "give similar stores one name, and move the part that differs into the key";
            return Err(invalid(format!("a log can have at most {} pairs of call and store", bounds::ENTRIES), help));
        }
        self.labels[Field::Store as usize].add(store, record.line);
        self.call_index.insert(call, store, self.calls.len() as u16);
        self.calls.push(LoggedCall {
            call: Label { text: call.into(), line: record.line },
            store: store.to_owned(),
            device_types: Vec::new(),
            first_with: [None; FIELDS],
            first_without: Field::ALL.map(|field| self.columns.column(field).is_none().then_some(record.line)),
            amounts: vec![[None; 2]; self.columns.amounts.len()],
        });
        Ok(self.calls.len() - 1)
    }

    fn note_label(&mut self, field: Field, text: &str, line: u64) -> Result<u32, Diagnostic> {
        let labels = &mut self.labels[field as usize];
        let (position, most) = match field {
            Field::Project | Field::DeviceType | Field::Outcome => (labels.add_in_any_case(text, line), 1_000),
            _ => (labels.add(text, line), 10_000_000),
        };
        if position >= most {
            let message = format!("the column `{}` has more than {most} different values", field.name());
            return Err(invalid(message, "check that it is the right column, or replay a part of the log"));
        }
        Ok(position)
    }

    fn note_device(&mut self, device: usize, given: Option<usize>, call: usize, line: u64) -> Result<(), Diagnostic> {
        if device >= self.devices.len() {
            self.devices.resize(device + 1, LoggedDevice { line, call, device_type: None });
        }
        let types = self.labels[Field::DeviceType as usize].all();
        let known = &mut self.devices[device];
        known.device_type = known.device_type.or(given);
        let Some(device_type) = known.device_type else { return Ok(()) };
        if let Some(other) = given.filter(|&given| given != device_type) {
            let name = &self.labels[Field::Device as usize].all()[device].text;
            let (now, before) = (quoted(&types[other].text), quoted(&types[device_type].text));
            let message = format!("the device {} is a {now} here, but a {before} in an earlier row", quoted(name));
            return Err(invalid(message, "give each device its own label"));
        }
        let (seen, text) = (&mut self.calls[call].device_types, &types[device_type].text);
        if seen.iter().all(|label| label.text != *text) {
            seen.push(Label { text: text.clone(), line });
        }
        Ok(())
    }
}
