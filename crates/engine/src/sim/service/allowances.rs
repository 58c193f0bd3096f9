//! Opening the limits' counters and changing their allowances as the population changes.

use std::collections::BTreeMap;

use super::Service;
use crate::compiled::{Compiled, OwnerKind};
use crate::limiter::{InitialState, Limiter, Load, RowOf};
use crate::model::PlaceId;
use crate::model::{Hosting, LimitId};
use crate::sim::clock::{Clock, Event, Stage};
use crate::sim::ids::{ServerSlot, UserSlot};
use crate::sim::population::{Population, Since};
use crate::slab::{Slot, grown};
use crate::units::{Amount, Time};

/// Which limits in use must hear of what.
pub(super) struct Watchers {
    /// For each [`RowOf`].
    pub(super) rows: [Vec<LimitId>; 6],
    pub(super) hashed: Vec<LimitId>,
    of_server_users: Vec<LimitId>,
    of_all_users: Vec<LimitId>,
    of_servers: Vec<LimitId>,
    of_closing: Vec<LimitId>,
    /// For each place and quotas that a server has set for itself, the rule that it follows.
    own_rules: BTreeMap<(PlaceId, OwnQuotas), u16>,
}

/// A `base` and a `per_user` for some limits.
type OwnQuotas = BTreeMap<LimitId, (Amount, Amount)>;

impl Watchers {
    pub(super) fn new(compiled: &Compiled<'_>, limiters: &[Limiter<'_>]) -> Self {
        let select = |test: &dyn Fn(&Limiter<'_>) -> bool| -> Vec<LimitId> {
            compiled.limits_in_use.iter().copied().filter(|id| test(&limiters[id.index()])).collect()
        };
        Self {
            rows: std::array::from_fn(|of| select(&|limiter| limiter.row_of().is_some_and(|row| row as usize == of))),
            hashed: select(&|limiter| limiter.row_of().is_none()),
            of_server_users: select(&|limiter| limiter.follows_users() && limiter.by_server),
            of_all_users: select(&|limiter| {
                limiter.follows_users() && !limiter.by_server && limiter.limit.users_lag.is_none()
            }),
            of_servers: select(&|limiter| limiter.limit.quota.per_server > Amount::ZERO),
            own_rules: BTreeMap::new(),
            of_closing: select(&|limiter| limiter.by_server && limiter.lifts_on_closing()),
        }
    }
}

impl<'m> Service<'m> {
    /// Sizes the large tables for so many users, which saves copying them as they grow.
    pub(in crate::sim) fn reserve(&mut self, users: usize) {
        let keys = if self.compiled.own_keys[OwnerKind::User as usize].is_some() { users } else { 0 };
        self.keys.reserve(keys);
        for (of, rows) in [(RowOf::User, users), (RowOf::Key, keys)] {
            self.watchers.rows[of as usize].iter().for_each(|limit| self.limiters[limit.index()].reserve_rows(rows));
        }
    }

    /// Opens the counters that are there throughout, once the population at 0s is complete.
    pub(in crate::sim) fn start(&mut self, clock: &mut Clock, population: &Population<'m>) {
        for &id in &self.compiled.limits_in_use {
            let limiter = &mut self.limiters[id.index()];
            match (limiter.row_of(), limiter.limit.device_type) {
                (Some(RowOf::Client), _) => limiter.open_row(population.last_client(), InitialState::default()),
                (Some(RowOf::Device), None) => limiter.open_row(population.last_device(), InitialState::default()),
                (Some(RowOf::Device), Some(kind)) => {
                    limiter.open_row(population.devices_of(kind).end, InitialState::default())
                }
                _ => {}
            }
            if !limiter.by_server {
                limiter.set_users(population.concurrent_users(), clock.now());
                limiter.reopen_all();
            }
            if limiter.limit.device_type.is_none() || limiter.row_of() != Some(RowOf::Device) {
                limiter.open_row(0, InitialState::default());
            }
            if let Some(lag) = limiter.limit.users_lag {
                clock.schedule_after(lag, Stage::Expiry, Event::CountUsers(id));
            }
        }
    }

    fn open_rows(&mut self, of: RowOf, slot: u32, initial: InitialState) {
        for &limit in &self.watchers.rows[of as usize] {
            self.limiters[limit.index()].open_row(slot, initial);
        }
    }

    pub(in crate::sim) fn add_user(&mut self, now: Time, slot: UserSlot) {
        self.open_rows(RowOf::User, slot.0, InitialState { at: now, ..InitialState::default() });
    }

    pub(in crate::sim) fn count_users(&mut self, clock: &mut Clock, users: u32, has_risen: bool) {
        for position in 0..self.watchers.of_all_users.len() {
            self.tell_users(clock, self.watchers.of_all_users[position], users, has_risen);
        }
    }

