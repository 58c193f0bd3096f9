//! Adding one run's counts to another's.

use std::ops::AddAssign;

use quotasim_engine::Harm;
use quotasim_engine::outcome::{Bin, CallOutcome, LimitOutcome, Minute, Outcome, Peak, ReplayOutcome, Tally};

pub(crate) fn add_outcome(sum: &mut Outcome, more: Outcome) {
    let key = |cell: &quotasim_engine::outcome::Cell| (cell.workload, cell.place, cell.project, cell.device_type);
    sum.cells.extend(more.cells);
    sum.cells.sort_by_key(key);
    sum.cells.dedup_by(|later, earlier| {
        let same = key(later) == key(earlier);
        if same {
            add_tally(&mut earlier.tally, &later.tally);
        }
        same
    });
    combine(&mut sum.limits, &more.limits, add_limit);
    combine(&mut sum.calls, &more.calls, add_call);
    combine(&mut sum.deepest_queues, &more.deepest_queues, keep_greater);
    sum.people.peak_users = sum.people.peak_users.max(more.people.peak_users);
    sum.people.peak_servers = sum.people.peak_servers.max(more.people.peak_servers);
    sum.people.users_seen += more.people.users_seen;
    sum.people.users_affected += more.people.users_affected;
    if let Some(more) = more.series {
        let series = sum.series.get_or_insert_default();
        series.width = more.width;
        combine(&mut series.bins, &more.bins, add_bin);
    }
    if let Some(more) = more.game {
        super::game::add(sum.game.get_or_insert_default(), *more);
    }
    if let Some(more) = &more.replay {
        add_replay(sum.replay.get_or_insert_default(), more);
    }
    let overdrawn: Vec<_> = more.overdrawn.into_iter().filter(|limit| !sum.overdrawn.contains(limit)).collect();
    sum.overdrawn.extend(overdrawn);
    sum.stopped_at = earliest(sum.stopped_at, more.stopped_at);
}

macro_rules! add_fields {
    ($sum:ident += $more:ident: $($field:ident),*) => { $($sum.$field += $more.$field;)* };
}

pub(crate) fn add_tally(sum: &mut Tally, more: &Tally) {
    add_fields!(sum += more: requests, ok, cached, dropped, failed, abandoned, pending);
    add_fields!(sum += more: actions, completed, lost, skipped, merged, unfinished);
    add_fields!(sum += more: conflicts, unknown_writes, risky_retries, lock_waits, locks_stolen, kicks);
    add_fields!(sum += more: streams, streams_cut_short, play_lost_seconds);
    combine(&mut sum.errors, &more.errors, add);
    sum.durations.add(&more.durations);
    sum.cut_off.add(&more.cut_off);
    more.causes.iter().for_each(|(cause, harm)| add_harm(sum.harm(*cause), harm));
}

pub(super) fn add_call(sum: &mut CallOutcome, more: &CallOutcome) {
    add_fields!(sum += more: requests, cached, dropped, failed, abandoned, pending);
    combine(&mut sum.amounts, &more.amounts, |sum, more| *sum = sum.saturating_add(*more));
}

pub(super) fn add_minutes(sum: &mut Vec<Minute>, more: &[Minute]) {
    combine(sum, more, |sum: &mut Minute, more| {
        add_fields!(sum += more: requests, dropped);
    });
}

fn add_harm(sum: &mut Harm, more: &Harm) {
    add_fields!(sum += more: skipped, unfinished, refused, most_refused_in_a_minute, waited_seconds, play_lost_seconds);
    let (lost, more_lost) = (&mut sum.lost, more.lost);
    add_fields!(lost += more_lost: attempts, deadline, shutdown);
    sum.durations.add(&more.durations);
    sum.first_seen = earliest(sum.first_seen, more.first_seen);
    sum.first_loss = earliest(sum.first_loss, more.first_loss);
}

fn add_limit(sum: &mut LimitOutcome, more: &LimitOutcome) {
    add_fields!(sum += more: offered, dropped, queued, dropped_on_new_servers, queued_on_new_servers);
    add_fields!(sum += more: waited_seconds, used_seconds, excess);
    keep_greater(&mut sum.deepest_line, &more.deepest_line);
    combine(&mut sum.waiting, &more.waiting, keep_greater);
    sum.first_drop = earliest(sum.first_drop, more.first_drop);
    sum.stretch = sum.stretch.max(more.stretch);
    keep_fuller(&mut sum.peak, &more.peak);
    if more.hot_spot.as_ref().map(|spot| spot.share) > sum.hot_spot.as_ref().map(|spot| spot.share) {
        sum.hot_spot.clone_from(&more.hot_spot);
    }
    combine(&mut sum.peaks, &more.peaks, keep_fuller);
    combine(&mut sum.dropped_by_workload, &more.dropped_by_workload, add);
    combine(&mut sum.peak_demand_by_store, &more.peak_demand_by_store, keep_greater);
    combine(&mut sum.filled_by, &more.filled_by, |sum, more| combine(sum, more, add));
}

fn add_bin(sum: &mut Bin, more: &Bin) {
    add_fields!(sum += more: requests, dropped, actions, loads, load_seconds, play_lost_seconds);
    combine(&mut sum.errors, &more.errors, add);
    combine(&mut sum.dropped_by_limit, &more.dropped_by_limit, add);
    combine(&mut sum.workloads, &more.workloads, |sum, more| {
        add_fields!(sum += more: requests, dropped, completed, lost);
    });
    sum.durations.add(&more.durations);
    combine(&mut sum.deepest_queue, &more.deepest_queue, keep_greater);
    keep_greater(&mut sum.users, &more.users);
    keep_greater(&mut sum.servers, &more.servers);
    keep_greater(&mut sum.waiting, &more.waiting);
    keep_greater(&mut sum.longest_load, &more.longest_load);
}

fn add_replay(sum: &mut ReplayOutcome, more: &ReplayOutcome) {
    add_fields!(sum += more: compared, refusals_predicted, refusals_missed, false_refusals);
    sum.first_mismatch = sum.first_mismatch.into_iter().chain(more.first_mismatch).min_by_key(|wrong| wrong.line);
}

/// What orders peaks: their use, and then their demand, which is all that a limit that is off has.
pub(crate) fn fullness(peak: &Peak) -> (f64, u64) {
    (peak.demand as f64 / peak.allowance.max(f64::MIN_POSITIVE), peak.demand)
}

fn keep_fuller(kept: &mut Option<Peak>, other: &Option<Peak>) {
    if other.as_ref().map(fullness) > kept.as_ref().map(fullness) {
        *kept = *other;
    }
}

fn earliest<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

fn add<T: AddAssign + Copy>(sum: &mut T, more: &T) {
    *sum += *more;
}

fn keep_greater<T: Ord + Copy>(kept: &mut T, other: &T) {
    *kept = (*kept).max(*other);
}

/// Combines two tables entry by entry. The engine leaves a table empty where it would hold only zeros.
fn combine<T: Default>(sum: &mut Vec<T>, more: &[T], each: impl Fn(&mut T, &T)) {
    if sum.len() < more.len() {
        sum.resize_with(more.len(), T::default);
    }
    sum.iter_mut().zip(more).for_each(|(sum, more)| each(sum, more));
}
