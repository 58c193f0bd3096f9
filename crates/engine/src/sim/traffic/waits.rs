//! What each action spends its time waiting for.

use super::actions::Action;
use super::{Context, Traffic};
use crate::cause::Cause;
use crate::sim::recorder::Waits;
use crate::slab::{Slot, grown};
use crate::units::Time;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WaitRecord {
    /// When the current wait began, or else when the last wait ended.
    since: Time,
    waits: Waits,
    /// Its retries so far, and those before it last went back to its first step.
    retries: u32,
    earlier_retries: u32,
}

impl WaitRecord {
    fn end(&mut self, cause: Cause, until: Time) {
        self.waits.add(cause, until - std::mem::replace(&mut self.since, until));
    }
}

impl<'m> Traffic<'m> {
    /// A failed attempt's own time counts as waiting for the cause of its failure, so `since` may be in the past.
    pub(super) fn begin_wait(&mut self, cx: &mut Context<'_, 'm>, action: &mut Action<'m>, cause: Cause, since: Time) {
        let slot = self.park_action(cx, action);
        self.end_wait(cx, action);
        let record = grown(&mut self.waits, slot.index());
        if !std::mem::replace(&mut action.has_waited, true) {
            *record = WaitRecord::default();
        }
        record.since = record.since.max(since);
        action.blocked_on = Some(cause);
        cx.recorder.held_up(action.cell, cause, cx.clock.now());
    }

    pub(super) fn end_wait(&mut self, cx: &Context<'_, 'm>, action: &mut Action<'m>) {
        if let Some(cause) = action.blocked_on.take() {
            // An action ends with its server, although it notices only now.
            self.waits[action.slot.index()].end(cause, cx.population.shutdown_time(action.owner).unwrap_or(cx.now()));
        }
    }

    /// Counts a retry of an action that has begun to wait for it.
    pub(super) fn count_retry(&mut self, action: &Action<'m>, goes_back: bool) {
        let record = &mut self.waits[action.slot.index()];
        record.retries = record.retries.saturating_add(1);
        if goes_back {
            record.earlier_retries = record.retries;
        }
    }

    /// What the numbers of the action's attempts start from, so that a step that is taken again repeats none.
    pub(super) fn earlier_retries(&self, action: &Action<'m>) -> u32 {
        if action.has_waited { self.waits[action.slot.index()].earlier_retries } else { 0 }
    }

    /// One of the action's requests goes on. Others beside it may still be waiting.
    pub(super) fn end_request_wait(&mut self, cx: &Context<'_, 'm>, action: &mut Action<'m>) {
        if action.outstanding == 1 {
            self.end_wait(cx, action);
        }
    }

    /// Counts an action's waits up to `at`, and returns the cause of the longest.
    #[inline(never)]
    pub(super) fn count_waits(&self, cx: &mut Context<'_, 'm>, action: &Action<'m>, at: Time, is_timed: bool) -> Cause {
        if !action.has_waited {
            return Cause::Latency;
        }
        let mut record = self.waits[action.slot.index()];
        action.blocked_on.into_iter().for_each(|cause| record.end(cause, at));
        cx.recorder.waited(action.cell, record.waits, at - action.triggered, is_timed)
    }
}
