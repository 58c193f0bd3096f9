//! A workload's owners in a game of several places or among homes, and the keys that follow from that.

use quotasim_engine::model::*;

use super::games::{GROUPS, TEAMS};
use super::{Dice, homes, workloads};

pub(super) fn workload(dice: &mut Dice, index: usize, model: &Model) -> Workload {
    use Variable::{Device, Home, Other, Peer, Shard, Team};
    let mut workload = workloads::workload(dice, index, model);
    let has_homes = !model.people.homes.is_empty();
    let devices = Owners::Devices(dice.maybe(2, homes::device_type));
    if has_homes && !dice.one_in(8) {
        workload.owners = dice.any(&[Owners::Users, Owners::Homes, devices]);
    } else if !model.people.places.is_empty() && workload.owners == Owners::Users && dice.one_in(4) {
        workload.owners = Owners::Servers;
    }
    let targets = match workload.owners {
        Owners::Servers => Some(Owners::Users),
        Owners::Homes | Owners::Users if has_homes => Some(dice.any(&[Owners::Users, devices, devices])),
        _ => None,
    };
    let fan_outs = |to| [None, None, Some(FanOut::Each(to)), Some(FanOut::Each(to)), Some(FanOut::Any(to))];
    workload.fan_out = targets.and_then(|to| dice.any(&fan_outs(to)));
    workload.count = workload.count.min(3);
    if !matches!(workload.owners, Owners::Clients(_)) {
        workload.groups = some_of(dice, GROUPS).into_iter().map(GroupId::from_index).collect();
        workload.places = some_of(dice, model.people.places.len()).into_iter().map(PlaceId::from_index).collect();
    }
    workload.spread = Some(Spread { keys: dice.within(1..=5), skew: dice.any(&[0.0, 1.2]) });
    let team = Team(TeamId::from_index(dice.index(TEAMS)));
    let variables = if has_homes { [Home, Device, Device, Shard, Other] } else { [team, team, Peer, Shard, Other] };
    for step in &mut workload.steps {
        if dice.one_in(2) {
            step.key = workloads::template("k", dice.any(&variables));
        }
    }
    workload
}

/// Some positions among so many; usually none, which stands for all.
fn some_of(dice: &mut Dice, count: usize) -> Vec<usize> {
    dice.maybe(3, |dice| (0..count).filter(|_| dice.one_in(2)).collect()).unwrap_or_default()
}
