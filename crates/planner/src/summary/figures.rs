//! Requests and actions, of a whole run or of a part of it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::CauseFigures;
use crate::Count;

/// Requests and actions, as a [`Tally`](quotasim_engine::outcome::Tally) counts them; docs/results.md defines each
/// field. A rate or a percentile is `None` where there was nothing to measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub requests: Count,
    pub ok: Count,
    pub cached: Count,
    pub dropped: Count,
    pub failed: Count,
    pub abandoned: Count,
    pub pending: Count,
    pub drop_rate: Option<f64>,
    pub worst_minute: WorstMinute,
    pub actions: Count,
    pub completed: Count,
    pub lost: Count,
    pub skipped: Count,
    pub merged: Count,
    pub unfinished: Count,
    pub loss_rate: Option<f64>,
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
    pub errors: IndexMap<String, Count>,
    pub conflicts: Count,
    pub unknown_writes: Count,
    pub risky_retries: Count,
    pub lock_waits: Count,
    pub locks_stolen: Count,
    pub kicks: Count,
    pub streams: Count,
    pub streams_cut_short: Count,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub causes: IndexMap<String, CauseFigures>,
}

/// The requests of one call or one service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallFigures {
    pub requests: Count,
    pub ok: Count,
    pub cached: Count,
    pub dropped: Count,
    pub failed: Count,
    pub drop_rate: Option<f64>,
    /// What the successful requests used of each named amount.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub amounts: IndexMap<String, Count>,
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
