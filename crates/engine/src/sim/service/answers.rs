//! What the service answers to a leg that has passed every limit.

use super::{Request, Service};
use crate::compiled::CompiledLeg;
use crate::model::{Effect, IncidentKind, LimitId};
use crate::sim::population::{Caller, Owner};
use crate::units::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Answer {
    /// The request has done its job.
    Ok,
    Cached,
    /// Its read is done, and its write is next.
    NextLeg,
    Locked,
    Conflict,
    Outage,
    RandomFailure,
    Refused(LimitId),
}

impl Answer {
    /// Whether the leg read or wrote its key.
    #[inline(always)]
    pub(in crate::sim) fn took_effect(self) -> bool {
        matches!(self, Self::Ok | Self::NextLeg | Self::Locked)
    }
}

impl<'m> Service<'m> {
    #[inline(never)]
    pub(in crate::sim) fn answer_from_cache(&self, now: Time, caller: Caller, request: &mut Request<'m>) -> Answer {
        Some(self.read_key(now, caller, request)).filter(|answer| *answer != Answer::Ok).unwrap_or(Answer::Cached)
    }

    #[inline(always)]
    pub(super) fn serve(
        &mut self,
        now: Time,
        owner: &Owner,
        request: &mut Request<'m>,
        leg: &CompiledLeg,
    ) -> (Answer, Time) {
        request.progress.has_stolen_lock = false;
        let is_struck = !self.outages.is_empty() && self.is_struck_by_outage(now, owner.caller, *request);
        let at = now
            + self.rngs[request.workload.index()].latency(if is_struck { &leg.refusal_latency } else { &leg.latency });
        let mut answer = match leg.effect {
            _ if is_struck => Answer::Outage,
            _ if leg.stands_alone => Answer::Ok,
            Effect::Write if request.progress.leg > 0 => self.check_write(now.halfway_to(at), owner.caller, request),
            _ => self.read_key(now.halfway_to(at), owner.caller, request),
        };
        let rngs = &mut self.rngs[request.workload.index()];
        if matches!(answer, Answer::Ok | Answer::Locked) && rngs.fails(request.step.call.failure_rate) {
            answer = Answer::RandomFailure;
        }

        if leg.marks_key && answer.took_effect() {
            if leg.effect == Effect::Write {
                self.write_key(now, at, owner.caller, request);
            }
            if answer == Answer::Locked {
                self.ask_holder(request);
            }
            if self.compiled.caches {
                self.refresh_cache(now, request, owner.caller, at);
            }
        }
        (answer, at)
    }

    #[inline(never)]
    fn is_struck_by_outage(&mut self, now: Time, caller: Caller, mut request: Request<'m>) -> bool {
        let is_last_leg = usize::from(request.progress.leg) + 1 == request.step.legs.len()
            || !self.read_lock(now, caller, &mut request);
        let rngs = &mut self.rngs[request.workload.index()];
        self.outages.iter().any(|outage| {
            let IncidentKind::Outage { share, calls, .. } = outage else { return false };
            // A partial outage strikes its share of requests, however many legs they have.
            let is_drawn_here = share.0 >= 1.0 || is_last_leg;
            (calls.is_empty() || calls.contains(&request.step.spec.call)) && is_drawn_here && rngs.fails(*share)
        })
    }
}
