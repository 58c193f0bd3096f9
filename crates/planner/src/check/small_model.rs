//! Small models that stand for a scenario: a constant load, fewer people, and some of the workloads.

use quotasim_engine::model::{Hosting, IncidentKind, People, Trigger, Workload, WorkloadId};
use quotasim_engine::{Amount, Model, Span, Time};

use super::LoadUnit;
use crate::queries::homes;

/// With this many servers of a place, the one server that is not full hardly changes the mean.
const FEWEST_SERVERS: f64 = 12.0;

/// The scenario's greatest load after the warm-up; `None` if it has only clients.
pub(super) fn peak_load(model: &Model) -> Option<(f64, LoadUnit)> {
    match &model.people.users {
        Some(users) => Some((users.range(Time::at(model.warmup), Time::at(model.duration))[1] as f64, LoadUnit::Users)),
        None if model.people.homes.is_empty() => None,
        None => Some((homes(&model.people), LoadUnit::Homes)),
    }
}

/// Whether any users or servers arrive, apart from replacements for those that leave.
pub(super) fn has_newcomers(model: &Model) -> bool {
    let mut shape = model.people.users.iter().flat_map(|users| users.shape.windows(2));
    shape.any(|pair| pair[1].1 > pair[0].1)
        || model.incidents.iter().any(|incident| matches!(incident.kind, IncidentKind::Restart(_)))
}

pub(super) fn at_peak(model: &Model) -> People {
    let mut people = model.people.clone();
    set_users(&mut people, peak_load(model).map_or(0.0, |(load, _)| load));
    people
}

pub(super) fn set_users(people: &mut People, count: f64) {
    if let Some(users) = &mut people.users {
        users.shape = vec![(Time::ZERO, Amount::whole(count as u64))];
    }
}

pub(super) fn users(people: &People) -> f64 {
    people.users.as_ref().map_or(0.0, |users| users.peak() as f64)
}

/// The size of the largest population: the users, a kind of home or a group of clients.
pub(super) fn size(people: &People) -> f64 {
    let counts = people.homes.iter().map(|kind| kind.count).chain(people.clients.iter().map(|group| group.count));
    users(people).max(counts.max().unwrap_or(0).into()).max(1.0)
}

fn server_sizes(people: &People) -> impl Iterator<Item = f64> {
    people.places.iter().map(|place| match place.hosting {
        Hosting::OnDemand { capacity, .. } => f64::from(capacity),
        Hosting::Fleet(servers) => users(people) / f64::from(servers),
    })
}

/// The fewest users that fill servers and teams as the whole population does.
pub(super) fn fewest_users(people: &People) -> f64 {
    let in_teams = people.users.iter().flat_map(|users| &users.teams).map(|team| f64::from(team.size));
    (FEWEST_SERVERS * server_sizes(people).sum::<f64>()).max(2.0 * in_teams.fold(0.0, f64::max))
}

/// The same people with no population much above `size`. Servers are as full as before.
pub(super) fn scaled_down(people: &People, size: f64) -> People {
    let (mut small, all) = (people.clone(), users(people));
    let counts = small.homes.iter_mut().map(|kind| &mut kind.count);
    for count in counts.chain(small.clients.iter_mut().map(|group| &mut group.count)) {
        *count = (*count).min(size.ceil() as u32);
    }
    let whole_server = server_sizes(people).reduce(f64::max).unwrap_or(1.0);
    let kept = ((size / whole_server).ceil() * whole_server).round().max(1.0);
    if kept < all {
        set_users(&mut small, kept);
        for place in &mut small.places {
            if let Hosting::Fleet(servers) = &mut place.hosting {
                *servers = (f64::from(*servers) * kept / all).round().max(1.0) as u32;
            }
        }
    }
    small
}

/// A model with only the workloads at these indices, which must ascend. Each is active from 0s, without end.
pub(super) fn with_only(model: &Model, people: People, members: &[usize]) -> Model {
    let new_id = |id: WorkloadId| members.binary_search(&id.index()).ok().map(WorkloadId::from_index);
    let renumbered = |&index: &usize| {
        let mut workload = Workload { from: Time::ZERO, until: Time::NEVER, ..model.workloads[index].clone() };
        workload.after = workload.after.and_then(new_id);
        workload.follow_ups.retain_mut(|next| new_id(next.workload).map(|id| next.workload = id).is_some());
        if let Some(stream) = &mut workload.stream {
            stream.stop = stream.stop.and_then(new_id);
            stream.extend = stream.extend.take().and_then(|mut extend| {
                extend.workload = new_id(extend.workload)?;
                Some(extend)
            });
        }
        match &mut workload.trigger {
            Trigger::At(times) => *times = vec![Time::ZERO],
            Trigger::Rate { per_second } => {
                *per_second *=
                    std::mem::take(&mut workload.shape).peak(Time::at(model.warmup), Time::at(model.duration))
            }
            Trigger::InPhase { interval, phase } => phase.0 %= interval.0,
            _ => {}
        }
        workload
    };
    Model {
        duration: Span::ZERO,
        warmup: Span::ZERO,
        people,
        service: model.service.clone(),
        stores: model.stores.clone(),
        workloads: members.iter().map(renumbered).collect(),
        ..Model::default()
    }
}

/// The workloads that an action of this one can start.
pub(super) fn follow_ups(workload: &Workload) -> impl Iterator<Item = usize> + '_ {
    workload.started().map(WorkloadId::index)
}

pub(super) fn are_follow_ups(model: &Model) -> Vec<bool> {
    let mut is_follow_up = vec![false; model.workloads.len()];
    model.workloads.iter().flat_map(follow_ups).for_each(|index| is_follow_up[index] = true);
    is_follow_up
}

/// These workloads and all that they can start, in ascending order.
pub(super) fn with_follow_ups(model: &Model, mut members: Vec<usize>) -> Vec<usize> {
    let mut next = 0;
    while let Some(&index) = members.get(next) {
        for follow_up in follow_ups(&model.workloads[index]) {
            if !members.contains(&follow_up) {
                members.push(follow_up);
            }
        }
        next += 1;
    }
    members.sort_unstable();
    members
}

/// Limits each firing to `most` actions, over the same time. Returns how many real actions each then stands for.
pub(super) fn downsample(workload: &mut Workload, most: u32) -> f64 {
    if workload.count <= most || workload.merge.is_some() || follow_ups(workload).next().is_some() {
        return 1.0;
    }
    let weight = f64::from(workload.count) / f64::from(most);
    workload.count = most;
    workload.gap = workload.gap.map(|gap| gap.map(|gap| scaled(gap, weight)));
    weight
}

pub(super) fn scaled(span: Span, factor: f64) -> Span {
    Span((span.0 as f64 * factor) as u64)
}
