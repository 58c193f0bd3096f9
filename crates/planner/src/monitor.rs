//! Following and interrupting long work.

/// Receives progress from any thread, and can cancel the work. `()` ignores all progress.
pub trait Monitor: Sync {
    /// Announces more work to come. The caller chooses the unit, such as one run.
    fn expect(&self, _work: f64) {}

    /// Reports work that is done, in the same unit.
    fn advance(&self, _work: f64) {}

    /// Whether to give up, with [`Error::Cancelled`](crate::Error::Cancelled).
    fn cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}
