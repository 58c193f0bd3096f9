//! What `plan --json` prints. Values are in seconds, bytes, events a second, parts of 1, or plain numbers.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use crate::sensitivity::Alternative;
use crate::summary::{Backlog, ThresholdResult};
use crate::sweep::Axis;
use crate::{Count, Format, Summary, Unit, Verdict};

/// One plan, or one for each point of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum PlanResult {
    One(Box<Capacity>),
    Frontier(Frontier),
}

impl PlanResult {
    /// Whether any value, at any point, meets the thresholds.
    pub fn fits(&self) -> bool {
        match self {
            Self::One(capacity) => capacity.value.is_some(),
            Self::Frontier(frontier) => frontier.points.iter().any(|point| point.plan.value.is_some()),
        }
    }

    pub fn own_value_fits(&self) -> bool {
        match self {
            Self::One(capacity) => capacity.own_value_fits(),
            Self::Frontier(frontier) => frontier.points.iter().all(|point| point.plan.own_value_fits()),
        }
    }
}

/// A cap of the platform that cuts a plan's range short.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cap {
    /// Its name, such as `accounts.structures`.
    pub name: String,
    pub value: Count,
    pub error: String,
}

/// A plan for every combination of the swept values.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frontier {
    pub format: Format,
    pub name: String,
    pub axes: Vec<Axis>,
    /// The points; the last path varies fastest.
    pub points: Vec<FrontierPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FrontierPoint {
    /// The swept values by path.
    pub set: IndexMap<String, Value>,
    /// For each axis, the position of its value.
    #[serde(skip)]
    pub position: Vec<usize>,
    #[serde(flatten)]
    pub plan: Capacity,
}

/// How far one setting can go.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Capacity {
    pub format: Format,
    pub name: String,
    pub path: String,
    /// Whether the largest value was wanted, not the smallest.
    pub maximize: bool,
    pub unit: Unit,
    /// The range that was searched, which ends at `cap` if there is one.
    pub between: [Count; 2],
    /// The answer is within this share of the edge.
    pub tolerance: f64,
    pub outcome: PlanOutcome,
    /// The answer, which was simulated and passed.
    pub value: Option<Count>,
    /// The nearest value beyond it, which did not pass.
    pub beyond: Option<Count>,
    /// Why `beyond` does not pass. If nothing fits, why the first value tried does not.
    pub cause: Option<String>,
    /// That cause, if it is a limit or a pacer.
    pub binding_limit: Option<String>,
    /// The platform's cap, if part of the range is beyond it.
    pub cap: Option<Cap>,
    /// The scenario's own value, if it has one number there.
    pub own_value: Option<Count>,
    /// How far `own_value` may move towards the edge, as a share of `own_value`; negative if it is past the edge.
    pub headroom: Option<f64>,
    /// False if a value passed beyond one that failed.
    pub monotone: bool,
    /// Limits whose steady demand at the answer is above their allowance, though they dropped nothing within the run.
    pub overdrawn_limits: Vec<String>,
    /// Limits that requests reached but that are off, so that the plan says nothing about them.
    pub untested_limits: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmeasured_limits: Vec<String>,
    pub alternatives: Vec<AlternativePlan>,
    /// Every value that was tried, in order.
    pub probes: Vec<Probe>,
    /// The whole result at the answer. If nothing fits, at the first value tried.
    pub result: Option<Summary>,
}

impl Capacity {
    /// False if the scenario's own value did not pass, or is beyond the answer, or nothing fits.
    pub fn own_value_fits(&self) -> bool {
        let (Some(value), Some(own)) = (self.value, self.own_value) else { return self.value.is_some() };
        let is_before = |one: Count, other: Count| if self.maximize { one < other } else { one > other };
        // A value that was not tried is judged by the nearest probe on the answer's side of it.
        let inward = self.probes.iter().filter(|probe| !is_before(probe.value, own));
        let nearest = inward.min_by(|a, b| (a.value.0 - own.0).abs().total_cmp(&(b.value.0 - own.0).abs()));
        !is_before(value, own) && nearest.is_some_and(|probe| probe.verdict != Verdict::Fail)
    }

    pub fn probe(&self, value: Option<Count>) -> Option<&Probe> {
        self.probes.iter().find(|probe| Some(probe.value) == value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanOutcome {
    Edge,
    AllFits,
    /// The last value that the platform allows passes.
    AtCap,
    NothingFits,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Probe {
    pub value: Count,
    /// The value as `--set` takes it.
    pub spelled: String,
    pub verdict: Verdict,
    pub replications: u32,
    /// The number of replications in which every threshold held.
    pub passes: u32,
    /// When the run was stopped early because it had to fail. The figures then cover the run so far.
    pub stopped_at: Option<f64>,
    /// Empty if work piled up until the run could not go on.
    pub thresholds: Vec<ThresholdResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backlog: Option<Backlog>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AlternativePlan {
    #[serde(flatten)]
    pub alternative: Alternative,
    pub effect: Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Replanned>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Replanned {
    /// `None` if nothing fits.
    pub value: Option<Count>,
    pub binding_limit: Option<String>,
    /// The limits at which work piles up there.
    pub overdrawn_limits: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The answer fails under it.
    Worse,
    /// The edge stays between the same two values.
    Same,
    /// The value beyond the answer passes under it.
    Better,
}
