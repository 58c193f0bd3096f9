//! Who is there in steady state.

use quotasim_engine::model::{Hosting, IncidentKind, Place};
use quotasim_engine::{Model, Span, Time, Varying};

/// So many evenly spaced quantiles stand for a distribution.
pub(super) const QUANTILES: usize = 256;

/// How many people to reckon with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Load {
    /// So many concurrent users.
    Users(f64),
    /// One server of each place, with so many users.
    UsersPerServer(f64),
    /// So many homes, of the scenario's kinds in the scenario's proportions.
    Homes(f64),
}

/// The users and servers of one place, or all users if there are no places.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Occupancy {
    pub(super) users: f64,
    pub(super) servers: f64,
    /// The users of the fullest server.
    pub(super) fullest: f64,
}

/// How users divide among the places, and how fast they pass through.
#[derive(Debug)]
pub(super) struct Crowd<'a> {
    model: &'a Model,
    /// For each place, its share of the concurrent users.
    shares: Vec<f64>,
    /// For each place, joins a second for each user in it.
    pub(super) turnover: Vec<f64>,
}

impl<'a> Crowd<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let quitting = rate_of(model.people.users.as_ref().and_then(|users| users.session));
        let places = &model.people.places;
        if places.is_empty() {
            return Self { model, shares: vec![1.0], turnover: vec![quitting] };
        }
        let moving: Vec<f64> = places.iter().map(|place| rate_of(stay(place))).collect();
        let mut shares = settle(places, &moving, quitting);
        let on_the_way = |index: usize| if places[index].next.is_empty() { 0.0 } else { shares[index] * moving[index] };
        let travelling = (0..places.len()).map(on_the_way).sum::<f64>() * model.people.rejoin.as_secs_f64();
        shares.iter_mut().for_each(|share| *share /= 1.0 + travelling);
        Self { model, shares, turnover: moving.iter().map(|rate| rate + quitting).collect() }
    }

    pub(super) fn occupancy(&self, place: usize, load: Load) -> Occupancy {
        let users = match load {
            Load::Users(users) => users * self.shares[place],
            Load::UsersPerServer(users) => return Occupancy { users, servers: 1.0, fullest: users },
            Load::Homes(_) => 0.0,
        };
        let (servers, fullest) = match self.model.people.places.get(place).map(|place| place.hosting) {
            None => (0.0, 0.0),
            Some(Hosting::Fleet(count)) => (f64::from(count), (users / f64::from(count)).ceil()),
            Some(Hosting::OnDemand { capacity, .. }) => {
                ((users / f64::from(capacity)).ceil(), users.ceil().min(capacity.into()))
            }
        };
        Occupancy { users, servers, fullest }
    }

    /// The lengths of typical visits to a place, in seconds; empty if nobody leaves.
    pub(super) fn visits(&self, place: usize) -> Vec<f64> {
        let session = self.model.people.users.as_ref().and_then(|users| users.session);
        let stay = self.model.people.places.get(place).and_then(stay);
        let length = |of: Option<Varying<Span>>, nth: usize| {
            of.map_or(f64::INFINITY, |of| of.quantile(quantile(nth % QUANTILES)).as_secs_f64())
        };
        // An odd stride pairs short sessions with stays of every length.
        let visits = (0..QUANTILES).map(|nth| length(session, nth).min(length(stay, nth * 159)));
        visits.filter(|visit| visit.is_finite()).collect()
    }
}

pub(super) fn quantile(nth: usize) -> f64 {
    (nth as f64 + 0.5) / QUANTILES as f64
}

fn rate_of(length: Option<Varying<Span>>) -> f64 {
    length.map_or(0.0, |length| 1.0 / length.mean().max(Span::FRAME).as_secs_f64())
}

fn stay(place: &Place) -> Option<Varying<Span>> {
    [place.stay, place.lifetime.map(Varying::Fixed)].into_iter().flatten().min_by_key(Varying::mean)
}

/// The places' shares once as many users enter each as leave it.
fn settle(places: &[Place], moving: &[f64], quitting: f64) -> Vec<f64> {
    let mut shares: Vec<f64> = places.iter().map(|place| place.share.0).collect();
    let fastest = moving.iter().copied().fold(0.0, f64::max);
    if fastest == 0.0 {
        return shares;
    }
    let step = 0.5 / (fastest + quitting);
    for _ in 0..20_000 {
        let (mut change, mut replaced) = (vec![0.0; places.len()], 0.0);
        for (index, place) in places.iter().enumerate() {
            let (movers, quitters) = (shares[index] * moving[index] * step, shares[index] * quitting * step);
            change[index] -= movers + quitters;
            replaced += quitters + if place.next.is_empty() { movers } else { 0.0 };
            place.next.iter().for_each(|(next, share)| change[next.index()] += movers * share.0);
        }
        places.iter().zip(&mut change).for_each(|(place, change)| *change += replaced * place.share.0);
        shares.iter_mut().zip(&change).for_each(|(share, change)| *share += change);
        if change.iter().all(|change| change.abs() < 1e-9) {
            break;
        }
    }
    shares
}

/// The lightest and the heaviest load within `[from, until]`.
pub(super) fn loads(model: &Model, from: Time, until: Time) -> [Load; 2] {
    let Some(users) = &model.people.users else {
        let load = if model.people.homes.is_empty() { Load::Users(0.0) } else { Load::Homes(homes(model)) };
        return [load; 2];
    };
    users.range(from, until).map(|users| Load::Users(users as f64))
}

/// The heaviest load of the whole run.
pub(super) fn peak(model: &Model) -> Load {
    loads(model, Time::ZERO, Time::at(model.duration))[1]
}

pub(super) fn homes(model: &Model) -> f64 {
    model.people.homes.iter().map(|kind| f64::from(kind.count)).sum()
}

/// How many times over the peak's users join or leave beyond their steady turnover, as the shape moves or servers restart.
pub(super) fn waves(model: &Model) -> f64 {
    let levels: Vec<f64> = model.people.users.iter().flat_map(|users| &users.shape).map(|(_, n)| n.as_f64()).collect();
    let moved: f64 = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    let restarts = model.incidents.iter().filter(|incident| matches!(incident.kind, IncidentKind::Restart { .. }));
    moved / peak(model).size().max(1.0) + restarts.count() as f64
}

impl Load {
    pub(super) fn size(self) -> f64 {
        match self {
            Self::Users(size) | Self::UsersPerServer(size) | Self::Homes(size) => size,
        }
    }
}