    pub(in crate::sim) fn count_servers(&mut self, clock: &mut Clock, servers: u32) {
        for position in 0..self.watchers.of_servers.len() {
            let limit = self.watchers.of_servers[position];
            self.limiters[limit.index()].set_servers(servers, clock.now());
            self.review_lines(clock, limit, ServerSlot::NONE);
        }
    }

    /// For a limit that reads the number of users only now and then.
    pub(in crate::sim) fn count_users_late(&mut self, clock: &mut Clock, limit: LimitId, users: u32) {
        self.tell_users(clock, limit, users, true);
        let lag = self.limiters[limit.index()].limit.users_lag.unwrap_or_default();
        clock.schedule_after(lag, Stage::Expiry, Event::CountUsers(limit));
    }

    fn tell_users(&mut self, clock: &mut Clock, limit: LimitId, users: u32, may_have_risen: bool) {
        self.expire_items(clock.now());
        self.limiters[limit.index()].set_users(users, clock.now());
        if may_have_risen {
            self.review_lines(clock, limit, ServerSlot::NONE);
        }
    }

    pub(super) fn initial_state(&self, population: &Population<'_>, slot: ServerSlot) -> InitialState {
        let (server, places) = (population.server(slot), &self.model.people.places);
        let is_on_demand =
            slot != ServerSlot::NONE && matches!(places[server.place.index()].hosting, Hosting::OnDemand { .. });
        let was_running = is_on_demand && server.opened.is_none();
        InitialState { at: server.opened.unwrap_or_default(), was_running, load: self.loads[slot.index()] }
    }

    pub(in crate::sim) fn open_server(&mut self, population: &Population<'_>, slot: ServerSlot, since: Since) {
        let (server, load) = (population.server(slot), grown(&mut self.loads, slot.index()));
        *load = Load::of_empty_server(server.place);
        load.users = server.members.len() as u32;
        let load = *load;
        self.open_rows(RowOf::Server, slot.0, self.initial_state(population, slot));
        let age = match since {
            Since::Now => return,
            Since::Before(age) => Some(age),
            Since::Always => None,
        };
        for &limit in &self.watchers.rows[RowOf::Server as usize] {
            if let Some(balance) = self.starting_budgets.balance(limit, server.place, load.users, age) {
                self.limiters[limit.index()].set_starting_balance(slot.0, load, balance);
            }
        }
    }

    pub(in crate::sim) fn set_server_users(&mut self, clock: &mut Clock, server: ServerSlot, users: u32) {
        let before = self.loads[server.index()];
        self.loads[server.index()].users = users;
        for position in 0..self.watchers.of_server_users.len() {
            let limit = self.watchers.of_server_users[position];
            self.limiters[limit.index()].settle(server.0, before, clock.now(), false);
            if users > before.users {
                self.review_lines(clock, limit, server);
            }
        }
    }

    /// Past 65,535 different settings in a run, a server keeps the limits that it has.
    pub(in crate::sim) fn set_server_quota(
        &mut self,
        clock: &mut Clock,
        server: ServerSlot,
        limit: LimitId,
        base: Amount,
        per_user: Amount,
    ) {
        let (before, rules) = (self.loads[server.index()], &mut self.watchers.own_rules);
        let mut quotas =
            rules.iter().find(|(_, rule)| **rule == before.rule).map(|((_, own), _)| own.clone()).unwrap_or_default();
        quotas.insert(limit, (base, per_user));
        let setting = (before.place(), quotas);
        let rule = rules.get(&setting).copied().or_else(|| {
            let add = |(index, limiter): (usize, &mut Limiter<'_>)| {
                limiter.add_rule(setting.0, setting.1.get(&LimitId::from_index(index)).copied())
            };
            let has_room = rules.len() + self.model.people.places.len() < u16::MAX.into();
            has_room.then(|| self.limiters.iter_mut().enumerate().map(add).max()).flatten().map(|rule| rule as u16)
        });
        if let Some(rule) = rule.filter(|_| self.limiters[limit.index()].by_server) {
            rules.insert(setting, rule);
            self.limiters[limit.index()].settle(server.0, before, clock.now(), false);
            self.loads[server.index()].rule = rule;
            self.review_lines(clock, limit, server);
        }
    }

    /// Lifts a server's buckets to their closing balance.
    pub(in crate::sim) fn close_server(&mut self, clock: &mut Clock, server: ServerSlot) {
        for limit in self.watchers.of_closing.clone() {
            self.limiters[limit.index()].settle(server.0, self.loads[server.index()], clock.now(), true);
            self.review_lines(clock, limit, server);
        }
    }

    /// Forgets the hashed counters of a server that nothing refers to any more.
    pub(in crate::sim) fn forget_server(&mut self, server: ServerSlot) {
        self.watchers.hashed.iter().for_each(|limit| self.limiters[limit.index()].retire_server(server.0));
    }
}
