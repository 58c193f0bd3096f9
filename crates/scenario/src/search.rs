//! The values that `sweep` and `plan` go through.

use crate::diagnostics::Diagnostic;
use crate::overrides::{Origin, Override};
use crate::source::Location;
use crate::units::Kind;

/// One swept path.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The setting's dotted path.
    pub path: String,
    /// Its values in order; at least one.
    pub values: Vec<Override>,
    /// If all of them are numbers: their kind, and each in the base unit of that.
    pub numbers: Option<(Kind, Vec<f64>)>,
    /// Whether they are a range with an even ratio.
    pub logarithmic: bool,
    at: Location,
}

impl Axis {
    /// An error that points at this axis's line.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}

/// Which end of its range a plan looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The largest value that passes.
    Maximize,
    /// The smallest.
    Minimize,
}

/// What `plan` searches.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The setting's dotted path.
    pub path: String,
    /// Which end is wanted.
    pub direction: Direction,
    /// What the setting measures.
    pub kind: Kind,
    /// The range's lower end, in the base unit of the kind.
    pub low: f64,
    /// Its upper end; above `low`.
    pub high: f64,
    /// How near to the edge the answer must be, as a part of 1.
    pub tolerance: f64,
    at: Location,
}

impl Plan {
    /// The override that tries a value.
    pub fn probe(&self, value: f64) -> Override {
        let node = Override::number(&self.path, value, self.kind, Origin::Probe).node;
        Override::of_node(&self.path, &self.at, node, Origin::Probe)
    }

    /// An error that points at the planned path.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}
