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

impl Unit {
    /// The unit of the result's figure at `path`.
    pub fn of_metric(path: &str) -> Self {
        if let Some((figure, _end)) = path.strip_prefix("intervals.").and_then(|rest| rest.rsplit_once('.')) {
            return Self::of_metric(figure);
        }
        match path.rsplit('.').next().unwrap_or(path) {
            "drop_rate" | "loss_rate" | "peak_use" | "affected" | "agreement" => Self::Share,
            "p50" | "p95" | "p99" | "max" | "load_p50" | "load_p95" | "load_p99" | "load_max" | "at" | "first_at"
            | "period" | "duration" | "warmup" => Self::Seconds,
            "stored_bytes" | "allowed_bytes" => Self::Bytes,
            _ if path.contains(".drops.filled_by.") => Self::Share,
            _ => Self::Count,
        }
    }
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
