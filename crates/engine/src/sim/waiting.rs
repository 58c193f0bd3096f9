//! Waiting for room. A waiter stands in the line of the counter that holds it, first in, first out, and only the
//! head of a line has a wake-up in the calendar. A request also keeps a place in its caller's bounded queue.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::{Cell, End};
use super::event::{Event, Stage};
use super::owners::Caller;
use super::requests::{Details, Phase, RequestSlot};
use super::servers::ServerSlot;
use crate::limiter::{Claim, CounterSlot};
use crate::model::{Dimension, LimitId, QueueId, WhenFull};
use crate::observer::Verdict;
use crate::plan::Plan;
use crate::slab::{Slot, grown};
use crate::units::Time;

/// Each counter has a line for requests, and one for the guards of each reserve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    #[default]
    Request,
    Guard(u32),
}

impl Lane {
    fn all<'m>(plan: &'m Plan<'_>) -> impl Iterator<Item = Self> + use<'m> {
        [Self::Request].into_iter().chain(plan.reserves.iter().copied().map(Self::Guard))
    }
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
pub(super) struct Wait {
    holder: Holder,
    queue: Option<QueueId>,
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
    queues: Lists<(Caller, QueueId)>,
    /// Beside the requests, to keep those small.
    details: Vec<Details>,
    /// Waiters in all queues.
    pub(super) queued: u64,
}

impl Waiting {
    #[inline]
    pub(super) fn is_anyone(&self) -> bool {
        !self.lines.lists.is_empty()
    }

    /// Each queue that has waiters, and how many.
    pub(super) fn depths(&self) -> impl Iterator<Item = (QueueId, usize)> + '_ {
        self.queues.lists.iter().map(|(&(_, queue), waiters)| (queue, waiters.len()))
    }
}

