//! Calls, limits and queues.

use super::{AmountId, DeviceTypeId, ErrorId, LimitId, PlaceId, QueueId, Step};
use crate::units::{Amount, Bytes, Share, Span};
use crate::varying::Varying;

/// The APIs that are called, and the callers' own limiters in front of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    pub calls: Vec<Call>,
    /// The limits, and the callers' pacers and pools. A limit that no step reaches costs nothing.
    pub limits: Vec<Limit>,
    pub queues: Vec<Queue>,
    pub errors: Vec<ErrorKind>,
    /// The names of what requests use up besides bytes, such as `input_tokens`.
    pub amounts: Vec<String>,
}

impl Service {
    /// The legs of its call that a step takes.
    pub fn legs(&self, step: &Step) -> &[Leg] {
        let legs = &self.calls[step.call.index()].legs;
        &legs[..if step.cancel { legs.len().min(1) } else { legs.len() }]
    }

    /// What one request of a step pays, without its pacer.
    pub fn charges(&self, step: &Step) -> impl Iterator<Item = &Charge> + use<'_> {
        self.legs(step).iter().flat_map(Leg::charges)
    }

    /// The limits that a step pays, and then its pacer.
    pub fn limits_of(&self, step: &Step) -> impl Iterator<Item = LimitId> + use<'_> {
        self.charges(step).map(|charge| charge.limit).chain(step.pace)
    }

    /// The word for what a limit counts, unless that is requests or bytes.
    pub fn unit_of(&self, limit: &Limit) -> Option<&str> {
        match limit.counts {
            Measure::Amount(id) => Some(&self.amounts[id.index()]),
            Measure::Copies => Some("copies"),
            Measure::Requests if limit.algorithm == Algorithm::Held => Some("items"),
            Measure::Requests if matches!(limit.when_full, WhenFull::Pool { .. }) => Some("workers"),
            Measure::Requests | Measure::Bytes(_) => None,
        }
    }

    /// Whether a caller's cache may answer a step.
    pub fn reads_cache(&self, step: &Step) -> bool {
        let has_cache = self.calls[step.call.index()].cache_lifetime > Span::ZERO;
        has_cache && step.use_cache && self.legs(step).iter().any(|leg| leg.cacheable)
    }

    /// Whether another caller's write between a step's read and its write makes a difference.
    pub fn can_conflict(&self, step: &Step) -> bool {
        self.calls[step.call.index()].on_conflict != Conflict::Overwrite && self.legs(step).len() > 1
    }
}

/// What a write meets when another caller wrote the key since the same request's read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Conflict {
    /// Nothing: the last write wins.
    #[default]
    Overwrite,
    /// The request starts again from its read, and pays again.
    Rerun,
    /// The request fails with this error.
    Fail(ErrorId),
}

/// An error as results count it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ErrorKind {
    /// Its key in results: a code such as `301`, or else a name.
    pub key: String,
    /// A description, such as the name of the function that was throttled. May be empty.
    pub label: String,
    /// Other names that logs give the same error.
    pub aliases: Vec<String>,
}

/// A bounded queue. The caller is a request's server, or else its client, or else its user. Each caller has its own
/// queue for the limits that count by caller. Any other limit has a queue for each counter, which all callers share.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub name: String,
    /// The most requests that wait in it. Within one caller, all limits that use the queue share this room.
    pub length: u32,
    /// Serves waiters in order of arrival across all limits, instead of limit by limit. It still passes over a waiter
    /// that a key's limit or the service blocks.
    pub strict: bool,
}

