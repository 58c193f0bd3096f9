//! The budgets of the on-demand servers that are running at 0s: what their steady load has left them.
//!
//! A pilot run of one server for each place measures that load. It has its own seed and does not depend on the run's
//! length, so all replications, and a longer run of the same model, start alike.

mod bound;
mod sample;

use std::collections::BTreeSet;

use crate::limiter::PERIODS_SAVED_WITHOUT_CAP;
use crate::model::{Cap, Dimension, Hosting, Limit, LimitId, Model, PlaceId, Quota};
use crate::shape::users_at;
use crate::units::{Amount, Span, Time};
use bound::Bound;
use sample::Sample;

/// The first pilot run's length, unless a timer needs longer. Each further run is four times as long.
const FIRST_LENGTH: Span = Span::from_secs(15);
/// A timer or a round that takes longer is measured in part.
const LONGEST_CYCLE: Span = Span::from_secs(600);
/// The last pilot run may take this long for each real server, within a minute and an hour: 4% of a ten-minute run.
const SECONDS_PER_SERVER: u64 = 24;
/// Demand below this share of an allowance is worth no pilot run of its own.
const NEGLIGIBLE: f64 = 0.1;
/// Keeps rounding from putting a demand that equals its allowance above it.
const ROUNDING: f64 = 1e-9;

/// What one workload asks of one server's budget, in units a second.
#[derive(Clone, Copy, Debug)]
struct Spending {
    place: PlaceId,
    limit: LimitId,
    /// Whether the rates are for each of the server's users.
    is_per_user: bool,
    /// The balance that its budget guard leaves to others.
    reserve: u32,
    mean: f64,
    /// The ends of the mean's confidence interval.
    least: f64,
    most: f64,
}

/// The sum of one of the rates, on a server with so many users.
fn demand<'a>(spending: impl Iterator<Item = &'a Spending>, rate: fn(&Spending) -> f64, users: u32) -> f64 {
    spending.map(|it| rate(it) * if it.is_per_user { users.into() } else { 1.0 }).sum()
}

/// The balances of on-demand servers at 0s. A run measures them itself; they are public so that another simulator
/// can start from the same ones.
#[derive(Clone, Debug)]
pub struct StartingBudgets<'m> {
    model: &'m Model,
    spending: Vec<Spending>,
}

impl<'m> StartingBudgets<'m> {
    /// Measures the steady demand wherever it could drain a budget.
    pub fn measure(model: &'m Model) -> Self {
        let mut budgets = Self::without_demand(model);
        let users = model.people.users.as_ref().map_or(0, |users| users_at(&users.shape, Time::ZERO));
        for (index, place) in model.people.places.iter().enumerate().filter(|_| users > 0) {
            if let Hosting::OnDemand { capacity, .. } = place.hosting {
                let on_server = users.min(capacity.into()) as u32;
                budgets.spending.extend(measure_place(model, PlaceId::from_index(index), on_server, users));
            }
        }
        budgets
    }

    pub(crate) fn without_demand(model: &'m Model) -> Self {
        Self { model, spending: Vec::new() }
    }

    /// The balance of a server with so many users. A server without an `age` has always been there.
    ///
    /// `None` if it holds all that it can save, or if the limit is not a token bucket for each on-demand server.
    pub fn balance(&self, limit: LimitId, place: PlaceId, users: u32, age: Option<Span>) -> Option<Amount> {
        let spec = &self.model.service.limits[limit.index()];
        let spending = self.spending.iter().filter(|spending| (spending.place, spending.limit) == (place, limit));
        let is_on_demand = matches!(self.model.people.places[place.index()].hosting, Hosting::OnDemand { .. });
        if (age.is_none() && spending.clone().next().is_none()) || !is_on_demand {
            return None;
        }
        let quota = budget_quota(spec, place)?;
        let (allowance, refill) = (quota.allowance(users), refill_rate(spec, &quota, users));
        let cap = match quota.cap {
            Cap::Times(times) => times.as_f64() * allowance.as_f64(),
            Cap::At(balance) => balance.as_f64(),
            Cap::Unlimited => f64::INFINITY,
        };
        let full = if cap.is_finite() { cap } else { PERIODS_SAVED_WITHOUT_CAP as f64 * allowance.as_f64() };
        let start = quota.first_balance(allowance).map_or(full, Amount::as_f64);
        // A guard stops spending at its reserve, so only workloads with a smaller reserve take the balance below it.
        let left_below = |level: f64| {
            let active = spending.clone().filter(|spending| f64::from(spending.reserve) < level);
            let left = match age.map(Span::as_secs_f64) {
                None if demand(active.clone(), |it| it.least, users) > refill * (1.0 + ROUNDING) => 0.0,
                None => full,
                Some(age) => {
                    let unrefilled = start - demand(active, |it| it.mean, users) * age;
                    // The cap only stops refill, so a start above it stays until it is spent.
                    (unrefilled + refill * age).min(cap).max(unrefilled)
                }
            };
            left.clamp(0.0, level)
        };
        let levels = spending.clone().map(|spending| f64::from(spending.reserve)).chain([f64::INFINITY]);
        let balance = levels.map(left_below).fold(0.0, f64::max);
        (age.is_some() || balance < full).then(|| Amount::from_f64(balance))
    }
}

