//! Waiting for room. A waiter stands in the line of the counter that holds it, first in, first out, and only the
//! head of a line has a wake-up in the calendar. A request also keeps a place in a bounded queue.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::Action;
use super::event::{Event, Stage};
use super::owners::Caller;
use super::requests::{Phase, Request, RequestSlot};
use super::servers::ServerSlot;
use crate::cause::Cause;
use crate::limiter::{Claim, CounterSlot};
use crate::model::{Dimension, LimitId, QueueId, WhenFull};

use crate::compiled::{Compiled, CompiledCharge};
use crate::slab::{Slot, grown};
use crate::units::Time;

/// The age of one that is not waiting: younger than all who are.
const NEWCOMER: u64 = u64::MAX;

/// Each counter has a line for requests, and one for the guards of each reserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    #[default]
    Request,
    Guard(u32),
}

impl Lane {
    fn all<'m>(plan: &'m Compiled<'_>) -> impl Iterator<Item = Self> + use<'m> {
        [Self::Request].into_iter().chain(plan.reserves.iter().copied().map(Self::Guard))
    }
}

/// One queue of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct QueueKey {
    kind: QueueId,
    owner: QueueOwner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum QueueOwner {
    Caller(Caller),
    /// All callers share the queue of a limit that does not count by caller.
    Counter(LimitId, CounterSlot),
}

/// What holds a request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holder {
    pub(super) limit: LimitId,
    pub(super) claim: Claim,
    pub(super) lane: Lane,
}

type Line = (LimitId, CounterSlot, Lane);

impl Holder {
    fn line(&self) -> Line {
        (self.limit, self.claim.counter, self.lane)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Wait {
    holder: Holder,
    caller: Caller,
    server: ServerSlot,
    queue: Option<QueueKey>,
    /// When it began to wait, as a number in the run's sequence.
    age: u64,
    /// The earliest wake-up that it has in the calendar.
    wakes: Option<Time>,
}

/// Lists of waiters, oldest first, that exist only while they have any.
struct Lists<K> {
    lists: FxHashMap<K, VecDeque<(u64, RequestSlot)>>,
    spare: Vec<VecDeque<(u64, RequestSlot)>>,
}

impl<K> Default for Lists<K> {
    fn default() -> Self {
        Self { lists: FxHashMap::default(), spare: Vec::new() }
    }
}

impl<K: Hash + Eq> Lists<K> {
    fn iter(&self, key: K) -> impl Iterator<Item = (u64, RequestSlot)> + '_ {
        self.lists.get(&key).into_iter().flatten().copied()
    }

    fn len(&self, key: K) -> usize {
        self.lists.get(&key).map_or(0, VecDeque::len)
    }

    /// Gives the waiter's position.
    fn insert(&mut self, key: K, age: u64, slot: RequestSlot) -> usize {
        let list = self.lists.entry(key).or_insert_with(|| self.spare.pop().unwrap_or_default());
        let is_youngest = list.back().is_none_or(|last| last.0 < age);
        let position = if is_youngest { list.len() } else { list.partition_point(|waiter| waiter.0 < age) };
        list.insert(position, (age, slot));
        position
    }

    /// Gives the new head, if the waiter was the head.
    fn remove(&mut self, key: K, age: u64) -> Option<RequestSlot> {
        let list = self.lists.get_mut(&key)?;
        let position = if list[0].0 == age { 0 } else { list.partition_point(|waiter| waiter.0 < age) };
        list.remove(position);
        let head = list.front().map(|head| head.1);
        if head.is_none() {
            self.spare.extend(self.lists.remove(&key));
        }
        head.filter(|_| position == 0)
    }
}

#[derive(Default)]
pub(super) struct Waiting {
    lines: Lists<Line>,
    queues: Lists<QueueKey>,
    /// For the slot of each request that is in a line.
    waits: Vec<Wait>,
    /// Waiters in all queues.
    pub(super) queued: u64,
    in_shared_queues: u64,
}

impl Waiting {
    #[inline]
    pub(super) fn is_anyone(&self) -> bool {
        !self.lines.lists.is_empty()
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: RequestSlot) {
        prefetch_index::prefetch_index(&self.waits, slot.index());
    }

