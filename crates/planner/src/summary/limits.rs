//! What the limits saw.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{HotSpot, NewServers};
use crate::Count;

/// What one limit, pacer or pool saw; docs/results.md defines each field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LimitFigures {
    pub offered: Count,
    pub dropped: Count,
    pub queued: Count,
    pub peak_use: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_use: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak: Option<Box<PeakPeriod>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drops: Option<Box<Drops>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hot_spot: Option<Box<HotSpot>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_servers: Option<NewServers>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    /// The most that waited for one counter at once.
    pub deepest: u32,
    /// The seconds of all waits, over all that reached the limit.
    pub mean_wait: f64,
}

/// One kind of the callers' queues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueueFigures {
    pub length: u32,
    /// The most that waited in one queue at once.
    pub deepest: u32,
    /// The seconds of all waits for its limits, over the legs that reached them.
    pub mean_wait: f64,
}

/// One counter's demand, refused or not, in one period on the clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PeakPeriod {
    /// When the period began.
    pub at: f64,
    /// Zero for a limit on what is in use at once.
    pub period: f64,
    pub demand: u64,
    /// The allowance; `None` if the limit is off.
    pub allowance: Option<Count>,
    /// Whether demand and allowance are bytes, not requests.
    pub bytes: bool,
    /// What they count, if neither requests nor bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drops {
    /// When it dropped the first, in any replication.
    pub first_at: f64,
    /// The drops on servers that had opened within the minute before.
    pub on_new_servers: Count,
    /// By workload, the most first.
    pub workloads: IndexMap<String, Count>,
    /// For a device's limit that projects share: by refused project, the share of the window that each project had filled.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub filled_by: IndexMap<String, IndexMap<String, f64>>,
}

/// Where drops began: at the limit that dropped first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstDrop {
    pub at: f64,
    pub limit: String,
    /// The workload that it dropped most.
    pub workload: String,
    /// The key of the error that those drops were counted as.
    pub error: String,
    /// Whether most of its drops were on servers that had opened within the minute before.
    pub on_new_servers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoreFigures {
    /// The most requests that reached it in a minute on the clock.
    pub busiest_minute: Count,
}
