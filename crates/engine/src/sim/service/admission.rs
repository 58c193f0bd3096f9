//! Taking a leg through its limits, level by level.

use smallvec::SmallVec;

use super::claims::{RequestContext, judges, row_slots};
use super::waiting::Lane;
use super::{Answer, Blocker, Request, Service};
use crate::compiled::CompiledCharge;
use crate::limiter::{AdmitMode, Claim, CounterSlot};
use crate::model::{Budget, ItemChange, LimitId, Otherwise, WhenFull};
use crate::sim::clock::Clock;
use crate::sim::ids::ServerSlot;
use crate::sim::population::Population;
use crate::slab::Slot;
use crate::units::Time;

/// What happens to a leg for which a limit has no room.
pub(in crate::sim) enum Shortage {
    /// Its sender must give it a ticket, and call [`Service::wait`].
    Wait(Blocker),
    /// Its sender knows at once.
    QueueFull(Refusal),
    /// The refusal arrives at this time.
    Refused(Refusal, Time),
}

pub(in crate::sim) struct Refusal {
    pub(in crate::sim) limit: LimitId,
    /// For a step that retries `until_room`: when its sender expects room. Otherwise 0s.
    pub(in crate::sim) room_at: Time,
    /// If projects share the limit's counter: how many of the charges in the way each project made. Otherwise empty.
    pub(in crate::sim) filled_by: Vec<u32>,
}

impl<'m> Service<'m> {
    /// Whether one limit has room for a request, with nobody ahead of it.
    #[inline(always)]
    fn admit(
        &mut self,
        context: &RequestContext<'_, 'm>,
        charge: &CompiledCharge,
        claim: Claim,
        mut mode: AdmitMode,
    ) -> bool {
        let owner = || &context.population[context.request.owner];
        let is_behind = charge.has_line
            && (charge.is_strict || self.limiters[charge.limit.index()].has_waiters(claim.counter))
            && self.is_behind(context.request, owner().caller, Blocker::new(charge.limit, claim));
        mode.pay &= !is_behind;
        let is_admitted = self.limiters[charge.limit.index()].admit(claim, context.now, mode) && !is_behind;
        if charge.is_contended && is_admitted && mode.pay {
            self.note_charge(context.population, context.request, charge.limit, claim);
        }
        is_admitted
    }

    fn blocker(&mut self, context: &RequestContext<'_, 'm>, charge: &CompiledCharge) -> Blocker {
        Blocker::new(charge.limit, self.claim(context, charge).unwrap_or_default())
    }

