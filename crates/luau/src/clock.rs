//! The game's time. It begins before the run's, so that the players present at 0s can join in a lead-in.

use quotasim_engine::{Span, Time};

pub(crate) const FRAME_RATE: u64 = 60;
/// The Unix time at which the game's time begins: 2026-01-01 12:00 UTC.
pub(crate) const EPOCH: u64 = 1_767_268_800;
/// The game's time at 0s of the run.
pub(crate) const RUN_START: Time = Time::at(Span::from_secs(310));

const SECOND: u128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame(pub(crate) u64);

impl Frame {
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The first frame that is later than `time`.
    pub(crate) fn after(time: Time) -> Self {
        Self((u128::from(time.0) * u128::from(FRAME_RATE) / SECOND) as u64 + 1)
    }

    pub(crate) fn time(self) -> Time {
        u64::try_from((u128::from(self.0) * SECOND).div_ceil(FRAME_RATE.into())).map_or(Time::NEVER, Time)
    }
}

pub(crate) fn unix_milliseconds(time: Time) -> f64 {
    (EPOCH * 1000 + time.0 / 1_000_000) as f64
}

pub(crate) fn of_run(time: Time) -> Time {
    RUN_START + Span(time.0)
}

pub(crate) fn in_run(time: Time) -> Time {
    Time::at(time - RUN_START)
}

/// Seconds from the run's start, which are negative in the lead-in.
pub(crate) fn run_seconds(time: Time) -> f64 {
    (time.0 as f64 - RUN_START.0 as f64) / 1e9
}
