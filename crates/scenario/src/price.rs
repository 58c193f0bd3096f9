//! What a platform charges.

use quotasim_engine::Span;
use quotasim_engine::model::{AmountId, CallId, LimitId};

use crate::facts::{Certainty, PlatformFacts};

/// The time that a budget is for.
pub const MONTH: Span = Span::from_secs(30 * 86_400);

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    pub name: String,
    pub of: Priced,
    /// For one request, unit or byte; for what is stored, for one second.
    pub per_unit: f64,
    /// The most that is spent in a month on use beyond a limit. Without it the limit holds.
    pub budget: Option<f64>,
    /// May be empty.
    pub source: String,
    pub date: String,
    pub certainty: Certainty,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Priced {
    /// The requests of these calls that the service answered with success, or what they used of an amount.
    Calls(Vec<CallId>, Option<AmountId>),
    /// What a limit counts beyond its allowance.
    Beyond(LimitId),
    /// The stored bytes beyond the storage limit.
    Storage,
}

impl PlatformFacts {
    /// The bytes beyond the storage limit that a budget pays for.
    pub fn bought_storage(&self) -> f64 {
        let prices = self.prices.iter().filter(|price| price.of == Priced::Storage);
        prices
            .filter_map(|price| Some(price.budget? / (price.per_unit * MONTH.as_secs_f64())))
            .sum::<f64>()
            .min(f64::MAX)
    }
}
