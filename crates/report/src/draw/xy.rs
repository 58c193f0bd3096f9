//! Lines, stacks and points on two axes.

use super::BAND_OPACITY;
use super::axes::{self, XAxis};
use super::canvas::{Anchor, Canvas, Coord, Frame};
use super::font::SMALL;
use super::hover::{self, Hover};
use super::live::{Live, LiveMark};
use super::palette::{GRID, INK, MUTED, PASS, Paint, SOFT_INK, WASH};
use super::ruler::{Extent, Ruler};
use crate::chart::{Mark, Point, Scale, Series, Style, Xy};
use crate::{Status, Unit};

/// A line of more points than this has no dots, which would hide it.
const MOST_MARKERS: usize = 60;
const MARK_LANES: usize = 3;

impl Series {
    pub(super) fn has_intervals(&self) -> bool {
        self.points.iter().any(|point| point.interval.is_some_and(|(low, high)| low < high))
    }

    pub(super) fn has_markers(&self) -> bool {
        self.style == Style::Points || (self.style == Style::Line && self.points.len() <= MOST_MARKERS)
    }

    pub(super) fn is_stepped(&self) -> bool {
        matches!(self.style, Style::Steps | Style::Area | Style::StackedArea)
    }

    pub(super) fn is_stacked(&self) -> bool {
        matches!(self.style, Style::StackedArea | Style::StackedBars)
    }
}

impl Xy {
    /// The series' values of `x` in rising order, each once.
    pub(super) fn xs(&self) -> Vec<f64> {
        let mut xs: Vec<f64> = self.series.iter().flat_map(|series| &series.points).map(|point| point.x).collect();
        xs.retain(|x| x.is_finite());
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        xs
    }

    pub(super) fn is_over_time(&self) -> bool {
        self.x.unit == Unit::Clock
            && matches!(self.x.scale, Scale::Linear | Scale::Clock(_))
            && self.series.iter().any(Series::is_stepped)
    }

    /// Each stacked series, with the height of its top at each point.
    fn stacks(&self) -> Vec<(&Series, Vec<f64>)> {
        let mut heights: Vec<f64> = Vec::new();
        let stack = |series: &Series, heights: &mut Vec<f64>| {
            heights.resize(heights.len().max(series.points.len()), 0.0);
            for (height, point) in heights.iter_mut().zip(&series.points).filter(|(_, point)| point.y.is_finite()) {
                *height += point.y;
            }
            heights.clone()
        };
        self.series
            .iter()
            .filter(|series| series.is_stacked())
            .map(|series| (series, stack(series, &mut heights)))
            .collect()
    }

    /// Every height that the y axis must cover.
    pub(super) fn heights(&self) -> impl Iterator<Item = f64> {
        let points = self.series.iter().flat_map(|series| &series.points);
        let tops = self.stacks().into_iter().flat_map(|(_, tops)| tops);
        points
            .flat_map(|point| point.interval.map_or([point.y; 3], |(low, high)| [low, point.y, high]))
            .chain(tops)
            .chain(self.rules.iter().map(|rule| rule.at))
    }
}

/// Where the values of a plot fall in the picture.
struct Plane {
    plot: Frame,
    across: XAxis,
    up: Ruler,
}

impl Plane {
    fn y(&self, value: f64) -> f64 {
        self.plot.bottom - self.up.fraction(value) * (self.plot.bottom - self.plot.top)
    }

    fn coord(&self, x: f64, y: f64) -> Coord {
        (self.across.at(x), self.y(y))
    }

    /// The shape between a line and the axis.
    fn area_under(&self, mut coords: Vec<Coord>) -> Vec<Coord> {
        if let [(first, _), .., (last, _)] = coords[..] {
            coords.extend([(last, self.y(0.0)), (first, self.y(0.0))]);
        }
        coords
    }

    /// The corners of a line in which each height holds until the next point.
    fn staircase(&self, points: &[Point], heights: impl Iterator<Item = f64>) -> Vec<Coord> {
        points
            .windows(2)
            .zip(heights)
            .flat_map(|(pair, y)| [self.coord(pair[0].x, y), self.coord(pair[1].x, y)])
            .collect()
    }
}

