//! Those who are there throughout: clients, homes, and the homes' users and devices.

use std::ops::Range;

use super::Sim;
use super::owners::{Caller, DeviceSlot, Owner, OwnerSlot, Since};
use super::users::UserSlot;
use crate::compiled::OwnerKind;
use crate::limiter::{InitialState, RowOf};
use crate::model::{ClientGroupId, DeviceTypeId, GroupId, HomeKind, Model, Owners, Replay, Trigger};

/// Where the homes of one kind begin in each numbering.
struct Estate {
    first_home: u32,
    /// For each device type.
    first_devices: Vec<u32>,
    first_user: u32,
}

/// Clients are numbered group by group and devices type by type, each followed by a log's extra ones.
pub(super) struct Residents {
    clients: Vec<Range<u32>>,
    last_client: u32,
    devices: Vec<Range<u32>>,
    estates: Vec<Estate>,
    /// The owner of each device, by number, if devices own anything.
    device_owners: Vec<OwnerSlot>,
}

fn replays(model: &Model) -> impl Iterator<Item = &Replay> {
    model.workloads.iter().filter_map(|workload| match &workload.trigger {
        Trigger::Replay(replay) => Some(replay),
        _ => None,
    })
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
        let mut last_client = 0;
        let clients = people.clients.iter().map(|group| number(&mut last_client, group.count)).collect();
        let last_client = replays(model).map(|replay| replay.clients).fold(last_client, u32::max);
        let (mut last_home, mut last_user, mut last_device) = (0, 0, 0);
        let estate = |kind: &HomeKind| Estate {
            first_home: number(&mut last_home, kind.count).start,
            first_user: number(&mut last_user, kind.count * kind.users).start,
            first_devices: Vec::new(),
        };
        let mut estates: Vec<_> = people.homes.iter().map(estate).collect();
        let mut devices = Vec::new();
        for device_type in 0..people.device_types.len() {
            let before = last_device;
            for (kind, estate) in people.homes.iter().zip(&mut estates) {
                estate.first_devices.push(number(&mut last_device, kind.count * devices_each(kind, device_type)).start);
            }
            let logged = replays(model).filter_map(|replay| replay.devices.get(device_type));
            last_device = logged.map(|count| before + count).fold(last_device, u32::max);
            devices.push(before + 1..last_device + 1);
        }
        Self { clients, last_client, devices, estates, device_owners: Vec::new() }
    }

    pub(super) fn clients_of(&self, group: ClientGroupId) -> Range<u32> {
        self.clients[group.index()].clone()
    }

    pub(super) fn devices_of(&self, kind: DeviceTypeId) -> Range<u32> {
        self.devices[kind.index()].clone()
    }

    fn last_device(&self) -> u32 {
        self.devices.last().map_or(0, |last| last.end - 1)
    }

    /// Clients and devices.
    pub(super) fn count(&self) -> usize {
        self.last_client as usize + self.last_device() as usize
    }
}

