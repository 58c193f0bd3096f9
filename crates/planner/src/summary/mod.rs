//! The result of a scenario: what `run --json` prints. Times are seconds, and shares run from 0 to 1.
//!
//! Over replications, counts are means, rates and percentiles are pooled, and `max` and the peaks are the greatest.

mod causes;
mod context;
mod figures;
mod game;
mod limits;

pub use causes::*;
pub use context::*;
pub use figures::*;
pub use game::*;
use indexmap::IndexMap;
pub use limits::*;
use serde::{Deserialize, Serialize};

use crate::figure::Worse;
use crate::{Count, Format, Interval};

/// The result of all replications of one scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format: Format,
    pub version: String,
    pub name: String,
    pub platform: Option<String>,
    pub seed: u64,
    pub replications: u32,
    /// The length of each.
    pub duration: f64,
    /// The real time at 0s, if a log or a curve gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// The part of it that was not counted.
    pub warmup: f64,
    /// Whether all thresholds hold and would go on holding, and no backlog grows without bound; `None` without thresholds.
    pub passed: Option<bool>,
    /// The cause of the first failed threshold, or else of the backlog.
    #[serde(default)]
    pub cause: Option<String>,
    /// Work that piles up without bound if the load at the end goes on. Looked for only with thresholds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backlog: Option<Backlog>,
    pub thresholds: Vec<ThresholdResult>,
    #[serde(flatten)]
    pub total: Figures,
    /// In a failed result, the limit or pacer that caused a failure, if one did. Otherwise the limit that dropped most;
    /// failing that, the one that made most wait; failing that, the fullest.
    pub binding_limit: Option<String>,
    pub first_drop: Option<FirstDrop>,
    /// What the errors that occurred mean, by their key in `errors`.
    pub error_names: IndexMap<String, ErrorName>,
    pub workloads: IndexMap<String, Figures>,
    /// The workloads that started no counted action.
    pub never_fired: Vec<String>,
    /// The paths of the workloads, events and shapes' peaks that the run did not reach, and so did not judge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<String>,
    /// By place, if there are several.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub places: IndexMap<String, Figures>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub projects: IndexMap<String, Figures>,
    /// By device type, for those that any action concerned.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub device_types: IndexMap<String, Figures>,
    /// By service and by call, for those that were asked.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub services: IndexMap<String, CallFigures>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub calls: IndexMap<String, CallFigures>,
    /// Every limit, by level and then by name.
    pub limits: IndexMap<String, IndexMap<String, LimitFigures>>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pacers: IndexMap<String, LimitFigures>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pools: IndexMap<String, LimitFigures>,
    /// The kinds of queue in which anything waited.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub queues: IndexMap<String, QueueFigures>,
    /// Each store's busiest minute, where the platform has a limit by store.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub stores: IndexMap<String, StoreFigures>,
    pub users: UserFigures,
    pub servers: ServerFigures,
    /// Loading and saving as players feel it, if any workload loads or saves their data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub players: Option<PlayerFigures>,
    /// What each cause did to the saves made as players leave.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub final_save_causes: IndexMap<String, CauseFigures>,
    /// How a replayed log's real outcomes compare, if it gave any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayFigures>,
    /// What the game's own scripts did, if the scenario has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<GameFigures>,
    /// What players came back to, for each audited value.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub audit: IndexMap<String, AuditFigures>,
    /// The run beside a live export, if the scenario names one. Only `run` compares them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<crate::observed::LiveComparison>,
    /// Stored data against the platform's allowance, if the scenario describes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<crate::storage::StorageFigures>,
    /// What the load costs, if any of it has a price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<crate::cost::Cost>,
    /// Limits that requests reached but that are off or unmeasured, so that the result says nothing about them.
    pub untested_limits: Vec<String>,
    /// Those of them that count bytes or an amount, which a replayed log does not give.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmeasured_limits: Vec<String>,
    /// Limits and pacers that dropped nothing although their steady demand is above their allowance: a reserve or a long
    /// period covers for them until after the run.
    #[serde(default)]
    pub overdrawn_limits: Vec<String>,
    /// The choice in force for each assumption that can change this result.
    pub assumptions: IndexMap<String, String>,
    /// The room left under the platform's caps, by account and then by what is capped.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub accounts: IndexMap<String, IndexMap<String, AccountCapFigures>>,
    /// With several replications, 95% intervals of the main figures and of the thresholds' metrics, by path.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub intervals: IndexMap<String, Interval>,
    /// With several replications, the same figures in each, which lets a later comparison pair them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub by_replication: IndexMap<String, Vec<Option<f64>>>,
}

impl Summary {
    pub(crate) fn failed_thresholds(&self) -> impl Iterator<Item = &ThresholdResult> {
        self.thresholds.iter().filter(|threshold| !threshold.passed)
    }

    pub fn all_limits(&self) -> impl Iterator<Item = (String, &LimitFigures)> {
        self.limits.iter().flat_map(|(level, all)| all.iter().map(move |(name, of)| (format!("{level}.{name}"), of)))
    }

    /// The limit, the pacer or the pool that a cause names.
    pub fn limit_or_pacer(&self, cause: &str) -> Option<&LimitFigures> {
        self.limit(cause)
            .or_else(|| self.pacers.get(cause.strip_prefix("pacers.")?))
            .or_else(|| self.pools.get(cause.strip_prefix("pools.")?))
    }

    pub fn limit(&self, path: &str) -> Option<&LimitFigures> {
        self.limits.iter().find_map(|(level, limits)| limits.get(path.strip_prefix(level)?.strip_prefix('.')?))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThresholdResult {
    /// As the scenario has it, such as `drop_rate < 0.1%`.
    pub threshold: String,
    pub metric: String,
    /// The figure's unit. Results of 0.2.0 lack it, so read it with [`ThresholdResult::unit`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<crate::Unit>,
    /// One of `<`, `<=`, `>`, `>=`, `==` and `!=`.
    pub comparison: String,
    pub bound: f64,
    /// The figure within the run; `None` if there was nothing to measure, which fails. In a percentile a lost action is
    /// slower than any other.
    pub value: Option<Count>,
    /// Whether it holds, within the run and after it.
    pub passed: bool,
    /// Whether `value` is `None` because the percentile falls among lost actions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub too_many_lost: bool,
    /// How it breaks after the run's end, if it holds until then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later: Option<LaterFailure>,
    /// The figure with the load going on, if the run went on because something was still changing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steady_value: Option<Count>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Each cause's part of the figure at its worst, the greatest first. For a time: the share of actions that it made
    /// too slow or lost.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub causes: IndexMap<String, f64>,
    /// Whether it fails, and would hold without the service's random failures.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub decided_by_chance: bool,
}

impl ThresholdResult {
    /// The direction in which the figure moves towards a failure; `None` if the threshold bounds it from neither side.
    pub(crate) fn worse(&self) -> Option<Worse> {
        match self.comparison.as_str() {
            "<" | "<=" => Some(Worse::Higher),
            "==" if self.bound == 0.0 => Some(Worse::Higher),
            ">" | ">=" => Some(Worse::Lower),
            _ => None,
        }
    }

    /// The figure that decides the threshold: the figure after the run's end if it fails only then.
    pub fn decisive_value(&self) -> Option<f64> {
        self.later.map_or(self.value, |later| later.value).map(|value| value.0)
    }
}
