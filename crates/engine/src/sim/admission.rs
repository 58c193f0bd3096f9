//! Taking a leg through its limits, level by level.

use super::Sim;
use super::actions::Action;
use super::keys::KeySlot;
use super::owners::Owner;
use super::requests::Request;
use super::servers::ServerSlot;
use super::waiting::{Holder, Lane, QueueKey};
use crate::cause::Cause;
use crate::compiled::CompiledCharge;
use crate::limiter::{AdmitMode, Claim, CounterSlot, Label, Load};
use crate::model::{Algorithm, Budget, Dimension, Limit, LimitId, Otherwise, WhenFull};
use crate::name::Digest;
use crate::observer::RequestResult;
use crate::slab::Slot;
use crate::units::Time;

impl Owner {
    /// False if the limit is for another type of device.
    #[inline]
    pub(super) fn is_judged_by(&self, limit: &Limit) -> bool {
        limit.device_type.is_none_or(|kind| self.device.0 != 0 && kind.0 == u16::from(self.segment))
    }

    /// Its slot for each [`RowOf`](crate::limiter::RowOf).
    #[inline(always)]
    pub(super) fn slots(&self, key: KeySlot) -> [u32; 6] {
        [0, self.server.0, self.caller.client_number(), self.user.0, self.device.0, key.0]
    }
}

/// What every limit wants to know of a request, looked up once.
struct Payer<'a, 'm> {
    action: &'a Action<'m>,
    request: &'a Request<'m>,
    slots: [u32; 6],
    load: Load,
}

