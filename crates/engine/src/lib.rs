//! A discrete-event simulator of rate-limited APIs. It knows no vendor and reads no file.

mod durations;
pub mod model;
mod observer;
pub mod outcome;
mod units;
mod varying;

pub use durations::Durations;
pub use model::Model;
pub use observer::{Observer, TracedRequest, Verdict};
pub use outcome::Outcome;
pub use units::{Amount, Bytes, Quantity, Share, Span, Time};
pub use varying::Varying;

/// What decides a run's luck, and what it records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The same model, seed and replication give the same outcome.
    pub seed: u64,
    /// Which of a seed's independent runs this is, from 0.
    pub replication: u32,
    /// Record [`Outcome::series`] and each limit's peaks over time.
    pub series: bool,
    /// Show every request to the observer.
    pub trace: bool,
}

/// Why a run could not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunError {
    /// Work arrives faster than it ends, and would take all memory.
    #[error("at {:.0}s, more than {most} actions are waiting, most of them of workload `{workload}`; give it a deadline or fewer attempts, or let it send faster", at.as_secs_f64())]
    Backlog {
        /// When.
        at: Time,
        /// The most that may wait.
        most: usize,
        /// The workload with the most.
        workload: String,
    },
    /// A log could not be read.
    #[error("{0}")]
    Log(String),
}

/// Runs a model once.
pub fn simulate(model: &Model, options: Options, observer: &mut dyn Observer) -> Result<Outcome, RunError> {
    let _ = (model, options, observer);
    Err(RunError::Log("the engine cannot run models yet".into()))
}
