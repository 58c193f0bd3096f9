//! Clients that fold a burst of commands into a few, spaced out.

use rustc_hash::FxHashMap;

use crate::compiled::Compiled;
use crate::model::{Merge, WorkloadId};
use crate::sim::ids::OwnerSlot;
use crate::units::Time;

#[derive(Clone, Copy, Default)]
struct Burst {
    /// The start of its latest action, which may lie ahead.
    last_start: Option<Time>,
    /// Which gap comes next.
    gaps_used: usize,
    is_waiting: bool,
}

#[derive(Default)]
pub(super) struct Merges(FxHashMap<(OwnerSlot, WorkloadId), Burst>);

impl Merges {
    /// When an action that is ready at `ready` starts; `None` if it merges into one that is waiting.
    pub(super) fn admit(&mut self, workload: WorkloadId, owner: OwnerSlot, merge: &Merge, ready: Time) -> Option<Time> {
        let burst = self.0.entry((owner, workload)).or_default();
        if burst.is_waiting {
            return None;
        }
        let mut start = ready;
        match burst.last_start.filter(|&last| merge.reset_after.is_none_or(|idle| ready - last < idle)) {
            Some(last) => {
                let gap = merge.gaps.get(burst.gaps_used).or(merge.gaps.last());
                start = ready.max(last + gap.copied().unwrap_or_default());
                burst.gaps_used += 1;
            }
            None => burst.gaps_used = 0,
        }
        (burst.last_start, burst.is_waiting) = (Some(start), true);
        Some(start)
    }

    pub(super) fn started(&mut self, workload: WorkloadId, owner: OwnerSlot) {
        self.0.entry((owner, workload)).and_modify(|burst| burst.is_waiting = false);
    }

    pub(super) fn forget(&mut self, owner: OwnerSlot, compiled: &Compiled<'_>) {
        if !self.0.is_empty() {
            for workload in compiled.workloads.iter().filter(|workload| workload.spec.merge.is_some()) {
                self.0.remove(&(owner, workload.id));
            }
        }
    }
}
