//! Session locks: which caller may write a key.

use super::{Request, Service};
use crate::model::{Lock, Steal};
use crate::sim::ids::KeySlot;
use crate::sim::population::Caller;
use crate::slab::{Slot, grown};
use crate::units::Time;

/// The latest change of a key's lock.
#[derive(Clone, Copy, Default)]
pub(super) struct LockChange {
    /// For a release, when it takes effect, which may lie ahead.
    at: Time,
    /// `NOBODY` unless it is a release.
    releaser: Caller,
}

impl Service<'_> {
    /// Returns the earlier holder.
    fn set_lock(&mut self, now: Time, slot: KeySlot, holder: Caller) -> Caller {
        *grown(&mut self.lock_changes, slot.index()) = LockChange { at: now, releaser: Caller::NOBODY };
        let key = &mut self.keys.slab[slot];
        let before = std::mem::replace(&mut key.lock_holder, holder);
        key.has_known_lock = true;
        key.is_asked_for &= before == holder;
        if holder != Caller::NOBODY {
            self.retain_key(slot);
        }
        if before != Caller::NOBODY {
            self.release_key(slot);
        }
        before
    }

    /// Gives a caller a lock as if from before the run, unless the run has seen that lock taken or freed.
    pub(in crate::sim) fn assume_lock_held(&mut self, now: Time, key: KeySlot, caller: Caller) {
        if !self.keys.slab[key].has_known_lock {
            self.set_lock(now, key, caller);
        }
    }

    /// A request has found the lock held, and may leave a note for its holder.
    #[inline(never)]
    pub(super) fn ask_holder(&mut self, request: &Request<'_>) {
        let key = &mut self.keys.slab[request.key];
        key.is_asked_for |= key.lock_holder != Caller::NOBODY
            && matches!(request.step.spec.lock, Some(Lock::Take { asks_holder: true, .. }));
    }

    pub(in crate::sim) fn is_asked_for_lock(&self, key: KeySlot, holder: Caller) -> bool {
        self.keys.slab[key].is_asked_for && self.keys.slab[key].lock_holder == holder
    }

    /// The caller whose release of a locking request's key has been sent, and has not taken effect by `at`.
    pub(super) fn releaser(&self, at: Time, request: &Request<'_>) -> Option<Caller> {
        request.step.spec.lock.as_ref().filter(|_| self.keys.slab[request.key].has_known_lock)?;
        let change = self.lock_changes[request.key.index()];
        (change.releaser != Caller::NOBODY && at < change.at).then_some(change.releaser)
    }

    /// Notes whether a read that takes effect at `at` is locked out, and says whether the request goes on to its write.
    pub(super) fn read_lock(&self, at: Time, caller: Caller, request: &mut Request<'_>) -> bool {
        let Some(lock) = &request.step.spec.lock else { return true };
        let holder = self.releaser(at, request).unwrap_or(self.keys.slab[request.key].lock_holder);
        let (is_locked_out, writes_anyway) = match lock {
            Lock::Take { looks_once: true, writes_when_held, .. } if request.progress.is_locked_out => {
                (true, *writes_when_held)
            }
            _ if holder == Caller::NOBODY || holder == caller => (false, true),
            Lock::Take { steal, expires_after, writes_when_held, .. } => {
                let is_stolen = steal.is_some_and(|steal| match steal {
                    Steal::After(wait) => request.made - request.locked_out_since >= wait,
                    Steal::OutOfAttempts => request.locked_out_since != Time::NEVER,
                });
                let has_expired =
                    expires_after.is_some_and(|after| at >= self.lock_changes[request.key.index()].at + after);
                (!is_stolen && !has_expired, *writes_when_held)
            }
            Lock::Keep | Lock::Release => (true, false),
        };
        request.progress.is_locked_out = is_locked_out;
        !is_locked_out || writes_anyway
    }

    pub(super) fn write_lock(&mut self, now: Time, halfway: Time, caller: Caller, request: &mut Request<'_>) {
        let is_holder = self.keys.slab[request.key].lock_holder == caller;
        match request.step.spec.lock {
            _ if request.progress.is_locked_out => {}
            // A save that comes after the release must not lock the key again.
            Some(Lock::Keep | Lock::Release) if !is_holder => {}
            Some(Lock::Release) => {
                self.set_lock(now, request.key, Caller::NOBODY);
                self.lock_changes[request.key.index()] = LockChange { at: halfway, releaser: caller };
            }
            _ => {
                request.progress.has_stolen_lock =
                    ![Caller::NOBODY, caller].contains(&self.set_lock(now, request.key, caller))
            }
        }
    }
}

impl Request<'_> {
    /// Its next attempt knows nothing of what this one found.
    pub(in crate::sim) fn forget_lock(&mut self) {
        self.progress.is_locked_out = false;
    }
}
