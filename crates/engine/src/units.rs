//! Time, sizes and amounts as integers, so that no rounding decides whether a request fits.

use std::ops::{Add, Sub};

/// A length of simulated time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub u64);

impl Span {
    pub const ZERO: Self = Self(0);
    pub const MINUTE: Self = Self::from_secs(60);
    /// 1/60 s: the pause that keeps a loop of instant actions from stopping the clock.
    pub const FRAME: Self = Self(16_666_667);
    /// About 146 years: the longest period or interval, which leaves room for exact arithmetic.
    pub const LONGEST: Self = Self(1 << 62);

    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000))
    }

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// Seconds, to the nearest nanosecond.
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self::from_f64(seconds * 1e9)
    }

    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl Add for Span {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// An instant, in nanoseconds from the start of the run. Sums stop at [`Time::NEVER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    /// When a leg takes effect that is sent at this time.
    #[inline(always)]
    pub(crate) fn halfway_to(self, answered: Self) -> Self {
        Self(self.0.midpoint(answered.0))
    }

    pub const ZERO: Self = Self(0);
    /// Later than any run.
    pub const NEVER: Self = Self(u64::MAX);

    /// The instant that is `span` after the start.
    pub const fn at(span: Span) -> Self {
        Self(span.0)
    }

    pub fn as_secs_f64(self) -> f64 {
        Span(self.0).as_secs_f64()
    }
}

impl Add<Span> for Time {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub for Time {
    type Output = Span;
    /// Zero if `earlier` is in fact later.
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

/// So many of a named amount, such as tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Units(pub u64);

/// A number of requests, bytes or users that may have a fraction, in millionths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(pub u64);

impl Amount {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1_000_000);
    /// As a limit's `base`, turns the limit off. Its demand is still measured.
    pub const UNLIMITED: Self = Self(u64::MAX);

    pub const fn whole(units: u64) -> Self {
        Self(units.saturating_mul(Self::ONE.0))
    }

    /// Units, to the nearest millionth.
    pub fn from_f64(units: f64) -> Self {
        Self((units * Self::ONE.0 as f64).round() as u64)
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }

    /// The whole units in this amount.
    pub const fn floor(self) -> u64 {
        self.0 / Self::ONE.0
    }
}

/// A probability or a part of a whole, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Share(pub f64);

impl Share {
    pub const NONE: Self = Self(0.0);
    pub const ALL: Self = Self(1.0);
}

/// An integer quantity that can be drawn from a distribution.
pub trait Quantity: Copy {
    /// The quantity in its base unit: nanoseconds, bytes or units.
    fn to_f64(self) -> f64;
    /// The nearest quantity to a number of base units.
    fn from_f64(value: f64) -> Self;
}

// Both conversions go through i64, which the processor converts in one step.
macro_rules! quantity {
    ($($name:ident),*) => {$(
        impl Quantity for $name {
            #[inline]
            fn to_f64(self) -> f64 {
                self.0.min(i64::MAX as u64) as i64 as f64
            }
            #[inline]
            fn from_f64(value: f64) -> Self {
                Self(((value + 0.5) as i64).max(0) as u64)
            }
        }
    )*};
}
quantity!(Span, Bytes, Units);
