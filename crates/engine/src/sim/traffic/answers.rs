//! What a caller does with the service's answer.

use super::actions::{Action, End, Status};
use super::attempts::{Attempt, Phase};
use super::{Context, Traffic, observing};
use crate::cause::Cause;
use crate::driver::{Notice, Update};
use crate::model::{Conflict, Effect, Ending, Lock, Steal};
use crate::observer::RequestResult;
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::recorder::Count;
use crate::sim::service::Answer;
use crate::units::{Span, Time};

impl<'m> Traffic<'m> {
    /// A leg has passed every limit, and its answer will arrive at `at`.
    #[inline(always)]
    pub(super) fn expect_answer(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        answer: Answer,
        at: Time,
    ) {
        attempt.sent = cx.now();
        if attempt.request.has_stolen_lock() {
            cx.recorder.count(attempt.cell(cx, action), Count::StolenLock);
        }
        let at = if self.is_observed { self.announce_leg(cx.now(), action, attempt, answer, at) } else { at };
        // A success that nothing waits for is counted now, and needs no event.
        let ends_quietly = answer == Answer::Ok
            && at < cx.recorder.until()
            && action.workload.ends_quietly
            && !attempt.request.step.awaits_answer
            && action.outstanding == 1
            && action.step + 1 == action.steps_end
            && action.end == End::Completed
            && action.status == Status::Running
            && action.workload.spec.deadline.is_none_or(|deadline| at - action.triggered <= deadline);
        if ends_quietly {
            self.succeed(cx, action, attempt, RequestResult::Ok, at);
        } else {
            attempt.answer = answer;
            self.await_answer(cx, action, attempt, at);
        }
    }

    #[inline(never)]
    pub(super) fn await_answer(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        at: Time,
    ) {
        if action.workload.may_race
            && action.status == Status::Running
            && (attempt.answer.took_effect() || attempt.answer == Answer::Cached)
        {
            self.races.note_effect(cx.population[action.owner].user, action, cx.now().halfway_to(at));
        }

        if at == cx.now() {
            return self.receive(cx, action, attempt);
        }
        let ticket = self.park(cx, action, attempt);
        cx.clock.schedule(at, Stage::Answer, TrafficEvent::Answer(ticket));
    }

    #[inline(never)]
    pub(super) fn receive(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        let (now, service, step) = (cx.now(), &self.model.service, attempt.request.step);
        if self.is_observed && self.drivers.take_conflict(action) {
            attempt.answer = Answer::Conflict;
        }
        if step.awaits_answer {
            cx.service.end_claims(cx.clock, cx.population, &mut attempt.request);
            if attempt.answer == Answer::Ok {
                self.note_success(cx, action, attempt);
            }
        }
        match attempt.answer {
            Answer::Ok => self.succeed(cx, action, attempt, RequestResult::Ok, now),
            Answer::Cached => self.succeed(cx, action, attempt, RequestResult::Cached, now),
            Answer::NextLeg if self.is_observed && self.drivers.listens(action.workload.id) => {
                let update = Update(self.park(cx, action, attempt).0);
                self.tell_driver(action, now, |tag| Notice::Read { tag, update });
            }
            Answer::NextLeg => self.continue_with_leg(cx, action, attempt, attempt.request.leg_index() + 1),
            Answer::Conflict => {
                cx.recorder.count(attempt.cell(cx, action), Count::Conflict);
                if let Conflict::Fail(error) = step.call.on_conflict {
                    return self.fail(cx, action, attempt, RequestResult::Failed(error), Cause::Conflict);
                }
                if action.status == Status::Running {
                    self.begin_wait(cx, action, Cause::Conflict, attempt.request.made);
                }
                self.continue_with_leg(cx, action, attempt, 0);
            }
            Answer::Locked => {
                self.conclude(cx, action, attempt, RequestResult::Locked, now);
                cx.recorder.refused(attempt.cell(cx, action), Cause::Lock, now);
                if let Some(Lock::Take { retry, steal, .. }) = &step.spec.lock {
                    if *steal != Some(Steal::OutOfAttempts) {
                        attempt.request.locked_out_since = attempt.request.locked_out_since.min(attempt.request.made);
                    }

                    self.start_follow_ups(cx, action, Span::ZERO, |on| on == Ending::Locked);
                    return self.retry(cx, action, attempt, Cause::Lock, retry.as_ref());
                }
                attempt.note_failure(Cause::Lock);
                self.give_up(cx, action, attempt, End::GaveUp, now);
            }
            Answer::Outage | Answer::RandomFailure => {
                if attempt.request.leg().effect == Effect::Write {
                    cx.recorder.count(attempt.cell(cx, action), Count::UnknownWrite);
                    (attempt.may_have_applied, action.has_unknown_write) = (true, true);
                }
                let cause = if attempt.answer == Answer::Outage { Cause::Outage } else { Cause::RandomFailures };
                self.fail(cx, action, attempt, RequestResult::Failed(step.call.failure_error), cause);
            }
            Answer::Refused(limit) => {
                let error = service.limits[limit.index()].error;
                self.fail(cx, action, attempt, RequestResult::Dropped { limit, error }, Cause::Limit(limit));
            }
        }
    }

