//! The engine against a reference simulator, against properties of any model, and against its past bugs.
#![allow(clippy::unwrap_used)]

mod admission;
mod agreement;
mod calendar;
mod coverage;
mod drivers;
mod random;
mod record;
mod reference;
mod regressions;
mod shrink;
mod small_models;
mod starting_budgets;
mod sums;
mod validation;
mod worked_examples;
