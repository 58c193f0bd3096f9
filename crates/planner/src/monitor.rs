//! Following and interrupting long work.

/// Hears how work is going, from any thread, and can cancel it. `()` hears nothing.
pub trait Monitor: Sync {
    /// So much more work lies ahead. Its unit is the caller's, such as one run.
    fn expect(&self, _work: f64) {}

    /// So much more of it is done.
    fn advance(&self, _work: f64) {}

    /// Whether to give up, with [`Error::Cancelled`](crate::Error::Cancelled).
    fn cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}
