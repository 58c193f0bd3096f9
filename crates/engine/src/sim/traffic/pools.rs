//! Actions that need a worker: the queue of each pool, and handing a worker from one action to the next.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::actions::{Action, End};
use super::{Context, Traffic, observing};
use crate::cause::Cause;
use crate::model::{LimitId, WhenFull};
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::ids::ActionSlot;
use crate::slab::{Slot, grown};

/// An action's priority, and its number in the order of arrival.
type Place = (Reverse<u32>, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Worker {
    None,
    Awaited,
    Held,
}

#[derive(Default)]
pub(super) struct Pools {
    /// For each limit that is a pool. A queue is empty while a worker is free.
    queues: Vec<BTreeMap<Place, ActionSlot>>,
    /// For the slot of each action in a queue.
    places: Vec<Place>,
}

impl<'m> Traffic<'m> {
    /// Whether an action that starts gets a worker at once. If not, it waits, or is lost to a full queue.
    #[inline(never)]
    pub(super) fn find_worker(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, pool: LimitId) -> bool {
        let (now, is_on_new_server) = (cx.now(), observing::is_on_new_server(cx, action));
        if cx.service.take_worker(now, pool) {
            action.worker = Worker::Held;
            return true;
        }
        let depth = grown(&mut self.pools.queues, pool.index()).len();
        if let WhenFull::Pool { queue: Some(room) } = self.model.service.limits[pool.index()].when_full
            && depth >= room as usize
        {
            cx.recorder.dropped_by(action.cell, pool, action.workload.id, now, is_on_new_server);
            cx.recorder.held_up(action.cell, Cause::Limit(pool), now);
            action.failure = Cause::Limit(pool);
            self.end_action_cold(cx, action, End::GaveUp, now);
            return false;
        }
        action.worker = Worker::Awaited;
        self.begin_wait(cx, action, Cause::Limit(pool), now);
        let place = (Reverse(action.workload.spec.priority), cx.clock.next_sequence());
        *grown(&mut self.pools.places, action.slot.index()) = place;
        self.pools.queues[pool.index()].insert(place, action.slot);
        cx.service.begin_wait_for_worker(now, pool);
        cx.recorder.queued(action.cell, pool, is_on_new_server);
        false
    }

    /// An action has ended: it leaves the queue, or its worker goes to the first action whose deadline lies ahead.
    pub(super) fn leave_pool(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>, pool: LimitId) {
        let (now, queue) = (cx.now(), grown(&mut self.pools.queues, pool.index()));
        match action.worker {
            Worker::None => {}
            Worker::Awaited => {
                queue.remove(&self.pools.places[action.slot.index()]);
                cx.service.end_wait_for_worker(now, pool);
            }
            Worker::Held if self.is_metering => observing::meter_worker(cx, action, pool),
            Worker::Held => {
                while let Some((_, slot)) = queue.pop_first() {
                    let next = &mut self.actions[slot];
                    next.worker = Worker::None;
                    cx.service.end_wait_for_worker(now, pool);
                    if next.workload.spec.deadline.is_none_or(|deadline| now < next.triggered + deadline) {
                        (next.worker, next.start) = (Worker::Held, now);
                        return cx.clock.schedule(now, Stage::Resumed, TrafficEvent::NextStep(slot, next.stamp));
                    }
                }
                cx.service.free_worker(now, pool);
            }
        }
    }
}
