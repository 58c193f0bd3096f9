//! Each caller's cache. An answer's effect on the cache is noted when the leg is sent, as an interval that lies ahead,
//! so the answer needs no event. Most keys have one caller, whose interval is kept in the key's own record.

use rustc_hash::FxHashMap;

use super::{Request, Service};
use crate::sim::ids::KeySlot;
use crate::sim::population::Caller;
use crate::slab::SweepGauge;
use crate::units::Time;

/// `[from, until)`.
#[derive(Clone, Copy, Debug, Default)]
struct Interval {
    from: Time,
    until: Time,
}

impl Interval {
    fn covers(self, at: Time) -> bool {
        self.from <= at && at < self.until
    }

    /// Takes in another interval, if what is still to come of the two is one interval.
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
    interval: Interval,
    /// The key has nothing in the overflow from then on.
    overflows_until: Time,
    caller: Caller,
}

impl CacheMarks {
    pub(super) fn is_stale(&self, now: Time) -> bool {
        { self.interval.until }.max(self.overflows_until) <= now
    }
}

/// The intervals that did not fit in their key's record.
#[derive(Default)]
pub(super) struct Overflow {
    /// A caller's intervals for one key are numbered from 0 without gaps.
    intervals: FxHashMap<(KeySlot, Caller, u32), Interval>,
    gauge: SweepGauge,
}

impl Overflow {
    #[inline(never)]
    fn covers(&self, now: Time, key: KeySlot, caller: Caller) -> bool {
        (0..).map_while(|nth| self.intervals.get(&(key, caller, nth))).any(|interval| interval.covers(now))
    }

    #[inline(never)]
    fn add(&mut self, now: Time, key: KeySlot, caller: Caller, new: Interval) {
        let mut nth = 0;
        while !self.intervals.entry((key, caller, nth)).or_default().absorb(new, now) {
            nth += 1;
        }
    }

    pub(super) fn sweep(&mut self, now: Time) {
        if self.gauge.is_due(self.intervals.len()) {
            let live = std::mem::take(&mut self.intervals).into_iter().filter(|(_, interval)| interval.until > now);
            live.for_each(|((key, caller, _), interval)| self.add(now, key, caller, interval));
            self.gauge.swept(self.intervals.len());
        }
    }
}

impl Service<'_> {
    #[inline(always)]
    pub(in crate::sim) fn is_cached(&self, now: Time, key: KeySlot, caller: Caller) -> bool {
        let marks = self.keys.slab[key].cache;
        (marks.caller == caller && { marks.interval }.covers(now))
            || (now < { marks.overflows_until } && self.cache.covers(now, key, caller))
    }

    #[inline(always)]
    pub(super) fn refresh_cache(&mut self, now: Time, request: &Request<'_>, caller: Caller, from: Time) {
        let (key, new) = (request.key, Interval { from, until: from + request.step.call.cache_lifetime });
        let marks = &mut self.keys.slab[key].cache;
        let mut interval = marks.interval;
        if (marks.caller == caller || interval.until <= now) && interval.absorb(new, now) {
            (marks.interval, marks.caller) = (interval, caller);
        } else {
            marks.overflows_until = new.until.max(marks.overflows_until);
            self.cache.add(now, key, caller, new);
        }
    }
}
