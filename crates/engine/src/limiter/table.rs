//! Finding, opening and retiring a limit's counters, and telling them when their allowance changes.

use std::ops::Range;

use super::algorithm::{Counting, State, dispatch};
use super::meter::Reading;
use super::{Counter, CounterSlot, Limiter, Load, RowOf};
use crate::digest_table::DigestTable;
use crate::model::{CallId, ProjectId, StoreId};
use crate::name::Digest;
use crate::slab::{Slot, SweepGauge, grown};
use crate::units::{Amount, Time};

/// A sweep prefetches what it needs for a counter this far ahead.
const COUNTERS_AHEAD: usize = 12;

/// The conditions in which a counter opened.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct InitialState {
    pub(crate) at: Time,
    /// It belongs to a server that was running before 0s, and holds all that it can save unless it is given a balance.
    pub(crate) was_running: bool,
    pub(crate) load: Load,
}

/// What a hashed counter is for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Label {
    pub(crate) digest: Digest,
    /// Its server's slot, if the limit is by server.
    pub(crate) server: u32,
    pub(crate) store: StoreId,
}

#[derive(Debug, Default)]
pub(super) struct Hashed {
    slots: DigestTable<CounterSlot>,
    /// `None` for a free counter.
    labels: Vec<Option<Label>>,
    /// The counters of each server's slot, if the limit is by server.
    by_server: Vec<Vec<CounterSlot>>,
    free: Vec<CounterSlot>,
    gauge: SweepGauge,
}

impl Hashed {
    pub(super) fn label(&self, counter: usize) -> Label {
        self.labels[counter].unwrap_or_default()
    }
}

