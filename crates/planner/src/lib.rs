//! Replications, sweeps and searches over quotasim scenarios.
//!
//! [`compile`] checks a scenario, and [`run`] gives its [`Summary`]. Work goes to rayon's current thread pool, and no
//! result depends on how many threads that has.

pub mod advice;
pub mod audit;
mod canonical;
pub mod check;
pub mod compare;
pub mod cost;
mod count;
pub mod coverage;
mod device;
mod early_stop;
mod error;
pub mod figure;
mod format;
mod interval;
mod monitor;
pub mod observed;
pub mod plan;
mod pool;
mod queries;
mod queue;
mod replicate;
pub mod review;
pub mod sensitivity;
pub mod storage;
mod stored;

pub mod summary;
pub mod sweep;
mod thresholds;
pub mod timeline;
mod trial;
mod validate;
mod worst_server;

pub use compare::Comparison;
pub use count::Count;
pub use error::Error;
pub use figure::Metric;
pub use format::Format;
pub use interval::Interval;
pub use monitor::Monitor;
pub use pool::Pool;
pub use quotasim_scenario::Unit;
pub use quotasim_scenario::units::rate_period;
pub use quotasim_scenario::units::{clock_time, format_clock};
pub use replicate::{Recording, Run, Stop, replicate, run, trace};
pub use stored::parse_stored;
pub use summary::{Figures, Summary};
pub use sweep::Sweep;
pub use thresholds::compile;
pub use timeline::{DeviceTimeline, Timeline};
pub use trial::{REPLICATIONS, Verdict};
pub use validate::validate;
