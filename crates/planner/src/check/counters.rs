//! Classes of counters that are alike, and how many owners reach the busiest counter of a class.
//!
//! A run cannot simply report its busiest counter. Among many equal counters the busiest is only a random outlier, and
//! a small run has fewer owners behind a shared counter. So charges are summed by class, and divided by the number of
//! owners who made them.

use quotasim_engine::model::{
    CallId, DeviceTypeId, Dimension, FanOut, Limit, Measure, Owners, Piece, PlaceId, ProjectId, Quota, Step, Template,
    Variable, Workload,
};
use quotasim_engine::{Amount, Model};

use super::census::Population;
use crate::queries::group_count;

/// Owners who are alike. A `group` of `None` stands for all the groups of users that a workload is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cohort {
    Users { place: usize, group: Option<usize> },
    Servers { place: usize },
    Clients { group: usize },
    Homes { kind: usize },
}

impl Cohort {
    pub(super) fn place(self) -> Option<usize> {
        match self {
            Self::Users { place, .. } | Self::Servers { place } => Some(place),
            _ => None,
        }
    }
}

/// What one leg of one step charges one limit, for one cohort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) workload: usize,
    pub(super) step: usize,
    pub(super) leg: usize,
    pub(super) limit: usize,
    pub(super) cohort: Cohort,
    pub(super) device_type: Option<DeviceTypeId>,
}

/// Counters of one limit that the same traffic reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class {
    pub(super) limit: usize,
    /// The owners who each have their own counter; `None` if the counters are shared.
    pub(super) owner: Option<Cohort>,
    device_type: Option<DeviceTypeId>,
    /// The project, the call, and the [`pattern`] of the store and key, as far as the limit counts by them.
    name: (Option<ProjectId>, Option<CallId>, String),
}

/// Which of a cohort's owners reach one counter.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Extent {
    All,
    /// The counter's own owner.
    One,
    /// The users of the fullest server.
    Server,
    /// One of that server's users, for an action that the server gives to a random user.
    AnyUser,
    /// The members of a team of this size.
    Team(f64),
}

/// How many owners' worth of a source's traffic one counter gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reach {
    cohort: Cohort,
    extent: Extent,
    /// The share of the users that are in the cohort's groups.
    group_share: f64,
    /// The counter's share of each owner's demand.
    part: f64,
    /// Whether each charge counts once for every open server.
    is_for_every_server: bool,
}

impl Reach {
    /// All of a source's owners, whichever counters they reach.
    pub(super) fn all(model: &Model, source: &Source) -> Self {
        let group_share = match &model.people.users {
            Some(users) if matches!(source.cohort, Cohort::Users { .. }) && !users.groups.is_empty() => {
                groups(model, source).into_iter().map(|group| users.groups[group].share.0).sum()
            }
            _ => 1.0,
        };
        Self { cohort: source.cohort, extent: Extent::All, group_share, part: 1.0, is_for_every_server: false }
    }

    pub(super) fn owners(&self, model: &Model, population: &Population) -> f64 {
        let there = self.cohort.place().map(|place| population.places[place]).unwrap_or_default();
        let all = match self.cohort {
            Cohort::Users { .. } => there.users * self.group_share,
            Cohort::Servers { .. } => there.servers,
            Cohort::Clients { group } => model.people.clients[group].count.into(),
            Cohort::Homes { kind } => population.homes[kind],
        };
        let owners = match self.extent {
            _ if all == 0.0 => 0.0,
            Extent::All => all,
            Extent::One => 1.0,
            Extent::Server => there.fullest * self.group_share,
            Extent::AnyUser => 1.0 / there.fullest.max(1.0),
            Extent::Team(size) => all * (size / population.users).min(1.0),
        };
        owners * self.part * if self.is_for_every_server { servers(population) } else { 1.0 }
    }

