//! Keys: which one a request means, what is kept about it while that matters, and who wrote it last.

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::ActionSlot;
use super::answers::Answer;
use super::cache::CacheMarks;
use super::owners::Caller;
use super::requests::RequestSlot;
use crate::limiter::{Birth, RowOf};
use crate::model::{Conflict, Effect, StoreId, Variable};
use crate::name::Digest;
use crate::plan::{Kind, StepPlan};
use crate::slab::{Slab, SweepGauge, slots};
use crate::units::{Bytes, Time};
use crate::varying::Varying;

slots! {
    /// A [`Key`].
    KeySlot;
}

impl KeySlot {
    pub(super) const NONE: Self = Self(0);
}

/// One cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Key {
    pub(super) digest: Digest,
    pub(super) cache: CacheMarks,
    /// Its requests, its lock, and the owners that remember it.
    pub(super) pins: u32,
    /// Writes so far.
    version: u32,
    last_writer: Caller,
    /// The version that a caller other than the last writer last wrote.
    rival_version: u32,
    /// Whether its lock has been taken or freed in this run.
    pub(super) has_known_lock: bool,
    is_live: bool,
}

pub(super) struct Keys {
    pub(super) slab: Slab<KeySlot, Key>,
    slots: FxHashMap<Digest, KeySlot>,
    gauge: SweepGauge,
}

impl Keys {
    pub(super) fn new() -> Self {
        Self { slab: Slab::with_none(), slots: FxHashMap::default(), gauge: SweepGauge::default() }
    }

    #[inline(always)]
    pub(super) fn unpin(&mut self, slot: KeySlot) {
        if slot != KeySlot::NONE {
            self.slab[slot].pins -= 1;
        }
    }
}

/// What a request is about.
pub(super) struct Target {
    /// Pinned for the request.
    pub(super) key: KeySlot,
    pub(super) store: StoreId,
    pub(super) size: Bytes,
}

