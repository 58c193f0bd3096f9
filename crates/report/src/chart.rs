//! Charts described by their data. Ranges, ticks, legends and the values shown on hover are worked out from it.

use quotasim_engine::model::WallClock;

use crate::{Status, Unit};

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// Its file's name without `.png`. It is made safe and distinct when the folder is written.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub plot: Plot,
}

impl Chart {
    pub fn new(name: impl Into<String>, title: impl Into<String>, plot: impl Into<Plot>) -> Self {
        Self { name: name.into(), title: title.into(), caption: String::new(), plot: plot.into() }
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.plot, Plot::Empty(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plot {
    /// Nothing to show, and the sentence that says why.
    Empty(String),
    Xy(Xy),
    Bars(Bars),
    Heat(Heat),
    /// Titled panels with one legend. Panels whose value axes have the same label share a range.
    Multiples(Vec<(String, Plot)>),
    /// As `Multiples`, but each panel has a range of its own.
    Separate(Vec<(String, Plot)>),
}

impl From<Xy> for Plot {
    fn from(plot: Xy) -> Self {
        Self::Xy(plot)
    }
}

impl From<Bars> for Plot {
    fn from(plot: Bars) -> Self {
        Self::Bars(plot)
    }
}

/// An axis's range covers the data and the rules; a linear axis of values also covers zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    pub label: String,
    /// The unit of its ticks; [`Unit::Clock`] makes it a time axis.
    pub unit: Unit,
    pub scale: Scale,
}

impl Axis {
    pub fn linear(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, scale: Scale::Linear }
    }

    /// Values of zero or less sit at the low end.
    pub fn log(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, scale: Scale::Log }
    }

    /// A logarithmic axis if a linear one would crowd most of these values into its low end.
    pub fn fitting(label: impl Into<String>, unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let crowded = matches!(values[..], [low, _, .., high]
            if low > 0.0 && high >= 20.0 * low && values[(values.len() - 1) / 2] < high / 4.0);
        if crowded { Self::log(label, unit) } else { Self::linear(label, unit) }
    }

    /// An axis of names, at the values 0, 1, 2 and so on.
    pub fn categories(label: impl Into<String>, names: Vec<String>) -> Self {
        Self { label: label.into(), unit: Unit::Count, scale: Scale::Categories(names) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
    Categories(Vec<String>),
    /// Linear, in seconds after this real time, and labelled with the real times.
    Clock(WallClock),
}

/// Lines, stacks and points on two axes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Xy {
    pub x: Axis,
    pub y: Axis,
    /// Drawn in order, stacks first.
    pub series: Vec<Series>,
    /// Dashed lines at values of `y`, such as thresholds.
    pub rules: Vec<Rule>,
    /// Lines and shaded intervals at values of `x`, such as events.
    pub marks: Vec<Mark>,
}

impl Xy {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { x, y, series, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub style: Style,
    pub colour: Colour,
    /// In rising order of `x`. A `y` that is not finite leaves a gap. Stacked series share their values of `x`.
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        style: Style,
        colour: Colour,
        points: impl IntoIterator<Item = impl Into<Point>>,
    ) -> Self {
        Self { name: name.into(), style, colour, points: points.into_iter().map(Into::into).collect() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A line, with a dot on each point if they are few, and the intervals as a band.
    Line,
    /// A dashed line, for an allowance or another reference.
    Dashed,
    /// A line in which each value holds until the next point. The last point only ends the line.
    Steps,
    /// As `Steps`, with a tint below.
    Area,
    /// As `Steps`, but filled, on top of the earlier series of this style.
    StackedArea,
    /// A bar at each point, on top of the earlier series of this style.
    StackedBars,
    /// The points alone, with the intervals as whiskers.
    Points,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The 95% interval of `y`.
    pub interval: Option<(f64, f64)>,
    /// A point that passed is a dot and one that failed a cross.
    pub status: Status,
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y, ..Self::default() }
    }
}

/// A colour, from palettes made for readers with colour blindness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// One of [`Colour::DISTINCT`] colours, which then repeat. On a page that charts errors, these mean errors.
    Nth(usize),
    /// One of [`Colour::PARTIES`] other colours, for workloads, projects and the values of a setting.
    Party(usize),
    /// For a quantity that is neither good nor bad, such as demand.
    Plain,
    Pass,
    Fail,
    /// The colour of text.
    Ink,
    /// Grey, for context.
    Muted,
}

impl Colour {
    /// How many series can be told apart by colour.
    pub const DISTINCT: usize = 10;
    pub const PARTIES: usize = 7;
}

/// A labelled line at one value.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub label: String,
    pub at: f64,
}

impl Rule {
    pub fn new(label: impl Into<String>, at: f64) -> Self {
        Self { label: label.into(), at }
    }
}

/// A labelled instant, or a shaded interval up to `until`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub label: String,
    pub at: f64,
    pub until: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bars {
    pub axis: Axis,
    /// Horizontal, from the top down.
    pub bars: Vec<Bar>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// With a range, the row is a dot on a line between these two values instead of a bar from zero.
    pub range: Option<(f64, f64)>,
    pub colour: Colour,
}

impl Bar {
    pub fn new(label: impl Into<String>, value: f64, colour: Colour) -> Self {
        Self { label: label.into(), value, range: None, colour }
    }
}

/// A heat map over two settings, with a line between the cells that pass and those that fail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heat {
    pub x_label: String,
    /// Its values, from the left.
    pub columns: Vec<String>,
    pub y_label: String,
    /// Its values, from the bottom.
    pub rows: Vec<String>,
    pub unit: Unit,
    /// Row by row. A value that is not finite had nothing to measure.
    pub cells: Vec<(f64, Status)>,
}
