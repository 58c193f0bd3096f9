//! The result of a comparison: what `compare --json` prints.

use serde::{Deserialize, Serialize};

use crate::{Format, Interval, Summary, Unit};

/// Two or more results side by side. The others are measured against the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The layout of this object.
    pub format: Format,
    /// With a baseline, whether nothing regressed and the other sides' own thresholds hold; else `None`.
    pub passed: Option<bool>,
    /// With a baseline, the share by which a figure may get worse.
    pub tolerance: Option<f64>,
    /// The figures compared: the main ones, the thresholds' metrics, the well-used limits', and each workload's.
    pub rows: Vec<Row>,
    /// What is compared.
    pub sides: Vec<Side>,
}

/// One scenario or saved result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// Its name, or its file where names are alike.
    pub label: String,
    /// Its result.
    pub result: Summary,
}

/// One figure on every side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its path.
    pub metric: String,
    /// Its unit.
    pub unit: Unit,
    /// Whether the baseline guards it.
    pub guarded: bool,
    /// One for each side.
    pub cells: Vec<Compared>,
}

/// One figure on one side.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// The figure; `None` if there was nothing to measure.
    pub value: Option<f64>,
    /// This side's less the first side's; `None` on the first side.
    pub difference: Option<f64>,
    /// The 95% interval of the difference, if both sides have several replications.
    pub interval: Option<Interval>,
    /// Whether it is worse than the baseline by more than the tolerance.
    pub regressed: bool,
}
