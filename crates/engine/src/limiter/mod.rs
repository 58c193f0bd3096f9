//! One limit's counters: whether there is room now, and if not, when there will be.

mod algorithm;
mod beyond_rate;
mod drain;
mod fifo;
mod filling;
mod forecast;
mod gauge;
mod layout;
mod level;
mod meter;
mod sliding_log;
mod table;
mod token_bucket;
mod window;

pub(crate) use drain::{Drain, Sample};
pub(crate) use filling::Life;
pub(crate) use forecast::{LoadCurve, Shortfall};
pub(crate) use layout::{RowLayout, RowOf};
pub(crate) use table::{InitialState, Label};
pub(crate) use token_bucket::PERIODS_SAVED_WITHOUT_CAP;

use std::collections::VecDeque;

use crate::model::{Dimension, Limit, Model, PlaceId, Quota};
use crate::outcome::{LimitOutcome, Peak, Series};
use crate::slab::{Slot, slots};
use crate::units::{Amount, Span, Time};
use algorithm::{Context, Counting, State, dispatch};
use gauge::Gauge;
use meter::{Peaks, Reading};
use sliding_log::ChargeLog;
use table::Hashed;
use token_bucket::Scale;

slots! {
    /// One of a limit's counters.
    CounterSlot;
}

/// What decides a counter's allowance, if its limit is by server.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub(crate) users: u32,
    /// Its position in [`Rules::quotas`]: 0 for a caller that is no server.
    pub(crate) rule: u16,
    place: PlaceId,
}

impl Load {
    pub(crate) fn of_empty_server(place: PlaceId) -> Self {
        Self { users: 0, rule: place.0 + 1, place }
    }

    /// The first place, for a caller that is no server.
    pub(crate) fn place(self) -> PlaceId {
        self.place
    }
}

/// What a request asks of one counter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Claim {
    pub(crate) counter: CounterSlot,
    pub(crate) units: u64,
    pub(crate) server: Load,
}

/// What a limit does with a claim besides checking whether it fits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdmitMode {
    /// Count it as demand, whether or not it fits.
    pub(crate) measure: bool,
    /// Charge it if it fits.
    pub(crate) pay: bool,
}

impl AdmitMode {
    pub(crate) const PAY: Self = Self { measure: false, pay: true };
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Counter {
    state: State,
    reading: Reading,
    waiters: u32,
    /// The demand of its slot's finished readings, since the count began.
    earlier_demand: f32,
}

const _: () = assert!(size_of::<Counter>() == 64, "a counter is one cache line");

/// What decides the allowances of a limit's counters.
#[derive(Debug)]
struct Rules {
    /// The limit's own, each place's, and then those that servers have set for themselves.
    quotas: Vec<(Quota, Scale)>,
    by_server: bool,
    /// All concurrent users, as this limit was last told.
    users: u32,
    /// For those users, if the limit is not by server.
    allowance: Amount,
    period: Span,
    /// How much of the first period had passed at 0s.
    phase: Span,
    /// The end of the current period on the clock.
    period_ends: Time,
}

impl Rules {
    #[inline(always)]
    fn at(&self, server: Load, now: Time) -> Context<'_> {
        let (quota, scale) = &self.quotas[if self.by_server { usize::from(server.rule) } else { 0 }];
        let allowance = if self.by_server { quota.allowance(server.users) } else { self.allowance };
        Context { now, allowance, quota, scale, period_ends: self.period_ends }
    }

    fn set_users(&mut self, users: u32) {
        (self.users, self.allowance) = (users, self.quotas[0].0.allowance(users));
    }
}

#[derive(Debug)]
pub(crate) struct Limiter<'m> {
    pub(crate) limit: &'m Limit,
    pub(crate) by_server: bool,
    rows: Option<RowLayout>,
    counters: Vec<Counter>,
    hashed: Hashed,
    rules: Rules,
    log: ChargeLog,
    peaks: Peaks,
    waiting: Gauge,
    deepest_line: u32,
    is_beyond_rate: bool,
    /// What it counts by, if that is one thing.
    only_by: Option<Dimension>,
    /// The units in use at all counters of a limit without a period.
    used: Gauge,
    excess: f64,
    turnover: filling::Turnover,
    /// When each counter's last ban ends.
    bans: Vec<Time>,
    /// The numbers of users that may yet be the recent peak, falling, each with the time at which it stops counting.
    recent_users: VecDeque<(u32, Time)>,
    /// Counters looked at in walks over many.
    pub(crate) walked: u64,
    /// Legs that reached it.
    pub(crate) offered: u64,
    /// Each counter's demand when the load last changed; empty if it has not.
    demand_at_change: Vec<f32>,
}

/// What a run asks of a [`Limiter`] beyond its limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub(crate) forecasts: bool,
    pub(crate) series: bool,
    /// The first slot of the limit's device type; 0 if it has none.
    pub(crate) first_device: u32,
}