/// Draws a plot whose axes are as high as the panel. Returns where its labels end.
pub(super) fn draw(canvas: &mut Canvas, xy: &Xy, heights: Extent, panel: Frame) -> f64 {
    let height = panel.bottom - panel.top;
    let up = Ruler::of_values(&xy.y, heights, if height > 200.0 { 6 } else { 5 });
    let left = panel.left + SMALL.widest(up.ticks.iter().map(|tick| &tick.1)).clamp(26.0, panel.width() / 3.0) + 8.0;
    let across = x_axis(xy, left, panel.right);
    let labelled = axes::draw_y_label(canvas, &up.label(&xy.y), panel);
    let marks = place_marks(&xy.marks, &across, panel);
    let lanes = marks.iter().filter_map(|mark| mark.label.as_ref()).map(|label| label.lane + 1).max().unwrap_or(0);
    let top = labelled + 10.0 + lanes as f64 * SMALL.line();
    let plot = Frame { left, top, right: panel.right, bottom: top + height };
    let plane = Plane { plot, across, up };
    let live =
        Live::new(canvas, xy, heights, &plane.up, &plane.across, plot, marks.iter().map(|mark| mark.live(&plane)));
    canvas.hovers.push(Hover { live: Some(live), ..hover::of_xy(canvas, xy, &plane.across, plot) });

    // The page's script replaces this group, and with it the ticks of time.
    let time_ticked = canvas.group("class=\"plot\"", |canvas| {
        draw_plot(canvas, xy, &plane, marks, panel);
        xy.is_over_time().then(|| plane.across.draw_ticks(canvas, panel, plot.bottom))
    });
    let ticked = time_ticked.unwrap_or_else(|| match &xy.x.scale {
        Scale::Categories(names) => axes::draw_names(canvas, names, plot),
        Scale::Linear | Scale::Log | Scale::Clock(_) => plane.across.draw_ticks(canvas, panel, plot.bottom),
    });
    axes::draw_label(canvas, &plane.across.ruler.label(&xy.x), plot, ticked)
}

fn draw_plot(canvas: &mut Canvas, xy: &Xy, plane: &Plane, marks: Vec<PlacedMark>, panel: Frame) {
    let (plot, left) = (plane.plot, plane.plot.left);

    for mark in marks.iter().filter(|mark| mark.right > mark.left) {
        canvas.fill(Frame { left: mark.left, right: mark.right, ..plot }, WASH);
    }
    for (value, label) in &plane.up.ticks {
        let y = plane.y(*value);
        canvas.line([(left, y), (plot.right, y)], 1.0, if *value == 0.0 { MUTED } else { GRID });
        canvas.text(SMALL.shorten(label, left - panel.left - 8.0), (left - 7.0, y), SMALL, Anchor::End, SOFT_INK);
    }
    draw_marks(canvas, marks, plot);
    draw_stacks(canvas, xy, plane);
    xy.series.iter().for_each(|series| draw_line(canvas, series, plane));
    for rule in xy.rules.iter().filter(|rule| rule.at.is_finite()) {
        canvas.dashes([(left, plane.y(rule.at)), (plot.right, plane.y(rule.at))], 1.25, INK);
    }
    for series in xy.series.iter().filter(|series| series.has_markers()) {
        draw_markers(canvas, series, plane);
    }
}

fn x_axis(xy: &Xy, left: f64, right: f64) -> XAxis {
    let extent: Extent = xy.series.iter().flat_map(|series| &series.points).map(|point| point.x).collect();
    let ruler = |ticks| Ruler::tight(&xy.x, extent, ticks);
    if matches!(xy.x.scale, Scale::Categories(_)) {
        return XAxis { ruler: ruler(0), left, right };
    }
    let bars = xy.series.iter().find(|series| series.style == Style::StackedBars);
    let inset = match bars {
        Some(bars) => ((right - left) / (2 * bars.points.len().max(1)) as f64).min(36.0),
        None if xy.series.iter().any(Series::has_markers) => 12.0,
        None => 0.0,
    };
    XAxis::fit(left + inset, right - inset, ruler)
}

fn draw_stacks(canvas: &mut Canvas, xy: &Xy, plane: &Plane) {
    // From the top down, each reaching to the axis: neighbours then share no edge for the page to show through.
    for (series, tops) in xy.stacks().into_iter().rev() {
        let (paint, points, floor) = (Paint::from(series.colour), &series.points, plane.y(0.0));
        if series.style == Style::StackedArea {
            let own = tops.iter().zip(points).map(|(top, point)| if point.y > 0.0 { *top } else { 0.0 });
            canvas.area(plane.area_under(plane.staircase(points, own)), 1.0, paint);
            continue;
        }
        let gaps = points.windows(2).map(|pair| plane.across.at(pair[1].x) - plane.across.at(pair[0].x));
        let half = (gaps.filter(|gap| *gap > 0.0).fold(72.0, f64::min) * 0.38).max(0.5);
        for (point, top) in points.iter().zip(tops).filter(|(point, _)| point.y > 0.0) {
            let (x, top) = plane.coord(point.x, top);
            canvas.fill(Frame { left: x - half, top, right: x + half, bottom: floor }, paint);
        }
    }
}

