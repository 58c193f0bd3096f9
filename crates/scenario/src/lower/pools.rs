//! Pools of workers.

use quotasim_engine::model::{Limit, LimitId, Workload};

use super::Lowering;
use crate::names::{self, keys};
use crate::syntax::{FieldExt, WorkloadSpec, items};

impl Lowering<'_> {
    /// The pools come after the platform's limits, in the order written.
    pub(super) fn add_pools(&mut self) {
        for (name, spec) in items(&self.spec.pools) {
            let workers = spec.need(&spec.workers, "workers: 10", self.sink).map_or(1, |workers| workers.0);
            let queue = spec.queue.get().and_then(|queue| queue.0).map(|queue| queue.0);
            self.model.service.limits.push(Limit::pool(name, workers, queue));
        }
    }

    pub(super) fn join_pool(&mut self, spec: &WorkloadSpec, workload: &mut Workload) {
        let Some(name) = &spec.pool else {
            return self.sink.refuse(
                spec.priority.at(),
                "`priority` has no effect without a `pool`",
                "add `pool: NAME`",
            );
        };
        let position = names::find(name, "pool under `pools`", keys(items(&self.spec.pools)), self.sink);
        workload.pool = position.map(|position| LimitId::from_index(self.platform.service.limits.len() + position));
        workload.priority = spec.priority.get().map_or(0, |priority| priority.0);
    }
}
