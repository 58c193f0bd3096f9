//! What a number measures.

use quotasim_scenario::Kind;
use serde::{Deserialize, Serialize};

/// What a figure or a swept value measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// A plain number.
    #[default]
    Count,
    /// Seconds.
    Seconds,
    /// Bytes.
    Bytes,
    /// A share, where 1 is 100%.
    Share,
    /// Events a second.
    PerSecond,
}

impl From<Kind> for Unit {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Duration => Self::Seconds,
            Kind::Size => Self::Bytes,
            Kind::Count | Kind::Number => Self::Count,
            Kind::Rate => Self::PerSecond,
            Kind::Share => Self::Share,
        }
    }
}
