//! Waiting for room. A waiter stands in the line of the counter that blocks it, first in, first out, and only the head
//! of a line has a wake-up in the calendar. A request that has been made also keeps a place in a bounded queue.

use std::cell::Cell;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::queues::{QueueKey, QueueOwner, Queues};
use super::{Request, Service};
use crate::limiter::{Claim, CounterSlot};
use crate::model::{Dimension, LimitId, QueueId, WhenFull};
use crate::sim::clock::{Clock, Stage, TrafficEvent};
use crate::sim::ids::{ServerSlot, Ticket};
use crate::sim::population::{Caller, Owner};
use crate::slab::{Slot, grown};
use crate::units::Time;

/// The place in line of a request that is not waiting: behind all that are.
const NEWCOMER: u64 = u64::MAX;
/// Waiters between the prefetches of two links of a chain of records.
const WAITERS_APART: usize = 2;

/// Each counter has a line for requests, and one for the budget guards of each reserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    #[default]
    Request,
    Guard(u32),
}

/// The counter that a request is blocked on, and the queue in which it waits for that.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Blocker {
    pub(in crate::sim) limit: LimitId,
    pub(super) claim: Claim,
    pub(super) lane: Lane,
    pub(super) queue: Option<QueueKey>,
}

type Line = (LimitId, CounterSlot, Lane);

impl Blocker {
    pub(super) fn new(limit: LimitId, claim: Claim) -> Self {
        Self { limit, claim, lane: Lane::Request, queue: None }
    }

    pub(in crate::sim) fn is_guard(&self) -> bool {
        self.lane != Lane::Request
    }

    fn line(&self) -> Line {
        (self.limit, self.claim.counter, self.lane)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Wait {
    blocker: Blocker,
    caller: Caller,
    server: ServerSlot,
    /// When it began to wait, as a number in the run's sequence.
    place: u64,
    /// The earliest wake-up that it has in the calendar.
    wakes: Option<Time>,
}

/// The waiters of each line, by their place. A line exists only while it has waiters.
#[derive(Default)]
struct Lines {
    lists: FxHashMap<Line, VecDeque<(u64, Ticket)>>,
    spare: Vec<VecDeque<(u64, Ticket)>>,
    /// Some of the next waiters of a long line that has just moved, the nearest first.
    upcoming: Cell<Option<[Ticket; 4]>>,
}

impl Lines {
    fn iter(&self, key: Line) -> impl Iterator<Item = (u64, Ticket)> + '_ {
        self.lists.get(&key).into_iter().flatten().copied()
    }

    /// Returns the waiter's position.
    fn insert(&mut self, key: Line, place: u64, ticket: Ticket) -> usize {
        let list = self.lists.entry(key).or_insert_with(|| self.spare.pop().unwrap_or_default());
        let is_last = list.back().is_none_or(|last| last.0 < place);
        let position = if is_last { list.len() } else { list.partition_point(|waiter| waiter.0 < place) };
        list.insert(position, (place, ticket));
        position
    }

    /// Returns the new head, if the waiter was the head.
    fn remove(&mut self, key: Line, place: u64) -> Option<Ticket> {
        let list = self.lists.get_mut(&key)?;
        let position = if list[0].0 == place { 0 } else { list.partition_point(|waiter| waiter.0 < place) };
        list.remove(position);
        let head = list.front().map(|head| head.1);
        if list.len() > 4 * WAITERS_APART {
            self.upcoming.set(Some([1, 2, 3, 4].map(|link| list[link * WAITERS_APART].1)));
        }
        if head.is_none() {
            self.spare.extend(self.lists.remove(&key));
        }
        head.filter(|_| position == 0)
    }
}

#[derive(Default)]
pub(super) struct Waiting {
    lines: Lines,
    queues: Queues,
    /// For each ticket whose request is in a line.
    waits: Vec<Wait>,

