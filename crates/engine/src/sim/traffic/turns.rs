//! Which workload's turn is next: of those whose clock rings and those that have firings waiting, the first in the model.

use crate::model::WorkloadId;
use crate::units::Time;

pub(super) struct Turns {
    /// A tournament tree over the clocks. Node `n` holds the earlier of nodes `2n` and `2n + 1`, and the second half has
    /// one leaf for each workload.
    nodes: Vec<(Time, WorkloadId)>,
    /// A bit for each workload that has firings waiting.
    due: [u64; 64],
    /// A bit for each word of `due` that is not zero.
    due_words: u64,
}

impl Turns {
    pub(super) fn new(workloads: usize) -> Self {
        let leaves = workloads.next_power_of_two();
        let mut nodes = vec![(Time::NEVER, WorkloadId::from_index(0)); 2 * leaves];
        (0..workloads).for_each(|index| nodes[leaves + index].1 = WorkloadId::from_index(index));
        Self { nodes, due: [0; 64], due_words: 0 }
    }

    #[inline(always)]
    pub(super) fn next(&self, now: Time) -> (Time, WorkloadId) {
        if self.due_words == 0 {
            return self.nodes[1];
        }
        let word = self.due_words.trailing_zeros() as usize;
        self.nodes[1].min((now, WorkloadId::from_index(word * 64 + self.due[word].trailing_zeros() as usize)))
    }

    #[inline(always)]
    pub(super) fn has_due(&self, workload: WorkloadId) -> bool {
        self.due[workload.index() / 64 % 64] >> (workload.index() % 64) & 1 == 1
    }

    #[inline(always)]
    pub(super) fn set_due(&mut self, workload: WorkloadId, has_due: bool) {
        let (word, bit) = (workload.index() / 64 % 64, workload.index() % 64);
        self.due[word] = self.due[word] & !(1 << bit) | u64::from(has_due) << bit;
        self.due_words = self.due_words & !(1 << word) | u64::from(self.due[word] != 0) << word;
    }

    /// When the workload's clock is next looked at.
    #[inline(always)]
    pub(super) fn time_of(&self, workload: WorkloadId) -> Time {
        self.nodes[self.nodes.len() / 2 + workload.index()].0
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
        if at < self.time_of(workload) {
            self.set(workload, at);
        }
    }
}
