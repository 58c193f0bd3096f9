//! Heat maps, with the edge between pass and fail.

use super::axes;
use super::canvas::{Anchor, Canvas, Coord, Frame};
use super::font::SMALL;
use super::hover::{self, Hover, Reading};
use super::legend::{Entry, Swatch};
use super::palette::{FAIL, INK, PAPER, Paint, RAMP, SOFT_INK, WASH};
use super::ruler::{round_step, tick_label};
use crate::chart::{Heat, Point};
use crate::{Status, Unit, printable};

const MOST_NAMED_ROWS: usize = 60;
/// The least distance between the crosses on cells that fail.
const CROSS_ROOM: f64 = 18.0;

/// The classes of values that share a colour. Zero is a class of its own, as no drops differ from a few.
#[derive(Debug)]
pub(super) struct Ramp {
    unit: Unit,
    /// Each class's upper end.
    bounds: Vec<f64>,
}

impl Ramp {
    /// One ramp for all these maps, if there are any: by powers of ten if their values lie far apart.
    pub(super) fn of(maps: &[&Heat]) -> Option<Self> {
        let unit = maps.first()?.unit;
        let values = maps.iter().flat_map(|map| &map.cells).map(|cell| cell.0).filter(|v| v.is_finite() && *v > 0.0);
        let (low, high) = values.fold((f64::INFINITY, 0.0f64), |(low, high), value| (low.min(value), high.max(value)));
        let bounds = if high == 0.0 {
            Vec::new()
        } else if high > 100.0 * low && matches!(unit, Unit::Count | Unit::Share) {
            let (first, last) = (low.log10().ceil() as i32, high.log10().ceil() as i32);
            (first.max(last + 1 - RAMP.len() as i32)..=last).map(|power| 10f64.powi(power)).collect()
        } else {
            let step = round_step(unit, high / RAMP.len() as f64, high);
            (1..=(high / step - 1e-9).ceil() as usize).map(|class| class as f64 * step).collect()
        };
        Some(Self { unit, bounds })
    }

    /// A class's place in [`RAMP`], over all of which the classes are spread.
    fn shade(&self, class: usize) -> usize {
        if self.bounds.len() < 2 { 2 } else { class * (RAMP.len() - 1) / (self.bounds.len() - 1) }
    }

    /// The colours of a cell and of the text on it.
    fn paints(&self, value: f64) -> (Paint, Paint) {
        if !value.is_finite() {
            return (PAPER, SOFT_INK);
        }
        if value <= 0.0 {
            return (WASH, SOFT_INK);
        }
        let class = self.bounds.iter().position(|bound| value <= bound * (1.0 + 1e-9));
        let shade = class.map_or(RAMP.len() - 1, |class| self.shade(class));
        (RAMP[shade], if shade < RAMP.len() / 2 { INK } else { PAPER })
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        let class = |(class, bound): (usize, &f64)| {
            (Swatch::Box(RAMP[self.shade(class)]), format!("≤ {}", tick_label(self.unit, *bound, *bound)))
        };
        [(Swatch::Box(WASH), "0".to_owned())].into_iter().chain(self.bounds.iter().enumerate().map(class)).collect()
    }
}

/// Where a map's cells are.
struct Grid<'a> {
    heat: &'a Heat,
    plot: Frame,
    size: Coord,
}

impl Grid<'_> {
    fn cell(&self, column: usize, row: usize) -> (f64, Status) {
        self.heat.cells.get(row * self.heat.columns.len() + column).copied().unwrap_or((f64::NAN, Status::Neutral))
    }

    fn frame(&self, column: usize, row: usize) -> Frame {
        let (left, bottom) =
            (self.plot.left + column as f64 * self.size.0, self.plot.bottom - row as f64 * self.size.1);
        Frame { left, top: bottom - self.size.1, right: left + self.size.0, bottom }
    }

    fn places(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.heat.rows.len()).rev().flat_map(|row| (0..self.heat.columns.len()).map(move |column| (column, row)))
    }
}