impl Sim<'_> {
    pub(super) fn settle_residents(&mut self) {
        let since = Since::Always;
        for number in self.residents.clients.clone().into_iter().flatten() {
            let owner = self.add_owner(
                Owner { caller: Caller::client(number), kind: OwnerKind::Client, ..Owner::default() },
                since,
            );
            self.enrol(owner, since);
        }
        self.settle_homes();
        self.settle_log_users(replays(self.model).map(|replay| replay.users).max().unwrap_or(0));
        for &id in &self.plan.limits_in_use {
            let limiter = &mut self.limiters[id.index()];
            let last = match (limiter.row_of(), limiter.limit.device_type) {
                (Some(RowOf::Client), _) => self.residents.last_client,
                (Some(RowOf::Device), None) => self.residents.last_device(),
                (Some(RowOf::Device), Some(kind)) => self.residents.devices_of(kind).end,
                _ => continue,
            };
            limiter.open_row(last, InitialState::default());
        }
    }

    fn settle_homes(&mut self) {
        let since = Since::Always;
        let plan = self.plan;
        let owns = |kind| plan.workloads.iter().any(|workload| workload.kind == kind || workload.actor == kind);
        let (homes_own, users_own, devices_own) =
            (owns(OwnerKind::Home), owns(OwnerKind::User), owns(OwnerKind::Device));
        if devices_own {
            self.residents.device_owners.resize(self.residents.last_device() as usize + 1, OwnerSlot::default());
        }
        let (mut home, mut household) = (0, Vec::new());
        for (group, kind) in self.model.people.homes.iter().enumerate() {
            for _ in 0..kind.count {
                home += 1;
                let mut first = None;
                for _ in 0..kind.users {
                    let user = self.add_user(GroupId::from_index(group));
                    self.users.slab[user].seat = home;
                    let owner = Owner { user, caller: Caller::user(self.users.numbered), ..Owner::default() };
                    first.get_or_insert(owner);
                    if users_own {
                        let slot = self.add_owner(owner, since);
                        self.users.slab[user].owner = Some(slot);
                        household.push(slot);
                    }
                }
                let Some(first) = first else { continue };
                if homes_own {
                    household.push(self.add_owner(Owner { kind: OwnerKind::Home, ..first }, since));
                }
                for device_type in (0..self.residents.devices.len()).filter(|_| devices_own) {
                    for number in self.devices_at_home(first.user, device_type) {
                        let (device, segment) = (DeviceSlot(number), device_type as u8);
                        let slot = self.add_owner(Owner { kind: OwnerKind::Device, device, segment, ..first }, since);
                        self.residents.device_owners[number as usize] = slot;
                        household.push(slot);
                    }
                }
                // Only now, since a trigger that fans out looks for the rest of the home.
                household.drain(..).for_each(|slot| self.enrol(slot, since));
            }
        }
    }

    /// The owner itself, or the device that it stands for in an action made as another user of the home.
    pub(super) fn lasting_owner(&self, slot: OwnerSlot) -> OwnerSlot {
        match self.owners[slot] {
            Owner { kind: OwnerKind::Device, device, .. } => self.residents.device_owners[device.0 as usize],
            _ => slot,
        }
    }

    /// The number of the user's home; 0 if it has none.
    pub(super) fn home_of(&self, user: UserSlot) -> u32 {
        if self.model.people.homes.is_empty() { 0 } else { self.users.slab[user].seat }
    }

    /// The kind of the user's home, that kind's estate, and the home's position in it.
    fn address(&self, user: UserSlot) -> (&HomeKind, &Estate, u32) {
        let user = &self.users.slab[user];
        let estate = &self.residents.estates[user.group.index()];
        (&self.model.people.homes[user.group.index()], estate, user.seat - estate.first_home)
    }

    fn devices_at_home(&self, user: UserSlot, device_type: usize) -> Range<u32> {
        let (kind, estate, position) = self.address(user);
        let each = devices_each(kind, device_type);
        let first = estate.first_devices[device_type] + position * each;
        first..first + each
    }

    /// Adds the users or the devices of a user's home to `found`.
    pub(super) fn find_at_home(&self, user: UserSlot, wanted: Owners, found: &mut Vec<OwnerSlot>) {
        if let Owners::Devices(only) = wanted {
            let types = (0..self.residents.devices.len()).filter(|&kind| only.is_none_or(|only| only.index() == kind));
            let devices = types.flat_map(|kind| self.devices_at_home(user, kind));
            found.extend(devices.map(|number| self.residents.device_owners[number as usize]));
        } else {
            // Homes' users never leave, so their slots are their numbers.
            let (kind, estate, position) = self.address(user);
            let first = estate.first_user + position * kind.users;
            found.extend((first..first + kind.users).filter_map(|slot| self.users.slab[UserSlot(slot)].owner));
        }
    }
}