/// One function of the API.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub name: String,
    /// The service that it belongs to, as results name it.
    pub service: String,
    /// One leg, or a read and then a write.
    pub legs: Vec<Leg>,
    /// What a drop at a full queue is counted as, instead of the limit's error.
    pub queue_full_error: Option<ErrorId>,
    /// A larger write fails at once, at no cost, with this error. A read is never larger.
    pub max_size: Option<(Bytes, ErrorId)>,
    /// Whether applying it twice differs from applying it once, as with an increment.
    pub cumulative: bool,
    /// For each leg, the time from sending to a refusal or to an outage's error. A leg without one takes its latency.
    pub refusal_latencies: Vec<Varying<Span>>,
    /// Whether its refusals leave out when to try again, so that [`Retry::until_room`](super::Retry::until_room) can
    /// only wait a whole period of the refusing limit.
    pub hides_retry_time: bool,
    /// The share of requests that pass every limit and still fail. Drawn once a request, at its last leg.
    pub failure_rate: Share,
    /// The error of those failures, and of failures in an outage.
    pub failure_error: ErrorId,
    /// How long a caller's cache holds a key after an answer; zero for no cache.
    pub cache_lifetime: Span,
    /// What happens when another caller writes a key between a request's read and its write.
    pub on_conflict: Conflict,
    /// What a leg that pays a limit of [`Algorithm::Held`] does to the stored items, once it has taken effect.
    pub items: ItemChange,
}

impl Call {
    pub fn charges(&self) -> impl Iterator<Item = &Charge> {
        self.legs.iter().flat_map(Leg::charges)
    }
}

/// What a call does to the items of its store. Each server has items of its own if the call pays a limit of
/// [`Algorithm::Held`] that is by server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ItemChange {
    /// Stores an item under its key, in place of any other.
    #[default]
    Put,
    /// Removes the item under its key.
    Remove,
    /// Adds an item without a key, as to a queue.
    Push,
    /// Removes the oldest [`Step::items`] of those that were pushed.
    Pop,
}

/// One trip to the service.
#[derive(Clone, Debug, PartialEq)]
pub struct Leg {
    /// What it pays, level by level; a level charges all of its limits or none.
    /// Limits that are [`WhenFull::Wait`] must together be the first level.
    pub levels: Vec<Vec<Charge>>,
    /// From sending to the answer.
    pub latency: Varying<Span>,
    /// Only legs that read or write refresh the cache.
    pub effect: Effect,
    /// Whether the caller's cache answers it, free of every limit, when it holds the key.
    pub cacheable: bool,
}

impl Leg {
    pub fn charges(&self) -> impl Iterator<Item = &Charge> + Clone {
        self.levels.iter().flatten()
    }
}

/// What a leg does to its key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// Neither a cache nor a conflict sees it, as with a listing.
    #[default]
    None,
    Read,
    Write,
}

/// What a leg pays one limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charge {
    pub limit: LimitId,
    /// Multiplies what the limit's [`Measure`] counts. Usually 1.
    pub cost: u32,
}

/// A rate limit, or a caller's own pacer or pool.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    /// Its level's name. Empty for a pacer or a pool.
    pub level: String,
    /// Its name within the level.
    pub name: String,
    pub algorithm: Algorithm,
    /// One counter for each combination of these. All requests that lack a dimension share one value of it.
    pub by: Vec<Dimension>,
    /// The allowance's period; above zero and at most [`Span::LONGEST`], if the algorithm has a period.
    pub period: Span,
    pub quota: Quota,
    /// Other quotas on the servers of some places. Only with [`Dimension::Server`].
    pub place_quotas: Vec<(PlaceId, Quota)>,
    pub counts: Measure,
    /// Only requests about a device of this type are counted.
    pub device_type: Option<DeviceTypeId>,
    /// Concurrent users are read only at multiples of this, which is above zero. Only without [`Dimension::Server`].
    pub users_lag: Option<Span>,
    /// The allowance follows the most concurrent users within this time. Only for [`Algorithm::Held`], and not by server.
    pub users_peak: Option<Span>,
    /// After refusing a request, a counter refuses all others for this long. Only with [`WhenFull::Refuse`].
    pub ban: Option<Span>,
    /// Use beyond the allowance is paid for: it passes, and is counted as [`excess`](crate::outcome::LimitOutcome::excess).
    pub is_lifted: bool,
    pub when_full: WhenFull,
    /// What a refusal is counted as.
    pub error: ErrorId,
}

