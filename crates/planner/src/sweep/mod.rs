//! Running a scenario at every combination of its swept values.

mod result;

pub use result::{Axis, Point, Sweep};
