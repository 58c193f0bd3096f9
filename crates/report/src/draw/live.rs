//! What the page's script needs to show values, and to draw a plot again for a period or without some series.
//!
//! Every tick and value is spelled here, so the script formats no number. `templates/script/data.js` declares the types.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Picture;
use super::axes::XAxis;
use super::canvas::{Canvas, Frame};
use super::hover::{self, Hover, Reading};
use super::palette::{FAIL, GRID, INK, MUTED, PASS, Paint, SOFT_INK, WASH};
use super::ruler::{Extent, Ruler};
use crate::Status;
use crate::chart::{Point, Series, Style, Xy};

/// Each ruler for a smaller range of values ends at no more than this share of the last.
const RULER_RATIO: f64 = 0.7;
const MOST_RULERS: usize = 30;

/// A plot's data, and where it is in one picture.
#[derive(Clone, Debug)]
pub(super) struct Live {
    pub(super) is_over_time: bool,
    plot: Value,
    frame: Value,
    marks: Value,
}

/// A mark from 0 to 1 along the axis, and the height in pixels at which its label is.
pub(super) struct LiveMark {
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) label: String,
    pub(super) top: f64,
}

impl Live {
    pub(super) fn new(
        canvas: &Canvas,
        xy: &Xy,
        heights: Extent,
        up: &Ruler,
        across: &XAxis,
        Frame { left, top, right, bottom }: Frame,
        marks: impl Iterator<Item = LiveMark>,
    ) -> Self {
        let rules = xy.rules.iter().filter(|rule| rule.at.is_finite());
        let mark = |LiveMark { from, to, label, top }| json!({"from": from, "to": to, "label": label, "top": top});
        let plot = json!({
            "series": Vec::from_iter(xy.series.iter().map(|one| series(canvas, one, &across.ruler))),
            "rules": Vec::from_iter(rules.map(|rule| json!({"key": canvas.key(&rule.label), "at": rule.at}))),
            "rulers": rulers(xy, heights, up),
            "time": xy.is_over_time().then(|| time(xy, &across.ruler)),
        });
        let (start, end) = (across.left, across.right);
        let frame = json!({"left": left, "top": top, "right": right, "bottom": bottom, "start": start, "end": end});
        Self { is_over_time: xy.is_over_time(), plot, frame, marks: marks.map(mark).collect() }
    }
}

fn colour(paint: Paint) -> String {
    format!("#{:06X}", paint.light)
}

