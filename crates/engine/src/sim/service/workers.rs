//! The workers of pools. A pool is a limit of concurrency with one counter, whose queue is kept by the traffic.

use super::Service;
use crate::limiter::{AdmitMode, Claim, CounterSlot, Load};
use crate::model::LimitId;
use crate::units::Time;

fn worker() -> Claim {
    Claim { counter: CounterSlot(0), units: 1, server: Load::default() }
}

impl Service<'_> {
    /// Whether a newcomer gets a worker.
    pub(in crate::sim) fn take_worker(&mut self, now: Time, pool: LimitId) -> bool {
        let mode = AdmitMode { measure: self.is_measuring, pay: true };
        !self.enforces_limits || self.limiters[pool.index()].admit(worker(), now, mode)
    }

    pub(in crate::sim) fn free_worker(&mut self, now: Time, pool: LimitId) {
        self.limiters[pool.index()].give_back(worker(), now);
    }

    pub(in crate::sim) fn begin_wait_for_worker(&mut self, now: Time, pool: LimitId) {
        self.limiters[pool.index()].add_waiter(worker().counter, now);
    }

    pub(in crate::sim) fn end_wait_for_worker(&mut self, now: Time, pool: LimitId) {
        self.limiters[pool.index()].remove_waiter(worker().counter, now);
    }
}
