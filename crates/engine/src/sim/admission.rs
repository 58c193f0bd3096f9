//! Taking a leg through its limits, level by level, and keeping the limits told of who is there.

use super::Sim;
use super::actions::Cell;
use super::event::{Event, Stage};
use super::keys::KeySlot;
use super::owners::Owner;
use super::requests::RequestSlot;
use super::servers::ServerSlot;
use super::waiting::{Holder, Lane};
use crate::limiter::{Birth, Claim, CounterSlot, Label, Limiter, RowOf};
use crate::model::{Algorithm, Budget, Charge, Dimension, LimitId, QueueId, WhenFull};
use crate::name::Digest;
use crate::observer::Verdict;
use crate::plan::Plan;
use crate::slab::Slot;
use crate::units::Amount;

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
    pub(super) fn new(plan: &Plan<'_>, limiters: &[Limiter<'_>]) -> Self {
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

impl Owner {
    /// Its slot for each [`RowOf`].
    #[inline(always)]
    pub(super) fn slots(&self, key: KeySlot) -> [u32; 6] {
        [0, self.server.0, self.caller.client_number(), self.user.0, self.device.0, key.0]
    }
}

impl Sim<'_> {
    pub(super) fn open_rows(&mut self, of: RowOf, slot: u32, birth: Birth) {
        for &limit in &self.watchers.rows[of as usize] {
            self.limiters[limit.index()].open_row(slot, birth);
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
                limiter.open_row(0, Birth::default());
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

    /// What a request owes one limit; `None` if the limit is for another type of device.
    #[inline(always)]
    pub(super) fn claim(&mut self, slot: RequestSlot, charge: Charge) -> Option<Claim> {
        let request = &self.requests[slot];
        let (owner, limiter) = (&self.owners[request.owner], &self.limiters[charge.limit.index()]);
        if limiter.limit.device_type.is_some_and(|kind| owner.device.0 == 0 || kind.0 != u16::from(owner.segment)) {
            return None;
        }
        let units = match limiter.limit.bytes_rounded_to {
            Some(round) if round.0.is_power_of_two() => (request.size.0 + round.0 - 1) & !(round.0 - 1),
            Some(round) => request.size.0.next_multiple_of(round.0),
            None if limiter.limit.when_full == WhenFull::Pace => 1,
            None => request.step.spec.units.into(),
        };
        let units = units.saturating_mul(charge.cost.into()).min(Amount::UNLIMITED.floor());
        let load = limiter.load(self.servers.loads[owner.server.index()]);
        let counter =
            limiter.in_rows(&owner.slots(request.key), request.project, request.step.spec.call, request.store);
        Some(Claim { counter: counter.unwrap_or_else(|| self.hashed_counter(slot, charge.limit)), units, load })
    }

    #[inline(never)]
    fn hashed_counter(&mut self, slot: RequestSlot, limit: LimitId) -> CounterSlot {
        let request = &self.requests[slot];
        let (owner, limiter) = (&self.owners[request.owner], &self.limiters[limit.index()]);
        let by = &limiter.limit.by;
        let value = |dimension: &Dimension| match dimension {
            Dimension::Server => owner.caller.server_number().into(),
            Dimension::Client => owner.caller.client_number().into(),
            Dimension::User => self.users.slab[owner.user].number.into(),
            Dimension::Project => request.project.0.into(),
            Dimension::Device => owner.device.0.into(),
            Dimension::Store => self.store_digest(request.action, request.step, request.store, request.part).0,
            Dimension::Key => self.keys.slab[request.key].digest.0,
            Dimension::Call => request.step.spec.call.0.into(),
        };
        let digest = by.iter().map(value).fold(Digest::EMPTY, |digest, value| digest.word(value).end());
        if let Some(counter) = limiter.find_hashed(digest) {
            return counter;
        }
        let server = if limiter.by_server { owner.server } else { ServerSlot::NONE };
        let mut birth = self.server_birth(server);
        if by.contains(&Dimension::User) {
            birth.at = birth.at.max(self.users.slab[owner.user].joined);
        }
        let label = Label { digest, server: server.0, store: request.store };
        self.limiters[limit.index()].open_hashed(label, birth)
    }

    /// Charges all of a level's limits, or none and names the first that holds the request.
    #[inline(always)]
    pub(super) fn pass_level(&mut self, slot: RequestSlot, charges: &[Charge], measure: bool) -> Result<(), Holder> {
        let Some((&last, others)) = charges.split_last() else { return Ok(()) };
        if others.is_empty() {
            return self.pass_limit(slot, last, measure, true);
        }
        self.pass_limits(slot, charges, measure)
    }

    #[inline(never)]
    fn pass_limits(&mut self, slot: RequestSlot, charges: &[Charge], measure: bool) -> Result<(), Holder> {
        let mut verdict = Ok(());
        for &charge in charges {
            verdict = verdict.and(self.pass_limit(slot, charge, measure, false));
        }
        verdict?;
        charges.iter().try_for_each(|&charge| self.pass_limit(slot, charge, false, true))
    }

    #[inline(always)]
    fn pass_limit(&mut self, slot: RequestSlot, charge: Charge, measure: bool, pay: bool) -> Result<(), Holder> {
        let Some(claim) = self.claim(slot, charge) else { return Ok(()) };
        let holder = Holder { limit: charge.limit, claim, lane: Lane::Request };
        if measure {
            self.limiters[charge.limit.index()].measure(claim, self.now);
        }
        if (self.waiting.is_anyone() && self.must_let_others_go(slot, holder))
            || !self.limiters[charge.limit.index()].admit(claim, self.now, pay)
        {
            return Err(holder);
        }
        if pay && self.contention.is_watching() {
            self.note_charge(slot, holder);
        }
        Ok(())
    }

    /// What holds a guarded request at one of its budgets, if anything does.
    pub(super) fn lacks_reserve(&mut self, slot: RequestSlot, charge: Charge, budget: Budget) -> Option<Holder> {
        let mut claim = self.claim(slot, charge)?;
        claim.units += u64::from(budget.reserve);
        let holder = Holder { limit: charge.limit, claim, lane: Lane::Guard(budget.reserve) };
        let must_wait = budget.otherwise == crate::model::Otherwise::Wait && self.is_behind_in_line(slot, holder);
        (must_wait || !self.limiters[charge.limit.index()].admit(claim, self.now, false)).then_some(holder)
    }

    /// Takes the current leg through the levels that it has not paid, and sends it.
    #[inline(always)]
    pub(super) fn advance(&mut self, slot: RequestSlot) {
        let request = &self.requests[slot];
        let levels = &request.step.legs[usize::from(request.leg)].levels;
        let measured = if request.cell == Cell::UNCOUNTED { usize::MAX } else { request.measured.into() };
        for (level, charges) in levels.iter().enumerate().skip(request.paid.into()) {
            if let Err(holder) = self.pass_level(slot, charges, level >= measured) {
                let request = &mut self.requests[slot];
                (request.paid, request.measured) = (level as u8, level as u8 + 1);
                return self.hold_or_refuse(slot, holder);
            }
        }
        self.requests[slot].paid = levels.len() as u8;
        self.leave_line(slot);
        self.serve(slot);
    }

    #[inline(never)]
    fn hold_or_refuse(&mut self, slot: RequestSlot, holder: Holder) {
        let limit = self.limiters[holder.limit.index()].limit;
        let queue = match limit.when_full {
            WhenFull::Wait(queue) => Some(queue),
            WhenFull::SendBack => self.queue_of_leg(slot),
            WhenFull::Refuse | WhenFull::Pace => None,
        };
        match queue {
            Some(queue) if self.has_place(slot, queue) => self.wait_in_line(slot, holder, Some(queue)),
            Some(_) => {
                self.give_back(slot);
                self.note_refusal(slot, holder);
                let error = self.requests[slot].step.call.queue_full_error.unwrap_or(limit.error);
                self.turn_down(slot, Verdict::Dropped { limit: holder.limit, error });
            }
            None => {
                self.leave_line(slot);
                self.note_refusal(slot, holder);
                self.refuse(slot, holder.limit);
            }
        }
    }

    fn note_refusal(&mut self, slot: RequestSlot, holder: Holder) {
        if self.requests[slot].step.spec.retry.until_room {
            let room_at = self.limiters[holder.limit.index()].forecast(holder.claim, self.now);
            self.details(slot).room_at = if room_at == crate::units::Time::NEVER { self.now } else { room_at };
        }
        self.lay_blame(slot, holder);
    }

    fn queue_of_leg(&self, slot: RequestSlot) -> Option<QueueId> {
        let request = &self.requests[slot];
        let first_level = request.step.legs[usize::from(request.leg)].levels.first()?;
        first_level.iter().find_map(|charge| match self.limiters[charge.limit.index()].limit.when_full {
            WhenFull::Wait(queue) => Some(queue),
            _ => None,
        })
    }

    /// Ends the current leg's claims on limits of concurrency.
    #[inline(never)]
    pub(super) fn give_back(&mut self, slot: RequestSlot) {
        let request = &mut self.requests[slot];
        let paid = &request.step.legs[usize::from(request.leg)].levels[..std::mem::take(&mut request.paid).into()];
        if !request.step.holds {
            return;
        }
        for &charge in paid.iter().flatten() {
            if self.limiters[charge.limit.index()].limit.algorithm == Algorithm::Concurrency
                && let Some(claim) = self.claim(slot, charge)
            {
                self.limiters[charge.limit.index()].give_back(claim);
                self.review_counter(charge.limit, claim.counter);
            }
        }
    }
}
