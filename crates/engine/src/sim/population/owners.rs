//! An owner is whoever a workload fires for. A user is a new owner on each server, so that an action stays on the
//! server where it began.

use std::ops::Index;

use super::{Change, Listener, Population};
use crate::compiled::OwnerKind;
use crate::model::{DeviceTypeId, Dimension, GroupId, Owners, PlaceId, Workload};
use crate::sim::ids::{DeviceSlot, KeySlot, OwnerSlot, RefCount, Serial, ServerSlot, UserSlot};
use crate::units::Span;

/// Whoever has a cache and queues, and holds locks: a server, or else a client, or else a user. Never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::sim) struct Caller(u32);

impl Caller {
    pub(in crate::sim) const NOBODY: Self = Self(0);
    const NUMBER: u32 = (1 << 30) - 1;
    const SERVER: u32 = 1 << 30;
    const CLIENT: u32 = 2 << 30;
    const USER: u32 = 3 << 30;

    pub(in crate::sim) fn server(number: u32) -> Self {
        Self(Self::SERVER | number)
    }

    pub(in crate::sim) fn client(number: u32) -> Self {
        Self(Self::CLIENT | number)
    }

    pub(in crate::sim) fn user(number: u32) -> Self {
        Self(Self::USER | number)
    }

    /// What a limit must count by to have a counter for each caller like this one.
    #[inline]
    pub(in crate::sim) fn dimension(self) -> Dimension {
        match self.0 & !Self::NUMBER {
            Self::SERVER => Dimension::Server,
            Self::CLIENT => Dimension::Client,
            _ => Dimension::User,
        }
    }

    /// Its number as a server, a client or a user; 0 if it is another kind of caller.
    #[inline(always)]
    pub(in crate::sim) fn number_as(self, dimension: Dimension) -> u32 {
        if self.dimension() == dimension { self.0 & Self::NUMBER } else { 0 }
    }
}

/// All that a request needs to know of who made it, in half a cache line. Only the population changes it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(in crate::sim) struct Owner {
    pub(in crate::sim) server: ServerSlot,
    pub(in crate::sim) user: UserSlot,
    pub(in crate::sim) device: DeviceSlot,
    pub(in crate::sim) caller: Caller,
    pub(in crate::sim) serial: Serial,
    /// Held by its own presence, by its firings, actions and streams, and for a server by its users.
    pub(in crate::sim) references: RefCount,
    /// The key that most of its steps use, which saves looking that key up.
    pub(in crate::sim) own_key: KeySlot,
    /// A bit for each awaited workload that has completed for it.
    pub(in crate::sim) completed: u16,
    pub(in crate::sim) kind: OwnerKind,
    /// Its device's type, or else its server's place.
    pub(in crate::sim) segment: u8,
}

impl Owner {
    #[inline(always)]
    pub(in crate::sim) fn is_present(&self) -> bool {
        self.serial != Serial::ABSENT
    }

    #[inline]
    pub(in crate::sim) fn device_type(&self) -> Option<DeviceTypeId> {
        (self.device != DeviceSlot::NONE).then_some(DeviceTypeId(self.segment.into()))
    }
}

/// Since when an owner has been there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::sim) enum Since {
    Now,
    /// For so long before 0s.
    Before(Span),
    /// With no finite age: nothing ends its stay.
    Always,
}

impl Index<OwnerSlot> for Population<'_> {
    type Output = Owner;

    #[inline(always)]
    fn index(&self, slot: OwnerSlot) -> &Owner {
        &self.owners[slot]
    }
}

impl<'m> Population<'m> {
    pub(super) fn add_owner(&mut self, run: &mut impl Listener<'m>, owner: Owner, since: Since) -> OwnerSlot {
        self.last_serial.0 += 1;
        let slot = self.add_temporary_owner(Owner { serial: self.last_serial, ..owner });
        run.announce(self, Change::OwnerAdded(slot, since));
        slot
    }

    /// Adds an owner without triggers. The caller holds the first reference to it.
    pub(in crate::sim) fn add_temporary_owner(&mut self, owner: Owner) -> OwnerSlot {
        self.users.slab[owner.user].references.retain();
        if owner.kind != OwnerKind::Server && owner.server != ServerSlot::NONE {
            self.retain(self.servers.slab[owner.server].owner);
        }
        self.owners.insert(Owner { references: RefCount::ONE, own_key: KeySlot::NONE, ..owner })
    }