    /// Like `owners`, for a single firing: of one owner, or of one server for all its users.
    pub(super) fn owners_in_one_firing(&self, model: &Model, workload: &Workload, population: &Population) -> f64 {
        let extent = match (self.extent, workload.owners, self.cohort) {
            (Extent::All | Extent::Server, Owners::Servers, Cohort::Users { .. }) => Extent::Server,
            (Extent::AnyUser, ..) => Extent::AnyUser,
            _ => Extent::One,
        };
        // A home's traffic is that of all its users or devices, of whom one fires.
        let firing = match (self.cohort, workload.owners) {
            (Cohort::Homes { kind }, Owners::Users) => 1.0 / f64::from(model.people.homes[kind].users),
            (Cohort::Homes { kind }, Owners::Devices(wanted)) => 1.0 / devices(model, kind, wanted),
            _ => 1.0,
        };
        Self { extent, part: self.part.min(firing), ..*self }.owners(model, population)
    }

    pub(super) fn is_shared(&self) -> bool {
        self.extent == Extent::All
    }
}

pub(super) fn groups(model: &Model, source: &Source) -> Vec<usize> {
    let only = &model.workloads[source.workload].groups;
    match source.cohort {
        Cohort::Users { group: Some(group), .. } => vec![group],
        _ if only.is_empty() => all_groups(model),
        _ => only.iter().map(|group| group.index()).collect(),
    }
}

fn all_groups(model: &Model) -> Vec<usize> {
    (0..group_count(&model.people)).collect()
}

fn devices(model: &Model, kind: usize, wanted: Option<DeviceTypeId>) -> f64 {
    let devices = model.people.homes[kind].devices.iter().filter(|(of, _)| wanted.is_none_or(|wanted| wanted == *of));
    devices.map(|(_, count)| f64::from(*count)).sum::<f64>().max(1.0)
}

/// The names of a step that a limit tells apart: its store's, and its key's.
fn names<'a>(model: &'a Model, step: &'a Step, by: &[Dimension]) -> impl Iterator<Item = &'a Template> + use<'a> {
    let by_key = by.contains(&Dimension::Key);
    let store = (by_key || by.contains(&Dimension::Store)).then(|| &model.stores[step.store.index()].name);
    store.into_iter().chain(by_key.then_some(&step.key))
}

pub(super) fn variables<'a>(
    model: &'a Model,
    step: &'a Step,
    by: &[Dimension],
) -> impl Iterator<Item = Variable> + use<'a> {
    names(model, step, by).flat_map(Template::variables)
}

/// Spells a step's names with the first shard and part, which are the busiest, and a mark for each owner's number.
pub(super) fn pattern(model: &Model, step: &Step, by: &[Dimension]) -> String {
    let mut text = String::new();
    for template in names(model, step, by) {
        text += &model.stores[step.store.index()].family;
        for piece in &template.0 {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Variable(Variable::Shard | Variable::Part) => text += "1",
                Piece::Variable(Variable::User | Variable::Peer | Variable::Other) => text += "\0{user}",
                Piece::Variable(variable) => text += &format!("\0{{{}}}", variable.name(&model.people)),
            }
        }
        text.push('\0');
    }
    text
}

