//! Owners: whoever a workload fires for. A user is a new owner on each server, so that actions begun on one stay there.

use super::Sim;
use super::keys::KeySlot;
use super::servers::ServerSlot;
use super::users::UserSlot;
use crate::compiled::{Compiled, CompiledWorkload, OwnerKind};
use crate::model::{self, Dimension, GroupId, PlaceId, Trigger, WorkloadId};
use crate::slab::{Slab, slots};
use crate::units::Span;

/// A [`Caller`] has 30 bits for a number.
pub(super) const MOST_APPEARANCES: u32 = 1_000_000_000;

slots! {
    /// An [`Owner`].
    OwnerSlot;
    /// A device's number; 0 for none. Devices stay, so it is also its slot.
    DeviceSlot;
}

/// Who has a cache and queues, and holds locks: a server, or else a client, or else a user. Never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Caller(u32);

impl Caller {
    pub(super) const NOBODY: Self = Self(0);
    const NUMBER: u32 = (1 << 30) - 1;
    const SERVER: u32 = 1 << 30;
    const CLIENT: u32 = 2 << 30;
    const USER: u32 = 3 << 30;

    pub(super) fn server(number: u32) -> Self {
        Self(Self::SERVER | number)
    }

    pub(super) fn client(number: u32) -> Self {
        Self(Self::CLIENT | number)
    }

    pub(super) fn user(number: u32) -> Self {
        Self(Self::USER | number)
    }

    #[inline]
    fn number_as(self, kind: u32) -> u32 {
        if self.0 & !Self::NUMBER == kind { self.0 & Self::NUMBER } else { 0 }
    }

    /// What a limit must count by to have a counter for each caller like this one.
    pub(super) fn dimension(self) -> Dimension {
        match self.0 & !Self::NUMBER {
            Self::SERVER => Dimension::Server,
            Self::CLIENT => Dimension::Client,
            _ => Dimension::User,
        }
    }

    /// 0 unless it is a server.
    pub(super) fn server_number(self) -> u32 {
        self.number_as(Self::SERVER)
    }

    /// 0 unless it is a user.
    pub(super) fn user_number(self) -> u32 {
        self.number_as(Self::USER)
    }

    /// 0 unless it is a client.
    #[inline]
    pub(super) fn client_number(self) -> u32 {
        self.number_as(Self::CLIENT)
    }
}

/// All that a request needs to know of who made it, in half a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Owner {
    pub(super) server: ServerSlot,
    pub(super) user: UserSlot,
    pub(super) device: DeviceSlot,
    pub(super) caller: Caller,
    /// Its order of appearance; 0 once it has gone.
    pub(super) serial: u32,
    /// Its own presence, its firings, actions and streams, and for a server its users.
    pub(super) pins: u32,
    pub(super) own_key: KeySlot,
    /// The awaited workloads that have completed for it.
    pub(super) done: u16,
    pub(super) kind: OwnerKind,
    /// Its device's type, or else its server's place.
    pub(super) segment: u8,
}

pub(super) struct Owners {
    pub(super) slab: Slab<OwnerSlot, Owner>,
    pub(super) appeared: u32,
    /// For each kind, the workloads whose trigger its owners have.
    workloads: [Vec<WorkloadId>; 6],
}

impl Owners {
    pub(super) fn new(plan: &Compiled<'_>) -> Self {
        let mut workloads: [Vec<WorkloadId>; 6] = Default::default();
        for workload in plan.workloads.iter().filter(|workload| workload.spec.trigger != Trigger::Called) {
            workloads[workload.kind as usize].push(workload.id);
        }
        Self { slab: Slab::default(), appeared: 0, workloads }
    }
}

impl std::ops::Index<OwnerSlot> for Owners {
    type Output = Owner;
    #[inline]
    fn index(&self, slot: OwnerSlot) -> &Owner {
        &self.slab[slot]
    }
}

impl std::ops::IndexMut<OwnerSlot> for Owners {
    #[inline]
    fn index_mut(&mut self, slot: OwnerSlot) -> &mut Owner {
        &mut self.slab[slot]
    }
}

