//! Those who are there throughout: clients, homes, the homes' users and devices, and the callers that drivers reserve.

use std::ops::Range;

use super::{Caller, Change, Listener, Owner, Population, Since};
use crate::compiled::OwnerKind;
use crate::driver::Reserved;
use crate::model::{DeviceTypeId, GroupId, HomeKind, Model, Owners};
use crate::sim::ids::{DeviceSlot, OwnerSlot, UserSlot};

/// Where the homes of one kind begin in each numbering.
struct Offsets {
    first_home: u32,
    first_user: u32,
    /// For each device type.
    first_devices: Vec<u32>,
}

/// Clients are numbered group by group and devices type by type. The extra ones that drivers reserve follow each.
pub(super) struct Residents {
    pub(super) clients: Vec<Range<u32>>,
    last_client: u32,
    devices: Vec<Range<u32>>,
    offsets: Vec<Offsets>,
    /// The owner of each device, by number, if any workload is for devices.
    device_owners: Vec<OwnerSlot>,
    /// The users that drivers name by position.
    reserved_users: Vec<UserSlot>,
    /// How many of those are not among the concurrent users.
    extra_users: u32,
}

fn reservations(model: &Model) -> impl Iterator<Item = Reserved> {
    model.workloads.iter().filter_map(|workload| Some(workload.trigger.driver()?.reserved()))
}

fn devices_each(kind: &HomeKind, device_type: usize) -> u32 {
    kind.devices.iter().filter(|(id, _)| id.index() == device_type).map(|(_, count)| count).sum()
}

/// The next `count` numbers after `last`.
fn number(last: &mut u32, count: u32) -> Range<u32> {
    *last += count;
    *last - count + 1..*last + 1
}

impl Residents {
    pub(super) fn new(model: &Model) -> Self {
        let people = &model.people;
        let (mut last_client, mut last_home, mut last_user, mut last_device) = (0, 0, 0, 0);
        let clients = people.clients.iter().map(|group| number(&mut last_client, group.count)).collect();
        let last_client = reservations(model).map(|reserved| reserved.clients).fold(last_client, u32::max);
        let offsets = |kind: &HomeKind| Offsets {
            first_home: number(&mut last_home, kind.count).start,
            first_user: number(&mut last_user, kind.count * kind.users).start,
            first_devices: Vec::new(),
        };
        let (mut offsets, mut devices): (Vec<_>, _) = (people.homes.iter().map(offsets).collect(), Vec::new());
        for device_type in 0..people.device_types.len() {
            let before = last_device;
            for (kind, offsets) in people.homes.iter().zip(&mut offsets) {
                offsets
                    .first_devices
                    .push(number(&mut last_device, kind.count * devices_each(kind, device_type)).start);
            }
            let reserved = reservations(model).filter_map(|reserved| reserved.devices.get(device_type).copied());
            last_device = reserved.map(|count| before + count).fold(last_device, u32::max);
            devices.push(before + 1..last_device + 1);
        }
        Self {
            clients,
            last_client,
            devices,
            offsets,
            device_owners: Vec::new(),
            reserved_users: Vec::new(),
            extra_users: 0,
        }
    }
}

impl<'m> Population<'m> {
    pub(in crate::sim) fn last_client(&self) -> u32 {
        self.residents.last_client
    }

    pub(in crate::sim) fn last_device(&self) -> u32 {
        self.residents.devices.last().map_or(0, |last| last.end - 1)
    }

    /// The numbers of the devices of one type; none if there is no such type.
    pub(in crate::sim) fn devices_of(&self, kind: DeviceTypeId) -> Range<u32> {
        self.residents.devices.get(kind.index()).cloned().unwrap_or_default()
    }

    pub(in crate::sim) fn reserved_users(&self) -> &[UserSlot] {
        &self.residents.reserved_users
    }

    /// The concurrent users, and those that exist only for a driver.
    pub(in crate::sim) fn all_users(&self) -> u32 {
        self.concurrent_users() + self.residents.extra_users
    }

    pub(super) fn add_residents(&mut self, run: &mut impl Listener<'m>, model: &Model) {
        for number in self.residents.clients.clone().into_iter().flatten() {
            let client = Owner { caller: Caller::client(number), kind: OwnerKind::Client, ..Owner::default() };
            let slot = self.add_owner(run, client, Since::Always);
            run.announce(self, Change::OwnerReady(slot, Since::Always));
        }
        self.add_homes(run, model);
        let count = reservations(model).map(|reserved| reserved.users).max().unwrap_or(0) as usize;
        let mut reserved: Vec<_> = self.users.present.iter().copied().take(count).collect();
        while reserved.len() < count {
            let user = self.add_user(run, GroupId(0), Since::Always);
            reserved.push(user);
            // Without a shape to follow, they are the concurrent users.
            if self.people.users.is_some() {
                self.users.present.pop();
                self.users.slab[user].is_present = false;
                self.residents.extra_users += 1;
            }
        }
        reserved.iter().for_each(|&user| self.users.slab[user].references.retain());
        self.residents.reserved_users = reserved;
    }