/// Draws a map about as high as the panel. Returns where its labels end.
pub(super) fn draw(canvas: &mut Canvas, heat: &Heat, ramp: &Ramp, panel: Frame) -> f64 {
    let (columns, rows) = (heat.columns.len(), heat.rows.len());
    let top = axes::draw_y_label(canvas, &heat.y_label, panel) + 6.0;
    let name_room = SMALL.widest(&heat.rows).min(panel.width() * 0.3);
    let are_numbers = heat.rows.iter().all(|name| name.starts_with(|first: char| first.is_ascii_digit()));
    // Each name needs a line, but numbers can be thinned.
    let least = if are_numbers { 0.0 } else { rows.min(MOST_NAMED_ROWS) as f64 * (SMALL.line() + 1.0) };
    let height = (rows as f64 * 36.0).min((panel.bottom - panel.top) * 1.4).max(least);
    let plot = Frame { left: panel.left + name_room + 8.0, top, right: panel.right, bottom: top + height };
    let grid = Grid { heat, plot, size: (plot.width() / columns as f64, height / rows as f64) };

    draw_cells(canvas, &grid, ramp);
    draw_edge(canvas, &grid);
    for (row, name) in axes::thinned(&heat.rows, (SMALL.line() / grid.size.1).ceil() as usize) {
        let at = (plot.left - 7.0, grid.frame(0, row).centre().1);
        canvas.text(SMALL.shorten(name, name_room), at, SMALL, Anchor::End, SOFT_INK);
    }

    let heading = |label: &str, name: &str| printable(&format!("{label}: {name}"));
    let cell = |(column, row)| {
        let (y, status) = grid.cell(column, row);
        hover::value(heat.unit, &Point { y, status, ..Point::default() })
    };
    canvas.hovers.push(Hover {
        xs: (0..=columns).map(|column| grid.frame(column, 0).left).collect(),
        ys: (0..=rows).rev().map(|row| grid.frame(0, row).bottom).collect(),
        columns: heat.columns.iter().map(|name| heading(&heat.x_label, name)).collect(),
        rows: heat.rows.iter().rev().map(|name| heading(&heat.y_label, name)).collect(),
        readings: vec![Reading::new("", grid.places().map(cell))],
        live: None,
    });
    let named = axes::draw_names(canvas, &heat.columns, plot);
    axes::draw_label(canvas, &heat.x_label, plot, named)
}

fn draw_cells(canvas: &mut Canvas, grid: &Grid<'_>, ramp: &Ramp) {
    let (width, height) = grid.size;
    let paints = |column, row| ramp.paints(grid.cell(column, row).0);
    let figure = |(column, row)| grid.heat.unit.format(grid.cell(column, row).0);
    let has_figures = height >= 24.0 && SMALL.widest(grid.places().map(figure)) + 10.0 <= width;
    if has_figures {
        for (column, row) in grid.places() {
            let (Frame { left, top, right, bottom }, (fill, ink)) = (grid.frame(column, row), paints(column, row));
            canvas.fill(Frame { left: left + 0.5, top: top + 0.5, right: right - 0.5, bottom: bottom - 0.5 }, fill);
            canvas.text(figure((column, row)), grid.frame(column, row).centre(), SMALL, Anchor::Middle, ink);
        }
    } else {
        // One box for each stretch of a colour, overlapping the next so that no seams show.
        let columns: Vec<usize> = (0..grid.heat.columns.len()).collect();
        for row in 0..grid.heat.rows.len() {
            for stretch in columns.chunk_by(|a, b| paints(*a, row) == paints(*b, row)) {
                let first = grid.frame(stretch[0], row);
                let right = (first.left + stretch.len() as f64 * width + 1.0).min(grid.plot.right);
                canvas.fill(
                    Frame { right, top: (first.top - 1.0).max(grid.plot.top), ..first },
                    paints(stretch[0], row).0,
                );
            }
        }
    }
    // Small cells share a cross among several.
    let is_due = |index: usize, size: f64| {
        let stride = if size >= CROSS_ROOM { 1 } else { (2.0 * CROSS_ROOM / size) as usize };
        index % stride == stride / 2
    };
    for (column, row) in grid.places().filter(|(column, row)| is_due(*column, width) && is_due(*row, height)) {
        let frame = grid.frame(column, row);
        if grid.cell(column, row).1 == Status::Fail {
            let at = if has_figures { (frame.right - 7.5, frame.top + 7.0) } else { frame.centre() };
            canvas.cross(at, 2.5, 1.4, if paints(column, row).1 == PAPER { PAPER } else { FAIL });
        }
    }
}

fn draw_edge(canvas: &mut Canvas, grid: &Grid<'_>) {
    let mut sides: Vec<([Coord; 2], Coord)> = Vec::new();
    for (column, row) in grid.places() {
        let frame = grid.frame(column, row);
        let towards_fail = |other: Status| match (grid.cell(column, row).1, other) {
            (Status::Pass, Status::Fail) => Some(2.0),
            (Status::Fail, Status::Pass) => Some(-2.0),
            _ => None,
        };
        if let Some(shift) = towards_fail(grid.cell(column + 1, row).1).filter(|_| column + 1 < grid.heat.columns.len())
        {
            sides.push(([(frame.right, frame.top - 1.0), (frame.right, frame.bottom + 1.0)], (shift, 0.0)));
        }
        if let Some(shift) = towards_fail(grid.cell(column, row + 1).1) {
            sides.push(([(frame.left - 1.0, frame.top), (frame.right + 1.0, frame.top)], (0.0, -shift)));
        }
    }
    for (side, shift) in &sides {
        canvas.line(side.map(|(x, y)| (x + shift.0, y + shift.1)), 2.5, FAIL);
    }
    for (side, _) in sides {
        canvas.line(side, 2.0, INK);
    }
}