    /// Each queue that has waiters, and how many.
    pub(super) fn depths(&self) -> impl Iterator<Item = (QueueId, usize)> + '_ {
        self.queues.lists.iter().map(|(queue, waiters)| (queue.kind, waiters.len()))
    }
}

impl<'m> Sim<'m> {
    fn wait_of(&self, request: &Request<'m>) -> Option<Wait> {
        request.parked.filter(|_| request.is_in_line).map(|(slot, _)| self.waiting.waits[slot.index()])
    }

    pub(super) fn age(&self, request: &Request<'m>) -> u64 {
        self.wait_of(request).map_or(NEWCOMER, |wait| wait.age)
    }

    pub(super) fn is_behind_in_line(&self, age: u64, holder: Holder) -> bool {
        // Without guards a counter has one line, and a newcomer need not look at it.
        let is_surely_last = age == NEWCOMER && self.plan.reserves.is_empty();
        self.limiters[holder.limit.index()].has_waiters(holder.claim.counter)
            && (is_surely_last || self.waiting.lines.iter(holder.line()).next().is_some_and(|head| head.0 < age))
    }

    /// Whether an older waiter comes first at this limit.
    #[inline(never)]
    pub(super) fn must_let_others_go(
        &self,
        action: &Action<'m>,
        request: &Request<'m>,
        toll: &CompiledCharge,
        claim: Claim,
    ) -> bool {
        let age = self.age(request);
        let holder = Holder { limit: toll.limit, claim, lane: Lane::Request };
        self.is_behind_in_line(age, holder)
            || self.is_behind_in_strict_queue(self.wait_of(request), self.owners[action.owner].caller, holder)
    }

    pub(super) fn queue_key(&self, caller: Caller, limit: LimitId, counter: CounterSlot, kind: QueueId) -> QueueKey {
        let is_by_caller = self.limiters[limit.index()].limit.by.contains(&caller.dimension());
        QueueKey {
            kind,
            owner: if is_by_caller { QueueOwner::Caller(caller) } else { QueueOwner::Counter(limit, counter) },
        }
    }

    /// The strict queue in whose order a limit's waiters must go, if there is one.
    fn strict_queue(&self, limit: LimitId) -> Option<QueueId> {
        let limit = self.limiters[limit.index()].limit;
        let WhenFull::Wait(queue) = limit.when_full else { return None };
        (self.model.service.queues[queue.index()].strict && !limit.by.contains(&Dimension::Key)).then_some(queue)
    }

    /// The oldest waiter of a strict queue that is not passed over.
    fn strict_head(&self, queue: QueueKey) -> Option<(u64, RequestSlot)> {
        let keeps_order = |slot: RequestSlot| {
            let Wait { caller, holder, .. } = self.waiting.waits[slot.index()];
            let key = |kind| self.queue_key(caller, holder.limit, holder.claim.counter, kind);
            self.strict_queue(holder.limit).map(key) == Some(queue)
        };
        self.waiting.queues.iter(queue).find(|&(_, slot)| keeps_order(slot))
    }

    fn is_behind_in_strict_queue(&self, wait: Option<Wait>, caller: Caller, holder: Holder) -> bool {
        let strict = self
            .strict_queue(holder.limit)
            .map(|kind| self.queue_key(caller, holder.limit, holder.claim.counter, kind));
        // One whose place is in another queue would not be woken when this one moves.
        let strict = strict.filter(|&queue| wait.is_none_or(|wait| wait.queue == Some(queue)));
        let head = strict.and_then(|queue| self.strict_head(queue));
        head.is_some_and(|(age, _)| wait.is_none_or(|wait| age < wait.age))
    }

    /// Whether the request has a place in a queue already, or this queue has one for it.
    pub(super) fn has_place(&self, request: &Request<'m>, queue: QueueKey) -> bool {
        let places = self.model.service.queues[queue.kind.index()].length as usize;
        request.is_in_line || self.waiting.queues.len(queue) < places
    }

