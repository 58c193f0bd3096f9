//! Games of several places, with groups of users and teams.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Share, Time, Varying};

use super::{Dice, people, service};

pub(super) const GROUPS: usize = 3;
pub(super) const TEAMS: usize = 2;

pub(super) fn grow(dice: &mut Dice, model: &mut Model) {
    let count = if model.people.places.is_empty() { 0 } else { dice.any(&[1, 2, 2, 3, 3]) };
    model.people.places = shares(dice, count).into_iter().map(|share| place(dice, share, count)).collect();
    let users = model.people.users.as_mut().unwrap();
    users.session = dice.maybe(2, |dice| dice.varying(6..=60));
    if dice.one_in(4) {
        let (min, max) = (dice.span(0..=20), dice.maybe(2, |dice| dice.span(20..=60)));
        users.session = Some(Varying::Exponential(dice.span(6..=60)).bounded(min, max));
    }
    users.groups = shares(dice, GROUPS).into_iter().map(|share| Group { name: "group".into(), share }).collect();
    users.teams = (0..TEAMS).map(|_| Team { name: "guild".into(), size: dice.within(1..=4) }).collect();
    [users.come_back, users.late_leave] = [(); 2]
        .map(|()| dice.maybe(3, |dice| Sometimes { share: dice.share(Share::ALL), after: dice.varying(0..=16) }));
    // Only in a crowd do teams fill side by side.
    if dice.one_in(8) {
        users.shape.iter_mut().for_each(|(_, users)| users.0 *= 7);
    }
    keep_to_the_rules(dice, &mut model.people);
    if count > 0 {
        single_out_places(dice, model);
    }
}

/// Unequal shares that sum to 1, of which some may be nothing.
fn shares(dice: &mut Dice, count: usize) -> Vec<Share> {
    let mut weights: Vec<f64> = (0..count).map(|_| dice.any(&[0.0, 1.0, 1.0, 2.0, 3.0])).collect();
    if count > 0 {
        weights[dice.index(count)] += 1.0;
    }
    weights.iter().map(|weight| Share(weight / weights.iter().sum::<f64>())).collect()
}

fn destinations(dice: &mut Dice, places: usize) -> Vec<(PlaceId, Share)> {
    let ways = dice.any(&[0, 1, 1, 2]);
    shares(dice, ways).into_iter().map(|share| (PlaceId::from_index(dice.index(places)), share)).collect()
}

fn place(dice: &mut Dice, share: Share, places: usize) -> Place {
    let place = people::place(dice);
    Place {
        share,
        stay: dice.maybe(2, |dice| dice.varying(2..=30)),
        lifetime: dice.maybe(2, |dice| dice.varying(2..=30)).filter(|_| !matches!(place.hosting, Hosting::Fleet(_))),
        next: destinations(dice, places),
        ..place
    }
}

/// The rules do not say how full the rounds under way at 0s are if users leave rounds early.
/// So either nobody does, or the game is empty at 0s.
fn keep_to_the_rules(dice: &mut Dice, people: &mut People) {
    let users = people.users.as_mut().unwrap();
    let is_empty_at_first = dice.one_in(2);
    for place in people.places.iter_mut().filter(|place| place.lifetime.is_some()) {
        if is_empty_at_first {
            users.shape.retain(|(at, _)| *at > Time::ZERO);
            users.shape.insert(0, (Time::ZERO, Amount::ZERO));
        } else {
            (users.session, place.stay) = (None, None);
        }
    }
}

/// Gives some places quotas and restarts of their own.
fn single_out_places(dice: &mut Dice, model: &mut Model) {
    let places = (0..model.people.places.len()).map(PlaceId::from_index);
    for limit in model.service.limits.iter_mut().filter(|limit| limit.by.contains(&Dimension::Server)) {
        let quotas = places.clone().filter_map(|place| dice.maybe(2, |dice| (place, service::quota_for(dice, limit))));
        limit.place_quotas = quotas.collect();
        service::keep_to_the_rules(limit);
    }
    for incident in &mut model.incidents {
        if let IncidentKind::Restart(restart) = &mut incident.kind {
            restart.places = places.clone().filter(|_| dice.one_in(2)).collect();
            restart.to = destinations(dice, places.len());
        }
    }
}
