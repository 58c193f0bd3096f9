//! Games whose users move on while their data is loaded, saved, leased and handed over.

use quotasim_engine::model::*;
use quotasim_engine::{Share, Span};

use super::{Dice, games, links, owners, plain};

pub(crate) fn saves(dice: &mut Dice) -> Model {
    let mut model = std::iter::repeat_with(|| plain(dice)).find(|model| !model.people.places.is_empty()).unwrap();
    model.duration = model.duration.min(Span::from_secs(70));
    games::grow(dice, &mut model);
    model.people.rejoin = dice.span(0..=3);
    let users = model.people.users.as_mut().unwrap();
    users.come_back = Some(Sometimes { share: Share::ALL, after: dice.varying(0..=3) });
    users.late_leave =
        dice.maybe(2, |dice| Sometimes { share: Share::ALL, after: dice.varying(4..=24) }).or(users.late_leave);
    model.workloads.clear();
    let every = |dice: &mut Dice| Trigger::Every { interval: dice.span(1..=12), first: None };
    let mut parts =
        vec![(Role::Load, Trigger::Arrival), (Role::Save, every(dice)), (Role::FinalSave, Trigger::Departure)];
    parts.extend(dice.maybe(3, |dice| (Role::Lease, every(dice))));
    let is_locked = dice.one_in(2);
    for (role, trigger) in parts {
        add(dice, role, trigger, is_locked, &mut model);
    }
    let follower = links::add_called(dice, Owners::Users, &mut model);
    model.workloads[follower.index()].asks_holder = dice.one_in(2);
    model.workloads[0].follow_ups.push(FollowUp { on: Ending::Locked, workload: follower });
    model
}

fn add(dice: &mut Dice, role: Role, trigger: Trigger, is_locked: bool, model: &mut Model) {
    let Workload { name, mut steps, spread, deadline, delay, .. } =
        owners::workload(dice, model.workloads.len(), model);
    let update = model.service.calls.iter().position(|call| call.legs.len() == 2).filter(|_| is_locked);
    if let Some(update) = update {
        let take = |dice: &mut Dice| {
            std::iter::repeat_with(|| links::lock(dice)).find(|lock| matches!(lock, Lock::Take { .. }))
        };
        let lock = match role {
            Role::Load => take(dice),
            Role::Save | Role::Lease => Some(Lock::Keep),
            Role::FinalSave => Some(Lock::Release),
        };
        let own = Step::new(CallId::from_index(update), StoreId(0), super::workloads::template("k", Variable::User));
        steps[0] = Step { lock, retry: steps[0].retry.clone(), pace: steps[0].pace, ..own };
    }
    model.workloads.push(Workload {
        spread,
        delay,
        // The cause of a lease that misses a deadline would be passed on, and the rules leave it open for parallel requests.
        deadline: deadline.filter(|_| role != Role::Lease),
        role: Some((role, SaveId(0))),
        serial: dice.maybe(2, |dice| dice.any(&[Serial::All, Serial::Latest])),
        after: dice.maybe(2, |_| WorkloadId(0)).filter(|_| role != Role::Load),
        kick: dice.share(Share::NONE),
        ..Workload::new(&name, Owners::Users, trigger, steps)
    });
}
