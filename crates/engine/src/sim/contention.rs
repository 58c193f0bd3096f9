//! Whose commands had filled a device's window when a project was refused.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::Action;
use super::owners::DeviceSlot;
use super::requests::Request;
use super::waiting::Holder;
use crate::limiter::Claim;
use crate::model::{LimitId, ProjectId};

/// Each device's latest charges. Those in a full window are always the latest.
#[derive(Default)]
pub(super) struct Contention(FxHashMap<(LimitId, DeviceSlot), Latest>);

#[derive(Default)]
struct Latest {
    /// Whose, and how many units; newest first.
    charges: VecDeque<(ProjectId, u32)>,
    units: u64,
}

impl<'m> Sim<'m> {
    #[inline(never)]
    pub(super) fn note_charge(&mut self, action: &Action<'m>, limit: LimitId, claim: Claim) {
        let quota = self.model.service.limits[limit.index()].quota;
        let most = quota.allowance(self.users.present.len() as u32).floor().max(1);
        let latest = self.contention.0.entry((limit, self.owners[action.owner].device)).or_default();
        let units = u32::try_from(claim.units).unwrap_or(u32::MAX);
        match latest.charges.front_mut() {
            Some((project, run)) if *project == action.project && run.checked_add(units).is_some() => *run += units,
            _ if units == 0 => {}
            _ => latest.charges.push_front((action.project, units)),
        }
        latest.units += u64::from(units);
        while let Some((_, oldest)) = latest.charges.pop_back_if(|oldest| latest.units - u64::from(oldest.1) >= most) {
            latest.units -= u64::from(oldest);
        }
    }

    pub(super) fn lay_blame(&mut self, action: &mut Action<'m>, request: &mut Request<'m>, holder: Holder) {
        let is_counted = self.recorder.is_current(action, request);
        let blame = &mut self.recorder.outcome.limits[holder.limit.index()].filled_by;
        let Some(filled_by) = blame.get_mut(action.project.index()) else { return };
        let in_the_way = self.limiters[holder.limit.index()].charges_in_the_way(holder.claim, self.now);
        let mut left = u32::try_from(in_the_way).unwrap_or(u32::MAX);
        let latest = self.contention.0.get(&(holder.limit, self.owners[action.owner].device));
        let mut charges = vec![0; filled_by.len()];
        for &(project, units) in latest.into_iter().flat_map(|latest| &latest.charges) {
            charges[project.index()] += units.min(left);
            left = left.saturating_sub(units);
        }
        let total: u32 = charges.iter().sum();
        if is_counted && total > 0 {
            filled_by.iter_mut().zip(&charges).for_each(|(sum, &count)| *sum += f64::from(count) / f64::from(total));
        }
        if self.tracer.is_some() {
            let slot = self.park(action, request);
            self.tracer.get_or_insert_default().filled_by.insert(slot, charges);
        }
    }
}
