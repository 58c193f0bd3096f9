//! Lending the engine's port to the callbacks of a VM.

use std::cell::Cell;
use std::ptr::NonNull;

use quotasim_engine::driver::Port;

#[derive(Default)]
pub(crate) struct PortLoan(Cell<Option<NonNull<dyn Port>>>);

/// Puts a value back, even in a panic.
struct Restore<'a>(&'a PortLoan, Option<NonNull<dyn Port>>);

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        self.0.0.set(self.1);
    }
}

impl PortLoan {
    pub(crate) fn lend<T>(&self, port: &mut dyn Port, work: impl FnOnce() -> T) -> T {
        // SAFETY: only the lifetime changes, and the pointer is taken out again before the borrow ends.
        let port = unsafe { std::mem::transmute::<NonNull<dyn Port + '_>, NonNull<dyn Port>>(NonNull::from(port)) };
        let _restore = Restore(self, self.0.replace(Some(port)));
        work()
    }

    /// `work` gets `None` if no port is lent.
    pub(crate) fn with<T>(&self, work: impl FnOnce(Option<&mut dyn Port>) -> T) -> T {
        let restore = Restore(self, self.0.take());
        // SAFETY: `lend` is still running, and the pointer is out of the cell, so this is the only reference.
        work(restore.1.map(|mut port| unsafe { port.as_mut() } as &mut dyn Port))
    }
}
