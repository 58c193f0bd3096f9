//! Which workload's turn is next: a tournament tree over the times at which workloads have something to do.

use crate::model::WorkloadId;
use crate::units::Time;

pub(super) struct Turns {
    /// Node `n` holds the earlier of nodes `2n` and `2n + 1`. The second half has one leaf for each workload.
    nodes: Vec<(Time, WorkloadId)>,
}

impl Turns {
    pub(super) fn new(workloads: usize) -> Self {
        let leaves = workloads.next_power_of_two();
        let mut nodes = vec![(Time::NEVER, WorkloadId::from_index(0)); 2 * leaves];
        (0..workloads).for_each(|index| nodes[leaves + index].1 = WorkloadId::from_index(index));
        Self { nodes }
    }

    /// Of workloads that are due together, it is the first in the model.
    #[inline(always)]
    pub(super) fn next(&self) -> (Time, WorkloadId) {
        self.nodes[1]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, workload: WorkloadId, at: Time) {
        let (mut node, mut winner) = (self.nodes.len() / 2 + workload.index(), (at, workload));
        self.nodes[node] = winner;
        while node > 1 {
            let rival = self.nodes[node ^ 1];
            // A rival on the left wins a tie.
            let is_beaten = (rival.0 < winner.0) | ((rival.0 == winner.0) & (node & 1 == 1));
            winner = std::hint::select_unpredictable(is_beaten, rival, winner);
            node /= 2;
            self.nodes[node] = winner;
        }
    }

    /// Gives a workload a turn by `at`. A turn with nothing to do is harmless.
    #[inline]
    pub(super) fn call_by(&mut self, workload: WorkloadId, at: Time) {
        if at < self.nodes[self.nodes.len() / 2 + workload.index()].0 {
            self.set(workload, at);
        }
    }
}
