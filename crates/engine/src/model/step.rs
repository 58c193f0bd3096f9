//! What one step of an action asks for, and how it tries again.

use super::{CallId, LimitId, StoreId, Template};
use crate::units::{Bytes, Share, Span};
use crate::varying::Varying;

/// One step of an action: one request, or several at once, each tried until it works or gives up.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What is called.
    pub call: CallId,
    /// In which store.
    pub store: StoreId,
    /// On which key.
    pub key: Template,
    /// Bytes read or written. If the call reads or writes its key, each key sits at one quantile of it, in every
    /// workload. Otherwise each request draws its own.
    pub size: Varying<Bytes>,
    /// Multiplies the cost at limits that count requests, as for a batch of so many keys.
    pub units: u32,
    /// Parallel requests; at least 1. The step ends when all have, and fails if any gave up.
    pub count: u32,
    /// The share of actions that take this step.
    pub chance: Share,
    /// Whether the cache may answer.
    pub use_cache: bool,
    /// Stop after the call's first leg.
    pub cancel: bool,
    /// A pause after the step's last answer. After the last step it only holds up a loop.
    pub wait: Option<Varying<Span>>,
    /// A [`WhenFull::Pace`](super::WhenFull::Pace) limit in front of every attempt.
    pub pace: Option<LimitId>,
    /// A look at the caller's budget before every attempt, after the pacer.
    pub budget: Option<Budget>,
    /// What follows a failed attempt.
    pub retry: Retry,
    /// What it does with the key's session lock. Only for a call of two legs.
    pub lock: Option<Lock>,
    /// Whether applying it twice is harmless, even though its call is cumulative.
    pub idempotent: bool,
}

impl Step {
    /// One request of 1 KB, tried once.
    pub fn new(call: CallId, store: StoreId, key: Template) -> Self {
        Self {
            call,
            store,
            key,
            size: Varying::Fixed(Bytes(1024)),
            units: 1,
            count: 1,
            chance: Share::ALL,
            use_cache: true,
            cancel: false,
            wait: None,
            pace: None,
            budget: None,
            retry: Retry::default(),
            lock: None,
            idempotent: false,
        }
    }
}

/// Go ahead only if every caller-side limit of the call could pay for the request and keep a reserve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    /// The units to leave for others.
    pub reserve: u32,
    /// What happens if not.
    pub otherwise: Otherwise,
}

/// What a [`Budget`] guard does without room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Otherwise {
    /// Waits until there is, first in, first out.
    Wait,
    /// Ends the action as skipped.
    Skip,
    /// Uses up an attempt without making a request.
    Retry,
}

/// When and how often to try again. Waits run from the failure's arrival.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    /// Attempts, the first included; `None` for no end, in which case a wait of zero lasts one [`Span::FRAME`].
    pub attempts: Option<u32>,
    /// The waits before jitter.
    pub backoff: Backoff,
    /// No wait is longer.
    pub max_wait: Option<Span>,
    /// No wait is longer once the caller's server has closed.
    pub closing_max_wait: Option<Span>,
    /// How waits are randomised.
    pub jitter: Jitter,
    /// After a refusal, first wait until the refusing limit has room, as `Retry-After` would say; then the usual wait.
    pub until_room: bool,
}

impl Default for Retry {
    /// One attempt.
    fn default() -> Self {
        Self {
            attempts: Some(1),
            backoff: Backoff::Exponential { wait: Span::ZERO, factor: 1.0 },
            max_wait: None,
            closing_max_wait: None,
            jitter: Jitter::None,
            until_room: false,
        }
    }
}

/// The waits of a [`Retry`].
#[derive(Clone, Debug, PartialEq)]
pub enum Backoff {
    /// `wait × factor^k` after failure k, counted from 0.
    Exponential {
        /// The first wait.
        wait: Span,
        /// Its growth.
        factor: f64,
    },
    /// These in turn (at least one), and then the last again.
    Ladder(Vec<Span>),
}

/// How a wait `w` is randomised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jitter {
    /// Not at all.
    None,
    /// U(0, w).
    Full,
    /// U(w/2, w).
    Equal,
    /// U(the first wait, 3 × the last wait), capped.
    Decorrelated,
}

/// A session lock: a mark in a key that says which caller may write it. The read leg sees it, the write leg changes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Lock {
    /// Takes the lock. An attempt that finds it held is an answered request, but the step must try again.
    Take {
        /// The tries while it is held, counted apart from failures; `None` to use up the step's own attempts.
        retry: Option<Retry>,
        /// A try made this long or more after the first that found it held takes it anyway.
        steal_after: Option<Span>,
        /// A lock that its holder has not written for this long counts as free.
        expires_after: Option<Span>,
        /// Whether a try that finds it held still makes its write leg, as to leave a note for the holder.
        writes_when_held: bool,
    },
    /// Writes only if nobody else holds the lock; otherwise the action is lost.
    Keep,
    /// As [`Lock::Keep`], and frees the lock.
    Release,
}