impl Limiter<'_> {
    /// What it has a row for; `None` if its counters are hashed.
    #[inline]
    pub(crate) fn row_of(&self) -> Option<RowOf> {
        self.rows.map(|rows| rows.of)
    }

    /// The counter for a request, given the slots that it has for each [`RowOf`]; `None` if counters are hashed.
    #[inline(always)]
    pub(crate) fn in_rows(
        &self,
        slots: &[u32; 6],
        project: ProjectId,
        call: CallId,
        store: StoreId,
    ) -> Option<CounterSlot> {
        let rows = self.rows.as_ref()?;
        let row = slots[rows.of as usize].wrapping_sub(rows.first_slot);
        let within = u32::from(project.0) * rows.project_step
            + u32::from(call.0) * rows.call_step
            + u32::from(store.0) * rows.store_step;
        Some(CounterSlot(row.wrapping_mul(rows.width).wrapping_add(within)))
    }

    fn open(&mut self, counters: Range<usize>, initial: InitialState) {
        let at = self.rules.at(initial.load, initial.at);
        let balance = at.quota.first_balance(at.allowance).filter(|_| !initial.was_running);
        let state = State::open(self.limit.algorithm, balance, at, &self.log);
        let fresh = Counter { state, reading: Reading::default(), waiters: 0, earlier_demand: 0.0 };
        for reused in counters.start..counters.end.min(self.counters.len()) {
            self.close_reading(reused);
            if let Some(ban) = self.bans.get_mut(reused) {
                *ban = Time::ZERO;
            }
            self.counters[reused] = Counter { earlier_demand: self.counters[reused].earlier_demand, ..fresh };
        }
        if counters.end > self.counters.len() {
            self.counters.resize(counters.end, fresh);
        }
    }

    /// Opens fresh counters for a slot that is taken anew, and for any slot below it that has none yet.
    pub(crate) fn open_row(&mut self, slot: u32, initial: InitialState) {
        if let Some(rows) = self.rows {
            self.open(rows.counters(slot), initial);
        }
    }

    /// Opens counters for a slot that has never had any.
    #[inline]
    pub(crate) fn add_row(&mut self, slot: u32) {
        if self.rows.is_some_and(|rows| rows.counters(slot).end > self.counters.len()) {
            self.open_row(slot, InitialState::default());
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_row(&self, slot: u32) {
        prefetch_index::prefetch_index(&self.counters, self.rows.map_or(0, |rows| rows.counters(slot).start));
    }

    /// Gives the buckets of a server that is running at 0s their balance.
    pub(crate) fn set_starting_balance(&mut self, server: u32, load: Load, balance: Amount) {
        let state = State::open(self.limit.algorithm, Some(balance), self.rules.at(load, Time::ZERO), &self.log);
        for counter in self.followers(server) {
            self.counters[counter].state = state;
        }
    }

    pub(crate) fn reserve_rows(&mut self, rows: usize) {
        self.counters.reserve(rows * self.rows.map_or(0, |rows| rows.width as usize));
    }

    /// Makes every counter fresh as of 0s, for the users that the limit now knows of.
    pub(crate) fn reopen_all(&mut self) {
        self.open(0..self.counters.len(), InitialState::default());
    }

    pub(crate) fn find_hashed(&self, digest: Digest) -> Option<CounterSlot> {
        self.hashed.slots.get(digest)
    }

    #[inline]
    pub(crate) fn prefetch_hashed(&self, digest: Digest) {
        self.hashed.slots.prefetch(digest);
    }

    pub(crate) fn open_hashed(&mut self, label: Label, initial: InitialState) -> CounterSlot {
        let counter = self.hashed.free.pop().unwrap_or(CounterSlot::new(self.counters.len()));
        self.open(counter.index()..counter.index() + 1, initial);
        *grown(&mut self.hashed.labels, counter.index()) = Some(label);
        self.hashed.slots.insert(label.digest, counter);
        if let Some(&next) = self.hashed.free.last() {
            self.prefetch(next);
            prefetch_index::prefetch_index(&self.hashed.labels, next.index());
        }
        if self.by_server {
            grown(&mut self.hashed.by_server, label.server as usize).push(counter);
        }
        counter
    }

    /// Forgets the hashed counters that a fresh one could stand in for, if there are enough to be worth it.
    pub(crate) fn sweep(&mut self, now: Time, loads: &[Load]) {
        if !self.hashed.gauge.is_due(self.hashed.slots.len()) {
            return;
        }
        self.clear_expired(now);
        self.hashed.by_server.iter_mut().for_each(Vec::clear);
        for counter in (0..self.counters.len()).map(CounterSlot::new) {
            if let Some(Some(later)) = self.hashed.labels.get(counter.index() + COUNTERS_AHEAD) {
                self.prefetch_hashed(later.digest);
            }
            let Some(label) = self.hashed.labels[counter.index()] else { continue };
            if self.is_idle(counter, now, loads[label.server as usize]) {
                self.retire(counter);
            } else if self.by_server {
                self.hashed.by_server[label.server as usize].push(counter);
            }
        }
        self.hashed.gauge.swept(self.hashed.slots.len());
    }

    fn retire(&mut self, counter: CounterSlot) {
        self.close_reading(counter.index());
        if let Some(label) = self.hashed.labels[counter.index()].take() {
            self.hashed.slots.remove(label.digest);
        }
        self.hashed.free.push(counter);
    }

    /// Forgets the hashed counters of a server that nothing refers to any more.
    pub(crate) fn retire_server(&mut self, server: u32) {
        let counters = self.hashed.by_server.get_mut(server as usize).map(std::mem::take);
        counters.into_iter().flatten().for_each(|counter| self.retire(counter));
    }

    /// Call `clear_expired` first.
    pub(crate) fn is_row_idle(&mut self, slot: u32, now: Time) -> bool {
        let mut counters = self.rows.map_or(0..0, |rows| rows.counters(slot));
        counters.all(|counter| self.is_idle(CounterSlot::new(counter), now, Load::default()))
    }

    fn is_idle(&mut self, slot: CounterSlot, now: Time, server: Load) -> bool {
        if self.banned_until(slot) > now {
            return false;
        }
        let at = self.rules.at(server, now);
        let Counter { state, reading, waiters, .. } = &mut self.counters[slot.index()];
        let is_in_use = *waiters > 0 || (reading.demand > 0 && reading.ends > now);
        let is_off = at.allowance == Amount::UNLIMITED && self.limit.algorithm.has_period();
        !is_in_use && (is_off || dispatch!(state, it => it.is_idle(at)))
    }

    /// The counters whose allowance follows a server's users, or for a limit not by server, all users.
    #[inline(always)]
    fn followers(&self, server: u32) -> impl Iterator<Item = usize> + use<> {
        let (range, listed) = match self.rows {
            _ if !self.by_server => (0..self.counters.len(), Vec::new()),
            Some(rows) => (rows.counters(server), Vec::new()),
            None => (0..0, self.hashed.by_server.get(server as usize).cloned().unwrap_or_default()),
        };
        range.chain(listed.into_iter().map(Slot::index))
    }

    /// Refills buckets at the allowance that is about to change. `closing` also lifts them to their closing balance.
    #[inline]
    pub(crate) fn settle(&mut self, server: u32, load: Load, now: Time, closing: bool) {
        if self.limit.algorithm.saves_up() {
            let at = self.rules.at(load, now);
            self.followers(server).for_each(|counter| {
                dispatch!(&mut self.counters[counter].state, it => it.settle(closing, at));
                self.walked += 1;
            });
        }
    }

    /// Tells a limit that is not by server of the concurrent users.
    pub(crate) fn set_users(&mut self, users: u32, now: Time) {
        self.settle(0, Load::default(), now, false);
        if self.is_beyond_rate {
            self.set_use(self.used.level(), now);
        }
        self.rules.set_users(users);
        if let Some(window) = self.limit.users_peak {
            self.recent_users.back_mut().into_iter().for_each(|last| last.1 = now + window);
            while self.recent_users.pop_back_if(|last| last.0 <= users).is_some() {}
            self.recent_users.push_back((users, Time::NEVER));
            self.forget_old_peaks(now);
        }
    }

    /// Brings a limit that follows the recent peak of users up to date.
    pub(crate) fn forget_old_peaks(&mut self, now: Time) {
        while self.recent_users.pop_front_if(|first| first.1 <= now).is_some() {}
        if let Some(&(users, _)) = self.recent_users.front() {
            self.rules.set_users(users);
        }
    }

    /// Tells a limit that is not by server of the open servers.
    pub(crate) fn set_servers(&mut self, servers: u32, now: Time) {
        self.settle(0, Load::default(), now, false);
        self.rules.quotas[0].0 = self.limit.quota.with_servers(servers);
        self.rules.set_users(self.rules.users);
    }

    #[inline]
    pub(crate) fn is_awaited(&self) -> bool {
        self.waiting.level() > 0
    }

    /// The `followers` that requests are waiting for.
    pub(crate) fn awaited(&self, server: u32) -> Vec<CounterSlot> {
        if !self.is_awaited() {
            return Vec::new();
        }
        self.followers(server).map(CounterSlot::new).filter(|&counter| self.has_waiters(counter)).collect()
    }
}
