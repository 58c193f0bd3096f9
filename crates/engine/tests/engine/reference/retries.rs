//! The wait between two attempts.

use quotasim_engine::model::{Backoff, Jitter, Retry};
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
