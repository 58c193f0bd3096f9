//! Records in reusable slots, so that memory follows who is present.

use std::ops::{Index, IndexMut};

const CACHE_LINE: usize = 64;

/// A position in a [`Slab`].
pub(crate) trait Slot: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares [`Slot`] types.
macro_rules! slots {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub(crate) u32);

        impl $crate::slab::Slot for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use slots;

#[derive(Debug)]
#[repr(C)]
struct Record<T> {
    /// Marks the record's first byte, from which its cache lines are prefetched.
    start: [u8; 0],
    value: T,
}

/// A freed record stays readable until its slot is reused, so records carry their own mark of being alive.
#[derive(Debug)]
pub(crate) struct Slab<S, T> {
    records: Vec<Record<T>>,
    free: Vec<S>,
}

impl<S, T> Default for Slab<S, T> {
    fn default() -> Self {
        Self { records: Vec::new(), free: Vec::new() }
    }
}

impl<S: Slot, T> Slab<S, T> {
    /// A slab whose slot 0 stands for "none", so that tables need no case for it.
    pub(crate) fn with_none() -> Self
    where
        T: Default,
    {
        Self { records: vec![Record { start: [], value: T::default() }], free: Vec::new() }
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, value: T) -> S {
        let record = Record { start: [], value };
        if let Some(slot) = self.free.pop() {
            self.records[slot.index()] = record;
            slot
        } else {
            self.records.push(record);
            S::new(self.records.len() - 1)
        }
    }

    /// The slot that the next `insert` will take.
    #[inline]
    pub(crate) fn next_slot(&self) -> S {
        self.free.last().copied().unwrap_or(S::new(self.records.len()))
    }

    #[inline]
    pub(crate) fn free(&mut self, slot: S) {
        self.free.push(slot);
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.records.reserve(more);
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len() - self.free.len()
    }

    /// Every slot ever used, free or not.
    pub(crate) fn slots(&self) -> impl Iterator<Item = S> + use<S, T> {
        (0..self.records.len()).map(S::new)
    }

    #[inline]
    pub(crate) fn prefetch(&self, slot: S) {
        prefetch_index::prefetch_index(&self.records, slot.index());
        if size_of::<T>() > CACHE_LINE
            && let Some(record) = self.records.get(slot.index())
        {
            for line in 1..size_of::<T>().div_ceil(CACHE_LINE) {
                prefetch_index::prefetch_index(&record.start[..], line * CACHE_LINE);
            }
            prefetch_index::prefetch_index(&record.start[..], size_of::<T>() - 1);
        }
    }
}

impl<S: Slot, T> Index<S> for Slab<S, T> {
    type Output = T;
    #[inline]
    fn index(&self, slot: S) -> &T {
        &self.records[slot.index()].value
    }
}

impl<S: Slot, T> IndexMut<S> for Slab<S, T> {
    #[inline]
    fn index_mut(&mut self, slot: S) -> &mut T {
        &mut self.records[slot.index()].value
    }
}

/// The entry of a side table for `index`, which grows to hold it.
pub(crate) fn grown<T: Default + Clone>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

/// Says when a table has grown enough since its last sweep to pay for another.
#[derive(Debug, Default)]
pub(crate) struct SweepGauge {
    survivors: usize,
}

impl SweepGauge {
    #[inline]
    pub(crate) fn is_due(&self, len: usize) -> bool {
        len > self.survivors + self.survivors / 4 + 1024
    }

    pub(crate) fn swept(&mut self, survivors: usize) {
        self.survivors = survivors;
    }
}
