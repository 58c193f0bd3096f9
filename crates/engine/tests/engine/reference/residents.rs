//! The owners that are there throughout: clients, and homes with their users and devices.

use quotasim_engine::model::{ClientGroupId, DeviceTypeId, GroupId, Owners};

use super::{Past, Who, World};

impl World<'_> {
    pub(super) fn add_clients(&mut self) {
        let mut numbers = 1..;
        for (group, spec) in self.model.people.clients.iter().enumerate() {
            for client in numbers.by_ref().take(spec.count as usize) {
                let who = Who { client: Some(client), ..Who::default() };
                self.appear(Owners::Clients(ClientGroupId::from_index(group)), who, Past::Endless);
            }
        }
    }

    pub(super) fn add_homes(&mut self) {
        let kinds = self.model.people.homes.iter().enumerate();
        let homes = kinds.flat_map(|(kind, spec)| (0..spec.count).map(move |_| (GroupId::from_index(kind), spec)));
        let mut numbered = vec![0; self.model.people.device_types.len()];
        for (home, (kind, spec)) in (1..).zip(homes) {
            let as_user = |user| Who { home: Some(home), user: Some(user), ..Who::default() };
            let users: Vec<_> = (0..spec.users).map(|_| as_user(self.add_user(kind))).collect();
            let mut household: Vec<_> = users.iter().map(|user| (Owners::Users, *user)).collect();
            household.push((Owners::Homes, users[0]));
            let mut devices: Vec<_> = spec.devices.iter().flat_map(|(of, count)| vec![*of; *count as usize]).collect();
            devices.sort();
            for of in devices {
                let device = Some((of, self.device_number(of, numbered[of.index()])));
                numbered[of.index()] += 1;
                household.push((Owners::Devices(Some(of)), Who { device, ..users[0] }));
            }
            self.appear_together(household, Past::Endless);
        }
    }

    /// Devices are numbered type by type, each with a log's extra ones.
    pub(super) fn device_number(&self, of: DeviceTypeId, position: u32) -> u32 {
        let of_type = |of: usize| -> u32 {
            let at_home = self.model.people.homes.iter().flat_map(|kind| {
                kind.devices.iter().filter(move |(other, _)| other.index() == of).map(|(_, each)| kind.count * each)
            });
            let logged = self.replay().map_or(0, |(_, replay)| replay.devices[of]);
            at_home.sum::<u32>().max(logged)
        };
        (0..of.index()).map(of_type).sum::<u32>() + position + 1
    }
}
