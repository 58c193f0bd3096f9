//! The key or the device at which a limit refuses or holds up the most requests. Misra and Gries's count of frequent
//! items finds it in constant memory.

use super::Recorder;
use crate::model::LimitId;
use crate::outcome::HotSpot;

/// A candidate's count is short by at most 1/16 of all hits.
const CANDIDATES: usize = 15;
const LEAST_SHARE: f64 = 0.05;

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
    pub(super) fn hottest(self) -> Option<HotSpot> {
        let hottest = self.candidates.into_iter().rev().max_by_key(|candidate| candidate.hits)?;
        let share = hottest.hits as f64 / self.hits as f64;
        Some(HotSpot { name: hottest.name?, share }).filter(|_| share >= LEAST_SHARE)
    }
}

impl Recorder<'_> {
    /// Naming is slow, so `name` is called only for the first hit of all, and for an id that is hit again.
    pub(in crate::sim) fn note_hot_spot(&mut self, limit: LimitId, id: u64, name: impl FnOnce() -> Option<String>) {
        let HotSpots { candidates, hits } = &mut self.hot_spots[limit.index()];
        *hits += 1;
        if let Some(candidate) = candidates.iter_mut().find(|candidate| candidate.id == id) {
            candidate.hits += 1;
            candidate.name = candidate.name.take().or_else(name);
        } else if candidates.len() < CANDIDATES {
            candidates.push(Candidate { id, hits: 1, name: (*hits == 1).then(name).flatten() });
        } else {
            candidates.iter_mut().for_each(|candidate| candidate.hits -= 1);
            candidates.retain(|candidate| candidate.hits > 0);
        }
    }
}
