//! Watching a run as it goes.

use std::ops::ControlFlow;

use crate::model::{CallId, DeviceTypeId, ErrorId, GroupId, LimitId, PlaceId, ProjectId, WorkloadId};
use crate::outcome::Outcome;
use crate::units::{Amount, Bytes, Time};

/// Sees a run's progress and, with [`Options::trace`](crate::Options::trace), its requests. `()` sees nothing.
pub trait Observer {
    /// Called about every hundred thousand events, and at least once a simulated minute. `Break` ends the run.
    ///
    /// In `so_far`, the counts of requests, actions, errors and drops are current and never fall, and so are the
    /// durations. `pending`, `unfinished`, the minutes, the peaks and the people are not filled in yet.
    fn progress(&mut self, _now: Time, _so_far: &Outcome) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// With [`Options::run_on`](crate::Options::run_on), asked at the end whether to run on, if that may take long.
    fn wants_to_run_on(&mut self, _counted: &Outcome) -> bool {
        true
    }

    /// Called once for each request, counted or not, as soon as its outcome is known; so not quite in order of time.
    fn request(&mut self, _request: &TracedRequest<'_>) {}

    /// With [`Options::meter_only`](crate::Options::meter_only), called for each charge of each leg as it is sent, and
    /// for each attempt as it reaches a pacer, and for each action as it frees a worker. The warm-up's are included, and
    /// limits on held items are left out.
    fn demand(&mut self, _demand: &Demand) {}

    /// With [`Options::meter_only`](crate::Options::meter_only), called as a concurrent user begins or ends a visit,
    /// and as a server opens or closes. Those present at 0s arrive then.
    fn movement(&mut self, _movement: &Movement) {}

    /// Asked once, at the start. With an answer, the run shows each open server to [`Observer::server`] once a second
    /// within those times, and ends there.
    fn sampling(&self) -> Option<Sampling> {
        None
    }

    fn server(&mut self, _sample: &ServerSample) {}
}

impl Observer for () {}

/// Which limit to read on every server, and when. The limit must count by server and by nothing else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub limit: LimitId,
    pub from: Time,
    pub until: Time,
}

/// One server at the start of an instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ServerSample {
    pub at: Time,
    pub server: u32,
    pub users: u32,
    /// The whole units that the limit has room for.
    pub budget: u64,
    /// The requests in the limit's queue, which other limits may share.
    pub waiting: u32,
}

/// What one request asks of one counter of a limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    pub at: Time,
    /// The limit or pacer.
    pub limit: LimitId,
    /// Tells the limit's counters apart, throughout the run.
    pub counter: u64,
    /// In what the limit counts. For a pool, the nanoseconds for which the action held its worker.
    pub units: u64,
    /// The counter's allowance for a period, at this instant; zero for a pool.
    pub allowance: Amount,
    pub workload: WorkloadId,
    /// The place of the request's server, and that server's users.
    pub server: Option<(PlaceId, u32)>,
    /// The number of its action in the workload.
    pub action: u64,
    /// The position of the step in the workload.
    pub step: u16,
    /// The position of the leg in the call.
    pub leg: u8,
    /// The group of the request's user, or the kind of its home.
    pub group: Option<GroupId>,
    pub device_type: Option<DeviceTypeId>,
    /// The shard that its action drew, from 1; 0 for none.
    pub shard: u32,
}

/// A user or a server that arrives at a place, or leaves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Movement {
    pub at: Time,
    /// The place; 0 in a model without places.
    pub place: PlaceId,
    /// The user's group, which is 0 in a model without groups; `None` for a server.
    pub group: Option<GroupId>,
    pub arrives: bool,
}

/// One request, from being made to its outcome. Numbers count from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct TracedRequest<'a> {
    pub made: Time,
    /// When its last leg so far reached the service.
    pub sent: Option<Time>,
    /// When the caller knew the outcome; `None` if it is pending.
    pub answered: Option<Time>,
    /// Whether it is in the counts, which the warm-up's requests are not.
    pub counted: bool,
    pub workload: WorkloadId,
    /// Its action's number in the workload.
    pub action: u64,
    pub step: u32,
    /// Its number among the step's parallel requests.
    pub part: u32,
    pub attempt: u32,
    pub server: Option<u32>,
    pub user: Option<u32>,
    pub client: Option<u32>,
    pub home: Option<u32>,
    pub device: Option<(DeviceTypeId, u32)>,
    pub project: ProjectId,
    pub call: CallId,
    pub store: &'a str,
    pub key: &'a str,
    pub size: Bytes,
    pub verdict: RequestResult,
    /// The limit that last made it wait.
    pub waited_for: Option<LimitId>,
    /// If a device's shared limit refused it: how many charges of each project filled the window. Else empty.
    pub filled_by: &'a [u32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestResult {
    Ok,
    Cached,
    /// The service answered, but another caller holds the key's session lock. Counted as `ok`.
    Locked,
    /// `limit` refused it, or would have made it wait in a full queue. It is counted as `error`.
    Dropped {
        limit: LimitId,
        error: ErrorId,
    },
    /// It failed for another reason.
    Failed(ErrorId),
    /// Its server closed and the deadline passed.
    Abandoned,
    /// It was unanswered at the end.
    Pending,
}
