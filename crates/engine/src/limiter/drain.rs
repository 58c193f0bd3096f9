//! Whether a limit's measured demand is using up a reserve: a bucket's balance, or the rest of a long period.
//!
//! Demand is taken to vary as a Poisson count does, by its square root.

use super::algorithm::{Counting, State, dispatch};
use super::{Counter, CounterSlot, Limiter, Load};
use crate::slab::Slot;
use crate::units::{Amount, Span, Time};

/// Demand within so many standard deviations of the allowance may be above it.
const UNCERTAIN: f64 = 2.0;
/// Counters within so many standard deviations of their allowance are pooled.
const ALIKE: f64 = 4.0;
/// Demand and allowance that differ by less than this share are equal.
const ROUNDING: f64 = 1e-4;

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
    /// The counters whose demand is above their allowance, and whose reserve runs out within their lifetime.
    overdrawn: Vec<CounterSlot>,
    /// When the first of their reserves will be gone.
    pub(crate) used_up: Option<Time>,
    /// The greatest share of the time for which such a counter then has no room.
    pub(crate) share_without_room: f64,
}

/// One counter over a sample, in requests of the limit's mean size.
struct Balance {
    counter: CounterSlot,
    demand: f64,
    allowed: f64,
    reserve: f64,
    is_full: bool,
    /// How long the counter's owner stays.
    lifetime: Span,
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
    pub(crate) fn drain(&self, sample: Sample, now: Time, loads: &[Load], lifetime: impl Fn(Load) -> Span) -> Drain {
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
        let (mut drain, mut near) = (Drain::default(), Vec::new());
        for (index, counter) in self.counters.iter().enumerate() {
            let server = loads[self.server_of(index)];
            let at = self.rules.at(server, now);
            let before = self.demand_at_change.get(index).filter(|_| sample.since_change).copied().unwrap_or(0.0);
            let (demand, per_period) = (f64::from(counter.demand() - before) / size, at.allowance.as_f64() / size);
            let allowed = per_period * periods;
            // A window is also full in the periods that are busier than the mean.
            let clustering = if saves_up { 0.0 } else { margin * per_period.sqrt() * periods };
            if at.allowance == Amount::UNLIMITED || demand + ALIKE * allowed.sqrt() + clustering < allowed {
                continue;
            }
            let (reserve, cap) = dispatch!(counter.state, it => it.reserve(at));
            let (reserve, is_full) = (reserve / size, (cap - reserve).abs() < 1.0);
            // The sample has seen the whole life of counters that do not last longer than it.
            let outlasts_sample = lifetime(server) > sample.length;
            if outlasts_sample && demand > 0.0 && demand + margin * demand.sqrt() + clustering > allowed {
                drain.is_tight = true;
                let is_settled = saves_up && (is_full || (sample.saw_shortage && reserve <= UNCERTAIN * demand.sqrt()));
                drain.has_reserve |= !is_settled;
            }
            let counter = CounterSlot::new(index);
            near.push(Balance { counter, demand, allowed, reserve, is_full, lifetime: lifetime(server) });
        }
        if drain.has_reserve {
            drain.find_overdrawn(&near, by_chance, saves_up, sample.length, now);
        }
        drain
    }

    /// Takes the overdrawn counters' reserves away. A window stays full until `until`.
    pub(crate) fn use_up(&mut self, drain: &Drain, now: Time, until: Time, loads: &[Load]) {
        self.clear_expired(now);
        for &counter in &drain.overdrawn {
            let at = self.rules.at(loads[self.server_of(counter.index())], now);
            dispatch!(&mut self.counters[counter.index()].state, it => it.use_up(counter, until, at, &mut self.log));
        }
    }
}

impl Drain {
    /// A counter is overdrawn if chance cannot explain its demand, or if the counters like it are overdrawn together.
    fn find_overdrawn(&mut self, near: &[Balance], by_chance: f64, saves_up: bool, length: Span, now: Time) {
        let stands_out = |of: &Balance| of.demand - by_chance * of.demand.sqrt() > of.allowed * (1.0 + ROUNDING);
        let alike = near.iter().filter(|of| of.demand < of.allowed + ALIKE * of.allowed.sqrt() || !stands_out(of));
        let (demand, allowed) = alike.fold((0.0, 0.0), |sum, of| (sum.0 + of.demand, sum.1 + of.allowed));
        let use_of_alike = if allowed > 0.0 { demand / allowed } else { 0.0 };
        for balance in near.iter().filter(|balance| !balance.is_full) {
            let demand = if stands_out(balance) { balance.demand } else { balance.allowed * use_of_alike };
            let net_demand = if saves_up { demand - balance.allowed } else { demand };
            let lasts = Span::from_secs_f64(length.as_secs_f64() * balance.reserve / net_demand);
            if demand > balance.allowed * (1.0 + ROUNDING) && lasts < balance.lifetime {
                self.overdrawn.push(balance.counter);
                self.used_up = Some(self.used_up.map_or(now + lasts, |first| first.min(now + lasts)));
                let share = if saves_up { 1.0 } else { 1.0 - balance.allowed / demand };
                self.share_without_room = self.share_without_room.max(share);
            }
        }
    }
}
