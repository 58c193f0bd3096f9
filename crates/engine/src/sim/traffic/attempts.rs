//! A request through its attempts: the pacer, the budget guard, and sending each leg.
//! Like its action, it is parked only if it has to wait.

use std::num::NonZeroU64;

use super::actions::{Action, End, Status};
use super::retries::has_stopped;
use super::{Context, Traffic, observing};
use crate::backoff::Tries;
use crate::cause::Cause;
use crate::compiled::{CompiledCharge, CompiledStep};
use crate::driver::Notice;
use crate::model::{Effect, LimitId, Lock, Otherwise, Role};
use crate::observer::RequestResult;
use crate::sim::ids::{ActionSlot, Ticket};
use crate::sim::recorder::{CellIndex, Count};
use crate::sim::service::{Answer, Blocker, Request, Shortage};
use crate::units::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Not made yet: waiting to retry, or at the pacer.
    Unmade,
    /// Not made yet: at the budget guard.
    Guarded,
    /// Made, and not answered.
    Made,
    /// The request has worked or given up.
    Over,
}

/// A request's current attempt, and what it carries over to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt<'m> {
    pub(super) request: Request<'m>,
    /// When its latest leg reached the service; `NEVER` if none has.
    pub(super) sent: Time,
    pub(super) tries: Tries,
    /// Its tries at a held lock.
    pub(super) lock_tries: Tries,
    /// When the limit that refused it will have room, or when its next round begins on an open server.
    pub(super) room_at: Time,
    /// Its place in the line at a guard that keeps places.
    kept_place: Option<NonZeroU64>,
    /// Its ticket and its action's slot, if it is parked. A parked attempt holds a reference to its key.
    pub(super) parked: Option<(Ticket, ActionSlot)>,
    /// Its number among the step's parallel requests.
    pub(super) part: u32,
    pub(super) waited_for: Option<LimitId>,
    /// Why its attempts have failed; `Latency` until one has.
    pub(super) failure: Cause,
    pub(super) answer: Answer,
    pub(super) phase: Phase,
    /// Whether an earlier attempt's write may have been applied.
    pub(super) may_have_applied: bool,
}

impl Attempt<'_> {
    /// A random failure does not hide what failed the earlier attempts.
    pub(super) fn note_failure(&mut self, cause: Cause) {
        if cause != Cause::RandomFailures || self.failure == Cause::Latency {
            self.failure = cause;
        }
    }

    #[inline(always)]
    pub(super) fn cell(&self, cx: &Context<'_, '_>, action: &Action<'_>) -> CellIndex {
        cx.recorder.request_cell(action.cell, self.request.made)
    }
}

impl<'m> Traffic<'m> {
    #[inline(always)]
    pub(super) fn begin_request(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        step: &'m CompiledStep<'m>,
        part: u32,
    ) {
        let mut attempt = Attempt {
            request: self.new_request(cx, action, step, part),
            sent: Time::ZERO,
            tries: Tries::default(),
            lock_tries: Tries::default(),
            room_at: Time::ZERO,
            kept_place: None,
            parked: None,
            part,
            waited_for: None,
            failure: Cause::Latency,
            answer: Answer::Ok,
            phase: Phase::Unmade,
            may_have_applied: false,
        };
        // A caller that keeps or releases a lock that nobody took in this run has held it since before.
        if let Some(Lock::Keep | Lock::Release) = step.spec.lock {
            cx.service.assume_lock_held(cx.clock.now(), attempt.request.key, cx.population[action.owner].caller);
            self.hand_over_if_asked(cx, action, &mut attempt);
        }
        if attempt.phase != Phase::Over {
            self.try_to_make(cx, action, &mut attempt);
        }
        if attempt.parked.is_some() {
            self.store_attempt(cx, &attempt);
        } else {
            cx.service.forget_details(&attempt.request);
        }
    }

    /// Skips a save in favour of the final save, if its user has left and another server has asked for the lock.
    #[inline(never)]
    fn hand_over_if_asked(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        if matches!(
            (&attempt.request.step.spec.lock, action.workload.spec.role),
            (Some(Lock::Keep), Some((Role::Save, _)))
        ) && cx.service.is_asked_for_lock(attempt.request.key, cx.population[action.owner].caller)
            && cx.population.hand_over(cx.clock, action.owner)
        {
            attempt.failure = Cause::Lock;
            cx.service.leave_line(cx.clock, &mut attempt.request);
            self.give_up(cx, action, attempt, End::Skipped, cx.now());
        }
    }

    /// Gives the attempt and its action slots, if they have none yet. The slots are filled when the two are stored.
    pub(super) fn park(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
    ) -> Ticket {
        let parked = attempt.parked.unwrap_or_else(|| {
            cx.service.retain_key(attempt.request.key);
            (self.attempts.insert(*attempt), self.park_action(cx, action))
        });
        attempt.parked = Some(parked);
        parked.0
    }

