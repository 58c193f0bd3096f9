//! Which projects had filled a device's window when a project was refused.

use std::collections::VecDeque;

use super::{Request, Service};
use crate::compiled::is_contended;
use crate::limiter::{Claim, CounterSlot};
use crate::model::{LimitId, ProjectId};
use crate::sim::population::Population;
use crate::slab::{Slot, grown};
use crate::units::Time;

/// For each limit, each counter's latest charges. The charges in a full window are always the latest.
#[derive(Default)]
pub(super) struct Contention(Vec<Vec<Latest>>);

/// The units that one project has been charged in a row.
type Run = (ProjectId, u32);

#[derive(Clone, Default)]
struct Latest {
    newest: Run,
    /// Most devices are only ever asked by one project.
    earlier: Option<Box<Earlier>>,
}

#[derive(Clone, Default)]
struct Earlier {
    /// The newest is first.
    runs: VecDeque<Run>,
    units: u64,
}

impl Contention {
    #[inline(always)]
    pub(super) fn prefetch(&self, limit: LimitId, counter: CounterSlot) {
        if let Some(counters) = self.0.get(limit.index()) {
            prefetch_index::prefetch_index(counters, counter.index());
        }
    }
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
        let latest = grown(grown(&mut self.contention.0, limit.index()), claim.counter.index());
        let units = u32::try_from(claim.units).unwrap_or(u32::MAX);
        if latest.newest.0 == request.project || units == 0 {
            latest.newest.1 = latest.newest.1.saturating_add(units);
            return;
        }
        let ended = std::mem::replace(&mut latest.newest, (request.project, units));
        if ended.1 > 0 {
            let most = self.model.service.limits[limit.index()].quota.allowance(population.concurrent_users()).floor();
            let Earlier { runs, units } = &mut **latest.earlier.get_or_insert_default();
            runs.push_front(ended);
            *units += u64::from(ended.1);
            while let Some((_, oldest)) = runs.pop_back_if(|oldest| *units - u64::from(oldest.1) >= most.max(1)) {
                *units -= u64::from(oldest);
            }
        }
    }

    pub(super) fn filled_by(&self, now: Time, limit: LimitId, claim: Claim) -> Vec<u32> {
        let limiter = &self.limiters[limit.index()];
        if !is_contended(self.model, limiter.limit) {
            return Vec::new();
        }
        let mut left = u32::try_from(limiter.charges_in_the_way(claim, now)).unwrap_or(u32::MAX);
        let mut charges = vec![0; self.model.people.projects.len()];
        let latest = self.contention.0.get(limit.index()).and_then(|counters| counters.get(claim.counter.index()));
        let earlier = latest.into_iter().flat_map(|latest| &latest.earlier).flat_map(|earlier| &earlier.runs);
        for &(project, units) in latest.map(|latest| &latest.newest).into_iter().chain(earlier) {
            charges[project.index()] += units.min(left);
            left = left.saturating_sub(units);
        }
        charges
    }
}
