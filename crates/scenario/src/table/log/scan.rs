//! The one pass that checks a log and gathers its labels.

use crate::files::File;
use quotasim_engine::Span;

use super::columns::{self, Columns, FIELDS, Field};
use super::labels::{Calls, Label};
use super::order::Disorder;
use super::{LogFile, LoggedCall, LoggedDevice};
use crate::bounds;
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::table::errors::{invalid, quoted};
use crate::table::reader::{Layout, Record};

fn pass(source: &File, layout: &Layout, columns: Columns) -> Result<(LogFile, Diagnostics), Diagnostic> {
    let mut file = LogFile {
        source: source.clone(),
        layout: layout.clone(),
        columns,
        zero: 0,
        disorder: 0,
        call_index: Calls::default(),
        labels: Default::default(),
        keys_beyond_ascii: false,
        rows: 0,
        span: Span::ZERO,
        calls: Vec::new(),
        devices: Vec::new(),
    };
    let (mut table, mut record) = (layout.open(source)?, Record::default());
    let (mut errors, mut disorder) = (Diagnostics::default(), Disorder::default());
    while !errors.is_full() && table.read(&mut record)? {
        file.rows += 1;
        match table.check(&record).and_then(|()| file.note(&record)) {
            Ok(time) => disorder.note(time).map_err(|error| error.at_line(record.line))?,
            Err(error) => errors.add(error.at_line(record.line)),
        }
    }
    let (earliest, latest) = disorder.range.unwrap_or_default();
    (file.zero, file.span, file.disorder) = (earliest, Span((latest - earliest) as u64), disorder.most);
    file.columns.times.rewind();
    Ok((file, errors))
}

impl LogFile {
    /// Reads the whole log once. The result describes the valid rows, and comes with the errors of the other rows.
    pub fn scan(source: &File) -> Result<(LogFile, Diagnostics), Diagnostic> {
        let layout = Layout::find(source, columns::start)?.ok_or_else(columns::no_header)?;
        let (mut file, mut errors) = pass(source, &layout, Columns::of(&layout.header)?)?;
        if file.columns.times.guessed_wrong() || file.columns.numbers.guessed_wrong() {
            (file, errors) = pass(source, &layout, file.columns)?;
        }
        // Programs write logs, and a program that separates cells with commas means decimals by "1.250".
        let ambiguities =
            [file.columns.times.ambiguity(), file.columns.numbers.ambiguity((layout.separator == b',').then_some('.'))];
        let lookalikes = [Field::Server, Field::Client, Field::User, Field::Device]
            .map(|field| file.labels[field as usize].ambiguity());
        ambiguities.into_iter().chain(lookalikes).flatten().for_each(|ambiguity| errors.add(ambiguity));
        if file.rows == 0 {
            let error = invalid("there are no rows below the header", "add a row for each call");
            errors.add(error.at_line(layout.header.line));
        }
        Ok((file, errors))
    }

    /// Records one row, and returns its time.
    fn note(&mut self, record: &Record) -> Result<i128, Diagnostic> {
        let time = self.columns.time(record)?;
        self.columns.size(record)?;
        let call = self.note_call(record)?;
        let mut positions = [None; FIELDS];
        for field in Field::ALL {
            let text = self.columns.cell(record, field)?;
            let logged = &mut self.calls[call];
            let firsts = if text.is_empty() { &mut logged.first_without } else { &mut logged.first_with };
            firsts[field as usize].get_or_insert(record.line);
            if !text.is_empty() {
                positions[field as usize] = self.note_label(field, text, record.line)?;
            }
        }
        if let Some(device) = positions[Field::Device as usize] {
            self.note_device(device, positions[Field::DeviceType as usize], call, record.line)?;
        }
        Ok(time)
    }

    fn note_call(&mut self, record: &Record) -> Result<usize, Diagnostic> {
        let (call, store) = (record.cell(self.columns.call)?, self.columns.cell(record, Field::Store)?);
        if let Some(position) = self.call_index.position(call, store) {
            return Ok(position.into());
        }
        if call.is_empty() {
            return Err(invalid("the row has no call", "write one of the platform's calls, or delete the row"));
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
            first_without: [None; FIELDS],
        });
        Ok(self.calls.len() - 1)
    }

    fn note_label(&mut self, field: Field, text: &str, line: u64) -> Result<Option<usize>, Diagnostic> {
        let labels = &mut self.labels[field as usize];
        let (position, most) = match field {
            Field::Store | Field::Size => return Ok(None),
            Field::Scope | Field::Key => {
                self.keys_beyond_ascii |= !text.is_ascii();
                return Ok(None);
            }
            Field::Project | Field::DeviceType | Field::Outcome => (labels.add_in_any_case(text, line), 1_000),
            Field::Server | Field::Client | Field::User | Field::Device => (labels.add(text, line), 10_000_000),
        };
        if position >= most {
            let message = format!("the column `{}` has more than {most} different values", field.name());
            return Err(invalid(message, "check that it is the right column, or replay a part of the log"));
        }
        Ok(Some(position as usize))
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