/// The classes that a source reaches. A key that is used once is in none.
pub(super) fn classify(model: &Model, source: &Source) -> Vec<(Class, Reach)> {
    let (workload, limit) = (&model.workloads[source.workload], &model.service.limits[source.limit]);
    let step = &workload.steps[source.step];
    let by = |dimension| limit.by.contains(&dimension);
    let has = |variable| variables(model, step, &limit.by).any(|found| found == variable);
    if has(Variable::Action) {
        return Vec::new();
    }
    let by_user = by(Dimension::User) || has(Variable::User);
    let by_other_user = has(Variable::Peer) || has(Variable::Other);
    let by_server = (by(Dimension::Server) || has(Variable::Server)) && !model.people.places.is_empty();
    let device_type = source.device_type.filter(|_| by(Dimension::Device) || has(Variable::Device));
    let team = variables(model, step, &limit.by).find_map(|variable| match variable {
        Variable::Team(team) => Some(f64::from(model.people.users.as_ref()?.teams[team.index()].size)),
        _ => None,
    });
    let mut reach = Reach::all(model, source);
    reach.part = if has(Variable::Part) { 1.0 / f64::from(step.count) } else { 1.0 };
    reach.is_for_every_server = limit.counts == Measure::Copies && step.subscribers.is_none();
    let each_group = |place: usize, groups: Vec<usize>| {
        groups.into_iter().map(|group| Some(Cohort::Users { place, group: Some(group) })).collect::<Vec<_>>()
    };
    let is_handed_to_a_user = matches!(workload.fan_out, Some(FanOut::Any(Owners::Users)));
    let (extent, owners) = match source.cohort {
        Cohort::Users { place, .. } if by_user => (Extent::One, each_group(place, groups(model, source))),
        Cohort::Users { place, .. } if by_other_user => {
            reach.part *= reach.group_share;
            (Extent::One, each_group(place, all_groups(model)))
        }
        Cohort::Users { place, .. } if by_server => (Extent::Server, vec![Some(Cohort::Servers { place })]),
        Cohort::Users { .. } => (team.map_or(Extent::All, Extent::Team), vec![None]),
        Cohort::Servers { place } if is_handed_to_a_user && (by_user || by_other_user) => {
            (Extent::AnyUser, each_group(place, groups(model, source)))
        }
        Cohort::Servers { .. } if by_server => (Extent::One, vec![Some(source.cohort)]),
        Cohort::Servers { .. } => (team.filter(|_| is_handed_to_a_user).map_or(Extent::All, Extent::Team), vec![None]),
        Cohort::Clients { .. } if by(Dimension::Client) || has(Variable::Client) => {
            (Extent::One, vec![Some(source.cohort)])
        }
        Cohort::Homes { kind } if by_user || by_other_user || device_type.is_some() || has(Variable::Home) => {
            // The first user also makes the calls of the home and its devices.
            if (by_user || by_other_user) && [workload.owners, workload.actors()].contains(&Owners::Users) {
                reach.part /= f64::from(model.people.homes[kind].users);
            }
            reach.part /= device_type.map_or(1.0, |_| devices(model, kind, device_type));
            (Extent::One, vec![Some(source.cohort)])
        }
        Cohort::Clients { .. } | Cohort::Homes { .. } => (Extent::All, vec![None]),
    };
    let (project, call) =
        (by(Dimension::Project).then_some(workload.project), by(Dimension::Call).then_some(step.call));
    let name = (project, call, pattern(model, step, &limit.by));
    let class = |owner| Class { limit: source.limit, owner, device_type, name: name.clone() };
    owners.into_iter().map(|owner| (class(owner), Reach { extent, ..reach })).collect()
}

impl Class {
    /// The place of the counters' servers, for a limit by server.
    pub(super) fn place(&self, model: &Model) -> Option<usize> {
        let is_by_server = model.service.limits[self.limit].by.contains(&Dimension::Server);
        self.owner?.place().filter(|_| is_by_server && !model.people.places.is_empty())
    }

    pub(super) fn quota(&self, model: &Model) -> Quota {
        quota(&model.service.limits[self.limit], self.place(model))
    }

    /// The busiest counter's allowance for a period; infinite if the limit is off.
    pub(super) fn allowance(&self, model: &Model, population: &Population) -> f64 {
        let users = match self.place(model) {
            Some(place) => population.places[place].fullest,
            None if model.service.limits[self.limit].by.contains(&Dimension::Server) => 0.0,
            None => population.users,
        };
        let quota = self.quota(model);
        allowance(quota, users) + quota.per_server.as_f64() * servers(population)
    }
}

fn servers(population: &Population) -> f64 {
    population.places.iter().map(|place| place.servers).sum()
}

pub(super) fn quota(limit: &Limit, place: Option<usize>) -> Quota {
    place.map_or(limit.quota, |place| limit.quota_in(PlaceId::from_index(place)))
}

pub(super) fn allowance(quota: Quota, users: f64) -> f64 {
    if quota.base == Amount::UNLIMITED { f64::INFINITY } else { quota.base.as_f64() + quota.per_user.as_f64() * users }
}