impl Sim<'_> {
    pub(super) fn details(&mut self, slot: RequestSlot) -> &mut Details {
        let details = grown(&mut self.waiting.details, slot.index());
        if !std::mem::replace(&mut self.requests[slot].has_details, true) {
            *details = Details::default();
        }
        details
    }

    fn wait_of(&self, slot: RequestSlot) -> Option<&Wait> {
        self.requests[slot].is_in_line.then(|| &self.waiting.details[slot.index()].wait)
    }

    fn age(&self, slot: RequestSlot) -> u64 {
        self.wait_of(slot).map_or(u64::MAX, |wait| wait.age)
    }

    fn caller(&self, slot: RequestSlot) -> Caller {
        self.owners[self.requests[slot].owner].caller
    }

    pub(super) fn is_behind_in_line(&self, slot: RequestSlot, holder: Holder) -> bool {
        self.limiters[holder.limit.index()].has_waiters(holder.claim.counter)
            && self.waiting.lines.iter(holder.line()).next().is_some_and(|(age, _)| age < self.age(slot))
    }

    /// Whether an older waiter comes first at this limit. The service knows nothing of who waits for it.
    #[inline(never)]
    pub(super) fn must_let_others_go(&self, slot: RequestSlot, holder: Holder) -> bool {
        match self.limiters[holder.limit.index()].limit.when_full {
            WhenFull::Wait(_) | WhenFull::Pace => {
                self.is_behind_in_line(slot, holder) || self.is_behind_in_strict_queue(slot, holder.limit)
            }
            WhenFull::Refuse | WhenFull::SendBack => false,
        }
    }

    /// The strict queue in whose order a limit's waiters must go, if there is one.
    fn strict_queue(&self, limit: LimitId) -> Option<QueueId> {
        let limit = self.limiters[limit.index()].limit;
        let WhenFull::Wait(queue) = limit.when_full else { return None };
        (self.model.service.queues[queue.index()].strict && !limit.by.contains(&Dimension::Key)).then_some(queue)
    }

    /// The oldest waiter of a strict queue that is not passed over.
    fn strict_head(&self, caller: Caller, queue: QueueId) -> Option<(u64, RequestSlot)> {
        let keeps_order =
            |slot: RequestSlot| self.strict_queue(self.waiting.details[slot.index()].wait.holder.limit) == Some(queue);
        self.waiting.queues.iter((caller, queue)).find(|&(_, slot)| keeps_order(slot))
    }

    fn is_behind_in_strict_queue(&self, slot: RequestSlot, limit: LimitId) -> bool {
        // One whose place is in another queue would not be woken when this one moves.
        let is_its_own = |queue: &QueueId| self.wait_of(slot).is_none_or(|wait| wait.queue == Some(*queue));
        let strict = self.strict_queue(limit).filter(is_its_own);
        let head = strict.and_then(|queue| self.strict_head(self.caller(slot), queue));
        head.is_some_and(|(age, _)| age < self.age(slot))
    }

    /// Whether the request has a place in the caller's queues, or this one has one for it.
    pub(super) fn has_place(&self, slot: RequestSlot, queue: QueueId) -> bool {
        self.requests[slot].is_in_line
            || self.waiting.queues.len((self.caller(slot), queue))
                < self.model.service.queues[queue.index()].length as usize
    }

    /// Puts a request in its holder's line. One that is waiting already keeps its age and its place in the queue.
    pub(super) fn wait_in_line(&mut self, slot: RequestSlot, holder: Holder, queue: Option<QueueId>) {
        let before = self.wait_of(slot).copied();
        let wait = match before {
            Some(wait) => Wait { holder, wakes: None, ..wait },
            None => Wait { holder, queue, age: self.next_sequence(), wakes: None },
        };
        let details = self.details(slot);
        (details.wait, details.waited_for) = (wait, Some(holder.limit));
        self.requests[slot].is_in_line = true;
        if before.is_some_and(|before| before.holder.line() == holder.line()) {
            return self.plan_wake(slot);
        }
        self.limiters[holder.limit.index()].add_waiter(holder.claim.counter);
        let is_head = self.waiting.lines.insert(holder.line(), wait.age, slot) == 0;
        match before {
            Some(before) => self.step_out(slot, before),
            None => self.take_place(slot, wait),
        }
        if is_head {
            self.plan_wake(slot);
        }
    }

    fn take_place(&mut self, slot: RequestSlot, wait: Wait) {
        if self.requests[slot].cell != Cell::UNCOUNTED && wait.holder.lane == Lane::Request {
            self.recorder.outcome.limits[wait.holder.limit.index()].queued += 1;
        }
        if let Some(queue) = wait.queue {
            let depth = self.waiting.queues.insert((self.caller(slot), queue), wait.age, slot) + 1;
            self.waiting.queued += 1;
            self.recorder.note_queue(queue, depth, self.waiting.queued);
        }
    }

    /// Ends a request's waiting, if it was.
    #[inline(always)]
    pub(super) fn leave_line(&mut self, slot: RequestSlot) {
        if self.requests[slot].is_in_line {
            self.stop_waiting(slot);
        }
    }

    #[inline(never)]
    fn stop_waiting(&mut self, slot: RequestSlot) {
        let wait = self.waiting.details[slot.index()].wait;
        self.requests[slot].is_in_line = false;
        if let Some(queue) = wait.queue {
            self.waiting.queues.remove((self.caller(slot), queue), wait.age);
            self.waiting.queued -= 1;
        }
        self.step_out(slot, wait);
    }

    /// Takes a request out of the line it was in, and sees to those that it was holding up.
    fn step_out(&mut self, slot: RequestSlot, wait: Wait) {
        self.limiters[wait.holder.limit.index()].remove_waiter(wait.holder.claim.counter);
        if let Some(head) = self.waiting.lines.remove(wait.holder.line(), wait.age) {
            self.plan_wake(head);
        }
        let strict = self.strict_queue(wait.holder.limit).and(wait.queue);
        if let Some((_, head)) = strict.and_then(|queue| self.strict_head(self.caller(slot), queue)) {
            self.plan_wake(head);
        }
    }

    /// When a waiter's holder will have room for it; `None` while it is behind another.
    fn next_chance(&mut self, slot: RequestSlot, Wait { holder, queue, .. }: Wait) -> Option<Time> {
        if self.is_behind_in_line(slot, holder)
            || (queue.is_some() && self.is_behind_in_strict_queue(slot, holder.limit))
        {
            return None;
        }
        let limiter = &mut self.limiters[holder.limit.index()];
        let load = limiter.load(self.servers.loads[self.owners[self.requests[slot].owner].server.index()]);
        Some(limiter.forecast(Claim { load, ..holder.claim }, self.now))
    }

    fn plan_wake(&mut self, slot: RequestSlot) {
        let wait = self.waiting.details[slot.index()].wait;
        if let Some(at) = self.next_chance(slot, wait)
            && wait.wakes.is_none_or(|planned| at < planned)
        {
            self.waiting.details[slot.index()].wait.wakes = Some(at);
            let stage = if wait.queue.is_some() { Stage::Queued } else { Stage::Resumed };
            self.schedule_in_order(at, stage.order(wait.age), Event::Wake(slot, self.requests[slot].stamp));
        }
    }

    pub(super) fn wake(&mut self, slot: RequestSlot, stamp: u32) {
        if self.requests[slot].stamp != stamp || self.wait_of(slot).is_none_or(|wait| wait.wakes != Some(self.now)) {
            return;
        }
        let wait = &mut self.waiting.details[slot.index()].wait;
        wait.wakes = None;
        // The room may have gone since it was forecast, and then no other limit may judge the waiter yet.
        let wait = *wait;
        if self.next_chance(slot, wait) != Some(self.now) {
            return self.plan_wake(slot);
        }
        match self.requests[slot].phase {
            Phase::Made => self.advance(slot),
            Phase::Unmade | Phase::Guarded => self.resume_attempt(slot),
        }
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

    /// Gives up all that a server whose deadline has passed still has in its queues.
    pub(super) fn abandon_queued(&mut self, caller: Caller) {
        for queue in (0..self.model.service.queues.len()).map(QueueId::from_index) {
            let waiters: Vec<_> = self.waiting.queues.iter((caller, queue)).collect();
            for (_, slot) in waiters {
                self.leave_line(slot);
                self.abandon(slot);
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
        waiters.into_iter().for_each(|(_, slot)| self.resume_attempt(slot));
    }

    pub(super) fn abandon(&mut self, slot: RequestSlot) {
        self.give_back(slot);
        self.conclude(slot, Verdict::Abandoned, self.now);
        self.finish_request(slot, End::CutOff, self.now);
    }
}
