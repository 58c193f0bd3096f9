//! A limit on the units that are in use at once: in flight, or held by stored items.

use super::algorithm::{Context, Counting};
use super::sliding_log::ChargeLog;
use super::{Claim, CounterSlot};
use crate::units::{Amount, Time};

pub(super) type Concurrency = Level;
pub(super) type Held = Level;

#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) in_use: u64,
}

impl Counting for Level {
    fn open(_: Option<Amount>, _: Context<'_>, _: &ChargeLog) -> Self {
        Self { in_use: 0 }
    }

    #[inline(always)]
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, _: &mut ChargeLog) -> bool {
        let fits = at.fits(self.in_use, claim.units);
        if fits && pay {
            self.in_use += claim.units;
        }
        fits
    }

    /// Only what is given back makes room.
    fn forecast(&self, _: u64, _: Context<'_>, _: &ChargeLog) -> Time {
        Time::NEVER
    }

    fn give_back(&mut self, units: u64) {
        self.in_use = self.in_use.saturating_sub(units);
    }

    fn settle(&mut self, _: bool, _: Context<'_>) {}

    fn charges_in_the_way(&self, _: Context<'_>) -> u64 {
        self.in_use
    }

    fn is_idle(&mut self, _: Context<'_>) -> bool {
        self.in_use == 0
    }

    fn reserve(self, at: Context<'_>) -> (f64, f64) {
        at.unused(self.in_use)
    }

    fn use_up(&mut self, _: CounterSlot, _: Time, at: Context<'_>, _: &mut ChargeLog) {
        self.in_use = self.in_use.max(at.allowance.floor());
    }
}
