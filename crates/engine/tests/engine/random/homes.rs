//! Homes with their devices, and limits that count by those.

use quotasim_engine::model::Dimension::{Call, Device, Key, Project, Server, User};
use quotasim_engine::model::*;

use super::games::GROUPS;
use super::{Dice, service};

const DEVICE_TYPES: [&str; 3] = ["thermostat", "camera", "doorbell"];
const BY: [&[Dimension]; 7] = [
    &[Device],
    &[Device],
    &[Project, Device],
    &[Project, User],
    &[Project, User, Device, Call],
    &[User, Device],
    &[Device, Key],
];

pub(super) fn device_type(dice: &mut Dice) -> DeviceTypeId {
    DeviceTypeId::from_index(dice.index(DEVICE_TYPES.len()))
}

pub(super) fn move_in(dice: &mut Dice, model: &mut Model) {
    let people = &mut model.people;
    (people.users, people.places) = (None, Vec::new());
    people.device_types = DEVICE_TYPES.map(String::from).into();
    people.projects = dice.several(0..=3, |_, index| format!("project {index}"));
    people.homes = (0..GROUPS).map(|_| home(dice)).collect();
    for limit in &mut model.service.limits {
        limit.place_quotas.clear();
        if limit.by.contains(&Server) {
            limit.by = dice.any(&BY).to_vec();
        }
        limit.device_type = dice.maybe(3, device_type).filter(|_| limit.when_full != WhenFull::Pace);
        service::keep_to_the_rules(limit);
    }
}

fn home(dice: &mut Dice) -> HomeKind {
    let types = (0..DEVICE_TYPES.len()).map(DeviceTypeId::from_index);
    let mut devices: Vec<_> = types.filter_map(|of| dice.maybe(2, |dice| (of, dice.within(1..=2)))).collect();
    if dice.one_in(2) {
        devices.reverse();
    }
    HomeKind { name: "home".into(), count: dice.any(&[0, 1, 1, 2]), users: dice.within(1..=3), devices }
}
