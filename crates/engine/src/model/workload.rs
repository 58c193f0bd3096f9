//! What people do, and when.

use super::{
    ClientGroupId, DeviceTypeId, GroupId, LimitId, PlaceId, ProjectId, RateShape, Replay, SaveId, Step, WorkloadId,
};
use crate::driver::{DriverFactory, SharedFactory};
use crate::units::{Share, Span, Time};
use crate::varying::Varying;

/// A trigger, and the steps of each action that it starts.
///
/// A firing is fanned out, held back by `after`, repeated `count` times, and each of those is then
/// spaced by `gap`, drawn by `chance`, merged, and postponed by `delay`.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    /// Seeds the workload's random streams, so that its draws stay the same when other workloads change.
    pub name: String,
    pub owners: Owners,
    /// Only owners on servers of these places; empty for all.
    pub places: Vec<PlaceId>,
    /// Only users of these groups, or homes of these kinds; empty for all. With `fan_out` from a server, its users.
    pub groups: Vec<GroupId>,
    pub project: ProjectId,
    pub trigger: Trigger,
    /// The share of a [`Trigger::Rate`] that fires, over time.
    pub shape: RateShape,
    /// With [`Trigger::Every`] for users: each server gives its users the firing in turn, at even steps within the interval.
    /// A user takes part once `after` allows, and until it has taken part for this long its turn goes to the next user.
    pub in_turn: Option<Span>,
    /// The workload fires within `[from, until)`. These bounds do not move its phase.
    pub from: Time,
    pub until: Time,
    /// Hands each firing to the owner's users or devices, as if it were theirs.
    pub fan_out: Option<FanOut>,
    /// It fires only once an action of this workload has completed for the same owner (for a user: on this server).
    /// Until then `every` and `rate` do not fire, and other firings wait; they are skipped if that action is lost.
    /// Owners present at 0s count as having completed a `when: join` or `when: start` workload.
    /// At most 16 distinct workloads of a model are waited for.
    pub after: Option<WorkloadId>,
    /// Actions for each firing. For a loop, how many loops run side by side.
    pub count: u32,
    /// Each of those is a loop of so many actions in turn, which outlasts its owner's leaving; `None` for a loop that ends
    /// only when its owner leaves. At least 1. [`Trigger::Loop`] has its own number.
    pub laps: Option<u64>,
    /// The time between those actions, as in a burst; `None` starts them together.
    pub gap: Option<Varying<Span>>,
    /// The share of those actions that happen.
    pub chance: Share,
    /// Delays each action's start. Its time and its deadline count from before the delay.
    pub delay: Option<Varying<Span>>,
    /// Folds an action into one of the same owner that has not started yet.
    pub merge: Option<Merge>,
    /// What [`Variable::Shard`](super::Variable::Shard) is drawn from.
    pub spread: Option<Spread>,
    /// The steps, in order; at least one. A log's workload has one for each call, and each row takes one of them.
    pub steps: Vec<Step>,
    /// An action that has taken longer is lost and tries no more. A request already queued or sent runs on.
    pub deadline: Option<Span>,
    /// A [`WhenFull::Pool`](super::WhenFull::Pool) limit, from which each action needs a worker after its delay.
    pub pool: Option<LimitId>,
    /// In the pool's queue, actions of a higher priority come first.
    pub priority: u32,
    /// Actions that an action's end starts, for the same owner and with the same drawn key variables.
    pub follow_ups: Vec<FollowUp>,
    /// The share of lost actions that kick their user, who joins a server of the same place again.
    pub kick: Share,
    /// What the action means for its owner's saved data.
    pub role: Option<(Role, SaveId)>,
    /// Its actions wait until the owner's other serial actions on the same data have ended. Needs a `role` and no `pool`.
    pub serial: Option<Serial>,
    /// Whether a completed action makes the servers that still hold its user, who has left them, notice that.
    pub asks_holder: bool,
    /// A completed action opens a stream.
    pub stream: Option<Stream>,
}

impl Workload {
    /// A workload of one action a firing, with nothing else set.
    pub fn new(name: &str, owners: Owners, trigger: Trigger, steps: Vec<Step>) -> Self {
        Self {
            name: name.to_owned(),
            owners,
            places: Vec::new(),
            groups: Vec::new(),
            project: ProjectId(0),
            trigger,
            shape: RateShape::default(),
            in_turn: None,
            serial: None,
            asks_holder: false,
            from: Time::ZERO,
            until: Time::NEVER,
            fan_out: None,
            after: None,
            count: 1,
            laps: Some(1),
            gap: None,
            chance: Share::ALL,
            delay: None,
            merge: None,
            spread: None,
            steps,
            deadline: None,
            pool: None,
            priority: 0,
            follow_ups: Vec::new(),
            kick: Share::NONE,
            role: None,
            stream: None,
        }
    }

    /// Whether an action's end starts the workload's next action.
    pub fn is_loop(&self) -> bool {
        matches!(self.trigger, Trigger::Loop(_)) || self.laps != Some(1)
    }

    /// The actions of one of its loops; `None` if there is no end.
    pub fn loop_length(&self) -> Option<u64> {
        if let Trigger::Loop(laps) = self.trigger { laps } else { self.laps }
    }

    /// Whether its loops end when their owner leaves.
    pub fn ends_with_owner(&self) -> bool {
        matches!(self.trigger, Trigger::Loop(_)) || self.laps.is_none()
    }

