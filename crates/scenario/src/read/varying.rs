//! Durations and sizes that may be drawn.

use quotasim_engine::{Quantity, Span, Varying};

use super::{Log, Read, Schema, read_fields, section_schema};
use crate::units::{self, Unit};
use crate::yaml::Node;

impl<T: Read + Quantity + PartialOrd> Read for Varying<T> {
    fn read(node: &Node, log: &mut Log) -> Option<Self> {
        if !node.is_map() {
            return T::read(node, log).map(Self::Fixed);
        }
        let faults_before = log.fault_count;
        match read_fields(node, ["uniform", "exponential", "lognormal"], log)? {
            [Some(range), None, None] => match <[T; 2]>::read(range, log)? {
                [low, high] if low > high => {
                    log.fail(range.at.error("this range runs backwards").help("put the lower end first"))
                }
                [low, high] => Some(Self::Uniform(low, high)),
            },
            [None, Some(mean), None] => T::read(mean, log).map(Self::Exponential),
            [None, None, Some(lognormal)] => read_lognormal(lognormal, log),
            _ if log.fault_count > faults_before => None,
            _ => log.fail(node.at.error("give exactly one of `uniform`, `exponential` and `lognormal`")),
        }
    }

    fn schema() -> Schema {
        let lognormal = section_schema(vec![
            ("median", "Half of all draws are below this.", T::schema()),
            ("p95", "95% of all draws are below this.", T::schema()),
        ]);
        let drawn = section_schema(vec![
            ("uniform", "Anywhere between two values.", <[T; 2]>::schema()),
            ("exponential", "Exponential, with this mean.", T::schema()),
            ("lognormal", "Lognormal: most draws near the median, and a long tail.", lognormal),
        ]);
        serde_json::json!({"anyOf": [T::schema(), drawn]})
    }
}

fn read_lognormal<T: Read + Quantity + PartialOrd>(node: &Node, log: &mut Log) -> Option<Varying<T>> {
    /// A wider one has a mean that rare draws decide, and those overflow.
    const WIDEST: f64 = 1_000.0;
    let [Some(median), Some(p95)] = read_fields(node, ["median", "p95"], log)? else {
        return log.fail(node.at.error("a lognormal needs both `median` and `p95`"));
    };
    let (median, p95) = (T::read(median, log), T::read(p95, log));
    match (median?, p95?) {
        (median, _) if median.to_f64() == 0.0 => log.fail(node.at.error("a lognormal's `median` must be above zero")),
        (median, p95) if p95 < median => {
            log.fail(node.at.error("`p95` is below `median`").help("make it at least as large"))
        }
        (median, p95) if p95.to_f64() > WIDEST * median.to_f64() => {
            log.fail(node.at.error(format!("`p95` can be at most {WIDEST} times `median`")))
        }
        (median, p95) => Some(Varying::lognormal(median, p95)),
    }
}

/// A part of a timer's interval, which may be more than all of it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Intervals(f64);

impl Quantity for Intervals {
    fn to_f64(self) -> f64 {
        self.0
    }

    fn from_f64(value: f64) -> Self {
        Self(value)
    }
}

impl Read for Intervals {
    fn read(node: &Node, log: &mut Log) -> Option<Self> {
        log.number(node, Unit::Share, |text| units::parse(text, Unit::Share).map(Self))
    }

    fn schema() -> Schema {
        Span::schema()
    }
}

/// The time to a timer's first firing: as it stands, or following the interval.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lead {
    Fixed(Varying<Span>),
    Relative(Varying<Intervals>),
}

impl Lead {
    pub(crate) fn at_interval(self, interval: Span) -> Varying<Span> {
        match self {
            Self::Fixed(lead) => lead,
            Self::Relative(lead) => {
                lead.map(|part| Span::from_f64(interval.to_f64() * part.0).min(crate::bounds::SPAN))
            }
        }
    }
}

impl Read for Lead {
    fn read(node: &Node, log: &mut Log) -> Option<Self> {
        if node.to_string().contains('%') {
            Read::read(node, log).map(Self::Relative)
        } else {
            Read::read(node, log).map(Self::Fixed)
        }
    }

    fn schema() -> Schema {
        Varying::<Span>::schema()
    }
}
