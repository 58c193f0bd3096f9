//! Everybody who waits, in one list, oldest first.

use quotasim_engine::Time;
use quotasim_engine::model::{Dimension, QueueId, WhenFull};

use super::limits::Bill;
use super::{Caller, World};

#[derive(Clone, Debug)]
pub(super) struct Waiter {
    pub(super) request: usize,
    pub(super) reason: Reason,
    /// The counter that it waits for.
    pub(super) on: Bill,
    pub(super) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    Pacer,
    Guard {
        reserve: u32,
    },
    /// At a limit in the caller.
    Queued,
    /// By the service.
    SentBack,
}

/// What a waiter keeps when another limit comes to hold it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// From the same count that orders the agenda.
    pub(super) ticket: u64,
    pub(super) queue: Option<QueueId>,
}

impl Place {
    /// That of a request which is not waiting, behind all who are.
    pub(super) const NONE: Self = Self { ticket: u64::MAX, queue: None };
}

impl World<'_> {
    /// Puts a waiter in the list. A newcomer must find a place in `queue`, if it has one; false if that is full.
    pub(super) fn wait(&mut self, mut waiter: Waiter, queue: Option<QueueId>) -> bool {
        if waiter.place.ticket == Place::NONE.ticket {
            if queue.is_some_and(|queue| self.is_full(queue, waiter.request)) {
                return false;
            }
            waiter.place = Place { ticket: self.next_ticket(), queue };
            if !matches!(waiter.reason, Reason::Guard { .. }) {
                self.requests[waiter.request].queued_by.push(waiter.on.limit);
            }
        }
        self.requests[waiter.request].waited_for = Some(waiter.on.limit);
        self.waiters.push(waiter);
        self.waiters.sort_by_key(|waiter| waiter.place.ticket);
        true
    }

    fn is_full(&self, queue: QueueId, request: usize) -> bool {
        let caller = self.caller_of(request);
        let is_in_it = |other: &&Waiter| other.place.queue == Some(queue) && self.caller_of(other.request) == caller;
        self.waiters.iter().filter(is_in_it).count() >= self.model.service.queues[queue.index()].length as usize
    }

    /// The strict queue in whose order a waiter must go.
    fn strict_queue(&self, waiter: &Waiter) -> Option<(QueueId, Caller)> {
        let limit = &self.model.service.limits[waiter.on.limit.index()];
        let (Reason::Queued, WhenFull::Wait(queue)) = (waiter.reason, limit.when_full) else { return None };
        let keeps_order = self.model.service.queues[queue.index()].strict
            && !limit.by.contains(&Dimension::Key)
            && waiter.place.queue.is_none_or(|own| own == queue);
        keeps_order.then(|| (queue, self.caller_of(waiter.request)))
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
