//! A sweep's charts: lines for one path, heat maps for two, and a panel of heat maps for more.

use quotasim_planner::figure::{DROP_RATE, ERRORS};
use quotasim_planner::summary::ThresholdResult;
use quotasim_planner::{Summary, Sweep};

use super::{judged, judged_metrics};
use crate::chart::{Axis, Colour, Heat, Plot, Point, Series, Style, Xy};
use crate::pages::errors::{self, Error};
use crate::pages::parts::{self};
use crate::{Chart, Status, Unit};

const MOST_PANELS: usize = 12;
const MOST_ERROR_MAPS: usize = 12;
const MOST_JUDGED_CHARTS: usize = 6;
const MOST_LINES: usize = 6;

type Reading<'a> = Box<dyn Fn(&Summary) -> Option<f64> + 'a>;

struct Measure<'a> {
    file: String,
    title: String,
    /// Its path in a result.
    metric: String,
    label: &'a str,
    unit: Unit,
    value: Reading<'a>,
}

impl<'a> Measure<'a> {
    fn drop_rate() -> Self {
        let [file, title, metric] = ["drop-rate", "Drop rate", DROP_RATE.name].map(str::to_owned);
        let value = Box::new(|result: &Summary| result.total.drop_rate);
        Self { file, title, metric, label: "Requests dropped", unit: DROP_RATE.unit, value }
    }

    fn error(Error { key, name, .. }: &'a Error) -> Self {
        let (file, title, metric) = (format!("errors-{key}"), format!("Error {name}"), format!("errors.{key}"));
        let value = Box::new(|result: &Summary| Some(errors::count(&result.total, key)));
        Self { file, title, metric, label: "Requests", unit: ERRORS.unit, value }
    }

    fn judged(threshold: &'a ThresholdResult) -> Self {
        let label = threshold.metric.as_str();
        let [file, title, metric] = [label; 3].map(str::to_owned);
        let value = Box::new(|result: &Summary| judged(result, label));
        Self { file, title, metric, label, unit: threshold.unit(), value }
    }
}

pub(super) fn all(sweep: &Sweep, first: &Summary, errors: &[Error]) -> Vec<Chart> {
    let grid = Grid::of(sweep, first);
    let mut metrics = judged_metrics(sweep, &[DROP_RATE.name.to_owned()]);
    metrics.retain(|of| !parts::is_on(of, &[ERRORS], first));
    let judged = metrics.iter().take(MOST_JUDGED_CHARTS).map(|metric| Measure::judged(metric));
    let no_errors =
        || Chart::new("errors", "Errors by code", Plot::Empty("No request was dropped or failed at any point.".into()));
    let mut charts = Vec::new();
    match &grid.varied[..] {
        [] => {}
        [across] => {
            charts.push(grid.line(&Measure::drop_rate(), across));
            charts.push(if errors.is_empty() { no_errors() } else { grid.error_lines(errors, across) });
            charts.extend(judged.map(|measure| grid.line(&measure, across)));
        }
        [outer @ .., up, across] => {
            let map = |measure: Measure<'_>| grid.maps(&measure, outer, up, across);
            charts.push(map(Measure::drop_rate()));
            if outer.is_empty() && !errors.is_empty() {
                charts.extend(grid.drop_rate_lines(up, across));
            }
            charts.extend(errors.is_empty().then(no_errors));
            charts.extend(errors.iter().take(MOST_ERROR_MAPS).map(Measure::error).chain(judged).map(map));
        }
    }
    charts
}

/// A swept path.
struct Path<'a> {
    axis: &'a quotasim_planner::sweep::Axis,
    /// How far a point's index moves with each of its values.
    stride: usize,
    /// Its values' positions, in rising order if they are numbers.
    order: Vec<usize>,
}

