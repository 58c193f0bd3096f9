//! What is kept about a key while that matters, and who wrote it last.

use std::collections::VecDeque;

use super::cache::CacheMarks;
use super::{Answer, Request, Service};
use crate::digest_table::DigestTable;
use crate::limiter::RowOf;
use crate::model::Conflict;
use crate::name::Digest;
use crate::sim::ids::{KeySlot, RefCount};
use crate::sim::population::Caller;
use crate::slab::Slab;
use crate::units::{Span, Time};

/// With no more keys than this, none is forgotten.
const FEW_KEYS: usize = 1024;
/// For each key that is listed, a sweep may look at so many. That bounds the cost of keys that stay in use for long.
const LOOKS_PER_KEY: usize = 3;
/// Keys between the prefetches of two links of a chain of records.
const KEYS_APART: usize = 6;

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
    /// Whether a sweep is going to look at it.
    is_listed: bool,
}

pub(super) struct Keys {
    pub(super) slab: Slab<KeySlot, Key>,
    slots: DigestTable<KeySlot>,
    /// The keys that have come or lost their last reference since the last sweep.
    newly_listed: Vec<KeySlot>,
    /// The keys to look at, each from a time at which it is probably idle.
    listed: VecDeque<(Time, KeySlot)>,
    looks_left: usize,
}

impl Keys {
    pub(super) fn new() -> Self {
        Self {
            slab: Slab::with_none(),
            slots: DigestTable::default(),
            newly_listed: Vec::new(),
            listed: VecDeque::new(),
            looks_left: 0,
        }
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.slab.reserve(more);
        // A table is filled in as it is made, so room for turnover that may not come would cost memory.
        self.slots.reserve(more / 4 * 3);
    }
}

impl Service<'_> {
    /// The slot may be reused after the current event, unless it is retained.
    pub(in crate::sim) fn find_key(&mut self, digest: Digest) -> KeySlot {
        if let Some(known) = self.keys.slots.get(digest) {
            return known;
        }
        let slot = self.keys.slab.insert(Key { digest, is_listed: true, ..Key::default() });
        self.keys.slots.insert(digest, slot);
        self.prefetch_key(self.keys.slab.next_slot());
        self.keys.newly_listed.push(slot);
        // A slot is only freed when its counters are as good as new.
        for limit in &self.watchers.rows[RowOf::Key as usize] {
            self.limiters[limit.index()].add_row(slot.0);
        }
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
        let key = &mut self.keys.slab[slot];
        if slot != KeySlot::NONE && key.references.release() && !std::mem::replace(&mut key.is_listed, true) {
            self.keys.newly_listed.push(slot);
        }
    }

    /// Asks memory for a key's record and its counters.
    #[inline(always)]
    pub(in crate::sim) fn prefetch_key(&self, slot: KeySlot) {
        self.keys.slab.prefetch(slot);
        for limit in &self.watchers.rows[RowOf::Key as usize] {
            self.limiters[limit.index()].prefetch_row(slot.0);
        }
    }

    /// Frees a few keys at a time, so that the next new keys find their slots in the processor's cache.
    pub(super) fn sweep_keys(&mut self, now: Time) {
        if self.keys.slots.len() <= FEW_KEYS {
            return;
        }
        let (keys, limits) = (&mut self.keys, &self.watchers.rows[RowOf::Key as usize]);
        let period = limits.iter().map(|limit| self.limiters[limit.index()].limit.period).max().unwrap_or_default();
        let next_look = now + period.clamp(Span::from_secs(1), Span::MINUTE);
        for slot in keys.newly_listed.drain(..) {
            let key = &mut keys.slab[slot];
            key.is_listed = key.references.is_zero();
            if key.is_listed {
                keys.listed.push_back((next_look, slot));
                keys.looks_left += LOOKS_PER_KEY;
            }
        }
        limits.iter().for_each(|limit| self.limiters[limit.index()].clear_expired(now));
        while let Some((_, slot)) = self.keys.listed.pop_front_if(|(at, _)| *at <= now && self.keys.looks_left > 0) {
            self.keys.looks_left -= 1;
            if let Some(&(_, later)) = self.keys.listed.get(2 * KEYS_APART) {
                self.prefetch_key(later);
                self.keys.slots.prefetch(self.key_digest(self.keys.listed[KEYS_APART].1));
            }
            let key = &mut self.keys.slab[slot];
            if !key.references.is_zero() {
                key.is_listed = false;
            } else if key.cache.is_stale(now)
                && limits.iter().all(|limit| self.limiters[limit.index()].is_row_idle(slot.0, now))
            {
                self.keys.slots.remove(key.digest);
                self.keys.slab.free(slot);
            } else {
                self.keys.listed.push_back((next_look, slot));
            }
        }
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
