//! Session locks: which caller may write a key.

use super::{Request, Service};
use crate::model::{Lock, Steal};
use crate::sim::ids::KeySlot;
use crate::sim::population::Caller;
use crate::slab::{Slot, grown};
use crate::units::Time;

impl Service<'_> {
    /// Returns the earlier holder.
    fn set_lock(&mut self, now: Time, slot: KeySlot, holder: Caller) -> Caller {
        *grown(&mut self.lock_times, slot.index()) = now;
        let key = &mut self.keys.slab[slot];
        let before = std::mem::replace(&mut key.lock_holder, holder);
        if holder != Caller::NOBODY {
            key.references.retain();
        }
        if before != Caller::NOBODY {
            key.references.release();
        }
        key.has_known_lock = true;
        before
    }

    /// Gives a caller a lock as if from before the run, unless the run has seen that lock taken or freed.
    pub(in crate::sim) fn assume_lock_held(&mut self, now: Time, key: KeySlot, caller: Caller) {
        if !self.keys.slab[key].has_known_lock {
            self.set_lock(now, key, caller);
        }
    }

    /// Notes whether the request is locked out, and says whether it goes on to its write.
    pub(super) fn read_lock(&self, now: Time, caller: Caller, request: &mut Request<'_>) -> bool {
        let Some(lock) = &request.step.spec.lock else { return true };
        let holder = self.keys.slab[request.key].lock_holder;
        let (is_locked_out, writes_anyway) = match lock {
            _ if holder == Caller::NOBODY || holder == caller => (false, true),
            Lock::Take { steal, expires_after, writes_when_held, .. } => {
                let is_stolen = steal.is_some_and(|steal| match steal {
                    Steal::After(wait) => request.made - request.locked_out_since >= wait,
                    Steal::OutOfAttempts => request.locked_out_since != Time::NEVER,
                });
                let has_expired =
                    expires_after.is_some_and(|after| now - self.lock_times[request.key.index()] >= after);
                (!is_stolen && !has_expired, *writes_when_held)
            }
            Lock::Keep | Lock::Release => (true, false),
        };
        request.progress.is_locked_out = is_locked_out;
        !is_locked_out || writes_anyway
    }

    pub(super) fn write_lock(&mut self, now: Time, caller: Caller, request: &mut Request<'_>) {
        let is_holder = self.keys.slab[request.key].lock_holder == caller;
        match request.step.spec.lock {
            _ if request.progress.is_locked_out => {}
            // A save that comes after the release must not lock the key again.
            Some(Lock::Keep | Lock::Release) if !is_holder => {}
            Some(Lock::Release) => _ = self.set_lock(now, request.key, Caller::NOBODY),
            _ => {
                request.progress.has_stolen_lock =
                    ![Caller::NOBODY, caller].contains(&self.set_lock(now, request.key, caller))
            }
        }
    }
}