impl Sim<'_> {
    #[inline(always)]
    pub(super) fn find_target(&mut self, action: ActionSlot, step: &StepPlan<'_>, part: u32) -> Target {
        let owner = &self.owners[self.actions[action].owner];
        let key = if step.is_own_key && step.needs_key { owner.own_key } else { KeySlot::NONE };
        match step.spec.size {
            Varying::Fixed(size) if owner.kind != Kind::Row && (key != KeySlot::NONE || !step.needs_key) => {
                if key != KeySlot::NONE {
                    self.keys.slab[key].pins += 1;
                }
                Target { key, store: step.spec.store, size }
            }
            _ => self.spell_target(action, step, part, key),
        }
    }

    #[inline(never)]
    fn spell_target(&mut self, action: ActionSlot, step: &StepPlan<'_>, part: u32, known: KeySlot) -> Target {
        let owner = self.actions[action].owner;
        let row = self.row_of(owner);
        let store = row.and_then(|row| row.store).unwrap_or(step.spec.store);
        let size = row.and_then(|row| row.size);
        let digest = match row.filter(|row| !row.key.is_empty()) {
            _ if known != KeySlot::NONE => self.keys.slab[known].digest,
            _ if !step.needs_key && !step.needs_digest => Digest::EMPTY,
            Some(row) => self.store_digest(action, step, store, part).text(&row.key),
            None => self.store_digest(action, step, store, part).pieces(&step.spec.key.0, self.values(action, part)),
        };
        let size = size.unwrap_or_else(|| step.spec.size.quantile(self.luck.quantile_of(digest)));
        if !step.needs_key {
            return Target { key: KeySlot::NONE, store, size };
        }
        let key = if known == KeySlot::NONE { self.find_key(digest) } else { known };
        self.keys.slab[key].pins += 1;
        if step.is_own_key && known == KeySlot::NONE {
            self.owners[owner].own_key = key;
            self.keys.slab[key].pins += 1;
        }
        Target { key, store, size }
    }

    pub(super) fn store_digest(&self, action: ActionSlot, step: &StepPlan<'_>, store: StoreId, part: u32) -> Digest {
        let known = step.store.filter(|_| store == step.spec.store);
        known.unwrap_or_else(|| Digest::of_store(&self.model.stores[store.index()], self.values(action, part)))
    }

    /// The values of the variables in one of an action's keys.
    pub(super) fn values(&self, action: ActionSlot, part: u32) -> impl Fn(Variable) -> u64 + '_ {
        let action = &self.actions[action];
        let owner = &self.owners[action.owner];
        move |variable| {
            u64::from(match variable {
                Variable::Action => return action.number,
                Variable::User => self.users.slab[owner.user].number,
                Variable::Server => owner.caller.server_number(),
                Variable::Client => owner.caller.client_number(),
                Variable::Home => self.home_of(owner.user),
                Variable::Device => owner.device.0,
                Variable::Part => part,
                Variable::Team(team) => self.teams[team.index()].team(owner.user),
                Variable::Shard => action.draws.shard,
                Variable::Peer => action.draws.peer,
                Variable::Other => action.draws.other,
            })
        }
    }

    fn find_key(&mut self, digest: Digest) -> KeySlot {
        let vacant = match self.keys.slots.entry(digest) {
            std::collections::hash_map::Entry::Occupied(known) => return *known.get(),
            std::collections::hash_map::Entry::Vacant(vacant) => vacant,
        };
        let slot = *vacant.insert(self.keys.slab.insert(Key { digest, is_live: true, ..Key::default() }));
        self.open_rows(RowOf::Key, slot.0, Birth::default());
        slot
    }

    /// Forgets the keys that a fresh record could stand in for, if there are enough to be worth it.
    pub(super) fn sweep_keys(&mut self) {
        if !self.keys.gauge.is_due(self.keys.slots.len()) {
            return;
        }
        let (now, limits) = (self.now, &self.watchers.rows[RowOf::Key as usize]);
        limits.iter().for_each(|limit| self.limiters[limit.index()].clear_expired(now));
        for slot in self.keys.slab.slots() {
            let key = &mut self.keys.slab[slot];
            if key.is_live
                && key.pins == 0
                && key.cache.is_stale(now)
                && limits.iter().all(|limit| self.limiters[limit.index()].is_row_idle(slot.0, now))
            {
                key.is_live = false;
                self.keys.slots.remove(&key.digest);
                self.keys.slab.free(slot);
            }
        }
        self.keys.gauge.swept(self.keys.slots.len());
    }

    /// The read leg of a request that has, or could have, a write after it.
    #[inline(never)]
    pub(super) fn read_key(&mut self, slot: RequestSlot) -> Answer {
        let request = &mut self.requests[slot];
        request.version_read = self.keys.slab[request.key].version;
        let is_last = usize::from(request.leg) + 1 == request.step.legs.len();
        let goes_on = self.read_lock(slot);
        match (is_last || !goes_on, self.requests[slot].is_locked_out) {
            (false, _) => Answer::NextLeg,
            (true, false) => Answer::Ok,
            (true, true) => Answer::Locked,
        }
    }

    /// The write leg that follows a read.
    #[inline(never)]
    pub(super) fn check_write(&self, slot: RequestSlot) -> Answer {
        let request = &self.requests[slot];
        let key = &self.keys.slab[request.key];
        let by_another =
            if key.last_writer == self.owners[request.owner].caller { key.rival_version } else { key.version };
        if self.model.service.on_conflict != Conflict::Overwrite && by_another > request.version_read {
            Answer::Conflict
        } else if request.is_locked_out {
            Answer::Locked
        } else {
            Answer::Ok
        }
    }

    /// A leg has worked, and its answer will arrive at `answered`.
    #[inline(always)]
    pub(super) fn apply_to_key(&mut self, slot: RequestSlot, effect: Effect, answered: Time) {
        let request = &self.requests[slot];
        let (caller, key) = (self.owners[request.owner].caller, request.key);
        if effect == Effect::Write {
            let record = &mut self.keys.slab[key];
            if std::mem::replace(&mut record.last_writer, caller) != caller {
                record.rival_version = record.version;
            }
            record.version = record.version.wrapping_add(1);
            if request.step.spec.lock.is_some() {
                self.write_lock(slot);
            }
        }
        if self.plan.caches {
            self.refresh_cache(key, caller, answered);
        }
    }
}
