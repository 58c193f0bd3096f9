//! What links workloads to each other: `after`, follow-ups, session locks and kicks.

use quotasim_engine::Share;
use quotasim_engine::model::*;

use super::{Dice, owners, workloads};

pub(super) fn link(dice: &mut Dice, index: usize, model: &mut Model) {
    let (all, own) = (&model.workloads, model.workloads[index].actors());
    let is_its_server = |other: usize| own == Owners::Users && all[other].actors() == Owners::Servers;
    let after = dice.one_of(3, (0..index).filter(|other| all[*other].actors() == own || is_its_server(*other)));
    // Each action sets off one more at the most, so that a cycle does not multiply.
    let is_single = |other: &usize| all[*other].count == 1 && !matches!(all[*other].trigger, Trigger::Loop(_));
    let follower = dice.one_of(2, callable_by(index, model).filter(is_single));
    let follower = dice.maybe(3, |dice| add_called(dice, own, model)).or(follower);
    if matches!(model.workloads[index].trigger, Trigger::Rate { .. }) && dice.one_in(2) {
        let times = dice.times(1..=4, model);
        model.workloads[index].shape =
            RateShape(times.into_iter().map(|at| (at, Share(dice.any(&[0.0, 0.3, 1.0])))).collect());
    }
    let workload = &mut model.workloads[index];
    workload.after = after;
    let on = dice.any(&[Ending::Completed, Ending::Lost, Ending::Unknown, Ending::Unknown]);
    workload.follow_ups.extend(follower.map(|workload| FollowUp { on, workload }));
    workload.kick = dice.share(Share::NONE);
    if let (Trigger::Every { .. }, Owners::Users, None, true) =
        (&workload.trigger, workload.owners, workload.fan_out, !model.people.places.is_empty())
    {
        workload.in_turn = dice.maybe(2, |dice| dice.span(0..=8));
    }
    for step in &mut workload.steps {
        step.retry.from_first_step = step.retry.attempts.is_none() && step.count == 1 && dice.one_in(2);
        step.skips_if_queued = dice.one_in(4);
        if model.service.calls[step.call.index()].legs.len() == 2 && !step.cancel {
            step.lock = (!dice.one_in(4)).then(|| lock(dice));
        }
    }
}

/// Adds a workload that has no trigger of its own.
pub(super) fn add_called(dice: &mut Dice, owners: Owners, model: &mut Model) -> WorkloadId {
    let index = model.workloads.len();
    let Workload { name, steps, spread, .. } = owners::workload(dice, index, model);
    model.workloads.push(Workload { spread, ..Workload::new(&name, owners, Trigger::Called, steps) });
    WorkloadId::from_index(index)
}

/// The workloads that an action of this one can start for its own owner.
pub(super) fn callable_by(index: usize, model: &Model) -> impl Iterator<Item = usize> {
    let (all, own) = (&model.workloads, model.workloads[index].actors());
    (0..all.len()).filter(move |other| all[*other].owners == own && all[*other].fan_out.is_none())
}

pub(super) fn lock(dice: &mut Dice) -> Lock {
    let take = Lock::Take {
        retry: dice.maybe(2, workloads::retry),
        steal: dice.maybe(2, |dice| {
            let wait = dice.span(0..=6);
            dice.any(&[Steal::After(wait), Steal::After(wait), Steal::OutOfAttempts])
        }),
        asks_holder: dice.one_in(2),
        expires_after: dice.maybe(3, |dice| dice.span(1..=20)),
        writes_when_held: dice.one_in(2),
        looks_once: dice.one_in(3),
    };
    dice.any(&[take.clone(), take, Lock::Keep, Lock::Release])
}
