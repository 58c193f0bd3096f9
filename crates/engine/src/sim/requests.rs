//! A step's request through its attempts: the pacer, the budget guard, and the waits between them.

use super::Sim;
use super::actions::{ActionSlot, Cell, End, Progress};
use super::answers::Answer;
use super::event::{Event, Stage};
use super::keys::KeySlot;
use super::owners::OwnerSlot;
use super::servers::Life;
use super::waiting::Wait;
use crate::backoff::Tries;
use crate::model::{Charge, Effect, LimitId, Otherwise, ProjectId, Retry, StoreId, WhenFull};
use crate::observer::Verdict;
use crate::plan::StepPlan;
use crate::slab::slots;
use crate::units::{Bytes, Span, Time};

slots! {
    /// A [`Request`].
    RequestSlot;
}

/// Where a request is in its current attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Not made yet: waiting to retry, or at the pacer.
    Unmade,
    /// Not made yet: at the budget guard.
    Guarded,
    /// Made, and not answered.
    Made,
}

/// One request of a step, through all its attempts. It pins its key.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request<'m> {
    pub(super) step: &'m StepPlan<'m>,
    pub(super) size: Bytes,
    pub(super) made: Time,
    /// When its latest leg reached the service; `NEVER` if none has.
    pub(super) sent: Time,
    pub(super) tries: Tries,
    pub(super) stamp: u32,
    pub(super) action: ActionSlot,
    pub(super) owner: OwnerSlot,
    pub(super) cell: Cell,
    pub(super) key: KeySlot,
    pub(super) part: u32,
    /// The key's version that its read leg saw.
    pub(super) version_read: u32,
    pub(super) project: ProjectId,
    pub(super) store: StoreId,
    pub(super) answer: Answer,
    pub(super) phase: Phase,
    pub(super) leg: u8,
    /// The leg's levels that are paid.
    pub(super) paid: u8,
    /// The leg's levels that have measured its demand.
    pub(super) measured: u8,
    /// Whether its read leg found the key's lock held by another caller.
    pub(super) is_locked_out: bool,
    /// Whether an earlier attempt's write may have been applied.
    pub(super) may_have_applied: bool,
    /// Whether its entry among the waiters' details is its own.
    pub(super) has_details: bool,
    /// Whether it is in a line now.
    pub(super) is_in_line: bool,
}

/// What only a request that has had to wait needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Details {
    pub(super) wait: Wait,
    pub(super) waited_for: Option<LimitId>,
    /// Its tries at a held lock, and when the first was made.
    pub(super) lock_tries: Tries,
    pub(super) locked_since: Option<Time>,
    /// When the limit that refused it will have room.
    pub(super) room_at: Time,
}

impl<'m> Sim<'m> {
    #[inline(always)]
    pub(super) fn begin_request(&mut self, action: ActionSlot, step: &'m StepPlan<'m>, part: u32) {
        let stamp = self.next_stamp();
        let target = self.find_target(action, step, part);
        let of = &self.actions[action];
        let slot = self.requests.insert(Request {
            step,
            size: target.size,
            made: self.now,
            sent: Time::NEVER,
            tries: Tries::default(),
            stamp,
            action,
            owner: of.owner,
            cell: of.cell,
            key: target.key,
            part,
            version_read: 0,
            project: of.project,
            store: target.store,
            answer: Answer::Ok,
            phase: Phase::Unmade,
            leg: 0,
            paid: 0,
            measured: 0,
            is_locked_out: false,
            may_have_applied: false,
            has_details: false,
            is_in_line: false,
        });
        if step.spec.lock.is_some() {
            self.assume_lock(slot);
        }
        self.attempt(slot);
    }

    /// Takes up a request that was waiting to be made, unless its action or its server has ended meanwhile.
    pub(super) fn resume_attempt(&mut self, slot: RequestSlot) {
        let request = &self.requests[slot];
        let (action, gone) = (&self.actions[request.action], self.server_gone(request.owner));
        let end = if action.progress == Progress::Ended || gone.is_some() {
            End::CutOff
        } else if self.is_errand_moot(action.errand) {
            End::GaveUp
        } else {
            return self.attempt(slot);
        };
        self.leave_line(slot);
        self.finish_request(slot, end, gone.unwrap_or(self.now));
    }

