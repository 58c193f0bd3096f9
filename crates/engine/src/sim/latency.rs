//! Drawing latencies. One draw is a long chain of arithmetic that the processor waits out; a batch of them overlaps.

use super::Sim;
use crate::compiled::CompiledWorkload;
use crate::units::Span;
use crate::varying::Varying;

const BATCH: usize = 16;

/// A workload's next latencies, if all its legs have the same distribution. They are what it would draw one by one.
#[derive(Clone, Default)]
pub(super) struct Batch {
    drawn: [Span; BATCH],
    taken: usize,
}

impl Sim<'_> {
    #[inline(always)]
    pub(super) fn draw_latency(&mut self, workload: &CompiledWorkload<'_>, latency: &Varying<Span>) -> Span {
        let batch = &mut self.latencies[workload.id.index()];
        if workload.has_one_latency && !batch.taken.is_multiple_of(BATCH) {
            batch.taken += 1;
            return batch.drawn[(batch.taken - 1) % BATCH];
        }
        self.draw_anew(workload, latency)
    }

    #[inline(never)]
    fn draw_anew(&mut self, workload: &CompiledWorkload<'_>, latency: &Varying<Span>) -> Span {
        let stream = &mut self.workload_luck[workload.id.index()].latency;
        if !workload.has_one_latency {
            return latency.draw(stream);
        }
        let batch = &mut self.latencies[workload.id.index()];
        latency.fill(&mut batch.drawn, stream);
        batch.taken = 1;
        batch.drawn[0]
    }
}
