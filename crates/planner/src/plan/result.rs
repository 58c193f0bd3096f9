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
    /// Without a sweep.
    One(Box<Capacity>),
    /// With one.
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

    /// Whether the scenario's own value fits, at every point.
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
    /// The last value that the platform allows.
    pub value: Count,
    /// Why the next value is refused.
    pub error: String,
}

/// A plan for every combination of the swept values.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frontier {
    /// The layout of this object.
    pub format: Format,
    /// The scenario's name.
    pub name: String,
    /// The swept paths.
    pub axes: Vec<Axis>,
    /// The points; the last path varies fastest.
    pub points: Vec<FrontierPoint>,
}

/// One point of a [`Frontier`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FrontierPoint {
    /// The swept values by path.
    pub set: IndexMap<String, Value>,
    /// For each axis, the position of its value.
    #[serde(skip)]
    pub position: Vec<usize>,
    /// The plan there.
    #[serde(flatten)]
    pub plan: Capacity,
}

/// How far one setting can go.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Capacity {
    /// The layout of this object.
    pub format: Format,
    /// The scenario's name.
    pub name: String,
    /// The setting's dotted path.
    pub path: String,
    /// Whether the largest value was wanted, not the smallest.
    pub maximize: bool,
    /// What its values measure.
    pub unit: Unit,
    /// The range that was searched, which ends at `cap` if there is one.
    pub between: [Count; 2],
    /// How near to the edge the answer is.
    pub tolerance: f64,
    /// What the search found.
    pub outcome: PlanOutcome,
    /// The answer, which was simulated and passed.
    pub value: Option<Count>,
    /// The nearest value beyond it, which did not pass.
    pub beyond: Option<Count>,
    /// Why that value does not pass. If nothing fits, why the cheap end does not.
    pub cause: Option<String>,
    /// That cause, if it is a limit or a pacer.
    pub binding_limit: Option<String>,
    /// The platform's cap, if part of the range is beyond it.
    pub cap: Option<Cap>,
    /// The scenario's own value, if it has one number there.
    pub own_value: Option<Count>,
    /// How far the own value may move towards the edge, as a share of itself; below zero if it is past it.
    pub headroom: Option<f64>,
    /// False if a value passed beyond one that failed.
    pub monotone: bool,
    /// Limits whose steady demand at the answer is above their allowance, though they dropped nothing within the run.
    pub overdrawn_limits: Vec<String>,
    /// Limits that requests reached but that are off, so that the plan says nothing about them.
    pub untested_limits: Vec<String>,
    /// The answer under each alternative of the platform's assumptions.
    pub alternatives: Vec<AlternativePlan>,
    /// Every value that was tried, in order.
    pub probes: Vec<Probe>,
    /// The whole result at the answer. If nothing fits, at the cheap end.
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

    /// The probe of a value.
    pub fn probe(&self, value: Option<Count>) -> Option<&Probe> {
        self.probes.iter().find(|probe| Some(probe.value) == value)
    }
}

/// How much of a range meets the thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanOutcome {
    /// It has an edge.
    Edge,
    /// Its far end passes.
    AllFits,
    /// The last value that the platform allows passes.
    AtCap,
    /// No value that was tried passes.
    NothingFits,
}

/// One value, simulated.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Probe {
    /// The value.
    pub value: Count,
    /// The same as `--set` takes it.
    pub spelled: String,
    /// Whether it passed.
    pub verdict: Verdict,
    /// How many replications ran.
    pub replications: u32,
    /// In how many of them, each by itself, every threshold held.
    pub passes: u32,
    /// When it was stopped because it had to fail. Its figures then cover the run so far.
    pub stopped_at: Option<f64>,
    /// The thresholds, judged; empty if work piled up until the run could not go on.
    pub thresholds: Vec<ThresholdResult>,
    /// Work that piles up without bound there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backlog: Option<Backlog>,
}

/// What one alternative does to the answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AlternativePlan {
    /// Which.
    #[serde(flatten)]
    pub alternative: Alternative,
    /// Which way it moves the answer.
    pub effect: Effect,
    /// The answer under it, if a whole plan was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Replanned>,
}

/// The answer under an alternative.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Replanned {
    /// `None` if nothing fits.
    pub value: Option<Count>,
    /// The limit that stops it.
    pub binding_limit: Option<String>,
    /// The limits at which work piles up there.
    pub overdrawn_limits: Vec<String>,
}

/// Which way an alternative moves an answer.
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
