//! One attempt: through the pacer, the guard, the caller's limits and the service's, to its answer.

use quotasim_engine::luck::happens;
use quotasim_engine::model::*;
use quotasim_engine::{Bytes, Span, Time, Verdict};

use super::actions::End;
use super::limits::Bill;
use super::waiting::{Place, Reason, Waiter};
use super::{Caller, Turn, World, retries};

#[derive(Clone, Debug, Default)]
pub(super) struct Request {
    pub(super) action: usize,
    pub(super) step: usize,
    pub(super) part: u32,
    pub(super) attempt: u32,
    last_wait: Option<Span>,
    pub(super) store: String,
    pub(super) key: String,
    pub(super) size: Bytes,
    /// `None` until it is past its pacer and its guard.
    pub(super) made: Option<Time>,
    pub(super) sent: Option<Time>,
    pub(super) waited_for: Option<LimitId>,
    pub(super) outcome: Option<(Time, Verdict)>,
    /// For each of its legs that waited, and its pacer, the limit that was the first to make it.
    pub(super) queued_by: Vec<LimitId>,
    pub(super) conflicts: u64,
    pub(super) is_unknown_write: bool,
    pub(super) follows_unknown_write: bool,
    /// When the limit that refused it would have room.
    room_at: Time,
    leg: usize,
    levels_reached: usize,
    levels_paid: usize,
    paid: Vec<Bill>,
    /// How many writes there had been at its read.
    writes_seen: usize,
}

impl Request {
    pub(super) fn full_key(&self) -> String {
        format!("{}/{}", self.store, self.key)
    }
}

impl<'m> World<'m> {
    pub(super) fn caller_of(&self, request: usize) -> Caller {
        let who = self.actions[self.requests[request].action].who;
        match (who.server, who.client) {
            (Some(server), _) => Caller::Server(server),
            (None, Some(client)) => Caller::Client(client),
            (None, None) => Caller::User(who.user),
        }
    }

