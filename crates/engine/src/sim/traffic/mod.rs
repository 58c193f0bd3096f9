//! Who asks: triggers and drivers, the actions that they start, and the actions' requests through all their attempts.

mod actions;
mod answers;
mod attempts;
mod drivers;
mod endings;
mod firing;
mod gates;
mod in_progress;
mod keys;
mod merging;
mod observing;
mod owners;
mod pools;
mod prefetch;
mod races;
mod rare_timers;
mod retries;
mod retry_quotas;
mod rosters;
mod rotas;
mod saves;
mod series;
mod streams;
mod triggers;
mod turns;
mod user_keys;
mod waits;

use super::clock::{Clock, TrafficEvent};
use super::ids::{ActionSlot, Stamp, StreamSlot, Ticket};
use super::population::Population;
use super::recorder::Recorder;
use super::service::Service;
use crate::compiled::{Compiled, CompiledWorkload};
use crate::model::{Model, WorkloadId};
use crate::random::{RngSource, WorkloadRngs};
use crate::slab::Slab;
use crate::units::Time;
use crate::{Options, RunError};
use actions::Action;
use attempts::Attempt;

/// The other parts of the run, which traffic uses.
pub(super) struct Context<'a, 'm> {
    pub(super) clock: &'a mut Clock,
    pub(super) population: &'a mut Population<'m>,
    pub(super) service: &'a mut Service<'m>,
    pub(super) recorder: &'a mut Recorder<'m>,
}

impl Context<'_, '_> {
    #[inline(always)]
    fn now(&self) -> Time {
        self.clock.now()
    }
}

pub(super) struct Traffic<'m> {
    model: &'m Model,
    compiled: &'m Compiled<'m>,
    rng_source: RngSource,
    rngs: Vec<WorkloadRngs>,
    triggers: triggers::Triggers<'m>,
    firings: firing::Firings,
    gates: gates::Gates,
    merges: merging::Merges,
    pools: pools::Pools,
    retry_quotas: retry_quotas::RetryQuotas,
    drivers: drivers::Drivers<'m>,
    actions: Slab<ActionSlot, Action<'m>>,
    /// For the slot of each action that has waited.
    waits: Vec<waits::WaitRecord>,
    /// For each workload, how many actions have started.
    started: Vec<u64>,
    attempts: Slab<Ticket, Attempt<'m>>,
    streams: Slab<StreamSlot, streams::OpenStream>,
    saves: saves::Saves,
    races: races::Races,
    series: series::Series,
    rotas: rotas::Rotas,
    user_keys: user_keys::UserKeys,
    last_stamp: Stamp,
    tracer: Option<observing::Tracer>,
    /// Whether a trace, a listening driver or a known result needs a look at each request.
    is_observed: bool,
    is_metering: bool,
}

impl<'m> Traffic<'m> {
    pub(super) fn new(model: &'m Model, compiled: &'m Compiled<'m>, options: Options) -> Result<Self, RunError> {
        let (rng_source, drivers) =
            (RngSource::new(options.seed, options.replication), drivers::Drivers::new(compiled)?);
        Ok(Self {
            model,
            compiled,
            rng_source,
            rngs: model.workloads.iter().map(|workload| rng_source.workload(&workload.name)).collect(),
            triggers: triggers::Triggers::new(compiled),
            firings: firing::Firings::new(compiled),
            gates: gates::Gates::default(),
            merges: merging::Merges::default(),
            pools: pools::Pools::default(),
            retry_quotas: retry_quotas::RetryQuotas::default(),
            is_observed: options.trace || drivers.any_listens(),
            drivers,
            actions: Slab::default(),
            waits: Vec::new(),
            started: vec![0; model.workloads.len()],
            attempts: Slab::default(),
            streams: Slab::default(),
            saves: saves::Saves::new(compiled.saves),
            races: races::Races::new(compiled),
            series: series::Series::default(),
            rotas: rotas::Rotas::default(),
            user_keys: user_keys::UserKeys::new(compiled.user_keys),
            last_stamp: Stamp::NONE,
            tracer: options.trace.then(observing::Tracer::default),
            is_metering: options.meter_only,
        })
    }

    fn workload(&self, id: WorkloadId) -> &'m CompiledWorkload<'m> {
        &self.compiled.workloads[id.index()]
    }

    #[inline(always)]
    pub(super) fn handle(&mut self, cx: &mut Context<'_, 'm>, event: TrafficEvent) {
        use TrafficEvent::*;
        match event {
            FirstFiring(workload, owner, serial) => self.fire_first(cx, workload, owner, serial),
            Turn(workload, server) => self.turn_rota(cx, workload, server),
            Fire(firing) => self.fire_deferred(cx, firing),
            Launch(action) => self.with_action(cx, action, Self::launch),
            Start(action) => self.with_action(cx, action, Self::start_deferred),
            NextStep(action, stamp) if self.actions[action].is_open_as(stamp) => {
                self.with_action(cx, action, Self::resume)
            }
            Deadline(action, stamp) if self.actions[action].is_open_as(stamp) => {
                self.with_action(cx, action, Self::miss_deadline)
            }
            Retry(ticket) => self.with_attempt(cx, ticket, Self::resume_attempt),
            Wake(ticket, place) if cx.service.wakes(cx.clock, ticket, place) => {
                self.with_attempt(cx, ticket, Self::wake)
            }
            Answer(ticket) => self.with_attempt(cx, ticket, Self::receive),
            ExtendStream(stream, stamp) => self.extend_stream(cx, stream, stamp),
            StreamExpiry(stream, stamp) => self.expire_stream(cx, stream, stamp),
            StreamEnd(stream, stamp) => self.end_stream(cx, stream, stamp),
            // The action or the wait has ended since the event was scheduled.
            NextStep(..) | Deadline(..) | Wake(..) => {}
        }
    }
}
