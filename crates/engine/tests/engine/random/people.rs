//! Users, servers and clients, and their incidents.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Share, Span, Varying};

use super::Dice;

pub(super) fn people(dice: &mut Dice, model: &Model) -> People {
    let users = (!dice.one_in(6)).then(|| users(dice, model));
    let has_servers = users.is_some() && !dice.one_in(6);
    People {
        users,
        places: has_servers.then(|| place(dice)).into_iter().collect(),
        rejoin: dice.span(0..=10),
        close_deadline: dice.span(0..=10),
        clients: dice
            .several(1..=2, |dice, index| ClientGroup { name: format!("job {index}"), count: dice.within(1..=3) }),
        projects: dice.several(0..=2, |_, index| format!("project {index}")),
        ..People::default()
    }
}

fn users(dice: &mut Dice, model: &Model) -> Users {
    let times = dice.times(1..=4, model);
    let shape = times.into_iter().map(|at| (at, Amount(500_000 * u64::from(dice.within(0..=20))))).collect();
    let session = dice.maybe(2, |dice| {
        let mean = dice.span(6..=60);
        dice.any(&[Varying::Fixed(mean), Varying::Exponential(mean)])
    });
    Users { shape, session, ..Users::default() }
}

pub(super) fn place(dice: &mut Dice) -> Place {
    let hosting = match dice.one_in(3) {
        true => Hosting::Fleet(dice.within(1..=3)),
        false => Hosting::OnDemand {
            capacity: dice.within(1..=4),
            fill_time: dice.maybe(3, |dice| dice.span(1..=20)).unwrap_or_default(),
        },
    };
    Place { name: "game".into(), share: Share::ALL, hosting, stay: None, lifetime: None, next: Vec::new() }
}

pub(super) fn incident(dice: &mut Dice, model: &Model) -> Incident {
    let share = dice.share(Share::ALL);
    let kind = if dice.one_in(2) {
        let over = dice.maybe(3, |dice| dice.span(1..=24)).unwrap_or(Span::ZERO);
        let rejoin = dice.maybe(3, |dice| dice.varying(0..=10));
        IncidentKind::Restart(Restart { share, over, is_crash: dice.one_in(3), rejoin, ..Restart::default() })
    } else {
        let calls = dice.several(0..=1, |dice, _| CallId::from_index(dice.index(model.service.calls.len())));
        IncidentKind::Outage { length: dice.span(1..=16), share, calls }
    };
    Incident { name: "incident".into(), at: dice.time(model), kind }
}
