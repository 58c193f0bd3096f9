//! A limit: what it counts, by what, and how much it allows.

use super::{AmountId, DeviceTypeId, ErrorId, PlaceId, QueueId};
use crate::units::{Amount, Bytes, Span};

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