    fn note_success(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>, attempt: &Attempt<'m>) {
        let step = attempt.request.step.spec;
        cx.recorder.used(attempt.cell(cx, action), step.call, cx.service.amounts(&attempt.request));
        let of_lock = if let Some(Lock::Take { retry: Some(retry), .. }) = &step.lock { retry.quota } else { None };
        for quota in step.retry.quota.into_iter().chain(of_lock.filter(|_| of_lock != step.retry.quota)) {
            self.retry_quotas.note_success(cx.population[action.owner].caller, quota);
        }
    }

    #[inline(never)]
    pub(super) fn continue_with_leg(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        leg: u8,
    ) {
        attempt.request.begin_leg(leg);
        if cx.population.shutdown_time(action.owner).is_some() {
            return self.abandon(cx, action, attempt);
        }
        // After a conflict the cached value is the stale one.
        self.begin_leg(cx, action, attempt, leg > 0);
    }

    #[inline(always)]
    pub(super) fn succeed(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        result: RequestResult,
        at: Time,
    ) {
        self.conclude(cx, action, attempt, result, at);
        attempt.phase = Phase::Over;
        self.end_request(cx, action, End::Completed, at);
    }

    /// Counts a failure of which the caller knows now, and tries again if the step allows it.
    #[inline(never)]
    pub(super) fn fail(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        result: RequestResult,
        cause: Cause,
    ) {
        let (now, cell) = (cx.now(), attempt.cell(cx, action));
        self.conclude(cx, action, attempt, result, now);
        cx.recorder.refused(cell, cause, now);
        if let Cause::Limit(limit) = cause {
            cx.recorder.dropped_by(cell, limit, action.workload.id, now, observing::is_on_new_server(cx, action));
        }
        self.retry(cx, action, attempt, cause, None);
    }

    pub(super) fn abandon(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, attempt: &mut Attempt<'m>) {
        cx.service.leave_line(cx.clock, &mut attempt.request);
        cx.service.end_claims(cx.clock, cx.population, &mut attempt.request);
        self.conclude(cx, action, attempt, RequestResult::Abandoned, cx.now());
        self.give_up(cx, action, attempt, End::CutOff, cx.now());
    }

    /// Counts how an attempt ended.
    #[inline(always)]
    pub(super) fn conclude(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        attempt: &Attempt<'m>,
        result: RequestResult,
        at: Time,
    ) {
        if self.is_observed {
            self.observe_result(cx, action, attempt, result, at);
        }
        match result {
            RequestResult::Ok => cx.recorder.count(attempt.cell(cx, action), Count::Success),
            _ => cx.recorder.result(
                attempt.cell(cx, action),
                attempt.request.step.spec.call,
                attempt.request.made,
                result,
            ),
        }
    }
}
