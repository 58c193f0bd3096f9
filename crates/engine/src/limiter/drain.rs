//! Whether a limit's measured demand is using up a reserve: a bucket's balance, or the rest of a long period.
//!
//! Demand is taken to vary as a Poisson count does, by its square root.

use super::algorithm::{Counting, State, dispatch};
use super::forecast::{ROUNDING, Shortfall};
use super::{Counter, CounterSlot, Limiter, Load};
use crate::model::Algorithm;
use crate::slab::Slot;
use crate::units::{Amount, Span, Time};

/// Demand within so many standard deviations of the allowance may be above it.
const UNCERTAIN: f64 = 2.0;
/// Counters within so many standard deviations of their allowance are pooled.
const ALIKE: f64 = 4.0;
/// Counters that are asked for this share of their allowance have no room to work off a backlog.
const SATURATED: f64 = 0.98;

/// The time over which demand was measured.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) length: Span,
    /// Whether it began at [`Limiter::note_change_of_load`], and not with the count.
    pub(crate) since_change: bool,
    /// Whether the limit refused or held up any request.
    pub(crate) saw_shortage: bool,
}

/// How a limit's demand compares with its allowance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Drain {
    /// Whether some counter's demand may be above its allowance.
    pub(crate) is_tight: bool,
    /// Whether such a counter still has a reserve. A window always has: the start of its next period.
    pub(crate) has_reserve: bool,
    /// Whether some counter is asked for about its whole allowance or more, beyond what chance explains.
    pub(crate) is_saturated: bool,
    /// The counters whose demand is near their allowance or above it.
    pub(super) near: Vec<Balance>,
    /// The busiest counter's demand over its allowance, without what chance explains.
    pub(super) steady_use: f64,
    /// The greatest reserve among `near`.
    pub(super) fullest: f64,
    pub(super) at: Time,
    /// In seconds.
    pub(super) period: f64,
    /// The seconds of the first period that had passed at 0s.
    pub(super) phase: f64,
    pub(super) saves_up: bool,
    /// Whether the limit is on held items. `steady_use` is then the level that they tend to.
    pub(super) is_level: bool,
}

/// One counter, in requests of the limit's mean size.
#[derive(Clone, Debug)]
pub(super) struct Balance {
    pub(super) counter: CounterSlot,
    /// Its demand and its allowance for a second.
    pub(super) rate: f64,
    pub(super) refill: f64,
    pub(super) reserve: f64,
    pub(super) is_full: bool,
    /// How long its owner stays, if not for ever.
    pub(super) lifetime: Option<Span>,
}

impl Counter {
    fn demand(&self) -> f32 {
        self.earlier_demand + self.reading.demand as f32
    }
}

