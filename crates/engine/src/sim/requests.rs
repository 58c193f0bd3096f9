//! A step's request through its attempts: the pacer, the budget guard, and the waits between them.
//! Like its action, it is parked only if it has to wait.

use super::Sim;
use super::actions::{Action, ActionSlot, End, Progress};
use super::answers::Answer;
use super::event::{Event, Stage};
use super::keys::KeySlot;
use super::servers::Life;
use crate::backoff::Tries;
use crate::cause::Cause;
use crate::compiled::CompiledStep;
use crate::model::{Effect, LimitId, Otherwise, Retry};
use crate::observer::RequestResult;
use crate::slab::slots;
use crate::units::{Bytes, Span, Time};

slots! {
    /// A parked [`Request`].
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
    /// It has worked or given up.
    Over,
}

/// One request of a step, through all its attempts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Request<'m> {
    pub(super) step: &'m CompiledStep<'m>,
    pub(super) size: Bytes,
    pub(super) made: Time,
    /// When its latest leg reached the service; `NEVER` if none has.
    pub(super) sent: Time,
    pub(super) tries: Tries,
    /// Its tries at a held lock, and when the first was made.
    pub(super) lock_tries: Tries,
    pub(super) locked_since: Time,
    /// When the limit that refused it will have room.
    pub(super) room_at: Time,
    /// Its slot and its action's, if it is parked, in which case it pins its key.
    pub(super) parked: Option<(RequestSlot, ActionSlot)>,
    pub(super) key: KeySlot,
    pub(super) part: u32,
    /// The key's version that its read leg saw.
    pub(super) version_read: u32,
    pub(super) waited_for: Option<LimitId>,
    /// Why its attempts have failed; `Latency` until one has.
    pub(super) failure: Cause,
    pub(super) answer: Answer,
    pub(super) phase: Phase,
    pub(super) leg: u8,
    /// How many of the leg's charges are paid.
    pub(super) paid: u16,
    /// How many of them have measured its demand.
    pub(super) measured: u16,
    /// Whether its read leg found the key's lock held by another caller.
    pub(super) is_locked_out: bool,
    pub(super) was_locked_out: bool,
    /// Whether an earlier attempt's write may have been applied.
    pub(super) may_have_applied: bool,
    pub(super) is_in_line: bool,
}

impl Request<'_> {
    /// A random failure does not hide what failed the earlier attempts.
    pub(super) fn note_failure(&mut self, cause: Cause) {
        if cause != Cause::RandomFailures || self.failure == Cause::Latency {
            self.failure = cause;
        }
    }
}

impl<'m> Sim<'m> {
    #[inline(always)]
    pub(super) fn begin_request(&mut self, action: &mut Action<'m>, step: &'m CompiledStep<'m>, part: u32) {
        let (key, size) = self.find_key_and_size(action, step, part);
        let mut request = Request {
            step,
            size,
            made: Time::ZERO,
            sent: Time::ZERO,
            tries: Tries::default(),
            lock_tries: Tries::default(),
            locked_since: Time::ZERO,
            room_at: Time::ZERO,
            parked: None,
            key,
            part,
            version_read: 0,
            waited_for: None,
            failure: Cause::Latency,
            answer: Answer::Ok,
            phase: Phase::Unmade,
            leg: 0,
            paid: 0,
            measured: 0,
            is_locked_out: false,
            was_locked_out: false,
            may_have_applied: false,
            is_in_line: false,
        };
        if step.spec.lock.is_some() {
            self.assume_lock(action, &request);
        }
        self.attempt(action, &mut request);
        if request.parked.is_some() {
            self.store_request(&request);
        }
    }

    /// Gives the request and its action slots, if they have none yet. They are filled when the two are put back.
    pub(super) fn park(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) -> RequestSlot {
        let parked = request.parked.unwrap_or_else(|| {
            self.keys.pin(request.key);
            (self.requests.insert(*request), self.park_action(action))
        });
        request.parked = Some(parked);
        parked.0
    }

    #[inline(never)]
    fn store_request(&mut self, request: &Request<'m>) {
        let Some((slot, _)) = request.parked else { return };
        if request.phase == Phase::Over {
            self.requests[slot].parked = None;
            self.requests.free(slot);
            self.keys.unpin(request.key);
        } else {
            self.requests[slot] = *request;
        }
    }

    /// Works on a parked request, if the slot has one.
    #[inline(always)]
    pub(super) fn with_request(
        &mut self,
        slot: RequestSlot,
        work: impl FnOnce(&mut Self, &mut Action<'m>, &mut Request<'m>),
    ) {
        let mut request = self.requests[slot];
        let Some((_, action)) = request.parked else { return };
        self.with_action(action, |sim, action| {
            work(sim, action, &mut request);
            sim.store_request(&request);
        });
    }

