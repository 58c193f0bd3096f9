//! What each action spends its time waiting for.

use super::Sim;
use super::actions::{Action, End};
use crate::cause::Cause;
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

/// An action that waits for more causes than this forgets the shortest wait.
const CAUSES_KEPT: usize = 4;

/// One parked action's waits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Waits {
    /// When the current wait began, or else when the last one ended.
    since: Time,
    spent: [(Cause, Span); CAUSES_KEPT],
}

impl Waits {
    fn add(&mut self, cause: Cause, until: Time) {
        let length = until - std::mem::replace(&mut self.since, until);
        let entry = self.spent.iter_mut().min_by_key(|(known, spent)| (*known != cause, *spent));
        if let Some(entry) = entry.filter(|_| length > Span::ZERO) {
            *entry = if entry.0 == cause { (cause, entry.1 + length) } else { (cause, length) };
        }
    }
}

impl<'m> Sim<'m> {
    /// Notes that an action waits for `cause`. A failed attempt's own time counts as waiting, so `since` may be past.
    pub(super) fn begin_wait(&mut self, action: &mut Action<'m>, cause: Cause, since: Time) {
        let slot = self.park_action(action);
        self.end_wait(action);
        let waits = grown(&mut self.waits, slot.index());
        if !std::mem::replace(&mut action.has_waited, true) {
            *waits = Waits::default();
        }
        waits.since = waits.since.max(since);
        action.blocked_on = Some(cause);
        self.recorder.tally(action.cell).harm(cause).first_seen.get_or_insert(self.now);
    }

    pub(super) fn end_wait(&mut self, action: &mut Action<'m>) {
        if let Some(cause) = action.blocked_on.take() {
            // An action ends with its server, though it notices only now.
            let until = self.server_gone(action.owner).unwrap_or(self.now);
            self.waits[action.slot.index()].add(cause, until);
        }
    }

    /// One of the action's requests goes on. Others beside it may still be waiting.
    pub(super) fn end_request_wait(&mut self, action: &mut Action<'m>) {
        if action.outstanding == 1 {
            self.end_wait(action);
        }
    }

    /// Counts an action's waits up to `at`, and gives the cause of the longest.
    #[inline(never)]
    pub(super) fn count_waits(&mut self, action: &Action<'m>, at: Time) -> Cause {
        if !action.has_waited {
            return Cause::Latency;
        }
        let mut waits = self.waits[action.slot.index()];
        action.blocked_on.into_iter().for_each(|cause| waits.add(cause, at));
        let (tally, age) = (self.recorder.tally(action.cell), at - action.triggered);
        let mut latency = age;
        for (cause, spent) in waits.spent.into_iter().filter(|(_, spent)| *spent > Span::ZERO) {
            tally.harm(cause).waited_seconds += spent.as_secs_f64();
            latency = Span(latency.0.saturating_sub(spent.0));
        }
        let longest = waits.spent.into_iter().max_by_key(|(_, spent)| *spent);
        let Some((cause, _)) = longest.filter(|(_, spent)| *spent > Span::ZERO && *spent >= latency) else {
            return Cause::Latency;
        };
        if !matches!(action.end, End::GaveUp | End::Skipped) {
            tally.harm(cause).durations.record(age);
        }
        cause
    }
}
