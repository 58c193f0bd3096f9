//! The values that `sweep` and `plan` go through.

use quotasim_engine::Share;

use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::document::Document;
use crate::overrides::{Origin, Override};
use crate::syntax::{
    At, Either, FieldExt, Location, Many, Name, Node, PlanSpec, RangeSpec, Raw, Read, Scale, Sink, SweepSpec,
};
use crate::units::{self, Unit};

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub path: String,
    /// Its values in order; at least one.
    pub values: Vec<Override>,
    /// If all values are numbers: their unit, and the numbers.
    pub numbers: Option<(Unit, Vec<f64>)>,
    /// Whether the values are a range with a constant ratio.
    pub logarithmic: bool,
    at: Location,
}

impl Axis {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}

/// Whether a plan looks for the largest or the smallest value that passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Maximize,
    Minimize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlanRange {
    pub path: String,
    pub direction: Direction,
    pub unit: Unit,
    pub low: f64,
    /// Always above `low`.
    pub high: f64,
    /// The precision of the answer, as a share of 1.
    pub tolerance: f64,
    /// The upper end as it is written, which tells the period of a rate.
    pub written: String,
    at: Location,
}

impl PlanRange {
    pub fn probe(&self, value: f64) -> Override {
        let node =
            Override::of_text(&self.path, &units::format_like(value, self.unit, &self.written), Origin::Probe).node;
        Override::of_node(&self.path, &self.at, node, Origin::Probe)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}

/// The unit that the values are written with, or else the unit that the schema has for the path.
fn unit_for(path: &At<Name>, values: &[&Node], document: &Document) -> Option<Unit> {
    let written = values.iter().find_map(|value| Unit::written_in(value.as_text()?));
    written.or_else(|| Some(document.number_type(path, values.first()?)?.unit))
}

fn number(node: &Node, unit: Unit, sink: &mut Sink) -> Option<f64> {
    sink.number(node, unit, |text| units::parse(text, unit))
}

/// Reports why a path does not take a number.
fn refuse_path<T>(path: &At<Name>, value: &Node, document: &Document, sink: &mut Sink) -> Option<T> {
    sink.ok(document.compile(&[Override::of_node(path, &path.at, value.clone(), Origin::Flag)]))?;
    let error = path.at.error(format!("`{}` is not a setting that takes a number", path.value));
    sink.fail(error.help("choose a setting that takes a number, or sweep a list of values"))
}

/// A range's numbers, before they are listed.
struct Range {
    unit: Unit,
    from: f64,
    /// Added each time; or multiplied by, if the range is logarithmic.
    step: f64,
    count: f64,
    logarithmic: bool,
    /// Its `from`, as it is written.
    written: String,
}

impl Range {
    fn read(path: &At<Name>, spec: &RangeSpec, document: &Document, sink: &mut Sink) -> Option<Self> {
        let (from, to) = (&spec.need(&spec.from, "from: 10", sink)?.0, &spec.need(&spec.to, "to: 100", sink)?.0);
        let unit = unit_for(path, &[from, to], document).or_else(|| refuse_path(path, from, document, sink))?;
        let written = from.to_string();
        let (from, to) = (number(from, unit, sink)?, number(to, unit, sink)?);
        let logarithmic = spec.factor.is_some() || spec.scale.get() == Some(Scale::Log);
        if logarithmic && from.min(to) == 0.0 {
            return sink.fail(spec.origin.error("a logarithmic range cannot include zero").help("start it above zero"));
        }
        let (distance, step) = match (&spec.step, &spec.factor, spec.points.get()) {
            (Some(step), None, None) if !logarithmic => (to - from, number(&step.0, unit, sink)?),
            (None, Some(factor), None) => ((to / from).ln(), factor.ln().abs()),
            (None, None, Some(points)) => {
                let distance = if logarithmic { (to / from).ln() } else { to - from };
                (distance, if distance == 0.0 { 1.0 } else { distance.abs() / f64::from(points.0 - 1) })
            }
            _ if spec.has_errors => return None,
            _ => {
                let help = "write `step: 10`, `factor: 2`, `points: 5`, or `points: 5, scale: log`";
                return sink
                    .fail(spec.origin.error("a range needs exactly one of `step`, `factor` and `points`").help(help));
            }
        };
        if step == 0.0 || !step.is_finite() {
            let error = spec.origin.error("this range would never reach its end");
            return sink.fail(error.help("write a `step` above 0, or a `factor` above 1"));
        }
        let count = (distance.abs() / step + 1e-9).floor() + 1.0;
        let step = step.copysign(distance);
        Some(Self { unit, from, step: if logarithmic { step.exp() } else { step }, count, logarithmic, written })
    }

