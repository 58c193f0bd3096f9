//! An export of a live service's requests, on the run's clock and under the platform's names.

use quotasim_engine::model::{Call, CallId};
use quotasim_engine::{Span, Time};

use super::Lowering;
use crate::loader::Loader;

use crate::observed::{Observed, ObservedOperation};

use crate::table::{CountedSeries, Status};
use crate::units::{clock_time, spell};

const MINUTE: i128 = Span::MINUTE.0 as i128;
/// Operations times minutes: over a year of ten operations.
const MOST_COUNTS: usize = 10_000_000;

impl Lowering<'_> {
    pub(super) fn observed(&mut self, files: &mut Loader<'_>) -> Option<Observed> {
        let name = self.spec.observed.as_ref().filter(|_| self.platform_is_valid)?;
        let export = self.sink.ok(files.requests(name))?;
        let clocks = self.model.clock.zip(export.clock);
        // The export's first minute, in the run's time.
        let first = clocks.map_or(0, |(run, export)| -export.until(run));
        let skipped = (i128::from(self.model.warmup.0) - first + MINUTE - 1).div_euclid(MINUTE).max(0);
        let end = (i128::from(self.model.duration.0) - first).min(export.length.0.into()).div_euclid(MINUTE);
        if end <= skipped {
            // A sweep may go through a duration that is too short, and only `run` compares.
            if !self.is_point {
                let starts = clocks.map(|(run, export)| {
                    format!("the run starts at {}, and the export at {}", clock_time(run), clock_time(export))
                });
                let error = name.at.error(format!(
                    "none of the export's {} lies within the counted part of the run",
                    spell(export.length)
                ));
                let error = starts.into_iter().fold(error, |error, starts| error.note(starts));
                self.sink.report(
                    error.help("export the same time as the curve of users covers, or change the curve's `start`"),
                );
            }
            return None;
        }
        let (from, minutes) = (Time((first + skipped * MINUTE) as u64), (end - skipped) as usize);
        let mut observed = Observed { from, minutes, has_statuses: export.has_statuses, operations: Vec::new() };
        let errors = self.error_names();
        for series in &export.series {
            let (call, operations) = (self.observed_call(series, &export.heading), &mut observed.operations);
            let is_same = |known: &ObservedOperation| {
                known.call == call && (call.is_some() || *known.name == *series.operation.text)
            };
            let position = operations.iter().position(is_same).unwrap_or(operations.len());
            if position == operations.len() {
                if (position + 1) * minutes > MOST_COUNTS {
                    return self.sink.fail(
                        name.at
                            .error("the export has too many operations for so long a run")
                            .help("export a shorter time"),
                    );
                }
                let name = series.operation.text.to_string();
                operations.push(ObservedOperation {
                    name,
                    call,
                    requests: vec![0.0; minutes],
                    refused: 0.0,
                    failed: 0.0,
                });
            }
            let unknown =
                if series.status.to_ascii_lowercase().contains("throttle") { Status::Refused } else { Status::Failed };
            let status =
                if series.status.is_empty() { Status::Ok } else { errors.status(&series.status).unwrap_or(unknown) };
            for &(at, requests) in &series.minutes {
                if let Some(minute) =
                    usize::try_from(i128::from(at.0) / MINUTE - skipped).ok().filter(|minute| *minute < minutes)
                {
                    operations[position].add(minute, requests, status);
                }
            }
        }
        Some(observed)
    }

    /// Many calls end in one name, such as `SetAsync` and `OrderedDataStore.SetAsync`. The service in the column's
    /// heading and the family tell them apart.
    fn observed_call(&self, series: &CountedSeries, heading: &str) -> Option<CallId> {
        let letters = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        let [operation, family, heading] = [&*series.operation.text, &series.family, heading].map(letters);
        let service = &self.platform.service;
        let is_named = |call: &Call| !call.service.is_empty() && heading.starts_with(&letters(&call.service));
        let names_service = service.calls.iter().any(is_named);
        let calls = service.calls.iter().enumerate().filter(|(_, call)| !names_service || is_named(call));
        let calls = calls.map(|(index, call)| (CallId::from_index(index), letters(&call.name)));
        let ending: Vec<_> = calls.filter(|(_, name)| !operation.is_empty() && name.ends_with(&operation)).collect();
        let is_of_family = |call: CallId| {
            self.platform.call_spec(call).family.as_ref().is_some_and(|own| family.contains(&letters(own)))
        };
        let of_family = ending.iter().filter(|(call, _)| is_of_family(*call)).min_by_key(|(_, name)| name.len());
        let exact = ending.iter().find(|(_, name)| *name == operation);
        let found = of_family.or(exact).or(ending.first().filter(|_| ending.len() == 1));
        found
            .map(|(call, _)| *call)
            .or_else(|| self.platform.call_id(&series.operation.text).filter(|_| !names_service))
    }
}