    fn call_of(&self, request: usize) -> &'m Call {
        &self.model.service.calls[self.step_of(&self.requests[request]).call.index()]
    }

    fn leg_of(&self, request: usize) -> &'m Leg {
        &self.call_of(request).legs[self.requests[request].leg]
    }

    fn when_full(&self, limit: LimitId) -> WhenFull {
        self.model.service.limits[limit.index()].when_full
    }

    fn bills(&self, request: usize, level: &[Charge]) -> Vec<Bill> {
        level.iter().map(|charge| self.bill(&self.requests[request], *charge)).collect()
    }

    /// What a leg owes the limits that live in the caller, each with its queue.
    fn caller_bills(&self, request: usize, leg: &Leg) -> Vec<(Bill, QueueId)> {
        let bills = leg.levels.iter().flat_map(|level| self.bills(request, level));
        bills
            .filter_map(|bill| match self.when_full(bill.limit) {
                WhenFull::Wait(queue) => Some((bill, queue)),
                _ => None,
            })
            .collect()
    }

    pub(super) fn first_attempt(&self, action: usize, part: u32) -> Request {
        let state = &self.actions[action];
        let step = &self.model.workloads[state.workload].steps[state.step];
        let spell = |template: &Template| -> String {
            let pieces = template.0.iter().map(|piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Variable(Variable::User) => state.who.user.unwrap_or(0).to_string(),
                Piece::Variable(Variable::Server) => state.who.server.unwrap_or(0).to_string(),
                Piece::Variable(Variable::Client) => state.who.client.unwrap_or(0).to_string(),
                Piece::Variable(Variable::Action) => state.number.to_string(),
                Piece::Variable(Variable::Part) => part.to_string(),
                Piece::Variable(other) => panic!("the reference has no {other:?}"),
            });
            pieces.collect()
        };
        let store = &self.model.stores[step.store.index()];
        let (name, key) = (spell(&store.name), spell(&step.key));
        let quantile =
            self.luck.key_quantile(&Store { family: store.family.clone(), name: Template::literal(&name) }, &key);
        let size = step.size.quantile(quantile);
        let store = format!("{}/{name}", store.family);
        Request { action, step: state.step, part, attempt: 1, store, key, size, ..Request::default() }
    }

    /// Ends the request's part if its action has ended or its server is gone.
    fn is_too_late(&mut self, request: usize) -> bool {
        let action = self.requests[request].action;
        let gone = self.gone_since(self.actions[action].who);
        let is_too_late = gone.is_some() || self.actions[action].end.is_some();
        if is_too_late {
            self.end_part(action, End::CutOff, gone.unwrap_or(self.now));
        }
        is_too_late
    }

    pub(super) fn attempt(&mut self, request: Request) {
        let pacer = self.step_of(&request).pace.map(|limit| self.bill(&request, Charge { limit, cost: 1 }));
        self.requests.push(request);
        let request = self.requests.len() - 1;
        if self.is_too_late(request) {
            return;
        }
        let Some(on) = pacer else { return self.look_at_budget(request, Place::NONE) };
        let waiter = Waiter { request, reason: Reason::Pacer, on, place: Place::NONE };
        if self.may_go(&waiter, self.now) {
            self.serve(waiter);
        } else {
            self.wait(waiter, None);
        }
    }

    pub(super) fn serve(&mut self, Waiter { request, reason, on, place }: Waiter) {
        match reason {
            Reason::Pacer | Reason::Guard { .. } if self.is_too_late(request) => {}
            Reason::Pacer => {
                self.pay(&on);
                self.look_at_budget(request, Place::NONE);
            }
            Reason::Guard { .. } => self.look_at_budget(request, place),
            Reason::Queued | Reason::SentBack => self.judge(request, place),
        }
    }

    fn look_at_budget(&mut self, request: usize, place: Place) {
        let step = self.step_of(&self.requests[request]);
        let Some(Budget { reserve, otherwise }) = step.budget else { return self.make(request) };
        let legs = self.call_of(request).legs.iter().take(if step.cancel { 1 } else { 2 });
        let mut waiters = legs.flat_map(|leg| self.caller_bills(request, leg)).map(|(bill, _)| {
            let on = Bill { units: bill.units + u64::from(reserve), ..bill };
            Waiter { request, reason: Reason::Guard { reserve }, on, place }
        });
        let held = waiters.find(|waiter| match otherwise {
            Otherwise::Wait => !self.may_go(waiter, self.now),
            Otherwise::Skip | Otherwise::Retry => !self.has_room(&waiter.on, self.now),
        });
        match (held, otherwise) {
            (None, _) => self.make(request),
            (Some(waiter), Otherwise::Wait) => drop(self.wait(waiter, None)),
            (Some(_), Otherwise::Skip) => self.end_part(self.requests[request].action, End::Skipped, self.now),
            (Some(_), Otherwise::Retry) => self.try_again(request),
        }
    }

    fn make(&mut self, request: usize) {
        self.requests[request].made = Some(self.now);
        let (step, call) = (self.step_of(&self.requests[request]), self.call_of(request));
        if let Some((most, error)) = call.max_size.filter(|(most, _)| self.requests[request].size > *most) {
            if call.legs.iter().any(|leg| leg.effect == Effect::Write) && !step.cancel {
                return self.finish(request, Verdict::Failed(error));
            }
            self.requests[request].size = most;
        }
        let (caller, key) = (self.caller_of(request), self.requests[request].full_key());
        let lifetime = self.model.service.cache_lifetime;
        let mut fresh = self.cache.iter().rev().take_while(|(.., at)| self.now < *at + lifetime);
        if call.legs[0].cacheable && step.use_cache && fresh.any(|held| held.0 == caller && held.1 == key) {
            return self.finish(request, Verdict::Cached);
        }
        self.begin_leg(request, 0);
    }

    fn begin_leg(&mut self, request: usize, leg: usize) {
        let state = &mut self.requests[request];
        (state.leg, state.levels_reached, state.levels_paid) = (leg, 0, 0);
        if self.gone_since(self.actions[self.requests[request].action].who).is_some() {
            return self.finish(request, Verdict::Abandoned);
        }
        self.judge(request, Place::NONE);
    }

    /// Takes a leg through the levels that it has not paid, the caller's first.
    fn judge(&mut self, request: usize, place: Place) {
        for (level, charges) in self.leg_of(request).levels.iter().enumerate().skip(self.requests[request].levels_paid)
        {
            let bills = self.bills(request, charges);
            if self.requests[request].levels_reached == level {
                self.requests[request].levels_reached += 1;
                self.note_demand(request, &bills);
            }
            for on in bills.clone() {
                let is_in_caller = matches!(self.when_full(on.limit), WhenFull::Wait(_));
                let reason = if is_in_caller { Reason::Queued } else { Reason::SentBack };
                let waiter = Waiter { request, reason, on, place };
                if !self.has_room(&waiter.on, self.now) || (is_in_caller && !self.may_go(&waiter, self.now)) {
                    return self.hold_or_drop(waiter);
                }
            }
            bills.iter().for_each(|bill| self.pay(bill));
            self.requests[request].paid.extend(bills);
            self.requests[request].levels_paid += 1;
        }
        let setback = self.setback(request);
        if setback.is_none() {
            self.apply(request);
        }
        self.send(request, setback);
    }

    fn hold_or_drop(&mut self, waiter: Waiter) {
        let (request, bill) = (waiter.request, waiter.on.clone());
        let (limit, error) = (bill.limit, self.model.service.limits[bill.limit.index()].error);
        let queue = match self.when_full(limit) {
            WhenFull::Wait(queue) => Some(queue),
            WhenFull::SendBack => self.caller_bills(request, self.leg_of(request)).first().map(|(_, queue)| *queue),
            WhenFull::Refuse | WhenFull::Pace => None,
        };
        if queue.is_some() && self.wait(waiter, queue) {
            return;
        }
        if self.step_of(&self.requests[request]).retry.until_room {
            self.requests[request].room_at = self.room_at(&bill);
        }
        match (queue, self.call_of(request).queue_full_error) {
            (None, _) => self.send(request, Some(Verdict::Dropped { limit, error })),
            (Some(_), own) => self.finish(request, Verdict::Dropped { limit, error: own.unwrap_or(error) }),
        }
    }

    fn is_last_leg(&self, request: usize) -> bool {
        self.step_of(&self.requests[request]).cancel
            || self.requests[request].leg + 1 == self.call_of(request).legs.len()
    }

    /// What goes wrong with a leg that passed every limit. A conflict is `Pending` until the caller hears of it.
    fn setback(&mut self, request: usize) -> Option<Verdict> {
        let (state, service) = (&self.requests[request], &self.model.service);
        let (call, is_last) = (self.step_of(state).call, self.is_last_leg(request));
        let (caller, key) = (self.caller_of(request), state.full_key());
        let is_conflict = service.on_conflict != Conflict::Overwrite
            && state.leg > 0
            && self.writes[state.writes_seen..].iter().any(|write| write.1 == key && write.0 != caller);
        let luck = &mut self.workload_luck[self.actions[state.action].workload].failure;
        let is_in_outage = self.model.incidents.iter().any(|incident| match &incident.kind {
            IncidentKind::Outage { length, share, calls } => {
                (incident.at..incident.at + *length).contains(&self.now)
                    && (calls.is_empty() || calls.contains(&call))
                    && (is_last || share.0 == 1.0)
                    && happens(*share, luck)
            }
            IncidentKind::Restart { .. } => false,
        });
        if is_conflict && !is_in_outage {
            return Some(Verdict::Pending);
        }
        (is_in_outage || (is_last && happens(service.failure_rate, luck)))
            .then_some(Verdict::Failed(service.failure_error))
    }

    fn apply(&mut self, request: usize) {
        match self.leg_of(request).effect {
            Effect::None => {}
            Effect::Read => self.requests[request].writes_seen = self.writes.len(),
            Effect::Write => self.writes.push((self.caller_of(request), self.requests[request].full_key())),
        }
    }

    fn send(&mut self, request: usize, setback: Option<Verdict>) {
        self.requests[request].sent = Some(self.now);
        let workload = self.actions[self.requests[request].action].workload;
        match self.leg_of(request).latency.draw(&mut self.workload_luck[workload].latency) {
            Span::ZERO => self.hear(request, setback),
            latency => self.schedule(self.now + latency, Turn::Answers, move |world| world.hear(request, setback)),
        }
    }

    fn release(&mut self, request: usize) {
        for bill in std::mem::take(&mut self.requests[request].paid) {
            self.give_back(&bill);
        }
    }

    fn hear(&mut self, request: usize, setback: Option<Verdict>) {
        self.release(request);
        if setback.is_none() && self.leg_of(request).effect != Effect::None {
            self.cache.push((self.caller_of(request), self.requests[request].full_key(), self.now));
        }
        match setback {
            Some(Verdict::Pending) => {
                self.requests[request].conflicts += 1;
                match self.model.service.on_conflict {
                    Conflict::Fail(error) => self.finish(request, Verdict::Failed(error)),
                    _ => self.begin_leg(request, 0),
                }
            }
            Some(verdict) => {
                let is_write = self.leg_of(request).effect == Effect::Write;
                self.requests[request].is_unknown_write = is_write && matches!(verdict, Verdict::Failed(_));
                self.finish(request, verdict);
            }
            None if self.is_last_leg(request) => self.finish(request, Verdict::Ok),
            None => self.begin_leg(request, self.requests[request].leg + 1),
        }
    }

    fn finish(&mut self, request: usize, verdict: Verdict) {
        self.release(request);
        self.requests[request].outcome = Some((self.now, verdict));
        let action = self.requests[request].action;
        match verdict {
            Verdict::Ok | Verdict::Cached => self.end_part(action, End::Completed, self.now),
            Verdict::Abandoned => self.end_part(action, End::CutOff, self.now),
            _ => self.try_again(request),
        }
    }

    fn try_again(&mut self, request: usize) {
        let failed = self.requests[request].clone();
        let (retry, action) = (&self.step_of(&failed).retry, &self.actions[failed.action]);
        if action.end.is_some() || retry.attempts == Some(failed.attempt) {
            return self.end_part(failed.action, End::GaveUp, self.now);
        }
        let is_closing = action.who.server.is_some_and(|server| self.server(server).closed.is_some());
        let luck = &mut self.workload_luck[action.workload].jitter;
        let wait = retries::wait(retry, failed.attempt - 1, failed.last_wait, is_closing, luck);
        let at = failed.room_at.max(self.now) + wait;
        let at = if at == self.now && retry.attempts.is_none() { at + Span::FRAME } else { at };
        let next = Request {
            attempt: failed.attempt + 1,
            last_wait: Some(wait),
            follows_unknown_write: failed.follows_unknown_write || failed.is_unknown_write,
            size: failed.size,
            ..self.first_attempt(failed.action, failed.part)
        };
        self.schedule(at, Turn::RetriesAndSteps, move |world| world.attempt(next));
    }

    /// A closed server's deadline has come: its queues, and its own pacers and guards, are emptied.
    pub(super) fn abandon(&mut self, server: u32) {
        for waiter in std::mem::take(&mut self.waiters) {
            let is_by_server = self.model.service.limits[waiter.on.limit.index()].by.contains(&Dimension::Server);
            match waiter.place.queue {
                _ if self.caller_of(waiter.request) != Caller::Server(server) => self.waiters.push(waiter),
                Some(_) => self.finish(waiter.request, Verdict::Abandoned),
                None if is_by_server => self.end_part(self.requests[waiter.request].action, End::CutOff, self.now),
                None => self.waiters.push(waiter),
            }
        }
    }
}