impl Path<'_> {
    /// The axis, and what to multiply the path's numbers by.
    fn chart_axis(&self) -> (Axis, f64) {
        let (path, unit) = (&self.axis.path, self.axis.unit);
        let axis = match &self.axis.numbers {
            None => Axis::categories(path, self.axis.values.clone()),
            Some(_) if self.axis.log => Axis::log(path, unit),
            Some(numbers) => Axis::fitting(path, unit, numbers.iter().copied()),
        };
        parts::setting_axis(axis, &self.axis.values[0])
    }

    fn name(&self, position: usize) -> String {
        super::value_name(self.axis, position)
    }

    fn names(&self) -> Vec<String> {
        self.order.iter().map(|position| self.name(*position)).collect()
    }

    /// How far along the sweep's points each of its values is, in order.
    fn offsets(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(|position| position * self.stride)
    }
}

struct Grid<'a> {
    sweep: &'a Sweep,
    first: &'a Summary,
    /// The paths with several values, or else the last.
    varied: Vec<Path<'a>>,
}

impl<'a> Grid<'a> {
    fn of(sweep: &'a Sweep, first: &'a Summary) -> Self {
        let path = |(index, axis): (usize, &'a quotasim_planner::sweep::Axis)| {
            let order = super::safe_range::in_order(axis);
            Path { axis, stride: sweep.axes[index + 1..].iter().map(|axis| axis.values.len()).product(), order }
        };
        let (mut varied, mut fixed): (Vec<_>, Vec<_>) =
            sweep.axes.iter().enumerate().map(path).partition(|path| path.order.len() > 1);
        if varied.is_empty() {
            varied.extend(fixed.pop());
        }
        Self { sweep, first, varied }
    }

