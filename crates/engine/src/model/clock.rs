//! The real time at which a run starts, if its log or its curve of users gives one.

use super::{Algorithm, Limit, Model};
use crate::units::Span;

/// What a real clock shows at 0s. Fixed windows reset on its minutes, hours and days.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WallClock {
    /// Since midnight of 1970-01-01, in UTC if the zone is known.
    pub since_epoch: Span,
    pub zone: Zone,
}

/// How a [`WallClock`]'s times were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Times of day without a date.
    Undated,
    /// Dates without a time zone.
    Local,
    /// Dates that are this many seconds ahead of UTC.
    Offset(i32),
}

impl WallClock {
    /// The time as it was written, since midnight of 1970-01-01 in its own zone.
    pub fn shown(self) -> Span {
        let Zone::Offset(seconds) = self.zone else { return self.since_epoch };
        Span(self.since_epoch.0.saturating_add_signed(i64::from(seconds) * 1_000_000_000))
    }

    #[must_use]
    pub fn after(self, span: Span) -> Self {
        Self { since_epoch: self.since_epoch + span, ..self }
    }

    /// Nanoseconds until another clock's time. If either has no date, until the next such time of day.
    pub fn until(self, other: Self) -> i128 {
        let gap = |from: Span, to: Span| i128::from(to.0) - i128::from(from.0);
        match (self.zone, other.zone) {
            (Zone::Offset(_), Zone::Offset(_)) => gap(self.since_epoch, other.since_epoch),
            (Zone::Undated, _) | (_, Zone::Undated) => {
                gap(self.shown(), other.shown()).rem_euclid(Span::from_secs(86_400).0.into())
            }
            _ => gap(self.shown(), other.shown()),
        }
    }
}

impl Model {
    /// How much of a limit's first period has passed at 0s. Only a fixed window follows the clock.
    pub fn phase(&self, limit: &Limit) -> Span {
        let clock = self.clock.filter(|_| limit.algorithm == Algorithm::FixedWindow);
        Span(clock.and_then(|clock| clock.since_epoch.0.checked_rem(limit.period.0)).unwrap_or(0))
    }
}
