//! Replications, sweeps and searches over quotasim scenarios.

pub mod compare;
mod count;
mod format;
mod interval;
pub mod summary;
pub mod sweep;
pub mod timeline;
mod unit;

pub use compare::Comparison;
pub use count::Count;
pub use format::Format;
pub use interval::Interval;
pub use summary::{Figures, Summary};
pub use sweep::Sweep;
pub use timeline::{DeviceTimeline, Timeline};
pub use unit::Unit;