    fn values(&self, at: &Location) -> Vec<Node> {
        let value = |index: f64| {
            if self.logarithmic { self.from * self.step.powf(index) } else { self.from + self.step * index }
        };
        // The values of a logarithmic range have endless digits, such as 316.227766s.
        let is_rounded = self.logarithmic && !self.unit.is_whole();
        let scale = units::rate_period(&self.written).map_or(1.0, |(seconds, _)| seconds);
        let round = |value: f64| {
            if is_rounded {
                format!("{:.5e}", value * scale).parse().map_or(value, |round: f64| round / scale)
            } else {
                value
            }
        };
        let text = |index: u32| units::format_like(round(value(index.into()).max(0.0)), self.unit, &self.written);
        let mut texts: Vec<String> = (0..self.count as u32).map(text).collect();
        texts.dedup();
        texts.iter().map(|text| Node::text(text, at)).collect()
    }
}

pub(crate) fn read_sweep(node: &Node, document: &Document, sink: &mut Sink) -> Option<Vec<Axis>> {
    let sweep = SweepSpec::read(node, sink)?;
    let mut written = Vec::new();
    for (path, values) in sweep.iter() {
        match values {
            Either::Short(list) if list.is_empty() => {
                let help = "list the values, as in `[10, 30]`, or remove the path";
                sink.report(path.at.error("this path has no values to sweep").help(help));
            }
            Either::Short(list) => written.push((path, Either::Short(list))),
            Either::Long(range) => {
                written.extend(Range::read(path, range, document, sink).map(|range| (path, Either::Long(range))))
            }
        }
    }
    let count = |values: &Either<&Many<Raw>, Range>| match values {
        Either::Short(list) => list.len() as f64,
        Either::Long(range) => range.count,
    };
    let points: f64 = written.iter().map(|(_, values)| count(values)).product();
    if points > bounds::SWEEP_POINTS as f64 {
        let error =
            node.at.error(format!("this sweep has {points:.0} points, and the maximum is {}", bounds::SWEEP_POINTS));
        return sink.fail(error.help("take larger steps, or use `plan` to search for the limit"));
    }
    let axis = |(path, values): (&At<Name>, Either<&Many<Raw>, Range>)| {
        let (nodes, unit, logarithmic) = match values {
            Either::Short(list) => {
                let nodes: Vec<Node> = list.iter().map(|value| value.0.clone()).collect();
                let unit = unit_for(path, &Vec::from_iter(&nodes), document);
                (nodes, unit, false)
            }
            Either::Long(range) => (range.values(&path.at), Some(range.unit), range.logarithmic),
        };
        let numbers = unit.and_then(|unit| {
            Some((unit, nodes.iter().map(|node| units::parse(node.as_text()?, unit).ok()).collect::<Option<_>>()?))
        });
        let values = nodes.into_iter().map(|node| Override::of_node(path, &path.at, node, Origin::Sweep)).collect();
        Axis { path: path.to_string(), values, numbers, logarithmic, at: path.at.clone() }
    };
    Some(written.into_iter().map(axis).collect())
}

pub(crate) fn read_plan(node: &Node, document: &Document, sink: &mut Sink) -> Option<PlanRange> {
    let spec = PlanSpec::read(node, sink)?;
    let (path, direction) = match (&spec.maximize, &spec.minimize) {
        (Some(path), None) => (path, Direction::Maximize),
        (None, Some(path)) => (path, Direction::Minimize),
        _ if spec.has_errors => return None,
        _ => {
            let error = node.at.error("a plan needs either `maximize` or `minimize`");
            return sink.fail(error.help("write it as in `maximize: users.concurrent`"));
        }
    };
    let between = spec.need(&spec.between, "between: [100, 100000]", sink)?;
    let [Raw(low), Raw(high)] = &between.value;
    let unit = unit_for(path, &[low, high], document).or_else(|| refuse_path(path, low, document, sink))?;
    // An allowance may have a fraction, but a range between whole numbers asks for a whole answer.
    let is_whole = |end: &Node| end.as_text().is_some_and(|text| units::parse(text, Unit::Count).is_ok());
    let counts = || document.number_type(path, low).is_some_and(|number| number.is_count);
    let is_count = unit == Unit::Number && is_whole(low) && is_whole(high) && counts();
    let unit = if is_count { Unit::Count } else { unit };
    let written = high.to_string();
    let (low, high) = (number(low, unit, sink)?, number(high, unit, sink)?);
    if low >= high {
        return sink.fail(between.at.error("this range is empty").help("put the lower end first"));
    }
    let tolerance = spec.tolerance.or_default(Share(0.01)).0;
    let help = "the default is 1%";
    sink.refuse(spec.tolerance.at().filter(|_| tolerance < 1e-6), "`tolerance` must be at least 0.0001%", help);
    Some(PlanRange { path: path.to_string(), direction, unit, low, high, tolerance, written, at: path.at.clone() })
}
