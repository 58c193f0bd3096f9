//! Triggers, steps and retries.

use quotasim_engine::model::*;
use quotasim_engine::{Bytes, Share, Span, Time, Varying};

use super::Dice;

pub(super) fn template(text: &str, variable: Variable) -> Template {
    Template(vec![Piece::Text(text.into()), Piece::Variable(variable)])
}

pub(super) fn stores(dice: &mut Dice) -> Vec<Store> {
    let store = |name| Store { family: "data".into(), name };
    let mut stores = vec![store(Template::literal("s1"))];
    stores.extend(dice.maybe(3, |_| store(Template::literal("s2"))));
    stores.extend(dice.maybe(4, |_| store(template("s", Variable::Server))));
    stores
}

pub(super) fn workload(dice: &mut Dice, index: usize, model: &Model) -> Workload {
    let people = &model.people;
    let mut owners = vec![Owners::Clients(ClientGroupId::from_index(dice.index(people.clients.len())))];
    owners.extend(people.users.iter().flat_map(|_| [Owners::Users; 3]));
    owners.extend(people.places.iter().map(|_| Owners::Servers));
    let owners = dice.any(&owners);
    let trigger = trigger(dice, !matches!(owners, Owners::Clients(_)), model);
    let steps = dice.any(&[1, 1, 1, 2, 3]);
    let steps = dice.several(steps..=steps, |dice, _| step(dice, model));
    Workload {
        project: ProjectId::from_index(dice.index(people.projects.len().max(1))),
        from: dice.maybe(5, |dice| dice.time(model)).unwrap_or(Time::ZERO),
        until: dice.maybe(5, |dice| dice.time(model)).unwrap_or(Time::NEVER),
        count: dice.any(&[1, 1, 1, 2, 3, 6]),
        gap: dice.maybe(6, |dice| dice.varying(0..=4)),
        chance: dice.share(Share::ALL),
        delay: dice.maybe(5, |dice| dice.varying(0..=12)),
        deadline: dice.maybe(3, |dice| dice.span(1..=16)),
        ..Workload::new(&format!("workload {index}"), owners, trigger, steps)
    }
}

pub(super) fn trigger(dice: &mut Dice, comes_and_goes: bool, model: &Model) -> Trigger {
    let interval = dice.span(2..=20);
    match dice.within(1..=if comes_and_goes { 10 } else { 6 }) {
        1 => Trigger::At(dice.times(1..=5, model)),
        2 => Trigger::Every { interval, first: dice.maybe(3, |dice| dice.varying(0..=6)) },
        3 | 4 => Trigger::InPhase { interval, phase: Time::at(dice.span(0..=8)) },
        5 => Trigger::Rate { per_second: dice.any(&[0.05, 0.3, 1.0]) },
        6 => Trigger::Loop((!dice.one_in(4)).then(|| dice.within(1..=12).into())),
        7 | 8 => Trigger::Arrival,
        _ => Trigger::Departure,
    }
}

pub(super) fn step(dice: &mut Dice, model: &Model) -> Step {
    use Variable::{Action, Client, Part, Server, User};
    let service = &model.service;
    let call = dice.index(service.calls.len());
    let variable = dice.any(&[User, User, User, Server, Client, Action, Part]);
    // `k1` is also what the others come to for the first user, server or action.
    let key = if dice.one_in(3) { Template::literal("k1") } else { template("k", variable) };
    let sizes = [Varying::Fixed(Bytes(1024)), Varying::Fixed(Bytes(200)), Varying::Uniform(Bytes(100), Bytes(3000))];
    let otherwise = dice.any(&[Otherwise::Wait, Otherwise::KeepPlace, Otherwise::Skip, Otherwise::Retry]);
    Step {
        size: dice.any(&sizes),
        units: dice.any(&[1, 1, 1, 1, 1, 1, 2]),
        count: dice.any(&[1, 1, 1, 1, 1, 3]),
        chance: dice.share(Share::ALL),
        use_cache: !dice.one_in(4),
        cancel: service.calls[call].legs.len() == 2 && dice.one_in(5),
        wait: dice.maybe(2, |dice| dice.varying(0..=6)),
        pace: dice.maybe(6, |_| LimitId::from_index(service.limits.len() - 1)),
        budget: dice.maybe(5, |dice| Budget { reserve: dice.within(0..=2), otherwise }),
        retry: dice.maybe(2, retry).unwrap_or_default(),
        idempotent: dice.one_in(4),
        ..Step::new(CallId::from_index(call), StoreId::from_index(dice.index(model.stores.len())), key)
    }
}

pub(super) fn retry(dice: &mut Dice) -> Retry {
    let attempts = (!dice.one_in(6)).then(|| dice.within(2..=5));
    let shortest = u32::from(attempts.is_none() && !dice.one_in(10));
    let backoff = match dice.one_in(4) {
        true => Backoff::Listed(dice.several(1..=3, |dice, _| dice.span(shortest..=6))),
        false => Backoff::Exponential { wait: dice.span(shortest..=4), factor: dice.any(&[1.0, 2.0]) },
    };
    let retry = Retry {
        attempts,
        backoff,
        max_wait: dice.maybe(3, |dice| dice.span(1..=8)),
        closing_max_wait: dice.maybe(4, |_| Span::from_millis(500)),
        jitter: dice.any(&[
            Jitter::None,
            Jitter::None,
            Jitter::None,
            Jitter::Full,
            Jitter::Equal,
            Jitter::Decorrelated,
        ]),
        until_room: dice.one_in(5),
        ..Retry::default()
    };
    let repeat = dice.maybe(8, |dice| (dice.span(2..=8), dice.one_in(2)));
    let sooner = Span::from_millis(1500);
    Retry {
        repeat_after: repeat.filter(|(_, is_only_closing)| !is_only_closing).map(|(after, _)| after),
        closing_repeat_after: repeat.and_then(|(after, is_only_closing)| {
            if is_only_closing { Some(after) } else { (after > sooner + sooner).then_some(sooner) }
        }),
        stop_on: dice.maybe(5, |dice| dice.any(&[Stop::Leave, Stop::Close])),
        ..retry
    }
}
