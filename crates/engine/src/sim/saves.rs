//! How much play each owner has not saved yet.

use super::Sim;
use super::actions::{Action, End};
use super::owners::{OwnerSlot, Since};
use crate::compiled::{Compiled, CompiledWorkload};
use crate::model::{Role, SaveId};
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

/// For each owner and save, up to when its play is safe, in nanoseconds from 0s: before it for those who were there.
#[derive(Default)]
pub(super) struct Saves(Vec<i64>);

impl Saves {
    #[inline]
    pub(super) fn prefetch(&self, owner: OwnerSlot, plan: &Compiled<'_>) {
        prefetch_index::prefetch_index(&self.0, owner.index() * plan.saves);
    }
}

/// An owner with no finite age and no known save. Its play counts from 0s.
const NEVER_SAVED: i64 = i64::MIN;

fn before_start(span: Span) -> i64 {
    -i64::try_from(span.0).unwrap_or(i64::MAX)
}

impl Sim<'_> {
    fn safe_until(&mut self, owner: OwnerSlot, save: SaveId) -> &mut i64 {
        grown(&mut self.saves.0, owner.index() * self.plan.saves + save.index())
    }

    fn mark_safe(&mut self, owner: OwnerSlot, save: SaveId, until: i64) {
        let safe = self.safe_until(owner, save);
        *safe = until.max(*safe);
    }

    pub(super) fn begin_play(&mut self, owner: OwnerSlot, since: Since) {
        let began = match since {
            Since::Now => self.now.0 as i64,
            Since::Before(age) => before_start(age),
            Since::Always => NEVER_SAVED,
        };
        (0..self.plan.saves).for_each(|save| *self.safe_until(owner, SaveId::from_index(save)) = began);
    }

    /// An owner present at 0s has had this timer's last firing before it.
    pub(super) fn assume_saved(&mut self, workload: &CompiledWorkload<'_>, owner: OwnerSlot, ago: Span) {
        if let Some((Role::Save, save)) = workload.spec.role
            && workload.spec.from == Time::ZERO
        {
            let mut actors = Vec::new();
            self.find_targets(workload, owner, &mut actors);
            actors.into_iter().for_each(|actor| self.mark_safe(actor, save, before_start(ago)));
        }
    }

    /// Gives the play that is lost with the action.
    pub(super) fn account_for_play(
        &mut self,
        action: &Action<'_>,
        (role, save): (Role, SaveId),
        end: End,
        at: Time,
    ) -> Span {
        match (role, end) {
            (Role::Load, End::Completed) => {
                self.mark_safe(action.owner, save, at.0 as i64);
                self.recorder.loaded(action, at - action.triggered);
            }
            (Role::Save | Role::FinalSave, End::Completed) => self.mark_safe(action.owner, save, action.start.0 as i64),
            (Role::FinalSave, End::GaveUp | End::CutOff) => {
                let safe = Some(*self.safe_until(action.owner, save)).filter(|&safe| safe != NEVER_SAVED);
                let unsaved = (action.triggered.0 as i64).saturating_sub(safe.unwrap_or(0)).max(0);
                return Span(unsaved as u64);
            }
            _ => {}
        }
        Span::ZERO
    }
}
