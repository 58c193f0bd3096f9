//! Figures over time, for charts. Times are seconds from the start; counts are means over replications.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// The real time at 0s, if a log or a curve gave it.
    pub clock: Option<quotasim_engine::model::WallClock>,
    /// The keys of the errors that occurred, in the order of [`TimeBin::errors`].
    pub errors: Vec<String>,
    /// The limits that dropped requests, in the order of [`TimeBin::dropped_by`].
    pub dropping_limits: Vec<DroppingLimit>,
    /// The workloads, in the order of [`TimeBin::workloads`].
    pub workloads: Vec<String>,
    /// The positions of the workloads that write as a user leaves.
    pub final_saves: Vec<usize>,
    /// Each kind of queue with its length, in the order of [`TimeBin::deepest_queue`].
    pub queues: Vec<(String, u32)>,
    /// Stretches of one width from 0s; the last may be shorter.
    pub bins: Vec<TimeBin>,
    /// Demand against allowance for each limit that was reached, the fullest first and those that are off last.
    pub limits: Vec<LimitTimeline>,
    pub events: Vec<Event>,
    /// The server that a burst hit hardest, if a burst on servers does harm.
    pub worst_server: Option<ServerTimeline>,
}

/// The means of a [`Bin`](quotasim_engine::outcome::Bin). Its lists follow the order of the [`Timeline`]'s.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TimeBin {
    pub at: f64,
    pub width: f64,
    pub requests: f64,
    pub dropped: f64,
    pub drop_rate: Option<f64>,
    pub errors: Vec<f64>,
    pub actions: f64,
    pub dropped_by: Vec<f64>,
    pub workloads: Vec<WorkloadBin>,
    /// The median time of the actions that completed.
    pub p50: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
    pub users: u32,
    pub servers: u32,
    pub deepest_queue: Vec<u32>,
    pub waiting: u64,
    pub mean_load: Option<f64>,
    pub longest_load: Option<f64>,
    pub play_minutes_lost: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DroppingLimit {
    /// `level.name`.
    pub limit: String,
    /// The key of the error of all its drops, if other limits refuse with the same error.
    pub shared_error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorkloadBin {
    pub requests: f64,
    pub dropped: f64,
    pub completed: f64,
    pub lost: f64,
}

/// One limit on one server of the first replication, second by second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerTimeline {
    /// `level.name`.
    pub limit: String,
    /// The server's number, as traces give it.
    pub server: u32,
    /// The times between which it was the worst server.
    pub among: [f64; 2],
    /// The length of the limit's queue, if it has one.
    pub queue_length: Option<u32>,
    pub seconds: Vec<ServerSecond>,
}

/// The state as a second begins, and the requests that the limit counts which were made within that second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ServerSecond {
    pub at: f64,
    /// `None` if the server was not open yet, or no longer.
    pub state: Option<ServerState>,
    pub at_once: u32,
    pub delayed: u32,
    pub dropped: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ServerState {
    pub users: u32,
    pub budget: u64,
    pub waiting: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitTimeline {
    /// As a cause names it.
    pub limit: String,
    /// Zero for a limit on what is in use at once.
    pub period: f64,
    /// Whether demand and allowance are bytes, not requests.
    pub bytes: bool,
    /// What they count, if neither requests nor bytes.
    pub unit: Option<String>,
    /// For each of the timeline's bins, the most that waited for it at once. It ends with the last wait.
    pub waiting: Vec<u64>,
    /// The length of each of `peaks`: a whole number of periods.
    pub stretch: f64,
    /// How long before 0s the first stretch began, for a window that follows the real clock.
    pub phase: f64,
    /// For each stretch from 0s, the busiest counter's worst period; `None` if nothing reached the limit then.
    pub peaks: Vec<Option<Demand>>,
}

/// One counter's demand, refused or not, in one period.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    pub demand: f64,
    /// The allowance; `None` if the limit is off.
    pub allowance: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: String,
    pub at: f64,
    /// Its length; zero for a restart of all at once.
    pub length: f64,
    pub kind: EventKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Restart,
    Crash,
    Outage,
}

/// The commands that the busiest device got, in the one replication where it was busiest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceTimeline {
    pub device_type: String,
    /// Its number, as traces give it.
    pub device: u32,
    /// The projects, in the order of [`DevicePeriod`]'s counts. One unnamed project is called `default`.
    pub projects: Vec<String>,
    /// Each limit by device that judged its commands, such as the minute's and the hour's.
    pub limits: Vec<DeviceLimit>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceLimit {
    /// `level.name`.
    pub limit: String,
    pub period: f64,
    pub allowance: f64,
    /// The periods on the clock in which commands reached the limit, in order.
    pub periods: Vec<DevicePeriod>,
}

/// One period on the clock at one device. A window that opens between clock periods can let more than the allowance into one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DevicePeriod {
    pub at: f64,
    pub admitted: Vec<u64>,
    /// Commands that this limit refused, by project.
    pub refused: Vec<u64>,
}
