//! What a result says beside its counts.

use serde::{Deserialize, Serialize};

use crate::Count;

/// What an error's key stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorName {
    /// For a reader, such as the function that was throttled. May be empty.
    pub label: String,
    /// Other names that logs give it.
    pub aliases: Vec<String>,
}

/// How much of one of an account's caps is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// In use.
    pub used: u64,
    /// The cap.
    pub cap: u64,
    /// How many more fit.
    pub left: u64,
}

/// Predictions against a log's real outcomes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayFigures {
    /// Rows with a real outcome whose request ended within the run.
    pub compared: Count,
    /// Those predicted rightly.
    pub agreed: Count,
    /// `agreed / compared`.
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

/// A row of a log that was predicted wrongly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MismatchedRow {
    /// Its line.
    pub line: u64,
    /// When its request was made.
    pub at: f64,
    /// The limit predicted to refuse it; `None` if it was predicted to pass and was really refused.
    pub refused_by: Option<String>,
}
