//! One limit's counters: whether there is room now, and if not, when there will be.

mod bucket;
mod drain;
mod fifo;
mod layout;
mod meter;
mod sliding_log;
mod table;
mod window;

pub(crate) use bucket::PERIODS_SAVED_WITHOUT_CAP;
pub(crate) use drain::{Drain, Sample};
pub(crate) use layout::{RowLayout, RowOf};
pub(crate) use table::{InitialState, Label};

use crate::model::{Algorithm, Dimension, Limit, Model, PlaceId, Quota};
use crate::outcome::LimitOutcome;
use crate::slab::{Slot, slots};
use crate::units::{Amount, Span, Time};
use bucket::{Bucket, Scale};

use meter::{Peaks, Reading};
use sliding_log::{Account, SlidingLog};
use table::Hashed;
use window::Window;

slots! {
    /// One of a limit's counters.
    CounterSlot;
}

/// What decides a counter's allowance, if its limit is by server.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Load {
    pub(crate) users: u32,
    /// 0 for a caller that is no server, or else 1 more than its place.
    rule: u16,
}

impl Load {
    pub(crate) fn of_empty_server(place: PlaceId) -> Self {
        Self { users: 0, rule: place.0 + 1 }
    }

    /// The first place, for a caller that is no server.
    pub(crate) fn place(self) -> PlaceId {
        PlaceId(self.rule.saturating_sub(1))
    }

    #[inline(always)]
    fn rule(self) -> usize {
        self.rule.into()
    }
}

/// One counter's side of a request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Claim {
    pub(crate) counter: CounterSlot,
    pub(crate) units: u64,
    pub(crate) server: Load,
}

/// What a limit does with a claim besides judging it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdmitMode {
    /// Count it as demand, whatever becomes of it.
    pub(crate) measure: bool,
    /// Charge it if it fits.
    pub(crate) pay: bool,
}

impl AdmitMode {
    pub(crate) const PAY: Self = Self { measure: false, pay: true };
}

#[derive(Clone, Copy, Debug)]
enum State {
    Bucket(Bucket),
    Log(Account),
    Window(Window),
    InFlight(u64),
}

impl State {
    #[inline(always)]
    fn used(&self, now: Time) -> u64 {
        match self {
            Self::Log(account) => account.used,
            Self::Window(window) => window.used(now),
            Self::InFlight(units) => *units,
            Self::Bucket(_) => 0,
        }
    }
}

/// One cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Counter {
    state: State,
    reading: Reading,
    waiters: u32,
    /// The demand of its slot's finished readings, since the count began.
    earlier_demand: f32,
}

#[derive(Clone, Copy, Debug)]
struct Rule {
    quota: Quota,
    scale: Scale,
}

#[derive(Debug)]
pub(crate) struct Limiter<'m> {
    pub(crate) limit: &'m Limit,
    pub(crate) by_server: bool,
    rows: Option<RowLayout>,
    counters: Vec<Counter>,
    hashed: Hashed,
    /// The limit's own, and then each place's.
    rules: Vec<Rule>,
    /// All concurrent users, as this limit last heard.
    users: u32,
    period: Span,
    /// The end of the current period on the clock.
    period_ends: Time,
    log: SlidingLog,
    peaks: Peaks,
    waiters: u32,
    /// Legs that reached it.
    offered: u64,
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

