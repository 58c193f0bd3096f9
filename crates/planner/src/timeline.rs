//! Figures over time, for charts. Times are seconds from the start; counts are means over replications.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// The keys of the errors that occurred, in the order of [`TimeBin::errors`].
    pub errors: Vec<String>,
    /// The workloads, in the order of [`TimeBin::lost`].
    pub workloads: Vec<String>,
    /// Each kind of queue with its length, in the order of [`TimeBin::deepest_queue`].
    pub queues: Vec<(String, u32)>,
    /// Stretches of one width from 0s; the last may be shorter.
    pub bins: Vec<TimeBin>,
    /// Demand against allowance for each limit that was reached, the fullest first and those that are off last.
    pub limits: Vec<LimitTimeline>,
    pub events: Vec<Event>,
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
    pub lost: Vec<f64>,
    pub users: u32,
    pub servers: u32,
    pub deepest_queue: Vec<u32>,
    pub waiting: u64,
    pub mean_load: Option<f64>,
    pub longest_load: Option<f64>,
    pub play_minutes_lost: f64,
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
