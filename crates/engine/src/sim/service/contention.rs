//! Which projects had filled a device's window when a project was refused.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Request, Service};
use crate::compiled::is_contended;
use crate::limiter::Claim;
use crate::model::{LimitId, ProjectId};
use crate::sim::ids::DeviceSlot;
use crate::sim::population::Population;
use crate::units::Time;

/// Each device's latest charges. The charges in a full window are always the latest.
#[derive(Default)]
pub(super) struct Contention(FxHashMap<(LimitId, DeviceSlot), Latest>);

#[derive(Default)]
struct Latest {
    /// Each run of one project's charges, with its units. The newest is first.
    charges: VecDeque<(ProjectId, u32)>,
    units: u64,
}

impl Service<'_> {
    #[inline(never)]
    pub(super) fn note_charge(
        &mut self,
        population: &Population<'_>,
        request: &Request<'_>,
        limit: LimitId,
        claim: Claim,
    ) {
        let most =
            self.model.service.limits[limit.index()].quota.allowance(population.concurrent_users()).floor().max(1);
        let latest = self.contention.0.entry((limit, population[request.owner].device)).or_default();
        let units = u32::try_from(claim.units).unwrap_or(u32::MAX);
        match latest.charges.front_mut() {
            Some((project, run)) if *project == request.project && run.checked_add(units).is_some() => *run += units,
            _ if units == 0 => {}
            _ => latest.charges.push_front((request.project, units)),
        }
        latest.units += u64::from(units);
        while let Some((_, oldest)) = latest.charges.pop_back_if(|oldest| latest.units - u64::from(oldest.1) >= most) {
            latest.units -= u64::from(oldest);
        }
    }

    pub(super) fn filled_by(&self, now: Time, device: DeviceSlot, limit: LimitId, claim: Claim) -> Vec<u32> {
        let limiter = &self.limiters[limit.index()];
        if !is_contended(self.model, limiter.limit) {
            return Vec::new();
        }
        let mut left = u32::try_from(limiter.charges_in_the_way(claim, now)).unwrap_or(u32::MAX);
        let mut charges = vec![0; self.model.people.projects.len()];
        for &(project, units) in self.contention.0.get(&(limit, device)).into_iter().flat_map(|latest| &latest.charges)
        {
            charges[project.index()] += units.min(left);
            left = left.saturating_sub(units);
        }
        charges
    }
}
