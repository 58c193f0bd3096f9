//! Retries and session locks.

use quotasim_engine::Amount;
use quotasim_engine::Span;
use quotasim_engine::model::{Backoff, Jitter, Lock, Retry, RetryQuota};

use crate::bounds;
use crate::syntax::{Either, FieldExt, LockWord, RetrySpec, Sink, TakeSpec, items};

pub(super) fn retry(spec: &RetrySpec, sink: &mut Sink) -> Option<Retry> {
    let waits: Vec<Span> = items(&spec.waits).iter().map(|wait| wait.value).collect();
    let attempts = match waits.len() {
        count if count > 0 && spec.attempts.is_none() => Some(count as u32 + 1),
        // A deadline limits the attempts, so `attempts` is optional. Without a `wait` there are no retries.
        _ if spec.attempts.is_none() && spec.deadline.is_some() => spec.wait.is_none().then_some(1),
        _ => spec.need(&spec.attempts, "attempts: 5", sink)?.0.map(|count| count.0),
    };
    let (wait, factor) = (spec.wait.or_default(Span::ZERO), spec.factor.or_default(1.0));
    if factor < 1.0 {
        let help = "write 1 for equal waits, or 2 to double them";
        sink.refuse(spec.factor.at(), "`factor` is below 1, so the waits would shrink", help);
    }
    let last_wait = waits.last().copied().unwrap_or(wait).min(spec.max_wait.or_default(Span(u64::MAX)));
    let until_room = spec.until_room.or_default(false);
    // The engine lets a frame pass where an endless retry finds room at once.
    let waits_for_room = until_room && attempts.is_none() && last_wait == Span::ZERO;
    let is_endless = attempts.is_none_or(|attempts| attempts > bounds::ATTEMPTS_WITHOUT_WAIT);
    if is_endless && last_wait < Span::from_millis(1) && !waits_for_room && !spec.has_errors {
        let many = attempts.map_or("unlimited".to_owned(), |_| format!("more than {}", bounds::ATTEMPTS_WITHOUT_WAIT));
        let error = spec.origin.error(format!("{many} attempts with no `wait` would stop the simulated clock"));
        sink.report(error.help("add a wait of 1ms or more, as in `wait: 1s`"));
    }
    let backoff = if waits.is_empty() {
        Backoff::Exponential { wait, factor }
    } else {
        let misplaced = spec.wait.at().or(spec.factor.at());
        sink.refuse(misplaced, "this field cannot be combined with `waits`", "remove this field or `waits`");
        Backoff::Listed(waits)
    };
    let (max_wait, closing_max_wait) = (spec.max_wait.get(), spec.closing_max_wait.get());
    let jitter = spec.jitter.or_default(Jitter::None);
    let quota = spec.quota.as_ref().and_then(|quota| {
        let per_success = Amount::from_f64(quota.per_success.or_default(0.0));
        Some(RetryQuota { retries: quota.need(&quota.retries, "retries: 100", sink)?.0, per_success })
    });
    for (name, repeat) in [("repeat_after", &spec.repeat_after), ("closing_repeat_after", &spec.closing_repeat_after)] {
        sink.refuse_below_1ms(repeat, name, "write the wait between two rounds of attempts");
        sink.refuse(
            repeat.at().filter(|at| attempts.is_none() && at.is_own()),
            "unlimited attempts are never used up",
            "remove this field, or give a number of `attempts`",
        );
    }
    let from_first_step = spec.from_first_step.or_default(false);
    let limited = spec.from_first_step.at().filter(|at| from_first_step && attempts.is_some() && at.is_own());
    sink.refuse(
        limited,
        "`from_first_step` needs unlimited attempts",
        "write `attempts: unlimited`, and a `deadline` to end them",
    );
    let (stop_on, from_first_step) = (spec.stop_on.get(), from_first_step && attempts.is_none());
    Some(Retry {
        attempts,
        backoff,
        max_wait,
        closing_max_wait,
        jitter,
        until_room,
        quota,
        repeat_after: spec.repeat_after.get(),
        closing_repeat_after: spec.closing_repeat_after.get(),
        stop_on,
        from_first_step,
    })
}

pub(super) fn lock(spec: &Either<LockWord, TakeSpec>, sink: &mut Sink) -> Lock {
    match spec {
        Either::Short(LockWord::Keep) => Lock::Keep,
        Either::Short(LockWord::Release) => Lock::Release,
        Either::Short(LockWord::Take) => Lock::Take {
            retry: None,
            steal: None,
            expires_after: None,
            writes_when_held: false,
            looks_once: false,
            asks_holder: false,
        },
        Either::Long(take) => Lock::Take {
            retry: take.retry.as_ref().and_then(|tries| {
                refuse_deadline(tries, sink);
                sink.refuse(
                    tries.stop_on.at().or(tries.from_first_step.at()),
                    "this field belongs in the step's own `retry`",
                    "move it there",
                );
                retry(tries, sink)
            }),
            steal: take.steal_after.get(),
            asks_holder: take.asks_holder.or_default(false),
            expires_after: take.expires_after.get(),
            writes_when_held: take.writes_when_held.or_default(false),
            looks_once: take.looks_once.or_default(false),
        },
    }
}

pub(super) fn refuse_deadline(spec: &RetrySpec, sink: &mut Sink) {
    let help = "move it up to the workload";
    sink.refuse(spec.deadline.at(), "a `deadline` applies to the whole action, not to one step", help);
}
