//! The settings that name a data file: a log of calls, or a curve.

use quotasim_engine::{Bytes, Span, Units, Varying};
use serde_json::json;

use super::{LargeMap, SmallMap};
use crate::bounds;
use crate::syntax::read::{
    At, Curve, Many, Name, NumberType, Read, Schema, ShapeValue, Sink, choice, is_field, section,
};
use crate::syntax::yaml::Node;
use crate::table::Format;

choice!(Format {
    "csv" => Csv,
    "jsonl" => JsonLines,
    "ndjson" => JsonLines,
    "json" => JsonLines,
    "har" => Har,
    "combined" => Combined,
});

section!(ReplaySpec {
    /// The path of the log.
    file: Name,
    /// Default: as the file's ending says.
    format: Format,
    /// For each of our fields and each amount, the file's own column, as in `time: request.ts`; or `none`.
    columns: LargeMap<Many<Name>>,
    /// The unit of times that are bare numbers, as in `ms`. Default: as the column's name says, or else seconds.
    time_unit: Name,
    /// For each pattern of an HTTP method and a path, as in `GET /items/*`, its call; or `skip`.
    routes: LargeMap<Name>,
    /// The call of rows that have no route and name no call. Default: the only call, if there is just one.
    call: Name,
    /// The time over which a row's `count` of calls is spread. Default: the step between the rows' times.
    interval: Span,
    /// Whether the size and the amounts in a row with a `count` are those of all its calls together.
    totals: bool,
    /// Plays the log this many times faster. Default 1.
    speed: f64,
    /// The size of rows that give none.
    size: Varying<Bytes>,
    /// The amounts of rows that give none, as in `input_tokens: 500`.
    amounts: SmallMap<At<Varying<Units>>>,
});

section!(CurveSpec {
    /// The path of a CSV file, or of an answer of Roblox's Analytics Query API.
    file: Name,
    /// The column to read. Default: the only column of numbers, or the one that is named for users.
    column: Name,
    /// Where in the curve the run starts: a date and time, a time of day, or a duration after the first row.
    start: Name,
});

type Points = Curve<ShapeValue, { bounds::VALUES }>;

/// A shape that is written as a map.
#[derive(Clone, Debug)]
pub(crate) enum ShapeSpec {
    Points(Points),
    Curve(Box<CurveSpec>),
}

impl Read for ShapeSpec {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if node.entries().iter().any(|entry| CurveSpec::FIELDS.iter().any(|field| is_field(&entry.key, field))) {
            CurveSpec::read(node, sink).map(|curve| Self::Curve(Box::new(curve)))
        } else {
            Points::read(node, sink).map(Self::Points)
        }
    }

    fn schema() -> Schema {
        json!({"anyOf": [Points::schema(), CurveSpec::schema()]})
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        let is_of_curve = matches!(path, [name] if CurveSpec::FIELDS.contains(name));
        Points::number_at(path).filter(|_| !is_of_curve)
    }
}