    /// Waiters looked at in walks over many.
    pub(super) walked: Cell<u64>,
}

impl<'m> Service<'m> {
    #[inline]
    pub(in crate::sim) fn prefetch_wait(&self, ticket: Ticket) {
        // A record lies on two cache lines, the second of which it shares with the next.
        prefetch_index::prefetch_index(&self.waiting.waits, ticket.index());
        prefetch_index::prefetch_index(&self.waiting.waits, ticket.index() + 1);
    }

    #[inline]
    pub(in crate::sim) fn take_upcoming_waiters(&self) -> Option<[Ticket; 4]> {
        self.waiting.lines.upcoming.take()
    }

    /// The kind and the depth of each queue that has waiters.
    pub(in crate::sim) fn queue_depths(&self) -> impl Iterator<Item = (QueueId, usize)> + '_ {
        self.waiting.queues.depths().map(|(queue, depth)| (queue.kind, depth))
    }

    pub(in crate::sim) fn queued(&self) -> u64 {
        self.waiting.queues.in_all()
    }

    pub(in crate::sim) fn has_waiters(&self, blocker: Blocker) -> bool {
        self.limiters[blocker.limit.index()].has_waiters(blocker.claim.counter)
    }

    fn wait_of(&self, request: &Request<'m>) -> Option<Wait> {
        request.is_in_line().then(|| self.waiting.waits[request.progress.ticket.index()])
    }

    pub(super) fn place_in_line(&self, request: &Request<'m>) -> u64 {
        self.wait_of(request).map_or(NEWCOMER, |wait| wait.place)
    }