    fn result(&self, index: usize) -> Option<&'a Summary> {
        let found = self.sweep.points.binary_search_by_key(&index, |point| point.index).ok()?;
        Some(&self.sweep.points[found].result)
    }

    /// The points along one path, from the point at `base`. Names have no order, so no line joins them.
    fn series(
        &self,
        name: &str,
        colour: Colour,
        across: &Path<'_>,
        base: usize,
        point: impl Fn(&Summary) -> Point,
    ) -> Series {
        let (numbers, scale) = (across.axis.numbers.as_ref(), across.chart_axis().1);
        let points = across.order.iter().filter_map(|position| {
            let x = numbers.map_or(*position as f64, |numbers| numbers[*position] * scale);
            Some(Point { x, ..point(self.result(base + position * across.stride)?) })
        });
        Series::new(name, if numbers.is_some() { Style::Line } else { Style::Points }, colour, points)
    }

    fn measured(measure: &Measure<'_>, result: &Summary) -> Point {
        let y = (measure.value)(result).unwrap_or(f64::NAN);
        Point { x: 0.0, y, interval: parts::interval(result, &measure.metric), status: result.passed.into() }
    }

    fn plot(&self, measure: &Measure<'_>, across: &Path<'_>, series: Vec<Series>) -> Xy {
        let rules = parts::rules(self.first, |judged| judged.metric == measure.metric);
        Xy { rules, ..Xy::new(across.chart_axis().0, Axis::linear(measure.label, measure.unit), series) }
    }

    fn line(&self, measure: &Measure<'_>, across: &Path<'_>) -> Chart {
        let series = self.series("", Colour::Plain, across, 0, |result| Self::measured(measure, result));
        let title = format!("{} against {}", measure.title, across.axis.path);
        let caption = if self.first.thresholds.len() > 1 { "A point passes if all the thresholds hold." } else { "" };
        Chart::new(&measure.file, title, self.plot(measure, across, vec![series])).caption(caption)
    }

    fn error_lines(&self, errors: &[Error], across: &Path<'_>) -> Chart {
        let series = errors::grouped(errors).into_iter().map(|(name, colour, keys)| {
            self.series(&name, colour, across, 0, |result| {
                let y = keys.iter().map(|key| errors::count(&result.total, key)).sum();
                let interval =
                    if let [key] = keys[..] { parts::interval(result, &format!("errors.{key}")) } else { None };
                Point { y, interval, ..Point::default() }
            })
        });
        let rules = parts::rules(self.first, |judged| parts::is_on(judged, &[ERRORS], self.first));
        let mut series: Vec<Series> = series.collect();
        // Over names, bars read better than dots; but a threshold on one code means nothing against a stack.
        if across.axis.numbers.is_none() && rules.is_empty() {
            series.iter_mut().for_each(|series| series.style = Style::StackedBars);
        }
        let y = Axis::linear("Requests dropped or failed", Unit::Count);
        let plot = Xy { rules, ..Xy::new(across.chart_axis().0, y, series) };
        Chart::new("errors", format!("Errors by code against {}", across.axis.path), plot)
    }

    /// A line for each value of the path with fewer, which shows the thresholds and intervals that a map cannot.
    fn drop_rate_lines(&self, a: &Path<'_>, b: &Path<'_>) -> Option<Chart> {
        let suits =
            |(each, across): &(&Path<'_>, &Path<'_>)| each.order.len() <= MOST_LINES && across.axis.numbers.is_some();
        let (each, across) = [(a, b), (b, a)].into_iter().filter(suits).min_by_key(|(each, _)| each.order.len())?;
        let measure = Measure::drop_rate();
        let series = each.names().into_iter().zip(each.offsets()).enumerate().map(|(index, (name, base))| {
            let point = |result: &Summary| Point { status: Status::Neutral, ..Self::measured(&measure, result) };
            self.series(&name, Colour::Party(index), across, base, point)
        });
        let title = format!("Drop rate against {}", across.axis.path);
        let chart = Chart::new("drop-rate-lines", title, self.plot(&measure, across, series.collect()));
        Some(chart.caption(format!("A line for each value of {}.", each.axis.path)))
    }

    fn map(&self, measure: &Measure<'_>, base: usize, up: &Path<'_>, across: &Path<'_>) -> Plot {
        let cell = |index| {
            let point = self.result(index).map(|result| Self::measured(measure, result));
            point.map_or((f64::NAN, Status::Neutral), |point| (point.y, point.status))
        };
        let cells = up.offsets().flat_map(|row| across.offsets().map(move |column| base + row + column));
        Plot::Heat(Heat {
            x_label: across.axis.path.clone(),
            columns: across.names(),
            y_label: up.axis.path.clone(),
            rows: up.names(),
            unit: measure.unit,
            cells: cells.map(cell).collect(),
        })
    }

    /// A map over two paths for each combination of the `outer` ones. If there are too many, evenly spaced ones.
    fn maps(&self, measure: &Measure<'_>, outer: &[Path<'_>], up: &Path<'_>, across: &Path<'_>) -> Chart {
        let all: usize = outer.iter().map(|path| path.order.len()).product();
        let shown = all.min(MOST_PANELS);
        let panel = |panel: usize| {
            let (mut rest, mut base, mut names) = (panel * (all - 1) / (shown - 1).max(1), 0, Vec::new());
            for path in outer.iter().rev() {
                let position = path.order[rest % path.order.len()];
                rest /= path.order.len();
                base += position * path.stride;
                names.insert(0, format!("{}: {}", path.axis.path, path.name(position)));
            }
            (names.join(", "), self.map(measure, base, up, across))
        };
        let rules =
            parts::rules(self.first, |judged| judged.metric == measure.metric).into_iter().map(|rule| rule.label);
        let mut caption: Vec<String> = rules.map(|threshold| format!("Threshold: {threshold}.")).collect();
        if self.first.thresholds.len() > caption.len() {
            caption.push("A point fails if any of the scenario's thresholds does.".to_owned());
        }
        if shown < all {
            caption.push(format!("These are {shown} of {all} panels; sweep.csv has every point."));
        }
        Chart::new(&measure.file, &measure.title, Plot::Multiples((0..shown).map(panel).collect()))
            .caption(caption.join(" "))
    }
}