    #[inline(always)]
    fn attempt(&mut self, slot: RequestSlot) {
        let spec = self.requests[slot].step.spec;
        if (spec.pace.is_none() && spec.budget.is_none()) || (self.pass_pacer(slot) && self.pass_guard(slot)) {
            self.make(slot);
        }
    }

    #[inline(never)]
    fn pass_pacer(&mut self, slot: RequestSlot) -> bool {
        let request = &self.requests[slot];
        let (Some(limit), Phase::Unmade) = (request.step.spec.pace, request.phase) else { return true };
        if let Err(holder) = self.pass_level(slot, &[Charge { limit, cost: 1 }], false) {
            self.wait_in_line(slot, holder, None);
            return false;
        }
        self.leave_line(slot);
        true
    }

    #[inline(never)]
    fn pass_guard(&mut self, slot: RequestSlot) -> bool {
        let step = self.requests[slot].step;
        let Some(budget) = step.spec.budget else { return true };
        self.requests[slot].phase = Phase::Guarded;
        let limits = &self.model.service.limits;
        let charges = step.legs.iter().filter_map(|leg| leg.levels.first()).flatten();
        let mut budgets = charges.filter(|charge| matches!(limits[charge.limit.index()].when_full, WhenFull::Wait(_)));
        let Some(holder) = budgets.find_map(|charge| self.lacks_reserve(slot, *charge, budget)) else {
            self.leave_line(slot);
            return true;
        };
        match budget.otherwise {
            Otherwise::Wait => self.wait_in_line(slot, holder, None),
            Otherwise::Skip => self.finish_request(slot, End::Skipped, self.now),
            Otherwise::Retry => self.retry(slot, None),
        }
        false
    }

    #[inline(always)]
    fn make(&mut self, slot: RequestSlot) {
        let request = &mut self.requests[slot];
        (request.phase, request.made, request.sent, request.leg) = (Phase::Made, self.now, Time::NEVER, 0);
        let tally = self.recorder.tally(request.cell);
        tally.requests += 1;
        if request.may_have_applied && request.step.call.cumulative {
            tally.risky_retries += 1;
        }
        if let Some((most, error)) = request.step.call.max_size
            && request.size > most
        {
            if request.step.legs.iter().any(|leg| leg.effect == Effect::Write) {
                return self.turn_down(slot, Verdict::Failed(error));
            }
            request.size = most;
        }
        self.begin_leg(slot, true);
    }

    /// Counts an attempt's failure, of which the caller knows now, and tries again if it may.
    #[inline(never)]
    pub(super) fn turn_down(&mut self, slot: RequestSlot, verdict: Verdict) {
        self.conclude(slot, verdict, self.now);
        self.retry(slot, None);
    }

    /// Plans the next attempt by the step's own retry, or by a lock's, or gives up.
    pub(super) fn retry(&mut self, slot: RequestSlot, for_lock: Option<&'m Retry>) {
        let request = self.requests[slot];
        let (action, retry) = (&self.actions[request.action], for_lock.unwrap_or(&request.step.spec.retry));
        if action.progress == Progress::Ended {
            return self.finish_request(slot, End::CutOff, self.now);
        }
        let workload = action.workload.id;
        let is_closed = self.owners[request.owner].serial == 0
            && self.servers.slab[self.owners[request.owner].server].life != Life::Open;
        let mut tries = if for_lock.is_some() { self.details(slot).lock_tries } else { request.tries };
        let Some(wait) = tries.fail(retry, is_closed, &mut self.workload_luck[workload.index()].jitter) else {
            return self.finish_request(slot, End::GaveUp, self.now);
        };
        *(if for_lock.is_some() { &mut self.details(slot).lock_tries } else { &mut self.requests[slot].tries }) = tries;
        let room_at = if retry.until_room { std::mem::take(&mut self.details(slot).room_at) } else { self.now };
        let mut at = room_at.max(self.now) + wait;
        if at == self.now && retry.attempts.is_none() {
            at = at + Span::FRAME;
        }
        self.requests[slot].phase = Phase::Unmade;
        self.schedule(at, Stage::Resumed, Event::Retry(slot));
    }

    #[inline(always)]
    pub(super) fn finish_request(&mut self, slot: RequestSlot, end: End, at: Time) {
        let request = &mut self.requests[slot];
        request.stamp = 0;
        let (action, key) = (request.action, request.key);
        self.requests.free(slot);
        self.keys.unpin(key);
        self.request_over(action, end, at);
    }
}
