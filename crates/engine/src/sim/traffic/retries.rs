//! What follows a failed attempt: a wait and another attempt, or giving up.

use super::actions::{Action, End, Status};
use super::attempts::{Attempt, Phase};
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::model::{Lock, Retry, Steal, Stop};
use crate::sim::clock::{Stage, TrafficEvent};
use crate::units::{Span, Time};

/// Whether the event has come at which the step stops trying.
pub(super) fn has_stopped(cx: &Context<'_, '_>, action: &Action<'_>, attempt: &Attempt<'_>) -> bool {
    attempt.request.step.spec.retry.stop_on.is_some_and(|stop| match stop {
        Stop::Leave => !cx.population[cx.population.lasting_owner(action.owner)].is_present(),
        Stop::Close => cx.population.has_server_closed(action.owner),
    })
}

impl<'m> Traffic<'m> {
    /// Schedules the next attempt by the step's own retry or by its lock's, or gives up.
    pub(super) fn retry(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        cause: Cause,
        for_lock: Option<&'m Retry>,
    ) {
        attempt.note_failure(cause);
        let now = cx.now();
        if action.status == Status::Ended {
            return self.give_up(cx, action, attempt, End::CutOff, now);
        }
        if has_stopped(cx, action, attempt) {
            return self.give_up(cx, action, attempt, End::GaveUp, now);
        }
        let (retry, tries) = match for_lock {
            Some(retry) => (retry, &mut attempt.lock_tries),
            None => (&attempt.request.step.spec.retry, &mut attempt.tries),
        };
        let rng = &mut self.rngs[action.workload.id.index()].jitter;
        let can_pay =
            |_: &Span| retry.quota.is_none_or(|quota| self.retry_quotas.pay(cx.population[action.owner].caller, quota));
        let mut wait = tries.fail(retry, cx.population.has_server_closed(action.owner), rng);
        if let (None, Cause::Lock, Time::NEVER) = (wait, cause, attempt.request.locked_out_since)
            && let Some(Lock::Take { steal: Some(Steal::OutOfAttempts), .. }) = attempt.request.step.spec.lock
        {
            (attempt.request.locked_out_since, wait) = (now, Some(Span::ZERO));
        }
        let Some(wait) = wait.filter(can_pay) else {
            return self.give_up(cx, action, attempt, End::GaveUp, now);
        };
        let mut at = std::mem::take(&mut attempt.room_at).max(now) + wait;
        if at == now && retry.attempts.is_none() {
            at = at + Span::FRAME;
        }
        self.begin_wait(cx, action, cause, if attempt.phase == Phase::Made { attempt.request.made } else { now });
        let goes_back = retry.from_first_step && action.step > 0;
        self.count_retry(action, goes_back);
        if goes_back {
            (attempt.phase, action.outstanding, action.step) = (Phase::Over, 0, 0);
            return cx.clock.schedule(at, Stage::Resumed, TrafficEvent::NextStep(action.slot, action.stamp));
        }
        (attempt.phase, attempt.waited_for) = (Phase::Unmade, None);
        attempt.request.forget_lock();
        if for_lock.is_none()
            && attempt.tries.is_between_rounds(retry)
            && !cx.population.has_server_closed(action.owner)
        {
            return self.await_round(cx, action, attempt, at);
        }
        let ticket = self.park(cx, action, attempt);
        cx.clock.schedule(at, Stage::Resumed, TrafficEvent::Retry(ticket));
    }

    /// Waits for the next round of attempts, and meanwhile looks whether the server has closed, if that would matter.
    pub(super) fn await_round(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        at: Time,
    ) {
        attempt.room_at = at;
        let look = attempt.request.step.spec.retry.closing_repeat_after.map_or(at, |after| at.min(cx.now() + after));
        let ticket = self.park(cx, action, attempt);
        cx.clock.schedule(look, Stage::Resumed, TrafficEvent::Retry(ticket));
    }

    #[inline(never)]
    pub(super) fn give_up(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        end: End,
        at: Time,
    ) {
        attempt.phase = Phase::Over;
        if end >= action.end {
            action.failure = attempt.failure;
        }
        self.end_request(cx, action, end, at);
    }
}