impl Limit {
    /// A limit with one counter for all callers, which refuses with the model's first error.
    pub fn new(level: &str, name: &str, algorithm: Algorithm, allowance: Amount, period: Span) -> Self {
        Self {
            level: level.to_owned(),
            name: name.to_owned(),
            algorithm,
            by: Vec::new(),
            period,
            quota: Quota { base: allowance, ..Quota::default() },
            place_quotas: Vec::new(),
            counts: Measure::Requests,
            device_type: None,
            users_lag: None,
            users_peak: None,
            ban: None,
            is_lifted: false,
            when_full: WhenFull::Refuse,
            error: ErrorId(0),
        }
    }

    /// `level.name`, as thresholds and reports spell it.
    pub fn path(&self) -> String {
        format!("{}.{}", self.level, self.name)
    }

    /// Its quota on the servers of a place.
    pub fn quota_in(&self, place: PlaceId) -> Quota {
        self.place_quotas.iter().find(|(other, _)| *other == place).map_or(self.quota, |(_, quota)| *quota)
    }

    /// Its path, or else `pacers.name` or `pools.name`.
    pub fn label(&self) -> String {
        match self.when_full {
            WhenFull::Pace => format!("pacers.{}", self.name),
            WhenFull::Pool { .. } => format!("pools.{}", self.name),
            WhenFull::Refuse | WhenFull::Wait(_) | WhenFull::SendBack => self.path(),
        }
    }

    /// Whether calls pay it, so that it is neither a pacer nor a pool.
    pub fn is_charged(&self) -> bool {
        !matches!(self.when_full, WhenFull::Pace | WhenFull::Pool { .. })
    }

    /// A pool of workers, with room for so many waiting actions or for any number.
    pub fn pool(name: &str, workers: u32, queue: Option<u32>) -> Self {
        let limit = Self::new("", name, Algorithm::Concurrency, Amount::whole(workers.into()), Span::MINUTE);
        Self { when_full: WhenFull::Pool { queue }, ..limit }
    }
}

/// What a limit counts of each request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Measure {
    /// Its [`Step::units`]. A pacer counts one for each request, and a limit of [`Algorithm::Held`] one for each item.
    #[default]
    Requests,
    /// Its size, rounded up to a multiple of this, which is at least 1.
    Bytes(Bytes),
    /// Its [`Step::units`] for each of its [`Step::subscribers`].
    Copies,
    /// What its step gives under [`Step::amounts`], or else nothing.
    Amount(AmountId),
}

impl Measure {
    pub fn is_bytes(self) -> bool {
        matches!(self, Self::Bytes(_))
    }
}

/// The numbers of a limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quota {
    /// The allowance per period without users, or [`Amount::UNLIMITED`].
    pub base: Amount,
    /// Added for each user: the server's if the limit is by server, else all concurrent users.
    pub per_user: Amount,
    /// Added for each open server. Only without [`Dimension::Server`].
    pub per_server: Amount,
    /// A bucket's first balance; its cap (or three periods' worth) if not given.
    pub start: Option<Amount>,
    /// The first balance as a multiple of the allowance then, unless `start` is given.
    pub start_times: Option<Amount>,
    pub cap: Cap,
    /// As its server closes, a bucket is lifted to at least this.
    pub closing_balance: Option<Amount>,
}

impl Quota {
    /// A bucket's first balance under this allowance, if one is given.
    pub fn first_balance(&self, allowance: Amount) -> Option<Amount> {
        let times = |times: Amount| u128::from(times.0) * u128::from(allowance.0) / u128::from(Amount::ONE.0);
        self.start.or_else(|| Some(times(self.start_times?).try_into().map_or(Amount::UNLIMITED, Amount)))
    }

