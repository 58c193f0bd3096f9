//! Shapes in pixels, and the SVG that plotters makes of them.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Hover;
use super::font::Font;
use super::palette::{FAIL, PAPER, Paint};
use crate::Status;

/// Plotters rounds to whole units, so a pixel is drawn as this many.
const FINE: f64 = 8.0;
/// Plotters divides a font's size by this.
const FONT_SCALE: f64 = 1.24;

pub(super) type Coord = (f64, f64);

/// A box, in pixels from the top left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub(super) left: f64,
    pub(super) top: f64,
    pub(super) right: f64,
    pub(super) bottom: f64,
}

impl Frame {
    pub(super) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(super) fn centre(self) -> Coord {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }
}

/// Which part of a text is at its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug)]
enum Shape {
    Line {
        coords: Vec<Coord>,
        width: f64,
    },
    Area {
        coords: Vec<Coord>,
        opacity: f64,
    },
    Box(Frame),
    Dot {
        centre: Coord,
        radius: f64,
    },
    Text {
        text: String,
        at: Coord,
        font: Font,
        anchor: Anchor,
    },
    /// SVG that plotters cannot make, such as the start of a group.
    Markup(String),
}

/// A picture being drawn. It keeps its shapes until the end, when its height is known.
#[derive(Debug, Default)]
pub(super) struct Canvas {
    shapes: Vec<(Shape, Paint)>,
    pub(super) hovers: Vec<Hover>,
    /// The names of the series and rules that a reader can hide.
    pub(super) keys: Vec<String>,
}

impl Canvas {
    pub(super) fn line(&mut self, coords: impl Into<Vec<Coord>>, width: f64, paint: Paint) {
        self.shapes.push((Shape::Line { coords: coords.into(), width }, paint));
    }

    pub(super) fn dashes(&mut self, coords: impl Into<Vec<Coord>>, width: f64, paint: Paint) {
        self.group(&format!("stroke-dasharray=\"{} {}\"", 5.0 * FINE, 3.5 * FINE), |canvas| {
            canvas.line(coords, width, paint)
        });
    }

    /// Draws within a group that has these attributes, which must hold no text from users.
    pub(super) fn group<T>(&mut self, attributes: &str, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.shapes.push((Shape::Markup(format!("<g {attributes}>")), PAPER));
        let result = draw(self);
        self.shapes.push((Shape::Markup("</g>".to_owned()), PAPER));
        result
    }

    /// An invisible box that takes clicks.
    pub(super) fn target(&mut self, frame: Frame) {
        let ((left, top), (right, bottom)) = (fine((frame.left, frame.top)), fine((frame.right, frame.bottom)));
        let path = format!("<path d=\"M{left} {top}H{right}V{bottom}H{left}Z\" fill=\"none\" pointer-events=\"all\"/>");
        self.shapes.push((Shape::Markup(path), PAPER));
    }

    /// One line that reads upwards and ends at `at`.
    pub(super) fn upright_text(&mut self, text: String, at: Coord, font: Font, paint: Paint) {
        let (x, y) = fine(at);
        self.group(&format!("transform=\"rotate(-90 {x} {y})\""), |canvas| {
            canvas.text(text, at, font, Anchor::End, paint)
        });
    }

