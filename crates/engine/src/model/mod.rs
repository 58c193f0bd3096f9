//! What is simulated: who asks ([`People`], [`Workload`]) and who answers ([`Service`]).
//!
//! A model is plain data. [`Model::validate`] checks its ids, and the conditions that its fields state.

mod clock;
mod ids;
mod key;
mod limit;
mod log;
mod people;
mod rate_shape;
mod service;
mod step;
mod validate;
mod workload;

pub use clock::*;
pub use ids::*;
pub use key::*;
pub use limit::*;
pub use log::*;
pub use people::*;
pub use rate_shape::RateShape;
pub use service::*;
pub use step::*;
pub use validate::ModelError;
pub use workload::*;

use crate::units::{Share, Span, Time};
use crate::varying::Varying;

/// Everything that one run needs but its seed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The run covers `[0, duration)`. Above zero, and at most [`Model::LONGEST_RUN`].
    pub duration: Span,
    /// Requests that are made before this, and actions that end before it, are simulated but not counted.
    pub warmup: Span,
    pub clock: Option<WallClock>,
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

    /// The limits and pacers that a workload's steps pay, and then its pool.
    pub fn limits_of<'a>(&'a self, workload: &'a Workload) -> impl Iterator<Item = LimitId> + 'a {
        workload.steps.iter().flat_map(|step| self.service.limits_of(step)).chain(workload.pool)
    }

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
    Restart(Restart),
    /// Legs sent within `[at, at + length)` that pass every limit fail.
    Outage {
        length: Span,
        /// The share of requests that fail.
        share: Share,
        /// Only these calls; empty for all.
        calls: Vec<CallId>,
    },
}

/// Servers stop, and their users join others. A fixed fleet replaces each server at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Restart {
    /// The share of the open servers, chosen at random and rounded to the nearest, but at least one if above 0.
    pub share: Share,
    /// They stop at even steps within `[at, at + over)`; zero stops all at once.
    pub over: Span,
    /// Only servers of these places; empty for all.
    pub places: Vec<PlaceId>,
    /// The servers send nothing more, and fire no departures. Their final saves count as lost.
    pub is_crash: bool,
    /// Where the users go; the shares sum to 1. If empty, to the place that they were in.
    pub to: Vec<(PlaceId, Share)>,
    /// How long each user is on no server, if not [`People::rejoin`].
    pub rejoin: Option<Varying<Span>>,
}

impl Restart {
    /// From the incident until nearly all users have joined other servers.
    pub fn time_to_rejoin(&self, people: &People) -> Span {
        self.over + self.rejoin.map_or(people.rejoin, |rejoin| rejoin.quantile(0.99))
    }
}
