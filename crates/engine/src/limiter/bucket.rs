//! The token bucket. Balances are in millionths of a unit times the period's nanoseconds, so refill never rounds.

use crate::model::{Cap, Quota};
use crate::units::{Amount, Span, Time};

/// A balance that nothing reaches, with room above it for a whole run's refill.
const NO_CAP: u128 = 1 << 126;
/// What a running server is taken to have saved up where nothing stops its refill.
pub(crate) const PERIODS_SAVED_WITHOUT_CAP: u128 = 3;

/// A quota's numbers in the units of a balance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    /// One whole unit.
    unit: u128,
    /// The cap is `fixed_cap`, plus the refill of `cap_time`.
    fixed_cap: u128,
    cap_time: u64,
    period: Span,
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
pub(super) struct Bucket {
    balance: u128,
    refilled: Time,
}

impl Bucket {
    /// A bucket that holds `start` at `at`, or without one all that it could have saved.
    pub(super) fn new(start: Option<Amount>, at: Time, scale: &Scale, allowance: Amount) -> Self {
        let balance = match start {
            Some(start) => scale.of(start),
            None if scale.fixed_cap == NO_CAP => PERIODS_SAVED_WITHOUT_CAP * scale.of(allowance),
            None => scale.cap(allowance),
        };
        Self { balance, refilled: at }
    }

    /// The cap only stops refill: a balance above it stays.
    #[inline]
    pub(super) fn refill(&mut self, now: Time, scale: &Scale, allowance: Amount) {
        let refilled = self.balance + u128::from(allowance.0) * u128::from((now - self.refilled).0);
        let cap = scale.cap(allowance);
        if self.balance <= cap {
            self.balance = refilled.min(cap);
        }
        self.refilled = now;
    }

    /// Whether it holds `units` now. If so, and `pay` is set, it gives them up.
    #[inline(always)]
    pub(super) fn admit(&mut self, units: u64, now: Time, scale: &Scale, allowance: Amount, pay: bool) -> bool {
        self.refill(now, scale, allowance);
        let Some(left) = self.balance.checked_sub(u128::from(units) * scale.unit) else { return false };
        if pay {
            self.balance = left;
        }
        true
    }

    /// The balance and the cap, in units.
    pub(super) fn level(&self, scale: &Scale, allowance: Amount) -> (f64, f64) {
        let units = |balance: u128| balance as f64 / scale.unit as f64;
        (units(self.balance), units(scale.cap(allowance)))
    }

    pub(super) fn lift_to(&mut self, least: Amount, scale: &Scale) {
        self.balance = scale.of(least).max(self.balance);
    }

    pub(super) fn is_at_cap(&self, scale: &Scale, allowance: Amount) -> bool {
        self.balance == scale.cap(allowance)
    }

    pub(super) fn is_above_cap(&self, scale: &Scale, allowance: Amount) -> bool {
        self.balance > scale.cap(allowance)
    }

    /// When a bucket that does not hold `units` will.
    pub(super) fn forecast(&self, units: u64, scale: &Scale, allowance: Amount) -> Time {
        let wanted = u128::from(units) * scale.unit;
        if allowance == Amount::ZERO || wanted > scale.cap(allowance) {
            return Time::NEVER;
        }
        let wait = (wanted - self.balance).div_ceil(allowance.0.into());
        self.refilled + Span(u64::try_from(wait).unwrap_or(u64::MAX))
    }
}
