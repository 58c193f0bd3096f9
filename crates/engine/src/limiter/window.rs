//! Fixed and anchored windows, which differ only in when a window ends.

use super::algorithm::{Context, Counting};
use super::sliding_log::ChargeLog;
use super::{Claim, CounterSlot};
use crate::units::{Amount, Time};

pub(super) type FixedWindow = Window<true>;
pub(super) type AnchoredWindow = Window<false>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window<const IS_ON_THE_CLOCK: bool> {
    used: u64,
    ends: Time,
}

impl<const IS_ON_THE_CLOCK: bool> Window<IS_ON_THE_CLOCK> {
    #[inline]
    fn used(&self, now: Time) -> u64 {
        if now < self.ends { self.used } else { 0 }
    }
}

impl<const IS_ON_THE_CLOCK: bool> Counting for Window<IS_ON_THE_CLOCK> {
    fn open(_: Option<Amount>, _: Context<'_>, _: &ChargeLog) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, _: &mut ChargeLog) -> bool {
        let fits = at.fits(self.used(at.now), claim.units);
        if fits && pay {
            if at.now >= self.ends {
                *self = Self { used: 0, ends: if IS_ON_THE_CLOCK { at.period_ends } else { at.now + at.scale.period } };
            }
            self.used += claim.units;
        }
        fits
    }

    fn forecast(&self, units: u64, at: Context<'_>, _: &ChargeLog) -> Time {
        if at.fits(0, units) { self.ends } else { Time::NEVER }
    }

    fn give_back(&mut self, _: u64) {}

    fn settle(&mut self, _: bool, _: Context<'_>) {}

    fn charges_in_the_way(&self, at: Context<'_>) -> u64 {
        self.used(at.now)
    }

    fn is_idle(&mut self, at: Context<'_>) -> bool {
        self.used(at.now) == 0
    }

    fn reserve(self, at: Context<'_>) -> (f64, f64) {
        at.unused(self.used(at.now))
    }

    fn use_up(&mut self, _: CounterSlot, until: Time, at: Context<'_>, _: &mut ChargeLog) {
        *self = Self { used: self.used(at.now).max(at.allowance.floor()), ends: self.ends.max(until) };
    }
}