    fn add_homes(&mut self, run: &mut impl Listener<'m>, model: &Model) {
        let kinds =
            || model.workloads.iter().flat_map(|workload| [workload.owners, workload.actors()]).map(OwnerKind::from);
        let [homes_own, users_own, devices_own] =
            [OwnerKind::Home, OwnerKind::User, OwnerKind::Device].map(|kind| kinds().any(|of| of == kind));
        if devices_own {
            self.residents.device_owners.resize(self.last_device() as usize + 1, OwnerSlot::default());
        }
        let (since, mut household) = (Since::Always, Vec::new());
        for (group, kind) in self.people.homes.iter().enumerate() {
            for _ in 0..kind.count {
                let mut first = None;
                for _ in 0..kind.users {
                    let user = self.add_user(run, GroupId::from_index(group), since);
                    let owner = Owner { user, caller: Caller::user(self.users.last_number), ..Owner::default() };
                    first.get_or_insert(owner);
                    if users_own {
                        let slot = self.add_owner(run, owner, since);
                        self.users.slab[user].set_owner(slot);
                        household.push(slot);
                    }
                }
                let Some(first) = first else { continue };
                if homes_own {
                    household.push(self.add_owner(run, Owner { kind: OwnerKind::Home, ..first }, since));
                }
                for device_type in (0..self.residents.devices.len()).filter(|_| devices_own) {
                    for number in self.devices_at_home(first.user, device_type) {
                        let (device, segment) = (DeviceSlot(number), device_type as u8);
                        let slot =
                            self.add_owner(run, Owner { kind: OwnerKind::Device, device, segment, ..first }, since);
                        self.residents.device_owners[number as usize] = slot;
                        household.push(slot);
                    }
                }
                // Only now, since a trigger that fans out looks for the rest of the home.
                household.drain(..).for_each(|slot| run.announce(self, Change::OwnerReady(slot, since)));
            }
        }
    }

    /// The owner itself, or the device's own owner if this one only acts for it as another user of the home.
    pub(in crate::sim) fn lasting_owner(&self, slot: OwnerSlot) -> OwnerSlot {
        match self.owners[slot] {
            Owner { kind: OwnerKind::Device, device, .. } => self.residents.device_owners[device.0 as usize],
            _ => slot,
        }
    }

    /// The kind of the user's home, where that kind begins, and the home's position in it.
    fn address(&self, user: UserSlot) -> Option<(&HomeKind, &Offsets, u32)> {
        let user = self.user(user);
        let (kind, offsets) = (self.people.homes.get(user.group.index())?, &self.residents.offsets[user.group.index()]);
        let position = user.number.checked_sub(offsets.first_user)?.checked_div(kind.users)?;
        (position < kind.count).then_some((kind, offsets, position))
    }

    /// The number of the user's home; 0 if it has none.
    pub(in crate::sim) fn home_of(&self, user: UserSlot) -> u32 {
        self.address(user).map_or(0, |(_, offsets, position)| offsets.first_home + position)
    }

    fn devices_at_home(&self, user: UserSlot, device_type: usize) -> Range<u32> {
        let Some((kind, offsets, position)) = self.address(user) else { return 0..0 };
        let each = devices_each(kind, device_type);
        let first = offsets.first_devices[device_type] + position * each;
        first..first + each
    }

    /// Adds the users or the devices of a user's home to `found`.
    pub(super) fn find_at_home(&self, user: UserSlot, wanted: Owners, found: &mut Vec<OwnerSlot>) {
        if let Owners::Devices(only) = wanted {
            let types = (0..self.residents.devices.len()).filter(|&kind| only.is_none_or(|only| only.index() == kind));
            let devices = types.flat_map(|kind| self.devices_at_home(user, kind));
            found.extend(devices.map(|number| self.residents.device_owners[number as usize]));
        } else if let Some((kind, offsets, position)) = self.address(user) {
            // Homes' users never leave, so their slots are their numbers.
            let first = offsets.first_user + position * kind.users;
            found.extend((first..first + kind.users).filter_map(|slot| self.users.slab[UserSlot(slot)].owner()));
        }
    }
}
