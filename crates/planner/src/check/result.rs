//! What `check --json` prints.

use indexmap::IndexMap;
use serde::Serialize;

use crate::Format;

/// A scenario's steady demand, measured on short runs that enforce no limit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub format: Format,
    pub name: String,
    pub platform: Option<String>,
    /// The load at which `limits` and `conflicts` hold; `None` if there are only clients.
    pub load: Option<Load>,
    /// The limits and pacers that steady traffic reaches, the fullest first.
    pub limits: Vec<SteadyUse>,
    /// The workloads whose writes meet another caller's, the most first.
    pub conflicts: Vec<Conflicts>,
    /// Bursts and other risks that the steady demand does not show.
    pub warnings: Vec<Warning>,
    /// The workloads that have no steady rate, so that no demand includes them.
    pub not_counted: Vec<String>,
    /// The limits on held items that requests reach. What expires, is replaced and is removed shows only in a run.
    pub not_estimated: Vec<String>,
    /// The platform's unknowns, as the scenario settles them.
    pub assumptions: IndexMap<String, String>,
}

/// The greatest load of a run after its warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Load {
    pub at: f64,
    pub of: LoadUnit,
    /// The mean number of open servers at that load.
    pub servers: f64,
}

/// A workload's writes that meet another caller's write since their read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Conflicts {
    pub workload: String,
    /// Conflicts a minute, among all its owners.
    pub per_minute: f64,
    /// Conflicts for each request. Above 1 if a request is run again more than once.
    pub per_request: f64,
    /// Whether requests are run again faster than they get through. Conflicts and demand then rise with time.
    pub growing: bool,
}

/// The steady demand on a limit's busiest counter, in its fullest period.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SteadyUse {
    /// `level.name`, or `pacers.name`.
    pub limit: String,
    /// The place of that counter's server, if there are several.
    pub place: Option<String>,
    /// In one period; for a limit of concurrency, in flight.
    pub demand: f64,
    /// Measured like `demand`; `None` if the limit is off.
    pub allowance: Option<f64>,
    #[serde(rename = "use")]
    pub used: Option<f64>,
    /// Whether the demand is above the allowance. A pacer that only slows loops never is.
    pub over: bool,
    /// In seconds; `None` for a limit of concurrency.
    pub period: Option<f64>,
    /// Whether demand and allowance are bytes, not requests.
    pub bytes: bool,
    /// What they count, if neither requests nor bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The load at which demand and allowance cross, if there is such a load.
    pub crosses: Option<Crossing>,
    /// The demand by workload, the most first.
    pub workloads: IndexMap<String, f64>,
}

/// The last load at which a demand fits its allowance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Crossing {
    pub at: f64,
    pub of: LoadUnit,
    /// Whether loads above `at` do not fit. If false, loads below it do not, as when a user adds more allowance than
    /// demand.
    pub over_above: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadUnit {
    Users,
    UsersPerServer,
    Homes,
}

/// A moment at which the demand on a limit is higher than its average shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    /// The limit, as `level.name`.
    pub limit: String,
    /// The place concerned, if there are several.
    pub place: Option<String>,
    pub workloads: Vec<String>,
    pub demand: f64,
    /// The demand that the limit admits without a wait.
    pub room: f64,
    /// The length of the limit's queue.
    pub queue: u32,
    /// Whether demand and room are bytes, not requests.
    pub bytes: bool,
    /// What they count, if neither requests nor bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// A new server fills, against its startup budget.
    JoinStorm,
    InPhase,
    /// One firing starts many requests.
    Burst,
    /// The servers' own budgets add up to more than a limit that they share. Their sum is the demand.
    ServersTogether,
}
