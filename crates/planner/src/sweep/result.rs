//! The result of a sweep: what `sweep --json` prints.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Format, Summary, Unit};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub format: Format,
    pub name: String,
    /// The swept paths, in the file's order.
    pub axes: Vec<Axis>,
    /// The points; the last path varies fastest. A shard has only its own.
    pub points: Vec<Point>,
}

impl Sweep {
    /// For each axis, the position of a point's value in [`Axis::values`].
    pub fn position(&self, point: &Point) -> Vec<usize> {
        position(&self.axes, point.index)
    }
}

pub(crate) fn position(axes: &[Axis], mut index: usize) -> Vec<usize> {
    let mut position = vec![0; axes.len()];
    for (place, axis) in position.iter_mut().zip(axes).rev() {
        *place = index % axis.values.len();
        index /= axis.values.len();
    }
    position
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub path: String,
    /// Its values, as a scenario or `--set` would spell them.
    pub values: Vec<String>,
    /// The values as numbers of `unit`, if all are numbers of one unit.
    pub numbers: Option<Vec<f64>>,
    pub unit: Unit,
    /// Whether the values are a logarithmic range.
    pub log: bool,
}

/// One combination of values, and its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Its place in the whole sweep, from 0.
    pub index: usize,
    /// The swept values by path: numbers of the axis's unit where the axis has them, else text.
    pub set: IndexMap<String, Value>,
    #[serde(flatten)]
    pub result: Summary,
}
