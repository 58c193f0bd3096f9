//! What `advise --json` prints.

use indexmap::IndexMap;
use serde::Serialize;

use crate::summary::ThresholdResult;
use crate::{Count, Format, Summary};

/// The changes that make a scenario pass.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    pub format: Format,
    pub name: String,
    /// Whether the scenario passes as it is, in its own run and over all replications.
    pub passed: bool,
    /// Whether the search was interrupted. The proposals are then those found so far, and some may lack confirmation.
    pub interrupted: bool,
    /// Alternatives, each enough by itself, the smallest first.
    pub proposals: Vec<Proposal>,
    /// Limits for the servers and paces for the jobs that together stay within the limits that they share.
    pub division: Option<Proposal>,
    /// Whether there was a shared limit to divide.
    pub division_tried: bool,
    /// The kinds of change that were tried alone and were not enough.
    pub not_enough: Vec<Shortfall>,
    /// The result without any change; `None` if work piled up until the run could not go on.
    pub before: Option<Summary>,
}

/// Changes that were simulated together and passed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Proposal {
    pub changes: Vec<Change>,
    /// The settings of all the changes, each as `--set` takes it.
    pub set: Vec<String>,
    pub replications: u32,
    /// The number of replications in which every threshold held.
    pub passes: u32,
    pub after: ProposalFigures,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProposalFigures {
    pub thresholds: Vec<ThresholdResult>,
    pub drop_rate: Option<f64>,
    pub loss_rate: Option<f64>,
    pub p99: Option<f64>,
    pub completed: IndexMap<String, Count>,
}

impl From<&Summary> for ProposalFigures {
    fn from(result: &Summary) -> Self {
        Self {
            thresholds: result.thresholds.clone(),
            drop_rate: result.total.drop_rate,
            loss_rate: result.total.loss_rate,
            p99: result.total.p99,
            completed: result.workloads.iter().map(|(name, figures)| (name.clone(), figures.completed)).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub workloads: Vec<String>,
    pub description: String,
    /// Each setting as `--set` takes it.
    pub set: Vec<String>,
    /// Lines for the caller's own code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<String>,
    /// For a division, who gets how much of each shared limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<BudgetShare>,
    /// The size of the change, for ranking: doubling an interval is 1.
    #[serde(skip)]
    pub size: f64,
}

impl Change {
    pub(super) fn new(kind: ChangeKind, size: f64, description: String, set: Vec<String>) -> Self {
        Self { kind, workloads: Vec::new(), description, set, code: Vec::new(), shares: Vec::new(), size }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BudgetShare {
    /// The limit, as `level.name`.
    pub limit: String,
    /// What the limit allows in one period, at the scenario's peak.
    pub allowance: f64,
    /// That period, in seconds.
    pub period: f64,
    /// `servers`, or a job's workload.
    pub party: String,
    /// The most that the party takes in one period.
    pub amount: f64,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    LongerInterval,
    ShorterInterval,
    OwnPhase,
    RandomDelay,
    /// Only the latest of a burst of commands is sent.
    Merge,
    Retry,
    BackOff,
    /// Requests wait for the caller's budget.
    BudgetGuard,
    SmallerValue,
    SplitKey,
    SlowerPace,
    SmallerServers,
    FasterPace,
    MoreWorkers,
    LongerQueue,
    ShorterExpiry,
    /// Use beyond a limit is paid for.
    PaidQuota,
    /// A shared limit is divided between servers and jobs.
    DividedBudget,
}

/// A kind of change that was not enough.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Shortfall {
    /// The step that was tried last, or the step that met the thresholds by a side effect.
    #[serde(flatten)]
    pub change: Change,
    /// What it did instead of the work, if it met the thresholds that way.
    #[serde(rename = "cheat")]
    pub side_effect: Option<SideEffect>,
}

/// A way to meet thresholds without doing the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SideEffect {
    /// Actions are skipped, or pushed past the end of the run.
    LeavesWorkOut,
    /// More actions of some workload are lost, or more of its streams cut short.
    LosesWork,
    /// Work comes faster than it is done.
    PilesUpWork,
}
