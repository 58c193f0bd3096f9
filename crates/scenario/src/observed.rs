//! What a live service counted, to compare with a run.

use quotasim_engine::model::CallId;
use quotasim_engine::{Span, Time};

use crate::table::Status;

/// The minutes of an export that lie within the counted part of the run.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    /// When the first of them starts.
    pub from: Time,
    pub minutes: usize,
    pub has_statuses: bool,
    pub operations: Vec<ObservedOperation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObservedOperation {
    /// As the export names it.
    pub name: String,
    /// `None` if the platform has no such call.
    pub call: Option<CallId>,
    /// The requests in each minute.
    pub requests: Vec<f64>,
    /// Of all its requests, those that a limit refused.
    pub refused: f64,
    pub failed: f64,
}

impl Observed {
    /// The position of the minute that holds an instant.
    pub fn minute(&self, at: Time) -> Option<usize> {
        let minute = at.0.checked_sub(self.from.0)? / Span::MINUTE.0;
        usize::try_from(minute).ok().filter(|minute| *minute < self.minutes)
    }
}

impl ObservedOperation {
    pub(crate) fn add(&mut self, minute: usize, requests: f64, status: Status) {
        self.requests[minute] += requests;
        match status {
            Status::Ok => {}
            Status::Refused => self.refused += requests,
            Status::Failed => self.failed += requests,
        }
    }
}
