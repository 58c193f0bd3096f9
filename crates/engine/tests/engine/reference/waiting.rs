//! All waiting requests, in one list, oldest first.

use quotasim_engine::model::{Dimension, LimitId, QueueId, WhenFull};
use quotasim_engine::{Cause, Time};

use super::limits::Claim;
use super::{Caller, World};

#[derive(Clone, Debug)]
pub(super) struct Waiter {
    pub(super) request: usize,
    pub(super) reason: Reason,
    /// The counter that it waits for.
    pub(super) on: Claim,
    pub(super) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    Pacer,
    Guard {
        reserve: u32,
    },
    /// Queued at a limit in the caller.
    Queued,
    /// Sent back by the service.
    SentBack,
}

/// A waiter's position, which it keeps when another limit blocks it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// From the same count that orders the scheduled events.
    pub(super) ticket: u64,
    pub(super) queue: Option<Queue>,
}

/// One queue of a kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Queue {
    Own(QueueId, Caller),
    /// The queue of one counter, for all its callers.
    Shared(QueueId, LimitId, u64),
}

impl Queue {
    fn kind(self) -> QueueId {
        let (Self::Own(kind, _) | Self::Shared(kind, ..)) = self;
        kind
    }
}

impl Place {
    /// The position of a request that is not waiting, behind all waiters.
    pub(super) const NONE: Self = Self { ticket: u64::MAX, queue: None };
}

impl World<'_> {
    /// Puts a waiter in the list. A newcomer must find a place in `queue`, if it has one; false if that is full.
    pub(super) fn wait(&mut self, mut waiter: Waiter, queue: Option<Queue>) -> bool {
        if waiter.place.ticket == Place::NONE.ticket {
            if queue.is_some_and(|queue| self.is_full(queue)) {
                return false;
            }
            waiter.place = Place { ticket: self.next_ticket(), queue };
            if !matches!(waiter.reason, Reason::Guard { .. }) {
                self.requests[waiter.request].queued_by.push((self.now, waiter.on.limit));
            }
        }
        self.requests[waiter.request].waited_for = Some(waiter.on.limit);
        self.note_wait(self.requests[waiter.request].action, self.cause_of_wait(&waiter));
        self.waiters.push(waiter);
        self.waiters.sort_by_key(|waiter| waiter.place.ticket);
        true
    }

    /// A retry that waits alone at a pacer is still backing off from its failure.
    fn cause_of_wait(&self, waiter: &Waiter) -> Cause {
        let request = &self.requests[waiter.request];
        let is_alone = !self.waiters.iter().any(|other| other.on.same_counter(&waiter.on));
        let failure = request.failure.filter(|cause| *cause != Cause::RandomFailures);
        failure.filter(|_| waiter.reason == Reason::Pacer && is_alone).unwrap_or(Cause::Limit(waiter.on.limit))
    }

    /// Where a request waits for a counter, if its limit has a queue.
    pub(super) fn queue_for(&self, request: usize, claim: &Claim) -> Option<Queue> {
        let (limit, caller) = (&self.model.service.limits[claim.limit.index()], self.caller_of(request));
        let WhenFull::Wait(kind) = limit.when_full else { return None };
        let counts_by_caller = limit.by.contains(&match caller {
            Caller::Server(_) => Dimension::Server,
            Caller::Client(_) => Dimension::Client,
            Caller::User(_) => Dimension::User,
        });
        Some(if counts_by_caller { Queue::Own(kind, caller) } else { Queue::Shared(kind, claim.limit, claim.counter) })
    }

    fn is_full(&self, queue: Queue) -> bool {
        let is_in_it = |other: &&Waiter| other.place.queue == Some(queue);
        self.waiters.iter().filter(is_in_it).count() >= self.model.service.queues[queue.kind().index()].length as usize
    }

    /// The strict queue in whose order a waiter must go.
    fn strict_queue(&self, waiter: &Waiter) -> Option<Queue> {
        let limit = &self.model.service.limits[waiter.on.limit.index()];
        let queue = self.queue_for(waiter.request, &waiter.on).filter(|_| waiter.reason == Reason::Queued)?;
        let keeps_order = self.model.service.queues[queue.kind().index()].strict
            && !limit.by.contains(&Dimension::Key)
            && waiter.place.queue.is_none_or(|own| own == queue);
        keeps_order.then_some(queue)
    }

    /// Whether a waiter has room at its counter, and no older one comes before it.
    pub(super) fn may_go(&self, waiter: &Waiter, at: Time) -> bool {
        let strict = self.strict_queue(waiter);
        let mut older = self.waiters.iter().take_while(|other| other.place.ticket < waiter.place.ticket);
        let is_behind = older.any(|other| {
            (other.reason == waiter.reason && other.on.same_counter(&waiter.on))
                || (strict.is_some() && self.strict_queue(other) == strict)
        });
        !is_behind && self.has_room(&waiter.on, at)
    }
}
