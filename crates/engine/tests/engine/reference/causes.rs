//! Why each action waited and was lost, worked out at the end from its history.

use quotasim_engine::{Cause, Span, Time};

use super::World;
use super::actions::{Action, End};
use crate::record::{CellName, Record};

/// The rules promise an exact longest wait only among so many causes.
const CAUSES_TOLD_APART: usize = 4;

impl Action {
    /// The time that it spent on each cause but latency until `end`, in the order in which it first waited for them.
    fn waits(&self, end: Time) -> Vec<(Cause, Span)> {
        let ends = self.history.iter().skip(1).map(|(since, _)| *since).chain([end]);
        let mut waits: Vec<(Cause, Span)> = Vec::new();
        for ((since, cause), until) in self.history.iter().zip(ends) {
            let length = until.min(end) - *since;
            match waits.iter_mut().find(|(known, _)| known == cause) {
                Some((_, total)) => *total = *total + length,
                None if length > Span::ZERO && *cause != Cause::Latency => waits.push((*cause, length)),
                None => {}
            }
        }
        waits
    }

    /// The later of equal waits counts as the longest. Latency counts only if it is longer than every wait.
    fn longest_wait(&self, end: Time) -> Cause {
        let waits = self.waits(end);
        let latency = Span((end - self.triggered).0 - waits.iter().map(|(_, length)| length.0).sum::<u64>());
        [(Cause::Latency, latency)].into_iter().chain(waits).max_by_key(|(_, length)| *length).unwrap().0
    }
}

impl World<'_> {
    /// From now on the action's time goes to this cause.
    pub(super) fn note_wait(&mut self, action: usize, cause: Cause) {
        self.actions[action].history.push((self.now, cause));
    }

    /// An attempt failed. Its time since it last waited goes to the cause too.
    pub(super) fn note_setback(&mut self, request: usize, cause: Cause) {
        let request = &self.requests[request];
        if self.actions[request.action].end.is_some() {
            return;
        }
        let history = &mut self.actions[request.action].history;
        let since = match (*history.last().unwrap(), request.made) {
            ((since, Cause::Latency), Some(made)) => since.max(made),
            _ => self.now,
        };
        history.push((since, cause));
    }

    pub(super) fn count_causes(&self, action: &Action, cell: CellName, record: &mut Record) {
        let (at, end) = self.end_of(action).map_or((self.now, None), |(at, end)| (at, Some(end)));
        // A serial action's wait takes its cause from another action.
        let (own, all) = (&self.model.workloads[action.workload], self.model.workloads.iter());
        let sources = all.filter(|other| std::ptr::eq(*other, own) || own.serial.and(other.serial).is_some());
        let is_parallel = sources.flat_map(|source| &source.steps).any(|step| step.count > 1);
        if is_parallel || action.waits(at).len() > CAUSES_TOLD_APART {
            record.overlapping_waits.insert(cell);
        }
        for (cause, length) in action.waits(at) {
            record.harm(cell, cause).waited_seconds += length.as_secs_f64();
        }
        match end {
            Some(End::Completed) => {}
            Some(End::Skipped) => record.harm(cell, action.failure.unwrap()).skipped += 1,
            Some(End::GaveUp) => record.harm(cell, action.failure.unwrap()).lost.attempts += 1,
            Some(End::CutOff) if action.is_overtaken => record.harm(cell, Cause::Race).lost.deadline += 1,
            Some(End::CutOff) if action.end.is_some() && !action.ended_without_server => {
                record.harm(cell, action.longest_wait(at)).lost.deadline += 1;
            }
            Some(End::CutOff) if self.has_crashed(action.who) => record.harm(cell, Cause::Crash).lost.shutdown += 1,
            Some(End::CutOff) => record.harm(cell, action.longest_wait(at)).lost.shutdown += 1,
            None => record.harm(cell, action.longest_wait(at)).unfinished += 1,
        }
    }
}
