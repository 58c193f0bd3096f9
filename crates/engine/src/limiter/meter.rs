//! Demand against allowance, for each counter and each period on the clock.

use crate::outcome::{LimitOutcome, Peak};
use crate::units::{Amount, Span, Time};

/// The most points in a limit's peaks over time.
const MOST_STRETCHES: u64 = 720;

/// One counter's demand in the last period in which it had any.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    pub(super) ends: Time,
    pub(super) demand: u64,
    pub(super) allowance: Amount,
}

impl Reading {
    /// Ranks readings by use, and by demand if the limit is off.
    #[inline]
    fn outranks(&self, other: &Self) -> bool {
        let ours = u128::from(self.demand) * u128::from(other.allowance.0);
        let theirs = u128::from(other.demand) * u128::from(self.allowance.0);
        ours > theirs || (ours == theirs && (self.demand, other.ends) > (other.demand, self.ends))
    }
}

/// A reading, and its device if the limit is by device alone.
type Record = (Reading, Option<u32>);

/// The greatest of a limit's finished readings.
#[derive(Debug)]
pub(super) struct Peaks {
    period: Span,
    phase: Span,
    stretch: Span,
    overall: Record,
    over_time: Vec<Record>,
    by_store: Vec<u64>,
}

impl Peaks {
    pub(super) fn new(period: Span, phase: Span, series_duration: Option<Span>, stores: usize) -> Self {
        let periods = series_duration.map_or(0, |duration| (duration + phase).0.div_ceil(period.0));
        let periods_each = periods.div_ceil(MOST_STRETCHES).max(1);
        Self {
            period,
            phase,
            stretch: Span(period.0 * periods_each),
            overall: Record::default(),
            over_time: vec![Record::default(); periods.div_ceil(periods_each) as usize],
            by_store: vec![0; stores],
        }
    }

    #[inline]
    pub(super) fn add(&mut self, reading: Reading, device: Option<u32>, store: Option<usize>) {
        if reading.outranks(&self.overall.0) {
            self.overall = (reading, device);
        }
        if !self.over_time.is_empty() {
            let record =
                &mut self.over_time[(((reading.ends + self.phase).0 - self.period.0) / self.stretch.0) as usize];
            if reading.outranks(&record.0) {
                *record = (reading, device);
            }
        }
        if let Some(store) = store {
            self.by_store[store] = self.by_store[store].max(reading.demand);
        }
    }

    fn peak(&self, (reading, device): Record) -> Option<Peak> {
        let is_off = reading.allowance == Amount::UNLIMITED;
        (reading.demand > 0).then(|| Peak {
            at: Time(reading.ends.0.saturating_sub(self.period.0)),
            demand: reading.demand,
            allowance: if is_off { f64::INFINITY } else { reading.allowance.as_f64() },
            device,
        })
    }

    /// Writes the peaks to the outcome and starts again, without the peaks over time.
    pub(super) fn report(&mut self, outcome: &mut LimitOutcome) {
        outcome.peak = self.peak(self.overall);
        outcome.peaks = self.over_time.iter().map(|&record| self.peak(record)).collect();
        outcome.stretch = self.stretch;
        outcome.peak_demand_by_store = self.by_store.clone();
        *self = Self::new(self.period, self.phase, None, self.by_store.len());
    }
}