/// Whether an owner appears during the run, or was there before it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Since {
    Now,
    /// For so long before 0s.
    Before(Span),
    /// With no finite age: nothing ends its stay.
    Always,
}

impl<'m> Sim<'m> {
    /// Makes an owner present. `enrol` then gives it its triggers.
    pub(super) fn add_owner(&mut self, owner: Owner, since: Since) -> OwnerSlot {
        self.owners.appeared += 1;
        let slot = self.add_passing_owner(Owner { serial: self.owners.appeared, ..owner });
        self.begin_play(slot, since);
        self.look_up_own_key(slot);
        slot
    }

    /// An owner without triggers, which goes with its last pin; the caller has the first.
    pub(super) fn add_passing_owner(&mut self, owner: Owner) -> OwnerSlot {
        self.users.slab[owner.user].pins += 1;
        if owner.kind != OwnerKind::Server && owner.server != ServerSlot::NONE {
            self.pin(self.servers.slab[owner.server].owner);
        }
        self.owners.slab.insert(Owner { pins: 1, own_key: KeySlot::NONE, ..owner })
    }

    pub(super) fn enrol(&mut self, slot: OwnerSlot, since: Since) {
        self.meter_movement(slot, true);
        self.for_workloads_of(slot, |sim, workload| sim.arm_trigger(workload, slot, since));
    }

    pub(super) fn dismiss(&mut self, slot: OwnerSlot) {
        self.meter_movement(slot, false);
        self.for_workloads_of(slot, |sim, workload| sim.disarm_trigger(workload, slot));
        self.owners[slot].serial = 0;
        self.skip_hopeless_firings(slot);
        self.unpin(slot);
    }

    #[inline]
    fn for_workloads_of(&mut self, slot: OwnerSlot, mut visit: impl FnMut(&mut Self, &'m CompiledWorkload<'m>)) {
        let kind = self.owners[slot].kind as usize;
        for position in 0..self.owners.workloads[kind].len() {
            let workload = &self.plan.workloads[self.owners.workloads[kind][position].index()];
            if self.applies(workload, slot) {
                visit(self, workload);
            }
        }
    }

    /// Whether a workload is for this owner, who is of its kind.
    #[inline]
    pub(super) fn applies(&self, workload: &CompiledWorkload<'_>, slot: OwnerSlot) -> bool {
        let (spec, owner) = (workload.spec, &self.owners[slot]);
        let is_meant = match spec.owners {
            model::Owners::Clients(group) => self.residents.clients_of(group).contains(&owner.caller.client_number()),
            model::Owners::Devices(Some(kind)) => kind.0 == u16::from(owner.segment),
            _ => true,
        };
        is_meant
            && (spec.places.is_empty() || spec.places.contains(&PlaceId(owner.segment.into())))
            && self.is_in_groups(&spec.groups, slot)
    }

    /// Groups are of users; they do not leave out a server.
    #[inline]
    pub(super) fn is_in_groups(&self, groups: &[GroupId], slot: OwnerSlot) -> bool {
        let user = self.owners[slot].user;
        groups.is_empty() || user == UserSlot::NONE || groups.contains(&self.users.slab[user].group)
    }

    #[inline]
    pub(super) fn pin(&mut self, slot: OwnerSlot) {
        self.owners[slot].pins += 1;
    }

    #[inline]
    pub(super) fn unpin(&mut self, slot: OwnerSlot) {
        self.owners[slot].pins -= 1;
        if self.owners[slot].pins == 0 {
            self.free_owner(slot);
        }
    }

    #[inline(never)]
    fn free_owner(&mut self, slot: OwnerSlot) {
        let owner = self.owners[slot];
        self.owners[slot].serial = 0;
        self.skip_hopeless_firings(slot);
        self.owners.slab.free(slot);
        self.keys.unpin(owner.own_key);
        self.merges.forget(slot, self.plan);
        if owner.kind == OwnerKind::Row {
            self.replays.forget(slot);
        }
        self.unpin_user(owner.user);
        if owner.kind == OwnerKind::Server {
            self.free_server(owner.server);
        } else if owner.server != ServerSlot::NONE {
            self.unpin(self.servers.slab[owner.server].owner);
        }
    }
}
