//! Loads that overtake a final save: with no session lock, a user's next server may read before the last one has written.

use rustc_hash::FxHashMap;

use super::actions::Action;
use crate::compiled::Compiled;
use crate::model::{Role, SaveId, WorkloadId};
use crate::sim::ids::{OwnerSlot, UserSlot};
use crate::units::Time;

pub(super) struct Races {
    is_possible: bool,
    /// For each user, the visits that it has left and that may still save, the oldest first.
    left: FxHashMap<UserSlot, Vec<Visit>>,
    /// When the latest leg of each final save in progress takes effect, by its workload and its number.
    written: FxHashMap<(WorkloadId, u64), Time>,
}

struct Visit {
    owner: OwnerSlot,
    /// When a later visit first read each body of data.
    reads: Vec<(SaveId, Time)>,
}

impl Races {
    pub(super) fn new(compiled: &Compiled<'_>) -> Self {
        let is_possible = compiled.workloads.iter().any(|workload| workload.may_race);
        Self { is_possible, left: FxHashMap::default(), written: FxHashMap::default() }
    }

    #[inline]
    pub(super) fn note_leave(&mut self, user: UserSlot, owner: OwnerSlot) {
        if self.is_possible && user != UserSlot::NONE {
            let visits = self.left.entry(user).or_default();
            if visits.iter().all(|visit| visit.owner != owner) {
                visits.push(Visit { owner, reads: Vec::new() });
            }
        }
    }

    #[inline]
    pub(super) fn forget(&mut self, user: UserSlot, owner: OwnerSlot) {
        if let Some(visits) = self.left.get_mut(&user) {
            visits.retain(|visit| visit.owner != owner);
            if visits.is_empty() {
                self.left.remove(&user);
            }
        }
    }

    /// A leg of a load or a final save takes effect at `at`.
    #[inline(never)]
    pub(super) fn note_effect(&mut self, user: UserSlot, action: &Action<'_>, at: Time) {
        let Some((Role::Load, data)) = action.workload.spec.role else {
            let written = self.written.entry((action.workload.id, action.number)).or_default();
            return *written = at.max(*written);
        };
        for visit in self.left.get_mut(&user).into_iter().flatten().take_while(|visit| visit.owner != action.owner) {
            match visit.reads.iter_mut().find(|(read, _)| *read == data) {
                Some((_, first)) => *first = at.min(*first),
                None => visit.reads.push((data, at)),
            }
        }
    }

    /// Whether an action that ends is a final save that wrote after a later visit had read.
    pub(super) fn is_overtaken(&mut self, user: UserSlot, action: &Action<'_>) -> bool {
        let written = self.written.remove(&(action.workload.id, action.number));
        let Some((written, (_, data))) = written.zip(action.workload.spec.role) else { return false };
        let own = self.left.get(&user).into_iter().flatten().filter(|visit| visit.owner == action.owner);
        own.flat_map(|visit| &visit.reads).any(|&(read, at)| read == data && at < written)
    }
}