    /// Puts a request in its holder's line. One that is waiting already keeps its age and its place in the queue.
    pub(super) fn wait_in_line(
        &mut self,
        action: &mut Action<'m>,
        request: &mut Request<'m>,
        holder: Holder,
        queue: Option<QueueKey>,
    ) {
        let before = self.wait_of(request);
        let (slot, owner) = (self.park(action, request), self.owners[action.owner]);
        let wait = match before {
            Some(wait) => Wait { holder, wakes: None, ..wait },
            None => Wait {
                holder,
                caller: owner.caller,
                server: owner.server,
                queue,
                age: self.next_sequence(),
                wakes: None,
            },
        };
        *grown(&mut self.waiting.waits, slot.index()) = wait;
        (request.is_in_line, request.waited_for) = (true, Some(holder.limit));
        // A pacer that holds a retry with nobody ahead of it only lengthens the wait after the failure.
        let is_backing_off = request.phase == Phase::Unmade
            && matches!(holder.lane, Lane::Request)
            && !matches!(request.failure, Cause::Latency | Cause::RandomFailures)
            && !self.limiters[holder.limit.index()].has_waiters(holder.claim.counter);
        self.begin_wait(action, if is_backing_off { request.failure } else { Cause::Limit(holder.limit) }, self.now);
        if before.is_some_and(|before| before.holder.line() == holder.line()) {
            return self.plan_wake(slot);
        }
        self.limiters[holder.limit.index()].add_waiter(holder.claim.counter);
        let is_head = self.waiting.lines.insert(holder.line(), wait.age, slot) == 0;
        match before {
            Some(before) => self.step_out(before),
            None => self.take_place(action, request, slot, wait),
        }
        if is_head {
            self.plan_wake(slot);
        }
    }

    fn take_place(&mut self, action: &Action<'m>, request: &Request<'m>, slot: RequestSlot, wait: Wait) {
        let cell = if request.phase == Phase::Made { self.recorder.cell_of(action, request) } else { action.cell };
        let is_on_new_server = self.is_on_new_server(action);
        if let (Some(outcome), Lane::Request) = (self.recorder.outcome_of(cell), wait.holder.lane) {
            let seen = &mut outcome.limits[wait.holder.limit.index()];
            seen.queued += 1;
            seen.queued_on_new_servers += u64::from(is_on_new_server);
        }
        if wait.queue.is_some() {
            self.note_hot_spot(action, request, wait.holder.limit);
        }
        if let Some(queue) = wait.queue {
            let depth = self.waiting.queues.insert(queue, wait.age, slot) + 1;
            self.waiting.queued += 1;
            self.waiting.in_shared_queues += u64::from(matches!(queue.owner, QueueOwner::Counter(..)));
            self.recorder.note_queue(queue.kind, depth, self.waiting.queued);
        }
    }

    /// Ends a request's waiting, if it was.
    #[inline(always)]
    pub(super) fn leave_line(&mut self, request: &mut Request<'m>) {
        if let (true, Some((slot, _))) = (request.is_in_line, request.parked) {
            request.is_in_line = false;
            self.stop_waiting(slot);
        }
    }

    #[inline(never)]
    fn stop_waiting(&mut self, slot: RequestSlot) {
        let wait = std::mem::take(&mut self.waiting.waits[slot.index()]);
        if let Some(queue) = wait.queue {
            self.waiting.queues.remove(queue, wait.age);
            self.waiting.queued -= 1;
            self.waiting.in_shared_queues -= u64::from(matches!(queue.owner, QueueOwner::Counter(..)));
        }
        self.step_out(wait);
    }

    /// Takes a request out of the line it was in, and sees to those that it was holding up.
    fn step_out(&mut self, wait: Wait) {
        self.limiters[wait.holder.limit.index()].remove_waiter(wait.holder.claim.counter);
        if let Some(head) = self.waiting.lines.remove(wait.holder.line(), wait.age) {
            self.plan_wake(head);
        }
        let strict = self.strict_queue(wait.holder.limit).and(wait.queue);
        if let Some((_, head)) = strict.and_then(|queue| self.strict_head(queue)) {
            self.plan_wake(head);
        }
    }

