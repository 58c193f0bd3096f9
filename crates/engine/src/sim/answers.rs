//! What the service does with a leg that reaches it, and what the caller does with the answer.

use super::Sim;
use super::actions::{Action, End, Progress};
use super::event::{Event, Stage};
use super::requests::{Phase, Request};
use crate::cause::Cause;
use crate::compiled::CompiledLeg;
use crate::model::{Conflict, Effect, IncidentKind, LimitId, Lock};
use crate::observer::RequestResult;
use crate::random::happens;
use crate::units::Time;

/// The answer to a leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    /// The request has done its job.
    Ok,
    Cached,
    /// Its read is done and its write is next.
    NextLeg,
    Locked,
    Conflict,
    Outage,
    /// At random.
    Failed,
    Refused(LimitId),
}

impl<'m> Sim<'m> {
    #[inline(always)]
    pub(super) fn begin_leg(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, may_use_cache: bool) {
        (request.paid, request.measured) = (0, 0);
        if may_use_cache
            && request.step.legs[usize::from(request.leg)].reads_cache
            && self.is_cached(request.key, self.owners[action.owner].caller)
        {
            return self.answer_from_cache(action, request);
        }
        self.advance(action, request);
    }

    #[inline(never)]
    fn answer_from_cache(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        let answer = self.read_key(action, request);
        request.answer = if answer == Answer::Ok { Answer::Cached } else { answer };
        self.answer(action, request);
    }

    /// A leg has passed every limit.
    #[inline(always)]
    pub(super) fn serve(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, leg: &CompiledLeg) {
        let mut answer = match leg.effect {
            _ if !self.outages.is_empty() && self.is_struck_by_outage(action, request) => Answer::Outage,
            _ if leg.stands_alone => Answer::Ok,
            Effect::Write if request.leg > 0 => self.check_write(action, request),
            _ => self.read_key(action, request),
        };
        let luck = &mut self.workload_luck[action.workload.id.index()];
        if matches!(answer, Answer::Ok | Answer::Locked) && happens(self.model.service.failure_rate, &mut luck.failure)
        {
            answer = Answer::Failed;
        }
        let latency = if answer == Answer::Outage { &leg.refusal_latency } else { &leg.latency };
        let at = self.now + self.draw_latency(action.workload, latency);
        if leg.marks_key && !matches!(answer, Answer::Outage | Answer::Failed | Answer::Conflict) {
            self.apply_to_key(action, request, leg.effect, at);
        }
        request.sent = self.now;
        if answer == Answer::Ok && self.ends_quietly(action, request, at) {
            self.succeed(action, request, RequestResult::Ok, at);
        } else {
            self.send_answer(action, request, answer, at);
        }
    }

    #[inline(never)]
    fn is_struck_by_outage(&mut self, action: &Action<'m>, request: &mut Request<'m>) -> bool {
        let is_last_leg = usize::from(request.leg) + 1 == request.step.legs.len() || !self.read_lock(action, request);
        let stream = &mut self.workload_luck[action.workload.id.index()].failure;
        self.outages.iter().any(|outage| match outage {
            IncidentKind::Outage { share, calls, .. } => {
                // A partial outage strikes its share of requests, however many legs they have.
                let is_drawn_here = share.0 >= 1.0 || is_last_leg;
                (calls.is_empty() || calls.contains(&request.step.spec.call))
                    && is_drawn_here
                    && happens(*share, stream)
            }
            IncidentKind::Restart { .. } => false,
        })
    }

    pub(super) fn refuse(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, limit: LimitId) {
        let at =
            self.now + self.draw_latency(action.workload, &request.step.legs[usize::from(request.leg)].refusal_latency);
        request.sent = self.now;
        self.send_answer(action, request, Answer::Refused(limit), at);
    }

    #[inline(never)]
    fn send_answer(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, answer: Answer, at: Time) {
        request.answer = answer;
        if at == self.now {
            self.answer(action, request);
        } else {
            let slot = self.park(action, request);
            self.schedule(at, Stage::Answer, Event::Answer(slot));
        }
    }

