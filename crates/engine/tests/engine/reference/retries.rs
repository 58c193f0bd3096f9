//! The wait between two attempts.

use quotasim_engine::luck::Stream;
use quotasim_engine::model::{Backoff, Jitter, Retry};
use quotasim_engine::{Quantity, Span, Varying};

/// The wait after failure `k`, counted from 0, where `last` was the wait before.
pub(super) fn wait(retry: &Retry, k: u32, last: Option<Span>, is_closing: bool, luck: &mut Stream) -> Span {
    let plain = |k: u32| match &retry.backoff {
        Backoff::Exponential { wait, factor } => Span::from_f64(wait.to_f64() * factor.powi(k as i32)),
        Backoff::Ladder(waits) => waits[(k as usize).min(waits.len() - 1)],
    };
    let caps = [retry.max_wait, retry.closing_max_wait.filter(|_| is_closing)];
    let capped = |wait: Span| caps.into_iter().flatten().fold(wait, Span::min);
    let w = capped(plain(k));
    match retry.jitter {
        Jitter::None => w,
        Jitter::Full => Varying::Uniform(Span::ZERO, w).draw(luck),
        Jitter::Equal => Varying::Uniform(Span(w.0 / 2), w).draw(luck),
        Jitter::Decorrelated => {
            let most = Span(3 * last.unwrap_or(plain(0)).0).max(plain(0));
            capped(Varying::Uniform(plain(0), most).draw(luck))
        }
    }
}