    /// When a waiter's holder will have room for it; `None` while it is behind another, whose leaving will wake it.
    fn next_chance(&mut self, wait: Wait) -> Option<Time> {
        let holder = wait.holder;
        if self.is_behind_in_line(wait.age, holder) || self.is_behind_in_strict_queue(Some(wait), wait.caller, holder) {
            return None;
        }
        let claim = Claim { server: self.servers.loads[wait.server.index()], ..holder.claim };
        Some(self.limiters[holder.limit.index()].forecast(claim, self.now))
    }

    fn plan_wake(&mut self, slot: RequestSlot) {
        let wait = self.waiting.waits[slot.index()];
        if let Some(at) = self.next_chance(wait)
            && wait.wakes.is_none_or(|planned| at < planned)
        {
            self.waiting.waits[slot.index()].wakes = Some(at);
            let stage = if wait.queue.is_some() { Stage::Queued } else { Stage::Resumed };
            self.schedule_in_order(at, stage.order(wait.age), Event::Wake(slot, wait.age as u32));
        }
    }

    pub(super) fn wake(&mut self, slot: RequestSlot, age: u32) {
        let wait = &mut self.waiting.waits[slot.index()];
        if wait.age as u32 != age || wait.wakes.take_if(|at| *at == self.now).is_none() {
            return;
        }
        // The room may have gone since it was forecast, and then no other limit may judge the waiter yet.
        if self.next_chance(self.waiting.waits[slot.index()]) != Some(self.now) {
            return self.plan_wake(slot);
        }
        self.with_request(slot, |sim, action, request| match request.phase {
            Phase::Made => {
                sim.end_request_wait(action);
                sim.advance(action, request);
            }
            _ => sim.resume_attempt(action, request),
        });
    }

    /// Plans anew for the waiters of a limit whose allowance has grown: on one server, if it is by server.
    #[inline]
    pub(super) fn review_lines(&mut self, limit: LimitId, server: ServerSlot) {
        for counter in self.limiters[limit.index()].awaited(server.0) {
            self.review_counter(limit, counter);
        }
    }

    pub(super) fn review_counter(&mut self, limit: LimitId, counter: CounterSlot) {
        if !self.limiters[limit.index()].has_waiters(counter) {
            return;
        }
        for lane in Lane::all(self.plan) {
            let head = self.waiting.lines.iter((limit, counter, lane)).next();
            if let Some((_, head)) = head {
                self.plan_wake(head);
            }
        }
    }

    /// Gives up all that a server whose deadline has passed still has in queues.
    pub(super) fn abandon_queued(&mut self, caller: Caller) {
        for kind in (0..self.model.service.queues.len()).map(QueueId::from_index) {
            let waiting = &self.waiting;
            let mut waiters: Vec<_> =
                waiting.queues.iter(QueueKey { kind, owner: QueueOwner::Caller(caller) }).collect();
            if waiting.in_shared_queues > 0 {
                let is_shared = |queue: &QueueKey| queue.kind == kind && matches!(queue.owner, QueueOwner::Counter(..));
                let shared = waiting.queues.lists.iter().filter(|(queue, _)| is_shared(queue)).flat_map(|(_, all)| all);
                waiters.extend(shared.filter(|(_, slot)| waiting.waits[slot.index()].caller == caller));
                waiters.sort_unstable();
            }
            for (_, slot) in waiters {
                self.with_request(slot, Self::abandon);
            }
        }
    }

    /// Ends the waits at a gone server's own pacers and guards, which may never have room again.
    pub(super) fn abandon_unmade(&mut self, server: ServerSlot) {
        let mut waiters = Vec::new();
        for &limit in self.plan.limits_in_use.iter().filter(|limit| self.limiters[limit.index()].by_server) {
            for counter in self.limiters[limit.index()].awaited(server.0) {
                waiters.extend(Lane::all(self.plan).flat_map(|lane| self.waiting.lines.iter((limit, counter, lane))));
            }
        }
        waiters.into_iter().for_each(|(_, slot)| self.with_request(slot, Self::resume_attempt));
    }
}
