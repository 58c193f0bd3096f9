//! Memory whose addresses have the same low 32 bits in every run, which is the part that Luau hashes.

use virtual_buffer::Allocation;

const ALIGNMENT: usize = 1 << 32;
const COMMIT_STEP: usize = 4 << 20;
const SMALLEST_BLOCK: usize = 64;
/// There are so many sizes of block between a power of two and the next.
const SIZES_PER_DOUBLING: usize = 8;

pub(super) struct Arena {
    /// Address space, of which only the first `committed` bytes after `base` are memory.
    space: Allocation,
    base: *mut u8,
    capacity: usize,
    committed: usize,
    extent: usize,
    /// For each size class.
    free_blocks: Vec<Vec<*mut u8>>,
}

/// A size's class, and the size of the blocks of that class.
fn class_of(size: usize) -> (usize, usize) {
    let size = size.max(SMALLEST_BLOCK).next_multiple_of(16);
    let block = size.next_multiple_of((1 << size.ilog2()) / SIZES_PER_DOUBLING);
    let doublings = block.ilog2() as usize;
    (doublings * SIZES_PER_DOUBLING + ((block * SIZES_PER_DOUBLING) >> doublings) % SIZES_PER_DOUBLING, block)
}

impl Arena {
    pub(super) fn reserve(capacity: usize) -> Result<Self, String> {
        let space = Allocation::new(capacity + ALIGNMENT)
            .map_err(|error| format!("cannot reserve address space for the scripts: {error}"))?;
        let base = space.ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
        let free_blocks = vec![Vec::new(); class_of(capacity).0 + 1];
        Ok(Self { space, base, capacity, committed: 0, extent: 0, free_blocks })
    }

    /// The bytes that have ever been handed out.
    pub(super) fn extent(&self) -> usize {
        self.extent
    }

    /// Null if there is no room.
    pub(super) fn allocate(&mut self, size: usize) -> *mut u8 {
        if size > self.capacity {
            return std::ptr::null_mut();
        }
        let (class, block) = class_of(size);
        self.free_blocks[class].pop().or_else(|| self.extend(block)).unwrap_or_default()
    }

    fn extend(&mut self, block: usize) -> Option<*mut u8> {
        let end = Some(self.extent + block).filter(|end| *end <= self.capacity)?;
        if end > self.committed {
            let more = (end - self.committed).next_multiple_of(COMMIT_STEP);
            self.space.commit(self.base.wrapping_add(self.committed), more).ok()?;
            self.committed += more;
        }
        Some(self.base.wrapping_add(std::mem::replace(&mut self.extent, end)))
    }

    pub(super) fn free(&mut self, block: *mut u8, size: usize) {
        self.free_blocks[class_of(size).0].push(block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_sizes_of_a_class_get_the_same_aligned_block_and_fit_it() {
        let mut blocks = std::collections::BTreeMap::new();
        for size in 1..70_000 {
            let (class, block) = class_of(size);
            assert!(block >= size && block % 16 == 0, "{size}");
            assert_eq!(*blocks.entry(class).or_insert(block), block, "{size}");
        }
    }
}
