//! The figures of requests and actions as CSV columns, named by their paths in the result.

use quotasim_planner::figure::*;
use quotasim_planner::sweep::Axis;
use quotasim_planner::{Figures, Summary, rate_period};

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

/// What a sweep gives for each workload.
pub(super) static OF_WORKLOAD: [Figure; 8] = [REQUESTS, DROPPED, DROP_RATE, COMPLETED, LOST, LOSS_RATE, P50, P99];

/// The columns of some results: the figures that their platform has, and then their errors.
pub(super) struct Columns<'a> {
    figures: Vec<Figure>,
    errors: &'a [Error],
}

impl<'a> Columns<'a> {
    pub(super) fn new<'r>(results: impl Iterator<Item = &'r Summary> + Clone, errors: &'a [Error]) -> Self {
        let applies = |figure: &Figure| {
            let is_of_servers = [CACHED.name, ABANDONED.name].contains(&figure.name);
            !is_of_servers || results.clone().any(|it| it.servers.peak > 0 || figure.of(&it.total) > Some(0.0))
        };
        Self { figures: COLUMNS.into_iter().filter(applies).collect(), errors }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let errors = self.errors.iter().map(|error| format!("errors.{}", error.key));
        self.figures.iter().map(|figure| with_unit(figure.name, figure.unit)).chain(errors)
    }

    pub(super) fn cells(&self, figures: &Figures) -> impl Iterator<Item = Cell> {
        let errors = self.errors.iter().map(|error| Some(errors::count(figures, &error.key)));
        self.figures.iter().map(|figure| figure.of(figures)).chain(errors).map(plain)
    }
}

/// A column's name, which ends in its unit. Counts and shares have none.
pub(super) fn with_unit(name: &str, unit: Unit) -> String {
    match unit {
        Unit::Seconds | Unit::Clock => format!("{name}_s"),
        Unit::Bytes if !name.ends_with("bytes") => format!("{name}_bytes"),
        Unit::PerSecond => format!("{name}_per_s"),
        _ => name.to_owned(),
    }
}

/// A unit in words, for a file whose rows have different units.
pub(super) fn unit_cell(unit: Unit) -> Cell {
    let word = match unit {
        Unit::Seconds | Unit::Clock => "seconds",
        Unit::Bytes => "bytes",
        Unit::PerSecond => "per second",
        Unit::Share => "share",
        _ => "count",
    };
    word.into()
}

/// The column of a setting. A rate keeps the period in which it is `written`.
pub(super) struct SettingColumn {
    pub(super) name: String,
    scale: f64,
}

impl SettingColumn {
    pub(super) fn new(path: &str, unit: Unit, written: &str) -> Self {
        match rate_period(written).filter(|_| unit == Unit::PerSecond) {
            Some((scale, word)) => Self { name: format!("{path}_per_{word}"), scale },
            None => Self { name: with_unit(path, unit), scale: 1.0 },
        }
    }

    pub(super) fn of(axis: &Axis) -> Self {
        Self::new(&axis.path, axis.unit, &axis.values[0])
    }

    pub(super) fn cell(&self, value: impl Into<Option<f64>>) -> Cell {
        // Scaling leaves noise in the last digits.
        let scaled = |value: f64| format!("{:.11e}", value * self.scale).parse().unwrap_or(value);
        plain(value.into().map(|value| if self.scale == 1.0 { value } else { scaled(value) }))
    }
}

/// The value at a position of a swept path: a plain number if the path has numbers.
pub(super) fn swept(axis: &Axis, position: usize) -> Cell {
    let number = |numbers: &Vec<f64>| SettingColumn::of(axis).cell(numbers[position]);
    axis.numbers.as_ref().map_or_else(|| (&axis.values[position]).into(), number)
}

/// A number for a CSV file, where the column's name has the unit.
pub(super) fn plain(value: impl Into<Option<f64>>) -> Cell {
    Cell::maybe(value.into(), Unit::Count)
}