/// Whether admission must do more than count a rate.
pub(crate) fn is_beyond_rate(limit: &Limit) -> bool {
    !limit.algorithm.has_period() || limit.ban.is_some() || limit.is_lifted
}

impl<'m> Limiter<'m> {
    pub(crate) fn new(limit: &'m Limit, model: &Model, needs: Needs) -> Self {
        let width = Series::width_for(model.duration);
        let period = if limit.algorithm.has_period() { limit.period } else { width };
        let gauge = || Gauge::new(width, if needs.series { model.duration.0.div_ceil(width.0) } else { 0 });
        let of_places = (0..model.people.places.len()).map(|place| limit.quota_in(PlaceId::from_index(place)));
        let quotas = [limit.quota].into_iter().chain(of_places).map(|quota| (quota, Scale::new(&quota, period)));
        let phase = model.phase(limit);
        let by_server = limit.by.contains(&Dimension::Server);
        let stores = if limit.by == [Dimension::Store] { model.stores.len() } else { 0 };
        Self {
            limit,
            by_server,
            rows: RowLayout::plan(limit, model, needs.first_device),
            counters: Vec::new(),
            hashed: Hashed::default(),
            rules: Rules {
                quotas: quotas.collect(),
                by_server,
                users: 0,
                allowance: limit.quota.allowance(0),
                period,
                phase,
                period_ends: Time::ZERO,
            },
            log: ChargeLog::new(needs.forecasts),
            peaks: Peaks::new(period, phase, needs.series.then_some(model.duration), stores),
            waiting: gauge(),
            deepest_line: 0,
            is_beyond_rate: is_beyond_rate(limit),
            only_by: if let [only] = limit.by[..] { Some(only) } else { None },
            used: gauge(),
            excess: 0.0,
            turnover: filling::Turnover::default(),
            bans: Vec::new(),
            recent_users: VecDeque::new(),
            walked: 0,
            offered: 0,
            demand_at_change: Vec::new(),
        }
    }

    /// Adds a rule that is a place's, with any other `base` and `per_user`. Returns its position.
    pub(crate) fn add_rule(&mut self, place: PlaceId, allowance: Option<(Amount, Amount)>) -> usize {
        let mut quota = self.limit.quota_in(place);
        (quota.base, quota.per_user) = allowance.unwrap_or((quota.base, quota.per_user));
        self.rules.quotas.push((quota, Scale::new(&quota, self.rules.period)));
        self.rules.quotas.len() - 1
    }

    pub(crate) fn follows_users(&self) -> bool {
        self.rules.quotas.iter().any(|(quota, _)| quota.per_user > Amount::ZERO)
    }

    pub(crate) fn lifts_on_closing(&self) -> bool {
        self.rules.quotas.iter().any(|(quota, _)| quota.closing_balance.is_some())
    }

    /// The allowance that a request from a server with this load meets.
    pub(crate) fn allowance_for(&self, server: Load) -> Amount {
        self.rules.at(server, Time::ZERO).allowance
    }

    /// Brings the limit, and one counter's reading, into the period that now is in.
    #[inline(never)]
    fn turn_period(&mut self, counter: usize, now: Time) {
        if now >= self.rules.period_ends {
            let Rules { period, phase, .. } = self.rules;
            self.rules.period_ends = now + Span(period.0 - (now.0 % period.0 + phase.0) % period.0);
        }
        if self.counters[counter].reading.ends != self.rules.period_ends {
            self.close_reading(counter);
        }
    }

    #[inline(always)]
    fn close_reading(&mut self, counter: usize) {
        let fresh = Reading { ends: self.rules.period_ends, ..Reading::default() };
        let reading = std::mem::replace(&mut self.counters[counter].reading, fresh);
        if reading.demand == 0 {
            return;
        }
        self.counters[counter].earlier_demand += reading.demand as f32;
        let (device, store) = match (self.only_by, self.rows) {
            (Some(Dimension::Device), Some(rows)) => (Some(counter as u32 + rows.first_slot), None),
            (Some(Dimension::Store), Some(_)) => (None, Some(counter)),
            (Some(Dimension::Store), None) => (None, Some(self.hashed.label(counter).store.index())),
            _ => (None, None),
        };
        self.peaks.add(reading, device, store);
    }

    /// Whether the claim fits now.
    #[inline(always)]
    pub(crate) fn admit(&mut self, claim: Claim, now: Time, mode: AdmitMode) -> bool {
        if self.is_beyond_rate { self.admit_beyond_rate(claim, now, mode) } else { self.admit_rate(claim, now, mode) }
    }

