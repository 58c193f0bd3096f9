//! Describing single requests and arrivals, for the trace, the meter, the hot spots and the drivers.

use rustc_hash::FxHashMap;

use super::actions::Action;
use super::attempts::Attempt;
use super::{Context, Traffic};
use crate::compiled::{CompiledCharge, OwnerKind};
use crate::driver::Notice;
use crate::model::{DeviceTypeId, Dimension, LimitId, PlaceId};
use crate::observer::{Demand, Movement, RequestResult, TracedRequest};
use crate::sim::ids::{ServerSlot, Ticket, UserSlot};
use crate::sim::population::Change;
use crate::sim::recorder::CellIndex;
use crate::sim::service::{Refusal, Request};
use crate::units::{Amount, Span, Time};

#[derive(Default)]
pub(super) struct Tracer {
    /// The names of a store and a key.
    names: [String; 2],
    /// For refusals whose answer is on its way.
    filled_by: FxHashMap<Ticket, Vec<u32>>,
}

pub(super) fn is_on_new_server(cx: &Context<'_, '_>, action: &Action<'_>) -> bool {
    let opened = cx.population.server(cx.population[action.owner].server).opened;
    opened.is_some_and(|opened| cx.now() - opened < Span::MINUTE)
}

/// Shows the observer what a request asks of some limits.
#[inline(never)]
pub(super) fn meter<'m>(
    cx: &mut Context<'_, 'm>,
    action: &Action<'m>,
    request: &Request<'m>,
    charges: &[CompiledCharge],
) {
    for charge in charges.iter().filter(|charge| !charge.holds_items) {
        if let Some((counter, allowance)) = cx.service.describe_counter(cx.population, request, charge.limit) {
            let (step, leg) = ((request.step.number - 1) as u16, request.leg_index());
            let demand = demand(cx, action, charge.limit, cx.service.units(request, charge));
            cx.recorder.observer().demand(&Demand { counter, allowance, step, leg, ..demand });
        }
    }
}

/// Shows the observer how long an action that has ended held its worker.
pub(super) fn meter_worker(cx: &mut Context<'_, '_>, action: &Action<'_>, pool: LimitId) {
    let demand = demand(cx, action, pool, (cx.now() - action.start).0);
    cx.recorder.observer().demand(&demand);
}

fn demand(cx: &Context<'_, '_>, action: &Action<'_>, limit: LimitId, units: u64) -> Demand {
    let owner = &cx.population[action.owner];
    let server = (owner.server != ServerSlot::NONE).then(|| cx.population.server(owner.server));
    Demand {
        at: cx.now(),
        limit,
        counter: 0,
        units,
        allowance: Amount::ZERO,
        workload: action.workload.id,
        server: server.map(|server| (server.place, server.members.len() as u32)),
        action: action.number,
        step: 0,
        leg: 0,
        group: (owner.user != UserSlot::NONE).then(|| cx.population.user(owner.user).group),
        device_type: owner.device_type(),
        shard: action.draws.shard,
    }
}

impl<'m> Traffic<'m> {
    #[inline(never)]
    pub(super) fn observe_change(&mut self, cx: &mut Context<'_, 'm>, change: Change) {
        self.announce_to_drivers(cx, change);
        let (owner, arrives) = match change {
            Change::OwnerReady(slot, _) if self.is_metering => (&cx.population[slot], true),
            Change::OwnerLeaving(slot) if self.is_metering => (&cx.population[slot], false),
            _ => return,
        };
        let group = match owner.kind {
            OwnerKind::Server => None,
            OwnerKind::User if self.model.people.users.is_some() => Some(cx.population.user(owner.user).group),
            _ => return,
        };
        cx.recorder.observer().movement(&Movement {
            at: cx.clock.now(),
            place: PlaceId(owner.segment.into()),
            group,
            arrives,
        });
    }

