//! One attempt: through the pacer, the guard and the cache to its legs, and from its outcome to the next attempt.

use quotasim_engine::model::*;
use quotasim_engine::{Bytes, Cause, RequestResult, Span, Time};

use super::actions::End;
use super::keys::Values;
use super::limits::Claim;
use super::retries::{self, Tries};
use super::waiting::{Place, Reason, Waiter};
use super::{Caller, Turn, World};

#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub(super) action: usize,
    pub(super) step: usize,
    pub(super) part: u32,
    pub(super) attempt: u32,
    /// The earlier attempts that used up the step's own retry, and its lock's.
    failures: Tries,
    lock_tries: Tries,
    pub(super) store: String,
    pub(super) key: String,
    pub(super) size: Bytes,
    /// `None` until it is past its pacer and its guard.
    pub(super) amounts: Vec<(AmountId, u64)>,
    pub(super) subscribers: u32,
    pub(super) made: Option<Time>,
    pub(super) sent: Option<Time>,
    pub(super) waited_for: Option<LimitId>,
    pub(super) outcome: Option<(Time, RequestResult)>,
    /// For each of its legs that waited, and its pacer: when, and the limit that was the first to make it.
    pub(super) queued_by: Vec<(Time, LimitId)>,
    /// Why this attempt failed, if it did.
    pub(super) refused_for: Option<Cause>,
    /// The last failure among it and the earlier attempts; a random one only if there was no other.
    pub(super) failure: Option<Cause>,
    pub(super) conflicts: u64,
    pub(super) met_outage: bool,
    pub(super) found_held: bool,
    /// When the first of the earlier attempts that found the lock held was made.
    pub(super) first_found_held: Option<Time>,
    pub(super) has_stolen_lock: bool,
    /// Whether a whole round of attempts has ended at a held lock.
    pub(super) is_stealing: bool,
    pub(super) is_unknown_write: bool,
    pub(super) follows_unknown_write: bool,
    /// When the limit that refused it would have room.
    pub(super) room_at: Time,
    /// The place that its first attempt took at a guard that keeps places.
    kept_place: Option<Place>,
    pub(super) leg: usize,
    pub(super) levels_reached: usize,
    pub(super) levels_paid: usize,
    pub(super) paid: Vec<Claim>,
    /// When its latest leg takes effect.
    pub(super) takes_effect: Time,
    /// How many writes its read met.
    pub(super) writes_seen: usize,
}

impl Request {
    pub(super) fn full_key(&self) -> String {
        format!("{}/{}", self.store, self.key)
    }
}

impl<'m> World<'m> {
    pub(super) fn caller_of(&self, request: usize) -> Caller {
        self.actions[self.requests[request].action].who.caller()
    }

