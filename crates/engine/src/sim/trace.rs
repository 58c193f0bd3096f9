//! Showing each request to the observer.

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::{Action, Cell};
use super::requests::{Request, RequestSlot};
use crate::model::DeviceTypeId;

use crate::observer::{RequestResult, TracedRequest};
use crate::units::Time;

#[derive(Default)]
pub(super) struct Tracer {
    store: String,
    key: String,
    /// For refusals whose answer is on its way.
    pub(super) filled_by: FxHashMap<RequestSlot, Vec<u32>>,
}

impl<'m> Sim<'m> {
    /// Shows how an attempt ended to those who look at single requests.
    #[inline(never)]
    pub(super) fn witness(&mut self, action: &Action<'m>, request: &Request<'m>, verdict: RequestResult, at: Time) {
        self.judge_row(action, request, verdict);
        if let Some(mut tracer) = self.tracer.take() {
            self.trace(&mut tracer, action, request, verdict, at);
            self.tracer = Some(tracer);
        }
    }

    fn trace(
        &mut self,
        tracer: &mut Tracer,
        action: &Action<'m>,
        request: &Request<'m>,
        verdict: RequestResult,
        at: Time,
    ) {
        let owner = &self.owners[action.owner];
        self.spell_names(action, request, &mut tracer.store, &mut tracer.key);
        let filled_by = request.parked.and_then(|(slot, _)| tracer.filled_by.remove(&slot)).unwrap_or_default();
        let numbered = |number: u32| (number != 0).then_some(number);
        let traced = TracedRequest {
            made: request.made,
            sent: (request.sent != Time::NEVER).then_some(request.sent),
            answered: (verdict != RequestResult::Pending).then_some(at),
            counted: self.recorder.cell_of(action, request) != Cell::UNCOUNTED,
            workload: action.workload.id,
            action: action.number,
            step: if self.row_of(action.owner).is_some() { 1 } else { request.step.number },
            part: request.part,
            attempt: request.tries.failures.saturating_add(request.lock_tries.failures).saturating_add(1),
            server: numbered(owner.caller.server_number()),
            user: numbered(self.users.slab[owner.user].number),
            client: numbered(owner.caller.client_number()),
            home: numbered(self.home_of(owner.user)),
            device: numbered(owner.device.0).map(|number| (DeviceTypeId(owner.segment.into()), number)),
            project: action.project,
            call: request.step.spec.call,
            store: &tracer.store,
            key: &tracer.key,
            size: request.size,
            verdict,
            waited_for: request.waited_for,
            filled_by: &filled_by,
        };
        self.observer.request(&traced);
    }
}
