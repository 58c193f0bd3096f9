//! Traffic from outside the engine. A [`Driver`] submits requests and is answered in simulated time, under the same
//! limits as the model's other workloads.
//!
//! This driver asks again as soon as it is answered. Each answer takes a second, and the limit allows five a minute:
//!
//! ```
//! use std::sync::Arc;
//!
//! use quotasim_engine::driver::*;
//! use quotasim_engine::model::*;
//! use quotasim_engine::{Amount, Options, RequestResult, RunError, Span, Varying, simulate};
//!
//! #[derive(Debug)]
//! struct UntilRefused;
//!
//! impl Driver for UntilRefused {
//!     fn handle(&mut self, notice: Notice, port: &mut dyn Port) -> Result<(), RunError> {
//!         match notice {
//!             Notice::Start | Notice::Answered { result: RequestResult::Ok, .. } => port.submit(Submission::default()),
//!             _ => Ok(()),
//!         }
//!     }
//! }
//!
//! impl DriverFactory for UntilRefused {
//!     fn create(&self, _: &Workload) -> Result<Box<dyn Driver + '_>, RunError> {
//!         Ok(Box::new(UntilRefused))
//!     }
//! }
//!
//! let limit = Limit::new("api", "rate", Algorithm::SlidingLog, Amount::whole(5), Span::MINUTE);
//! let levels = vec![vec![Charge { limit: LimitId(0), cost: 1 }]];
//! let leg = Leg { levels, latency: Varying::Fixed(Span::from_secs(1)), effect: Effect::None, cacheable: false };
//! let step = Step::new(CallId(0), StoreId(0), Template::literal("key"));
//! let trigger = Trigger::Driver(SharedFactory(Arc::new(UntilRefused)));
//! let model = Model {
//!     duration: Span::MINUTE,
//!     service: Service {
//!         calls: vec![Call { legs: vec![leg], ..Call::default() }],
//!         limits: vec![limit],
//!         errors: vec![ErrorKind::default()],
//!         ..Service::default()
//!     },
//!     stores: vec![Store::default()],
//!     workloads: vec![Workload::new("probe", Owners::Rows, trigger, vec![step])],
//!     ..Model::default()
//! };
//!
//! let outcome = simulate(&model, Options::default(), &mut ())?;
//! assert_eq!((outcome.cells[0].tally.ok, outcome.cells[0].tally.dropped), (5, 1));
//! # Ok::<(), RunError>(())
//! ```

use std::fmt::Debug;
use std::sync::Arc;

use crate::RunError;
use crate::cause::Cause;
use crate::game::GameOutcome;
use crate::model::{AmountId, DeviceTypeId, Effect, LimitId, Model, PlaceId, ProjectId, Workload};
use crate::observer::RequestResult;
use crate::units::{Amount, Bytes, Span, Time, Units};

/// Makes a [`Driver`] for each run. A model holds only this, because runs on several threads share the model.
pub trait DriverFactory: Debug + Send + Sync {
    fn create(&self, workload: &Workload) -> Result<Box<dyn Driver + '_>, RunError>;

    fn reserved(&self) -> Reserved {
        Reserved::default()
    }

    /// If false, the driver hears only [`Notice::Start`] and its own timers, which is faster.
    fn listens(&self) -> bool {
        true
    }
}

/// Two are equal if they are the same factory.
#[derive(Clone, Debug)]
pub struct SharedFactory(pub Arc<dyn DriverFactory>);

impl PartialEq for SharedFactory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// How many callers a driver names by position. They are the model's own as at 0s, and then extra ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reserved {
    pub users: u32,
    pub clients: u32,
    /// For each of the model's device types.
    pub devices: Vec<u32>,
}

/// Outside code that makes a workload's requests. It keeps any stored values itself.
pub trait Driver {
    /// Called in the workload's turn, one notice at a time and never from within a call to the [`Port`], until the
    /// workload's `until`. An error ends the run.
    fn handle(&mut self, notice: Notice, port: &mut dyn Port) -> Result<(), RunError>;

    /// Called at the end of a run that was not stopped and does not run on. Unanswered requests stay so.
    fn finish(&mut self, _end: Time) -> Result<Option<GameOutcome>, RunError> {
        Ok(None)
    }
}

