//! The values that `sweep` and `plan` go through.

use quotasim_engine::Share;

use crate::bounds;
use crate::diagnostics::Diagnostic;
use crate::document::Document;
use crate::overrides::{Origin, Override};
use crate::syntax::read::{At, Either, FieldExt, Many, Name, Raw, Read, Sink};
use crate::syntax::source::Location;
use crate::syntax::spec::{PlanSpec, RangeSpec, Scale, SweepSpec};
use crate::syntax::yaml::Node;
use crate::units::{self, Unit};

/// One swept path.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The setting's dotted path.
    pub path: String,
    /// Its values in order; at least one.
    pub values: Vec<Override>,
    /// If all of them are numbers: their kind, and each in the base unit of that.
    pub numbers: Option<(Unit, Vec<f64>)>,
    /// Whether they are a range with an even ratio.
    pub logarithmic: bool,
    at: Location,
}

impl Axis {
    /// An error that points at this axis's line.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}

/// Which end of its range a plan looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The largest value that passes.
    Maximize,
    /// The smallest.
    Minimize,
}

/// What `plan` searches.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanRange {
    /// The setting's dotted path.
    pub path: String,
    /// Which end is wanted.
    pub direction: Direction,
    /// What the setting measures.
    pub unit: Unit,
    /// The range's lower end, in the base unit of the kind.
    pub low: f64,
    /// Its upper end; above `low`.
    pub high: f64,
    /// How near to the edge the answer must be, as a part of 1.
    pub tolerance: f64,
    at: Location,
}

impl PlanRange {
    /// The override that tries a value.
    pub fn probe(&self, value: f64) -> Override {
        let node = Override::number(&self.path, value, self.unit, Origin::Probe).node;
        Override::of_node(&self.path, &self.at, node, Origin::Probe)
    }

    /// An error that points at the planned path.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.at.error(message)
    }
}

/// The kind of the numbers that go to a path: what their unit shows, or else what the path takes.
fn unit_for(path: &At<Name>, values: &[&Node], document: &Document) -> Option<Unit> {
    let written = values.iter().find_map(|value| Unit::written_in(value.as_text()?));
    written.or_else(|| Some(document.number_type(path, values.first()?)?.unit))
}

fn number(node: &Node, unit: Unit, sink: &mut Sink) -> Option<f64> {
    sink.number(node, unit, |text| units::parse(text, unit))
}

/// Says why no number can go to a path.
fn refuse_path<T>(path: &At<Name>, value: &Node, document: &Document, sink: &mut Sink) -> Option<T> {
    sink.ok(document.compile(&[Override::of_node(path, &path.at, value.clone(), Origin::Flag)]))?;
    sink.fail(
        path.at
            .error(format!("`{}` is not a setting that takes a number", path.value))
            .help("name one that does, or sweep a list of its values"),
    )
}

/// A range's numbers, before they are listed.
struct Range {
    unit: Unit,
    from: f64,
    /// Added each time; or multiplied by, if the range is logarithmic.
    step: f64,
    count: f64,
    logarithmic: bool,
}

impl Range {
    fn read(path: &At<Name>, spec: &RangeSpec, document: &Document, sink: &mut Sink) -> Option<Self> {
        let (from, to) = (&spec.need(&spec.from, "from: 10", sink)?.0, &spec.need(&spec.to, "to: 100", sink)?.0);
        let unit = unit_for(path, &[from, to], document).or_else(|| refuse_path(path, from, document, sink))?;
        let (from, to) = (number(from, unit, sink)?, number(to, unit, sink)?);
        let logarithmic = spec.factor.is_some() || spec.scale.get() == Some(Scale::Log);
        if logarithmic && from.min(to) == 0.0 {
            return sink.fail(spec.origin.error("a logarithmic range cannot reach zero").help("start it above zero"));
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
                return sink.fail(spec.origin.error("a range needs exactly one way to space its values").help(help));
            }
        };
        if step == 0.0 || !step.is_finite() {
            return sink.fail(
                spec.origin
                    .error("this range would never reach its end")
                    .help("write a `step` above 0, or a `factor` above 1"),
            );
        }
        let count = (distance.abs() / step + 1e-9).floor() + 1.0;
        let step = step.copysign(distance);
        Some(Self { unit, from, step: if logarithmic { step.exp() } else { step }, count, logarithmic })
    }

    fn values(&self, at: &Location) -> Vec<Node> {
        let value = |index: f64| {
            if self.logarithmic { self.from * self.step.powf(index) } else { self.from + self.step * index }
        };
        // A logarithmic range's values have no end of digits, and nobody wants 316.227766s.
        let round = |value: f64| {
            if self.logarithmic && !self.unit.is_whole() {
                format!("{value:.5e}").parse().unwrap_or(value)
            } else {
                value
            }
        };
        let mut texts: Vec<String> =
            (0..self.count as u32).map(|index| units::format(round(value(index.into()).max(0.0)), self.unit)).collect();
        texts.dedup();
        texts.iter().map(|text| Node::text(text, at)).collect()
    }
}

pub(crate) fn read_sweep(node: &Node, document: &Document, sink: &mut Sink) -> Option<Vec<Axis>> {
    let sweep = SweepSpec::read(node, sink)?;
    let mut written = Vec::new();
    for (path, values) in sweep.iter() {
        match values {
            Either::Short(list) if list.is_empty() => sink.report(
                path.at
                    .error("this path has no values to sweep")
                    .help("list some, as in `[10, 30]`, or remove the path"),
            ),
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
            node.at.error(format!("this sweep has {points:.0} points, and the most is {}", bounds::SWEEP_POINTS));
        return sink.fail(error.help("take larger steps, or let `plan` search for the edge"));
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
            return sink.fail(
                node.at
                    .error("a plan has either `maximize` or `minimize`")
                    .help("write it as in `maximize: users.concurrent`"),
            );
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
    let (low, high) = (number(low, unit, sink)?, number(high, unit, sink)?);
    if low >= high {
        return sink.fail(between.at.error("this range is empty").help("put the lower end first"));
    }
    let tolerance = spec.tolerance.or_default(Share(0.01)).0;
    sink.refuse(
        spec.tolerance.at().filter(|_| tolerance < 1e-6),
        "`tolerance` must be at least 0.0001%",
        "the default is 1%",
    );
    Some(PlanRange { path: path.to_string(), direction, unit, low, high, tolerance, at: path.at.clone() })
}
