//! Counting requests.

use super::{CellIndex, Recorder};
use crate::cause::Cause;
use crate::driver::KnownResult;
use crate::model::{CallId, LimitId, ProjectId, WorkloadId};
use crate::observer::RequestResult;
use crate::outcome::Mismatch;
use crate::units::{Time, Units};

/// Something that is only counted.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Count {
    Success,
    Conflict,
    UnknownWrite,
    RiskyRetry,
    StolenLock,
    Kick,
    Stream,
    StreamCutShort,
}

impl Recorder<'_> {
    /// Where a request counts that was made at this time, by an action in this cell.
    #[inline(always)]
    pub(in crate::sim) fn request_cell(&self, action: CellIndex, made: Time) -> CellIndex {
        let counts = made >= self.from || (action.is_carried() && made >= Time::at(self.model.warmup));
        if counts { action } else { CellIndex::UNCOUNTED }
    }

    #[inline(always)]
    pub(in crate::sim) fn count(&mut self, cell: CellIndex, count: Count) {
        let tally = self.tally(cell);
        *match count {
            Count::Success => &mut tally.ok,
            Count::Conflict => &mut tally.conflicts,
            Count::UnknownWrite => &mut tally.unknown_writes,
            Count::RiskyRetry => &mut tally.risky_retries,
            Count::StolenLock => &mut tally.locks_stolen,
            Count::Kick => &mut tally.kicks,
            Count::Stream => &mut tally.streams,
            Count::StreamCutShort => &mut tally.streams_cut_short,
        } += 1;
    }

    #[inline(always)]
    pub(in crate::sim) fn made(&mut self, cell: CellIndex, call: CallId) {
        self.tally(cell).requests += 1;
        if let Some(outcome) = self.outcome_of(cell) {
            outcome.calls[call.index()].requests += 1;
        }
    }

    /// Counts what a successful request used of each named amount.
    pub(in crate::sim) fn used(&mut self, cell: CellIndex, call: CallId, amounts: &[Units]) {
        if let Some(sums) = self.outcome_of(cell).map(|outcome| &mut outcome.calls[call.index()].amounts) {
            sums.resize(amounts.len().max(sums.len()), 0);
            sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.saturating_add(amount.0));
        }
    }

    pub(in crate::sim) fn refused(&mut self, cell: CellIndex, cause: Cause, now: Time) {
        self.tally(cell).harm(cause).refuse(now);
    }

    pub(in crate::sim) fn queued(&mut self, cell: CellIndex, limit: LimitId, is_on_new_server: bool) {
        if let Some(outcome) = self.outcome_of(cell) {
            outcome.limits[limit.index()].queued += 1;
            outcome.limits[limit.index()].queued_on_new_servers += u64::from(is_on_new_server);
        }
    }

    /// Counts how a request ended that was made at `made`.
    pub(in crate::sim) fn result(&mut self, cell: CellIndex, call: CallId, made: Time, result: RequestResult) {
        let Some(of_call) = self.outcome_of(cell).map(|outcome| &mut outcome.calls[call.index()]) else { return };
        match result {
            RequestResult::Ok | RequestResult::Locked => {}
            RequestResult::Cached => of_call.cached += 1,
            RequestResult::Dropped { .. } => of_call.dropped += 1,
            RequestResult::Failed(_) => of_call.failed += 1,
            RequestResult::Abandoned => of_call.abandoned += 1,
            RequestResult::Pending => of_call.pending += 1,
        }
        let tally = self.tally(cell);
        tally.cached += u64::from(result == RequestResult::Cached);
        tally.lock_waits += u64::from(result == RequestResult::Locked);
        *match result {
            RequestResult::Ok | RequestResult::Cached | RequestResult::Locked => &mut tally.ok,
            RequestResult::Dropped { .. } => &mut tally.dropped,
            RequestResult::Failed(_) => &mut tally.failed,
            RequestResult::Abandoned => &mut tally.abandoned,
            RequestResult::Pending => &mut tally.pending,
        } += 1;
        if let RequestResult::Dropped { error, .. } | RequestResult::Failed(error) = result {
            tally.errors[error.index()] += 1;
            let dropped = u64::from(matches!(result, RequestResult::Dropped { .. }));
            if let Some(bin) = self.bin_at(made) {
                bin.errors[error.index()] += 1;
                bin.dropped += dropped;
            }
            if dropped > 0
                && let Some(minute) = self.minute(cell, made)
            {
                minute.dropped += 1;
            }
            if let RequestResult::Dropped { limit, .. } = result {
                self.note_drop(cell, made, limit);
            }
        }
    }

    pub(in crate::sim) fn dropped_by(
        &mut self,
        cell: CellIndex,
        limit: LimitId,
        workload: WorkloadId,
        now: Time,
        is_on_new_server: bool,
    ) {
        let workloads = self.model.workloads.len();
        let Some(seen) = self.outcome_of(cell).map(|outcome| &mut outcome.limits[limit.index()]) else { return };
        seen.dropped += 1;
        seen.first_drop.get_or_insert(now);
        seen.dropped_on_new_servers += u64::from(is_on_new_server);
        seen.dropped_by_workload.resize(workloads, 0);
        seen.dropped_by_workload[workload.index()] += 1;
    }

    /// Notes how many of the charges that refused a project each project had made.
    pub(in crate::sim) fn filled_by(&mut self, limit: LimitId, refused: ProjectId, charges: &[u32]) {
        let total = f64::from(charges.iter().sum::<u32>());
        if let Some(sums) =
            self.outcome.limits[limit.index()].filled_by.get_mut(refused.index()).filter(|_| total > 0.0)
        {
            sums.iter_mut().zip(charges).for_each(|(sum, &count)| *sum += f64::from(count) / total);
        }
    }

    /// Compares a request's result with what really happened to it.
    pub(in crate::sim) fn compare(&mut self, known: KnownResult, made: Time, result: RequestResult) {
        let refused_by = if let RequestResult::Dropped { limit, .. } = result { Some(limit) } else { None };
        let score = self.outcome.replay.get_or_insert_default();
        score.compared += 1;
        match (known.was_refused, refused_by.is_some()) {
            (true, true) => score.refusals_predicted += 1,
            (true, false) => score.refusals_missed += 1,
            (false, true) => score.false_refusals += 1,
            (false, false) => {}
        }
        if known.was_refused != refused_by.is_some() && score.first_mismatch.is_none_or(|first| known.line < first.line)
        {
            score.first_mismatch = Some(Mismatch { line: known.line, at: made, refused_by });
        }
    }
}
