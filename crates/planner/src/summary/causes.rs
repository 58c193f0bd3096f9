//! Why actions were lost or slow, and what breaks when the clock runs on.
//!
//! A cause is a limit's `level.name`, `pacers.NAME`, `outage`, `random_failures`, `lock`, `conflict`, `too_large`,
//! `crash`, `delay` or `latency`.

use serde::{Deserialize, Serialize};

use crate::Count;

/// The cause that the service's failure rate is given as.
pub const RANDOM_FAILURES: &str = "random_failures";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CauseFigures {
    /// `out_of_attempts + past_deadline + at_shutdown`.
    pub lost: Count,
    pub out_of_attempts: Count,
    pub past_deadline: Count,
    pub at_shutdown: Count,
    /// Actions that a budget guard skipped, or that were merged.
    pub skipped: Count,
    pub unfinished: Count,
    /// Requests that were dropped, failed or found a lock held.
    pub refused: Count,
    /// The total seconds that actions waited for this cause. It is 0 for `latency`, which is the rest of their time.
    pub waited: f64,
    pub play_minutes_lost: f64,
}

/// How a threshold that holds within the run breaks after its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaterFailure {
    pub by: LaterLoad,
    /// When the harm begins.
    pub at: f64,
    /// The figure then; a count is for a stretch as long as the run. `None` for a percentile among lost actions.
    pub value: Option<Count>,
}

/// What goes on after a run's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LaterLoad {
    ActionsInProgress,
    SteadyLoad,
}

/// Actions that pile up without bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    pub cause: String,
    /// The workload with the most of them.
    pub workload: String,
    /// How many more wait after each minute.
    pub per_minute: f64,
    /// When they began to wait.
    pub since: f64,
}

/// The engine's [`HotSpot`](quotasim_engine::outcome::HotSpot), and whether it is a key or a device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HotSpot {
    pub name: String,
    pub is_key: bool,
    pub share: f64,
}

/// What a server's own limit did on servers that had opened within the minute before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewServers {
    pub starting_budget: Count,
    /// The legs that the limit made wait there.
    pub queued: Count,
}
