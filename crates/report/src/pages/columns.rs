//! The figures of requests and actions as CSV columns, named by their paths in the result.

use quotasim_planner::Figures;

use super::errors::{self, Error};
use crate::{Cell, Unit};

type Column = (&'static str, fn(&Figures) -> Option<f64>);

const COLUMNS: [Column; 19] = [
    ("requests", |figures| Some(figures.requests.0)),
    ("ok", |figures| Some(figures.ok.0)),
    ("cached", |figures| Some(figures.cached.0)),
    ("dropped", |figures| Some(figures.dropped.0)),
    ("failed", |figures| Some(figures.failed.0)),
    ("abandoned", |figures| Some(figures.abandoned.0)),
    ("pending", |figures| Some(figures.pending.0)),
    ("drop_rate", |figures| figures.drop_rate),
    ("worst_minute.drop_rate", |figures| figures.worst_minute.drop_rate),
    ("actions", |figures| Some(figures.actions.0)),
    ("completed", |figures| Some(figures.completed.0)),
    ("lost", |figures| Some(figures.lost.0)),
    ("skipped", |figures| Some(figures.skipped.0)),
    ("unfinished", |figures| Some(figures.unfinished.0)),
    ("loss_rate", |figures| figures.loss_rate),
    ("p50", |figures| figures.p50),
    ("p95", |figures| figures.p95),
    ("p99", |figures| figures.p99),
    ("max", |figures| figures.max),
];

/// The columns' names, with one for each of these errors last.
pub(super) fn names(errors: &[Error]) -> impl Iterator<Item = String> {
    let errors = errors.iter().map(|error| format!("errors.{}", error.key));
    COLUMNS.iter().map(|(name, _)| (*name).to_owned()).chain(errors)
}

/// The cells under [`names`].
pub(super) fn cells(figures: &Figures, errors: &[Error]) -> impl Iterator<Item = Cell> {
    let errors = errors.iter().map(|error| Some(errors::count(figures, &error.key)));
    COLUMNS.iter().map(|(_, value)| value(figures)).chain(errors).map(plain)
}

/// A number for a CSV file, where units do not show.
pub(super) fn plain(value: impl Into<Option<f64>>) -> Cell {
    Cell::maybe(value.into(), Unit::Count)
}