impl<'m> Sim<'m> {
    #[inline(always)]
    fn payer<'a>(&self, action: &'a Action<'m>, request: &'a Request<'m>) -> Payer<'a, 'm> {
        let owner = &self.owners[action.owner];
        Payer { action, request, slots: owner.slots(request.key), load: self.servers.loads[owner.server.index()] }
    }

    /// What a request owes one limit; `None` if the limit is for another type of device.
    #[inline(always)]
    fn claim(&mut self, payer: &Payer<'_, 'm>, toll: &CompiledCharge) -> Option<Claim> {
        let counter = match toll.row {
            Some(of) => CounterSlot(payer.slots[of as usize]),
            None => self.find_counter(payer, toll.limit)?,
        };
        Some(Claim { counter, units: toll.units(payer.request.size), server: payer.load })
    }

    #[inline(never)]
    fn find_counter(&mut self, payer: &Payer<'_, 'm>, limit: LimitId) -> Option<CounterSlot> {
        let (action, request) = (payer.action, payer.request);
        let (owner, limiter, spec) = (&self.owners[action.owner], &self.limiters[limit.index()], request.step.spec);
        if !owner.is_judged_by(limiter.limit) {
            return None;
        }
        if let Some(counter) = limiter.in_rows(&payer.slots, action.project, spec.call, spec.store) {
            return Some(counter);
        }
        let by = &limiter.limit.by;
        let digest = self.counter_digest(action, request, limiter.limit);
        if let Some(counter) = limiter.find_hashed(digest) {
            return Some(counter);
        }
        let server = if limiter.by_server { owner.server } else { ServerSlot::NONE };
        let mut initial = self.server_birth(server);
        if by.contains(&Dimension::User) && self.model.people.users.is_some() {
            initial.at = initial.at.max(self.users.slab[owner.user].joined);
        }
        let label = Label { digest, server: server.0, store: spec.store };
        Some(self.limiters[limit.index()].open_hashed(label, initial))
    }

    /// Tells the counter that a request meets from the limit's others.
    pub(super) fn counter_digest(&self, action: &Action<'m>, request: &Request<'m>, limit: &Limit) -> Digest {
        let owner = &self.owners[action.owner];
        let value = |dimension: &Dimension| match dimension {
            Dimension::Server => owner.caller.server_number().into(),
            Dimension::Client => owner.caller.client_number().into(),
            Dimension::User if owner.caller.user_number() != 0 => owner.caller.user_number().into(),
            Dimension::User => self.users.slab[owner.user].number.into(),
            Dimension::Project => action.project.0.into(),
            Dimension::Device => owner.device.0.into(),
            Dimension::Store => self.store_digest(action, request.step, request.part).0,
            Dimension::Key => self.keys.slab[request.key].digest.0,
            Dimension::Call => request.step.spec.call.0.into(),
        };
        limit.by.iter().map(value).fold(Digest::EMPTY, |digest, value| digest.word(value).end())
    }

    /// Whether one limit has room for a request, with nobody ahead of it.
    #[inline(always)]
    fn pass_toll(&mut self, payer: &Payer<'_, 'm>, toll: &CompiledCharge, mut mode: AdmitMode) -> bool {
        let Some(claim) = self.claim(payer, toll) else { return true };
        let is_next = !(toll.has_line
            && self.waiting.is_anyone()
            && self.must_let_others_go(payer.action, payer.request, toll, claim));
        mode.pay &= is_next;
        let has_passed = self.limiters[toll.limit.index()].admit(claim, self.now, mode) && is_next;
        if toll.is_contended && has_passed && mode.pay {
            self.note_charge(payer.action, toll.limit, claim);
        }
        has_passed
    }

    fn holder(&mut self, payer: &Payer<'_, 'm>, toll: &CompiledCharge) -> Holder {
        Holder { limit: toll.limit, claim: self.claim(payer, toll).unwrap_or_default(), lane: Lane::Request }
    }

    /// Charges all of a level's limits, or none and gives the first that holds the request.
    #[inline(never)]
    fn pass_level<'t>(
        &mut self,
        payer: &Payer<'_, 'm>,
        level: &'t [CompiledCharge],
        measure: bool,
    ) -> Option<&'t CompiledCharge> {
        let mut first = None;
        for toll in level {
            if !self.pass_toll(payer, toll, AdmitMode { measure, pay: false }) {
                first = first.or(Some(toll));
            }
        }
        first.or_else(|| level.iter().find(|toll| !self.pass_toll(payer, toll, AdmitMode::PAY)))
    }

    pub(super) fn pass_pacer_toll(
        &mut self,
        action: &Action<'m>,
        request: &Request<'m>,
        toll: &CompiledCharge,
    ) -> Result<(), Holder> {
        if self.is_metering && !request.is_in_line {
            self.meter(action, request, std::slice::from_ref(toll));
        }
        let payer = self.payer(action, request);
        let mode = AdmitMode { measure: self.recorder.is_warm && !request.is_in_line, pay: true };
        if self.pass_toll(&payer, toll, mode) { Ok(()) } else { Err(self.holder(&payer, toll)) }
    }

    /// What holds a guarded request at one of its budgets, if anything does.
    pub(super) fn lacks_reserve(
        &mut self,
        action: &Action<'m>,
        request: &Request<'m>,
        toll: &CompiledCharge,
        budget: Budget,
    ) -> Option<Holder> {
        let mut claim = self.claim(&self.payer(action, request), toll).filter(|_| !self.is_metering)?;
        claim.units += u64::from(budget.reserve);
        let holder = Holder { limit: toll.limit, claim, lane: Lane::Guard(budget.reserve) };
        let must_wait = budget.otherwise == Otherwise::Wait && self.is_behind_in_line(self.age(request), holder);
        (must_wait || !self.limiters[toll.limit.index()].has_room(claim, self.now)).then_some(holder)
    }

    /// Takes the current leg through the levels that it has not paid, and sends it.
    #[inline(always)]
    pub(super) fn advance(&mut self, action: &mut Action<'m>, request: &mut Request<'m>) {
        let leg = &request.step.legs[usize::from(request.leg)];
        if self.is_metering {
            self.meter(action, request, &leg.charges);
        }
        let measured = if self.recorder.is_warm { request.measured.into() } else { usize::MAX };
        let payer = self.payer(action, request);
        let mut paid = usize::from(request.paid);
        while let Some(toll) = leg.charges.get(paid).filter(|_| !self.is_metering) {
            let (level_ends, measure) = (usize::from(toll.level_ends), paid >= measured);
            let holding = if level_ends == paid + 1 {
                (!self.pass_toll(&payer, toll, AdmitMode { measure, pay: true })).then_some(toll)
            } else {
                self.pass_level(&payer, &leg.charges[paid..level_ends], measure)
            };
            if let Some(toll) = holding {
                (request.paid, request.measured) = (paid as u16, level_ends as u16);
                return self.hold_or_refuse(action, request, toll);
            }
            paid = level_ends;
        }
        request.paid = paid as u16;
        self.leave_line(request);
        self.serve(action, request, leg);
    }

    #[inline(never)]
    fn hold_or_refuse(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, toll: &CompiledCharge) {
        let holder = self.holder(&self.payer(action, request), toll);
        let limit = self.limiters[toll.limit.index()].limit;
        let queueing = match limit.when_full {
            WhenFull::SendBack => {
                let judges = |toll: &CompiledCharge| {
                    self.owners[action.owner].is_judged_by(self.limiters[toll.limit.index()].limit)
                };
                request.step.legs[usize::from(request.leg)]
                    .charges
                    .iter()
                    .find(|toll| toll.queue.is_some() && judges(toll))
            }
            _ => Some(toll),
        };
        match queueing.and_then(|toll| self.queue_at(action, request, toll)) {
            Some(queue) if self.has_place(request, queue) => self.wait_in_line(action, request, holder, Some(queue)),
            Some(_) => {
                self.give_back(action, request);
                self.note_refusal(action, request, holder);
                let error = request.step.call.queue_full_error.unwrap_or(limit.error);
                self.turn_down(
                    action,
                    request,
                    RequestResult::Dropped { limit: toll.limit, error },
                    Cause::Limit(toll.limit),
                );
            }
            None => {
                self.leave_line(request);
                self.note_refusal(action, request, holder);
                self.refuse(action, request, toll.limit);
            }
        }
    }

    /// The queue in which a request waits for a limit, if the limit has one.
    fn queue_at(&mut self, action: &Action<'m>, request: &Request<'m>, toll: &CompiledCharge) -> Option<QueueKey> {
        let kind = toll.queue?;
        let counter = self.holder(&self.payer(action, request), toll).claim.counter;
        Some(self.queue_key(self.owners[action.owner].caller, toll.limit, counter, kind))
    }

    fn note_refusal(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, holder: Holder) {
        if request.step.spec.retry.until_room {
            let limiter = &mut self.limiters[holder.limit.index()];
            let is_in_caller = matches!(limiter.limit.when_full, WhenFull::Wait(_));
            let room_at = match limiter.limit.algorithm {
                _ if is_in_caller || !request.step.call.hides_retry_time => limiter.forecast(holder.claim, self.now),
                Algorithm::Concurrency => self.now,
                _ => self.now + limiter.limit.period,
            };
            request.room_at = if room_at == Time::NEVER { self.now } else { room_at };
        }
        self.note_hot_spot(action, request, holder.limit);
        self.lay_blame(action, request, holder);
    }

    /// Ends the current leg's claims on limits of concurrency.
    #[inline(never)]
    pub(super) fn give_back(&mut self, action: &Action<'m>, request: &mut Request<'m>) {
        let paid = std::mem::take(&mut request.paid);
        for toll in &request.step.legs[usize::from(request.leg)].charges[..paid.into()] {
            if self.limiters[toll.limit.index()].limit.algorithm == Algorithm::Concurrency
                && let Some(claim) = self.claim(&self.payer(action, request), toll)
            {
                self.limiters[toll.limit.index()].give_back(claim);
                self.review_counter(toll.limit, claim.counter);
            }
        }
    }
}
