//! How many users and servers each place has, measured on a run without workloads.

use quotasim_engine::model::{Hosting, People};
use quotasim_engine::{Model, Span, Time};

use super::meter::{Measurement, Setup};
use super::{LoadUnit, small_model, timing};
use crate::queries::homes;

const MOST_USERS: f64 = 16_000.0;
/// Runs are repeated with other seeds until they have done this much work.
const WORK: f64 = 400_000.0;
const MOST_RUNS: u32 = 200;
/// With fewer servers, the one that is still filling distorts the mean users of a server.
const TYPICAL_SERVERS: f64 = 10.0;

/// The mean numbers of owners at one load.
#[derive(Clone, Debug, Default)]
pub(super) struct Population {
    /// The concurrent users, or the users of all homes.
    pub(super) users: f64,
    /// One entry if there are no places.
    pub(super) places: Vec<Occupancy>,
    /// By kind.
    pub(super) homes: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Occupancy {
    pub(super) users: f64,
    pub(super) servers: f64,
    /// The users of the fullest server.
    pub(super) fullest: f64,
}

/// A scenario's people at its peak, from which other loads follow in proportion.
#[derive(Debug)]
pub(super) struct Census {
    pub(super) people: People,
    /// For each place: its share of the concurrent users, and the mean users of a server.
    places: Vec<(f64, f64)>,
    /// The servers of each place, if the run was of full size.
    servers: Option<Vec<f64>>,
}

impl Census {
    pub(super) fn take(model: &Model) -> Self {
        let people = small_model::at_peak(model);
        let capacity = |place: usize| match people.places.get(place).map(|place| place.hosting) {
            Some(Hosting::OnDemand { capacity, .. }) => f64::from(capacity),
            _ => 1.0,
        };
        let places = 0..people.places.len().max(1);
        if !timing::servers_change(&people) || small_model::users(&people) == 0.0 {
            let share = |place: usize| people.places.get(place).map_or(1.0, |place| place.share.0);
            let places = places.map(|place| (share(place), capacity(place))).collect();
            return Self { places, servers: None, people };
        }
        let small = small_model::scaled_down(&people, MOST_USERS.max(4.0 * small_model::fewest_users(&people)));
        let (sampled, counts) = (small_model::users(&small), count(small));
        let of_place = |place: usize| {
            let Occupancy { users, servers, .. } = counts[place];
            (users / sampled, if servers >= TYPICAL_SERVERS { users / servers } else { capacity(place) })
        };
        let servers = (sampled == small_model::users(&people)).then(|| counts.iter().map(|of| of.servers).collect());
        Self { places: places.map(of_place).collect(), servers, people }
    }

    pub(super) fn population(&self) -> Population {
        match self.people.users {
            Some(_) => self.at(small_model::users(&self.people), LoadUnit::Users),
            None => self.at(homes(&self.people), LoadUnit::Homes),
        }
    }

    pub(super) fn at(&self, load: f64, unit: LoadUnit) -> Population {
        match unit {
            LoadUnit::Users => {
                let places = (0..self.places.len()).map(|place| self.occupancy(place, load)).collect();
                Population { users: load, places, homes: Vec::new() }
            }
            LoadUnit::UsersPerServer => {
                let mut population = self.population();
                population.places.iter_mut().for_each(|place| place.fullest = load);
                population
            }
            LoadUnit::Homes => {
                let (kinds, all) = (&self.people.homes, homes(&self.people));
                let homes: Vec<f64> = kinds.iter().map(|kind| f64::from(kind.count) * load / all.max(1.0)).collect();
                let users = kinds.iter().zip(&homes).map(|(kind, homes)| f64::from(kind.users) * homes).sum();
                // A fixed fleet is there even without users.
                let servers = |place: usize| match self.people.places.get(place).map(|place| place.hosting) {
                    Some(Hosting::Fleet(servers)) => f64::from(servers),
                    _ => 0.0,
                };
                let places =
                    (0..self.places.len()).map(|place| Occupancy { servers: servers(place), ..Occupancy::default() });
                Population { users, places: places.collect(), homes }
            }
        }
    }

    fn occupancy(&self, place: usize, load: f64) -> Occupancy {
        let (share, per_server) = self.places[place];
        let users = load * share;
        let (servers, fullest) = match self.people.places.get(place).map(|place| place.hosting) {
            None => (0.0, 0.0),
            Some(Hosting::Fleet(servers)) => (f64::from(servers), (users / f64::from(servers)).ceil()),
            Some(Hosting::OnDemand { capacity, .. }) => {
                let measured = self.servers.as_ref().filter(|_| load == small_model::users(&self.people));
                let servers = measured.map_or((users / per_server).ceil(), |servers| servers[place]);
                (servers, users.ceil().min(capacity.into()))
            }
        };
        Occupancy { users, servers, fullest }
    }
}

fn count(people: People) -> Vec<Occupancy> {
    let (settle, window) = timing::of_people(&people);
    let mut counts = vec![Occupancy::default(); people.places.len()];
    let mut model = Model { duration: settle + window, people, ..Model::default() };
    let (mut from, mut work, mut seconds) = (Time::at(settle), 0.0, 0.0);
    for replication in 0..MOST_RUNS {
        let measured = Measurement::take(&model, Setup { from, is_timed: false, most_work: 2.0 * WORK, replication });
        if measured.length() == Span::ZERO {
            // Some visits are so much shorter than others that the run never settled.
            (from, model.duration) = (Time(measured.end.0 / 4), Span((measured.end.0 / 2).max(1)));
            continue;
        }
        for (place, count) in counts.iter_mut().enumerate() {
            count.users += measured.users(place).iter().map(|group| group.seconds).sum::<f64>();
            count.servers += measured.servers(place).seconds;
        }
        seconds += measured.length().as_secs_f64();
        work += measured.work;
        if work > WORK {
            break;
        }
    }
    let mean = |sum: f64| if seconds > 0.0 { sum / seconds } else { 0.0 };
    counts.iter().map(|sums| Occupancy { users: mean(sums.users), servers: mean(sums.servers), fullest: 0.0 }).collect()
}
