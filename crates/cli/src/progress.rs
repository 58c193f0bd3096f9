//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use quotasim_planner::Monitor;

use crate::ending::INTERRUPTED;

const STEPS: u64 = 100_000;
/// Work that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

static CANCELLED: AtomicBool = AtomicBool::new(false);

/// A bar on standard error, if that is a terminal, which is cleared when this is dropped.
///
/// From its start, Ctrl-C asks the work to stop, and a second one ends the process.
#[derive(Debug)]
pub(crate) struct Progress {
    bar: Option<ProgressBar>,
    work: Mutex<Work>,
}

#[derive(Debug, Default)]
struct Work {
    expected: f64,
    done: f64,
}

impl Progress {
    /// `doing` is a word for the work, such as `Simulating`.
    pub(crate) fn start(doing: &'static str) -> Self {
        // It fails if an earlier bar has set it. Without it, Ctrl-C ends the process at once, which loses nothing either.
        let _ = ctrlc::set_handler(|| {
            if CANCELLED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        });
        let style = ProgressStyle::with_template("{prefix} [{wide_bar}] {percent:>3}%, {eta} left")
            .expect("the template is well formed")
            .progress_chars("=> ");
        let bar = ProgressBar::new(STEPS).with_style(style).with_prefix(doing).with_finish(ProgressFinish::AndClear);
        Self { bar: (!bar.is_hidden()).then_some(bar), work: Mutex::default() }
    }

    fn update(&self, change: impl FnOnce(&mut Work)) {
        let Some(bar) = &self.bar else { return };
        let mut work = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut work);
        if bar.elapsed() > BAR_DELAY && work.expected > 0.0 {
            bar.set_position(((work.done / work.expected).min(1.0) * STEPS as f64) as u64);
        }
    }
}

impl Monitor for Progress {
    fn expect(&self, more: f64) {
        self.update(|work| work.expected += more);
    }

    fn advance(&self, more: f64) {
        self.update(|work| work.done += more);
    }

    fn cancelled(&self) -> bool {
        CANCELLED.load(Ordering::Relaxed)
    }
}
