//! Keeping the limits told of who is there.

use super::Sim;
use super::event::{Event, Stage};
use super::servers::ServerSlot;
use crate::compiled::Compiled;
use crate::limiter::{InitialState, Limiter, RowOf};
use crate::model::LimitId;
use crate::slab::Slot;

/// Which limits in use must hear of what.
pub(super) struct Watchers {
    /// For each [`RowOf`].
    pub(super) rows: [Vec<LimitId>; 6],
    pub(super) hashed: Vec<LimitId>,
    of_server_users: Vec<LimitId>,
    of_all_users: Vec<LimitId>,
    of_closing: Vec<LimitId>,
}

impl Watchers {
    pub(super) fn new(plan: &Compiled<'_>, limiters: &[Limiter<'_>]) -> Self {
        let those = |test: &dyn Fn(&Limiter<'_>) -> bool| -> Vec<LimitId> {
            plan.limits_in_use.iter().copied().filter(|id| test(&limiters[id.index()])).collect()
        };
        Self {
            rows: std::array::from_fn(|of| those(&|limiter| limiter.row_of().is_some_and(|row| row as usize == of))),
            hashed: those(&|limiter| limiter.row_of().is_none()),
            of_server_users: those(&|limiter| limiter.follows_users() && limiter.by_server),
            of_all_users: those(&|limiter| {
                limiter.follows_users() && !limiter.by_server && limiter.limit.users_lag.is_none()
            }),
            of_closing: those(&|limiter| limiter.by_server && limiter.lifts_on_closing()),
        }
    }
}

impl Sim<'_> {
    pub(super) fn open_rows(&mut self, of: RowOf, slot: u32, initial: InitialState) {
        for &limit in &self.watchers.rows[of as usize] {
            self.limiters[limit.index()].open_row(slot, initial);
        }
    }

    /// Gives every limit its first count of users, and then its counters for 0s.
    pub(super) fn start_counting_users(&mut self) {
        for &id in &self.plan.limits_in_use {
            let limiter = &mut self.limiters[id.index()];
            if !limiter.by_server {
                limiter.set_users(self.users.present.len() as u32, self.now);
                limiter.reopen_all();
            }
            if limiter.limit.device_type.is_none() || limiter.row_of() != Some(RowOf::Device) {
                limiter.open_row(0, InitialState::default());
            }
            if let Some(lag) = limiter.limit.users_lag {
                self.schedule(self.now + lag, Stage::Expiry, Event::CountUsers(id));
            }
        }
        self.note_population();
    }

    pub(super) fn count_users(&mut self, has_risen: bool) {
        for position in 0..self.watchers.of_all_users.len() {
            self.tell_users(self.watchers.of_all_users[position], has_risen);
        }
        if has_risen {
            self.note_population();
        }
    }

    pub(super) fn count_users_late(&mut self, limit: LimitId) {
        self.tell_users(limit, true);
        let lag = self.limiters[limit.index()].limit.users_lag.unwrap_or_default();
        self.schedule(self.now + lag, Stage::Expiry, Event::CountUsers(limit));
    }

    fn tell_users(&mut self, limit: LimitId, may_have_risen: bool) {
        self.limiters[limit.index()].set_users(self.users.present.len() as u32, self.now);
        if may_have_risen {
            self.review_lines(limit, ServerSlot::NONE);
        }
    }

    pub(super) fn set_server_users(&mut self, server: ServerSlot, users: u32) {
        let before = self.servers.loads[server.index()];
        self.servers.loads[server.index()].users = users;
        for position in 0..self.watchers.of_server_users.len() {
            let limit = self.watchers.of_server_users[position];
            self.limiters[limit.index()].settle(server.0, before, self.now, false);
            if users > before.users {
                self.review_lines(limit, server);
            }
        }
    }

    pub(super) fn lift_closing_budgets(&mut self, server: ServerSlot) {
        for limit in self.watchers.of_closing.clone() {
            self.limiters[limit.index()].settle(server.0, self.servers.loads[server.index()], self.now, true);
            self.review_lines(limit, server);
        }
    }
}
