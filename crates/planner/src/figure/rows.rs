//! The kinds of row that the table is written with.

use super::{Explanation, Figure, Floor, Pooling, Quantile, Reader, Worse};
use crate::Unit;

const fn row(name: &'static str, unit: Unit, pooling: Pooling, read: Reader) -> Figure {
    Figure {
        name,
        unit,
        pooling,
        worse: None,
        only_grows: false,
        explanation: Explanation::Nothing,
        ceiling: f64::INFINITY,
        counts_attempts: false,
        floor: None,
        read,
    }
}

pub(super) const fn count(name: &'static str, read: Reader) -> Figure {
    Figure { only_grows: true, ..row(name, Unit::Count, Pooling::Mean, read) }
}

pub(super) const fn attempts(name: &'static str, read: Reader) -> Figure {
    Figure { counts_attempts: true, ..count(name, read) }
}

/// A count of what is in progress at the end.
pub(super) const fn backlog(name: &'static str, read: Reader) -> Figure {
    row(name, Unit::Count, Pooling::Mean, read).bad(Explanation::UnfinishedWork)
}

pub(super) const fn share(name: &'static str, read: Reader) -> Figure {
    Figure { ceiling: 1.0, ..row(name, Unit::Share, Pooling::Pooled, read) }
}

pub(super) const fn time(name: &'static str, quantile: Quantile, read: Reader) -> Figure {
    let figure = match quantile {
        Quantile::Max => peak(name, Unit::Seconds, read),
        _ => row(name, Unit::Seconds, Pooling::Pooled, read),
    };
    figure.bad(Explanation::Time(quantile)).floor(Floor::Time(quantile))
}

pub(super) const fn mean(name: &'static str, unit: Unit, read: Reader) -> Figure {
    row(name, unit, Pooling::Pooled, read)
}

pub(super) const fn peak(name: &'static str, unit: Unit, read: Reader) -> Figure {
    Figure { only_grows: true, ..extreme(name, unit, read) }
}

pub(super) const fn extreme(name: &'static str, unit: Unit, read: Reader) -> Figure {
    row(name, unit, Pooling::Extreme, read)
}

pub(super) const fn constant(name: &'static str, unit: Unit, read: Reader) -> Figure {
    row(name, unit, Pooling::Constant, read)
}

impl Figure {
    /// More of it is worse.
    pub(super) const fn bad(self, explanation: Explanation) -> Self {
        Self { worse: Some(Worse::Higher), explanation, ..self }
    }

    /// Less of it is worse.
    pub(super) const fn good(self, explanation: Explanation) -> Self {
        Self { worse: Some(Worse::Lower), explanation, ..self }
    }

    pub(super) const fn explained(self, explanation: Explanation) -> Self {
        Self { explanation, ..self }
    }

    pub(super) const fn floor(self, floor: Floor) -> Self {
        Self { floor: Some(floor), ..self }
    }
}