    pub(super) fn call_of(&self, request: usize) -> &'m Call {
        &self.model.service.calls[self.step_of(&self.requests[request]).call.index()]
    }

    pub(super) fn first_attempt(&self, action: usize, part: u32) -> Request {
        let state = &self.actions[action];
        let step = &self.model.workloads[state.workload].steps[state.step];
        let values = Values { who: state.who, draws: state.firing.draws, action: state.number, part };
        let (row, (_, store)) = (self.row_of(state), self.spell_store(step, values));
        let key = row.map(|row| row.key.clone()).filter(|key| !key.is_empty());
        let key = key.unwrap_or_else(|| self.spell(&step.key, values));
        Request { action, step: state.step, part, attempt: 1 + state.earlier_retries, store, key, ..Request::default() }
    }

    /// A log's own, or the key's if the call stores data, or else a new draw. Retries send the same again.
    pub(super) fn size_of(&mut self, request: &Request) -> Bytes {
        let (action, step) = (&self.actions[request.action], self.step_of(request));
        if let Some(size) = self.row_of(action).and_then(|row| row.size) {
            return size;
        }
        if self.model.service.calls[step.call.index()].legs.iter().all(|leg| leg.effect == Effect::None) {
            return step.size.draw(&mut self.workload_rngs[action.workload].size);
        }
        let values = Values { who: action.who, draws: action.firing.draws, action: action.number, part: request.part };
        step.size.quantile(self.rng_source.key_quantile(&self.spell_store(step, values).0, &request.key))
    }

    /// Ends the request's part if its action has ended or its server is gone.
    fn is_too_late(&mut self, request: usize) -> bool {
        let action = self.requests[request].action;
        let gone = self.gone_since(self.actions[action].who);
        let is_too_late = gone.is_some() || self.actions[action].end.is_some();
        if is_too_late {
            self.end_part(request, End::CutOff, gone.unwrap_or(self.now));
        }
        is_too_late
    }

    fn has_stopped(&self, request: &Request) -> bool {
        let action = &self.actions[request.action];
        match self.step_of(request).retry.stop_on {
            None => false,
            Some(Stop::Leave) => action.firing.row.is_some() || !self.owners[action.firing.actor.owner].is_present,
            Some(Stop::Close) => action.who.server.is_some_and(|server| self.server(server).closed.is_some()),
        }
    }

    fn has_waiters_at(&self, pacer: &Claim) -> bool {
        self.waiters.iter().any(|waiter| {
            matches!(waiter.reason, Reason::Pacer)
                && (waiter.on.limit, waiter.on.counter) == (pacer.limit, pacer.counter)
        })
    }

    pub(super) fn attempt(&mut self, request: Request) {
        let pacer = self.step_of(&request).pace.and_then(|limit| self.claim(&request, Charge { limit, cost: 1 }));
        self.requests.push(request);
        let request = self.requests.len() - 1;
        self.assume_lock(request);
        if self.is_too_late(request) {
            return;
        }
        if self.requests[request].failure.is_some() && self.has_stopped(&self.requests[request]) {
            return self.end_part(request, End::GaveUp, self.now);
        }
        self.note_wait(self.requests[request].action, Cause::Latency);
        if self.hands_over(request) {
            return;
        }
        self.note_demand(pacer.as_slice());
        let Some(on) = pacer else { return self.look_at_budget(request, Place::NONE) };
        let waiter = Waiter { request, reason: Reason::Pacer, on, place: Place::NONE };
        if self.may_go(&waiter, self.now) {
            self.pay(&waiter.on);
            self.look_at_budget(request, Place::NONE);
        } else if self.step_of(&self.requests[request]).skips_if_queued && self.has_waiters_at(&waiter.on) {
            self.requests[request].failure = Some(Cause::Limit(waiter.on.limit));
            self.end_part(request, End::Skipped, self.now);
        } else {
            self.wait(waiter, None);
        }
    }

    pub(super) fn serve(&mut self, Waiter { request, reason, on, place }: Waiter) {
        self.note_wait(self.requests[request].action, Cause::Latency);
        match reason {
            Reason::Pacer | Reason::Guard { .. } if self.is_too_late(request) => {}
            Reason::Pacer | Reason::Guard { .. } if self.has_stopped(&self.requests[request]) => {
                self.requests[request].failure.get_or_insert(Cause::Limit(on.limit));
                self.end_part(request, End::GaveUp, self.now);
            }
            Reason::Pacer | Reason::Guard { .. } if self.hands_over(request) => {}
            Reason::Pacer => {
                self.pay(&on);
                self.look_at_budget(request, Place::NONE);
            }
            Reason::Guard { .. } => self.look_at_budget(request, place),
            Reason::Queued | Reason::SentBack => self.admit_leg(request, place),
        }
    }

    fn look_at_budget(&mut self, request: usize, place: Place) {
        let step = self.step_of(&self.requests[request]);
        let Some(Budget { reserve, otherwise }) = step.budget else { return self.make(request) };
        if otherwise == Otherwise::KeepPlace && self.requests[request].kept_place.is_none() {
            self.requests[request].kept_place = Some(Place { ticket: self.next_ticket(), queue: None });
        }
        let place = self.requests[request].kept_place.unwrap_or(place);
        let otherwise = if otherwise == Otherwise::KeepPlace { Otherwise::Wait } else { otherwise };
        let legs = self.call_of(request).legs.iter().take(if step.cancel { 1 } else { 2 });
        let mut waiters = legs.flat_map(|leg| self.caller_claims(request, leg)).map(|claim| {
            let on = Claim { units: claim.units + u64::from(reserve), ..claim };
            Waiter { request, reason: Reason::Guard { reserve }, on, place }
        });
        let held = waiters.find(|waiter| match otherwise {
            Otherwise::Wait | Otherwise::KeepPlace => !self.may_go(waiter, self.now),
            Otherwise::Skip | Otherwise::Retry => !self.has_room(&waiter.on, self.now),
        });
        if let Some(waiter) = held.as_ref().filter(|_| otherwise != Otherwise::Wait) {
            self.requests[request].failure = Some(Cause::Limit(waiter.on.limit));
        }
        match (held, otherwise) {
            (None, _) => self.make(request),
            (Some(waiter), Otherwise::Wait | Otherwise::KeepPlace) => drop(self.wait(waiter, None)),
            (Some(_), Otherwise::Skip) => self.end_part(request, End::Skipped, self.now),
            (Some(waiter), Otherwise::Retry) => self.try_again(request, Cause::Limit(waiter.on.limit)),
        }
    }

    fn make(&mut self, request: usize) {
        self.requests[request].made = Some(self.now);
        let (step, call) = (self.step_of(&self.requests[request]), self.call_of(request));
        if let Some((most, error)) = call.max_size.filter(|(most, _)| self.requests[request].size > *most) {
            if call.legs.iter().any(|leg| leg.effect == Effect::Write) && !step.cancel {
                return self.fail(request, RequestResult::Failed(error), Cause::TooLarge);
            }
            self.requests[request].size = most;
        }
        let (caller, key) = (self.caller_of(request), self.requests[request].full_key());
        let lifetime = call.cache_lifetime;
        let mut fresh = self.cache.iter().rev().take_while(|(.., at)| self.now < *at + lifetime);
        if call.legs[0].cacheable && step.use_cache && fresh.any(|held| held.0 == caller && held.1 == key) {
            self.requests[request].takes_effect = self.now;
            self.note_effect(request);
            return self.finish(request, RequestResult::Cached);
        }
        self.begin_leg(request, 0);
    }

    /// Ends an attempt that worked or was abandoned.
    pub(super) fn finish(&mut self, request: usize, verdict: RequestResult) {
        self.release(request);
        if verdict == RequestResult::Ok {
            self.refund_retries(request);
        }
        self.requests[request].outcome = Some((self.now, verdict));
        self.end_part(
            request,
            if verdict == RequestResult::Abandoned { End::CutOff } else { End::Completed },
            self.now,
        );
    }

    pub(super) fn fail(&mut self, request: usize, verdict: RequestResult, cause: Cause) {
        self.release(request);
        let state = &mut self.requests[request];
        (state.outcome, state.refused_for) = (Some((self.now, verdict)), Some(cause));
        state.failure = state.failure.filter(|_| cause == Cause::RandomFailures).or(Some(cause));
        if cause == Cause::Lock && !matches!(self.step_of(&self.requests[request]).lock, Some(Lock::Take { .. })) {
            self.end_part(request, End::GaveUp, self.now);
        } else {
            if cause == Cause::Lock {
                self.follow_up(self.requests[request].action, |on| on == Ending::Locked);
            }
            self.try_again(request, cause);
        }
    }

    fn try_again(&mut self, request: usize, cause: Cause) {
        let mut failed = self.requests[request].clone();
        let (step, action) = (self.step_of(&failed), &self.actions[failed.action]);
        let was_locked_out = matches!(failed.outcome, Some((_, RequestResult::Locked)));
        let (retry, tries) = match &step.lock {
            Some(Lock::Take { retry: Some(retry), .. }) if was_locked_out => (retry, &mut failed.lock_tries),
            _ => (&step.retry, &mut failed.failures),
        };

        let is_closing = action.who.server.is_some_and(|server| self.server(server).closed.is_some());
        let is_last = retry.attempts == Some(tries.count + 1);
        let repeat = if is_closing { retry.closing_repeat_after.or(retry.repeat_after) } else { retry.repeat_after };
        let begins_stealing = is_last
            && repeat.is_none()
            && was_locked_out
            && !failed.is_stealing
            && matches!(step.lock, Some(Lock::Take { steal: Some(Steal::OutOfAttempts), .. }));
        if action.end.is_some()
            || self.has_stopped(&self.requests[request])
            || (is_last && repeat.is_none() && !begins_stealing)
        {
            return self.end_part(request, End::GaveUp, self.now);
        }
        let rngs = &mut self.workload_rngs[action.workload].jitter;
        let wait = if is_last { repeat.unwrap_or_default() } else { retries::wait(retry, *tries, is_closing, rngs) };
        if retry.quota.is_some_and(|quota| !self.pay_for_retry(request, quota)) {
            return self.end_part(request, End::GaveUp, self.now);
        }
        *tries = if is_last { Tries::default() } else { Tries { count: tries.count + 1, last_wait: Some(wait) } };
        let at = failed.room_at.max(self.now) + wait;
        let at = if at == self.now && retry.attempts.is_none() { at + Span::FRAME } else { at };
        let next = Request {
            kept_place: self.requests[request].kept_place,
            attempt: failed.attempt + 1,
            is_stealing: failed.is_stealing || begins_stealing,
            failures: failed.failures,
            lock_tries: failed.lock_tries,
            first_found_held: failed.first_found_held.or(failed.made.filter(|_| was_locked_out)),
            follows_unknown_write: failed.follows_unknown_write || failed.is_unknown_write,
            size: failed.size,
            amounts: failed.amounts.clone(),
            subscribers: failed.subscribers,
            failure: failed.failure,
            ..self.first_attempt(failed.action, failed.part)
        };
        self.note_setback(request, cause);
        let action = &mut self.actions[failed.action];
        action.retries += 1;
        if retry.from_first_step && failed.step > 0 {
            (action.step, action.earlier_retries) = (0, action.retries);
            return self.schedule(at, Turn::RetriesAndSteps, move |world| world.begin_step(failed.action));
        }
        let watches_server = is_last && repeat.is_some() && !is_closing && std::ptr::eq(retry, &step.retry);
        self.attempt_by(next, at, retry.closing_repeat_after.filter(|_| watches_server));
    }

    /// Makes an attempt at `at`, or at an earlier look that finds its server closed or its action over.
    fn attempt_by(&mut self, next: Request, at: Time, look_every: Option<Span>) {
        let look = look_every.map_or(at, |every| at.min(self.now + every));
        self.schedule(look, Turn::RetriesAndSteps, move |world| {
            let action = &world.actions[next.action];
            let is_closing = action.who.server.is_some_and(|server| world.server(server).closed.is_some());
            if look == at || is_closing || action.end.is_some() || world.has_stopped(&next) {
                world.attempt(next);
            } else {
                world.attempt_by(next, at, look_every);
            }
        });
    }

    /// A closed server's deadline has come: its queues, and its own pacers and guards, are emptied.
    pub(super) fn abandon(&mut self, server: u32) {
        for waiter in std::mem::take(&mut self.waiters) {
            let is_by_server = self.model.service.limits[waiter.on.limit.index()].by.contains(&Dimension::Server);
            match waiter.place.queue {
                _ if self.caller_of(waiter.request) != Caller::Server(server) => self.waiters.push(waiter),
                Some(_) => self.finish(waiter.request, RequestResult::Abandoned),
                None if is_by_server => self.end_part(waiter.request, End::CutOff, self.now),
                None => self.waiters.push(waiter),
            }
        }
    }
}
