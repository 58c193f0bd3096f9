//! The key or the device at which a limit refuses or holds up the most, found in constant memory by Misra and Gries's
//! count of frequent items.

use super::Sim;
use super::actions::Action;
use super::requests::Request;
use crate::model::{Dimension, LimitId};
use crate::name::spell;
use crate::outcome::HotSpot;

/// A count is short by at most one part in this many, plus one, of all hits.
const CANDIDATES: usize = 15;
const LEAST_SHARE: f64 = 0.05;

/// One limit's candidates.
#[derive(Clone, Default)]
pub(super) struct HotSpots {
    candidates: Vec<Candidate>,
    hits: u64,
}

#[derive(Clone)]
struct Candidate {
    id: u64,
    hits: u64,
    name: Option<String>,
}

impl HotSpots {
    /// Gives the candidate's position if it is worth naming and has no name yet.
    fn hit(&mut self, id: u64) -> Option<usize> {
        self.hits += 1;
        if let Some(position) = self.candidates.iter().position(|candidate| candidate.id == id) {
            self.candidates[position].hits += 1;
            return self.candidates[position].name.is_none().then_some(position);
        }
        if self.candidates.len() < CANDIDATES {
            self.candidates.push(Candidate { id, hits: 1, name: None });
            return (self.hits == 1).then_some(0);
        }
        self.candidates.iter_mut().for_each(|candidate| candidate.hits -= 1);
        self.candidates.retain(|candidate| candidate.hits > 0);
        None
    }

    pub(super) fn hottest(self) -> Option<HotSpot> {
        let hottest = self.candidates.into_iter().rev().max_by_key(|candidate| candidate.hits)?;
        let share = hottest.hits as f64 / self.hits as f64;
        Some(HotSpot { name: hottest.name?, share }).filter(|_| share >= LEAST_SHARE)
    }
}

impl<'m> Sim<'m> {
    pub(super) fn note_hot_spot(&mut self, action: &Action<'m>, request: &Request<'m>, limit: LimitId) {
        let (by, owner) = (&self.limiters[limit.index()].limit.by, self.owners[action.owner]);
        let by_key = by.contains(&Dimension::Key);
        if !self.recorder.is_current(action, request) || !(by_key || by.contains(&Dimension::Device)) {
            return;
        }
        let id = if by_key { self.keys.slab[request.key].digest.0 } else { owner.device.0.into() };
        let Some(position) = self.recorder.hot_spots[limit.index()].hit(id) else { return };
        let name = if by_key {
            let (mut store, mut key) = (String::new(), String::new());
            self.spell_names(action, request, &mut store, &mut key);
            Some(if store.is_empty() { key } else { format!("{store}/{key}") })
        } else {
            let kind = self.model.people.device_types.get(usize::from(owner.segment)).filter(|_| id != 0);
            kind.map(|kind| format!("{kind} {id}"))
        };
        self.recorder.hot_spots[limit.index()].candidates[position].name = name;
    }

    /// Overwrites `store` and `key` with the names that a request means.
    pub(super) fn spell_names(&self, action: &Action<'m>, request: &Request<'m>, store: &mut String, key: &mut String) {
        let values = || self.values(action, request.part);
        spell(&self.model.stores[request.step.spec.store.index()].name, values(), store);
        match self.row_of(action.owner).filter(|row| !row.key.is_empty()) {
            Some(row) => key.clone_from(&row.key),
            None => spell(&request.step.spec.key, values(), key),
        }
    }
}