    /// Pays all of a level's limits, or pays none and gives the first that has no room.
    #[inline(never)]
    fn admit_level(
        &mut self,
        now: Time,
        population: &Population<'m>,
        request: &Request<'m>,
        level: &'m [CompiledCharge],
        measure: bool,
    ) -> Option<&'m CompiledCharge> {
        let (context, mut claims) = (self.context(now, population, request), SmallVec::<[_; 8]>::new());
        for charge in level {
            if let Some(claim) = self.claim(&context, charge) {
                self.limiters[charge.limit.index()].prefetch(claim.counter);
                claims.push((charge, claim));
            }
        }
        let (mut first, is_alone) = (None, claims.len() == 1);
        for &(charge, claim) in &claims {
            // A removal asks for no room, even where the allowance has shrunk below what is held.
            let is_removal =
                charge.holds_items && matches!(request.step.call.items, ItemChange::Remove | ItemChange::Pop);
            self.limiters[charge.limit.index()].offered += u64::from(measure && is_removal);
            if !self.admit(&context, charge, claim, AdmitMode { measure: measure && !is_removal, pay: is_alone }) {
                first = first.or(Some(charge));
            }
        }
        if first.is_some() || is_alone {
            return first;
        }
        claims.iter().find(|(charge, claim)| !self.admit(&context, charge, *claim, AdmitMode::PAY)).map(|full| full.0)
    }

    /// Pays the levels that the current leg has not paid, up to the first limit that has no room.
    #[inline(never)]
    fn pay(&mut self, now: Time, population: &Population<'m>, request: &mut Request<'m>) -> Option<&'m CompiledCharge> {
        let (charges, owner) = (&request.leg().charges[..], &population[request.owner]);
        let (slots, server) = (row_slots(owner, request.key), self.loads[owner.server.index()]);
        let measured = if self.is_measuring { request.progress.measured.into() } else { usize::MAX };
        let mut paid = usize::from(request.progress.paid);
        while let Some(charge) = charges.get(paid) {
            let (level_ends, measure) = (usize::from(charge.level_ends), paid >= measured);
            let full = 'level: {
                if let (Some((of, offset)), true) = (charge.row, charge.is_plain) {
                    let (counter, units) = (CounterSlot(slots[of as usize] + offset), self.units(request, charge));
                    let limiter = &mut self.limiters[charge.limit.index()];
                    if !limiter.has_waiters(counter) {
                        let mode = AdmitMode { measure, pay: true };
                        break 'level (!limiter.admit_rate(Claim { counter, units, server }, now, mode))
                            .then_some(charge);
                    }
                }
                self.admit_level(now, population, request, &charges[paid..level_ends], measure)
            };
            if full.is_some() {
                (request.progress.paid, request.progress.measured) = (paid as u16, level_ends as u16);
                return full;
            }
            paid = level_ends;
        }
        request.progress.paid = paid as u16;
        None
    }

    /// Takes a request through its pacer.
    pub(in crate::sim) fn pace(
        &mut self,
        now: Time,
        population: &Population<'m>,
        request: &Request<'m>,
        pacer: &CompiledCharge,
    ) -> Result<(), Blocker> {
        let context = self.context(now, population, request);
        let mode = AdmitMode { measure: self.is_measuring && !request.is_in_line(), pay: true };
        match self.claim(&context, pacer) {
            Some(claim) if !self.admit(&context, pacer, claim, mode) => Err(Blocker::new(pacer.limit, claim)),
            _ => Ok(()),
        }
    }

    /// Checks that each of the caller's own limits could pay for a request and keep the budget's reserve.
    pub(in crate::sim) fn check_budget(
        &mut self,
        now: Time,
        population: &Population<'m>,
        request: &Request<'m>,
        budget: Budget,
        kept_place: Option<u64>,
    ) -> Result<(), Blocker> {
        let place = kept_place.unwrap_or_else(|| self.place_in_line(request));
        let (context, is_enforced) = (self.context(now, population, request), self.enforces_limits);
        for charge in request.step.legs.iter().flat_map(|leg| &leg.charges).filter(|charge| charge.queue.is_some()) {
            let Some(mut claim) = self.claim(&context, charge).filter(|_| is_enforced) else { continue };
            claim.units += u64::from(budget.reserve);
            let blocker = Blocker { lane: Lane::Guard(budget.reserve), ..Blocker::new(charge.limit, claim) };
            let must_wait = matches!(budget.otherwise, Otherwise::Wait | Otherwise::KeepPlace)
                && self.is_behind_in_line(place, blocker);
            if must_wait || !self.limiters[charge.limit.index()].has_room(claim, now) {
                return Err(blocker);
            }
        }
        Ok(())
    }

    /// The most that a request could cost now and still pass all of the caller's own limits; `None` if it has none.
    pub(in crate::sim) fn budget(
        &mut self,
        now: Time,
        population: &Population<'m>,
        request: &Request<'m>,
    ) -> Option<u64> {
        let context = self.context(now, population, request);
        let budgets = request.step.legs.iter().flat_map(|leg| &leg.charges).filter(|charge| charge.queue.is_some());
        let room = |charge: &CompiledCharge| {
            let claim = self.claim(&context, charge)?;
            Some(self.room(charge.limit, claim, now))
        };
        budgets.filter_map(room).min()
    }

    /// The same for one limit that counts by server alone.
    pub(in crate::sim) fn server_budget(&mut self, now: Time, limit: LimitId, server: ServerSlot) -> u64 {
        self.room(limit, Claim { counter: CounterSlot(server.0), units: 0, server: self.loads[server.index()] }, now)
    }

    fn room(&mut self, limit: LimitId, claim: Claim, now: Time) -> u64 {
        let mut fits = |units| self.limiters[limit.index()].has_room(Claim { units, ..claim }, now);
        (0..u32::BITS).rev().fold(0, |units, bit| if fits(units | 1 << bit) { units | 1 << bit } else { units })
    }

    /// Takes the current leg through the levels that it has not paid, and gives its answer and when that arrives.
    /// If a limit has no room, [`Service::shortage`] tells what follows.
    #[inline(always)]
    pub(in crate::sim) fn send(
        &mut self,
        clock: &mut Clock,
        population: &Population<'m>,
        request: &mut Request<'m>,
    ) -> Result<(Answer, Time), &'m CompiledCharge> {
        if self.enforces_limits
            && let Some(full) = self.pay(clock.now(), population, request)
        {
            return Err(full);
        }
        self.leave_line(clock, request);
        let leg = request.leg();
        let (answer, at) = self.serve(clock.now(), &population[request.owner], request, leg);
        if leg.changes_items && answer.took_effect() && self.enforces_limits {
            self.store(clock.now(), population, request);
        }
        Ok((answer, at))
    }

    /// An item holds at least one unit, so that its counter is never taken for idle.
    #[inline(never)]
    fn store(&mut self, now: Time, population: &Population<'m>, request: &Request<'m>) {
        let context = self.context(now, population, request);
        let holding = |charge: &CompiledCharge| {
            Some((charge.limit, self.find_counter(&context, charge.limit)?, self.units(request, charge).max(1)))
        };
        let holdings = request.leg().charges.iter().filter(|charge| charge.holds_items).filter_map(holding).collect();
        self.change_items(now, request, population[request.owner].server, holdings);
    }

    pub(in crate::sim) fn shortage(
        &mut self,
        clock: &mut Clock,
        population: &Population<'m>,
        request: &mut Request<'m>,
        full: &'m CompiledCharge,
    ) -> Shortage {
        let (now, owner) = (clock.now(), &population[request.owner]);
        let context = self.context(now, population, request);
        let blocker = self.blocker(&context, full);
        let has_queue = |charge: &&CompiledCharge| {
            charge.queue.is_some() && judges(self.limiters[charge.limit.index()].limit, owner)
        };
        let queueing = match self.limiters[full.limit.index()].limit.when_full {
            WhenFull::SendBack => request.leg().charges.iter().find(has_queue),
            _ => Some(full),
        };
        let queue = queueing.and_then(|charge| {
            let (kind, at) = (charge.queue?, self.blocker(&context, charge));
            Some(self.queue_key(owner.caller, at, kind))
        });
        match queue {
            Some(queue) if self.has_place(request, queue) => Shortage::Wait(Blocker { queue: Some(queue), ..blocker }),
            Some(_) => {
                self.end_claims(clock, population, request);
                Shortage::QueueFull(self.refusal(now, request, blocker))
            }
            None => {
                for charge in request.leg().charges.iter().filter(|charge| charge.level_ends == full.level_ends) {
                    if self.limiters[charge.limit.index()].limit.ban.is_some()
                        && let Some(claim) = self.claim(&context, charge)
                    {
                        self.limiters[charge.limit.index()].ban_if_full(claim, now);
                    }
                }
                self.leave_line(clock, request);
                let refusal = self.refusal(now, request, blocker);
                Shortage::Refused(
                    refusal,
                    now + self.rngs[request.workload.index()].latency(&request.leg().refusal_latency),
                )
            }
        }
    }

    fn refusal(&mut self, now: Time, request: &Request<'m>, Blocker { limit, claim, .. }: Blocker) -> Refusal {
        let limiter = &mut self.limiters[limit.index()];
        let is_in_caller = matches!(limiter.limit.when_full, WhenFull::Wait(_));
        let room_at = if !request.step.spec.retry.until_room {
            Time::ZERO
        } else if is_in_caller || !request.step.call.hides_retry_time {
            Some(limiter.forecast(claim, now)).filter(|at| *at != Time::NEVER).unwrap_or(now)
        } else if limiter.limit.algorithm.has_period() {
            now + limiter.limit.period
        } else {
            now
        };
        Refusal { limit, room_at, filled_by: self.filled_by(now, limit, claim) }
    }

    /// Ends the current leg's claims on limits of concurrency.
    #[inline(never)]
    pub(in crate::sim) fn end_claims(
        &mut self,
        clock: &mut Clock,
        population: &Population<'m>,
        request: &mut Request<'m>,
    ) {
        let paid = std::mem::take(&mut request.progress.paid);
        let context = self.context(clock.now(), population, request);
        for charge in &request.leg().charges[..paid.into()] {
            if self.limiters[charge.limit.index()].limit.algorithm.holds_until_answered()
                && let Some(claim) = self.claim(&context, charge)
            {
                self.limiters[charge.limit.index()].give_back(claim, clock.now());
                self.review_counter(clock, charge.limit, claim.counter);
            }
        }
    }
}
