//! Session locks: which caller may write a key.

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::Action;
use super::keys::KeySlot;
use super::owners::Caller;
use super::requests::Request;
use crate::model::Lock;
use crate::units::{Span, Time};

/// A held lock. It pins its key.
#[derive(Clone, Copy)]
struct Held {
    by: Caller,
    written: Time,
}

#[derive(Default)]
pub(super) struct Locks(FxHashMap<KeySlot, Held>);

impl Sim<'_> {
    fn hold_lock(&mut self, key: KeySlot, by: Caller) -> Option<Held> {
        let before = self.locks.0.insert(key, Held { by, written: self.now });
        self.keys.slab[key].pins += u32::from(before.is_none());
        self.keys.slab[key].has_known_lock = true;
        before
    }

    /// A caller that keeps or releases a lock that nobody took in this run has held it since before.
    pub(super) fn assume_lock(&mut self, action: &Action<'_>, request: &Request<'_>) {
        if matches!(request.step.spec.lock, Some(Lock::Keep | Lock::Release))
            && !self.keys.slab[request.key].has_known_lock
        {
            self.hold_lock(request.key, self.owners[action.owner].caller);
        }
    }

    /// Notes whether the request is locked out, and says whether it goes on to its write.
    pub(super) fn read_lock(&self, action: &Action<'_>, request: &mut Request<'_>) -> bool {
        let Some(lock) = &request.step.spec.lock else { return true };
        let caller = self.owners[action.owner].caller;
        let rival = self.locks.0.get(&request.key).copied().filter(|held| held.by != caller);
        let (is_locked_out, writes_anyway) = match (rival, lock) {
            (None, _) => (false, true),
            (Some(held), Lock::Take { steal_after, expires_after, writes_when_held, .. }) => {
                let waited = if request.was_locked_out { request.made - request.locked_since } else { Span::ZERO };
                let is_stolen = steal_after.is_some_and(|after| waited >= after);
                let has_expired = expires_after.is_some_and(|after| self.now - held.written >= after);
                (!is_stolen && !has_expired, *writes_when_held)
            }
            (Some(_), Lock::Keep | Lock::Release) => (true, false),
        };
        request.is_locked_out = is_locked_out;
        !is_locked_out || writes_anyway
    }

    pub(super) fn write_lock(&mut self, action: &Action<'_>, request: &Request<'_>) {
        let caller = self.owners[action.owner].caller;
        let is_holder = self.locks.0.get(&request.key).is_some_and(|held| held.by == caller);
        match request.step.spec.lock {
            _ if request.is_locked_out => {}
            // A save that comes after the release must not lock the key again.
            Some(Lock::Keep | Lock::Release) if !is_holder => {}
            Some(Lock::Release) => {
                self.locks.0.remove(&request.key);
                self.keys.slab[request.key].pins -= 1;
            }
            _ => {
                let is_stolen = self.hold_lock(request.key, caller).is_some_and(|held| held.by != caller);
                self.recorder.tally(action.cell).locks_stolen += u64::from(is_stolen);
            }
        }
    }
}
