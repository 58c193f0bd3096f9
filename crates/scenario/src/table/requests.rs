//! A live service's requests in each minute, by operation and status, as its dashboard exports them.

use std::collections::BTreeMap;

use quotasim_engine::model::WallClock;
use quotasim_engine::{Span, Time};

use super::errors::invalid;
use super::log::Label;
use super::record::Record;
use super::series::{Series, no_count};
use crate::bounds;
use crate::diagnostics::{Diagnostics, Parsed};
use crate::files::File;
use crate::units::ONE;

const COUNT_WORDS: &[&str] = &["requests", "request", "count", "calls", "value"];
const OPERATIONS: &[&str] = &[
    "data_store_operation",
    "memory_store_operation",
    "operation",
    "call",
    "api",
    "api_method",
    "endpoint",
    "method",
    "breakdown",
];
const STATUSES: &[&str] = &["data_store_status", "memory_store_status", "status", "status_code", "outcome"];
const FAMILIES: &[&str] = &["data_store_type_v2", "data_store_type", "type", "family"];
const MINUTE: i128 = 60 * ONE;

#[derive(Debug)]
pub struct RequestCounts {
    /// The real time of its first minute.
    pub clock: Option<WallClock>,
    /// To the end of its last minute.
    pub length: Span,
    pub has_statuses: bool,
    /// The name of the column of operations, which may name a service, as `MemoryStoreOperation` does.
    pub heading: String,
    pub series: Vec<CountedSeries>,
}

/// The requests of one operation that had one status.
#[derive(Debug)]
pub struct CountedSeries {
    pub operation: Label,
    /// The family of stores. It and the status are empty if the export does not give them.
    pub family: String,
    pub status: String,
    /// A minute that is absent had no requests.
    pub minutes: Vec<(Time, f64)>,
}

impl RequestCounts {
    pub fn read(source: &File) -> Result<Self, Diagnostics> {
        let is_count = |name: &str| name.split(' ').any(|word| COUNT_WORDS.contains(&word));
        let mut table = Series::read(source, is_count, "time,operation,status,requests")?;
        let header = &table.header;
        let help = "break the requests down by operation, and by status too if you can";
        let operation = header.find(OPERATIONS)?.ok_or_else(|| header.lacks("column of operations").help(help))?;
        let (status, family) = (header.find(STATUSES)?, header.find(FAMILIES)?);
        let mut numeric = table.numeric_columns();
        numeric.retain(|&column| Some(column) != status);
        if numeric.len() > 1 {
            numeric.retain(|&column| is_count(header.name(column)));
        }
        let [counts] = numeric[..] else {
            return Err(header.lacks("single column of counts").help("name that column `requests`").into());
        };
        let samples = table.samples(counts, "requests")?;
        let times = || samples.iter().map(|sample| sample.nanos);
        let (zero, last) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
        // A value for a longer step could be its sum or its mean.
        let is_step = |step: i128| times().all(|time| (time - zero) % step == 0);
        if !is_step(MINUTE) || (last > zero && [5, 30].into_iter().any(|minutes| is_step(minutes * MINUTE))) {
            let help = "export them by the minute: in the Analytics Query API, with the granularity `OneMinute`";
            return Err(invalid("these counts are not one for each minute", help).into());
        }
        let mut series = BTreeMap::<[&str; 3], CountedSeries>::new();
        for (sample, record) in samples.iter().zip(&table.records) {
            let labels =
                labels(record, [Some(operation), family, status]).map_err(|error| error.at_line(record.line))?;
            let [operation, family, status] = labels;
            let new = || CountedSeries {
                operation: Label { text: operation.into(), line: record.line },
                family: family.to_owned(),
                status: status.to_owned(),
                minutes: Vec::new(),
            };
            let count = sample.value.ok_or_else(|| no_count().at_line(record.line))? as f64 / ONE as f64;
            series.entry(labels).or_insert_with(new).minutes.push((Time((sample.nanos - zero) as u64), count));
            if series.len() > bounds::ENTRIES {
                let message = format!("an export can have at most {} pairs of operation and status", bounds::ENTRIES);
                return Err(invalid(message, "check that these are the right columns").at_line(record.line).into());
            }
        }
        Ok(Self {
            clock: table.times.clock_at(zero),
            length: Span((last - zero + MINUTE) as u64),
            has_statuses: status.is_some(),
            heading: table.header.cells[operation].clone(),
            series: without_totals(series)?,
        })
    }
}

fn labels(record: &Record, columns: [Option<usize>; 3]) -> Parsed<[&str; 3]> {
    let [operation, family, status] = columns.map(|column| column.map_or(Ok(""), |column| record.cell(column)));
    Ok([operation?, family?, status?])
}

/// A series named `Total` repeats the others.
fn without_totals(mut series: BTreeMap<[&str; 3], CountedSeries>) -> Parsed<Vec<CountedSeries>> {
    series.retain(|labels, _| !labels.iter().any(|label| label.eq_ignore_ascii_case("total")));
    if series.is_empty() {
        return Err(invalid("the export has only totals", "break the requests down by operation"));
    }
    Ok(series.into_values().collect())
}