    pub(super) fn note_refusal(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &mut Action<'m>,
        attempt: &mut Attempt<'m>,
        refusal: Refusal,
    ) {
        attempt.room_at = refusal.room_at;
        self.note_hot_spot(cx, action, attempt, refusal.limit);
        if refusal.filled_by.is_empty() {
            return;
        }
        if attempt.cell(cx, action).is_current() {
            cx.recorder.filled_by(refusal.limit, action.project, &refusal.filled_by);
        }
        if self.tracer.is_some() {
            let ticket = self.park(cx, action, attempt);
            self.tracer.get_or_insert_default().filled_by.insert(ticket, refusal.filled_by);
        }
    }

    pub(super) fn note_hot_spot(
        &self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        attempt: &Attempt<'m>,
        limit: LimitId,
    ) {
        let (by, owner) = (&self.model.service.limits[limit.index()].by, &cx.population[action.owner]);
        if !attempt.cell(cx, action).is_current() {
            return;
        }
        if by.contains(&Dimension::Key) {
            cx.recorder.note_hot_spot(limit, cx.service.key_digest(attempt.request.key).0, || {
                let mut names = Default::default();
                self.spell_names(cx.population, action, attempt, &mut names);
                Some(names[usize::from(names[0].is_empty())..].join("/"))
            });
        } else if by.contains(&Dimension::Device) {
            let name =
                |kind: DeviceTypeId| format!("{} {}", self.model.people.device_types[kind.index()], owner.device.0);
            cx.recorder.note_hot_spot(limit, owner.device.0.into(), || owner.device_type().map(name));
        }
    }

    #[inline(never)]
    pub(super) fn observe_result(
        &mut self,
        cx: &mut Context<'_, 'm>,
        action: &Action<'m>,
        attempt: &Attempt<'m>,
        result: RequestResult,
        at: Time,
    ) {
        let (cell, request, is_pending) =
            (attempt.cell(cx, action), &attempt.request, result == RequestResult::Pending);
        if !is_pending {
            self.tell_driver(action, at, |tag| Notice::Answered { tag, result });
            let known = self.drivers.submission(action).and_then(|submission| submission.known_result);
            if let Some(known) = known.filter(|_| cell.is_current() && attempt.tries.failures == 0) {
                cx.recorder.compare(known, request.made, result);
            }
        }
        let Some(mut tracer) = self.tracer.take() else { return };
        let (owner, numbered) = (&cx.population[action.owner], |number: u32| (number != 0).then_some(number));
        self.spell_names(cx.population, action, attempt, &mut tracer.names);
        let filled_by = attempt.parked.and_then(|(ticket, _)| tracer.filled_by.remove(&ticket)).unwrap_or_default();
        cx.recorder.observer().request(&TracedRequest {
            made: request.made,
            sent: (attempt.sent != Time::NEVER).then_some(attempt.sent),
            answered: (!is_pending).then_some(at),
            counted: cell != CellIndex::UNCOUNTED,
            workload: action.workload.id,
            action: action.number,
            step: if action.workload.kind == OwnerKind::Driven { 1 } else { request.step.number },
            part: attempt.part,
            attempt: [attempt.tries.failures, attempt.lock_tries.failures, self.earlier_retries(action)]
                .into_iter()
                .fold(1, u32::saturating_add),
            server: numbered(owner.caller.number_as(Dimension::Server)),
            user: numbered(cx.population.user(owner.user).number),
            client: numbered(owner.caller.number_as(Dimension::Client)),
            home: numbered(cx.population.home_of(owner.user)),
            device: owner.device_type().map(|kind| (kind, owner.device.0)),
            project: action.project,
            call: request.step.spec.call,
            store: &tracer.names[0],
            key: &tracer.names[1],
            size: request.size,
            verdict: result,
            waited_for: attempt.waited_for,
            filled_by: &filled_by,
        });
        self.tracer = Some(tracer);
    }
}
