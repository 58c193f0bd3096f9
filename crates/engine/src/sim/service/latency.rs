//! Drawing latencies and failures. One latency is a long chain of arithmetic that the processor must wait for, so they
//! are drawn in batches, whose chains overlap.

use crate::compiled::CompiledWorkload;
use crate::random::{Generator, RngSource, WorkloadRngs, happens};
use crate::units::{Share, Span};
use crate::varying::Varying;

const BATCH: usize = 16;

/// The random streams that the service uses for one workload.
pub(super) struct Rngs {
    failure: Generator,
    latency: Generator,
    /// Only if all legs have the same distribution does a batch hold what single draws would give.
    uses_batches: bool,
    batch: [Span; BATCH],
    taken: usize,
}

impl Rngs {
    pub(super) fn new(workload: &CompiledWorkload<'_>, source: RngSource) -> Self {
        let WorkloadRngs { failure, latency, .. } = source.workload(&workload.spec.name);
        Self { failure, latency, uses_batches: workload.has_one_latency, batch: [Span::ZERO; BATCH], taken: BATCH }
    }

    #[inline(always)]
    pub(super) fn fails(&mut self, chance: Share) -> bool {
        happens(chance, &mut self.failure)
    }

    #[inline(always)]
    pub(super) fn latency(&mut self, latency: &Varying<Span>) -> Span {
        let Some(&drawn) = self.batch.get(self.taken) else { return self.draw_anew(latency) };
        self.taken += 1;
        drawn
    }

    #[inline(never)]
    fn draw_anew(&mut self, latency: &Varying<Span>) -> Span {
        if !self.uses_batches {
            return latency.draw(&mut self.latency);
        }
        latency.fill(&mut self.batch, &mut self.latency);
        self.taken = 1;
        self.batch[0]
    }
}
