//! Lays a chart out at a given width, as SVG. The PNG files and the HTML page both show this.

mod axes;
mod bars;
mod canvas;
mod clock;
mod font;
mod heat;
mod hover;
mod legend;
mod live;
mod palette;
mod ruler;
mod xy;

pub(crate) use live::ScriptData;
pub(crate) use palette::{Paint, paints};

use crate::Chart;
use crate::chart::Plot;
use canvas::{Anchor, Canvas, Frame};
use font::{BODY, HEADING, TITLE};
use heat::Ramp;
use hover::Hover;
use palette::{INK, SOFT_INK, WASH};

/// The width for a desktop screen or for paper, in pixels.
pub(crate) const WIDE: f64 = 840.0;
/// The width for a phone.
pub(crate) const NARROW: f64 = 350.0;

const BAND_OPACITY: f64 = 0.2;
const GUTTER: f64 = 28.0;

#[derive(Debug)]
pub(crate) struct Picture {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// What goes inside an `<svg>` element of that size.
    pub(crate) elements: String,
    hovers: Vec<Hover>,
}

impl Picture {
    pub(crate) fn of(chart: &Chart, width: f64) -> Self {
        let margin = if width < WIDE { 12.0 } else { 22.0 };
        let mut canvas = Canvas::default();
        let mut frame = Frame { left: margin, top: margin - 4.0, right: width - margin, bottom: 0.0 };
        let mut panels = Vec::new();
        collect_panels("", &chart.plot, &mut panels);
        let plots: Vec<&Plot> = panels.iter().map(|panel| panel.1).collect();
        let maps: Vec<_> =
            plots.iter().filter_map(|plot| if let Plot::Heat(map) = plot { Some(map) } else { None }).collect();
        let ramp = Ramp::of(&maps);

        for (text, font, most, paint) in [(&chart.title, TITLE, 3, INK), (&chart.caption, BODY, 8, SOFT_INK)] {
            let lines = font.wrap(&text.replace('`', ""), frame.width(), most);
            frame.top = canvas.lines(lines, (margin, frame.top), font, Anchor::Start, paint);
        }
        frame.top += 8.0;
        canvas.keys = legend::keys(&plots);
        let entries = legend::entries(&plots, ramp.as_ref());
        if !entries.is_empty() {
            frame.top = legend::draw(&mut canvas, &entries, frame) + 8.0;
        }
        let shared = if matches!(chart.plot, Plot::Separate(_)) { &[] } else { &plots[..] };
        let height = (Panels { plots: shared, ramp }.draw(&mut canvas, &panels, frame) + margin - 6.0).ceil();
        Self { width, height, elements: canvas.svg((width, height)), hovers: canvas.hovers }
    }

    pub(crate) fn has_time(&self) -> bool {
        self.hovers.iter().any(|hover| hover.live.as_ref().is_some_and(|live| live.is_over_time))
    }
}

fn collect_panels<'a>(title: &str, plot: &'a Plot, panels: &mut Vec<(String, &'a Plot)>) {
    match plot {
        Plot::Multiples(parts) | Plot::Separate(parts) if !parts.is_empty() => {
            for (part, plot) in parts {
                collect_panels(&if title.is_empty() { part.clone() } else { format!("{title}, {part}") }, plot, panels);
            }
        }
        _ => panels.push((title.to_owned(), plot)),
    }
}

/// What a chart's panels share.
struct Panels<'a> {
    /// The plots whose ranges are shared.
    plots: &'a [&'a Plot],
    ramp: Option<Ramp>,
}

impl Panels<'_> {
    /// Draws the panels in rows from the top of the frame. Returns where they end.
    fn draw(&self, canvas: &mut Canvas, panels: &[(String, &Plot)], frame: Frame) -> f64 {
        let is_wide = frame.width() > NARROW;
        let columns = match panels.len() {
            count if count == 1 || !is_wide => 1,
            count if count > 4 && self.ramp.is_none() => 3,
            _ => 2,
        };
        let height = match (panels.len(), is_wide) {
            (1, true) => 250.0,
            (1, false) => 190.0,
            _ => 140.0,
        };
        let width = (frame.width() + GUTTER) / columns as f64 - GUTTER;
        let (mut top, mut bottom) = (frame.top, frame.top);
        for row in panels.chunks(columns) {
            let titles: Vec<Vec<String>> = row.iter().map(|(title, _)| HEADING.wrap(title, width, 3)).collect();
            let plot_top = top + titles.iter().map(Vec::len).max().unwrap_or(0) as f64 * HEADING.line();
            for (column, ((_, plot), title)) in row.iter().zip(titles).enumerate() {
                let left = frame.left + column as f64 * (width + GUTTER);
                canvas.lines(title, (left, top), HEADING, Anchor::Start, INK);
                let panel = Frame { left, top: plot_top, right: left + width, bottom: plot_top + height };
                bottom = bottom.max(self.draw_one(canvas, plot, panel));
            }
            top = bottom + 16.0;
        }
        bottom
    }

    fn draw_one(&self, canvas: &mut Canvas, plot: &Plot, panel: Frame) -> f64 {
        match (plot, &self.ramp) {
            (Plot::Xy(xy), _)
                if xy.series.iter().flat_map(|series| &series.points).any(|point| point.y.is_finite()) =>
            {
                let alike = self.plots.iter().filter_map(|other| match other {
                    Plot::Xy(other) if other.y == xy.y => Some(other.heights()),
                    _ => None,
                });
                xy::draw(canvas, xy, alike.flatten().chain(xy.heights()).collect(), panel)
            }
            (Plot::Bars(bars), _) if !bars.bars.is_empty() => {
                let alike = self.plots.iter().filter_map(|other| match other {
                    Plot::Bars(other) if other.axis == bars.axis => Some(other.values()),
                    _ => None,
                });
                bars::draw(canvas, bars, alike.flatten().chain(bars.values()).collect(), panel)
            }
            (Plot::Heat(map), Some(ramp)) if !map.columns.is_empty() && !map.rows.is_empty() => {
                heat::draw(canvas, map, ramp, panel)
            }
            (Plot::Empty(reason), _) => draw_empty(canvas, reason, panel),
            _ => draw_empty(canvas, "Nothing to show.", panel),
        }
    }
}

fn draw_empty(canvas: &mut Canvas, reason: &str, panel: Frame) -> f64 {
    let lines = BODY.wrap(reason, panel.width() - 24.0, 6);
    let top = panel.top + 4.0;
    let frame = Frame { top, bottom: top + 40.0 + lines.len() as f64 * BODY.line(), ..panel };
    canvas.fill(frame, WASH);
    canvas.lines(lines, (frame.centre().0, top + 20.0), BODY, Anchor::Middle, SOFT_INK);
    frame.bottom + 6.0
}
