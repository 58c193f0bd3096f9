//! The least and the greatest values that a scenario can give.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Bytes, Span, Time, Varying};

use super::{Dice, rich};

const CENTURY: Span = Span::from_secs(36_600 * 86_400);
const COUNT: u32 = 1_000_000_000;

/// A rich model in which some of the numbers are extreme, none of which makes for more requests.
pub(crate) fn extreme(dice: &mut Dice) -> Model {
    let mut model = rich(dice);
    let long =
        dice.any(&[Varying::Fixed(CENTURY), Varying::Exponential(CENTURY), Varying::lognormal(Span(1), CENTURY)]);
    let spans = [Span(1), CENTURY];
    let amounts = [Amount::ZERO, Amount(1), Amount::whole(1_000_000_000_000)];
    for limit in model.service.limits.iter_mut().filter(|limit| !matches!(limit.when_full, WhenFull::Pool { .. })) {
        let amount = dice.any(&amounts);
        maybe_set(dice, &mut limit.period, &spans);
        maybe_set(dice, &mut limit.quota.base, &amounts);
        maybe_set(dice, &mut limit.quota.per_user, &amounts);
        maybe_set(dice, &mut limit.quota.start, &amounts.map(Some));
        maybe_set(dice, &mut limit.quota.closing_balance, &amounts.map(Some));
        maybe_set(dice, &mut limit.quota.cap, &[Cap::At(amount), Cap::Times(amount)]);
        maybe_set(dice, &mut limit.counts, &[Measure::Bytes(Bytes(1)), Measure::Bytes(Bytes((1 << 30) - 1))]);
    }
    for leg in model.service.calls.iter_mut().flat_map(|call| &mut call.legs) {
        maybe_set(dice, &mut leg.latency, &[long]);
        leg.levels.iter_mut().flatten().for_each(|charge| maybe_set(dice, &mut charge.cost, &[0, COUNT]));
    }
    maybe_set(dice, &mut model.service.calls[0].cache_lifetime, &spans);
    maybe_set(dice, &mut model.people.rejoin, &spans);
    maybe_set(dice, &mut model.people.close_deadline, &spans);
    model.people.users.iter_mut().for_each(|users| maybe_set(dice, &mut users.session, &[Some(long)]));
    for place in &mut model.people.places {
        maybe_set(dice, &mut place.stay, &[Some(Varying::Fixed(CENTURY)), Some(Varying::Exponential(CENTURY))]);
        if let Hosting::OnDemand { capacity, fill_time } = &mut place.hosting {
            maybe_set(dice, capacity, &[COUNT]);
            maybe_set(dice, fill_time, &spans);
            maybe_set(dice, &mut place.lifetime, &[Some(Varying::Fixed(CENTURY))]);
        }
    }
    for incident in &mut model.incidents {
        let (IncidentKind::Restart(Restart { over: span, .. }) | IncidentKind::Outage { length: span, .. }) =
            &mut incident.kind;
        maybe_set(dice, span, &spans);
    }
    model.workloads.iter_mut().for_each(|workload| stretch(dice, workload, long));
    model
}

fn stretch(dice: &mut Dice, workload: &mut Workload, long: Varying<Span>) {
    match &mut workload.trigger {
        Trigger::Every { interval, .. } | Trigger::InPhase { interval, .. } => maybe_set(dice, interval, &[CENTURY]),
        Trigger::Rate { per_second } => maybe_set(dice, per_second, &[0.0, 1e-300]),
        _ => {}
    }
    maybe_set(dice, &mut workload.from, &[Time::at(CENTURY)]);
    maybe_set(dice, &mut workload.gap, &[Some(long)]);
    maybe_set(dice, &mut workload.delay, &[Some(long)]);
    maybe_set(dice, &mut workload.deadline, &[Some(Span::ZERO), Some(CENTURY)]);
    maybe_set(
        dice,
        &mut workload.spread,
        &[Some(Spread { keys: COUNT, skew: 1.0 }), Some(Spread { keys: 2, skew: 1e9 })],
    );
    for step in &mut workload.steps {
        let gigabyte = Bytes(1 << 30);
        maybe_set(
            dice,
            &mut step.size,
            &[Varying::Fixed(Bytes(0)), Varying::Fixed(gigabyte), Varying::lognormal(Bytes(1), gigabyte)],
        );
        maybe_set(dice, &mut step.units, &[COUNT]);
        maybe_set(dice, &mut step.wait, &[Some(long)]);
        step.budget.iter_mut().for_each(|budget| maybe_set(dice, &mut budget.reserve, &[COUNT]));
        let backoffs = [(CENTURY, 1e9), (Span(1), 1e300), (Span::ZERO, 1e300)];
        maybe_set(dice, &mut step.retry.backoff, &backoffs.map(|(wait, factor)| Backoff::Exponential { wait, factor }));
    }
}

fn maybe_set<T: Clone>(dice: &mut Dice, value: &mut T, extremes: &[T]) {
    if dice.one_in(6) {
        *value = dice.any(extremes);
    }
}