    /// Takes up a request that was waiting to be made, unless its action or its server has ended meanwhile.
    #[inline(never)]
    pub(super) fn resume_attempt(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        let gone = self.server_gone(action.owner);
        let end = if action.progress == Progress::Ended || gone.is_some() {
            End::CutOff
        } else if self.is_errand_moot(action.errand) {
            End::GaveUp
        } else {
            self.end_request_wait(action);
            return self.attempt(action, request);
        };
        self.leave_line(request);
        self.give_up(action, request, end, gone.unwrap_or(self.now));
    }

    #[inline(always)]
    fn attempt(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        if !request.step.is_held_back || (self.pass_pacer(action, request) && self.pass_guard(action, request)) {
            self.make(action, request);
        }
    }

    #[inline(never)]
    fn pass_pacer(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) -> bool {
        let (Some(toll), Phase::Unmade) = (&request.step.pacer, request.phase) else { return true };
        if let Err(holder) = self.pass_pacer_toll(action, request, toll) {
            self.wait_in_line(action, request, holder, None);
            return false;
        }
        self.leave_line(request);
        true
    }

    #[inline(never)]
    fn pass_guard(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) -> bool {
        let Some(budget) = request.step.spec.budget else { return true };
        request.phase = Phase::Guarded;
        let mut budgets = request.step.legs.iter().flat_map(|leg| &leg.charges).filter(|toll| toll.queue.is_some());
        let Some(holder) = budgets.find_map(|toll| self.lacks_reserve(action, request, toll, budget)) else {
            self.leave_line(request);
            return true;
        };
        let cause = Cause::Limit(holder.limit);
        match budget.otherwise {
            Otherwise::Wait => self.wait_in_line(action, request, holder, None),
            Otherwise::Skip => {
                request.failure = cause;
                self.give_up(action, request, End::Skipped, self.now);
            }
            Otherwise::Retry => self.retry(action, request, cause, None),
        }
        false
    }

    #[inline(always)]
    fn make(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        (request.phase, request.made, request.sent, request.leg) = (Phase::Made, self.now, Time::NEVER, 0);
        let tally = self.recorder.tally(action.cell);
        tally.requests += 1;
        if request.may_have_applied && request.step.call.cumulative && !request.step.spec.idempotent {
            tally.risky_retries += 1;
        }
        if let Some((most, error)) = request.step.call.max_size
            && request.size > most
        {
            if request.step.legs.iter().any(|leg| leg.effect == Effect::Write) {
                return self.turn_down(action, request, RequestResult::Failed(error), Cause::TooLarge);
            }
            request.size = most;
        }
        self.begin_leg(action, request, true);
    }

    /// Counts an attempt's failure, of which the caller knows now, and tries again if it may.
    #[inline(never)]
    pub(super) fn turn_down(
        &mut self,
        action: &mut Action<'m>,
        request: &mut Request<'m>,
        verdict: RequestResult,
        cause: Cause,
    ) {
        self.conclude(action, request, verdict, self.now);
        self.recorder.refused(action, request, cause, self.now);
        self.retry(action, request, cause, None);
    }

    /// Plans the next attempt by the step's own retry, or by a lock's, or gives up.
    pub(super) fn retry(
        &mut self,
        action: &mut Action<'m>,
        request: &mut Request<'m>,
        cause: Cause,
        for_lock: Option<&'m Retry>,
    ) {
        request.note_failure(cause);
        if action.progress == Progress::Ended {
            return self.give_up(action, request, End::CutOff, self.now);
        }
        let (retry, tries) = match for_lock {
            Some(retry) => (retry, &mut request.lock_tries),
            None => (&request.step.spec.retry, &mut request.tries),
        };
        let owner = &self.owners[action.owner];
        let is_closed = owner.serial == 0 && self.servers.slab[owner.server].life != Life::Open;
        let Some(wait) = tries.fail(retry, is_closed, &mut self.workload_luck[action.workload.id.index()].jitter)
        else {
            return self.give_up(action, request, End::GaveUp, self.now);
        };
        let mut at = std::mem::take(&mut request.room_at).max(self.now) + wait;
        if at == self.now && retry.attempts.is_none() {
            at = at + Span::FRAME;
        }
        self.begin_wait(action, cause, if request.phase == Phase::Made { request.made } else { self.now });
        (request.phase, request.waited_for) = (Phase::Unmade, None);
        let slot = self.park(action, request);
        self.schedule(at, Stage::Resumed, Event::Retry(slot));
    }

    #[inline(never)]
    pub(super) fn give_up(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, end: End, at: Time) {
        request.phase = Phase::Over;
        if end >= action.end {
            action.failure = request.failure;
        }
        self.request_over(action, end, at);
    }
}
