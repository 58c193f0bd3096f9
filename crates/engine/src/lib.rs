//! A discrete-event simulator of rate-limited APIs. It knows no vendor and reads no file.
//!
//! Describe who asks and who answers in a [`Model`], and hand it to [`simulate`]. Here one client sends 200 requests
//! at once to a bucket that holds 120 and gains one a second, behind a queue of 30:
//!
//! ```
//! use quotasim_engine::model::*;
//! use quotasim_engine::{Amount, Options, Span, Time, Varying, simulate};
//!
//! let budget = Limit {
//!     by: vec![Dimension::Client],
//!     quota: Quota { base: Amount::whole(60), start: Some(Amount::whole(120)), ..Quota::default() },
//!     when_full: WhenFull::Wait(QueueId(0)),
//!     ..Limit::new("client", "budget", Algorithm::TokenBucket, Amount::whole(60), Span::MINUTE)
//! };
//! let read = Leg {
//!     levels: vec![vec![Charge { limit: LimitId(0), cost: 1 }]],
//!     latency: Varying::Fixed(Span::ZERO),
//!     effect: Effect::Read,
//!     cacheable: false,
//! };
//! let step = Step::new(CallId(0), StoreId(0), Template::literal("config"));
//! let burst = Workload::new("burst", Owners::Clients(ClientGroupId(0)), Trigger::At(vec![Time::ZERO]), vec![step]);
//! let model = Model {
//!     duration: Span::MINUTE,
//!     people: People { clients: vec![ClientGroup { name: "app".into(), count: 1 }], ..People::default() },
//!     service: Service {
//!         calls: vec![Call { name: "get".into(), legs: vec![read], ..Call::default() }],
//!         limits: vec![budget],
//!         queues: vec![Queue { name: "main".into(), length: 30, strict: false }],
//!         errors: vec![ErrorKind { key: "Throttled".into(), ..ErrorKind::default() }],
//!         ..Service::default()
//!     },
//!     stores: vec![Store::default()],
//!     workloads: vec![Workload { count: 200, ..burst }],
//!     ..Model::default()
//! };
//!
//! let outcome = simulate(&model, Options::default(), &mut ())?;
//! let tally = &outcome.cells[0].tally;
//! assert_eq!((tally.ok, tally.dropped), (120 + 30, 200 - 120 - 30));
//! assert_eq!(tally.durations.max(), Some(Span::from_secs(30)));
//! # Ok::<(), quotasim_engine::RunError>(())
//! ```
//!
//! An [`Observer`] can follow a run's progress, stop it, and see every request. A [`driver`] makes requests from outside.
//! To read a model from YAML instead,
//! use the `quotasim-scenario` crate.

mod backoff;
pub mod calendar;
mod cause;
mod compiled;
mod digest_table;
pub mod driver;
mod durations;
pub mod game;
mod limiter;
pub mod model;
mod name;
mod observer;
pub mod outcome;
mod pilot;
pub mod random;
mod replay;
mod shape;
mod sim;
mod slab;
mod units;
mod varying;

pub use cause::{Cause, Harm, Losses};
pub use durations::Durations;
pub use model::Model;
pub use observer::{Demand, Movement, Observer, RequestResult, Sampling, ServerSample, TracedRequest};
pub use outcome::Outcome;
pub use pilot::StartingBudgets;
pub use units::{Amount, Bytes, Quantity, Share, Span, Time, Units};
pub use varying::{Distribution, Varying};

/// A run's seed, and what it records.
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
    /// Let every request pass the service's limits, and show its demand to [`Observer::demand`]. Pacers still pace.
    pub meter_only: bool,
    /// Let the clock run on past the end while the load is still changing the picture, for [`Outcome::later`]. The
    /// other figures stay as they are.
    pub run_on: bool,
}

/// Why a run could not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunError {
    /// The model failed [`Model::validate`].
    #[error(transparent)]
    InvalidModel(#[from] model::ModelError),
    /// Work arrives faster than it ends, and would take all memory.
    #[error("at {:.0}s, more than {most} actions and requests are waiting, most of them of workload `{workload}`; give it a deadline or fewer attempts, or let it send faster", at.as_secs_f64())]
    Backlog {
        /// When.
        at: Time,
        /// The most that may wait.
        most: usize,
        /// The workload with the most.
        workload: String,
    },
    /// The numbers of users and servers, which are never reused, would run out.
    #[error("at {:.0}s, users and servers have arrived more than {most} times; shorten the run", at.as_secs_f64())]
    TooManyArrivals {
        /// When.
        at: Time,
        /// The most arrivals in a run.
        most: u32,
    },
    /// Stored items would take all memory.
    #[error("at {:.0}s, more than {most} items are stored; give them a shorter `expires`, or remove them", at.as_secs_f64())]
    TooManyItems { at: Time, most: usize },
    /// A log's row is from a server that is not open, and on any other it would spend the wrong budget.
    #[error("at {:.0}s, line {line} of the log is from its server number {needed}, and {open} are open; give the log a fixed fleet with `servers: {{count: N}}`", at.as_secs_f64())]
    LogServer {
        /// When.
        at: Time,
        /// The row's line.
        line: u64,
        /// Its server's position, from 1.
        needed: u32,
        /// The servers that are open.
        open: usize,
    },
    /// A log could not be read.
    #[error("{0}")]
    Log(String),
    #[error("submission {tag} of workload `{workload}` names a step, a project or a caller that the run does not have")]
    Submission { workload: String, tag: u64 },
    /// A script that a driver runs cannot go on. It is an error in the input.
    #[error("{message}")]
    Script { message: String, help: String },
    /// A driver's own error.
    #[error("{0}")]
    Driver(String),
}

/// Runs a model once.
pub fn simulate(model: &Model, options: Options, observer: &mut dyn Observer) -> Result<Outcome, RunError> {
    model.validate()?;
    let continued = options.run_on.then(|| sim::without_later_changes(model));
    let model = continued.as_deref().unwrap_or(model);
    sim::Sim::run(model, &compiled::Compiled::new(model), options, observer)
}
