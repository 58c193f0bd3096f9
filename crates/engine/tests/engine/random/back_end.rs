//! Several services, pools, bans, named amounts, copies, held items, retry quotas and loops beside a trigger.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Bytes, Share, Span, Units, Varying};

use super::{Dice, linked, plain, service};

pub(crate) fn back_end(dice: &mut Dice) -> Model {
    let mut model = if dice.one_in(3) { linked(dice) } else { plain(dice) };
    add(dice, &mut model);
    model
}

pub(super) fn add(dice: &mut Dice, model: &mut Model) {
    model.service.amounts = vec!["tokens".into(), "images".into()];
    for limit in model.service.limits.iter_mut().filter(|limit| limit.is_charged()) {
        let measure = dice.any(&[Measure::Copies, Measure::Amount(AmountId(0)), Measure::Amount(AmountId(1))]);
        limit.counts = if limit.counts == Measure::Requests && dice.one_in(4) { measure } else { limit.counts };
        limit.ban = dice.maybe(2, |dice| dice.span(1..=30)).filter(|_| limit.when_full == WhenFull::Refuse);
        limit.is_lifted = limit.when_full == WhenFull::Refuse && dice.one_in(8);
        if !limit.by.contains(&Dimension::Server) && !limit.algorithm.saves_up() && dice.one_in(4) {
            limit.quota.per_server = Amount::ONE;
        }
    }
    add_held_limits(dice, model);
    add_service(dice, model);
    let pools = dice.several(1..=2, |dice, index| {
        model.service.limits.push(Limit::pool(
            &format!("pool {index}"),
            dice.within(1..=4),
            dice.maybe(2, |dice| dice.within(0..=4)),
        ));
        LimitId::from_index(model.service.limits.len() - 1)
    });
    let quota = RetryQuota { retries: dice.within(0..=4), per_success: Amount(dice.any(&[0, 200_000, 1_000_000])) };
    for workload in model.workloads.iter_mut().filter(|workload| workload.owners != Owners::Rows) {
        (workload.pool, workload.priority) = (dice.maybe(2, |dice| dice.any(&pools)), dice.within(0..=1));
        if !workload.is_loop() && workload.follow_ups.is_empty() && dice.one_in(5) {
            workload.laps = Some(dice.within(2..=4).into());
        }
        for step in &mut workload.steps {
            step.amounts =
                vec![(AmountId(0), Varying::Uniform(Units(0), Units(3))), (AmountId(1), Varying::Fixed(Units(2)))];
            step.subscribers = dice.maybe(2, |dice| dice.within(0..=2));
            (step.expires, step.items) = (dice.maybe(2, |dice| dice.span(1..=30)), dice.within(1..=3));
            step.retry.quota = dice.maybe(2, |_| quota);
        }
    }
}

fn add_held_limits(dice: &mut Dice, model: &mut Model) {
    for index in 0..dice.within(0..=2) {
        let mut limit = Limit::new("held", &index.to_string(), Algorithm::Held, Amount::ZERO, Span::MINUTE);
        limit.by = dice.any(&[vec![], vec![], vec![Dimension::Store], vec![Dimension::Server]]);
        limit.counts = dice.any(&[Measure::Requests, Measure::Bytes(Bytes(1))]);
        limit.quota =
            Quota { start: None, start_times: None, closing_balance: None, ..service::quota_for(dice, &limit) };
        limit.users_peak = dice.maybe(2, |dice| dice.span(1..=40)).filter(|_| !limit.by.contains(&Dimension::Server));
        let charge = Charge { limit: LimitId::from_index(model.service.limits.len()), cost: 1 };
        model.service.limits.push(limit);
        for call in &mut model.service.calls {
            use ItemChange::*;
            call.items = dice.any(&[Put, Put, Put, Remove, Push, Push, Pop]);
            call.legs.last_mut().filter(|_| !dice.one_in(3)).into_iter().for_each(|leg| leg.levels.push(vec![charge]));
        }
    }
}

/// Moves one call to a service of its own, whose keys are in a store of its own.
fn add_service(dice: &mut Dice, model: &mut Model) {
    let moved = CallId::from_index(dice.index(model.service.calls.len()));
    let call = &mut model.service.calls[moved.index()];
    call.service = "other".into();
    (call.failure_rate, call.failure_error, call.cache_lifetime) =
        (dice.share(Share::NONE), ErrorId(0), dice.span(0..=8));
    call.on_conflict = dice.any(&[Conflict::Overwrite, Conflict::Rerun]);
    model.stores.push(Store { family: "other".into(), name: Template::literal("other") });
    let steps = model.workloads.iter_mut().flat_map(|workload| &mut workload.steps);
    steps.filter(|step| step.call == moved).for_each(|step| step.store = StoreId::from_index(model.stores.len() - 1));
}