    #[inline(never)]
    fn store_attempt(&mut self, cx: &mut Context<'_, 'm>, attempt: &Attempt<'m>) {
        let Some((ticket, _)) = attempt.parked else { return };
        if attempt.phase == Phase::Over {
            self.attempts[ticket].parked = None;
            self.attempts.free(ticket);
            cx.service.release_key(attempt.request.key);
            cx.service.forget_details(&attempt.request);
        } else {
            self.attempts[ticket] = *attempt;
        }
    }

    /// Works on a parked attempt, if the ticket has one.
    #[inline(always)]
    pub(super) fn with_attempt(
        &mut self,
        cx: &mut Context<'_, 'm>,
        ticket: Ticket,
        work: impl FnOnce(&mut Self, &mut Context<'_, 'm>, &mut Action<'m>, &mut Attempt<'m>),
    ) {
        let mut attempt = self.attempts[ticket];
        let Some((_, action)) = attempt.parked else { return };
        self.with_action(cx, action, |traffic, cx, action| {
            work(traffic, cx, action, &mut attempt);
            traffic.store_attempt(cx, &attempt);
        });
    }

    pub(super) fn wake(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        if attempt.phase != Phase::Made {
            return self.resume_attempt(cx, action, attempt);
        }
        self.end_request_wait(cx, action);
        self.send(cx, action, attempt);
    }

    /// Goes on with a request that was waiting to be made, unless its action or its server has ended meanwhile.
    #[inline(never)]
    pub(super) fn resume_attempt(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
    ) {
        let shutdown = cx.population.shutdown_time(action.owner);
        let is_cut_off = action.status == Status::Ended || shutdown.is_some();
        if !is_cut_off && !self.is_unwanted(action.task) && !has_stopped(cx, action, attempt) {
            let next_round = std::mem::take(&mut attempt.room_at);
            if next_round > cx.now() && !cx.population.has_server_closed(action.owner) {
                return self.await_round(cx, action, attempt, next_round);
            }
            self.end_request_wait(cx, action);
            self.hand_over_if_asked(cx, action, attempt);
            if attempt.phase != Phase::Over {
                self.try_to_make(cx, action, attempt);
            }
            return;
        }
        if attempt.failure == Cause::Latency {
            attempt.failure = attempt.waited_for.map(Cause::Limit).unwrap_or_default();
        }
        cx.service.leave_line(cx.clock, &mut attempt.request);
        self.give_up(
            cx,
            action,
            attempt,
            if is_cut_off { End::CutOff } else { End::GaveUp },
            shutdown.unwrap_or(cx.now()),
        );
    }

    #[inline(always)]
    fn try_to_make(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        if !attempt.request.step.is_held_back
            || (self.pass_pacer(cx, action, attempt) && self.pass_guard(cx, action, attempt))
        {
            self.make(cx, action, attempt);
        }
    }

    #[inline(never)]
    fn pass_pacer(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) -> bool {
        let (Some(pacer), Phase::Unmade) = (&attempt.request.step.pacer, attempt.phase) else { return true };
        if self.is_metering && !attempt.request.is_in_line() {
            observing::meter(cx, action, &attempt.request, std::slice::from_ref(pacer));
        }
        let paced = cx.service.pace(cx.clock.now(), cx.population, &attempt.request, pacer);
        match paced {
            Ok(()) => cx.service.leave_line(cx.clock, &mut attempt.request),
            Err(blocker)
                if attempt.request.step.spec.skips_if_queued
                    && !attempt.request.is_in_line()
                    && cx.service.has_waiters(blocker) =>
            {
                attempt.failure = Cause::Limit(blocker.limit);
                self.give_up(cx, action, attempt, End::Skipped, cx.now());
            }
            Err(blocker) => self.wait_in_line(cx, action, attempt, blocker),
        }
        paced.is_ok()
    }

    #[inline(never)]
    fn pass_guard(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) -> bool {
        let Some(budget) = attempt.request.step.spec.budget else { return true };
        attempt.phase = Phase::Guarded;
        if budget.otherwise == Otherwise::KeepPlace && attempt.kept_place.is_none() {
            attempt.kept_place = NonZeroU64::new(cx.clock.next_sequence());
        }
        let (now, place) = (cx.now(), attempt.kept_place.map(u64::from));
        let Err(blocker) = cx.service.check_budget(now, cx.population, &attempt.request, budget, place) else {
            cx.service.leave_line(cx.clock, &mut attempt.request);
            return true;
        };
        match budget.otherwise {
            Otherwise::Wait | Otherwise::KeepPlace => self.wait_in_line(cx, action, attempt, blocker),
            Otherwise::Skip => {
                attempt.failure = Cause::Limit(blocker.limit);
                self.give_up(cx, action, attempt, End::Skipped, cx.now());
            }
            Otherwise::Retry => self.retry(cx, action, attempt, Cause::Limit(blocker.limit), None),
        }
        false
    }

