//! Showing the observer what requests ask of the limits, in a run that enforces none of the service's.

use super::Sim;
use super::actions::Action;
use super::owners::OwnerSlot;
use super::requests::Request;
use super::servers::ServerSlot;
use super::users::UserSlot;
use crate::compiled::{CompiledCharge, OwnerKind};
use crate::model::{DeviceTypeId, PlaceId};
use crate::observer::{Demand, Movement};
use crate::slab::Slot;

impl<'m> Sim<'m> {
    #[inline(never)]
    pub(super) fn meter(&mut self, action: &Action<'m>, request: &Request<'m>, charges: &[CompiledCharge]) {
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
                    action: action.number,
                    step: (request.step.number - 1) as u16,
                    leg: request.leg,
                    group: (owner.user != UserSlot::NONE).then(|| self.users.slab[owner.user].group),
                    device_type: (owner.device.0 != 0).then_some(DeviceTypeId(owner.segment.into())),
                    shard: action.draws.shard,
                };
                self.observer.demand(&demand);
            }
        }
    }

    #[inline]
    pub(super) fn meter_movement(&mut self, slot: OwnerSlot, arrives: bool) {
        if !self.is_metering {
            return;
        }
        let owner = &self.owners[slot];
        let group = match owner.kind {
            OwnerKind::Server => None,
            OwnerKind::User if self.model.people.users.is_some() => Some(self.users.slab[owner.user].group),
            _ => return,
        };
        self.observer.movement(&Movement { at: self.now, place: PlaceId(owner.segment.into()), group, arrives });
    }
}
