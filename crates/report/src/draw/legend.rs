//! The legend of a chart's colours and marks.

use super::canvas::{Anchor, Canvas, Frame};
use super::font::BODY;
use super::heat::Ramp;
use super::palette::{FAIL, INK, PASS, Paint};
use crate::Status;
use crate::chart::{Plot, Rule, Series, Style};

const SWATCH: f64 = 18.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Swatch {
    Line(Paint),
    Dashes(Paint),
    Box(Paint),
    Band(Paint),
    Area(Paint),
    Marker(Status, Paint),
    Edge,
}

pub(super) type Entry = (Swatch, String);

/// The entries for some panels, each once.
pub(super) fn entries(panels: &[&Plot], ramp: Option<&Ramp>) -> Vec<Entry> {
    let (mut series, mut rules, mut statuses) = (Vec::new(), Vec::new(), Vec::new());
    for panel in panels {
        match panel {
            Plot::Xy(xy) => {
                series.extend(&xy.series);
                rules.extend(&xy.rules);
            }
            Plot::Bars(bars) => rules.extend(&bars.rules),
            Plot::Heat(heat) => statuses.extend(heat.cells.iter().map(|cell| cell.1)),
            Plot::Empty(_) | Plot::Multiples(_) | Plot::Separate(_) => {}
        }
    }
    let mut entries: Vec<Entry> = ramp.map(Ramp::entries).unwrap_or_default();
    entries.extend(series.iter().filter(|series| !series.name.is_empty()).map(|series| series_entry(series)));
    if let Some(banded) = series.iter().find(|series| series.style == Style::Line && series.has_intervals()) {
        entries.push((Swatch::Band(banded.colour.into()), "95% interval".to_owned()));
    }
    entries.extend(rules.iter().map(|Rule { label, .. }| (Swatch::Dashes(INK), label.clone())));
    for (status, word) in [(Status::Pass, "passes"), (Status::Fail, "fails")] {
        if series.iter().any(|series| series.has_markers() && series.points.iter().any(|point| point.status == status))
        {
            entries.push((Swatch::Marker(status, PASS), word.to_owned()));
        }
    }
    if statuses.contains(&Status::Fail) {
        entries.push((Swatch::Marker(Status::Fail, FAIL), "fails".to_owned()));
        if statuses.contains(&Status::Pass) {
            entries.push((Swatch::Edge, "boundary (the red side fails)".to_owned()));
        }
    }
    let mut distinct = Vec::new();
    for entry in entries {
        if !distinct.contains(&entry) {
            distinct.push(entry);
        }
    }
    distinct
}

/// The names of the series and the rules that a reader can hide, each once.
pub(super) fn keys(panels: &[&Plot]) -> Vec<String> {
    let mut keys: Vec<String> = Vec::new();
    for xy in panels.iter().filter_map(|panel| if let Plot::Xy(xy) = panel { Some(xy) } else { None }) {
        for name in xy.series.iter().map(|series| &series.name).chain(xy.rules.iter().map(|rule| &rule.label)) {
            if !name.is_empty() && !keys.contains(name) {
                keys.push(name.clone());
            }
        }
    }
    keys
}

fn series_entry(series: &Series) -> Entry {
    let paint = series.colour.into();
    let swatch = match series.style {
        Style::Line | Style::Steps => Swatch::Line(paint),
        Style::Area => Swatch::Area(paint),
        Style::Dashed => Swatch::Dashes(paint),
        Style::StackedArea | Style::StackedBars => Swatch::Box(paint),
        Style::Points => match series.points.first().map(|point| point.status) {
            Some(status) if series.points.iter().all(|point| point.status == status) => {
                Swatch::Marker(status, if status == Status::Pass { PASS } else { paint })
            }
            _ => Swatch::Marker(Status::Neutral, paint),
        },
    };
    (swatch, series.name.clone())
}

/// Draws the entries in rows from the top of the frame. Returns where they end.
pub(super) fn draw(canvas: &mut Canvas, entries: &[Entry], frame: Frame) -> f64 {
    let (mut x, mut top, mut bottom) = (frame.left, frame.top, frame.top);
    for (swatch, label) in entries {
        let lines = BODY.wrap(label, frame.width() - SWATCH - 6.0, 2);
        let width = SWATCH + 6.0 + BODY.widest(&lines);
        if x > frame.left && x + width > frame.right {
            (x, top) = (frame.left, bottom);
        }
        let end = top + lines.len() as f64 * BODY.line() + 2.0;
        let key = canvas.key(label).map(|key| format!("data-key=\"{key}\"")).unwrap_or_default();
        canvas.group(&key, |canvas| {
            canvas.target(Frame { left: x - 4.0, top: top - 1.0, right: x + width + 4.0, bottom: end - 1.0 });
            draw_swatch(canvas, *swatch, x, top + BODY.line() / 2.0);
            canvas.lines(lines, (x + SWATCH + 6.0, top), BODY, Anchor::Start, INK);
        });
        bottom = bottom.max(end);
        x += width + 16.0;
    }
    bottom
}

fn draw_swatch(canvas: &mut Canvas, swatch: Swatch, left: f64, y: f64) {
    let right = left + SWATCH;
    let level = |y| [(left, y), (right, y)];
    let (top, bottom) = (y - 5.5, y + 5.5);
    match swatch {
        Swatch::Line(paint) => canvas.line(level(y), 2.5, paint),
        Swatch::Dashes(paint) => canvas.dashes(level(y), 1.5, paint),
        Swatch::Box(paint) => canvas.fill(Frame { left, top, right, bottom }, paint),
        Swatch::Band(paint) => {
            canvas.area(vec![(left, top), (right, top), (right, bottom), (left, bottom)], super::BAND_OPACITY, paint);
        }
        Swatch::Area(paint) => {
            draw_swatch(canvas, Swatch::Band(paint), left, y);
            canvas.line(level(top), 1.5, paint);
        }
        Swatch::Marker(status, paint) => canvas.marker((right - 6.0, y), status, paint),
        Swatch::Edge => {
            canvas.line(level(y - 1.25), 2.5, FAIL);
            canvas.line(level(y + 1.25), 2.0, INK);
        }
    }
}
