//! What the reference lacks: places, homes, fan-out, locks, streams, merging, logs, and workloads that need others.

use quotasim_engine::model::*;
use quotasim_engine::{Bytes, Share, Varying};

use super::{Dice, log, people, plain, service, workloads};

/// A model that may use anything.
pub(crate) fn rich(dice: &mut Dice) -> Model {
    let mut model = plain(dice);
    if model.people.users.is_none() || dice.one_in(4) {
        move_into_homes(dice, &mut model);
    } else {
        grow_the_game(dice, &mut model);
    }
    model.workloads = dice.several(2..=6, |dice, index| workload(dice, index, &model));
    (0..model.workloads.len()).for_each(|index| tie_to_others(dice, index, &mut model));
    model.workloads.extend(dice.maybe(4, |dice| log::workload(dice, &model)));
    model
}

fn grow_the_game(dice: &mut Dice, model: &mut Model) {
    let count = if model.people.places.is_empty() { 0 } else { dice.within(1..=3) };
    let any_place = |dice: &mut Dice| PlaceId::from_index(dice.index(count as usize));
    model.people.places = dice.several(count..=count, |dice, _| {
        let place = people::place(dice);
        let ways = dice.within(0..=2);
        Place {
            share: Share(1.0 / f64::from(count)),
            stay: dice.maybe(2, |dice| dice.varying(2..=30)),
            lifetime: dice.maybe(3, |dice| dice.span(2..=30)).filter(|_| !matches!(place.hosting, Hosting::Fleet(_))),
            next: dice.several(ways..=ways, |dice, _| (any_place(dice), Share(1.0 / f64::from(ways)))),
            ..place
        }
    });
    let users = model.people.users.as_mut().unwrap();
    users.session = dice.maybe(2, |dice| dice.varying(6..=60));
    users.groups = [0.3, 0.7].map(|share| Group { name: format!("{share}"), share: Share(share) }).into();
    users.teams = vec![Team { name: "guild".into(), size: dice.within(1..=5) }];
    for limit in model.service.limits.iter_mut().filter(|limit| limit.bytes_rounded_to.is_none()) {
        limit.quota = service::quota(dice, 1);
    }
    for incident in model.incidents.iter_mut().filter(|_| count > 0) {
        if let IncidentKind::Restart { places, .. } = &mut incident.kind {
            places.extend(dice.maybe(2, any_place));
        }
    }
}

fn move_into_homes(dice: &mut Dice, model: &mut Model) {
    let people = &mut model.people;
    (people.users, people.places) = (None, Vec::new());
    people.device_types = vec!["thermostat".into(), "camera".into()];
    people.homes = dice.several(2..=2, |dice, index| HomeKind {
        name: format!("home {index}"),
        count: dice.within(0..=2),
        users: dice.within(1..=2),
        devices: dice.several(0..=2, |dice, kind| (DeviceTypeId::from_index(kind), dice.within(1..=2))),
    });
    for limit in &mut model.service.limits {
        limit.place_quotas.clear();
        limit.by.iter_mut().filter(|by| **by == Dimension::Server).for_each(|by| *by = Dimension::Device);
        limit.device_type = dice.maybe(3, |dice| DeviceTypeId::from_index(dice.index(2)));
    }
}