impl Limiter<'_> {
    pub(crate) fn note_change_of_load(&mut self) {
        self.demand_at_change = self.counters.iter().map(Counter::demand).collect();
    }

    /// The slot of a counter's server; 0 if the limit is not by server.
    fn server_of(&self, counter: usize) -> usize {
        match self.rows {
            _ if !self.by_server => 0,
            Some(rows) => rows.slot_of(counter) as usize,
            None => self.hashed.label(counter).server as usize,
        }
    }

    /// `lifetime` tells how long a counter lasts, from its server's load.
    pub(crate) fn drain(
        &self,
        sample: Sample,
        now: Time,
        loads: &[Load],
        lifetime: impl Fn(Load) -> Option<Span>,
    ) -> Drain {
        if self.limit.is_lifted || self.limit.quota.base == Amount::UNLIMITED && self.limit.place_quotas.is_empty() {
            return Drain::default();
        }
        if self.limit.algorithm == Algorithm::Held {
            return self.filling(now);
        }
        if self.offered == 0 || !self.limit.algorithm.has_period() {
            return Drain::default();
        }
        let periods = sample.length.as_secs_f64() / self.rules.period.as_secs_f64();
        let (mut total, mut active) = (0.0, 0.0_f64);
        for counter in &self.counters {
            total += f64::from(counter.demand());
            active += f64::from(counter.demand() > 0.0);
        }
        let size = (total / self.offered as f64).max(1.0);
        // The busiest of so many equal counters is this many standard deviations above their mean.
        let by_chance = libm::sqrt(2.0 * libm::log(active.max(1.0)));
        let margin = (UNCERTAIN - by_chance).max(0.0);
        let saves_up = self.limit.algorithm.saves_up();
        let (seconds, period) = (sample.length.as_secs_f64(), self.rules.period.as_secs_f64());
        let mut drain = Drain { at: now, period, phase: self.rules.phase.as_secs_f64(), saves_up, ..Drain::default() };
        let (mut all_demand, mut all_allowed) = (0.0, 0.0);
        for (index, counter) in self.counters.iter().enumerate() {
            let server = loads[self.server_of(index)];
            let at = self.rules.at(server, now);
            let before = self.demand_at_change.get(index).filter(|_| sample.since_change).copied().unwrap_or(0.0);
            let (demand, per_period) = (f64::from(counter.demand() - before) / size, at.allowance.as_f64() / size);
            let allowed = per_period * periods;
            // A window is also full in the periods that are busier than the mean.
            let clustering = if saves_up { 0.0 } else { margin * per_period.sqrt() * periods };
            if at.allowance == Amount::UNLIMITED {
                continue;
            }
            let surely = demand - by_chance * demand.sqrt();
            (all_demand, all_allowed) = (all_demand + demand, all_allowed + allowed);
            drain.steady_use = drain.steady_use.max(if allowed > 0.0 { surely / allowed } else { 0.0 });
            if demand + ALIKE * allowed.sqrt() + clustering < allowed {
                continue;
            }
            let (reserve, cap) = dispatch!(counter.state, it => it.reserve(at));
            let (reserve, is_full) = (reserve / size, (cap - reserve).abs() < 1.0);
            // The sample has seen the whole life of counters that do not last longer than it.
            let outlasts_sample = lifetime(server).is_none_or(|lifetime| lifetime > sample.length);
            if outlasts_sample && demand > 0.0 && demand + margin * demand.sqrt() + clustering > allowed {
                drain.is_tight = true;
                let is_settled = saves_up && (is_full || (sample.saw_shortage && reserve <= UNCERTAIN * demand.sqrt()));
                drain.has_reserve |= !is_settled;
            }
            drain.is_saturated |= surely > allowed * (1.0 + ROUNDING);
            drain.fullest = drain.fullest.max(reserve);
            let (counter, rate, refill) = (CounterSlot::new(index), demand / seconds, allowed / seconds);
            drain.near.push(Balance { counter, rate, refill, reserve, is_full, lifetime: lifetime(server) });
        }
        drain.is_saturated |= pool_alike(&mut drain.near, by_chance, seconds) >= SATURATED;
        drain.steady_use = drain.steady_use.max(if all_allowed > 0.0 { all_demand / all_allowed } else { 0.0 });
        drain
    }

    /// Takes away the reserves that would run out. A window stays full until `until`.
    pub(crate) fn use_up(&mut self, shortfall: &Shortfall, now: Time, until: Time, loads: &[Load]) {
        self.clear_expired(now);
        for &counter in &shortfall.counters {
            let at = self.rules.at(loads[self.server_of(counter.index())], now);
            dispatch!(&mut self.counters[counter.index()].state, it => it.use_up(counter, until, at, &mut self.log));
        }
    }
}

/// Gives the counters whose demand differs from the others' only by chance their common use, and returns that use.
fn pool_alike(near: &mut [Balance], by_chance: f64, seconds: f64) -> f64 {
    let mean_use = |is_meant: &dyn Fn(&Balance) -> bool| {
        let (rate, refill) =
            near.iter().filter(|of| is_meant(of)).fold((0.0, 0.0), |sum, of| (sum.0 + of.rate, sum.1 + of.refill));
        if refill > 0.0 { rate / refill } else { 0.0 }
    };
    let of_all = mean_use(&|_| true);
    // The square root of a Poisson count varies by one half, whatever its mean.
    let is_alike = |of: &Balance| {
        ((of.rate * seconds).sqrt() - (of.refill * of_all * seconds).sqrt()).abs() <= (by_chance + 1.0) / 2.0
    };
    let of_alike = mean_use(&is_alike);
    near.iter_mut().filter(|of| of.refill > 0.0 && is_alike(of)).for_each(|of| of.rate = of.refill * of_alike);
    of_alike
}