    pub(super) fn remove_owner(&mut self, run: &mut impl Listener<'m>, slot: OwnerSlot) {
        run.announce(self, Change::OwnerLeaving(slot));
        self.owners[slot].serial = Serial::ABSENT;
        run.announce(self, Change::OwnerLeft(slot));
    }

    #[inline]
    pub(in crate::sim) fn retain(&mut self, slot: OwnerSlot) {
        self.owners[slot].references.retain();
    }

    /// Returns true if that was the last reference. The caller must then call [`Population::free`].
    #[inline]
    pub(in crate::sim) fn release(&mut self, slot: OwnerSlot) -> bool {
        let owner = &mut self.owners[slot];
        let was_last = owner.references.release();
        if was_last {
            owner.serial = Serial::ABSENT;
        }
        was_last
    }

    /// Frees an owner's slot. Returns its server's owner, to which the caller must release a reference.
    pub(in crate::sim) fn free(&mut self, slot: OwnerSlot) -> Option<OwnerSlot> {
        let owner = self.owners[slot];
        self.owners.free(slot);
        self.users.release(owner.user);
        if owner.kind == OwnerKind::Server {
            self.servers.slab[owner.server].members = Vec::new();
            self.servers.slab.free(owner.server);
        }
        (owner.kind != OwnerKind::Server && owner.server != ServerSlot::NONE)
            .then(|| self.servers.slab[owner.server].owner)
    }

    pub(in crate::sim) fn set_own_key(&mut self, slot: OwnerSlot, key: KeySlot) {
        self.owners[slot].own_key = key;
    }

    pub(in crate::sim) fn mark_completed(&mut self, slot: OwnerSlot, gate: u16) {
        self.owners[slot].completed |= gate;
    }

    /// Whether a workload is for this owner, who is of the workload's kind.
    #[inline]
    pub(in crate::sim) fn is_selected(&self, workload: &Workload, slot: OwnerSlot) -> bool {
        let owner = &self.owners[slot];
        let is_meant = match workload.owners {
            Owners::Clients(group) => {
                self.residents.clients[group.index()].contains(&owner.caller.number_as(Dimension::Client))
            }
            Owners::Devices(Some(kind)) => kind.0 == u16::from(owner.segment),
            _ => true,
        };
        is_meant
            && (workload.places.is_empty() || workload.places.contains(&PlaceId(owner.segment.into())))
            && self.is_in_groups(&workload.groups, slot)
    }

    /// Groups divide users, so they never leave out a server.
    #[inline]
    fn is_in_groups(&self, groups: &[GroupId], slot: OwnerSlot) -> bool {
        let user = self.owners[slot].user;
        groups.is_empty() || user == UserSlot::NONE || groups.contains(&self.users.slab[user].group)
    }

    /// Overwrites `targets` with the owners that a firing of this owner can be handed to.
    pub(in crate::sim) fn find_targets(&self, workload: &Workload, slot: OwnerSlot, targets: &mut Vec<OwnerSlot>) {
        targets.clear();
        match (workload.fan_out, self.owners[slot]) {
            (None, _) => targets.push(slot),
            (Some(_), Owner { kind: OwnerKind::Server, server, .. }) => {
                let members = self.servers.slab[server].members.iter();
                targets.extend(members.filter(|&&member| self.is_in_groups(&workload.groups, member)));
            }
            (Some(fan_out), owner) => self.find_at_home(owner.user, fan_out.target(), targets),
        }
    }

    pub(in crate::sim) fn owners_of_kind(&self, kind: OwnerKind) -> Vec<OwnerSlot> {
        self.owners.slots().filter(|&slot| self.owners[slot].kind == kind && self.owners[slot].is_present()).collect()
    }

    pub(in crate::sim) fn owner_count(&self) -> usize {
        self.owners.len()
    }

    #[inline(always)]
    pub(in crate::sim) fn prefetch_owner(&self, slot: OwnerSlot) {
        self.owners.prefetch(slot);
    }
}