/// The limit's quota in a place, if the limit is a budget that each server saves up.
fn budget_quota(limit: &Limit, place: PlaceId) -> Option<Quota> {
    let quota = limit.quota_in(place);
    let is_budget = limit.algorithm.saves_up() && limit.by == [Dimension::Server];
    (is_budget && limit.is_charged() && quota.base != Amount::UNLIMITED).then_some(quota)
}

/// In units a second.
fn refill_rate(limit: &Limit, quota: &Quota, users: u32) -> f64 {
    quota.allowance(users).as_f64() / limit.period.as_secs_f64()
}

/// One server holds `users`, out of `concurrent` users in all.
fn measure_place(model: &Model, place: PlaceId, users: u32, concurrent: u64) -> Vec<Spending> {
    let refill = |limit: LimitId, users| {
        let limit = &model.service.limits[limit.index()];
        refill_rate(limit, &limit.quota_in(place), users)
    };
    let spec = &model.people.places[place.index()];
    // A server for one user lasts as long as that user's visit.
    let is_solo = matches!(spec.hosting, Hosting::OnDemand { capacity: 1, .. });
    let is_round = spec.lifetime.is_some() || (is_solo && bound::turnover(model, place) > 0.0);
    let all = Bound::all(model, place);
    // Demand and allowance are both linear in the users, so the emptiest and the fullest server stand for all.
    let may_drain = |&limit: &LimitId| {
        [1, users].into_iter().any(|users| {
            let most: f64 = all.iter().filter(|bound| bound.limit == limit).map(|bound| bound.rate(users)).sum();
            most > refill(limit, users) * if is_round { NEGLIGIBLE } else { 1.0 }
        })
    };
    let mut limits: BTreeSet<_> = all.iter().map(|bound| bound.limit).collect();
    limits.retain(may_drain);
    let bounds: Vec<_> = all.iter().copied().filter(|bound| limits.contains(&bound.limit)).collect();
    if bounds.is_empty() {
        return Vec::new();
    }

    let mut sample = Sample::new(model, place, users, concurrent, &bounds);
    if is_round {
        return sample.run_round(LONGEST_CYCLE).unwrap_or_default();
    }
    let significant = bounds.iter().filter(|bound| bound.rate(users) > NEGLIGIBLE * refill(bound.limit, users));
    let mut length = significant.filter_map(|bound| bound.interval).fold(FIRST_LENGTH, Span::max).min(LONGEST_CYCLE);
    let longest = Span::from_secs((SECONDS_PER_SERVER * concurrent.div_ceil(users.into())).clamp(60, 3600));
    loop {
        // A backlog too large to simulate is left for the run itself to report.
        let spending = sample.run_steady(length).unwrap_or_default();
        let is_undecided = |&limit: &LimitId| {
            let own = spending.iter().filter(|spending| spending.limit == limit);
            let refill = refill(limit, users) * (1.0 + ROUNDING);
            demand(own.clone(), |it| it.least, users) <= refill && refill < demand(own, |it| it.most, users)
        };
        length = Span(length.0 * 4);
        if length > longest || !limits.iter().any(is_undecided) {
            return spending;
        }
    }
}
