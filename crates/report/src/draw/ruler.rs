//! An axis fitted to its data: its range and its ticks.

use crate::Unit;
use crate::chart::{Axis, Scale};

/// Beyond this, differences overflow. No result comes near it.
const LARGEST: f64 = 1e30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    low: f64,
    high: f64,
    least_positive: f64,
    whole: bool,
}

impl FromIterator<f64> for Extent {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let none = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, least_positive: f64::INFINITY, whole: true };
        values.into_iter().filter(|value| value.abs() < LARGEST).fold(none, |extent, value| Self {
            low: extent.low.min(value),
            high: extent.high.max(value),
            least_positive: extent.least_positive.min(if value > 1.0 / LARGEST { value } else { f64::INFINITY }),
            whole: extent.whole && value.fract() == 0.0,
        })
    }
}

impl Extent {
    /// The same up to a lower value, if any value is that low.
    pub(super) fn up_to(self, high: f64) -> Option<Self> {
        (high >= self.least_positive).then_some(Self { high, ..self })
    }
}

/// Where values fall along an axis, and which are labelled.
#[derive(Clone, Debug)]
pub(super) struct Ruler {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) log: bool,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Ruler {
    /// A ruler over just the data, with at most about so many ticks.
    pub(super) fn tight(axis: &Axis, extent: Extent, ticks: usize) -> Self {
        Self::new(axis, extent, ticks, false)
    }

    /// A ruler that covers zero, unless it is logarithmic, and ends on ticks.
    pub(super) fn of_values(axis: &Axis, extent: Extent, ticks: usize) -> Self {
        Self::new(axis, Extent { low: extent.low.min(0.0), high: extent.high.max(0.0), ..extent }, ticks, true)
    }

    fn new(axis: &Axis, extent: Extent, ticks: usize, round_out: bool) -> Self {
        match &axis.scale {
            Scale::Categories(names) => {
                let ticks = names.iter().enumerate().map(|(index, name)| (index as f64, name.clone())).collect();
                Self { low: -0.5, high: names.len().max(1) as f64 - 0.5, log: false, ticks }
            }
            Scale::Clock(start) => {
                let linear = Self::linear(axis.unit, extent, ticks, round_out);
                Self { ticks: super::clock::ticks(*start, linear.low, linear.high, ticks), ..linear }
            }
            Scale::Log if extent.least_positive < extent.high => Self::logarithmic(axis.unit, extent, ticks, round_out),
            Scale::Log | Scale::Linear => Self::linear(axis.unit, extent, ticks, round_out),
        }
    }

