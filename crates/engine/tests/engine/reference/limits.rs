//! Which counter a request meets at each limit, and what it owes there.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use quotasim_engine::Time;
use quotasim_engine::model::{Algorithm, Charge, Dimension, LimitId, Measure, WhenFull};

use super::attempts::Request;
use super::counter::{Counter, Rule};
use super::{Past, Who, World, first_moment};

/// What one request owes one counter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Claim {
    pub(super) limit: LimitId,
    /// A hash of the values of the limit's `by`, which is quicker to compare than they are.
    pub(super) counter: u64,
    pub(super) who: Who,
    pub(super) units: u64,
}

impl Claim {
    pub(super) fn same_counter(&self, other: &Self) -> bool {
        self.limit == other.limit && self.counter == other.counter
    }
}

impl<'m> World<'m> {
    /// `None` if the limit does not count the request.
    pub(super) fn claim(&self, request: &Request, charge: Charge) -> Option<Claim> {
        let whole = self.whole_claim(request, charge)?;
        Some(if self.is_held(&whole) { Claim { units: self.growth(request, &whole), ..whole } } else { whole })
    }

    /// The same, without regard to an item that the request replaces.
    pub(super) fn whole_claim(&self, request: &Request, charge: Charge) -> Option<Claim> {
        let limit = &self.model.service.limits[charge.limit.index()];
        let (action, step) = (&self.actions[request.action], self.step_of(request));
        let who = action.who;
        if limit.device_type.is_some() && limit.device_type != who.device.map(|(device_type, _)| device_type) {
            return None;
        }
        let values = limit.by.iter().map(|dimension| match dimension {
            Dimension::Server => format!("{:?}", who.server),
            Dimension::Client => format!("{:?}", who.client),
            Dimension::User => format!("{:?}", who.user),
            Dimension::Project => format!("{:?}", action.project),
            Dimension::Device => format!("{:?}", who.device),
            Dimension::Store => request.store.clone(),
            Dimension::Key => request.full_key(),
            Dimension::Call => format!("{:?}", step.call),
        });
        let is_held = limit.algorithm == Algorithm::Held;
        let each = match limit.counts {
            Measure::Requests if is_held || limit.when_full == WhenFull::Pace => 1,
            Measure::Requests => step.units.into(),
            Measure::Bytes(round) => request.size.0.next_multiple_of(round.0),
            Measure::Copies => u64::from(step.units * request.subscribers),
            Measure::Amount(id) => request.amounts.iter().rfind(|amount| amount.0 == id).map_or(0, |amount| amount.1),
        };
        Some(Claim {
            limit: charge.limit,
            counter: BuildHasherDefault::<DefaultHasher>::new().hash_one(values.collect::<Vec<_>>()),
            who,
            units: (each * u64::from(charge.cost)).max(is_held.into()),
        })
    }

