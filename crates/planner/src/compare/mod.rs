//! Results side by side.

mod result;

pub use result::{Compared, Comparison, Row, Side};
