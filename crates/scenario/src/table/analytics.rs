//! The answer of Roblox's Analytics Query API, as a table of time, value and one column for each breakdown.

use super::errors::invalid;
use super::header::Header;
use super::json::Json;
use super::record::Record;
use super::series::{MOST_ROWS, too_many_rows};
use crate::diagnostics::Parsed;
use crate::files::File;

pub(super) const VALUE: usize = 1;
const MOST_DIMENSIONS: usize = 16;

#[derive(Default)]
struct Answer {
    dimensions: Vec<String>,
    records: Vec<Record>,
}

pub(super) fn read(file: &File) -> Parsed<(Header, Vec<Record>)> {
    let (mut json, mut answer) = (Json::open(file)?, Answer::default());
    // Answers for several spans of time may follow each other.
    loop {
        answer.read_object(&mut json)?;
        if !json.has_another()? {
            break;
        }
    }
    if answer.records.is_empty() {
        let help =
            "save an answer of the Analytics Query API; if it has `\"done\": false`, fetch its `path` and save that";
        return Err(invalid("this JSON has no `dataPoints` under `response.values`", help));
    }
    let names = [vec!["time".to_owned(), "value".to_owned()], answer.dimensions].concat();
    Ok((Header::new(&names, 1), answer.records))
}

/// The labels that tell a record's series from the others.
pub(super) fn breakdowns(record: &Record) -> impl Iterator<Item = &str> {
    (1..=MOST_DIMENSIONS).map(|position| record.text(VALUE + position))
}

impl Answer {
    fn read_object(&mut self, json: &mut Json<'_>) -> Parsed<()> {
        json.begin_object()?;
        while let Some(name) = json.field(&["response", "operation", "queryResult", "values", "error"])? {
            match name {
                // The last two wrap the same values in the answers that the Creator Hub's own pages fetch.
                "response" | "operation" | "queryResult" => self.read_object(json)?,
                "values" => {
                    json.begin_list()?;
                    while json.has_item()? {
                        self.read_series(json)?;
                    }
                }
                _ => {
                    let ([message], line) = texts(json, ["message"])?;
                    let error = invalid("the query failed, so this answer has no data", "correct the query");
                    return Err(error.note(message).at_line(line));
                }
            }
        }
        Ok(())
    }

    fn read_series(&mut self, json: &mut Json<'_>) -> Parsed<()> {
        let (first, mut labels) = (self.records.len(), Vec::new());
        json.begin_object()?;
        while let Some(name) = json.field(&["breakdowns", "breakdownValue", "dataPoints"])? {
            json.begin_list()?;
            while json.has_item()? {
                if name != "dataPoints" {
                    let ([dimension, label], line) = texts(json, ["dimension", "value"])?;
                    let position = crate::names::intern(&mut self.dimensions, dimension);
                    if position.max(labels.len()) >= MOST_DIMENSIONS || label.len() > 200 {
                        return Err(
                            invalid("these breakdowns are too many or too long", "query with fewer").at_line(line)
                        );
                    }
                    labels.push((VALUE + 1 + position, label));
                } else {
                    let ([time, value], line) = texts(json, ["time", "value"])?;
                    if self.records.len() == MOST_ROWS {
                        return Err(too_many_rows().at_line(line));
                    }
                    let mut record = Record::default();
                    record.reset(line, VALUE + 1 + MOST_DIMENSIONS);
                    record.set(0, &time);
                    record.set(VALUE, &value);
                    self.records.push(record);
                }
            }
        }
        for record in &mut self.records[first..] {
            labels.iter().for_each(|(column, label)| record.set(*column, label));
        }
        Ok(())
    }
}

/// Some fields of the next object, and its line.
fn texts<const N: usize>(json: &mut Json<'_>, names: [&str; N]) -> Parsed<([String; N], u64)> {
    let mut texts = names.map(|_| String::new());
    let line = json.flatten(|path, text| {
        if let Some(position) = names.iter().position(|name| *name == path) {
            text.clone_into(&mut texts[position]);
        }
    })?;
    Ok((texts, line))
}
