//! Horizontal bars and ranges.

use super::axes::{self, XAxis};
use super::canvas::{Anchor, Canvas, Frame};
use super::font::{BODY, SMALL};
use super::hover::{self, Hover, Reading};
use super::palette::{GRID, INK, MUTED, PAPER, Paint, SOFT_INK};
use super::ruler::{Extent, Ruler};
use crate::chart::{Bar, Bars, Point};

/// In a narrower panel, long names go above their bars instead of beside them.
const NARROW: f64 = 480.0;

impl Bars {
    /// Every value that the axis must cover.
    pub(super) fn values(&self) -> impl Iterator<Item = f64> {
        let ends = |bar: &Bar| bar.range.map_or([bar.value; 3], |(low, high)| [low, bar.value, high]);
        self.bars.iter().flat_map(ends).chain(self.rules.iter().map(|rule| rule.at))
    }
}

/// Draws the rows from the top of the panel, as far down as they need. Returns where they end.
pub(super) fn draw(canvas: &mut Canvas, bars: &Bars, values: Extent, panel: Frame) -> f64 {
    let unit = bars.axis.unit;
    let figures: Vec<String> = bars.bars.iter().map(|bar| unit.format(bar.value)).collect();
    let widest = BODY.widest(bars.bars.iter().map(|bar| &bar.label));
    let narrow = panel.width() < NARROW && widest > panel.width() * 0.3;
    let name_room = if narrow { panel.width() } else { widest.min(panel.width() * 0.4) };
    let names: Vec<Vec<String>> = bars.bars.iter().map(|bar| BODY.wrap(&bar.label, name_room, 2)).collect();
    let mut ys = vec![panel.top];
    for name in &names {
        let text = name.len() as f64 * BODY.line();
        ys.push(ys[ys.len() - 1] + if narrow { text + 22.0 } else { text.max(BODY.line()) + 9.0 });
    }
    let left = if narrow { panel.left + 4.0 } else { panel.left + name_room + 12.0 };
    let plot = Frame { left, right: panel.right - BODY.widest(&figures) - 14.0, bottom: ys[names.len()], ..panel };
    let across = XAxis::fit(plot.left, plot.right, |ticks| Ruler::of_values(&bars.axis, values, ticks));

    // Vertical lines skip the names between the bars.
    let stretches: Vec<(f64, f64)> =
        if narrow { ys[1..].iter().map(|y| (y - 22.0, y - 2.0)).collect() } else { vec![(plot.top, plot.bottom)] };
    let verticals = |value: f64| {
        let x = across.at(value);
        stretches.iter().map(move |(top, bottom)| [(x, *top), (x, *bottom)])
    };
    for (value, _) in &across.ruler.ticks {
        verticals(*value).for_each(|line| canvas.line(line, 1.0, if *value == 0.0 { MUTED } else { GRID }));
    }
    for (((bar, name), figure), row) in bars.bars.iter().zip(names).zip(figures).zip(ys.windows(2)) {
        let y = if narrow { row[1] - 12.0 } else { row[0].midpoint(row[1]) };
        if narrow {
            canvas.lines(name, (panel.left, row[0]), BODY, Anchor::Start, INK);
        } else {
            let top = y - name.len() as f64 * BODY.line() / 2.0;
            canvas.lines(name, (left - 10.0, top), BODY, Anchor::End, INK);
        }
        draw_bar(canvas, bar, &across, y);
        canvas.text(figure, (panel.right, y), SMALL, Anchor::End, SOFT_INK);
    }
    for rule in bars.rules.iter().filter(|rule| rule.at.is_finite()) {
        verticals(rule.at).for_each(|line| canvas.dashes(line, 1.25, INK));
    }

    let cell = |bar: &Bar| hover::value(unit, &Point { y: bar.value, interval: bar.range, ..Point::default() });
    canvas.hovers.push(Hover {
        xs: vec![panel.left, panel.right],
        ys,
        columns: Vec::new(),
        rows: bars.bars.iter().map(|bar| crate::printable(&bar.label)).collect(),
        readings: vec![Reading::new(&bars.axis.label, bars.bars.iter().map(cell))],
        live: None,
    });
    let ticked = across.draw_ticks(canvas, panel, plot.bottom);
    axes::draw_label(canvas, &across.ruler.label(&bars.axis), plot, ticked)
}

fn draw_bar(canvas: &mut Canvas, bar: &Bar, across: &XAxis, y: f64) {
    let (paint, x) = (Paint::from(bar.colour), across.at(bar.value));
    match bar.range {
        _ if bar.value.is_nan() => {}
        Some((low, high)) => {
            canvas.line([(across.at(low), y), (across.at(high), y)], 3.0, paint);
            canvas.dot((x, y), 6.0, PAPER);
            canvas.dot((x, y), 4.5, paint);
        }
        None if bar.value == 0.0 => {}
        None => {
            let zero = across.at(0.0);
            let left = zero.min(x);
            canvas.fill(Frame { left, top: y - 7.0, right: zero.max(x).max(left + 1.0), bottom: y + 7.0 }, paint);
        }
    }
}