impl<'m> Limiter<'m> {
    pub(crate) fn new(limit: &'m Limit, model: &Model, needs: Needs) -> Self {
        let is_metered = limit.algorithm != Algorithm::Concurrency;
        let period = if is_metered { limit.period } else { Span::MINUTE };
        let rules = (0..=model.people.places.len()).map(|rule| {
            let own = limit.place_quotas.iter().find(|(place, _)| Load::of_empty_server(*place).rule() == rule);
            let quota = own.map_or(limit.quota, |(_, quota)| *quota);
            Rule { quota, scale: Scale::new(&quota, period) }
        });
        let stores = if limit.by == [Dimension::Store] { model.stores.len() } else { 0 };
        Self {
            limit,
            by_server: limit.by.contains(&Dimension::Server),
            rows: RowLayout::plan(limit, model, needs.first_device),
            counters: Vec::new(),
            hashed: Hashed::default(),
            rules: rules.collect(),
            users: 0,
            period,
            period_ends: Time::ZERO,
            log: SlidingLog::new(needs.forecasts),
            peaks: Peaks::new(period, (needs.series && is_metered).then_some(model.duration), stores),
            waiters: 0,
            offered: 0,
            demand_at_change: Vec::new(),
        }
    }

    /// What decides the allowance of a request from a server with this load.
    #[inline]
    fn load(&self, server: Load) -> Load {
        if self.by_server { server } else { Load { users: self.users, rule: 0 } }
    }

    pub(crate) fn follows_users(&self) -> bool {
        self.rules.iter().any(|rule| rule.quota.per_user > Amount::ZERO)
    }

    pub(crate) fn lifts_on_closing(&self) -> bool {
        self.rules.iter().any(|rule| rule.quota.closing_balance.is_some())
    }

    #[inline]
    fn allowance(&self, load: Load) -> Amount {
        self.rules[load.rule()].quota.allowance(load.users)
    }

    /// The allowance that a request from a server with this load meets.
    pub(crate) fn allowance_for(&self, server: Load) -> Amount {
        self.allowance(self.load(server))
    }

    /// Brings the limit, and one counter's reading, into the period that now is in.
    #[inline(never)]
    fn turn_period(&mut self, counter: usize, now: Time) {
        if now >= self.period_ends {
            self.period_ends = Time(now.0 - now.0 % self.period.0) + self.period;
        }
        if self.counters[counter].reading.ends != self.period_ends {
            self.close_reading(counter);
        }
    }

    #[inline]
    fn close_reading(&mut self, counter: usize) {
        let fresh = Reading { ends: self.period_ends, ..Reading::default() };
        let reading = std::mem::replace(&mut self.counters[counter].reading, fresh);
        if reading.demand == 0 || self.limit.algorithm == Algorithm::Concurrency {
            return;
        }
        self.counters[counter].earlier_demand += reading.demand as f32;
        let (device, store) = match (self.limit.by.as_slice(), self.rows) {
            ([Dimension::Device], Some(rows)) => (Some(counter as u32 + rows.first_slot), None),
            ([Dimension::Store], Some(_)) => (None, Some(counter)),
            ([Dimension::Store], None) => (None, Some(self.hashed.label(counter).store.index())),
            _ => (None, None),
        };
        self.peaks.add(reading, device, store);
    }

    /// Whether the claim fits now.
    #[inline(always)]
    pub(crate) fn admit(&mut self, claim: Claim, now: Time, mode: AdmitMode) -> bool {
        let slot = claim.counter.index();
        if now >= self.period_ends || (mode.measure && self.counters[slot].reading.ends != self.period_ends) {
            self.turn_period(slot, now);
        }
        let load = self.load(claim.server);
        let Rule { quota, scale } = &self.rules[load.rule()];
        let allowance = quota.allowance(load.users);
        let Counter { state, reading, .. } = &mut self.counters[slot];
        if mode.measure {
            self.offered += 1;
            reading.demand = reading.demand.saturating_add(claim.units);
            reading.allowance = reading.allowance.max(allowance);
        }
        if allowance == Amount::UNLIMITED {
            return true;
        }
        // Apart from the others, so that it takes a branch and not a jump through a table.
        if let State::Bucket(bucket) = state {
            return bucket.admit(claim.units, now, scale, allowance, mode.pay);
        }
        let fits = |used: u64| used.saturating_add(claim.units) <= allowance.floor();
        match state {
            State::Bucket(_) => false,
            State::Log(account) => {
                if !fits(account.used) || self.log.has_batch_to_clear(now) {
                    self.clear_expired(now);
                }
                let State::Log(account) = &mut self.counters[slot].state else { return false };
                let fits = fits(account.used);
                if fits && mode.pay {
                    self.log.charge(claim.counter, account, claim.units, now + self.period);
                }
                fits
            }
            State::Window(window) => {
                let fits = fits(window.used(now));
                if fits && mode.pay {
                    let is_on_the_clock = self.limit.algorithm == Algorithm::FixedWindow;
                    window.charge(claim.units, now, if is_on_the_clock { self.period_ends } else { now + self.period });
                }
                fits
            }
            State::InFlight(units) => {
                let fits = fits(*units);
                if fits && mode.pay {
                    *units += claim.units;
                }
                fits
            }
        }
    }

