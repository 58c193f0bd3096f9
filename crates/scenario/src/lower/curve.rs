//! A shape of users from a file.

use quotasim_engine::{Span, Time};

use super::Lowering;
use crate::loader::Loader;
use crate::syntax::{At, CurveSpec, Name};
use crate::table::Curve;
use crate::units::spell;

impl Lowering<'_> {
    /// The curve from where the run starts. Without a log that has a clock, it also sets the model's clock.
    pub(super) fn curve(
        &mut self,
        file: &At<Name>,
        spec: Option<&CurveSpec>,
        files: &mut Loader<'_>,
    ) -> Option<Vec<(Time, f64)>> {
        let column = spec.and_then(|spec| spec.column.as_ref()).map(|column| &*column.value);
        let curve = self.sink.ok(files.curve(file, column))?;
        let source = files.file(file);
        curve.warnings.iter().for_each(|warning| self.sink.warn(warning.clone().in_file(&source, &file.at)));
        let start = match (spec.and_then(|spec| spec.start.as_ref()), self.model.clock.zip(curve.clock)) {
            (Some(start), _) => self.start_of(&curve, start)?,
            (None, Some((of_log, of_curve))) => within(&curve, of_curve.until(of_log)).unwrap_or_else(|| {
                let warning = file
                    .at
                    .error("the log starts outside this curve's times, so the run plays both from their first rows");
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
