//! The exact values under the pointer.

use super::axes::XAxis;
use super::canvas::Frame;
use super::font::BODY;
use crate::chart::{Axis, Point, Scale, Xy};
use crate::{Status, Unit, printable};

/// A name is repeated in every cell, so a long one would swell the page.
const NAME_ROOM: f64 = 320.0;

/// A grid over one panel, with a text for each of its cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hover {
    /// The columns' edges in pixels, from the left.
    pub(crate) xs: Vec<f64>,
    /// The rows' edges in pixels, from the top.
    pub(crate) ys: Vec<f64>,
    /// A heading for each column, or none.
    pub(crate) columns: Vec<String>,
    /// A heading for each row, or none.
    pub(crate) rows: Vec<String>,
    /// Row by row: lines of a name, a tab and a value.
    pub(crate) cells: Vec<String>,
}

pub(super) fn line(name: &str, unit: Unit, point: &Point) -> String {
    let mut text = format!("{}\t{}", BODY.shorten(name, NAME_ROOM), unit.exact(point.y));
    if let Some((low, high)) = point.interval.filter(|(low, high)| low < high) {
        text += &format!(" ({})", unit.range(low, high));
    }
    if point.status != Status::Neutral {
        text += &format!(", {}", point.status.word());
    }
    text
}

/// A column for each value of `x`, or for each stretch between them if the series are stepped.
pub(super) fn of_xy(xy: &Xy, across: &XAxis, plot: Frame) -> Hover {
    let mut xs: Vec<f64> = xy.series.iter().flat_map(|series| &series.points).map(|point| point.x).collect();
    xs.retain(|x| x.is_finite());
    xs.sort_by(f64::total_cmp);
    xs.dedup();
    let stepped = xy.series.iter().any(|series| series.is_stepped());
    let mut hover = Hover { ys: vec![plot.top, plot.bottom], ..Hover::default() };
    if stepped {
        hover.xs = xs.iter().map(|x| across.at(*x)).collect();
        let heading = |pair: &[f64]| format!("{} to {}", name(&xy.x, pair[0]), name(&xy.x, pair[1]));
        hover.columns = xs.windows(2).map(heading).collect();
    } else {
        let middles = xs.windows(2).map(|pair| across.at(pair[0]).midpoint(across.at(pair[1])));
        hover.xs = [plot.left].into_iter().chain(middles).chain([plot.right]).collect();
        hover.columns = xs.iter().map(|x| format!("{}: {}", printable(&xy.x.label), name(&xy.x, *x))).collect();
    }
    hover.cells = (0..hover.columns.len()).map(|index| cell(xy, xs[index], xs.get(index + 1).copied())).collect();
    hover
}

fn name(axis: &Axis, x: f64) -> String {
    match &axis.scale {
        Scale::Categories(names) => names.get(x as usize).map(|name| printable(name)).unwrap_or_default(),
        Scale::Linear | Scale::Log => axis.unit.exact(x),
    }
}

fn cell(xy: &Xy, x: f64, next: Option<f64>) -> String {
    let mut lines = Vec::new();
    for series in &xy.series {
        let reached = &series.points[..series.points.partition_point(|point| point.x <= x)];
        let here = reached.last().filter(|point| point.x == x || series.is_stepped());
        if let Some(point) = here.filter(|point| point.y.is_finite() && !(series.is_stacked() && point.y == 0.0)) {
            lines.push(line(if series.name.is_empty() { &xy.y.label } else { &series.name }, xy.y.unit, point));
        }
    }
    if lines.is_empty() {
        lines.push("none".to_owned());
    }
    let is_here = |at: f64| at >= x && next.map_or(at == x, |next| at < next);
    lines.extend(xy.marks.iter().filter(|mark| is_here(mark.at)).map(|mark| printable(&mark.label)));
    lines.join("\n")
}
