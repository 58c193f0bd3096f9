//! The load at which a limit's demand crosses its allowance.

use quotasim_engine::Model;
use quotasim_engine::model::{Hosting, LimitId, People};

use super::census::Census;
use super::clusters::Cluster;
use super::steady::{self, Traffic};
use super::usage::{self, Usage};
use super::{Crossing, LoadUnit, small_model};

const GREATEST_LOAD: f64 = 1e8;
/// Beyond this a server is no longer worth simulating.
const LARGEST_SERVER: f64 = 10_000.0;
/// Traffic that is not linear in the load is measured again, at up to this many loads.
const MOST_PROBES: usize = 7;
const WORK_OF_PROBE: f64 = 20_000.0;
const MOST_CLUSTERS_TO_PROBE: usize = 8;
/// The search ends when the load is known to within this share.
const PRECISION: f64 = 0.02;

pub(super) struct CrossingSearch<'a> {
    pub(super) model: &'a Model,
    pub(super) census: &'a Census,
    pub(super) measured: &'a [(Cluster, Traffic)],
    /// The limit's busiest class.
    pub(super) busiest: &'a Usage,
    /// All of its classes.
    pub(super) classes: &'a [Usage],
}

impl CrossingSearch<'_> {
    /// The nearest load at which the demand goes over the allowance, or comes back under it.
    pub(super) fn crossing(&self) -> Option<Crossing> {
        let (now, of) = self.axis()?;
        let first = self.linear_crossing(self.classes, now, of);
        let is_nonlinear =
            |(cluster, traffic): &&(Cluster, Traffic)| self.reaches(traffic) && self.is_nonlinear(cluster, of);
        let nonlinear = self.measured.iter().filter(is_nonlinear).count();
        if nonlinear == 0 || nonlinear > MOST_CLUSTERS_TO_PROBE {
            return first;
        }
        let mut guess = first?;
        let over_now = self.is_over(self.classes, now, of);
        // The nearest known loads on each side of the crossing. The present load is on `same_side`.
        let (mut same_side, mut other_side) = (now, None);
        for _ in 0..MOST_PROBES {
            let load = guess.at.max(1.0);
            if of == LoadUnit::UsersPerServer && load > LARGEST_SERVER {
                return None;
            }
            let people = self.people_at(load, of);
            let again = |entry: &(Cluster, Traffic)| match is_nonlinear(&entry) {
                true => steady::measure(self.model, &people, &entry.0, WORK_OF_PROBE / nonlinear as f64),
                false => entry.1.clone(),
            };
            let traffic: Vec<Traffic> = self.measured.iter().map(again).collect();
            let classes =
                usage::by_limit(self.model, &traffic, &self.census.at(load, of)).swap_remove(self.busiest.class.limit);
            let diverges = traffic.iter().any(|traffic| self.reaches(traffic) && traffic.diverges());
            if (diverges || self.is_over(&classes, load, of)) == over_now {
                same_side = load;
            } else {
                other_side = Some(load);
            }
            let next = self.linear_crossing(&classes, load, of).filter(|next| next.over_above == guess.over_above);
            if let Some(next) = next.filter(|next| !diverges && (next.at - load).abs() <= (PRECISION * load).max(1.0)) {
                return Some(next);
            }
            guess.at = match other_side {
                Some(other_side) if (same_side - other_side).abs() <= PRECISION * other_side => {
                    return Some(Crossing { at: load, ..guess });
                }
                Some(other_side) => (same_side * other_side).sqrt().floor(),
                // Demand that levels off is always a little short of the allowance, so the steps must grow.
                None if diverges => (load / 2.0).floor(),
                None => (next?.at * next?.at / load).clamp(1.0, GREATEST_LOAD).floor(),
            };
        }
        other_side.map(|_| guess)
    }

    fn reaches(&self, traffic: &Traffic) -> bool {
        traffic.flows.iter().any(|(flow, _)| flow.source.limit == self.busiest.class.limit)
    }

    /// The present load, and what it counts.
    fn axis(&self) -> Option<(f64, LoadUnit)> {
        // More users only open more servers, so what counts for a server's limit is how many it holds.
        let on_demand = |&place: &usize| matches!(self.model.people.places[place].hosting, Hosting::OnDemand { .. });
        match self.busiest.class.place(self.model).filter(on_demand) {
            _ if self.busiest.only_slows_loops(self.model) => None,
            Some(place) => Some((self.census.population().places[place].fullest, LoadUnit::UsersPerServer)),
            None => small_model::peak_load(self.model),
        }
    }

    /// Whether the demand of each owner in a cluster changes with the load.
    fn is_nonlinear(&self, cluster: &Cluster, of: LoadUnit) -> bool {
        let has_fleet = self.model.people.places.iter().any(|place| matches!(place.hosting, Hosting::Fleet(_)));
        let is_other = |(pacer, _): &(LimitId, _)| pacer.index() != self.busiest.class.limit;
        let fills_servers = of == LoadUnit::UsersPerServer || has_fleet;
        let meets_others = cluster.is_contended(self.model) || cluster.shared_pacers(self.model).iter().any(is_other);
        (fills_servers && cluster.depends_on_neighbours(self.model)) || (of != LoadUnit::UsersPerServer && meets_others)
    }

    fn people_at(&self, load: f64, of: LoadUnit) -> People {
        let mut people = self.census.people.clone();
        match of {
            LoadUnit::Users => small_model::set_users(&mut people, load),
            LoadUnit::UsersPerServer => {
                let users = small_model::users(&people).max(4.0 * load);
                small_model::set_users(&mut people, users);
                for place in &mut people.places {
                    if let Hosting::OnDemand { capacity, .. } = &mut place.hosting {
                        *capacity = load as u32;
                    }
                }
            }
            LoadUnit::Homes => {
                let homes = self.census.at(load, of).homes;
                people.homes.iter_mut().zip(homes).for_each(|(kind, homes)| kind.count = homes.ceil() as u32);
            }
        }
        people
    }

    fn is_over(&self, classes: &[Usage], load: f64, of: LoadUnit) -> bool {
        let (population, place) = (self.census.at(load, of), self.busiest.class.place(self.model));
        let is_selected = |usage: &&Usage| of != LoadUnit::UsersPerServer || usage.class.place(self.model) == place;
        // At the scenario's own load, the answer must agree with the reported `over`.
        let tolerance = if self.axis() == Some((load, of)) { usage::TOLERANCE } else { 1e-9 };
        classes.iter().filter(is_selected).any(|usage| usage.is_over(self.model, &population, tolerance))
    }

    /// The crossing nearest to `now`, assuming that each owner's demand is the same at every load.
    fn linear_crossing(&self, classes: &[Usage], now: f64, of: LoadUnit) -> Option<Crossing> {
        let is_over = |load: f64| self.is_over(classes, load, of);
        let over_now = is_over(now);
        let flip = |step: fn(f64) -> f64| {
            let loads = std::iter::successors(Some(step(now)), |&load| Some(step(load)));
            loads.take_while(|load| (1.0..GREATEST_LOAD).contains(load)).find(|&load| is_over(load) != over_now)
        };
        let (up, down) = (|| flip(|load| (load * 2.0).max(1.0)), || flip(|load| (load / 2.0).floor()));
        let other = if over_now { down().or_else(up) } else { up().or_else(down) }?;
        let (mut fits, mut over) = if over_now { (other, now) } else { (now, other) };
        while (fits - over).abs() > 1.0 {
            let middle = f64::midpoint(fits, over).floor();
            *(if is_over(middle) { &mut over } else { &mut fits }) = middle;
        }
        Some(Crossing { at: fits, of, over_above: over > fits })
    }
}
