//! Keys: which one a request means, what is kept about it while that matters, and who wrote it last.

use super::Sim;
use super::actions::Action;
use super::answers::Answer;
use super::cache::CacheMarks;
use super::firing::Draws;
use super::owners::{Caller, OwnerSlot};
use super::requests::Request;
use crate::compiled::{CompiledStep, OwnerKind};
use crate::limiter::{InitialState, RowOf};
use crate::model::{Conflict, Effect, Variable};
use crate::name::{Digest, DigestMap};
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
    /// Its parked requests, its lock, and the owners that remember it.
    pub(super) pins: u32,
    /// Writes so far.
    version: u32,
    last_writer: Caller,
    /// The version that a caller other than the last writer last wrote.
    rival_version: u32,
    /// `NOBODY` while its lock is free. A held lock pins it.
    pub(super) lock_holder: Caller,
    /// Whether its lock has been taken or freed in this run.
    pub(super) has_known_lock: bool,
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

    pub(super) fn pin(&mut self, slot: KeySlot) {
        if slot != KeySlot::NONE {
            self.slab[slot].pins += 1;
        }
    }

    pub(super) fn unpin(&mut self, slot: KeySlot) {
        if slot != KeySlot::NONE {
            self.slab[slot].pins -= 1;
        }
    }
}

impl<'m> Sim<'m> {
    /// The key is `NONE` if nothing is kept about it.
    #[inline(always)]
    pub(super) fn find_key_and_size(
        &mut self,
        action: &Action<'m>,
        step: &CompiledStep<'_>,
        part: u32,
    ) -> (KeySlot, Bytes) {
        let key = if step.is_own_key { self.owners[action.owner].own_key } else { KeySlot::NONE };
        match step.spec.size {
            Varying::Fixed(size)
                if key != KeySlot::NONE || (!step.needs_key && action.workload.kind != OwnerKind::Row) =>
            {
                (key, size)
            }
            _ => match self.spell_key(action, step, part, key) {
                (key, Some(size)) => (key, size),
                (key, None) => (key, step.spec.size.draw(&mut self.workload_luck[action.workload.id.index()].size)),
            },
        }
    }

    /// Gives the size too, unless the request must draw its own.
    #[inline(never)]
    fn spell_key(
        &mut self,
        action: &Action<'m>,
        step: &CompiledStep<'_>,
        part: u32,
        known: KeySlot,
    ) -> (KeySlot, Option<Bytes>) {
        let row = self.row_of(action.owner);
        let size = row.and_then(|row| row.size).map_or(step.spec.size, Varying::Fixed);
        let digest = match (row.filter(|row| !row.key.is_empty()), size) {
            (_, Varying::Fixed(size)) if !step.needs_key => return (KeySlot::NONE, Some(size)),
            _ if known != KeySlot::NONE => self.keys.slab[known].digest,
            (Some(row), _) => self.store_digest(action, step, part).text(&row.key),
            (None, _) => self.store_digest(action, step, part).pieces(&step.spec.key.0, self.values(action, part)),
        };
        let key = if step.needs_key && known == KeySlot::NONE { self.find_key(digest) } else { known };
        let is_settled = step.stores_data || matches!(size, Varying::Fixed(_));
        (key, is_settled.then(|| size.quantile(self.luck.quantile_of(digest))))
    }

    /// Done as an owner appears, when its records are at hand.
    pub(super) fn look_up_own_key(&mut self, owner: OwnerSlot) {
        if let Some((workload, step)) = self.plan.own_keys[self.owners[owner].kind as usize] {
            let workload = &self.plan.workloads[workload.index()];
            let action = Action::new(workload, owner, Draws::default());
            let (key, _) = self.spell_key(&action, &workload.steps[step], 1, KeySlot::NONE);
            self.keys.pin(key);
            self.owners[owner].own_key = key;
        }
    }

    pub(super) fn store_digest(&self, action: &Action<'m>, step: &CompiledStep<'_>, part: u32) -> Digest {
        let store = &self.model.stores[step.spec.store.index()];
        step.store.unwrap_or_else(|| Digest::of_store(store, self.values(action, part)))
    }

    /// The values of the variables in one of an action's keys.
    pub(super) fn values<'a>(&'a self, action: &'a Action<'m>, part: u32) -> impl Fn(Variable) -> u64 + 'a {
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
        self.open_rows(RowOf::Key, slot.0, InitialState::default());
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
    pub(super) fn read_key(&mut self, action: &Action<'m>, request: &mut Request<'m>) -> Answer {
        request.version_read = self.keys.slab[request.key].version;
        let goes_on = self.read_lock(action, request) && usize::from(request.leg) + 1 < request.step.legs.len();
        match (goes_on, request.is_locked_out) {
            (true, _) => Answer::NextLeg,
            (false, false) => Answer::Ok,
            (false, true) => Answer::Locked,
        }
    }

    /// The write leg that follows a read.
    #[inline(never)]
    pub(super) fn check_write(&self, action: &Action<'m>, request: &Request<'m>) -> Answer {
        let key = &self.keys.slab[request.key];
        let by_another =
            if key.last_writer == self.owners[action.owner].caller { key.rival_version } else { key.version };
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
    pub(super) fn apply_to_key(&mut self, action: &Action<'m>, request: &Request<'m>, effect: Effect, answered: Time) {
        let caller = self.owners[action.owner].caller;
        if effect == Effect::Write {
            let key = &mut self.keys.slab[request.key];
            if std::mem::replace(&mut key.last_writer, caller) != caller {
                key.rival_version = key.version;
            }
            key.version = key.version.wrapping_add(1);
            if request.step.spec.lock.is_some() {
                self.write_lock(action, request);
            }
        }
        if self.plan.caches {
            self.refresh_cache(request.key, caller, answered);
        }
    }
}
