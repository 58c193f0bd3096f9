//! The allocator. Where the system refuses memory, Rust would abort with no hint of the cause or the fix.
#![allow(unsafe_code, reason = "stable Rust has no other way to hear of a failed allocation")]

use std::alloc::{GlobalAlloc, Layout};
use std::io::{self, Write};

// It asks for huge pages, without which a million users wait on address translation for a fifth of the run.
use mimalloc::MiMalloc;

use crate::ending::UNFINISHED;

const MESSAGE: &str = "\
error: out of memory
  |
  = help: simulate fewer users or devices, or lower --threads: each thread holds a whole run in memory
";

#[global_allocator]
static ALLOCATOR: Explaining = Explaining;

struct Explaining;

// SAFETY: each call goes to `MiMalloc` as it came, and its answer comes back unchanged or not at all.
unsafe impl GlobalAlloc for Explaining {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() { give_up() } else { block }
}

/// Allocates nothing. The lock is kept, so that no other thread repeats the message.
#[cold]
fn give_up() -> ! {
    let mut stderr = io::stderr().lock();
    let _ = stderr.write_all(MESSAGE.as_bytes());
    std::process::exit(UNFINISHED.into())
}