/// A number to six figures, which is finer than a pixel at the closest zoom. What is not finite becomes `null`.
fn short(value: f64) -> Value {
    match format!("{value:.5e}").parse::<f64>() {
        Ok(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => json!(whole as i64),
        rounded => json!(rounded.ok()),
    }
}

fn series(canvas: &Canvas, series: &Series, across: &Ruler) -> Value {
    let style = match series.style {
        Style::Line => "line",
        Style::Dashed => "dashed",
        Style::Steps => "steps",
        Style::Area => "area",
        Style::StackedArea => "stackedArea",
        Style::StackedBars => "stackedBars",
        Style::Points => "points",
    };
    let own = colour(series.colour.into());
    let marker = |point: &Point| match point.status {
        Status::Pass => colour(PASS),
        Status::Fail => "cross".to_owned(),
        Status::Neutral => own.clone(),
    };
    let points = || series.points.iter();
    let intervals = points().filter(|_| series.has_intervals()).map(|it| it.interval.map(|(a, b)| [a, b].map(short)));
    json!({
        "key": canvas.key(&series.name),
        "style": style,
        "colour": own,
        "xs": Vec::from_iter(points().map(|point| short(across.fraction(point.x)))),
        "ys": Vec::from_iter(points().map(|point| short(point.y))),
        "intervals": Vec::from_iter(intervals),
        "markers": Vec::from_iter(points().filter(|_| series.has_markers()).map(marker)),
    })
}

/// The plot's own ruler, and then ever shorter ones.
fn rulers(xy: &Xy, heights: Extent, own: &Ruler) -> Vec<Value> {
    let mut rulers = vec![own.clone()];
    let mut high = own.high * RULER_RATIO;
    while let Some(lower) = heights.up_to(high).filter(|_| !own.log && rulers.len() < MOST_RULERS) {
        let ruler = Ruler::of_values(&xy.y, lower, own.ticks.len().max(4));
        if rulers.last().is_some_and(|last| ruler.high < last.high) {
            rulers.push(ruler);
        }
        high *= RULER_RATIO;
    }
    let ruler = |Ruler { low, high, log, ticks }| {
        let ticks = Vec::from_iter(ticks.into_iter().map(|(at, label)| json!([short(at), label])));
        json!({"low": short(low), "high": short(high), "log": log, "ticks": ticks})
    };
    rulers.into_iter().map(ruler).collect()
}

/// The names of the columns' edges, and ever closer ticks, down to about one for each column.
fn time(xy: &Xy, across: &Ruler) -> Value {
    let xs = xy.xs();
    let counts = std::iter::successors(Some(2.0), |count| Some(count * 1.5))
        .take_while(|count| *count < xs.len().max(4) as f64 * 1.5);
    let mut levels: Vec<_> =
        counts.map(|count| Ruler::tight(&xy.x, xs.iter().copied().collect(), count as usize).ticks).collect();
    levels.dedup();
    let ticks = |level: Vec<(f64, String)>| {
        Vec::from_iter(level.into_iter().map(|(at, label)| json!([short(across.fraction(at)), label])))
    };
    json!({
        "low": across.low,
        "high": across.high,
        "names": Vec::from_iter(xs.iter().map(|x| hover::name(&xy.x, *x))),
        "ticks": Vec::from_iter(levels.into_iter().map(ticks)),
    })
}

/// A page's charts as two JSON texts that can go inside script elements.
pub(crate) struct ScriptData {
    /// The long lists, each once, since most charts have the same times.
    pub(crate) shared: String,
    /// It has `{"shared": INDEX}` in place of those lists.
    pub(crate) charts: String,
}

impl ScriptData {
    pub(crate) fn of(charts: &[[Picture; 2]]) -> Self {
        let figure = |pictures: &[Picture; 2]| {
            let layouts = pictures.each_ref().map(|picture| Vec::from_iter(picture.hovers.iter().map(layout)));
            json!({"panels": Vec::from_iter(pictures[0].hovers.iter().map(panel)), "layouts": layouts})
        };
        let paints =
            [("ink", INK), ("softInk", SOFT_INK), ("muted", MUTED), ("grid", GRID), ("wash", WASH), ("fail", FAIL)];
        let paints = Value::from_iter(paints.map(|(name, paint)| (name, colour(paint))));
        let mut data = json!({"figures": Vec::from_iter(charts.iter().map(figure)), "paints": paints});
        let mut shared = HashMap::new();
        share_lists(&mut data, &mut shared);
        let mut shared: Vec<(String, usize)> = shared.into_iter().collect();
        shared.sort_by_key(|(_, index)| *index);
        let shared = Vec::from_iter(shared.into_iter().map(|(list, _)| list)).join(",");
        // Only a `<` could end a script element.
        let [shared, charts] = [format!("[{shared}]"), data.to_string()].map(|json| json.replace('<', r"\u003c"));
        Self { shared, charts }
    }
}

fn share_lists(value: &mut Value, shared: &mut HashMap<String, usize>) {
    match value {
        Value::Array(items) if items.len() > 8 && !items.iter().any(Value::is_object) => {
            let next = shared.len();
            *value = json!({"shared": shared.entry(value.to_string()).or_insert(next)});
        }
        Value::Array(items) => items.iter_mut().for_each(|item| share_lists(item, shared)),
        Value::Object(fields) => fields.values_mut().for_each(|field| share_lists(field, shared)),
        _ => {}
    }
}

fn panel(hover: &Hover) -> Value {
    let reading = |Reading { name, key, paint, values }: &Reading| json!({"name": name, "key": key, "colour": paint.map(colour), "values": values});
    json!({
        "columns": hover.columns,
        "rows": hover.rows,
        "readings": Vec::from_iter(hover.readings.iter().map(reading)),
        "plot": hover.live.as_ref().map(|live| &live.plot),
    })
}

fn layout(Hover { xs, ys, live, .. }: &Hover) -> Value {
    let [xs, ys] = [xs, ys].map(|edges| Vec::from_iter(edges.iter().copied().map(short)));
    let marks = live.as_ref().map_or(json!([]), |live| live.marks.clone());
    json!({"xs": xs, "ys": ys, "frame": live.as_ref().map(|live| &live.frame), "marks": marks})
}