    pub(crate) fn has_room(&mut self, claim: Claim, now: Time) -> bool {
        self.admit(claim, now, AdmitMode { measure: false, pay: false })
    }

    #[inline(never)]
    pub(crate) fn clear_expired(&mut self, now: Time) {
        while let Some(charge) = self.log.first_expired(now) {
            if let Some(upcoming) = self.log.upcoming() {
                self.prefetch(upcoming);
            }
            let State::Log(account) = &mut self.counters[charge.counter.index()].state else { return };
            self.log.clear(charge, account);
        }
        self.log.plan_batch(now + self.period);
    }

    /// The first instant at which the claim fits, if the allowance holds and nothing else is charged or returned.
    pub(crate) fn forecast(&mut self, claim: Claim, now: Time) -> Time {
        if self.has_room(claim, now) {
            return now;
        }
        let load = self.load(claim.server);
        let allowance = self.allowance(load);
        match (&self.counters[claim.counter.index()].state, allowance.floor().checked_sub(claim.units)) {
            (State::Bucket(bucket), _) => bucket.forecast(claim.units, &self.rules[load.rule()].scale, allowance),
            (State::Log(account), Some(most)) => self.log.forecast(account, most),
            (State::Window(window), Some(_)) => window.ends,
            (State::InFlight(_), _) | (_, None) => Time::NEVER,
        }
    }

    /// Ends a claim on a limit of concurrency.
    pub(crate) fn give_back(&mut self, claim: Claim) {
        if let State::InFlight(units) = &mut self.counters[claim.counter.index()].state {
            *units = units.saturating_sub(claim.units);
        }
    }

    /// How many of the counter's latest charges stand in the way of a refused claim.
    pub(crate) fn charges_in_the_way(&self, claim: Claim, now: Time) -> u64 {
        match self.limit.algorithm {
            Algorithm::TokenBucket => self.allowance_for(claim.server).floor(),
            _ => self.counters[claim.counter.index()].state.used(now),
        }
    }

    #[inline]
    pub(crate) fn has_waiters(&self, counter: CounterSlot) -> bool {
        self.counters[counter.index()].waiters > 0
    }

    pub(crate) fn add_waiter(&mut self, counter: CounterSlot) {
        self.counters[counter.index()].waiters += 1;
        self.waiters += 1;
    }

    pub(crate) fn remove_waiter(&mut self, counter: CounterSlot) {
        self.counters[counter.index()].waiters -= 1;
        self.waiters -= 1;
    }

    #[inline]
    pub(crate) fn prefetch(&self, counter: CounterSlot) {
        prefetch_index::prefetch_index(&self.counters, counter.index());
    }

    /// Hands over what it has measured, and measures afresh.
    pub(crate) fn report(&mut self, outcome: &mut LimitOutcome) {
        for counter in 0..self.counters.len() {
            self.close_reading(counter);
            self.counters[counter].earlier_demand = 0.0;
        }
        self.demand_at_change.clear();
        outcome.offered = std::mem::take(&mut self.offered);
        self.peaks.report(outcome);
    }
}