fn workload(dice: &mut Dice, index: usize, model: &Model) -> Workload {
    use Variable::{Device, Home, Other, Peer, Shard};
    let mut workload = workloads::workload(dice, index, model);
    let has_homes = !model.people.homes.is_empty();
    let devices = Owners::Devices(dice.maybe(2, |dice| DeviceTypeId::from_index(dice.index(2))));
    if has_homes {
        workload.owners = dice.any(&[Owners::Users, Owners::Homes, devices]);
    }
    let targets = match workload.owners {
        Owners::Servers => Some(Owners::Users),
        Owners::Homes | Owners::Users if has_homes => Some(dice.any(&[Owners::Users, devices])),
        _ => None,
    };
    workload.fan_out = targets.and_then(|to| dice.any(&[None, None, Some(FanOut::Each(to)), Some(FanOut::Any(to))]));
    if !matches!(workload.owners, Owners::Clients(_)) {
        workload.groups.extend(dice.maybe(5, |dice| GroupId::from_index(dice.index(2))));
        let places = model.people.places.len();
        workload.places.extend((places > 0 && dice.one_in(4)).then(|| PlaceId::from_index(dice.index(places))));
    }
    workload.spread = Some(Spread { keys: dice.within(1..=5), skew: dice.any(&[0.0, 1.2]) });
    workload.merge = dice.maybe(6, |dice| Merge {
        gaps: dice.several(0..=2, |dice, _| dice.span(0..=6)),
        reset_after: dice.maybe(2, |dice| dice.span(1..=10)),
    });
    workload.kick = dice.share(Share::NONE);
    workload.role = dice.maybe(2, |dice| (dice.any(&[Role::Load, Role::Save, Role::FinalSave]), SaveId(0)));
    let variables =
        if has_homes { [Home, Device, Shard, Other] } else { [Variable::Team(TeamId(0)), Peer, Shard, Other] };
    for step in &mut workload.steps {
        if dice.one_in(3) {
            step.key = workloads::template("k", dice.any(&variables));
        }
        if dice.one_in(6) {
            step.size = Varying::lognormal(Bytes(500), Bytes(3000));
        }
        if model.service.calls[step.call.index()].legs.len() == 2 && !step.cancel {
            step.lock = dice.maybe(2, lock);
        }
    }
    workload
}

fn lock(dice: &mut Dice) -> Lock {
    let take = Lock::Take {
        retry: dice.maybe(2, workloads::retry),
        steal_after: dice.maybe(2, |dice| dice.span(0..=6)),
        expires_after: dice.maybe(3, |dice| dice.span(1..=20)),
        writes_when_held: dice.one_in(2),
    };
    dice.any(&[take.clone(), take, Lock::Keep, Lock::Release])
}

fn actors(workload: &Workload) -> Owners {
    workload.fan_out.map_or(workload.owners, |(FanOut::Each(actors) | FanOut::Any(actors))| actors)
}

fn tie_to_others(dice: &mut Dice, index: usize, model: &mut Model) {
    let (all, own) = (&model.workloads, actors(&model.workloads[index]));
    let mut any_of = |one_in: u32, fits: &dyn Fn(usize) -> bool| {
        let fitting: Vec<_> = (0..all.len()).filter(|other| fits(*other)).map(WorkloadId::from_index).collect();
        (!fitting.is_empty() && dice.one_in(one_in)).then(|| dice.any(&fitting))
    };
    let is_alike = |other: usize| all[other].owners == own && all[other].fan_out.is_none();
    let is_its_server = |other: usize| own == Owners::Users && actors(&all[other]) == Owners::Servers;
    let after = any_of(3, &|other| other < index && (actors(&all[other]) == own || is_its_server(other)));
    // Each action sets off one more at the most, so that a cycle does not multiply.
    let is_single = |other: usize| all[other].count == 1 && !matches!(all[other].trigger, Trigger::Loop(_));
    let follower = any_of(3, &|other| is_alike(other) && is_single(other));
    let (extend, stop) = (any_of(2, &is_alike), any_of(2, &is_alike));
    let workload = &mut model.workloads[index];
    workload.after = after;
    let on = dice.any(&[Ending::Completed, Ending::Lost, Ending::Unknown]);
    workload.follow_ups.extend(follower.map(|workload| FollowUp { on, workload }));
    workload.stream = dice.maybe(5, |dice| Stream {
        watch: dice.maybe(2, |dice| dice.varying(0..=40)),
        lives: dice.span(1..=10),
        extend: extend.map(|workload| Extend { workload, every: dice.varying(1..=8), times: dice.maybe(2, |_| 2) }),
        stop,
        reopen: dice.maybe(2, |dice| dice.span(0..=4)),
    });
}