    fn lanes(&self) -> impl Iterator<Item = Lane> + use<'m> {
        [Lane::Request].into_iter().chain(self.compiled.reserves.iter().copied().map(Lane::Guard))
    }

    pub(super) fn is_behind_in_line(&self, place: u64, blocker: Blocker) -> bool {
        // Without guards a counter has one line, and a newcomer need not look at it.
        let is_surely_last = place == NEWCOMER && self.compiled.reserves.is_empty();
        self.has_waiters(blocker)
            && (is_surely_last || self.waiting.lines.iter(blocker.line()).next().is_some_and(|head| head.0 < place))
    }

    /// Whether an earlier waiter comes first at this limit.
    #[inline(never)]
    pub(super) fn is_behind(&self, request: &Request<'m>, caller: Caller, blocker: Blocker) -> bool {
        self.is_behind_in_line(self.place_in_line(request), blocker)
            || self.is_behind_in_strict_queue(self.wait_of(request), caller, blocker)
    }

    pub(super) fn queue_key(&self, caller: Caller, at: Blocker, kind: QueueId) -> QueueKey {
        let is_by_caller = self.limiters[at.limit.index()].limit.by.contains(&caller.dimension());
        let owner =
            if is_by_caller { QueueOwner::Caller(caller) } else { QueueOwner::Counter(at.limit, at.claim.counter) };
        QueueKey { kind, owner }
    }

    /// The strict queue in whose order a counter's waiters must go, if there is one.
    fn strict_queue(&self, caller: Caller, blocker: Blocker) -> Option<QueueKey> {
        let limit = self.limiters[blocker.limit.index()].limit;
        let WhenFull::Wait(kind) = limit.when_full else { return None };
        let is_strict = self.model.service.queues[kind.index()].strict && !limit.by.contains(&Dimension::Key);
        is_strict.then(|| self.queue_key(caller, blocker, kind))
    }

    /// The first waiter of a strict queue that is not passed over.
    fn strict_head(&self, queue: QueueKey) -> Option<(u64, Ticket)> {
        let keeps_order = |wait: &Wait| self.strict_queue(wait.caller, wait.blocker) == Some(queue);
        let mut waiters =
            self.waiting.queues.waiters(queue).map(|ticket| (&self.waiting.waits[ticket.index()], ticket));
        let head = waiters.find(|(wait, _)| {
            self.waiting.walked.update(|walked| walked + 1);
            keeps_order(wait)
        });
        head.map(|(wait, ticket)| (wait.place, ticket))
    }

    fn is_behind_in_strict_queue(&self, wait: Option<Wait>, caller: Caller, blocker: Blocker) -> bool {
        // A waiter whose place is in another queue would not be woken when this queue moves.
        let strict = self
            .strict_queue(caller, blocker)
            .filter(|&queue| wait.is_none_or(|wait| wait.blocker.queue == Some(queue)));
        let head = strict.and_then(|queue| self.strict_head(queue));
        head.is_some_and(|(place, _)| wait.is_none_or(|wait| place < wait.place))
    }

    /// Whether the request has a place in a queue already, or this queue has one for it.
    pub(super) fn has_place(&self, request: &Request<'m>, queue: QueueKey) -> bool {
        request.is_in_line()
            || self.waiting.queues.depth(queue) < self.model.service.queues[queue.kind.index()].length as usize
    }

    /// Puts a request in its blocker's line. A request that is waiting already keeps its place there and in its queue.
    /// Returns the kind and the new depth of the queue that it has joined, if it has joined one.
    pub(in crate::sim) fn wait(
        &mut self,
        clock: &mut Clock,
        owner: &Owner,
        request: &mut Request<'m>,
        ticket: Ticket,
        blocker: Blocker,
        kept_place: Option<u64>,
    ) -> Option<(QueueId, usize)> {
        let before = self.wait_of(request);
        let wait = match before {
            Some(wait) => Wait { blocker: Blocker { queue: wait.blocker.queue, ..blocker }, wakes: None, ..wait },
            None => {
                let place = kept_place.unwrap_or_else(|| clock.next_sequence());
                Wait { blocker, caller: owner.caller, server: owner.server, place, wakes: None }
            }
        };
        *grown(&mut self.waiting.waits, ticket.index()) = wait;
        (request.progress.ticket, request.progress.is_in_line) = (ticket, true);
        let mut may_be_head = true;
        if before.is_none_or(|before| before.blocker.line() != blocker.line()) {
            self.limiters[blocker.limit.index()].add_waiter(blocker.claim.counter, clock.now());
            may_be_head = self.waiting.lines.insert(blocker.line(), wait.place, ticket) == 0;
            before.into_iter().for_each(|before| self.step_out(clock, before));
        }
        let joined = blocker
            .queue
            .filter(|_| before.is_none())
            .map(|queue| (queue.kind, self.waiting.queues.join(queue, ticket)));
        if may_be_head {
            self.schedule_wake(clock, ticket);
        }
        joined
    }

    /// Ends a request's wait, if it has one.
    #[inline(always)]
    pub(in crate::sim) fn leave_line(&mut self, clock: &mut Clock, request: &mut Request<'m>) {
        if request.progress.is_in_line {
            request.progress.is_in_line = false;
            self.stop_waiting(clock, request.progress.ticket);
        }
    }

    #[inline(never)]
    fn stop_waiting(&mut self, clock: &mut Clock, ticket: Ticket) {
        let wait = std::mem::take(&mut self.waiting.waits[ticket.index()]);
        if let Some(queue) = wait.blocker.queue {
            self.waiting.queues.leave(queue, ticket);
        }
        self.step_out(clock, wait);
    }

    /// Takes a request out of the line that it was in, and wakes the waiters that it was holding up.
    fn step_out(&mut self, clock: &mut Clock, Wait { blocker, caller, place, .. }: Wait) {
        self.limiters[blocker.limit.index()].remove_waiter(blocker.claim.counter, clock.now());
        if let Some(head) = self.waiting.lines.remove(blocker.line(), place) {
            self.schedule_wake(clock, head);
        }
        let strict = self.strict_queue(caller, blocker).and(blocker.queue);
        if let Some((_, head)) = strict.and_then(|queue| self.strict_head(queue)) {
            self.schedule_wake(clock, head);
        }
    }

    /// When a waiter's counter will have room for it; `None` while it is behind another, whose leaving will wake it.
    fn next_chance(&mut self, now: Time, wait: Wait) -> Option<Time> {
        let blocker = wait.blocker;
        if self.is_behind_in_line(wait.place, blocker)
            || self.is_behind_in_strict_queue(Some(wait), wait.caller, blocker)
        {
            return None;
        }
        let claim = Claim { server: self.loads[wait.server.index()], ..blocker.claim };
        Some(self.limiters[blocker.limit.index()].forecast(claim, now))
    }

    fn schedule_wake(&mut self, clock: &mut Clock, ticket: Ticket) {
        let wait = self.waiting.waits[ticket.index()];
        if let Some(at) = self.next_chance(clock.now(), wait)
            && wait.wakes.is_none_or(|planned| at < planned)
        {
            self.waiting.waits[ticket.index()].wakes = Some(at);
            let stage = if wait.blocker.queue.is_some() { Stage::Queued } else { Stage::Resumed };
            clock.schedule_in_order(at, stage.order(wait.place), TrafficEvent::Wake(ticket, wait.place as u32));
        }
    }

    /// Whether a wake-up is still meant for its ticket, and its request may now try again.
    pub(in crate::sim) fn wakes(&mut self, clock: &mut Clock, ticket: Ticket, place: u32) -> bool {
        let (now, wait) = (clock.now(), &mut self.waiting.waits[ticket.index()]);
        if wait.place as u32 != place || wait.wakes.take_if(|at| *at == now).is_none() {
            return false;
        }
        // The room may have gone since it was forecast, and then no other limit may judge the waiter yet.
        let has_room = self.next_chance(now, self.waiting.waits[ticket.index()]) == Some(now);
        if !has_room {
            self.schedule_wake(clock, ticket);
        }
        has_room
    }

    /// Schedules new wake-ups at a limit whose allowance has grown: on one server, if the limit is by server.
    #[inline]
    pub(super) fn review_lines(&mut self, clock: &mut Clock, limit: LimitId, server: ServerSlot) {
        if self.limiters[limit.index()].is_awaited() {
            for counter in self.limiters[limit.index()].awaited(server.0) {
                self.review_counter(clock, limit, counter);
            }
        }
    }

    pub(super) fn review_counter(&mut self, clock: &mut Clock, limit: LimitId, counter: CounterSlot) {
        let has_waiters = self.limiters[limit.index()].has_waiters(counter);
        for lane in self.lanes().take_while(|_| has_waiters) {
            let head = self.waiting.lines.iter((limit, counter, lane)).next();
            head.into_iter().for_each(|(_, head)| self.schedule_wake(clock, head));
        }
    }

    /// A caller's requests in the queues of one kind, the first in line first.
    pub(in crate::sim) fn queued_by(&self, caller: Caller, kind: QueueId) -> Vec<Ticket> {
        let waiting = &self.waiting;
        let mut waiters: Vec<_> =
            waiting.queues.waiters(QueueKey { kind, owner: QueueOwner::Caller(caller) }).collect();
        if waiting.queues.has_shared() {
            let is_shared = |queue: &QueueKey| queue.kind == kind && matches!(queue.owner, QueueOwner::Counter(..));
            let shared = waiting
                .queues
                .depths()
                .map(|(queue, _)| queue)
                .filter(is_shared)
                .flat_map(|queue| waiting.queues.waiters(queue));
            waiters.extend(shared.filter(|ticket| waiting.waits[ticket.index()].caller == caller));
            waiters.sort_unstable_by_key(|ticket| waiting.waits[ticket.index()].place);
        }
        waiters
    }

    /// The requests that are blocked on a server's own counters.
    pub(in crate::sim) fn blocked_at(&self, server: ServerSlot) -> Vec<Ticket> {
        let limits = self.compiled.limits_in_use.iter().filter(|limit| self.limiters[limit.index()].by_server);
        let counters = limits
            .flat_map(|&limit| self.limiters[limit.index()].awaited(server.0).into_iter().map(move |c| (limit, c)));
        let lines = counters.flat_map(|(limit, counter)| self.lanes().map(move |lane| (limit, counter, lane)));
        lines.flat_map(|line| self.waiting.lines.iter(line)).map(|(_, ticket)| ticket).collect()
    }
}