    fn linear(unit: Unit, extent: Extent, ticks: usize, round_out: bool) -> Self {
        let (mut low, mut high) = (extent.low, extent.high);
        if high - low <= high.abs().max(1.0 / LARGEST) * 1e-9 {
            let lone = if high.is_finite() { high } else { 0.0 };
            let least = if unit == Unit::Share { 0.01 } else { 1.0 };
            (low, high) = if lone.abs() < 1e-12 { (0.0, least) } else { (lone.min(0.0) * 2.0, lone.max(0.0) * 2.0) };
        }
        let mut step = round_step(unit, (high - low) / ticks.max(1) as f64, high.max(-low));
        if extent.whole && matches!(unit, Unit::Count | Unit::Bytes) {
            step = step.max(1.0);
        }
        if round_out {
            (low, high) = ((low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step);
        }
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        let label = |value| (value, tick_label(unit, value, high.max(-low)));
        Self { low, high, log: false, ticks: multiples.map(|multiple| label(multiple as f64 * step)).collect() }
    }

    fn logarithmic(unit: Unit, extent: Extent, ticks: usize, round_out: bool) -> Self {
        let (mut low, mut high) = (extent.least_positive, extent.high);
        let mut marks = round_values(unit, low, high);
        if round_out {
            // Zero sits at the low end, so that must be clear of the least real value.
            low = marks.iter().copied().rfind(|mark| *mark < low * 0.99).unwrap_or(low / 2.0);
            high = marks.iter().copied().find(|mark| *mark >= high).unwrap_or(high);
        }
        marks.retain(|mark| (low * 0.999..=high * 1.001).contains(mark));
        if marks.len() < 2 {
            marks = vec![low, high];
        }
        let is_decade = |mark: &f64| (mark.log10() - mark.log10().round()).abs() < 1e-9;
        if marks.len() > ticks + 1 && matches!(unit, Unit::Count | Unit::Share) && high >= 100.0 * low {
            marks.retain(is_decade);
        }
        let stride = marks.len().div_ceil(ticks + 1).max(1);
        let ticks = marks.into_iter().step_by(stride).map(|mark| (mark, tick_label(unit, mark, mark))).collect();
        Self { low, high, log: true, ticks }
    }

    /// How far along a value is, from 0 to 1.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let value = value.max(self.low).min(self.high);
        if self.log {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    pub(super) fn covers(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The axis's label, with a warning if it is logarithmic.
    pub(super) fn label(&self, axis: &Axis) -> String {
        if self.log { format!("{} (log scale)", axis.label) } else { axis.label.clone() }
    }
}

const TIME_STEPS: [f64; 19] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0, 10_800.0, 21_600.0,
    43_200.0, 86_400.0, 172_800.0,
];

/// The unit in which values up to `largest` are round: a day, a megabyte, one a minute.
fn base_unit(unit: Unit, largest: f64) -> f64 {
    match unit {
        Unit::Bytes => 1024f64.powi((largest.max(1.0).log2() / 10.0) as i32),
        Unit::Seconds | Unit::Clock if largest > 86_400.0 => 86_400.0,
        Unit::PerSecond if largest * 60.0 < 1.0 => 1.0 / 3600.0,
        Unit::PerSecond if largest < 5.0 => 1.0 / 60.0,
        _ => 1.0,
    }
}

/// The smallest round step that is at least `least`.
pub(super) fn round_step(unit: Unit, least: f64, largest: f64) -> f64 {
    let enough = |step: &f64| *step >= least * (1.0 - 1e-9);
    let on_the_clock = matches!(unit, Unit::Seconds | Unit::Clock) && least > 0.5;
    TIME_STEPS.into_iter().find(|step| on_the_clock && enough(step)).unwrap_or_else(|| {
        let base_unit = base_unit(unit, largest);
        let decade = 10f64.powi((least / base_unit).log10().floor() as i32) * base_unit;
        [decade, 2.0 * decade, 5.0 * decade].into_iter().find(enough).unwrap_or(10.0 * decade)
    })
}

/// Round values in rising order, from below `low` to above `high`.
fn round_values(unit: Unit, low: f64, high: f64) -> Vec<f64> {
    let mut values = vec![round_step(unit, low / 10.0, low / 10.0)];
    while let Some(last) = values.last().copied().filter(|last| *last < high) {
        values.push(round_step(unit, last * 1.9, last * 1.9));
    }
    values
}

/// A short label, in the same unit as the other ticks up to `largest`.
pub(super) fn tick_label(unit: Unit, value: f64, largest: f64) -> String {
    let scaled = |by: f64, suffix: &str| format!("{}{suffix}", Unit::Count.exact(value / by));
    match unit {
        Unit::Count | Unit::Bytes | Unit::PerSecond if value == 0.0 => "0".to_owned(),
        Unit::Count if largest >= 1e9 => scaled(1e9, "B"),
        Unit::Count if largest >= 1e6 => scaled(1e6, "M"),
        Unit::Count if largest >= 1e4 => scaled(1e3, "k"),
        Unit::Bytes => {
            let base_unit = base_unit(unit, largest);
            scaled(base_unit, unit.format(base_unit).trim_start_matches('1'))
        }
        Unit::PerSecond if largest * 60.0 < 1.0 => scaled(1.0 / 3600.0, "/h"),
        Unit::PerSecond if largest < 5.0 => scaled(1.0 / 60.0, "/min"),
        Unit::PerSecond => scaled(1.0, "/s"),
        _ => unit.exact(value),
    }
}
