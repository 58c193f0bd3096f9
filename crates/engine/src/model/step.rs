//! What one step of an action asks for, and how it tries again.

use super::{AmountId, CallId, LimitId, StoreId, Template};
use crate::units::{Amount, Bytes, Share, Span, Units};
use crate::varying::Varying;

/// One step of an action: one request, or several at once, each tried until it works or gives up.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub call: CallId,
    pub store: StoreId,
    pub key: Template,
    /// Bytes read or written. If the call reads or writes its key, each key keeps one quantile of this distribution in
    /// every workload. Otherwise each request draws its own size.
    pub size: Varying<Bytes>,
    /// Multiplies the cost at limits that count requests, as for a batch of so many keys.
    pub units: u32,
    /// What each request uses of the named amounts. Its retries use the same.
    pub amounts: Vec<(AmountId, Varying<Units>)>,
    /// Those who get a copy of its message; `None` for the servers that are open at its first attempt.
    pub subscribers: Option<u32>,
    /// How long the item that it stores lives; `None` until it is removed.
    pub expires: Option<Span>,
    /// How many items an [`ItemChange::Pop`](super::ItemChange::Pop) removes.
    pub items: u32,
    /// Parallel requests; from 1 to a million. The step ends when all have ended, and fails if any gave up.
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
    /// Whether the action is skipped if another request already waits at that pacer.
    pub skips_if_queued: bool,
    /// A check of the caller's budget before every attempt, after the pacer.
    pub budget: Option<Budget>,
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
            amounts: Vec::new(),
            subscribers: None,
            expires: None,
            items: 1,
            count: 1,
            chance: Share::ALL,
            use_cache: true,
            cancel: false,
            wait: None,
            pace: None,
            skips_if_queued: false,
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
    pub otherwise: Otherwise,
}

/// What a [`Budget`] guard does without room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Otherwise {
    /// Waits until there is room, first in, first out.
    Wait,
    /// The same, but a retry has the place in line of its request's first attempt.
    KeepPlace,
    /// Ends the action as skipped.
    Skip,
    /// Uses up an attempt without making a request.
    Retry,
}

/// When and how often to try again. Waits run from the failure's arrival.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    /// Attempts, the first included; `None` for no limit, in which case a wait of zero lasts one [`Span::FRAME`].
    pub attempts: Option<u32>,
    /// The waits before jitter.
    pub backoff: Backoff,
    /// No wait is longer.
    pub max_wait: Option<Span>,
    /// No wait is longer once the caller's server has closed.
    pub closing_max_wait: Option<Span>,
    pub jitter: Jitter,
    /// After a refusal, first wait until the refusing limit has room, as `Retry-After` would say; then the usual wait.
    pub until_room: bool,
    /// A request gives up if its caller cannot pay for the retry.
    pub quota: Option<RetryQuota>,
    /// When the attempts are used up, they begin again after this wait, which is above zero.
    pub repeat_after: Option<Span>,
    /// Takes its place once the caller's server has closed. A request that waits for its next round looks this often
    /// whether the server has.
    pub closing_repeat_after: Option<Span>,
    /// The request gives up at this event, instead of trying again or waiting on at a pacer or a guard.
    pub stop_on: Option<Stop>,
    /// Whether a retry goes back to the action's first step. Only for unlimited attempts, in a step of one request.
    pub from_first_step: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The action's owner has left.
    Leave,
    /// Its server has closed.
    Close,
}

/// When a step takes a lock that another caller holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steal {
    /// Once this long has passed since a try first found it held.
    After(Span),
    /// If the last attempt found it held. The attempts then begin again, at once.
    OutOfAttempts,
}

/// The retries that a caller can pay for. All of its steps with an equal quota share them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RetryQuota {
    /// The balance at the start, and the most that it can be.
    pub retries: u32,
    /// What each request that the service answers with success gives back.
    pub per_success: Amount,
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
            quota: None,
            repeat_after: None,
            closing_repeat_after: None,
            stop_on: None,
            from_first_step: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Backoff {
    /// `wait × factor^k` after failure k, counted from 0. The factor is finite and not negative.
    Exponential { wait: Span, factor: f64 },
    /// These waits in turn (at least one); the last repeats.
    Listed(Vec<Span>),
}

/// How a wait `w` is randomised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jitter {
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
        /// The tries while the lock is held, counted apart from failures; `None` to use up the step's own attempts.
        retry: Option<Retry>,
        steal: Option<Steal>,
        /// A lock that its holder has not written for this long counts as free.
        expires_after: Option<Span>,
        /// Whether a try that finds it held still makes its write leg, as to leave a note for the holder.
        writes_when_held: bool,
        /// Whether such a try fails even if a conflict runs it again and the lock is then free.
        looks_once: bool,
        /// Whether that note makes the holder, once its user has gone, make the final save in place of its next save.
        asks_holder: bool,
    },
    /// Writes only if nobody else holds the lock; otherwise the action is lost.
    Keep,
    /// As [`Lock::Keep`], and frees the lock.
    Release,
}
