//! What `check --json` prints.

use indexmap::IndexMap;
use serde::Serialize;

use crate::Format;

/// A scenario's steady demand, measured on short runs that enforce no limit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The layout of this object.
    pub format: Format,
    /// The scenario's name.
    pub name: String,
    /// The platform's name, if the scenario has one.
    pub platform: Option<String>,
    /// The load at which `limits` and `conflicts` hold; `None` if there are only clients.
    pub load: Option<Load>,
    /// The limits and pacers that steady traffic reaches, the fullest first.
    pub limits: Vec<SteadyUse>,
    /// The workloads whose writes meet another caller's, the most first.
    pub conflicts: Vec<Conflicts>,
    /// What the averages hide.
    pub warnings: Vec<Warning>,
    /// The workloads that have no steady rate, and are in no demand.
    pub not_counted: Vec<String>,
    /// The platform's unknowns, as the scenario settles them.
    pub assumptions: IndexMap<String, String>,
}

/// The greatest load of a run after its warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Load {
    /// The number of users or homes.
    pub at: f64,
    /// Which of the two it counts.
    pub of: LoadUnit,
    /// The mean number of open servers at that load.
    pub servers: f64,
}

/// A workload's writes that meet another caller's write since their read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Conflicts {
    /// The workload's name.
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
    /// The same way; `None` if the limit is off.
    pub allowance: Option<f64>,
    /// `demand / allowance`.
    #[serde(rename = "use")]
    pub used: Option<f64>,
    /// Whether the demand is above the allowance. A pacer that only slows loops never is.
    pub over: bool,
    /// In seconds; `None` for a limit of concurrency.
    pub period: Option<f64>,
    /// Whether demand and allowance are bytes, not requests.
    pub bytes: bool,
    /// The load at which they cross, if any does.
    pub crosses: Option<Crossing>,
    /// The demand by workload, the most first.
    pub workloads: IndexMap<String, f64>,
}

/// The last load at which a demand fits its allowance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Crossing {
    /// That load.
    pub at: f64,
    /// What it counts.
    pub of: LoadUnit,
    /// Whether greater loads are too much. If not, smaller ones are, as when users bring more allowance than demand.
    pub over_above: bool,
}

/// What a load counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoadUnit {
    /// Concurrent users.
    Users,
    /// The users of one server.
    UsersPerServer,
    /// Homes.
    Homes,
}

/// A moment at which a limit is asked for more than its average shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Warning {
    /// Which kind of moment.
    pub kind: WarningKind,
    /// The limit, as `level.name`.
    pub limit: String,
    /// The place concerned, if there are several.
    pub place: Option<String>,
    /// The workloads that ask.
    pub workloads: Vec<String>,
    /// What is asked.
    pub demand: f64,
    /// What the limit gives without a wait.
    pub room: f64,
    /// The places in its queue.
    pub queue: u32,
    /// Whether demand and room are bytes, not requests.
    pub bytes: bool,
}

/// The kinds of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// A new server fills, against its startup budget.
    JoinStorm,
    /// Timers fire together.
    InPhase,
    /// One firing starts many requests.
    Burst,
    /// The servers' own budgets, which are the demand, add up to more than a limit that they share.
    ServersTogether,
}
