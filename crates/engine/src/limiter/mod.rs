//! One limit's counters: whether there is room now, and if not, when there will be.

mod bucket;
mod layout;
mod meter;
mod sliding_log;
mod table;
mod window;

pub(crate) use layout::RowOf;
pub(crate) use table::{Birth, Label};

use crate::model::{Algorithm, Dimension, Limit, Model, PlaceId, Quota};
use crate::outcome::LimitOutcome;
use crate::slab::{Slot, slots};
use crate::units::{Amount, Span, Time};
use bucket::{Bucket, Scale};
use layout::Rows;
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
    pub(crate) place: PlaceId,
}

/// One counter's side of a request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Claim {
    pub(crate) counter: CounterSlot,
    pub(crate) units: u64,
    pub(crate) load: Load,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Bucket(Bucket),
    Log(Account),
    Window(Window),
    InFlight(u64),
}

/// One cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Counter {
    state: State,
    reading: Reading,
    waiters: u32,
}

#[derive(Clone, Copy, Debug)]
struct Terms {
    quota: Quota,
    scale: Scale,
}

#[derive(Debug)]
pub(crate) struct Limiter<'m> {
    pub(crate) limit: &'m Limit,
    pub(crate) by_server: bool,
    rows: Option<Rows>,
    counters: Vec<Counter>,
    hashed: Hashed,
    /// For each place.
    terms: Vec<Terms>,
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
        let terms = (0..model.people.places.len().max(1)).map(|place| {
            let own = limit.place_quotas.iter().find(|(id, _)| id.index() == place);
            let quota = own.map_or(limit.quota, |(_, quota)| *quota);
            Terms { quota, scale: Scale::new(&quota, period) }
        });
        let stores = if limit.by == [Dimension::Store] { model.stores.len() } else { 0 };
        Self {
            limit,
            by_server: limit.by.contains(&Dimension::Server),
            rows: Rows::plan(limit, model, needs.first_device),
            counters: Vec::new(),
            hashed: Hashed::default(),
            terms: terms.collect(),
            users: 0,
            period,
            period_ends: Time::ZERO,
            log: SlidingLog::new(needs.forecasts),
            peaks: Peaks::new(period, (needs.series && is_metered).then_some(model.duration), stores),
            waiters: 0,
            offered: 0,
        }
    }

    /// What decides the allowance of a request from a server with this load.
    #[inline]
    pub(crate) fn load(&self, server: Load) -> Load {
        if self.by_server { server } else { Load { users: self.users, place: PlaceId(0) } }
    }

    pub(crate) fn follows_users(&self) -> bool {
        self.terms.iter().any(|terms| terms.quota.per_user > Amount::ZERO)
    }

    pub(crate) fn lifts_on_closing(&self) -> bool {
        self.terms.iter().any(|terms| terms.quota.closing_balance.is_some())
    }

    #[inline]
    fn allowance(&self, load: Load) -> Amount {
        self.terms[load.place.index()].quota.allowance(load.users)
    }

    #[inline]
    fn keep_time(&mut self, now: Time) {
        if now >= self.period_ends {
            self.period_ends = Time(now.0 - now.0 % self.period.0) + self.period;
        }
    }

    /// Counts a request's demand, whatever becomes of it.
    #[inline(always)]
    pub(crate) fn measure(&mut self, claim: Claim, now: Time) {
        self.offered += 1;
        self.keep_time(now);
        let allowance = self.allowance(claim.load);
        if self.counters[claim.counter.index()].reading.ends != self.period_ends {
            self.close_reading(claim.counter.index());
        }
        let reading = &mut self.counters[claim.counter.index()].reading;
        reading.demand = reading.demand.saturating_add(claim.units);
        reading.allowance = reading.allowance.max(allowance);
    }

    fn close_reading(&mut self, counter: usize) {
        let fresh = Reading { ends: self.period_ends, ..Reading::default() };
        let reading = std::mem::replace(&mut self.counters[counter].reading, fresh);
        if reading.demand == 0 || self.limit.algorithm == Algorithm::Concurrency {
            return;
        }
        let (device, store) = match (self.limit.by.as_slice(), self.rows) {
            ([Dimension::Device], Some(rows)) => (Some(counter as u32 + rows.first_slot), None),
            ([Dimension::Store], Some(_)) => (None, Some(counter)),
            ([Dimension::Store], None) => (None, Some(self.hashed.label(counter).store.index())),
            _ => (None, None),
        };
        self.peaks.add(reading, device, store);
    }

    /// Whether the claim fits now. If it does and `pay` is set, it is charged.
    #[inline(always)]
    pub(crate) fn admit(&mut self, claim: Claim, now: Time, pay: bool) -> bool {
        let Terms { quota, scale } = &self.terms[claim.load.place.index()];
        if quota.base == Amount::UNLIMITED {
            return true;
        }
        let allowance = quota.allowance(claim.load.users);
        let State::Bucket(bucket) = &mut self.counters[claim.counter.index()].state else {
            return self.admit_by_count(claim, allowance, now, pay);
        };
        bucket.refill(now, scale, allowance);
        let fits = bucket.holds(claim.units, scale);
        if fits && pay {
            bucket.take(claim.units, scale);
        }
        fits
    }

    #[inline(always)]
    fn admit_by_count(&mut self, claim: Claim, allowance: Amount, now: Time, pay: bool) -> bool {
        let fits = |used: u64| Amount::whole(used.saturating_add(claim.units)) <= allowance;
        if let State::Log(account) = self.counters[claim.counter.index()].state
            && (!fits(account.used) || self.log.has_batch_to_clear(now))
        {
            self.clear_expired(now);
        }
        if !fits(self.used(claim.counter, now)) {
            return false;
        }
        if pay {
            self.keep_time(now);
            let is_on_the_clock = self.limit.algorithm == Algorithm::FixedWindow;
            let ends = if is_on_the_clock { self.period_ends } else { now + self.period };
            match &mut self.counters[claim.counter.index()].state {
                State::Log(account) => self.log.charge(claim.counter, account, claim.units, ends),
                State::Window(window) => window.charge(claim.units, now, ends),
                State::InFlight(units) => *units += claim.units,
                State::Bucket(_) => {}
            }
        }
        true
    }

    #[inline(always)]
    fn used(&self, counter: CounterSlot, now: Time) -> u64 {
        match &self.counters[counter.index()].state {
            State::Log(account) => account.used,
            State::Window(window) => window.used(now),
            State::InFlight(units) => *units,
            State::Bucket(_) => 0,
        }
    }

    pub(crate) fn clear_expired(&mut self, now: Time) {
        while let Some(charge) = self.log.first_expired(now) {
            if let Some(upcoming) = self.log.upcoming() {
                self.prefetch(upcoming);
            }
            let State::Log(account) = &mut self.counters[charge.counter.index()].state else { return };
            self.log.clear(charge, account);
        }
    }

    /// The first instant at which the claim fits, if the allowance holds and nothing else is charged or returned.
    pub(crate) fn forecast(&mut self, claim: Claim, now: Time) -> Time {
        if self.admit(claim, now, false) {
            return now;
        }
        let allowance = self.allowance(claim.load);
        match (&self.counters[claim.counter.index()].state, allowance.floor().checked_sub(claim.units)) {
            (State::Bucket(bucket), _) => {
                bucket.forecast(claim.units, &self.terms[claim.load.place.index()].scale, allowance)
            }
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
            Algorithm::TokenBucket => self.allowance(claim.load).floor(),
            _ => self.used(claim.counter, now),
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

    pub(crate) fn report(mut self, outcome: &mut LimitOutcome) {
        (0..self.counters.len()).for_each(|counter| self.close_reading(counter));
        outcome.offered = self.offered;
        self.peaks.report(outcome);
    }
}
