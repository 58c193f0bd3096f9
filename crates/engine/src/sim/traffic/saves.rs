//! How much play each owner has not saved yet, and whether it still may save.

use rustc_hash::FxHashMap;

use super::actions::{Action, End};
use crate::cause::Cause;
use crate::model::{Role, SaveId};
use crate::sim::ids::OwnerSlot;
use crate::sim::population::Since;
use crate::sim::recorder::Recorder;
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

/// An owner with no finite age and no known save. Its play counts from 0s.
const NEVER_SAVED: i64 = i64::MIN;

pub(super) struct Saves {
    /// For each owner and body of data, up to when its play is safe, in nanoseconds from 0s. It may be before 0s.
    safe_until: Vec<i64>,
    per_owner: usize,
    /// Why each lease that is lost was lost.
    lost_leases: FxHashMap<(OwnerSlot, SaveId), Cause>,
}

fn before_start(span: Span) -> i64 {
    -i64::try_from(span.0).unwrap_or(i64::MAX)
}

impl Saves {
    pub(super) fn new(per_owner: usize) -> Self {
        Self { safe_until: Vec::new(), per_owner, lost_leases: FxHashMap::default() }
    }

    #[inline]
    pub(super) fn prefetch(&self, owner: OwnerSlot) {
        prefetch_index::prefetch_index(&self.safe_until, owner.index() * self.per_owner);
    }

    fn entry(&mut self, owner: OwnerSlot, save: SaveId) -> &mut i64 {
        grown(&mut self.safe_until, owner.index() * self.per_owner + save.index())
    }

    pub(super) fn begin_play(&mut self, owner: OwnerSlot, since: Since, now: Time) {
        let began = match since {
            Since::Now => now.0 as i64,
            Since::Before(age) => before_start(age),
            Since::Always => NEVER_SAVED,
        };
        (0..self.per_owner).for_each(|save| *self.entry(owner, SaveId::from_index(save)) = began);
    }

    pub(super) fn assume_saved(&mut self, owner: OwnerSlot, save: SaveId, before_0s: Span) {
        let safe = self.entry(owner, save);
        *safe = before_start(before_0s).max(*safe);
    }

    pub(super) fn note_loss(&mut self, action: &Action<'_>, cause: Cause) {
        if let Some((Role::Lease, save)) = action.workload.spec.role {
            self.lost_leases.entry((action.owner, save)).or_insert(cause);
        }
    }

    /// For a save whose lease is lost, the cause of that.
    pub(super) fn lease_lost_to(&self, action: &Action<'_>) -> Option<Cause> {
        let Some((Role::Save | Role::FinalSave, save)) = action.workload.spec.role else { return None };
        self.lost_leases.get(&(action.owner, save)).copied()
    }

    pub(super) fn forget(&mut self, owner: OwnerSlot) {
        if !self.lost_leases.is_empty() {
            (0..self.per_owner).for_each(|save| _ = self.lost_leases.remove(&(owner, SaveId::from_index(save))));
        }
    }

    /// Applies an action's end to its owner's saved data, and returns the play that is lost with it.
    pub(super) fn settle(
        &mut self,
        recorder: &mut Recorder<'_>,
        action: &Action<'_>,
        (role, save): (Role, SaveId),
        end: End,
        at: Time,
    ) -> Span {
        let safe = self.entry(action.owner, save);
        match (role, end) {
            (Role::Load, End::Completed) => {
                *safe = (at.0 as i64).max(*safe);
                recorder.loaded(action.cell, action.triggered, at);
            }
            (Role::Save | Role::FinalSave, End::Completed) => *safe = (action.start.0 as i64).max(*safe),
            (Role::FinalSave, End::GaveUp | End::CutOff) => {
                let safe = if *safe == NEVER_SAVED { 0 } else { *safe };
                return Span((action.triggered.0 as i64).saturating_sub(safe).max(0) as u64);
            }
            _ => {}
        }
        Span::ZERO
    }
}
