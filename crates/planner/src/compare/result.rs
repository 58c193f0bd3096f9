//! The result of a comparison: what `compare --json` prints.

use serde::{Deserialize, Serialize};

use crate::{Format, Interval, Summary, Unit};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub format: Format,
    /// With a baseline, whether nothing regressed and the other sides' own thresholds hold; else `None`.
    pub passed: Option<bool>,
    /// With a baseline, the share by which a figure may get worse.
    pub tolerance: Option<f64>,
    /// The figures compared: the main ones, the thresholds' metrics, the well-used limits', and each workload's.
    pub rows: Vec<Row>,
    pub sides: Vec<Side>,
}

impl Comparison {
    pub fn has_regressed(&self, side: usize) -> bool {
        self.rows.iter().any(|row| row.cells[side].regressed)
    }

    /// The side to look at next: the last that fails its thresholds or has regressed, or else the last of all.
    pub fn focus(&self) -> usize {
        let is_bad = |side: &usize| self.sides[*side].result.passed == Some(false) || self.has_regressed(*side);
        let first = usize::from(self.tolerance.is_some());
        (first..self.sides.len()).rfind(is_bad).unwrap_or(self.sides.len().saturating_sub(1))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// The scenario's name, or its file's name if two scenarios have the same name.
    pub label: String,
    pub result: Summary,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub metric: String,
    pub unit: Unit,
    /// Whether the baseline guards it.
    pub guarded: bool,
    /// One for each side.
    pub cells: Vec<Compared>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// The figure; `None` if there was nothing to measure.
    pub value: Option<f64>,
    /// This side's value minus the first side's; `None` on the first side.
    pub difference: Option<f64>,
    /// The 95% interval of the difference, if either side has several replications.
    pub interval: Option<Interval>,
    /// Whether it is worse than the baseline by more than the tolerance.
    pub regressed: bool,
}
