//! What a result says beside its counts.

use serde::{Deserialize, Serialize};

use crate::Count;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorName {
    /// For a reader, such as the function that was throttled. May be empty.
    pub label: String,
    pub aliases: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccountCapFigures {
    pub used: u64,
    pub cap: u64,
    pub left: u64,
}

/// The means of a [`ReplayOutcome`](quotasim_engine::outcome::ReplayOutcome).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayFigures {
    pub compared: Count,
    pub agreed: Count,
    pub agreement: Option<f64>,
    pub refusals_predicted: Count,
    pub refusals_missed: Count,
    pub false_refusals: Count,
    pub first_mismatch: Option<MismatchedRow>,
}

/// A [`Mismatch`](quotasim_engine::outcome::Mismatch), with its limit by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MismatchedRow {
    pub line: u64,
    pub at: f64,
    pub refused_by: Option<String>,
}
