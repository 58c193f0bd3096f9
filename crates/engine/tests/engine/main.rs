//! The engine against a reference simulator, against properties of any model, and against its past faults.
#![allow(clippy::unwrap_used)]

mod admission;
mod agreement;
mod calendar;
mod consequences;
mod coverage;
mod faults;
mod random;
mod record;
mod reference;
mod shrink;
mod starting_budgets;
mod story;
mod sums;
mod validation;
