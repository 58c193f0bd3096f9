//! Which counter a request meets at each limit, and what it owes there.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use quotasim_engine::Time;
use quotasim_engine::model::{Algorithm, Charge, Dimension, LimitId, WhenFull};

use super::attempts::Request;
use super::counter::{Counter, Terms};
use super::{Past, Who, World, first_moment};

/// What one request owes one counter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bill {
    pub(super) limit: LimitId,
    /// A hash of the values of the limit's `by`, which is quicker to compare than they are.
    pub(super) counter: u64,
    pub(super) who: Who,
    pub(super) units: u64,
}

impl Bill {
    pub(super) fn same_counter(&self, other: &Self) -> bool {
        self.limit == other.limit && self.counter == other.counter
    }
}

impl<'m> World<'m> {
    /// `None` if the limit does not judge the request.
    pub(super) fn bill(&self, request: &Request, charge: Charge) -> Option<Bill> {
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
        let count = if limit.when_full == WhenFull::Pace { 1 } else { step.units };
        let each = limit.bytes_rounded_to.map_or(count.into(), |round| request.size.0.next_multiple_of(round.0));
        Some(Bill {
            limit: charge.limit,
            counter: BuildHasherDefault::<DefaultHasher>::new().hash_one(values.collect::<Vec<_>>()),
            who,
            units: each * u64::from(charge.cost),
        })
    }

    pub(super) fn terms(&self, id: LimitId, who: Who) -> Terms<'_> {
        let limit = &self.model.service.limits[id.index()];
        let users = match who.server {
            _ if limit.users_lag.is_some() => &self.readings[id.index()],
            _ if !limit.by.contains(&Dimension::Server) => &self.headcount[..],
            Some(server) => &self.server(server).headcount,
            None => &[],
        };
        let of_place = limit.place_quotas.iter().find(|(place, _)| self.place_of(who) == Some(*place));
        Terms { limit, quota: of_place.map_or(limit.quota, |(_, quota)| *quota), users }
    }

    /// A counter that nothing has charged. It is as old as the run, or as the server or the user that it is for.
    fn untouched(&self, bill: &Bill) -> Counter {
        let terms = self.terms(bill.limit, bill.who);
        let user = bill.who.user.filter(|_| terms.limit.by.contains(&Dimension::User));
        let joined = user.map_or(Time::ZERO, |user| self.user(user).joined);
        let Some(server) = bill.who.server.filter(|_| terms.limit.by.contains(&Dimension::Server)) else {
            return Counter::new(&terms, joined, false);
        };
        let server = self.server(server);
        let mut counter =
            Counter::new(&terms, server.opened.unwrap_or_default().max(joined), server.has_been_running.is_some());
        if let Some(past) = server.has_been_running {
            let age = if let Past::Aged(age) = past { Some(age) } else { None };
            let given = self.starting_budgets.balance(bill.limit, server.place, server.headcount[0].1, age);
            counter.balance = given.map_or(counter.balance, |balance| (Time::ZERO, terms.scaled(balance)));
        }
        if let Some(closed) = server.closed {
            lift(&mut counter, &terms, closed);
        }
        counter
    }

    fn counter(&self, bill: &Bill) -> Counter {
        let known = self.counters.get(&(bill.limit, bill.counter));
        known.map_or_else(|| self.untouched(bill), |(_, counter)| counter.clone())
    }

    fn keep(&mut self, bill: &Bill, counter: Counter) {
        self.counters.insert((bill.limit, bill.counter), (bill.who, counter));
    }

    pub(super) fn has_room(&self, bill: &Bill, at: Time) -> bool {
        self.counter(bill).has_room(&self.terms(bill.limit, bill.who), at, bill.units)
    }

    /// When a client that was refused now, and is not told when to try again, can be sure that the limit has moved on.
    pub(super) fn period_later(&self, bill: &Bill) -> Time {
        let limit = &self.model.service.limits[bill.limit.index()];
        if limit.algorithm == Algorithm::Concurrency { self.now } else { self.now + limit.period }
    }

    /// When there will be room if nothing else happens; now if there never will.
    pub(super) fn room_at(&self, bill: &Bill) -> Time {
        first_moment(self.now, Time(1 << 60), |at| self.has_room(bill, at)).unwrap_or(self.now)
    }

    pub(super) fn pay(&mut self, bill: &Bill) {
        let mut counter = self.counter(bill);
        counter.charge(&self.terms(bill.limit, bill.who), self.now, bill.units);
        self.keep(bill, counter);
    }

    /// The request that paid this bill is no longer in flight.
    pub(super) fn give_back(&mut self, bill: &Bill) {
        let mut counter = self.counter(bill);
        counter.returned += bill.units;
        self.keep(bill, counter);
    }

    pub(super) fn lift_buckets_of(&mut self, server: u32) {
        let mut counters = std::mem::take(&mut self.counters);
        for ((limit, _), (who, counter)) in &mut counters {
            let terms = self.terms(*limit, *who);
            if who.server == Some(server) && terms.limit.by.contains(&Dimension::Server) {
                lift(counter, &terms, self.now);
            }
        }
        self.counters = counters;
    }
}

fn lift(counter: &mut Counter, terms: &Terms<'_>, at: Time) {
    if let (Algorithm::TokenBucket, Some(least)) = (terms.limit.algorithm, terms.quota.closing_balance) {
        counter.balance = (at, counter.balance_at(terms, at).max(terms.scaled(least)));
    }
}
