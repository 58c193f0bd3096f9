//! Firing a timer before its time, for a verdict on a load that lies too far ahead to simulate up to.

use super::keys::Draws;
use super::{Context, Traffic};
use crate::model::{Trigger, WorkloadId};
use crate::units::Time;
use crate::varying::Varying;

impl<'m> Traffic<'m> {
    /// When a timer that has not fired yet will, or for a random `first`, typically would.
    pub(in crate::sim) fn next_firing(&self, workload: WorkloadId) -> Time {
        match self.model.workloads[workload.index()].trigger {
            Trigger::Every { first: Some(first), .. } => Time::at(first.quantile(0.5)),
            _ => self.triggers.clock(workload),
        }
    }

    /// Fires a timer for all its owners if they are in step, and otherwise for one. Returns when that would have
    /// happened, and how often it happens in an interval.
    pub(in crate::sim) fn fire_early(&mut self, cx: &mut Context<'_, 'm>, id: WorkloadId) -> (Time, f64) {
        let (workload, mut owners) = (self.workload(id), cx.population.owners_of_kind(self.workload(id).kind));
        owners.retain(|&owner| cx.population.is_selected(workload.spec, owner));
        let is_in_step = matches!(
            workload.spec.trigger,
            Trigger::InPhase { .. } | Trigger::Every { first: Some(Varying::Fixed(_)), .. }
        );
        let (firing, firings) = if is_in_step { (owners.len(), 1) } else { (1, owners.len()) };
        owners.into_iter().take(firing).for_each(|owner| self.fire(cx, workload, owner, Draws::default()));
        (self.next_firing(id).max(cx.now()), firings as f64)
    }
}