    /// Whether nothing waits for a success at `at`, so that it can be counted now and needs no event.
    #[inline(always)]
    fn ends_quietly(&self, action: &Action<'m>, request: &Request<'m>, at: Time) -> bool {
        at < self.recorder.until
            && action.workload.ends_quietly
            && !request.step.holds
            && action.outstanding == 1
            && action.step + 1 == action.steps_end
            && action.end == End::Completed
            && action.progress == Progress::Running
            && action.workload.spec.deadline.is_none_or(|deadline| at - action.triggered <= deadline)
    }

    #[inline(always)]
    fn succeed(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, verdict: RequestResult, at: Time) {
        self.conclude(action, request, verdict, at);
        request.phase = Phase::Over;
        self.request_over(action, End::Completed, at);
    }

    #[inline(never)]
    pub(super) fn answer(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        if request.step.holds {
            self.give_back(action, request);
        }
        match request.answer {
            Answer::Ok => self.succeed(action, request, RequestResult::Ok, self.now),
            Answer::Cached => self.succeed(action, request, RequestResult::Cached, self.now),
            Answer::NextLeg => self.continue_with_leg(action, request, request.leg + 1),
            Answer::Conflict => {
                self.recorder.request_tally(action, request).conflicts += 1;
                match self.model.service.on_conflict {
                    Conflict::Fail(error) => {
                        self.turn_down(action, request, RequestResult::Failed(error), Cause::Conflict)
                    }
                    Conflict::Rerun | Conflict::Overwrite => {
                        if action.progress == Progress::Running {
                            self.begin_wait(action, Cause::Conflict, request.made);
                        }
                        self.continue_with_leg(action, request, 0);
                    }
                }
            }
            Answer::Locked => {
                self.conclude(action, request, RequestResult::Locked, self.now);
                self.recorder.refused(action, request, Cause::Lock, self.now);
                if !std::mem::replace(&mut request.was_locked_out, true) {
                    request.locked_since = request.made;
                }
                match &request.step.spec.lock {
                    Some(Lock::Take { retry, .. }) => self.retry(action, request, Cause::Lock, retry.as_ref()),
                    _ => {
                        request.note_failure(Cause::Lock);
                        self.give_up(action, request, End::GaveUp, self.now);
                    }
                }
            }
            Answer::Outage | Answer::Failed => {
                if request.step.legs[usize::from(request.leg)].effect == Effect::Write {
                    self.recorder.request_tally(action, request).unknown_writes += 1;
                    (request.may_have_applied, action.has_unknown_write) = (true, true);
                }
                let cause = if request.answer == Answer::Outage { Cause::Outage } else { Cause::RandomFailures };
                self.turn_down(action, request, RequestResult::Failed(self.model.service.failure_error), cause);
            }
            Answer::Refused(limit) => {
                let error = self.model.service.limits[limit.index()].error;
                self.turn_down(action, request, RequestResult::Dropped { limit, error }, Cause::Limit(limit));
            }
        }
    }

    #[inline(never)]
    fn continue_with_leg(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, leg: u8) {
        (request.leg, request.paid) = (leg, 0);
        if self.server_gone(action.owner).is_some() {
            self.abandon(action, request);
        } else {
            // After a conflict the cached value is the stale one.
            self.begin_leg(action, request, leg > 0);
        }
    }

    pub(super) fn abandon(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        self.leave_line(request);
        self.give_back(action, request);
        self.conclude(action, request, RequestResult::Abandoned, self.now);
        self.give_up(action, request, End::CutOff, self.now);
    }

    /// Counts how an attempt ended.
    #[inline(always)]
    pub(super) fn conclude(&mut self, action: &Action<'m>, request: &Request<'m>, verdict: RequestResult, at: Time) {
        if self.is_witnessed {
            self.witness(action, request, verdict, at);
        }
        match verdict {
            RequestResult::Ok => self.recorder.request_tally(action, request).ok += 1,
            _ => self.count_verdict(action, request, verdict),
        }
    }
}
