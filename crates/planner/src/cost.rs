//! What a load costs, and what it would cost to lift the limits that hold it back.

use indexmap::IndexMap;
use quotasim_engine::{Options, Outcome, Time, simulate};
use quotasim_scenario::{MONTH, Price, Priced, Scenario};
use serde::{Deserialize, Serialize};

use crate::Summary;

const DAY_SECONDS: f64 = 86_400.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub currency: String,
    /// For the counted part of one run.
    pub total: f64,
    /// For 30 days of the same load.
    pub monthly: f64,
    /// What is paid for, by the name of its price.
    pub items: IndexMap<String, CostItem>,
    /// For each price beyond a limit that held the load back: what 30 days without that limit would cost.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub to_lift: IndexMap<String, f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CostItem {
    pub total: f64,
    pub monthly: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// The days after which the month's budget is spent and the limit holds again, if it is spent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_lasts_days: Option<f64>,
    /// The limit that it lifts, as a cause names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifts: Option<String>,
}

impl Cost {
    /// The first price whose budget does not last the month.
    pub fn spent_budget(&self) -> Option<(&String, &CostItem)> {
        self.items.iter().find(|(_, item)| item.budget_lasts_days.is_some())
    }
}

fn counted_seconds(scenario: &Scenario) -> f64 {
    (Time::at(scenario.model.duration) - Time::at(scenario.model.warmup)).as_secs_f64()
}

/// What a price comes to in a second. `sum` covers so many times the counted part of a run.
fn per_second(scenario: &Scenario, price: &Price, sum: &Outcome, lengths: f64) -> f64 {
    let seconds = counted_seconds(scenario) * lengths;
    let units =
        match &price.of {
            Priced::Calls(calls, amount) => {
                let used = calls.iter().filter_map(|call| sum.calls.get(call.index())).map(|call| match amount {
                    Some(amount) => call.amounts.get(amount.index()).copied().unwrap_or(0),
                    None => call.ok() - call.cached,
                });
                used.map(|used| used as f64).sum::<f64>() / seconds
            }
            Priced::Beyond(limit) => sum.limits.get(limit.index()).map_or(0.0, |seen| seen.excess) / seconds,
            // Stored data is priced as it is on the last day of its projection.
            Priced::Storage => scenario.storage.as_ref().map(crate::storage::figures).map_or(0.0, |last| {
                (last.stored_bytes - last.allowed_bytes + scenario.platform.bought_storage()).max(0.0)
            }),
        };
    units * price.per_unit
}

pub(crate) fn of(scenario: &Scenario, sum: &Outcome, lengths: f64) -> Option<Cost> {
    let mut cost = Cost { currency: scenario.platform.currency.clone(), ..Cost::default() };
    for price in &scenario.platform.prices {
        let rate = per_second(scenario, price, sum, lengths);
        let (total, monthly) = (rate * counted_seconds(scenario), rate * MONTH.as_secs_f64());
        let lifts = match price.of {
            Priced::Calls(..) => None,
            Priced::Beyond(limit) => Some(scenario.model.service.limits[limit.index()].label()),
            Priced::Storage => Some("storage".to_owned()),
        };
        if rate > 0.0 && lifts.is_some() && price.budget.is_none() {
            cost.to_lift.insert(price.name.clone(), monthly);
        } else if rate > 0.0 {
            // The storage projection has its own verdict, in which the budget is part of the allowance.
            let runs_out = price.budget.filter(|budget| monthly > *budget && price.of != Priced::Storage);
            let budget_lasts_days = runs_out.map(|budget| budget / rate / DAY_SECONDS);
            (cost.total, cost.monthly) = (cost.total + total, cost.monthly + monthly);
            cost.items.insert(
                price.name.clone(),
                CostItem { total, monthly, budget: price.budget, budget_lasts_days, lifts },
            );
        }
    }
    (!cost.items.is_empty() || !cost.to_lift.is_empty()).then_some(cost)
}

/// What 30 days would cost beyond each limit that has a price, if one of them held `summary` back. It takes a run with
/// all of them lifted: a run with drops has retries that would not be made, and lacks the steps after a loss.
pub(crate) fn to_lift(scenario: &Scenario, summary: &Summary) -> IndexMap<String, f64> {
    let for_sale = || {
        scenario.platform.prices.iter().filter_map(|price| match price.of {
            Priced::Beyond(limit) if price.budget.is_none() => Some((price, limit)),
            _ => None,
        })
    };
    let limits = &scenario.model.service.limits;
    let held_back = |path: &str| summary.limit(path).is_some_and(|seen| seen.dropped.any() || seen.queued.any());
    if !for_sale().any(|(_, limit)| held_back(&limits[limit.index()].path())) {
        return IndexMap::new();
    }
    let mut lifted = scenario.model.clone();
    for_sale().for_each(|(_, limit)| lifted.service.limits[limit.index()].is_lifted = true);
    let Ok(outcome) = simulate(&lifted, Options { seed: scenario.seed, ..Options::default() }, &mut ()) else {
        return IndexMap::new();
    };
    let monthly = |price| per_second(scenario, price, &outcome, 1.0) * MONTH.as_secs_f64();
    for_sale().map(|(price, _)| (price.name.clone(), monthly(price))).filter(|(_, monthly)| *monthly > 0.0).collect()
}

impl Summary {
    /// Fills in what it would cost to lift the limits that held this result back, which may take one more run.
    pub fn quote(&mut self, scenario: &Scenario) {
        let quoted = to_lift(scenario, self);
        if !quoted.is_empty() {
            let free = || Cost { currency: scenario.platform.currency.clone(), ..Cost::default() };
            self.cost.get_or_insert_with(free).to_lift.extend(quoted);
        }
    }
}
