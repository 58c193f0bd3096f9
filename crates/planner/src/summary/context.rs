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
pub struct Room {
    pub used: u64,
    pub cap: u64,
    pub left: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayFigures {
    /// Rows with a real outcome whose request ended within the run.
    pub compared: Count,
    pub agreed: Count,
    pub agreement: Option<f64>,
    /// Really refused, and predicted so.
    pub refusals_predicted: Count,
    /// Really refused, but predicted to pass.
    pub refusals_missed: Count,
    /// Really passed, but predicted to be refused.
    pub false_refusals: Count,
    /// The wrong prediction that is earliest in the file.
    pub first_mismatch: Option<MismatchedRow>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MismatchedRow {
    pub line: u64,
    /// When its request was made.
    pub at: f64,
    /// The limit predicted to refuse it; `None` if it was predicted to pass and was really refused.
    pub refused_by: Option<String>,
}