/// What a driver hears. A `tag` is the driver's own number for a timer or a submission.
#[derive(Debug, PartialEq)]
pub enum Notice {
    /// The first notice, at 0s. The servers and users that are there then follow.
    Start,
    Timer {
        tag: u64,
    },
    ServerOpened(ServerId),
    /// Its users are leaving. It may send until it shuts down.
    ServerClosing(ServerId),
    /// Instead of [`Notice::ServerClosing`] and its users' [`Notice::UserLeft`]. It sends nothing more, and shuts down
    /// within this instant.
    ServerCrashed(ServerId),
    ServerShutDown(ServerId),
    /// A user who moves or comes back keeps its id.
    UserJoined(UserId, Option<ServerId>),
    /// The user has gone, and the server has not noticed. It may join another server before its [`Notice::UserLeft`].
    UserDisconnected(UserId, ServerId),
    UserLeft(UserId, Option<ServerId>),
    /// A request has begun to wait for room in a limit.
    Waiting {
        tag: u64,
        limit: LimitId,
    },
    /// Halfway through a leg's latency: the service will answer with an error. A write may take effect all the same.
    Failing {
        tag: u64,
        cause: Cause,
        effect: Effect,
    },
    /// Halfway through a leg's latency: it reads or writes its key.
    Applied {
        tag: u64,
        effect: Effect,
    },
    /// An update's read has been answered. The update waits for [`Port::finish_update`].
    Read {
        tag: u64,
        update: Update,
    },
    /// An attempt has ended. Another follows a failure if the step has a `retry`.
    Answered {
        tag: u64,
        result: RequestResult,
    },
    /// A submission has ended without success: it is lost, or a budget guard skipped it.
    GaveUp {
        tag: u64,
    },
}

/// What a driver can do. A submission that names something that the run does not have is an error.
pub trait Port {
    fn now(&self) -> Time;

    fn model(&self) -> &Model;

    /// A seed for the driver's own random streams, from those of its workload.
    fn draw_seed(&mut self) -> u64;

    /// A time that has passed counts as now.
    fn set_timer(&mut self, at: Time, tag: u64);

    /// Starts an action of one step.
    fn submit(&mut self, submission: Submission) -> Result<(), RunError>;

    /// Goes on to an update's write, of this size, or with `None` ends the update without a write.
    fn finish_update(&mut self, update: Update, write: Option<Bytes>);

    /// In reply to the [`Notice::Applied`] of an update's write: the key has changed since the read, so the write is a conflict.
    fn report_conflict(&mut self, tag: u64);

    /// Abandons what the driver has asked for on this server and is not sent yet.
    fn stop_sending(&mut self, server: ServerId);

    /// Takes a user off its server, to join one of the same place again.
    fn kick(&mut self, user: UserId);

    /// Gives one server another `base` and `per_user` in a limit that is by server.
    fn set_quota(&mut self, server: ServerId, limit: LimitId, base: Amount, per_user: Amount);

    /// The units left in the emptiest of the caller's own limits that a submission would pay; `None` if it pays none.
    fn budget(&mut self, submission: Submission) -> Result<Option<u64>, RunError>;

    fn open_servers(&self) -> usize;

    /// A fixed fleet's replacement keeps the position of the server that it replaces.
    fn server_at(&self, position: u32) -> Option<ServerId>;

    /// One of the [`Reserved`] users.
    fn user_at(&self, position: u32) -> Option<UserId>;
}

/// A server. It can send until it shuts down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ServerId {
    /// From 1, and never reused.
    pub number: u32,
    pub place: PlaceId,
    pub(crate) slot: u32,
}

/// A user. It can be named until it has left and its requests have ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UserId {
    /// From 1, and never given to another user.
    pub number: u32,
    pub(crate) slot: u32,
}

/// An update between its read and its write.
#[derive(Debug, PartialEq)]
pub struct Update(pub(crate) u32);

/// One request. Its caller is its server, or else its client, or else its user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Submission {
    pub tag: u64,
    /// Which of the workload's steps gives its call, its store and its retries.
    pub step: u16,
    pub server: Option<ServerId>,
    /// By position, from 0.
    pub client: Option<u32>,
    pub user: Option<UserId>,
    /// The device's type, and its position within the type.
    pub device: Option<(DeviceTypeId, u32)>,
    pub project: ProjectId,
    /// The store's name, in place of the step's. Limits count by it only if the step's name has a variable.
    pub store: Option<String>,
    /// If empty, the step's key.
    pub key: String,
    /// If `None`, the step's size.
    pub size: Option<Bytes>,
    pub details: Option<Box<Details>>,
    /// What really happened to it, for [`Outcome::replay`](crate::Outcome::replay) to compare with its first attempt.
    pub known_result: Option<KnownResult>,
}

/// What a submission gives in place of these fields of its [`Step`](crate::model::Step). A log's rows can give only amounts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    pub units: Option<u32>,
    pub subscribers: Option<u32>,
    pub items: Option<u32>,
    pub expires: Option<Span>,
    pub amounts: Vec<(AmountId, Units)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownResult {
    /// Its line in a log.
    pub line: u64,
    pub was_refused: bool,
}