    #[inline(always)]
    pub(crate) fn admit_rate(&mut self, claim: Claim, now: Time, mode: AdmitMode) -> bool {
        let slot = claim.counter.index();
        if now >= self.counters[slot].reading.ends {
            self.turn_period(slot, now);
        }
        let at = self.rules.at(claim.server, now);
        let Counter { state, reading, .. } = &mut self.counters[slot];
        if mode.measure {
            self.offered += 1;
            reading.demand = reading.demand.saturating_add(claim.units);
            reading.allowance = reading.allowance.max(at.allowance);
        }
        if at.allowance == Amount::UNLIMITED {
            return true;
        }
        // A shortcut, so that the commonest algorithm takes a branch and not a jump through a table.
        if let State::TokenBucket(bucket) = state {
            return bucket.admit(claim, mode.pay, at, &mut self.log);
        }
        dispatch!(state, it => if !it.is_stale(claim.units, at, &self.log) {
            return it.admit(claim, mode.pay, at, &mut self.log);
        });
        self.admit_after_clearing(claim, now, mode.pay)
    }

    #[inline(never)]
    fn admit_after_clearing(&mut self, claim: Claim, now: Time, pay: bool) -> bool {
        self.clear_expired(now);
        let at = self.rules.at(claim.server, now);
        dispatch!(&mut self.counters[claim.counter.index()].state, it => it.admit(claim, pay, at, &mut self.log))
    }

    pub(crate) fn has_room(&mut self, claim: Claim, now: Time) -> bool {
        self.admit(claim, now, AdmitMode { measure: false, pay: false })
    }

    /// The first instant at which the claim fits, if the allowance holds and nothing else is charged or returned.
    pub(crate) fn forecast(&mut self, claim: Claim, now: Time) -> Time {
        if self.has_room(claim, now) {
            return now;
        }
        let unbanned = self.banned_until(claim.counter);
        if unbanned > now && self.admit_rate(claim, now, AdmitMode { measure: false, pay: false }) {
            return unbanned;
        }
        let at = self.rules.at(claim.server, now);
        dispatch!(&self.counters[claim.counter.index()].state, it => it.forecast(claim.units, at, &self.log))
            .max(unbanned)
    }

    /// How many of the counter's latest charges stand in the way of a refused claim.
    pub(crate) fn charges_in_the_way(&self, claim: Claim, now: Time) -> u64 {
        let at = self.rules.at(claim.server, now);
        dispatch!(&self.counters[claim.counter.index()].state, it => it.charges_in_the_way(at))
    }

    #[inline]
    pub(crate) fn has_waiters(&self, counter: CounterSlot) -> bool {
        self.counters[counter.index()].waiters > 0
    }

    pub(crate) fn add_waiter(&mut self, counter: CounterSlot, now: Time) {
        let waiters = &mut self.counters[counter.index()].waiters;
        *waiters += 1;
        self.deepest_line = self.deepest_line.max(*waiters);
        self.waiting.set(self.waiting.level() + 1, now);
    }

    pub(crate) fn remove_waiter(&mut self, counter: CounterSlot, now: Time) {
        self.counters[counter.index()].waiters -= 1;
        self.waiting.set(self.waiting.level() - 1, now);
    }

    #[inline]
    pub(crate) fn prefetch(&self, counter: CounterSlot) {
        prefetch_index::prefetch_index(&self.counters, counter.index());
    }

    /// Hands over what has been in use and waiting, and starts measuring that again.
    pub(crate) fn take_levels(&mut self, now: Time) -> LimitOutcome {
        self.set_use(self.used.level(), now);
        let waiting = self.counters.iter().take_while(|_| self.waiting.level() > 0).map(|counter| counter.waiters);
        let deepest_now = waiting.max().unwrap_or(0);
        LimitOutcome {
            deepest_line: std::mem::replace(&mut self.deepest_line, deepest_now),
            waited_seconds: self.waiting.take_seconds(now),
            used_seconds: self.used.take_seconds(now),
            excess: std::mem::take(&mut self.excess),
            ..LimitOutcome::default()
        }
    }

    /// Hands over all that it has measured, and starts measuring again.
    pub(crate) fn report(&mut self, now: Time) -> LimitOutcome {
        let mut outcome = self.take_levels(now);
        for counter in 0..self.counters.len() {
            self.close_reading(counter);
            self.counters[counter].earlier_demand = 0.0;
        }
        self.demand_at_change.clear();
        outcome.offered = std::mem::take(&mut self.offered);
        self.peaks.report(&mut outcome);
        outcome.waiting = self.waiting.take_series();
        // Units stay in use through the bins in which nothing new is asked.
        let (used, mut last) = (self.used.take_series(), None::<Peak>);
        for (bin, (peak, used)) in outcome.peaks.iter_mut().zip(used).enumerate().filter(|_| self.limit.by.is_empty()) {
            let (at, demand) = (Time(outcome.stretch.0 * bin as u64), used + outcome.waiting.get(bin).unwrap_or(&0));
            last = peak.or(last);
            *peak = peak.or(last.map(|last| Peak { at, demand, ..last }));
        }
        outcome
    }
}
