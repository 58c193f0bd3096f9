//! Users or a rate over time, from points or from a file.

use quotasim_engine::model::RateShape;
use quotasim_engine::{Amount, Share, Span, Time};

use super::Lowering;
use crate::bounds;
use crate::loader::Loader;
use crate::syntax::{At, CurveSpec, Either, FieldExt, Name, ShapeSpec, UsersSpec, WorkloadSpec};
use crate::table::Curve;
use crate::units::spell;

/// Values in order of time.
struct Shape {
    points: Vec<(Time, f64)>,
    /// If false, the values are counts.
    has_shares: bool,
}

impl Shape {
    fn peak(&self) -> f64 {
        self.points.iter().map(|&(_, value)| value).fold(0.0, f64::max)
    }

    /// The value that stands for 100%.
    fn whole(&self) -> f64 {
        Some(self.peak()).filter(|peak| !self.has_shares && *peak > 0.0).unwrap_or(1.0)
    }
}

impl Lowering<'_> {
    pub(super) fn users_shape(&mut self, spec: &UsersSpec, files: &mut Loader<'_>) -> Option<Vec<(Time, Amount)>> {
        let Some(written) = &spec.shape else {
            let users = spec.need(&spec.concurrent, "concurrent: 1000", self.sink)?;
            return Some(vec![(Time::ZERO, Amount::whole(users.0.into()))]);
        };
        let shape = self.shape(written, files)?;
        if shape.has_shares {
            spec.need(&spec.concurrent, "concurrent: 1000", self.sink)?;
        }
        let (to, from) = match (spec.concurrent.get(), shape.peak()) {
            (Some(concurrent), _) => (f64::from(concurrent.0), shape.whole()),
            (None, peak) if peak > bounds::PEOPLE as f64 => {
                let most = bounds::PEOPLE;
                let message = format!("this shape rises to {peak} concurrent users, and the maximum is {most}");
                return self.sink.fail(written.at.error(message).help("use `concurrent` to scale the shape down"));
            }
            (None, _) => (1.0, 1.0),
        };
        Some(shape.points.into_iter().map(|(time, value)| (time, Amount::from_f64(value * to / from))).collect())
    }

    pub(super) fn rate_shape(&mut self, spec: &WorkloadSpec, files: &mut Loader<'_>) -> Option<RateShape> {
        let written = spec.shape.as_ref()?;
        self.sink.refuse(
            Some(&written.at).filter(|_| spec.rate.is_none() && !spec.has_errors),
            "`shape` works only in a workload with `rate`",
            "write the rate at the peak, as in `rate: 2/min`",
        );
        let shape = self.shape(written, files)?;
        let whole = shape.whole();
        Some(RateShape(shape.points.into_iter().map(|(time, value)| (time, Share(value / whole))).collect()))
    }

    fn shape(&mut self, written: &At<Either<Name, ShapeSpec>>, files: &mut Loader<'_>) -> Option<Shape> {
        let of_counts = |points| Shape { points, has_shares: false };
        match &written.value {
            Either::Short(file) => self.curve(&written.with(file.clone()), None, files).map(of_counts),
            Either::Long(ShapeSpec::Curve(curve)) => {
                let file = curve.need(&curve.file, "file: users.csv", self.sink)?;
                self.curve(file, Some(curve), files).map(of_counts)
            }
            Either::Long(ShapeSpec::Points(points)) => {
                let has_shares = points.0.iter().any(|(_, value)| value.is_share);
                for (_, value) in points.0.iter().filter(|(_, it)| has_shares && !it.is_share && it.number != 0.0) {
                    let error = value.at.error("this value has no `%`, but other points of the shape are shares");
                    self.sink.report(error.help("write all points as shares, or all as plain numbers"));
                }
                let points = points.0.iter().map(|(at, value)| (Time::at(*at), value.number)).collect();
                Some(Shape { points, has_shares })
            }
        }
    }

    /// The curve from where the run starts. If no log or earlier curve has a clock, it also sets the model's clock.
    fn curve(&mut self, file: &At<Name>, spec: Option<&CurveSpec>, files: &mut Loader<'_>) -> Option<Vec<(Time, f64)>> {
        let column = spec.and_then(|spec| spec.column.as_ref()).map(|column| &*column.value);
        let curve = self.sink.ok(files.curve(file, column))?;
        let source = files.file(file);
        curve.warnings.iter().for_each(|warning| self.sink.warn(warning.clone().in_file(&source, &file.at)));
        let start = match (spec.and_then(|spec| spec.start.as_ref()), self.model.clock.zip(curve.clock)) {
            (Some(start), _) => self.start_of(&curve, start)?,
            (None, Some((of_run, of_curve))) => within(&curve, of_curve.until(of_run)).unwrap_or_else(|| {
                let warning = file
                    .at
                    .error("the run starts outside this curve's times, so it plays the curve from its first row");
                self.sink.warn(warning.help("choose the part of the curve, as in `shape: {file: FILE, start: 0s}`"));
                Span::ZERO
            }),
            (None, None) => Span::ZERO,
        };
        self.model.clock = self.model.clock.or(curve.clock.map(|clock| clock.after(start)));
        Some(curve.points_from(Time::at(start)))
    }

    fn start_of(&mut self, curve: &Curve, start: &At<Name>) -> Option<Span> {
        let Some(nanos) = curve.since_first_row(start) else {
            let help = match curve.clock {
                Some(_) => "write a date and time, as in `2026-11-13 21:00`; a time of day; or a duration, as in `2h`",
                None => "the curve has no clock times, so write a duration after its first row, as in `2h`",
            };
            return self.sink.fail(start.at.error(format!("`{}` is not a time of this curve", start.value)).help(help));
        };
        within(curve, nanos).or_else(|| {
            let from =
                curve.clock.map(|clock| format!(" from {}", crate::units::clock_time(clock))).unwrap_or_default();
            let error = start.at.error(format!(
                "`{}` is outside the curve, which lasts {}{from}",
                start.value,
                spell(curve.length())
            ));
            self.sink.fail(error.help("choose a time within it"))
        })
    }
}

fn within(curve: &Curve, nanos: i128) -> Option<Span> {
    u64::try_from(nanos).ok().map(Span).filter(|start| *start <= curve.length())
}
