//! Which workloads must be run together. The others are measured apart, each on the time scale that suits it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use indexmap::IndexMap;
use quotasim_engine::model::{Dimension, LimitId, Owners, Step, Trigger, Variable, Workload};
use quotasim_engine::{Model, Time};

use super::counters::{pattern, variables};
use super::small_model::{follow_ups, with_follow_ups};

/// Workloads that are on in more combinations than this are all run together instead.
const MOST_COMBINATIONS: usize = 12;

/// Workloads that are on together, and that affect each other through a key, a pacer or their order.
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    /// The workloads' indices, in ascending order.
    pub(super) members: Vec<usize>,
    /// The times at which exactly these workloads are active; `None` if each keeps its own times.
    pub(super) during: Option<Vec<Range<Time>>>,
}

/// When a workload fires. One without `until` stays active after the run; one that starts after it never fires.
pub(super) fn active(model: &Model, workload: &Workload) -> Range<Time> {
    let first = if let Trigger::At(times) = &workload.trigger { times.first().copied() } else { None };
    let (from, end) = (first.unwrap_or(workload.from), Time::at(model.duration));
    if from < end && workload.until > Time::at(model.warmup) { from..workload.until } else { from..from }
}

/// Whether a workload can keep traffic going. A single firing can, through a stream or a cycle of follow-ups.
fn is_lasting(model: &Model, workload: &Workload) -> bool {
    let lasts = match workload.trigger {
        Trigger::Replay(_) | Trigger::Driver(_) | Trigger::Called => false,
        Trigger::At(_) => follow_ups(workload).next().is_some(),
        _ => true,
    };
    lasts && !active(model, workload).is_empty()
}

pub(super) fn all(model: &Model) -> Vec<Cluster> {
    connected(model).iter().flat_map(|members| in_turns(model, members)).collect()
}

/// Divides connected workloads by the times at which they are on.
fn in_turns(model: &Model, members: &[usize]) -> Vec<Cluster> {
    let roots: Vec<usize> =
        members.iter().copied().filter(|&index| is_lasting(model, &model.workloads[index])).collect();
    let times = |index: usize| active(model, &model.workloads[index]);
    let changes: BTreeSet<Time> = roots.iter().flat_map(|&root| [times(root).start, times(root).end]).collect();
    let mut turns = IndexMap::<Vec<usize>, Vec<Range<Time>>>::new();
    for (&from, &until) in changes.iter().zip(changes.iter().skip(1)) {
        let on: Vec<usize> = roots.iter().copied().filter(|&root| times(root).contains(&from)).collect();
        if !on.is_empty() {
            turns.entry(on).or_default().push(from..until);
        }
        if turns.len() > MOST_COMBINATIONS {
            return vec![Cluster { members: with_follow_ups(model, roots), during: None }];
        }
    }
    let cluster = |(on, during)| Cluster { members: with_follow_ups(model, on), during: Some(during) };
    turns.into_iter().map(cluster).collect()
}

fn connected(model: &Model) -> Vec<Vec<usize>> {
    let mut links: Vec<Vec<usize>> = vec![Vec::new(); model.workloads.len()];
    let mut link = |a: usize, b: usize| {
        links[a].push(b);
        links[b].push(a);
    };
    let mut pacers = HashMap::new();
    // For each key: the workloads that touch it, and whether any of them notices the others.
    let mut keys = IndexMap::<String, (Vec<usize>, bool)>::new();
    for (index, workload) in model.workloads.iter().enumerate() {
        follow_ups(workload).chain(workload.after.map(|id| id.index())).for_each(|other| link(index, other));
        for step in &workload.steps {
            step.pace.into_iter().for_each(|pacer| link(index, *pacers.entry(pacer).or_insert(index)));
            let (users, is_noticed) = keys.entry(pattern(model, step, &[Dimension::Key])).or_default();
            users.push(index);
            *is_noticed |= model.service.reads_cache(step) || model.service.can_conflict(step) || step.lock.is_some();
        }
    }
    for (users, _) in keys.values().filter(|(_, is_noticed)| *is_noticed) {
        users.iter().for_each(|&index| link(index, users[0]));
    }
    let mut is_placed = vec![false; links.len()];
    let mut sets = Vec::new();
    for first in 0..links.len() {
        let (mut set, mut pending) = (Vec::new(), vec![first]);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_placed[index], true) {
                set.push(index);
                pending.extend(&links[index]);
            }
        }
        set.sort_unstable();
        sets.extend((!set.is_empty()).then_some(set));
    }
    sets
}

/// Whether all owners use the same few keys or counters, rather than each owner or team having its own.
fn is_common(model: &Model, step: &Step, by: &[Dimension]) -> bool {
    let callers = [Dimension::Server, Dimension::Client, Dimension::User, Dimension::Device];
    !by.iter().any(|dimension| callers.contains(dimension))
        && variables(model, step, by).all(|variable| matches!(variable, Variable::Shard | Variable::Part))
}

impl Cluster {
    fn steps<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (&'a Workload, &'a Step)> {
        let workloads = self.members.iter().map(|&index| &model.workloads[index]);
        workloads.flat_map(|workload| workload.steps.iter().map(move |step| (workload, step)))
    }

    /// Whether no action changes what any other asks for.
    pub(super) fn is_independent(&self, model: &Model) -> bool {
        self.steps(model).all(|(workload, step)| {
            let is_linked = self.members.len() > 1 || follow_ups(workload).next().is_some();
            let is_held = workload.is_loop() || workload.merge.is_some() || step.pace.is_some();
            !(is_linked
                || is_held
                || model.service.reads_cache(step)
                || model.service.can_conflict(step)
                || step.lock.is_some())
        })
    }

    /// Whether more owners mean more conflicts or lock waits for each.
    pub(super) fn is_contended(&self, model: &Model) -> bool {
        self.steps(model).any(|(_, step)| {
            (model.service.can_conflict(step) || step.lock.is_some()) && is_common(model, step, &[Dimension::Key])
        })
    }

    /// The pacers that all owners share, each with the kind of an owner that uses it.
    pub(super) fn shared_pacers(&self, model: &Model) -> Vec<(LimitId, Owners)> {
        let paced = self.steps(model).filter_map(|(workload, step)| Some((step.pace?, workload.owners, step)));
        let shared = paced.filter(|(pacer, _, step)| is_common(model, step, &model.service.limits[pacer.index()].by));
        shared.map(|(pacer, owners, _)| (pacer, owners)).collect()
    }

    /// Whether a user's demand depends on how many users share the server's cache or pacer.
    pub(super) fn depends_on_neighbours(&self, model: &Model) -> bool {
        self.steps(model).any(|(workload, step)| {
            let is_own_key = variables(model, step, &[Dimension::Key]).any(|variable| variable == Variable::User);
            workload.actors() == Owners::Users
                && (step.pace.is_some() || (model.service.reads_cache(step) && !is_own_key))
        })
    }
}
