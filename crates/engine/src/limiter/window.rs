//! Fixed and anchored windows, which differ only in when a window ends.

use crate::units::Time;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    used: u64,
    pub(super) ends: Time,
}

impl Window {
    #[inline]
    pub(super) fn used(&self, now: Time) -> u64 {
        if now < self.ends { self.used } else { 0 }
    }

    /// Opens a window that lasts until `ends`, if none is open.
    #[inline]
    pub(super) fn charge(&mut self, units: u64, now: Time, ends: Time) {
        if now >= self.ends {
            *self = Self { used: 0, ends };
        }
        self.used += units;
    }
}
