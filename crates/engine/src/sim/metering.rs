//! Showing the observer what requests ask of the limits, in a run that enforces none of the service's.

use super::Sim;
use super::actions::Action;
use super::requests::Request;
use super::servers::ServerSlot;
use crate::observer::Demand;
use crate::plan::Toll;
use crate::slab::Slot;

impl<'m> Sim<'m> {
    #[inline(never)]
    pub(super) fn meter(&mut self, action: &Action<'m>, request: &Request<'m>, charges: &[Toll]) {
        let owner = self.owners[action.owner];
        let load = self.servers.loads[owner.server.index()];
        for charge in charges {
            let limiter = &self.limiters[charge.limit.index()];
            if owner.is_judged_by(limiter.limit) {
                let demand = Demand {
                    at: self.now,
                    limit: charge.limit,
                    counter: self.counter_digest(action, request, limiter.limit).0,
                    units: charge.units(request.size),
                    allowance: limiter.allowance_for(load),
                    workload: action.workload.id,
                    server: (owner.server != ServerSlot::NONE).then(|| (load.place(), load.users)),
                };
                self.observer.demand(&demand);
            }
        }
    }
}
