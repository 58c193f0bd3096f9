//! How long actions took, in constant memory.

use hdrhistogram::Histogram;

use crate::units::Span;

/// A histogram of durations: percentiles within 0.4%, and the exact least and greatest.
#[derive(Clone, Debug, PartialEq)]
pub struct Durations {
    /// In microseconds, which halves the table. No plan depends on finer times.
    histogram: Histogram<u64>,
    least: Span,
    greatest: Span,
}

impl Default for Durations {
    fn default() -> Self {
        let histogram = Histogram::new(2).expect("two significant figures are within the supported range");
        Self { histogram, least: Span(u64::MAX), greatest: Span::ZERO }
    }
}

impl Durations {
    #[inline(always)]
    pub fn record(&mut self, duration: Span) {
        self.histogram.record(duration.0 / 1000).expect("the histogram grows to fit");
        self.least = self.least.min(duration);
        self.greatest = self.greatest.max(duration);
    }

    /// Pools another histogram into this one.
    pub fn add(&mut self, other: &Self) {
        self.histogram.add(&other.histogram).expect("the histogram grows to fit");
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
    }

    pub fn count(&self) -> u64 {
        self.histogram.len()
    }

    /// How many durations are surely longer than `bound`.
    pub fn count_above(&self, bound: Span) -> u64 {
        self.count() - self.histogram.count_between(0, bound.0 / 1000)
    }

    /// The duration that a `share` of all do not exceed.
    pub fn quantile(&self, share: f64) -> Option<Span> {
        let greatest = self.max()?;
        let micros = self.histogram.median_equivalent(self.histogram.value_at_quantile(share));
        Some(Span(micros.saturating_mul(1000)).clamp(self.least, greatest))
    }

    pub fn max(&self) -> Option<Span> {
        (!self.histogram.is_empty()).then_some(self.greatest)
    }
}
