//! What the service does with a leg that reaches it, and what the caller does with the answer.

use super::Sim;
use super::actions::{End, Progress};
use super::event::{Event, Stage};
use super::requests::{Phase, RequestSlot};
use crate::luck::happens;
use crate::model::{Conflict, Effect, IncidentKind, LimitId, Lock};
use crate::observer::Verdict;
use crate::units::{Span, Time};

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
    Failed,
    Refused(LimitId),
}

impl Sim<'_> {
    #[inline(always)]
    pub(super) fn begin_leg(&mut self, slot: RequestSlot, may_use_cache: bool) {
        let request = &mut self.requests[slot];
        (request.paid, request.measured) = (0, 0);
        if self.plan.caches
            && may_use_cache
            && request.step.legs[usize::from(request.leg)].cacheable
            && request.step.spec.use_cache
            && self.is_cached(slot)
        {
            return self.answer_from_cache(slot);
        }
        self.advance(slot);
    }

    #[inline(never)]
    fn answer_from_cache(&mut self, slot: RequestSlot) {
        let answer = self.read_key(slot);
        self.requests[slot].answer = if answer == Answer::Ok { Answer::Cached } else { answer };
        self.answer(slot, self.now);
    }

    /// A leg has passed every limit.
    #[inline(always)]
    pub(super) fn serve(&mut self, slot: RequestSlot) {
        let request = &self.requests[slot];
        let (step, leg) = (request.step, &request.step.legs[usize::from(request.leg)]);
        let workload = self.actions[request.action].workload.id;
        let follows_read = request.leg > 0;
        let mut answer = match leg.effect {
            _ if !self.outages.is_empty() && self.is_struck_by_outage(slot) => Answer::Failed,
            _ if step.legs.len() == 1 && step.spec.lock.is_none() => Answer::Ok,
            Effect::Write if follows_read => self.check_write(slot),
            _ => self.read_key(slot),
        };
        let luck = &mut self.workload_luck[workload.index()];
        if matches!(answer, Answer::Ok | Answer::Locked) && happens(self.model.service.failure_rate, &mut luck.failure)
        {
            answer = Answer::Failed;
        }
        let at = self.now + leg.latency.draw(&mut luck.latency);
        if step.needs_key && leg.effect != Effect::None && !matches!(answer, Answer::Failed | Answer::Conflict) {
            self.apply_to_key(slot, leg.effect, at);
        }
        self.send_answer(slot, answer, at);
    }

    #[inline(never)]
    fn is_struck_by_outage(&mut self, slot: RequestSlot) -> bool {
        let request = &self.requests[slot];
        let stream = &mut self.workload_luck[self.actions[request.action].workload.id.index()].failure;
        self.outages.iter().any(|outage| match outage {
            IncidentKind::Outage { share, calls, .. } => {
                // A partial outage strikes its share of requests, however many legs they have.
                let is_drawn_here = share.0 >= 1.0 || usize::from(request.leg) + 1 == request.step.legs.len();
                (calls.is_empty() || calls.contains(&request.step.spec.call))
                    && is_drawn_here
                    && happens(*share, stream)
            }
            IncidentKind::Restart { .. } => false,
        })
    }

    pub(super) fn refuse(&mut self, slot: RequestSlot, limit: LimitId) {
        let request = &self.requests[slot];
        let stream = &mut self.workload_luck[self.actions[request.action].workload.id.index()].latency;
        let at = self.now + request.step.legs[usize::from(request.leg)].latency.draw(stream);
        self.send_answer(slot, Answer::Refused(limit), at);
    }

    #[inline(always)]
    fn send_answer(&mut self, slot: RequestSlot, answer: Answer, at: Time) {
        let request = &mut self.requests[slot];
        (request.answer, request.sent) = (answer, self.now);
        if answer == Answer::Ok && self.ends_quietly(slot, at) {
            self.succeed(slot, Verdict::Ok, at);
        } else if at == self.now {
            self.answer(slot, at);
        } else {
            self.schedule(at, Stage::Answer, Event::Answer(slot));
        }
    }

    /// Whether nothing waits for a success at `at`, so that it can be counted now and needs no event.
    #[inline(always)]
    fn ends_quietly(&self, slot: RequestSlot, at: Time) -> bool {
        let request = &self.requests[slot];
        let action = &self.actions[request.action];
        at < self.end
            && action.workload.ends_quietly
            && !request.step.holds
            && action.outstanding == 1
            && action.step + 1 == action.steps_end
            && action.end == End::Completed
            && action.progress == Progress::Running
            && at - action.start <= action.workload.spec.deadline.unwrap_or(Span(u64::MAX))
    }

    #[inline(always)]
    fn succeed(&mut self, slot: RequestSlot, verdict: Verdict, at: Time) {
        self.conclude(slot, verdict, at);
        self.finish_request(slot, End::Completed, at);
    }

    #[inline(never)]
    pub(super) fn answer(&mut self, slot: RequestSlot, at: Time) {
        let request = self.requests[slot];
        if request.step.holds {
            self.give_back(slot);
        }
        match request.answer {
            Answer::Ok => self.succeed(slot, Verdict::Ok, at),
            Answer::Cached => self.succeed(slot, Verdict::Cached, at),
            Answer::NextLeg => self.continue_with_leg(slot, request.leg + 1),
            Answer::Conflict => {
                self.recorder.tally(request.cell).conflicts += 1;
                match self.model.service.on_conflict {
                    Conflict::Fail(error) => self.turn_down(slot, Verdict::Failed(error)),
                    Conflict::Rerun | Conflict::Overwrite => self.continue_with_leg(slot, 0),
                }
            }
            Answer::Locked => {
                self.conclude(slot, Verdict::Locked, at);
                match &request.step.spec.lock {
                    Some(Lock::Take { retry, .. }) => {
                        self.details(slot).locked_since.get_or_insert(request.made);
                        self.retry(slot, retry.as_ref());
                    }
                    _ => self.finish_request(slot, End::GaveUp, at),
                }
            }
            Answer::Failed => {
                if request.step.legs[usize::from(request.leg)].effect == Effect::Write {
                    self.recorder.tally(request.cell).unknown_writes += 1;
                    self.requests[slot].may_have_applied = true;
                    self.actions[request.action].has_unknown_write = true;
                }
                self.turn_down(slot, Verdict::Failed(self.model.service.failure_error));
            }
            Answer::Refused(limit) => {
                let error = self.model.service.limits[limit.index()].error;
                self.turn_down(slot, Verdict::Dropped { limit, error });
            }
        }
    }

    fn continue_with_leg(&mut self, slot: RequestSlot, leg: u8) {
        let request = &mut self.requests[slot];
        (request.leg, request.paid) = (leg, 0);
        if self.server_gone(self.requests[slot].owner).is_some() {
            self.abandon(slot);
        } else {
            // After a conflict the cached value is the stale one.
            self.begin_leg(slot, leg > 0);
        }
    }

    /// Counts how an attempt ended.
    #[inline(always)]
    pub(super) fn conclude(&mut self, slot: RequestSlot, verdict: Verdict, at: Time) {
        if self.tracer.is_some() || self.replays.is_judging {
            self.witness(slot, verdict, at);
        }
        let request = &mut self.requests[slot];
        request.phase = Phase::Unmade;
        match verdict {
            Verdict::Ok => self.recorder.tally(request.cell).ok += 1,
            _ => self.count_verdict(slot, verdict),
        }
    }
}
