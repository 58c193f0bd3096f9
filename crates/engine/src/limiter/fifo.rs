//! A first-in, first-out list in blocks. A log of millions of charges then takes no more than it holds, and is never copied.

use std::collections::VecDeque;

const BLOCK: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Fifo<T> {
    full: VecDeque<Vec<T>>,
    /// The block that is being filled, after all of `full`.
    last: Vec<T>,
    /// How many of the first block have left.
    taken: usize,
    /// The block that left last, which may still be in the processor's cache.
    spare: Vec<T>,
}

impl<T: Copy> Fifo<T> {
    pub(super) fn len(&self) -> usize {
        self.full.len() * BLOCK + self.last.len() - self.taken
    }

    #[inline(always)]
    pub(super) fn push_back(&mut self, item: T) {
        self.last.push(item);
        if self.last.len() == BLOCK {
            self.begin_block();
        }
    }

    #[cold]
    fn begin_block(&mut self) {
        self.full.push_back(std::mem::replace(&mut self.last, std::mem::take(&mut self.spare)));
        self.last.clear();
        self.last.reserve_exact(BLOCK);
    }

    /// The first items, as far as they lie side by side.
    pub(super) fn front(&self) -> &[T] {
        &self.full.front().unwrap_or(&self.last)[self.taken..]
    }

    /// Removes so many of [`Fifo::front`].
    pub(super) fn remove_front(&mut self, count: usize) {
        self.taken += count;
        if self.taken == BLOCK {
            self.spare = self.full.pop_front().unwrap_or_default();
            self.taken = 0;
        }
    }

    #[inline]
    pub(super) fn get(&self, position: usize) -> Option<T> {
        let (block, within) = ((self.taken + position) / BLOCK, (self.taken + position) % BLOCK);
        self.full.get(block).or((block == self.full.len()).then_some(&self.last))?.get(within).copied()
    }

    pub(super) fn set(&mut self, position: usize, item: T) {
        let (block, within) = ((self.taken + position) / BLOCK, (self.taken + position) % BLOCK);
        self.full.get_mut(block).unwrap_or(&mut self.last)[within] = item;
    }
}
