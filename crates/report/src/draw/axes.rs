//! The labels along the bottom of a plot.

use super::canvas::{Anchor, Canvas, Frame};
use super::font::{BODY, Font, SMALL};
use super::palette::{MUTED, SOFT_INK};
use super::ruler::Ruler;

const GAP: f64 = 10.0;

/// A horizontal ruler, from `left` to `right`.
#[derive(Debug)]
pub(super) struct XAxis {
    pub(super) ruler: Ruler,
    pub(super) left: f64,
    pub(super) right: f64,
}

impl XAxis {
    /// The ruler with the most ticks whose labels keep clear of each other.
    pub(super) fn fit(left: f64, right: f64, ruler: impl Fn(usize) -> Ruler) -> Self {
        let most = (((right - left) / 70.0) as usize).clamp(4, 10);
        let with = |ticks| Self { ruler: ruler(ticks), left, right };
        (2..=most).rev().map(with).find(Self::has_room).unwrap_or_else(|| with(1))
    }

    fn has_room(&self) -> bool {
        self.ruler.ticks.windows(2).all(|pair| {
            let needed = (SMALL.width(&pair[0].1) + SMALL.width(&pair[1].1)) / 2.0 + 2.0 * GAP;
            self.at(pair[1].0) - self.at(pair[0].0) >= needed
        })
    }

    pub(super) fn at(&self, value: f64) -> f64 {
        self.left + self.ruler.fraction(value) * (self.right - self.left)
    }

    /// Draws the ticks and their labels from `top` down, within the panel. Returns where they end.
    pub(super) fn draw_ticks(&self, canvas: &mut Canvas, panel: Frame, top: f64) -> f64 {
        for (value, label) in &self.ruler.ticks {
            let (x, half) = (self.at(*value), SMALL.width(label) / 2.0);
            canvas.line([(x, top), (x, top + 4.0)], 1.0, MUTED);
            let centre = x.min(panel.right + 6.0 - half).max(panel.left + half);
            canvas.text(label, (centre, top + 14.0), SMALL, Anchor::Middle, SOFT_INK);
        }
        top + 22.0
    }
}

/// Names with their positions, at least `least` apart: the shortest choice, which among numbers is the roundest.
pub(super) fn thinned(names: &[String], least: usize) -> impl Iterator<Item = (usize, &String)> {
    let choice = |(stride, offset)| names.iter().enumerate().skip(offset).step_by(stride);
    let choices = (least.max(1)..(2 * least).max(2)).flat_map(|stride| (0..stride).map(move |offset| (stride, offset)));
    let mean_length = |of: &(usize, usize)| {
        let total: usize = choice(*of).map(|(_, name)| name.len()).sum();
        (total * 2).checked_div(choice(*of).count()).unwrap_or(usize::MAX)
    };
    choice(choices.take(500).min_by_key(mean_length).unwrap_or((1, 0)))
}

/// Draws names under equal slots of the plot: wrapped where slots are wide, and only every few where they are narrow.
pub(super) fn draw_names(canvas: &mut Canvas, names: &[String], plot: Frame) -> f64 {
    let slot = plot.width() / names.len().max(1) as f64;
    let stride = ((SMALL.widest(names).min(64.0) + GAP) / slot).ceil().max(1.0) as usize;
    let room = slot * stride as f64 - GAP / 2.0;
    // A reader can fill in a number that is left out, but not a name.
    let are_numbers = names.iter().all(|name| name.starts_with(|first: char| first.is_ascii_digit()));
    let breaks_a_word =
        names.iter().flat_map(|name| name.split([' ', '/', '.', '-', '_'])).any(|word| SMALL.width(word) > room);
    if !are_numbers && (stride > 1 || breaks_a_word) {
        return draw_upright_names(canvas, names, plot);
    }
    let mut bottom = plot.bottom + 5.0;
    for (index, name) in thinned(names, stride) {
        let x = plot.left + (index as f64 + 0.5) * slot;
        let lines = SMALL.wrap(name, room, 3);
        if SMALL.widest(&lines) / 2.0 <= (plot.right - x).min(x - plot.left) + GAP {
            bottom = bottom.max(canvas.lines(lines, (x, plot.bottom + 6.0), SMALL, Anchor::Middle, SOFT_INK));
        }
    }
    bottom + 1.0
}

fn draw_upright_names(canvas: &mut Canvas, names: &[String], plot: Frame) -> f64 {
    const LONGEST: f64 = 150.0;
    const SMALLEST: f64 = 7.0;
    let slot = plot.width() / names.len() as f64;
    let font = Font { size: slot.clamp(SMALLEST, SMALL.size), ..SMALL };
    for (index, name) in thinned(names, (font.size / slot).ceil() as usize) {
        let at = (plot.left + (index as f64 + 0.5) * slot, plot.bottom + 6.0);
        canvas.upright_text(font.shorten(name, LONGEST), at, font, SOFT_INK);
    }
    plot.bottom + 10.0 + font.widest(names).min(LONGEST)
}

/// Draws the label of the x axis, from `top` down. Returns where it ends.
pub(super) fn draw_label(canvas: &mut Canvas, label: &str, plot: Frame, top: f64) -> f64 {
    canvas.lines(BODY.wrap(label, plot.width(), 2), (plot.centre().0, top + 2.0), BODY, Anchor::Middle, SOFT_INK)
}

/// Draws the label of the y axis, horizontally, above the plot. Returns where it ends.
pub(super) fn draw_y_label(canvas: &mut Canvas, label: &str, panel: Frame) -> f64 {
    canvas.lines(BODY.wrap(label, panel.width(), 1), (panel.left, panel.top), BODY, Anchor::Start, SOFT_INK)
}
