//! What is simulated: who asks ([`People`], [`Workload`]) and who answers ([`Service`]).
//!
//! A model is plain data. [`Model::validate`] checks its ids, and the conditions that its fields state.

mod ids;
mod key;
mod log;
mod people;
mod service;
mod step;
mod validate;
mod workload;

pub use ids::*;
pub use key::*;
pub use log::*;
pub use people::*;
pub use service::*;
pub use step::*;
pub use validate::ModelError;
pub use workload::*;

use crate::units::{Share, Span, Time};

/// Everything that one run needs but its seed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The run covers `[0, duration)`. Above zero, and at most [`Model::LONGEST_RUN`].
    pub duration: Span,
    /// Requests that are made before this, and actions that end before it, are simulated but not counted.
    pub warmup: Span,
    pub people: People,
    pub service: Service,
    /// The distinct stores that steps name.
    pub stores: Vec<Store>,
    /// At one instant, earlier workloads start their actions first. At most 4,096.
    pub workloads: Vec<Workload>,
    pub incidents: Vec<Incident>,
}

impl Model {
    /// 20 years. An outcome has a count for every minute.
    pub const LONGEST_RUN: Span = Span::from_secs(20 * 366 * 86_400);

    /// The peak of the users' shape and the most users within the run, if the run falls over 1% short of the peak.
    pub fn unreached_peak(&self) -> Option<(u64, u64)> {
        let users = self.people.users.as_ref()?;
        let (peak, [_, reached]) = (users.peak(), users.range(Time::ZERO, Time::at(self.duration)));
        (reached < peak - peak / 100).then_some((peak, reached))
    }
}

/// Something that happens to the servers or the service.
#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub name: String,
    pub at: Time,
    pub kind: IncidentKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IncidentKind {
    /// Servers close, and their users join others after [`People::rejoin`]. A fixed fleet replaces each at once.
    Restart {
        /// The share of the open servers, chosen at random and rounded to the nearest, but at least one if above 0.
        share: Share,
        /// They close at even steps within `[at, at + over)`; zero closes all at once.
        over: Span,
        /// Only servers of these places; empty for all.
        places: Vec<PlaceId>,
    },
    /// Legs sent within `[at, at + length)` that pass every limit fail.
    Outage {
        length: Span,
        /// The share of requests that fail.
        share: Share,
        /// Only these calls; empty for all.
        calls: Vec<CallId>,
    },
}