    /// The owners of its actions, after any fan-out.
    pub fn actors(&self) -> Owners {
        self.fan_out.map_or(self.owners, FanOut::target)
    }

    /// The workloads that its actions can start.
    pub fn started(&self) -> impl Iterator<Item = WorkloadId> + '_ {
        let of_stream = |stream: &Stream| [stream.stop, stream.extend.as_ref().map(|extend| extend.workload)];
        self.follow_ups.iter().map(|next| next.workload).chain(self.stream.iter().flat_map(of_stream).flatten())
    }
}

/// Whose trigger a workload is, or whom a firing is handed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owners {
    /// Each user who is on a server (any user, if there are no places), or each user of each home.
    Users,
    Servers,
    Clients(ClientGroupId),
    Homes,
    /// Each device, or each of one type.
    Devices(Option<DeviceTypeId>),
    /// The callers that a log's rows or a driver's submissions name, with [`Trigger::Replay`] or [`Trigger::Driver`].
    Rows,
}

/// Hands a server's firing to its users, or a home's (or a home user's) to the home's users or devices.
/// A device's action that a home's user set off is made as that user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FanOut {
    /// To every one of these owners.
    Each(Owners),
    /// To one of these owners, at random.
    Any(Owners),
}

impl FanOut {
    pub fn target(self) -> Owners {
        let (Self::Each(owners) | Self::Any(owners)) = self;
        owners
    }
}

/// When a workload fires, for each of its owners.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    /// At these times, in rising order.
    At(Vec<Time>),
    /// On the owner's own timer; for owners present at 0s, at a uniformly random phase.
    Every {
        /// Above zero, and at most [`Span::LONGEST`].
        interval: Span,
        /// From the owner's appearance to its first firing; one interval if not given. For clients and for owners
        /// in homes, it counts from 0s and replaces the random phase.
        first: Option<Varying<Span>>,
    },
    /// For all together, at `phase`, `phase + interval` and so on. The interval is bounded like that of `Every`.
    InPhase {
        interval: Span,
        phase: Time,
    },
    /// As a Poisson process, with from 0 to 1e9 firings a second for each owner.
    Rate {
        per_second: f64,
    },
    /// As the owner appears after 0s: a user joins, a server starts.
    Arrival,
    /// As the owner goes: a user leaves, a server closes.
    Departure,
    /// Back to back from `from`, or from the owner's appearance: so many actions for each owner, or without end.
    Loop(Option<u64>),
    /// Only as a [`FollowUp`] or for a [`Stream`]. Other triggers can be started that way too.
    Called,
    Replay(Replay),
    /// For each submission of outside code.
    Driver(SharedFactory),
}

impl Trigger {
    /// What makes the workload's actions, if the engine does not.
    pub fn driver(&self) -> Option<&dyn DriverFactory> {
        match self {
            Self::Replay(replay) => Some(replay),
            Self::Driver(factory) => Some(&*factory.0),
            _ => None,
        }
    }
}

/// A client that sends only the latest of several commands. Merged actions count as skipped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Merge {
    /// The least time from one start to the next: these gaps in turn; the last repeats. May be empty.
    pub gaps: Vec<Span>,
    /// After so long without a start, the gaps begin again.
    pub reset_after: Option<Span>,
}

/// Traffic spread over several keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The keys, numbered from 1; at least one.
    pub keys: u32,
    /// Zipf's exponent: key k is drawn in proportion to `1 / k^skew`. Zero spreads evenly.
    pub skew: f64,
}

/// A firing of another workload, with the same kind of owner, that an action's end causes.
/// A follow-up that could lead back to its cause comes one [`Span::FRAME`] later if the action took no time, and does
/// not come once the owner has left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FollowUp {
    pub on: Ending,
    pub workload: WorkloadId,
}

/// The ends of an action that a [`FollowUp`] can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Completed,
    /// The action was lost, and its server is still there.
    Lost,
    /// The action was lost, and one of its writes failed in a way that may have been applied.
    Unknown,
    /// Not an end: one of its attempts has found a lock held that it wants to take.
    Locked,
}

/// What an action means for saved data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Play can begin when it completes.
    Load,
    /// Play up to its start is safe when it completes.
    Save,
    /// As a save; if it is lost, so is the play since the last one.
    FinalSave,
    /// Renews the right to save. Once such an action is lost, so is every later save of the owner.
    Lease,
}

/// Something that stays open only while it is extended in time, such as a camera's live stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    /// How long it is wanted, from the opening action's start; `None` for the whole run.
    pub watch: Option<Varying<Span>>,
    /// How long it lives after it was opened or last extended; above zero. If it dies while wanted it is cut short.
    pub lives: Span,
    pub extend: Option<Extend>,
    /// Fires when it is no longer wanted, if it is alive.
    pub stop: Option<WorkloadId>,
    /// Open it again this long after it was cut short, if it is still wanted.
    pub reopen: Option<Span>,
}

/// How a [`Stream`] is kept alive.
#[derive(Clone, Debug, PartialEq)]
pub struct Extend {
    /// The workload whose completed action extends it.
    pub workload: WorkloadId,
    /// From the opening or the last extension to the next; never always zero.
    pub every: Varying<Span>,
    /// The most extensions of one stream.
    pub times: Option<u32>,
}

/// What becomes of a serial action while it waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serial {
    /// It keeps its place.
    All,
    /// It is skipped when a later action comes.
    Latest,
}
