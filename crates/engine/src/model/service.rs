//! Calls, and what they are charged.

use super::{Algorithm, ErrorId, Limit, LimitId, Measure, Step, WhenFull};
use crate::units::{Bytes, Share, Span};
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
