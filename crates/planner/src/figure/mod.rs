//! The figures of a result, as one typed table.
//!
//! A [`Figure`] is a row of the table, such as `p99`. A [`Metric`] is a figure within a [`Scope`], such as
//! `workloads.load.p99`. Thresholds, early stopping, intervals, comparisons and reports all read the table.

mod game;
mod metric;
mod names;
mod path;
mod rows;
mod scope;
mod table;

pub use game::ROLLBACKS;
pub use metric::Metric;
pub(crate) use metric::main_metrics;
pub(crate) use names::Names;
pub(crate) use path::PathError;
use quotasim_engine::outcome::{LimitOutcome, Tally};
pub use scope::Scope;
pub use table::*;

use crate::summary::LimitFigures;
use crate::summary::{CallFigures, QueueFigures};
use crate::{Figures, Summary, Unit};

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    /// Its path within its scope. A part in braces stands for a key, as in `errors.{error}`.
    pub name: &'static str,
    pub unit: Unit,
    pub pooling: Pooling,
    /// Which way is worse; `None` if neither is.
    pub worse: Option<Worse>,
    /// Whether it can only rise as a run goes on.
    pub only_grows: bool,
    /// Where to look for the cause when a threshold on it fails.
    pub explanation: Explanation,
    /// The greatest value that it can have.
    pub(crate) ceiling: f64,
    /// Whether it counts what was tried, so that it has a value in a scope without actions.
    pub(crate) counts_attempts: bool,
    pub(crate) floor: Option<Floor>,
    read: Reader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Mean,
    /// A rate or a percentile over the requests or actions of all replications together.
    Pooled,
    /// The value in the most extreme replication: the greatest peak, the earliest drop.
    Extreme,
    /// It follows from the scenario, and is the same in every replication.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worse {
    Higher,
    Lower,
}

/// What explains a figure that fails its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explanation {
    LostActions,
    SkippedActions,
    /// What its unfinished actions are waiting for.
    UnfinishedWork,
    /// What its actions at this quantile spent their time on.
    Time(Quantile),
    DroppedRequests,
    FailedRequests,
    /// The source of the error that the metric's key names.
    Error,
    /// The cause that the metric's key names.
    Cause,
    Lock,
    Conflict,
    /// The limit, pacer or storage allowance that is the metric's scope.
    Limit,
    /// The causes of an audit's findings of these kinds.
    Findings(&'static [crate::summary::Loss]),
    PreventableFindings,
    /// Nothing that the service does: the figure describes the scenario.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantile {
    P50,
    P95,
    P99,
    Max,
}

impl Quantile {
    /// The share of actions that take this long or less.
    pub fn share(self) -> f64 {
        match self {
            Self::P50 => 0.5,
            Self::P95 => 0.95,
            Self::P99 => 0.99,
            Self::Max => 1.0,
        }
    }
}

/// How the counts of a run in progress bound a figure's final value from below.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Floor {
    Count(fn(&Tally) -> u64),
    LimitCount(fn(&LimitOutcome) -> u64),
    ErrorCount,
    Time(Quantile),
    LossRate,
    DropRate,
    WorstMinute,
}

/// Reads a figure from the part of a result that its scope selects, given the metric's keys.
#[derive(Clone, Copy, Debug)]
enum Reader {
    Traffic(fn(&Figures, &[String]) -> Option<f64>),
    Limit(fn(&LimitFigures, &[String]) -> Option<f64>),
    Call(fn(&CallFigures, &[String]) -> Option<f64>),
    Queue(fn(&QueueFigures) -> Option<f64>),
    Summary(fn(&Summary, &[String]) -> Option<f64>),
}

impl Figure {
    /// Whether replications give the figure a confidence interval. An extreme is not an estimate of a mean, so it has
    /// none.
    pub fn has_interval(&self) -> bool {
        matches!(self.pooling, Pooling::Mean | Pooling::Pooled)
    }

    /// Its value among some requests and actions; `None` if it needs a key or is a figure of something else.
    pub fn of(&self, figures: &Figures) -> Option<f64> {
        match self.read {
            Reader::Traffic(read) => read(figures, &[]),
            Reader::Limit(_) | Reader::Call(_) | Reader::Queue(_) | Reader::Summary(_) => None,
        }
    }
}