    pub(super) fn key(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|key| key == name)
    }

    pub(super) fn area(&mut self, coords: Vec<Coord>, opacity: f64, paint: Paint) {
        self.shapes.push((Shape::Area { coords, opacity }, paint));
    }

    pub(super) fn fill(&mut self, frame: Frame, paint: Paint) {
        self.shapes.push((Shape::Box(frame), paint));
    }

    pub(super) fn dot(&mut self, centre: Coord, radius: f64, paint: Paint) {
        self.shapes.push((Shape::Dot { centre, radius }, paint));
    }

    pub(super) fn cross(&mut self, (x, y): Coord, arm: f64, width: f64, paint: Paint) {
        self.line([(x - arm, y - arm), (x + arm, y + arm)], width, paint);
        self.line([(x - arm, y + arm), (x + arm, y - arm)], width, paint);
    }

    /// A cross for a point that failed, and else a dot.
    pub(super) fn marker(&mut self, at: Coord, status: Status, paint: Paint) {
        if status == Status::Fail {
            self.dot(at, 5.0, PAPER);
            self.cross(at, 3.8, 2.2, FAIL);
        } else {
            self.dot(at, if status == Status::Pass { 4.0 } else { 3.0 }, paint);
        }
    }

    /// One line that already fits, centred vertically on `at`.
    pub(super) fn text(&mut self, text: impl Into<String>, at: Coord, font: Font, anchor: Anchor, paint: Paint) {
        self.shapes.push((Shape::Text { text: text.into(), at, font, anchor }, paint));
    }

    /// Draws lines downwards from a position. Returns where they end.
    pub(super) fn lines(
        &mut self,
        lines: Vec<String>,
        (x, mut y): Coord,
        font: Font,
        anchor: Anchor,
        paint: Paint,
    ) -> f64 {
        for line in lines {
            self.text(line, (x, y + font.line() / 2.0), font, anchor, paint);
            y += font.line();
        }
        y
    }

    /// The SVG elements, in a group that scales them to pixels.
    pub(super) fn svg(&self, size: Coord) -> String {
        let is_markup = |shape: &Shape| matches!(shape, Shape::Markup(_));
        let mut svg = format!("<g transform=\"scale({})\" stroke-linejoin=\"round\">", 1.0 / FINE);
        for run in self.shapes.chunk_by(|a, b| !is_markup(&a.0) && !is_markup(&b.0)) {
            if let Shape::Markup(markup) = &run[0].0 {
                svg += markup;
                continue;
            }
            let mut document = String::new();
            {
                let (width, height) = fine(size);
                let area = SVGBackend::with_string(&mut document, (width as u32, height as u32)).into_drawing_area();
                run.iter().for_each(|(shape, paint)| shape.draw(*paint, &area));
            }
            svg += document.split_once('\n').map_or("", |(_, rest)| rest).trim_end().trim_end_matches("</svg>");
        }
        svg + "</g>"
    }
}

fn fine((x, y): Coord) -> (i32, i32) {
    ((x * FINE).round() as i32, (y * FINE).round() as i32)
}

/// Drops the points in the middle of a horizontal line, which are most of a quiet run's.
fn outline(coords: &[Coord]) -> Vec<(i32, i32)> {
    let mut kept: Vec<(i32, i32)> = Vec::new();
    for coord in coords.iter().copied().map(fine) {
        if let [.., a, b] = kept[..]
            && (a.1, b.1) == (coord.1, coord.1)
            && (a.0.min(coord.0)..=a.0.max(coord.0)).contains(&b.0)
        {
            kept.pop();
        }
        kept.push(coord);
    }
    kept
}

impl Shape {
    fn draw(&self, paint: Paint, area: &DrawingArea<SVGBackend<'_>, Shift>) {
        let [_, red, green, blue] = paint.light.to_be_bytes();
        let colour = RGBColor(red, green, blue);
        let drawn = match self {
            Self::Markup(_) => Ok(()),
            Self::Line { coords, width } => {
                area.draw(&PathElement::new(outline(coords), colour.stroke_width((width * FINE) as u32)))
            }
            Self::Area { coords, opacity } => area.draw(&Polygon::new(outline(coords), colour.mix(*opacity))),
            Self::Box(frame) => {
                let corners = [fine((frame.left, frame.top)), fine((frame.right, frame.bottom))];
                area.draw(&Rectangle::new(corners, colour.filled()))
            }
            Self::Dot { centre, radius } => {
                area.draw(&Circle::new(fine(*centre), (radius * FINE) as u32, colour.filled()))
            }
            Self::Text { text, at, font, anchor } => {
                let across = match anchor {
                    Anchor::Start => HPos::Left,
                    Anchor::Middle => HPos::Center,
                    Anchor::End => HPos::Right,
                };
                let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
                let face = FontDesc::new(FontFamily::SansSerif, font.size * FINE * FONT_SCALE, weight);
                let style = face.color(&colour).pos(Pos::new(across, VPos::Center));
                area.draw_text(text, &style, fine((at.0, at.1 + font.size * 0.08)))
            }
        };
        drawn.expect("drawing into a string cannot fail");
    }
}
