//! Serial actions: those on one owner's data run one at a time, in the order in which they start.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::actions::{Action, End};
use super::pools::Worker;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::model::{SaveId, Serial};
use crate::sim::clock::{Stage, TrafficEvent};
use crate::sim::ids::{ActionSlot, OwnerSlot};

/// Kept only while an action runs.
struct Line {
    running: ActionSlot,
    waiting: VecDeque<ActionSlot>,
}

#[derive(Default)]
pub(super) struct Series(FxHashMap<(OwnerSlot, Option<SaveId>), Line>);

fn key(action: &Action<'_>) -> (OwnerSlot, Option<SaveId>) {
    (action.owner, action.workload.spec.role.map(|(_, data)| data))
}

impl<'m> Traffic<'m> {
    /// Whether the action runs at once.
    pub(super) fn join_series(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>) -> bool {
        let slot = self.park_action(cx, action);
        let line = match self.series.0.entry(key(action)) {
            Entry::Occupied(line) => line.into_mut(),
            Entry::Vacant(free) => {
                free.insert(Line { running: slot, waiting: VecDeque::new() });
                action.worker = Worker::Held;
                return true;
            }
        };
        let (before, running) = (line.waiting.back().copied(), line.running);
        line.waiting.push_back(slot);
        action.worker = Worker::Awaited;
        self.begin_wait(cx, action, self.actions[running].blocked_on.unwrap_or(Cause::Delay), cx.now());
        if let Some(before) = before.filter(|&before| self.actions[before].workload.spec.serial == Some(Serial::Latest))
        {
            self.with_action(cx, before, |traffic, cx, replaced| {
                replaced.failure = Cause::Delay;
                traffic.end_action_cold(cx, replaced, End::Skipped, cx.now());
            });
        }
        false
    }

    /// An action has ended: it leaves the line, or the next action runs.
    pub(super) fn leave_series(&mut self, cx: &mut Context<'_, 'm>, action: &Action<'m>) {
        let Entry::Occupied(mut entry) = self.series.0.entry(key(action)) else { return };
        let line = entry.get_mut();
        match action.worker {
            Worker::None => {}
            Worker::Awaited => {
                if let Some(place) = line.waiting.iter().position(|&slot| slot == action.slot) {
                    line.waiting.remove(place);
                }
            }
            Worker::Held => match line.waiting.pop_front() {
                Some(slot) => {
                    let next = &mut self.actions[slot];
                    (line.running, next.worker, next.start) = (slot, Worker::Held, cx.clock.now());
                    cx.clock.schedule(next.start, Stage::Resumed, TrafficEvent::NextStep(slot, next.stamp));
                }
                None => _ = entry.remove(),
            },
        }
    }
}
