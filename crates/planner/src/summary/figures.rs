//! Requests and actions, of a whole run or of a part of it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::CauseFigures;
use crate::Count;

/// Requests and actions. A rate or a percentile is `None` where there was nothing to measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// `ok + dropped + failed + abandoned + pending`.
    pub requests: Count,
    pub ok: Count,
    /// The part of `ok` that the cache served.
    pub cached: Count,
    /// Refused by a limit or a full queue.
    pub dropped: Count,
    /// Failed for another reason.
    pub failed: Count,
    /// Not sent by a closed server's deadline.
    pub abandoned: Count,
    /// Unanswered at the end.
    pub pending: Count,
    pub drop_rate: Option<f64>,
    pub worst_minute: WorstMinute,
    /// `completed + lost + skipped + unfinished`.
    pub actions: Count,
    pub completed: Count,
    /// Gave up, ran past the deadline, or were abandoned.
    pub lost: Count,
    /// Left out by a budget guard, merged, or waiting for an action that was lost.
    pub skipped: Count,
    /// The part of `skipped` that was merged into another action.
    pub merged: Count,
    /// In progress at the end, or waiting to start.
    pub unfinished: Count,
    pub loss_rate: Option<f64>,
    /// The median time from an action's trigger to its last answer.
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
    /// Dropped and failed requests, by code or name. Errors that did not occur are left out.
    pub errors: IndexMap<String, Count>,
    /// Writes that met another caller's write since their read.
    pub conflicts: Count,
    /// Writes that failed and may have been applied.
    pub unknown_writes: Count,
    /// Retries of an unknown write that is not idempotent, so that its effect may be applied twice.
    pub risky_retries: Count,
    /// Attempts that found a session lock held by another caller.
    pub lock_waits: Count,
    pub locks_stolen: Count,
    pub kicks: Count,
    pub streams: Count,
    /// Streams that expired while they were in use.
    pub streams_cut_short: Count,
    /// What each cause did, in descending order of lost actions.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub causes: IndexMap<String, CauseFigures>,
}

/// The minute with the greatest drop rate, by when requests were made; the earliest of equal minutes.
///
/// Each replication has its own worst minute. `drop_rate` is their mean, and the other fields describe the worst of
/// them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorstMinute {
    pub drop_rate: Option<f64>,
    /// When it began; `None` if nothing was dropped.
    pub at: Option<f64>,
    pub requests: Count,
    pub dropped: Count,
}

impl WorstMinute {
    /// Whether the minute has drops, but too few requests for its rate to mean much. Reports do not headline such a
    /// minute.
    pub fn has_few_requests(&self) -> bool {
        const FEWEST_REQUESTS: f64 = 20.0;
        self.dropped.any() && self.requests.0 < FEWEST_REQUESTS
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserFigures {
    pub peak: u32,
    /// All who were there at some time.
    pub seen: Count,
    /// The share of users who lost an action; `None` where no workload belongs to a user.
    pub affected: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerFigures {
    pub peak: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlayerFigures {
    pub loads: Count,
    pub loads_lost: Count,
    /// The median time until the data was loaded.
    pub load_p50: Option<f64>,
    pub load_p95: Option<f64>,
    pub load_p99: Option<f64>,
    pub load_max: Option<f64>,
    /// Saves started as a player left.
    pub final_saves: Count,
    pub final_saves_lost: Count,
    #[serde(default)]
    pub final_saves_unfinished: Count,
    /// The minutes of play lost with lost final saves, over all players.
    pub play_minutes_lost: f64,
}
