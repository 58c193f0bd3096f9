//! Session locks: which caller may write a key.

use super::Sim;
use super::actions::Action;
use super::firing::Draws;
use super::keys::KeySlot;
use super::owners::{Caller, OwnerSlot};
use super::requests::Request;
use crate::compiled::CompiledWorkload;
use crate::model::Lock;
use crate::slab::{Slot, grown};
use crate::units::{Span, Time};

/// For each key whose lock is held, when its holder last wrote it. The holder is in the key's own record.
#[derive(Default)]
pub(super) struct Locks(Vec<Time>);

impl<'m> Sim<'m> {
    /// Gives the holder before.
    fn set_lock(&mut self, slot: KeySlot, holder: Caller) -> Caller {
        *grown(&mut self.locks.0, slot.index()) = self.now;
        let key = &mut self.keys.slab[slot];
        let before = std::mem::replace(&mut key.lock_holder, holder);
        key.pins = key.pins + u32::from(holder != Caller::NOBODY) - u32::from(before != Caller::NOBODY);
        key.has_known_lock = true;
        before
    }

    /// An owner present at 0s took its locks when it arrived.
    pub(super) fn assume_taken(&mut self, workload: &'m CompiledWorkload<'m>, owner: OwnerSlot) {
        for step in workload.steps.iter().filter(|step| matches!(step.spec.lock, Some(Lock::Take { .. }))) {
            let mut actors = Vec::new();
            self.find_targets(workload, owner, &mut actors);
            for actor in actors {
                let (key, _) = self.find_key_and_size(&Action::new(workload, actor, Draws::default()), step, 1);
                self.assume_held(key, actor);
            }
        }
    }

    fn assume_held(&mut self, key: KeySlot, owner: OwnerSlot) {
        if !self.keys.slab[key].has_known_lock {
            self.set_lock(key, self.owners[owner].caller);
        }
    }

    /// A caller that keeps or releases a lock that nobody took in this run has held it since before.
    pub(super) fn assume_lock(&mut self, action: &Action<'_>, request: &Request<'_>) {
        if matches!(request.step.spec.lock, Some(Lock::Keep | Lock::Release)) {
            self.assume_held(request.key, action.owner);
        }
    }

    /// Notes whether the request is locked out, and says whether it goes on to its write.
    pub(super) fn read_lock(&self, action: &Action<'_>, request: &mut Request<'_>) -> bool {
        let Some(lock) = &request.step.spec.lock else { return true };
        let caller = self.owners[action.owner].caller;
        let holder = self.keys.slab[request.key].lock_holder;
        let (is_locked_out, writes_anyway) = match lock {
            _ if holder == Caller::NOBODY || holder == caller => (false, true),
            Lock::Take { steal_after, expires_after, writes_when_held, .. } => {
                let waited = if request.was_locked_out { request.made - request.locked_since } else { Span::ZERO };
                let is_stolen = steal_after.is_some_and(|after| waited >= after);
                let has_expired =
                    expires_after.is_some_and(|after| self.now - self.locks.0[request.key.index()] >= after);
                (!is_stolen && !has_expired, *writes_when_held)
            }
            Lock::Keep | Lock::Release => (true, false),
        };
        request.is_locked_out = is_locked_out;
        !is_locked_out || writes_anyway
    }

    pub(super) fn write_lock(&mut self, action: &Action<'_>, request: &Request<'_>) {
        let caller = self.owners[action.owner].caller;
        let is_holder = self.keys.slab[request.key].lock_holder == caller;
        match request.step.spec.lock {
            _ if request.is_locked_out => {}
            // A save that comes after the release must not lock the key again.
            Some(Lock::Keep | Lock::Release) if !is_holder => {}
            Some(Lock::Release) => _ = self.set_lock(request.key, Caller::NOBODY),
            _ => {
                let is_stolen = ![Caller::NOBODY, caller].contains(&self.set_lock(request.key, caller));
                self.recorder.request_tally(action, request).locks_stolen += u64::from(is_stolen);
            }
        }
    }
}
