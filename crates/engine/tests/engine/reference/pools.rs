//! Workers, and the actions that wait for one.

use std::cmp::Reverse;

use quotasim_engine::Cause;
use quotasim_engine::model::{LimitId, WhenFull};

use super::actions::End;
use super::{Turn, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Worker {
    None,
    /// With the ticket that it drew as it began to wait.
    Awaited(u64),
    Held,
}

impl World<'_> {
    fn pool_of(&self, action: usize) -> Option<LimitId> {
        self.model.workloads[self.actions[action].workload].pool
    }

    fn in_pool(&self, pool: LimitId, is_meant: fn(Worker) -> bool) -> Vec<usize> {
        let all = 0..self.actions.len();
        all.filter(|&action| self.pool_of(action) == Some(pool) && is_meant(self.actions[action].worker)).collect()
    }

    /// Whether an action that starts may begin its first step.
    pub(super) fn find_worker(&mut self, action: usize) -> bool {
        let Some(pool) = self.pool_of(action) else { return true };
        let limit = &self.model.service.limits[pool.index()];
        let WhenFull::Pool { queue } = limit.when_full else { unreachable!() };
        let busy = self.in_pool(pool, |worker| worker == Worker::Held).len() as u64;
        let waiting = self.in_pool(pool, |worker| matches!(worker, Worker::Awaited(_))).len() as u64;
        self.note_level(pool, busy + waiting + 1);
        if busy < limit.quota.base.floor() {
            self.actions[action].worker = Worker::Held;
            return true;
        }
        let is_full = queue.is_some_and(|room| waiting >= room.into());
        self.met_busy_pools.push((self.now, action, is_full));
        if is_full {
            self.actions[action].failure = Some(Cause::Limit(pool));
            self.end_action(action, End::GaveUp, self.now);
        } else {
            self.actions[action].worker = Worker::Awaited(self.next_ticket());
            self.note_wait(action, Cause::Limit(pool));
        }
        false
    }

    pub(super) fn leave_pool(&mut self, action: usize) {
        let (Worker::Held, Some(pool)) =
            (std::mem::replace(&mut self.actions[action].worker, Worker::None), self.pool_of(action))
        else {
            return;
        };
        let mut waiting = self.in_pool(pool, |worker| matches!(worker, Worker::Awaited(_)));
        waiting.sort_by_key(|&other| {
            let Worker::Awaited(ticket) = self.actions[other].worker else { unreachable!() };
            (Reverse(self.model.workloads[self.actions[other].workload].priority), ticket)
        });
        for next in waiting {
            let state = &mut self.actions[next];
            if self.model.workloads[state.workload]
                .deadline
                .is_some_and(|deadline| state.triggered + deadline <= self.now)
            {
                state.worker = Worker::None;
            } else {
                state.worker = Worker::Held;
                return self.schedule(self.now, Turn::RetriesAndSteps, move |world| world.begin_step(next));
            }
        }
    }
}
