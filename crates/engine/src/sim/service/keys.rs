//! What is kept about a key while that matters, and who wrote it last.

use std::collections::hash_map;

use super::cache::CacheMarks;
use super::{Answer, Request, Service};
use crate::limiter::{InitialState, RowOf};
use crate::model::Conflict;
use crate::name::{Digest, DigestMap};
use crate::sim::ids::{KeySlot, RefCount};
use crate::sim::population::Caller;
use crate::slab::{Slab, SweepGauge};
use crate::units::Time;

/// One cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Key {
    digest: Digest,
    pub(super) cache: CacheMarks,
    /// Held by its waiting requests, by its lock, and by the owners whose own key it is.
    pub(super) references: RefCount,
    /// Writes so far.
    version: u32,
    last_writer: Caller,
    /// The version that a caller other than the last writer last wrote.
    rival_version: u32,
    /// `NOBODY` while its lock is free.
    pub(super) lock_holder: Caller,
    /// Whether its lock has been taken or freed in this run.
    pub(super) has_known_lock: bool,
    /// Whether another caller has left a note for the lock's holder.
    pub(super) is_asked_for: bool,
    is_live: bool,
}

pub(super) struct Keys {
    pub(super) slab: Slab<KeySlot, Key>,
    slots: DigestMap<KeySlot>,
    gauge: SweepGauge,
}

impl Keys {
    pub(super) fn new() -> Self {
        Self { slab: Slab::with_none(), slots: DigestMap::default(), gauge: SweepGauge::default() }
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.slab.reserve(more);
        self.slots.reserve(more);
    }
}

impl Service<'_> {
    /// The slot may be reused after the current event, unless it is retained.
    pub(in crate::sim) fn find_key(&mut self, digest: Digest) -> KeySlot {
        let vacant = match self.keys.slots.entry(digest) {
            hash_map::Entry::Occupied(known) => return *known.get(),
            hash_map::Entry::Vacant(vacant) => vacant,
        };
        let slot = *vacant.insert(self.keys.slab.insert(Key { digest, is_live: true, ..Key::default() }));
        self.open_rows(RowOf::Key, slot.0, InitialState::default());
        slot
    }

    pub(in crate::sim) fn key_digest(&self, slot: KeySlot) -> Digest {
        self.keys.slab[slot].digest
    }

    pub(in crate::sim) fn retain_key(&mut self, slot: KeySlot) {
        if slot != KeySlot::NONE {
            self.keys.slab[slot].references.retain();
        }
    }

    pub(in crate::sim) fn release_key(&mut self, slot: KeySlot) {
        if slot != KeySlot::NONE {
            self.keys.slab[slot].references.release();
        }
    }

    pub(super) fn sweep_keys(&mut self, now: Time) {
        if !self.keys.gauge.is_due(self.keys.slots.len()) {
            return;
        }
        let limits = &self.watchers.rows[RowOf::Key as usize];
        limits.iter().for_each(|limit| self.limiters[limit.index()].clear_expired(now));
        for slot in self.keys.slab.slots() {
            let key = &mut self.keys.slab[slot];
            let is_unused = key.is_live && key.references.is_zero() && key.cache.is_stale(now);
            if is_unused && limits.iter().all(|limit| self.limiters[limit.index()].is_row_idle(slot.0, now)) {
                key.is_live = false;
                self.keys.slots.remove(&key.digest);
                self.keys.slab.free(slot);
            }
        }
        self.keys.gauge.swept(self.keys.slots.len());
    }

    /// How many writes of its key a leg meets that takes effect at `at`.
    fn version_at(&self, at: Time, request: &Request<'_>) -> u32 {
        self.keys.slab[request.key].version.wrapping_sub(self.releaser(at, request).is_some().into())
    }

    /// Answers the read leg of a request that has, or could have, a write after it.
    #[inline(never)]
    pub(super) fn read_key(&self, at: Time, caller: Caller, request: &mut Request<'_>) -> Answer {
        request.progress.version_read = self.version_at(at, request);
        let goes_on =
            self.read_lock(at, caller, request) && usize::from(request.progress.leg) + 1 < request.step.legs.len();
        match (goes_on, request.progress.is_locked_out) {
            (true, _) => Answer::NextLeg,
            (false, false) => Answer::Ok,
            (false, true) => Answer::Locked,
        }
    }

    /// Answers the write leg that follows a read.
    #[inline(never)]
    pub(super) fn check_write(&self, at: Time, caller: Caller, request: &Request<'_>) -> Answer {
        let key = &self.keys.slab[request.key];
        // The updates of a locked key carry a whole session's data, so the caller's own make each other stale too.
        let is_own = key.last_writer == caller && request.step.spec.lock.is_none();
        let version = if is_own { key.rival_version } else { self.version_at(at, request) };
        if request.step.call.on_conflict != Conflict::Overwrite && version > request.progress.version_read {
            Answer::Conflict
        } else if request.progress.is_locked_out {
            Answer::Locked
        } else {
            Answer::Ok
        }
    }

    #[inline(always)]
    pub(super) fn write_key(&mut self, now: Time, answered: Time, caller: Caller, request: &mut Request<'_>) {
        let key = &mut self.keys.slab[request.key];
        if std::mem::replace(&mut key.last_writer, caller) != caller {
            key.rival_version = key.version;
        }
        key.version = key.version.wrapping_add(1);
        if request.step.spec.lock.is_some() {
            self.write_lock(now, now.halfway_to(answered), caller, request);
        }
    }
}
