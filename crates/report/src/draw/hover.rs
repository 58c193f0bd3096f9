//! The exact values under the pointer.

use super::axes::XAxis;
use super::canvas::{Canvas, Frame};
use super::font::BODY;
use super::live::Live;
use super::palette::Paint;
use crate::chart::{Axis, Point, Scale, Series, Xy};
use crate::{Status, Unit, printable};

const NAME_ROOM: f64 = 320.0;

/// A grid over one panel, with a text for each of its cells.
#[derive(Clone, Debug, Default)]
pub(super) struct Hover {
    /// The columns' edges in pixels, from the left.
    pub(super) xs: Vec<f64>,
    /// The rows' edges in pixels, from the top.
    pub(super) ys: Vec<f64>,
    /// A heading for each column, or none.
    pub(super) columns: Vec<String>,
    /// A heading for each row, or none.
    pub(super) rows: Vec<String>,
    pub(super) readings: Vec<Reading>,
    pub(super) live: Option<Live>,
}

/// One line of the tooltip.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    pub(super) name: String,
    /// Its entry in the legend.
    pub(super) key: Option<usize>,
    pub(super) paint: Option<Paint>,
    /// Row by row; empty where it has none.
    pub(super) values: Vec<String>,
}

impl Reading {
    pub(super) fn new(name: &str, values: impl IntoIterator<Item = String>) -> Self {
        Self { name: BODY.shorten(name, NAME_ROOM), values: values.into_iter().collect(), ..Self::default() }
    }
}

pub(super) fn value(unit: Unit, point: &Point) -> String {
    let mut text = unit.exact(point.y);
    if let Some((low, high)) = point.interval.filter(|(low, high)| low < high) {
        text += &format!(" ({})", unit.range(low, high));
    }
    if point.status != Status::Neutral {
        text += &format!(", {}", point.status.word());
    }
    text
}

/// A column for each value of `x`, or for each stretch between them if the series are stepped.
pub(super) fn of_xy(canvas: &Canvas, xy: &Xy, across: &XAxis, plot: Frame) -> Hover {
    let xs = xy.xs();
    let stepped = xy.series.iter().any(Series::is_stepped);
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
    let starts = &xs[..hover.columns.len()];
    for series in &xy.series {
        let name = if series.name.is_empty() { &xy.y.label } else { &series.name };
        let reading = Reading::new(name, starts.iter().map(|x| value_at(series, xy.y.unit, *x)));
        hover.readings.push(Reading { key: canvas.key(&series.name), paint: Some(series.colour.into()), ..reading });
    }
    let events = |index: usize| {
        let is_here = |at: f64| at >= xs[index] && xs.get(index + 1).map_or(at == xs[index], |next| at < *next);
        let labels = xy.marks.iter().filter(|mark| is_here(mark.at)).map(|mark| BODY.shorten(&mark.label, NAME_ROOM));
        labels.collect::<Vec<_>>().join(", ")
    };
    hover.readings.extend((!xy.marks.is_empty()).then(|| Reading::new("", (0..starts.len()).map(events))));
    hover
}

pub(super) fn name(axis: &Axis, x: f64) -> String {
    match &axis.scale {
        Scale::Categories(names) => names.get(x as usize).map(|name| printable(name)).unwrap_or_default(),
        Scale::Clock(start) => super::clock::name(*start, x),
        Scale::Linear | Scale::Log => axis.unit.exact(x),
    }
}

fn value_at(series: &Series, unit: Unit, x: f64) -> String {
    let reached = &series.points[..series.points.partition_point(|point| point.x <= x)];
    let here = reached.last().filter(|point| (point.x == x || series.is_stepped()) && point.y.is_finite());
    here.map(|point| value(unit, point)).unwrap_or_default()
}
