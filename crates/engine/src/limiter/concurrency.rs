//! A limit on the units that are in flight at once.

use super::algorithm::{Context, Counting};
use super::sliding_log::ChargeLog;
use super::{Claim, CounterSlot};
use crate::units::{Amount, Time};

#[derive(Clone, Copy, Debug)]
pub(super) struct Concurrency {
    in_flight: u64,
}

impl Counting for Concurrency {
    fn open(_: Option<Amount>, _: Context<'_>, _: &ChargeLog) -> Self {
        Self { in_flight: 0 }
    }

    #[inline(always)]
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, _: &mut ChargeLog) -> bool {
        let fits = at.fits(self.in_flight, claim.units);
        if fits && pay {
            self.in_flight += claim.units;
        }
        fits
    }

    /// Only an answer makes room.
    fn forecast(&self, _: u64, _: Context<'_>, _: &ChargeLog) -> Time {
        Time::NEVER
    }

    fn give_back(&mut self, units: u64) {
        self.in_flight = self.in_flight.saturating_sub(units);
    }

    fn settle(&mut self, _: bool, _: Context<'_>) {}

    fn charges_in_the_way(&self, _: Context<'_>) -> u64 {
        self.in_flight
    }

    fn is_idle(&mut self, _: Context<'_>) -> bool {
        self.in_flight == 0
    }

    fn reserve(self, at: Context<'_>) -> (f64, f64) {
        at.unused(self.in_flight)
    }

    fn use_up(&mut self, _: CounterSlot, _: Time, _: Context<'_>, _: &mut ChargeLog) {}
}