    pub(super) fn rule(&self, id: LimitId, who: Who) -> Rule<'_> {
        let limit = &self.model.service.limits[id.index()];
        let users = match who.server {
            _ if limit.users_lag.is_some() => &self.readings[id.index()],
            _ if !limit.by.contains(&Dimension::Server) => &self.headcount[..],
            Some(server) => &self.server(server).headcount,
            None => &[],
        };
        let of_place = limit.place_quotas.iter().find(|(place, _)| self.place_of(who) == Some(*place));
        let mut quota = of_place.map_or(limit.quota, |(_, quota)| *quota);
        if quota.per_server.0 > 0 {
            quota.base.0 = quota.base.0.saturating_add(quota.per_server.0 * self.open_servers().len() as u64);
        }
        // The peak is the most users that were there at any instant of the window.
        let users = limit.users_peak.map_or(users, |window| {
            let is_recent = |index: &usize| users.get(index + 1).is_none_or(|next| next.0 + window > self.now);
            let peak = (0..users.len()).filter(is_recent).max_by_key(|index| users[*index].1);
            peak.map_or(users, |peak| &users[peak..=peak])
        });
        Rule { limit, quota, users, start: self.model.clock.map_or(0, |clock| clock.since_epoch.0) }
    }

    /// A counter that nothing has charged. It is as old as the run, or as the server or the user that it is for.
    fn untouched(&self, claim: &Claim) -> Counter {
        let rule = self.rule(claim.limit, claim.who);
        let user = claim.who.user.filter(|_| rule.limit.by.contains(&Dimension::User));
        let joined = user.map_or(Time::ZERO, |user| self.user(user).joined);
        let Some(server) = claim.who.server.filter(|_| rule.limit.by.contains(&Dimension::Server)) else {
            return Counter::new(&rule, joined, false);
        };
        let server = self.server(server);
        let mut counter =
            Counter::new(&rule, server.opened.unwrap_or_default().max(joined), server.has_been_running.is_some());
        if let Some(past) = server.has_been_running {
            let age = if let Past::Aged(age) = past { Some(age) } else { None };
            let given = self.starting_budgets.balance(claim.limit, server.place, server.headcount[0].1, age);
            counter.balance = given.map_or(counter.balance, |balance| (Time::ZERO, rule.scaled(balance)));
        }
        if let Some(closed) = server.closed {
            lift(&mut counter, &rule, closed);
        }
        counter
    }

    fn counter(&self, claim: &Claim) -> Counter {
        let known = self.counters.get(&(claim.limit, claim.counter));
        known.map_or_else(|| self.untouched(claim), |(_, counter)| counter.clone())
    }

    fn keep(&mut self, claim: &Claim, counter: Counter) {
        self.counters.insert((claim.limit, claim.counter), (claim.who, counter));
    }

    pub(super) fn has_room(&self, claim: &Claim, at: Time) -> bool {
        let counter = self.counter(claim);
        at >= counter.banned_until
            && (self.model.service.limits[claim.limit.index()].is_lifted || self.fits(claim, &counter, at))
    }

    fn fits(&self, claim: &Claim, counter: &Counter, at: Time) -> bool {
        let rule = self.rule(claim.limit, claim.who);
        match self.is_held(claim) {
            true => {
                claim.units == 0 || u128::from(self.in_use(claim) + claim.units) * 1_000_000 <= rule.allowance(self.now)
            }
            false => counter.has_room(&rule, at, claim.units),
        }
    }

    /// For a limit without a period.
    pub(super) fn in_use(&self, claim: &Claim) -> u64 {
        let counter = self.counter(claim);
        if self.is_held(claim) {
            self.held(claim, |_| true)
        } else {
            counter.charges.iter().map(|charge| charge.1).sum::<u64>() - counter.returned
        }
    }

    pub(super) fn ban_if_full(&mut self, claim: &Claim) {
        let counter = self.counter(claim);
        if let Some(ban) = self.model.service.limits[claim.limit.index()].ban
            && counter.banned_until <= self.now
            && !self.has_room(claim, self.now)
        {
            self.keep(claim, Counter { banned_until: self.now + ban, ..counter });
        }
    }

    /// When a client that was refused now, and is not told when to try again, can be sure that the limit has moved on.
    pub(super) fn period_later(&self, claim: &Claim) -> Time {
        let limit = &self.model.service.limits[claim.limit.index()];
        if !limit.algorithm.has_period() { self.now } else { self.now + limit.period }
    }

    /// When there will be room if nothing else happens; now if there never will.
    pub(super) fn room_at(&self, claim: &Claim) -> Time {
        first_moment(self.now, Time(1 << 60), |at| self.has_room(claim, at)).unwrap_or(self.now)
    }

    pub(super) fn pay(&mut self, claim: &Claim) {
        let mut counter = self.counter(claim);
        let rule = self.rule(claim.limit, claim.who);
        // What is beyond a lifted limit's rate is paid for, and takes no room.
        let is_charged =
            !(rule.limit.is_lifted && rule.limit.algorithm.has_period()) || self.fits(claim, &counter, self.now);
        if is_charged {
            counter.charge(&rule, self.now, claim.units);
        }
        self.keep(claim, counter);
    }

    /// The request that paid this claim is no longer in flight.
    pub(super) fn give_back(&mut self, claim: &Claim) {
        let mut counter = self.counter(claim);
        counter.returned += claim.units;
        self.keep(claim, counter);
    }

    pub(super) fn lift_buckets_of(&mut self, server: u32) {
        let mut counters = std::mem::take(&mut self.counters);
        for ((limit, _), (who, counter)) in &mut counters {
            let rule = self.rule(*limit, *who);
            if who.server == Some(server) && rule.limit.by.contains(&Dimension::Server) {
                lift(counter, &rule, self.now);
            }
        }
        self.counters = counters;
    }
}

fn lift(counter: &mut Counter, rule: &Rule<'_>, at: Time) {
    if let (Algorithm::TokenBucket, Some(least)) = (rule.limit.algorithm, rule.quota.closing_balance) {
        counter.balance = (at, counter.balance_at(rule, at).max(rule.scaled(least)));
    }
}
