//! What an algorithm must answer, and the one place that picks among them.
//!
//! A new algorithm is a file that implements [`Counting`], and its name in the list at the end of this one.

use super::level::{Concurrency, Held};
use super::sliding_log::{ChargeLog, SlidingLog};
use super::token_bucket::{Scale, TokenBucket};
use super::window::{AnchoredWindow, FixedWindow};
use super::{Claim, CounterSlot};
use crate::model::{Algorithm, Quota};
use crate::units::{Amount, Time};

/// The limit as one counter meets it at one instant.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) now: Time,
    pub(super) allowance: Amount,
    pub(super) quota: &'a Quota,
    pub(super) scale: &'a Scale,
    /// The end of the period on the clock in which the limit was last asked.
    pub(super) period_ends: Time,
}

impl Context<'_> {
    #[inline(always)]
    pub(super) fn fits(self, used: u64, units: u64) -> bool {
        used.saturating_add(units) <= self.allowance.floor()
    }

    /// The [`Counting::reserve`] of a counter that saves nothing up.
    pub(super) fn unused(self, used: u64) -> (f64, f64) {
        ((self.allowance.as_f64() - used as f64).max(0.0), f64::INFINITY)
    }
}

/// One counter's state under one algorithm, in at most 24 bytes. A longer history goes in the limit's [`ChargeLog`].
pub(super) trait Counting: Copy {
    /// A new counter. One that saves up holds `balance`, or without one all that it can save.
    fn open(balance: Option<Amount>, at: Context<'_>, log: &ChargeLog) -> Self;
    /// Whether expired charges must leave the log before `admit` is asked.
    fn is_stale(&self, _units: u64, _at: Context<'_>, _log: &ChargeLog) -> bool {
        false
    }
    /// Whether the claim fits. If so, and `pay` is set, the claim is charged.
    fn admit(&mut self, claim: Claim, pay: bool, at: Context<'_>, log: &mut ChargeLog) -> bool;
    /// When a claim that was just refused will fit, if nothing else changes.
    fn forecast(&self, units: u64, at: Context<'_>, log: &ChargeLog) -> Time;
    /// The request that paid these units has been answered.
    fn give_back(&mut self, units: u64);
    /// The allowance is about to change, or the counter's server is `closing`.
    fn settle(&mut self, closing: bool, at: Context<'_>);
    /// How many of its latest charges stand in the way of a refused claim.
    fn charges_in_the_way(&self, at: Context<'_>) -> u64;
    /// Whether a new counter could stand in for it.
    fn is_idle(&mut self, at: Context<'_>) -> bool;
    /// The units that it could admit at once, and the level at which it stops saving up.
    fn reserve(self, at: Context<'_>) -> (f64, f64);
    /// Takes its reserve away. A counter that would regain all of it at once stays full until `until`.
    fn use_up(&mut self, counter: CounterSlot, until: Time, at: Context<'_>, log: &mut ChargeLog);
}

/// Declares `State` and `dispatch!` from the variants of [`Algorithm`], which are also the names of their types.
macro_rules! algorithms {
    ($($name:ident),*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum State {
            $($name($name)),*
        }

        impl State {
            pub(super) fn open(algorithm: Algorithm, balance: Option<Amount>, at: Context<'_>, log: &ChargeLog) -> Self {
                match algorithm {
                    $(Algorithm::$name => Self::$name($name::open(balance, at, log))),*
                }
            }
        }

        /// `dispatch!(state, it => it.method())` calls a method of [`Counting`] without a virtual call.
        macro_rules! dispatch {
            ($state:expr, $it:ident => $call:expr) => {
                match $state {
                    $(State::$name($it) => $call),*
                }
            };
        }
        pub(super) use dispatch;
    };
}

algorithms!(TokenBucket, SlidingLog, FixedWindow, AnchoredWindow, Concurrency, Held);
