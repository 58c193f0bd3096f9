//! Finds a slot by a digest. Unlike the standard map, it reads one place in memory, which can be prefetched.

use crate::name::Digest;
use crate::slab::Slot;

const FREE: u32 = u32::MAX;
const LEAST_ENTRIES: usize = 16;

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Entry {
    digest: Digest,
    slot: u32,
}

/// Open addressing with linear probing, from a digest's lowest bits.
#[derive(Debug)]
pub(crate) struct DigestTable<S> {
    /// Their number is a power of two.
    entries: Vec<Entry>,
    len: usize,
    slot: std::marker::PhantomData<S>,
}

impl<S> Default for DigestTable<S> {
    fn default() -> Self {
        Self { entries: free_entries(LEAST_ENTRIES), len: 0, slot: std::marker::PhantomData }
    }
}

fn free_entries(count: usize) -> Vec<Entry> {
    vec![Entry { digest: Digest(0), slot: FREE }; count]
}

impl<S: Slot> DigestTable<S> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn wrap(&self, position: usize) -> usize {
        position & (self.entries.len() - 1)
    }

    /// Where the digest is, or else the free entry that it would take.
    #[inline(always)]
    fn position(&self, digest: Digest) -> usize {
        let mut at = self.wrap(digest.0 as usize);
        while self.entries[at].slot != FREE && { self.entries[at].digest } != digest {
            at = self.wrap(at + 1);
        }
        at
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, digest: Digest) {
        prefetch_index::prefetch_index(&self.entries, self.wrap(digest.0 as usize));
    }

    #[inline]
    pub(crate) fn get(&self, digest: Digest) -> Option<S> {
        let slot = self.entries[self.position(digest)].slot;
        (slot != FREE).then(|| S::new(slot as usize))
    }

    /// Adds a digest that the table does not have.
    #[inline]
    pub(crate) fn insert(&mut self, digest: Digest, slot: S) {
        self.reserve(1);
        let at = self.position(digest);
        self.entries[at] = Entry { digest, slot: slot.index() as u32 };
        self.len += 1;
    }

    pub(crate) fn remove(&mut self, digest: Digest) {
        let mut gap = self.position(digest);
        if self.entries[gap].slot == FREE {
            return;
        }
        // A later entry moves into the gap if the search for it passes there.
        let mut at = self.wrap(gap + 1);
        while self.entries[at].slot != FREE {
            if self.wrap(at.wrapping_sub(self.entries[at].digest.0 as usize)) >= self.wrap(at.wrapping_sub(gap)) {
                (self.entries[gap], gap) = (self.entries[at], at);
            }
            at = self.wrap(at + 1);
        }
        self.entries[gap].slot = FREE;
        self.len -= 1;
    }

    /// At most five eighths of the entries are ever taken, which keeps searches short.
    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) {
        let needed = self.len + more + (self.len + more) / 5 * 3 + 1;
        if needed > self.entries.len() {
            self.resize(needed.next_power_of_two());
        }
    }

    #[cold]
    fn resize(&mut self, count: usize) {
        for entry in std::mem::replace(&mut self.entries, free_entries(count)) {
            if entry.slot != FREE {
                let at = self.position(entry.digest);
                self.entries[at] = entry;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::limiter::CounterSlot;
    use crate::random::Generator;

    #[test]
    fn it_agrees_with_the_standard_map_when_digests_crowd_around_its_end() {
        let mut rng = Generator::seed_from_u64(1);
        let (mut table, mut map) = (DigestTable::default(), HashMap::new());
        for step in 0..50_000 {
            let digest =
                Digest((rng.random_range(0..8_u64) << 40).wrapping_add(rng.random_range(0..60)).wrapping_sub(30));
            assert_eq!(table.get(digest), map.get(&digest).copied());
            if rng.random_bool(0.5) {
                table.remove(digest);
                map.remove(&digest);
            } else if table.get(digest).is_none() {
                table.insert(digest, CounterSlot(step));
                map.insert(digest, CounterSlot(step));
            }
            assert_eq!(table.len(), map.len());
        }
    }
}
