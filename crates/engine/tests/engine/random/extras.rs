//! What the reference lacks: merging, streams, play lost, and the buckets and rounds whose past the rules leave open.

use quotasim_engine::model::*;
use quotasim_engine::{Bytes, Varying};

use super::{Dice, homes, linked, links, service};

/// A model that may use anything.
pub(crate) fn rich(dice: &mut Dice) -> Model {
    let mut model = linked(dice);
    if let Some(users) = &mut model.people.users {
        users.session = dice.maybe(2, |dice| dice.varying(6..=60));
    }
    for place in &mut model.people.places {
        place.stay = dice.maybe(2, |dice| dice.varying(2..=30));
    }
    for limit in &mut model.service.limits {
        limit.quota = service::quota_for(dice, limit);
        if !model.people.homes.is_empty() {
            limit.device_type = dice.maybe(3, homes::device_type);
        }
    }
    for index in 0..model.workloads.len() {
        if model.workloads[index].owners != Owners::Rows {
            enrich(dice, index, &mut model);
        }
    }
    if dice.one_in(3) {
        super::back_end::add(dice, &mut model);
        model.workloads.iter_mut().filter(|workload| workload.pool.is_some()).for_each(|pooled| pooled.serial = None);
    }
    model
}

fn enrich(dice: &mut Dice, index: usize, model: &mut Model) {
    let [extend, stop] = [(); 2].map(|()| dice.one_of(2, links::callable_by(index, model)));
    let workload = &mut model.workloads[index];
    workload.merge = dice.maybe(6, |dice| Merge {
        gaps: dice.several(0..=2, |dice, _| dice.span(0..=6)),
        reset_after: dice.maybe(2, |dice| dice.span(1..=10)),
    });
    workload.role =
        dice.maybe(2, |dice| (dice.any(&[Role::Load, Role::Save, Role::FinalSave, Role::Lease]), SaveId(0)));
    workload.serial =
        dice.maybe(2, |dice| dice.any(&[Serial::All, Serial::Latest])).filter(|_| workload.role.is_some());
    workload.asks_holder = dice.one_in(4);
    workload.stream = dice.maybe(5, |dice| Stream {
        watch: dice.maybe(2, |dice| dice.varying(0..=40)),
        lives: dice.span(1..=10),
        extend: extend.map(|workload| Extend { workload, every: dice.varying(1..=8), times: dice.maybe(2, |_| 2) }),
        stop,
        reopen: dice.maybe(2, |dice| dice.span(0..=4)),
    });
    for step in &mut workload.steps {
        if dice.one_in(6) {
            step.size = Varying::lognormal(Bytes(500), Bytes(3000));
        }
    }
}