    #[inline(always)]
    fn make(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        let step = attempt.request.step;
        (attempt.phase, attempt.request.made, attempt.sent) = (Phase::Made, cx.now(), Time::NEVER);
        cx.recorder.made(action.cell, step.spec.call);
        if attempt.may_have_applied && step.call.cumulative && !step.spec.idempotent {
            cx.recorder.count(action.cell, Count::RiskyRetry);
        }
        attempt.request.begin_leg(0);
        if self.has_valid_size(cx, action, attempt) {
            self.begin_leg(cx, action, attempt, true);
        }
    }

    /// Fails a write that is larger than its call takes. A read is never larger.
    #[inline(always)]
    pub(super) fn has_valid_size(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
    ) -> bool {
        let step = attempt.request.step;
        if let Some((most, error)) = step.call.max_size
            && attempt.request.size > most
        {
            if step.legs.iter().any(|leg| leg.effect == Effect::Write) {
                self.fail(cx, action, attempt, RequestResult::Failed(error), Cause::TooLarge);
                return false;
            }
            attempt.request.size = most;
        }
        true
    }

    #[inline(always)]
    pub(super) fn begin_leg(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        may_use_cache: bool,
    ) {
        let (request, caller) = (&mut attempt.request, || cx.population[action.owner].caller);
        if may_use_cache && request.leg().reads_cache && cx.service.is_cached(cx.now(), request.key, caller()) {
            attempt.answer = cx.service.answer_from_cache(cx.now(), caller(), request);
            return self.await_answer(cx, action, attempt, cx.now());
        }
        self.send(cx, action, attempt);
    }

    #[inline(always)]
    fn send(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        if self.is_metering {
            observing::meter(cx, action, &attempt.request, &attempt.request.leg().charges);
        }
        match cx.service.send(cx.clock, cx.population, &mut attempt.request) {
            Ok((answer, at)) => self.expect_answer(cx, action, attempt, answer, at),
            Err(full) => self.meet_shortage(cx, action, attempt, full),
        }
    }

    #[inline(never)]
    fn meet_shortage(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        full: &'m CompiledCharge,
    ) {
        match cx.service.shortage(cx.clock, cx.population, &mut attempt.request, full) {
            Shortage::Wait(blocker) => self.wait_in_line(cx, action, attempt, blocker),
            Shortage::QueueFull(refusal) => {
                let limit = refusal.limit;
                self.note_refusal(cx, action, attempt, refusal);
                let error = attempt
                    .request
                    .step
                    .call
                    .queue_full_error
                    .unwrap_or(self.model.service.limits[limit.index()].error);
                self.fail(cx, action, attempt, RequestResult::Dropped { limit, error }, Cause::Limit(limit));
            }
            Shortage::Refused(refusal, at) => {
                (attempt.sent, attempt.answer) = (cx.now(), Answer::Refused(refusal.limit));
                self.note_refusal(cx, action, attempt, refusal);
                self.await_answer(cx, action, attempt, at);
            }
        }
    }

    fn wait_in_line(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        blocker: Blocker,
    ) {
        let (ticket, is_newcomer) = (self.park(cx, action, attempt), !attempt.request.is_in_line());
        attempt.waited_for = Some(blocker.limit);
        if self.is_observed {
            self.tell_driver(action, cx.now(), |tag| Notice::Waiting { tag, limit: blocker.limit });
        }
        // A pacer that holds a retry with nobody ahead of it only lengthens the wait after the failure.
        let is_backing_off = attempt.phase == Phase::Unmade
            && !matches!(attempt.failure, Cause::Latency | Cause::RandomFailures)
            && !cx.service.has_waiters(blocker);
        self.begin_wait(
            cx,
            action,
            if is_backing_off { attempt.failure } else { Cause::Limit(blocker.limit) },
            cx.now(),
        );
        let (owner, place) = (&cx.population[action.owner], attempt.kept_place.filter(|_| blocker.is_guard()));
        let joined = cx.service.wait(cx.clock, owner, &mut attempt.request, ticket, blocker, place.map(u64::from));
        if is_newcomer && !blocker.is_guard() {
            let cell = if attempt.phase == Phase::Made { attempt.cell(cx, action) } else { action.cell };
            cx.recorder.queued(cell, blocker.limit, observing::is_on_new_server(cx, action));
        }
        if let Some((queue, depth)) = joined {
            self.note_hot_spot(cx, action, attempt, blocker.limit);
            cx.recorder.note_queue(queue, depth, cx.service.queued());
        }
    }
}
