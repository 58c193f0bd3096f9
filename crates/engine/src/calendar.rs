//! The event queue: a calendar of unsorted slots, each sorted only when its time comes.
//!
//! Slots are about 17 ms wide on the first wheel and 64 times wider on each of the others, so a far event
//! is moved a few times at most, and an empty stretch costs nothing.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::units::{Span, Time};

const SLOT_BITS: u32 = 24;
const WHEEL_BITS: u32 = 6;
const SLOTS: usize = 1 << WHEEL_BITS;
const WHEELS: usize = (u64::BITS - SLOT_BITS).div_ceil(WHEEL_BITS) as usize;
/// An emptied slot keeps this much of its storage, so that a past burst holds no memory.
const KEPT_ENTRIES: usize = 256;
/// What is added for a slot that was sorted early goes to the heap, so only the next few are.
const SLOTS_AHEAD: u64 = 2;

/// Something due at a time. Entries leave a [`Calendar`] by `at`, and then by `order`.
#[derive(Clone, Copy, Debug)]
pub struct Entry<T> {
    pub at: Time,
    pub order: u64,
    pub what: T,
}

impl<T> Entry<T> {
    #[inline]
    fn turn(&self) -> u128 {
        turn(self.at, self.order)
    }
}

#[inline]
fn turn(at: Time, order: u64) -> u128 {
    u128::from(at.0) << 64 | u128::from(order)
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.turn().cmp(&other.turn())
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.turn() == other.turn()
    }
}

impl<T> Eq for Entry<T> {}

/// A priority queue of [`Entry`]s, in nearly constant time for each.
#[derive(Debug)]
pub struct Calendar<T> {
    /// The number of the current slot. The wheels hold only later ones.
    cursor: u64,
    /// The entries of the slots up to the cursor in their order, of which the first `taken` have left.
    current: Vec<Entry<T>>,
    taken: usize,
    /// What was added for the current slot after it was sorted.
    late: BinaryHeap<Reverse<Entry<T>>>,
    slots: Vec<Vec<Entry<T>>>,
    occupied: [u64; WHEELS],
    /// Nothing is due before this.
    quiet_until: Time,
}

impl<T> Default for Calendar<T> {
    fn default() -> Self {
        Self {
            cursor: 0,
            current: Vec::new(),
            taken: 0,
            late: BinaryHeap::new(),
            slots: std::iter::repeat_with(Vec::new).take(WHEELS * SLOTS).collect(),
            occupied: [0; WHEELS],
            quiet_until: Time::NEVER,
        }
    }
}

impl<T: Copy> Calendar<T> {
    #[inline(always)]
    pub fn push(&mut self, entry: Entry<T>) {
        self.quiet_until = self.quiet_until.min(entry.at);
        if entry.at.0 >> SLOT_BITS <= self.cursor {
            self.push_late(entry);
        } else {
            self.file(entry);
        }
    }

    /// Takes the first entry, if it is not after `(at, order)`.
    #[inline]
    pub fn pop_until(&mut self, at: Time, order: u64) -> Option<Entry<T>> {
        if at < self.quiet_until { None } else { self.look(at, order) }
    }

    /// The event that will probably be taken after `skipped` others, if that is known yet.
    #[inline]
    pub(crate) fn upcoming(&self, skipped: usize) -> Option<&T> {
        self.current.get(self.taken + skipped).map(|entry| &entry.what)
    }

    /// Sorts the next slot early if it is near, so that [`Calendar::upcoming`] knows `count` entries.
    #[inline]
    pub(crate) fn look_ahead(&mut self, now: Time, count: usize) {
        if self.current.len() <= self.taken + count && self.cursor < (now.0 >> SLOT_BITS) + SLOTS_AHEAD {
            let quiet_until = self.quiet_until;
            self.open_next_slot(now + Span(SLOTS_AHEAD << SLOT_BITS));
            self.quiet_until = quiet_until;
        }
    }

    fn look(&mut self, at: Time, order: u64) -> Option<Entry<T>> {
        loop {
            let (first, is_late) = match (self.current.get(self.taken), self.late.peek()) {
                (Some(sorted), Some(Reverse(late))) if late < sorted => (late, true),
                (Some(sorted), _) => (sorted, false),
                (None, Some(Reverse(late))) => (late, true),
                (None, None) => {
                    self.open_next_slot(at)?;
                    continue;
                }
            };
            self.quiet_until = first.at;
            if first.turn() > turn(at, order) {
                return None;
            }
            if is_late {
                return self.late.pop().map(|late| late.0);
            }
            self.taken += 1;
            return Some(*first);
        }
    }

    #[inline(never)]
    fn push_late(&mut self, entry: Entry<T>) {
        self.late.push(Reverse(entry));
    }

    #[inline(always)]
    fn file(&mut self, entry: Entry<T>) {
        let number = entry.at.0 >> SLOT_BITS;
        let wheel = (number ^ self.cursor).ilog2() / WHEEL_BITS;
        let slot = (number >> (wheel * WHEEL_BITS)) as usize % SLOTS;
        self.occupied[wheel as usize] |= 1 << slot;
        let entries = &mut self.slots[wheel as usize * SLOTS + slot];
        entries.push(entry);
        prefetch_index::prefetch_index(&entries[..], entries.len() + 2);
    }

    /// Never moves the cursor past `limit`: all that was added before it would land in the heap.
    fn open_next_slot(&mut self, limit: Time) -> Option<()> {
        self.quiet_until = Time::NEVER;
        let wheel = self.occupied.iter().position(|&slots| slots != 0)?;
        let slot = self.occupied[wheel].trailing_zeros();
        let shift = wheel as u32 * WHEEL_BITS;
        let number = (self.cursor >> shift >> WHEEL_BITS << WHEEL_BITS | u64::from(slot)) << shift;
        self.quiet_until = Time(number << SLOT_BITS);
        if self.quiet_until > limit {
            return None;
        }
        self.cursor = number;
        self.occupied[wheel] &= !(1 << slot);
        let index = wheel * SLOTS + slot as usize;
        let mut entries = std::mem::take(&mut self.slots[index]);
        self.current.drain(..std::mem::take(&mut self.taken));
        let sorted = self.current.len();
        for entry in entries.drain(..) {
            if entry.at.0 >> SLOT_BITS == number { self.current.push(entry) } else { self.file(entry) }
        }
        if entries.capacity() <= KEPT_ENTRIES {
            self.slots[index] = entries;
        }
        self.current[sorted..].sort_unstable();
        Some(())
    }
}
