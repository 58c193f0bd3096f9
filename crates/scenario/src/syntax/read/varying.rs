//! Durations and sizes that may be random.

use quotasim_engine::{Quantity, Share, Span, Varying};

use super::{NumberType, Read, Schema, Sink, read_fields, section_schema};
use crate::syntax::yaml::{DISTRIBUTIONS, Node};
use crate::units::{self, Unit};

impl<T: Read + Quantity + PartialOrd> Read for Varying<T> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if !node.is_map() {
            return T::read(node, sink).map(Self::Fixed);
        }
        let errors_before = sink.error_count;
        let [first, second, third] = DISTRIBUTIONS;
        let [uniform, exponential, lognormal, min, max] =
            read_fields(node, [first, second, third, "min", "max"], sink)?;
        let draws = match [uniform, exponential, lognormal] {
            [Some(range), None, None] => match <[T; 2]>::read(range, sink)? {
                [low, high] if low > high => sink.fail(
                    range.at.error("the first value of this range is above the second").help("put the lower end first"),
                ),
                [low, high] => Some(Self::Uniform(low, high)),
            },
            [None, Some(mean), None] => T::read(mean, sink).map(Self::Exponential),
            [None, None, Some(lognormal)] => read_lognormal(lognormal, sink),
            _ if sink.error_count > errors_before => None,
            _ => sink.fail(node.at.error("give exactly one of `uniform`, `exponential` and `lognormal`")),
        };
        let [least, most] = [min, max].map(|bound| bound.map(|bound| T::read(bound, sink)));
        match (least, most) {
            (None, None) => draws,
            (Some(None), _) | (_, Some(None)) => None,
            (Some(least), Some(most)) if least > most => {
                sink.fail(node.at.error("`min` is above `max`").help("swap them"))
            }
            _ => Some(draws?.bounded(least.flatten().unwrap_or(T::from_f64(0.0)), most.flatten())),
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
            ("min", "A smaller draw is raised to this.", T::schema()),
            ("max", "A larger draw is lowered to this.", T::schema()),
        ]);
        serde_json::json!({"anyOf": [T::schema(), drawn]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        match *path {
            ["uniform", _] | ["exponential" | "min" | "max"] | ["lognormal", "median" | "p95"] => T::number_at(&[]),
            _ => T::number_at(path),
        }
    }
}

fn read_lognormal<T: Read + Quantity + PartialOrd>(node: &Node, sink: &mut Sink) -> Option<Varying<T>> {
    /// In a wider distribution, rare draws decide the mean, and they overflow.
    const WIDEST: f64 = 1_000.0;
    let [Some(median), Some(p95)] = read_fields(node, ["median", "p95"], sink)? else {
        return sink.fail(node.at.error("a lognormal needs both `median` and `p95`"));
    };
    let (median, p95) = (T::read(median, sink), T::read(p95, sink));
    match (median?, p95?) {
        (median, _) if median.to_f64() == 0.0 => sink.fail(node.at.error("a lognormal's `median` must be above zero")),
        (median, p95) if p95 < median => sink.fail(node.at.error("`p95` is below `median`").help("make `p95` larger")),
        (median, p95) if p95.to_f64() > WIDEST * median.to_f64() => {
            sink.fail(node.at.error(format!("`p95` can be at most {WIDEST} times `median`")))
        }
        (median, p95) => Some(Varying::lognormal(median, p95)),
    }
}

/// A share of a timer's interval. It may be above 100%.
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
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        sink.number(node, Unit::Share, |text| units::parse(text, Unit::Share).map(Self))
    }

    fn schema() -> Schema {
        Share::schema()
    }
}

/// The time until a timer first fires: a duration, or a share of the interval.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FirstFiring {
    Fixed(Varying<Span>),
    Relative(Varying<Intervals>),
}

impl FirstFiring {
    pub(crate) fn at_interval(self, interval: Span) -> Varying<Span> {
        match self {
            Self::Fixed(first) => first,
            Self::Relative(first) => {
                first.map(|part| Span::from_f64(interval.to_f64() * part.0).min(crate::bounds::SPAN))
            }
        }
    }
}

impl Read for FirstFiring {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if node.to_string().contains('%') {
            Read::read(node, sink).map(Self::Relative)
        } else {
            Read::read(node, sink).map(Self::Fixed)
        }
    }

    fn schema() -> Schema {
        serde_json::json!({"anyOf": [Varying::<Span>::schema(), Varying::<Intervals>::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Varying::<Span>::number_at(path)
    }
}
