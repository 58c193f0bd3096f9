//! One leg of a request: through the caller's limits and the service's, to its answer.

use quotasim_engine::model::*;
use quotasim_engine::random::happens;
use quotasim_engine::{Cause, RequestResult, Span, Time};

use super::limits::Claim;
use super::waiting::{Place, Queue, Reason, Waiter};
use super::{Turn, World};

impl<'m> World<'m> {
    fn leg_of(&self, request: usize) -> &'m Leg {
        &self.call_of(request).legs[self.requests[request].leg]
    }

    fn when_full(&self, limit: LimitId) -> WhenFull {
        self.model.service.limits[limit.index()].when_full
    }

    fn queue_of(&self, limit: LimitId) -> Option<QueueId> {
        if let WhenFull::Wait(queue) = self.when_full(limit) { Some(queue) } else { None }
    }

    fn claims(&self, request: usize, level: &[Charge]) -> Vec<Claim> {
        level.iter().filter_map(|charge| self.claim(&self.requests[request], *charge)).collect()
    }

    /// What a leg owes the limits that live in the caller.
    pub(super) fn caller_claims(&self, request: usize, leg: &Leg) -> Vec<Claim> {
        let claims = leg.levels.iter().flat_map(|level| self.claims(request, level));
        claims.filter(|claim| self.queue_of(claim.limit).is_some()).collect()
    }

    pub(super) fn begin_leg(&mut self, request: usize, leg: usize) {
        let state = &mut self.requests[request];
        (state.leg, state.levels_reached, state.levels_paid) = (leg, 0, 0);
        if self.gone_since(self.actions[self.requests[request].action].who).is_some() {
            return self.finish(request, RequestResult::Abandoned);
        }
        self.admit_leg(request, Place::NONE);
    }

    /// Takes a leg through the levels that it has not paid, the caller's first.
    pub(super) fn admit_leg(&mut self, request: usize, place: Place) {
        for (level, charges) in self.leg_of(request).levels.iter().enumerate().skip(self.requests[request].levels_paid)
        {
            let claims = self.claims(request, charges);
            if self.requests[request].levels_reached == level {
                self.requests[request].levels_reached += 1;
                self.note_demand(&claims);
            }
            for on in claims.clone() {
                let is_in_caller = self.queue_of(on.limit).is_some();
                let reason = if is_in_caller { Reason::Queued } else { Reason::SentBack };
                let waiter = Waiter { request, reason, on, place };
                if !self.has_room(&waiter.on, self.now) || (is_in_caller && !self.may_go(&waiter, self.now)) {
                    if self.queue_of_leg(&waiter).is_none() {
                        claims.iter().for_each(|claim| self.ban_if_full(claim));
                    }
                    return self.hold_or_drop(waiter);
                }
            }
            claims.iter().for_each(|claim| self.pay(claim));
            self.requests[request].paid.extend(claims);
            self.requests[request].levels_paid += 1;
        }
        // Whether an outage strikes decides the latency, so it goes by the lock as it is now.
        let found_held = self.requests[request].found_held;
        self.reach_key(request, self.now);
        self.requests[request].met_outage = self.is_struck(request);
        self.requests[request].found_held = found_held;
        let latency = self.draw_latency(request, self.requests[request].met_outage);
        self.reach_key(request, self.now + Span(latency.0 / 2));
        let failure = self.failure(request);
        if failure.is_none() {
            self.apply(request);
        }
        self.send(request, failure, latency);
    }

    fn reach_key(&mut self, request: usize, at: Time) {
        self.requests[request].takes_effect = at;
        if self.requests[request].leg == 0 {
            let looks_once =
                matches!(self.step_of(&self.requests[request]).lock, Some(Lock::Take { looks_once: true, .. }));
            self.requests[request].found_held =
                (looks_once && self.requests[request].found_held) || self.finds_lock_held(request);
        }
    }

    /// Where a request may wait for a limit that has no room.
    fn queue_of_leg(&self, &Waiter { request, ref on, .. }: &Waiter) -> Option<Queue> {
        match self.when_full(on.limit) {
            WhenFull::Wait(_) => self.queue_for(request, on),
            WhenFull::SendBack => self
                .caller_claims(request, self.leg_of(request))
                .first()
                .and_then(|first| self.queue_for(request, first)),
            WhenFull::Refuse | WhenFull::Pace | WhenFull::Pool { .. } => None,
        }
    }

    fn hold_or_drop(&mut self, waiter: Waiter) {
        let (request, claim) = (waiter.request, waiter.on.clone());
        let (limit, error) = (claim.limit, self.model.service.limits[claim.limit.index()].error);
        let queue = self.queue_of_leg(&waiter);
        if queue.is_some() && self.wait(waiter, queue) {
            return;
        }
        if self.step_of(&self.requests[request]).retry.until_room {
            // A caller can see its own limits, whatever the service says.
            let is_told = self.queue_of(limit).is_some() || !self.call_of(request).hides_retry_time;
            self.requests[request].room_at = if is_told { self.room_at(&claim) } else { self.period_later(&claim) };
        }
        match (queue, self.call_of(request).queue_full_error) {
            (None, _) => {
                let latency = self.draw_latency(request, true);
                self.send(request, Some(RequestResult::Dropped { limit, error }), latency);
            }
            (Some(_), own) => {
                self.fail(request, RequestResult::Dropped { limit, error: own.unwrap_or(error) }, Cause::Limit(limit))
            }
        }
    }

    fn is_last_leg(&self, request: usize) -> bool {
        let (state, step) = (&self.requests[request], self.step_of(&self.requests[request]));
        let is_shut_out = state.found_held && !matches!(step.lock, Some(Lock::Take { writes_when_held: true, .. }));
        step.cancel || is_shut_out || state.leg + 1 == self.call_of(request).legs.len()
    }

    fn is_struck(&mut self, request: usize) -> bool {
        let state = &self.requests[request];
        let (call, is_last) = (self.step_of(state).call, self.is_last_leg(request));
        let rngs = &mut self.workload_rngs[self.actions[state.action].workload].failure;
        self.model.incidents.iter().any(|incident| match &incident.kind {
            IncidentKind::Outage { length, share, calls } => {
                (incident.at..incident.at + *length).contains(&self.now)
                    && (calls.is_empty() || calls.contains(&call))
                    && (is_last || share.0 == 1.0)
                    && happens(*share, rngs)
            }
            IncidentKind::Restart { .. } => false,
        })
    }

    /// How many of its key's writes a leg meets: all for a step with a lock, and otherwise those of other callers.
    fn writes_met(&self, request: usize) -> usize {
        let (state, caller) = (&self.requests[request], self.caller_of(request));
        let (key, has_lock) = (state.full_key(), self.step_of(state).lock.is_some());
        let writes = self.writes.iter().filter(|write| write.1 == key && (has_lock || write.0 != caller));
        writes.count() - usize::from(self.release_ahead(request).is_some())
    }

    /// What goes wrong with a leg that passed every limit. A conflict is `Pending` until the caller has its answer.
    fn failure(&mut self, request: usize) -> Option<RequestResult> {
        let (state, settings) = (&self.requests[request], self.call_of(request));
        let (is_in_outage, is_last) = (state.met_outage, self.is_last_leg(request));
        let is_conflict = settings.on_conflict != Conflict::Overwrite
            && state.leg > 0
            && self.writes_met(request) > state.writes_seen;
        let rngs = &mut self.workload_rngs[self.actions[state.action].workload].failure;
        if is_conflict && !is_in_outage {
            return Some(RequestResult::Pending);
        }
        (is_in_outage || (is_last && happens(settings.failure_rate, rngs)))
            .then_some(RequestResult::Failed(settings.failure_error))
    }

    fn apply(&mut self, request: usize) {
        self.change_items(request);
        self.note_effect(request);
        if self.requests[request].found_held && self.is_last_leg(request) {
            self.ask_holder(request);
        }
        match self.leg_of(request).effect {
            Effect::None => {}
            Effect::Read if self.call_of(request).legs.len() == 1 => {}
            Effect::Read => self.requests[request].writes_seen = self.writes_met(request),
            Effect::Write => {
                self.writes.push((self.caller_of(request), self.requests[request].full_key()));
                self.write_lock(request);
            }
        }
    }

    fn draw_latency(&mut self, request: usize, is_turned_away: bool) -> Span {
        let state = &self.requests[request];
        let refusal_latency = self.call_of(request).refusal_latencies.get(state.leg).filter(|_| is_turned_away);
        let latency = refusal_latency.unwrap_or(&self.leg_of(request).latency);
        latency.draw(&mut self.workload_rngs[self.actions[state.action].workload].latency)
    }

    fn send(&mut self, request: usize, failure: Option<RequestResult>, latency: Span) {
        self.requests[request].sent = Some(self.now);
        match latency {
            Span::ZERO => self.answer_leg(request, failure),
            latency => {
                self.schedule(self.now + latency, Turn::Answers, move |world| world.answer_leg(request, failure))
            }
        }
    }

    pub(super) fn release(&mut self, request: usize) {
        for claim in std::mem::take(&mut self.requests[request].paid) {
            self.give_back(&claim);
        }
    }

    fn answer_leg(&mut self, request: usize, failure: Option<RequestResult>) {
        self.release(request);
        if failure.is_none() && self.leg_of(request).effect != Effect::None {
            self.cache.push((self.caller_of(request), self.requests[request].full_key(), self.now));
        }
        match failure {
            Some(RequestResult::Pending) => {
                self.requests[request].conflicts += 1;
                match self.call_of(request).on_conflict {
                    Conflict::Fail(error) => self.fail(request, RequestResult::Failed(error), Cause::Conflict),
                    _ => {
                        self.note_setback(request, Cause::Conflict);
                        self.begin_leg(request, 0);
                    }
                }
            }
            Some(verdict) => {
                let is_write = self.leg_of(request).effect == Effect::Write;
                self.requests[request].is_unknown_write = is_write && matches!(verdict, RequestResult::Failed(_));
                let cause = match verdict {
                    RequestResult::Dropped { limit, .. } => Cause::Limit(limit),
                    _ if self.requests[request].met_outage => Cause::Outage,
                    _ => Cause::RandomFailures,
                };
                self.fail(request, verdict, cause);
            }
            None if !self.is_last_leg(request) => self.begin_leg(request, self.requests[request].leg + 1),
            None if self.requests[request].found_held => self.fail(request, RequestResult::Locked, Cause::Lock),
            None => self.finish(request, RequestResult::Ok),
        }
    }
}
