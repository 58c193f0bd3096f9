//! The token bucket. Balances are in millionths of a unit times the period's nanoseconds, so refill never rounds.

use super::algorithm::{Context, Counting};
use super::sliding_log::ChargeLog;
use super::{Claim, CounterSlot};
use crate::model::{Cap, Quota};
use crate::units::{Amount, Span, Time};

/// A balance that nothing reaches, with room above it for a whole run's refill.
const NO_CAP: u128 = 1 << 126;
/// A bucket without a cap has no full level, so one that has long been running is taken to hold this much.
pub(crate) const PERIODS_SAVED_WITHOUT_CAP: u128 = 3;

/// A quota's numbers in the units of a balance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// One whole unit.
    unit: u128,
    /// The cap is `fixed_cap`, plus the refill of `cap_time`.
    fixed_cap: u128,
    cap_time: u64,
    pub(super) period: Span,
}

impl Scale {
    pub(super) fn new(quota: &Quota, period: Span) -> Self {
        let mut scale = Self { unit: 0, fixed_cap: 0, cap_time: 0, period };
        scale.unit = scale.of(Amount::ONE);
        match quota.cap {
            Cap::Times(times) => {
                scale.cap_time = (scale.of(times) / u128::from(Amount::ONE.0)).min(1 << 62) as u64;
            }
            Cap::At(balance) => scale.fixed_cap = scale.of(balance),
            Cap::Unlimited => scale.fixed_cap = NO_CAP,
        }
        scale
    }

    fn of(&self, amount: Amount) -> u128 {
        u128::from(amount.0) * u128::from(self.period.0)
    }

    #[inline]
    fn cap(&self, allowance: Amount) -> u128 {
        self.fixed_cap + u128::from(allowance.0) * u128::from(self.cap_time)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(8))]
pub(super) struct TokenBucket {
    balance: u128,
    refilled: Time,
}

impl TokenBucket {
    fn new(balance: Option<Amount>, at: Context<'_>) -> Self {
        let balance = match balance {
            Some(balance) => at.scale.of(balance),
            None if at.scale.fixed_cap == NO_CAP => PERIODS_SAVED_WITHOUT_CAP * at.scale.of(at.allowance),
            None => at.scale.cap(at.allowance),
        };
        Self { balance, refilled: at.now }
    }

    /// The cap only stops refill: a balance above it stays.
    #[inline(always)]
    fn refill(&mut self, at: Context<'_>) {
        let refilled = self.balance + u128::from(at.allowance.0) * u128::from((at.now - self.refilled).0);
        let cap = at.scale.cap(at.allowance);
        if self.balance <= cap {
            self.balance = refilled.min(cap);
        }
        self.refilled = at.now;
    }
}

impl Counting for TokenBucket {
    fn open(balance: Option<Amount>, at: Context<'_>, _: &ChargeLog) -> Self {
        Self::new(balance, at)
    }

    #[inline(always)]
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, _: &mut ChargeLog) -> bool {
        self.refill(at);
        let Some(left) = self.balance.checked_sub(u128::from(claim.units) * at.scale.unit) else { return false };
        if pay {
            self.balance = left;
        }
        true
    }

    fn forecast(&self, units: u64, at: Context<'_>, _: &ChargeLog) -> Time {
        let wanted = u128::from(units) * at.scale.unit;
        if at.allowance == Amount::ZERO || wanted > at.scale.cap(at.allowance) {
            return Time::NEVER;
        }
        let wait = (wanted - self.balance).div_ceil(at.allowance.0.into());
        self.refilled + Span(u64::try_from(wait).unwrap_or(u64::MAX))
    }

    fn give_back(&mut self, _: u64) {}

    #[inline]
    fn settle(&mut self, closing: bool, at: Context<'_>) {
        self.refill(at);
        if let Some(least) = at.quota.closing_balance.filter(|_| closing) {
            self.balance = at.scale.of(least).max(self.balance);
        }
    }

    fn charges_in_the_way(&self, at: Context<'_>) -> u64 {
        at.allowance.floor()
    }

    fn is_idle(&mut self, at: Context<'_>) -> bool {
        self.refill(at);
        let cap = at.scale.cap(at.allowance);
        // A bucket that starts above its cap would come back with more.
        self.balance == cap && Self::new(at.quota.first_balance(at.allowance), at).balance <= cap
    }

    fn reserve(mut self, at: Context<'_>) -> (f64, f64) {
        self.refill(at);
        let units = |balance: u128| balance as f64 / at.scale.unit as f64;
        (units(self.balance), units(at.scale.cap(at.allowance)))
    }

    fn use_up(&mut self, _: CounterSlot, _: Time, at: Context<'_>, _: &mut ChargeLog) {
        *self = Self::new(Some(Amount::ZERO), at);
    }
}
