//! Which keys are remembered, so that requests need not look them up.

use super::{CompiledWorkload, OwnerKind, variables};
use crate::model::{Model, Step, Variable, WorkloadId};

/// Comparing keys takes time in the square of this.
const MOST_CANDIDATE_KEYS: usize = 256;
const MOST_USER_KEYS: usize = 4;

fn is_same(one: &Step, other: &Step) -> bool {
    one.store == other.store && one.key == other.key
}

/// Each actor remembers one key, which saves looking it up: of those that never change for it, the one in most steps.
pub(super) fn choose_own_key(
    model: &Model,
    kind: OwnerKind,
    workloads: &mut [CompiledWorkload<'_>],
) -> Option<(WorkloadId, usize)> {
    let changes = |variable| {
        matches!(variable, Variable::Action | Variable::Part | Variable::Shard | Variable::Peer | Variable::Other)
    };
    let acting = workloads.iter().filter(|workload| workload.actor == kind && kind != OwnerKind::Driven);
    let steps = acting.flat_map(|workload| workload.steps.iter().map(|step| (workload.id, step)));
    let fixed = steps.filter(|(_, step)| step.needs_key && !variables(model, step.spec).any(changes));
    let fixed: Vec<_> = fixed.map(|(id, step)| (id, step.number, step.spec)).take(MOST_CANDIDATE_KEYS).collect();
    let &(id, number, own) =
        fixed.iter().max_by_key(|one| fixed.iter().filter(|other| is_same(one.2, other.2)).count())?;
    for step in workloads.iter_mut().filter(|workload| workload.actor == kind).flat_map(|workload| &mut workload.steps)
    {
        step.is_own_key = step.needs_key && is_same(step.spec, own);
    }
    Some((id, number as usize - 1))
}

/// Each user remembers the keys that name only that user, and that several steps use. Returns how many there are.
pub(super) fn choose_user_keys(model: &Model, workloads: &mut [CompiledWorkload<'_>]) -> usize {
    let of_users = workloads.iter_mut().filter(|workload| workload.actor == OwnerKind::User);
    let names_user = |step: &Step| {
        variables(model, step).next().is_some() && variables(model, step).all(|variable| variable == Variable::User)
    };
    let steps =
        of_users.flat_map(|workload| &mut workload.steps).filter(|step| step.needs_key && names_user(step.spec));
    let (mut steps, mut chosen) = (Vec::from_iter(steps.take(MOST_CANDIDATE_KEYS)), 0);
    while let Some(first) = steps.pop().filter(|_| chosen < MOST_USER_KEYS) {
        let mut same = Vec::from_iter(steps.extract_if(.., |step| is_same(step.spec, first.spec)));
        if !same.is_empty() {
            same.push(first);
            same.into_iter().for_each(|step| step.user_key = Some(chosen as u8));
            chosen += 1;
        }
    }
    chosen
}
