//! Each caller's cache. An answer's effect on it is noted when the leg is sent, as a stretch of time that lies ahead,
//! so the answer needs no event. Most keys have one caller, whose stretch is kept in the key's own record.

use rustc_hash::FxHashMap;

use super::Sim;
use super::keys::KeySlot;
use super::owners::Caller;

use crate::slab::SweepGauge;
use crate::units::Time;

/// `[from, until)`.
#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    from: Time,
    until: Time,
}

impl Stretch {
    fn covers(self, at: Time) -> bool {
        self.from <= at && at < self.until
    }

    /// Takes in another stretch, if what is still to come of the two is one stretch.
    #[inline]
    fn absorb(&mut self, other: Self, now: Time) -> bool {
        if self.until <= now {
            *self = other;
        } else if other.from <= self.until && self.from <= other.until {
            *self = Self { from: self.from.min(other.from), until: self.until.max(other.until) };
        } else {
            return false;
        }
        true
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(4))]
pub(super) struct CacheMarks {
    stretch: Stretch,
    /// The key has nothing in the overflow from then on.
    overflows_until: Time,
    caller: Caller,
}

impl CacheMarks {
    pub(super) fn is_stale(&self, now: Time) -> bool {
        { self.stretch.until }.max(self.overflows_until) <= now
    }
}

/// The stretches that did not fit in their key's record.
#[derive(Default)]
pub(super) struct Overflow {
    /// A caller's stretches for one key are numbered from 0 without gaps.
    stretches: FxHashMap<(KeySlot, Caller, u32), Stretch>,
    gauge: SweepGauge,
}

impl Sim<'_> {
    #[inline(always)]
    pub(super) fn is_cached(&self, key: KeySlot, caller: Caller) -> bool {
        let marks = self.keys.slab[key].cache;
        (marks.caller == caller && { marks.stretch }.covers(self.now))
            || (self.now < { marks.overflows_until } && self.is_in_overflow(key, caller))
    }

    #[inline(never)]
    fn is_in_overflow(&self, key: KeySlot, caller: Caller) -> bool {
        (0..).map_while(|nth| self.cache.stretches.get(&(key, caller, nth))).any(|stretch| stretch.covers(self.now))
    }

    #[inline(always)]
    pub(super) fn refresh_cache(&mut self, key: KeySlot, caller: Caller, from: Time) {
        let new = Stretch { from, until: from + self.model.service.cache_lifetime };
        let marks = &mut self.keys.slab[key].cache;
        let mut stretch = marks.stretch;
        if (marks.caller == caller || stretch.until <= self.now) && stretch.absorb(new, self.now) {
            (marks.stretch, marks.caller) = (stretch, caller);
        } else {
            marks.overflows_until = new.until.max(marks.overflows_until);
            self.overflow(key, caller, new);
        }
    }

    #[inline(never)]
    fn overflow(&mut self, key: KeySlot, caller: Caller, new: Stretch) {
        let mut nth = 0;
        while !self.cache.stretches.entry((key, caller, nth)).or_default().absorb(new, self.now) {
            nth += 1;
        }
    }

    pub(super) fn sweep_cache(&mut self) {
        if self.cache.gauge.is_due(self.cache.stretches.len()) {
            let stretches = std::mem::take(&mut self.cache.stretches);
            for ((key, caller, _), stretch) in stretches {
                if stretch.until > self.now {
                    self.overflow(key, caller, stretch);
                }
            }
            self.cache.gauge.swept(self.cache.stretches.len());
        }
    }
}
