//! One counter of a limit. It keeps every charge, and works out its room from them whenever it is asked.

use quotasim_engine::model::{Algorithm, Cap, Limit, Quota};
use quotasim_engine::{Amount, Time};

/// A number of users as it changed: each holds from its time until the next.
pub(crate) type Headcount = Vec<(Time, u32)>;

#[derive(Clone, Debug)]
pub(crate) struct Counter {
    /// When, and how many units.
    pub(crate) charges: Vec<(Time, u64)>,
    /// The units whose requests have been answered.
    pub(crate) returned: u64,
    pub(crate) banned_until: Time,
    /// A bucket's balance at some time, in millionths of a unit times the period's nanoseconds, which is exact.
    pub(crate) balance: (Time, u128),
}

/// A limit's numbers, and the users that they follow.
pub(crate) struct Rule<'a> {
    pub(crate) limit: &'a Limit,
    pub(crate) quota: Quota,
    pub(crate) users: &'a [(Time, u32)],
    /// What the real clock shows at 0s, in nanoseconds.
    pub(crate) start: u64,
}

impl Rule<'_> {
    fn allowance_for(&self, users: u32) -> u128 {
        u128::from(self.quota.base.0) + u128::from(self.quota.per_user.0) * u128::from(users)
    }

    pub(crate) fn allowance(&self, at: Time) -> u128 {
        self.allowance_for(self.users.iter().rev().find(|(since, _)| *since <= at).map_or(0, |(_, users)| *users))
    }

    /// The first time after `at` at which the allowance may differ.
    fn next_change(&self, at: Time) -> Time {
        let changes = self.users.iter().rev().map(|(since, _)| *since);
        changes.take_while(|since| *since > at).last().unwrap_or(Time::NEVER)
    }

    pub(crate) fn scaled(&self, amount: Amount) -> u128 {
        u128::from(amount.0) * u128::from(self.limit.period.0)
    }

    fn cap(&self, allowance: u128) -> Option<u128> {
        match self.quota.cap {
            Cap::Times(times) => Some(allowance * self.scaled(times) / 1_000_000),
            Cap::At(amount) => Some(self.scaled(amount)),
            Cap::Unlimited => None,
        }
    }
}

impl Counter {
    /// A counter that opened at `born`. A counter that `has_been_running` holds its cap, whatever its start.
    pub(crate) fn new(rule: &Rule<'_>, born: Time, has_been_running: bool) -> Self {
        let allowance = rule.allowance_for(rule.users.first().map_or(0, |(_, users)| *users));
        let full = rule.cap(allowance).unwrap_or(3 * allowance * u128::from(rule.limit.period.0));
        let periods = |times: Amount| allowance * rule.scaled(times) / u128::from(Amount::ONE.0);
        let given = rule.quota.start.map(|start| rule.scaled(start)).or(rule.quota.start_times.map(periods));
        let start = given.filter(|_| !has_been_running).unwrap_or(full);
        Self { charges: Vec::new(), returned: 0, banned_until: Time::ZERO, balance: (born, start) }
    }

    pub(crate) fn balance_at(&self, rule: &Rule<'_>, now: Time) -> u128 {
        let (mut at, mut balance) = self.balance;
        while at < now {
            let until = rule.next_change(at).min(now);
            let refilled = balance + rule.allowance(at) * u128::from((until - at).0);
            balance = balance.max(refilled.min(rule.cap(rule.allowance(at)).unwrap_or(u128::MAX)));
            at = until;
        }
        balance
    }

    pub(crate) fn has_room(&self, rule: &Rule<'_>, now: Time, units: u64) -> bool {
        if rule.quota.base == Amount::UNLIMITED {
            return true;
        }
        let period = rule.limit.period;
        let sum = |counts: &dyn Fn(Time) -> bool| -> u64 {
            self.charges.iter().rev().take_while(|(at, _)| counts(*at)).map(|(_, units)| units).sum()
        };
        let used = match rule.limit.algorithm {
            Algorithm::TokenBucket => return self.balance_at(rule, now) >= rule.scaled(Amount::whole(units)),
            Algorithm::SlidingLog => sum(&|at| now < at + period),
            Algorithm::FixedWindow => sum(&|at| (rule.start + at.0) / period.0 == (rule.start + now.0) / period.0),
            Algorithm::AnchoredWindow => {
                let mut opening = None;
                for (at, _) in &self.charges {
                    if opening.is_none_or(|opening| *at >= opening + period) {
                        opening = Some(*at);
                    }
                }
                opening.filter(|opening| now < *opening + period).map_or(0, |opening| sum(&|at| at >= opening))
            }
            Algorithm::Concurrency => sum(&|_| true) - self.returned,
            Algorithm::Held => unreachable!("items are counted in their own list"),
        };
        u128::from(Amount::whole(used + units).0) <= rule.allowance(now)
    }

    pub(crate) fn charge(&mut self, rule: &Rule<'_>, now: Time, units: u64) {
        if rule.limit.algorithm == Algorithm::TokenBucket && rule.quota.base != Amount::UNLIMITED {
            self.balance = (now, self.balance_at(rule, now) - rule.scaled(Amount::whole(units)));
        }
        self.charges.push((now, units));
    }
}
