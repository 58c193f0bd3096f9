//! A level that changes over time, such as the number of waiters.

use crate::units::{Span, Time};

#[derive(Debug)]
pub(super) struct Gauge {
    level: u64,
    since: Time,
    /// The level times the seconds, so far.
    seconds: f64,
    /// The highest level in each bin, up to the last in which it was above zero.
    highest: Vec<u64>,
    width: Span,
    /// Zero if there is no series.
    bins: u64,
}

impl Gauge {
    pub(super) fn new(width: Span, bins: u64) -> Self {
        Self { level: 0, since: Time::ZERO, seconds: 0.0, highest: Vec::new(), width, bins }
    }

    #[inline]
    pub(super) fn level(&self) -> u64 {
        self.level
    }

    pub(super) fn since(&self) -> Time {
        self.since
    }

    #[inline]
    pub(super) fn set(&mut self, level: u64, now: Time) {
        self.seconds += self.level as f64 * (now - self.since).as_secs_f64();
        if self.bins > 0 && self.level > 0 {
            let (first, last) = (self.since.0 / self.width.0, now.0.saturating_sub(1).max(self.since.0) / self.width.0);
            let end = (last + 1).min(self.bins) as usize;
            self.highest.resize(end.max(self.highest.len()), 0);
            self.highest.iter_mut().take(end).skip(first as usize).for_each(|bin| *bin = self.level.max(*bin));
        }
        (self.level, self.since) = (level, now.max(self.since));
    }

    /// Hands over the level times the seconds since the last call.
    pub(super) fn take_seconds(&mut self, now: Time) -> f64 {
        self.set(self.level, now);
        std::mem::take(&mut self.seconds)
    }

    /// Ends the series.
    pub(super) fn take_series(&mut self) -> Vec<u64> {
        self.bins = 0;
        std::mem::take(&mut self.highest)
    }
}
