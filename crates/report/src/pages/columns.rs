//! The figures of requests and actions as CSV columns, named by their paths in the result.

use quotasim_planner::Figures;
use quotasim_planner::figure::*;
use quotasim_planner::sweep::Axis;

use super::errors::{self, Error};
use crate::{Cell, Unit};

const COLUMNS: [Figure; 19] = [
    REQUESTS,
    OK,
    CACHED,
    DROPPED,
    FAILED,
    ABANDONED,
    PENDING,
    DROP_RATE,
    WORST_MINUTE,
    ACTIONS,
    COMPLETED,
    LOST,
    SKIPPED,
    UNFINISHED,
    LOSS_RATE,
    P50,
    P95,
    P99,
    MAX,
];

/// The columns' names, with one for each of these errors last.
pub(super) fn names(errors: &[Error]) -> impl Iterator<Item = String> {
    let errors = errors.iter().map(|error| format!("errors.{}", error.key));
    COLUMNS.iter().map(|figure| figure.name.to_owned()).chain(errors)
}

/// The cells under [`names`].
pub(super) fn cells(figures: &Figures, errors: &[Error]) -> impl Iterator<Item = Cell> {
    let errors = errors.iter().map(|error| Some(errors::count(figures, &error.key)));
    COLUMNS.iter().map(|figure| figure.of(figures)).chain(errors).map(plain)
}

/// The value at a position of a swept path: a plain number if the path has numbers.
pub(super) fn swept(axis: &Axis, position: usize) -> Cell {
    axis.numbers.as_ref().map_or_else(|| (&axis.values[position]).into(), |numbers| plain(numbers[position]))
}

/// A number for a CSV file, where units do not show.
pub(super) fn plain(value: impl Into<Option<f64>>) -> Cell {
    Cell::maybe(value.into(), Unit::Count)
}