    /// The same quota, with the part of so many servers in its base.
    pub fn with_servers(self, servers: u32) -> Self {
        let base = Amount(self.base.0.saturating_add(self.per_server.0.saturating_mul(servers.into())));
        Self { base, per_server: Amount::ZERO, ..self }
    }

    /// The allowance per period with so many users, and no servers.
    #[inline]
    pub fn allowance(&self, users: u32) -> Amount {
        Amount(self.base.0.saturating_add(self.per_user.0.saturating_mul(users.into())))
    }
}

/// Where a bucket's refill stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cap {
    /// At this multiple of the current allowance.
    Times(Amount),
    /// At this balance.
    At(Amount),
    Unlimited,
}

impl Default for Cap {
    fn default() -> Self {
        Self::Times(Amount::ONE)
    }
}

/// How a limit decides. Each variant has a file in `limiter/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// A balance that refills continuously.
    TokenBucket,
    /// A charge at `t` counts during `[t, t + period)`.
    SlidingLog,
    /// Windows on the clock, from 0s.
    FixedWindow,
    /// A window opened by the first request it admits.
    AnchoredWindow,
    /// The allowance is in flight at once.
    Concurrency,
    /// The allowance is stored at once: an item counts until it expires, or is removed or replaced. A request passes if
    /// what it adds fits. Only with [`WhenFull::Refuse`], and not by user, device or key.
    Held,
}

impl Algorithm {
    /// Whether the allowance is a rate, for each [`Limit::period`].
    pub const fn has_period(self) -> bool {
        match self {
            Self::TokenBucket | Self::SlidingLog | Self::FixedWindow | Self::AnchoredWindow => true,
            Self::Concurrency | Self::Held => false,
        }
    }

    /// Whether unused allowance is kept as a balance, so that a [`Quota`]'s start and cap apply.
    pub const fn saves_up(self) -> bool {
        match self {
            Self::TokenBucket => true,
            Self::SlidingLog | Self::FixedWindow | Self::AnchoredWindow | Self::Concurrency | Self::Held => false,
        }
    }

    /// Whether a charge counts for at most one period, and unused allowance is lost.
    pub const fn is_window(self) -> bool {
        match self {
            Self::SlidingLog | Self::FixedWindow | Self::AnchoredWindow => true,
            Self::TokenBucket | Self::Concurrency | Self::Held => false,
        }
    }

    /// Whether a charge is returned when its request is answered.
    pub const fn holds_until_answered(self) -> bool {
        match self {
            Self::Concurrency => true,
            Self::TokenBucket | Self::SlidingLog | Self::FixedWindow | Self::AnchoredWindow | Self::Held => false,
        }
    }
}

/// What a limit can count by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    Server,
    Client,
    /// The user on whose behalf the call is made.
    User,
    Project,
    Device,
    Store,
    /// The key, within its store.
    Key,
    Call,
}

impl Dimension {
    /// As a limit's `by` spells it.
    pub const fn word(self) -> &'static str {
        match self {
            Self::Server => "server",
            Self::Client => "client",
            Self::User => "user",
            Self::Project => "project",
            Self::Device => "device",
            Self::Store => "store",
            Self::Key => "key",
            Self::Call => "call",
        }
    }
}

/// What a request meets at a limit without room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenFull {
    /// The service refuses it, and the caller hears after the latency.
    Refuse,
    /// The limit lives in the caller: the request waits in this queue, or is dropped at once if that is full.
    Wait(QueueId),
    /// The service sends it back, at once, to the queue of its leg's first [`WhenFull::Wait`] limit, where it waits
    /// for room and pays no level twice. A leg without such a limit is refused.
    SendBack,
    /// The limit is a pacer, named by [`Step::pace`](super::Step::pace): any number of attempts wait, and are not yet requests.
    Pace,
    /// The limit is a pool, named by [`Workload::pool`](super::Workload::pool): an action holds one worker from its first
    /// step to its end. So many actions may wait, or any number, and an action that finds no place is lost.
    Pool { queue: Option<u32> },
}
