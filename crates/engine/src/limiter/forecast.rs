//! When a measured demand will have used up a limit's reserve, and how much of the load then finds no room.
//! Times here are seconds from the measurement.

use super::CounterSlot;
use super::drain::{Balance, Drain};
use crate::units::{Span, Time};

/// Demand and allowance that differ by less than this share are equal.
pub(super) const ROUNDING: f64 = 1e-4;

/// How the demand goes on: for so long at each multiple of the measured demand. The last step has no end.
#[derive(Clone, Debug)]
pub(crate) struct LoadCurve(pub(crate) Vec<(f64, f64)>);

impl LoadCurve {
    pub(crate) fn scaled(&self, by: f64) -> Self {
        Self(self.0.iter().map(|&(length, factor)| (length, factor * by)).collect())
    }

    fn last(&self) -> f64 {
        self.0.last().map_or(1.0, |step| step.1)
    }

    /// The seconds of the measured demand that come to as much as the curve does by `time`.
    fn area(&self, mut time: f64) -> f64 {
        let within = self.0.iter().map(|&(length, factor)| {
            let taken = length.min(time);
            time -= taken;
            taken * factor
        });
        within.sum()
    }

    /// When `reserve` is gone, if it is used at `rate` times the curve and refilled at `refill`.
    fn time_to_use(&self, mut reserve: f64, rate: f64, refill: f64) -> Option<f64> {
        let mut time = 0.0;
        for &(length, factor) in &self.0 {
            let net = rate * factor - refill * (1.0 + ROUNDING);
            if net > 0.0 && net * length > reserve {
                return Some(time + reserve / net);
            }
            (time, reserve) = (time + length, reserve - net.max(0.0) * length.min(f64::MAX));
        }
        None
    }
}

/// A shortage that lies ahead.
#[derive(Clone, Debug)]
pub(crate) struct Shortfall {
    pub(super) counters: Vec<CounterSlot>,
    /// When the first of their reserves is gone.
    pub(crate) at: Time,
    /// The share of those counters' load that then comes while they have no reserve.
    pub(crate) share: f64,
    /// Whether the demand stays above the allowance for ever.
    pub(crate) lasts: bool,
}

impl Drain {
    /// `sessions` are typical lifetimes of the counters, if each belongs to a user who leaves.
    pub(crate) fn shortfall(&self, load: &LoadCurve, sessions: &[Span]) -> Option<Shortfall> {
        let (mut counters, mut first, mut short, mut rate) = (Vec::new(), f64::INFINITY, 0.0, 0.0);
        let mut lasts = false;
        for balance in self.near.iter().filter(|balance| !balance.is_full) {
            let forecast = match (sessions, &balance.lifetime) {
                _ if self.is_level => {
                    load.time_to_use(balance.reserve, balance.rate, 0.0).map(|time| (time, 1.0 - 1.0 / self.steady_use))
                }
                ([], None) if self.saves_up => self.of_bucket(balance, load),
                ([], None) => self.of_window(balance, load),
                ([], Some(lifetime)) => self.of_short_lived(balance, load, std::slice::from_ref(lifetime)),
                _ => self.of_short_lived(balance, load, sessions),
            };
            if let Some((time, own_share)) = forecast.filter(|forecast| forecast.1 > ROUNDING) {
                counters.push(balance.counter);
                lasts |=
                    sessions.is_empty() && balance.lifetime.is_none() && balance.rate * load.last() > balance.refill;
                (first, short, rate) = (first.min(time), short + balance.rate * own_share, rate + balance.rate);
            }
        }
        (!counters.is_empty()).then(|| Shortfall {
            counters,
            at: self.at + Span::from_secs_f64(first),
            share: short / rate,
            lasts,
        })
    }

    /// The busiest counter's use of its allowance in a whole period.
    pub(crate) fn peak_use(&self, load: &LoadCurve, sessions: &[Span]) -> f64 {
        if self.is_level {
            return self.steady_use * load.last();
        }
        let (period, elapsed) = (self.period, self.at.as_secs_f64().min(self.period));
        let first_period = (elapsed * load.0.first().map_or(1.0, |step| step.1) + load.area(period - elapsed)) / period;
        let lived = sessions.last().map_or(1.0, |longest| (longest.as_secs_f64() / period).min(1.0));
        self.steady_use * first_period.max(load.last()) * lived
    }

    fn of_bucket(&self, balance: &Balance, load: &LoadCurve) -> Option<(f64, f64)> {
        let time = load.time_to_use(balance.reserve, balance.rate, balance.refill)?;
        let overloaded = load.0.iter().take_while(|step| balance.rate * step.1 > balance.refill);
        Some((
            time,
            1.0 - (self.at.as_secs_f64() + time) / (self.at.as_secs_f64() + overloaded.map(|step| step.0).sum::<f64>()),
        ))
    }

    fn of_window(&self, balance: &Balance, load: &LoadCurve) -> Option<(f64, f64)> {
        let (allowance, left) =
            (balance.refill * self.period, self.period - (self.at.as_secs_f64() + self.phase) % self.period);
        let in_this_period = allowance - balance.reserve + balance.rate * load.area(left);
        let in_the_long_run = balance.rate * load.last() * self.period;
        let soon = load.time_to_use(balance.reserve, balance.rate, 0.0).filter(|time| *time < left);
        let time = soon.unwrap_or(left + allowance / (balance.rate * load.last()));
        time.is_finite().then(|| (time, 1.0 - allowance / in_this_period.max(in_the_long_run)))
    }

    /// Each new owner brings a full reserve, so only those who stay long enough run short.
    fn of_short_lived(&self, balance: &Balance, load: &LoadCurve, lifetimes: &[Span]) -> Option<(f64, f64)> {
        let (full, refill, longest) = match self.saves_up {
            true => (self.fullest, balance.refill, f64::INFINITY),
            false => (balance.refill * self.period, 0.0, self.period),
        };
        let lasts = load.time_to_use(full, balance.rate, refill)?;
        let lives = || lifetimes.iter().map(|lifetime| lifetime.as_secs_f64().min(longest));
        let share = lives().map(|life| (life - lasts).max(0.0)).sum::<f64>() / lives().sum::<f64>();
        Some(((lasts - self.at.as_secs_f64()).max(0.0), share))
    }
}
