//! How long a retry waits.

use crate::model::{Backoff, Jitter, Retry};
use crate::random::Generator;
use crate::units::{Quantity, Span};
use crate::varying::Varying;

/// One request's progress through a [`Retry`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tries {
    pub(crate) failures: u32,
    last_wait: Span,
}

impl Tries {
    /// After a failure, whether that was the last of a round that an open server repeats.
    pub(crate) fn is_between_rounds(&self, retry: &Retry) -> bool {
        retry.repeat_after.and(retry.attempts).is_some_and(|attempts| self.failures.is_multiple_of(attempts))
    }

    /// Counts a failure, and gives the wait before the next attempt if there is one.
    pub(crate) fn fail(&mut self, retry: &Retry, server_closed: bool, stream: &mut Generator) -> Option<Span> {
        let earlier = retry.attempts.map_or(self.failures, |attempts| self.failures % attempts);
        self.failures = self.failures.saturating_add(1);
        if retry.attempts == Some(earlier + 1) {
            return retry.closing_repeat_after.filter(|_| server_closed).or(retry.repeat_after);
        }
        let caps = [retry.max_wait, retry.closing_max_wait.filter(|_| server_closed)];
        let cap = caps.into_iter().flatten().min().unwrap_or(Span(u64::MAX));
        let wait = retry.backoff.wait(earlier).min(cap);
        let range = match retry.jitter {
            Jitter::None => Varying::Fixed(wait),
            Jitter::Full => Varying::Uniform(Span::ZERO, wait),
            Jitter::Equal => Varying::Uniform(Span(wait.0 / 2), wait),
            Jitter::Decorrelated => {
                let first = retry.backoff.wait(0);
                let last = if earlier == 0 { first } else { self.last_wait };
                Varying::Uniform(first, Span(last.0.saturating_mul(3)).max(first))
            }
        };
        self.last_wait = range.draw(stream).min(cap);
        Some(self.last_wait)
    }
}

impl Backoff {
    /// The wait after failure `k`, counted from 0, before any cap or jitter.
    pub fn wait(&self, k: u32) -> Span {
        match self {
            Self::Exponential { wait, .. } if k == 0 => *wait,
            Self::Exponential { wait, factor } => Span::from_f64(wait.to_f64() * num_traits::pow(*factor, k as usize)),
            Self::Listed(waits) => waits.get(k as usize).or(waits.last()).copied().unwrap_or_default(),
        }
    }
}
