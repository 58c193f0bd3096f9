//! The wait between two attempts, and the quotas that pay for them.

use super::World;
use quotasim_engine::model::{Backoff, Jitter, Lock, Retry, RetryQuota};
use quotasim_engine::random::Generator;
use quotasim_engine::{Quantity, Span, Varying};

/// The failures so far, and the wait after the last of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tries {
    pub(super) count: u32,
    pub(super) last_wait: Option<Span>,
}

/// The wait after one more failure.
pub(super) fn wait(retry: &Retry, before: Tries, is_closing: bool, rngs: &mut Generator) -> Span {
    let plain = |k: u32| match &retry.backoff {
        Backoff::Exponential { wait, factor } => Span::from_f64(wait.to_f64() * factor.powi(k as i32)),
        Backoff::Listed(waits) => waits[(k as usize).min(waits.len() - 1)],
    };
    let caps = [retry.max_wait, retry.closing_max_wait.filter(|_| is_closing)];
    let capped = |wait: Span| caps.into_iter().flatten().fold(wait, Span::min);
    let w = capped(plain(before.count));
    match retry.jitter {
        Jitter::None => w,
        Jitter::Full => Varying::Uniform(Span::ZERO, w).draw(rngs),
        Jitter::Equal => Varying::Uniform(Span(w.0 / 2), w).draw(rngs),
        Jitter::Decorrelated => {
            let most = Span(3 * before.last_wait.unwrap_or(plain(0)).0).max(plain(0));
            capped(Varying::Uniform(plain(0), most).draw(rngs))
        }
    }
}

impl World<'_> {
    fn spent(&mut self, request: usize, quota: RetryQuota) -> &mut u64 {
        let caller = self.caller_of(request);
        let known = self.retries_spent.iter().position(|spent| (spent.0, spent.1) == (caller, quota));
        let position = known.unwrap_or_else(|| {
            self.retries_spent.push((caller, quota, 0));
            self.retries_spent.len() - 1
        });
        &mut self.retries_spent[position].2
    }

    pub(super) fn pay_for_retry(&mut self, request: usize, quota: RetryQuota) -> bool {
        let spent = self.spent(request, quota);
        let can_pay = u64::from(quota.retries) * 1_000_000 - *spent >= 1_000_000;
        *spent += u64::from(can_pay) * 1_000_000;
        can_pay
    }

    pub(super) fn refund_retries(&mut self, request: usize) {
        let step = self.step_of(&self.requests[request]);
        let mut quotas: Vec<_> = step.retry.quota.into_iter().collect();
        if let Some(Lock::Take { retry: Some(retry), .. }) = &step.lock {
            quotas.extend(retry.quota);
        }
        quotas.dedup();
        for quota in quotas {
            let spent = self.spent(request, quota);
            *spent = spent.saturating_sub(quota.per_success.0);
        }
    }
}
