//! The bounded queues, as linked lists: a request joins at the back, and may leave from anywhere.

use std::iter::successors;

use rustc_hash::FxHashMap;

use crate::limiter::CounterSlot;
use crate::model::{LimitId, QueueId};
use crate::sim::ids::Ticket;
use crate::sim::population::Caller;
use crate::slab::{Slot, grown};

/// One queue of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct QueueKey {
    pub(super) kind: QueueId,
    pub(super) owner: QueueOwner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum QueueOwner {
    Caller(Caller),
    /// All callers share the queue of a limit that does not count by caller.
    Counter(LimitId, CounterSlot),
}

/// A ring, so that the last waiter is the one before the first.
struct Queue {
    first: Ticket,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Link {
    before: Ticket,
    after: Ticket,
}

/// A queue exists only while it has waiters.
#[derive(Default)]
pub(super) struct Queues {
    queues: FxHashMap<QueueKey, Queue>,
    /// For each ticket whose request is in a queue.
    links: Vec<Link>,
    in_all: u64,
    in_shared: u64,
}

impl Queues {
    pub(super) fn depth(&self, key: QueueKey) -> usize {
        self.queues.get(&key).map_or(0, |queue| queue.depth)
    }

    pub(super) fn depths(&self) -> impl Iterator<Item = (QueueKey, usize)> + '_ {
        self.queues.iter().map(|(key, queue)| (*key, queue.depth))
    }

    pub(super) fn in_all(&self) -> u64 {
        self.in_all
    }

    pub(super) fn has_shared(&self) -> bool {
        self.in_shared > 0
    }

    /// In order of arrival.
    pub(super) fn waiters(&self, key: QueueKey) -> impl Iterator<Item = Ticket> + '_ {
        let (first, depth) = self.queues.get(&key).map_or((None, 0), |queue| (Some(queue.first), queue.depth));
        successors(first, |ticket| Some(self.links[ticket.index()].after)).take(depth)
    }

    /// Returns the new depth.
    pub(super) fn join(&mut self, key: QueueKey, ticket: Ticket) -> usize {
        *grown(&mut self.links, ticket.index()) = Link { before: ticket, after: ticket };
        let queue = self.queues.entry(key).or_insert(Queue { first: ticket, depth: 0 });
        let last = std::mem::replace(&mut self.links[queue.first.index()].before, ticket);
        self.links[last.index()].after = ticket;
        self.links[ticket.index()] = Link { before: last, after: queue.first };
        self.in_all += 1;
        self.in_shared += u64::from(matches!(key.owner, QueueOwner::Counter(..)));
        queue.depth += 1;
        queue.depth
    }

    pub(super) fn leave(&mut self, key: QueueKey, ticket: Ticket) {
        let Some(queue) = self.queues.get_mut(&key) else { return };
        let Link { before, after } = self.links[ticket.index()];
        (self.links[before.index()].after, self.links[after.index()].before) = (after, before);
        if queue.first == ticket {
            queue.first = after;
        }
        queue.depth -= 1;
        if queue.depth == 0 {
            self.queues.remove(&key);
        }
        self.in_all -= 1;
        self.in_shared -= u64::from(matches!(key.owner, QueueOwner::Counter(..)));
    }
}