fn draw_line(canvas: &mut Canvas, series: &Series, plane: &Plane) {
    let (paint, points) = (Paint::from(series.colour), &series.points);
    let mut start = 0;
    for stretch in points.split(|point| !point.y.is_finite()) {
        let coords = || stretch.iter().map(|point| plane.coord(point.x, point.y)).collect::<Vec<_>>();
        match series.style {
            _ if stretch.is_empty() => {}
            Style::Line => {
                if series.has_intervals() {
                    let bounds = |point: &Point| point.interval.unwrap_or((point.y, point.y));
                    let lows = stretch.iter().map(|point| plane.coord(point.x, bounds(point).0));
                    let highs = stretch.iter().rev().map(|point| plane.coord(point.x, bounds(point).1));
                    canvas.area(lows.chain(highs).collect(), BAND_OPACITY, paint);
                }
                match coords()[..] {
                    [lone] => canvas.dot(lone, 1.5, paint),
                    _ => canvas.line(coords(), 2.0, paint),
                }
            }
            Style::Dashed => canvas.dashes(coords(), 1.5, paint),
            Style::Steps | Style::Area => {
                let with_end = &points[start..points.len().min(start + stretch.len() + 1)];
                let coords = plane.staircase(with_end, stretch.iter().map(|point| point.y));
                if series.style == Style::Area {
                    canvas.area(plane.area_under(coords.clone()), BAND_OPACITY, paint);
                }
                canvas.line(coords, 1.5, paint);
            }
            Style::StackedArea | Style::StackedBars | Style::Points => {}
        }
        start += stretch.len() + 1;
    }
}

fn draw_markers(canvas: &mut Canvas, series: &Series, plane: &Plane) {
    let paint = Paint::from(series.colour);
    for point in series.points.iter().filter(|point| point.y.is_finite()) {
        let is_alone = series.style == Style::Points || series.points.len() == 1;
        if let Some((low, high)) = point.interval.filter(|_| is_alone) {
            canvas.line([plane.coord(point.x, low), plane.coord(point.x, high)], 1.5, paint);
        }
        let paint = if point.status == Status::Pass { PASS } else { paint };
        canvas.marker(plane.coord(point.x, point.y), point.status, paint);
    }
}

struct PlacedMark {
    left: f64,
    right: f64,
    label: Option<PlacedLabel>,
}

impl PlacedMark {
    fn top(&self, plot: Frame) -> f64 {
        plot.top - self.label.as_ref().map_or(0, |label| label.lane + 1) as f64 * SMALL.line()
    }

    fn live(&self, plane: &Plane) -> LiveMark {
        let [from, to] =
            [self.left, self.right].map(|x| (x - plane.across.left) / (plane.across.right - plane.across.left));
        let label = self.label.as_ref().map(|label| label.text.clone()).unwrap_or_default();
        LiveMark { from, to, label, top: self.top(plane.plot) }
    }
}

struct PlacedLabel {
    text: String,
    left: f64,
    right: f64,
    lane: usize,
}

/// Gives each mark's label the lowest lane above the plot that has room. One without room is named only on hover.
fn place_marks(marks: &[Mark], across: &XAxis, panel: Frame) -> Vec<PlacedMark> {
    let mut shown: Vec<&Mark> = marks.iter().filter(|mark| across.ruler.covers(mark.at)).collect();
    // From the right, so that a label passes above the marks that follow it.
    shown.sort_by(|a, b| b.at.total_cmp(&a.at));
    let mut placed: Vec<PlacedMark> = Vec::new();
    for mark in shown {
        let x = across.at(mark.at);
        let text = SMALL.shorten(&mark.label, (panel.width() * 0.4).min(220.0));
        let width = SMALL.width(&text) + 8.0;
        let left = if x + width <= panel.right { x } else { x - width };
        let is_free = |lane: &usize| {
            let mut others = placed.iter().filter_map(|mark| mark.label.as_ref());
            others.all(|other| {
                let is_apart = other.left >= left + width || other.right <= left;
                let is_pierced = other.left - 2.0 < x && x < other.right - 2.0;
                is_apart || (other.lane < *lane && !is_pierced)
            })
        };
        let label = (0..MARK_LANES).find(is_free).map(|lane| PlacedLabel { text, left, right: left + width, lane });
        placed.push(PlacedMark { left: x, right: across.at(mark.until.unwrap_or(mark.at)), label });
    }
    placed
}

fn draw_marks(canvas: &mut Canvas, marks: Vec<PlacedMark>, plot: Frame) {
    for mark in marks {
        let top = mark.top(plot);
        canvas.line([(mark.left, top), (mark.left, plot.bottom)], 1.0, MUTED);
        if let Some(label) = mark.label {
            let (x, anchor) = if label.left < mark.left {
                (label.right - 4.0, Anchor::End)
            } else {
                (label.left + 4.0, Anchor::Start)
            };
            canvas.text(label.text, (x, top + 5.0), SMALL, anchor, INK);
        }
    }
}
