//! Firings that wait, by `after`, for another workload.

use std::collections::BTreeMap;

use quotasim_engine::Time;
use quotasim_engine::model::{Owners, Trigger};

use super::World;
use super::firing::Firing;

/// One workload's progress for one owner.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    /// Actions that have fired, whether or not they have started.
    fired: u32,
    ended: u32,
    has_completed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Gates {
    /// By owner and workload.
    progress: BTreeMap<(usize, usize), Progress>,
    /// Each firing, with the owner and the workload that it waits for.
    held: Vec<((usize, usize), Firing)>,
    pub(super) skipped: Vec<(Time, Firing)>,
}

impl Gates {
    fn progress_of(&mut self, firing: Firing) -> &mut Progress {
        self.progress.entry((firing.actor.owner, firing.workload)).or_default()
    }
}

impl World<'_> {
    /// The owner and the workload that a firing has to wait for, if that has not completed.
    fn awaited_by(&self, firing: Firing) -> Option<(usize, usize)> {
        let workload = self.model.workloads[firing.workload].after?.index();
        let spec = &self.model.workloads[workload];
        let owner = match (spec.owners, spec.fan_out) {
            (Owners::Servers, None) => self.server(firing.actor.who.server.unwrap()).owner,
            _ => firing.actor.owner,
        };
        let has_completed = self.gates.progress.get(&(owner, workload)).is_some_and(|so_far| so_far.has_completed);
        (!has_completed).then_some((owner, workload))
    }

    pub(super) fn pass_gate(&mut self, firing: Firing) {
        let (spec, awaited) = (&self.model.workloads[firing.workload], self.awaited_by(firing));
        let is_timer = matches!(spec.trigger, Trigger::Every { .. } | Trigger::InPhase { .. } | Trigger::Rate { .. });
        if awaited.is_some() && is_timer {
            return;
        }
        self.note_fired(firing, spec.count);
        match awaited {
            None => self.line_up(firing),
            Some(awaited) => {
                self.gates.held.push((awaited, firing));
                self.skip_hopeless_firings();
            }
        }
    }

    pub(super) fn note_fired(&mut self, firing: Firing, actions: u32) {
        self.gates.progress_of(firing).fired += actions;
    }

    /// So many of a firing's actions have ended in any way, or will not happen.
    pub(super) fn note_ended(&mut self, firing: Firing, actions: u32) {
        self.gates.progress_of(firing).ended += actions;
        self.skip_hopeless_firings();
    }

    pub(super) fn note_completed(&mut self, firing: Firing) {
        self.gates.progress_of(firing).has_completed = true;
        let done = (firing.actor.owner, firing.workload);
        let freed: Vec<_> = self.gates.held.extract_if(.., |(awaited, _)| *awaited == done).collect();
        freed.into_iter().for_each(|(_, firing)| self.line_up(firing));
    }

    /// A firing waits in vain if no awaited action is under way, and one was tried or the owner has gone.
    pub(super) fn skip_hopeless_firings(&mut self) {
        let is_hopeless = |world: &Self, awaited: &(usize, usize)| {
            let Progress { fired, ended, .. } = world.gates.progress.get(awaited).copied().unwrap_or_default();
            fired == ended && (fired > 0 || !world.owners[awaited.0].is_present)
        };
        while let Some(position) = self.gates.held.iter().position(|(awaited, _)| is_hopeless(self, awaited)) {
            let (_, firing) = self.gates.held.remove(position);
            self.gates.skipped.push((self.now, firing));
            self.gates.progress_of(firing).ended += self.model.workloads[firing.workload].count;
        }
    }
}
