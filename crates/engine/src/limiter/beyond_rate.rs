//! Admission at the limits that do more than count a rate: those without a period, with a ban, or lifted.

use super::algorithm::{Counting, State, dispatch};
use super::{AdmitMode, Claim, CounterSlot, Limiter};
use crate::model::Algorithm;
use crate::slab::Slot;
use crate::units::Time;

impl Limiter<'_> {
    #[inline(never)]
    pub(super) fn admit_beyond_rate(&mut self, claim: Claim, now: Time, mode: AdmitMode) -> bool {
        let (slot, is_banned) = (claim.counter.index(), self.banned_until(claim.counter) > now);
        let in_use = self.in_use(claim.counter);
        if mode.measure && !self.limit.algorithm.has_period() {
            self.turn_period(slot, now);
            let (allowance, counter) = (self.allowance_for(claim.server), &mut self.counters[slot]);
            let asked = in_use.saturating_add(claim.units).saturating_add(counter.waiters.into());
            counter.reading.demand = counter.reading.demand.max(asked);
            counter.reading.allowance = counter.reading.allowance.max(allowance);
            self.offered += 1;
        }
        if self.limit.algorithm.has_period() {
            let fits = self.admit_rate(claim, now, AdmitMode { pay: mode.pay && !is_banned, ..mode });
            self.excess += if self.limit.is_lifted && mode.measure && !fits { claim.units as f64 } else { 0.0 };
            return (fits || self.limit.is_lifted) && !is_banned;
        }
        // An item is charged when it is stored, and a request that adds nothing passes even above the allowance.
        let is_held = self.limit.algorithm == Algorithm::Held;
        let has_room = self.rules.at(claim.server, now).fits(in_use, claim.units) || (is_held && claim.units == 0);
        let fits = (has_room || self.limit.is_lifted) && !is_banned;
        if fits && mode.pay && !is_held {
            self.hold(claim, now);
        }
        fits
    }

    pub(super) fn in_use(&self, counter: CounterSlot) -> u64 {
        match self.counters[counter.index()].state {
            State::Concurrency(level) | State::Held(level) => level.in_use,
            _ => 0,
        }
    }

    /// Charges a limit without a period, whether or not the claim fits.
    pub(crate) fn hold(&mut self, claim: Claim, now: Time) {
        if let State::Concurrency(level) | State::Held(level) = &mut self.counters[claim.counter.index()].state {
            level.in_use = level.in_use.saturating_add(claim.units);
        }
        self.set_use(self.used.level().saturating_add(claim.units), now);
    }

    /// Ends a claim on a limit without a period.
    pub(crate) fn give_back(&mut self, claim: Claim, now: Time) {
        dispatch!(&mut self.counters[claim.counter.index()].state, it => it.give_back(claim.units));
        self.set_use(self.used.level().saturating_sub(claim.units), now);
    }

    pub(super) fn set_use(&mut self, level: u64, now: Time) {
        if self.limit.is_lifted {
            let beyond = self.used.level().saturating_sub(self.allowance_for(Default::default()).floor());
            self.excess += beyond as f64 * (now - self.used.since()).as_secs_f64();
        }
        self.used.set(level, now);
    }

    pub(super) fn banned_until(&self, counter: CounterSlot) -> Time {
        self.bans.get(counter.index()).copied().unwrap_or_default()
    }

    /// Starts a ban, if the limit has one and no room for the claim. A refusal during a ban does not lengthen it.
    pub(crate) fn ban_if_full(&mut self, claim: Claim, now: Time) {
        if let Some(ban) = self.limit.ban
            && self.banned_until(claim.counter) <= now
            && !self.has_room(claim, now)
        {
            *crate::slab::grown(&mut self.bans, claim.counter.index()) = now + ban;
        }
    }
}
